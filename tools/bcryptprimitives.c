// Rust's standard library imports this function of Windows 10, which wine 8 lacks.

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T size) {
  return RtlGenRandom(bytes, (ULONG)size);
}

// Holds the Rust target triple that matches the C compiler, with "?" for a part that is not known.

#include <stdlib.h>

#if (defined __x86_64__ && !defined __ILP32__) || defined _M_X64
#define PROCESSOR "x86_64"
#elif defined __i386__ || defined _M_IX86
#define PROCESSOR "i686"
#elif defined __AARCH64EL__ || defined _M_ARM64
#define PROCESSOR "aarch64"
#elif defined __ARM_ARCH_7A__ && defined __ARM_PCS_VFP
#define PROCESSOR "armv7"
#define ABI "eabihf"
#elif defined __powerpc64__ && defined __LITTLE_ENDIAN__
#define PROCESSOR "powerpc64le"
#elif defined __riscv && __riscv_xlen == 64
#define PROCESSOR "riscv64gc"
#elif defined __s390x__
#define PROCESSOR "s390x"
#else
#define PROCESSOR "?"
#endif

#ifndef ABI
#define ABI ""
#endif

#if defined _MSC_VER
#define SYSTEM "pc-windows-msvc"
#elif defined __MINGW32__
#define SYSTEM "pc-windows-gnu"
#elif defined __ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__
#define SYSTEM "apple-darwin"
#elif defined __linux__ && defined __GLIBC__
#define SYSTEM "unknown-linux-gnu"
#elif defined __linux__ && !defined __ANDROID__
#define SYSTEM "unknown-linux-musl"
#elif defined __FreeBSD__
#define SYSTEM "unknown-freebsd"
#else
#define SYSTEM "?"
#endif

static const volatile char triple[] = "rust-target[" PROCESSOR "-" SYSTEM ABI "]";

int main(int count, char **arguments) {
  (void)arguments;
  return triple[count];
}

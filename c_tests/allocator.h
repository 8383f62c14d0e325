// Stands in for malloc, to count the library's allocations and to fail a chosen one. It needs
// glibc, and a program with one thread.

#ifndef ALLOCATOR_H
#define ALLOCATOR_H

#include <errno.h>

#include "check.h"

// The header lets a failed allocation of "a few kilobytes" abort.
#define SMALL_ALLOCATION 4096

static struct {
  long calls, live, large_calls;
  // The sum of the sizes that were asked for.
  size_t bytes;
  // The value of large_calls at which one fails, or 0.
  long failing;
} heap;

#ifdef __GLIBC__
#define HAS_ALLOCATOR true

#ifdef SANITIZED
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *block);

// AddressSanitizer allocates before it is ready to check anything.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

UNCHECKED static bool granted(size_t size) {
  heap.calls++;
  heap.bytes += size;
  return size <= SMALL_ALLOCATION || ++heap.large_calls != heap.failing;
}

UNCHECKED static void *counted(void *block) {
  heap.live += block != NULL;
  return block;
}

UNCHECKED void *malloc(size_t size) { return granted(size) ? counted(REAL(malloc)(size)) : NULL; }

UNCHECKED void *calloc(size_t count, size_t size) {
  return granted(count * size) ? counted(REAL(calloc)(count, size)) : NULL;
}

UNCHECKED void *realloc(void *block, size_t size) {
  if (!block) return malloc(size);
  return granted(size) ? REAL(realloc)(block, size) : NULL;
}

UNCHECKED int posix_memalign(void **out, size_t alignment, size_t size) {
  *out = granted(size) ? counted(REAL(memalign)(alignment, size)) : NULL;
  return *out ? 0 : ENOMEM;
}

UNCHECKED void free(void *block) {
  heap.live -= block != NULL;
  REAL(free)(block);
}
#else
#define HAS_ALLOCATOR false
#endif

#endif

// Repeats a run once for each large allocation in it, and fails that one. The call that meets the
// failure must answer OUT_OF_MEMORY and then succeed when it is made again; the run must still
// give the same results, and leave nothing allocated.

#ifndef FAILING_RUNS_H
#define FAILING_RUNS_H

#include "allocator.h"

static uint64_t digest;

// Adds a result to what is compared between runs.
static void record(const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) digest = digest * 31 + ((const unsigned char *)data)[i];
}

#define RETRIED(call, after_failure)                                          \
  do {                                                                        \
    const bool pending = heap.large_calls < heap.failing;                     \
    zarrplan_status status = (call);                                          \
    if (pending && heap.large_calls >= heap.failing) {                        \
      check_status(ZARRPLAN_ERROR_OUT_OF_MEMORY, status, #call, __FILE__, __LINE__); \
      CHECK(after_failure);                                                   \
      status = (call);                                                        \
    }                                                                         \
    check_status(ZARRPLAN_OK, status, #call, __FILE__, __LINE__);             \
  } while (0)

#define STEP(call) RETRIED(call, true)
#define MAKE(handle, call) RETRIED(((handle) = (void *)&heap, call), !(handle))

// The run's input has about `size` items.
static void fail_each_allocation(const char *name, void (*run)(void), int64_t size) {
  CONTEXT("%s", name);
  digest = 0, heap.calls = heap.large_calls = heap.failing = 0;
  run();
  const uint64_t wanted = digest;
  const long large = heap.large_calls, live = heap.live;
  // The brief runs are too small for some to have a large allocation.
  CHECK(large > 0 || by_effort(true, false, false));
  // An allocation for each item would be small enough to escape this test.
  CHECK(heap.calls < size / 2);
  for (long n = 1; n <= large; n += by_effort(29, 1, 1)) {
    CONTEXT("%s, failing allocation %ld of %ld", name, n, large);
    digest = 0, heap.large_calls = 0, heap.failing = n;
    run();
    CHECK(heap.large_calls >= n && digest == wanted && heap.live == live);
  }
  heap.failing = 0;
  fprintf(stderr, "%s: %ld large allocations\n", name, large);
}

#endif

// Handles work in a forked child, even one forked while another thread was resolving the same plan
// or building the same column: a lock held then would never be released.

#include "check.h"

#ifdef _WIN32
int main(void) { return SKIPPED; }
#else

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST = 50000, EDGE = 10 };

static int64_t count, indices[MOST];
static zarrplan_grid *grid;
static zarrplan_transform *view;
static zarrplan_plan *plan;
static atomic_bool started;

// The indices count down, so the first chunk holds the request's last cells.
static void *use_plan(void *resolve_only) {
  zarrplan_partition *partition;
  started = true;
  OK(zarrplan_plan_partition(plan, &partition, &error));
  if (!resolve_only) {
    zarrplan_column positions;
    OK(zarrplan_partition_column(partition, 0, ZARRPLAN_COLUMN_POSITIONS, &positions, &error));
    VALUES(positions.data, count - EDGE, count - EDGE + 1);
    zarrplan_copier *copier = copier_of(partition, 1);
    char *request = untouched_block((size_t)count);
    OK(zarrplan_copier_gather(copier, 0, "0123456789", EDGE, request, (size_t)count, &error));
    CHECK(!memcmp(request + count - EDGE, "9876543210", EDGE));
    free(request);
    zarrplan_copier_free(copier);
  }
  zarrplan_partition_free(partition);
  return NULL;
}

static void use_plan_in_a_child(void) {
  const pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    // Turns a deadlock into a failure.
    alarm(60);
    use_plan(NULL);
    zarrplan_plan_free(plan);
    zarrplan_transform_free(view);
    zarrplan_grid_free(grid);
    _Exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && !WEXITSTATUS(status));
}

int main(void) {
  count = by_effort(100, MOST / 5, MOST);
  for (int64_t i = 0; i < count; i++) indices[i] = count - 1 - i;
  grid = regular(1, &count, I64(EDGE));
  zarrplan_transform *whole = identity(1, &count);
  const zarrplan_selector selector = array_selector(ZARRPLAN_DTYPE_INT64, indices, 1, &count);
  OK(zarrplan_transform_select(whole, 1, &selector, ZARRPLAN_SELECT_NUMPY, &view, &error));
  zarrplan_transform_free(whole);

  // To valgrind, what the other thread held is a leak in the child; and the sanitizer's own
  // allocator is not safe to fork while it is busy.
#ifdef SANITIZED
  const int64_t races = 0;
#else
  const int64_t races = by_effort(0, 20, 40);
#endif
  for (int64_t round = 0; round < 2 + races; round++) {
    CONTEXT("round %" PRId64, round);
    plan = planned(view, grid);
    if (round % 2) use_plan(plan);
    pthread_t thread;
    const bool racing = round >= 2;
    started = !racing;
    if (racing) CHECK(!pthread_create(&thread, NULL, use_plan, NULL));
    while (!started) sched_yield();
    use_plan_in_a_child();
    if (racing) CHECK(!pthread_join(thread, NULL));
    use_plan(NULL);
    zarrplan_plan_free(plan);
  }
  zarrplan_transform_free(view);
  zarrplan_grid_free(grid);
}
#endif

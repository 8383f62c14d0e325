// Threads that start together race for a plan's partition and for its columns, and gather
// different rows into one buffer.

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "check.h"

enum { THREADS = 8, SIDE = 60, EDGE = 7, POINTS = 2000 };

static const int32_t columns[] = {ZARRPLAN_COLUMN_CHUNK, ZARRPLAN_COLUMN_FULL,
                                  ZARRPLAN_COLUMN_CHUNK_EXTENT, ZARRPLAN_COLUMN_LOCAL,
                                  ZARRPLAN_COLUMN_POSITIONS};

static zarrplan_plan *plan;
static zarrplan_copier *copier;
static size_t column_count;
static unsigned char request[SIDE * SIDE];
static atomic_int arrivals;

struct worker {
  pthread_t thread;
  int64_t number;
  zarrplan_partition *partition;
  zarrplan_column columns[COUNT(columns)];
};

static void wait_for_all(void) {
  const int goal = (atomic_fetch_add(&arrivals, 1) / THREADS + 1) * THREADS;
  while (atomic_load(&arrivals) < goal) sched_yield();
}

static void run_all(struct worker *workers, void *(*work)(void *)) {
  for (int64_t t = 0; t < THREADS; t++) {
    workers[t].number = t;
    CHECK(!pthread_create(&workers[t].thread, NULL, work, &workers[t]));
  }
  for (int t = 0; t < THREADS; t++) CHECK(!pthread_join(workers[t].thread, NULL));
}

static void *race(void *argument) {
  struct worker *worker = argument;
  wait_for_all();
  OK(zarrplan_plan_partition(plan, &worker->partition, &error));
  wait_for_all();
  for (size_t c = 0; c < column_count; c++) {
    OK(zarrplan_partition_column(worker->partition, 0, columns[c], &worker->columns[c], &error));
  }
  return NULL;
}

static unsigned char stored(int64_t y, int64_t x) { return (unsigned char)scrambled(y * SIDE + x); }

// Items are single bytes, so a store that is too wide lands in another thread's cells.
static void *gather(void *argument) {
  struct worker *worker = argument;
  wait_for_all();
  for (int64_t row = worker->number; row < rows_of(worker->partition); row += THREADS) {
    int64_t at[2];
    unsigned char chunk[EDGE * EDGE];
    OK(zarrplan_partition_rows(worker->partition, ZARRPLAN_COLUMN_CHUNK_START, row, 1, at, 2,
                               &error));
    for (int i = 0; i < EDGE * EDGE; i++) chunk[i] = stored(at[0] + i / EDGE, at[1] + i % EDGE);
    OK(zarrplan_copier_gather(copier, row, chunk, sizeof chunk, request, sizeof request, &error));
  }
  zarrplan_partition_free(worker->partition);
  return NULL;
}

// Every thread was lent the same memory, which holds what one thread alone is given.
static void columns_agree(const struct worker *workers, const zarrplan_partition *alone) {
  for (size_t c = 0; c < column_count; c++) {
    zarrplan_column wanted;
    OK(zarrplan_partition_column(alone, 0, columns[c], &wanted, &error));
    const size_t item = wanted.dtype == ZARRPLAN_DTYPE_BOOL ? 1 : 8;
    CHECK(!memcmp(workers[0].columns[c].data, wanted.data, wanted.length * wanted.width * item));
    for (int t = 1; t < THREADS; t++) {
      CHECK(workers[t].columns[c].data == workers[0].columns[c].data);
    }
  }
}

static void rounds(const zarrplan_transform *view, size_t borrowed, const unsigned char *wanted) {
  zarrplan_grid *grid = regular(2, I64(SIDE, SIDE), I64(EDGE, EDGE));
  zarrplan_partition *alone = resolved(view, grid);
  column_count = borrowed;
  for (int64_t round = by_effort(1, 20, 50); round > 0; round--) {
    struct worker workers[THREADS];
    plan = planned(view, grid);
    run_all(workers, race);
    columns_agree(workers, alone);
    copier = copier_of(workers[0].partition, 1);
    zarrplan_plan_free(plan);
    memset(request, UNTOUCHED, sizeof request);
    run_all(workers, gather);
    CHECK(!memcmp(request, wanted, zarrplan_copier_request_size(copier)));
    zarrplan_copier_free(copier);
  }
  zarrplan_partition_free(alone);
  zarrplan_grid_free(grid);
}

int main(void) {
  static unsigned char wanted[SIDE * SIDE];
  zarrplan_transform *whole = identity(2, I64(SIDE, SIDE)), *view;
  for (int i = 0; i < SIDE * SIDE; i++) wanted[i] = stored(i / SIDE, i % SIDE);
  rounds(whole, 3, wanted);

  static int64_t points[POINTS][2];
  for (int i = 0; i < POINTS; i++) {
    for (int a = 0; a < 2; a++) points[i][a] = scrambled(2 * i + a) % SIDE;
    wanted[i] = stored(points[i][0], points[i][1]);
  }
  zarrplan_selector selector = array_selector(ZARRPLAN_DTYPE_INT64, points, 2, I64(POINTS, 2));
  selector.kind = ZARRPLAN_SELECTOR_POINTS;
  OK(zarrplan_transform_select(whole, 1, &selector, ZARRPLAN_SELECT_NUMPY, &view, &error));
  rounds(view, COUNT(columns), wanted);
  zarrplan_transform_free(view);
  zarrplan_transform_free(whole);
}

// With 1 GiB of address space, a request that needs more is refused within a second. Up to
// 2^32 - 1 entries that is OUT_OF_MEMORY, and from there on LIMIT.

#include <time.h>
#ifdef __linux__
#include <sys/resource.h>
#endif

#include "check.h"

static zarrplan_status refusal;
static const int64_t zeros[1 << 16];

// Processor time, so that a busy machine does not fail the test.
#define REFUSED(call)                                         \
  do {                                                        \
    const clock_t start = clock();                            \
    check_status(refusal, (call), #call, __FILE__, __LINE__); \
    CHECK(clock() - start < CLOCKS_PER_SEC);                  \
  } while (0)

// An index on it takes four bytes.
#define LONG_AXIS 100000

// Over edges of 2 and 3, a diagonal takes an entry for each chunk that it crosses.
static void refused_partition(zarrplan_transform *view, int64_t extent) {
  zarrplan_grid *grid = regular(2, I64(extent, extent), I64(2, 3));
  zarrplan_plan *plan = planned(view, grid);
  zarrplan_partition *partition;
  REFUSED(zarrplan_plan_partition(plan, &partition, &error));
  zarrplan_plan_free(plan);
  zarrplan_grid_free(grid);
  zarrplan_transform_free(view);
}

// An array is counted by its shape, however little memory its strides let it take.
static void index_arrays(const int64_t *shape) {
  zarrplan_transform *line = identity(1, I64(LONG_AXIS)), *out;
  zarrplan_selector array = array_selector(ZARRPLAN_DTYPE_INT8, zeros, 2, shape);
  array.strides = I64(1, 1);
  REFUSED(zarrplan_transform_select(line, 1, &array, 0, &out, &error));
  const zarrplan_map map = {ZARRPLAN_MAP_ARRAY, array.dtype, 0, 1, 0, zeros, shape, array.strides};
  REFUSED(zarrplan_transform_create_from_maps(2, NULL, shape, 1, &map, &out, &error));
  zarrplan_transform_free(line);
}

// Two small arrays that index a third, which takes an entry for each pair.
static void composed_arrays(const int64_t *shape) {
  const zarrplan_map maps[] = {
      {ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_INT8, 0, 1, 0, zeros, I64(shape[0], 1), NULL},
      {ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_INT8, 0, 1, 0, zeros, I64(1, shape[1]), NULL},
  };
  zarrplan_transform *inner, *out;
  OK(zarrplan_transform_create_from_maps(2, NULL, shape, 2, maps, &inner, &error));
  zarrplan_transform *table = selected(1, I64(LONG_AXIS), "[[1, 2], [3, 4]]");
  REFUSED(zarrplan_transform_compose(table, inner, &out, &error));
  zarrplan_transform_free(table);
  zarrplan_transform_free(inner);
}

static void a_diagonal(int64_t length) {
  const zarrplan_map along = {.kind = ZARRPLAN_MAP_AFFINE, .stride = 1}, maps[] = {along, along};
  zarrplan_transform *view;
  OK(zarrplan_transform_create_from_maps(1, NULL, &length, 2, maps, &view, &error));
  refused_partition(view, length);
}

static void borrowed_columns(int64_t rows) {
  zarrplan_partition *partition = partitioned(1, &rows, I64(1), "");
  zarrplan_column column;
  for (int32_t name = ZARRPLAN_COLUMN_CHUNK; name <= ZARRPLAN_COLUMN_ORIGIN; name++) {
    if (name == ZARRPLAN_COLUMN_FULL && rows < POWER(30)) continue;
    REFUSED(zarrplan_partition_column(partition, 0, name, &column, &error));
  }
  int64_t last;
  OK(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK, rows - 1, 1, &last, 1, &error));
  CHECK(last == rows - 1);
  zarrplan_partition_free(partition);
}

static void refuse_all(zarrplan_status status, int64_t height, int64_t width) {
  CONTEXT("%" PRId64 " x %" PRId64 " entries", height, width);
  refusal = status;
  index_arrays(I64(height, width));
  composed_arrays(I64(height, width));
  a_diagonal(height * width * 6 / 5 + (status == ZARRPLAN_ERROR_LIMIT ? 6 : -6));
  borrowed_columns(height * width);
}

int main(void) {
  refuse_all(ZARRPLAN_ERROR_LIMIT, 65536, 65536);
#ifdef __linux__
  const struct rlimit cap = {1 << 30, 1 << 30};
  CHECK(!setrlimit(RLIMIT_AS, &cap));
  refuse_all(ZARRPLAN_ERROR_OUT_OF_MEMORY, 65535, 65537);
  refuse_all(ZARRPLAN_ERROR_OUT_OF_MEMORY, 20000, 20000);
#endif
}

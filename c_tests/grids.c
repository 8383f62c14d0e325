// Making grids, and each question that a grid answers.

#include "check.h"

static int64_t a[12], b[12], c[12], number;

// Axis 0 has the edges 31, 28, 31, 31, 31 over 100 cells, so its last edge holds no data.
// Axis 1 has 25 cells in tens.
static zarrplan_grid *months(void) {
  zarrplan_grid *grid;
  OK(zarrplan_grid_create_rectilinear(2, I64(100, 25), SIZES(3, 1), I64(31, 28, 31, 10),
                                      I64(1, 1, 3, 3), &grid, &error));
  return grid;
}

static void counts(const zarrplan_grid *grid) {
  CHECK(zarrplan_grid_rank(grid) == 2 && !zarrplan_grid_is_regular(grid));
  OK(zarrplan_grid_shape(grid, 2, a, b, &error));
  VALUES(a, 100, 25);
  VALUES(b, 4, 3);
  OK(zarrplan_grid_cell_counts(grid, 2, a, &error));
  VALUES(a, 5, 3);
  OK(zarrplan_grid_chunk_shape(grid, 2, a, &error));
  VALUES(a, -1, 10);
  OK(zarrplan_grid_chunk_count(grid, &number, &error));
  CHECK(number == 12);

  zarrplan_grid *scalar = regular(0, NULL, NULL);
  OK(zarrplan_grid_chunk_count(scalar, &number, &error));
  CHECK(number == 1 && zarrplan_grid_is_regular(scalar) == 1);
  zarrplan_grid_free(scalar);
  zarrplan_grid *vast = regular(2, I64(POWER(32), POWER(31)), I64(1, 1));
  FAILS(OVERFLOW, zarrplan_grid_chunk_count(vast, &number, &error));
  FAILS(OVERFLOW,
        zarrplan_grid_box_count(vast, 2, I64(0, 0), I64(POWER(32), POWER(31)), a, &error));
  zarrplan_grid_free(vast);
}

static void lookups(const zarrplan_grid *grid) {
  OK(zarrplan_grid_find_chunk(grid, 2, I64(59, 19), a, &error));
  VALUES(a, 2, 1);
  FAILS(OUT_OF_BOUNDS, zarrplan_grid_find_chunk(grid, 2, I64(0, 25), a, &error));
  CHECK(error.axis == 1 && error.value == 25 && error.lower == 0 && error.upper == 25);
  OK(zarrplan_grid_axis_find_chunks(grid, 0, 5, I64(99, 0, 30, 31, 58), a, &error));
  VALUES(a, 3, 0, 0, 1, 1);
  FAILS(OUT_OF_BOUNDS, zarrplan_grid_axis_find_chunks(grid, 0, 2, I64(0, 100), a, &error));
  OK(zarrplan_grid_chunk_spec(grid, 2, I64(3, 2), a, b, c, &error));
  VALUES(a, 90, 20);
  VALUES(b, 10, 5);
  VALUES(c, 31, 10);
  FAILS(OUT_OF_BOUNDS, zarrplan_grid_chunk_spec(grid, 2, I64(4, 0), a, b, c, &error));
}

static void one_axis(const zarrplan_grid *grid) {
  OK(zarrplan_grid_axis_chunks(grid, 0, ZARRPLAN_COLUMN_CHUNK_START, 1, 4, a, &error));
  VALUES(a, 31, 59, 90, 121);
  OK(zarrplan_grid_axis_chunks(grid, 0, ZARRPLAN_COLUMN_CHUNK_EXTENT, 0, 5, a, &error));
  VALUES(a, 31, 28, 31, 10, 0);
  OK(zarrplan_grid_axis_chunks(grid, 1, ZARRPLAN_COLUMN_CODEC_EXTENT, 0, 3, a, &error));
  VALUES(a, 10, 10, 10);
  FAILS(OUT_OF_BOUNDS, zarrplan_grid_axis_chunks(grid, 0, ZARRPLAN_COLUMN_CHUNK, 1, 5, a, &error));
  FAILS(INVALID_ARGUMENT,
        zarrplan_grid_axis_chunks(grid, 0, ZARRPLAN_COLUMN_LOCAL, 0, 1, a, &error));

  size_t runs;
  OK(zarrplan_grid_axis_runs(grid, 0, NULL, NULL, 0, &runs, &error));
  CHECK(runs == 3);
  OK(zarrplan_grid_axis_runs(grid, 0, a, b, runs, &runs, &error));
  VALUES(a, 31, 28, 31);
  VALUES(b, 1, 1, 3);
  OK(zarrplan_grid_axis_runs(grid, 1, a, b, 3, &runs, &error));
  CHECK(runs == 1 && a[0] == 10 && b[0] == 3 && a[1] == 28);
}

static void a_box_is_clipped(const zarrplan_grid *grid) {
  const int64_t corner[] = {2, -1}, size[] = {9, 3};
  OK(zarrplan_grid_box_count(grid, 2, corner, size, &number, &error));
  CHECK(number == 4);
  OK(zarrplan_grid_box_chunks(grid, 2, corner, size, ZARRPLAN_COLUMN_CHUNK, 0, 4, a, 8, &error));
  VALUES(a, 2, 0, 2, 1, 3, 0, 3, 1);
  const int32_t start = ZARRPLAN_COLUMN_CHUNK_START;
  OK(zarrplan_grid_box_chunks(grid, 2, corner, size, start, 1, 2, a, 4, &error));
  VALUES(a, 59, 10, 90, 0);
  FAILS(OUT_OF_BOUNDS, zarrplan_grid_box_chunks(grid, 2, corner, size, start, 3, 2, a, 4, &error));
  FAILS(INVALID_ARGUMENT,
        zarrplan_grid_box_chunks(grid, 2, corner, size, start, 0, 2, a, 3, &error));
}

// Frees the grid.
static void prints(zarrplan_grid *grid, const char *wanted) {
  char text[64], cut[4];
  size_t length;
  OK(zarrplan_grid_to_text(grid, text, sizeof text, NULL, &error));
  CONTEXT("%s", text);
  CHECK(!strcmp(text, wanted));
  OK(zarrplan_grid_to_text(grid, cut, sizeof cut, &length, &error));
  CHECK(length == strlen(wanted) && !strncmp(cut, wanted, 3) && !cut[3]);
  zarrplan_grid_free(grid);
}

static void new_shapes(void) {
  zarrplan_grid *grid, *other;
  OK(zarrplan_grid_create_from_edges(1, SIZES(3), I64(31, 28, 30), &grid, &error));
  OK(zarrplan_grid_with_shape(grid, 1, I64(40), &other, &error));
  prints(other, "[40 in [31, 28, 30]]");
  FAILS(INVALID_ARGUMENT, zarrplan_grid_with_shape(grid, 1, I64(90), &other, &error));
  OK(zarrplan_grid_resize(grid, 1, I64(100), &other, &error));
  prints(other, "[100 in [31, 28, 30, 11]]");
  prints(grid, "[89 in [31, 28, 30]]");
  prints(regular(2, I64(25, 7), I64(10, 7)), "[25 in 10, 7 in 7]");
}

static void origins(const zarrplan_grid *grid) {
  zarrplan_grid *moved;
  OK(zarrplan_grid_with_origin(grid, 2, I64(-31, 5), I64(-1, 7), &moved, &error));
  OK(zarrplan_grid_origin(moved, 2, a, b, &error));
  VALUES(a, -31, 5);
  VALUES(b, -1, 7);
  OK(zarrplan_grid_find_chunk(moved, 2, I64(-1, 15), a, &error));
  VALUES(a, -1, 8);
  CHECK(!zarrplan_grid_equal(grid, moved));
  zarrplan_grid_free(moved);
  FAILS(OVERFLOW, zarrplan_grid_with_origin(grid, 2, I64(INT64_MAX, 0), NULL, &moved, &error));
}

static void dask_chunks_stay_varying(void) {
  zarrplan_grid *dask, *edges, *fixed = regular(2, I64(20, 0), I64(10, 1));
  OK(zarrplan_grid_create_dask(2, I64(20, 0), SIZES(2, 1), I64(10, 10, 0), &dask, &error));
  OK(zarrplan_grid_create_from_edges(2, SIZES(2, 0), I64(10, 10), &edges, &error));
  CHECK(!zarrplan_grid_is_regular(dask) && !zarrplan_grid_equal(dask, fixed));
  CHECK(zarrplan_grid_equal(dask, edges) == 1);
  CHECK(zarrplan_grid_hash(dask) == zarrplan_grid_hash(edges));
  CHECK(zarrplan_grid_hash(dask) != zarrplan_grid_hash(fixed));
  zarrplan_grid_free(dask);
  zarrplan_grid_free(edges);
  zarrplan_grid_free(fixed);
  FAILS(INVALID_ARGUMENT,
        zarrplan_grid_create_dask(1, I64(19), SIZES(2), I64(10, 10), &dask, &error));
  FAILS(INVALID_ARGUMENT, zarrplan_grid_create_from_edges(1, SIZES(2), I64(3, 0), &edges, &error));
}

int main(void) {
  zarrplan_grid *grid = months();
  counts(grid);
  lookups(grid);
  one_axis(grid);
  a_box_is_clipped(grid);
  origins(grid);
  zarrplan_grid_free(grid);
  new_shapes();
  dask_chunks_stay_varying();
}

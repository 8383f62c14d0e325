// The calls that promise to allocate little or nothing.

#include "allocator.h"

static void a_small_slice_allocates_at_most_twice(int64_t extent, int64_t rows) {
  CONTEXT("%" PRId64 " chunks", rows);
  zarrplan_grid *grid = regular(3, I64(256, 256, 256), I64(32, 32, 32));
  zarrplan_partition *partition;
  heap.calls = 0;
  OK(zarrplan_partition_from_slice(grid, 3, I64(40, 40, 40), I64(extent, extent, extent), NULL,
                                   &partition, &error));
  // The handle is one, so 0 would mean that nothing is being counted.
  CHECK(heap.calls == 1 || heap.calls == 2);

  heap.calls = 0;
  int64_t out[8 * 3];
  uint8_t coverage[8];
  CHECK(rows_of(partition) == rows);
  for (int32_t column = ZARRPLAN_COLUMN_CHUNK; column <= ZARRPLAN_COLUMN_ORIGIN; column++) {
    if (column == ZARRPLAN_COLUMN_FULL) continue;
    OK(zarrplan_partition_rows(partition, column, 0, (size_t)rows, out, COUNT(out), &error));
  }
  OK(zarrplan_partition_coverage(partition, 0, (size_t)rows, coverage, &error));
  CHECK(heap.calls == 0);
  zarrplan_partition_free(partition);
  zarrplan_grid_free(grid);
}

static void a_small_selection_allocates_its_handle_and_its_arrays(void) {
  zarrplan_transform *whole = identity(3, I64(256, 256, 256)), *view;
  const zarrplan_selector slice = {
      .kind = ZARRPLAN_SELECTOR_SLICE, .start = 40, .stop = 56, .step = 1};
  heap.calls = 0;
  OK(zarrplan_transform_select(whole, 3, (zarrplan_selector[]){slice, slice, slice}, 0, &view,
                               &error));
  CHECK(heap.calls == 1);
  zarrplan_transform_free(view);

  const int64_t coordinates[10][3] = {{1, 2, 3}, {200, 100, 0}};
  zarrplan_selector points = array_selector(ZARRPLAN_DTYPE_INT64, coordinates, 2, I64(10, 3));
  points.kind = ZARRPLAN_SELECTOR_POINTS;
  heap.calls = 0;
  OK(zarrplan_transform_select(whole, 1, &points, 0, &view, &error));
  CHECK(heap.calls <= 1 + 3);
  zarrplan_transform_free(view);
  zarrplan_transform_free(whole);
}

// At a high rank too, where lists by axis outgrow any room kept for them inline.
static void rows_allocate_nothing(size_t rank, const char *text, bool reversed) {
  CONTEXT("%s at rank %zu", text, rank);
  int64_t shape[ZARRPLAN_MAX_RANK], chunks[ZARRPLAN_MAX_RANK], order[ZARRPLAN_MAX_RANK];
  for (size_t a = 0; a < rank; a++) {
    shape[a] = a < 2 ? 5 : a < 8 ? 2 : 1;
    chunks[a] = a < 2 ? 3 : shape[a];
    order[a] = (int64_t)(reversed ? rank - 1 - a : a);
  }
  zarrplan_partition *partition = partitioned(rank, shape, chunks, text);
  zarrplan_copier *copier;
  OK(zarrplan_copier_create(partition, 4, rank, order, zarrplan_partition_request_rank(partition),
                            NULL, 0, &copier, &error));
  static char chunk[4096], request[8192];
  heap.calls = 0;
  for (int64_t row = 0; row < rows_of(partition); row++) {
    int64_t out[ZARRPLAN_MAX_RANK], cursor = 0;
    size_t count;
    zarrplan_run runs[50];
    OK(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK, row, 1, out, rank, &error));
    OK(zarrplan_copier_chunk_size(copier, row, &count, &error));
    OK(zarrplan_copier_gather(copier, row, chunk, sizeof chunk, request, sizeof request, &error));
    OK(zarrplan_copier_scatter(copier, row, chunk, sizeof chunk, request, sizeof request, &error));
    OK(zarrplan_copier_fill(copier, row, "fill", request, sizeof request, &error));
    OK(zarrplan_copier_pad(copier, row, "fill", chunk, sizeof chunk, &error));
    OK(zarrplan_copier_direct_offset(copier, row, out, &error));
    do {
      OK(zarrplan_copier_runs(copier, row, &cursor, runs, COUNT(runs), &count, &error));
    } while (count);
  }
  CHECK(heap.calls == 0);
  zarrplan_copier_free(copier);
  zarrplan_partition_free(partition);
}

int main(void) {
  if (!HAS_ALLOCATOR) return SKIPPED;
  a_small_slice_allocates_at_most_twice(16, 1);
  a_small_slice_allocates_at_most_twice(32, 8);
  a_small_selection_allocates_its_handle_and_its_arrays();
  const char *texts[] = {"", "::-2, 1:", "[4, 0, 4, 2]", "[4, 0, 1], [1, 3, 1]",
                         "[True, False, True, True, False], None, 3"};
  const size_t ranks[] = {2, 3, 9, ZARRPLAN_MAX_RANK};
  for (size_t t = 0; t < COUNT(texts); t++) {
    for (size_t r = 0; r < COUNT(ranks); r++) {
      rows_allocate_nothing(ranks[r], texts[t], (t + r) % 2);
    }
  }
}

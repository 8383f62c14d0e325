// Both sides of the limits on rank, text and nesting, and of int64. For entries, see
// address_space.c, where what is allowed cannot use up the machine's memory.

#include "check.h"

static char text[4096];
static zarrplan_grid *grid;
static zarrplan_layout *layout;
static zarrplan_transform *view;

// The call succeeds within the limit, and is LIMIT past it. Frees the handle that it makes.
#define LIMITED(past, kind, handle, call)                                                 \
  do {                                                                                    \
    check_status((past) ? ZARRPLAN_ERROR_LIMIT : ZARRPLAN_OK, call, #call, __FILE__, __LINE__); \
    zarrplan_##kind##_free(handle);                                                       \
  } while (0)
#define GRID(call) LIMITED(past, grid, grid, zarrplan_grid_##call)
#define LAYOUT(call) LIMITED(past, layout, layout, zarrplan_layout_##call)
#define VIEW(call) LIMITED(past, transform, view, zarrplan_transform_##call)

static void append(const char *piece, size_t times) {
  while (times--) strcat(text, piece);
}

// Sets the text to `before`, `middle` inside `times` of each of `open` and `close`, and `after`.
static void spell(const char *before, const char *open, const char *middle, const char *close,
                  const char *after, size_t times) {
  strcpy(text, before);
  append(open, times);
  append(middle, 1);
  append(close, times);
  append(after, 1);
}

static void ranks(size_t rank, bool past) {
  CONTEXT("rank %zu", rank);
  int64_t ones[ZARRPLAN_MAX_RANK + 1], zero = 0;
  size_t counts[COUNT(ones)];
  zarrplan_map maps[COUNT(ones)];
  for (size_t a = 0; a < rank; a++) {
    ones[a] = counts[a] = 1;
    maps[a] = (zarrplan_map){.kind = ZARRPLAN_MAP_CONSTANT};
  }
  GRID(create(rank, ones, ones, &grid, &error));
  GRID(create_rectilinear(rank, ones, counts, ones, NULL, &grid, &error));
  GRID(create_dask(rank, ones, counts, ones, &grid, &error));
  GRID(create_from_edges(rank, counts, ones, &grid, &error));
  VIEW(create(rank, NULL, ones, &view, &error));
  VIEW(create_from_maps(rank, NULL, ones, 1, maps, &view, &error));
  VIEW(create_from_maps(1, NULL, ones, rank, maps, &view, &error));

  zarrplan_transform *line = identity(1, ones);
  const zarrplan_selector array = array_selector(ZARRPLAN_DTYPE_INT64, &zero, rank, ones);
  VIEW(select(line, 1, &array, 0, &view, &error));
  spell("", "None, ", ":", "", "", rank - 1);
  VIEW(select_text(line, TEXT(text), 0, &view, &error));
  spell("", "[", "0", "]", "", rank);
  VIEW(select_text(line, TEXT(text), 0, &view, &error));
  zarrplan_transform_free(line);

  spell("{\"input_shape\": [", "1, ", "1", "", "]}", rank - 1);
  VIEW(from_json(TEXT(text), &view, &error));
  spell("{\"input_shape\": [1], \"output\": [", "{}, ", "{}", "", "]}", rank - 1);
  VIEW(from_json(TEXT(text), &view, &error));
  spell("{\"zarr_format\": 2, \"order\": \"C\", \"shape\": [", "1, ", "1], \"chunks\": [1", ", 1",
        "]}", rank - 1);
  LAYOUT(from_json(TEXT(text), &layout, &error));
}

#define ZARRAY "{\"zarr_format\": 2, \"order\": \"C\", \"shape\": [4], \"chunks\": [2]"

static void nesting(size_t depth, bool past) {
  CONTEXT("depth %zu", depth);
  spell(ZARRAY ", \"filters\": ", "[", "0", "]", "}", depth - 1);
  LAYOUT(from_json(TEXT(text), &layout, &error));
  spell(ZARRAY ", \"compressor\": ", "{\"a\": ", "\"[{\"", "}", "}", depth - 1);
  LAYOUT(from_json(TEXT(text), &layout, &error));

  // No valid transform or selection is this deep, so within the limit it fails for another reason.
  spell("{\"input_shape\": ", "[", "0", "]", "}", depth - 1);
  const zarrplan_status status = zarrplan_transform_from_json(TEXT(text), &view, &error);
  CHECK(status == (past ? ZARRPLAN_ERROR_LIMIT : ZARRPLAN_ERROR_PARSE));
  zarrplan_transform *line = identity(1, I64(1));
  spell("", "[", "0", "]", "", depth);
  FAILS(LIMIT, zarrplan_transform_select_text(line, TEXT(text), 0, &view, &error));
  zarrplan_transform_free(line);
}

static void selection_length(size_t length, bool past) {
  CONTEXT("%zu bytes", length);
  char *padded = malloc(length);
  CHECK(padded != NULL);
  if (!past) memset(padded, ' ', length);
  zarrplan_transform *line = identity(1, I64(4));
  memcpy(padded, TEXT("1:3"));
  VIEW(select_text(line, padded, length, 0, &view, &error));
  zarrplan_transform_free(line);
  free(padded);
}

static void text_length(size_t length, bool past) {
  CONTEXT("%zu bytes", length);
  char *padded = malloc(length);
  CHECK(padded != NULL);
  // Text past the limit is refused unread, as valgrind would otherwise report.
  if (!past) memset(padded, ' ', length);
  memcpy(padded, TEXT("{\"input_shape\": [4]}"));
  VIEW(from_json(padded, length, &view, &error));
  memcpy(padded, TEXT(ZARRAY "}"));
  LAYOUT(from_json(padded, length, &layout, &error));
  free(padded);
}

static void the_range_of_int64(void) {
  OK(zarrplan_transform_create(1, I64(1), I64(INT64_MAX - 1), &view, &error));
  zarrplan_transform_free(view);
  FAILS(OVERFLOW, zarrplan_transform_create(1, I64(1), I64(INT64_MAX), &view, &error));
  OK(zarrplan_grid_create_from_edges(1, SIZES(2), I64(INT64_MAX - 1, 1), &grid, &error));
  zarrplan_grid_free(grid);
  FAILS(OVERFLOW, zarrplan_grid_create_from_edges(1, SIZES(2), I64(INT64_MAX, 1), &grid, &error));

  // Strided tables have no limit on their rows, and the first 2^63 - 1 of a partition work.
  zarrplan_partition *partition = partitioned(1, I64(INT64_MAX), I64(1), "");
  CHECK(rows_of(partition) == INT64_MAX);
  zarrplan_partition_free(partition);
  partition = partitioned(2, I64(POWER(62), 2), I64(1, 1), "");
  int64_t out[2];
  FAILS(OVERFLOW, zarrplan_partition_row_count(partition, out, &error));
  OK(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK, INT64_MAX - 1, 1, out, 2, &error));
  VALUES(out, POWER(62) - 1, 0);
  zarrplan_partition_free(partition);
}

int main(void) {
  ranks(ZARRPLAN_MAX_RANK, false);
  ranks(ZARRPLAN_MAX_RANK + 1, true);
  nesting(128, false);
  nesting(129, true);
  // Only the optimised library reads this much in reasonable time.
  if (by_effort(false, false, true)) text_length(256 << 20, false);
  text_length((256 << 20) + 1, true);
  if (by_effort(false, false, true)) selection_length(16 << 20, false);
  selection_length((16 << 20) + 1, true);
  the_range_of_int64();
}

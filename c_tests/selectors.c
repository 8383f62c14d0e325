// Ranges, blocks and packed masks, and the fields that each leaves unread.

#include "check.h"

// Frees the view.
static void is_the_selection(zarrplan_transform *view, size_t rank, const int64_t *shape,
                             const char *text) {
  CONTEXT("%s", text);
  zarrplan_transform *expected = selected(rank, shape, text);
  CHECK(zarrplan_transform_equal(view, expected) == 1);
  zarrplan_transform_free(expected);
  zarrplan_transform_free(view);
}

static void ranges(void) {
  zarrplan_transform *line = identity(1, I64(10)), *view;
  zarrplan_selector item = array_selector(
      ZARRPLAN_DTYPE_INT64, I64(-2, ZARRPLAN_NONE, 5, 5, ZARRPLAN_NONE, 2, 1, 3), 2, I64(4, 2));
  item.kind = ZARRPLAN_SELECTOR_RANGES;
  OK(zarrplan_transform_select(line, 1, &item, 0, &view, &error));
  int64_t cells[6];
  OK(zarrplan_transform_index_array(view, 0, cells, COUNT(cells), &error));
  VALUES(cells, 8, 9, 0, 1, 1, 2);
  is_the_selection(view, 1, I64(10), "[-2:, :2, 1:3]");
  FAILS(OUT_OF_BOUNDS,
        zarrplan_transform_select(line, 1, &item, ZARRPLAN_SELECT_LITERAL, &view, &error));
  CHECK(error.axis == 0 && error.value == -2 && error.lower == 0 && error.upper == 10);

  // All the starts, and then all the stops.
  const uint8_t columns[] = {7, 0, 200, 2};
  item = (zarrplan_selector){.kind = ZARRPLAN_SELECTOR_RANGES, .dtype = ZARRPLAN_DTYPE_UINT8,
                             .data = columns, .rank = 2, .shape = I64(2, 2), .strides = I64(1, 2)};
  OK(zarrplan_transform_select(line, 1, &item, 0, &view, &error));
  is_the_selection(view, 1, I64(10), "[7, 8, 9, 0, 1]");
  item.rank = 1;
  FAILS(INVALID_ARGUMENT, zarrplan_transform_select(line, 1, &item, 0, &view, &error));
  zarrplan_transform_free(line);
}

static void blocks(void) {
  zarrplan_transform *plane = identity(2, I64(4, 10)), *view;
  OK(zarrplan_transform_blocks(plane, 2, I64(1, 7), I64(1, 3), I64(1, -3), I64(2, 2), &view,
                               &error));
  is_the_selection(view, 2, I64(4, 10), "1:3, [7, 8, 4, 5, 1, 2]");
  OK(zarrplan_transform_blocks(plane, 2, I64(1, 7), I64(2, 3), NULL, NULL, &view, &error));
  is_the_selection(view, 2, I64(4, 10), "1:3, 7:");
  FAILS(OUT_OF_BOUNDS,
        zarrplan_transform_blocks(plane, 2, I64(0, 7), I64(1, 3), NULL, I64(1, 2), &view, &error));
  CHECK(error.axis == 1 && error.value == 10);
  zarrplan_transform_free(plane);
}

static void vast_ranges_are_not_spelled_out(void) {
  zarrplan_transform *view = selected(1, I64(POWER(40)), "[1:, :7]");
  int64_t cell;
  OK(zarrplan_transform_apply(view, 1, 1, I64(POWER(40)), 1, &cell, &error));
  CHECK(cell == 1);
  size_t length;
  FAILS(LIMIT, zarrplan_transform_to_json(view, NULL, 0, &length, &error));
  FAILS(LIMIT, zarrplan_transform_index_array(view, 0, &cell, 1, &error));
  zarrplan_transform_free(view);
}

static void vast_blocks_are_partitioned_by_their_chunks(void) {
  const int64_t extent = INT64_C(1000000000000), count = by_effort(100, 10000, 100000);
  zarrplan_transform *line = identity(1, &extent), *view;
  OK(zarrplan_transform_blocks(line, 1, I64(0), &count, I64(10000000), I64(1000000), &view,
                               &error));
  zarrplan_grid *grid = regular(1, &extent, I64(500000));
  zarrplan_partition *partition = resolved(view, grid), *inner;
  CHECK(rows_of(partition) == 2 * count);
  OK(zarrplan_partition_subdivide(partition, 2 * count - 1, 1, I64(1000), &inner, &error));
  CHECK(rows_of(inner) == 500);
  if (sizeof(size_t) == 8) {
    zarrplan_copier *copier = copier_of(partition, 1);
    CHECK((int64_t)zarrplan_copier_request_size(copier) == count * 1000000);
    zarrplan_copier_free(copier);
  }
  zarrplan_partition_free(inner);
  zarrplan_partition_free(partition);
  zarrplan_grid_free(grid);
  zarrplan_transform_free(view);
  zarrplan_transform_free(line);
}

// The block has only the bytes that hold bits of the mask, so valgrind sees any other read.
static void bits(int64_t first, int64_t length, int64_t step) {
  CONTEXT("%" PRId64 " bits from %" PRId64 " by %" PRId64, length, first, step);
  const int64_t reach = (length - 1) * llabs(step), start = step > 0 ? first : first + reach;
  const size_t size = (size_t)(first + reach) / 8 + 1;
  uint8_t *packed = untouched_block(size), *flags = untouched_block((size_t)length);
  for (size_t i = 0; i < size; i++) packed[i] = (uint8_t)scrambled(i);
  for (int64_t i = 0, bit = start; i < length; i++, bit += step) {
    flags[i] = packed[bit / 8] >> bit % 8 & 1;
  }
  zarrplan_selector items[] = {array_selector(ZARRPLAN_DTYPE_BIT, packed, 1, &length),
                               array_selector(ZARRPLAN_DTYPE_BOOL, flags, 1, &length)};
  items[0].start = start;
  items[0].strides = step == 1 ? NULL : &step;
  zarrplan_transform *line = identity(1, &length), *views[2];
  for (int i = 0; i < 2; i++) OK(zarrplan_transform_select(line, 1, items + i, 0, views + i, &error));
  CHECK(zarrplan_transform_equal(views[0], views[1]) == 1);
  for (int i = 0; i < 2; i++) zarrplan_transform_free(views[i]);
  items[0].start = -1;
  FAILS(INVALID_ARGUMENT, zarrplan_transform_select(line, 1, items, 0, views, &error));
  zarrplan_transform_free(line);
  free(packed);
  free(flags);
}

// The block ends with the last field that the kind uses, so valgrind sees a read of any other.
static void a_constant_map_is_read_no_further_than_its_offset(void) {
  const zarrplan_map whole = {.kind = ZARRPLAN_MAP_CONSTANT, .offset = 3};
  const size_t size = offsetof(zarrplan_map, offset) + sizeof whole.offset;
  void *map = memcpy(untouched_block(size), &whole, size);
  zarrplan_transform *view;
  OK(zarrplan_transform_create_from_maps(0, NULL, NULL, 1, map, &view, &error));
  is_the_selection(view, 1, I64(10), "3");
  free(map);
}

int main(void) {
  ranges();
  blocks();
  vast_ranges_are_not_spelled_out();
  vast_blocks_are_partitioned_by_their_chunks();
  const int64_t lengths[] = {1, 8, 63, 64, 128, 129, 700};
  for (size_t i = 0; i < COUNT(lengths); i++) {
    bits(0, lengths[i], 1);
    bits(5, lengths[i], 1);
    bits(3, lengths[i], -3);
  }
  a_constant_map_is_read_no_further_than_its_offset();
}

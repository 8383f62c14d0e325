// A program written for the released header beside it, which every later library must serve. It
// passes each public struct across the boundary. Add to it, but change nothing that it expects.

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "zarrplan.h"

static void ok(zarrplan_status status) { assert(status == ZARRPLAN_OK); }

// (a[4:, :])[[3, 0], 3::-2], of an 8 x 4 array.
static zarrplan_transform *make_view(void) {
  const zarrplan_map maps[] = {
      {.kind = ZARRPLAN_MAP_AFFINE, .offset = 4, .stride = 1, .request_axis = 0},
      {.kind = ZARRPLAN_MAP_AFFINE, .offset = 0, .stride = 1, .request_axis = 1},
  };
  zarrplan_transform *lower, *view;
  ok(zarrplan_transform_create_from_maps(2, NULL, (int64_t[]){4, 4}, 2, maps, &lower, NULL));

  int16_t rows[] = {3, -1, 5};
  const zarrplan_selector selectors[] = {
      {.kind = ZARRPLAN_SELECTOR_ARRAY, .dtype = ZARRPLAN_DTYPE_INT16, .data = rows, .rank = 1,
       .shape = (int64_t[]){2}, .strides = (int64_t[]){4}},
      {.kind = ZARRPLAN_SELECTOR_SLICE, .start = 3, .stop = ZARRPLAN_NONE, .step = -2},
  };
  zarrplan_error error;
  const zarrplan_status status = zarrplan_transform_select(lower, 2, selectors, 0, &view, &error);
  assert(status == ZARRPLAN_ERROR_OUT_OF_BOUNDS && error.status == status && !view);
  assert(error.axis == 0 && error.value == 5 && error.upper == 4 && strchr(error.message, '5'));
  rows[2] = 0;
  ok(zarrplan_transform_select(lower, 2, selectors, ZARRPLAN_SELECT_OUTER, &view, NULL));
  zarrplan_transform_free(lower);

  zarrplan_map map;
  ok(zarrplan_transform_map(view, 1, &map, NULL));
  assert(map.kind == ZARRPLAN_MAP_AFFINE && map.offset == 3 && map.stride == -2);
  return view;
}

static void read_tables(const zarrplan_partition *partition) {
  zarrplan_table table;
  ok(zarrplan_partition_table(partition, 0, &table, NULL));
  assert(table.kind == ZARRPLAN_TABLE_INDEXED && table.rows == 1 && table.storage_rank == 1);
  assert(*table.offsets == 4 && *table.strides == 1 && *table.request_shape == 2);
  zarrplan_column local;
  ok(zarrplan_partition_column(partition, 0, ZARRPLAN_COLUMN_LOCAL, &local, NULL));
  assert(local.length == 2 && local.width == 1 && local.dtype == ZARRPLAN_DTYPE_INT64);
  assert(!memcmp(local.data, (int64_t[]){3, 0}, 16));
}

static void copy(const zarrplan_partition *partition) {
  const char chunk[] = "abcdefghijklmnop";
  char gathered[5] = "", by_runs[5] = "";
  zarrplan_copier *copier;
  ok(zarrplan_copier_create(partition, 1, 2, NULL, 2, NULL, 0, &copier, NULL));
  ok(zarrplan_copier_gather(copier, 0, chunk, 16, gathered, 4, NULL));
  zarrplan_run runs[4];
  size_t count;
  ok(zarrplan_copier_runs(copier, 0, &(int64_t){0}, runs, 4, &count, NULL));
  for (const zarrplan_run *run = runs; run < runs + count; run++) {
    for (int64_t i = 0; i < run->count; i++) {
      by_runs[run->request_offset + i * run->request_stride] =
          chunk[run->chunk_offset + i * run->chunk_stride];
    }
  }
  assert(!strcmp(gathered, "pndb") && !strcmp(by_runs, "pndb"));
  zarrplan_copier_free(copier);
}

#define I64(...) ((const int64_t[]){__VA_ARGS__})
#define HOLDS(found, ...) assert(!memcmp(found, I64(__VA_ARGS__), sizeof I64(__VA_ARGS__)))

static void ask_a_varying_grid(void) {
  zarrplan_grid *months, *longer;
  ok(zarrplan_grid_create_rectilinear(1, I64(80), (size_t[]){3}, I64(31, 28, 31), NULL, &months,
                                      NULL));
  int64_t chunk, start, data, codec, edges[4], repeats[4];
  ok(zarrplan_grid_find_chunk(months, 1, I64(59), &chunk, NULL));
  ok(zarrplan_grid_chunk_spec(months, 1, &chunk, &start, &data, &codec, NULL));
  assert(chunk == 2 && start == 59 && data == 21 && codec == 31);
  assert(zarrplan_grid_find_chunk(months, 1, I64(80), &chunk, NULL) ==
         ZARRPLAN_ERROR_OUT_OF_BOUNDS);

  size_t count;
  ok(zarrplan_grid_resize(months, 1, I64(121), &longer, NULL));
  ok(zarrplan_grid_axis_runs(longer, 0, edges, repeats, 4, &count, NULL));
  assert(count == 3 && !zarrplan_grid_is_regular(longer) && !zarrplan_grid_equal(months, longer));
  HOLDS(edges, 31, 28, 31);
  HOLDS(repeats, 1, 1, 2);
  zarrplan_grid_free(longer);
  zarrplan_grid_free(months);
}

static void store_and_cut(const zarrplan_transform *view) {
  char json[512];
  size_t length;
  zarrplan_transform *stored, *kept, *positions, *inverse;
  ok(zarrplan_transform_to_json(view, json, sizeof json, &length, NULL));
  ok(zarrplan_transform_from_json(json, length, &stored, NULL));
  assert(zarrplan_transform_equal(view, stored));

  int64_t origin[2], shape[2], cell[2];
  ok(zarrplan_transform_bounding_box(stored, 2, origin, shape, NULL));
  HOLDS(origin, 4, 1);
  HOLDS(shape, 4, 3);
  ok(zarrplan_transform_intersect(stored, 2, NULL, I64(5, 2), &kept, &positions, NULL));
  ok(zarrplan_transform_apply(kept, 1, 2, I64(0, 0), 2, cell, NULL));
  HOLDS(cell, 4, 1);
  ok(zarrplan_transform_apply(positions, 1, 2, I64(0, 0), 2, cell, NULL));
  HOLDS(cell, 1, 1);
  assert(zarrplan_transform_invert(stored, &inverse, NULL) == ZARRPLAN_ERROR_INVALID_ARGUMENT);
  zarrplan_transform_free(positions);
  zarrplan_transform_free(kept);
  zarrplan_transform_free(stored);
}

// The second and last row is a chunk of 4 that holds 2 cells.
static void write_an_edge(const zarrplan_partition *partition) {
  zarrplan_projection *projection;
  int64_t start, direct;
  uint8_t coverage;
  ok(zarrplan_partition_projection(partition, 1, &projection, NULL));
  ok(zarrplan_projection_chunk(projection, 1, NULL, &start, NULL, NULL, NULL));
  ok(zarrplan_projection_coverage(projection, &coverage, NULL));
  assert(start == 4 && coverage == ZARRPLAN_COVERAGE_FULL);
  zarrplan_projection_free(projection);

  char chunk[5] = "", request[] = "vwxyz";
  zarrplan_copier *copier;
  ok(zarrplan_copier_create(partition, 1, 1, NULL, 1, NULL, 0, &copier, NULL));
  ok(zarrplan_copier_scatter(copier, 1, chunk, 4, request, 5, NULL));
  ok(zarrplan_copier_pad(copier, 1, ".", chunk, 4, NULL));
  ok(zarrplan_copier_fill(copier, 0, "-", request, 5, NULL));
  ok(zarrplan_copier_direct_offset(copier, 1, &direct, NULL));
  assert(!strcmp(chunk, "yz..") && !strcmp(request, "---yz") && direct == -1);
  zarrplan_copier_free(copier);
}

static void read_an_index(const zarrplan_shard *shard) {
  int64_t slots[2], slot_count, offset, size, offsets[2], sizes[2];
  int64_t read_of[2], starts[2], lengths[2];
  ok(zarrplan_shard_slots(shard, 0, 2, slots, NULL));
  ok(zarrplan_shard_index_range(shard, &slot_count, &offset, &size, NULL));
  assert(slots[0] == 0 && slots[1] == 1 && slot_count == 2 && offset == -32 && size == 32);

  // Its second slot overlaps the index itself, which this call has always let pass.
  const unsigned char index[32] = {[8] = 2, [16] = 3, [24] = 2};
  unsigned char encoded[32];
  size_t reads;
  ok(zarrplan_shard_decode_index(shard, index, 32, 34, 2, offsets, sizes, NULL));
  ok(zarrplan_shard_encode_index(shard, 2, offsets, sizes, encoded, 32, NULL));
  ok(zarrplan_ranges_coalesce(2, offsets, sizes, 1, 9, read_of, starts, lengths, &reads, NULL));
  assert(!memcmp(encoded, index, 32) && reads == 1 && starts[0] == 0 && lengths[0] == 5);
  assert(zarrplan_shard_decode_index(shard, index, 31, -1, 2, offsets, sizes, NULL) ==
         ZARRPLAN_ERROR_PARSE);
}

// The metadata has no data type and no fill value, which a layout does not need.
static void use_a_sharded_array(void) {
  const char *json =
      "{\"zarr_format\": 3, \"node_type\": \"array\", \"shape\": [6],"
      "\"chunk_grid\": {\"name\": \"regular\", \"configuration\": {\"chunk_shape\": [4]}},"
      "\"chunk_key_encoding\": \"default\", \"codecs\": [{\"name\": \"sharding_indexed\","
      "\"configuration\": {\"chunk_shape\": [2], \"codecs\": [\"bytes\"], \"index_codecs\":"
      "[{\"name\": \"bytes\", \"configuration\": {\"endian\": \"little\"}}]}}]}";
  zarrplan_layout *layout;
  zarrplan_grid *grid;
  zarrplan_partition *partition;
  zarrplan_shard *shard;
  char key[3];
  size_t length;
  ok(zarrplan_layout_from_json(json, strlen(json), &layout, NULL));
  ok(zarrplan_layout_chunk_key(layout, 1, I64(1), key, sizeof key, &length, NULL));
  assert(zarrplan_layout_shard_levels(layout) == 1 && length == 3 && !strcmp(key, "c/"));
  ok(zarrplan_layout_grid(layout, &grid, NULL));
  ok(zarrplan_partition_from_slice(grid, 1, I64(1), I64(5), NULL, &partition, NULL));
  ok(zarrplan_shard_create(layout, 0, partition, 0, &shard, NULL));
  zarrplan_layout_free(layout);
  zarrplan_grid_free(grid);
  write_an_edge(partition);
  zarrplan_partition_free(partition);
  read_an_index(shard);
  zarrplan_shard_free(shard);
}

int main(void) {
  assert(atoi(zarrplan_version()) == ZARRPLAN_VERSION_MAJOR);
  zarrplan_grid *grid;
  zarrplan_transform *view = make_view();
  zarrplan_plan *plan;
  zarrplan_partition *partition;
  ok(zarrplan_grid_create(2, (int64_t[]){8, 4}, (int64_t[]){4, 4}, &grid, NULL));
  ok(zarrplan_plan_create(view, grid, &plan, NULL));
  ok(zarrplan_plan_partition(plan, &partition, NULL));
  read_tables(partition);
  copy(partition);
  store_and_cut(view);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_transform_free(view);
  zarrplan_grid_free(grid);
  ask_a_varying_grid();
  use_a_sharded_array();
}

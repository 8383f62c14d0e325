// A program written for the released header beside it, which every later library must serve. It
// calls each function and passes each public struct across the boundary. Add to it, but change
// nothing that it expects.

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
  ok(zarrplan_shard_decode_slot(shard, index, 32, 34, 1, &offset, &size, NULL));
  assert(offset == 3 && size == 2);

  zarrplan_partition *inner;
  int64_t rows;
  ok(zarrplan_shard_partition(shard, &inner, NULL));
  ok(zarrplan_partition_row_count(inner, &rows, NULL));
  assert(rows == 2);
  zarrplan_partition_free(inner);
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

static void describe_grids(void) {
  zarrplan_grid *dask, *edges, *shorter, *moved;
  ok(zarrplan_grid_create_dask(1, I64(9), (size_t[]){3}, I64(2, 3, 4), &dask, NULL));
  ok(zarrplan_grid_create_from_edges(1, (size_t[]){3}, I64(2, 3, 4), &edges, NULL));
  assert(zarrplan_grid_rank(dask) == 1 && zarrplan_grid_hash(dask) == zarrplan_grid_hash(edges));

  int64_t shape, chunks, cells, count, size, origin, first, found[3];
  ok(zarrplan_grid_with_shape(edges, 1, I64(4), &shorter, NULL));
  ok(zarrplan_grid_shape(shorter, 1, &shape, &chunks, NULL));
  ok(zarrplan_grid_cell_counts(shorter, 1, &cells, NULL));
  ok(zarrplan_grid_chunk_count(shorter, &count, NULL));
  ok(zarrplan_grid_chunk_shape(shorter, 1, &size, NULL));
  assert(shape == 4 && chunks == 2 && cells == 3 && count == 2 && size == -1);

  ok(zarrplan_grid_with_origin(edges, 1, I64(-5), I64(10), &moved, NULL));
  ok(zarrplan_grid_origin(moved, 1, &origin, &first, NULL));
  assert(origin == -5 && first == 10);
  ok(zarrplan_grid_axis_find_chunks(moved, 0, 3, I64(3, -5, -1), found, NULL));
  HOLDS(found, 12, 10, 11);
  ok(zarrplan_grid_axis_chunks(moved, 0, ZARRPLAN_COLUMN_CHUNK_START, 10, 3, found, NULL));
  HOLDS(found, -5, -3, 0);
  ok(zarrplan_grid_box_count(edges, 1, I64(1), I64(7), &count, NULL));
  ok(zarrplan_grid_box_chunks(edges, 1, I64(1), I64(7), ZARRPLAN_COLUMN_CHUNK_EXTENT, 0, 2, found,
                              3, NULL));
  assert(count == 2);
  HOLDS(found, 3, 4);

  char text[64];
  size_t length;
  ok(zarrplan_grid_to_text(edges, text, sizeof text, &length, NULL));
  assert(length > 0 && length == strlen(text));
  zarrplan_grid_free(moved);
  zarrplan_grid_free(shorter);
  zarrplan_grid_free(edges);
  zarrplan_grid_free(dask);
}

// Frees a transform, once its domain's origin and the cell there are checked.
static void starts_at(zarrplan_transform *view, const int64_t *origin, const int64_t *cell) {
  int64_t found[2];
  assert(zarrplan_transform_request_rank(view) == 2 && zarrplan_transform_storage_rank(view) == 2);
  ok(zarrplan_transform_domain(view, 2, found, NULL, NULL));
  assert(!memcmp(found, origin, sizeof found));
  ok(zarrplan_transform_apply(view, 1, 2, origin, 2, found, NULL));
  assert(!memcmp(found, cell, sizeof found));
  zarrplan_transform_free(view);
}

static void move_a_view(const zarrplan_transform *view) {
  int64_t rows[2], cell[2];
  zarrplan_map map;
  ok(zarrplan_transform_map(view, 0, &map, NULL));
  ok(zarrplan_transform_index_array(view, 0, rows, 2, NULL));
  assert(map.kind == ZARRPLAN_MAP_ARRAY && map.offset + map.stride * rows[0] == 7 &&
         map.offset + map.stride * rows[1] == 4);

  char text[128];
  size_t length;
  ok(zarrplan_transform_to_text(view, text, sizeof text, &length, NULL));
  assert(length > 0 && length == strlen(text));

  zarrplan_transform *corner, *made;
  ok(zarrplan_transform_create(2, I64(1, 1), I64(1, 1), &corner, NULL));
  ok(zarrplan_transform_compose(view, corner, &made, NULL));
  zarrplan_transform_free(corner);
  starts_at(made, I64(1, 1), I64(4, 1));
  ok(zarrplan_transform_translate(view, 2, I64(10, 20), &made, NULL));
  starts_at(made, I64(0, 0), I64(17, 23));
  ok(zarrplan_transform_translate_domain_by(view, 2, I64(-1, 2), &made, NULL));
  starts_at(made, I64(-1, 2), I64(7, 3));
  ok(zarrplan_transform_translate_domain_to(view, 2, I64(5, 6), &made, NULL));
  starts_at(made, I64(5, 6), I64(7, 3));
  ok(zarrplan_transform_permute(view, 2, I64(1, 0), &made, NULL));
  ok(zarrplan_transform_apply(made, 1, 2, I64(1, 0), 2, cell, NULL));
  HOLDS(cell, 7, 1);
  zarrplan_transform_free(made);
}

// The one row is the chunk (1, 0), of which the view has two cells in each of two lines.
static void describe_a_partition(const zarrplan_transform *view, const zarrplan_grid *grid) {
  zarrplan_partition *partition, *halves;
  int64_t shape[2], chunk[2], rows;
  uint8_t coverage;
  ok(zarrplan_partition_create(view, grid, &partition, NULL));
  assert(zarrplan_partition_storage_rank(partition) == 2);
  assert(zarrplan_partition_request_rank(partition) == 2);
  assert(zarrplan_partition_table_count(partition) == 2);
  ok(zarrplan_partition_domain(partition, 2, NULL, shape, NULL));
  ok(zarrplan_partition_rows(partition, ZARRPLAN_COLUMN_CHUNK, 0, 1, chunk, 2, NULL));
  ok(zarrplan_partition_coverage(partition, 0, 1, &coverage, NULL));
  HOLDS(shape, 2, 2);
  HOLDS(chunk, 1, 0);
  ok(zarrplan_partition_subdivide(partition, 0, 2, I64(2, 4), &halves, NULL));
  ok(zarrplan_partition_row_count(halves, &rows, NULL));
  assert(coverage == ZARRPLAN_COVERAGE_PARTIAL && rows == 2);

  zarrplan_projection *projection;
  zarrplan_transform *local, *request;
  ok(zarrplan_partition_projection(partition, 0, &projection, NULL));
  ok(zarrplan_projection_transforms(projection, &local, &request, NULL));
  starts_at(local, I64(0, 0), I64(3, 3));
  starts_at(request, I64(0, 0), I64(0, 0));

  zarrplan_copier *copier;
  size_t size;
  ok(zarrplan_copier_create(partition, 2, 2, NULL, 2, NULL, 0, &copier, NULL));
  ok(zarrplan_copier_chunk_size(copier, 0, &size, NULL));
  assert(zarrplan_copier_request_size(copier) == 8 && size == 32);
  zarrplan_copier_free(copier);
  zarrplan_projection_free(projection);
  zarrplan_partition_free(halves);
  zarrplan_partition_free(partition);
}

// Eight letters whose fill value is '-', in shards of two inner chunks of two. The codec "flip"
// changes the case of letters, and an index is 32 bytes at the end of its shard.
static const char LETTERS[] =
    "{\"zarr_format\": 3, \"node_type\": \"array\", \"shape\": [8], \"data_type\": \"uint8\","
    "\"chunk_grid\": {\"name\": \"regular\", \"configuration\": {\"chunk_shape\": [4]}},"
    "\"fill_value\": 45, \"chunk_key_encoding\": \"default\", \"codecs\": [{\"name\":"
    "\"sharding_indexed\", \"configuration\": {\"chunk_shape\": [2], \"index_codecs\": [\"bytes\"],"
    "\"codecs\": [\"bytes\", {\"name\": \"flip\", \"configuration\": {\"bit\": 5}}]}}]}";

// The shard c/1, which holds "efgh" with its two chunks in reverse order.
static const unsigned char SHARD[36] = {'G', 'H', 'E', 'F', [4] = 2, [12] = 2, [28] = 2};

static zarrplan_transform *select_text(const zarrplan_layout *layout, const char *text) {
  zarrplan_transform *whole, *view;
  ok(zarrplan_layout_transform(layout, &whole, NULL));
  ok(zarrplan_transform_select_text(whole, text, strlen(text), ZARRPLAN_SELECT_NUMPY, &view, NULL));
  zarrplan_transform_free(whole);
  return view;
}

static void describe_a_layout(const zarrplan_layout *layout) {
  zarrplan_extension type, codec;
  ok(zarrplan_layout_data_type(layout, &type, NULL));
  ok(zarrplan_layout_codec(layout, 1, 0, &codec, NULL));
  assert(!strcmp(type.name, "uint8") && !strcmp(type.configuration, "{}"));
  assert(!strcmp(codec.name, "flip") && strstr(codec.configuration, "\"bit\""));
  assert(zarrplan_layout_codec_count(layout, 0) == 0 && zarrplan_layout_codec_count(layout, 1) == 1);

  int64_t order, inner, chunk, slot, place;
  ok(zarrplan_layout_chunk_order(layout, 1, &order, NULL));
  ok(zarrplan_layout_inner_chunk_shape(layout, 0, 1, &inner, NULL));
  ok(zarrplan_layout_locate(layout, 1, I64(6), &chunk, 1, &slot, &place, NULL));
  assert(order == 0 && inner == 2 && chunk == 1 && slot == 1 && place == 0);

  zarrplan_options options;
  ok(zarrplan_layout_options(layout, &options, NULL));
  assert(options.item_size == 1 && options.swap_size == 0 && *(const char *)options.fill == '-');
  assert(options.max_gap == 1 << 20 && options.max_fetch == 16 << 20 && options.flags == 0);
}

// Checks a step, advances it with these bytes, and gives the steps that follow.
static zarrplan_read *advance(const zarrplan_read *read, int64_t number, const char *key,
                              zarrplan_step expected, const void *bytes, char *request) {
  zarrplan_step step;
  zarrplan_read *next;
  char found[8];
  ok(zarrplan_read_step(read, number, &step, NULL));
  ok(zarrplan_read_key(read, number, found, sizeof found, NULL, NULL));
  assert(!strcmp(found, key) && step.kind == expected.kind && step.offset == expected.offset);
  assert(step.size == expected.size && step.result_size == expected.result_size);
  assert(step.direct_offset == expected.direct_offset);
  assert(step.kind != ZARRPLAN_STEP_DECODE || step.level == expected.level);
  ok(zarrplan_read_advance(read, number, bytes, bytes ? step.result_size : -1, request,
                           zarrplan_read_request_size(read), &next, NULL));
  return next;
}

// One cell of the absent c/0, and then the second inner chunk of c/1.
static void read_letters(const zarrplan_layout *layout) {
  zarrplan_transform *cell = select_text(layout, "1"), *chunk = select_text(layout, "6:");
  const zarrplan_target targets[] = {{cell, 0, NULL}, {chunk, 1, I64(1)}};
  zarrplan_read *objects;
  char request[4] = "";
  ok(zarrplan_read_create(layout, NULL, 2, targets, &objects, NULL));
  assert(zarrplan_read_request_size(objects) == 3 && zarrplan_read_step_count(objects) == 2);

  const zarrplan_step index = {ZARRPLAN_STEP_FETCH_INDEX, 0, -32, 32, 32, -1};
  const zarrplan_step body = {ZARRPLAN_STEP_FETCH, 0, 0, 2, 2, -1};
  const zarrplan_step decode = {ZARRPLAN_STEP_DECODE, 1, 0, 2, 2, 1};
  assert(!advance(objects, 0, "c/0", index, NULL, request));
  zarrplan_read *fetches = advance(objects, 1, "c/1", index, SHARD + 4, request);
  ok(zarrplan_read_check_size(fetches, 0, sizeof SHARD, NULL));
  const zarrplan_status truncated = zarrplan_read_check_size(fetches, 0, 33, NULL);
  assert(!strcmp(zarrplan_status_name(truncated), "PARSE"));
  zarrplan_read *decodes = advance(fetches, 0, "c/1", body, SHARD, request);
  assert(!advance(decodes, 0, "c/1", decode, "gh", request) && !strcmp(request, "-gh"));
  zarrplan_read_free(decodes);
  zarrplan_read_free(fetches);
  zarrplan_read_free(objects);
  zarrplan_transform_free(chunk);
  zarrplan_transform_free(cell);
}

// Changes the 'f' of c/1. The new shard has these segments, and its chunks at these offsets.
static void write_a_letter(const zarrplan_layout *layout, uint32_t flags,
                           const zarrplan_segment expected[3], const int64_t offsets[2]) {
  zarrplan_transform *cell = select_text(layout, "5");
  zarrplan_options options;
  zarrplan_write *objects, *inside;
  zarrplan_part part;
  char key[8];
  ok(zarrplan_layout_options(layout, &options, NULL));
  options.flags = flags;
  ok(zarrplan_write_create(layout, &options, 1, &(zarrplan_target){cell, 0, NULL}, &objects, NULL));
  assert(zarrplan_write_request_size(objects) == 1 && zarrplan_write_part_count(objects) == 1);
  ok(zarrplan_write_key(objects, 0, key, sizeof key, NULL, NULL));
  ok(zarrplan_write_part(objects, 0, &part, NULL));
  assert(!strcmp(key, "c/1") && part.kind == ZARRPLAN_PART_SHARD && part.needs_old == 1);
  assert(part.level == 0 && part.size == -1 && part.index_offset == -32 && part.index_size == 32);

  char chunk[] = "ef";
  int32_t is_fill;
  ok(zarrplan_write_open(objects, 0, SHARD + 4, 32, sizeof SHARD, &inside, NULL));
  ok(zarrplan_write_part(inside, 0, &part, NULL));
  assert(part.kind == ZARRPLAN_PART_CHUNK && part.needs_old == 1 && part.level == 1);
  assert(part.offset == 2 && part.size == 2 && part.chunk_size == 2);
  ok(zarrplan_write_chunk(inside, 0, 1, chunk, 2, "x", 1, &is_fill, NULL));
  assert(!strcmp(chunk, "ex") && is_fill == 0);
  ok(zarrplan_write_chunk(inside, 0, 0, chunk, 2, "-", 1, &is_fill, NULL));
  assert(!strcmp(chunk, "--") && is_fill == 1);

  unsigned char index[32];
  zarrplan_segment segments[4];
  size_t count;
  ok(zarrplan_write_assemble(inside, 1, I64(3), index, 32, segments, 4, &count, NULL));
  assert(count == 3 && !memcmp(segments, expected, 3 * sizeof *segments));
  assert(index[0] == offsets[0] && index[8] == 3 && index[16] == offsets[1] && index[24] == 2);
  zarrplan_write_free(inside);
  zarrplan_write_free(objects);
  zarrplan_transform_free(cell);
}

// Frees a view, once these letters are gathered through it.
static void gathers(const zarrplan_layout *layout, const zarrplan_chunk_buffer chunks[4],
                    zarrplan_transform *view, const char *letters) {
  char request[8] = "";
  ok(zarrplan_layout_gather(layout, NULL, 1, &(zarrplan_target){view, 0, NULL}, 4, chunks, request,
                            strlen(letters), NULL));
  assert(!strcmp(request, letters));
  zarrplan_transform_free(view);
}

static void use_chunks_in_memory(const zarrplan_layout *layout) {
  char cells[] = "abefgh";
  const zarrplan_chunk_buffer chunks[] = {{cells, 2}, {NULL, 0}, {cells + 2, 2}, {cells + 4, 2}};
  zarrplan_transform *whole = select_text(layout, ""), *view;
  ok(zarrplan_transform_slice(whole, 1, I64(7), I64(3), I64(-2), &view, NULL));
  gathers(layout, chunks, view, "hf-");
  ok(zarrplan_transform_blocks(whole, 1, I64(0), I64(2), I64(5), I64(2), &view, NULL));
  gathers(layout, chunks, view, "abfg");

  const zarrplan_selector ranges = {.kind = ZARRPLAN_SELECTOR_RANGES, .dtype = ZARRPLAN_DTYPE_INT64,
                                    .data = I64(6, 8, 1, 3), .rank = 2, .shape = I64(2, 2)};
  ok(zarrplan_transform_select(whole, 1, &ranges, ZARRPLAN_SELECT_NUMPY, &view, NULL));
  gathers(layout, chunks, view, "ghb-");
  const zarrplan_selector bits = {.kind = ZARRPLAN_SELECTOR_ARRAY, .dtype = ZARRPLAN_DTYPE_BIT,
                                  .data = (uint8_t[]){0x22, 0x01}, .start = 1, .rank = 1,
                                  .shape = I64(8)};
  ok(zarrplan_transform_select(whole, 1, &bits, ZARRPLAN_SELECT_NUMPY, &view, NULL));
  gathers(layout, chunks, view, "aeh");

  size_t emptied[4], count;
  view = select_text(layout, "5:");
  ok(zarrplan_layout_scatter(layout, NULL, 1, &(zarrplan_target){view, 0, I64(0)}, 4, chunks, "-", 1,
                             emptied, &count, NULL));
  assert(!strcmp(cells, "abe---") && count == 1 && emptied[0] == 3);
  zarrplan_transform_free(view);
  zarrplan_transform_free(whole);
}

static void transfer_letters(void) {
  zarrplan_layout *layout;
  ok(zarrplan_layout_from_json(LETTERS, strlen(LETTERS), &layout, NULL));
  describe_a_layout(layout);
  read_letters(layout);
  const zarrplan_segment part = {0, 0, 3}, index = {ZARRPLAN_SEGMENT_INDEX, 0, 32};
  const zarrplan_segment chunk = {ZARRPLAN_SEGMENT_OLD, 0, 2}, all = {ZARRPLAN_SEGMENT_OLD, 0, 36};
  write_a_letter(layout, 0, (zarrplan_segment[]){part, chunk, index}, I64(0, 3));
  write_a_letter(layout, ZARRPLAN_WRITE_APPEND, (zarrplan_segment[]){all, part, index}, I64(36, 0));
  use_chunks_in_memory(layout);
  zarrplan_layout_free(layout);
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
  move_a_view(view);
  describe_a_partition(view, grid);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_transform_free(view);
  zarrplan_grid_free(grid);
  ask_a_varying_grid();
  describe_grids();
  use_a_sharded_array();
  transfer_letters();
}

// At least one call of each function that succeeds, for misuse.c to spoil. All is of rank 2, so
// that any handle fits any call. The handles here live until the program ends.

#ifndef VALID_CALLS_H
#define VALID_CALLS_H

#include "calls.h"
#include "host.h"

#define METADATA SHARDED("[25, 20]", "[10, 8]", "[5, 4]")

static void grid_calls(const zarrplan_grid *grid) {
  CALL(grid_resize, HANDLE(grid), N(2), IN(30, 9), NEW);
  CALL(grid_with_shape, HANDLE(grid), N(2), IN(24, 9), NEW);
  CALL(grid_with_origin, HANDLE(grid), N(2), OPTIONAL_IN(-3, 0), OPTIONAL_IN(-1, 0), NEW);
  CALL(grid_equal, HANDLE(grid), HANDLE(grid));
  CALL(grid_hash, HANDLE(grid));
  CALL(grid_to_text, HANDLE(grid), TEXT_OUT);
  CALL(grid_rank, HANDLE(grid));
  CALL(grid_shape, HANDLE(grid), N(2), OPTIONAL_OUT(2), OPTIONAL_OUT(2));
  CALL(grid_origin, HANDLE(grid), N(2), OPTIONAL_OUT(2), OPTIONAL_OUT(2));
  CALL(grid_cell_counts, HANDLE(grid), N(2), OUT(2));
  CALL(grid_chunk_count, HANDLE(grid), OUT(1));
  CALL(grid_chunk_shape, HANDLE(grid), N(2), OUT(2));
  CALL(grid_find_chunk, HANDLE(grid), N(2), IN(11, 3), OUT(2));
  CALL(grid_chunk_spec, HANDLE(grid), N(2), IN(1, 0), OPTIONAL_OUT(2), OPTIONAL_OUT(2),
       OPTIONAL_OUT(2));
  CALL(grid_axis_find_chunks, HANDLE(grid), N(0), N(2), IN(3, 24), OUT(2));
  CALL(grid_axis_chunks, HANDLE(grid), N(0), N(ZARRPLAN_COLUMN_CHUNK_EXTENT), N(1), N(2), OUT(2));
  CALL(grid_axis_runs, HANDLE(grid), N(0), OUT(2), OUT(2), N(2), OUT(1));
  CALL(grid_box_count, HANDLE(grid), N(2), IN(1, 0), IN(2, 2), OUT(1));
  CALL(grid_box_chunks, HANDLE(grid), N(2), IN(1, 0), IN(2, 2), N(ZARRPLAN_COLUMN_CHUNK_START),
       N(1), N(2), OUT(4), N(4));
  CALL(partition_from_slice, HANDLE(grid), N(2), IN(8, 1), IN(3, 2), OPTIONAL_IN(2, 1), NEW);
}

static void layout_calls(const zarrplan_layout *layout) {
  CALL(layout_from_json, STRING(METADATA), NEW);
  CALL(layout_grid, HANDLE(layout), NEW);
  CALL(layout_chunk_order, HANDLE(layout), N(2), OUT(2));
  CALL(layout_shard_levels, HANDLE(layout));
  CALL(layout_inner_chunk_shape, HANDLE(layout), N(0), N(2), OUT(2));
  CALL(layout_chunk_key, HANDLE(layout), N(2), IN(2, 1), TEXT_OUT);
  CALL(layout_transform, HANDLE(layout), NEW);
  CALL(layout_locate, HANDLE(layout), N(2), IN(21, 9), OPTIONAL_OUT(2), N(1), OPTIONAL_OUT(1),
       OPTIONAL_OUT(1));
}

static void constructor_calls(void) {
  CALL(grid_create, N(2), IN(25, 20), IN(10, 8), NEW);
  CALL(grid_create_rectilinear, N(2), IN(25, 20), IN(2, 1), IN(9, 16, 20), OPTIONAL_IN(2, 1, 1),
       NEW);
  CALL(grid_create_dask, N(2), IN(25, 20), IN(2, 1), IN(9, 16, 20), NEW);
  CALL(grid_create_from_edges, N(2), IN(2, 1), IN(9, 16, 20), NEW);
  CALL(transform_create, N(2), OPTIONAL_IN(0, 0), IN(4, 3), NEW);
  static const int64_t values[] = {4, 0, 9}, shape[] = {1, 3};
  const zarrplan_map maps[] = {
      {.kind = ZARRPLAN_MAP_AFFINE, .offset = 2, .stride = 3},
      {ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_INT64, 1, 2, 0, values, shape, NULL},
  };
  CALL(transform_create_from_maps, N(2), OPTIONAL_IN(0, 0), IN(4, 3), N(2),
       BYTES(maps, sizeof maps), NEW);
  CALL(transform_from_json, STRING("{\"input_shape\": [4, 3]}"), NEW);
}

// The view's domain holds [0, 3) x [0, 2).
static void transform_calls(const zarrplan_transform *view) {
  const zarrplan_selector selectors[] = {
      {.kind = ZARRPLAN_SELECTOR_SLICE, .start = ZARRPLAN_NONE, .stop = ZARRPLAN_NONE, .step = -2},
      {.kind = ZARRPLAN_SELECTOR_ELLIPSIS},
  };
  CALL(transform_request_rank, HANDLE(view));
  CALL(transform_storage_rank, HANDLE(view));
  CALL(transform_domain, HANDLE(view), N(2), OPTIONAL_OUT(2), OPTIONAL_OUT(2));
  CALL(transform_map, HANDLE(view), N(0), ROOM(sizeof(zarrplan_map)));
  CALL(transform_equal, HANDLE(view), HANDLE(view));
  CALL(transform_to_text, HANDLE(view), TEXT_OUT);
  CALL(transform_to_json, HANDLE(view), TEXT_OUT);
  CALL(transform_select, HANDLE(view), N(2), BYTES(selectors, sizeof selectors), N(0), NEW);
  CALL(transform_select_text, HANDLE(view), STRING("[-1, 0], ::-1"), N(0), NEW);
  CALL(transform_slice, HANDLE(view), N(2), IN(0, 0), IN(2, 2), OPTIONAL_IN(2, 1), NEW);
  CALL(transform_blocks, HANDLE(view), N(2), IN(0, 0), IN(2, 1), OPTIONAL_IN(0, 1),
       OPTIONAL_IN(2, 2), NEW);
  CALL(transform_translate, HANDLE(view), N(2), IN(0, -1), NEW);
  CALL(transform_translate_domain_by, HANDLE(view), N(2), IN(0, -1), NEW);
  CALL(transform_translate_domain_to, HANDLE(view), N(2), IN(0, -1), NEW);
  CALL(transform_permute, HANDLE(view), N(2), IN(1, 0), NEW);
  CALL(transform_apply, HANDLE(view), N(2), N(2), IN(0, 0, 2, 1), N(2), OUT(4));
  CALL(transform_bounding_box, HANDLE(view), N(2), OPTIONAL_OUT(2), OPTIONAL_OUT(2));
  CALL(transform_intersect, HANDLE(view), N(2), OPTIONAL_IN(1, 0), IN(12, 12), NEW, NEW);
}

// The request has the shape (3, 2), and chunks have the shape (10, 8).
static void partition_calls(const zarrplan_partition *partition, const zarrplan_layout *layout) {
  CALL(partition_storage_rank, HANDLE(partition));
  CALL(partition_request_rank, HANDLE(partition));
  CALL(partition_domain, HANDLE(partition), N(2), OPTIONAL_OUT(2), OPTIONAL_OUT(2));
  CALL(partition_row_count, HANDLE(partition), OUT(1));
  CALL(partition_table_count, HANDLE(partition));
  CALL(partition_table, HANDLE(partition), N(0), ROOM(sizeof(zarrplan_table)));
  CALL(partition_column, HANDLE(partition), N(0), N(ZARRPLAN_COLUMN_FULL),
       ROOM(sizeof(zarrplan_column)));
  CALL(partition_rows, HANDLE(partition), N(ZARRPLAN_COLUMN_CHUNK_EXTENT), N(0), N(2), OUT(4),
       N(4));
  CALL(partition_coverage, HANDLE(partition), N(0), N(2), ROOM(2));
  CALL(partition_subdivide, HANDLE(partition), N(0), N(2), IN(1, 1), NEW);
  CALL(partition_projection, HANDLE(partition), N(0), NEW);
  CALL(copier_create, HANDLE(partition), N(2), N(2), OPTIONAL_IN(1, 0), N(2), OPTIONAL_IN(4, -2),
       N(0), NEW);
  CALL(shard_create, HANDLE(layout), N(0), HANDLE(partition), N(0), NEW);
}

static void copier_calls(const zarrplan_copier *copier) {
  CALL(copier_request_size, HANDLE(copier));
  CALL(copier_chunk_size, HANDLE(copier), N(0), OUT(1));
  CALL(copier_gather, HANDLE(copier), N(0), ROOM(160), N(160), BYTES("the request", 12), N(12));
  CALL(copier_scatter, HANDLE(copier), N(0), ROOM(160), N(160), BYTES("the request", 12), N(12));
  CALL(copier_fill, HANDLE(copier), N(0), BYTES("ab", 2), ROOM(12), N(12));
  CALL(copier_pad, HANDLE(copier), N(0), BYTES("ab", 2), ROOM(160), N(160));
  CALL(copier_runs, HANDLE(copier), N(0), IN(0), ROOM(2 * sizeof(zarrplan_run)), N(2), OUT(1));
  CALL(copier_direct_offset, HANDLE(copier), N(0), OUT(1));
}

static void projection_calls(const zarrplan_partition *partition) {
  zarrplan_projection *projection;
  OK(zarrplan_partition_projection(partition, 0, &projection, &error));
  CALL(projection_chunk, HANDLE(projection), N(2), OPTIONAL_OUT(2), OPTIONAL_OUT(2),
       OPTIONAL_OUT(2), OPTIONAL_OUT(2));
  CALL(projection_coverage, HANDLE(projection), ROOM(1));
  CALL(projection_transforms, HANDLE(projection), NEW, NEW);
}

static void shard_calls(const zarrplan_partition *partition, const zarrplan_layout *layout) {
  zarrplan_shard *shard;
  char index[68];
  OK(zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));
  OK(zarrplan_shard_encode_index(shard, 4, I64(9, -1, 0, 5), I64(3, -1, 4, 0), index, 68, &error));
  CALL(shard_partition, HANDLE(shard), NEW);
  CALL(shard_slots, HANDLE(shard), N(0), N(1), OUT(1));
  CALL(shard_index_range, HANDLE(shard), OPTIONAL_OUT(1), OPTIONAL_OUT(1), OPTIONAL_OUT(1));
  CALL(shard_decode_index, HANDLE(shard), BYTES(index, 68), N(68), N(99), N(4), OUT(4), OUT(4));
  CALL(shard_decode_slot, HANDLE(shard), BYTES(index, 68), N(68), N(99), N(2), OPTIONAL_OUT(1),
       OPTIONAL_OUT(1));
  CALL(shard_encode_index, HANDLE(shard), N(4), IN(9, -1, 0, 5), IN(3, -1, 4, 0), ROOM(68), N(68));
  CALL(ranges_coalesce, N(3), IN(9, -1, 0), IN(3, -1, 4), N(5), N(99), OUT(3), OUT(3), OUT(3),
       OUT(1));
}

// These point into their blocks, which valgrind would take for a leak, so they are freed at exit.
static zarrplan_read *read_handle;
static zarrplan_write *write_handles[2];

static void free_transfers(void) {
  zarrplan_read_free(read_handle);
  zarrplan_write_free(write_handles[0]);
  zarrplan_write_free(write_handles[1]);
}

// The view has the shape (3, 2), and touches one inner chunk of its first shard: that of slot 2.
static void transfer_calls(const zarrplan_transform *view, const zarrplan_partition *partition) {
  zarrplan_layout *layout = layout_of(ARRAY("[25, 20]", "[10, 8]", SHARDS("[5, 4]", PACKED)));
  const zarrplan_target target = {.transform = view};
  // Static, so that its padding can be compared.
  static const zarrplan_options options = {.item_size = 2, .swap_size = 2, .fill = "ab"};
  zarrplan_shard *shard;
  zarrplan_read *read;
  zarrplan_write *write, *inner;
  char index[68];
  OK(zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));
  OK(zarrplan_shard_encode_index(shard, 4, I64(40, -1, 0, -1), I64(40, -1, 40, -1), index, 68,
                                 &error));
  OK(zarrplan_read_create(layout, NULL, 1, &target, &read, &error));
  OK(zarrplan_write_create(layout, NULL, 1, &target, &write, &error));
  OK(zarrplan_write_open(write, 0, index, 68, 148, &inner, &error));
  zarrplan_shard_free(shard);
  read_handle = read, write_handles[0] = write, write_handles[1] = inner;
  atexit(free_transfers);

  CALL(layout_data_type, HANDLE(layout), ROOM(sizeof(zarrplan_extension)));
  CALL(layout_codec_count, HANDLE(layout), N(1));
  CALL(layout_codec, HANDLE(layout), N(1), N(0), ROOM(sizeof(zarrplan_extension)));
  CALL(layout_options, HANDLE(layout), ROOM(sizeof options));
  const struct argument given = {.size = sizeof options, .data = &options, .optional = true};
  CALL(read_create, HANDLE(layout), given, N(1), BYTES(&target, sizeof target), NEW);
  CALL(read_request_size, HANDLE(read));
  CALL(read_step_count, HANDLE(read));
  CALL(read_step, HANDLE(read), N(0), ROOM(sizeof(zarrplan_step)));
  CALL(read_key, HANDLE(read), N(0), TEXT_OUT);
  CALL(read_check_size, HANDLE(read), N(0), N(148));
  CALL(read_advance, HANDLE(read), N(0), BYTES(index, 68), N(68), ROOM(12), N(12), NEW);
  static char decoded[40];
  zarrplan_chunk_buffer chunks[25] = {{0}};
  chunks[5] = chunks[10] = (zarrplan_chunk_buffer){decoded, sizeof decoded};
  CALL(layout_gather, HANDLE(layout), given, N(1), BYTES(&target, sizeof target), N(25),
       BYTES(chunks, sizeof chunks), ROOM(12), N(12));
  CALL(layout_scatter, HANDLE(layout), given, N(1), BYTES(&target, sizeof target), N(25),
       BYTES(chunks, sizeof chunks), BYTES("the request", 12), N(12), OUT(25), OUT(1));
  CALL(write_create, HANDLE(layout), given, N(1), BYTES(&target, sizeof target), NEW);
  CALL(write_request_size, HANDLE(write));
  CALL(write_part_count, HANDLE(write));
  CALL(write_part, HANDLE(inner), N(0), ROOM(sizeof(zarrplan_part)));
  CALL(write_key, HANDLE(inner), N(0), TEXT_OUT);
  CALL(write_open, HANDLE(write), N(0), BYTES(index, 68), N(68), N(148), NEW);
  CALL(write_chunk, HANDLE(inner), N(0), N(0), ROOM(40), N(40), BYTES("the request", 12), N(12),
       {.size = sizeof(int32_t), .optional = true});
  CALL(write_assemble, HANDLE(inner), N(1), IN(40), ROOM(68), N(68),
       ROOM(6 * sizeof(zarrplan_segment)), N(6), OUT(1));
}

// The calls that `list` adds are spoiled, but not given other handles: their twins already are.
#define ALSO(list)                                                                        \
  do {                                                                                    \
    size_t c = valid_call_count;                                                          \
    for (list; c < valid_call_count; c++) {                                               \
      for (size_t i = 0; i < MAX_ARITY; i++) valid_calls[c].arguments[i].shared = false;  \
    }                                                                                     \
  } while (0)

static void list_valid_calls(void) {
  const int64_t shape[] = {25, 20}, vast_shape[] = {INT64_MAX, 20};
  zarrplan_layout *layout = layout_of(METADATA);
  zarrplan_grid *grid = regular(2, shape, I64(10, 8)), *varying;
  zarrplan_grid *vast_grid = regular(2, vast_shape, I64(10, 8));
  OK(zarrplan_grid_create_from_edges(2, SIZES(3, 2), I64(9, 4, 12, 7, 13), &varying, &error));
  zarrplan_transform *whole = identity(2, shape), *vast = identity(2, vast_shape);
  zarrplan_transform *box = selected(2, shape, "8:11, 1:3");
  zarrplan_transform *points = selected(2, shape, "[[21], [3], [4]], [[17, 9]]");
  zarrplan_transform *listed = selected(2, shape, "[21, 3, 4], 5:1:-2");
  zarrplan_partition *strided = resolved(box, grid), *indexed = resolved(listed, grid);

  add_call("zarrplan_version", NULL, 0);
  CALL(status_name, N(ZARRPLAN_OK));
  constructor_calls();
  layout_calls(layout);
  grid_calls(grid);
  ALSO(grid_calls(varying));
  ALSO(grid_calls(vast_grid));
  CALL(grid_is_regular, HANDLE(grid));
  transform_calls(listed);
  ALSO(transform_calls(points));
  ALSO(transform_calls(vast));
  CALL(transform_index_array, HANDLE(listed), N(0), OUT(3), N(3));
  CALL(transform_compose, HANDLE(whole), HANDLE(listed), NEW);
  CALL(transform_invert, HANDLE(box), NEW);
  CALL(plan_create, HANDLE(listed), FIXED(vast_grid), NEW);
  CALL(plan_create, FIXED(listed), HANDLE(grid), NEW);
  CALL(partition_create, FIXED(listed), HANDLE(grid), NEW);
  CALL(plan_partition, HANDLE(planned(listed, grid)), NEW);
  partition_calls(strided, layout);
  ALSO(partition_calls(indexed, layout));
  copier_calls(copier_of(strided, 2));
  ALSO(copier_calls(copier_of(indexed, 2)));
  projection_calls(indexed);
  shard_calls(indexed, layout);
  transfer_calls(box, strided);
}

#endif

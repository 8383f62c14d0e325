// Whole runs, from metadata to copying, in which each large allocation fails in turn.

#include "failing_runs.h"

// The inputs have n items: enough, with the shipped library, that a bit for each is large.
enum { MOST = 36000, SIDE = 200 };
static int64_t n;

// Static, so that all that is allocated is the library's.
static int64_t xs[MOST], ys[MOST], outs[3][2 * MOST];
static uint8_t mask[MOST * 8], chunk[4 * MOST], request[8 * MOST];
static char text[40 * MOST];
static size_t text_length;

#define APPEND(...) (text_length += (size_t)sprintf(text + text_length, __VA_ARGS__))

static void copy_row(const zarrplan_partition *partition, int64_t row) {
  zarrplan_copier *copier;
  MAKE(copier, zarrplan_copier_create(partition, 1, 2, I64(1, 0),
                                      zarrplan_partition_request_rank(partition), NULL, 0, &copier,
                                      &error));
  int64_t cursor = 0;
  zarrplan_run runs[4];
  size_t size, count;
  // The huge chunks have no size on a 32-bit machine.
  if (sizeof size < 8 &&
      zarrplan_copier_chunk_size(copier, row, &size, NULL) == ZARRPLAN_ERROR_OVERFLOW) {
    zarrplan_copier_free(copier);
    return;
  }
  STEP(zarrplan_copier_runs(copier, row, &cursor, runs, COUNT(runs), &count, &error));
  record(runs, count * sizeof *runs);
  STEP(zarrplan_copier_chunk_size(copier, row, &size, &error));
  if (size <= sizeof chunk) {
    STEP(zarrplan_copier_gather(copier, row, chunk, size, request, sizeof request, &error));
    STEP(zarrplan_copier_scatter(copier, row, chunk, size, request, sizeof request, &error));
  }
  zarrplan_copier_free(copier);
}

static void read_columns(const zarrplan_partition *partition) {
  for (size_t t = 0; t < zarrplan_partition_table_count(partition); t++) {
    zarrplan_table table;
    OK(zarrplan_partition_table(partition, t, &table, &error));
    for (int32_t c = ZARRPLAN_COLUMN_CHUNK; c <= ZARRPLAN_COLUMN_BLOCK_COORDINATES; c++) {
      const bool strided_only = c > ZARRPLAN_COLUMN_FULL && c < ZARRPLAN_COLUMN_POINTER;
      const bool index_only = c >= ZARRPLAN_COLUMN_POINTER;
      if (table.kind == ZARRPLAN_TABLE_STRIDED ? index_only : strided_only) continue;
      zarrplan_column column;
      STEP(zarrplan_partition_column(partition, t, c, &column, &error));
      record(column.data, column.length * column.width * (c == ZARRPLAN_COLUMN_FULL ? 1 : 8));
    }
  }
}

static void free_recorded(zarrplan_transform *transform) {
  int64_t box[2][2] = {{0}};
  STEP(zarrplan_transform_bounding_box(transform, zarrplan_transform_storage_rank(transform),
                                       box[0], box[1], &error));
  record(box, sizeof box);
  zarrplan_transform_free(transform);
}

// Does all that can be done with the view's partition, and frees both arguments.
static void resolve(zarrplan_transform *view, zarrplan_grid *grid) {
  zarrplan_plan *plan;
  zarrplan_partition *partition, *inner;
  MAKE(plan, zarrplan_plan_create(view, grid, &plan, &error));
  MAKE(partition, zarrplan_plan_partition(plan, &partition, &error));
  uint8_t coverage;
  STEP(zarrplan_partition_coverage(partition, 0, 1, &coverage, &error));
  record(&coverage, 1);
  read_columns(partition);
  copy_row(partition, 0);

  zarrplan_projection *projection;
  zarrplan_transform *local, *placed;
  MAKE(projection, zarrplan_partition_projection(partition, 0, &projection, &error));
  MAKE(local, zarrplan_projection_transforms(projection, &local, &placed, &error));
  free_recorded(local);
  free_recorded(placed);
  zarrplan_projection_free(projection);

  MAKE(inner, zarrplan_partition_subdivide(partition, 0, 2, I64(1, 1), &inner, &error));
  record(I64(rows_of(inner)), sizeof(int64_t));
  zarrplan_partition_free(inner);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_grid_free(grid);
  zarrplan_transform_free(view);
}

static zarrplan_transform *select_from(const int64_t *shape, size_t count,
                                       const zarrplan_selector *selectors) {
  zarrplan_transform *whole = identity(2, shape), *view;
  MAKE(view, zarrplan_transform_select(whole, count, selectors, 0, &view, &error));
  zarrplan_transform_free(whole);
  return view;
}

// n points in a square. One in four shares its row with the point before it.
static zarrplan_transform *points(int64_t side) {
  for (int64_t i = 0; i < n; i++) {
    xs[i] = i % 4 == 3 ? xs[i - 1] : scrambled((uint64_t)i) % side;
    ys[i] = scrambled((uint64_t)(i + n)) % side;
  }
  const zarrplan_selector both[] = {array_selector(ZARRPLAN_DTYPE_INT64, xs, 1, &n),
                                    array_selector(ZARRPLAN_DTYPE_INT64, ys, 1, &n)};
  return select_from(I64(side, side), 2, both);
}

static void resolve_points(int64_t side, int64_t rows, int64_t columns) {
  resolve(points(side), regular(2, I64(side, side), I64(rows, columns)));
}

static void dense_points(void) { resolve_points(SIDE, 4, 4); }
static void points_that_cover_a_chunk(void) { resolve_points(n < MOST ? 70 : 189, 70, 189); }
static void sparse_points(void) { resolve_points(POWER(30), 3, 5); }
static void points_past_one_key(void) { resolve_points(POWER(60), 2, 2); }
static void points_in_huge_chunks(void) { resolve_points(POWER(41), POWER(40), POWER(20)); }

static void sorted_indices(void) {
  for (int64_t i = 0; i < n; i++) xs[i] = i + i / 3;
  const zarrplan_selector sorted = array_selector(ZARRPLAN_DTYPE_INT64, xs, 1, &n);
  resolve(select_from(I64(2 * n, 2), 1, &sorted), regular(2, I64(2 * n, 2), I64(1, 2)));
}

// They overlap in one chunk, so that only their union tells whether it is covered.
static void overlapping_ranges(void) {
  const int64_t shape[] = {n / 2, 2};
  for (int64_t i = 0; i < n; i += 2) xs[i] = scrambled((uint64_t)i) % SIDE, xs[i + 1] = xs[i] + 2;
  zarrplan_selector ranges = array_selector(ZARRPLAN_DTYPE_INT64, xs, 2, shape);
  ranges.kind = ZARRPLAN_SELECTOR_RANGES;
  resolve(select_from(I64(SIDE, 2), 1, &ranges), regular(2, I64(SIDE, 2), I64(SIDE, 2)));
}

static zarrplan_transform *masked(void) {
  const int64_t shape[] = {n * 8 / SIDE, SIDE};
  for (int64_t i = 0; i < n * 8; i++) mask[i] = scrambled((uint64_t)i) % 8 == 0;
  const zarrplan_selector selector = array_selector(ZARRPLAN_DTYPE_BOOL, mask, 2, shape);
  return select_from(shape, 1, &selector);
}

static void a_mask(void) { resolve(masked(), regular(2, I64(n, SIDE), I64(2, 16))); }
static void a_mask_in_one_chunk(void) { resolve(masked(), regular(2, I64(n, SIDE), I64(n, SIDE))); }

static void metadata_and_selection_text(void) {
  text_length = 0;
  APPEND("{\"zarr_format\": 3, \"node_type\": \"array\", \"shape\": [%" PRId64 ", 2],", 2 * n);
  APPEND("\"fill_value\": NaN, \"chunk_key_encoding\": \"v2\", \"codecs\": [\"bytes\"],");
  APPEND("\"attributes\": {\"\\u00e9%0*d\": [-Infinity]},", (int)n, 0);
  APPEND("\"\\u00e9%0*d\": {\"must_understand\": false},", (int)n, 0);
  APPEND("\"chunk_grid\": {\"name\": \"rectilinear\", \"configuration\": {\"kind\": \"inline\",");
  APPEND("\"chunk_shapes\": [[[5, 2]");
  for (int64_t i = 0; i < n; i++) APPEND(", %d", 1 + (int)(i % 3));
  APPEND("], 2]}}}");
  zarrplan_layout *layout;
  zarrplan_grid *grid;
  MAKE(layout, zarrplan_layout_from_json(text, text_length, &layout, &error));
  MAKE(grid, zarrplan_layout_grid(layout, &grid, &error));
  zarrplan_layout_free(layout);

  text_length = 0;
  for (int64_t i = 0; i < n; i++) {
    APPEND("%c%" PRId64, i ? ',' : '[', scrambled((uint64_t)i) % n - 9);
  }
  APPEND("], ::-1");
  zarrplan_transform *whole = identity(2, I64(2 * n, 2)), *view;
  MAKE(view, zarrplan_transform_select_text(whole, text, text_length, 0, &view, &error));
  zarrplan_transform_free(whole);
  resolve(view, grid);
}

static void strides_over_edge_lists(void) {
  for (int64_t i = 0; i < n; i++) xs[i] = 1 + i % 5;
  const size_t counts[] = {(size_t)n - 1, 1};
  zarrplan_grid *grids[5], *moved;
  MAKE(grids[0], zarrplan_grid_create_from_edges(2, counts, xs, &grids[0], &error));
  int64_t shape[2];
  OK(zarrplan_grid_shape(grids[0], 2, shape, NULL, &error));
  MAKE(grids[1], zarrplan_grid_create_dask(2, shape, counts, xs, &grids[1], &error));
  MAKE(grids[2], zarrplan_grid_create_rectilinear(2, shape, counts, xs, xs, &grids[2], &error));
  MAKE(grids[3], zarrplan_grid_with_shape(grids[2], 2, I64(n, 1), &grids[3], &error));
  MAKE(grids[4], zarrplan_grid_resize(grids[0], 2, I64(9 * n, 9), &grids[4], &error));
  MAKE(moved, zarrplan_grid_with_origin(grids[4], 2, I64(-3, 0), NULL, &moved, &error));
  STEP(zarrplan_grid_axis_find_chunks(moved, 0, (size_t)n, xs, outs[0], &error));
  record(outs[0], (size_t)n * 8);
  for (size_t i = 0; i < COUNT(grids); i++) {
    record(I64((int64_t)zarrplan_grid_hash(grids[i])), 8);
    zarrplan_grid_free(grids[i]);
  }
  resolve(selected(2, shape, "::-3, 0"), moved);
}

static void a_diagonal_beside_an_array(void) {
  for (int64_t i = 0; i < n; i++) mask[i] = (uint8_t)scrambled((uint64_t)i);
  const zarrplan_map maps[] = {{.kind = ZARRPLAN_MAP_AFFINE, .stride = 2},
                               {ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_UINT8, 1, 3, 0, mask, &n, NULL}};
  zarrplan_transform *view;
  MAKE(view, zarrplan_transform_create_from_maps(1, NULL, &n, 2, maps, &view, &error));
  resolve(view, regular(2, I64(2 * n, 800), I64(n, 800)));
}

static void algebra(zarrplan_transform *view) {
  zarrplan_transform *read, *out, *positions, *inner;
  STEP(zarrplan_transform_to_json(view, text, sizeof text, &text_length, &error));
  MAKE(read, zarrplan_transform_from_json(text, text_length, &read, &error));
  CHECK(zarrplan_transform_equal(read, view) == 1);
  free_recorded(read);
  MAKE(out, zarrplan_transform_select_text(view, TEXT("None, ::-1"), 0, &out, &error));
  MAKE(read, zarrplan_transform_permute(out, 2, I64(1, 0), &read, &error));
  free_recorded(read);
  free_recorded(out);
  MAKE(out,
       zarrplan_transform_intersect(view, 2, I64(1, 1), I64(n, SIDE), &out, &positions, &error));
  MAKE(inner, zarrplan_transform_compose(view, positions, &inner, &error));
  CHECK(zarrplan_transform_equal(inner, out) == 1);
  free_recorded(inner);
  free_recorded(positions);
  MAKE(inner, zarrplan_transform_translate(out, 2, I64(1, 1), &inner, &error));
  free_recorded(inner);
  free_recorded(out);
  STEP(zarrplan_transform_index_array(view, 0, outs[0], COUNT(outs[0]), &error));
  STEP(zarrplan_transform_apply(view, (size_t)n / 2, 1, outs[0], 2, outs[1], &error));
  record(outs[1], (size_t)n * 8);
  zarrplan_transform_free(view);
}

static void algebra_of_points(void) { algebra(points(SIDE)); }
static void algebra_of_a_mask(void) { algebra(masked()); }

static void a_shard_and_its_index(void) {
  sprintf(text, SHARDED("[200, 200]", "[%d, 200]", "[1, 1]"), (int)(n / SIDE));
  zarrplan_layout *layout = layout_of(text);
  zarrplan_grid *grid = regular(2, I64(SIDE, SIDE), I64(n / SIDE, SIDE));
  zarrplan_transform *view = points(n / SIDE);
  zarrplan_plan *plan = planned(view, grid);
  zarrplan_partition *partition;
  zarrplan_shard *shard;
  MAKE(partition, zarrplan_plan_partition(plan, &partition, &error));
  MAKE(shard, zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));

  const size_t slots = (size_t)n, size = 16 * slots + 4;
  size_t reads;
  for (int64_t i = 0; i < n; i++) xs[i] = scrambled((uint64_t)i) % POWER(40), ys[i] = i;
  STEP(zarrplan_shard_encode_index(shard, slots, xs, ys, text, size, &error));
  STEP(zarrplan_shard_decode_index(shard, text, size, -1, slots, xs, ys, &error));
  STEP(zarrplan_ranges_coalesce(slots, xs, ys, 0, n, outs[0], outs[1], outs[2], &reads, &error));
  record(outs[1], reads * 8);
  zarrplan_shard_free(shard);
  zarrplan_partition_free(partition);
  zarrplan_plan_free(plan);
  zarrplan_transform_free(view);
  zarrplan_grid_free(grid);
  zarrplan_layout_free(layout);
}

#define RUN(run) fail_each_allocation(#run, run, n)

int main(void) {
  if (!HAS_ALLOCATOR) return SKIPPED;
  n = by_effort(800, 5000, MOST);
  RUN(metadata_and_selection_text);
  RUN(strides_over_edge_lists);
  RUN(sorted_indices);
  RUN(overlapping_ranges);
  RUN(dense_points);
  RUN(points_that_cover_a_chunk);
  RUN(sparse_points);
  RUN(points_past_one_key);
  RUN(points_in_huge_chunks);
  RUN(a_mask);
  RUN(a_mask_in_one_chunk);
  RUN(a_diagonal_beside_an_array);
  RUN(algebra_of_points);
  RUN(algebra_of_a_mask);
  RUN(a_shard_and_its_index);
}

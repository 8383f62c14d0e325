// The shipped library's deepest calls fit the stacks that docs/c-conventions.md states.

#include "check.h"

#if !defined(__linux__) || !defined(__x86_64__) || defined(SANITIZED)
int main(void) { return SKIPPED; }
#else

#include <pthread.h>

#include "host.h"
#include "valid_calls.h"

enum { USUAL_STACK = 96 << 10, DEEPEST_STACK = 256 << 10 };
enum { RANK = ZARRPLAN_MAX_RANK, NESTING = 128, SIDE = 300, CELLS = SIDE * SIDE };

// Nothing large is on this program's own stack.
static char text[1 << 16];
static uint16_t request[CELLS], chunk[CELLS];
static int64_t values[2 * CELLS];
static unsigned char mask[CELLS];

static void append(int times, const char *piece) {
  while (times--) strcat(text, piece);
}

static void copy_first_row(const zarrplan_partition *partition) {
  zarrplan_copier *copier = copier_of(partition, sizeof *request);
  zarrplan_run run;
  size_t count;
  int64_t cursor = 0, offset;
  OK(zarrplan_copier_gather(copier, 0, chunk, sizeof chunk, request, sizeof request, &error));
  OK(zarrplan_copier_scatter(copier, 0, chunk, sizeof chunk, request, sizeof request, &error));
  OK(zarrplan_copier_fill(copier, 0, values, request, sizeof request, &error));
  OK(zarrplan_copier_pad(copier, 0, values, chunk, sizeof chunk, &error));
  OK(zarrplan_copier_runs(copier, 0, &cursor, &run, 1, &count, &error));
  OK(zarrplan_copier_direct_offset(copier, 0, &offset, &error));
  zarrplan_copier_free(copier);
}

static void use_partition(zarrplan_partition *partition) {
  zarrplan_projection *projection;
  zarrplan_column column;
  uint8_t coverage;
  copy_first_row(partition);
  OK(zarrplan_partition_coverage(partition, 0, 1, &coverage, &error));
  OK(zarrplan_partition_projection(partition, 0, &projection, &error));
  for (int32_t c = ZARRPLAN_COLUMN_BLOCK_COORDINATES; c >= ZARRPLAN_COLUMN_CHUNK; c--) {
    // A table refuses the columns of other kinds.
    CHECK(zarrplan_partition_column(partition, 0, c, &column, &error) <=
          ZARRPLAN_ERROR_INVALID_ARGUMENT);
  }
  zarrplan_projection_free(projection);
  zarrplan_partition_free(partition);
}

static void use_algebra(const zarrplan_transform *view) {
  const size_t rank = zarrplan_transform_storage_rank(view);
  static int64_t origin[RANK], shape[RANK];
  zarrplan_transform *storage, *positions, *parsed;
  size_t length;
  OK(zarrplan_transform_bounding_box(view, rank, origin, shape, &error));
  if (shape[0] > 1) shape[0]--;
  OK(zarrplan_transform_intersect(view, rank, origin, shape, &storage, &positions, &error));
  OK(zarrplan_transform_to_json(view, NULL, 0, &length, &error));
  char *json = untouched_block(length + 1);
  OK(zarrplan_transform_to_json(view, json, length + 1, NULL, &error));
  OK(zarrplan_transform_from_json(json, length, &parsed, &error));
  CHECK(zarrplan_transform_equal(view, parsed));
  free(json);
  zarrplan_transform_free(storage), zarrplan_transform_free(positions);
  zarrplan_transform_free(parsed);
}

// Frees the view.
static void use_view(const zarrplan_layout *layout, zarrplan_transform *view) {
  zarrplan_grid *grid;
  zarrplan_partition *partition;
  use_algebra(view);
  OK(zarrplan_layout_grid(layout, &grid, &error));
  use_partition(resolved(view, grid));
  OK(zarrplan_partition_create(view, grid, &partition, &error));
  if (zarrplan_layout_shard_levels(layout)) {
    zarrplan_shard *shard;
    zarrplan_partition *inner;
    OK(zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));
    OK(zarrplan_shard_partition(shard, &inner, &error));
    use_partition(inner);
    zarrplan_shard_free(shard);
  }

  struct store store = empty_store(layout);
  const zarrplan_target twice[] = {{.transform = view}, {.transform = view}};
  for (size_t count = 1; count <= COUNT(twice); count++) {
    read_targets(&store, NULL, 1, twice, request);
    write_targets(&store, NULL, count, twice, memset(request, 1, sizeof request));
  }
  read_targets(&store, NULL, 1, twice, request);
  clear_store(&store);
  zarrplan_partition_free(partition);
  zarrplan_grid_free(grid);
  zarrplan_transform_free(view);
}

static void use_selector(const zarrplan_layout *layout, zarrplan_selector selector) {
  zarrplan_transform *whole, *view;
  OK(zarrplan_layout_transform(layout, &whole, &error));
  OK(zarrplan_transform_select(whole, 1, &selector, ZARRPLAN_SELECT_NUMPY, &view, &error));
  use_view(layout, view);
  zarrplan_transform_free(whole);
}

static void each_kind_of_selection(const char *metadata) {
  static const char *const texts[] = {
      "", "::-1, 3::2", "[7, 1, 299, 7], 5:", "[[3], [200]], [9, 1]",
      "[0:40, 90:250], ::3", "5, [20:90, 0:10]"};
  zarrplan_layout *layout = layout_of(metadata);
  for (size_t t = 0; t < COUNT(texts); t++) {
    CONTEXT("%s", texts[t]);
    zarrplan_transform *view = selected(2, I64(SIDE, SIDE), texts[t]), *part;
    OK(zarrplan_transform_select_text(view, TEXT("[1, 0, 1]"), 0, &part, &error));
    use_view(layout, view);
    use_view(layout, part);
  }
  CONTEXT("masks and points");
  use_selector(layout, array_selector(ZARRPLAN_DTYPE_BOOL, mask, 2, I64(SIDE, SIDE)));
  use_selector(layout, array_selector(ZARRPLAN_DTYPE_BIT, mask, 2, I64(SIDE, SIDE)));
  use_selector(layout, array_selector(ZARRPLAN_DTYPE_BOOL, mask, 1, I64(SIDE)));
  zarrplan_selector points = array_selector(ZARRPLAN_DTYPE_INT64, values, 2, I64(CELLS / 9, 2));
  points.kind = ZARRPLAN_SELECTOR_POINTS;
  use_selector(layout, points);
  zarrplan_layout_free(layout);
}

// Keys too sparse to count are radix sorted, which recurses.
static void sparse_points(void) {
  CONTEXT("sparse points");
  const int64_t shape[] = {POWER(62), POWER(62)};
  zarrplan_grid *grid = regular(2, shape, I64(2, 2));
  zarrplan_transform *whole = identity(2, shape), *view;
  for (int i = 0; i < 2 * CELLS; i++) values[i] = scrambled(i) >> i / 2 % 62;
  zarrplan_selector points = array_selector(ZARRPLAN_DTYPE_INT64, values, 2, I64(CELLS, 2));
  points.kind = ZARRPLAN_SELECTOR_POINTS;
  OK(zarrplan_transform_select(whole, 1, &points, ZARRPLAN_SELECT_NUMPY, &view, &error));
  use_partition(resolved(view, grid));
  zarrplan_transform_free(view), zarrplan_transform_free(whole);
  zarrplan_grid_free(grid);
}

// The extents of all axes but the first.
#define EIGHT "1, 1, 1, 1, 1, 1, 1, 2,"
#define REST EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT "1, 1, 1, 1, 1, 1, 2]"

static void highest_rank(void) {
  CONTEXT("the highest rank");
  zarrplan_layout *layout = layout_of(ARRAY("[8," REST, "[4," REST, SHARDS("[2," REST, RAW)));
  static int64_t shape[RANK];
  for (int a = 0; a < RANK; a++) shape[a] = !a ? 8 : a % 8 && a < RANK - 1 ? 1 : 2;
  use_view(layout, selected(RANK, shape, "::-3"));
  use_selector(layout, array_selector(ZARRPLAN_DTYPE_BOOL, mask, RANK, shape));
  text[0] = 0;
  append(RANK, "["), append(1, "7, 0, 3"), append(RANK, "]"), append(RANK - 1, ", 0");
  use_view(layout, selected(RANK, shape, text));
  zarrplan_layout_free(layout);
}

// As many of `open` and `close` round `middle` as the limit on nesting allows, in place of the @.
static zarrplan_layout *deepest(const char *metadata, const char *open, const char *middle,
                                const char *close) {
  zarrplan_layout *layout;
  CONTEXT("%s", open);
  const char *at = strchr(metadata, '@');
  for (int depth = NESTING;; depth--) {
    snprintf(text, sizeof text, "%.*s", (int)(at - metadata), metadata);
    append(depth, open), append(1, middle), append(depth, close), append(1, at + 1);
    if (!zarrplan_layout_from_json(TEXT(text), &layout, &error)) return layout;
    CHECK(error.status == ZARRPLAN_ERROR_LIMIT);
  }
}

static void *deepest_metadata(void *unused) {
  zarrplan_layout *shards = deepest(
      ARRAY("[8]", "[4]", "@"),
      "{\"name\": \"sharding_indexed\", \"configuration\": {\"codecs\": [",
      RAW, "], \"chunk_shape\": [2], \"index_codecs\": [\"bytes\"]}}");
  CHECK(zarrplan_layout_shard_levels(shards) >= 40);
  use_view(shards, selected(1, I64(8), "[5, 0]"));
  zarrplan_layout_free(shards);

  zarrplan_layout *records = deepest(
      "{\"zarr_format\": 2, \"shape\": [8], \"chunks\": [4], \"order\": \"C\", \"dtype\": @,"
      "\"fill_value\": null}", "[[\"a\", ", "\"<u2\"", "]]");
  use_view(records, selected(1, I64(8), "1:"));
  zarrplan_layout_free(records);

  zarrplan_layout *options = deepest(
      ARRAY("[8]", "[4]", RAW ", {\"name\": \"not\", \"configuration\": @}"), "{\"a\": ", "1", "}");
  use_view(options, selected(1, I64(8), "1:"));
  zarrplan_layout_free(options);
  return unused;
}

// The handles that it makes are not freed, since no leak checker runs this program.
static void make_valid_call(const struct call *call) {
  word words[MAX_ARITY];
  CONTEXT("%s", call->function->name);
  for (size_t i = 0; i < call->function->arity; i++) {
    const struct argument *argument = &call->arguments[i];
    words[i] = argument->size ? (word)untouched_block(argument->size) : argument->value;
    if (argument->size && argument->data) memcpy((void *)words[i], argument->data, argument->size);
  }
  call->function->call(words);
}

static void *usual_calls(void *unused) {
  for (size_t c = 0; c < valid_call_count; c++) make_valid_call(&valid_calls[c]);
  for (int i = 0; i < CELLS; i++) mask[i] = scrambled(i) % 2;
  for (int i = 0; i < 2 * CELLS; i++) values[i] = scrambled(i) % SIDE;
  each_kind_of_selection(
      ARRAY("[300, 300]", "[100, 300]",
            "{\"name\": \"transpose\", \"configuration\": {\"order\": [1, 0]}}," RAW));
  each_kind_of_selection(
      ARRAY("[300, 300]", "[100, 300]", SHARDS("[50, 150]", SHARDS("[25, 75]", PACKED))));
  sparse_points();
  highest_rank();
  return unused;
}

static void run_on_stack(size_t size, void *(*work)(void *)) {
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, size));
  CHECK(!pthread_create(&thread, &attributes, work, NULL) && !pthread_join(thread, NULL));
}

int main(void) {
  // Only the shipped library gets a thorough run, and a debug build's frames are far larger.
  if (!by_effort(false, false, true)) return SKIPPED;
  list_valid_calls();
  // The smaller comes first, since glibc would reuse the larger stack for it.
  run_on_stack(USUAL_STACK, usual_calls);
  run_on_stack(DEEPEST_STACK, deepest_metadata);
}

#endif

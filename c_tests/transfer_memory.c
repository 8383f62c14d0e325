// What transfers allocate, and each of their large allocations failing in turn.

#include "failing_runs.h"

#ifdef __GLIBC__
// The host's own memory is neither counted nor refused.
#define HOST_ALLOCATE REAL(malloc)
#define HOST_FREE REAL(free)
#else
#define HOST_ALLOCATE malloc
#define HOST_FREE free
#endif
#define CALLED STEP
#define MADE MAKE

#include "host.h"

enum { SIDE = 48, CELLS = SIDE * SIDE, BOXES = 300 };

static uint16_t values[CELLS], request[CELLS];

static zarrplan_transform *box(const zarrplan_transform *whole, int64_t y, int64_t x,
                               int64_t side) {
  zarrplan_transform *view;
  OK(zarrplan_transform_slice(whole, 2, I64(y, x), I64(side, side), NULL, &view, &error));
  return view;
}

static void boxes_allocate_little(const char *json, bool is_raw) {
  CONTEXT("%s", json);
  zarrplan_layout *layout = layout_of(json);
  zarrplan_transform *whole = identity(2, I64(SIDE, SIDE));
  struct store store = empty_store(layout);
  write_targets(&store, NULL, 1, &(zarrplan_target){.transform = whole}, values);

  heap.calls = 0;
  zarrplan_transform *view = box(whole, 3, 5, 30);
  zarrplan_read *read;
  OK(zarrplan_read_create(layout, NULL, 1, &(zarrplan_target){.transform = view}, &read, &error));
  const long created = heap.calls;
  CHECK(created > 0 && created <= 3);
  for (int64_t i = 0; i < zarrplan_read_step_count(read); i++) {
    zarrplan_step step;
    char key[16];
    OK(zarrplan_read_step(read, i, &step, &error));
    OK(zarrplan_read_key(read, i, key, sizeof key, NULL, &error));
  }
  CHECK(heap.calls == created && zarrplan_read_step_count(read) == 9);
  run_read(&store, read, NO_BYTES, request);
  // Only a handle to further steps needs more.
  CHECK(!is_raw || heap.calls == created);
  CHECK(request[30 * 30 - 1] == values[32 * SIDE + 34]);

  // Further boxes share their allocations.
  static zarrplan_target targets[BOXES];
  for (int i = 0; i < BOXES; i++) targets[i] = (zarrplan_target){view, 1800 * i, NULL};
  heap.calls = 0;
  OK(zarrplan_read_create(layout, NULL, BOXES, targets, &read, &error));
  CHECK(heap.calls <= 16);
  zarrplan_read_free(read);

  int64_t chunk[2], slot, place;
  heap.calls = 0;
  OK(zarrplan_layout_locate(layout, 2, I64(9, 9), chunk, zarrplan_layout_shard_levels(layout),
                            &slot, &place, &error));
  CHECK(heap.calls == 0);
  clear_store(&store);
  zarrplan_transform_free(view);
  zarrplan_transform_free(whole);
  zarrplan_layout_free(layout);
}

// The old bodies lie in reverse order, so each is a segment of its own.
static void rewriting_a_shard_takes_40_bytes_a_slot(int64_t changed) {
  enum { SLOTS = 4096, INDEX_SIZE = 16 * SLOTS + 4 };
  static int64_t offsets[SLOTS], sizes[SLOTS];
  static unsigned char index[INDEX_SIZE];
  static zarrplan_segment segments[SLOTS + 2];
  for (int i = 0; i < SLOTS; i++) offsets[i] = 2 * (SLOTS - 1 - i), sizes[i] = 2;
  zarrplan_layout *layout = layout_of(ARRAY("[64, 64]", "[64, 64]", SHARDS("[1, 1]", RAW)));
  zarrplan_transform *whole = identity(2, I64(64, 64)), *view = box(whole, 0, 0, changed);
  zarrplan_grid *grid;
  zarrplan_partition *partition;
  zarrplan_shard *shard;
  OK(zarrplan_layout_grid(layout, &grid, &error));
  OK(zarrplan_partition_create(view, grid, &partition, &error));
  OK(zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));
  OK(zarrplan_shard_encode_index(shard, SLOTS, offsets, sizes, index, INDEX_SIZE, &error));
  zarrplan_write *write, *inner;
  OK(zarrplan_write_create(layout, NULL, 1, &(zarrplan_target){.transform = view}, &write, &error));

  size_t length;
  heap.bytes = 0;
  OK(zarrplan_write_open(write, 0, index, INDEX_SIZE, 2 * SLOTS + INDEX_SIZE, &inner, &error));
  OK(zarrplan_write_assemble(inner, (size_t)(changed * changed), sizes, index, INDEX_SIZE, segments,
                             COUNT(segments), &length, &error));
  CHECK(length == SLOTS + 1 && heap.bytes > 0 && heap.bytes <= 40 * SLOTS + SMALL_ALLOCATION);
  zarrplan_write_free(inner);
  zarrplan_write_free(write);
  zarrplan_shard_free(shard);
  zarrplan_partition_free(partition);
  zarrplan_grid_free(grid);
  zarrplan_transform_free(view);
  zarrplan_transform_free(whole);
  zarrplan_layout_free(layout);
}

static const zarrplan_layout *current;
static zarrplan_target many[BOXES + 1];

// Many small boxes and a list of points, written, written again and read back in small fetches.
static void write_and_read(void) {
  struct store store = empty_store(current);
  zarrplan_options options;
  OK(zarrplan_layout_options(current, &options, &error));
  options.max_gap = 0;
  write_targets(&store, &options, 1, &many[BOXES], values);
  write_targets(&store, &options, BOXES, many, values);
  memset(request, UNTOUCHED, sizeof request);
  read_targets(&store, &options, 1, &many[BOXES], request);
  read_targets(&store, &options, BOXES, many, request);
  CHECK(request[BOXES - 1] == values[BOXES - 1]);
  record(request, sizeof request);
  clear_store(&store);
}

enum { WIDE = 1200 };
static zarrplan_target resident[3];
static size_t resident_chunks;

// The same for three targets in chunks in memory. A call that fails has moved nothing.
static void scatter_and_gather(void) {
  enum { CHUNKS = 2 * WIDE / 4 };
  static uint16_t cells[CHUNKS][16], blank[CHUNKS * 16];
  static zarrplan_chunk_buffer chunks[CHUNKS];
  static size_t emptied[CHUNKS], count;
  const zarrplan_options options = {.item_size = 2};
  for (size_t i = 0, each = CHUNKS / resident_chunks; i < resident_chunks; i++) {
    chunks[i] = (zarrplan_chunk_buffer){cells[i * each], each * sizeof cells[0]};
  }
  memset(cells, 0, sizeof cells);
  memset(request, 0, sizeof request);
  RETRIED(zarrplan_layout_scatter(current, &options, COUNT(resident), resident, resident_chunks,
                                  chunks, values, sizeof values, emptied, &count, &error),
          !memcmp(cells, blank, sizeof blank));
  RETRIED(zarrplan_layout_gather(current, &options, COUNT(resident), resident, resident_chunks,
                                 chunks, request, sizeof request, &error),
          !memcmp(request, blank, sizeof request));
  CHECK(count == 0 && request[CELLS - 1] == values[CELLS - 1]);
  record(request, sizeof request);
}

static void chunks_in_memory(void) {
  static bool flags[8][WIDE];
  static int64_t points[600][2];
  for (int i = 0; i < 8 * WIDE; i++) flags[i / WIDE][i % WIDE] = i % 7 == 0;
  for (int i = 0; i < 600; i++) points[i][0] = i % 8, points[i][1] = scrambled(i) % WIDE;
  zarrplan_selector selectors[] = {array_selector(ZARRPLAN_DTYPE_BOOL, flags, 2, I64(8, WIDE)),
                                   array_selector(ZARRPLAN_DTYPE_INT64, points, 2, I64(600, 2))};
  selectors[1].kind = ZARRPLAN_SELECTOR_POINTS;
  zarrplan_layout *layout = layout_of(ARRAY("[8, 1200]", "[4, 4]", RAW));
  zarrplan_transform *whole = identity(2, I64(8, WIDE)), *views[] = {box(whole, 0, 0, 8), 0, 0};
  for (int i = 0; i < 2; i++) {
    OK(zarrplan_transform_select(whole, 1, &selectors[i], 0, &views[i + 1], &error));
  }
  const int64_t firsts[] = {0, 64, CELLS - 600};
  for (int i = 0; i < 3; i++) resident[i] = (zarrplan_target){views[i], 2 * firsts[i], NULL};
  current = layout, resident_chunks = 600;
  fail_each_allocation("chunks in memory", scatter_and_gather, 600);
  for (int i = 0; i < 3; i++) zarrplan_transform_free(views[i]);
  zarrplan_transform_free(whole);
  zarrplan_layout_free(layout);
}

int main(void) {
  if (!HAS_ALLOCATOR) return SKIPPED;
  for (int i = 0; i < CELLS; i++) values[i] = (uint16_t)(100 + i);
  boxes_allocate_little(ARRAY("[48, 48]", "[4, 48]", RAW), true);
  boxes_allocate_little(ARRAY("[48, 48]", "[4, 48]", PACKED), false);
  boxes_allocate_little(ARRAY("[48, 48]", "[4, 48]", SHARDS("[2, 8]", PACKED)), false);

  rewriting_a_shard_takes_40_bytes_a_slot(1);
  rewriting_a_shard_takes_40_bytes_a_slot(64);
  chunks_in_memory();

  static int64_t points[600][2];
  for (int i = 0; i < 600; i++) points[i][0] = scrambled(i) % 2304, points[i][1] = i % 2;
  zarrplan_selector selector = array_selector(ZARRPLAN_DTYPE_INT64, points, 2, I64(600, 2));
  selector.kind = ZARRPLAN_SELECTOR_POINTS;
  zarrplan_transform *whole = identity(2, I64(2304, 2)), *listed;
  OK(zarrplan_transform_select(whole, 1, &selector, ZARRPLAN_SELECT_NUMPY, &listed, &error));
  many[BOXES] = (zarrplan_target){listed, 2 * BOXES, NULL};
  for (int i = 0; i < BOXES; i++)
    many[i] = (zarrplan_target){box(whole, 7 * i, i % 2, 1), 2 * i, NULL};

  const char *formats[] = {ARRAY("[2304, 2]", "[2304, 2]", RAW),
                           ARRAY("[2304, 2]", "[2304, 2]", SHARDS("[8, 2]", PACKED))};
  for (size_t f = 0; f < COUNT(formats); f++) {
    zarrplan_layout *layout = layout_of(formats[f]);
    zarrplan_options options;
    // The layout reads its item on first use, and keeps it.
    OK(zarrplan_layout_options(current = layout, &options, &error));
    fail_each_allocation(f ? "a shard" : "an uncompressed chunk", write_and_read, 8000);
    zarrplan_layout_free(layout);
  }
  for (int i = 0; i <= BOXES; i++) zarrplan_transform_free((zarrplan_transform *)many[i].transform);
  zarrplan_transform_free(whole);
}

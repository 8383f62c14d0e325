// Whole reads and writes: metadata, lifetimes, threads on one handle, and damaged bytes.

#include <pthread.h>

#include "host.h"

enum { HEIGHT = 60, WIDTH = 16, CELLS = HEIGHT * WIDTH, THREADS = 4 };

#define OF(codecs) ARRAY("[60, 16]", "[8, 16]", codecs)

static const char *const formats[] = {
    OF(RAW),
    OF(PACKED),
    OF(SHARDS("[4, 4]", RAW)),
    OF(SHARDS("[4, 4]", PACKED)),
    OF(SHARDS("[4, 8]", SHARDS("[2, 4]", PACKED)) ", \"not\""),
    OF(SHARDS("[4, 8]", SHARDS("[2, 4]", RAW))),
};

static uint16_t values[CELLS];

static zarrplan_transform *view_of(const char *text) {
  return selected(2, I64(HEIGHT, WIDTH), text);
}

static struct store filled_store(const zarrplan_layout *layout) {
  struct store store = empty_store(layout);
  zarrplan_transform *whole;
  OK(zarrplan_layout_transform(layout, &whole, &error));
  write_targets(&store, NULL, 1, &(zarrplan_target){.transform = whole}, values);
  zarrplan_transform_free(whole);
  return store;
}

static void metadata_gives_items_codecs_and_places(void) {
  zarrplan_layout *layout = layout_of(formats[4]);
  zarrplan_extension extension;
  zarrplan_options options;
  OK(zarrplan_layout_data_type(layout, &extension, &error));
  CHECK(!strcmp(extension.name, "uint16") && !strcmp(extension.configuration, "{}"));
  OK(zarrplan_layout_options(layout, &options, &error));
  const uint16_t seven = 7;
  CHECK(options.item_size == 2 && !memcmp(options.fill, &seven, 2));
  CHECK(options.swap_size == (*(const char *)&seven ? 2 : 0));
  for (size_t level = 0; level < 4; level++) {
    CHECK(zarrplan_layout_codec_count(layout, level) == (level == 0 || level == 2));
  }
  OK(zarrplan_layout_codec(layout, 2, 0, &extension, &error));
  CHECK(!strcmp(extension.name, "not"));
  FAILS(OUT_OF_BOUNDS, zarrplan_layout_codec(layout, 1, 0, &extension, &error));
  zarrplan_layout_free(layout);

  // One cell, read with nothing but its location and its slot.
  layout = layout_of(formats[2]);
  struct store store = filled_store(layout);
  int64_t chunk[2], slot, place, offset, size;
  OK(zarrplan_layout_locate(layout, 2, I64(21, 10), chunk, 1, &slot, &place, &error));
  VALUES(I64(chunk[0], chunk[1], slot, place), 2, 0, 6, 6);
  zarrplan_partition *partition = partitioned(2, I64(HEIGHT, WIDTH), I64(8, 16), "21, 10");
  zarrplan_shard *shard;
  OK(zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));
  const struct bytes object = store.objects[2], index = range_of(object, -132, 132);
  OK(zarrplan_shard_decode_slot(shard, index.data, 132, object.size, slot, &offset, &size, &error));
  const unsigned char *item = object.data + offset + 2 * place;
  CHECK(size == 32 && item[0] * 256 + item[1] == values[21 * WIDTH + 10]);
  FAILS(OUT_OF_BOUNDS,
        zarrplan_shard_decode_slot(shard, index.data, 132, -1, 8, NULL, NULL, &error));
  zarrplan_shard_free(shard);
  zarrplan_partition_free(partition);
  clear_store(&store);
  zarrplan_layout_free(layout);
}

// Each handle is freed before those that came from it are used, and so is all that went into it.
static void handles_outlive_their_sources(const char *format, const struct store *store) {
  zarrplan_layout *layout = layout_of(format);
  zarrplan_options options;
  OK(zarrplan_layout_options(layout, &options, &error));
  zarrplan_target *target = malloc(sizeof *target);
  zarrplan_transform *view = view_of("[13], [9]");
  *target = (zarrplan_target){.transform = view};
  zarrplan_read *read, *next;
  zarrplan_write *write, *inner;
  OK(zarrplan_read_create(layout, &options, 1, target, &read, &error));
  OK(zarrplan_write_create(layout, &options, 1, target, &write, &error));
  zarrplan_transform_free(view);
  zarrplan_layout_free(layout);
  free(target);

  uint16_t cell = 0, chunk[8 * 16];
  struct bytes held = NO_BYTES;
  for (zarrplan_step step; read; read = next) {
    char key[8];
    OK(zarrplan_read_step(read, 0, &step, &error));
    OK(zarrplan_read_key(read, 0, key, sizeof key, NULL, &error));
    CHECK(zarrplan_read_step_count(read) == 1 && !strcmp(key, "1.0"));
    const bool decodes = step.kind == ZARRPLAN_STEP_DECODE;
    const struct bytes got =
        coded(range_of(decodes ? held : store->objects[1], step.offset, step.size), decodes);
    OK(zarrplan_read_advance(read, 0, got.data, got.size, &cell, 2, &next, &error));
    zarrplan_read_free(read);
    free(held.data);
    held = got;
  }
  free(held.data);
  CHECK(cell == values[13 * WIDTH + 9]);

  zarrplan_part part;
  for (;; write = inner) {
    OK(zarrplan_write_part(write, 0, &part, &error));
    if (part.kind == ZARRPLAN_PART_CHUNK) break;
    OK(zarrplan_write_open(write, 0, NULL, 0, -1, &inner, &error));
    zarrplan_write_free(write);
  }
  int32_t is_fill;
  char key[8];
  OK(zarrplan_write_chunk(write, 0, 0, chunk, sizeof chunk, &(uint16_t){7}, 2, &is_fill, &error));
  OK(zarrplan_write_key(write, 0, key, sizeof key, NULL, &error));
  CHECK(is_fill && !memcmp(chunk, "\0\7", 2) && !strcmp(key, "1.0"));
  CHECK(zarrplan_write_part_count(write) == 1 && zarrplan_write_request_size(write) == 2);
  zarrplan_write_free(write);
}

struct worker {
  pthread_t thread;
  int64_t first;
  struct store *store;
  const zarrplan_read *read;
  const zarrplan_write *write;
  uint16_t *request;
};

static void *work(void *argument) {
  const struct worker *w = argument;
  for (int64_t i = w->first; i < zarrplan_read_step_count(w->read); i += THREADS) {
    run_step(w->store, w->read, i, NO_BYTES, w->request);
  }
  for (int64_t i = w->first; i < zarrplan_write_part_count(w->write); i += THREADS) {
    run_part(w->store, w->write, i, w->request);
  }
  return NULL;
}

static void on_threads(struct worker model) {
  struct worker workers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = model, workers[i].first = i;
    CHECK(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
  }
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(workers[i].thread, NULL));
}

// The two targets interleave, so that neighbouring cells are different threads'.
static void threads_share_a_handle_and_a_request(const zarrplan_layout *layout) {
  zarrplan_transform *top = view_of(":30"),
                     *bottom = view_of("30:, [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]");
  const int64_t strides[] = {4, 120};
  const zarrplan_target targets[] = {{top, 0, strides}, {bottom, 2, strides}};
  uint16_t mixed[CELLS], found[CELLS];
  for (int i = 0; i < CELLS; i++) mixed[i] = values[(i % 2 * 30 + i % 60 / 2) * WIDTH + i / 60];
  zarrplan_read *read;
  zarrplan_write *write;
  OK(zarrplan_read_create(layout, NULL, 2, targets, &read, &error));
  OK(zarrplan_write_create(layout, NULL, 2, targets, &write, &error));
  CHECK(zarrplan_read_request_size(read) == sizeof found);
  struct store store = empty_store(layout), wanted = filled_store(layout);
  for (int64_t round = by_effort(1, 5, 20); round > 0; round--) {
    on_threads((struct worker){.store = &store, .write = write, .request = mixed});
    for (int i = 0; i < 8; i++) {
      CHECK(store.objects[i].size == wanted.objects[i].size);
      CHECK(!memcmp(store.objects[i].data, wanted.objects[i].data, (size_t)wanted.objects[i].size));
    }
    memset(found, UNTOUCHED, sizeof found);
    on_threads((struct worker){.store = &store, .read = read, .request = found});
    CHECK(!memcmp(found, mixed, sizeof found));
    clear_store(&store);
  }
  clear_store(&wanted);
  zarrplan_read_free(read);
  zarrplan_write_free(write);
  zarrplan_transform_free(top);
  zarrplan_transform_free(bottom);
}

#define BLAMES(words) CHECK(!strncmp(error.message, "1.0: ", 5) && strstr(error.message, words))

static void damage_is_parse_with_the_key(const struct store *store) {
  zarrplan_transform *view = view_of("8:16");
  const zarrplan_target target = {.transform = view};
  const struct bytes object = store->objects[1];
  const bool is_shard = zarrplan_layout_shard_levels(store->layout) > 0;
  zarrplan_read *read, *next;
  zarrplan_write *write, *inner;
  OK(zarrplan_read_create(store->layout, NULL, 1, &target, &read, &error));
  OK(zarrplan_write_create(store->layout, NULL, 1, &target, &write, &error));
  void *request = untouched_block(256);
  for (int64_t size = 0; size < object.size; size += by_effort(37, 3, 1)) {
    const struct bytes cut = coded(range_of(object, 0, size), false);
    FAILS(PARSE, zarrplan_read_advance(read, 0, cut.data, size, request, 256, &next, &error));
    BLAMES(size < 132 || !is_shard ? "truncated" : "checksum");
    CHECK(!next && is_untouched(request, 256));
    if (is_shard) {
      const struct bytes index = range_of(object, -132, 132);
      FAILS(PARSE, zarrplan_write_open(write, 0, index.data, 132, size, &inner, &error));
      BLAMES(size < 132 ? "truncated" : "slot");
    } else {
      FAILS(PARSE,
            zarrplan_write_chunk(write, 0, 1, cut.data, (size_t)size, request, 256, NULL, &error));
      BLAMES("truncated");
    }
    free(cut.data);
  }
  OK(zarrplan_read_check_size(read, 0, object.size, &error));
  FAILS(PARSE, zarrplan_read_check_size(read, 0, 100, &error));
  BLAMES("truncated");

  if (is_shard) {
    unsigned char *index = untouched_block(132);
    zarrplan_segment segments[10];
    size_t count;
    const int64_t *sizes = I64(32, 32, 32, 32, 32, 32, 32, 32),
                  *vast = I64(1, 1, 1, INT64_MAX, 1, 1, 1, 1);
    OK(zarrplan_write_open(write, 0, NULL, 0, -1, &inner, &error));
    FAILS(INVALID_ARGUMENT,
          zarrplan_write_assemble(write, 1, sizes, index, 132, segments, 10, &count, &error));
    FAILS(INVALID_ARGUMENT,
          zarrplan_write_assemble(inner, 8, sizes, index, 132, segments, 8, &count, &error));
    FAILS(OVERFLOW,
          zarrplan_write_assemble(inner, 8, vast, index, 132, segments, 10, &count, &error));
    CHECK(is_untouched(index, 132));
    zarrplan_write_free(inner);
    free(index);
  } else {
    unsigned char both[258] = {0};
    FAILS(INVALID_ARGUMENT,
          zarrplan_read_advance(read, 0, both + 2, 256, both, 256, &next, &error));
    FAILS(INVALID_ARGUMENT,
          zarrplan_read_advance(read, 0, both, 256, both + 2, 256, &next, &error));
    FAILS(INVALID_ARGUMENT,
          zarrplan_write_chunk(write, 0, 0, both, 256, both + 2, 256, NULL, &error));
  }
  free(request);
  zarrplan_read_free(read);
  zarrplan_write_free(write);
  zarrplan_transform_free(view);
}

int main(void) {
  for (int i = 0; i < CELLS; i++) values[i] = (uint16_t)(1000 + 61 * i);
  metadata_gives_items_codecs_and_places();
  for (size_t f = 0; f < COUNT(formats); f++) {
    CONTEXT("format %zu", f);
    zarrplan_layout *layout = layout_of(formats[f]);
    struct store store = filled_store(layout);
    handles_outlive_their_sources(formats[f], &store);
    threads_share_a_handle_and_a_request(layout);
    if (f == 0 || f == 2 || f == 3) damage_is_parse_with_the_key(&store);
    clear_store(&store);
    zarrplan_layout_free(layout);
  }
}

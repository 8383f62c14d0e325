// A host of transfers. Its store is one line of objects in memory, and its one codec, "not", flips
// every bit. Define CALLED(call) and MADE(handle, call) first to make the library's calls another
// way.

#ifndef HOST_H
#define HOST_H

#include "check.h"

#ifndef CALLED
#define CALLED(call) OK(call)
#define MADE(handle, call) OK(call)
#define HOST_ALLOCATE malloc
#define HOST_FREE free
#endif

// Metadata for big-endian uint16 whose fill value is 7, with keys such as "3.0".
#define ARRAY(shape, chunks, codecs)                                                     \
  "{\"zarr_format\": 3, \"node_type\": \"array\", \"shape\": " shape                     \
  ","                                                                                    \
  "\"chunk_grid\": {\"name\": \"regular\", \"configuration\": {\"chunk_shape\": " chunks \
  "}},"                                                                                  \
  "\"chunk_key_encoding\": \"v2\", \"data_type\": \"uint16\", \"fill_value\": 7,"        \
  "\"codecs\": [" codecs "]}"
#define RAW "{\"name\": \"bytes\", \"configuration\": {\"endian\": \"big\"}}"
#define PACKED RAW ", \"not\""
#define SHARDS(inner, codecs)                                                    \
  "{\"name\": \"sharding_indexed\", \"configuration\": {\"chunk_shape\": " inner \
  ","                                                                            \
  "\"codecs\": [" codecs "], \"index_codecs\": [\"bytes\", \"crc32c\"]}}"

// Size -1 means that there are none.
struct bytes {
  unsigned char *data;
  int64_t size;
};

#define NO_BYTES ((struct bytes){NULL, -1})

enum { MAX_OBJECTS = 16 };

// An object's place is the first number in its key.
struct store {
  const zarrplan_layout *layout;
  struct bytes objects[MAX_OBJECTS];
};

static inline struct store empty_store(const zarrplan_layout *layout) {
  struct store store = {.layout = layout};
  for (int i = 0; i < MAX_OBJECTS; i++) store.objects[i] = NO_BYTES;
  return store;
}

static inline void clear_store(struct store *store) {
  for (int i = 0; i < MAX_OBJECTS; i++) HOST_FREE(store->objects[i].data);
  *store = empty_store(store->layout);
}

static inline struct bytes new_bytes(int64_t size) {
  return (struct bytes){HOST_ALLOCATE(size ? (size_t)size : 1), size};
}

// As a store answers: a negative offset counts from the end, and what is not there is left out.
static inline struct bytes range_of(struct bytes all, int64_t offset, int64_t size) {
  if (all.size < 0 || size < 0) return all;
  if (offset < 0) offset = all.size + offset < 0 ? 0 : all.size + offset;
  if (offset > all.size) offset = all.size;
  return (struct bytes){all.data + offset, size < all.size - offset ? size : all.size - offset};
}

// A new copy, encoded or decoded.
static inline struct bytes coded(struct bytes from, bool has_codec) {
  if (from.size < 0) return from;
  const struct bytes to = new_bytes(from.size);
  for (int64_t i = 0; i < from.size; i++) to.data[i] = has_codec ? ~from.data[i] : from.data[i];
  return to;
}

static inline void run_read(const struct store *, zarrplan_read *, struct bytes, void *);

static inline void run_step(const struct store *store, const zarrplan_read *read, int64_t number,
                            struct bytes held, void *request) {
  zarrplan_step step;
  zarrplan_read *next;
  char key[160];
  CALLED(zarrplan_read_step(read, number, &step, &error));
  CALLED(zarrplan_read_key(read, number, key, sizeof key, NULL, &error));
  const bool decodes = step.kind == ZARRPLAN_STEP_DECODE;
  struct bytes got = range_of(decodes ? held : store->objects[atoi(key)], step.offset, step.size);
  if (decodes) got = coded(got, true);
  const void *given = got.data;
  if (step.direct_offset >= 0 && got.size == step.result_size) {
    given = memcpy((char *)request + step.direct_offset, got.data, (size_t)got.size);
  }
  const size_t size = zarrplan_read_request_size(read);
  MADE(next, zarrplan_read_advance(read, number, given, got.size, request, size, &next, &error));
  run_read(store, next, got, request);
  if (decodes) HOST_FREE(got.data);
}

// Frees the handle.
static inline void run_read(const struct store *store, zarrplan_read *read, struct bytes held,
                            void *request) {
  for (int64_t i = 0; i < zarrplan_read_step_count(read); i++)
    run_step(store, read, i, held, request);
  zarrplan_read_free(read);
}

static inline struct bytes rewrite(const struct store *, const zarrplan_write *, int64_t,
                                   struct bytes, const void *);

static inline struct bytes rewrite_shard(const struct store *store, const zarrplan_write *inner,
                                         int64_t index_size, struct bytes old,
                                         const void *request) {
  const size_t count = (size_t)zarrplan_write_part_count(inner), room = (size_t)index_size / 16 + 2;
  unsigned char **bodies = HOST_ALLOCATE(count * sizeof *bodies);
  int64_t *sizes = HOST_ALLOCATE(count * sizeof *sizes), total = 0;
  for (size_t i = 0; i < count; i++) {
    const struct bytes body = rewrite(store, inner, (int64_t)i, old, request);
    bodies[i] = body.data, sizes[i] = body.size;
  }
  zarrplan_segment *segments = HOST_ALLOCATE(room * sizeof *segments);
  const struct bytes index = new_bytes(index_size);
  size_t length;
  CALLED(zarrplan_write_assemble(inner, count, sizes, index.data, (size_t)index_size, segments,
                                 room, &length, &error));
  for (size_t s = 0; s < length; s++) total += segments[s].size;
  const struct bytes shard = length ? new_bytes(total) : NO_BYTES;
  for (size_t s = 0, at = 0; s < length; at += (size_t)segments[s++].size) {
    const int64_t source = segments[s].source;
    const unsigned char *from = source == ZARRPLAN_SEGMENT_OLD     ? old.data
                                : source == ZARRPLAN_SEGMENT_INDEX ? index.data
                                                                   : bodies[source];
    memcpy(shard.data + at, from + segments[s].offset, (size_t)segments[s].size);
  }
  for (size_t i = 0; i < count; i++) HOST_FREE(bodies[i]);
  HOST_FREE(bodies), HOST_FREE(sizes), HOST_FREE(segments), HOST_FREE(index.data);
  return shard;
}

// A part's new encoded bytes. Its old ones lie in `outer`.
static inline struct bytes rewrite(const struct store *store, const zarrplan_write *write,
                                   int64_t number, struct bytes outer, const void *request) {
  zarrplan_part part;
  CALLED(zarrplan_write_part(write, number, &part, &error));
  const bool has_codec = zarrplan_layout_codec_count(store->layout, part.level) > 0;
  struct bytes old = NO_BYTES, made;
  if (part.needs_old) old = coded(range_of(outer, part.offset, part.size), has_codec);
  if (part.kind == ZARRPLAN_PART_CHUNK) {
    int32_t is_fill;
    made = old.data ? old : new_bytes(part.chunk_size);
    CALLED(zarrplan_write_chunk(write, number, old.data != NULL, made.data, (size_t)made.size,
                                request, zarrplan_write_request_size(write), &is_fill, &error));
    if (is_fill) made.size = -1;
  } else {
    const struct bytes index = range_of(old, part.index_offset, part.index_size);
    zarrplan_write *inner;
    MADE(inner, zarrplan_write_open(write, number, index.data, old.data ? (size_t)index.size : 0,
                                    old.size, &inner, &error));
    made = rewrite_shard(store, inner, part.index_size, old, request);
    zarrplan_write_free(inner);
    HOST_FREE(old.data);
  }
  const struct bytes encoded = made.size < 0 ? NO_BYTES : coded(made, has_codec);
  HOST_FREE(made.data);
  return encoded;
}

static inline void run_part(struct store *store, const zarrplan_write *write, int64_t number,
                            const void *request) {
  char key[160];
  CALLED(zarrplan_write_key(write, number, key, sizeof key, NULL, &error));
  struct bytes *object = &store->objects[atoi(key)], old = *object;
  *object = rewrite(store, write, number, old, request);
  HOST_FREE(old.data);
}

static inline void write_targets(struct store *store, const zarrplan_options *options, size_t count,
                                 const zarrplan_target *targets, const void *request) {
  zarrplan_write *write;
  MADE(write, zarrplan_write_create(store->layout, options, count, targets, &write, &error));
  for (int64_t i = 0; i < zarrplan_write_part_count(write); i++) run_part(store, write, i, request);
  zarrplan_write_free(write);
}

static inline void read_targets(const struct store *store, const zarrplan_options *options,
                                size_t count, const zarrplan_target *targets, void *request) {
  zarrplan_read *read;
  MADE(read, zarrplan_read_create(store->layout, options, count, targets, &read, &error));
  run_read(store, read, NO_BYTES, request);
}

#endif

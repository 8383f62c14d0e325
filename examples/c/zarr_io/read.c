#include "read.h"

#include <stdlib.h>

#include "shard.h"

static bool read_row(const zarr_array *array, const chunk_set *set, int64_t row, source stored,
                     chunk_consumer consumer, zarrplan_error *error);

static bool read_chunk(const zarr_array *array, const chunk_set *set, int64_t row, source stored,
                       chunk_consumer consumer, zarrplan_error *error) {
  bytes chunk = {0};
  size_t size;
  const bool ok = OK(zarrplan_copier_chunk_size(set->copier, row, &size, error)) &&
                  source_fetch(stored, &chunk, error) &&
                  chain_decode(&array->meta.chains[set->level], &chunk, size, error) &&
                  consumer.take(consumer.context, set->copier, row, &chunk, error);
  bytes_free(&chunk);
  return ok;
}

static bool read_inner_chunks(const zarr_array *array, const open_shard *shard,
                              chunk_consumer consumer, zarrplan_error *error) {
  const chunk_set *inner = &shard->inner;
  source *parts = allocate((size_t)inner->rows, sizeof *parts, error);
  if (!parts) return false;
  for (int64_t row = 0; row < inner->rows; row++) {
    parts[row] = shard_part(shard, (size_t)shard->slot_of_row[row]);
  }

  /* A nested shard with no codec after it fetches its own index and ranges. */
  const bool needed_whole =
      inner->level == array->meta.shard_levels || array->meta.chains[inner->level].count > 0;
  bytes fetched = {0};
  bool ok = !needed_whole || source_prefetch((size_t)inner->rows, parts, &fetched, error);
  for (int64_t row = 0; ok && row < inner->rows; row++) {
    ok = read_row(array, inner, row, parts[row], consumer, error);
  }
  bytes_free(&fetched);
  free(parts);
  return ok;
}

static bool read_row(const zarr_array *array, const chunk_set *set, int64_t row, source stored,
                     chunk_consumer consumer, zarrplan_error *error) {
  if (!stored.present) return consumer.take(consumer.context, set->copier, row, NULL, error);
  if (set->level == array->meta.shard_levels) {
    return read_chunk(array, set, row, stored, consumer, error);
  }
  open_shard shard;
  const bool ok = shard_open(array, set, row, stored, &shard, error) &&
                  read_inner_chunks(array, &shard, consumer, error);
  shard_close(&shard);
  return ok;
}

bool read_object(const zarr_array *array, const chunk_set *objects, int64_t row,
                 chunk_consumer consumer, zarrplan_error *error) {
  path file;
  if (!array_object_path(array, objects, row, &file, error)) return false;
  source stored;
  const bool ok = source_open(file.text, &stored, error) &&
                  read_row(array, objects, row, stored, consumer, error);
  source_close(&stored);
  return ok || fail_in(error, file.text);
}

typedef struct destination {
  const uint8_t *fill;
  bytes *request;
} destination;

static bool gather(void *context, const zarrplan_copier *copier, int64_t row, const bytes *chunk,
                   zarrplan_error *error) {
  const destination *to = context;
  const bytes *request = to->request;
  return OK(chunk ? zarrplan_copier_gather(copier, row, chunk->data, chunk->size, request->data,
                                           request->size, error)
                  : zarrplan_copier_fill(copier, row, to->fill, request->data, request->size,
                                         error));
}

bool read_selection(const zarr_array *array, const chunk_set *objects, bytes *request,
                    zarrplan_error *error) {
  destination to = {array->meta.fill, request};
  bool ok = true;
  for (int64_t row = 0; ok && row < objects->rows; row++) {
    ok = read_object(array, objects, row, (chunk_consumer){gather, &to}, error);
  }
  return ok;
}

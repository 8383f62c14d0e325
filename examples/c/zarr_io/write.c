#include "write.h"

#include <stdlib.h>
#include <string.h>

#include "shard.h"
#include "staging.h"

typedef struct writer {
  const zarr_array *array;
  const bytes *request;
  zarrplan_error *error;
} writer;

static bool encode_row(const writer *w, const chunk_set *set, int64_t row, source old, bytes *out);

/* Whether the request replaces every cell of the row's chunk, so that the old one is not needed. */
static bool is_covered(const writer *w, const chunk_set *set, int64_t row, bool *out) {
  uint8_t coverage = ZARRPLAN_COVERAGE_PARTIAL;
  const bool ok = OK(zarrplan_partition_coverage(set->partition, row, 1, &coverage, w->error));
  *out = coverage != ZARRPLAN_COVERAGE_PARTIAL;
  return ok;
}

/* The chunk as it is before the write, in memory that may be changed. */
static bool load_chunk(const writer *w, const chunk_set *set, int64_t row, source old, bytes *out) {
  const metadata *meta = &w->array->meta;
  size_t size;
  if (!OK(zarrplan_copier_chunk_size(set->copier, row, &size, w->error))) return false;
  if (old.present) {
    return source_fetch(old, out, w->error) &&
           chain_decode(&meta->chains[set->level], out, size, w->error) &&
           bytes_reserve(out, 0, w->error);
  }
  bool covered;
  if (!is_covered(w, set, row, &covered) || !bytes_extend(out, size, w->error)) return false;
  for (size_t at = 0; !covered && at < size; at += meta->type.size) {
    memcpy(out->data + at, meta->fill, meta->type.size);
  }
  return true;
}

static bool build_chunk(const writer *w, const chunk_set *set, int64_t row, source old,
                        bytes *out) {
  return load_chunk(w, set, row, old, out) &&
         OK(zarrplan_copier_scatter(set->copier, row, out->data, out->size, w->request->data,
                                    w->request->size, w->error)) &&
         OK(zarrplan_copier_pad(set->copier, row, w->array->meta.fill, out->data, out->size,
                                w->error));
}

/* Gives each slot its row (-1 if untouched) and its old chunk (absent if covered). */
static bool survey_slots(const writer *w, const open_shard *shard, int64_t *rows, source *parts) {
  for (size_t slot = 0; slot < shard->slot_count; slot++) {
    rows[slot] = -1;
    parts[slot] = shard_part(shard, slot);
  }
  for (int64_t row = 0; row < shard->inner.rows; row++) {
    bool covered;
    if (!is_covered(w, &shard->inner, row, &covered)) return false;
    rows[shard->slot_of_row[row]] = row;
    if (covered) parts[shard->slot_of_row[row]].present = false;
  }
  return true;
}

/* Appends a slot's chunk and notes its new range. An untouched one is copied, still encoded. */
static bool append_slot(const writer *w, open_shard *shard, size_t slot, int64_t row, source old,
                        bytes *out) {
  shard->offsets[slot] = shard->sizes[slot] = -1;
  if (row < 0 && !old.present) return true;
  bytes body = {0};
  bool ok = row < 0 ? source_fetch(old, &body, w->error)
                    : encode_row(w, &shard->inner, row, old, &body);
  shard->offsets[slot] = (int64_t)out->size;
  shard->sizes[slot] = (int64_t)body.size;
  ok = ok && bytes_append(out, body.data, body.size, w->error);
  bytes_free(&body);
  return ok;
}

static bool pack_shard(const writer *w, open_shard *shard, bytes *out) {
  const size_t slots = shard->slot_count, index_size = shard->index_size;
  int64_t *rows = allocate(slots, sizeof *rows, w->error);
  source *parts = allocate(slots, sizeof *parts, w->error);
  bytes fetched = {0};
  bool ok = rows && parts && survey_slots(w, shard, rows, parts) &&
            source_prefetch(slots, parts, &fetched, w->error) &&
            bytes_extend(out, shard->index_first ? index_size : 0, w->error);
  for (size_t slot = 0; ok && slot < slots; slot++) {
    ok = append_slot(w, shard, slot, rows[slot], parts[slot], out);
  }
  const size_t index_at = shard->index_first ? 0 : out->size;
  ok = ok && bytes_extend(out, shard->index_first ? 0 : index_size, w->error) &&
       OK(zarrplan_shard_encode_index(shard->handle, slots, shard->offsets, shard->sizes,
                                      out->data + index_at, index_size, w->error));
  bytes_free(&fetched);
  free(parts);
  free(rows);
  return ok;
}

static bool build_shard(const writer *w, const chunk_set *set, int64_t row, source old,
                        bytes *out) {
  open_shard shard;
  const bool ok = shard_open(w->array, set, row, old, &shard, w->error) &&
                  pack_shard(w, &shard, out);
  shard_close(&shard);
  return ok;
}

static bool encode_row(const writer *w, const chunk_set *set, int64_t row, source old, bytes *out) {
  const metadata *meta = &w->array->meta;
  return (set->level < meta->shard_levels ? build_shard : build_chunk)(w, set, row, old, out) &&
         chain_encode(&meta->chains[set->level], out, w->error);
}

static bool stage_object(const writer *w, const chunk_set *objects, int64_t row, staging *staged) {
  path file;
  if (!array_object_path(w->array, objects, row, &file, w->error)) return false;
  source old = {0};
  bytes encoded = {0};
  bool covered;
  const bool ok = is_covered(w, objects, row, &covered) &&
                  (covered || source_open(file.text, &old, w->error)) &&
                  encode_row(w, objects, row, old, &encoded) &&
                  staging_put(staged, &file, &encoded, w->error);
  bytes_free(&encoded);
  source_close(&old);
  return ok || fail_in(w->error, file.text);
}

bool write_selection(const zarr_array *array, const chunk_set *objects, const bytes *request,
                     zarrplan_error *error) {
  const writer w = {array, request, error};
  staging staged = staging_begin();
  bool ok = true;
  for (int64_t row = 0; ok && row < objects->rows; row++) {
    ok = stage_object(&w, objects, row, &staged);
  }
  ok = ok && staging_commit(&staged, error);
  staging_end(&staged);
  return ok;
}

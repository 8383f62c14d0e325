#include "shard.h"

#include <inttypes.h>
#include <stdlib.h>

/* A codec after the sharding codec leaves no choice but to fetch the whole shard. */
static bool undo_codecs(open_shard *shard, const codec_chain *chain, zarrplan_error *error) {
  if (!chain->count) return true;
  const bool ok = source_fetch(shard->content, &shard->decoded, error) &&
                  chain_decode(chain, &shard->decoded, ANY_SIZE, error);
  shard->content = source_borrow(&shard->decoded);
  return ok;
}

/* Without a checksum, a range that runs into the index may be the only sign of truncation. */
static bool check_clear_of(const open_shard *shard, int64_t start, int64_t end,
                           zarrplan_error *error) {
  for (size_t slot = 0; slot < shard->slot_count; slot++) {
    const int64_t offset = shard->offsets[slot], size = shard->sizes[slot];
    if (size > 0 && offset < end && offset + size > start) {
      return fail(error, "damaged or truncated shard index: the range of slot %zu overlaps it",
                  slot);
    }
  }
  return true;
}

static bool read_index(open_shard *shard, zarrplan_error *error) {
  const int64_t shard_size = shard->content.size, index_size = (int64_t)shard->index_size;
  if (shard_size < index_size) {
    return fail(error, "truncated shard: %" PRId64 " bytes cannot hold its index of %" PRId64,
                shard_size, index_size);
  }
  const int64_t start = shard->index_first ? 0 : shard_size - index_size;
  bytes index = {0};
  const bool ok =
      source_fetch(source_slice(shard->content, start, index_size), &index, error) &&
      OK(zarrplan_shard_decode_index(shard->handle, index.data, index.size, shard_size,
                                     shard->slot_count, shard->offsets, shard->sizes, error)) &&
      check_clear_of(shard, start, start + index_size, error);
  bytes_free(&index);
  return ok;
}

bool shard_open(const zarr_array *array, const chunk_set *set, int64_t row, source stored,
                open_shard *out, zarrplan_error *error) {
  *out = (open_shard){.inner.level = set->level + 1, .content = stored};
  int64_t slot_count, index_at, index_size;
  if (!OK(zarrplan_shard_create(array->layout, set->level, set->partition, row, &out->handle,
                                error)) ||
      !OK(zarrplan_shard_partition(out->handle, &out->inner.partition, error)) ||
      !OK(zarrplan_shard_index_range(out->handle, &slot_count, &index_at, &index_size, error)) ||
      !chunk_set_bind(&out->inner, array, error)) {
    return false;
  }
  out->slot_count = (size_t)slot_count;
  out->index_size = (size_t)index_size;
  out->index_first = index_at == 0;

  const size_t rows = (size_t)out->inner.rows;
  out->slot_of_row = allocate(rows, sizeof *out->slot_of_row, error);
  out->offsets = allocate(out->slot_count, sizeof *out->offsets, error);
  out->sizes = allocate(out->slot_count, sizeof *out->sizes, error);
  return out->slot_of_row && out->offsets && out->sizes &&
         OK(zarrplan_shard_slots(out->handle, 0, rows, out->slot_of_row, error)) &&
         (!stored.present ||
          (undo_codecs(out, &array->meta.chains[set->level], error) && read_index(out, error)));
}

void shard_close(open_shard *shard) {
  bytes_free(&shard->decoded);
  free(shard->sizes);
  free(shard->offsets);
  free(shard->slot_of_row);
  chunk_set_free(&shard->inner);
  zarrplan_shard_free(shard->handle);
}

source shard_part(const open_shard *shard, size_t slot) {
  return source_slice(shard->content, shard->offsets[slot], shard->sizes[slot]);
}

/* One shard: which of its inner chunks a selection touches, and where each inner chunk is. */
#ifndef ZARR_IO_SHARD_H
#define ZARR_IO_SHARD_H

#include "array.h"
#include "source.h"

typedef struct open_shard {
  zarrplan_shard *handle;
  chunk_set inner;
  int64_t *slot_of_row;
  size_t slot_count;
  size_t index_size;
  bool index_first;
  int64_t *offsets, *sizes; /* by slot, as decoded from the index */
  source content;           /* what the offsets refer to */
  bytes decoded;            /* holds `content` when a codec follows the sharding codec */
} open_shard;

/* Opens a row of `set` as a shard, and reads its index. If `stored` is absent, so is every slot.
 * Close the shard even after a failure. */
bool shard_open(const zarr_array *array, const chunk_set *set, int64_t row, source stored,
                open_shard *out, zarrplan_error *error);
void shard_close(open_shard *shard);

/* Where an inner chunk is stored. */
source shard_part(const open_shard *shard, size_t slot);

#endif

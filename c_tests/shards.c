// From sharded metadata to the byte ranges that a reader fetches.

#include "check.h"

static int64_t a[4], b[4];

static void levels(const zarrplan_layout *layout) {
  CHECK(zarrplan_layout_shard_levels(layout) == 1);
  OK(zarrplan_layout_inner_chunk_shape(layout, 0, 2, a, &error));
  VALUES(a, 5, 4);
  FAILS(OUT_OF_BOUNDS, zarrplan_layout_inner_chunk_shape(layout, 1, 2, a, &error));
  FAILS(SHAPE_MISMATCH, zarrplan_layout_inner_chunk_shape(layout, 0, 3, a, &error));
  OK(zarrplan_layout_chunk_order(layout, 2, a, &error));
  VALUES(a, 0, 1);
}

// A subdivision keeps its parent's request. Frees it.
static void has_the_lower_inner_chunks(zarrplan_partition *inner) {
  CHECK(rows_of(inner) == 2 && zarrplan_partition_storage_rank(inner) == 2);
  OK(zarrplan_partition_rows(inner, ZARRPLAN_COLUMN_CHUNK, 0, 2, a, 4, &error));
  VALUES(a, 1, 0, 1, 1);
  OK(zarrplan_partition_domain(inner, 2, NULL, a, &error));
  VALUES(a, 6, 8);
  zarrplan_partition_free(inner);
}

static void index_round_trips(const zarrplan_shard *shard) {
  int64_t slots, offset, size;
  OK(zarrplan_shard_index_range(shard, &slots, &offset, &size, &error));
  CHECK(slots == 4 && offset == -68 && size == 68);
  unsigned char *index = untouched_block(68);
  OK(zarrplan_shard_encode_index(shard, 4, I64(90, -1, 20, 0), I64(9, -1, 7, 18), index, 68,
                                 &error));
  CHECK(index[0] == 90 && index[8] == 9 && index[16] == 0xFF);
  OK(zarrplan_shard_decode_index(shard, index, 68, 167, 4, a, b, &error));
  VALUES(a, 90, -1, 20, 0);
  VALUES(b, 9, -1, 7, 18);
  index[0] ^= 1;
  FAILS(PARSE, zarrplan_shard_decode_index(shard, index, 68, 167, 4, a, b, &error));
  free(index);

  int64_t read_of[4], offsets[4], sizes[4];
  size_t reads;
  OK(zarrplan_ranges_coalesce(4, a, b, 2, 100, read_of, offsets, sizes, &reads, &error));
  CHECK(reads == 2);
  VALUES(read_of, 1, -1, 0, 0);
  VALUES(offsets, 0, 90);
  VALUES(sizes, 27, 9);
}

int main(void) {
  zarrplan_layout *layout = layout_of(SHARDED("[25, 20]", "[10, 8]", "[5, 4]"));
  levels(layout);
  zarrplan_partition *partition = partitioned(2, I64(25, 20), I64(10, 8), "17:23, :8"), *inner;
  OK(zarrplan_partition_subdivide(partition, 0, 2, I64(5, 4), &inner, &error));
  has_the_lower_inner_chunks(inner);
  zarrplan_shard *shard;
  OK(zarrplan_shard_create(layout, 0, partition, 0, &shard, &error));
  OK(zarrplan_shard_partition(shard, &inner, &error));
  has_the_lower_inner_chunks(inner);
  OK(zarrplan_shard_slots(shard, 0, 2, a, &error));
  VALUES(a, 2, 3);
  index_round_trips(shard);
  zarrplan_shard_free(shard);
  zarrplan_partition_free(partition);
  zarrplan_layout_free(layout);
}

#include "check.hpp"

static std::string sharding(const std::string& chunk_shape, const std::string& inner_codec) {
  return R"({"name": "sharding_indexed", "configuration": {"chunk_shape": )" + chunk_shape +
         R"(, "codecs": [)" + inner_codec + R"(], "index_codecs": [
           {"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]}})";
}

// 16 x 16 cells in shards of 8 x 8, of inner shards of 4 x 4, of chunks of 2 x 2.
static Layout nested() {
  return Layout::from_json(R"({"zarr_format": 3, "node_type": "array", "shape": [16, 16],
    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [8, 8]}},
    "chunk_key_encoding": {"name": "default"}, "codecs": [)" +
                           sharding("[4, 4]", sharding("[2, 2]", R"({"name": "bytes"})")) + "]}");
}

static Shard shard_of(std::string_view text) {
  return Shard(nested(), partition_of(nested().grid(), text).rows()[0]);
}

TEST(slots) {
  const Shard shard = shard_of("8:16, 13");
  CHECK(shard.slot_count() == 4 && shard.slots() == Values{1, 3});
  CHECK(shard.slot(shard.partition().rows()[1]) == 3);
  CHECK(shard.index_range() == ByteRange{-68, 68});
  CHECK_THROWS(invalid_argument, shard.slot(partition_of(nested().grid(), "").rows()[0]));
}

TEST(nested_shards) {
  CHECK(nested().shard_levels() == 2);
  CHECK(nested().inner_chunk_shape() == Values{4, 4});
  CHECK(nested().inner_chunk_shape(1) == Values{2, 2});
  const Shard inner(nested(), shard_of("14, 13").partition().rows()[0], 1);
  CHECK(inner.slots() == Values{2});
  const Row row = inner.partition().rows()[0];
  int cell = 0;
  Copier<int>(inner.partition()).gather(row, {1, 2, 3, 4}, {&cell, 1});
  CHECK(cell == 2);
  CHECK_THROWS(out_of_bounds, Shard(nested(), row, 2));
}

TEST(index_round_trip) {
  const Shard shard = shard_of("0, 0");
  const ByteRanges ranges{ByteRange{7, 20}, std::nullopt, ByteRange{0, 7}, ByteRange{27, 0}};
  std::vector<std::byte> index = shard.encode_index(ranges);
  CHECK(index.size() == 68 && index[0] == std::byte{7} && index[8] == std::byte{20});
  CHECK(index[16] == std::byte{255});
  CHECK(shard.decode_index(index) == ranges && shard.decode_index(index, 95) == ranges);
  CHECK(shard.decode_slot(index, 2) == ByteRange{0, 7} && !shard.decode_slot(index, 1));
  CHECK_THROWS(out_of_bounds, shard.decode_slot(index, 4));
  CHECK_THROWS(parse, shard.decode_index(index, 20));
  CHECK_THROWS(parse, shard.decode_index({index.data(), 64}));
  index[0] = std::byte{8};
  CHECK_THROWS(parse, shard.decode_index(index));
  CHECK_THROWS(shape_mismatch, shard.encode_index(ByteRanges(3)));
}

TEST(coalescing) {
  const ByteRanges ranges{ByteRange{100, 5}, std::nullopt, ByteRange{12, 8}, ByteRange{0, 10}};
  const Coalesced merged = coalesce(ranges, 2);
  CHECK(merged.reads == std::vector<ByteRange>{{0, 20}, {100, 5}});
  CHECK(merged.read_of == std::vector<std::optional<std::size_t>>{1, std::nullopt, 0, 0});
  CHECK(coalesce(ranges, 2, 19).reads.size() == 3);
  CHECK(coalesce({}, 0).reads.empty());
}

TEST(only_a_row_of_the_stored_grid_has_a_key) {
  const Row outer = partition_of(nested().grid(), "8:, 13").rows()[0];
  CHECK(outer.key(nested()) == "c/1/1");
  CHECK_THROWS(invalid_argument, Shard(nested(), outer).partition().rows()[0].key(nested()));
  // This one has the very box of chunk (0, 0).
  CHECK_THROWS(invalid_argument, outer.subdivide({8, 8}).rows()[0].key(nested()));
  const Grid other({16, 16}, {4, 4});
  CHECK_THROWS(invalid_argument, partition_of(other, "5, 5").rows()[0].key(nested()));
}

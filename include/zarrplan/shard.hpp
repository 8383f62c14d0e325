// Shards, their indexes, and merged reads.
#ifndef ZARRPLAN_SHARD_HPP
#define ZARRPLAN_SHARD_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "bytes.hpp"
#include "rows.hpp"

namespace zarrplan {

/// Where each of some chunks is stored, or nothing for one that is absent.
using ByteRanges = std::vector<std::optional<ByteRange>>;

namespace detail {

/// Byte ranges as the C interface has them: in two arrays, with -1 for an absent one.
struct RangeArrays {
  explicit RangeArrays(std::size_t count) : offsets(count), sizes(count) {}
  explicit RangeArrays(const ByteRanges& ranges) {
    for (const auto& range : ranges) {
      offsets.push_back(range ? range->offset : -1);
      sizes.push_back(range ? range->size : -1);
    }
  }
  std::vector<Index> offsets, sizes;
};

}  // namespace detail

/// One row seen as a shard.
class Shard : public detail::Handle<zarrplan_shard, zarrplan_shard_free> {
 public:
  /// At level 0 the row is of a partition over the layout's grid; at level n + 1, of the partition
  /// of a shard of level n.
  Shard(const Layout& layout, const Row& row, std::size_t level = 0)
      : Handle(detail::get<zarrplan_shard*>(zarrplan_shard_create, layout.handle(), level,
                                            row.partition().handle(), row.number())),
        partition_(Partition::inside_a_row(
            detail::get<zarrplan_partition*>(zarrplan_shard_partition, handle()))) {
    detail::call(zarrplan_shard_index_range, handle(), &slot_count_, &index_.offset, &index_.size);
  }

  /// The row, subdivided into the shard's inner chunks.
  Partition partition() const noexcept { return partition_; }
  /// The index slot of one row of partition().
  std::size_t slot(const Row& row) const {
    return static_cast<std::size_t>(detail::get<Index>(
        zarrplan_shard_slots, handle(), detail::number_in(partition_, row), std::size_t{1}));
  }
  /// The index slots of all its rows.
  std::vector<Index> slots() const {
    const auto count = static_cast<std::size_t>(partition_.rows().size());
    return detail::values(count, zarrplan_shard_slots, handle(), Index{0}, count, detail::result);
  }
  std::size_t slot_count() const noexcept { return static_cast<std::size_t>(slot_count_); }
  /// Where the index is stored. A negative offset counts from the shard's end.
  ByteRange index_range() const noexcept { return index_; }

  /// The byte range of each slot, checked against the shard's size if that is given.
  ByteRanges decode_index(ConstBuffer index, std::optional<Index> shard_size = {}) const {
    // Checked before room is made for the slots, whose number comes from metadata alone.
    if (detail::saturate(index.bytes()) != index_.size) {
      throw Error(Status::parse, "the shard index has " + std::to_string(index.bytes()) +
                                     " bytes, not " + std::to_string(index_.size));
    }
    detail::RangeArrays arrays(slot_count());
    detail::call(zarrplan_shard_decode_index, handle(), index.data(), index.bytes(),
                 shard_size.value_or(-1), slot_count(), arrays.offsets.data(), arrays.sizes.data());
    ByteRanges out(slot_count());
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (arrays.offsets[i] >= 0) out[i] = ByteRange{arrays.offsets[i], arrays.sizes[i]};
    }
    return out;
  }
  /// The same for one slot. It checks the index's length and checksum, but no other slot.
  std::optional<ByteRange> decode_slot(ConstBuffer index, std::size_t number,
                                       std::optional<Index> shard_size = {}) const {
    ByteRange out{};
    detail::call(zarrplan_shard_decode_slot, handle(), index.data(), index.bytes(),
                 shard_size.value_or(-1), detail::saturate(number), &out.offset, &out.size);
    return out.offset < 0 ? std::nullopt : std::optional(out);
  }
  std::vector<std::byte> encode_index(const ByteRanges& by_slot) const {
    detail::require_length("the list of byte ranges", by_slot.size(), slot_count());
    const detail::RangeArrays arrays(by_slot);
    std::vector<std::byte> out(static_cast<std::size_t>(index_.size));
    detail::call(zarrplan_shard_encode_index, handle(), by_slot.size(), arrays.offsets.data(),
                 arrays.sizes.data(), out.data(), out.size());
    return out;
  }

 private:
  Partition partition_;
  Index slot_count_ = 0;
  ByteRange index_{};
};

struct Coalesced {
  std::vector<ByteRange> reads;
  /// For each range, the read that holds it, or nothing if it is absent.
  std::vector<std::optional<std::size_t>> read_of;
};

/// Merges ranges that are at most `max_gap` apart into reads of at most `max_size`.
inline Coalesced coalesce(const ByteRanges& ranges, Index max_gap, Index max_size = INT64_MAX) {
  const detail::RangeArrays given(ranges);
  detail::RangeArrays reads(ranges.size());
  std::vector<Index> read_of(ranges.size());
  const auto count = detail::get<std::size_t>(
      zarrplan_ranges_coalesce, ranges.size(), given.offsets.data(), given.sizes.data(), max_gap,
      max_size, read_of.data(), reads.offsets.data(), reads.sizes.data());
  Coalesced out;
  for (std::size_t i = 0; i < count; ++i) out.reads.push_back({reads.offsets[i], reads.sizes[i]});
  for (const Index read : read_of) {
    out.read_of.push_back(read < 0 ? std::nullopt : std::optional(static_cast<std::size_t>(read)));
  }
  return out;
}

}  // namespace zarrplan

#endif  // ZARRPLAN_SHARD_HPP

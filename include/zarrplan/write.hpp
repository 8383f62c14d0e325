// A whole write, for a host that fetches, encodes and stores by itself.
#ifndef ZARRPLAN_WRITE_HPP
#define ZARRPLAN_WRITE_HPP

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "transfer.hpp"

namespace zarrplan {

class ShardWrite;

/// A list of the chunks or shards that a write changes: any order, any thread.
class Write : public detail::Handle<zarrplan_write, zarrplan_write_free> {
 public:
  enum class Kind : std::int32_t { chunk = ZARRPLAN_PART_CHUNK, shard = ZARRPLAN_PART_SHARD };

  struct Part {
    Kind kind;
    /// Whether its old bytes must be read.
    bool needs_old;
    /// Whose codecs decode and encode it.
    std::size_t level;
    /// Inside a shard: where those old bytes lie in the decoded old shard.
    ByteRange old;
    /// For a chunk: its decoded bytes.
    Index chunk_bytes;
    /// For a shard: its index. A negative offset counts from the decoded shard's end.
    ByteRange index;
  };

  using Handle::Handle;

  /// Where targets name the same cell, the later one wins.
  Write(const Layout& layout, const std::vector<Target>& targets, const TransferOptions& options)
      : Handle(detail::create_transfer<zarrplan_write>(zarrplan_write_create, layout, targets,
                                                       options)) {}
  Write(const Layout& layout, const std::vector<Target>& targets)
      : Write(layout, targets, TransferOptions::of(layout)) {}

  std::size_t request_bytes() const noexcept { return zarrplan_write_request_size(handle()); }
  Index size() const noexcept { return zarrplan_write_part_count(handle()); }
  Part part(Index number) const {
    const auto fields = detail::get<zarrplan_part>(zarrplan_write_part, handle(), number);
    return {Kind{fields.kind}, fields.needs_old != 0, fields.level, {fields.offset, fields.size},
            fields.chunk_size, {fields.index_offset, fields.index_size}};
  }
  /// The key of the stored object that a part is, or lies in.
  std::string key(Index number) const { return detail::text(zarrplan_write_key, handle(), number); }

  /// Makes `chunk`, which holds the old decoded bytes if has_old, the part's new ones. Returns
  /// whether it is then all fill value, and so need not be stored.
  bool update_chunk(Index number, bool has_old, Buffer chunk, ConstBuffer request) const {
    return detail::get<std::int32_t>(zarrplan_write_chunk, handle(), number, std::int32_t{has_old},
                                     chunk.data(), chunk.bytes(), request.data(),
                                     request.bytes()) != 0;
  }
  /// The parts inside a shard that has no old bytes.
  ShardWrite open_shard(Index number) const;
  /// The parts inside a shard, from its old index and its old decoded size.
  ShardWrite open_shard(Index number, ConstBuffer index, Index shard_size) const;
};

/// The changed parts inside one shard.
class ShardWrite : public Write {
 public:
  /// Bytes [offset, offset + size) of `source`: old_shard, new_index, or a part by its number.
  using Segment = zarrplan_segment;
  static constexpr Index old_shard = ZARRPLAN_SEGMENT_OLD, new_index = ZARRPLAN_SEGMENT_INDEX;

  struct Assembly {
    Bytes index;
    /// Joined, they are the new shard. There are none if it is left empty.
    std::vector<Segment> segments;
  };

  /// From the encoded size of each part, or -1 for one that is left out.
  Assembly assemble(Indices sizes) const {
    const std::size_t index_size = detail::to_size("a shard index", index_size_);
    Assembly out{Bytes(index_size), std::vector<Segment>(index_size / 16 + 2)};
    out.segments.resize(detail::get<std::size_t>(zarrplan_write_assemble, handle(), sizes.size(),
                                                 sizes.data(), out.index.data(), index_size,
                                                 out.segments.data(), out.segments.size()));
    return out;
  }

 private:
  friend class Write;
  ShardWrite(zarrplan_write* owned, Index index_size) : Write(owned), index_size_(index_size) {}

  Index index_size_;
};

inline ShardWrite Write::open_shard(Index number) const {
  return open_shard(number, {nullptr, 0}, -1);
}

inline ShardWrite Write::open_shard(Index number, ConstBuffer index, Index shard_size) const {
  const Index index_size = part(number).index.size;
  return {detail::get<zarrplan_write*>(zarrplan_write_open, handle(), number, index.data(),
                                       index.bytes(), shard_size),
          index_size};
}

}  // namespace zarrplan

#endif  // ZARRPLAN_WRITE_HPP

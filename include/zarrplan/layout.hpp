// What an array's metadata says.
#ifndef ZARRPLAN_LAYOUT_HPP
#define ZARRPLAN_LAYOUT_HPP

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "transform.hpp"

namespace zarrplan {

/// A data type or a codec.
struct Extension {
  std::string name;
  /// A JSON object: "{}" if there is none.
  std::string configuration;
};

/// Where one cell is stored.
struct Location {
  /// The chunk of its stored object, and its index slot at each shard level.
  std::vector<Index> chunk, slots;
  /// In items, within the decoded innermost chunk.
  Index place;
};

/// What an array's metadata says about addressing, items and codecs.
class Layout : public detail::Handle<zarrplan_layout, zarrplan_layout_free> {
 public:
  using Handle::Handle;

  /// From the text of zarr.json or .zarray.
  static Layout from_json(std::string_view json) {
    return Layout(
        detail::get<zarrplan_layout*>(zarrplan_layout_from_json, json.data(), json.size()));
  }

  /// The grid of stored objects: chunks, or outermost shards.
  Grid grid() const { return Grid(detail::get<zarrplan_grid*>(zarrplan_layout_grid, handle())); }
  std::string chunk_key(Indices chunk) const {
    return detail::text(zarrplan_layout_chunk_key, handle(), chunk.size(), chunk.data());
  }
  /// The storage axes from slowest to fastest in an innermost decoded chunk.
  std::vector<Index> chunk_order() const {
    return per_axis(grid().rank(), zarrplan_layout_chunk_order, detail::result);
  }
  std::size_t shard_levels() const noexcept { return zarrplan_layout_shard_levels(handle()); }
  /// The shape of the chunks inside a shard of that level, where 0 is outermost.
  std::vector<Index> inner_chunk_shape(std::size_t level = 0) const {
    const std::size_t rank = grid().rank();
    return detail::values(rank, zarrplan_layout_inner_chunk_shape, handle(), level, rank,
                          detail::result);
  }
  Location locate(Indices cell) const {
    Location out{std::vector<Index>(cell.size()), std::vector<Index>(shard_levels()), 0};
    detail::call(zarrplan_layout_locate, handle(), cell.size(), cell.data(), out.chunk.data(),
                 out.slots.size(), out.slots.data(), &out.place);
    return out;
  }

  /// The identity over the whole array.
  Transform transform() const {
    return Transform(detail::get<zarrplan_transform*>(zarrplan_layout_transform, handle()));
  }
  /// By its Zarr v3 name. A v2 dtype that has none keeps its own spelling.
  Extension data_type() const {
    const auto type = detail::get<zarrplan_extension>(zarrplan_layout_data_type, handle());
    return {type.name, type.configuration};
  }
  /// The codecs that are left to the host, in the order in which they encode. Level 0 is a stored
  /// object, and level shard_levels() is an innermost chunk.
  std::vector<Extension> codecs(std::size_t level) const {
    detail::require_index("level", detail::saturate(level), detail::saturate(shard_levels()) + 1);
    std::vector<Extension> out;
    for (std::size_t i = 0; i < zarrplan_layout_codec_count(handle(), level); ++i) {
      const auto codec = detail::get<zarrplan_extension>(zarrplan_layout_codec, handle(), level, i);
      out.push_back({codec.name, codec.configuration});
    }
    return out;
  }
};

}  // namespace zarrplan

#endif  // ZARRPLAN_LAYOUT_HPP

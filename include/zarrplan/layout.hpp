// What an array's metadata says.
#ifndef ZARRPLAN_LAYOUT_HPP
#define ZARRPLAN_LAYOUT_HPP

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "grid.hpp"

namespace zarrplan {

/// What an array's metadata says about addressing.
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
};

}  // namespace zarrplan

#endif  // ZARRPLAN_LAYOUT_HPP

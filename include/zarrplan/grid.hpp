// How an array is cut into chunks.
#ifndef ZARRPLAN_GRID_HPP
#define ZARRPLAN_GRID_HPP

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "span.hpp"

namespace zarrplan {

/// `count` chunks of size `edge` in a row.
struct EdgeRun {
  EdgeRun(Index size, Index repeats = 1) noexcept : edge(size), count(repeats) {}
  bool operator==(const EdgeRun& other) const noexcept {
    return edge == other.edge && count == other.count;
  }
  bool operator!=(const EdgeRun& other) const noexcept { return !(*this == other); }
  Index edge, count;
};

/// Where a chunk lies. Its data shape is clipped to the array; its codec shape is as stored.
struct ChunkSpec {
  std::vector<Index> start, data_shape, codec_shape;
};

class Grid : public detail::Handle<zarrplan_grid, zarrplan_grid_free> {
 public:
  using Handle::Handle;

  Grid(Indices shape, Indices chunk_shape) : Handle(regular(shape, chunk_shape)) {}

  /// Edges as metadata writes them: {{10, 20}, {{5, 4}, 2}} is [10, 20] by [5, 5, 5, 5, 2].
  static Grid rectilinear(Indices shape, const std::vector<std::vector<EdgeRun>>& edges) {
    detail::require_length("edges", edges.size(), shape.size());
    std::vector<std::size_t> run_counts;
    std::vector<Index> sizes, repeats;
    for (const auto& axis : edges) {
      run_counts.push_back(axis.size());
      for (const EdgeRun& run : axis) {
        sizes.push_back(run.edge);
        repeats.push_back(run.count);
      }
    }
    return make(zarrplan_grid_create_rectilinear, shape.size(), shape.data(), run_counts.data(),
                sizes.data(), repeats.data());
  }

  /// From Dask's `chunks`, whose sizes sum to each extent exactly.
  static Grid from_dask(Indices shape, const std::vector<std::vector<Index>>& chunks) {
    detail::require_length("chunks", chunks.size(), shape.size());
    const Joined sizes(chunks);
    return make(zarrplan_grid_create_dask, shape.size(), shape.data(), sizes.counts.data(),
                sizes.values.data());
  }
  /// Each extent is the sum of its axis's edges.
  static Grid from_edges(const std::vector<std::vector<Index>>& edges) {
    const Joined sizes(edges);
    return make(zarrplan_grid_create_from_edges, edges.size(), sizes.counts.data(),
                sizes.values.data());
  }

  /// Another shape. A varying axis that is too short gains one edge.
  [[nodiscard]] Grid resize(Indices shape) const {
    return make(zarrplan_grid_resize, handle(), shape.size(), shape.data());
  }
  /// Another shape, which the edges must cover.
  [[nodiscard]] Grid with_shape(Indices shape) const {
    return make(zarrplan_grid_with_shape, handle(), shape.size(), shape.data());
  }
  /// The same chunks, starting at other coordinates and chunk numbers.
  [[nodiscard]] Grid with_origin(Indices origin, Indices first_chunk = {}) const {
    return make(zarrplan_grid_with_origin, handle(), origin.size(), origin.data(),
                detail::optional_axes("first_chunk", first_chunk, origin.size()));
  }

  std::size_t rank() const noexcept { return zarrplan_grid_rank(handle()); }
  std::vector<Index> shape() const {
    return per_axis(rank(), zarrplan_grid_shape, detail::result, nullptr);
  }
  std::vector<Index> origin() const {
    return per_axis(rank(), zarrplan_grid_origin, detail::result, nullptr);
  }
  std::vector<Index> first_chunk() const {
    return per_axis(rank(), zarrplan_grid_origin, nullptr, detail::result);
  }
  /// The chunks that hold data: along each axis, and in all.
  std::vector<Index> chunk_counts() const {
    return per_axis(rank(), zarrplan_grid_shape, nullptr, detail::result);
  }
  Index chunk_count() const { return detail::get<Index>(zarrplan_grid_chunk_count, handle()); }
  /// Along each axis: those chunks, and any edges wholly past the extent.
  std::vector<Index> cell_counts() const {
    return per_axis(rank(), zarrplan_grid_cell_counts, detail::result);
  }
  /// Nothing unless the grid is regular.
  std::optional<std::vector<Index>> chunk_shape() const {
    if (!zarrplan_grid_is_regular(handle())) return std::nullopt;
    return per_axis(rank(), zarrplan_grid_chunk_shape, detail::result);
  }
  std::vector<EdgeRun> edge_runs(std::size_t axis) const {
    const auto count = detail::get<std::size_t>(zarrplan_grid_axis_runs, handle(), axis, nullptr,
                                                nullptr, std::size_t{0});
    std::vector<Index> edges(count), repeats(count);
    detail::get<std::size_t>(zarrplan_grid_axis_runs, handle(), axis, edges.data(), repeats.data(),
                             count);
    std::vector<EdgeRun> out;
    for (std::size_t i = 0; i < count; ++i) out.emplace_back(edges[i], repeats[i]);
    return out;
  }
  /// The chunk that holds a point.
  std::vector<Index> find_chunk(Indices point) const {
    return per_axis(point.size(), zarrplan_grid_find_chunk, point.data(), detail::result);
  }
  /// The chunk that holds each of some coordinates of one axis.
  std::vector<Index> find_chunks(std::size_t axis, Indices coordinates) const {
    return detail::values(coordinates.size(), zarrplan_grid_axis_find_chunks, handle(), axis,
                          coordinates.size(), coordinates.data(), detail::result);
  }
  ChunkSpec chunk_spec(Indices chunk) const {
    const std::vector<Index> room(chunk.size());
    ChunkSpec out{room, room, room};
    detail::call(zarrplan_grid_chunk_spec, handle(), chunk.size(), chunk.data(), out.start.data(),
                 out.data_shape.data(), out.codec_shape.data());
    return out;
  }

  bool operator==(const Grid& other) const noexcept {
    return zarrplan_grid_equal(handle(), other.handle()) != 0;
  }
  bool operator!=(const Grid& other) const noexcept { return !(*this == other); }
  std::string to_string() const { return detail::text(zarrplan_grid_to_text, handle()); }

 private:
  struct Joined {
    explicit Joined(const std::vector<std::vector<Index>>& axes) {
      for (const auto& axis : axes) {
        counts.push_back(axis.size());
        values.insert(values.end(), axis.begin(), axis.end());
      }
    }
    std::vector<std::size_t> counts;
    std::vector<Index> values;
  };

  template <class Function, class... Arguments>
  static Grid make(Function function, Arguments... arguments) {
    return Grid(detail::get<zarrplan_grid*>(function, arguments...));
  }
  static zarrplan_grid* regular(Indices shape, Indices chunk_shape) {
    detail::require_length("chunk_shape", chunk_shape.size(), shape.size());
    return detail::get<zarrplan_grid*>(zarrplan_grid_create, shape.size(), shape.data(),
                                       chunk_shape.data());
  }
};

}  // namespace zarrplan

template <>
struct std::hash<zarrplan::Grid> {
  std::size_t operator()(const zarrplan::Grid& grid) const noexcept {
    return static_cast<std::size_t>(zarrplan_grid_hash(grid.handle()));
  }
};

#endif  // ZARRPLAN_GRID_HPP

// Views of an array, and their algebra.
#ifndef ZARRPLAN_TRANSFORM_HPP
#define ZARRPLAN_TRANSFORM_HPP

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "grid.hpp"
#include "selector.hpp"

namespace zarrplan {

enum class MapKind : std::int32_t {
  constant = ZARRPLAN_MAP_CONSTANT,
  affine = ZARRPLAN_MAP_AFFINE,
  array = ZARRPLAN_MAP_ARRAY,
};

/// How a request cell gives its coordinate on one storage axis.
struct AxisMap {
  static AxisMap constant(Index offset) { return {MapKind::constant, offset}; }
  /// offset + stride * (the coordinate on request_axis)
  static AxisMap affine(std::size_t request_axis, Index offset = 0, Index stride = 1) {
    return {MapKind::affine, offset, stride, request_axis};
  }
  /// offset + stride * values[position], for values in C order. On each request axis, `shape` has
  /// the request's extent or 1.
  static AxisMap array(std::vector<Index> values, std::vector<Index> shape, Index offset = 0,
                       Index stride = 1) {
    return {MapKind::array, offset, stride, 0, std::move(values), std::move(shape)};
  }

  MapKind kind = MapKind::constant;
  Index offset = 0, stride = 0;
  std::size_t request_axis = 0;
  std::vector<Index> values{}, shape{};
};

/// The coordinates [origin, origin + shape).
struct BoundingBox {
  std::vector<Index> origin, shape;
};

struct Intersection;

/// A view of an array: a request domain, and a map from it to storage coordinates.
class Transform : public detail::Handle<zarrplan_transform, zarrplan_transform_free> {
 public:
  using Handle::Handle;

  /// The whole of [origin, origin + shape).
  static Transform identity(Indices shape, Indices origin = {}) {
    return make(zarrplan_transform_create, shape.size(),
                detail::optional_axes("origin", origin, shape.size()), shape.data());
  }
  /// The whole of a grid's array.
  static Transform over(const Grid& grid) { return identity(grid.shape(), grid.origin()); }
  /// Over the domain [origin, origin + shape), with a map for each storage axis.
  static Transform from_maps(Indices shape, const std::vector<AxisMap>& maps, Indices origin = {}) {
    std::vector<zarrplan_map> converted;
    for (const AxisMap& map : maps) {
      if (map.kind == MapKind::array) {
        detail::require_length("the shape of an array map", map.shape.size(), shape.size());
        Selector::require_cells(map.values.size(), map.shape);
      }
      converted.push_back({static_cast<std::int32_t>(map.kind), ZARRPLAN_DTYPE_INT64, map.offset,
                           map.stride, map.request_axis, map.values.data(), map.shape.data(),
                           nullptr});
    }
    return make(zarrplan_transform_create_from_maps, shape.size(),
                detail::optional_axes("origin", origin, shape.size()), shape.data(),
                converted.size(), converted.data());
  }
  /// From an ndsel message or TensorStore's IndexTransform JSON.
  static Transform from_json(std::string_view json) {
    return make(zarrplan_transform_from_json, json.data(), json.size());
  }
  std::string to_json() const { return detail::text(zarrplan_transform_to_json, handle()); }

  /// select({Slice{10, 50}, Slice{{}, {}, -3}, {4, 1, 7}, ellipsis, newaxis})
  [[nodiscard]] Transform select(std::initializer_list<Selector> selectors, Mode mode = Mode::numpy,
                                 Dialect dialect = Dialect::positions) const {
    return select_values(selectors, flags(mode, dialect));
  }
  [[nodiscard]] Transform select(const std::vector<Selector>& selectors, Mode mode = Mode::numpy,
                                 Dialect dialect = Dialect::positions) const {
    return select_values(selectors, flags(mode, dialect));
  }
  /// select("10:50, ::-3, [4, 1, 7], ..., None")
  [[nodiscard]] Transform select(std::string_view text, Mode mode = Mode::numpy,
                                 Dialect dialect = Dialect::positions) const {
    return make(zarrplan_transform_select_text, handle(), text.data(), text.size(),
                flags(mode, dialect));
  }
  /// A hyperslab: cell i of an axis is the literal coordinate start + i * step, for i < count.
  [[nodiscard]] Transform slice(Indices start, Indices count, Indices step = {}) const {
    detail::require_length("count", count.size(), start.size());
    return make(zarrplan_transform_slice, handle(), start.size(), start.data(), count.data(),
                detail::optional_axes("step", step, start.size()));
  }
  /// HDF5's hyperslab: cell i * block + j of an axis is the literal coordinate
  /// start + i * step + j, for i < count and j < block.
  [[nodiscard]] Transform blocks(Indices start, Indices count, Indices step, Indices block) const {
    detail::require_length("count", count.size(), start.size());
    return make(zarrplan_transform_blocks, handle(), start.size(), start.data(), count.data(),
                detail::optional_axes("step", step, start.size()),
                detail::optional_axes("block", block, start.size()));
  }
  /// Adds `shift` to every storage coordinate.
  [[nodiscard]] Transform translate(Indices shift) const {
    return make(zarrplan_transform_translate, handle(), shift.size(), shift.data());
  }
  /// Adds `shift` to every request coordinate. Each cell keeps its place in storage.
  [[nodiscard]] Transform translate_domain_by(Indices shift) const {
    return make(zarrplan_transform_translate_domain_by, handle(), shift.size(), shift.data());
  }
  /// Moves the request's origin. Each cell keeps its place in storage.
  [[nodiscard]] Transform translate_domain_to(Indices origin) const {
    return make(zarrplan_transform_translate_domain_to, handle(), origin.size(), origin.data());
  }
  /// New request axis i is old axis order[i].
  [[nodiscard]] Transform permute(Indices order) const {
    return make(zarrplan_transform_permute, handle(), order.size(), order.data());
  }
  /// Applies `inner`, and then this transform.
  [[nodiscard]] Transform compose(const Transform& inner) const {
    return make(zarrplan_transform_compose, handle(), inner.handle());
  }
  [[nodiscard]] Transform invert() const { return make(zarrplan_transform_invert, handle()); }
  /// The storage coordinates of a request cell.
  std::vector<Index> apply(Indices point) const {
    return detail::values(storage_rank(), zarrplan_transform_apply, handle(), std::size_t{1},
                          point.size(), point.data(), storage_rank(), detail::result);
  }
  /// The request cells that lie in the box [origin, origin + shape) of storage, if any do.
  std::optional<Intersection> intersect(Indices box_origin, Indices box_shape) const;
  /// The smallest box of storage that holds every selected cell: zeros for an empty request.
  BoundingBox bounding_box() const {
    BoundingBox out{std::vector<Index>(storage_rank()), std::vector<Index>(storage_rank())};
    detail::call(zarrplan_transform_bounding_box, handle(), storage_rank(), out.origin.data(),
                 out.shape.data());
    return out;
  }
  AxisMap map(std::size_t storage_axis) const {
    const auto fields = detail::get<zarrplan_map>(zarrplan_transform_map, handle(), storage_axis);
    AxisMap out{MapKind{fields.kind}, fields.offset, fields.stride, fields.request_axis};
    if (out.kind != MapKind::array) return out;
    out.shape.assign(fields.shape, fields.shape + request_rank());
    Index cells = 1;
    for (const Index extent : out.shape) cells *= extent;
    const std::size_t count = detail::to_size("an index array", cells);
    out.values = detail::values(count, zarrplan_transform_index_array, handle(), storage_axis,
                                detail::result, count);
    return out;
  }

  std::size_t request_rank() const noexcept { return zarrplan_transform_request_rank(handle()); }
  std::size_t storage_rank() const noexcept { return zarrplan_transform_storage_rank(handle()); }
  std::vector<Index> origin() const {
    return per_axis(request_rank(), zarrplan_transform_domain, detail::result, nullptr);
  }
  std::vector<Index> shape() const {
    return per_axis(request_rank(), zarrplan_transform_domain, nullptr, detail::result);
  }

  /// Whether both have one domain and map each cell to the same place.
  bool operator==(const Transform& other) const noexcept {
    return zarrplan_transform_equal(handle(), other.handle()) != 0;
  }
  bool operator!=(const Transform& other) const noexcept { return !(*this == other); }
  std::string to_string() const { return detail::text(zarrplan_transform_to_text, handle()); }

 private:
  template <class Function, class... Arguments>
  static Transform make(Function function, Arguments... arguments) {
    return Transform(detail::get<zarrplan_transform*>(function, arguments...));
  }
  static std::uint32_t flags(Mode mode, Dialect dialect) noexcept {
    return static_cast<std::uint32_t>(mode) | static_cast<std::uint32_t>(dialect);
  }
  Transform select_values(Span<const Selector> selectors, std::uint32_t select_flags) const {
    std::vector<zarrplan_selector> converted;
    converted.reserve(selectors.size());
    for (const Selector& selector : selectors) converted.push_back(selector.to_c());
    return make(zarrplan_transform_select, handle(), converted.size(), converted.data(),
                select_flags);
  }
};

/// Some cells of a request, as two transforms over one domain.
struct Intersection {
  Transform to_storage, to_positions;
};

namespace detail {

/// Takes ownership of two handles, and loses neither if that throws.
inline std::pair<Transform, Transform> own_both(zarrplan_transform* first,
                                                zarrplan_transform* second) {
  std::unique_ptr<zarrplan_transform, void (*)(zarrplan_transform*)> waiting(
      second, zarrplan_transform_free);
  const Transform owned(first);
  return {owned, Transform(waiting.release())};
}

}  // namespace detail

inline std::optional<Intersection> Transform::intersect(Indices box_origin,
                                                        Indices box_shape) const {
  detail::require_length("origin", box_origin.size(), box_shape.size());
  zarrplan_transform *restricted = nullptr, *positions = nullptr;
  detail::call(zarrplan_transform_intersect, handle(), box_shape.size(), box_origin.data(),
               box_shape.data(), &restricted, &positions);
  if (!restricted) return std::nullopt;
  const auto both = detail::own_both(restricted, positions);
  return Intersection{both.first, both.second};
}

}  // namespace zarrplan

#endif  // ZARRPLAN_TRANSFORM_HPP

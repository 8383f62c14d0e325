// Views of an array, and their algebra.
#ifndef ZARRPLAN_TRANSFORM_HPP
#define ZARRPLAN_TRANSFORM_HPP

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "grid.hpp"
#include "selector.hpp"

namespace zarrplan {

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
  /// Adds `shift` to every storage coordinate.
  [[nodiscard]] Transform translate(Indices shift) const {
    return make(zarrplan_transform_translate, handle(), shift.size(), shift.data());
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

}  // namespace zarrplan

#endif  // ZARRPLAN_TRANSFORM_HPP

// The C++ types of an array's items, and the memory that holds them.
#ifndef ZARRPLAN_ELEMENT_HPP
#define ZARRPLAN_ELEMENT_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "span.hpp"

namespace zarrplan {

/// name() is the Zarr v3 data type whose items are T. Specialise it for a type of your own:
///
///     template <>
///     struct zarrplan::DataTypeOf<Half> { static std::string name() { return "float16"; } };
template <class T, class = void>
struct DataTypeOf {
  static_assert(std::is_arithmetic_v<T>, "specialise zarrplan::DataTypeOf for this element type");

  static std::string name() {
    if (std::is_same_v<T, bool>) return "bool";
    const char* kind = std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
    return kind + std::to_string(8 * sizeof(T));
  }
};

/// std::complex, known by its members to spare every program that header.
template <class T>
struct DataTypeOf<T,
                  std::enable_if_t<std::is_floating_point_v<decltype(std::declval<T>().imag())>>> {
  static std::string name() { return "complex" + std::to_string(8 * sizeof(T)); }
};

/// The caller's memory as an array of any layout. Like std::mdspan, it owns no elements.
template <class T>
struct StridedSpan {
  /// `element` is (0, ..., 0), and the strides count elements, with any sign (none: C order).
  StridedSpan(T* element, std::vector<Index> extents, std::vector<Index> element_strides = {})
      : first(element), shape(std::move(extents)), strides(std::move(element_strides)) {}

  T* first;
  std::vector<Index> shape, strides;
};

namespace detail {

inline std::string shape_text(Indices shape) {
  std::string out;
  for (const Index extent : shape) out += (out.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + out + ")";
}

/// Refuses a shape whose items could not all be in memory.
inline std::size_t cell_count(Indices shape, std::size_t item_size) {
  if (std::count(shape.begin(), shape.end(), 0) != 0) return 0;
  Index cells = 1;
  for (const Index extent : shape) {
    if (extent > saturate(PTRDIFF_MAX) / saturate(item_size) / cells) {
      throw Error(Status::overflow, "the shape " + shape_text(shape) + " cannot be in memory");
    }
    cells *= extent;
  }
  return static_cast<std::size_t>(cells);
}

/// A StridedSpan's layout in the bytes that the C interface counts.
struct ByteLayout {
  ByteLayout(Indices shape, Indices element_strides, std::size_t item_size) {
    if (!optional_axes("strides", element_strides, shape.size())) {
      size = cell_count(shape, item_size) * item_size;
      return;
    }
    const bool empty = std::count(shape.begin(), shape.end(), 0) != 0;
    const Index item = saturate(item_size), most = saturate(PTRDIFF_MAX);
    Index reach = empty ? 0 : item;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Index stride = element_strides.data()[axis], last = empty ? 0 : shape.data()[axis] - 1;
      const Index limit = (most - reach) / item / std::max<Index>(last, 1);
      if (stride < -limit || stride > limit) {
        throw Error(Status::overflow, "the stride " + std::to_string(stride) + " of axis " +
                                          std::to_string(axis) + " reaches past all memory");
      }
      strides.push_back(stride * item);
      reach += std::abs(stride) * item * last;
      if (stride < 0) offset -= stride * item * last;
    }
    size = static_cast<std::size_t>(reach);
  }

  /// From the lowest address to element (0, ..., 0).
  Index offset = 0;
  /// From the lowest address to the end of the highest element.
  std::size_t size = 0;
  std::vector<Index> strides;
};

}  // namespace detail

}  // namespace zarrplan

#endif  // ZARRPLAN_ELEMENT_HPP

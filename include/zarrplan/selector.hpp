// The items of a selection.
#ifndef ZARRPLAN_SELECTOR_HPP
#define ZARRPLAN_SELECTOR_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "span.hpp"

namespace zarrplan {

/// Python's start:stop:step, with {} for a part left out. Slice{} is a whole axis.
class Slice {
 public:
  class Part {
   public:
    constexpr Part() noexcept = default;
    constexpr Part(std::nullopt_t) noexcept {}
    // The lowest value stands for "left out" in C; the next one up clamps the same way.
    template <class Integer, detail::IfInteger<Integer> = 0>
    constexpr Part(Integer value) noexcept
        : value_(std::max<Index>(detail::saturate(value), ZARRPLAN_NONE + 1)) {}
    template <class Integer>
    constexpr Part(std::optional<Integer> value) noexcept : Part(value ? Part(*value) : Part()) {}

   private:
    friend class Slice;
    Index value_ = ZARRPLAN_NONE;
  };

  constexpr Slice() noexcept = default;
  constexpr Slice(Part start, Part stop) noexcept : start_(start.value_), stop_(stop.value_) {}
  constexpr Slice(Part start, Part stop, Part step) noexcept
      : start_(start.value_), stop_(stop.value_), step_(step.value_) {}

 private:
  friend class Selector;
  Index start_ = ZARRPLAN_NONE, stop_ = ZARRPLAN_NONE, step_ = ZARRPLAN_NONE;
};

inline constexpr Slice all{};
inline constexpr struct Ellipsis {} ellipsis{};
inline constexpr struct NewAxis {} newaxis{};

/// One item of a selection: an integer, a Slice, ellipsis, newaxis, or an array. An array of
/// integers indexes one axis; an array of bool is a mask over as many axes as it has.
class Selector {
 public:
  template <class Integer, detail::IfInteger<Integer> = 0>
  Selector(Integer index) noexcept {
    fields_.kind = ZARRPLAN_SELECTOR_INDEX;
    fields_.start = detail::saturate(index);
  }
  Selector(Slice slice) noexcept {
    fields_.kind = ZARRPLAN_SELECTOR_SLICE;
    fields_.start = slice.start_;
    fields_.stop = slice.stop_;
    fields_.step = slice.step_;
  }
  Selector(Ellipsis) noexcept { fields_.kind = ZARRPLAN_SELECTOR_ELLIPSIS; }
  Selector(NewAxis) noexcept { fields_.kind = ZARRPLAN_SELECTOR_NEWAXIS; }
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Selector(std::initializer_list<T> values) : Selector(std::vector<T>(values)) {}
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Selector(std::vector<T> values) {
    const Index length = detail::saturate(values.size());
    *this = array(std::move(values), {length});
  }

  /// An array of any shape, in C order. The selector keeps the values: move them in to save a copy.
  template <class T = Index>
  static Selector array(std::vector<T> values, Indices shape) {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    require_cells(values.size(), shape);
    std::shared_ptr<std::vector<Stored>> kept;
    if constexpr (std::is_same_v<T, bool>) {
      kept = std::make_shared<std::vector<Stored>>(values.begin(), values.end());
    } else {
      kept = std::make_shared<std::vector<Stored>>(std::move(values));
    }
    Selector out(dtype<T>(), kept->data(), shape, {});
    out.values_ = std::move(kept);
    return out;
  }

  /// The caller's array, not copied, which must live until the selection has been applied. `data`
  /// is element (0, ..., 0), and the strides are in bytes (none: C order).
  template <class T>
  static Selector view(const T* data, Indices shape, Indices byte_strides = {}) {
    return Selector(dtype<T>(), data, shape, byte_strides);
  }

  /// An array of one-byte values, read as a mask that is true where they are not 0.
  static Selector mask(Selector bytes) {
    std::int32_t& type = bytes.fields_.dtype;
    if (type != dtype<bool>() && type != dtype<std::int8_t>() && type != dtype<std::uint8_t>()) {
      throw Error(Status::invalid_argument, "a mask must be made from an array of one-byte values");
    }
    type = ZARRPLAN_DTYPE_BOOL;
    return bytes;
  }

  /// An integer array of shape (..., k), read as coordinates on k adjacent axes.
  static Selector points(Selector coordinates) {
    if (coordinates.fields_.kind != ZARRPLAN_SELECTOR_ARRAY) {
      throw Error(Status::invalid_argument, "points must be made from an array");
    }
    coordinates.fields_.kind = ZARRPLAN_SELECTOR_POINTS;
    return coordinates;
  }

  /// The slice start:stop of one axis.
  struct Range {
    Index start, stop;
  };

  /// The cells of these ranges, one range after another. It selects as the array of those cells
  /// would, at a cost that follows the number of ranges.
  static Selector ranges(const std::vector<Range>& list) {
    std::vector<Index> ends;
    ends.reserve(2 * list.size());
    for (const Range& range : list) ends.insert(ends.end(), {range.start, range.stop});
    Selector out = array(std::move(ends), {detail::saturate(list.size()), 2});
    out.fields_.kind = ZARRPLAN_SELECTOR_RANGES;
    return out;
  }

  /// The caller's mask of packed bits, least significant first, borrowed as by `view`. Element
  /// (0, ..., 0) is bit `first_bit` from `data`, and the strides are in bits (none: C order).
  static Selector bits(const void* data, Indices shape, Index first_bit = 0,
                       Indices bit_strides = {}) {
    Selector out(ZARRPLAN_DTYPE_BIT, data, shape, bit_strides);
    out.fields_.start = first_bit;
    return out;
  }

  // No moves: they would leave a selector that still points at values which it does not keep.
  Selector(const Selector&) = default;
  Selector& operator=(const Selector&) = default;

 private:
  friend class Transform;

  Selector(std::int32_t type, const void* data, Indices shape, Indices strides)
      : shape_(shape.begin(), shape.end()), strides_(strides.begin(), strides.end()) {
    fields_.kind = ZARRPLAN_SELECTOR_ARRAY;
    fields_.dtype = type;
    fields_.data = data;
  }

  template <class T>
  static constexpr std::int32_t dtype() noexcept {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 8, "an index array holds integers or bool");
    constexpr bool sign = std::is_signed_v<T>;
    if (std::is_same_v<T, bool>) return ZARRPLAN_DTYPE_BOOL;
    if (sizeof(T) == 1) return sign ? ZARRPLAN_DTYPE_INT8 : ZARRPLAN_DTYPE_UINT8;
    if (sizeof(T) == 2) return sign ? ZARRPLAN_DTYPE_INT16 : ZARRPLAN_DTYPE_UINT16;
    if (sizeof(T) == 4) return sign ? ZARRPLAN_DTYPE_INT32 : ZARRPLAN_DTYPE_UINT32;
    return sign ? ZARRPLAN_DTYPE_INT64 : ZARRPLAN_DTYPE_UINT64;
  }

  static void require_cells(std::size_t count, Indices shape) {
    // Exact for any count that fits in memory, and it cannot wrap as an integer would.
    double cells = std::count(shape.begin(), shape.end(), 0) == 0 ? 1 : 0;
    for (const Index extent : shape) cells *= static_cast<double>(extent);
    if (cells < static_cast<double>(count) || cells > static_cast<double>(count)) {
      throw Error(Status::shape_mismatch,
                  "the shape of an index array does not hold its " + std::to_string(count) +
                      " values");
    }
  }

  zarrplan_selector to_c() const {
    zarrplan_selector out = fields_;
    out.rank = shape_.size();
    out.shape = shape_.data();
    const char* argument = fields_.dtype == ZARRPLAN_DTYPE_BIT ? "bit_strides" : "byte_strides";
    out.strides = detail::optional_axes(argument, strides_, shape_.size());
    return out;
  }

  zarrplan_selector fields_{};
  std::vector<Index> shape_, strides_;
  std::shared_ptr<const void> values_;
};

/// How index arrays combine: as in NumPy's a[...], as in oindex, or as in TensorStore's vindex.
enum class Mode : std::uint32_t {
  numpy = ZARRPLAN_SELECT_NUMPY,
  outer = ZARRPLAN_SELECT_OUTER,
  vectorized = ZARRPLAN_SELECT_VECTORIZED,
};

/// NumPy's positions, which wrap and clamp, or TensorStore's literal coordinates, which do not.
enum class Dialect : std::uint32_t { positions = 0, literal = ZARRPLAN_SELECT_LITERAL };

}  // namespace zarrplan

#endif  // ZARRPLAN_SELECTOR_HPP

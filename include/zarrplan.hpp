// zarrplan for C++17: which chunks does a selection touch, and which cells of each?
//
// zarrplan.h documents the behaviour; this header adds ownership, exceptions and ranges.
//
// Grids, layouts, transforms, partitions, tables, rows, columns, copiers and shards are immutable
// values. They are cheap to copy, may be shared between threads, and keep alive whatever they
// need, so each may outlive the object that it came from. Span and Buffer only pass arguments.
// A failure throws zarrplan::Error.
#ifndef ZARRPLAN_HPP
#define ZARRPLAN_HPP

#if __cplusplus < 201703L && (!defined(_MSVC_LANG) || _MSVC_LANG < 201703L)
#error "zarrplan.hpp needs C++17: compile with -std=c++17, or set CMAKE_CXX_STANDARD to 17"
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "zarrplan.h"

namespace zarrplan {

using Index = std::int64_t;

// ---- Errors ----

enum class Status : zarrplan_status {
  invalid_argument = ZARRPLAN_ERROR_INVALID_ARGUMENT,
  out_of_bounds = ZARRPLAN_ERROR_OUT_OF_BOUNDS,
  shape_mismatch = ZARRPLAN_ERROR_SHAPE_MISMATCH,
  overflow = ZARRPLAN_ERROR_OVERFLOW,
  limit = ZARRPLAN_ERROR_LIMIT,
  out_of_memory = ZARRPLAN_ERROR_OUT_OF_MEMORY,
  parse = ZARRPLAN_ERROR_PARSE,
  unsupported = ZARRPLAN_ERROR_UNSUPPORTED,
  internal = ZARRPLAN_ERROR_INTERNAL,
};

/// Such as "OUT_OF_BOUNDS".
inline std::string_view name(Status status) noexcept {
  return zarrplan_status_name(static_cast<zarrplan_status>(status));
}

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message, int axis = -1, Index value = 0, Index lower = 0,
        Index upper = 0)
      : std::runtime_error(message),
        status_(status), axis_(axis), value_(value), lower_(lower), upper_(upper) {}

  Status status() const noexcept { return status_; }
  /// The axis at fault, or -1.
  int axis() const noexcept { return axis_; }
  /// For Status::out_of_bounds, the value as given and the valid range [lower, upper).
  Index value() const noexcept { return value_; }
  Index lower() const noexcept { return lower_; }
  Index upper() const noexcept { return upper_; }

 private:
  Status status_;
  int axis_;
  Index value_, lower_, upper_;
};

/// The version of the library that is loaded, as "major.minor.patch".
inline std::string_view version() noexcept { return zarrplan_version(); }

namespace detail {

inline bool require_compatible_library() {
  char* rest = nullptr;
  const long major = std::strtol(zarrplan_version(), &rest, 10);
  const long minor = std::strtol(rest + 1, &rest, 10);
  const long patch = std::strtol(rest + 1, &rest, 10);
  const std::pair<long, long> oldest(ZARRPLAN_VERSION_MINOR, ZARRPLAN_VERSION_PATCH);
  if (major == ZARRPLAN_VERSION_MAJOR && std::pair(minor, patch) >= oldest) return true;
  throw Error(Status::unsupported,
              "this program was compiled for zarrplan " ZARRPLAN_VERSION " but loaded zarrplan " +
                  std::string(version()) + ": install " ZARRPLAN_VERSION " or a later " +
                  std::to_string(ZARRPLAN_VERSION_MAJOR) +
                  ".x and put it first on the library path, or recompile against the loaded one");
}

inline void check_library() {
  [[maybe_unused]] static const bool checked = require_compatible_library();
}

/// Calls a C function with an error struct added, and throws what it reports.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  check_library();
  zarrplan_error error;
  if (function(arguments..., &error) != ZARRPLAN_OK) {
    throw Error(Status{error.status}, error.message, error.axis, error.value, error.lower,
                error.upper);
  }
}

/// The same for a function whose last output is one T.
template <class T, class Function, class... Arguments>
T get(Function function, Arguments... arguments) {
  T out{};
  call(function, arguments..., &out);
  return out;
}

/// Stands for the array that `values` returns.
inline constexpr struct Result {} result{};
inline Index* substitute(Result, Index* array) noexcept { return array; }
template <class Argument>
Argument substitute(Argument argument, Index*) noexcept { return argument; }

/// The same for a function that writes `count` integers to its argument `result`.
template <class Function, class... Arguments>
std::vector<Index> values(std::size_t count, Function function, Arguments... arguments) {
  std::vector<Index> out(count);
  call(function, substitute(arguments, out.data())...);
  return out;
}

/// The same for a function that writes text as snprintf does.
template <class Function, class... Arguments>
std::string text(Function function, Arguments... arguments) {
  char buffer[128];
  const auto length = get<std::size_t>(function, arguments..., +buffer, sizeof buffer);
  if (length < sizeof buffer) return std::string(buffer, length);
  std::string whole(length, '\0');
  get<std::size_t>(function, arguments..., whole.data(), length + 1);
  return whole;
}

inline void require_length(const char* name, std::size_t length, std::size_t expected) {
  if (length == expected) return;
  throw Error(Status::shape_mismatch, std::string(name) + " has length " + std::to_string(length) +
                                          ", not " + std::to_string(expected));
}

inline void require_index(const char* name, Index value, Index upper) {
  if (value >= 0 && value < upper) return;
  throw Error(Status::out_of_bounds,
              std::string(name) + " " + std::to_string(value) + " is outside [0, " +
                  std::to_string(upper) + ")",
              -1, value, 0, upper);
}

inline void require_range(Index first, Index last, Index upper) {
  if (first >= 0 && first <= last && last <= upper) return;
  throw Error(Status::out_of_bounds,
              "[" + std::to_string(first) + ", " + std::to_string(last) +
                  ") is not a range within [0, " + std::to_string(upper) + ")",
              -1, first < 0 || first > upper ? first : last, 0, upper);
}

/// As the library does, so that a huge unsigned value is refused rather than read as negative.
template <class Integer>
constexpr Index saturate(Integer value) noexcept {
  if constexpr (std::is_unsigned_v<Integer>) {
    return static_cast<Index>(std::min<std::uint64_t>(value, INT64_MAX));
  } else {
    return value;
  }
}

template <class T>
using IfInteger = std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int>;

template <class Container>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Container&>()))>;

/// Shares ownership of one C handle.
template <class T, void (*Free)(T*)>
class Handle {
 public:
  /// Takes ownership of a handle from the C interface.
  explicit Handle(T* owned) : handle_(owned, Free) {}
  // No moves, so that the handle and what was read from it stay valid in every object.
  Handle(const Handle&) = default;
  Handle& operator=(const Handle&) = default;
  /// For calls to the C interface. Valid while this object or a copy of it lives.
  const T* handle() const noexcept { return handle_.get(); }

 protected:
  /// Calls a C function whose first inputs are the handle and its rank.
  template <class Function, class... Arguments>
  std::vector<Index> per_axis(std::size_t rank, Function function, Arguments... arguments) const {
    return values(rank, function, handle(), rank, arguments...);
  }

  std::shared_ptr<const T> handle_;
};

}  // namespace detail

// ---- Arguments and results ----

/// An argument of contiguous values: a vector, array, span or column, a braced list, or a pointer
/// and a count. Like std::span, it owns nothing.
template <class T>
class Span {
 public:
  Span() = default;
  Span(T* data, std::size_t size) noexcept : data_(data), size_(size) {}
  template <class U = T, std::enable_if_t<std::is_const_v<U>, int> = 0>
  Span(std::initializer_list<std::remove_const_t<T>> list) noexcept
      : Span(std::data(list), list.size()) {}
  template <class Container,
            std::enable_if_t<std::is_convertible_v<detail::ElementOf<Container> (*)[], T (*)[]>,
                             int> = 0>
  Span(Container&& values) : Span(std::data(values), std::size(values)) {}

  T* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }
  T* begin() const noexcept { return data_; }
  T* end() const noexcept { return data_ + size_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// One value per axis.
using Indices = Span<const Index>;

/// An argument of bytes: any contiguous container of plain values, or a pointer and a byte count.
template <class Void>
class BasicBuffer {
 public:
  BasicBuffer(Void* data, std::size_t bytes) noexcept : data_(data), bytes_(bytes) {}
  template <class Container, class Element = detail::ElementOf<Container>,
            std::enable_if_t<std::is_trivially_copyable_v<Element> &&
                                 std::is_convertible_v<Element*, Void*>,
                             int> = 0>
  BasicBuffer(Container&& values)
      : BasicBuffer(std::data(values), std::size(values) * sizeof(Element)) {}

  Void* data() const noexcept { return data_; }
  std::size_t bytes() const noexcept { return bytes_; }

 private:
  Void* data_;
  std::size_t bytes_;
};
using Buffer = BasicBuffer<void>;
using ConstBuffer = BasicBuffer<const void>;

/// length() x width() read-only values in C order, as a span that keeps its memory alive.
template <class T = Index>
class Column {
 public:
  using value_type = T;
  using const_iterator = const T*;

  Column() = default;
  /// Values that stay valid while `owner` lives.
  Column(std::shared_ptr<const void> owner, const T* data, std::size_t length,
         std::size_t width = 1) noexcept
      : owner_(std::move(owner)), data_(data), length_(length), width_(width) {}
  // No moves: they would leave a column that still points at values which it does not keep.
  Column(const Column&) = default;
  Column& operator=(const Column&) = default;

  std::size_t length() const noexcept { return length_; }
  std::size_t width() const noexcept { return width_; }
  std::size_t size() const noexcept { return length_ * width_; }
  bool empty() const noexcept { return size() == 0; }
  const T* data() const noexcept { return data_; }
  const T* begin() const noexcept { return data_; }
  const T* end() const noexcept { return data_ + size(); }

  /// Unchecked, as in std::span.
  T operator[](std::size_t i) const noexcept { return data_[i]; }
  T operator()(std::size_t i, std::size_t j) const noexcept { return data_[i * width_ + j]; }

  /// Checked.
  T at(std::size_t i, std::size_t j = 0) const {
    detail::require_index("entry", detail::saturate(i), detail::saturate(length_));
    detail::require_index("component", detail::saturate(j), detail::saturate(width_));
    return (*this)(i, j);
  }
  /// Entries [first, last), such as those between two values of Table::pointer().
  Column slice(Index first, Index last) const {
    detail::require_range(first, last, detail::saturate(length_));
    return Column(owner_, data_ + static_cast<std::size_t>(first) * width_,
                  static_cast<std::size_t>(last - first), width_);
  }

 private:
  std::shared_ptr<const void> owner_;
  const T* data_ = nullptr;
  std::size_t length_ = 0, width_ = 0;
};

namespace detail {

/// An optional argument, of which the C interface takes NULL to mean the default.
inline const Index* optional_axes(const char* name, Indices values, std::size_t rank) {
  if (values.size() == 0) return nullptr;
  require_length(name, values.size(), rank);
  return values.data();
}

}  // namespace detail

// ---- Grids and array metadata ----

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

// ---- Selections ----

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
    out.strides = detail::optional_axes("byte_strides", strides_, shape_.size());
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

// ---- Partitions ----

class Table;
class Row;
class Rows;

/// A selection resolved against a grid: a table per group of axes, and a row per touched chunk.
class Partition : public detail::Handle<zarrplan_partition, zarrplan_partition_free> {
 public:
  using Handle::Handle;

  Partition(const Transform& selection, const Grid& grid) : Handle(resolve(selection, grid)) {}

  /// The partition of Transform::slice over the whole grid, in one call.
  static Partition from_slice(const Grid& grid, Indices start, Indices count, Indices step = {}) {
    detail::require_length("count", count.size(), start.size());
    return Partition(detail::get<zarrplan_partition*>(
        zarrplan_partition_from_slice, grid.handle(), start.size(), start.data(), count.data(),
        detail::optional_axes("step", step, start.size())));
  }

  Rows rows() const;
  std::vector<Table> tables() const;

  std::size_t storage_rank() const noexcept { return zarrplan_partition_storage_rank(handle()); }
  std::size_t request_rank() const noexcept { return zarrplan_partition_request_rank(handle()); }
  std::vector<Index> request_shape() const {
    return per_axis(request_rank(), zarrplan_partition_domain, nullptr, detail::result);
  }

 private:
  friend class Table;

  static zarrplan_partition* resolve(const Transform& selection, const Grid& grid) {
    const std::unique_ptr<zarrplan_plan, decltype(&zarrplan_plan_free)> plan(
        detail::get<zarrplan_plan*>(zarrplan_plan_create, selection.handle(), grid.handle()),
        zarrplan_plan_free);
    return detail::get<zarrplan_partition*>(zarrplan_plan_partition, plan.get());
  }
};

enum class TableKind : std::int32_t {
  strided = ZARRPLAN_TABLE_STRIDED,
  indexed = ZARRPLAN_TABLE_INDEXED,
  joint = ZARRPLAN_TABLE_JOINT,
};

enum class Coverage : std::uint8_t {
  partial = ZARRPLAN_COVERAGE_PARTIAL,    ///< some data cell of the chunk is not selected
  full = ZARRPLAN_COVERAGE_FULL,          ///< every data cell, exactly once
  repeated = ZARRPLAN_COVERAGE_REPEATED,  ///< every data cell, some more than once
};

namespace detail {

/// The columns that a Table, Rows and a Row have in common, with a value per storage axis.
template <class Source>
class ChunkColumns {
 public:
  /// The chunk's coordinates in the grid.
  auto chunk() const { return read(ZARRPLAN_COLUMN_CHUNK); }
  auto chunk_start() const { return read(ZARRPLAN_COLUMN_CHUNK_START); }
  /// The chunk's shape, clipped to the array.
  auto chunk_extent() const { return read(ZARRPLAN_COLUMN_CHUNK_EXTENT); }
  /// The chunk's shape as stored.
  auto codec_extent() const { return read(ZARRPLAN_COLUMN_CODEC_EXTENT); }
  /// For strided tables only: `extent` cells, from `local_start` in the chunk and from position
  /// `origin` in the request.
  auto local_start() const { return read(ZARRPLAN_COLUMN_LOCAL_START); }
  auto extent() const { return read(ZARRPLAN_COLUMN_EXTENT); }
  auto origin() const { return read(ZARRPLAN_COLUMN_ORIGIN); }

 private:
  auto read(std::int32_t id) const { return static_cast<const Source&>(*this).column(id); }
};

inline std::vector<Index> read_rows(const Partition& partition, std::int32_t column, Index first,
                                    std::size_t count) {
  const std::size_t rank = partition.storage_rank();
  if (rank != 0 && count > std::vector<Index>().max_size() / rank) {
    throw Error(Status::limit, std::to_string(count) + " rows are too many to read at once");
  }
  return values(count * rank, zarrplan_partition_rows, partition.handle(), column, first, count,
                result, count * rank);
}

}  // namespace detail

/// One group of storage axes, resolved. Its columns are the library's own memory, not copies.
class Table : public detail::ChunkColumns<Table> {
 public:
  TableKind kind() const noexcept { return TableKind{fields_.kind}; }
  Index row_count() const noexcept { return fields_.rows; }
  Column<> storage_axes() const { return keep(fields_.storage_axes, fields_.storage_rank); }
  /// For each of those axes, storage = offset + stride * index.
  Column<> offsets() const { return keep(fields_.offsets, fields_.storage_rank); }
  Column<> strides() const { return keep(fields_.strides, fields_.storage_rank); }
  Column<> request_axes() const { return keep(fields_.request_axes, fields_.request_rank); }
  Column<> request_shape() const { return keep(fields_.request_shape, fields_.request_rank); }

  /// Whether the row selects each data cell of its chunk, on the table's axes, exactly once.
  Column<bool> full() const { return column<bool>(ZARRPLAN_COLUMN_FULL); }

  /// For indexed and joint tables only: row r owns entries [pointer[r], pointer[r + 1]) of the
  /// columns below.
  Column<> pointer() const { return column(ZARRPLAN_COLUMN_POINTER); }
  Column<> index() const { return column(ZARRPLAN_COLUMN_INDEX); }
  Column<> local() const { return column(ZARRPLAN_COLUMN_LOCAL); }
  Column<> positions() const { return column(ZARRPLAN_COLUMN_POSITIONS); }
  Column<> block_coordinates() const { return column(ZARRPLAN_COLUMN_BLOCK_COORDINATES); }

 private:
  friend class Partition;
  friend class detail::ChunkColumns<Table>;

  Table(const Partition& partition, std::size_t number)
      : partition_(partition),
        number_(number),
        fields_(detail::get<zarrplan_table>(zarrplan_partition_table, partition.handle(), number)) {
  }
  template <class T>
  Column<T> keep(const T* data, std::size_t length, std::size_t width = 1) const {
    return Column<T>(partition_.handle_, data, length, width);
  }
  template <class T = Index>
  Column<T> column(std::int32_t id) const {
    const auto out =
        detail::get<zarrplan_column>(zarrplan_partition_column, partition_.handle(), number_, id);
    return keep(static_cast<const T*>(out.data), out.length, out.width);
  }

  Partition partition_;
  std::size_t number_;
  zarrplan_table fields_;
};

/// One touched chunk. Its columns are vectors with a value per storage axis.
class Row : public detail::ChunkColumns<Row> {
 public:
  const Partition& partition() const& noexcept { return partition_; }
  Partition partition() const&& noexcept { return partition_; }
  /// The row's place in its partition.
  Index number() const noexcept { return number_; }

  Coverage coverage() const {
    return Coverage{detail::get<std::uint8_t>(zarrplan_partition_coverage, partition_.handle(),
                                              number_, std::size_t{1})};
  }
  /// The row's cells, partitioned again by a chunk shape that divides the row's codec shape.
  Partition subdivide(Indices chunk_shape) const {
    return Partition(detail::get<zarrplan_partition*>(zarrplan_partition_subdivide,
                                                      partition_.handle(), number_,
                                                      chunk_shape.size(), chunk_shape.data()));
  }

 private:
  friend class Rows;
  friend class detail::ChunkColumns<Row>;

  Row(const Partition& partition, Index number) noexcept : partition_(partition), number_(number) {}
  std::vector<Index> column(std::int32_t id) const {
    return detail::read_rows(partition_, id, number_, 1);
  }

  Partition partition_;
  Index number_;
};

/// A range of a partition's rows. Its columns are size() x storage rank, read in one call.
class Rows : public detail::ChunkColumns<Rows> {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Row;
    using difference_type = Index;
    using pointer = const Row*;
    using reference = Row;

    iterator() : row_(Partition(nullptr), 0) {}
    Row operator*() const noexcept { return row_; }
    const Row* operator->() const noexcept { return &row_; }
    iterator& operator++() noexcept {
      ++row_.number_;
      return *this;
    }
    iterator operator++(int) noexcept {
      iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator& other) const noexcept {
      return row_.number() == other.row_.number();
    }
    bool operator!=(const iterator& other) const noexcept { return !(*this == other); }

   private:
    friend class Rows;
    explicit iterator(const Row& row) noexcept : row_(row) {}
    Row row_;
  };

  Index size() const noexcept { return last_ - first_; }
  bool empty() const noexcept { return size() == 0; }
  iterator begin() const noexcept { return iterator(Row(partition_, first_)); }
  iterator end() const noexcept { return iterator(Row(partition_, last_)); }
  /// Checked, and in constant time.
  Row operator[](Index i) const {
    detail::require_index("row", i, size());
    return Row(partition_, first_ + i);
  }
  /// Rows [first, last) of this range: a batch, or one thread's share.
  Rows slice(Index first, Index last) const {
    detail::require_range(first, last, size());
    return Rows(partition_, first_ + first, first_ + last);
  }

  std::vector<Coverage> coverage() const {
    std::vector<Coverage> out(count());
    detail::call(zarrplan_partition_coverage, partition_.handle(), first_, out.size(),
                 reinterpret_cast<std::uint8_t*>(out.data()));
    return out;
  }

 private:
  friend class Partition;
  friend class detail::ChunkColumns<Rows>;

  Rows(const Partition& partition, Index first, Index last) noexcept
      : partition_(partition), first_(first), last_(last) {}
  std::size_t count() const noexcept {
    return static_cast<std::size_t>(std::min<Index>(size(), detail::saturate(SIZE_MAX)));
  }
  Column<> column(std::int32_t id) const {
    const auto values =
        std::make_shared<std::vector<Index>>(detail::read_rows(partition_, id, first_, count()));
    return Column<>(values, values->data(), count(), partition_.storage_rank());
  }

  Partition partition_;
  Index first_, last_;
};

inline Rows Partition::rows() const {
  return Rows(*this, 0, detail::get<Index>(zarrplan_partition_row_count, handle()));
}

inline std::vector<Table> Partition::tables() const {
  std::vector<Table> out;
  const std::size_t count = zarrplan_partition_table_count(handle());
  for (std::size_t number = 0; number < count; ++number) out.push_back(Table(*this, number));
  return out;
}

namespace detail {

/// With shards there are several partitions in hand, and a row of the wrong one would move the
/// wrong cells.
inline Index number_in(const Partition& partition, const Row& row) {
  if (row.partition().handle() == partition.handle()) return row.number();
  throw Error(Status::invalid_argument, "the row belongs to another partition");
}

}  // namespace detail

// ---- Moving cells between decoded chunks and the request buffer ----

struct CopyOptions {
  /// The storage axes from slowest to fastest in a chunk buffer (none: C order).
  std::vector<Index> chunk_order{};
  /// In bytes, of any sign (none: C order).
  std::vector<Index> request_strides{};
  /// Chunk buffers have the data shape, as in N5, rather than the codec shape.
  bool clipped_chunks = false;
};

/// `count` items, with offsets and strides in bytes.
using Run = zarrplan_run;

/// Copies items whose size is known only at run time. Copier<T> is the typed form. Threads may
/// handle different rows at once, into one request buffer.
class ByteCopier : public detail::Handle<zarrplan_copier, zarrplan_copier_free> {
 public:
  ByteCopier(const Partition& partition, std::size_t item_size, const CopyOptions& options = {})
      : Handle(detail::get<zarrplan_copier*>(
            zarrplan_copier_create, partition.handle(), item_size, partition.storage_rank(),
            detail::optional_axes("chunk_order", options.chunk_order, partition.storage_rank()),
            partition.request_rank(),
            detail::optional_axes("request_strides", options.request_strides,
                                  partition.request_rank()),
            std::uint32_t(options.clipped_chunks ? ZARRPLAN_COPY_CLIPPED_CHUNKS : 0))),
        partition_(partition),
        item_size_(item_size) {}

  /// The bytes that the request buffer and a row's chunk buffer need.
  std::size_t request_bytes() const noexcept { return zarrplan_copier_request_size(handle()); }
  std::size_t chunk_bytes(const Row& row) const {
    return detail::get<std::size_t>(zarrplan_copier_chunk_size, handle(), number(row));
  }

  /// From the chunk to the request.
  void gather(const Row& row, ConstBuffer chunk, Buffer request) const {
    detail::call(zarrplan_copier_gather, handle(), number(row), chunk.data(), chunk.bytes(),
                 request.data(), request.bytes());
  }
  /// From the request to the chunk.
  void scatter(const Row& row, Buffer chunk, ConstBuffer request) const {
    detail::call(zarrplan_copier_scatter, handle(), number(row), chunk.data(), chunk.bytes(),
                 request.data(), request.bytes());
  }
  /// For a chunk that is not stored: writes one item to the row's request cells.
  void fill(const Row& row, ConstBuffer value, Buffer request) const {
    detail::call(zarrplan_copier_fill, handle(), number(row), item(value), request.data(),
                 request.bytes());
  }
  /// Writes one item to the chunk's cells past the array's edge, which scatter leaves alone.
  void pad(const Row& row, ConstBuffer value, Buffer chunk) const {
    detail::call(zarrplan_copier_pad, handle(), number(row), item(value), chunk.data(),
                 chunk.bytes());
  }

  /// Calls visit(const Run&) for each of the row's runs, for a host that copies by itself.
  template <class Visitor>
  void for_each_run(const Row& row, Visitor&& visit) const {
    Run batch[64];
    Index cursor = 0;
    while (const auto count = detail::get<std::size_t>(zarrplan_copier_runs, handle(), number(row),
                                                       &cursor, +batch, std::size(batch))) {
      for (const Run& run : Span<const Run>(batch, count)) visit(run);
    }
  }
  /// The byte offset in the request at which the whole chunk can be decoded in place, if any.
  std::optional<Index> direct_offset(const Row& row) const {
    const auto offset = detail::get<Index>(zarrplan_copier_direct_offset, handle(), number(row));
    return offset < 0 ? std::nullopt : std::optional(offset);
  }

 private:
  Index number(const Row& row) const { return detail::number_in(partition_, row); }
  const void* item(ConstBuffer value) const {
    detail::require_length("the value, in bytes,", value.bytes(), item_size_);
    return value.data();
  }

  Partition partition_;
  std::size_t item_size_;
};

template <class T>
class Copier : private ByteCopier {
  static_assert(std::is_trivially_copyable_v<T>, "use ByteCopier::for_each_run for other types");

 public:
  explicit Copier(const Partition& partition, const CopyOptions& options = {})
      : ByteCopier(partition, sizeof(T), options) {}

  /// The items that the request buffer and a row's chunk buffer need.
  std::size_t request_size() const noexcept {
    return (request_bytes() + sizeof(T) - 1) / sizeof(T);
  }
  std::size_t chunk_size(const Row& row) const { return chunk_bytes(row) / sizeof(T); }

  void gather(const Row& row, Span<const T> chunk, Span<T> request) const {
    ByteCopier::gather(row, chunk, request);
  }
  void scatter(const Row& row, Span<T> chunk, Span<const T> request) const {
    ByteCopier::scatter(row, chunk, request);
  }
  void fill(const Row& row, const T& value, Span<T> request) const {
    ByteCopier::fill(row, {&value, sizeof value}, request);
  }
  void pad(const Row& row, const T& value, Span<T> chunk) const {
    ByteCopier::pad(row, {&value, sizeof value}, chunk);
  }
  using ByteCopier::direct_offset;
  using ByteCopier::for_each_run;
  using ByteCopier::handle;
};

// ---- Shards ----

struct ByteRange {
  Index offset, size;
  bool operator==(const ByteRange& other) const noexcept {
    return offset == other.offset && size == other.size;
  }
  bool operator!=(const ByteRange& other) const noexcept { return !(*this == other); }
};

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
        partition_(detail::get<zarrplan_partition*>(zarrplan_shard_partition, handle())) {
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

template <>
struct std::hash<zarrplan::Grid> {
  std::size_t operator()(const zarrplan::Grid& grid) const noexcept {
    return static_cast<std::size_t>(zarrplan_grid_hash(grid.handle()));
  }
};

#endif  // ZARRPLAN_HPP

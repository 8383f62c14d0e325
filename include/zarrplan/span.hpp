// Arguments and results that hold several values.
#ifndef ZARRPLAN_SPAN_HPP
#define ZARRPLAN_SPAN_HPP

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "call.hpp"

namespace zarrplan {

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

/// A result with one value per axis, which it holds without the heap.
class PerAxis {
 public:
  using value_type = Index;
  using const_iterator = const Index*;

  /// Zeros.
  explicit PerAxis(std::size_t rank = 0) : size_(rank) {
    detail::require_range(0, detail::saturate(rank), ZARRPLAN_MAX_RANK);
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  Index* data() noexcept { return values_; }
  const Index* data() const noexcept { return values_; }
  const Index* begin() const noexcept { return values_; }
  const Index* end() const noexcept { return values_ + size_; }
  /// Unchecked, as in std::array.
  Index operator[](std::size_t axis) const noexcept { return values_[axis]; }

  bool operator==(Indices other) const noexcept {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  bool operator==(const PerAxis& other) const noexcept { return *this == Indices(other); }
  bool operator!=(Indices other) const noexcept { return !(*this == other); }
  bool operator!=(const PerAxis& other) const noexcept { return !(*this == other); }

 private:
  Index values_[ZARRPLAN_MAX_RANK]{};
  std::size_t size_;
};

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

}  // namespace zarrplan

#endif  // ZARRPLAN_SPAN_HPP

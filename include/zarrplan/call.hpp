// How the other headers call the C interface, check arguments and own handles. Not for users.
#ifndef ZARRPLAN_CALL_HPP
#define ZARRPLAN_CALL_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "error.hpp"

namespace zarrplan {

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

/// The same for a function that writes text as snprintf does. Stored text can grow between calls.
template <std::size_t Likely = 128, class Function, class... Arguments>
std::string text(Function function, Arguments... arguments) {
  char buffer[Likely];
  auto length = get<std::size_t>(function, arguments..., +buffer, sizeof buffer);
  if (length < sizeof buffer) return std::string(buffer, length);
  std::string whole;
  while (length > whole.size()) {
    whole.resize(length);
    length = get<std::size_t>(function, arguments..., whole.data(), length + 1);
  }
  whole.resize(length);
  return whole;
}

/// For a function that reads text up to a NUL, and so would take only a part of text that has one.
inline const char* c_string(const char* name, const std::string& given) {
  if (given.find('\0') == std::string::npos) return given.c_str();
  throw Error(Status::invalid_argument, std::string(name) + " holds a NUL");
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

/// A length that is to be allocated, which a 32-bit size_t would otherwise cut short.
inline std::size_t to_size(const char* name, Index length) {
  if (length >= 0 && length <= saturate(PTRDIFF_MAX)) return static_cast<std::size_t>(length);
  throw Error(Status::limit,
              std::string(name) + " of length " + std::to_string(length) + " cannot be in memory");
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

}  // namespace zarrplan

#endif  // ZARRPLAN_CALL_HPP

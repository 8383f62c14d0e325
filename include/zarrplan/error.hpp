// The exception that every failure throws, and the version of the library.
#ifndef ZARRPLAN_ERROR_HPP
#define ZARRPLAN_ERROR_HPP

#if __cplusplus < 201703L && (!defined(_MSVC_LANG) || _MSVC_LANG < 201703L)
#error "zarrplan.hpp needs C++17: compile with -std=c++17, or set CMAKE_CXX_STANDARD to 17"
#endif

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../zarrplan.h"

namespace zarrplan {

using Index = std::int64_t;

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
  io = ZARRPLAN_ERROR_IO,
  not_found = ZARRPLAN_ERROR_NOT_FOUND,
  exists = ZARRPLAN_ERROR_EXISTS,
  cancelled = ZARRPLAN_ERROR_CANCELLED,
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

}  // namespace zarrplan

#endif  // ZARRPLAN_ERROR_HPP

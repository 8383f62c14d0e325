// Stored bytes, and ranges of them.
#ifndef ZARRPLAN_BYTES_HPP
#define ZARRPLAN_BYTES_HPP

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "span.hpp"

namespace zarrplan {

using Bytes = std::vector<std::byte>;
using ByteView = Span<const std::byte>;

inline Bytes to_bytes(std::string_view text) {
  const auto* first = reinterpret_cast<const std::byte*>(text.data());
  return Bytes(first, first + text.size());
}

struct ByteRange {
  Index offset, size;
  bool operator==(const ByteRange& other) const noexcept {
    return offset == other.offset && size == other.size;
  }
  bool operator!=(const ByteRange& other) const noexcept { return !(*this == other); }
};

/// The part of `range` that an object of `size` bytes has. A negative offset counts from its end.
inline ByteRange clip(ByteRange range, Index size) noexcept {
  const Index first = std::clamp<Index>(range.offset + (range.offset < 0 ? size : 0), 0, size);
  return {first, std::clamp<Index>(range.size, 0, size - first)};
}

}  // namespace zarrplan

#endif  // ZARRPLAN_BYTES_HPP

// The codecs that the host supplies.
#ifndef ZARRPLAN_CODEC_HPP
#define ZARRPLAN_CODEC_HPP

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "bytes.hpp"

namespace zarrplan {

/// A codec of your own, which overrides the library's of the same name. Each callable reports a
/// failure by throwing, and is called on the threads that read, write or run steps.
struct Codec {
  struct Context {
    /// The codec's JSON object in the metadata.
    std::string_view configuration;
    /// When decoding, the size that the result must have, if that is known.
    std::optional<std::size_t> decoded_size;
  };

  std::function<Bytes(ByteView encoded, const Context& context)> decode{};
  /// Without this, an array that has the codec is read-only.
  std::function<Bytes(ByteView decoded, const Context& context)> encode{};
  /// The library's own threads may call both too, several at once.
  bool thread_safe = false;
};

/// By their names in the metadata, such as "zstd", or "zlib" in Zarr v2.
using Codecs = std::map<std::string, Codec>;

}  // namespace zarrplan

#endif  // ZARRPLAN_CODEC_HPP

// The codecs that the host supplies.
#ifndef ZARRPLAN_CODEC_HPP
#define ZARRPLAN_CODEC_HPP

#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bytes.hpp"
#include "layout.hpp"

namespace zarrplan {

/// Each callable reports a failure by throwing, and is called from as many threads as the steps
/// are run on.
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
};

/// By their names in the metadata, such as "zstd", or "zlib" in Zarr v2.
using Codecs = std::map<std::string, Codec>;

namespace detail {

/// The codecs of one level of an array.
class CodecChain {
 public:
  CodecChain(const std::vector<Extension>& wanted, const Codecs& codecs) {
    for (const Extension& extension : wanted) {
      const auto found = codecs.find(extension.name);
      if (found == codecs.end() || !found->second.decode) {
        throw Error(Status::unsupported, "the array needs the codec \"" + extension.name +
                                             "\": add it to the Codecs that it is opened with");
      }
      links_.push_back({extension, found->second});
    }
  }

  bool empty() const noexcept { return links_.empty(); }
  void require_encoders() const {
    for (const Link& link : links_) {
      if (link.codec.encode) continue;
      throw Error(Status::unsupported, "the codec \"" + link.extension.name + "\" cannot encode");
    }
  }

  /// `size` is the result's, or -1 if that is not known. `key` is for messages.
  Bytes decode(ByteView encoded, Index size, const std::string& key) const {
    if (empty()) return copy_of(encoded);
    Bytes out;
    for (std::size_t i = links_.size(); i-- > 0; encoded = out) {
      Codec::Context context{links_[i].extension.configuration, std::nullopt};
      if (i == 0 && size >= 0) context.decoded_size = to_size("a chunk", size);
      try {
        out = links_[i].codec.decode(encoded, context);
      } catch (const std::bad_alloc&) {
        throw;
      } catch (const std::exception& error) {
        std::throw_with_nested(Error(Status::parse, "the codec \"" + links_[i].extension.name +
                                                        "\" cannot decode " + key + ": " +
                                                        error.what()));
      }
    }
    return out;
  }
  Bytes encode(Bytes bytes) const {
    for (const Link& link : links_) {
      bytes = link.codec.encode(bytes, {link.extension.configuration, std::nullopt});
    }
    return bytes;
  }

 private:
  struct Link {
    Extension extension;
    Codec codec;
  };
  std::vector<Link> links_;
};

}  // namespace detail

}  // namespace zarrplan

#endif  // ZARRPLAN_CODEC_HPP

// A whole read, for a host that fetches and decodes by itself.
#ifndef ZARRPLAN_READ_HPP
#define ZARRPLAN_READ_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transfer.hpp"

namespace zarrplan {

/// A list of steps that are independent: any order, any thread.
class Read : public detail::Handle<zarrplan_read, zarrplan_read_free> {
 public:
  enum class Kind : std::int32_t {
    fetch = ZARRPLAN_STEP_FETCH,              ///< get bytes of a stored object
    fetch_index = ZARRPLAN_STEP_FETCH_INDEX,  ///< the same, of a shard index alone: worth caching
    decode = ZARRPLAN_STEP_DECODE,  ///< undo a level's codecs on the bytes that led to this Read
  };

  struct Step {
    Kind kind;
    /// Whose codecs decode.
    std::size_t level;
    /// Nothing for a fetch of the whole object. A negative offset counts from the object's end.
    std::optional<ByteRange> range;
    /// How many bytes the step must give, and where in the request buffer they may be put.
    std::optional<Index> result_size, direct_offset;
  };

  using Handle::Handle;

  /// The targets must not overlap in the request buffer.
  Read(const Layout& layout, const std::vector<Target>& targets, const TransferOptions& options)
      : Handle(detail::create_transfer<zarrplan_read>(zarrplan_read_create, layout, targets,
                                                      options)) {}
  Read(const Layout& layout, const std::vector<Target>& targets)
      : Read(layout, targets, TransferOptions::of(layout)) {}

  std::size_t request_bytes() const noexcept { return zarrplan_read_request_size(handle()); }
  Index size() const noexcept { return zarrplan_read_step_count(handle()); }
  Step step(Index number) const {
    const auto fields = detail::get<zarrplan_step>(zarrplan_read_step, handle(), number);
    return {Kind{fields.kind}, fields.level,
            fields.size < 0 ? std::nullopt : std::optional(ByteRange{fields.offset, fields.size}),
            detail::if_known(fields.result_size), detail::if_known(fields.direct_offset)};
  }
  /// The key of the stored object that a step is about.
  std::string key(Index number) const { return detail::text(zarrplan_read_key, handle(), number); }

  /// For a host that knows the size of a fetch's object: throws if the object cannot have it. That
  /// finds damage which a part of the object does not show.
  void check_size(Index number, Index object_size) const {
    detail::call(zarrplan_read_check_size, handle(), number, object_size);
  }

  /// Takes what a step gave (nothing: the object is not stored), and copies or fills what it can.
  /// Returns the steps that follow from this one, if there are any.
  [[nodiscard]] std::optional<Read> advance(Index number, std::optional<ConstBuffer> given,
                                            Buffer request) const {
    auto* next = detail::get<zarrplan_read*>(
        zarrplan_read_advance, handle(), number, given ? given->data() : nullptr,
        given ? detail::saturate(given->bytes()) : -1, request.data(), request.bytes());
    return next ? std::optional(Read(next)) : std::nullopt;
  }
};

}  // namespace zarrplan

#endif  // ZARRPLAN_READ_HPP

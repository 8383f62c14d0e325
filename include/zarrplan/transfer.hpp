// What reads and writes are made from.
#ifndef ZARRPLAN_TRANSFER_HPP
#define ZARRPLAN_TRANSFER_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bytes.hpp"
#include "layout.hpp"

namespace zarrplan {

/// One selection of the whole array, and where its cells lie in the request buffer.
struct Target {
  Transform transform;
  /// In bytes, from the buffer's lowest address to position (0, ..., 0).
  Index offset = 0;
  /// In bytes, of any sign (none: C order).
  std::vector<Index> strides{};
};

struct TransferOptions {
  /// What the metadata says. Throws for a data type that the library does not know.
  static TransferOptions of(const Layout& layout) {
    const auto given = detail::get<zarrplan_options>(zarrplan_layout_options, layout.handle());
    const auto* item = static_cast<const std::byte*>(given.fill);
    return {given.item_size, given.swap_size, item ? Bytes(item, item + given.item_size) : Bytes(),
            given.max_gap, given.max_fetch};
  }

  std::size_t item_size = 0;
  /// 0, or the size of the groups of bytes to reverse between chunk and request.
  std::size_t swap_size = 0;
  /// One item, as a request holds it (none: zeros).
  Bytes fill{};
  /// Byte ranges that are at most max_gap apart are fetched as one, up to max_fetch.
  Index max_gap = Index{1} << 20, max_fetch = Index{16} << 20;
  /// A rewritten shard keeps all its old bytes where they are, and grows.
  bool append = false;
};

namespace detail {

/// Borrows the fill value.
inline zarrplan_options to_c(const TransferOptions& options) {
  const bool zeros = options.fill.empty();
  if (!zeros) require_length("the fill value, in bytes,", options.fill.size(), options.item_size);
  return {options.item_size,
          options.swap_size,
          zeros ? nullptr : options.fill.data(),
          options.max_gap,
          options.max_fetch,
          std::uint32_t(options.append ? ZARRPLAN_WRITE_APPEND : 0)};
}

/// Borrows the transforms and the strides.
inline std::vector<zarrplan_target> to_c(const std::vector<Target>& targets) {
  std::vector<zarrplan_target> converted;
  converted.reserve(targets.size());
  for (const Target& target : targets) {
    const Transform& view = target.transform;
    converted.push_back({view.handle(), target.offset,
                         optional_axes("strides", target.strides, view.request_rank())});
  }
  return converted;
}

/// Calls zarrplan_read_create or zarrplan_write_create.
template <class Transfer, class Function>
Transfer* create_transfer(Function create, const Layout& layout, const std::vector<Target>& targets,
                          const TransferOptions& options) {
  const zarrplan_options fields = to_c(options);
  return get<Transfer*>(create, layout.handle(), &fields, targets.size(), to_c(targets).data());
}

/// For a value that the C interface gives as -1 when there is none.
inline std::optional<Index> if_known(Index value) noexcept {
  return value < 0 ? std::nullopt : std::optional(value);
}

}  // namespace detail

}  // namespace zarrplan

#endif  // ZARRPLAN_TRANSFER_HPP

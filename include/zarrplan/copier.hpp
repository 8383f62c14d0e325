// Moving cells between decoded chunks and the request buffer.
#ifndef ZARRPLAN_COPIER_HPP
#define ZARRPLAN_COPIER_HPP

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

#include "rows.hpp"

namespace zarrplan {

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

}  // namespace zarrplan

#endif  // ZARRPLAN_COPIER_HPP

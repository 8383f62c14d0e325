// The chunks that a selection touches, one by one.
#ifndef ZARRPLAN_ROWS_HPP
#define ZARRPLAN_ROWS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "layout.hpp"
#include "partition.hpp"

namespace zarrplan {

enum class Coverage : std::uint8_t {
  partial = ZARRPLAN_COVERAGE_PARTIAL,    ///< some data cell of the chunk is not selected
  full = ZARRPLAN_COVERAGE_FULL,          ///< every data cell, exactly once
  repeated = ZARRPLAN_COVERAGE_REPEATED,  ///< every data cell, some more than once
};

namespace detail {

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

/// One touched chunk. Its columns are vectors with a value per storage axis; see also InlineRow.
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
    return Partition::inside_a_row(
        detail::get<zarrplan_partition*>(zarrplan_partition_subdivide, partition_.handle(), number_,
                                         chunk_shape.size(), chunk_shape.data()));
  }
  /// The key of the stored object that the row stands for. Refuses a row inside a shard or of
  /// another grid, whose chunk number would name an unrelated object.
  std::string key(const Layout& layout) const {
    if (partition_.inner_) {
      throw Error(Status::invalid_argument, "an inner row has no key: use its outermost shard's");
    }
    const PerAxis number = inline_column(ZARRPLAN_COLUMN_CHUNK);
    PerAxis start(number.size()), shape(number.size());
    detail::call(zarrplan_grid_chunk_spec, layout.grid().handle(), number.size(), number.data(),
                 start.data(), nullptr, shape.data());
    if (start != inline_column(ZARRPLAN_COLUMN_CHUNK_START) ||
        shape != inline_column(ZARRPLAN_COLUMN_CODEC_EXTENT)) {
      throw Error(Status::invalid_argument, "the row belongs to a partition of another grid");
    }
    return layout.chunk_key(number);
  }

 protected:
  PerAxis inline_column(std::int32_t id) const {
    PerAxis out(partition_.storage_rank());
    detail::call(zarrplan_partition_rows, partition_.handle(), id, number_, std::size_t{1},
                 out.data(), out.size());
    return out;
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

/// A Row whose columns are PerAxis values, so that this loop allocates nothing:
///
///     for (const InlineRow row : partition.rows()) use(row.chunk(), row.extent());
class InlineRow : public Row {
 public:
  InlineRow(const Row& row) noexcept : Row(row) {}

  PerAxis chunk() const { return inline_column(ZARRPLAN_COLUMN_CHUNK); }
  PerAxis chunk_start() const { return inline_column(ZARRPLAN_COLUMN_CHUNK_START); }
  PerAxis chunk_extent() const { return inline_column(ZARRPLAN_COLUMN_CHUNK_EXTENT); }
  PerAxis codec_extent() const { return inline_column(ZARRPLAN_COLUMN_CODEC_EXTENT); }
  PerAxis local_start() const { return inline_column(ZARRPLAN_COLUMN_LOCAL_START); }
  PerAxis extent() const { return inline_column(ZARRPLAN_COLUMN_EXTENT); }
  PerAxis origin() const { return inline_column(ZARRPLAN_COLUMN_ORIGIN); }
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

namespace detail {

/// With shards there are several partitions in hand, and a row of the wrong one would move the
/// wrong cells.
inline Index number_in(const Partition& partition, const Row& row) {
  if (row.partition().handle() == partition.handle()) return row.number();
  throw Error(Status::invalid_argument, "the row belongs to another partition");
}

}  // namespace detail

}  // namespace zarrplan

#endif  // ZARRPLAN_ROWS_HPP

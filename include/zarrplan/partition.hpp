// The chunks that a selection touches, as tables and as rows.
#ifndef ZARRPLAN_PARTITION_HPP
#define ZARRPLAN_PARTITION_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "layout.hpp"
#include "transform.hpp"

namespace zarrplan {

class Table;
class Row;
class Rows;

/// A selection resolved against a grid: a table per group of axes, and a row per touched chunk.
class Partition : public detail::Handle<zarrplan_partition, zarrplan_partition_free> {
 public:
  using Handle::Handle;

  Partition(const Transform& selection, const Grid& grid) : Handle(resolve(selection, grid)) {}

  /// The partition of Transform::slice over the whole grid, in one call.
  static Partition from_slice(const Grid& grid, Indices start, Indices count, Indices step = {}) {
    detail::require_length("count", count.size(), start.size());
    return Partition(detail::get<zarrplan_partition*>(
        zarrplan_partition_from_slice, grid.handle(), start.size(), start.data(), count.data(),
        detail::optional_axes("step", step, start.size())));
  }

  Rows rows() const;
  std::vector<Table> tables() const;

  std::size_t storage_rank() const noexcept { return zarrplan_partition_storage_rank(handle()); }
  std::size_t request_rank() const noexcept { return zarrplan_partition_request_rank(handle()); }
  std::vector<Index> request_shape() const {
    return per_axis(request_rank(), zarrplan_partition_domain, nullptr, detail::result);
  }

 private:
  friend class Table;

  static zarrplan_partition* resolve(const Transform& selection, const Grid& grid) {
    const std::unique_ptr<zarrplan_plan, decltype(&zarrplan_plan_free)> plan(
        detail::get<zarrplan_plan*>(zarrplan_plan_create, selection.handle(), grid.handle()),
        zarrplan_plan_free);
    return detail::get<zarrplan_partition*>(zarrplan_plan_partition, plan.get());
  }
};

enum class TableKind : std::int32_t {
  strided = ZARRPLAN_TABLE_STRIDED,
  indexed = ZARRPLAN_TABLE_INDEXED,
  joint = ZARRPLAN_TABLE_JOINT,
};

enum class Coverage : std::uint8_t {
  partial = ZARRPLAN_COVERAGE_PARTIAL,    ///< some data cell of the chunk is not selected
  full = ZARRPLAN_COVERAGE_FULL,          ///< every data cell, exactly once
  repeated = ZARRPLAN_COVERAGE_REPEATED,  ///< every data cell, some more than once
};

namespace detail {

/// The columns that a Table, Rows and a Row have in common, with a value per storage axis.
template <class Source>
class ChunkColumns {
 public:
  /// The chunk's coordinates in the grid.
  auto chunk() const { return read(ZARRPLAN_COLUMN_CHUNK); }
  auto chunk_start() const { return read(ZARRPLAN_COLUMN_CHUNK_START); }
  /// The chunk's shape, clipped to the array.
  auto chunk_extent() const { return read(ZARRPLAN_COLUMN_CHUNK_EXTENT); }
  /// The chunk's shape as stored.
  auto codec_extent() const { return read(ZARRPLAN_COLUMN_CODEC_EXTENT); }
  /// For strided tables only: `extent` cells, from `local_start` in the chunk and from position
  /// `origin` in the request.
  auto local_start() const { return read(ZARRPLAN_COLUMN_LOCAL_START); }
  auto extent() const { return read(ZARRPLAN_COLUMN_EXTENT); }
  auto origin() const { return read(ZARRPLAN_COLUMN_ORIGIN); }

 private:
  auto read(std::int32_t id) const { return static_cast<const Source&>(*this).column(id); }
};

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

/// One group of storage axes, resolved. Its columns are the library's own memory, not copies.
class Table : public detail::ChunkColumns<Table> {
 public:
  TableKind kind() const noexcept { return TableKind{fields_.kind}; }
  Index row_count() const noexcept { return fields_.rows; }
  Column<> storage_axes() const { return keep(fields_.storage_axes, fields_.storage_rank); }
  /// For each of those axes, storage = offset + stride * index.
  Column<> offsets() const { return keep(fields_.offsets, fields_.storage_rank); }
  Column<> strides() const { return keep(fields_.strides, fields_.storage_rank); }
  Column<> request_axes() const { return keep(fields_.request_axes, fields_.request_rank); }
  Column<> request_shape() const { return keep(fields_.request_shape, fields_.request_rank); }

  /// Whether the row selects each data cell of its chunk, on the table's axes, exactly once.
  Column<bool> full() const { return column<bool>(ZARRPLAN_COLUMN_FULL); }

  /// For indexed and joint tables only: row r owns entries [pointer[r], pointer[r + 1]) of the
  /// columns below.
  Column<> pointer() const { return column(ZARRPLAN_COLUMN_POINTER); }
  Column<> index() const { return column(ZARRPLAN_COLUMN_INDEX); }
  Column<> local() const { return column(ZARRPLAN_COLUMN_LOCAL); }
  Column<> positions() const { return column(ZARRPLAN_COLUMN_POSITIONS); }
  Column<> block_coordinates() const { return column(ZARRPLAN_COLUMN_BLOCK_COORDINATES); }

 private:
  friend class Partition;
  friend class detail::ChunkColumns<Table>;

  Table(const Partition& partition, std::size_t number)
      : partition_(partition),
        number_(number),
        fields_(detail::get<zarrplan_table>(zarrplan_partition_table, partition.handle(), number)) {
  }
  template <class T>
  Column<T> keep(const T* data, std::size_t length, std::size_t width = 1) const {
    return Column<T>(partition_.handle_, data, length, width);
  }
  template <class T = Index>
  Column<T> column(std::int32_t id) const {
    const auto out =
        detail::get<zarrplan_column>(zarrplan_partition_column, partition_.handle(), number_, id);
    return keep(static_cast<const T*>(out.data), out.length, out.width);
  }

  Partition partition_;
  std::size_t number_;
  zarrplan_table fields_;
};

/// One touched chunk. Its columns are vectors with a value per storage axis.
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
    return Partition(detail::get<zarrplan_partition*>(zarrplan_partition_subdivide,
                                                      partition_.handle(), number_,
                                                      chunk_shape.size(), chunk_shape.data()));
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

inline std::vector<Table> Partition::tables() const {
  std::vector<Table> out;
  const std::size_t count = zarrplan_partition_table_count(handle());
  for (std::size_t number = 0; number < count; ++number) out.push_back(Table(*this, number));
  return out;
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

#endif  // ZARRPLAN_PARTITION_HPP

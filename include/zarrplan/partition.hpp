// The chunks that a selection touches, and their tables.
#ifndef ZARRPLAN_PARTITION_HPP
#define ZARRPLAN_PARTITION_HPP

#include <cstddef>
#include <cstdint>
#include <vector>

#include "transform.hpp"

namespace zarrplan {

class Table;
class Row;
class Rows;

/// A selection resolved against a grid: a table per group of axes, and a row per touched chunk.
class Partition : public detail::Handle<zarrplan_partition, zarrplan_partition_free> {
 public:
  using Handle::Handle;

  Partition(const Transform& selection, const Grid& grid)
      : Handle(detail::get<zarrplan_partition*>(zarrplan_partition_create, selection.handle(),
                                                grid.handle())) {}

  /// The partition of Transform::slice over the whole grid, in one call.
  static Partition from_slice(const Grid& grid, Indices start, Indices count, Indices step = {}) {
    detail::require_length("count", count.size(), start.size());
    return Partition(detail::get<zarrplan_partition*>(
        zarrplan_partition_from_slice, grid.handle(), start.size(), start.data(), count.data(),
        detail::optional_axes("step", step, start.size())));
  }

  /// Defined in rows.hpp.
  Rows rows() const;
  std::vector<Table> tables() const;

  std::size_t storage_rank() const noexcept { return zarrplan_partition_storage_rank(handle()); }
  std::size_t request_rank() const noexcept { return zarrplan_partition_request_rank(handle()); }
  std::vector<Index> request_shape() const {
    return per_axis(request_rank(), zarrplan_partition_domain, nullptr, detail::result);
  }

 private:
  friend class Row;
  friend class Shard;
  friend class Table;

  /// Takes a handle whose chunk numbers count from a row of another partition.
  static Partition inside_a_row(zarrplan_partition* owned) {
    Partition out(owned);
    out.inner_ = true;
    return out;
  }

  bool inner_ = false;
};

enum class TableKind : std::int32_t {
  strided = ZARRPLAN_TABLE_STRIDED,
  indexed = ZARRPLAN_TABLE_INDEXED,
  joint = ZARRPLAN_TABLE_JOINT,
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

inline std::vector<Table> Partition::tables() const {
  std::vector<Table> out;
  const std::size_t count = zarrplan_partition_table_count(handle());
  for (std::size_t number = 0; number < count; ++number) out.push_back(Table(*this, number));
  return out;
}

}  // namespace zarrplan

#endif  // ZARRPLAN_PARTITION_HPP

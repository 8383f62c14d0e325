//! Partitions, their tables and their rows.

use std::ffi::c_void;

use super::grid::zarrplan_grid;
use super::guard::{create, guard};
use super::index_array::{ZARRPLAN_DTYPE_BOOL, ZARRPLAN_DTYPE_INT64};
use super::pointers::{axes, handle, lend, numbered, output, outputs, sized_outputs, write_all};
use super::select::hyperslab;
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::{write_domain, zarrplan_transform};
use crate::error::error;
use crate::partition::Matrix;
use crate::{Column, Coverage, Partition, Result, TableKind};

/// The chunks that a request touches, a row for each. Storage axes that read a common request axis
/// share a table, and a row is one row of each table, numbered in row-major order over the tables.
/// The caller owns a partition until zarrplan_partition_free; any threads may share it, and may
/// race to borrow its columns.
pub struct zarrplan_partition(pub(super) Partition);

/// One constant or affine map. A row's cells are at the request positions [ORIGIN, ORIGIN + EXTENT),
/// and the i-th is at LOCAL_START + i * stride in the chunk.
pub const ZARRPLAN_TABLE_STRIDED: i32 = 1;
/// One array map over one request axis. Row r owns the entries [POINTER[r], POINTER[r + 1]).
pub const ZARRPLAN_TABLE_INDEXED: i32 = 2;
/// Any other group of axes, such as points or a diagonal. Its rows own entries in the same way.
pub const ZARRPLAN_TABLE_JOINT: i32 = 3;

/// A table of k storage axes and m request axes. The pointers stay valid until the partition handle
/// is freed, and are NULL where they would point at nothing.
#[repr(C)]
pub struct zarrplan_table {
    pub kind: i32,
    pub rows: i64,
    /// k: 1 unless the table is joint.
    pub storage_rank: usize,
    /// k entries, ascending.
    pub storage_axes: *const i64,
    /// k entries each: storage = offset + stride * index, where a strided table's index is the
    /// position on its request axis, and any other's is its INDEX. After subdividing, an offset that
    /// would not fit int64 has wrapped around.
    pub offsets: *const i64,
    pub strides: *const i64,
    /// m: 0 for a constant, and 1 for any other table that is not joint.
    pub request_rank: usize,
    /// m entries, ascending.
    pub request_axes: *const i64,
    /// m entries: the request's extents on those axes.
    pub request_shape: *const i64,
}

/// Every table, rows x k: the chunk's number. Rows ascend by it.
pub const ZARRPLAN_COLUMN_CHUNK: i32 = 1;
/// Every table, rows x k: the chunk's first coordinate.
pub const ZARRPLAN_COLUMN_CHUNK_START: i32 = 2;
/// Every table, rows x k: the chunk's extent, clipped to the array.
pub const ZARRPLAN_COLUMN_CHUNK_EXTENT: i32 = 3;
/// Every table, rows x k: the chunk's extent as stored.
pub const ZARRPLAN_COLUMN_CODEC_EXTENT: i32 = 4;
/// Every table, rows x 1, BOOL: whether the row selects each data cell on these axes exactly once.
pub const ZARRPLAN_COLUMN_FULL: i32 = 5;
/// Strided, rows x 1: the first cell's coordinate in the chunk.
pub const ZARRPLAN_COLUMN_LOCAL_START: i32 = 6;
/// Strided, rows x 1: the number of cells.
pub const ZARRPLAN_COLUMN_EXTENT: i32 = 7;
/// Strided, rows x 1: the first cell's request position.
pub const ZARRPLAN_COLUMN_ORIGIN: i32 = 8;
/// Indexed and joint, (rows + 1) x 1: where each row's entries start.
pub const ZARRPLAN_COLUMN_POINTER: i32 = 9;
/// Indexed and joint, entries x k: the index arrays' values, with negatives resolved.
pub const ZARRPLAN_COLUMN_INDEX: i32 = 10;
/// Indexed and joint, entries x k: the coordinates in the chunk.
pub const ZARRPLAN_COLUMN_LOCAL: i32 = 11;
/// Indexed and joint, entries x 1: request positions, flat in C order, ascending within a row.
pub const ZARRPLAN_COLUMN_POSITIONS: i32 = 12;
/// Indexed and joint, entries x m: those positions on each request axis.
pub const ZARRPLAN_COLUMN_BLOCK_COORDINATES: i32 = 13;

/// length x width values in C order. They are read-only, and stay valid until the partition handle
/// is freed.
#[repr(C)]
pub struct zarrplan_column {
    pub data: *const c_void,
    pub length: usize,
    pub width: usize,
    /// INT64, or BOOL for FULL.
    pub dtype: i32,
}

/// Some data cell of the chunk is not selected.
pub const ZARRPLAN_COVERAGE_PARTIAL: u8 = 0;
/// Every data cell, exactly once. A writer need not read the chunk, though it must still pad it.
pub const ZARRPLAN_COVERAGE_FULL: u8 = 1;
/// Every data cell, some more than once. A writer need not read this one either.
pub const ZARRPLAN_COVERAGE_REPEATED: u8 = 2;

#[inline]
pub(super) fn column_of(column: i32) -> Result<Column> {
    Ok(match column {
        ZARRPLAN_COLUMN_CHUNK => Column::Chunk,
        ZARRPLAN_COLUMN_CHUNK_START => Column::ChunkStart,
        ZARRPLAN_COLUMN_CHUNK_EXTENT => Column::ChunkExtent,
        ZARRPLAN_COLUMN_CODEC_EXTENT => Column::CodecExtent,
        ZARRPLAN_COLUMN_LOCAL_START => Column::LocalStart,
        ZARRPLAN_COLUMN_EXTENT => Column::Extent,
        ZARRPLAN_COLUMN_ORIGIN => Column::Origin,
        ZARRPLAN_COLUMN_POINTER => Column::Pointer,
        ZARRPLAN_COLUMN_INDEX => Column::Index,
        ZARRPLAN_COLUMN_LOCAL => Column::Local,
        ZARRPLAN_COLUMN_POSITIONS => Column::Positions,
        ZARRPLAN_COLUMN_BLOCK_COORDINATES => Column::BlockCoordinates,
        _ => return Err(error!(InvalidArgument, "{column} is not a column of integers")),
    })
}

pub(super) fn coverage_constant(coverage: Coverage) -> u8 {
    match coverage {
        Coverage::Partial => ZARRPLAN_COVERAGE_PARTIAL,
        Coverage::Full => ZARRPLAN_COVERAGE_FULL,
        Coverage::Repeated => ZARRPLAN_COVERAGE_REPEATED,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_partition_free(partition: Option<Box<zarrplan_partition>>) {
    drop(partition);
}

/// Resolves a request against a grid of its storage rank: zarrplan_plan_create and
/// zarrplan_plan_partition in one call. A coordinate outside the grid is OUT_OF_BOUNDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_create(
    transform: Option<&zarrplan_transform>,
    grid: Option<&zarrplan_grid>,
    out: *mut *mut zarrplan_partition,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (transform, grid) = (handle("transform", transform)?, handle("grid", grid)?);
        Partition::new(&transform.0, &grid.0).map(zarrplan_partition)
    })
}

/// The commonest request in one call: zarrplan_transform_slice of the whole grid, partitioned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_from_slice(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    start: *const i64,
    count: *const i64,
    step: *const i64,
    out: *mut *mut zarrplan_partition,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let grid = &handle("grid", grid)?.0;
        let (start, count, step) = hyperslab(rank, grid.rank(), [start, count, step])?;
        Partition::from_slice(grid, start, count, step).map(zarrplan_partition)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_partition_storage_rank(partition: Option<&zarrplan_partition>) -> usize {
    partition.map_or(0, |partition| partition.0.storage_rank())
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_partition_request_rank(partition: Option<&zarrplan_partition>) -> usize {
    partition.map_or(0, |partition| partition.0.domain().rank())
}

/// The request's origin and shape; either may be NULL. rank is the request rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_domain(
    partition: Option<&zarrplan_partition>,
    rank: usize,
    origin: *mut i64,
    shape: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_domain(handle("partition", partition)?.0.domain(), rank, origin, shape))
}

/// The number of touched chunks. OVERFLOW past INT64_MAX, though the tables and the rows below that
/// number still work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_row_count(
    partition: Option<&zarrplan_partition>,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        output("out", out)?.write(handle("partition", partition)?.0.row_count()?);
        Ok(())
    })
}

/// Strided and indexed tables come first, by storage axis, then joint ones. An empty request has none.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_partition_table_count(partition: Option<&zarrplan_partition>) -> usize {
    partition.map_or(0, |partition| partition.0.tables().len())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_table(
    partition: Option<&zarrplan_partition>,
    table: usize,
    out: *mut zarrplan_table,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let table = numbered("table", handle("partition", partition)?.0.tables(), table)?;
        let lists = table.lists();
        output("out", out)?.write(zarrplan_table {
            kind: match table.kind() {
                TableKind::Strided => ZARRPLAN_TABLE_STRIDED,
                TableKind::Indexed => ZARRPLAN_TABLE_INDEXED,
                TableKind::Joint => ZARRPLAN_TABLE_JOINT,
            },
            rows: table.row_count(),
            storage_rank: table.storage_axes().len(),
            storage_axes: lend(lists.storage_axes),
            offsets: lend(lists.offsets),
            strides: lend(lists.strides),
            request_rank: table.request_axes().len(),
            request_axes: lend(lists.request_axes),
            request_shape: lend(lists.request_shape),
        });
        Ok(())
    })
}

/// Borrows a column, which is built on the first call and has the same address on every call.
/// INVALID_ARGUMENT if the table has none such.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_column(
    partition: Option<&zarrplan_partition>,
    table: usize,
    column: i32,
    out: *mut zarrplan_column,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let table = numbered("table", handle("partition", partition)?.0.tables(), table)?;
        output("out", out)?.write(if column == ZARRPLAN_COLUMN_FULL {
            let full = table.full()?;
            zarrplan_column {
                data: lend(full).cast(),
                length: full.len(),
                width: 1,
                dtype: ZARRPLAN_DTYPE_BOOL,
            }
        } else {
            let Matrix { values, length, width } = table.matrix(column_of(column)?)?;
            zarrplan_column {
                data: lend(values).cast(),
                length,
                width,
                dtype: ZARRPLAN_DTYPE_INT64,
            }
        });
        Ok(())
    })
}

/// Writes `column` for the rows [first, first + count) as count x storage rank values, by storage
/// axis; capacity counts int64 values. For CHUNK, CHUNK_START, CHUNK_EXTENT and CODEC_EXTENT, and,
/// where every table is strided, LOCAL_START, EXTENT and ORIGIN. It allocates nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_rows(
    partition: Option<&zarrplan_partition>,
    column: i32,
    first: i64,
    count: usize,
    out: *mut i64,
    capacity: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (partition, column) = (&handle("partition", partition)?.0, column_of(column)?);
        let out = sized_outputs(out, capacity, partition.check_rows(column, first, count)?)?;
        partition.write_rows(column, first, count, out);
        Ok(())
    })
}

/// Writes a ZARRPLAN_COVERAGE_ constant for each of the rows [first, first + count).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_coverage(
    partition: Option<&zarrplan_partition>,
    first: i64,
    count: usize,
    out: *mut u8,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let coverages = handle("partition", partition)?.0.coverages(first, count)?;
        write_all(outputs("out", out, count)?, coverages.map(coverage_constant));
        Ok(())
    })
}

/// One row's cells, partitioned again by a regular grid. Storage coordinates and chunk numbers
/// count from that row's chunk, and request positions stay the parent's. A shape that does not
/// divide the row's codec shape is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_subdivide(
    partition: Option<&zarrplan_partition>,
    row: i64,
    rank: usize,
    chunk_shape: *const i64,
    out: *mut *mut zarrplan_partition,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let partition = &handle("partition", partition)?.0;
        let chunk_shape = axes("chunk_shape", chunk_shape, rank, partition.storage_rank())?;
        partition.subdivide(row, chunk_shape).map(zarrplan_partition)
    })
}

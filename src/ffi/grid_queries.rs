//! Asking a grid about its chunks.

use super::grid::zarrplan_grid;
use super::guard::guard;
use super::partition::column_of;
use super::pointers::{
    axes, handle, inputs, numbered, output, outputs, sized_outputs, write_all, write_axes,
    write_optional_axes,
};
use super::status::{zarrplan_error, zarrplan_status};
use crate::error::error;
use crate::kernel::Dims;
use crate::{Axis, Chunks, Column, Grid, Result, check};

fn by_axis(grid: &Grid, value: fn(&Axis) -> i64) -> Dims<i64> {
    grid.axes().iter().map(value).collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_grid_rank(grid: Option<&zarrplan_grid>) -> usize {
    grid.map_or(0, |grid| grid.0.rank())
}

/// The array's shape, and the chunks that hold data along each axis. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_shape(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    shape: *mut i64,
    chunk_counts: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let grid = &handle("grid", grid)?.0;
        write_optional_axes(
            rank,
            [
                (shape, &by_axis(grid, Axis::extent)),
                (chunk_counts, &by_axis(grid, Axis::chunk_count)),
            ],
        )
    })
}

/// The first coordinate and the first chunk number of each axis. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_origin(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    origin: *mut i64,
    first_chunk: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let grid = &handle("grid", grid)?.0;
        write_optional_axes(
            rank,
            [
                (origin, &by_axis(grid, Axis::origin)),
                (first_chunk, &by_axis(grid, Axis::first_chunk)),
            ],
        )
    })
}

/// The number of edges on each axis: one for each chunk, and any that lie wholly past its extent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_cell_counts(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_axes(out, rank, &by_axis(&handle("grid", grid)?.0, Axis::cell_count)))
}

/// The number of chunks that hold data: 1 at rank 0, and OVERFLOW past INT64_MAX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_chunk_count(
    grid: Option<&zarrplan_grid>,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        output("out", out)?.write(handle("grid", grid)?.0.chunk_count()?);
        Ok(())
    })
}

/// 1 if every axis is fixed, and otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_grid_is_regular(grid: Option<&zarrplan_grid>) -> i32 {
    grid.is_some_and(|grid| grid.0.is_regular()).into()
}

/// The chunk size of each fixed axis, and -1 for each varying one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_chunk_shape(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let grid = &handle("grid", grid)?.0;
        write_axes(out, rank, &by_axis(grid, |axis| axis.fixed_size().unwrap_or(-1)))
    })
}

/// The chunk that holds a point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_find_chunk(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    point: *const i64,
    chunk: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let grid = &handle("grid", grid)?.0;
        write_axes(chunk, rank, &grid.chunk_of(axes("point", point, rank, grid.rank())?)?)
    })
}

/// Where a chunk lies; each output may be NULL. It is clipped if the two shapes differ. A chunk
/// that holds no data is OUT_OF_BOUNDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_chunk_spec(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    chunk: *const i64,
    start: *mut i64,
    data_shape: *mut i64,
    codec_shape: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let grid = &handle("grid", grid)?.0;
        let spec = grid.chunk_spec(axes("chunk", chunk, rank, grid.rank())?)?;
        write_optional_axes(
            rank,
            [
                (start, spec.start()),
                (data_shape, spec.data_shape()),
                (codec_shape, spec.codec_shape()),
            ],
        )
    })
}

/// The chunk that holds each of `count` coordinates of one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_axis_find_chunks(
    grid: Option<&zarrplan_grid>,
    axis: usize,
    count: usize,
    coordinates: *const i64,
    chunks: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (coordinates, chunks) =
            (inputs("coordinates", coordinates, count)?, outputs("chunks", chunks, count)?);
        let found = numbered("axis", handle("grid", grid)?.0.axes(), axis)?
            .write_chunks_of(coordinates, chunks);
        found.map_err(|error| error.on_axis(axis))
    })
}

fn chunk_column(column: i32) -> Result<Column> {
    let found = column_of(column)?;
    if found.is_of_chunk() {
        Ok(found)
    } else {
        Err(error!(InvalidArgument, "a grid has no column {found:?}"))
    }
}

/// CHUNK, CHUNK_START, CHUNK_EXTENT (the data sizes) or CODEC_EXTENT for the edges of one axis that
/// are numbered [first, first + count).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_axis_chunks(
    grid: Option<&zarrplan_grid>,
    axis: usize,
    column: i32,
    first: i64,
    count: usize,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let chunks = numbered("axis", handle("grid", grid)?.0.axes(), axis)?;
        let column = chunk_column(column)?;
        check::batch("chunk", first, count, chunks.edge_numbers())
            .map_err(|error| error.on_axis(axis))?;
        let numbers = first..first + count as i64;
        write_all(
            outputs("out", out, count)?,
            numbers.map(|number| column.of_chunk(chunks.known_chunk(number))),
        );
        Ok(())
    })
}

/// The edges of one axis as runs of equal ones, the form that rectilinear metadata takes. *count
/// is their number, and the first `capacity` are written, so ask with 0 first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_axis_runs(
    grid: Option<&zarrplan_grid>,
    axis: usize,
    edges: *mut i64,
    repeats: *mut i64,
    capacity: usize,
    count: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let pairs = numbered("axis", handle("grid", grid)?.0.axes(), axis)?.edge_runs();
        let (edges, repeats) =
            (outputs("edges", edges, capacity)?, outputs("repeats", repeats, capacity)?);
        output("count", count)?.write(pairs.len());
        write_all(edges, pairs.clone().map(|pair| pair.0));
        write_all(repeats, pairs.map(|pair| pair.1));
        Ok(())
    })
}

unsafe fn box_of(
    grid: &Grid,
    rank: usize,
    corner: *const i64,
    counts: *const i64,
) -> Result<Chunks<'_>> {
    grid.chunks_in(
        axes("corner", corner, rank, grid.rank())?,
        axes("counts", counts, rank, grid.rank())?,
    )
}

/// The number of chunks that hold data in a box of the grid: on each axis, those numbered
/// [corner[a], corner[a] + counts[a]). The box is clipped to the grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_box_count(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    corner: *const i64,
    counts: *const i64,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let total = box_of(&handle("grid", grid)?.0, rank, corner, counts)?.total();
        output("out", out)?
            .write(total.ok_or_else(|| {
                error!(Overflow, "the box's number of chunks does not fit int64")
            })?);
        Ok(())
    })
}

/// CHUNK, CHUNK_START, CHUNK_EXTENT or CODEC_EXTENT for the chunks [first, first + count) of that
/// box in C order, as count x rank values; capacity counts int64 values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_box_chunks(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    corner: *const i64,
    counts: *const i64,
    column: i32,
    first: i64,
    count: usize,
    out: *mut i64,
    capacity: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let chunks = box_of(&handle("grid", grid)?.0, rank, corner, counts)?;
        let column = chunk_column(column)?;
        let out = sized_outputs(out, capacity, chunks.check_batch(first, count)?)?;
        chunks.write(first, out, |chunk| column.of_chunk(chunk));
        Ok(())
    })
}

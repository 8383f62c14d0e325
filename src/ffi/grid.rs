//! Making grids.

use std::ffi::c_char;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::guard::{create, guard};
use super::pointers::{axes, axes_or_zeros, handle, inputs, new_axes, write_text};
use super::status::{zarrplan_error, zarrplan_status};
use crate::kernel::Dims;
use crate::{Axis, Grid, Result, check};

/// How an array is cut into chunks. On each axis they have one size (fixed) or a list of edges
/// (varying). Edges may reach past the array, so an axis's edges can outnumber its chunks that hold
/// data. The caller owns a grid until zarrplan_grid_free; any threads may share it.
pub struct zarrplan_grid(pub(super) Grid);

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_grid_free(grid: Option<Box<zarrplan_grid>>) {
    drop(grid);
}

/// A regular grid. A chunk size must be positive unless its extent is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_create(
    rank: usize,
    shape: *const i64,
    chunk_shape: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let shape = new_axes("shape", shape, rank)?;
        Grid::regular(shape, new_axes("chunk_shape", chunk_shape, rank)?).map(zarrplan_grid)
    })
}

/// Cuts `values` into a list for each axis, of the lengths `counts`.
unsafe fn ragged<'a>(name: &str, values: *const i64, counts: &[usize]) -> Result<Dims<&'a [i64]>> {
    let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
    let mut rest = inputs(name, values, check::entries(&[total.try_into().unwrap_or(i64::MAX)])?)?;
    Ok(counts.iter().map(|&count| rest.split_off(..count).unwrap_or_default()).collect())
}

/// Axis a owns the next run_counts[a] entries of edges and repeats (NULL: each edge once). Its
/// edges are positive and sum to at least its extent. Equal edges, no more than the extent needs,
/// give a fixed axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_create_rectilinear(
    rank: usize,
    shape: *const i64,
    run_counts: *const usize,
    edges: *const i64,
    repeats: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (shape, counts) =
            (new_axes("shape", shape, rank)?, new_axes("run_counts", run_counts, rank)?);
        let edges = ragged("edges", edges, counts)?;
        let repeats =
            (!repeats.is_null()).then(|| ragged("repeats", repeats, counts)).transpose()?;
        let axis = |a: usize| match &repeats {
            Some(repeats) => {
                Axis::from_runs(edges[a].iter().copied().zip(repeats[a].iter().copied()), shape[a])
            }
            None => Axis::varying(edges[a], shape[a]),
        };
        Grid::build(rank, axis).map(zarrplan_grid)
    })
}

/// From Dask's `chunks`: axis a owns the next counts[a] sizes, which sum to its extent exactly.
/// Every axis is varying, and the single size 0 stands for an empty one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_create_dask(
    rank: usize,
    shape: *const i64,
    counts: *const usize,
    sizes: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let sizes = ragged("sizes", sizes, new_axes("counts", counts, rank)?)?;
        Grid::from_dask_chunks(new_axes("shape", shape, rank)?, &sizes).map(zarrplan_grid)
    })
}

/// Axis a owns the next counts[a] edges. It is varying, and its extent is their sum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_create_from_edges(
    rank: usize,
    counts: *const usize,
    edges: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let edges = ragged("edges", edges, new_axes("counts", counts, rank)?)?;
        Grid::build(rank, |axis| Axis::from_edges(edges[axis])).map(zarrplan_grid)
    })
}

/// The grid of a resized array. A varying axis that is too short gains one edge for the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_resize(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    shape: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let grid = &handle("grid", grid)?.0;
        grid.resize(axes("shape", shape, rank, grid.rank())?).map(zarrplan_grid)
    })
}

/// The same edges over a new shape. One that they cannot cover is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_with_shape(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    shape: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let grid = &handle("grid", grid)?.0;
        grid.with_shape(axes("shape", shape, rank, grid.rank())?).map(zarrplan_grid)
    })
}

/// The same chunks, where each axis starts at the coordinate origin[a] with the chunk number
/// first_chunk[a]. Either may be negative, and NULL means zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_with_origin(
    grid: Option<&zarrplan_grid>,
    rank: usize,
    origin: *const i64,
    first_chunk: *const i64,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let grid = &handle("grid", grid)?.0;
        let origin = axes_or_zeros("origin", origin, rank, grid.rank())?;
        let first = axes_or_zeros("first_chunk", first_chunk, rank, grid.rank())?;
        Grid::build(rank, |a| grid.axes()[a].starting_at(origin[a], first[a])).map(zarrplan_grid)
    })
}

/// 1 if the grids have the same axes, and otherwise 0. A fixed axis never equals a varying one.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_grid_equal(
    grid: Option<&zarrplan_grid>,
    other: Option<&zarrplan_grid>,
) -> i32 {
    grid.zip(other).is_some_and(|(a, b)| a.0 == b.0).into()
}

/// Equal grids have equal hashes. The value may change between releases, so do not store it.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_grid_hash(grid: Option<&zarrplan_grid>) -> u64 {
    grid.map_or(0, |grid| BuildHasherDefault::<DefaultHasher>::new().hash_one(&grid.0))
}

/// A description for people, such as "[90 in [31, 28, 31], 25 in 10]".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_grid_to_text(
    grid: Option<&zarrplan_grid>,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_text(&handle("grid", grid)?.0, buffer, capacity, length))
}

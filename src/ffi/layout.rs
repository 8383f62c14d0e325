//! Array metadata.

use std::ffi::c_char;

use super::grid::zarrplan_grid;
use super::guard::{create, guard};
use super::pointers::{axes, handle, text_bytes, write_axes, write_text};
use super::status::{zarrplan_error, zarrplan_status};
use crate::Layout;
use crate::kernel::Dims;

/// What an array's metadata says about addressing: its grid, keys, chunk order and shards. The
/// caller owns a layout until zarrplan_layout_free; any threads may share it.
pub struct zarrplan_layout(pub(super) Layout);

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_layout_free(layout: Option<Box<zarrplan_layout>>) {
    drop(layout);
}

/// Reads the text of an array's zarr.json (v3) or .zarray (v2). An invalid or missing field is
/// PARSE. An unknown grid or key encoding, or a storage transformer, is UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_from_json(
    json: *const c_char,
    length: usize,
    out: *mut *mut zarrplan_layout,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Layout::from_json(text_bytes("json", json, length)?).map(zarrplan_layout))
}

/// A new handle to the grid of stored objects: chunks, or outermost shards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_grid(
    layout: Option<&zarrplan_layout>,
    out: *mut *mut zarrplan_grid,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Ok(zarrplan_grid(handle("layout", layout)?.0.grid().clone())))
}

/// The storage axes from slowest to fastest in an innermost decoded chunk: a copier's chunk_order.
/// UNSUPPORTED with a codec that reshapes chunks, or index codecs other than bytes and crc32c.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_chunk_order(
    layout: Option<&zarrplan_layout>,
    rank: usize,
    order: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let axes = handle("layout", layout)?.0.chunk_order()?.iter().map(|&axis| axis as i64);
        write_axes(order, rank, &axes.collect::<Dims<_>>())
    })
}

/// How deeply shards are nested: 0 for an array without them.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_layout_shard_levels(layout: Option<&zarrplan_layout>) -> usize {
    layout.map_or(0, |layout| layout.0.shard_levels())
}

/// The shape, by storage axis, of the chunks inside a shard of `level`, where 0 is outermost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_inner_chunk_shape(
    layout: Option<&zarrplan_layout>,
    level: usize,
    rank: usize,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_axes(out, rank, handle("layout", layout)?.0.inner_chunk_shape(level)?))
}

/// The key of a stored object, relative to the array. OUT_OF_BOUNDS outside the grid's cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_chunk_key(
    layout: Option<&zarrplan_layout>,
    rank: usize,
    chunk: *const i64,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let layout = &handle("layout", layout)?.0;
        let key = layout.key(axes("chunk", chunk, rank, layout.grid().rank())?)?;
        write_text(key, buffer, capacity, length)
    })
}

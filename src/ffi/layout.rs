//! Array metadata.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::grid::zarrplan_grid;
use super::guard::{create, guard};
use super::pointers::{
    axes, handle, output, outputs, text_bytes, write_all, write_axes, write_terminated,
};
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::zarrplan_transform;
use crate::error::{Error, Result, error};
use crate::kernel::Dims;
use crate::zarr::Key;
use crate::{Extension, Layout};

/// What an array's metadata says: its grid, keys, chunk order, shards, items and codecs. The
/// caller owns a layout until zarrplan_layout_free; any threads may share it.
pub struct zarrplan_layout(pub(super) Layout);

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_layout_free(layout: Option<Box<zarrplan_layout>>) {
    drop(layout);
}

/// Reads the text of an array's zarr.json (v3) or .zarray (v2). An invalid or missing field is
/// PARSE. An unknown grid, key encoding, v3 member or option, or a storage transformer, is
/// UNSUPPORTED. A fault in the data type, fill value or compressors waits for a call that needs them.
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
/// It stands for each transpose that is a codec of its own, and not for one inside another codec.
/// UNSUPPORTED with a codec that reshapes chunks, or index codecs other than transpose, bytes and
/// crc32c.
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

/// The key of a stored object, relative to the array. OUT_OF_BOUNDS past the grid's last edge.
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
        write_key(key, buffer, capacity, length)
    })
}

/// Writes a key as snprintf does.
#[inline]
pub(super) unsafe fn write_key(
    key: Key<impl Iterator<Item = i64> + Clone>,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> Result<()> {
    write_terminated(buffer, capacity, length, |room| key.write_start(room, MaybeUninit::new))
}

/// Where a cell is stored, without a handle or the heap: the chunk of its object (by axis), its
/// slot at each of `levels` shard levels, and its place, counted in items, in the decoded innermost
/// chunk. Each output may be NULL. With `slots`, `levels` must be zarrplan_layout_shard_levels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_locate(
    layout: Option<&zarrplan_layout>,
    rank: usize,
    cell: *const i64,
    chunk: *mut i64,
    levels: usize,
    slots: *mut i64,
    place: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let layout = &handle("layout", layout)?.0;
        let location = layout.locate(axes("cell", cell, rank, layout.grid().rank())?)?;
        let needed = layout.shard_levels();
        if !slots.is_null() && levels != needed {
            return Err(error!(
                InvalidArgument,
                "the layout has {needed} shard levels, not {levels}"
            ));
        }
        let optional =
            |name, out: *mut i64, count| outputs(name, out, if out.is_null() { 0 } else { count });
        let (chunk, slots) = (optional("chunk", chunk, rank)?, optional("slots", slots, levels)?);
        let place = optional("place", place, 1)?;
        write_all(chunk, location.chunk());
        write_all(slots, location.slots());
        write_all(place, std::iter::once_with(|| location.place()));
        Ok(())
    })
}

/// A new handle to the identity over the whole array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_transform(
    layout: Option<&zarrplan_layout>,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Ok(zarrplan_transform(handle("layout", layout)?.0.transform())))
}

/// A data type or a codec. The strings are NUL-terminated and stay valid until the layout handle is
/// freed.
#[repr(C)]
pub struct zarrplan_extension {
    pub name: *const c_char,
    /// A JSON object; "{}" if there is none.
    pub configuration: *const c_char,
}

impl From<Extension<'_>> for zarrplan_extension {
    fn from(extension: Extension) -> Self {
        let [name, configuration] = [extension.name(), extension.configuration()].map(str::as_ptr);
        Self { name: name.cast(), configuration: configuration.cast() }
    }
}

/// The data type, by its Zarr v3 name. A v2 dtype that v3 has no core name for keeps its own
/// spelling. A missing or malformed one is PARSE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_data_type(
    layout: Option<&zarrplan_layout>,
    out: *mut zarrplan_extension,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let data_type = handle("layout", layout)?.0.data_type()?;
        output("out", out)?.write(data_type.into());
        Ok(())
    })
}

/// The number of codecs that are left to the host at a level. Level 0 is a stored object, and level
/// zarrplan_layout_shard_levels is an innermost chunk. It is 0 for a level that does not exist, and
/// for codecs that transfers refuse.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_layout_codec_count(
    layout: Option<&zarrplan_layout>,
    level: usize,
) -> usize {
    layout.and_then(|layout| layout.0.codecs(level).ok()).map_or(0, |codecs| codecs.len())
}

/// One of those codecs, numbered in the order in which they encode, or OUT_OF_BOUNDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_codec(
    layout: Option<&zarrplan_layout>,
    level: usize,
    codec: usize,
    out: *mut zarrplan_extension,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let mut codecs = handle("layout", layout)?.0.codecs(level)?;
        let all = 0..codecs.len() as i64;
        let codec = codecs.nth(codec).ok_or_else(|| Error::outside("codec", codec as i128, all))?;
        output("out", out)?.write(codec.into());
        Ok(())
    })
}

//! Shards and byte ranges.

use std::ffi::c_void;

use super::guard::{create, guard};
use super::layout::zarrplan_layout;
use super::partition::zarrplan_partition;
use super::pointers::{
    handle, inputs, output, outputs, sized_outputs, write_all, write_optional_axes,
};
use super::status::{zarrplan_error, zarrplan_status};
use crate::kernel::memory::write;
use crate::{ByteRange, Result, Shard, check, coalesce_ranges};

/// One row of a partition, seen as a shard. Byte ranges refer to the shard after any codec that
/// follows the sharding codec is undone. The caller owns a shard until zarrplan_shard_free; any
/// threads may share it.
pub struct zarrplan_shard(Shard);

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_shard_free(shard: Option<Box<zarrplan_shard>>) {
    drop(shard);
}

/// At level 0 the partition is over the layout's grid; at level n + 1 it is the partition of a
/// shard of level n. A level that the layout lacks is OUT_OF_BOUNDS, and a row whose codec shape is
/// not that level's is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_create(
    layout: Option<&zarrplan_layout>,
    level: usize,
    partition: Option<&zarrplan_partition>,
    row: i64,
    out: *mut *mut zarrplan_shard,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Shard::new(&handle("layout", layout)?.0, level, &handle("partition", partition)?.0, row)
            .map(zarrplan_shard)
    })
}

/// A new handle to the row, subdivided into the shard's inner chunks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_partition(
    shard: Option<&zarrplan_shard>,
    out: *mut *mut zarrplan_partition,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Ok(zarrplan_partition(handle("shard", shard)?.0.partition().clone())))
}

/// The index slots of that partition's rows [first, first + count).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_slots(
    shard: Option<&zarrplan_shard>,
    first: i64,
    count: usize,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let shard = &handle("shard", shard)?.0;
        check::batch("row", first, count, 0..shard.partition().addressable_rows())?;
        for (out, row) in outputs("out", out, count)?.iter_mut().zip(first..first + count as i64) {
            out.write(shard.slot(row)?);
        }
        Ok(())
    })
}

/// The index has *slot_count slots and *size bytes, at *offset: 0, or -*size, from the shard's end.
/// Each output may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_index_range(
    shard: Option<&zarrplan_shard>,
    slot_count: *mut i64,
    offset: *mut i64,
    size: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let shard = &handle("shard", shard)?.0;
        write_optional_axes(
            1,
            [
                (slot_count, &[shard.slot_count()]),
                (offset, &[shard.index_offset()]),
                (size, &[shard.index_size()]),
            ],
        )
    })
}

/// Byte ranges by slot, both -1 for an absent chunk; one of size 0 is present. A wrong length or
/// checksum, a half-absent slot, or a range past int64 or shard_size (-1: unknown), is PARSE. A
/// wrong slot_count is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_decode_index(
    shard: Option<&zarrplan_shard>,
    index: *const c_void,
    index_size: usize,
    shard_size: i64,
    slot_count: usize,
    offsets: *mut i64,
    sizes: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let shard = &handle("shard", shard)?.0;
        shard.check_slot_count(slot_count)?;
        let outs = outputs("offsets", offsets, slot_count)?
            .iter_mut()
            .zip(outputs("sizes", sizes, slot_count)?);
        let slots = shard.decoded(
            inputs("index", index.cast(), index_size)?,
            (shard_size != -1).then_some(shard_size),
        )?;
        for ((offset, size), slot) in outs.zip(slots) {
            offset.write(slot.map_or(-1, |range| range.offset));
            size.write(slot.map_or(-1, |range| range.size));
        }
        Ok(())
    })
}

/// zarrplan_shard_decode_index for one slot, or OUT_OF_BOUNDS. It checks the index's length and
/// checksum, but no other slot. Each output may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_decode_slot(
    shard: Option<&zarrplan_shard>,
    index: *const c_void,
    index_size: usize,
    shard_size: i64,
    slot: i64,
    offset: *mut i64,
    size: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let shard = &handle("shard", shard)?.0;
        let index = inputs("index", index.cast(), index_size)?;
        let range = shard.decode_slot(index, (shard_size != -1).then_some(shard_size), slot)?;
        let range = range.unwrap_or(ByteRange { offset: -1, size: -1 });
        write_optional_axes(1, [(offset, &[range.offset]), (size, &[range.size])])
    })
}

/// The range of each number below `count`.
unsafe fn ranges<'a>(
    count: usize,
    offsets: *const i64,
    sizes: *const i64,
    absent: fn(i64, i64) -> bool,
) -> Result<impl Fn(usize) -> Option<ByteRange> + 'a> {
    let (offsets, sizes) = (inputs("offsets", offsets, count)?, inputs("sizes", sizes, count)?);
    Ok(move |i: usize| {
        (!absent(offsets[i], sizes[i])).then_some(ByteRange { offset: offsets[i], size: sizes[i] })
    })
}

/// Writes the index for those byte ranges. index_size is at least the index's size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_shard_encode_index(
    shard: Option<&zarrplan_shard>,
    slot_count: usize,
    offsets: *const i64,
    sizes: *const i64,
    index: *mut c_void,
    index_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let shard = &handle("shard", shard)?.0;
        shard.check_slot_count(slot_count)?;
        let slots = ranges(slot_count, offsets, sizes, |offset, size| (offset, size) == (-1, -1))?;
        let needed = shard.index_size().try_into().unwrap_or(usize::MAX);
        let mut rest = sized_outputs(index.cast::<u8>(), index_size, needed)?;
        shard.encode(slots, |bytes| {
            write_all(rest.split_off_mut(..bytes.len()).unwrap_or_default(), bytes.iter().copied())
        })
    })
}

/// Merges byte ranges, given in any order, into few reads. In order of offset, a range joins the
/// current read if the gap is at most max_gap and the read stays within max_size. read_of[i] is
/// range i's read, or -1 for an absent range (offset -1). Each output array has room for `count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_ranges_coalesce(
    count: usize,
    offsets: *const i64,
    sizes: *const i64,
    max_gap: i64,
    max_size: i64,
    read_of: *mut i64,
    read_offsets: *mut i64,
    read_sizes: *mut i64,
    read_count: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (read_of, read_count) =
            (outputs("read_of", read_of, count)?, output("read_count", read_count)?);
        let (read_offsets, read_sizes) = (
            outputs("read_offsets", read_offsets, count)?,
            outputs("read_sizes", read_sizes, count)?,
        );
        let range = ranges(count, offsets, sizes, |offset, _| offset == -1)?;
        let ranges = write::collect((0..count).map(range))?;
        let merged = coalesce_ranges(&ranges, max_gap, max_size)?;
        write_all(read_of, merged.read_of.iter().map(|read| read.map_or(-1, |read| read as i64)));
        write_all(read_offsets, merged.reads.iter().map(|read| read.offset));
        write_all(read_sizes, merged.reads.iter().map(|read| read.size));
        read_count.write(merged.reads.len());
        Ok(())
    })
}

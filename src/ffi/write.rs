//! Whole writes.

use std::ffi::{c_char, c_void};

use super::guard::guard;
use super::layout::{write_key, zarrplan_layout};
use super::pointers::{checked, handle, inputs, output, outputs, sized_outputs, write_all};
use super::shared::{self, Shared};
use super::status::{zarrplan_error, zarrplan_status};
use super::transfer::{open_options, open_targets, zarrplan_options, zarrplan_target};
use crate::ByteRange;
use crate::copy::Buffer;
use crate::error::error;
use crate::transfer::{ChunkBuffer, Content, Origin, Segment, WriteNode};

/// A list of the parts that a write changes: stored objects, or what is inside one shard. The caller
/// owns a write until zarrplan_write_free; any threads may share it.
pub struct zarrplan_write(());

impl Shared for zarrplan_write {
    type Value = WriteNode;
}

/// An innermost chunk, for zarrplan_write_chunk.
pub const ZARRPLAN_PART_CHUNK: i32 = 1;
/// A shard, for zarrplan_write_open.
pub const ZARRPLAN_PART_SHARD: i32 = 2;

/// A chunk or shard that a write changes.
#[repr(C)]
pub struct zarrplan_part {
    pub kind: i32,
    /// 1 if its old bytes must be read. It is 0 if one target covers it, or if its shard has none.
    pub needs_old: i32,
    /// Whose codecs decode and encode it.
    pub level: usize,
    /// Where its old bytes lie in the decoded old shard. At level 0, where they are the whole
    /// object, and where there are none, the offset is 0 and the size -1.
    pub offset: i64,
    pub size: i64,
    /// For CHUNK, its decoded bytes.
    pub chunk_size: i64,
    /// For SHARD: 0, or -index_size, from the decoded shard's end.
    pub index_offset: i64,
    pub index_size: i64,
}

/// Bytes [offset, offset + size) of the decoded old shard.
pub const ZARRPLAN_SEGMENT_OLD: i64 = -1;
/// The new index.
pub const ZARRPLAN_SEGMENT_INDEX: i64 = -2;

/// A piece of a new shard: bytes [offset, offset + size) of its source.
#[repr(C)]
pub struct zarrplan_segment {
    /// OLD, INDEX, or the number of a part, for all its new bytes.
    pub source: i64,
    pub offset: i64,
    pub size: i64,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_free(write: *mut zarrplan_write) {
    shared::free(write);
}

/// Plans a write of `count` targets from one buffer. Where they name one cell, the later wins. It has
/// a part for each touched object, in ascending order of chunk. `options` may be NULL. A cell outside
/// the array is OUT_OF_BOUNDS, and a target that reaches below the buffer is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_create(
    layout: Option<&zarrplan_layout>,
    options: *const zarrplan_options,
    count: usize,
    targets: *const zarrplan_target,
    out: *mut *mut zarrplan_write,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        shared::give(out, || {
            let layout = &handle("layout", layout)?.0;
            WriteNode::new(layout, &open_options(layout, options)?, open_targets(targets, count)?)
                .map(Some)
        })
    })
}

/// The bytes that the request buffer needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_request_size(write: *const zarrplan_write) -> usize {
    shared::peek(write).map_or(0, |write| write.plan().request_size())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_part_count(write: *const zarrplan_write) -> i64 {
    shared::peek(write).map_or(0, WriteNode::part_count)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_part(
    write: *const zarrplan_write,
    part: i64,
    out: *mut zarrplan_part,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let facts = handle("write", shared::peek(write))?.part(part)?;
        let ByteRange { offset, size } = facts.old.unwrap_or(ByteRange { offset: 0, size: -1 });
        let (kind, chunk_size, index_offset, index_size) = match facts.content {
            Content::Chunk { size } => (ZARRPLAN_PART_CHUNK, size, 0, 0),
            Content::Shard { index } => (ZARRPLAN_PART_SHARD, 0, index.offset, index.size),
        };
        let (needs_old, level) = (facts.needs_old.into(), facts.level);
        let part = zarrplan_part {
            kind,
            needs_old,
            level,
            offset,
            size,
            chunk_size,
            index_offset,
            index_size,
        };
        output("out", out)?.write(part);
        Ok(())
    })
}

/// The key of the stored object that a part is or lies in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_key(
    write: *const zarrplan_write,
    part: i64,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let write = handle("write", shared::peek(write))?;
        write.plan().with_key(write.object(part)?, |key| write_key(key, buffer, capacity, length))
    })
}

/// Makes `chunk` the new decoded bytes of a CHUNK. If has_old, it is just the old decoded bytes,
/// and a wrong size is PARSE, with the key. Otherwise it may be uninitialised and longer than
/// needed. *is_fill, unless that is NULL, is 1 if every item is then the fill value, bit for bit,
/// and otherwise 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_chunk(
    write: *const zarrplan_write,
    part: i64,
    has_old: i32,
    chunk: *mut c_void,
    chunk_size: usize,
    request: *const c_void,
    request_size: usize,
    is_fill: *mut i32,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let write = handle("write", shared::peek(write))?;
        let start = checked("request", request.cast::<u8>(), request_size)?;
        let request = Origin::new(Buffer { start, size: request_size }, write.plan())?;
        let is_fill = outputs("is_fill", is_fill, usize::from(!is_fill.is_null()))?;
        let start = checked("chunk", chunk.cast::<u8>(), chunk_size)?;
        request.check_apart(Buffer { start, size: chunk_size })?;
        let chunk = match has_old {
            0 => ChunkBuffer::Uninit(outputs("chunk", start, chunk_size)?),
            1 => ChunkBuffer::Old(std::slice::from_raw_parts_mut(start, chunk_size)),
            _ => return Err(error!(InvalidArgument, "has_old is {has_old}, not 0 or 1")),
        };
        write_all(is_fill, [write.write_chunk(part, chunk, request)?.into()]);
        Ok(())
    })
}

/// A new handle to the parts inside a SHARD, from its old index and its decoded size (-1, and no
/// index: it is not stored). A damaged index is PARSE, with the key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_open(
    write: *const zarrplan_write,
    part: i64,
    index: *const c_void,
    index_size: usize,
    shard_size: i64,
    out: *mut *mut zarrplan_write,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        shared::give(out, || {
            let write = shared::borrow("write", write)?;
            let old = match shard_size {
                -1 if index.is_null() || index_size == 0 => None,
                -1 => return Err(error!(InvalidArgument, "an old index needs its shard's size")),
                _ => Some((inputs("index", index.cast(), index_size)?, shard_size)),
            };
            write.open(part, old).map(Some)
        })
    })
}

/// For a handle from zarrplan_write_open, given the encoded size of each of its parts (-1: leave it
/// out): writes the new index, and the segments that make up the new shard when joined. Room for
/// index_size / 16 + 2 of them is enough. There are none if the shard is left empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_write_assemble(
    write: *const zarrplan_write,
    count: usize,
    sizes: *const i64,
    index: *mut c_void,
    index_size: usize,
    segments: *mut zarrplan_segment,
    capacity: usize,
    segment_count: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let write = handle("write", shared::peek(write))?;
        let (sizes, needed) = (inputs("sizes", sizes, count)?, write.index_size()?);
        let mut index =
            sized_outputs(index.cast::<u8>(), index_size, needed.try_into().unwrap_or(usize::MAX))?;
        let segment_count = output("segment_count", segment_count)?;
        let new = write.assemble(sizes.iter().map(|&size| (size != -1).then_some(size)))?;
        let length = new.segments().count();
        let segments = sized_outputs(segments, capacity, length)?;
        let convert = |segment| {
            let (source, offset, size) = match segment {
                Segment::Old(range) => (ZARRPLAN_SEGMENT_OLD, range.offset, range.size),
                Segment::Part(part) => (part as i64, 0, sizes[part]),
                Segment::Index => (ZARRPLAN_SEGMENT_INDEX, 0, needed),
            };
            zarrplan_segment { source, offset, size }
        };
        write_all(segments, new.segments().map(convert));
        segment_count.write(length);
        new.encode_index(|bytes| {
            write_all(index.split_off_mut(..bytes.len()).unwrap_or_default(), bytes.iter().copied())
        });
        Ok(())
    })
}

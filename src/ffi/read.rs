//! Whole reads.

use std::ffi::{c_char, c_void};

use super::guard::guard;
use super::layout::{write_key, zarrplan_layout};
use super::pointers::{checked, handle, inputs, output};
use super::shared::{self, Shared};
use super::status::{zarrplan_error, zarrplan_status};
use super::transfer::{open_options, open_targets, zarrplan_options, zarrplan_target};
use crate::copy::Buffer;
use crate::error::error;
use crate::transfer::{Destination, Given, ReadNode, StepKind};

/// A list of steps, each a fetch or a decode for the host to do. Advancing a step copies what it
/// can and may give a handle to further steps. The caller owns a read until zarrplan_read_free; any
/// threads may share it, and may advance different steps into one request buffer at once.
pub struct zarrplan_read(());

impl Shared for zarrplan_read {
    type Value = ReadNode;
}

/// Get bytes of a stored object.
pub const ZARRPLAN_STEP_FETCH: i32 = 1;
/// The same, of a shard's index alone, which is worth caching.
pub const ZARRPLAN_STEP_FETCH_INDEX: i32 = 2;
/// Undo a level's codecs on a range of the bytes that led to this handle.
pub const ZARRPLAN_STEP_DECODE: i32 = 3;

/// What a step asks of the host.
#[repr(C)]
pub struct zarrplan_step {
    pub kind: i32,
    /// For DECODE, whose codecs.
    pub level: usize,
    /// A fetch at a negative offset is of the object's last `size` bytes.
    pub offset: i64,
    /// A fetch of size -1 is of the whole object.
    pub size: i64,
    /// The bytes that the step must give, or -1 if that is not known.
    pub result_size: i64,
    /// Where in the request buffer those bytes, and no more, may be put; or -1.
    pub direct_offset: i64,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_free(read: *mut zarrplan_read) {
    shared::free(read);
}

/// Plans a read of `count` targets into one buffer, in which they must not overlap. It has a step
/// for each touched object, in ascending order of chunk. `options` may be NULL. A cell outside the
/// array is OUT_OF_BOUNDS. A target that reaches below the buffer, or whose own cells overlap, is
/// INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_create(
    layout: Option<&zarrplan_layout>,
    options: *const zarrplan_options,
    count: usize,
    targets: *const zarrplan_target,
    out: *mut *mut zarrplan_read,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        shared::give(out, || {
            let layout = &handle("layout", layout)?.0;
            ReadNode::new(layout, &open_options(layout, options)?, open_targets(targets, count)?)
                .map(Some)
        })
    })
}

/// The bytes that the request buffer needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_request_size(read: *const zarrplan_read) -> usize {
    shared::peek(read).map_or(0, |read| read.plan().request_size())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_step_count(read: *const zarrplan_read) -> i64 {
    shared::peek(read).map_or(0, ReadNode::step_count)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_step(
    read: *const zarrplan_read,
    step: i64,
    out: *mut zarrplan_step,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let asked = handle("read", shared::peek(read))?.step(step)?;
        output("out", out)?.write(zarrplan_step {
            kind: match asked.kind {
                StepKind::Fetch => ZARRPLAN_STEP_FETCH,
                StepKind::FetchIndex => ZARRPLAN_STEP_FETCH_INDEX,
                StepKind::Decode => ZARRPLAN_STEP_DECODE,
            },
            level: asked.level,
            offset: asked.range.offset,
            size: asked.range.size,
            result_size: asked.result_size.unwrap_or(-1),
            direct_offset: asked.direct_offset.map_or(-1, |offset| offset as i64),
        });
        Ok(())
    })
}

/// The key of the stored object that a step is about.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_key(
    read: *const zarrplan_read,
    step: i64,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let read = handle("read", shared::peek(read))?;
        read.with_key(step, |key| write_key(key, buffer, capacity, length))?
    })
}

/// For a host that knows the size of a step's object: checks that the step's bytes lie within it,
/// and not on its index. That finds damage which a partial read cannot see, and makes it safe to
/// allocate the step's size. A size that the object cannot have is PARSE, with the key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_check_size(
    read: *const zarrplan_read,
    step: i64,
    object_size: i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || handle("read", shared::peek(read))?.check_size(step, object_size))
}

/// Takes what a step gave (size -1: the object is not stored), and copies or fills what it can into
/// the request. *next is a new handle to the steps that follow from this one, or NULL if there are
/// none; its DECODE steps refer to these bytes. They may overlap the request only by lying at the
/// step's direct_offset. Bytes of the wrong size, a damaged index, and an object that is gone after
/// its first step are PARSE, with the key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_read_advance(
    read: *const zarrplan_read,
    step: i64,
    bytes: *const c_void,
    size: i64,
    request: *mut c_void,
    request_size: usize,
    next: *mut *mut zarrplan_read,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        shared::give(next, || {
            let read = shared::borrow("read", read)?;
            let start = checked("request", request.cast::<u8>(), request_size)?;
            let request = Destination::new(Buffer { start, size: request_size }, read.plan())?;
            if size == -1 {
                return read.advance(step, Given::Absent, request);
            }
            let size = usize::try_from(size)
                .map_err(|_| error!(InvalidArgument, "no buffer has the size {size}"))?;
            let start = checked("bytes", bytes.cast::<u8>(), size)?;
            let given = match request.overlap(Buffer { start, size }) {
                Some(offset) => Given::InRequest { offset, size },
                None => Given::Bytes(inputs("bytes", start, size)?),
            };
            read.advance(step, given, request)
        })
    })
}

//! Whole reads and writes of chunks that are in memory.

use std::ffi::c_void;

use super::guard::guard;
use super::layout::zarrplan_layout;
use super::pointers::{checked, handle, inputs, output, outputs, write_all};
use super::status::{zarrplan_error, zarrplan_status};
use super::transfer::{open_options, open_targets, zarrplan_options, zarrplan_target};
use crate::copy::{Buffer, Operation};
use crate::error::Result;
use crate::transfer::Resident;

/// A decoded chunk in memory. `bytes` is NULL for one that is not stored.
#[repr(C)]
pub struct zarrplan_chunk_buffer {
    pub bytes: *mut c_void,
    pub size: usize,
}

/// Reads `count` targets from decoded chunks that are all in memory. Points are not grouped by
/// chunk first, which makes unsorted ones about twice as fast as a chunk at a time.
/// `chunks` has every innermost chunk of the array, in C order. One that is touched and has the
/// wrong size, or overlaps the request, is INVALID_ARGUMENT. Options and targets are as for
/// zarrplan_read_create. After an error nothing has changed. Meanwhile no other thread may use the
/// targets' cells in the request, or write them in the chunks. A gather may also load, and then drop,
/// the bytes between those cells in a chunk: writing those cannot change its result, but a race
/// detector may report it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_gather(
    layout: Option<&zarrplan_layout>,
    options: *const zarrplan_options,
    count: usize,
    targets: *const zarrplan_target,
    chunk_count: usize,
    chunks: *const zarrplan_chunk_buffer,
    request: *mut c_void,
    request_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (targets, chunks) = ((targets, count), (chunks, chunk_count));
        copy(Operation::Gather, layout, options, targets, chunks, (request, request_size)).map(drop)
    })
}

/// The reverse of zarrplan_layout_gather, into chunks that are stored: to touch another is
/// INVALID_ARGUMENT. Meanwhile no other thread may write the chunks that it touches. `emptied` has
/// room for `chunk_count` places in `chunks`. It gets, in ascending order, those of the chunks that
/// were written to and now hold nothing but the fill value, and *emptied_count their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_layout_scatter(
    layout: Option<&zarrplan_layout>,
    options: *const zarrplan_options,
    count: usize,
    targets: *const zarrplan_target,
    chunk_count: usize,
    chunks: *const zarrplan_chunk_buffer,
    request: *const c_void,
    request_size: usize,
    emptied: *mut usize,
    emptied_count: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let emptied = outputs("emptied", emptied, chunk_count)?;
        let emptied_count = output("emptied_count", emptied_count)?;
        let (targets, chunks) = ((targets, count), (chunks, chunk_count));
        let found =
            copy(Operation::Scatter, layout, options, targets, chunks, (request, request_size))?;
        emptied_count.write(found.len());
        write_all(emptied, found);
        Ok(())
    })
}

unsafe fn copy(
    op: Operation,
    layout: Option<&zarrplan_layout>,
    options: *const zarrplan_options,
    (targets, count): (*const zarrplan_target, usize),
    (chunks, chunk_count): (*const zarrplan_chunk_buffer, usize),
    (request, size): (*const c_void, usize),
) -> Result<Vec<usize>> {
    let layout = &handle("layout", layout)?.0;
    // The two structs have one layout.
    let chunks = inputs("chunks", chunks.cast::<Buffer>(), chunk_count)?;
    let request = Buffer { start: checked("request", request.cast(), size)?, size };
    Resident::new(layout, &open_options(layout, options)?, op, chunks, request)?
        .copy(&mut open_targets(targets, count)?)
}

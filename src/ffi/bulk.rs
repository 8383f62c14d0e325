//! Copying one array into another, and appending.

use std::ffi::{c_char, c_void};

use super::array::zarrplan_array;
use super::guard::{create, guard};
use super::pointers::{handle, inputs};
use super::status::{zarrplan_error, zarrplan_status};
use super::strings::optional_text;
use crate::error::{Result, error};
use crate::{Appender, CopyOptions, check};

/// Copies a view into one of the same shape, of another stored array. It rechunks, recompresses and converts,
/// decodes each chunk of the source once, and writes each object of the target once.
///
/// It holds at most `memory` bytes and 32 MiB more; too few for the chunks are INVALID_ARGUMENT, with the least
/// that would do. Where the two grids cross, the cells go through a temporary file. Of `parts` processes, each
/// passes its own `part`, from 0, and they write different objects. It reports to the source's monitor. A copy
/// that fails can be run again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_copy(
    source: Option<&zarrplan_array>,
    target: Option<&zarrplan_array>,
    memory: i64,
    part: i64,
    parts: i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let unsigned = |name, value: i64| check::not_negative(name, value).map(|()| value as u64);
        let (memory, part) = (unsigned("memory", memory)?, unsigned("part", part)?);
        let options = CopyOptions { memory, part, parts: unsigned("parts", parts)? };
        handle("source", source)?.0.copy_to(&handle("target", target)?.0, &options)
    })
}

/// Grows a stored array along one axis. It encodes each chunk once and writes each shard once, however small the
/// blocks are. The shape is stored after the cells, so a reader never sees cells that are not there.
///
/// Unlike other handles it changes, so one thread uses it at a time. In a forked child it can only be freed.
pub struct zarrplan_appender(Appender);

fn open(appender: Option<&mut zarrplan_appender>) -> Result<&mut Appender> {
    appender
        .map(|appender| &mut appender.0)
        .ok_or_else(|| error!(InvalidArgument, "appender is NULL"))
}

/// Starts from the shape that is stored now. While the appender lives, a second one and a resize are EXISTS. It
/// reports to the array's monitor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_appender_create(
    array: Option<&zarrplan_array>,
    axis: usize,
    out: *mut *mut zarrplan_appender,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || handle("array", array)?.0.appender(axis).map(zarrplan_appender))
}

/// Appends a block in C order, of the array's shape but for the axis, on which it has `count` cells. If its size
/// or its values are refused, nothing is appended. If the store fails or the call is cancelled, the array keeps the
/// shape that was last stored, and all later calls fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_appender_write(
    appender: Option<&mut zarrplan_appender>,
    count: i64,
    data_type: *const c_char,
    cells: *const c_void,
    size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let cells = inputs("cells", cells.cast(), size)?;
        open(appender)?.write_bytes(count, optional_text("data_type", data_type)?, cells)
    })
}

/// Stores all that was appended, and then the new shape. Appending can go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_appender_flush(
    appender: Option<&mut zarrplan_appender>,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || open(appender)?.flush())
}

/// Flushes, and drops any error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_appender_free(appender: Option<Box<zarrplan_appender>>) {
    guard(std::ptr::null_mut(), || {
        drop(appender);
        Ok(())
    });
}

//! Reading and writing an array's cells.

use std::ffi::{c_char, c_void};

use smallvec::SmallVec;

use super::array::zarrplan_array;
use super::guard::{create, guard};
use super::pointers::{checked, handle, inputs};
use super::status::{zarrplan_error, zarrplan_status};
use super::strings::{optional_text, zarrplan_strings};
use super::transfer::{open_targets, zarrplan_target};
use crate::array::StringSlice;
use crate::copy::Buffer;
use crate::error::Result;
use crate::kernel::memory;
use crate::transfer::{Request, RequestMut, Target};

pub(super) fn buffer(name: &str, start: *const c_void, size: usize) -> Result<Buffer> {
    Ok(Buffer { start: checked(name, start.cast::<u8>(), size)?, size })
}

pub(super) unsafe fn target_list<'a>(
    targets: *const zarrplan_target,
    count: usize,
) -> Result<SmallVec<[Target<'a>; 1]>> {
    let (targets, mut list) = (open_targets(targets, count)?, SmallVec::new());
    memory::grow_small(&mut list, count)?;
    for target in targets {
        list.push(target?);
    }
    Ok(list)
}

/// Reads all the view's cells, in C order, into exactly `size` bytes; any other size is SHAPE_MISMATCH.
///
/// `data_type` names the buffer's items as Zarr v3 does, such as "float64". NULL means the array's own. Numbers
/// are converted: a float type takes the nearest value, and any value that the new type cannot hold is OVERFLOW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_read(
    array: Option<&zarrplan_array>,
    data_type: *const c_char,
    cells: *mut c_void,
    size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (array, data_type) =
            (&handle("array", array)?.0, optional_text("data_type", data_type)?);
        array.check_size(data_type, size)?;
        let request = RequestMut::of_buffer(buffer("cells", cells, size)?);
        array.read_request(data_type, &[array.target()], request)
    })
}

/// The reverse of zarrplan_array_read. A write that fails for its arguments or its values has stored nothing. One
/// that the store fails, or that is cancelled, has replaced some objects and not others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_write(
    array: Option<&zarrplan_array>,
    data_type: *const c_char,
    cells: *const c_void,
    size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (array, data_type) =
            (&handle("array", array)?.0, optional_text("data_type", data_type)?);
        array.check_size(data_type, size)?;
        let request = Request::of_buffer(buffer("cells", cells, size)?);
        array.write_request(data_type, &[array.target()], request)
    })
}

/// Reads any number of transforms of the stored array, with any strides, into one buffer. Each object is visited
/// once, and each chunk is decoded once. The targets must not overlap in the buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_read_targets(
    array: Option<&zarrplan_array>,
    data_type: *const c_char,
    count: usize,
    targets: *const zarrplan_target,
    request: *mut c_void,
    request_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (array, data_type) =
            (&handle("array", array)?.0, optional_text("data_type", data_type)?);
        let request = RequestMut::of_buffer(buffer("request", request, request_size)?);
        array.read_request(data_type, &target_list(targets, count)?, request)
    })
}

/// The reverse of zarrplan_array_read_targets. Where targets name one cell, the later wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_write_targets(
    array: Option<&zarrplan_array>,
    data_type: *const c_char,
    count: usize,
    targets: *const zarrplan_target,
    request: *const c_void,
    request_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (array, data_type) =
            (&handle("array", array)?.0, optional_text("data_type", data_type)?);
        let request = Request::of_buffer(buffer("request", request, request_size)?);
        array.write_request(data_type, &target_list(targets, count)?, request)
    })
}

/// Reads all the view's cells, in C order, from an array of strings or bytes of varying or of fixed length. Text
/// comes as UTF-8, and strings of fixed length lose their trailing NULs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_read_strings(
    array: Option<&zarrplan_array>,
    out: *mut *mut zarrplan_strings,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || handle("array", array)?.0.read_packed_strings().map(zarrplan_strings))
}

/// Writes a string to each of the view's `count` cells, from `count + 1` offsets as zarrplan_strings has them. Text
/// that is not UTF-8 is INVALID_ARGUMENT, and a string that is too long for a fixed length is OVERFLOW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_write_strings(
    array: Option<&zarrplan_array>,
    count: usize,
    offsets: *const i64,
    data: *const c_char,
    data_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let array = &handle("array", array)?.0;
        let offsets =
            if count == 0 { &[0] } else { inputs("offsets", offsets, count.saturating_add(1))? };
        array
            .write_string_slice(StringSlice::new(offsets, inputs("data", data.cast(), data_size)?)?)
    })
}

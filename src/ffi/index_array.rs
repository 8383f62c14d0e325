//! Opening a caller's index arrays and masks.

use std::ffi::c_void;

use super::pointers::{checked, new_axes, optional_axes};
use crate::error::error;
use crate::kernel::dims;
use crate::kernel::view::{ElementType, IndexView, strides_or_c_order};
use crate::{Result, check};

/// One byte. Any value but 0 is true on input; output is 0 or 1.
pub const ZARRPLAN_DTYPE_BOOL: i32 = 1;
pub const ZARRPLAN_DTYPE_INT8: i32 = 2;
pub const ZARRPLAN_DTYPE_INT16: i32 = 3;
pub const ZARRPLAN_DTYPE_INT32: i32 = 4;
pub const ZARRPLAN_DTYPE_INT64: i32 = 5;
pub const ZARRPLAN_DTYPE_UINT8: i32 = 6;
pub const ZARRPLAN_DTYPE_UINT16: i32 = 7;
pub const ZARRPLAN_DTYPE_UINT32: i32 = 8;
pub const ZARRPLAN_DTYPE_UINT64: i32 = 9;
/// For an ARRAY selector: a mask of packed bits, least significant first. Its strides count bits,
/// and its `start` is the number of the bit, counted from `data`, that is element (0, ..., 0).
/// No byte is read that holds none of its bits.
pub const ZARRPLAN_DTYPE_BIT: i32 = 10;

/// `data` is element (0, ..., 0), or for BIT the byte whose lowest bit is.
#[inline(always)]
pub(super) unsafe fn index_view<'a>(
    dtype: i32,
    data: *const c_void,
    rank: usize,
    shape: *const i64,
    strides: *const i64,
) -> Result<IndexView<'a>> {
    let element = match dtype {
        ZARRPLAN_DTYPE_BOOL => ElementType::Bool,
        ZARRPLAN_DTYPE_INT8 => ElementType::I8,
        ZARRPLAN_DTYPE_INT16 => ElementType::I16,
        ZARRPLAN_DTYPE_INT32 => ElementType::I32,
        ZARRPLAN_DTYPE_INT64 => ElementType::I64,
        ZARRPLAN_DTYPE_UINT8 => ElementType::U8,
        ZARRPLAN_DTYPE_UINT16 => ElementType::U16,
        ZARRPLAN_DTYPE_UINT32 => ElementType::U32,
        ZARRPLAN_DTYPE_UINT64 => ElementType::U64,
        ZARRPLAN_DTYPE_BIT => ElementType::Bit,
        _ => return Err(error!(InvalidArgument, "{dtype} is not a dtype")),
    };
    let shape = new_axes("an index array's shape", shape, rank)?;
    shape.iter().try_for_each(|&extent| check::not_negative("an index array's extent", extent))?;
    let length = check::entries(shape)?;
    let data = checked("an index array's data", data.cast::<u8>(), length.min(1))?;
    let strides = optional_axes("an index array's strides", strides, rank, rank)?;
    Ok(IndexView::from_raw(
        data,
        element,
        dims(shape),
        strides_or_c_order(element, shape, strides)?,
    ))
}

//! Selecting from a transform.

use std::ffi::{c_char, c_void};

use super::guard::create;
use super::pointers::{axes, checked, handle, inputs, new_axes, optional_axes, text_bytes};
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::zarrplan_transform;
use crate::error::error;
use crate::kernel::Dims;
use crate::kernel::view::{ElementType, IndexView};
use crate::kernel::walk::{broadcast_strides, offset_range};
use crate::select::check_selector_count;
use crate::{Mode, Result, Selector, check};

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

/// One cell of an axis, `start`. The axis is dropped.
pub const ZARRPLAN_SELECTOR_INDEX: i32 = 1;
/// start:stop:step.
pub const ZARRPLAN_SELECTOR_SLICE: i32 = 2;
/// As many whole axes as the other selectors leave.
pub const ZARRPLAN_SELECTOR_ELLIPSIS: i32 = 3;
/// A new axis of extent 1.
pub const ZARRPLAN_SELECTOR_NEWAXIS: i32 = 4;
/// Integers index one axis. A BOOL mask indexes `rank` axes, and has their shape.
pub const ZARRPLAN_SELECTOR_ARRAY: i32 = 5;
/// Integers of shape (..., k): coordinates on k adjacent axes.
pub const ZARRPLAN_SELECTOR_POINTS: i32 = 6;

/// An omitted start, stop or step.
pub const ZARRPLAN_NONE: i64 = i64::MIN;

/// Flag: exactly as a[...] in NumPy.
pub const ZARRPLAN_SELECT_NUMPY: u32 = 0;
/// Flag: each selector on its own, as in oindex, Julia and R.
pub const ZARRPLAN_SELECT_OUTER: u32 = 1;
/// Flag: all arrays broadcast together and their axes come first, as in TensorStore's vindex.
pub const ZARRPLAN_SELECT_VECTORIZED: u32 = 2;
/// Add to one of those to take indices as TensorStore's coordinates rather than NumPy's positions:
/// nothing wraps or is clamped, and a sliced axis starts at start / step rather than at zero.
pub const ZARRPLAN_SELECT_LITERAL: u32 = 16;

/// One item of a selection. Fields that the kind does not use are ignored. The caller owns all that
/// it points to, which is read during the call only.
#[repr(C)]
pub struct zarrplan_selector {
    pub kind: i32,
    pub dtype: i32,
    pub start: i64,
    pub stop: i64,
    pub step: i64,
    /// Element (0, ..., 0), aligned for its dtype.
    pub data: *const c_void,
    pub rank: usize,
    pub shape: *const i64,
    /// In bytes, of any sign; NULL means C order.
    pub strides: *const i64,
}

/// Reads only the fields that the kind uses, since the others may be uninitialised.
unsafe fn read_selector<'a>(item: *const zarrplan_selector) -> Result<Selector<'a>> {
    let given = |value: i64| (value != ZARRPLAN_NONE).then_some(value);
    Ok(match (*item).kind {
        ZARRPLAN_SELECTOR_INDEX => Selector::index((*item).start),
        ZARRPLAN_SELECTOR_SLICE => Selector::slice(
            given((*item).start),
            given((*item).stop),
            given((*item).step).unwrap_or(1),
        ),
        ZARRPLAN_SELECTOR_ELLIPSIS => Selector::ellipsis(),
        ZARRPLAN_SELECTOR_NEWAXIS => Selector::new_axis(),
        kind @ (ZARRPLAN_SELECTOR_ARRAY | ZARRPLAN_SELECTOR_POINTS) => {
            let view = index_view(
                (*item).dtype,
                (*item).data,
                (*item).rank,
                (*item).shape,
                (*item).strides,
            )?;
            Selector::from_view(view, kind == ZARRPLAN_SELECTOR_POINTS)
        }
        kind => return Err(error!(InvalidArgument, "{kind} is not a kind of selector")),
    })
}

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
        _ => return Err(error!(InvalidArgument, "{dtype} is not a dtype")),
    };
    let shape = new_axes("an index array's shape", shape, rank)?;
    shape.iter().try_for_each(|&extent| check::not_negative("an index array's extent", extent))?;
    let length = check::entries(shape)?;
    let data = checked("an index array's data", data.cast::<u8>(), length.min(1))?;
    let strides = match optional_axes("an index array's strides", strides, rank, rank)? {
        Some(strides) => Dims::from_slice(strides),
        None => broadcast_strides(shape)
            .iter()
            .map(|cells| cells.saturating_mul(element.size() as i64))
            .collect(),
    };
    if length > 0 && offset_range(shape, &strides).is_none() {
        return Err(error!(Overflow, "an index array's strides {strides:?} overflow"));
    }
    Ok(IndexView::from_raw(data, element, Dims::from_slice(shape), strides))
}

fn mode_of(flags: u32) -> Result<Mode> {
    let mode = match flags & !ZARRPLAN_SELECT_LITERAL {
        ZARRPLAN_SELECT_NUMPY => Mode::NUMPY,
        ZARRPLAN_SELECT_OUTER => Mode::OUTER,
        ZARRPLAN_SELECT_VECTORIZED => Mode::VECTORIZED,
        _ => return Err(error!(InvalidArgument, "the selection flags {flags} are unknown")),
    };
    Ok(if flags & ZARRPLAN_SELECT_LITERAL == 0 { mode } else { mode.literal() })
}

/// Selects from any transform. Selectors consume its request axes from the left, and the rest are
/// taken whole. flags is one of NUMPY, OUTER and VECTORIZED, optionally with LITERAL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_select(
    transform: Option<&zarrplan_transform>,
    count: usize,
    selectors: *const zarrplan_selector,
    flags: u32,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (transform, mode) = (&handle("transform", transform)?.0, mode_of(flags)?);
        check_selector_count(count)?;
        let first = checked("selectors", selectors, count)?;
        let mut selectors = Vec::with_capacity(count);
        for i in 0..count {
            selectors.push(read_selector(first.add(i))?);
        }
        transform.select(&selectors, mode).map(zarrplan_transform)
    })
}

/// The same, spelled as in Python: "10:50, ::-3, [4, 1, 7], ..., None". Empty text selects all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_select_text(
    transform: Option<&zarrplan_transform>,
    text: *const c_char,
    length: usize,
    flags: u32,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (transform, mode) = (&handle("transform", transform)?.0, mode_of(flags)?);
        let text = str::from_utf8(text_bytes("text", text, length)?)
            .map_err(|cause| error!(Parse, "the selection is not UTF-8: {cause}"))?;
        transform.select_text(text, mode).map(zarrplan_transform)
    })
}

type Hyperslab<'a> = (&'a [i64], &'a [i64], Option<&'a [i64]>);

#[inline(always)]
pub(super) unsafe fn hyperslab<'a>(
    rank: usize,
    needed: usize,
    [start, count, step]: [*const i64; 3],
) -> Result<Hyperslab<'a>> {
    Ok((
        axes("start", start, rank, needed)?,
        inputs("count", count, rank)?,
        optional_axes("step", step, rank, needed)?,
    ))
}

/// A hyperslab, as netCDF, HDF5 and GDAL spell it: cell i of axis a is the literal coordinate
/// start[a] + i * step[a], for i < count[a]. A step may be negative or 0, and NULL means ones.
/// Nothing wraps or is clamped, an axis of count 0 accepts any start, and the result's origin is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_slice(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    start: *const i64,
    count: *const i64,
    step: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let transform = &handle("transform", transform)?.0;
        let (start, count, step) = hyperslab(rank, transform.request_rank(), [start, count, step])?;
        transform.slice(start, count, step).map(zarrplan_transform)
    })
}

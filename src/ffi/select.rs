//! Selecting from a transform.

use std::ffi::{c_char, c_void};

use super::guard::create;
use super::index_array::{ZARRPLAN_DTYPE_BIT, index_view};
use super::pointers::{axes, checked, handle, inputs, optional_axes, text_bytes};
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::zarrplan_transform;
use crate::error::error;
use crate::kernel::Dims;
use crate::select::{Basic, Kind, RangeList, Slice, check_selector_count};
use crate::{Mode, Result, Selector, Transform, check};

/// One cell of an axis, `start`. The axis is dropped.
pub const ZARRPLAN_SELECTOR_INDEX: i32 = 1;
/// start:stop:step.
pub const ZARRPLAN_SELECTOR_SLICE: i32 = 2;
/// As many whole axes as the other selectors leave.
pub const ZARRPLAN_SELECTOR_ELLIPSIS: i32 = 3;
/// A new axis of extent 1.
pub const ZARRPLAN_SELECTOR_NEWAXIS: i32 = 4;
/// Integers index one axis. A BOOL or BIT mask indexes `rank` axes, and has their shape.
pub const ZARRPLAN_SELECTOR_ARRAY: i32 = 5;
/// Integers of shape (..., k): coordinates on k adjacent axes.
pub const ZARRPLAN_SELECTOR_POINTS: i32 = 6;
/// Integers of shape (n, 2): the cells of n slices start:stop of one axis, one after another. It
/// stands for the 1-D index array of those cells, but is never expanded. Ranges may be empty,
/// overlap and come in any order, and an INT64 bound may be ZARRPLAN_NONE.
pub const ZARRPLAN_SELECTOR_RANGES: i32 = 7;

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

/// Like [`read_selector`], reads only the fields that the kind uses: the others may be uninitialised.
#[inline(always)]
unsafe fn read_basic(item: *const zarrplan_selector) -> Option<Basic> {
    let given = |value: i64| (value != ZARRPLAN_NONE).then_some(value);
    match (*item).kind {
        ZARRPLAN_SELECTOR_INDEX => Some(Basic::Index((*item).start)),
        ZARRPLAN_SELECTOR_SLICE => Some(Basic::Slice(Slice {
            start: given((*item).start),
            stop: given((*item).stop),
            step: given((*item).step).unwrap_or(1),
        })),
        _ => None,
    }
}

#[inline(always)]
unsafe fn read_selector<'a>(item: *const zarrplan_selector) -> Result<Selector<'a>> {
    match read_basic(item) {
        Some(Basic::Index(index)) => return Ok(Selector::index(index)),
        Some(Basic::Slice(slice)) => return Ok(Selector(Kind::Slice(slice))),
        None => {}
    }
    let view =
        || index_view((*item).dtype, (*item).data, (*item).rank, (*item).shape, (*item).strides);
    Ok(match (*item).kind {
        ZARRPLAN_SELECTOR_ELLIPSIS => Selector::ellipsis(),
        ZARRPLAN_SELECTOR_NEWAXIS => Selector::new_axis(),
        ZARRPLAN_SELECTOR_ARRAY if (*item).dtype == ZARRPLAN_DTYPE_BIT => {
            Selector(Kind::Array(view()?.skip_bits((*item).start)?))
        }
        ZARRPLAN_SELECTOR_ARRAY => Selector(Kind::Array(view()?)),
        ZARRPLAN_SELECTOR_POINTS => Selector(Kind::Points(view()?)),
        ZARRPLAN_SELECTOR_RANGES => Selector(Kind::Ranges(RangeList::Pairs(view()?))),
        kind => return Err(error!(InvalidArgument, "{kind} is not a kind of selector")),
    })
}

pub(super) fn mode_of(flags: u32) -> Result<Mode> {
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
        select(&handle("transform", transform)?.0, count, selectors, flags).map(zarrplan_transform)
    })
}

#[inline(always)]
pub(super) unsafe fn select(
    transform: &Transform,
    count: usize,
    selectors: *const zarrplan_selector,
    flags: u32,
) -> Result<Transform> {
    let mode = mode_of(flags)?;
    check_selector_count(count)?;
    let first = checked("selectors", selectors, count)?;
    let basic = |i: usize| read_basic(first.add(i));
    if transform.is_basic(count, basic) {
        return transform.select_basic(count, basic, mode);
    }
    let mut selectors = Dims::new();
    for i in 0..count {
        selectors.push(read_selector(first.add(i))?);
    }
    transform.select(&selectors, mode)
}

/// The same, spelled as in Python: "10:50, ::-3, [4, 1, 7], ..., None". A list of slices, such
/// as "[0:10, 50:60]", is RANGES. Empty text selects all, and more than 16 MiB is LIMIT.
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
        check::selection_length(length)?;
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

/// HDF5's hyperslab: cell i * block[a] + j of axis a is the literal coordinate
/// start[a] + i * step[a] + j, for i < count[a] and j < block[a]. NULL for step or block means ones.
/// Steps are as for zarrplan_transform_slice, so blocks may overlap. They are never expanded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_blocks(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    start: *const i64,
    count: *const i64,
    step: *const i64,
    block: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let transform = &handle("transform", transform)?.0;
        let (start, count, step) = hyperslab(rank, transform.request_rank(), [start, count, step])?;
        let block = optional_axes("block", block, rank, rank)?;
        transform.blocks(start, count, step, block).map(zarrplan_transform)
    })
}

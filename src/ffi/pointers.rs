//! Opening a caller's pointers, with every check that can be made on them.

use std::ffi::c_char;
use std::fmt::{self, Display, Write};
use std::mem::MaybeUninit;

use crate::check;
use crate::error::{Error, Result, error};
use crate::kernel::Dims;

pub(super) type Outputs<'a, T> = &'a mut [MaybeUninit<T>];

#[cold]
#[inline(never)]
fn null(name: &str) -> Error {
    unusable(name, "is NULL")
}

#[cold]
fn unusable(name: &str, why: &str) -> Error {
    error!(InvalidArgument, "{name} {why}")
}

#[inline]
pub(super) fn handle<'a, H>(name: &str, handle: Option<&'a H>) -> Result<&'a H> {
    handle.ok_or_else(|| null(name))
}

/// A pointer that a slice of `length` values can be made from.
#[inline]
pub(super) fn checked<T>(name: &str, pointer: *const T, length: usize) -> Result<*mut T> {
    if length == 0 {
        Ok(std::ptr::dangling_mut())
    } else if pointer.is_null()
        | !pointer.is_aligned()
        | (length > isize::MAX as usize / size_of::<T>())
    {
        Err(refusal(name, pointer.addr(), align_of::<T>()))
    } else {
        Ok(pointer.cast_mut())
    }
}

/// Finding the cause here spares each of the many callers two ways out.
#[cold]
#[inline(never)]
fn refusal(name: &str, address: usize, alignment: usize) -> Error {
    match address {
        0 => null(name),
        _ if !address.is_multiple_of(alignment) => unusable(name, "is not aligned"),
        _ => unusable(name, "is given a length that no buffer can have"),
    }
}

#[inline]
pub(super) unsafe fn inputs<'a, T>(
    name: &str,
    pointer: *const T,
    length: usize,
) -> Result<&'a [T]> {
    Ok(std::slice::from_raw_parts(checked(name, pointer, length)?, length))
}

#[inline]
pub(super) unsafe fn outputs<'a, T>(
    name: &str,
    pointer: *mut T,
    length: usize,
) -> Result<Outputs<'a, T>> {
    Ok(std::slice::from_raw_parts_mut(checked(name, pointer, length)?.cast(), length))
}

#[inline]
pub(super) unsafe fn output<'a, T>(name: &str, pointer: *mut T) -> Result<&'a mut MaybeUninit<T>> {
    Ok(&mut outputs(name, pointer, 1)?[0])
}

/// `needed` outputs, in a buffer that the caller says has room for `capacity`.
#[inline]
pub(super) unsafe fn sized_outputs<'a, T>(
    out: *mut T,
    capacity: usize,
    needed: usize,
) -> Result<Outputs<'a, T>> {
    if capacity < needed {
        return Err(error!(
            InvalidArgument,
            "the capacity is {capacity}, but {needed} values are needed"
        ));
    }
    outputs("out", out, needed)
}

/// A value for each axis of something new.
#[inline]
pub(super) unsafe fn new_axes<'a, T>(
    name: &str,
    pointer: *const T,
    rank: usize,
) -> Result<&'a [T]> {
    check::rank(rank)?;
    inputs(name, pointer, rank)
}

/// A value for each axis of a handle whose rank is `needed`.
#[inline]
pub(super) unsafe fn axes<'a>(
    name: &str,
    pointer: *const i64,
    rank: usize,
    needed: usize,
) -> Result<&'a [i64]> {
    check::same_rank(name, rank, needed)?;
    inputs(name, pointer, rank)
}

/// [`axes`] where NULL stands for a default.
#[inline]
pub(super) unsafe fn optional_axes<'a>(
    name: &str,
    pointer: *const i64,
    rank: usize,
    needed: usize,
) -> Result<Option<&'a [i64]>> {
    check::same_rank(name, rank, needed)?;
    (!pointer.is_null()).then(|| inputs(name, pointer, rank)).transpose()
}

/// [`axes`] where NULL stands for zeros.
pub(super) unsafe fn axes_or_zeros<'a>(
    name: &str,
    pointer: *const i64,
    rank: usize,
    needed: usize,
) -> Result<&'a [i64]> {
    Ok(optional_axes(name, pointer, rank, needed)?.unwrap_or(&[0; check::MAX_RANK][..rank]))
}

pub(super) fn axis_numbers(name: &str, axes: &[i64]) -> Result<Dims<usize>> {
    let number = |&axis: &i64| {
        axis.try_into().map_err(|_| error!(InvalidArgument, "{name} has the axis {axis}"))
    };
    axes.iter().map(number).collect()
}

/// The item that a caller names by its number.
#[inline]
pub(super) fn numbered<'a, T>(what: &'static str, items: &'a [T], number: usize) -> Result<&'a T> {
    items.get(number).ok_or_else(|| Error::outside(what, number as i128, 0..items.len() as i64))
}

#[inline]
pub(super) fn write_all<T>(out: Outputs<T>, values: impl IntoIterator<Item = T>) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out = MaybeUninit::new(value));
}

/// Writes a value for each axis.
pub(super) unsafe fn write_axes(out: *mut i64, rank: usize, values: &[i64]) -> Result<()> {
    check::same_rank("the output", rank, values.len())?;
    write_all(outputs("out", out, rank)?, values.iter().copied());
    Ok(())
}

/// Writes several lists by axis, each to its output unless that is NULL. All are checked first.
pub(super) unsafe fn write_optional_axes<const N: usize>(
    rank: usize,
    lists: [(*mut i64, &[i64]); N],
) -> Result<()> {
    for (out, values) in lists {
        check::same_rank("the output", rank, values.len())?;
        checked("an output", out, if out.is_null() { 0 } else { rank })?;
    }
    lists
        .into_iter()
        .filter(|(out, _)| !out.is_null())
        .try_for_each(|(out, v)| write_axes(out, rank, v))
}

pub(super) unsafe fn text_bytes<'a>(
    name: &str,
    text: *const c_char,
    length: usize,
) -> Result<&'a [u8]> {
    check::text_length(length)?;
    inputs(name, text.cast(), length)
}

/// Writes text as snprintf does.
pub(super) unsafe fn write_text(
    text: impl Display,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> Result<()> {
    write_terminated(buffer, capacity, length, |room| format_into(room, text, MaybeUninit::new))
}

/// [`write_text`] for text of which `write` writes as much as fits, and returns the whole length.
#[inline(always)]
pub(super) unsafe fn write_terminated(
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    write: impl FnOnce(&mut [MaybeUninit<u8>]) -> usize,
) -> Result<()> {
    let buffer = outputs("buffer", buffer.cast::<u8>(), capacity)?;
    let length = outputs("length", length, usize::from(!length.is_null()))?;
    let room = capacity.saturating_sub(1);
    let whole = write(&mut buffer[..room]);
    write_all(&mut buffer[whole.min(room)..], [0]);
    write_all(length, [whole]);
    Ok(())
}

/// Writes as much of `text` as fits, and returns its whole length.
pub(super) fn format_into<B>(buffer: &mut [B], text: impl Display, wrap: fn(u8) -> B) -> usize {
    struct Sink<F>(F);
    impl<F: FnMut(&str)> Write for Sink<F> {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0(piece);
            Ok(())
        }
    }
    let mut length = 0;
    let mut sink = Sink(|piece: &str| {
        let room = buffer.get_mut(length..).unwrap_or_default();
        room.iter_mut().zip(piece.bytes()).for_each(|(to, byte)| *to = wrap(byte));
        length += piece.len();
    });
    write!(sink, "{text}").expect("the sink takes everything");
    length
}

/// A borrowed list as C takes it: NULL if it is empty, since Go aborts on Rust's dangling pointer.
pub(super) fn lend<T>(values: &[T]) -> *const T {
    if values.is_empty() { std::ptr::null() } else { values.as_ptr() }
}

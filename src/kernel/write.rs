//! Writing values into memory that has not been initialised, so that no pass is spent on zeros.

use std::mem::MaybeUninit;

use super::memory::{filled, reserve};
use crate::error::Result;

#[inline(always)]
pub fn collect<T>(source: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = reserve(source.len())?;
    append(&mut items, source);
    Ok(items)
}

/// Adds to a vector that already has the room. Unlike `Vec::extend`, the loop is always inlined,
/// so that it takes on the caller's processor features.
#[inline(always)]
pub fn append<T>(items: &mut Vec<T>, source: impl ExactSizeIterator<Item = T>) {
    let mut length = items.len();
    for (slot, item) in items.spare_capacity_mut()[..source.len()].iter_mut().zip(source) {
        slot.write(item);
        length += 1;
    }
    // SAFETY: the loop initialised the slots up to `length`.
    unsafe { items.set_len(length) };
}

/// [`append`] to two vectors at once.
#[inline(always)]
pub fn append_pairs<T>(
    to: (&mut Vec<T>, &mut Vec<T>),
    source: impl ExactSizeIterator<Item = (T, T)>,
) {
    let (count, mut written) = (source.len(), 0);
    let slots = (&mut to.0.spare_capacity_mut()[..count], &mut to.1.spare_capacity_mut()[..count]);
    for (first, second) in source {
        slots.0[written].write(first);
        slots.1[written].write(second);
        written += 1;
    }
    // SAFETY: the loop initialised that many slots of each.
    unsafe {
        to.0.set_len(to.0.len() + written);
        to.1.set_len(to.1.len() + written);
    }
}

/// For each item in turn, its `value` on each lane: a matrix in C order. The lanes are asked from the
/// last to the first, with their numbers, and each may change the item for the next.
#[inline(always)]
pub fn interleave<T: Copy, L: Copy>(
    items: &[T],
    lanes: &[L],
    value: impl Fn(&mut T, usize, L) -> i64,
) -> Result<Vec<i64>> {
    #[inline(always)]
    fn unrolled<T: Copy, L: Copy, const K: usize>(
        items: &[T],
        lanes: [L; K],
        value: impl Fn(&mut T, usize, L) -> i64,
    ) -> Result<Vec<i64>> {
        let mut rows = reserve::<[i64; K]>(items.len())?;
        for (row, &item) in rows.spare_capacity_mut().iter_mut().zip(items) {
            let (mut item, mut values) = (item, [0; K]);
            for lane in (0..K).rev() {
                values[lane] = value(&mut item, lane, lanes[lane]);
            }
            row.write(values);
        }
        // SAFETY: the loop wrote a row for each item.
        unsafe { rows.set_len(items.len()) };
        Ok(rows.into_flattened())
    }
    match *lanes {
        [a] => unrolled(items, [a], value),
        [a, b] => unrolled(items, [a, b], value),
        [a, b, c] => unrolled(items, [a, b, c], value),
        [a, b, c, d] => unrolled(items, [a, b, c, d], value),
        _ => {
            let mut values = filled(items.len().saturating_mul(lanes.len()), 0)?;
            for (row, mut item) in values.chunks_exact_mut(lanes.len()).zip(items.iter().copied()) {
                for (i, (out, &lane)) in row.iter_mut().zip(lanes).enumerate().rev() {
                    *out = value(&mut item, i, lane);
                }
            }
            Ok(values)
        }
    }
}

/// A place for an output integer: initialised in Rust, and possibly not in a C caller's buffer.
pub trait Slot: Copy {
    fn of(value: i64) -> Self;
}

impl Slot for i64 {
    #[inline(always)]
    fn of(value: i64) -> Self {
        value
    }
}

impl Slot for MaybeUninit<i64> {
    #[inline(always)]
    fn of(value: i64) -> Self {
        Self::new(value)
    }
}

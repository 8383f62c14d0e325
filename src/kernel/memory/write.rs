//! Writing values into memory that has not been initialised, so that no pass is spent on zeros.

use std::mem::MaybeUninit;

use arrayvec::ArrayVec;

use super::reserve;
use crate::error::Result;
use crate::kernel::BLOCK;

/// A vector, with the room that it has after its values.
pub trait Room<T> {
    fn room(&mut self) -> &mut [MaybeUninit<T>];

    /// Makes the first `count` slots of the room part of the vector.
    ///
    /// # Safety
    /// They are initialised.
    unsafe fn keep(&mut self, count: usize);
}

impl<T> Room<T> for Vec<T> {
    #[inline(always)]
    fn room(&mut self) -> &mut [MaybeUninit<T>] {
        self.spare_capacity_mut()
    }

    #[inline(always)]
    unsafe fn keep(&mut self, count: usize) {
        // SAFETY: the first `count` spare slots are initialised.
        unsafe { self.set_len(self.len() + count) }
    }
}

impl<T, const N: usize> Room<T> for ArrayVec<T, N> {
    #[inline(always)]
    fn room(&mut self) -> &mut [MaybeUninit<T>] {
        let length = self.len();
        // SAFETY: the rest of its array.
        unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr().add(length).cast(), N - length) }
    }

    #[inline(always)]
    unsafe fn keep(&mut self, count: usize) {
        // SAFETY: the first `count` spare slots are initialised.
        unsafe { self.set_len(self.len() + count) }
    }
}

#[inline(always)]
pub fn collect<T>(source: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = reserve(source.len())?;
    append(&mut items, source);
    Ok(items)
}

/// Adds to a vector that already has the room. Unlike `Vec::extend`, the loop is always inlined,
/// so that it takes on the caller's processor features.
#[inline(always)]
pub fn append<T>(items: &mut impl Room<T>, source: impl ExactSizeIterator<Item = T>) {
    let mut written = 0;
    for (slot, item) in items.room()[..source.len()].iter_mut().zip(source) {
        slot.write(item);
        written += 1;
    }
    // SAFETY: the loop initialised that many slots.
    unsafe { items.keep(written) };
}

/// Fills an empty buffer for blocks of `length` values. Clearing more than is used would take a good
/// part of a short list's time.
#[inline(always)]
pub fn zeros_for<T: Default>(buffer: &mut ArrayVec<T, BLOCK>, length: usize) {
    append(buffer, (0..length.min(BLOCK)).map(|_| T::default()));
}

/// [`append`] for those items that are wanted, without a branch to mispredict. The vector has room
/// for all.
#[inline(always)]
pub fn append_some<T: Copy>(
    items: &mut impl Room<T>,
    source: impl ExactSizeIterator<Item = (T, bool)>,
) {
    let (room, mut kept) = (&mut items.room()[..source.len()], 0);
    for (item, is_wanted) in source {
        room[kept].write(item);
        kept += usize::from(is_wanted);
    }
    // SAFETY: each slot was written before it was counted.
    unsafe { items.keep(kept) };
}

/// [`append`] to two vectors at once.
#[inline(always)]
pub fn append_pairs<T>(
    firsts: &mut impl Room<T>,
    seconds: &mut impl Room<T>,
    source: impl ExactSizeIterator<Item = (T, T)>,
) {
    let (count, mut written) = (source.len(), 0);
    let slots = (&mut firsts.room()[..count], &mut seconds.room()[..count]);
    for (first, second) in source {
        slots.0[written].write(first);
        slots.1[written].write(second);
        written += 1;
    }
    // SAFETY: the loop initialised that many slots of each.
    unsafe {
        firsts.keep(written);
        seconds.keep(written);
    }
}

/// Appends, for each item in turn, its `value` on each lane: a matrix in C order. The lanes are asked
/// from the last to the first, with their numbers, and each may change the item for the next.
#[inline(always)]
pub fn interleave<T: Copy, L: Copy>(
    out: &mut impl Room<i64>,
    items: &[T],
    lanes: &[L],
    value: impl Fn(&mut T, usize, L) -> i64,
) {
    #[inline(always)]
    fn unrolled<T: Copy, L: Copy, const K: usize>(
        room: &mut [MaybeUninit<i64>],
        items: &[T],
        lanes: [L; K],
        value: impl Fn(&mut T, usize, L) -> i64,
    ) {
        for (row, &item) in room.as_chunks_mut::<K>().0.iter_mut().zip(items) {
            let mut item = item;
            for lane in (0..K).rev() {
                row[lane].write(value(&mut item, lane, lanes[lane]));
            }
        }
    }
    let count = items.len() * lanes.len();
    let room = &mut out.room()[..count];
    match *lanes {
        [] => {}
        [a] => unrolled(room, items, [a], value),
        [a, b] => unrolled(room, items, [a, b], value),
        [a, b, c] => unrolled(room, items, [a, b, c], value),
        [a, b, c, d] => unrolled(room, items, [a, b, c, d], value),
        _ => {
            for (row, mut item) in room.chunks_exact_mut(lanes.len()).zip(items.iter().copied()) {
                for (i, (out, &lane)) in row.iter_mut().zip(lanes).enumerate().rev() {
                    out.write(value(&mut item, i, lane));
                }
            }
        }
    }
    // SAFETY: each way wrote every lane of a row for each item.
    unsafe { out.keep(count) };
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

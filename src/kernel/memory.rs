//! Fallible allocation. Every vector whose size follows the input comes from here, since a failed
//! `Vec::push` or `collect` aborts the host.

use std::mem::MaybeUninit;

use crate::error::{Error, Result};

/// An empty vector that takes `capacity` items without growing.
#[inline]
pub fn reserve<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| exhausted::<T>(capacity))?;
    #[cfg(target_os = "linux")]
    advise_huge_pages(items.spare_capacity_mut());
    Ok(items)
}

#[inline]
pub fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    let mut items = reserve(length)?;
    items.resize(length, value);
    Ok(items)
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

/// Tells the allocator that the buffers for a table of this size are coming, to be freed together.
///
/// glibc hands free memory back to the system once it has more than twice the largest block that it
/// has seen, so a host that plans in a loop would fault the same pages in every time, at several
/// times the cost of the planning. One untouched block prevents that. Past 32 MiB it takes no notice.
#[inline]
pub fn announce(entries: usize, lanes: usize) -> Result<()> {
    // Half of what the table takes with its usual columns.
    let bytes = entries.saturating_mul(8 * lanes + 16);
    if cfg!(target_env = "gnu") && bytes >= 64 << 10 {
        let (mut block, bytes) =
            (Vec::<u8>::new(), bytes.saturating_add(128 << 10).min((32 << 20) - (64 << 10)));
        block.try_reserve_exact(bytes).map_err(|_| exhausted::<u8>(bytes))?;
        std::hint::black_box(block);
    }
    Ok(())
}

/// Makes room for `more` items, at a constant amortised cost for each.
#[inline]
pub fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| exhausted::<T>(items.len().saturating_add(more)))
}

#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    grow(items, 1)?;
    items.push(item);
    Ok(())
}

#[cold]
pub fn exhausted<T>(length: usize) -> Error {
    Error::OutOfMemory { bytes: length.saturating_mul(size_of::<T>()) }
}

/// First touching a large buffer in 4 KiB pages costs more than all that is then done with it.
#[cfg(target_os = "linux")]
#[inline]
fn advise_huge_pages<T>(buffer: &mut [MaybeUninit<T>]) {
    const WORTHWHILE: usize = 4 << 20;
    // A multiple of every page size in use.
    const ALIGNMENT: usize = 64 << 10;
    let bytes = size_of_val(buffer);
    if bytes >= WORTHWHILE {
        let start = buffer.as_mut_ptr().cast::<u8>();
        let skip = start.addr().next_multiple_of(ALIGNMENT) - start.addr();
        let length = (bytes - skip) / ALIGNMENT * ALIGNMENT;
        // SAFETY: the range lies inside `buffer`. The advice changes no contents and may be refused.
        unsafe { libc::madvise(start.add(skip).cast(), length, libc::MADV_HUGEPAGE) };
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

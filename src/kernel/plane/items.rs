//! Copying a plane an item at a time, with a loop compiled for each range of widths.

use std::ptr::copy_nonoverlapping;

use super::lookahead::{ITEMS_AHEAD, Lookahead, for_each_line};
use super::shape::{Cursor, Plane, Steps};
use crate::kernel::cpu::{prefetch, prefetch_bytes, vectorized};

/// Longer items go to memcpy.
const LONGEST_INLINE: usize = 256;

/// # Safety
/// As for [`copy_plane`](super::copy_plane).
#[inline(always)]
pub unsafe fn copy(at: Cursor, plane: &Plane) {
    let width = plane.width;
    // SAFETY: each mover handles items of exactly the widths that it is chosen for.
    unsafe {
        match width {
            _ if plane.period < width => run(at, plane, Repeating { width, period: plane.period }),
            1 => run(at, plane, Exact::<1>),
            2 => run(at, plane, Exact::<2>),
            4 => run(at, plane, Exact::<4>),
            8 => run(at, plane, Exact::<8>),
            16 => run(at, plane, Exact::<16>),
            32 => run(at, plane, Exact::<32>),
            3 => run(at, plane, Ends::<2>(width)),
            5..8 => run(at, plane, Ends::<4>(width)),
            9..16 => run(at, plane, Ends::<8>(width)),
            17..32 => run(at, plane, Ends::<16>(width)),
            64 => run(at, plane, Exact::<64>),
            128 => run(at, plane, Exact::<128>),
            33..64 => run(at, plane, Ends::<32>(width)),
            65..128 => run(at, plane, Ends::<64>(width)),
            129..=LONGEST_INLINE => run(at, plane, Ends::<128>(width)),
            _ => run(at, plane, Repeating { width, period: width }),
        }
    }
}

trait Mover: Copy {
    /// Whether vectors of more than 16 bytes would move an item in fewer steps.
    const IS_WIDE: bool = false;

    /// # Safety
    /// As for [`copy`], for one item.
    unsafe fn copy(self, at: Cursor);
}

#[derive(Clone, Copy)]
struct Exact<const N: usize>;

/// An item of `N` to `2 N` bytes, as its first `N` and its last `N`.
#[derive(Clone, Copy)]
struct Ends<const N: usize>(usize);

#[derive(Clone, Copy)]
struct Repeating {
    width: usize,
    period: usize,
}

impl<const N: usize> Mover for Exact<N> {
    const IS_WIDE: bool = N > 16;

    #[inline(always)]
    unsafe fn copy(self, at: Cursor) {
        // SAFETY: the item has `N` bytes.
        unsafe { copy_nonoverlapping(at.source, at.target, N) }
    }
}

impl<const N: usize> Mover for Ends<N> {
    const IS_WIDE: bool = N > 16;

    #[inline(always)]
    unsafe fn copy(self, at: Cursor) {
        let last = (self.0 - N) as i64;
        // SAFETY: both parts lie in the item.
        unsafe {
            Exact::<N>.copy(at);
            Exact::<N>.copy(at.moved((last, last)));
        }
    }
}

impl Mover for Repeating {
    #[inline(always)]
    unsafe fn copy(self, at: Cursor) {
        let mut done = 0;
        while done < self.width {
            let length = self.period.min(self.width - done);
            // SAFETY: the source has `period` bytes and the target `width`.
            unsafe { copy_nonoverlapping(at.source, at.target.add(done), length) };
            done += length;
        }
    }
}

/// # Safety
/// As for [`copy`], with a mover for its items.
#[inline(never)]
unsafe fn run<M: Mover>(at: Cursor, plane: &Plane, mover: M) {
    let Plane { lines, items, .. } = *plane;
    // SAFETY: every place that `copy` gets below is an item of the plane.
    let copy = move |at: Cursor| unsafe { mover.copy(at) };
    match items {
        Steps::Listed { source, target } if lines.count() == 1 => {
            let at = at.moved(lines.get(0));
            let items = source.iter().zip(target).map(|(&from, &to)| at.moved((from, to)));
            let mut later = items.clone();
            later.by_ref().take(ITEMS_AHEAD).for_each(Cursor::prefetch);
            for item in items {
                later.next().into_iter().for_each(Cursor::prefetch);
                copy(item);
            }
        }
        Steps::Listed { source, target } => {
            let ((sources, source), (targets, target)) =
                (source.as_chunks::<4>(), target.as_chunks::<4>());
            for_each_line(at, lines, Lookahead::new(plane), |at| {
                for (sources, targets) in sources.iter().zip(targets) {
                    (0..4).for_each(|i| copy(at.moved((sources[i], targets[i]))));
                }
                source.iter().zip(target).for_each(|(&from, &to)| copy(at.moved((from, to))));
            });
        }
        Steps::Even { count, source, target } if M::IS_WIDE => vectorized(
            #[inline(always)]
            move || {
                // On the side where the items lie far apart, the next chunk's follow each one.
                let (source_is_spread, following) = (source.abs() > target.abs(), plane.width + 63);
                for line in 0..lines.count() {
                    let mut at = at.moved(lines.get(line));
                    for _ in 0..count {
                        prefetch(
                            (if source_is_spread { at.source } else { at.target })
                                .wrapping_add(following),
                        );
                        copy(at);
                        at = at.moved((source, target));
                    }
                }
            },
        ),
        Steps::Even { count, source, target } if plane.width > LONGEST_INLINE => {
            // A long item takes long enough to fetch the start of a later one meanwhile.
            let head = plane.width.min(2048) + 63;
            for_each_line(at, lines, None, |mut at| {
                for _ in 0..count {
                    let later = at.moved((source.wrapping_mul(2), target.wrapping_mul(2)));
                    prefetch_bytes(
                        if source.abs() > target.abs() { later.source } else { later.target },
                        head,
                    );
                    copy(at);
                    at = at.moved((source, target));
                }
            });
        }
        Steps::Even { count, source, target } => {
            for_each_line(at, lines, Lookahead::new(plane), |mut at| {
                for _ in 0..count {
                    copy(at);
                    at = at.moved((source, target));
                }
            });
        }
    }
}

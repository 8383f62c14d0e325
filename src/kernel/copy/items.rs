//! Copying an item at a time, with a loop compiled for each range of widths.

use std::mem::MaybeUninit;

use super::Kernel;
use super::movers::{Any, Ends, Exact, Long, Mover, Repeating, Reversing};
use super::prefetch::{ITEMS_AHEAD, LinePrefetcher, for_each_line, for_each_wide};
use super::shape::{Bytes, Cursor, Even, Item, Planes, Shift, Stepping};
use crate::kernel::arch::vectorized;

#[inline(always)]
pub fn kernel(item: Item) -> Kernel {
    Kernel(match item.width {
        width if item.period < width => copy::<Repeating>,
        _ if matches!(item.bytes, Bytes::Swapped(_)) => copy_swapped,
        1 => copy::<Exact<1>>,
        2 => copy::<Exact<2>>,
        4 => copy::<Exact<4>>,
        8 => copy::<Exact<8>>,
        16 => copy::<Exact<16>>,
        32 => copy::<Exact<32>>,
        64 => copy::<Exact<64>>,
        128 => copy::<Exact<128>>,
        3 => copy::<Ends<2>>,
        5..8 => copy::<Ends<4>>,
        9..16 => copy::<Ends<8>>,
        17..32 => copy::<Ends<16>>,
        33..64 => copy::<Ends<32>>,
        65..128 => copy::<Ends<64>>,
        _ => copy::<Long<1>>,
    })
}

/// # Safety
/// The planes are valid from `at`.
unsafe fn copy_swapped(at: Cursor, planes: &Planes) {
    // SAFETY: each mover handles the items that it is chosen for.
    unsafe {
        match (planes.item.width, planes.item.bytes) {
            (2, _) => copy::<Exact<2, 2>>(at, planes),
            (4, Bytes::Swapped(4)) => copy::<Exact<4, 4>>(at, planes),
            (8, Bytes::Swapped(8)) => copy::<Exact<8, 8>>(at, planes),
            (_, Bytes::Swapped(2)) => copy::<Any<2>>(at, planes),
            (_, Bytes::Swapped(4)) => copy::<Any<4>>(at, planes),
            (_, Bytes::Swapped(8)) => copy::<Any<8>>(at, planes),
            _ => copy::<Reversing>(at, planes),
        }
    }
}

/// # Safety
/// The planes are valid from `at`, and the mover suits their items.
#[inline(never)]
unsafe fn copy<M: Mover>(at: Cursor, planes: &Planes) {
    let mover = M::new(planes.item);
    let starts = (0..planes.planes.count as i64).map(|plane| at + planes.planes.step * plane);
    // SAFETY: the mover suits the items, and is given only items of the planes.
    unsafe {
        if !M::IS_WIDE {
            return copy_small(at, planes, mover);
        }
        vectorized(
            #[inline(always)]
            || {
                let width = planes.item.width;
                for at in starts {
                    for_each_wide(
                        at,
                        planes,
                        #[inline(always)]
                        |at| mover.copy(at, width),
                    );
                }
            },
        );
    }
}

/// # Safety
/// The planes are valid from `at`, and the mover suits their items.
#[inline(always)]
unsafe fn copy_small<M: Mover>(at: Cursor, planes: &Planes, mover: M) {
    let (lines, Item { width, bytes, .. }) = (planes.lines, planes.item);
    // SAFETY: every place that `copy` gets below is an item of the plane.
    unsafe {
        match planes.items {
            Stepping::Listed { source, target } if planes.line_count() == 1 => {
                let (at, places) = (at + lines.get(0), source.iter().zip(target));
                let items = places.map(|(&source, &target)| at + Shift { source, target });
                let mut later = items.clone();
                later.by_ref().take(ITEMS_AHEAD).for_each(Cursor::prefetch);
                for item in items {
                    later.next().into_iter().for_each(Cursor::prefetch);
                    mover.copy(item, width);
                }
            }
            Stepping::Listed { source, target } => {
                let ((sources, source), (targets, target)) =
                    (source.as_chunks::<4>(), target.as_chunks::<4>());
                for_each_line(at, planes, LinePrefetcher::new(planes), |at| {
                    let copy = |source, target| mover.copy(at + Shift { source, target }, width);
                    // Offsets that are loaded between the stores would wait for them.
                    for (&sources, &targets) in sources.iter().zip(targets) {
                        (0..4).for_each(|i| copy(sources[i], targets[i]));
                    }
                    source.iter().zip(target).for_each(|(&from, &to)| copy(from, to));
                });
            }
            Stepping::Even(Even { count, step: Shift { source: 0, target } })
                if M::WIDTH > 0
                    && target == M::WIDTH as i64
                    && !matches!(bytes, Bytes::Swapped(_)) =>
            {
                // With the value in a local and a step that it knows, the compiler stores whole
                // vectors.
                for_each_line(at, planes, None, |at| {
                    let mut value = MaybeUninit::<u128>::uninit();
                    mover.copy(Cursor { target: value.as_mut_ptr().cast(), ..at }, width);
                    for i in 0..count {
                        let target = at.target.add(i * M::WIDTH);
                        mover.copy(Cursor { source: value.as_ptr().cast(), target }, width);
                    }
                });
            }
            Stepping::Even(Even { count, step }) => {
                for_each_line(at, planes, LinePrefetcher::new(planes), |mut at| {
                    for _ in 0..count {
                        mover.copy(at, width);
                        at = at + step;
                    }
                });
            }
        }
    }
}

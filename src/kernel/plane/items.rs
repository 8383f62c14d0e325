//! Copying an item at a time, with a loop compiled for each range of widths.

use std::mem::MaybeUninit;

use super::lookahead::{ITEMS_AHEAD, Lookahead, for_each_line, for_each_wide};
use super::movers::{Any, Ends, Exact, Mover, Repeating, with_any_mover};
use super::shape::{Ahead, Bytes, Cursor, Even, Item, Planes, Shift, Steps};
use crate::kernel::arch::vectorized;

/// # Safety
/// As for [`copy_planes`](super::copy_planes).
#[inline(always)]
pub unsafe fn copy(at: Cursor, planes: &Planes) {
    let item = planes.item;
    // SAFETY: each mover handles items of exactly the widths that it is chosen for.
    planes.for_each_plane(at, |at| unsafe {
        match item.width {
            width if item.period < width => plane(at, planes, Repeating(item.period)),
            _ if matches!(item.bytes, Bytes::Swapped(_)) => {
                with_any_mover!(item.bytes, |mover| plane(at, planes, mover));
            }
            1 => plane(at, planes, Exact::<1>),
            2 => plane(at, planes, Exact::<2>),
            4 => plane(at, planes, Exact::<4>),
            8 => plane(at, planes, Exact::<8>),
            16 => plane(at, planes, Exact::<16>),
            32 => plane(at, planes, Exact::<32>),
            64 => plane(at, planes, Exact::<64>),
            128 => plane(at, planes, Exact::<128>),
            3 => plane(at, planes, Ends::<2>),
            5..8 => plane(at, planes, Ends::<4>),
            9..16 => plane(at, planes, Ends::<8>),
            17..32 => plane(at, planes, Ends::<16>),
            33..64 => plane(at, planes, Ends::<32>),
            65..128 => plane(at, planes, Ends::<64>),
            129..=256 => plane(at, planes, Ends::<128>),
            _ => plane(at, planes, Any::<1>),
        }
    });
}

/// # Safety
/// As for [`copy`], for one plane, with a mover for its items.
#[inline(never)]
unsafe fn plane<M: Mover>(at: Cursor, planes: &Planes, mover: M) {
    // SAFETY: by the caller.
    unsafe {
        if M::IS_WIDE {
            vectorized(
                #[inline(always)]
                || loops(at, planes, mover),
            )
        } else {
            loops(at, planes, mover)
        }
    }
}

/// # Safety
/// As for [`plane`].
#[inline(always)]
unsafe fn loops<M: Mover>(at: Cursor, planes: &Planes, mover: M) {
    let (lines, Item { width, ahead, .. }) = (planes.lines, planes.item);
    // SAFETY: every place that `copy` gets below is an item of the plane.
    unsafe {
        match planes.items {
            items if M::IS_WIDE && ahead != Ahead::Nothing => {
                for_each_wide(at, lines, items, planes.item, |at| mover.copy(at, width));
            }
            Steps::Listed { source, target } if M::IS_WIDE || lines.count() == 1 => {
                for line in 0..lines.count() {
                    let at = at + lines.get(line);
                    let place = |(&source, &target)| at + Shift { source, target };
                    let items = source.iter().zip(target).map(place);
                    let mut later = items.clone().take(if M::IS_WIDE { 0 } else { usize::MAX });
                    later.by_ref().take(ITEMS_AHEAD).for_each(Cursor::prefetch);
                    for item in items {
                        later.next().into_iter().for_each(Cursor::prefetch);
                        mover.copy(item, width);
                    }
                }
            }
            Steps::Listed { source, target } => {
                let ((sources, source), (targets, target)) =
                    (source.as_chunks::<4>(), target.as_chunks::<4>());
                for_each_line(at, lines, Lookahead::new(planes), |at| {
                    let copy = |source, target| mover.copy(at + Shift { source, target }, width);
                    for (sources, targets) in sources.iter().zip(targets) {
                        (0..4).for_each(|i| copy(sources[i], targets[i]));
                    }
                    source.iter().zip(target).for_each(|(&from, &to)| copy(from, to));
                });
            }
            Steps::Even(Even { count, step: Shift { source: 0, target } })
                if (1..=16).contains(&M::WIDTH) && target == M::WIDTH as i64 =>
            {
                // From a local, with a step that it knows, the compiler stores whole vectors.
                for_each_line(at, lines, None, |at| {
                    let mut value = MaybeUninit::<u128>::uninit();
                    mover.copy(Cursor { target: value.as_mut_ptr().cast(), ..at }, width);
                    for i in 0..count {
                        let target = at.target.add(i * M::WIDTH);
                        mover.copy(Cursor { source: value.as_ptr().cast(), target }, width);
                    }
                });
            }
            Steps::Even(Even { count, step }) => {
                for_each_line(at, lines, Lookahead::new(planes), |mut at| {
                    for _ in 0..count {
                        mover.copy(at, width);
                        at = at + step;
                    }
                });
            }
        }
    }
}

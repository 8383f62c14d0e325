//! Writing past the caches. A request that is far larger than they are gains nothing from them, and
//! an ordinary store first reads the cache line that it is about to overwrite.

use super::items;
use super::movers::{Any, Mover};
use super::shape::{Bytes, Cursor, Item, Planes, Prefetch, Shift};
use crate::kernel::arch::{Baseline, InstructionSet, prefetch};

const CACHE_LINE: usize = super::prefetch::CACHE_LINE as usize;
/// The processor foresees the rest of a longer item by itself.
const PREFETCHED_BYTES: usize = 4096;
/// A shorter item has too few whole cache lines.
const LEAST_WIDTH: usize = 512;
/// Less does not repay waiting for the stores at the end.
pub const LEAST_BYTES: usize = 8192;

/// Whether items of this mean width may gain.
#[inline(always)]
pub fn suits(width: usize, bytes: Bytes, ahead: Prefetch) -> bool {
    Baseline::STREAMS && ahead == Prefetch::Memory && width >= LEAST_WIDTH && bytes == Bytes::Plain
}

/// # Safety
/// The planes are valid from `at`. Their items suit streaming, and have a period of their width.
pub unsafe fn copy(at: Cursor, all: &Planes) {
    let Planes { lines, items, item: Item { width, .. }, .. } = *all;
    // SAFETY: both ways copy just the items of the planes, whose bytes are plain.
    unsafe {
        if lines.count() * items.count() * width < LEAST_BYTES {
            return items::kernel(all.item).copy(at, all);
        }
        let lines = |at| (0..lines.count()).map(move |line| at + lines.get(line));
        let items = |at| (0..items.count()).map(move |item| (at + items.get(item), width));
        all.for_each_plane(at, |at| copy_all(lines(at).flat_map(items)));
    }
}

/// Copies so many bytes at each place.
///
/// # Safety
/// Those are plain data, readable at the source and writable at the target, and no target overlaps a
/// source.
#[inline(always)]
pub unsafe fn copy_all(places: impl Iterator<Item = (Cursor, usize)>) {
    let mut places = places.peekable();
    while let Some((at, length)) = places.next() {
        // SAFETY: the place is valid, and the streaming is finished below.
        unsafe { copy_one(at, length, places.peek().map_or(at, |next| next.0)) };
    }
    Baseline.finish_streaming();
}

/// # Safety
/// So many plain bytes are valid at `at`, and [`InstructionSet::finish_streaming`] follows.
unsafe fn copy_one(at: Cursor, length: usize, next: Cursor) {
    let head = (at.target.addr().wrapping_neg() % CACHE_LINE).min(length);
    let end = length - (length - head) % CACHE_LINE;
    // Only a cache line that is written in part has to be read.
    for edge in [next.target, next.target.wrapping_add(length)] {
        if !edge.addr().is_multiple_of(CACHE_LINE) {
            prefetch(edge);
        }
    }
    // SAFETY: the three parts share out the bytes, and the middle one is of whole cache lines.
    unsafe {
        for done in (head..end).step_by(CACHE_LINE) {
            if done < PREFETCHED_BYTES {
                prefetch(next.source.wrapping_add(done));
            }
            Baseline.stream(at.source.add(done), at.target.add(done));
        }
        for (first, length) in [(0, head), (end, length - end)] {
            if length > 0 {
                Any::<1>.copy(at + Shift::both(first as i64), length);
            }
        }
    }
}

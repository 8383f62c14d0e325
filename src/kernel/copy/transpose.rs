//! Copying planes whose source is contiguous across the lines and whose target along them.
//!
//! Square tiles of one vector a side are transposed in registers, so that both sides move whole
//! vectors, and the tiles are walked in blocks that stay in the L1 cache.

use super::prefetch::CACHE_LINE;
use super::shape::{Bytes, Cursor, Item, Planes, Shift, Stepping};
use crate::kernel::arch::portable::Portable;
use crate::kernel::arch::{Baseline, InstructionSet, TILE, Tile, prefetch, prefetch_bytes};

#[derive(Clone, Copy)]
struct Plane {
    lines: i64,
    items: i64,
    /// The long strides: between items in the source, and between lines in the target.
    far: Shift,
}

/// Whether planes of items whose period is their width are of that kind, and have room for a tile.
#[inline(always)]
pub fn suits(planes: &Planes) -> bool {
    let (Stepping::Even(lines), Stepping::Even(items)) = (planes.lines, planes.items) else {
        return false;
    };
    let width = planes.item.width;
    [lines.step.source, items.step.target] == [width as i64; 2]
        && items.step.source != 0
        && matches!(width, 1 | 2 | 4 | 8)
        && lines.count.min(items.count) * width >= TILE
        && lines.step.target.abs() >= (items.count * width) as i64
        && !matches!(planes.item.bytes, Bytes::Swapped(_))
}

/// # Safety
/// The planes are valid from `at`, and [`suits`] holds for them.
pub unsafe fn copy(at: Cursor, planes: &Planes) {
    let far = Shift { source: planes.items.get(1).source, target: planes.lines.get(1).target };
    let plane =
        Plane { lines: planes.lines.count() as i64, items: planes.items.count() as i64, far };
    let Item { width, bytes, .. } = planes.item;
    #[inline(always)]
    unsafe fn by_width(set: impl InstructionSet, at: Cursor, plane: Plane, width: usize) {
        // SAFETY: `suits` found at least one tile's lines and items, at this width.
        unsafe {
            match width {
                1 => tiles::<16>(set, at, plane),
                2 => tiles::<8>(set, at, plane),
                4 => tiles::<4>(set, at, plane),
                _ => tiles::<2>(set, at, plane),
            }
        }
    }
    // SAFETY: each plane is valid, and opaque bytes get the portable tile, which is an untyped copy.
    planes.for_each_plane(at, |at| unsafe {
        if bytes == Bytes::Opaque {
            by_width(Portable, at, plane, width);
        } else {
            by_width(Baseline, at, plane, width);
        }
    });
}

/// The last tile each way is moved back to end with the plane, and copies some items again.
///
/// # Safety
/// The plane is valid from `at`, and has at least `SIDE` lines and items.
#[inline(always)]
unsafe fn tiles<const SIDE: usize>(set: impl InstructionSet, at: Cursor, plane: Plane) {
    const BLOCK: i64 = 64;
    const SOURCE_AHEAD: i64 = 2 * CACHE_LINE;
    let (Plane { lines, items, far }, side, width) = (plane, SIDE as i64, (TILE / SIDE) as i64);
    let place = |line: i64, item: i64| {
        at + Shift {
            source: line * width + item * far.source,
            target: line * far.target + item * width,
        }
    };
    for block in (0..items).step_by(BLOCK as usize) {
        for line in (0..lines).step_by(SIDE).map(|line| line.min(lines - side)) {
            let block = block..items.min(block + BLOCK);
            for later in (line + 2 * side..lines).take(SIDE) {
                let length = ((block.end - block.start) * width) as usize;
                prefetch_bytes(place(later, block.start).target, length + 63);
            }
            // The source is prefetched once for each of its cache lines.
            if line * width % CACHE_LINE < TILE as i64 {
                let ahead = SOURCE_AHEAD / width;
                block.clone().for_each(|item| prefetch(place(line + ahead, item).source));
            }
            for item in block.step_by(SIDE).map(|item| item.min(items - side)) {
                let at = place(line, item);
                let source = Tile { start: at.source, step: far.source as isize };
                let target = Tile { start: at.target, step: far.target as isize };
                // SAFETY: a whole tile of the plane.
                unsafe { set.transpose::<SIDE>(source, target) };
            }
        }
    }
}

//! Copying a plane whose source is contiguous across the lines and whose target along them.
//!
//! Square tiles of one vector a side are transposed in registers, so that both sides move whole
//! vectors, and the tiles are walked in blocks that stay in the L1 cache.

use super::shape::{Cursor, Plane, Steps};
use crate::kernel::cpu::prefetch_bytes;

const VECTOR: usize = 16;

/// Copies the plane if it is of that kind and has room for a tile, and says whether it did.
///
/// # Safety
/// As for [`copy_plane`](super::copy_plane), for a plane whose period is its width.
#[inline(always)]
pub unsafe fn try_copy(at: Cursor, plane: &Plane) -> bool {
    let Plane {
        lines: Steps::Even { count: lines, source: across, target: line_step },
        items: Steps::Even { count: items, source: item_step, target: along },
        width: width @ (1 | 2 | 4 | 8),
        ..
    } = *plane
    else {
        return false;
    };
    let side = VECTOR / width;
    if (across, along) != (width as i64, width as i64)
        || lines.min(items) < side
        || line_step.abs() < (items * width) as i64
    {
        return false;
    }
    let (counts, steps) = ((lines as i64, items as i64), (item_step, line_step));
    // SAFETY: the plane has at least one tile each way.
    unsafe {
        match width {
            1 => tiles::<16>(at, counts, steps),
            2 => tiles::<8>(at, counts, steps),
            4 => tiles::<4>(at, counts, steps),
            _ => tiles::<2>(at, counts, steps),
        }
    }
    true
}

/// The last tile each way is moved back to end with the plane, and copies some items again.
///
/// # Safety
/// As for `copy_plane`, with at least `SIDE` lines and items.
#[inline(never)]
unsafe fn tiles<const SIDE: usize>(at: Cursor, (lines, items): (i64, i64), steps: (i64, i64)) {
    const BLOCK: i64 = 64;
    let (side, width) = (SIDE as i64, (VECTOR / SIDE) as i64);
    for block in (0..items).step_by(BLOCK as usize) {
        for line in (0..lines).step_by(SIDE).map(|line| line.min(lines - side)) {
            let block = block..items.min(block + BLOCK);
            for later in (line + 2 * side..lines).take(SIDE) {
                let start = at.moved((0, later * steps.1 + block.start * width)).target;
                prefetch_bytes(start, ((block.end - block.start) * width) as usize + 63);
            }
            for item in block.step_by(SIDE).map(|item| item.min(items - side)) {
                let at = at.moved((line * width + item * steps.0, line * steps.1 + item * width));
                // SAFETY: a whole tile of the plane.
                unsafe { tile::<SIDE>(at, steps) };
            }
        }
    }
}

/// Interleaving the first half of the vectors with the second, log2(`SIDE`) times, transposes them.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn tile<const SIDE: usize>(at: Cursor, (source_step, target_step): (i64, i64)) {
    use std::arch::x86_64::*;
    // SAFETY: each vector is `SIDE` items of the tile, and SSE2 is part of x86-64.
    unsafe {
        let load = |i| _mm_loadu_si128(at.moved((i as i64 * source_step, 0)).source.cast());
        let mut vectors: [__m128i; SIDE] = std::array::from_fn(load);
        for _ in 0..SIDE.ilog2() {
            vectors = std::array::from_fn(|i| {
                let (a, b) = (vectors[i / 2], vectors[i / 2 + SIDE / 2]);
                match (SIDE, i % 2) {
                    (16, 0) => _mm_unpacklo_epi8(a, b),
                    (16, _) => _mm_unpackhi_epi8(a, b),
                    (8, 0) => _mm_unpacklo_epi16(a, b),
                    (8, _) => _mm_unpackhi_epi16(a, b),
                    (4, 0) => _mm_unpacklo_epi32(a, b),
                    (4, _) => _mm_unpackhi_epi32(a, b),
                    (_, 0) => _mm_unpacklo_epi64(a, b),
                    (_, _) => _mm_unpackhi_epi64(a, b),
                }
            });
        }
        for (vector, i) in vectors.into_iter().zip(0..) {
            _mm_storeu_si128(at.moved((0, i * target_step)).target.cast(), vector);
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
unsafe fn tile<const SIDE: usize>(at: Cursor, (source_step, target_step): (i64, i64)) {
    let width = (VECTOR / SIDE) as i64;
    for line in 0..SIDE as i64 {
        for item in 0..SIDE as i64 {
            let at =
                at.moved((line * width + item * source_step, line * target_step + item * width));
            // SAFETY: an item of the tile.
            unsafe { std::ptr::copy_nonoverlapping(at.source, at.target, VECTOR / SIDE) };
        }
    }
}

//! Copying closely spaced items, such as every second or a reversed line, into dense lines: one
//! or two AVX2 loads and permutations make each vector of the target.
//!
//! The loads are masked, so the bytes between the items are not touched.

use std::arch::x86_64::*;

use super::lookahead::{Lookahead, for_each_line};
use super::shape::{Cursor, Plane, Steps};
use crate::kernel::cpu::has_avx2;

const LANE: i64 = 4;
const LANES: usize = 8;
const VECTOR: i64 = LANE * LANES as i64;
/// A smaller plane does not repay working out the permutations.
const LEAST_ITEMS: usize = 128;

/// Copies the plane if it is of that kind and the processor can, and says whether it did.
///
/// # Safety
/// As for [`copy_plane`](super::copy_plane), for a plane whose period is its width.
#[inline(always)]
pub unsafe fn try_copy(at: Cursor, plane: &Plane) -> bool {
    let Plane { lines, items: Steps::Even { count, source, target }, width: 4 | 8, .. } = *plane
    else {
        return false;
    };
    let width = plane.width as i64;
    let suits = target == width
        && (width..=2 * width).contains(&source.abs())
        && source % LANE == 0
        && count as i64 * width >= VECTOR
        && count.saturating_mul(lines.count()) >= LEAST_ITEMS
        && has_avx2();
    if suits {
        // SAFETY: the processor has AVX2, and a vector's items span at most that many vectors.
        unsafe {
            if source.abs() == width {
                copy::<1>(at, plane, source)
            } else {
                copy::<2>(at, plane, source)
            }
        }
    }
    suits
}

/// The last vector of a line is moved back to end with it, and copies some items again.
///
/// # Safety
/// As for [`try_copy`], for lines of at least one vector, whose items span `LOADS` in the source.
#[target_feature(enable = "avx2")]
unsafe fn copy<const LOADS: usize>(at: Cursor, plane: &Plane, step: i64) {
    let (width, count) = (plane.width as i64, plane.items.count() as i64);
    let per_vector = VECTOR / width;
    let lowest = (per_vector - 1) * step.min(0);
    // Which lanes each load reads, which of them each target lane takes, and from which load.
    let (mut read, mut order, mut taken) = ([[0; LANES]; LOADS], [0; LANES], [[0; LANES]; LOADS]);
    for lane in 0..LANES {
        let byte = lane as i64 * LANE;
        let from = ((byte / width * step + byte % width - lowest) / LANE) as usize;
        (read[from / LANES][from % LANES], taken[from / LANES][lane]) = (-1, -1);
        order[lane] = (from % LANES) as i32;
    }
    // SAFETY: the array is one vector long.
    let vector = |lanes: [i32; LANES]| unsafe { _mm256_loadu_si256(lanes.as_ptr().cast()) };
    let (read, order, taken) = (read.map(vector), vector(order), taken.map(vector));
    // SAFETY: the masks leave only items of the line in the source, and the target is dense.
    let squeeze = move |at: Cursor| unsafe {
        let mut items = _mm256_setzero_si256();
        for load in 0..LOADS {
            let source = at.moved((load as i64 * VECTOR, 0)).source;
            let part = _mm256_maskload_epi32(source.cast(), read[load]);
            let part = _mm256_and_si256(_mm256_permutevar8x32_epi32(part, order), taken[load]);
            items = _mm256_or_si256(items, part);
        }
        _mm256_storeu_si256(at.target.cast(), items);
    };
    let (before_last, last) = ((count - 1) / per_vector, count - per_vector);
    for_each_line(at, plane.lines, Lookahead::new(plane), move |line| {
        let line = line.moved((lowest, 0));
        (0..before_last).for_each(|i| squeeze(line.moved((i * per_vector * step, i * VECTOR))));
        squeeze(line.moved((last * step, last * width)));
    });
}

//! Copying lines of small, closely spaced items, such as every second or a reversed line, with one
//! AVX-512 byte permutation for as many items as a vector spans.
//!
//! The loads and stores are masked, so the bytes between the items are not touched.

use std::arch::x86_64::{
    _mm512_loadu_epi8, _mm512_mask_storeu_epi8, _mm512_maskz_loadu_epi8, _mm512_permutexvar_epi8,
};

use super::lookahead::{Lookahead, for_each_line};
use super::shape::{Cursor, Plane, Steps};
use crate::kernel::cpu::has_avx512;

const VECTOR: i64 = 64;
/// Fewer items in a vector, or in the plane, do not repay setting up the permutation.
const LEAST_PER_VECTOR: i64 = 4;
const LEAST_PER_PLANE: usize = 128;

/// Copies the plane if it is of that kind and the processor can, and says whether it did.
///
/// # Safety
/// As for [`copy_plane`](super::copy_plane).
#[inline(always)]
pub unsafe fn try_copy(at: Cursor, plane: &Plane) -> bool {
    let Steps::Even { count, source, target } = plane.items else { return false };
    let (width, widest) = (plane.width as i64, source.abs().max(target.abs()));
    let suits = widest <= (VECTOR - width) / (LEAST_PER_VECTOR - 1)
        && target.abs() >= width
        && plane.period == plane.width
        && count >= LEAST_PER_VECTOR as usize
        && count.saturating_mul(plane.lines.count()) >= LEAST_PER_PLANE
        && has_avx512();
    if suits {
        // SAFETY: the processor has the features, and the plane is the caller's.
        unsafe { copy(at, plane, count as i64, (source, target), (VECTOR - width) / widest + 1) };
    }
    suits
}

/// # Safety
/// As for [`try_copy`], where `per_vector` of the `count` items of a line fit a vector on each side.
#[target_feature(enable = "avx512bw,avx512vbmi")]
unsafe fn copy(at: Cursor, plane: &Plane, count: i64, steps: (i64, i64), per_vector: i64) {
    // From the first item of a group to the vector's lowest address.
    let lowest = ((per_vector - 1) * steps.0.min(0), (per_vector - 1) * steps.1.min(0));
    let (whole, rest) = (count / per_vector, count % per_vector);
    let item_mask = (1u64 << plane.width) - 1;
    let (mut order, mut masks, mut last_masks) = ([0i8; VECTOR as usize], (0, 0), (0, 0));
    for item in 0..per_vector {
        if item == rest {
            last_masks = masks;
        }
        let (from, to) = (item * steps.0 - lowest.0, item * steps.1 - lowest.1);
        masks = (masks.0 | item_mask << from, masks.1 | item_mask << to);
        let bytes = &mut order[to as usize..][..plane.width];
        bytes.iter_mut().zip(from as i8..).for_each(|(byte, from)| *byte = from);
    }
    // SAFETY: `order` is one vector long.
    let order = unsafe { _mm512_loadu_epi8(order.as_ptr()) };
    // SAFETY: the masks leave only the bytes of items in the line.
    let group = move |at: Cursor, (from, to): (u64, u64)| unsafe {
        let items = _mm512_maskz_loadu_epi8(from, at.source.cast());
        _mm512_mask_storeu_epi8(at.target.cast(), to, _mm512_permutexvar_epi8(order, items));
    };
    let stride = (per_vector * steps.0, per_vector * steps.1);
    for_each_line(at, plane.lines, Lookahead::new(plane).as_ref(), move |line| {
        let mut at = line.moved(lowest);
        for _ in 0..whole {
            group(at, masks);
            at = at.moved(stride);
        }
        if rest > 0 {
            group(at, last_masks);
        }
    });
}

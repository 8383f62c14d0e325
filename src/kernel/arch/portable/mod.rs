//! Plain Rust, for any processor. Its copies are untyped, so they also suit padding and pointers.

use std::ptr::copy_nonoverlapping;

use super::{InstructionSet, TILE, Tile};

#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl InstructionSet for Portable {}

/// Prefetches the cache line at `address`, which need not be valid: nothing is read or written.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {}

/// Bit `i` says that byte `i` is not zero.
#[inline(always)]
pub fn pack(flags: &[u8; 64]) -> u64 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    flags.as_chunks::<8>().0.iter().rev().fold(0, |word, &bytes| {
        let bytes = u64::from_le_bytes(bytes);
        let high_bits = (((bytes & LOW_BITS) + LOW_BITS) | bytes) & !LOW_BITS;
        // The product has the eight high bits side by side in its top byte.
        word << 8 | (high_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// # Safety
/// The tile's lines are readable in the source and writable in the target.
#[inline(always)]
pub unsafe fn transpose<const SIDE: usize>(source: Tile<*const u8>, target: Tile<*mut u8>) {
    let width = (TILE / SIDE) as isize;
    for line in 0..SIDE as isize {
        for item in 0..SIDE as isize {
            // SAFETY: `line` and `item` are below `SIDE`, so both pointers are to items of the tile.
            unsafe {
                let from = source.start.offset(item * source.step + line * width);
                let to = target.start.offset(line * target.step + item * width);
                copy_nonoverlapping(from, to, TILE / SIDE);
            }
        }
    }
}

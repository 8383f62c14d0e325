//! SSE2, which every x86-64 processor has.

use std::arch::x86_64::*;

use super::{InstructionSet, Tile};

#[derive(Clone, Copy, Debug)]
pub struct Sse2;

impl InstructionSet for Sse2 {
    const STREAMS: bool = true;

    #[inline(always)]
    unsafe fn stream(self, source: *const u8, target: *mut u8) {
        let (source, target) = (source.cast::<__m128i>(), target.cast::<__m128i>());
        // SAFETY: each side has 64 bytes, and the target is aligned to them.
        (0..4).for_each(|i| unsafe {
            _mm_stream_si128(target.add(i), _mm_loadu_si128(source.add(i)))
        });
    }

    #[inline(always)]
    fn finish_streaming(self) {
        // SAFETY: every x86-64 processor has it.
        unsafe { _mm_sfence() }
    }

    /// Interleaving the first half of the vectors with the second, log2(`SIDE`) times, transposes
    /// them.
    #[inline(always)]
    unsafe fn transpose<const SIDE: usize>(self, source: Tile<*const u8>, target: Tile<*mut u8>) {
        // SAFETY: each vector is a line of the tile.
        unsafe {
            let load = |i| _mm_loadu_si128(source.start.offset(i as isize * source.step).cast());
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
                _mm_storeu_si128(target.start.offset(i * target.step).cast(), vector);
            }
        }
    }
}

/// Prefetches the cache line at `address`, which need not be valid: nothing is read or written.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch cannot fault.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

/// Bit `i` says that byte `i` is not zero.
#[inline(always)]
pub fn pack(flags: &[u8; 64]) -> u64 {
    let mut zeros = 0;
    for (i, part) in flags.as_chunks::<16>().0.iter().enumerate() {
        // SAFETY: `part` is 16 readable bytes.
        let bits = unsafe {
            let bytes = _mm_loadu_si128(part.as_ptr().cast());
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()))
        };
        zeros |= (bits as u64) << (16 * i);
    }
    !zeros
}

//! The first AVX-512, which has loads and stores masked by the byte, but permutes only pairs of
//! bytes. Its processors slow their clocks for 512-bit vectors, so it keeps to 256 bits.

use std::arch::x86_64::*;

use super::avx2::Avx2;
use super::{InstructionSet, Shuffle, Shuffler};

#[derive(Clone, Copy, Debug)]
pub struct Avx512Bw(#[cfg_attr(debug_assertions, allow(dead_code))] pub(super) Avx2);

impl Avx512Bw {
    pub fn is_present() -> bool {
        is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && Avx2::is_present()
    }
}

impl InstructionSet for Avx512Bw {
    const SHUFFLE_SOURCE: i64 = 64;
    const SHUFFLE_TARGET: i64 = 32;
    const COMPRESSES_FROM: usize = 4;

    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512bw,avx512vl,bmi1,bmi2,popcnt")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { run(work) }
    }

    #[inline(always)]
    fn shuffler(self, shuffle: &Shuffle) -> Option<impl Shuffler> {
        let written = shuffle.written as u32;
        // SAFETY: the order is at least one vector long, and the processor has these features.
        unsafe {
            let order = _mm256_loadu_si256(shuffle.order.as_ptr().cast());
            // A permutation looks only at the low bits of each index.
            let pairs = [_mm256_srli_epi16::<1>(order), _mm256_srli_epi16::<9>(order)];
            let differ =
                _mm256_test_epi16_mask(_mm256_xor_si256(pairs[0], pairs[1]), _mm256_set1_epi16(31));
            let own_pair = _mm256_broadcastsi128_si256(_mm_setr_epi8(
                0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14,
            ));
            Some(Pairs {
                pairs,
                bytes: _mm256_or_si256(own_pair, _mm256_and_si256(order, _mm256_set1_epi8(1))),
                splits_pairs: differ != 0,
                read: [shuffle.read as u32, (shuffle.read >> 32) as u32],
                written,
            })
        }
    }

    #[inline(always)]
    unsafe fn compress<const WIDTH: usize>(self, bits: u64, source: *const u8, target: *mut u8) {
        // SAFETY: the masks leave only the items that the bits name, and as many in the target.
        for_each_vector::<32, WIDTH>(
            bits,
            #[inline(always)]
            |bits, spread, packed, filled| unsafe {
                let (bits, from, to) =
                    (bits as u8, source.wrapping_add(spread), target.wrapping_add(packed));
                match WIDTH {
                    4 => {
                        let items = _mm256_maskz_compress_epi32(
                            bits,
                            _mm256_maskz_loadu_epi32(bits, from.cast()),
                        );
                        _mm256_mask_storeu_epi32(to.cast(), filled as u8, items);
                    }
                    8 => {
                        let items = _mm256_maskz_compress_epi64(
                            bits,
                            _mm256_maskz_loadu_epi64(bits, from.cast()),
                        );
                        _mm256_mask_storeu_epi64(to.cast(), filled as u8, items);
                    }
                    _ => unreachable!("narrower items are not compressed"),
                }
            },
        );
    }

    #[inline(always)]
    unsafe fn expand<const WIDTH: usize>(self, bits: u64, source: *const u8, target: *mut u8) {
        // SAFETY: as for `compress`.
        for_each_vector::<32, WIDTH>(
            bits,
            #[inline(always)]
            |bits, spread, packed, filled| unsafe {
                let (bits, from, to) =
                    (bits as u8, source.wrapping_add(packed), target.wrapping_add(spread));
                match WIDTH {
                    4 => {
                        let items = _mm256_maskz_loadu_epi32(filled as u8, from.cast());
                        _mm256_mask_storeu_epi32(
                            to.cast(),
                            bits,
                            _mm256_maskz_expand_epi32(bits, items),
                        );
                    }
                    8 => {
                        let items = _mm256_maskz_loadu_epi64(filled as u8, from.cast());
                        _mm256_mask_storeu_epi64(
                            to.cast(),
                            bits,
                            _mm256_maskz_expand_epi64(bits, items),
                        );
                    }
                    _ => unreachable!("narrower items are not expanded"),
                }
            },
        );
    }
}

/// Hands `visit` the bits for each vector of items, its offsets where they are spread out and where
/// they are packed, and the bits of as many packed items.
#[inline(always)]
pub(super) fn for_each_vector<const BYTES: usize, const WIDTH: usize>(
    mut bits: u64,
    mut visit: impl FnMut(u64, usize, usize, u64),
) {
    let (per_vector, mut packed) = ((BYTES / WIDTH) as u32, 0);
    for vector in 0..64 * WIDTH / BYTES {
        let own = bits & (u64::MAX >> (64 - per_vector));
        let count = own.count_ones();
        visit(own, BYTES * vector, packed, !u64::MAX.unbounded_shl(count));
        packed += count as usize * WIDTH;
        bits = bits.unbounded_shr(per_vector);
        if bits == 0 {
            break;
        }
    }
}

/// Brings to each pair of the target the pairs that hold its two bytes, and picks one from each.
#[derive(Clone, Copy)]
struct Pairs {
    pairs: [__m256i; 2],
    bytes: __m256i,
    splits_pairs: bool,
    read: [u32; 2],
    written: u32,
}

impl Shuffler for Pairs {
    #[inline(always)]
    unsafe fn apply(self, source: *const u8, target: *mut u8) {
        const ODD: u32 = 0xaaaa_aaaa;
        // SAFETY: the masks leave only the bytes that may be read and written.
        unsafe {
            let first = _mm256_maskz_loadu_epi8(self.read[0], source.cast());
            let second = match self.read[1] {
                0 => first,
                read => _mm256_maskz_loadu_epi8(read, source.wrapping_add(32).cast()),
            };
            let mut bytes = _mm256_shuffle_epi8(
                _mm256_permutex2var_epi16(first, self.pairs[0], second),
                self.bytes,
            );
            if self.splits_pairs {
                let pairs = _mm256_permutex2var_epi16(first, self.pairs[1], second);
                bytes = _mm256_mask_shuffle_epi8(bytes, ODD, pairs, self.bytes);
            }
            _mm256_mask_storeu_epi8(target.cast(), self.written, bytes);
        }
    }
}

//! AVX-512 with its byte permutations. Loads and stores are masked by the byte, so it does any
//! shuffle, and follows a mask's bits directly.

use std::arch::x86_64::*;

use super::avx512bw::{Avx512Bw, for_each_vector};
use super::{InstructionSet, Shuffle, Shuffler};

#[derive(Clone, Copy, Debug)]
pub struct Avx512(pub(super) ());

impl Avx512 {
    /// Asking for VBMI2 leaves out the first processors with AVX-512, which slow their clocks for it.
    pub fn is_present() -> bool {
        is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512dq")
            && Avx512Bw::is_present()
    }
}

impl InstructionSet for Avx512 {
    const SHUFFLE_SOURCE: i64 = 128;
    const SHUFFLE_TARGET: i64 = 64;
    const COMPRESSES_FROM: usize = 1;

    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
        #[target_feature(enable = "bmi1,bmi2,popcnt")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { run(work) }
    }

    #[inline(always)]
    fn shuffler(self, shuffle: &Shuffle) -> Option<impl Shuffler> {
        Some(Bytes {
            // SAFETY: the order is one vector long, and the processor has AVX-512.
            order: unsafe { _mm512_loadu_si512(shuffle.order.as_ptr().cast()) },
            read: [shuffle.read as u64, (shuffle.read >> 64) as u64],
            written: shuffle.written,
        })
    }

    #[inline(always)]
    unsafe fn compress<const WIDTH: usize>(self, bits: u64, source: *const u8, target: *mut u8) {
        // SAFETY: the masks leave only the items that the bits name, and as many in the target.
        for_each_vector::<64, WIDTH>(
            bits,
            #[inline(always)]
            |bits, spread, packed, filled| unsafe {
                let from = source.wrapping_add(spread);
                let items = match WIDTH {
                    1 => _mm512_maskz_compress_epi8(bits, load::<1>(bits, from)),
                    2 => _mm512_maskz_compress_epi16(bits as u32, load::<2>(bits, from)),
                    4 => _mm512_maskz_compress_epi32(bits as u16, load::<4>(bits, from)),
                    _ => _mm512_maskz_compress_epi64(bits as u8, load::<8>(bits, from)),
                };
                store::<WIDTH>(filled, target.wrapping_add(packed), items);
            },
        );
    }

    #[inline(always)]
    unsafe fn expand<const WIDTH: usize>(self, bits: u64, source: *const u8, target: *mut u8) {
        // SAFETY: as for `compress`.
        for_each_vector::<64, WIDTH>(
            bits,
            #[inline(always)]
            |bits, spread, packed, filled| unsafe {
                let items = load::<WIDTH>(filled, source.wrapping_add(packed));
                let items = match WIDTH {
                    1 => _mm512_maskz_expand_epi8(bits, items),
                    2 => _mm512_maskz_expand_epi16(bits as u32, items),
                    4 => _mm512_maskz_expand_epi32(bits as u16, items),
                    _ => _mm512_maskz_expand_epi64(bits as u8, items),
                };
                store::<WIDTH>(bits, target.wrapping_add(spread), items);
            },
        );
    }
}

/// # Safety
/// The processor has AVX-512, and the items that the bits name are readable.
#[inline(always)]
unsafe fn load<const WIDTH: usize>(bits: u64, from: *const u8) -> __m512i {
    // SAFETY: by the caller.
    unsafe {
        match WIDTH {
            1 => _mm512_maskz_loadu_epi8(bits, from.cast()),
            2 => _mm512_maskz_loadu_epi16(bits as u32, from.cast()),
            4 => _mm512_maskz_loadu_epi32(bits as u16, from.cast()),
            _ => _mm512_maskz_loadu_epi64(bits as u8, from.cast()),
        }
    }
}

/// # Safety
/// The processor has AVX-512, and the items that the bits name are writable.
#[inline(always)]
unsafe fn store<const WIDTH: usize>(bits: u64, to: *mut u8, items: __m512i) {
    // SAFETY: by the caller.
    unsafe {
        match WIDTH {
            1 => _mm512_mask_storeu_epi8(to.cast(), bits, items),
            2 => _mm512_mask_storeu_epi16(to.cast(), bits as u32, items),
            4 => _mm512_mask_storeu_epi32(to.cast(), bits as u16, items),
            _ => _mm512_mask_storeu_epi64(to.cast(), bits as u8, items),
        }
    }
}

#[derive(Clone, Copy)]
struct Bytes {
    order: __m512i,
    read: [u64; 2],
    written: u64,
}

impl Shuffler for Bytes {
    #[inline(always)]
    unsafe fn apply(self, source: *const u8, target: *mut u8) {
        // SAFETY: the masks leave only the bytes that may be read and written.
        unsafe {
            let first = load::<1>(self.read[0], source);
            let bytes = if self.read[1] == 0 {
                _mm512_permutexvar_epi8(self.order, first)
            } else {
                let second = load::<1>(self.read[1], source.wrapping_add(64));
                _mm512_permutex2var_epi8(first, self.order, second)
            };
            store::<1>(self.written, target, bytes);
        }
    }
}

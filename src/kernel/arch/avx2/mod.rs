//! AVX2. Its loads are masked by fours of bytes and its masked stores are slow, so it shuffles only
//! whole fours, into a whole vector.

use std::arch::x86_64::*;

use super::{InstructionSet, Shuffle, Shuffler};

#[derive(Clone, Copy, Debug)]
pub struct Avx2(pub(super) ());

impl Avx2 {
    pub fn is_present() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
    }
}

impl InstructionSet for Avx2 {
    const SHUFFLE_SOURCE: i64 = 64;
    const SHUFFLE_TARGET: i64 = 32;

    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { run(work) }
    }

    #[inline(always)]
    fn shuffler(self, shuffle: &Shuffle) -> Option<impl Shuffler> {
        if shuffle.written != u64::from(u32::MAX) {
            return None;
        }
        let (mut read, mut from_second) = ([[0i32; 8]; 2], [0i32; 8]);
        let (mut fours, mut bytes) = ([0i32; 8], [0u8; 32]);
        for (i, sources) in shuffle.order.as_chunks::<4>().0[..8].iter().enumerate() {
            let four = usize::from(sources[0] / 4);
            if sources.iter().any(|&byte| usize::from(byte / 4) != four)
                || shuffle.read >> (4 * four) & 15 != 15
            {
                return None;
            }
            (read[four / 8][four % 8], from_second[i]) = (-1, -i32::from(four >= 8));
            fours[i] = four as i32 % 8;
            bytes[4 * i..][..4].copy_from_slice(&sources.map(|byte| i as u8 % 4 * 4 + byte % 4));
        }
        // SAFETY: each array is one vector long, and the processor has AVX2.
        Some(unsafe {
            Fours {
                read: [0, 1].map(|i| _mm256_loadu_si256(read[i].as_ptr().cast())),
                from_second: _mm256_loadu_si256(from_second.as_ptr().cast()),
                fours: _mm256_loadu_si256(fours.as_ptr().cast()),
                bytes: _mm256_loadu_si256(bytes.as_ptr().cast()),
                reads_second: shuffle.read >> 32 != 0,
            }
        })
    }
}

/// Picks fours of bytes from one or two vectors, and then orders the bytes within each.
#[derive(Clone, Copy)]
struct Fours {
    read: [__m256i; 2],
    from_second: __m256i,
    fours: __m256i,
    bytes: __m256i,
    reads_second: bool,
}

impl Shuffler for Fours {
    #[inline(always)]
    unsafe fn apply(self, source: *const u8, target: *mut u8) {
        // SAFETY: the masks leave only bytes that may be read, and the whole vector is written.
        unsafe {
            let first = _mm256_maskload_epi32(source.cast(), self.read[0]);
            let mut picked = _mm256_permutevar8x32_epi32(first, self.fours);
            if self.reads_second {
                let second = _mm256_maskload_epi32(source.wrapping_add(32).cast(), self.read[1]);
                let second = _mm256_permutevar8x32_epi32(second, self.fours);
                picked = _mm256_blendv_epi8(picked, second, self.from_second);
            }
            _mm256_storeu_si256(target.cast(), _mm256_shuffle_epi8(picked, self.bytes));
        }
    }
}

//! AVX2. It has no loads or stores that are masked by bytes, so it shuffles only into adjacent bytes,
//! and loads what lies between those of the source too.

#[cfg(feature = "arrays")]
mod bit_planes;

use std::arch::asm;
use std::arch::x86_64::*;
use std::sync::atomic::{AtomicU8, Ordering};

use super::{InstructionSet, Shuffle, Shuffler};

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    /// It is asked before every kernel, so the answer for all four features is kept in one byte.
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        const UNKNOWN: u8 = 2;
        static IS_PRESENT: AtomicU8 = AtomicU8::new(UNKNOWN);
        #[cold]
        fn ask() -> bool {
            let is_present = is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt");
            IS_PRESENT.store(is_present.into(), Ordering::Relaxed);
            is_present
        }
        let known = IS_PRESENT.load(Ordering::Relaxed);
        (known == 1 || known == UNKNOWN && ask()).then_some(Self(()))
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

    #[cfg(feature = "arrays")]
    #[inline(always)]
    fn split_bit_planes(self, bytes: &[u8], planes: &mut [&mut [u8]; 8]) -> usize {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { bit_planes::split(bytes, planes) }
    }

    #[cfg(feature = "arrays")]
    #[inline(always)]
    fn join_bit_planes(self, planes: &[&[u8]; 8], bytes: &mut [u8]) -> usize {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { bit_planes::join(planes, bytes) }
    }

    #[inline(always)]
    fn may_shuffle(items: i64, spread: i64, has_gaps: bool) -> bool {
        !has_gaps && 2 * spread < items
    }

    #[inline(always)]
    fn shuffler(self, shuffle: &Shuffle) -> Option<impl Shuffler> {
        let (length, end) =
            (shuffle.written.count_ones() as usize, shuffle.read.ilog2() as usize + 1);
        if length < HALF || end < HALF || shuffle.written >> length != 0 {
            return None;
        }
        // A byte with its high bit set picks nothing.
        let (mut starts, mut orders, mut loads) = ([[0; 2]; 4], [[[0x80u8; HALF]; 2]; 4], 1);
        for (half, first) in [0, length - HALF].into_iter().enumerate() {
            let sources = &shuffle.order[first..][..HALF];
            let lowest = usize::from(*sources.iter().min()?);
            for (byte, &source) in sources.iter().enumerate() {
                let load = (usize::from(source) - lowest) / HALF;
                starts[load][half] = (lowest + load * HALF).min(end - HALF);
                orders[load][half][byte] = source - starts[load][half] as u8;
                loads = loads.max(load + 1);
            }
        }
        // SAFETY: each order is one vector long, and the processor has AVX2.
        let order = |load: usize| unsafe { _mm256_loadu_si256(orders[load].as_ptr().cast()) };
        let orders = [order(0), order(1), order(2), order(3)];
        (2 * loads < shuffle.items).then_some(Halves {
            starts,
            orders,
            loads,
            second: length - HALF,
        })
    }
}

const HALF: usize = 16;

/// Makes the target's first 16 bytes and its last 16, each from up to four loads.
#[derive(Clone, Copy)]
struct Halves {
    starts: [[usize; 2]; 4],
    orders: [__m256i; 4],
    loads: usize,
    /// The offset in the target of its last 16 bytes.
    second: usize,
}

impl Shuffler for Halves {
    #[inline(always)]
    unsafe fn apply(self, source: *const u8, target: *mut u8) {
        // SAFETY: every load lies between the first byte that is read and the last, and the stores
        // are of bytes that are written.
        unsafe {
            let pick = {
                #[inline(always)]
                |load: usize| {
                    let [low, high] = self.starts[load];
                    let both = _mm256_set_m128i(peek(source, high), peek(source, low));
                    _mm256_shuffle_epi8(both, self.orders[load])
                }
            };
            let mut picked = pick(0);
            if self.loads > 1 {
                picked = _mm256_or_si256(picked, pick(1));
                if self.loads > 2 {
                    picked = _mm256_or_si256(picked, pick(2));
                    if self.loads > 3 {
                        picked = _mm256_or_si256(picked, pick(3));
                    }
                }
            }
            _mm256_storeu2_m128i(target.add(self.second).cast(), target.cast(), picked);
        }
    }
}

/// Loads bytes of which some may be uninitialised or another thread's. That is undefined in Rust, but
/// harmless in assembly, where those just have some value.
///
/// # Safety
/// The 16 bytes from `start + offset` on are mapped, and the processor has AVX.
#[inline(always)]
unsafe fn peek(start: *const u8, offset: usize) -> __m128i {
    let bytes;
    // SAFETY: the instruction only reads these 16 mapped bytes, and the processor has it.
    unsafe {
        asm!("vmovdqu {}, [{} + {}]", out(xmm_reg) bytes, in(reg) start, in(reg) offset,
            options(pure, readonly, nostack, preserves_flags));
    }
    bytes
}

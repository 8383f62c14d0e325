//! Processor features, chosen at run time so that one build serves every machine.

/// Runs `work`, compiled for the widest vectors that the processor has.
///
/// Only code inlined into `work` gains, so mark the closure and what it calls `#[inline(always)]`.
/// Every build comes from the same source.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi,bmi1,bmi2,popcnt")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if has_avx512() {
            // SAFETY: the processor has every feature that the function is compiled for.
            return unsafe { with_avx512(work) };
        }
        if has_avx2() {
            // SAFETY: as above.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

#[cfg(target_arch = "x86_64")]
pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Asking for VBMI leaves out the first processors with AVX-512, which slow their clocks for it.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && has_avx2()
}

/// Asks for the block that is two after this one. Work that takes an array a block at a time pauses
/// too often for the processor to keep fetching ahead by itself.
#[inline(always)]
pub fn prefetch_later<T>(block: &[T]) {
    prefetch_bytes(block.as_ptr().wrapping_add(2 * block.len()).cast(), size_of_val(block));
}

#[inline(always)]
pub fn prefetch_bytes(start: *const u8, length: usize) {
    (0..length / 64).for_each(|line| prefetch(start.wrapping_add(64 * line)));
}

/// Asks for the cache line at `address`, which need not be valid: nothing is read or written.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

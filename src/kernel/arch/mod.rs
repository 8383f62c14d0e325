//! What differs between processors: a folder for each instruction set, and a portable one.
//!
//! The set is chosen at run time, so that one build serves every machine. A kernel is written once
//! over [`InstructionSet`] and compiled for each by [`with_instruction_set`]. This is the only file
//! that asks for the target's architecture.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "aarch64")]
pub mod neon;
// Beside SSE2 and NEON, part of it is only the tests' twin.
#[allow(dead_code)]
pub mod portable;
#[cfg(target_arch = "x86_64")]
pub mod sse2;

#[cfg(target_arch = "aarch64")]
pub use neon::{Neon as Baseline, pack, prefetch};
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use portable::{Portable as Baseline, pack, prefetch};
#[cfg(target_arch = "x86_64")]
pub use sse2::{Sse2 as Baseline, pack, prefetch};

/// The bytes of one side of a transposed tile.
pub const TILE: usize = 16;

/// A rearrangement of bytes from one window of memory to another.
#[derive(Clone, Copy, Debug)]
pub struct Shuffle {
    /// For each byte of the target that is written, the byte of the source that it gets.
    pub order: [u8; 64],
    /// The bytes that are wanted, as bits. The first is one of them.
    pub read: u128,
    /// The bytes that are written.
    pub written: u64,
    /// The items that it moves.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub items: usize,
}

/// A [`Shuffle`], held in registers.
pub trait Shuffler: Copy {
    /// # Safety
    /// The bytes that the shuffle reads are readable, and those that it writes writable.
    unsafe fn apply(self, source: *const u8, target: *mut u8);
}

impl Shuffler for std::convert::Infallible {
    unsafe fn apply(self, _: *const u8, _: *mut u8) {}
}

/// A value of such a type proves that the processor has the set. Each default is the portable way.
///
/// Vectors hold integers, so these methods are not for bytes that may be padding or pointers.
pub trait InstructionSet: Copy {
    /// The most bytes that a shuffle's source can span.
    const SHUFFLE_SOURCE: i64 = 0;
    /// The most bytes that its target can span.
    const SHUFFLE_TARGET: i64 = 0;
    /// Whether [`Self::stream`] is more than a copy.
    const STREAMS: bool = false;

    /// Runs `work`, compiled for the set as far as it is inlined.
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// A quick guess at whether [`Self::shuffler`] would take a shuffle of so many items. `spread` is
    /// the number of source bytes for each byte that is written, rounded up.
    #[inline(always)]
    fn may_shuffle(_items: i64, _spread: i64, _has_gaps: bool) -> bool {
        true
    }

    /// `None` for a shuffle that the set cannot do without writing other bytes, or not faster than
    /// item by item.
    #[inline(always)]
    fn shuffler(self, _shuffle: &Shuffle) -> Option<impl Shuffler> {
        None::<std::convert::Infallible>
    }

    /// Transposes `SIDE` lines of [`TILE`] bytes, which lie a step apart on each side. A line is one
    /// vector of the [`Baseline`], so no wider set is asked.
    ///
    /// # Safety
    /// Those lines are readable in the source and writable in the target.
    #[inline(always)]
    unsafe fn transpose<const SIDE: usize>(self, source: Tile<*const u8>, target: Tile<*mut u8>) {
        // SAFETY: the tile's lines are readable in the source and writable in the target.
        unsafe { portable::transpose::<SIDE>(source, target) }
    }

    /// Copies bit `j` of some of the first bytes to plane `j`, and says how many bytes each plane got.
    #[cfg(feature = "arrays")]
    #[inline(always)]
    fn split_bit_planes(self, _bytes: &[u8], _planes: &mut [&mut [u8]; 8]) -> usize {
        0
    }

    /// The reverse of [`Self::split_bit_planes`].
    #[cfg(feature = "arrays")]
    #[inline(always)]
    fn join_bit_planes(self, _planes: &[&[u8]; 8], _bytes: &mut [u8]) -> usize {
        0
    }

    /// Copies 64 bytes to a cache line, without bringing that into the caches. Memory is the bound,
    /// so no wider set than the [`Baseline`] is asked.
    ///
    /// # Safety
    /// The source is readable, and the target aligned and writable. Nothing else touches the target
    /// before [`Self::finish_streaming`].
    #[inline(always)]
    unsafe fn stream(self, source: *const u8, target: *mut u8) {
        // SAFETY: each side has a cache line's 64 bytes.
        unsafe { source.copy_to_nonoverlapping(target, 64) }
    }

    /// Orders what was streamed before all later stores.
    #[inline(always)]
    fn finish_streaming(self) {}
}

/// One side of a tile: its first line, and the bytes from each line to the next.
#[derive(Clone, Copy)]
pub struct Tile<P> {
    pub start: P,
    pub step: isize,
}

/// An instruction set that the processor has.
#[derive(Clone, Copy, Debug)]
pub enum Available {
    #[cfg(test)]
    Portable(portable::Portable),
    Baseline(Baseline),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

impl Available {
    #[inline(always)]
    pub fn widest() -> Self {
        #[cfg(test)]
        if let Some(set) = UNDER_TEST.get() {
            return set;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(set) = avx2::Avx2::detect() {
            return Self::Avx2(set);
        }
        Self::Baseline(Baseline)
    }
}

/// Evaluates the body with the widest set that the processor has, compiled for that set.
///
/// Only inlined code gains, so what the body calls is marked `#[inline(always)]`.
macro_rules! with_instruction_set {
    (|$set:ident| $body:expr) => {
        $crate::kernel::arch::with_instruction_set!(@each $set $body;
            #[cfg(test)] Portable,
            Baseline,
            #[cfg(target_arch = "x86_64")] Avx2
        )
    };
    (@each $set:ident $body:expr; $($(#[$only:meta])? $name:ident),*) => {
        match $crate::kernel::arch::Available::widest() {
            $($(#[$only])? $crate::kernel::arch::Available::$name($set) => {
                $crate::kernel::arch::InstructionSet::run($set, #[inline(always)] || $body)
            })*
        }
    };
}
pub(crate) use with_instruction_set;

/// [`with_instruction_set`] for plain loops, which the compiler turns into vector code. A debug
/// build does not, and so is spared the copies.
#[inline(always)]
#[allow(clippy::match_single_binding)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    match Available::widest() {
        #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
        Available::Avx2(set) => set.run(work),
        _ => work(),
    }
}

/// Prefetches the block that is two after this one. Work that takes an array a block at a time pauses
/// too often for the processor to keep fetching ahead by itself.
#[inline(always)]
pub fn prefetch_later<T>(block: &[T]) {
    prefetch_bytes(block.as_ptr().wrapping_add(2 * block.len()).cast(), size_of_val(block));
}

#[inline(always)]
pub fn prefetch_bytes(start: *const u8, length: usize) {
    (0..length / 64).for_each(|line| prefetch(start.wrapping_add(64 * line)));
}

#[cfg(test)]
thread_local! {
    static UNDER_TEST: std::cell::Cell<Option<Available>> = const { std::cell::Cell::new(None) };
}

/// Runs a test once with each instruction set that the machine has.
#[cfg(test)]
pub fn with_each_set(mut test: impl FnMut()) {
    let widest = Some(Available::widest()).filter(|set| !matches!(set, Available::Baseline(_)));
    let others = [Available::Baseline(Baseline), Available::Portable(portable::Portable)];
    for set in widest.into_iter().chain(others) {
        println!("with {set:?}");
        UNDER_TEST.set(Some(set));
        test();
    }
    UNDER_TEST.set(None);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_agrees_with_its_portable_twin() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let flags = std::array::from_fn(|_| rng.u8(..) * u8::from(rng.bool()));
            let bit = |i: usize| u64::from(flags[i] != 0) << i;
            assert_eq!([pack(&flags), portable::pack(&flags)], [(0..64).map(bit).sum::<u64>(); 2]);
        }
    }
}

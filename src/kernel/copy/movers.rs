//! Ways to move one item, each for a range of widths.

use std::mem::MaybeUninit;
use std::ptr::copy_nonoverlapping;

use super::shape::{Bytes, Cursor, Item, Shift};

/// Longer items go to memcpy.
pub const LONGEST_INLINE: usize = 2048;

pub trait Mover: Copy {
    /// The one width that it moves, or 0 if it takes several.
    const WIDTH: usize = 0;
    /// Whether vectors of more than 16 bytes would move an item in fewer steps.
    const IS_WIDE: bool = true;

    fn new(item: Item) -> Self;

    /// # Safety
    /// The mover suits `width`, and that many bytes are readable at the source and writable at the
    /// target, without overlap.
    unsafe fn copy(self, at: Cursor, width: usize);
}

/// An item of `N` bytes, with each group of `SWAP` reversed.
#[derive(Clone, Copy)]
pub struct Exact<const N: usize, const SWAP: usize = 1>;

impl<const N: usize, const SWAP: usize> Mover for Exact<N, SWAP> {
    const WIDTH: usize = N;
    const IS_WIDE: bool = N > 16;

    #[inline(always)]
    fn new(_: Item) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn copy(self, at: Cursor, _: usize) {
        // SAFETY: the item has `N` bytes.
        unsafe { block::<N, SWAP>(at) }
    }
}

/// An item of `N` to `2 N` bytes, as its first `N` and its last `N`.
#[derive(Clone, Copy)]
pub struct Ends<const N: usize>;

impl<const N: usize> Mover for Ends<N> {
    const IS_WIDE: bool = N > 16;

    #[inline(always)]
    fn new(_: Item) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn copy(self, at: Cursor, width: usize) {
        // SAFETY: both ends lie in the item.
        unsafe { ends::<N, 1>(at, width) }
    }
}

/// An item of more than 64 bytes, with each group of `SWAP` reversed: 1, 2, 4 or 8.
#[derive(Clone, Copy)]
pub struct Long<const SWAP: usize>;

impl<const SWAP: usize> Mover for Long<SWAP> {
    #[inline(always)]
    fn new(_: Item) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn copy(self, at: Cursor, width: usize) {
        // SAFETY: every block lies in the item, and starts at a multiple of `SWAP`.
        unsafe {
            if SWAP == 1 && width > LONGEST_INLINE {
                return copy_nonoverlapping(at.source, at.target, width);
            }
            // A store that straddles two cache lines costs two, so those in the middle are aligned.
            let skipped = (32 - at.target.addr() % 32) / SWAP * SWAP;
            block::<32, SWAP>(at);
            let (mut next, last) =
                (at + Shift::both(skipped as i64), at + Shift::both(width as i64 - 64));
            // The compiler would make a call to memcpy of a loop whose step it knew.
            let step = Shift::both(std::hint::black_box(64));
            while next.target < last.target {
                block::<64, SWAP>(next);
                next = next + step;
            }
            block::<64, SWAP>(last);
        }
    }
}

/// An item of any width, with each group of `SWAP` reversed.
#[derive(Clone, Copy)]
pub struct Any<const SWAP: usize>;

impl<const SWAP: usize> Mover for Any<SWAP> {
    #[inline(always)]
    fn new(_: Item) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn copy(self, at: Cursor, width: usize) {
        // SAFETY: every block lies in the item, and starts at a multiple of `SWAP`.
        unsafe {
            if width > 64 {
                Long::<SWAP>.copy(at, width);
            } else if width >= 32 {
                ends::<32, SWAP>(at, width);
            } else if width >= 16 {
                ends::<16, SWAP>(at, width);
            } else if width >= 8 {
                ends::<8, SWAP>(at, width);
            } else if width >= 4 {
                ends::<4, SWAP>(at, width);
            } else if width >= 2 {
                ends::<2, SWAP>(at, width);
            } else {
                block::<1, SWAP>(at);
            }
        }
    }
}

/// An item whose groups of this many bytes are reversed.
#[derive(Clone, Copy)]
pub struct Reversing(pub usize);

impl Mover for Reversing {
    const IS_WIDE: bool = false;

    #[inline(always)]
    fn new(item: Item) -> Self {
        Self(if let Bytes::Swapped(size) = item.bytes { size } else { 1 })
    }

    #[inline(never)]
    unsafe fn copy(self, at: Cursor, width: usize) {
        for group in (0..width).step_by(self.0) {
            for byte in 0..self.0 {
                // SAFETY: the width is a whole number of groups.
                unsafe { *at.target.add(group + byte) = *at.source.add(group + self.0 - 1 - byte) };
            }
        }
    }
}

/// An item that repeats the source's first bytes, this many.
#[derive(Clone, Copy)]
pub struct Repeating(pub usize);

impl Mover for Repeating {
    #[inline(always)]
    fn new(item: Item) -> Self {
        Self(item.period)
    }

    #[inline(always)]
    unsafe fn copy(self, at: Cursor, width: usize) {
        for done in (0..width).step_by(self.0) {
            // SAFETY: the source has a period of bytes, and the target `width`.
            unsafe {
                copy_nonoverlapping(at.source, at.target.add(done), self.0.min(width - done))
            };
        }
    }
}

/// Evaluates the body with a mover for items of any width, and the given `Bytes`.
macro_rules! with_any_mover {
    ($bytes:expr, |$mover:ident| $body:expr) => {{
        use $crate::kernel::copy::Bytes;
        use $crate::kernel::copy::movers::{Any, Reversing};
        match $bytes {
            Bytes::Plain | Bytes::Opaque => {
                let $mover = Any::<1>;
                $body
            }
            Bytes::Swapped(2) => {
                let $mover = Any::<2>;
                $body
            }
            Bytes::Swapped(4) => {
                let $mover = Any::<4>;
                $body
            }
            Bytes::Swapped(8) => {
                let $mover = Any::<8>;
                $body
            }
            Bytes::Swapped(size) => {
                let $mover = Reversing(size);
                $body
            }
        }
    }};
}
pub(super) use with_any_mover;

/// # Safety
/// `width` is from `N` to `2 N`, and so many bytes are valid at `at`.
#[inline(always)]
unsafe fn ends<const N: usize, const SWAP: usize>(at: Cursor, width: usize) {
    // SAFETY: both blocks lie in the item.
    unsafe {
        block::<N, SWAP>(at);
        block::<N, SWAP>(at + Shift::both((width - N) as i64));
    }
}

/// # Safety
/// `N` bytes are valid at `at`. Bytes that are swapped are initialised.
#[inline(always)]
unsafe fn block<const N: usize, const SWAP: usize>(at: Cursor) {
    // SAFETY: both sides have `N` bytes, and each group lies within the local copy of them.
    unsafe {
        if SWAP == 1 {
            return copy_nonoverlapping(at.source, at.target, N);
        }
        let mut bytes = at.source.cast::<[MaybeUninit<u8>; N]>().read();
        for group in (0..N / SWAP).map(|group| group * SWAP) {
            let group = bytes.as_mut_ptr().add(group);
            macro_rules! swap {
                ($integer:ty) => {{
                    let group = group.cast::<$integer>();
                    group.write_unaligned(group.read_unaligned().swap_bytes())
                }};
            }
            match SWAP {
                2 => swap!(u16),
                4 => swap!(u32),
                _ => swap!(u64),
            }
        }
        at.target.cast::<[MaybeUninit<u8>; N]>().write(bytes);
    }
}

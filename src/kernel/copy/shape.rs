//! Where the items of a copy lie.

use std::ops::{Add, Mul, Sub};

use crate::kernel::arch::prefetch;

/// A number of bytes on each side of a copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shift {
    pub source: i64,
    pub target: i64,
}

impl Shift {
    pub const NONE: Self = Self::both(0);

    #[inline(always)]
    pub const fn both(bytes: i64) -> Self {
        Self { source: bytes, target: bytes }
    }

    /// The greater distance, whatever its sign.
    #[inline(always)]
    pub fn longer(self) -> i64 {
        self.source.abs().max(self.target.abs())
    }
}

// These wrap, since a prefetch may ask for any address.
impl Add for Shift {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            source: self.source.wrapping_add(other.source),
            target: self.target.wrapping_add(other.target),
        }
    }
}

impl Sub for Shift {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            source: self.source.wrapping_sub(other.source),
            target: self.target.wrapping_sub(other.target),
        }
    }
}

impl Mul<i64> for Shift {
    type Output = Self;

    #[inline(always)]
    fn mul(self, times: i64) -> Self {
        Self { source: self.source.wrapping_mul(times), target: self.target.wrapping_mul(times) }
    }
}

/// A loop of `count` passes, each a step after the last.
#[derive(Clone, Copy, Debug)]
pub struct Even {
    pub count: usize,
    pub step: Shift,
}

impl Even {
    pub const ONCE: Self = Self { count: 1, step: Shift::NONE };
}

/// The offsets of each pass of a loop.
#[derive(Clone, Copy, Debug)]
pub enum Stepping<'a> {
    Even(Even),
    /// Two lists of one length. Where a target repeats, the later source wins.
    Listed {
        source: &'a [i64],
        target: &'a [i64],
    },
}

impl Stepping<'_> {
    pub const ONCE: Self = Self::Even(Even::ONCE);

    #[inline(always)]
    pub fn count(&self) -> usize {
        match self {
            Self::Even(even) => even.count,
            Self::Listed { source, .. } => source.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, i: usize) -> Shift {
        match *self {
            Self::Even(even) => even.step * i as i64,
            Self::Listed { source, target } => Shift { source: source[i], target: target[i] },
        }
    }
}

/// Bytes that both sides hold contiguously. So a whole dense line of cells is one item.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// The item's bytes in the target.
    pub width: usize,
    /// The item's bytes in the source. If those are fewer than `width`, they are repeated, and every
    /// source offset is 0.
    pub period: usize,
    pub bytes: Bytes,
    pub ahead: Prefetch,
}

/// What a kernel should prefetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefetch {
    Nothing,
    /// Later items, and the source's bytes after each item, which the next copy is likely to take.
    Source,
    /// Later items, and the target's bytes after each item.
    Target,
    /// The target is too large for any cache, so long items bypass them. Its items do not overlap.
    Memory,
}

/// What an item's bytes are, which decides how they may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bytes {
    Plain,
    /// Each group of this many, at least 2, is reversed on the way.
    Swapped(usize),
    /// They may be padding or parts of pointers, so only untyped copies may move them.
    Opaque,
}

/// Three loops, from the outermost in.
#[derive(Clone, Copy, Debug)]
pub struct Planes<'a> {
    pub planes: Even,
    pub lines: Stepping<'a>,
    pub items: Stepping<'a>,
    pub item: Item,
}

impl Planes<'_> {
    /// Whether lines are so short and so close that the loop over them should be the inner one.
    #[inline(always)]
    pub fn is_narrow(lines: Even, items: usize) -> bool {
        (2..=16).contains(&items) && lines.count >= 2 * items.max(4) && lines.step.longer() <= 64
    }

    /// The number of lines in all the planes.
    #[inline(always)]
    pub(super) fn line_count(&self) -> usize {
        self.planes.count * self.lines.count()
    }

    #[inline(always)]
    pub(super) fn for_each_plane(&self, at: Cursor, mut visit: impl FnMut(Cursor)) {
        (0..self.planes.count).for_each(|i| visit(at + self.planes.step * i as i64));
    }
}

/// The lines of some planes, one plane after another.
#[derive(Clone, Copy)]
pub(super) struct LineStarts<'a> {
    pub at: Cursor,
    pub planes: Even,
    pub lines: Stepping<'a>,
}

impl LineStarts<'_> {
    /// Hands `visit` the starts of the first so many.
    #[inline(always)]
    pub fn for_first(self, mut left: usize, mut visit: impl FnMut(Cursor)) {
        for plane in (0..self.planes.count as i64).map(|plane| self.at + self.planes.step * plane) {
            let count = left.min(self.lines.count());
            (0..count).for_each(|line| visit(plane + self.lines.get(line)));
            left -= count;
            if left == 0 {
                return;
            }
        }
    }

    /// Hands `visit` the start of each, and that of the one so many lines on if there is one.
    #[inline(always)]
    pub fn for_each(self, ahead: Option<usize>, mut visit: impl FnMut(Cursor, Option<Cursor>)) {
        let (Self { at, planes, lines }, count) = (self, self.lines.count());
        let (mut later_plane, mut later) = match ahead {
            Some(ahead) if ahead < count => (0, ahead),
            Some(ahead) => (ahead / count, ahead % count),
            None => (planes.count, 0),
        };
        let (mut plane, mut line) = (0, 0);
        // Each pass ends where either leaves its plane, so that the inner loop need not ask.
        while plane < planes.count {
            let [start, later_start] = [plane, later_plane].map(|i| at + planes.step * i as i64);
            let (length, has_later) = (count - line.max(later), later_plane < planes.count);
            for i in 0..length {
                let later = has_later.then(|| later_start + lines.get(later + i));
                visit(start + lines.get(line + i), later);
            }
            let next = |plane, line| if line == count { (plane + 1, 0) } else { (plane, line) };
            ((plane, line), (later_plane, later)) =
                (next(plane, line + length), next(later_plane, later + length));
        }
    }
}

/// An address on each side of a copy.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub source: *const u8,
    pub target: *mut u8,
}

impl Add<Shift> for Cursor {
    type Output = Self;

    #[inline(always)]
    fn add(self, by: Shift) -> Self {
        Self {
            source: self.source.wrapping_offset(by.source as isize),
            target: self.target.wrapping_offset(by.target as isize),
        }
    }
}

impl Cursor {
    #[inline(always)]
    pub(super) fn prefetch(self) {
        prefetch(self.source);
        prefetch(self.target);
    }
}

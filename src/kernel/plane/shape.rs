//! Where the items of a plane lie.

use crate::kernel::cpu::prefetch;

/// Byte offsets on both sides of a copy.
#[derive(Clone, Copy, Debug)]
pub enum Steps<'a> {
    Even {
        count: usize,
        source: i64,
        target: i64,
    },
    /// Two lists of one length. Where a target repeats, the later source wins.
    Listed {
        source: &'a [i64],
        target: &'a [i64],
    },
}

impl Steps<'_> {
    pub const ONCE: Self = Self::Even { count: 1, source: 0, target: 0 };

    #[inline(always)]
    pub fn count(&self) -> usize {
        match self {
            Self::Even { count, .. } => *count,
            Self::Listed { source, .. } => source.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, i: usize) -> (i64, i64) {
        match *self {
            Self::Even { source, target, .. } => (i as i64 * source, i as i64 * target),
            Self::Listed { source, target } => (source[i], target[i]),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plane<'a> {
    pub lines: Steps<'a>,
    pub items: Steps<'a>,
    /// The bytes of an item in the target.
    pub width: usize,
    /// The bytes of an item in the source. If fewer than `width`, they are repeated, and every
    /// source offset is 0.
    pub period: usize,
}

/// Where a copy stands on both sides.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub source: *const u8,
    pub target: *mut u8,
}

impl Cursor {
    #[inline(always)]
    pub fn moved(self, (source, target): (i64, i64)) -> Self {
        Self {
            source: self.source.wrapping_offset(source as isize),
            target: self.target.wrapping_offset(target as isize),
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(self) {
        prefetch(self.source);
        prefetch(self.target);
    }
}

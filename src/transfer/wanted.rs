//! The bytes of a decoded chunk that a read wants, so that a codec can leave out the others.
//!
//! They are marked in grains of 64 bytes. Cells 3 and 100 of a chunk of `float32`, for example, give
//! the ranges `0..64` and `384..448`, clipped to the span `12..404`.

use std::ops::Range;

use crate::error::Result;
use crate::kernel::memory;

/// A superset of the wanted bytes of one chunk.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    span: Range<usize>,
    /// A bit for each grain from the span's first on. Without any, all of the span is wanted.
    grains: Vec<u64>,
}

impl Wanted {
    pub const GRAIN: usize = 64;

    /// All the bytes of a range.
    pub fn all(span: Range<usize>) -> Self {
        Self { span, grains: Vec::new() }
    }

    /// None of the bytes of a span, until they are [marked](Self::mark).
    pub fn unmarked(span: Range<usize>) -> Result<Self> {
        let count = span.end.div_ceil(Self::GRAIN) - span.start / Self::GRAIN;
        Ok(Self { span, grains: memory::filled(count.div_ceil(64), 0)? })
    }

    /// Adds bytes, at least one, that lie in the span.
    #[inline]
    pub fn mark(&mut self, bytes: Range<usize>) {
        let (first, last) = (self.grain(bytes.start), self.grain(bytes.end - 1));
        let (low, high) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        match &mut self.grains[first / 64..=last / 64] {
            [only] => *only |= low & high,
            [first, between @ .., last] => {
                (*first, *last) = (*first | low, *last | high);
                between.fill(u64::MAX);
            }
            [] => {}
        }
    }

    /// From the first wanted byte to the last.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The wanted bytes that lie `within` a range, in ascending ranges that do not touch.
    #[inline]
    pub fn ranges(&self, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (mut at, end) = (within.start.max(self.span.start), within.end.min(self.span.end));
        std::iter::from_fn(move || {
            let start = self.find(true, at..end);
            at = self.find(false, start..end);
            (start < at).then_some(start..at)
        })
    }

    /// Where the last of those [ranges](Self::ranges) ends. Without any, it is where `within` starts.
    pub fn end_within(&self, within: Range<usize>) -> usize {
        // A word of the map at a time, from the back.
        let size = 64 * Self::GRAIN;
        let starts = within.clone().step_by(size).rev();
        let mut lasts = starts.filter_map(|at| self.ranges(at..within.end.min(at + size)).last());
        lasts.next().map_or(within.start, |last| last.end)
    }

    #[inline]
    fn grain(&self, byte: usize) -> usize {
        byte / Self::GRAIN - self.span.start / Self::GRAIN
    }

    /// The first of some bytes of the span that is wanted, or that is not; or else their end.
    #[inline(always)]
    fn find(&self, is_wanted: bool, bytes: Range<usize>) -> usize {
        if bytes.is_empty() || self.grains.is_empty() {
            return if is_wanted { bytes.start } else { bytes.end };
        }
        let (first, last) = (self.grain(bytes.start), self.grain(bytes.end - 1));
        let (flip, mut mask) = (if is_wanted { 0 } else { u64::MAX }, u64::MAX << (first % 64));
        for word in first / 64..=last / 64 {
            let found = (self.grains[word] ^ flip) & std::mem::replace(&mut mask, u64::MAX);
            if found != 0 {
                let grain = 64 * word + found.trailing_zeros() as usize;
                let byte = (self.span.start / Self::GRAIN + grain) * Self::GRAIN;
                return byte.clamp(bytes.start, bytes.end);
            }
        }
        bytes.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_the_marked_grains_within_the_span() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let span = rng.usize(..500)..rng.usize(501..20_000);
            let (mut wanted, mut grains) = (Wanted::unmarked(span.clone()).unwrap(), [false; 313]);
            for _ in 0..rng.usize(..6) {
                let start = rng.usize(span.clone());
                let end = span.end.min(start + 1 + (rng.usize(..9000) >> rng.usize(..12)));
                wanted.mark(start..end);
                grains[start / 64..=(end - 1) / 64].fill(true);
            }
            let within = rng.usize(..10_000)..rng.usize(..20_000);
            let found: Vec<_> = wanted.ranges(within.clone()).collect();
            assert!(found.windows(2).all(|pair| pair[0].end < pair[1].start));
            let end = found.last().map_or(within.start, |last| last.end);
            assert_eq!(wanted.end_within(within.clone()), end);
            let expected = within.clone().filter(|byte| span.contains(byte) && grains[byte / 64]);
            assert!(found.into_iter().flatten().eq(expected));
            let all = Wanted::all(span.clone());
            assert!(all.ranges(within.clone()).flatten().eq(within.filter(|b| span.contains(b))));
        }
    }
}

//! Which bytes of its chunk a nest wants, for a read that fetches only those.

use std::ops::{ControlFlow, Range};

use super::nest::{Loop, Nest, Offsets, Operation};
use crate::error::Result;
use crate::kernel::arch::vectorized;
use crate::kernel::bits::bitmap::{BitRun, bit_runs};
use crate::kernel::divide::bits_below;
use crate::partition::{Spacing, TableRow};

/// The bytes `first + i * step .. + length` of a chunk, for each `i` below `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extents {
    pub first: i64,
    /// It is not negative, and is 0 for a single extent.
    pub step: i64,
    pub count: i64,
    pub length: i64,
}

/// The bytes of a chunk from the first that is wanted to the last.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub bytes: Range<i64>,
    /// Whether it is certain that no gap between wanted bytes exceeds the given limit.
    pub is_close: bool,
}

/// The lowest and the highest of some offsets in a chunk, and enough to bound the gaps between them
/// without a sort. The chunk is divided into 64 equal buckets, and each offset sets its bucket's bit.
/// Between two set bits with `n` clear ones between them, no gap spans `n + 2` buckets.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub low: i64,
    pub high: i64,
    buckets: u64,
    /// A bucket has `1 << shift` bytes.
    shift: u32,
}

impl Spread {
    #[inline(always)]
    pub fn empty(chunk_size: i64) -> Self {
        Self {
            low: i64::MAX,
            high: i64::MIN,
            buckets: 0,
            shift: bits_below(chunk_size).saturating_sub(6),
        }
    }

    #[inline(always)]
    pub fn with(self, offset: i64) -> Self {
        let buckets = self.buckets | 1 << ((offset as u64 >> self.shift) % 64);
        Self { low: self.low.min(offset), high: self.high.max(offset), buckets, ..self }
    }

    /// Whether it is certain that no two neighbours are further apart than `max_gap`.
    #[inline(always)]
    pub fn is_close(self, max_gap: i64) -> bool {
        let is_narrow = |clear: BitRun| {
            let is_outside = clear.index == 0 || clear.index + clear.count == 64;
            is_outside || clear.count as i64 + 2 <= max_gap >> self.shift
        };
        self.high - self.low <= max_gap
            || max_gap >> self.shift >= 2 && bit_runs(!self.buckets).all(is_narrow)
    }
}

impl Nest<'_> {
    /// No gap in the window is wider than the widest of any one loop.
    #[inline(always)]
    pub fn window(&self, chunk_size: i64, max_gap: i64) -> Window {
        let (mut bytes, mut is_close) = (self.start.chunk..self.start.chunk + self.item_size, true);
        for each in &self.loops {
            let (low, high, own_is_close) = self.range(each, chunk_size, max_gap);
            bytes = bytes.start + low..bytes.end + high;
            is_close &= own_is_close;
        }
        Window { bytes, is_close }
    }

    /// A loop's lowest and highest chunk offsets, and whether it is certain that no gap exceeds `max_gap`.
    #[inline(always)]
    fn range(&self, each: &Loop, chunk_size: i64, max_gap: i64) -> (i64, i64, bool) {
        if let Some(list) = each.list {
            return range_of_list(list, self.chunk_strides, chunk_size, max_gap);
        }
        let far = each.step.chunk * (each.count - 1);
        (far.min(0), far.max(0), each.step.chunk.abs() <= max_gap)
    }

    /// Hands `visit` extents that cover the wanted bytes of the chunk: one for each pass of the loop
    /// along a storage axis. They come in any order, and may overlap.
    pub fn for_each_extent(
        &self,
        axis: usize,
        visit: &mut dyn FnMut(Extents) -> Result<()>,
    ) -> Result<()> {
        let (mut start, mut length) = (self.start.chunk, self.item_size);
        for each in self.loops.iter().filter(|each| !each.axes.contains(axis)) {
            let (low, high, _) = self.range(each, 0, i64::MAX);
            (start, length) = (start + low, length + high - low);
        }
        let once = Loop::even(1, Offsets::default());
        let along = self.loops.iter().find(|each| each.axes.contains(axis)).unwrap_or(&once);
        let mut outcome = Ok(());
        let _ = self.for_each_passes(along, 0, &mut |passes| {
            let far = passes.step.chunk * (passes.count - 1);
            let first = start + passes.start.chunk + far.min(0);
            let (step, count) =
                if far == 0 { (0, 1) } else { (passes.step.chunk.abs(), passes.count) };
            outcome = visit(Extents { first, step, count, length });
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome
    }

    /// Keeps only some passes of the even loop along a storage axis, if there is such a loop.
    pub fn keep_passes(&mut self, axis: usize, passes: Range<i64>) {
        let Some(found) = self.loops.iter().position(|each| each.axes.contains(axis)) else {
            return;
        };
        self.start = self.start + self.loops[found].step * passes.start;
        match passes.end - passes.start {
            1 => _ = self.loops.remove(found),
            count => self.loops[found].count = count,
        }
    }

    /// Where the request holds just the chunk's bytes `0 .. size`, in the chunk's order. The answer is
    /// exact for even loops, and otherwise may be `None`.
    #[inline(always)]
    pub fn direct_offset(&mut self, size: i64) -> Option<usize> {
        let (item, mut length) = (self.item_size, self.item_size);
        for each in &self.loops {
            (each.list.is_none() && each.step.chunk == each.step.request).then_some(())?;
            length = length.saturating_mul(each.count);
        }
        if !self.loops.is_empty() {
            self.arrange(Operation::Scatter);
            self.fold(Offsets { chunk: item, request: item });
        }
        (self.loops.is_empty() && (self.start.chunk, length) == (0, size))
            .then_some(self.start.request as usize)
    }
}

#[inline(never)]
fn range_of_list(
    list: TableRow,
    strides: &[i64],
    chunk_size: i64,
    max_gap: i64,
) -> (i64, i64, bool) {
    if let Some((low, high)) =
        list.rising_offsets(strides).filter(|ends| ends.1 - ends.0 <= max_gap)
    {
        return (low, high, true);
    }
    let mut seen = Spread::empty(chunk_size);
    match list.spacing(strides) {
        Spacing::Listed => list.for_each_block(strides, &mut |offsets, _| {
            seen = vectorized(
                #[inline(always)]
                || offsets.iter().copied().fold(seen, Spread::with),
            );
        }),
        Spacing::Words { step } => list.for_each_words(strides, &mut |words| {
            for word in words {
                let offset = |bit: u32| word.offset + i64::from(bit) * step;
                seen =
                    seen.with(offset(word.bits.trailing_zeros())).with(offset(word.bits.ilog2()));
            }
        }),
        Spacing::Spans { .. } => {
            let _ = list.for_each_span(strides, 0, |span| {
                seen = seen.with(span.offset).with(span.offset + (span.count - 1) * span.step);
                ControlFlow::Continue(())
            });
        }
    }
    (seen.low, seen.high, seen.is_close(max_gap))
}

//! The shapes in which a table hands out a row's cells, whatever form it keeps them in.
//!
//! Each cell comes as a request *position* and a chunk *offset*. The offset is the sum of the cell's
//! coordinates in its chunk, each times a stride that the reader chooses. With the strides (40, 4), the
//! cell (2, 3) has the offset 92. With the strides (0, 1), its offset is just its second coordinate.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::cut::Progression;
use crate::check::MAX_RANK;
use crate::kernel::BLOCK;
use crate::kernel::memory::long_vec::LongVec;
use crate::transform::AxisSet;

/// Evenly spaced cells at consecutive positions, at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub offset: i64,
    /// The distance from one offset to the next. It means nothing for a single cell.
    pub step: i64,
    pub position: i64,
    pub count: i64,
}

/// Up to 64 evenly spaced cells, of which the set bits are selected, at consecutive positions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// The chunk offset of bit 0's cell.
    pub offset: i64,
    /// The request position of the first set bit's cell.
    pub position: i64,
    pub bits: u64,
}

/// Which way of reading a part costs least. Each has the step between the offsets of its neighbours.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spacing {
    Listed,
    Spans { step: i64, are_long: bool },
    Words { step: i64 },
}

/// The offsets and the positions of some cells, which the visitor may overwrite.
pub(crate) type VisitBlock<'a> = dyn FnMut(&mut [i64], &mut [i64]) + 'a;

/// The most words that are visited at once. None is empty.
pub(crate) const WORDS: usize = 128;
pub(crate) type VisitWords<'a> = dyn FnMut(&[Word]) + 'a;

/// A stride for each of a table's lanes.
#[derive(Clone, Copy)]
pub(crate) struct LaneStrides<'a> {
    pub by_axis: &'a [i64],
    pub axes: AxisSet,
}

impl LaneStrides<'_> {
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = i64> {
        self.axes.iter().map(move |axis| self.by_axis[axis])
    }

    /// The offset of the cell that has this `value` on each lane. It wraps, since the step of a single
    /// cell may be anything.
    #[inline(always)]
    pub fn offset(self, value: impl Fn(usize) -> i64) -> i64 {
        let mut offset = 0i64;
        for (lane, axis) in self.axes.iter().enumerate() {
            offset = offset.wrapping_add(value(lane).wrapping_mul(self.by_axis[axis]));
        }
        offset
    }
}

/// The strides under which an offset is the coordinate on one storage axis.
pub(crate) fn unit(axis: usize) -> [i64; MAX_RANK] {
    std::array::from_fn(|other| (other == axis).into())
}

impl Span {
    #[inline(always)]
    pub fn of(cells: Progression, stride: i64) -> Self {
        Self {
            offset: cells.first_cell * stride,
            step: cells.stride.wrapping_mul(stride),
            position: cells.first_position,
            count: cells.count,
        }
    }

    /// The cells at `position` and after it, if there are any.
    #[inline(always)]
    pub fn from(self, position: i64) -> Option<Self> {
        let skipped = (position - self.position).max(0);
        (skipped < self.count).then(|| Self {
            offset: self.offset + skipped * self.step,
            step: self.step,
            position: self.position + skipped,
            count: self.count - skipped,
        })
    }
}

pub(crate) type Block = ArrayVec<i64, BLOCK>;

/// The first of `range` of which `is_before` is false. It is true of all before that one.
pub(crate) fn first_after(mut range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    if range.is_empty() || !is_before(range.start) {
        return range.start;
    }
    while !range.is_empty() {
        let middle = range.start + range.len() / 2;
        range = if is_before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

/// Cells, grouped by chunk.
pub(crate) struct Grouped<F> {
    /// The chunk numbers of each row in turn, in lexicographic order. A diagonal has none.
    pub chunks: LongVec<i64>,
    pub cells: F,
}

impl<F> Grouped<F> {
    pub fn map<G>(self, form: impl FnOnce(F) -> G) -> Grouped<G> {
        Grouped { chunks: self.chunks, cells: form(self.cells) }
    }
}

/// Consecutive request positions, at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub position: i64,
    pub count: i64,
}

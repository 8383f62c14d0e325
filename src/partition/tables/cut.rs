//! Cutting evenly spaced cells on one axis where they leave a chunk, by arithmetic alone.
//!
//! Take the cells 3, 6, 9, 12 and 15 in chunks of 8. They touch the chunks 0 and 1. Chunk 1 has three
//! of them, which are its own cells 1, 4 and 7, at the positions 2, 3 and 4.

use crate::grid::{Axis, AxisChunk};
use crate::kernel::divide::divide_up;

/// The cells `first_cell + i * stride` at request positions `first_position + i`, for `i < count`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progression {
    pub first_cell: i64,
    pub stride: i64,
    pub first_position: i64,
    pub count: i64,
}

impl Progression {
    /// The lowest cell, and the distance between cells, or 0 if they are all one.
    #[inline(always)]
    pub fn ascending(self) -> (i64, i64) {
        let step = if self.count > 1 { self.stride.abs() } else { 0 };
        (self.first_cell - if self.stride < 0 { (self.count - 1) * step } else { 0 }, step)
    }

    /// The cells in a chunk that has some, in its own coordinates.
    #[inline(always)]
    pub fn within(self, chunk: AxisChunk) -> Self {
        let (lowest, step) = self.ascending();
        let (from, to) = ((chunk.start - lowest).max(0), chunk.start + chunk.data_size - lowest);
        let all = self.count;
        let (skipped, reached) = match step {
            0 => (0, all),
            1 => (from, to.min(all)),
            step => (divide_up(from, step), divide_up(to, step).min(all)),
        };
        debug_assert!(skipped < reached, "the chunk has a cell");
        let backwards = self.stride < 0;
        let (first, earlier) =
            if backwards { (reached - 1, all - reached) } else { (skipped, skipped) };
        Self {
            first_cell: lowest + first * step - chunk.start,
            stride: self.stride,
            first_position: self.first_position + earlier,
            count: reached - skipped,
        }
    }
}

/// The cells `lowest + i * step`, for `i < count`, and the chunks that they touch. Either no chunk
/// between the first and the last is skipped, or each cell has a chunk of its own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AxisCut {
    pub lowest: i64,
    pub step: i64,
    pub count: i64,
    pub first_chunk: i64,
    /// The lowest cell's coordinate in that chunk.
    pub first_local: i64,
    pub chunk_count: i64,
}

impl AxisCut {
    /// Whether a step suits any cells of the axis. Only one between its edges does not.
    #[inline(always)]
    pub fn suits(axis: &Axis, step: i64) -> bool {
        let (smallest, largest) = axis.edge_range();
        step <= smallest || step >= largest
    }

    /// The cells lie on the axis, and their step is not negative and suits the chunks that they span.
    #[inline(always)]
    pub fn new(axis: &Axis, lowest: i64, step: i64, count: i64) -> Self {
        let (before, first_local) = axis.split(lowest - axis.origin());
        let first_chunk = axis.first_chunk() + before;
        let chunk_count = match count {
            1 => 1,
            _ => count.min(axis.find(lowest + (count - 1) * step) - first_chunk + 1),
        };
        Self { lowest, step, count, first_chunk, first_local, chunk_count }
    }

    /// The number of the `nth` touched chunk.
    #[inline(always)]
    pub fn chunk_number(&self, axis: &Axis, nth: i64) -> i64 {
        if nth > 0 && self.step > 1 && self.chunk_count == self.count {
            return axis.find(self.lowest + nth * self.step);
        }
        self.first_chunk + nth
    }

    /// The cells in a chunk that has some, in its own coordinates.
    #[inline(always)]
    pub fn within(&self, chunk: AxisChunk) -> Progression {
        let Self { lowest, step, count, .. } = *self;
        let cells = |stride| Progression { first_cell: lowest, stride, first_position: 0, count };
        // With a step that it knows, the compiler leaves out the divisions.
        if step == 1 { cells(1).within(chunk) } else { cells(step).within(chunk) }
    }

    /// Takes in the cells that follow its own, if together they skip no chunk. Says whether it did.
    pub fn absorb(&mut self, next: Self, axis: &Axis) -> bool {
        let chunk_count = self.chunk_count + next.chunk_count;
        let last = next.chunk_number(axis, next.chunk_count - 1);
        let skips_none = last - self.first_chunk == chunk_count - 1;
        if skips_none {
            (self.count, self.chunk_count) = (self.count + next.count, chunk_count);
        }
        skips_none
    }
}

/// The chunk of `first`, and how many cells, `step` apart from that one on, lie in it.
#[inline(always)]
pub(crate) fn cells_in_chunk(axis: &Axis, first: i64, step: i64) -> (i64, i64) {
    let (chunk, local) = axis.split(first);
    let chunk = axis.known_chunk(axis.first_chunk() + chunk);
    let room = if step < 0 { local } else { chunk.data_size - 1 - local };
    let step = step.unsigned_abs();
    (chunk.number, 1 + if step == 1 { room } else { (room as u64 / step) as i64 })
}

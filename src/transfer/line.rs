//! A box's cells on one storage axis, and the chunks that they touch.

use crate::grid::{Axis, AxisChunk};
use crate::partition::Progression;

/// The cells `lowest + i * step`, for `i < count`. The step is at most the axis's smallest edge, so
/// that no chunk is skipped, or else at least its largest, so that each cell has its own.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    lowest: i64,
    step: i64,
    count: i64,
    first_chunk: i64,
    pub chunk_count: i64,
}

impl Line {
    /// Whether a positive step suits the axis.
    #[inline(always)]
    pub fn allows(axis: &Axis, step: i64) -> bool {
        let (smallest, largest) = axis.edge_range();
        step <= smallest || step >= largest
    }

    /// For cells on the axis, at a step that it allows.
    #[inline(always)]
    pub fn new(axis: &Axis, lowest: i64, step: i64, count: i64) -> Self {
        let first_chunk = axis.find(lowest);
        let chunk_count = match count {
            1 => 1,
            _ => count.min(axis.find(lowest + (count - 1) * step) - first_chunk + 1),
        };
        Self { lowest, step, count, first_chunk, chunk_count }
    }

    /// The number of a touched chunk, from its place among them.
    #[inline(always)]
    pub fn chunk_number(&self, axis: &Axis, nth: i64) -> i64 {
        if self.step > 1 && self.chunk_count == self.count {
            return axis.find(self.lowest + nth * self.step);
        }
        self.first_chunk + nth
    }

    /// The cells in a chunk that has some, in its own coordinates. They ascend.
    #[inline(always)]
    pub fn within(&self, chunk: AxisChunk) -> Progression {
        let Self { lowest, step, count, .. } = *self;
        let cells = |stride| Progression { first_cell: lowest, stride, first_position: 0, count };
        // Most of the work folds away for the usual step.
        if step == 1 { cells(1).within(chunk) } else { cells(step).within(chunk) }
    }

    /// The cells in a shard that has some, among the inner chunks of the whole array.
    #[inline(always)]
    pub fn inside(&self, shard: AxisChunk, inner: &Axis) -> Self {
        let cells = self.within(shard);
        Self::new(inner, shard.start + cells.first_cell, self.step, cells.count)
    }
}

//! Indexed and joint tables, which list their cells.

use std::ops::Range;

use once_cell::race::OnceBox;

use super::Coverage;
use super::entries::Entries;
use crate::grid::{Axis, AxisChunk};

/// Entries grouped by chunk.
#[derive(Debug)]
pub(crate) struct Rows {
    /// The chunk numbers of each row in turn, in lexicographic order.
    pub chunks: Vec<i64>,
    /// Row `r` owns the entries `pointer[r] .. pointer[r + 1]`, whose positions ascend.
    pub pointer: Vec<i64>,
    pub entries: Entries,
}

/// A lane that an affine map fills, so that its index is the coordinate on a request axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Diagonal {
    pub lane: usize,
    pub request_lane: usize,
    pub origin: i64,
}

/// A *lane* is one of the table's storage axes, counted within the table.
#[derive(Debug)]
pub(crate) struct IndexTable {
    axes: Vec<Axis>,
    pub rows: Rows,
    pub(super) diagonals: Vec<Diagonal>,
    pub(super) coverage: OnceBox<Vec<Coverage>>,
}

impl IndexTable {
    pub(super) fn new(axes: Vec<Axis>, rows: Rows, diagonals: Vec<Diagonal>) -> Self {
        Self { axes, rows, diagonals, coverage: OnceBox::new() }
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        self.axes.len()
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.rows.pointer.len() - 1
    }

    #[inline]
    pub fn entries_of(&self, row: usize) -> Range<usize> {
        self.rows.pointer[row] as usize..self.rows.pointer[row + 1] as usize
    }

    #[inline(always)]
    pub fn chunk_number(&self, row: usize, lane: usize) -> i64 {
        self.rows.chunks[row * self.lanes() + lane]
    }

    #[inline(always)]
    pub fn chunk(&self, row: usize, lane: usize) -> AxisChunk {
        self.axes[lane].cell(self.chunk_number(row, lane))
    }
}

//! A table of evenly spaced cells on one axis, whose rows are arithmetic.
//!
//! It is nearly always one [`AxisCut`]. A step that lies between the edges of a varying axis skips some
//! chunks and not others, so the table then lists a cut for each part of the axis that has equal edges.

use super::cut::{AxisCut, Progression};
use crate::error::Result;
use crate::grid::{Axis, AxisChunk};
use crate::kernel::divide::divide_up;
use crate::kernel::memory;

#[derive(Debug)]
pub(crate) struct StridedTable {
    pub axis: Axis,
    pub cells: Progression,
    row_count: i64,
    first: AxisCut,
    /// The cuts after the first, each with its first row.
    later: Vec<(i64, AxisCut)>,
}

impl StridedTable {
    /// For at least one cell, all on `axis`. On a varying axis, [`Self::list_later_cuts`] must follow.
    #[inline(always)]
    pub fn new(axis: &Axis, cells: Progression) -> Self {
        let (lowest, step) = cells.ascending();
        debug_assert!(cells.count > 0 && axis.coordinates().contains(&lowest));
        debug_assert!(axis.coordinates().contains(&(lowest + (cells.count - 1) * step)));
        let first = AxisCut::new(axis, lowest, step, cells.count);
        Self { axis: axis.clone(), cells, row_count: first.chunk_count, first, later: Vec::new() }
    }

    pub fn list_later_cuts(&mut self) -> Result<()> {
        let AxisCut { lowest, step, count, .. } = self.first;
        if AxisCut::suits(&self.axis, step) {
            return Ok(());
        }
        let (mut done, mut first_row) = (0, 0);
        while done < count {
            let cell = lowest + done * step;
            let cells = divide_up(self.axis.edge_at(cell).1 - cell, step).min(count - done);
            let cut = AxisCut::new(&self.axis, cell, step, cells);
            let last = self.later.last_mut().map_or(&mut self.first, |(_, last)| last);
            if done == 0 {
                *last = cut;
            } else if !last.absorb(cut, &self.axis) {
                memory::push(&mut self.later, (first_row, cut))?;
            }
            (done, first_row) = (done + cells, first_row + cut.chunk_count);
        }
        self.row_count = first_row;
        Ok(())
    }

    #[inline]
    pub fn row_count(&self) -> i64 {
        self.row_count
    }

    #[inline(always)]
    pub fn chunk_number(&self, row: i64) -> i64 {
        match self.later[..self.later.partition_point(|later| later.0 <= row)].last() {
            Some((first_row, cut)) => cut.chunk_number(&self.axis, row - first_row),
            None => self.first.chunk_number(&self.axis, row),
        }
    }

    #[inline(always)]
    pub fn chunk(&self, row: i64) -> AxisChunk {
        self.axis.known_chunk(self.chunk_number(row))
    }

    /// The cells in one of the table's chunks, in that chunk's own coordinates.
    #[inline(always)]
    pub fn cells_in(&self, chunk: AxisChunk) -> Progression {
        self.cells.within(chunk)
    }
}

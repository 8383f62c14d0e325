//! Evenly spaced cells on one axis, with each row in closed form.
//!
//! Among chunks of one edge, a step up to that edge touches every chunk between the ends, and a
//! longer step puts each cell in a chunk of its own. Either way row `r` is found by arithmetic.
//! Only a step that lies between the edges of a varying axis needs a list, of the stretches of
//! equal edges that it touches.

use std::ops::Range;

use crate::error::Result;
use crate::grid::{Axis, AxisChunk};
use crate::kernel::divide::divide_up;
use crate::kernel::memory;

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
    fn ascending(self) -> (i64, i64) {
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

#[derive(Debug)]
pub(crate) struct StridedTable {
    axis: Axis,
    cells: Progression,
    lowest: i64,
    /// The distance between cells, or 0 if they are all one.
    step: i64,
    row_count: i64,
    first: Stretch,
    later: Vec<Stretch>,
}

/// Rows that follow one rule.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    first_row: i64,
    rule: Rule,
}

#[derive(Clone, Copy, Debug)]
enum Rule {
    /// A row for each chunk, from the one of this number.
    EveryChunk(i64),
    /// A row for each cell, from the one at this coordinate.
    EveryCell(i64),
}

impl Stretch {
    fn continues_as(self, next: Self) -> bool {
        match (self.rule, next.rule) {
            (Rule::EveryChunk(a), Rule::EveryChunk(b)) => b - a == next.first_row - self.first_row,
            _ => false,
        }
    }
}

impl StridedTable {
    /// For at least one cell, all on `axis`. On a varying axis, [`Self::find_stretches`] must follow.
    #[inline(always)]
    pub fn new(axis: &Axis, cells: Progression) -> Self {
        let (lowest, step) = cells.ascending();
        debug_assert!(cells.count > 0 && axis.coordinates().contains(&lowest));
        debug_assert!(axis.coordinates().contains(&(lowest + (cells.count - 1) * step)));
        let (rule, row_count) = rule(axis, axis.edge_range().0, lowest, step, cells.count);
        let first = Stretch { first_row: 0, rule };
        Self { axis: axis.clone(), cells, lowest, step, row_count, first, later: Vec::new() }
    }

    pub fn find_stretches(&mut self) -> Result<()> {
        let (smallest, largest) = self.axis.edge_range();
        if self.step <= smallest || self.step >= largest {
            return Ok(());
        }
        let (mut done, mut first_row) = (0, 0);
        while done < self.cells.count {
            let cell = self.lowest + done * self.step;
            let (edge, end) = self.axis.edge_at(cell);
            let count = divide_up(end - cell, self.step).min(self.cells.count - done);
            let (rule, rows) = rule(&self.axis, edge, cell, self.step, count);
            let stretch = Stretch { first_row, rule };
            if done == 0 {
                self.first = stretch;
            } else if !self.later.last().unwrap_or(&self.first).continues_as(stretch) {
                memory::push(&mut self.later, stretch)?;
            }
            (done, first_row) = (done + count, first_row + rows);
        }
        self.row_count = first_row;
        Ok(())
    }

    #[inline]
    pub fn row_count(&self) -> i64 {
        self.row_count
    }

    #[inline(always)]
    fn stretch(&self, row: i64) -> &Stretch {
        if self.later.is_empty() {
            return &self.first;
        }
        let begun = self.later.partition_point(|stretch| stretch.first_row <= row);
        self.later[..begun].last().unwrap_or(&self.first)
    }

    #[inline(always)]
    pub fn chunk_number(&self, row: i64) -> i64 {
        let Stretch { first_row, rule } = *self.stretch(row);
        match rule {
            Rule::EveryChunk(first) => first + (row - first_row),
            Rule::EveryCell(first) => self.axis.find(first + (row - first_row) * self.step),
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

    /// All but the first and the last, where the step and the edge divide one another.
    pub fn periodic_rows(&self) -> Range<i64> {
        let divides = |edge: i64| self.step > 0 && edge.max(self.step) % edge.min(self.step) == 0;
        if self.axis.fixed_size().is_some_and(divides) { 1..self.row_count - 1 } else { 0..0 }
    }
}

/// The rule for `count` cells from `lowest` on, among chunks of `edge`, and its number of rows.
#[inline(always)]
fn rule(axis: &Axis, edge: i64, lowest: i64, step: i64, count: i64) -> (Rule, i64) {
    if step > edge && count > 1 {
        return (Rule::EveryCell(lowest), count);
    }
    let first = axis.find(lowest);
    (Rule::EveryChunk(first), axis.find(lowest + (count - 1) * step) - first + 1)
}

//! Whether a row selects all of its chunk, exactly, for every kind of table.

use std::ops::ControlFlow;

use super::index::{Form, IndexTable};
use super::row::{Factor, Part, Row};
use super::strided::Progression;
use super::{Partition, Table};
use crate::check::{self, MAX_RANK};
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::kernel::memory;

/// How much of its chunk's data a row selects. Unless it is `Partial`, a writer need not read the
/// chunk first, though it must still pad one at the array's edge.
///
/// ```
/// use zarrplan::{Coverage, Grid, Mode, Plan, Transform};
///
/// let view = Transform::from_shape(&[6])?.select_text("[1, 0, 2, 4, 5, 4]", Mode::NUMPY)?;
/// let partition = Plan::new(&view, &Grid::regular(&[6], &[2])?)?.partition()?;
/// assert_eq!(partition.coverage(0)?, Coverage::Full);
/// assert_eq!(partition.coverage(1)?, Coverage::Partial);
/// assert_eq!(partition.coverage(2)?, Coverage::Repeated);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coverage {
    /// Some data cell is not selected.
    Partial,
    /// Every data cell is selected exactly once.
    Full,
    /// Every data cell is selected, and some more than once.
    Repeated,
}

impl Coverage {
    /// For `distinct` of a chunk's `cells`, selected `count` times in all.
    fn of_counts(distinct: i64, cells: i64, count: i64) -> Self {
        match (distinct == cells, count == cells) {
            (false, _) => Self::Partial,
            (true, true) => Self::Full,
            (true, false) => Self::Repeated,
        }
    }

    pub(crate) fn of_strided(cells: Progression, chunk: AxisChunk) -> Self {
        let distinct = if cells.stride == 0 { 1 } else { cells.count };
        Self::of_counts(distinct, chunk.data_size, cells.count)
    }

    /// For the product of two selections on different axes.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Partial, _) | (_, Self::Partial) => Self::Partial,
            (Self::Full, Self::Full) => Self::Full,
            _ => Self::Repeated,
        }
    }
}

impl Partition {
    /// The coverage of a row, or `OutOfBounds`.
    pub fn coverage(&self, row: i64) -> Result<Coverage> {
        self.row(row)?.coverage()
    }

    /// The coverage of as many rows as `out` has room for, from `first` on. Only the first call for
    /// an indexed or joint table allocates.
    ///
    /// ```
    /// use zarrplan::{Coverage, Grid, Partition};
    ///
    /// let partition = Partition::from_slice(&Grid::regular(&[9], &[3])?, &[1], &[5], None)?;
    /// let mut coverage = [Coverage::Partial; 2];
    /// partition.coverage_into(0, &mut coverage)?;
    /// assert_eq!(coverage, [Coverage::Partial, Coverage::Full]);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn coverage_into(&self, first: i64, out: &mut [Coverage]) -> Result<()> {
        self.coverages(first, out.len())?.zip(out).for_each(|(coverage, out)| *out = coverage);
        Ok(())
    }

    /// The coverage of a batch of rows. Whatever can fail is done before the first is given.
    pub(crate) fn coverages(
        &self,
        first: i64,
        count: usize,
    ) -> Result<impl Iterator<Item = Coverage>> {
        check::batch("row", first, count, 0..self.addressable_rows())?;
        if count > 0 {
            self.coverage(first)?;
        }
        let rows = (first..first + count as i64).map(|number| Row { partition: self, number });
        Ok(rows.map(|row| row.coverage().expect("every table was judged for the first row")))
    }
}

impl Row<'_> {
    #[inline]
    pub fn coverage(self) -> Result<Coverage> {
        let repeats = self.repeats().next().is_some();
        let start = if repeats { Coverage::Repeated } else { Coverage::Full };
        self.parts().try_fold(start, |coverage, part| Ok(coverage.and(part.coverage()?)))
    }
}

impl Part<'_> {
    /// On its own axes.
    #[inline]
    pub(super) fn coverage(self) -> Result<Coverage> {
        Ok(match self.factor() {
            Factor::Strided(table) => {
                let chunk = table.chunk(self.row);
                Coverage::of_strided(table.cells_in(chunk), chunk)
            }
            Factor::Index(table) if table.form.diagonal().is_some() => {
                let (count, mut cells) = (self.count(), 1i64);
                self.for_each_chunk(|_, chunk| cells = cells.saturating_mul(chunk.data_size));
                Coverage::of_counts(count, cells, count)
            }
            Factor::Index(table) => {
                let build = || judge_rows(self.table, table);
                table.coverage.get_or_build(table.row_count(), build)?[self.row as usize]
            }
        })
    }
}

fn judge_rows(table: &Table, index: &IndexTable) -> Result<Vec<Coverage>> {
    let mut rows = memory::reserve(index.row_count())?;
    let (mut seen, mut stretches, mut weights) = (Vec::new(), Vec::new(), [0; MAX_RANK]);
    for row in 0..index.row_count() {
        let (part, mut cells) = (Part { table, row: row as i64 }, 1i64);
        // With these weights, a sum is a cell's number in the chunk's data.
        part.for_each_chunk(|axis, chunk| {
            weights[axis] = cells;
            cells = cells.saturating_mul(chunk.data_size);
        });
        let count = match &index.form {
            Form::Mask(mask) if mask.row(index.chunks_of(row)).size() < cells => 0,
            _ => index.count(row),
        };
        let distinct = match &index.form {
            _ if count < cells => 0,
            Form::Listed(_) => distinct_cells(part, &weights, cells, &mut seen)?,
            Form::Spans(spans) => {
                stretches.clear();
                memory::grow(&mut stretches, spans.span_count(row))?;
                distinct_in_spans(part, &weights, &mut stretches)
            }
            Form::Mask(_) => count,
        };
        rows.push(Coverage::of_counts(distinct, cells, count));
    }
    Ok(rows)
}

/// The row has at least `cells` entries, so the bitmap of those seen is never larger than it is.
fn distinct_cells(part: Part, weights: &[i64], cells: i64, seen: &mut Vec<u64>) -> Result<i64> {
    seen.clear();
    memory::grow(seen, cells as usize / 64 + 1)?;
    seen.resize(cells as usize / 64 + 1, 0);
    part.for_each_block(weights, &mut |numbers, _| {
        numbers.iter().for_each(|&cell| seen[cell as usize / 64] |= 1 << (cell % 64));
    });
    Ok(seen.iter().map(|word| i64::from(word.count_ones())).sum())
}

/// The cells `step * (start .. end) + remainder`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    remainder: i64,
    start: i64,
    end: i64,
}

/// Spans have one step, so only those with one remainder can overlap. `stretches` has room for all.
fn distinct_in_spans(part: Part, weights: &[i64], stretches: &mut Vec<Stretch>) -> i64 {
    let _ = part.for_each_span(weights, 0, |span| {
        let lowest = span.sum.min(span.sum + (span.count - 1) * span.step);
        let step = span.step.saturating_abs().max(1);
        let start = lowest / step;
        stretches.push(Stretch { remainder: lowest % step, start, end: start + span.count });
        ControlFlow::Continue(())
    });
    stretches.sort_unstable();
    let union = |same: &[Stretch]| {
        let add = |(count, reached): (i64, i64), next: &Stretch| {
            (count + (next.end - next.start.max(reached)).max(0), reached.max(next.end))
        };
        same.iter().fold((0, 0), add).0
    };
    stretches.chunk_by(|a, b| a.remainder == b.remainder).map(union).sum()
}

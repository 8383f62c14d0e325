//! Working out a row's coverage, exactly, for every kind of table.

use std::ops::ControlFlow;

use super::row::{Factor, Row, TableRow};
use crate::check::{self, MAX_RANK};
use crate::error::Result;
use crate::kernel::memory;
use crate::partition::Partition;
use crate::partition::tables::coverage::Coverage;
use crate::partition::tables::index::{Form, IndexTable};
use crate::partition::tables::table::Table;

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

impl TableRow<'_> {
    /// On its own axes.
    #[inline]
    pub(crate) fn coverage(self) -> Result<Coverage> {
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
    let (mut seen, mut ranges, mut strides) = (Vec::new(), Vec::new(), [0; MAX_RANK]);
    for row in 0..index.row_count() {
        let (part, mut cells) = (TableRow { table, row: row as i64 }, 1i64);
        // With these strides, an offset is a cell's number in the chunk's data.
        part.for_each_chunk(|axis, chunk| {
            strides[axis] = cells;
            cells = cells.saturating_mul(chunk.data_size);
        });
        let count = match &index.form {
            Form::Mask(mask) if mask.row(index.chunks_of(row)).size() < cells => 0,
            _ => index.count(row),
        };
        let distinct = match &index.form {
            _ if count < cells => 0,
            Form::Listed(_) => distinct_cells(part, &strides, cells, &mut seen)?,
            Form::Spans(spans) => {
                ranges.clear();
                memory::grow(&mut ranges, spans.span_count(row))?;
                distinct_in_spans(part, &strides, &mut ranges)
            }
            Form::Mask(_) => count,
        };
        rows.push(Coverage::of_counts(distinct, cells, count));
    }
    Ok(rows)
}

/// The row has at least `cells` entries, so the bitmap of those seen is never larger than it is.
fn distinct_cells(part: TableRow, strides: &[i64], cells: i64, seen: &mut Vec<u64>) -> Result<i64> {
    seen.clear();
    memory::grow(seen, cells as usize / 64 + 1)?;
    seen.resize(cells as usize / 64 + 1, 0);
    part.for_each_block(strides, &mut |numbers, _| {
        numbers.iter().for_each(|&cell| seen[cell as usize / 64] |= 1 << (cell % 64));
    });
    Ok(seen.iter().map(|word| i64::from(word.count_ones())).sum())
}

/// The cells `step * (start .. end) + remainder`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CellRange {
    remainder: i64,
    start: i64,
    end: i64,
}

/// Spans have one step, so only those with one remainder can overlap. `ranges` has room for all.
fn distinct_in_spans(part: TableRow, strides: &[i64], ranges: &mut Vec<CellRange>) -> i64 {
    let _ = part.for_each_span(strides, 0, |span| {
        let lowest = span.offset.min(span.offset + (span.count - 1) * span.step);
        let step = span.step.saturating_abs().max(1);
        let start = lowest / step;
        ranges.push(CellRange { remainder: lowest % step, start, end: start + span.count });
        ControlFlow::Continue(())
    });
    ranges.sort_unstable();
    let union = |same: &[CellRange]| {
        let add = |(count, reached): (i64, i64), next: &CellRange| {
            (count + (next.end - next.start.max(reached)).max(0), reached.max(next.end))
        };
        same.iter().fold((0, 0), add).0
    };
    ranges.chunk_by(|a, b| a.remainder == b.remainder).map(union).sum()
}

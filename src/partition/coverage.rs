//! Whether a row selects all of its chunk, exactly, for every kind of table.

use super::strided::{Progression, StridedTable};
use super::{Body, IndexTable, Partition, Table};
use crate::check;
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::kernel::{BLOCK, Dims, blocks, memory};
use crate::transform::AxisSet;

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

    pub(super) fn of_strided(cells: Progression, chunk: AxisChunk) -> Self {
        let distinct = if cells.stride == 0 { 1 } else { cells.count };
        Self::of_counts(distinct, chunk.data_size, cells.count)
    }

    /// For the product of two selections on different axes.
    pub(super) fn and(self, other: Self) -> Self {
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
        let mut coverage = self.unread_coverage();
        for (table, row) in self.table_rows(row)? {
            coverage = coverage.and(table.coverage()?.of(row));
        }
        Ok(coverage)
    }

    /// The coverage of a batch of rows. Whatever can fail is done before the first is given.
    pub(crate) fn coverages(
        &self,
        first: i64,
        count: usize,
    ) -> Result<impl Iterator<Item = Coverage>> {
        check::batch("row", first, count, 0..self.addressable_rows())?;
        let tables = self.tables.iter().rev().map(Table::coverage).collect::<Result<Dims<_>>>()?;
        let unread = self.unread_coverage();
        Ok((first..first + count as i64).map(move |row| {
            let parts = self.table_rows(row).into_iter().flatten().zip(&tables);
            parts.fold(unread, |coverage, ((_, row), table)| coverage.and(table.of(row)))
        }))
    }

    /// The request axes that no table reads. Each repeats the same cells.
    pub(crate) fn unread_axes(&self) -> impl Iterator<Item = usize> + use<> {
        let read = self.tables.iter().map(|table| table.header.group.request);
        let read = read.fold(AxisSet::default(), AxisSet::union);
        (0..self.domain.rank()).filter(move |&axis| !read.contains(axis))
    }

    pub(super) fn unread_coverage(&self) -> Coverage {
        let repeats = self.unread_axes().any(|axis| self.domain.shape()[axis] > 1);
        if repeats { Coverage::Repeated } else { Coverage::Full }
    }
}

/// The coverage of each row of a table, on its own axes.
pub(super) enum TableCoverage<'a> {
    Strided(&'a StridedTable),
    Listed(&'a [Coverage]),
}

impl TableCoverage<'_> {
    pub fn of(&self, row: i64) -> Coverage {
        match self {
            Self::Listed(rows) => rows[row as usize],
            Self::Strided(table) => {
                let chunk = table.chunk(row);
                Coverage::of_strided(table.cells_in(chunk), chunk)
            }
        }
    }
}

impl Table {
    pub(super) fn coverage(&self) -> Result<TableCoverage<'_>> {
        Ok(match &self.body {
            Body::Strided(table) => TableCoverage::Strided(table),
            Body::Index(table) => {
                TableCoverage::Listed(table.coverage.get_or_try_init(|| list(table).map(Box::new))?)
            }
        })
    }
}

/// Only a row with at least as many entries as its chunk has cells needs a look at them, so the
/// bitmap of cells seen is never larger than the row.
fn list(table: &IndexTable) -> Result<Vec<Coverage>> {
    let mut rows = memory::reserve(table.row_count())?;
    let (mut seen, mut flat) = (Vec::<u64>::new(), [0; BLOCK]);
    for row in 0..table.row_count() {
        let entries = table.entries_of(row);
        let extent = |lane: usize| table.chunk(row, lane).data_size;
        let cells = (0..table.lanes()).map(extent).fold(1, i64::saturating_mul);
        if cells > entries.len() as i64 {
            rows.push(Coverage::Partial);
            continue;
        }
        seen.clear();
        memory::grow(&mut seen, cells as usize / 64 + 1)?;
        seen.resize(cells as usize / 64 + 1, 0);
        for block in blocks(entries.len()) {
            let flat = &mut flat[..block.len()];
            flat.fill(0);
            for lane in 0..table.lanes() {
                let (extent, start) = (extent(lane), entries.start + block.start);
                let add = |cell: &mut i64, local| *cell = *cell * extent + local;
                table.rows.entries.read_locals(lane, start, flat.iter_mut(), add);
            }
            flat.iter().for_each(|&cell| seen[cell as usize / 64] |= 1 << (cell % 64));
        }
        let distinct = seen.iter().map(|word| i64::from(word.count_ones())).sum();
        rows.push(Coverage::of_counts(distinct, cells, entries.len() as i64));
    }
    Ok(rows)
}

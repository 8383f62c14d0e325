//! The four columns of an index table, and their check against the selection.

use anyhow::{Result, ensure};

use super::api::{COLUMN_CHUNK, COLUMN_LOCAL, COLUMN_POINTER, COLUMN_POSITIONS};
use super::planner::Partition;
use crate::input::Factor;

pub struct Table<'a> {
    chunks: &'a [i64],
    pointer: &'a [i64],
    positions: &'a [i64],
    local: &'a [i64],
}

impl<'a> Table<'a> {
    pub fn borrow(partition: &'a Partition, table: usize) -> Result<Self> {
        Ok(Self {
            chunks: partition.column(table, COLUMN_CHUNK)?,
            pointer: partition.column(table, COLUMN_POINTER)?,
            positions: partition.column(table, COLUMN_POSITIONS)?,
            local: partition.column(table, COLUMN_LOCAL)?,
        })
    }

    /// Checks that each entry is where `locate` puts it and comes once, and counts them.
    pub fn check(
        &self,
        factor: &Factor,
        locate: impl Fn(usize, i64) -> (i64, i64),
    ) -> Result<usize> {
        let rank = factor.coordinates.len();
        ensure!(self.chunks.chunks(rank).is_sorted_by(|a, b| a < b), "rows are out of order");
        let mut count = 0;
        for (chunk, ends) in self.chunks.chunks(rank).zip(self.pointer.windows(2)) {
            let entries = ends[0] as usize..ends[1] as usize;
            ensure!(!entries.is_empty(), "chunk {chunk:?} has no entries");
            let ascending = self.positions[entries.clone()].is_sorted_by(|a, b| a < b);
            ensure!(ascending, "the positions of chunk {chunk:?} are out of order");
            count += entries.len();
            for entry in entries {
                let position = self.positions[entry] as usize;
                let given = chunk.iter().copied().zip(self.local[entry * rank..].iter().copied());
                let expected = factor.cell(position).map(|(axis, at)| locate(axis, at));
                ensure!(given.eq(expected), "position {position} is misplaced, in chunk {chunk:?}");
            }
        }
        Ok(count)
    }
}

/// Checks a whole partition of index tables.
pub fn check_tables(
    partition: &Partition,
    factors: &[Factor],
    locate: impl Fn(usize, i64) -> (i64, i64),
) -> Result<()> {
    let tables = partition.table_count();
    ensure!(tables == factors.len(), "{tables} tables for {} factors", factors.len());
    for (table, factor) in factors.iter().enumerate() {
        let entries = Table::borrow(partition, table)?.check(factor, &locate)?;
        ensure!(entries == factor.cells(), "{entries} entries for {} cells", factor.cells());
    }
    Ok(())
}

//! Partitions: a request resolved against a grid.
//!
//! Storage axes that read a common request axis form a group, and each group is resolved once, into
//! a [`Table`]. A row of the partition is one row of each table, so planning costs the sum over the
//! tables and never their product. Every other view of a row is derived from the tables.

mod columns;
mod coverage;
mod entries;
mod grouping;
mod index;
mod mask;
mod plan;
mod projection;
mod resolve;
mod rows;
mod selections;
mod strided;
mod subdivide;
mod table;

use std::sync::Arc;

pub use columns::Column;
pub use coverage::Coverage;
pub(crate) use entries::Entries;
pub(crate) use index::IndexTable;
pub use plan::Plan;
pub use projection::Projection;
pub use selections::{AxisSelection, Selections};
pub(crate) use table::Body;
pub use table::{Table, TableKind};

use crate::check;
use crate::error::{Result, error};
use crate::grid::{ChunkSpec, product};
use crate::transform::Domain;

/// Which chunks a request touches, which cells of each, and where they land in the result.
///
/// Each touched chunk is a *row*. Rows are numbered in row-major order over the [`Table`]s and can
/// be visited in any order, from any thread. Clones share the tables.
///
/// ```
/// use zarrplan::{Column, Coverage, Grid, Partition, ndarray::array};
///
/// let grid = Grid::regular(&[100, 100], &[10, 50])?;
/// let partition = Partition::from_slice(&grid, &[5, 50], &[15, 50], None)?;
/// assert_eq!(partition.row_count()?, 2);
/// assert_eq!(partition.rows(Column::Chunk, 0..2)?, array![[0, 1], [1, 1]]);
/// assert_eq!(partition.coverage(1)?, Coverage::Full);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Partition {
    tables: Arc<[Table]>,
    domain: Domain,
    storage_rank: usize,
    /// `None` past `i64::MAX`.
    row_count: Option<i64>,
}

impl Partition {
    #[inline(always)]
    fn new(tables: Arc<[Table]>, domain: Domain, storage_rank: usize) -> Self {
        let rows = product(tables.iter().map(Table::row_count));
        Self {
            row_count: if domain.is_empty() { Some(0) } else { rows },
            tables,
            domain,
            storage_rank,
        }
    }

    /// The cells of the request.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The number of storage axes.
    pub fn storage_rank(&self) -> usize {
        self.storage_rank
    }

    /// The strided and indexed tables by storage axis, then the joint ones by first storage axis.
    /// An empty request has none.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The number of touched chunks. Past `i64::MAX` it is `Overflow`, though the tables and the
    /// rows below that number still work.
    pub fn row_count(&self) -> Result<i64> {
        self.row_count.ok_or_else(|| error!(Overflow, "the number of rows does not fit int64"))
    }

    /// The chunk of a row, or `OutOfBounds`.
    pub fn chunk_spec(&self, row: i64) -> Result<ChunkSpec> {
        let mut spec = ChunkSpec::new(self.storage_rank);
        for (table, row) in self.table_rows(row)? {
            for (lane, axis) in table.storage_axes().enumerate() {
                spec.set(axis, table.chunk(row, lane));
            }
        }
        Ok(spec)
    }

    /// The number of rows that an `i64` can name.
    #[inline]
    pub(crate) fn addressable_rows(&self) -> i64 {
        self.row_count.unwrap_or(i64::MAX)
    }

    /// The row of each table that makes up a row, from the last table to the first.
    #[inline]
    pub(crate) fn table_rows(&self, row: i64) -> Result<impl Iterator<Item = (&Table, i64)>> {
        let mut rest = check::within("row", row, 0..self.addressable_rows())?;
        Ok(self.tables.iter().rev().map(move |table| {
            let (count, row) = (table.row_count(), rest);
            rest = if row < count { 0 } else { row / count };
            (table, row - rest * count)
        }))
    }
}

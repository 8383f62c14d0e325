//! Partitions: a request resolved against a grid.
//!
//! Storage axes that read a common request axis form a group, and each group is resolved once, into
//! a [`Table`]. A row of the partition is one row of each table, so planning costs the sum over the
//! tables and never their product. Every other view of a row is derived from the tables.
//!
//! The copier forms addresses from what the tables say, so these always hold:
//!
//! 1. The tables share out the storage axes, and no two read one request axis.
//! 2. A table's rows are distinct chunks of the grid, in ascending order, and each has a cell.
//! 3. A row's cells lie in its chunk's data, and their positions ascend and lie in the request.
//! 4. Every position of a table is in exactly one of its rows, or at most one after subdividing.
//!
//! They are asserted in debug builds. In every build, a copy checks its offsets against its buffers.
//!
//! `tables/` builds and keeps the tables, and `views/` reads them.

mod plan;
mod subdivide;
mod tables;
mod views;

use std::sync::{Arc, Weak};

pub use plan::Plan;
pub(crate) use tables::cells::{Spacing, Span, WORDS, Word};
pub use tables::coverage::Coverage;
pub(crate) use tables::cut::{AxisCut, Progression};
pub use tables::table::{Table, TableKind};
pub use views::columns::Column;
pub(crate) use views::columns::Matrix;
pub use views::projection::Projection;
pub(crate) use views::row::{Row, TableRow};
pub use views::selections::{AxisSelection, Selections};

use crate::error::{Result, error};
use crate::grid::product;
use crate::transform::{AxisSet, Domain};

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
    /// The count is `None` past `i64::MAX`.
    row_count: Option<i64>,
    /// The request axes of several cells that no table reads.
    repeated: AxisSet,
    /// The tables and the row that this subdivides. They serve only to recognise it.
    parent: Option<(Weak<[Table]>, i64)>,
}

impl Partition {
    #[inline(always)]
    fn from_tables(tables: Arc<[Table]>, domain: Domain, storage_rank: usize) -> Self {
        let groups = || tables::table::factors(&tables).map(|table| table.header.group);
        let read = groups().map(|group| group.request).fold(AxisSet::default(), AxisSet::union);
        debug_assert_eq!(groups().map(|group| group.request.count()).sum::<usize>(), read.count());
        debug_assert!(
            domain.is_empty()
                || (0..storage_rank)
                    .all(|a| groups().filter(|g| g.storage.contains(a)).count() == 1)
        );
        let repeats = |&axis: &usize| domain.shape()[axis] > 1 && !read.contains(axis);
        let repeated = (0..domain.rank()).filter(repeats).collect();
        Self::with_repeats(tables, domain, storage_rank, repeated)
    }

    #[inline(always)]
    fn with_repeats(
        tables: Arc<[Table]>,
        domain: Domain,
        storage_rank: usize,
        repeated: AxisSet,
    ) -> Self {
        let is_empty = tables.is_empty() && domain.is_empty();
        let row_count =
            if is_empty { Some(0) } else { product(tables.iter().map(Table::row_count)) };
        Self { row_count, repeated, tables, domain, storage_rank, parent: None }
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

    /// The number of rows that an `i64` can name.
    #[inline]
    pub(crate) fn addressable_rows(&self) -> i64 {
        self.row_count.unwrap_or(i64::MAX)
    }
}

//! From a transform and a grid to a partition, at once or when it is first asked for.

use std::sync::Arc;

use super::Partition;
use super::tables::cut::Progression;
use super::tables::form::bounds;
use super::tables::resolve::{self, finish, strided_table};
use crate::check;
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::memory::once::Once;
use crate::select::{check_hyperslab_axis, check_hyperslab_ranks};
use crate::transform::{AxisSet, Domain, Map, Transform};

/// A request and a grid, resolved when the partition is first asked for. Where it is wanted at
/// once, [`Partition::new`] is shorter.
///
/// ```
/// use zarrplan::{Grid, Mode, Plan, Transform};
///
/// let grid = Grid::regular(&[100, 100], &[10, 10])?;
/// let view = Transform::from_shape(&grid.shape())?.select_text("[4, 91, 7], :25", Mode::NUMPY)?;
/// assert_eq!(Plan::new(&view, &grid)?.partition()?.row_count()?, 2 * 3);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct Plan {
    transform: Transform,
    grid: Grid,
    partition: Once<Partition>,
}

impl Plan {
    /// Checks that the ranks agree, and resolves nothing.
    pub fn new(transform: &Transform, grid: &Grid) -> Result<Self> {
        check::same_rank("the transform's storage", transform.storage_rank(), grid.rank())?;
        Ok(Self { transform: transform.clone(), grid: grid.clone(), partition: Once::default() })
    }

    /// Resolves the plan on the first call; later calls share its tables.
    /// Errors as [`Partition::new`].
    pub fn partition(&self) -> Result<Partition> {
        let length =
            |map: &Map| if let Map::Array { array, .. } = map { array.length() } else { 0 };
        let size = self.transform.maps().iter().map(length).max().unwrap_or(0);
        self.partition.get_or_build(size, || Partition::new(&self.transform, &self.grid)).cloned()
    }
}

impl Partition {
    /// Resolves a request against a grid of the same storage rank.
    ///
    /// A coordinate outside the grid is `OutOfBounds`. A table of more than 2^32 - 1 entries is
    /// `Limit`; for ranges and diagonals, their pieces in each chunk are counted and not their cells.
    /// A diagonal over square chunks has no limit.
    pub fn new(transform: &Transform, grid: &Grid) -> Result<Self> {
        check::same_rank("the transform's storage", transform.storage_rank(), grid.rank())?;
        let domain = transform.domain();
        if domain.is_empty() {
            return Ok(Self::from_tables(Arc::default(), domain.clone(), grid.rank()));
        }
        for axis in 0..grid.rank() {
            bounds(transform, grid, axis)?;
        }
        let tables = resolve::tables(transform, grid, &transform.groups())?;
        Ok(Self::from_tables(tables, domain.clone(), grid.rank()))
    }

    /// The commonest request in one call: [`Transform::slice`] of the whole grid, partitioned.
    /// It skips the transform, and allocates once at the usual ranks.
    #[inline(always)]
    pub fn from_slice(
        grid: &Grid,
        start: &[i64],
        count: &[i64],
        step: Option<&[i64]>,
    ) -> Result<Self> {
        check_hyperslab_ranks(grid.rank(), start, count, step)?;
        let stride = |axis: usize| step.map_or(1, |step| step[axis]);
        for (a, axis) in grid.axes().iter().enumerate() {
            check_hyperslab_axis(a, start[a], count[a], stride(a), axis.coordinates())?;
        }
        let domain = Domain::from_checked_shape(count);
        let table = |a: usize| {
            let (first_cell, stride, count) = (start[a], stride(a), count[a]);
            let cells = Progression { first_cell, stride, first_position: 0, count };
            strided_table(grid, a, Some(a), cells)
        };
        let table_count = if count.contains(&0) { 0 } else { grid.rank() };
        let tables = finish((0..table_count).map(table).collect(), grid)?;
        Ok(Self::with_repeats(tables, domain, grid.rank(), AxisSet::default()))
    }
}

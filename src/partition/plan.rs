//! The lazy pairing of a transform with a grid.

use once_cell::race::OnceBox;

use super::{Partition, resolve};
use crate::check;
use crate::error::Result;
use crate::grid::Grid;
use crate::transform::Transform;

/// A request and a grid, resolved when the partition is first asked for.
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
    /// Racing threads each resolve the plan and one result is kept. A lock would save that work,
    /// but a fork while it was held would hang the child.
    partition: OnceBox<Partition>,
}

impl Plan {
    /// Checks that the ranks agree, and resolves nothing.
    pub fn new(transform: &Transform, grid: &Grid) -> Result<Self> {
        check::same_rank("the transform's storage", transform.storage_rank(), grid.rank())?;
        Ok(Self { transform: transform.clone(), grid: grid.clone(), partition: OnceBox::new() })
    }

    /// Resolves the plan on the first call; later calls share its tables.
    ///
    /// A coordinate outside the grid is `OutOfBounds`, and a table of more than 2^32 - 1 entries
    /// is `Limit`.
    pub fn partition(&self) -> Result<Partition> {
        let resolve = || resolve::partition(&self.transform, &self.grid).map(Box::new);
        self.partition.get_or_try_init(resolve).cloned()
    }
}

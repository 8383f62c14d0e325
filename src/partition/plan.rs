//! The lazy pairing of a transform with a grid.

use super::Partition;
use crate::check;
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::memory::once::Once;
use crate::transform::{Map, Transform};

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

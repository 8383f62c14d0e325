//! How much of its chunk a row selects.

use super::cut::Progression;
use crate::grid::AxisChunk;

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
    /// The coverage when `distinct` of a chunk's `cells` are selected, `count` times in all.
    pub(crate) fn of_counts(distinct: i64, cells: i64, count: i64) -> Self {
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

    /// The coverage of the product of two selections on different axes.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Partial, _) | (_, Self::Partial) => Self::Partial,
            (Self::Full, Self::Full) => Self::Full,
            _ => Self::Repeated,
        }
    }
}

//! A box of coordinates.

use std::fmt;
use std::ops::Range;

use crate::check;
use crate::error::Result;
use crate::kernel::{Dims, dims, zeros};
use crate::text::joined;

/// A box of coordinates: an origin and an extent on each axis.
///
/// ```
/// let domain = zarrplan::Domain::new(&[-2, 10], &[4, 3])?;
/// assert_eq!(domain.to_string(), "{[-2, 2), [10, 13)}");
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    origin: Dims<i64>,
    shape: Dims<i64>,
}

impl Domain {
    /// A negative extent is `InvalidArgument`, and an end past `i64::MAX` is `Overflow`.
    pub fn new(origin: &[i64], shape: &[i64]) -> Result<Self> {
        check::rank(shape.len())?;
        check::same_rank("the origin", origin.len(), shape.len())?;
        Self::from_axes(dims(origin), dims(shape))
    }

    /// [`Self::new`] for lists of one length.
    #[inline(always)]
    pub(crate) fn from_axes(origin: Dims<i64>, shape: Dims<i64>) -> Result<Self> {
        check::rank(shape.len())?;
        for (axis, (&start, &extent)) in origin.iter().zip(&shape).enumerate() {
            check::not_negative("extent", extent)
                .and_then(|()| check::fits("the end", i128::from(start) + i128::from(extent)))
                .map_err(|error| error.on_axis(axis))?;
        }
        Ok(Self { origin, shape })
    }

    /// The box of this shape whose origin is zero.
    pub fn from_shape(shape: &[i64]) -> Result<Self> {
        check::rank(shape.len())?;
        for (axis, &extent) in shape.iter().enumerate() {
            check::not_negative("extent", extent).map_err(|error| error.on_axis(axis))?;
        }
        Ok(Self::from_checked_shape(shape))
    }

    #[inline(always)]
    pub(crate) fn from_checked_shape(shape: &[i64]) -> Self {
        Self { origin: zeros(shape.len()), shape: dims(shape) }
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The first coordinate on each axis.
    pub fn origin(&self) -> &[i64] {
        &self.origin
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// Whether the box has no cells. At rank 0 it has one.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    #[inline]
    pub(crate) fn coordinates(&self, axis: usize) -> Range<i64> {
        self.origin[axis]..self.origin[axis] + self.shape[axis]
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges = (0..self.rank()).map(|axis| self.coordinates(axis));
        write!(
            f,
            "{{{}}}",
            joined(ranges, |f, range| write!(f, "[{}, {})", range.start, range.end))
        )
    }
}

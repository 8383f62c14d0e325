//! HDF5's hyperslabs of blocks.

use super::range::check_hyperslab_axis;
use crate::check;
use crate::error::{Interval, Result};
use crate::kernel::Dims;
use crate::transform::{IndexArray, Map, Ranges, ValueRange};

/// `count` blocks of `size` coordinates on one axis, which start `step` apart.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub start: i64,
    pub count: i64,
    pub step: i64,
    pub size: i64,
}

impl Blocks {
    /// Checks that all the blocks are `valid`, and returns the number of their cells.
    pub fn extent(self, axis: usize, valid: Interval) -> Result<i64> {
        let Self { start, count, step, size } = self;
        check::not_negative("block", size).map_err(|error| error.on_axis(axis))?;
        // Empty blocks may start anywhere.
        let checked = if size == 0 { count.min(0) } else { count };
        check_hyperslab_axis(axis, start, checked, step, valid.clone())?;
        if count > 0 {
            let last = start.wrapping_add(step.wrapping_mul(count - 1));
            check_hyperslab_axis(axis, start, size, 1, valid.clone())?;
            check_hyperslab_axis(axis, last, size, 1, valid)?;
        }
        let cells = i128::from(count) * i128::from(size);
        check::fits("the extent", cells).map_err(|error| error.on_axis(axis))
    }

    /// The map from `axis` of a request of `shape` to the checked blocks.
    pub fn map(self, axis: usize, shape: &[i64]) -> Result<Map> {
        let Self { start, count, step, size } = self;
        if size == 1 || shape.contains(&0) {
            return Ok(Map::Affine { axis, offset: start, stride: step });
        }
        if count == 1 || step == size {
            return Ok(Map::Affine { axis, offset: start, stride: 1 });
        }
        let mut ranges = Ranges::with_capacity(1, count)?;
        for i in 0..count {
            ranges.push(ValueRange { first: start + i * step, count: size })?;
        }
        let mut along = Dims::from_elem(1, shape.len());
        along[axis] = shape[axis];
        Ok(Map::Array { array: IndexArray::of_ranges(along, ranges), offset: 0, stride: 1 })
    }
}

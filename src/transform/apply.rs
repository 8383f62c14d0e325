//! Applying a transform to points.

use ndarray::{Array2, ArrayView2};

use super::Transform;
use crate::check;
use crate::error::Result;
use crate::kernel::memory::write::{self, Slot};
use crate::kernel::memory::{self};

impl Transform {
    /// The storage coordinates of a request cell, or `OutOfBounds` outside the domain.
    pub fn apply(&self, point: &[i64]) -> Result<Vec<i64>> {
        check::same_rank("the point", point.len(), self.request_rank())?;
        let mut result = vec![0; self.storage_rank()];
        self.write_applied(1, point, &mut result)?;
        Ok(result)
    }

    /// [`Transform::apply`] to each row of `points`.
    pub fn apply_many(&self, points: ArrayView2<'_, i64>) -> Result<Array2<i64>> {
        check::same_rank("each point", points.ncols(), self.request_rank())?;
        let shape = (points.nrows(), self.storage_rank());
        let mut results = memory::filled(shape.0.saturating_mul(shape.1), 0)?;
        self.write_applied(shape.0, &write::collect(points.iter().copied())?, &mut results)?;
        Ok(Array2::from_shape_vec(shape, results).expect("sized above"))
    }

    /// Applies the transform to `count` points, all checked before any result is written.
    pub(crate) fn write_applied<S: Slot>(
        &self,
        count: usize,
        points: &[i64],
        out: &mut [S],
    ) -> Result<()> {
        let rank = self.request_rank();
        for (&coordinate, axis) in points.iter().zip((0..rank).cycle()) {
            check::within("coordinate", coordinate, self.domain.coordinates(axis))
                .map_err(|error| error.on_axis(axis))?;
        }
        for (i, out) in (0..count).zip(out.chunks_mut(self.storage_rank().max(1))) {
            let point = &points[i * rank..][..rank];
            for (out, map) in out.iter_mut().zip(&self.maps) {
                *out = S::of(map.at(&self.domain, point));
            }
        }
        Ok(())
    }
}

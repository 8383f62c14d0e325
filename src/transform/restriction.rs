//! A subset of a request's cells, as a domain of its own.
//!
//! The cell domain has origin zero and the request's axes in order, except that the axes of one
//! list of cells become a single axis, which stands where the first of them stood.

use super::{AxisSet, Domain, Map, Ranges, Transform};
use crate::error::Result;
use crate::kernel::divide::Unravel;
use crate::kernel::{Dims, zeros};

pub(crate) struct Restriction<'a> {
    request_shape: &'a [i64],
    /// The cell axis of each request axis.
    cell_axes: Dims<i64>,
    shape: Dims<i64>,
    /// The map of each request axis, to positions.
    maps: Dims<Map>,
}

impl<'a> Restriction<'a> {
    /// The whole request, where each of `groups` shares a cell axis.
    #[inline(always)]
    pub fn new(request_shape: &'a [i64], groups: impl Iterator<Item = AxisSet>) -> Self {
        let mut maps = Dims::new();
        let (mut cell_axes, mut shape) = (zeros(request_shape.len()), zeros(request_shape.len()));
        let mut merged = AxisSet::default();
        for group in groups {
            for axis in group.iter().skip(1) {
                cell_axes[axis] = group.first() as i64;
                merged = merged.union(AxisSet::only(axis));
            }
        }
        let mut rank = 0;
        for (axis, &extent) in request_shape.iter().enumerate() {
            if merged.contains(axis) {
                cell_axes[axis] = cell_axes[cell_axes[axis] as usize];
            } else {
                (cell_axes[axis], shape[rank]) = (rank as i64, extent);
                rank += 1;
            }
            maps.push(Map::Affine { axis: cell_axes[axis] as usize, offset: 0, stride: 1 });
        }
        shape.truncate(rank);
        Self { request_shape, cell_axes, shape, maps }
    }

    #[inline]
    pub fn cell_axis(&self, request_axis: usize) -> usize {
        self.cell_axes[request_axis] as usize
    }

    /// The shape of an index array that holds a list of `count` values for the group `axes`.
    pub fn list_shape(&self, axes: AxisSet, count: usize) -> Dims<i64> {
        let mut shape = Dims::from_elem(1, self.shape.len());
        shape[self.cell_axis(axes.first())] = count as i64;
        shape
    }

    /// Keeps the positions `first .. first + count` of a request axis.
    #[inline]
    pub fn keep_range(&mut self, request_axis: usize, first: i64, count: i64) {
        let axis = self.cell_axis(request_axis);
        self.shape[axis] = count;
        *self.maps[request_axis].offset_mut() = first;
    }

    /// Keeps the positions of a request axis that `ranges` holds, of which there are some.
    pub fn keep_ranges(&mut self, request_axis: usize, ranges: Ranges) {
        let axis = self.cell_axis(request_axis);
        self.shape[axis] = ranges.cells();
        self.maps[request_axis] = Map::of_ranges(AxisSet::only(axis).keep(&self.shape), ranges);
    }

    /// Keeps `count` cells of the group `axes`. `flat` gives each one's number in C order.
    pub fn keep_list(
        &mut self,
        axes: AxisSet,
        count: usize,
        flat: impl Fn(usize) -> u32,
    ) -> Result<()> {
        let shape = self.list_shape(axes, count);
        let cell_axis = self.cell_axis(axes.first());
        self.shape[cell_axis] = count as i64;
        let block = axes.keep(self.request_shape);
        for axis in axes.iter() {
            let along = Unravel::new(&block, axis);
            self.maps[axis] = Map::listed(&shape, block[axis], |start, out| {
                out.iter_mut().zip(start..).for_each(|(out, i)| *out = along.of(flat(i).into()));
            })?;
        }
        Ok(())
    }

    /// The transform from the cell domain to request positions plus `origin`.
    #[inline(always)]
    pub fn finish(mut self, origin: &[i64]) -> Transform {
        for (map, origin) in self.maps.iter_mut().zip(origin) {
            *map.offset_mut() += origin;
        }
        Transform::from_normal_maps(Domain::from_checked_shape(&self.shape), self.maps)
    }
}

//! A subset of a request's cells, as a domain of its own.
//!
//! The cell domain has origin zero and the request's axes in order, except that the axes of one
//! list of cells become a single axis, which stands where the first of them stood.

use super::{AxisSet, Domain, Map, Transform};
use crate::error::Result;
use crate::kernel::Dims;
use crate::kernel::divide::Unravel;

pub(crate) struct Restriction<'a> {
    request_shape: &'a [i64],
    /// The cell axis of each request axis.
    cell_axes: Dims<usize>,
    shape: Dims<i64>,
    /// The map of each request axis, to positions.
    maps: Vec<Map>,
}

impl<'a> Restriction<'a> {
    /// The whole request, where each of `groups` shares a cell axis.
    pub fn new(request_shape: &'a [i64], groups: impl Iterator<Item = AxisSet>) -> Self {
        let mut cell_axes: Dims<usize> = (0..request_shape.len()).collect();
        for group in groups {
            group.iter().for_each(|axis| cell_axes[axis] = group.first());
        }
        let mut shape = Dims::new();
        for (axis, &extent) in request_shape.iter().enumerate() {
            if cell_axes[axis] == axis {
                cell_axes[axis] = shape.len();
                shape.push(extent);
            } else {
                cell_axes[axis] = cell_axes[cell_axes[axis]];
            }
        }
        let maps =
            cell_axes.iter().map(|&axis| Map::Affine { axis, offset: 0, stride: 1 }).collect();
        Self { request_shape, cell_axes, shape, maps }
    }

    pub fn cell_axis(&self, request_axis: usize) -> usize {
        self.cell_axes[request_axis]
    }

    /// The shape of an index array that holds a list of `count` values for the group `axes`.
    pub fn list_shape(&self, axes: AxisSet, count: usize) -> Dims<i64> {
        let mut shape = Dims::from_elem(1, self.shape.len());
        shape[self.cell_axes[axes.first()]] = count as i64;
        shape
    }

    /// Keeps the positions `first .. first + count` of a request axis.
    pub fn keep_range(&mut self, request_axis: usize, first: i64, count: i64) {
        let axis = self.cell_axes[request_axis];
        self.shape[axis] = count;
        self.maps[request_axis] = Map::Affine { axis, offset: first, stride: 1 };
    }

    /// Keeps `count` cells of the group `axes`. `flat` gives each one's number in C order.
    pub fn keep_list(
        &mut self,
        axes: AxisSet,
        count: usize,
        flat: impl Fn(usize) -> u32,
    ) -> Result<()> {
        let shape = self.list_shape(axes, count);
        self.shape[self.cell_axes[axes.first()]] = count as i64;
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
    pub fn finish(mut self, origin: &[i64]) -> Result<Transform> {
        for (map, origin) in self.maps.iter_mut().zip(origin) {
            *map.offset_mut() += origin;
        }
        Transform::new(Domain::from_shape(&self.shape)?, self.maps)
    }
}

//! A row as NumPy-style keys, for pipelines that index arrays themselves.

use ndarray::ArrayD;

use super::projection::Projection;
use crate::check;
use crate::error::{Result, error};
use crate::grid::product;
use crate::kernel::walk::broadcast_strides;
use crate::kernel::{BLOCK, blocks, memory};
use crate::partition::Partition;
use crate::partition::tables::table::TableKind;
use crate::transform::{AxisSet, Map, Transform, shaped};

/// One item of a NumPy-style key. See [`Selections`].
///
/// ```
/// use zarrplan::{AxisSelection, Grid, Partition};
///
/// let reversed = Partition::from_slice(&Grid::regular(&[4], &[4])?, &[3], &[4], Some(&[-1]))?;
/// let key = reversed.selections(0)?.chunk;
/// assert_eq!(key, [AxisSelection::Slice { start: 3, stop: None, step: -1 }]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AxisSelection {
    /// One position, whose axis is dropped.
    Index(i64),
    /// `start:stop:step`, with no negative bound.
    Slice {
        /// The first position.
        start: i64,
        /// `None` where a backward slice ends at position 0, since -1 would mean the last.
        stop: Option<i64>,
        /// The step, which is not 0.
        step: i64,
    },
    /// Positions, which broadcast with the key's other arrays.
    Array(ArrayD<i64>),
}

/// Keys for which, in NumPy, `result[out] = chunk[chunk].squeeze(drop_axes)` reads a row.
///
/// They are integers, slices and at most one list when the chunk's axes give the result's axes once
/// each and in order. Otherwise every axis gets an array, shaped as `numpy.ix_` would shape it.
///
/// ```
/// use zarrplan::{AxisSelection::*, Grid, Mode, Plan, Transform, ndarray::array};
///
/// let view = Transform::from_shape(&[8, 8])?.select_text("5, [7, 0, 6]", Mode::OUTER)?;
/// let row = Plan::new(&view, &Grid::regular(&[8, 8], &[4, 4])?)?.partition()?.selections(1)?;
/// let fifth = Slice { start: 1, stop: Some(2), step: 1 };
/// assert_eq!(row.chunk, [fifth, Array(array![3, 2].into_dyn())]);
/// assert_eq!((row.drop_axes, row.out), (vec![0], vec![Array(array![0, 2].into_dyn())]));
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selections {
    /// The key into the decoded chunk, an item for each storage axis.
    pub chunk: Vec<AxisSelection>,
    /// The axes of extent 1 to drop from what that key gives.
    pub drop_axes: Vec<usize>,
    /// The key into the result, an item for each request axis, or one array if `flat`.
    pub out: Vec<AxisSelection>,
    /// Whether `out` indexes the result flattened in C order, as it does with a joint table.
    pub flat: bool,
}

impl Partition {
    /// The keys that move one row's cells, or `OutOfBounds`.
    pub fn selections(&self, row: i64) -> Result<Selections> {
        let Projection { local, request, .. } = self.projection(row)?;
        let chunk = Key { transform: &local, origin: &vec![0; self.storage_rank] };
        let out = Key { transform: &request, origin: self.domain.origin() };
        let flat = self.tables.iter().any(|table| table.kind() == TableKind::Joint);
        let (chunk, drop_axes, out) = if flat {
            (chunk.meshed()?, Vec::new(), vec![out.flattened(self.domain.shape())?])
        } else if let (Some(chunk), Some(out)) = (chunk.sliced()?, out.sliced()?) {
            let (chunk, drop_axes) = conform(chunk);
            (chunk, drop_axes, out)
        } else {
            (chunk.meshed()?, Vec::new(), out.meshed()?)
        };
        Ok(Selections { chunk, drop_axes, out, flat })
    }
}

/// A transform from a row's cells, whose results less `origin` are to become a key.
struct Key<'a> {
    transform: &'a Transform,
    origin: &'a [i64],
}

impl Key<'_> {
    /// A key of slices and at most one array, if the maps read the cell axes once each, in order.
    fn sliced(&self) -> Result<Option<Vec<AxisSelection>>> {
        let (maps, shape) = (self.transform.maps(), self.transform.domain().shape());
        let read = maps.iter().flat_map(|map| map.request_axes().iter());
        let arrays = maps.iter().filter(|map| matches!(map, Map::Array { .. })).count();
        let repeats =
            |map: &Map| matches!(*map, Map::Affine { axis, stride: 0, .. } if shape[axis] > 1);
        if arrays > 1 || maps.iter().any(repeats) || !read.eq(0..shape.len()) {
            return Ok(None);
        }
        let item = |(a, map): (usize, &Map)| match *map {
            Map::Constant(value) => Ok(AxisSelection::Index(value - self.origin[a])),
            Map::Affine { axis, offset, stride } => {
                Ok(slice(offset - self.origin[a], shape[axis], stride))
            }
            Map::Array { .. } => self.array(&[(a, 1)], map.request_axes(), true),
        };
        maps.iter().enumerate().map(item).collect::<Result<_>>().map(Some)
    }

    /// A key of arrays that broadcast to the cell domain.
    fn meshed(&self) -> Result<Vec<AxisSelection>> {
        let item = |(a, map): (usize, &Map)| self.array(&[(a, 1)], map.request_axes(), false);
        self.transform.maps().iter().enumerate().map(item).collect()
    }

    /// One array of positions in the flattened result.
    fn flattened(&self, result_shape: &[i64]) -> Result<AxisSelection> {
        product(result_shape.iter().copied())
            .ok_or_else(|| error!(Overflow, "the flattened result's size does not fit int64"))?;
        let weights: Vec<_> = broadcast_strides(result_shape).into_iter().enumerate().collect();
        self.array(&weights, (0..self.transform.request_rank()).collect(), false)
    }

    /// The weighted sum of some maps over the cell axes `axes`, as a list or at the cells' rank.
    fn array(&self, weights: &[(usize, i64)], axes: AxisSet, list: bool) -> Result<AxisSelection> {
        let domain = self.transform.domain();
        let shape = axes.keep(domain.shape());
        let (mut sums, mut values) = (memory::filled(check::entries(&shape)?, 0)?, [0; BLOCK]);
        for &(a, weight) in weights {
            let reader = self.transform.maps()[a].reader(domain, &shape, self.origin[a]);
            for block in blocks(sums.len()) {
                reader.read(block.start, &mut values[..block.len()]);
                sums[block].iter_mut().zip(&values).for_each(|(sum, value)| *sum += value * weight);
            }
        }
        let length = [sums.len() as i64];
        Ok(AxisSelection::Array(shaped(if list { &length } else { &shape }, sums)?))
    }
}

fn slice(start: i64, count: i64, step: i64) -> AxisSelection {
    let step = if count > 1 { step } else { 1 };
    let stop = start + (count - 1) * step + step.signum();
    AxisSelection::Slice { start, stop: (stop >= 0).then_some(stop), step }
}

/// NumPy moves an array's axis when an integer stands apart from it, so beside an array integers
/// become slices of one cell, whose axes are then dropped.
fn conform(mut key: Vec<AxisSelection>) -> (Vec<AxisSelection>, Vec<usize>) {
    let mut dropped = Vec::new();
    if key.iter().any(|item| matches!(item, AxisSelection::Array(_))) {
        for (axis, item) in key.iter_mut().enumerate() {
            if let AxisSelection::Index(index) = *item {
                *item = slice(index, 1, 1);
                dropped.push(axis);
            }
        }
    }
    (key, dropped)
}

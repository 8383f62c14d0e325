//! Where an axis of a view can be cut so that no chunk lies on both sides.
//!
//! The view `5:` of chunks of 4, for example, can be cut at the positions 3, 7, 11 and so on. An index list
//! that goes back and forth has no such places until its positions are put in the order of their chunks.

use crate::error::Result;
use crate::grid::{Axis, Grid};
use crate::kernel::Dims;
use crate::kernel::memory::{self, write};
use crate::transform::{AxisSet, Map, Transform};

/// The places of one axis, from 0 to its extent.
#[derive(Clone)]
pub(super) enum Cuts<'a> {
    /// The cells `first + position * stride` of a grid's axis.
    Even {
        first: i64,
        stride: i64,
        axis: &'a Axis,
    },
    /// The places after 0, in ascending order.
    Listed(Vec<i64>),
    Anywhere,
}

impl Cuts<'_> {
    /// The first place after a position. It may be past the extent.
    pub fn after(&self, position: i64) -> i64 {
        match *self {
            Self::Even { first, stride, axis } => {
                let cell = first + position * stride;
                let chunk = axis.known_chunk(axis.find(cell));
                let room = if stride > 0 {
                    chunk.start + (chunk.data_size - 1) - cell
                } else {
                    cell - chunk.start
                };
                position.saturating_add(1 + (room as u64 / stride.unsigned_abs()) as i64)
            }
            Self::Listed(ref places) => places
                .get(places.partition_point(|&place| place <= position))
                .map_or(i64::MAX, |&p| p),
            Self::Anywhere => position + 1,
        }
    }

    pub fn has(&self, place: i64) -> bool {
        self.after(place - 1) == place
    }

    /// The places after 0, of which the last is the extent.
    pub fn places(&self, extent: i64) -> impl Iterator<Item = i64> + Clone {
        let next = move |&place: &i64| (place < extent).then(|| self.after(place).min(extent));
        std::iter::successors(next(&0), next)
    }
}

/// What a view reads along one of its axes.
pub(super) struct ViewAxis<'a> {
    view: &'a Transform,
    axis: usize,
    /// The storage axes that change along it.
    storage: Dims<usize>,
}

impl<'a> ViewAxis<'a> {
    /// It is `None` if no storage axis changes along it, or one changes along other axes too.
    pub fn new(view: &'a Transform, axis: usize) -> Option<Self> {
        let varying = |storage: &usize| view.maps()[*storage].varying_axes();
        let storage: Dims<_> =
            (0..view.storage_rank()).filter(|s| varying(s).contains(axis)).collect();
        let is_own = storage.iter().all(|storage| varying(storage) == AxisSet::only(axis));
        (is_own && !storage.is_empty()).then_some(Self { view, axis, storage })
    }

    fn extent(&self) -> i64 {
        self.view.domain().shape()[self.axis]
    }

    fn coordinate(&self, storage: usize, position: i64) -> i64 {
        let map = &self.view.maps()[storage];
        let value = match map {
            Map::Array { array, .. } => array.compact().get(position),
            _ => self.view.domain().origin()[self.axis] + position,
        };
        let (offset, stride) = map.offset_and_stride();
        offset.wrapping_add(stride.wrapping_mul(value))
    }

    /// The first cell and the stride, if it is a slice of one storage axis.
    fn as_slice(&self) -> Option<(usize, i64, i64)> {
        let [storage] = self.storage[..] else { return None };
        let Map::Affine { stride, .. } = self.view.maps()[storage] else { return None };
        Some((storage, self.coordinate(storage, 0), stride))
    }

    /// A position's chunk in each of the grids, and then its cell.
    fn key(&self, grids: &[&Grid], position: i64) -> Dims<i64> {
        let cells: Dims<_> =
            self.storage.iter().map(|&s| (s, self.coordinate(s, position))).collect();
        let chunks =
            grids.iter().flat_map(|grid| cells.iter().map(|&(s, cell)| grid.axes()[s].find(cell)));
        chunks.chain(cells.iter().map(|&(_, cell)| cell)).collect()
    }

    /// The positions in the order of their chunks in some grids, from coarse to fine, or `None` if they are in
    /// that order already. With `is_written`, it leaves out a position whose cell a later one names again.
    pub fn order(&self, grids: &[&Grid], is_written: bool) -> Result<Option<Vec<i64>>> {
        let key = |position: i64| self.key(grids, position);
        let chunks = grids.len() * self.storage.len();
        let follows = |a: &Dims<i64>, b: &Dims<i64>| {
            if is_written { a < b } else { a[..chunks] <= b[..chunks] }
        };
        if self.as_slice().is_some() || (0..self.extent()).map(key).is_sorted_by(follows) {
            return Ok(None);
        }
        let count = self.extent().try_into().unwrap_or(usize::MAX);
        let mut order = write::collect((0..count).map(|position| position as i64))?;
        order.sort_unstable_by_key(|&position| (key(position), -position));
        if is_written {
            order.dedup_by_key(|&mut position| key(position));
        }
        Ok(Some(order))
    }

    /// For positions that are in the order of their chunks, or are put in that `order`.
    pub fn cuts<'g>(&self, grid: &'g Grid, order: Option<&[i64]>) -> Result<Cuts<'g>> {
        if let Some((storage, first, stride)) = self.as_slice() {
            return Ok(Cuts::Even { first, stride, axis: &grid.axes()[storage] });
        }
        let key =
            |place: i64| self.key(&[grid], order.map_or(place, |order| order[place as usize]));
        let (mut places, mut last, axes) = (Vec::new(), key(0), self.storage.len());
        for place in 1..self.extent() {
            if std::mem::replace(&mut last, key(place))[..axes] != last[..axes] {
                memory::push(&mut places, place)?;
            }
        }
        Ok(Cuts::Listed(places))
    }
}

//! Composition, on which every selection rests.

use super::map::affine;
use super::{AxisSet, Domain, IndexArray, Map, Ranges, Transform, ValueRange};
use crate::check;
use crate::error::Result;
use crate::kernel::walk::broadcast_strides;
use crate::kernel::{BLOCK, Dims};

impl Transform {
    /// The transform that applies `inner` and then `self`: the view `inner` of the view `self`.
    ///
    /// `inner` must map into the domain of `self`, or the result is `ShapeMismatch` or
    /// `OutOfBounds`. An offset or stride past `i64` is `Overflow`.
    pub fn compose(&self, inner: &Self) -> Result<Self> {
        check::same_rank(
            "the inner transform's storage",
            inner.storage_rank(),
            self.request_rank(),
        )?;
        let domain = &inner.domain;
        if !domain.is_empty() {
            for (axis, map) in inner.maps.iter().enumerate() {
                let valid = self.domain.coordinates(axis);
                map.bounds_within(domain, valid).map_err(|error| error.on_axis(axis))?;
            }
        }
        self.substitute(inner)
    }

    /// [`Self::compose`] for an `inner` that is known to map into the domain. It is made last, so that
    /// it can be built where it will stay.
    #[inline(always)]
    pub(crate) fn compose_valid(&self, inner: impl FnOnce() -> Self) -> Result<Self> {
        let unchanged = |(own, map): (usize, &Map)| matches!(*map, Map::Affine { axis, offset: 0, stride: 1 } if axis == own);
        if self.storage_rank() == self.request_rank() && self.maps.iter().enumerate().all(unchanged)
        {
            return Ok(inner());
        }
        self.substitute(&inner())
    }

    fn substitute(&self, inner: &Self) -> Result<Self> {
        let domain = &inner.domain;
        self.rebuild(domain.clone(), |_, map| match *map {
            Map::Constant(value) => Ok(Map::Constant(value)),
            Map::Affine { axis, offset, stride } => {
                scale(&inner.maps[axis], domain, offset, stride)
            }
            Map::Array { offset, .. } if domain.is_empty() => Ok(Map::Constant(offset)),
            Map::Array { ref array, offset, stride } => {
                let array = self.reindex(array, inner)?;
                Ok(Map::Array { array, offset, stride })
            }
        })
    }

    /// The values of `array` at the cells that `inner` maps to.
    fn reindex(&self, array: &IndexArray, inner: &Self) -> Result<IndexArray> {
        let axes = AxisSet::long_in(array.shape());
        let varying = axes.iter().map(|axis| inner.maps[axis].varying_axes());
        let shape = varying.fold(AxisSet::default(), AxisSet::union).keep(inner.domain.shape());

        // Whole axes in their old order need no copy, and a mask stays a mask.
        let whole = |axis: usize| match inner.maps[axis] {
            Map::Affine { axis: new, stride: 1, .. } if shape[new] == array.shape()[axis] => {
                Some(new)
            }
            _ => None,
        };
        let kept: Option<Dims<usize>> = axes.iter().map(whole).collect();
        if kept.is_some_and(|kept| kept.is_sorted_by(|a, b| a < b)) {
            return Ok(array.clone().reshaped(shape));
        }

        if array.compact().shape() != array.shape() {
            return self.reindex(array.compact(), inner)?.broadcast(shape);
        }
        if let Some(ranges) = array.ranges()
            && let Some(ranges) = self.reindex_ranges(ranges, axes.first(), inner)?
        {
            return Ok(IndexArray::of_ranges(shape, ranges));
        }

        check::entries(&shape)?;
        // What the inner arrays only repeat is gathered once.
        let compact = |axis: usize| inner.maps[axis].changing_axes();
        let whole_shape = shape;
        let shape =
            axes.iter().map(compact).fold(AxisSet::default(), AxisSet::union).keep(&whole_shape);
        let strides = broadcast_strides(array.shape());
        let origin = self.domain.origin();
        let reader = |axis: usize| inner.maps[axis].reader(&inner.domain, &shape, origin[axis]);
        let readers: Vec<_> = axes.iter().map(|axis| (reader(axis), strides[axis])).collect();
        let mut positions = [0; BLOCK];
        IndexArray::generate(&shape, array.bounds(), |start, out| {
            out.fill(0);
            for (reader, stride) in &readers {
                reader.read(start, &mut positions[..out.len()]);
                out.iter_mut().zip(&positions).for_each(|(cell, p)| *cell += p * stride);
            }
            array.gather(out);
        })?
        .broadcast(whole_shape)
    }

    /// [`Self::reindex`] for ranges along `axis`, if `inner` takes a slice or ranges of that axis.
    fn reindex_ranges(&self, ranges: &Ranges, axis: usize, inner: &Self) -> Result<Option<Ranges>> {
        let (map, domain) = (&inner.maps[axis], &inner.domain);
        let (offset, stride) = map.offset_and_stride();
        let position =
            |x: i64| (affine(offset, stride, x) - i128::from(self.domain.origin()[axis])) as i64;
        match (map, map.ranges()) {
            (&Map::Affine { axis, .. }, _) if stride != 0 => {
                let (first, count) = (position(domain.origin()[axis]), domain.shape()[axis]);
                ranges.at(stride, std::iter::once(ValueRange { first, count })).map(Some)
            }
            (_, Some(taken)) => {
                // If the product overflows, every range has one cell.
                let step = stride.checked_mul(taken.step()).unwrap_or(1);
                let moved =
                    |range: ValueRange| ValueRange { first: position(range.first), ..range };
                ranges.at(step, taken.iter().map(moved)).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// The map `offset + stride * map`.
fn scale(map: &Map, domain: &Domain, offset: i64, stride: i64) -> Result<Map> {
    let (inner_offset, inner_stride) = map.offset_and_stride();
    with_terms(map, domain, affine(offset, stride, inner_offset), affine(0, stride, inner_stride))
}

/// `map` over `domain` with another offset and stride, which may not fit `i64`.
pub(super) fn with_terms(map: &Map, domain: &Domain, offset: i128, stride: i128) -> Result<Map> {
    let terms = check::fits("the offset", offset)
        .and_then(|offset| Ok((offset, check::fits("the stride", stride)?)));
    Ok(match (map, terms) {
        (Map::Constant(_), Ok((value, _))) => Map::Constant(value),
        (&Map::Affine { axis, .. }, Ok((offset, stride))) => Map::Affine { axis, offset, stride },
        (Map::Array { array, .. }, Ok((offset, stride))) => {
            Map::Array { array: array.clone(), offset, stride }
        }
        // With no cell, or one on this axis, a stride of 1 gives the same results.
        (&Map::Affine { axis, .. }, Err(_)) if domain.is_empty() => {
            Map::Affine { axis, offset: 0, stride: 1 }
        }
        (&Map::Affine { axis, .. }, Err(_)) if domain.shape()[axis] == 1 => {
            let origin = domain.origin()[axis].into();
            let offset = offset.saturating_add((stride - 1).saturating_mul(origin));
            Map::Affine { axis, offset: check::fits("the offset", offset)?, stride: 1 }
        }
        (_, Err(error)) => return Err(error),
    })
}

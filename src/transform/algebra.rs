//! Moving, permuting, inverting and bounding a transform.

use super::compose::with_terms;
use super::map::affine;
use super::{Domain, IndexArray, Map, Transform};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::Dims;

impl Transform {
    /// Adds `shift` to every storage coordinate.
    pub fn translate(&self, shift: &[i64]) -> Result<Self> {
        check::same_rank("the shift", shift.len(), self.storage_rank())?;
        self.rebuild(self.domain.clone(), |axis, map| {
            let (offset, stride) = map.offset_and_stride();
            with_terms(map, &self.domain, affine(offset, 1, shift[axis]), stride.into())
        })
    }

    /// Adds `shift` to every request coordinate. Each cell keeps its place in storage.
    pub fn translate_domain_by(&self, shift: &[i64]) -> Result<Self> {
        check::same_rank("the shift", shift.len(), self.request_rank())?;
        let moved = |axis: usize| {
            check::fits("the origin", affine(self.domain.origin()[axis], 1, shift[axis]))
                .map_err(|error| error.on_axis(axis))
        };
        self.translate_domain_to(&(0..shift.len()).map(moved).collect::<Result<Dims<_>>>()?)
    }

    /// Moves the request's origin to `origin`. Each cell keeps its place in storage.
    pub fn translate_domain_to(&self, origin: &[i64]) -> Result<Self> {
        let domain = Domain::new(origin, self.domain.shape())?;
        self.rebuild(domain.clone(), |_, map| {
            let &Map::Affine { axis, offset, stride } = map else { return Ok(map.clone()) };
            let first = affine(offset, stride, self.domain.origin()[axis]);
            let offset = first.saturating_sub(affine(0, stride, origin[axis]));
            with_terms(map, &domain, offset, stride.into())
        })
    }

    /// Reorders the request axes: new axis `i` is old axis `order[i]`, as in NumPy's `transpose`.
    pub fn permute(&self, order: &[usize]) -> Result<Self> {
        check::permutation("the order", order, self.request_rank())?;
        let permuted = |values: &[i64]| order.iter().map(|&old| values[old]).collect::<Dims<_>>();
        let domain = Domain::new(&permuted(self.domain.origin()), &permuted(self.domain.shape()))?;
        let mut maps = vec![Map::Constant(0); order.len()];
        for (axis, &old) in order.iter().enumerate() {
            maps[old] = Map::Affine { axis, offset: 0, stride: 1 };
        }
        self.compose(&Self::new(domain, maps)?)
    }

    /// The transform from storage back to the request.
    ///
    /// It exists when every map is a constant or has a stride of 1 or -1, and each request axis is
    /// read once or has extent 1. Otherwise the result is `InvalidArgument`.
    pub fn invert(&self) -> Result<Self> {
        let refuse = |why: std::fmt::Arguments| error!(InvalidArgument, "no inverse exists: {why}");
        let (mut origin, mut shape) = (Dims::new(), Dims::new());
        let mut inverse = vec![None; self.request_rank()];
        for (storage, map) in self.maps.iter().enumerate() {
            let (first, extent) = match *map {
                Map::Constant(value) => (value.into(), 1),
                Map::Affine { axis, offset, stride: stride @ (1 | -1) }
                    if inverse[axis].is_none() =>
                {
                    let back = check::fits("the offset", -affine(0, stride, offset))?;
                    inverse[axis] = Some(Map::Affine { axis: storage, offset: back, stride });
                    let (start, extent) = (self.domain.origin()[axis], self.domain.shape()[axis]);
                    let lowest = affine(offset, stride, start);
                    (if stride == 1 { lowest } else { lowest - i128::from(extent - 1) }, extent)
                }
                Map::Affine { axis, stride: 1 | -1, .. } => {
                    let why = format_args!("request axis {axis} is read twice");
                    return Err(refuse(why).on_axis(storage));
                }
                _ => {
                    let why = format_args!("the map {map} is neither constant nor of unit stride");
                    return Err(refuse(why).on_axis(storage));
                }
            };
            origin.push(check::fits("the origin", first)?);
            shape.push(extent);
        }
        let maps = inverse.into_iter().enumerate().map(|(axis, map)| {
            match (map, self.domain.shape()[axis]) {
                (Some(map), _) => Ok(map),
                (None, 1) => Ok(Map::Constant(self.domain.origin()[axis])),
                (None, n) => {
                    Err(refuse(format_args!("no map reads request axis {axis} of extent {n}")))
                }
            }
        });
        Self::new(Domain::new(&origin, &shape)?, maps.collect::<Result<_>>()?)
    }

    /// The smallest box of storage that holds every selected cell: all zeros for an empty request.
    pub fn bounding_box(&self) -> Result<Domain> {
        let mut origin = Dims::from_elem(0, self.storage_rank());
        let mut shape = origin.clone();
        for (axis, map) in self.maps.iter().enumerate().filter(|_| !self.domain.is_empty()) {
            let [first, last] = map.ends(&self.domain, IndexArray::extremes);
            origin[axis] = first.min(last) as i64;
            shape[axis] = check::fits("the extent", (last - first).abs() + 1)
                .map_err(|error| error.on_axis(axis))?;
        }
        Domain::new(&origin, &shape)
    }
}

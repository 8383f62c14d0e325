//! From selectors to the transform that maps the result into the selected domain.
//!
//! The first pass lays out the result's axes. The second copies the index arrays, which need to
//! know the result's rank and whether their broadcast shape is empty.

use std::sync::Arc;

use super::arrays::{broadcast, read_indices, read_mask, read_ranges};
use super::range::{Indexing, Slice};
use super::selector::{Arrays, Kind, Mode, Selector};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::Dims;
use crate::kernel::view::IndexView;
use crate::transform::{Domain, IndexArray, Map, Mask, Transform};

pub(super) fn lower(domain: &Domain, selectors: &[Selector], mode: Mode) -> Result<Transform> {
    let unused = unused_axes(domain.rank(), selectors)?;
    let mut result = Lowering {
        domain,
        mode,
        origin: Dims::new(),
        shape: Dims::new(),
        maps: Vec::with_capacity(domain.rank()),
        arrays: Vec::new(),
        common_shape: Dims::new(),
    };
    let common_at = shared_placement(selectors, unused, mode);
    for selector in selectors {
        result.add(&selector.0, unused)?;
    }
    while result.maps.len() < domain.rank() {
        result.add_slice(Slice::WHOLE)?;
    }
    result.finish(common_at)
}

/// The number of axes that no selector consumes.
fn unused_axes(rank: usize, selectors: &[Selector]) -> Result<usize> {
    let (mut used, mut ellipses) = (0usize, 0);
    for Selector(kind) in selectors {
        ellipses += usize::from(matches!(kind, Kind::Ellipsis));
        used = used.saturating_add(match kind {
            Kind::Ellipsis | Kind::NewAxis => 0,
            Kind::Array(view) if view.is_mask() => match view.shape().len() {
                0 => return Err(error!(InvalidArgument, "a mask has rank 0")),
                rank => rank,
            },
            Kind::Points(view) => match view.shape().last() {
                Some(&axes) if axes > 0 && !view.is_mask() => axes.try_into().unwrap_or(usize::MAX),
                _ => {
                    let needed = "integers of shape (..., k) with k above 0";
                    return Err(error!(InvalidArgument, "points must be {needed}"));
                }
            },
            Kind::Index(_) | Kind::Slice(_) | Kind::Array(_) | Kind::Ranges(_) => 1,
        });
        if let Kind::Array(view) | Kind::Points(view) = kind {
            check::rank(view.shape().len())?;
        }
    }
    if ellipses > 1 {
        return Err(error!(
            InvalidArgument,
            "a selection has {ellipses} ellipses, not at most one"
        ));
    }
    rank.checked_sub(used).ok_or_else(|| {
        error!(ShapeMismatch, "too many selectors: {used} axes indexed at rank {rank}")
    })
}

/// The result axis before which the axes that all arrays share are put. NumPy leaves them in place
/// if the arrays and integers are adjacent, and otherwise moves them to the front.
fn shared_placement(selectors: &[Selector], unused: usize, mode: Mode) -> usize {
    let advanced = |s: &Selector| !matches!(s.0, Kind::Slice(_) | Kind::Ellipsis | Kind::NewAxis);
    let first = selectors.iter().position(advanced).unwrap_or(0);
    let adjacent = !selectors[first..].iter().skip_while(|s| advanced(s)).any(advanced);
    if mode.arrays != Arrays::Numpy || !adjacent {
        return 0;
    }
    selectors[..first].iter().map(|s| if matches!(s.0, Kind::Ellipsis) { unused } else { 1 }).sum()
}

struct Lowering<'a> {
    domain: &'a Domain,
    mode: Mode,
    /// The result's axes so far, without those that the arrays share.
    origin: Dims<i64>,
    shape: Dims<i64>,
    /// One for each axis consumed so far; a placeholder where an array will go.
    maps: Vec<Map>,
    arrays: Vec<PendingArray<'a>>,
    common_shape: Dims<i64>,
}

/// The indices for one selected axis.
struct PendingArray<'a> {
    axis: usize,
    source: Source<'a>,
    /// Where its own axes end in the result, in outer mode.
    end: usize,
}

enum Source<'a> {
    Indices(IndexView<'a>),
    Mask(Arc<Mask>, usize),
    Ranges(IndexArray),
}

impl<'a> Lowering<'a> {
    fn add(&mut self, kind: &Kind<'a>, unused: usize) -> Result<()> {
        match kind {
            Kind::Index(index) => self.add_index((*index).into()),
            Kind::Slice(slice) => self.add_slice(*slice),
            Kind::Ellipsis => (0..unused).try_for_each(|_| self.add_slice(Slice::WHOLE)),
            Kind::NewAxis => {
                self.add_axes(&[1]);
                Ok(())
            }
            Kind::Array(view) if view.is_mask() => {
                let (first, rank) = (self.maps.len(), view.shape().len());
                let mask = read_mask(view, first, &self.domain.shape()[first..first + rank])?;
                let sources = (0..rank).map(|axis| Source::Mask(mask.clone(), axis));
                self.add_arrays(&[mask.bitmap.count() as i64], sources)
            }
            Kind::Array(view) if view.shape().is_empty() => self.add_index(view.reader()?.exact(0)),
            Kind::Array(view) => self.add_arrays(view.shape(), [Source::Indices(view.clone())]),
            Kind::Ranges(list) => {
                let axis = self.maps.len();
                let array = read_ranges(list, self.domain.coordinates(axis), self.mode.literal);
                let array = array.map_err(|error| error.on_axis(axis))?;
                self.add_arrays(&[array.shape()[0]], [Source::Ranges(array)])
            }
            Kind::Points(view) => {
                let (&lanes, shape) =
                    view.shape().split_last().expect("checked with the axes used");
                let mut lanes = (0..lanes as usize).map(|i| view.lane(i));
                match shape {
                    [] => lanes.try_for_each(|lane| self.add(&Kind::Array(lane), unused)),
                    _ => self.add_arrays(shape, lanes.map(Source::Indices)),
                }
            }
        }
    }

    fn indexing(&self, axis: usize) -> Indexing {
        Indexing::new(self.domain.coordinates(axis), self.mode.literal)
    }

    fn add_axes(&mut self, shape: &[i64]) {
        self.shape.extend_from_slice(shape);
        self.origin.resize(self.shape.len(), 0);
    }

    fn add_index(&mut self, index: i128) -> Result<()> {
        let axis = self.maps.len();
        let coordinate = self.indexing(axis).coordinate(index).map_err(|e| e.on_axis(axis))?;
        self.maps.push(Map::Constant(coordinate));
        Ok(())
    }

    fn add_slice(&mut self, slice: Slice) -> Result<()> {
        let axis = self.maps.len();
        let sliced = slice.resolve(self.domain.coordinates(axis), self.mode.literal);
        let sliced = sliced.map_err(|error| error.on_axis(axis))?;
        let (offset, stride) = (sliced.offset, slice.step);
        self.maps.push(Map::Affine { axis: self.shape.len(), offset, stride });
        self.origin.push(sliced.origin);
        self.shape.push(sliced.extent);
        Ok(())
    }

    /// Adds arrays of one shape, which vary together.
    fn add_arrays(
        &mut self,
        shape: &[i64],
        sources: impl IntoIterator<Item = Source<'a>>,
    ) -> Result<()> {
        if self.mode.arrays == Arrays::Outer {
            self.add_axes(shape);
        } else {
            broadcast(&mut self.common_shape, shape).map_err(|e| e.on_axis(self.maps.len()))?;
        }
        for source in sources {
            if let Source::Indices(_) = source {
                check::entries(shape)?;
            }
            self.arrays.push(PendingArray { axis: self.maps.len(), source, end: self.shape.len() });
            self.maps.push(Map::Constant(0));
        }
        Ok(())
    }

    fn finish(mut self, common_at: usize) -> Result<Transform> {
        let common_rank = self.common_shape.len();
        if common_rank > 0 {
            self.shape.insert_from_slice(common_at, &self.common_shape);
            self.origin.insert_many(common_at, std::iter::repeat_n(0, common_rank));
            for map in &mut self.maps {
                match map {
                    Map::Affine { axis, .. } if *axis >= common_at => *axis += common_rank,
                    _ => {}
                }
            }
        }
        let domain = Domain::new(&self.origin, &self.shape)?;
        // As in NumPy, values that broadcast to nothing are not checked.
        for pending in self.arrays.iter().filter(|_| !self.common_shape.contains(&0)) {
            let axis = pending.axis;
            let (array, offset) = match &pending.source {
                Source::Mask(mask, lane) => {
                    (IndexArray::from_mask(mask, *lane), self.domain.origin()[axis])
                }
                Source::Ranges(array) => (array.clone(), self.indexing(axis).offset),
                Source::Indices(view) => {
                    let indexing = self.indexing(axis);
                    (read_indices(view, &indexing).map_err(|e| e.on_axis(axis))?, indexing.offset)
                }
            };
            let outer = self.mode.arrays == Arrays::Outer;
            let end = if outer { pending.end } else { common_at + common_rank };
            let mut shape = Dims::from_elem(1, domain.rank());
            shape[end - array.shape().len()..end].copy_from_slice(array.shape());
            self.maps[axis] = Map::Array { array: array.reshaped(shape), offset, stride: 1 };
        }
        Transform::new(domain, self.maps)
    }
}

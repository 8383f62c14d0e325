//! From selectors to the transform that maps the result into the selected domain.
//!
//! The first pass lays out the result's axes. The second copies the index arrays, which need to
//! know the result's rank and whether their broadcast shape is empty.

use std::sync::Arc;

use super::arrays::{broadcast, mask_indices, read_indices, read_mask, read_ranges};
use super::discover;
use super::range::{Indexing, Slice};
use super::selector::{Arrays, Kind, Mode, Selector};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::view::IndexView;
use crate::kernel::{Dims, dims};
use crate::transform::{AxisSet, Domain, IndexArray, Map, Mask, Transform};

#[inline(always)]
pub(super) fn lower(domain: &Domain, selectors: &[Selector], mode: Mode) -> Result<Transform> {
    let unused = unused_axes(domain.rank(), selectors)?;
    let mut result = Lowering {
        domain,
        mode,
        origin: Dims::new(),
        shape: Dims::new(),
        maps: Dims::new(),
        arrays: Dims::new(),
        common_shape: Dims::new(),
    };
    for selector in selectors {
        result.add(&selector.0, unused)?;
    }
    while result.maps.len() < domain.rank() {
        result.add_slice(Slice::WHOLE)?;
    }
    let common_at =
        if result.common_shape.is_empty() { 0 } else { result.add_common_axes(selectors, unused) };
    let domain = Domain::from_axes(dims(&result.origin), dims(&result.shape))?;
    // As in NumPy, values that broadcast to nothing are not checked.
    if !result.arrays.is_empty() && !result.common_shape.contains(&0) {
        result.read_arrays(&domain, common_at)?;
    }
    Ok(Transform::from_normal_maps(domain, result.maps))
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
    maps: Dims<Map>,
    arrays: Dims<PendingArray<'a>>,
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
    Indices(&'a IndexView<'a>),
    /// One coordinate of each point.
    Points(&'a IndexView<'a>, usize),
    Mask(Arc<Mask>, usize),
    Ranges(IndexArray),
}

impl<'a> Lowering<'a> {
    #[inline(always)]
    fn add(&mut self, kind: &'a Kind<'a>, unused: usize) -> Result<()> {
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
            Kind::Array(view) => self.add_arrays(view.shape(), [Source::Indices(view)]),
            Kind::Ranges(list) => {
                let axis = self.maps.len();
                let ranges = read_ranges(list, self.domain.coordinates(axis), self.mode.literal);
                let ranges = ranges.map_err(|error| error.on_axis(axis))?;
                let shape = [ranges.cells()];
                let array = IndexArray::of_ranges(dims(&shape), ranges);
                self.add_arrays(&shape, [Source::Ranges(array)])
            }
            Kind::Points(view) => {
                let (&axes, shape) = view.shape().split_last().expect("checked with the axes used");
                let mut axes = 0..axes as usize;
                match shape {
                    [] => axes.try_for_each(|axis| self.add_index(view.reader()?.exact(axis))),
                    _ => self.add_arrays(shape, axes.map(|axis| Source::Points(view, axis))),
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

    #[inline(always)]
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
            if let Source::Indices(_) | Source::Points(..) = source {
                check::entries(shape)?;
            }
            self.arrays.push(PendingArray { axis: self.maps.len(), source, end: self.shape.len() });
            self.maps.push(Map::Constant(0));
        }
        Ok(())
    }

    /// Puts the axes that the arrays share among the others, and says where.
    fn add_common_axes(&mut self, selectors: &[Selector], unused: usize) -> usize {
        let (at, rank) = (shared_placement(selectors, unused, self.mode), self.common_shape.len());
        for (axis, &extent) in (at..).zip(&self.common_shape) {
            self.shape.insert(axis, extent);
            self.origin.insert(axis, 0);
        }
        for map in &mut self.maps {
            match map {
                Map::Affine { axis, .. } if *axis >= at => *axis += rank,
                _ => {}
            }
        }
        at
    }

    fn read_arrays(&mut self, domain: &Domain, common_at: usize) -> Result<()> {
        let outer = self.mode.arrays == Arrays::Outer;
        let placed = |pending: &PendingArray| {
            let end = if outer { pending.end } else { common_at + self.common_shape.len() };
            let mut shape = dims(&[1; check::MAX_RANK][..domain.rank()]);
            pending.source.write_shape(&mut shape[..end]);
            shape
        };
        for pending in &self.arrays {
            let (axis, shape) = (pending.axis, placed(pending));
            let (indexing, own) = (self.indexing(axis), AxisSet::long_in(&shape));
            let apart = |other: &PendingArray| {
                // Each array of an outer selection has axes of its own, unless it is part of a point.
                other.axis == axis
                    || outer && other.end != pending.end
                    || own.iter().all(|long| placed(other)[long] == 1)
            };
            let alone = own.count() == 1
                && discover::is_long(shape[own.first()])
                && self.arrays.iter().all(apart);
            let (array, offset) = match pending.source {
                Source::Indices(view) => {
                    (read_indices(view, shape, &indexing, alone), indexing.offset)
                }
                Source::Points(view, component) => (
                    read_indices(&view.component(component), shape, &indexing, alone),
                    indexing.offset,
                ),
                Source::Mask(ref mask, along) => {
                    (mask_indices(mask, along, shape, alone), self.domain.origin()[axis])
                }
                Source::Ranges(ref array) => (Ok(array.clone().reshaped(shape)), indexing.offset),
            };
            let array = array.map_err(|error| error.on_axis(axis))?;
            self.maps[axis] = Map::Array { array, offset, stride: 1 };
            if own.count() == 0 || domain.is_empty() {
                self.maps[axis].normalize(domain)?;
            }
        }
        Ok(())
    }
}

impl Source<'_> {
    /// Writes the shape of the indices to the end of `shape`.
    fn write_shape(&self, shape: &mut [i64]) {
        let mut write = |own: &[i64]| {
            shape.iter_mut().rev().zip(own.iter().rev()).for_each(|(out, &extent)| *out = extent);
        };
        match self {
            Self::Indices(view) => write(view.shape()),
            Self::Points(view, _) => write(&view.shape()[..view.shape().len() - 1]),
            Self::Mask(mask, _) => write(&[mask.bitmap.count() as i64]),
            Self::Ranges(array) => write(array.shape()),
        }
    }
}

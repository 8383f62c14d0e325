//! The map of one storage axis.

use std::fmt;

use super::{AxisSet, Distances, Domain, IndexArray, Ranges};
use crate::check;
use crate::error::{Error, Interval, Result, error};
use crate::kernel::Dims;
use crate::kernel::walk::{Walk, broadcast_strides};

/// How a request cell gives its coordinate on one storage axis.
///
/// ```
/// use zarrplan::{Domain, IndexArray, Map, Transform};
///
/// let maps = vec![
///     Map::Constant(7),
///     Map::Affine { axis: 0, offset: 10, stride: -2 },
///     Map::Array { array: IndexArray::new(&[4, 1, 7])?, offset: 100, stride: 1 },
/// ];
/// let transform = Transform::new(Domain::from_shape(&[3])?, maps)?;
/// assert_eq!(transform.apply(&[1])?, [7, 8, 101]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub enum Map {
    /// The same coordinate for every cell.
    Constant(i64),
    /// `offset + stride * x`, where `x` is the cell's coordinate on one request axis.
    Affine {
        /// The request axis.
        axis: usize,
        /// The result for the coordinate 0.
        offset: i64,
        /// The step for each coordinate.
        stride: i64,
    },
    /// `offset + stride * array[p]`, where `p` is the cell's distance from the request's origin.
    Array {
        /// The values, in the order that they are selected.
        array: IndexArray,
        /// The result for the value 0.
        offset: i64,
        /// The step for each value.
        stride: i64,
    },
}

/// `offset + stride * x`, exactly.
#[inline]
pub(super) fn affine(offset: i64, stride: i64, x: i64) -> i128 {
    i128::from(offset) + i128::from(stride) * i128::from(x)
}

/// Those of `positions` for which `first + stride * position` is `valid`.
pub(super) fn clip(positions: Interval, first: i128, stride: i128, valid: Interval) -> Interval {
    let (mut low, mut high) = (i128::from(valid.start) - first, i128::from(valid.end) - 1 - first);
    if stride == 0 {
        return if low <= 0 && 0 <= high { positions } else { 0..0 };
    }
    if stride < 0 {
        (low, high) = (-high, -low);
    }
    let clamp = |p: i128| p.min(positions.end.into()).max(positions.start.into()) as i64;
    clamp(-(-low).div_euclid(stride.abs()))..clamp(high.div_euclid(stride.abs()) + 1)
}

impl Map {
    /// The map to values in `0 .. extent` that `fill` writes, as for [`IndexArray::generate`].
    pub(crate) fn listed(
        shape: &[i64],
        extent: i64,
        mut fill: impl FnMut(usize, &mut [i64]),
    ) -> Result<Self> {
        if shape.iter().all(|&n| n == 1) {
            let mut only = [0];
            fill(0, &mut only);
            return Ok(Self::Constant(only[0]));
        }
        Ok(Self::Array {
            array: IndexArray::generate(shape, (0, extent - 1), fill)?,
            offset: 0,
            stride: 1,
        })
    }

    /// Establishes the invariants of a transform's map.
    pub(crate) fn normalize(&mut self, domain: &Domain) -> Result<()> {
        let (rank, shape) = (domain.rank(), domain.shape());
        match self {
            Self::Affine { axis, .. } if *axis >= rank => {
                return Err(error!(ShapeMismatch, "the map reads axis {axis} at rank {rank}"));
            }
            Self::Array { array, offset, stride } => {
                let found = array.shape();
                if found.len() != rank || found.iter().zip(shape).any(|(&a, &n)| a != 1 && a != n) {
                    return Err(error!(
                        ShapeMismatch,
                        "an index array of shape {found:?} does not fit a request of shape {shape:?}"
                    ));
                }
                if domain.is_empty() || *stride == 0 {
                    *self = Self::Constant(*offset);
                } else if array.length() == 1 {
                    let value = affine(*offset, *stride, array.get(0));
                    *self = Self::Constant(check::fits("the coordinate", value)?);
                }
            }
            _ => {}
        }
        let fit = |ends: [i128; 2]| ends.map(|end| check::fits("the coordinate", end));
        if !domain.is_empty()
            && fit(self.ends(domain, IndexArray::bounds)).iter().any(Result::is_err)
        {
            let [first, last] = fit(self.ends(domain, IndexArray::extremes));
            first.and(last)?;
        }
        Ok(())
    }

    pub(crate) fn offset_and_stride(&self) -> (i64, i64) {
        match *self {
            Self::Constant(offset) => (offset, 0),
            Self::Affine { offset, stride, .. } | Self::Array { offset, stride, .. } => {
                (offset, stride)
            }
        }
    }

    /// The map to the values of `ranges`, of which there are some, as for [`IndexArray::of_ranges`].
    pub(crate) fn of_ranges(shape: Dims<i64>, ranges: Ranges) -> Self {
        match ranges.cells() {
            1 => Self::Constant(ranges.get(0).first),
            _ => Self::Array { array: IndexArray::of_ranges(shape, ranges), offset: 0, stride: 1 },
        }
    }

    /// The ranges of an array that is kept as ranges.
    pub(crate) fn ranges(&self) -> Option<&Ranges> {
        if let Self::Array { array, .. } = self { array.ranges() } else { None }
    }

    pub(super) fn offset_mut(&mut self) -> &mut i64 {
        let (Self::Constant(offset) | Self::Affine { offset, .. } | Self::Array { offset, .. }) =
            self;
        offset
    }

    /// The request axes that the map reads.
    pub(crate) fn request_axes(&self) -> AxisSet {
        match self {
            Self::Constant(_) => AxisSet::default(),
            Self::Affine { axis, .. } => AxisSet::only(*axis),
            Self::Array { array, .. } => AxisSet::long_in(array.shape()),
        }
    }

    /// The request axes along which the result can change.
    pub(crate) fn varying_axes(&self) -> AxisSet {
        if self.offset_and_stride().1 == 0 { AxisSet::default() } else { self.request_axes() }
    }

    /// [`Self::varying_axes`] without those that an array was broadcast over.
    pub(super) fn changing_axes(&self) -> AxisSet {
        match self {
            Self::Array { array, .. } => AxisSet::long_in(array.compact().shape()),
            _ => self.varying_axes(),
        }
    }

    /// The results at both ends of a domain that has cells, or for the `limits` of an array.
    #[inline]
    pub(super) fn ends(&self, domain: &Domain, limits: fn(&IndexArray) -> (i64, i64)) -> [i128; 2] {
        let (offset, stride) = self.offset_and_stride();
        let (first, last) = match self {
            Self::Constant(_) => (0, 0),
            Self::Affine { axis, .. } => {
                (domain.origin()[*axis], domain.coordinates(*axis).end - 1)
            }
            Self::Array { array, .. } => limits(array),
        };
        [affine(offset, stride, first), affine(offset, stride, last)]
    }

    /// Checks that every result over a domain that has cells is `valid`, and blames the first that
    /// is not. Returns inclusive bounds on the results that are valid too.
    pub(crate) fn bounds_within(&self, domain: &Domain, valid: Interval) -> Result<(i64, i64)> {
        let checked = |[first, last]: [i128; 2]| -> Result<(i64, i64)> {
            let first = check::within("coordinate", first, valid.clone())?;
            let last = check::within("coordinate", last, valid.clone())?;
            Ok((first.min(last), first.max(last)))
        };
        let loose = checked(self.ends(domain, IndexArray::bounds));
        let (Err(_), &Self::Array { ref array, offset, stride }) = (&loose, self) else {
            return loose;
        };
        let array = array.compact();
        let outside = match array.ranges() {
            Some(ranges) => ranges.iter().find_map(|range| {
                let (first, step) =
                    (affine(offset, stride, range.first), affine(0, stride, ranges.step()));
                let inside = clip(0..range.count, first, step, valid.clone());
                let before = if inside.contains(&0) { inside.end } else { 0 };
                (before < range.count).then(|| (first + step * i128::from(before)) as i64)
            }),
            None => {
                let mut results = array.values().map(|value| affine(offset, stride, value) as i64);
                results.find(|result| !valid.contains(result))
            }
        };
        match outside {
            Some(result) => Err(Error::outside("coordinate", result, valid)),
            None => checked(self.ends(domain, IndexArray::extremes)),
        }
    }

    /// The result for a cell of the domain.
    pub(super) fn at(&self, domain: &Domain, point: &[i64]) -> i64 {
        let (offset, stride) = self.offset_and_stride();
        let input = match self {
            Self::Constant(_) => 0,
            Self::Affine { axis, .. } => point[*axis],
            Self::Array { array, .. } => {
                let axes = array.shape().iter().zip(point).zip(domain.origin());
                let varying = axes.filter(|((extent, _), _)| **extent > 1);
                array.get(varying.fold(0, |flat, ((n, x), first)| flat * n + (x - first)))
            }
        };
        offset.wrapping_add(stride.wrapping_mul(input))
    }

    /// Reads the results less `base` over `shape`, which is the domain's shape with some extents
    /// cut to 1 and has fewer than 2^32 cells.
    pub(crate) fn reader(&self, domain: &Domain, shape: &[i64], base: i64) -> MapReader<'_> {
        let (offset, stride) = self.offset_and_stride();
        let mut offset = offset.wrapping_sub(base);
        let (array, steps) = match self {
            Self::Array { array, .. } => (Some(array), broadcast_strides(array.shape())),
            Self::Constant(_) => (None, Dims::from_elem(0, shape.len())),
            Self::Affine { axis, .. } => {
                offset = offset.wrapping_add(stride.wrapping_mul(domain.origin()[*axis]));
                (None, (0..shape.len()).map(|a| i64::from(a == *axis)).collect())
            }
        };
        MapReader { array, walk: Walk::new(shape, &steps), offset, stride }
    }
}

/// The results of a map for the cells of a box, which are numbered in C order.
pub(crate) struct MapReader<'a> {
    array: Option<&'a IndexArray>,
    /// From a cell to its cell of the array, or else to its position on the map's axis.
    walk: Walk,
    offset: i64,
    stride: i64,
}

impl MapReader<'_> {
    /// Writes the results for the cells from `start` on.
    #[inline]
    pub fn read(&self, start: usize, out: &mut [i64]) {
        if let Some(array) = self.verbatim_array() {
            return array.read(start, self.offset, out);
        }
        self.walk.lines(start, out, |first, step, part| match self.array {
            Some(array) if step == 1 => array.read(first as usize, 0, part),
            Some(array) if step == 0 => part.fill(array.get(first)),
            array => {
                part.iter_mut().zip(0..).for_each(|(cell, i)| *cell = first + i * step);
                array.inspect(|array| array.gather(part));
            }
        });
        self.scale(out);
    }

    /// The results, as distances and what to add to them, if they are stored like that.
    pub fn distances(&self) -> Option<(Distances<'_>, i64)> {
        let (values, low) = self.verbatim_array()?.distances()?;
        Some((values, low.wrapping_add(self.offset)))
    }

    /// The array, if it has a value for each cell in order, and they are not scaled.
    #[inline]
    fn verbatim_array(&self) -> Option<&IndexArray> {
        self.array.filter(|_| self.walk.single_stride() == Some(1) && self.stride == 1)
    }

    /// Replaces each cell number by its result.
    pub fn gather(&self, cells: &mut [i64]) {
        if self.walk.single_stride() != Some(1) {
            cells.iter_mut().for_each(|cell| *cell = self.walk.offset(*cell as usize));
        }
        self.array.inspect(|array| array.gather(cells));
        self.scale(cells);
    }

    fn scale(&self, inputs: &mut [i64]) {
        let Self { offset, stride, .. } = *self;
        inputs.iter_mut().for_each(|x| *x = offset.wrapping_add(stride.wrapping_mul(*x)));
    }
}

impl fmt::Display for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "{value}"),
            Self::Affine { axis, offset, stride } => write!(f, "{offset} + {stride} * x{axis}"),
            Self::Array { array, offset, stride } => write!(f, "{offset} + {stride} * {array:?}"),
        }
    }
}

//! Index arrays, in the narrowest form that holds them.

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayD, AsArray, Dimension, IxDyn};

use super::{Ranges, ValueRange};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::bitmap::Bitmap;
use crate::kernel::cpu::{prefetch_later, vectorized};
use crate::kernel::divide::Unravel;
use crate::kernel::view::IndexView;
use crate::kernel::{BLOCK, Dims, blocks, memory, write};

/// The integers of an array map. It has the request's rank, with extent 1 on the axes that it does
/// not vary over. Clones share the values.
///
/// ```
/// use zarrplan::{IndexArray, ndarray::array};
///
/// let column = IndexArray::new(&array![[4], [1], [7]])?;
/// assert_eq!(column.shape(), [3, 1]);
/// assert_eq!(column.to_array()?[[2, 0]], 7);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone)]
pub struct IndexArray {
    shape: Dims<i64>,
    /// No value lies outside these, both inclusive. None need reach them.
    bounds: (i64, i64),
    values: Values,
}

#[derive(Clone)]
enum Values {
    /// Distances from the lower bound.
    Narrow(Arc<Vec<u32>>),
    Wide(Arc<Vec<i64>>),
    /// The positions of a mask's true cells on one of its axes.
    Mask(Arc<Mask>, usize),
    /// Along one axis only. There may be more than 2^32 values.
    Ranges(Arc<Ranges>),
}

pub(crate) struct Mask {
    pub bitmap: Bitmap,
    pub shape: Dims<i64>,
}

impl IndexArray {
    /// Copies the values. More than 2^32 - 1 of them is `Limit`.
    pub fn new<'a, D: Dimension>(values: impl AsArray<'a, i64, D>) -> Result<Self> {
        Self::from_view(&IndexView::new(values.into()))
    }

    pub(crate) fn from_view(view: &IndexView) -> Result<Self> {
        check::rank(view.shape().len())?;
        if view.is_mask() {
            return Err(error!(InvalidArgument, "a map's array holds integers, not booleans"));
        }
        let (reader, mut buffer) = (view.reader()?, [0; BLOCK]);
        let mut builder = ArrayBuilder::new(view.shape(), (i64::MIN, i64::MAX))?;
        for block in blocks(reader.length()) {
            let values = reader.integers(block.start, &mut buffer[..block.len()]);
            for saturated in (0..values.len()).filter(|&i| values[i] == i64::MAX) {
                check::fits("the index", reader.exact(block.start + saturated))?;
            }
            builder.push(values, 0);
        }
        let array = builder.finish();
        Ok(Self { bounds: array.extremes(), ..array })
    }

    /// From values in C order, as many as `shape` has cells.
    pub(crate) fn from_values(shape: &[i64], values: &[i64]) -> Result<Self> {
        Ok(Self::new(values)?.reshaped(Dims::from_slice(shape)))
    }

    /// An array whose values, all within `bounds`, `fill` writes a block at a time from an index on.
    pub(crate) fn generate(
        shape: &[i64],
        bounds: (i64, i64),
        mut fill: impl FnMut(usize, &mut [i64]),
    ) -> Result<Self> {
        let (mut builder, mut buffer) = (ArrayBuilder::new(shape, bounds)?, [0; BLOCK]);
        for block in blocks(check::entries(shape)?) {
            fill(block.start, &mut buffer[..block.len()]);
            builder.push(&buffer[..block.len()], 0);
        }
        Ok(builder.finish())
    }

    /// The positions on `axis` of the true cells of a mask, as a list.
    pub(crate) fn from_mask(mask: &Arc<Mask>, axis: usize) -> Self {
        let shape = Dims::from_elem(mask.bitmap.count() as i64, 1);
        Self { shape, bounds: (0, mask.shape[axis] - 1), values: Values::Mask(mask.clone(), axis) }
    }

    /// The values of `ranges`, along the one axis of `shape` that has their number as its extent.
    pub(crate) fn of_ranges(shape: Dims<i64>, ranges: Ranges) -> Self {
        debug_assert_eq!(shape.iter().product::<i64>(), ranges.cells());
        Self { shape, bounds: ranges.extremes(), values: Values::Ranges(Arc::new(ranges)) }
    }

    /// [`Self::of_ranges`] for ranges whose values are `step` apart.
    #[allow(dead_code)]
    pub(crate) fn from_ranges(
        shape: Dims<i64>,
        step: i64,
        ranges: impl ExactSizeIterator<Item = ValueRange>,
    ) -> Result<Self> {
        Ok(Self::of_ranges(shape, Ranges::collect(step, ranges)?))
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// A copy of the values. Ranges of more than 2^32 - 1 cells are `Limit`.
    pub fn to_array(&self) -> Result<ArrayD<i64>> {
        let mut values = memory::filled(check::entries(&self.shape)?, 0)?;
        blocks(self.length()).for_each(|block| self.read(block.start, 0, &mut values[block]));
        shaped(&self.shape, values)
    }

    /// The number of values, saturated.
    pub(crate) fn length(&self) -> usize {
        self.shape.iter().fold(1usize, |count, &extent| {
            count.saturating_mul(extent.try_into().unwrap_or(usize::MAX))
        })
    }

    pub(crate) fn bounds(&self) -> (i64, i64) {
        self.bounds
    }

    /// The least and the greatest value of an array that has some.
    pub(crate) fn extremes(&self) -> (i64, i64) {
        if let Some(ranges) = self.ranges() {
            return ranges.extremes();
        }
        self.values().fold((i64::MAX, i64::MIN), |(low, high), v| (low.min(v), high.max(v)))
    }

    pub(crate) fn mask(&self) -> Option<(&Arc<Mask>, usize)> {
        if let Values::Mask(mask, axis) = &self.values { Some((mask, *axis)) } else { None }
    }

    pub(crate) fn ranges(&self) -> Option<&Ranges> {
        if let Values::Ranges(ranges) = &self.values { Some(ranges) } else { None }
    }

    /// The values as distances from a lower bound, if they are stored like that.
    pub(crate) fn narrow(&self) -> Option<(&[u32], i64)> {
        if let Values::Narrow(values) = &self.values { Some((values, self.bounds.0)) } else { None }
    }

    /// The same values under another shape of as many cells.
    pub(crate) fn reshaped(mut self, shape: Dims<i64>) -> Self {
        self.shape = shape;
        self
    }

    /// The values in C order.
    pub(crate) fn values(&self) -> impl Iterator<Item = i64> {
        blocks(self.length()).flat_map(|block| {
            let mut buffer = [0; BLOCK];
            self.read(block.start, 0, &mut buffer[..block.len()]);
            buffer.into_iter().take(block.len())
        })
    }

    pub(crate) fn get(&self, index: i64) -> i64 {
        let mut value = [index];
        self.gather(&mut value);
        value[0]
    }

    /// Replaces each index by its value, in a loop short enough for the cache misses to overlap.
    pub(crate) fn gather(&self, indices: &mut [i64]) {
        let (indices, low) = (indices.iter_mut(), self.bounds.0);
        match &self.values {
            Values::Narrow(values) => {
                let values = values.as_slice();
                indices.for_each(|index| *index = low + i64::from(values[*index as usize]));
            }
            Values::Wide(values) => {
                let values = values.as_slice();
                indices.for_each(|index| *index = values[*index as usize]);
            }
            Values::Ranges(ranges) => ranges.gather(indices.into_slice()),
            Values::Mask(..) => indices.for_each(|index| {
                self.read(*index as usize, 0, std::slice::from_mut(index));
            }),
        }
    }

    /// Writes the values from `start` on, each plus `bias`, wrapping.
    pub(crate) fn read(&self, start: usize, bias: i64, out: &mut [i64]) {
        vectorized(
            #[inline(always)]
            || match &self.values {
                Values::Narrow(values) => {
                    prefetch_later(&values[start..][..out.len()]);
                    let bias = bias.wrapping_add(self.bounds.0);
                    for (out, &value) in out.iter_mut().zip(&values[start..]) {
                        *out = bias.wrapping_add(value.into());
                    }
                }
                Values::Wide(values) => {
                    prefetch_later(&values[start..][..out.len()]);
                    for (out, &value) in out.iter_mut().zip(&values[start..]) {
                        *out = bias.wrapping_add(value);
                    }
                }
                Values::Ranges(ranges) => ranges.read(start as i64, bias, out),
                Values::Mask(mask, axis) => {
                    mask.bitmap.places(start, out);
                    let along = Unravel::new(&mask.shape, *axis);
                    out.iter_mut().for_each(|place| *place = bias.wrapping_add(along.of(*place)));
                }
            },
        );
    }
}

impl fmt::Debug for IndexArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let first: Vec<i64> = self.values().take(SHOWN).collect();
        let values = crate::text::joined(first.iter(), |f, value| write!(f, "{value}"));
        let more = if self.length() > SHOWN { ", ..." } else { "" };
        write!(f, "[{values}{more}] of shape {:?}", self.shape)
    }
}

/// Values in C order as an `ndarray` array.
pub(crate) fn shaped(shape: &[i64], values: Vec<i64>) -> Result<ArrayD<i64>> {
    let extents: Dims<usize> = shape.iter().map(|&extent| extent as usize).collect();
    ArrayD::from_shape_vec(IxDyn(&extents), values)
        .map_err(|_| error!(Overflow, "the shape {shape:?} is too large for an array"))
}

/// Checks and narrows values in the one pass that copies them.
pub(crate) struct ArrayBuilder {
    shape: Dims<i64>,
    bounds: (i64, i64),
    /// Only the one that the bounds call for is used.
    narrow: Vec<u32>,
    wide: Vec<i64>,
}

impl ArrayBuilder {
    pub fn new(shape: &[i64], bounds: (i64, i64)) -> Result<Self> {
        let length = check::entries(shape)?;
        let (narrow, wide) = match is_narrow(bounds) {
            true => (memory::reserve(length)?, Vec::new()),
            false => (Vec::new(), memory::reserve(length)?),
        };
        Ok(Self { shape: Dims::from_slice(shape), bounds, narrow, wide })
    }

    /// Adds values, with `wrap` added to the negative ones. Says whether all were within the bounds.
    pub fn push(&mut self, values: &[i64], wrap: i64) -> bool {
        let (low, high) = self.bounds;
        let wrapped = move |value: i64| value + (value >> 63 & wrap);
        vectorized(
            #[inline(always)]
            move || {
                let mut signs = 0;
                if is_narrow((low, high)) {
                    let signs = &mut signs;
                    let narrow = values.iter().map(move |&value| {
                        let distance = wrapped(value).wrapping_sub(low);
                        *signs |= distance | (high - low).wrapping_sub(distance);
                        distance as u32
                    });
                    write::append(&mut self.narrow, narrow);
                } else {
                    let signs = &mut signs;
                    let wide =
                        values.iter().map(move |&value| wrapped(value)).inspect(move |&value| {
                            *signs |= -i64::from((value < low) | (value > high));
                        });
                    write::append(&mut self.wide, wide);
                }
                signs >= 0
            },
        )
    }

    pub fn finish(self) -> IndexArray {
        let values = match is_narrow(self.bounds) {
            true => Values::Narrow(self.narrow.into()),
            false => Values::Wide(self.wide.into()),
        };
        IndexArray { shape: self.shape, bounds: self.bounds, values }
    }
}

#[inline(always)]
fn is_narrow((low, high): (i64, i64)) -> bool {
    low <= high && high.abs_diff(low) <= u32::MAX.into()
}

//! Index arrays, in the narrowest form that holds them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;
use ndarray::{ArrayD, AsArray, Dimension, IxDyn};

use super::{ArrayBuilder, Ranges};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::arch::{prefetch_later, vectorized};
use crate::kernel::bits::bitmap::Bitmap;
use crate::kernel::divide::Unravel;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::{self, write};
use crate::kernel::view::IndexView;
use crate::kernel::walk::{Walk, broadcast_strides};
use crate::kernel::{BLOCK, Dims, blocks, dims};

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
pub struct IndexArray(Arc<Contents>);

/// Behind a pointer, so that a map is small enough for a transform to hold several inline.
#[derive(Clone)]
struct Contents {
    shape: Dims<i64>,
    /// No value lies outside these, both inclusive. None need reach them.
    bounds: (i64, i64),
    values: Values,
}

/// So many narrow values need no allocation of their own.
pub(crate) const FEW: usize = 32;

#[derive(Clone)]
pub(super) enum Values {
    Few([u32; FEW]),
    /// Distances from the lower bound, as `Few` are.
    Narrow {
        values: Arc<LongVec<u32>>,
        ascend: bool,
    },
    /// Likewise, where a long array would have to fault in twice the pages.
    Short(Arc<LongVec<u16>>),
    Wide(Arc<LongVec<i64>>),
    /// The positions of a mask's true cells on one of its axes.
    Mask(Arc<Mask>, usize),
    /// Along one axis only. There may be more than 2^32 values.
    Ranges(Arc<Ranges>),
    /// An array that has extent 1 where this one repeats it, and the way from a cell to its cell.
    Broadcast(IndexArray, Walk),
}

/// Distances from a lower bound.
#[derive(Clone, Copy)]
pub(crate) enum Distances<'a> {
    Narrow(&'a [u32]),
    Short(&'a [u16]),
}

impl<'a> Distances<'a> {
    /// At most [`BLOCK`] of them, of which the later ones are asked for too.
    #[inline(always)]
    pub fn block(self, block: Range<usize>, room: &'a mut ArrayVec<u32, BLOCK>) -> &'a [u32] {
        match self {
            Self::Narrow(values) => {
                prefetch_later(&values[block.clone()]);
                &values[block]
            }
            Self::Short(values) => {
                prefetch_later(&values[block.clone()]);
                write::append(room, values[block].iter().map(|&value| value.into()));
                room
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Mask {
    pub bitmap: Bitmap,
    pub shape: Dims<i64>,
}

impl IndexArray {
    /// Copies the values. More than 2^32 - 1 of them is `Limit`.
    pub fn new<'a, D: Dimension>(values: impl AsArray<'a, i64, D>) -> Result<Self> {
        Self::from_view(&IndexView::new(values.into()))
    }

    #[inline(always)]
    pub(super) fn of(shape: Dims<i64>, bounds: (i64, i64), values: Values) -> Self {
        Self(Arc::new(Contents { shape, bounds, values }))
    }

    pub(crate) fn from_view(view: &IndexView) -> Result<Self> {
        check::rank(view.shape().len())?;
        if view.is_mask() {
            return Err(error!(InvalidArgument, "a map's array holds integers, not booleans"));
        }
        if let Some(compact) = view.compact() {
            return Self::from_view(&compact)?.broadcast(dims(view.shape()));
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
        let mut array = builder.finish(dims(view.shape()));
        Arc::make_mut(&mut array.0).bounds = array.extremes();
        Ok(array)
    }

    /// From values in C order, as many as `shape` has cells.
    pub(crate) fn from_values(shape: &[i64], values: &[i64]) -> Result<Self> {
        Ok(Self::new(values)?.reshaped(dims(shape)))
    }

    /// An array whose values, all within `bounds`, `fill` writes a block at a time from a cell on.
    pub(crate) fn generate(
        shape: &[i64],
        bounds: (i64, i64),
        mut fill: impl FnMut(usize, &mut [i64]),
    ) -> Result<Self> {
        let (mut builder, length) = (ArrayBuilder::new(shape, bounds)?, check::entries(shape)?);
        let mut buffer = ArrayVec::new();
        write::zeros_for(&mut buffer, length);
        for block in blocks(length) {
            fill(block.start, &mut buffer[..block.len()]);
            builder.push(&buffer[..block.len()], 0);
        }
        Ok(builder.finish(dims(shape)))
    }

    /// The positions on `axis` of the true cells of a mask, of which `shape` has as many.
    pub(crate) fn from_mask(shape: Dims<i64>, mask: &Arc<Mask>, axis: usize) -> Self {
        Self::of(shape, (0, mask.shape[axis] - 1), Values::Mask(mask.clone(), axis))
    }

    /// The values of `ranges`, along the one axis of `shape` that has their number as its extent.
    pub(crate) fn of_ranges(shape: Dims<i64>, ranges: Ranges) -> Self {
        debug_assert_eq!(shape.iter().product::<i64>(), ranges.cells());
        Self::of(shape, ranges.extremes(), Values::Ranges(Arc::new(ranges)))
    }

    /// The array repeated along the axes that are longer in `shape`, where its extent is 1.
    pub(crate) fn broadcast(self, shape: Dims<i64>) -> Result<Self> {
        if self.shape() == shape.as_slice() {
            return Ok(self);
        }
        check::entries(&shape)?;
        let compact = self.compact().clone();
        let walk = Walk::new(&shape, &broadcast_strides(compact.shape()));
        Ok(Self::of(shape, self.bounds(), Values::Broadcast(compact, walk)))
    }

    /// The array with extent 1 on the axes that it was broadcast over. It may have just one value.
    #[inline]
    pub(crate) fn compact(&self) -> &Self {
        if let Values::Broadcast(compact, _) = &self.0.values { compact } else { self }
    }

    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> &[i64] {
        &self.0.shape
    }

    /// A copy of the values. Ranges of more than 2^32 - 1 cells are `Limit`.
    pub fn to_array(&self) -> Result<ArrayD<i64>> {
        let mut values = memory::filled(check::entries(self.shape())?, 0)?;
        blocks(self.length()).for_each(|block| self.read(block.start, 0, &mut values[block]));
        shaped(self.shape(), values)
    }

    /// The number of values, saturated.
    pub(crate) fn length(&self) -> usize {
        self.shape().iter().fold(1usize, |count, &extent| {
            count.saturating_mul(extent.try_into().unwrap_or(usize::MAX))
        })
    }

    #[inline]
    pub(crate) fn bounds(&self) -> (i64, i64) {
        self.0.bounds
    }

    /// The least and the greatest value of an array that has some.
    pub(crate) fn extremes(&self) -> (i64, i64) {
        let widened = |(low, high): (i64, i64), value| (low.min(value), high.max(value));
        match self.compact().ranges() {
            Some(ranges) => ranges.extremes(),
            None => self.compact().values().fold((i64::MAX, i64::MIN), widened),
        }
    }

    pub(crate) fn mask(&self) -> Option<(&Arc<Mask>, usize)> {
        if let Values::Mask(mask, axis) = &self.0.values { Some((mask, *axis)) } else { None }
    }

    pub(crate) fn ranges(&self) -> Option<&Ranges> {
        if let Values::Ranges(ranges) = &self.0.values { Some(ranges) } else { None }
    }

    /// The values as distances from a lower bound, if they are stored like that.
    #[inline]
    pub(crate) fn distances(&self) -> Option<(Distances<'_>, i64)> {
        match &self.0.values {
            Values::Short(values) => Some((Distances::Short(values), self.bounds().0)),
            _ => self.narrow().map(|(values, low)| (Distances::Narrow(values), low)),
        }
    }

    /// The same, if they have 32 bits.
    #[inline]
    pub(crate) fn narrow(&self) -> Option<(&[u32], i64)> {
        match &self.0.values {
            Values::Few(values) => Some((&values[..self.length()], self.bounds().0)),
            Values::Narrow { values, .. } => Some((values, self.bounds().0)),
            _ => None,
        }
    }

    /// Whether the values are narrow, and none is below the one before.
    pub(crate) fn is_narrow_and_sorted(&self) -> bool {
        match self.0.values {
            Values::Narrow { ascend, .. } => ascend,
            _ => self.narrow().is_some_and(|(few, _)| few.is_sorted()),
        }
    }

    /// The same values under another shape of as many cells. If the array was broadcast, the
    /// shapes differ only in axes of extent 1.
    pub(crate) fn reshaped(mut self, shape: Dims<i64>) -> Self {
        if self.shape() == shape.as_slice() {
            return self;
        }
        let contents = Arc::make_mut(&mut self.0);
        if let Values::Broadcast(compact, _) = &mut contents.values {
            let mut old = contents.shape.iter().zip(compact.shape()).filter(|(n, _)| **n > 1);
            let mut next = || *old.next().expect("the same long axes").1;
            let new = shape.iter().map(|&extent| if extent > 1 { next() } else { 1 }).collect();
            *compact = compact.clone().reshaped(new);
        }
        contents.shape = shape;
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

    /// The value of a cell, numbered in C order.
    pub(crate) fn get(&self, cell: i64) -> i64 {
        let mut value = [cell];
        self.gather(&mut value);
        value[0]
    }

    /// Replaces each cell's number by its value, in a loop short enough for the cache misses to overlap.
    pub(crate) fn gather(&self, cells: &mut [i64]) {
        let low = self.bounds().0;
        let mut narrow = |values: &[u32]| {
            cells.iter_mut().for_each(|cell| *cell = low + i64::from(values[*cell as usize]));
        };
        match &self.0.values {
            Values::Few(values) => narrow(values),
            Values::Narrow { values, .. } => narrow(values),
            Values::Short(values) => {
                cells.iter_mut().for_each(|cell| *cell = low + i64::from(values[*cell as usize]));
            }
            Values::Wide(values) => {
                let values = &values[..];
                cells.iter_mut().for_each(|cell| *cell = values[*cell as usize]);
            }
            Values::Ranges(ranges) => ranges.gather(cells),
            Values::Mask(..) => cells.iter_mut().for_each(|cell| {
                self.read(*cell as usize, 0, std::slice::from_mut(cell));
            }),
            Values::Broadcast(compact, walk) => {
                cells.iter_mut().for_each(|cell| *cell = walk.offset(*cell as usize));
                compact.gather(cells);
            }
        }
    }

    /// Writes the values from `start` on, each plus `bias`, wrapping.
    pub(crate) fn read(&self, start: usize, bias: i64, out: &mut [i64]) {
        #[inline(always)]
        fn widen<T: Copy + Into<i64>>(values: &[T], bias: i64, out: &mut [i64]) {
            prefetch_later(&values[..out.len()]);
            out.iter_mut().zip(values).for_each(|(out, &v)| *out = bias.wrapping_add(v.into()));
        }
        let from_low = bias.wrapping_add(self.bounds().0);
        vectorized(
            #[inline(always)]
            || match &self.0.values {
                Values::Few(values) => widen(&values[start..], from_low, out),
                Values::Narrow { values, .. } => widen(&values[start..], from_low, out),
                Values::Short(values) => widen(&values[start..], from_low, out),
                Values::Wide(values) => widen(&values[start..], bias, out),
                Values::Ranges(ranges) => ranges.read(start as i64, bias, out),
                Values::Mask(mask, axis) => {
                    mask.bitmap.places(start, out);
                    let along = Unravel::new(&mask.shape, *axis);
                    out.iter_mut().for_each(|place| *place = bias.wrapping_add(along.of(*place)));
                }
                Values::Broadcast(compact, walk) => {
                    walk.lines(start, out, |first, stride, part| match stride {
                        0 => part.fill(bias.wrapping_add(compact.get(first))),
                        _ => compact.read(first as usize, bias, part),
                    });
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
        write!(f, "[{values}{more}] of shape {:?}", self.shape())
    }
}

/// Values in C order as an `ndarray` array.
pub(crate) fn shaped(shape: &[i64], values: Vec<i64>) -> Result<ArrayD<i64>> {
    let extents: Dims<usize> = shape.iter().map(|&extent| extent as usize).collect();
    ArrayD::from_shape_vec(IxDyn(&extents), values)
        .map_err(|_| error!(Overflow, "the shape {shape:?} is too large for an array"))
}

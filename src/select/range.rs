//! Indices, slices and hyperslabs on one axis.

use crate::check;
use crate::error::{Error, Interval, Result, error};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    pub start: Option<i64>,
    pub stop: Option<i64>,
    pub step: i64,
}

/// A sliced axis: its coordinate `x` is `offset + step * x` on the old axis.
pub(crate) struct Sliced {
    pub origin: i64,
    pub extent: i64,
    pub offset: i64,
}

impl Slice {
    pub(super) const WHOLE: Self = Self { start: None, stop: None, step: 1 };

    #[inline(always)]
    pub(super) fn resolve(self, axis: Interval, literal: bool) -> Result<Sliced> {
        match (self.step, literal) {
            (0, _) => Err(error!(InvalidArgument, "a slice's step is 0")),
            (_, true) => self.literal(axis),
            (_, false) => Ok(self.positional(axis)),
        }
    }

    #[inline(always)]
    fn positional(self, axis: Interval) -> Sliced {
        let length = axis.end - axis.start;
        let (low, high) = if self.step > 0 { (0, length) } else { (-1, length - 1) };
        let (from, to) = if self.step > 0 { (low, high) } else { (high, low) };
        let clamp = |bound: i64| (if bound < 0 { bound + length } else { bound }).clamp(low, high);
        let (start, stop) = (self.start.map_or(from, clamp), self.stop.map_or(to, clamp));
        let distance = ((stop - start) * self.step.signum()).max(0);
        let extent = match self.step.unsigned_abs() {
            1 => distance,
            step => (distance as u64).div_ceil(step) as i64,
        };
        Sliced { origin: 0, extent, offset: axis.start + start.max(0) }
    }

    fn literal(self, axis: Interval) -> Result<Sliced> {
        let (low, high) = (i128::from(axis.start), i128::from(axis.end));
        let (from, to) = if self.step > 0 { (low, high) } else { (high - 1, low - 1) };
        let (start, stop) = (self.start.map_or(from, i128::from), self.stop.map_or(to, i128::from));
        if (stop - start) * i128::from(self.step.signum()) > 0 {
            check::within("slice start", start, axis.clone())?;
            if (stop - to) * i128::from(self.step.signum()) > 0 {
                return Err(Error::outside("slice stop", stop, axis));
            }
        }
        Sliced::literal(start, stop, self.step)
    }
}

impl Sliced {
    /// The slice of an unbounded axis, in TensorStore's coordinates. `step` is not 0.
    pub fn literal(start: i128, stop: i128, step: i64) -> Result<Self> {
        let distance = (stop - start) * i128::from(step.signum());
        if distance < 0 {
            return Err(error!(InvalidArgument, "the slice {start}:{stop}:{step} runs backwards"));
        }
        if step == 1 {
            let origin = check::fits("the origin", start)?;
            return Ok(Self { origin, extent: check::fits("the extent", distance)?, offset: 0 });
        }
        let extent = (distance as u128).div_ceil(step.unsigned_abs().into());
        Ok(Self {
            origin: check::fits("the origin", start / i128::from(step))?,
            extent: check::fits("the extent", extent as i128)?,
            offset: (start % i128::from(step)) as i64,
        })
    }
}

/// How the integers of a selection name the coordinates of one axis.
pub(super) struct Indexing {
    /// The indices that are valid once `wrap` is added to the negative ones.
    pub valid: Interval,
    pub wrap: i64,
    /// From a valid index to its coordinate.
    pub offset: i64,
}

impl Indexing {
    #[inline]
    pub fn new(axis: Interval, literal: bool) -> Self {
        let extent = axis.end - axis.start;
        match literal {
            true => Self { valid: axis, wrap: 0, offset: 0 },
            false => Self { valid: 0..extent, wrap: extent, offset: axis.start },
        }
    }

    #[inline]
    pub fn coordinate(&self, index: i128) -> Result<i64> {
        let wrapped = if index < 0 { index + i128::from(self.wrap) } else { index };
        match check::within("index", wrapped, self.valid.clone()) {
            Ok(index) => Ok(self.offset + index),
            Err(_) => Err(Error::outside("index", index, self.valid.clone())),
        }
    }
}

/// Checks the count and both ends of one axis of a hyperslab.
#[inline(always)]
pub(crate) fn check_hyperslab_axis(
    axis: usize,
    start: i64,
    count: i64,
    step: i64,
    valid: Interval,
) -> Result<()> {
    if is_hyperslab_axis(start, count, step, &valid) {
        return Ok(());
    }
    Err(hyperslab_fault(start, count, step, valid).on_axis(axis))
}

#[inline(always)]
fn is_hyperslab_axis(start: i64, count: i64, step: i64, valid: &Interval) -> bool {
    if count <= 0 {
        return count == 0;
    }
    // Two coordinates of one axis differ by less than an overflow.
    let last = (count - 1).checked_mul(step).and_then(|far| start.checked_add(far));
    valid.contains(&start) && last.is_some_and(|last| valid.contains(&last))
}

#[cold]
fn hyperslab_fault(start: i64, count: i64, step: i64, valid: Interval) -> Error {
    if let Err(negative) = check::not_negative("count", count) {
        return negative;
    }
    let last = i128::from(start) + i128::from(count - 1) * i128::from(step);
    Error::outside("coordinate", if valid.contains(&start) { last } else { start.into() }, valid)
}

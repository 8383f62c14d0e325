//! The parts of a selection, and the modes that read them.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use ndarray::{AsArray, Dimension};

use super::range::Slice;
use crate::error::Result;
use crate::kernel::view::{IndexElement, IndexView};

/// One item of a selection. Integers and ranges convert into it.
///
/// ```
/// use zarrplan::{Mode, Selector, Transform};
///
/// // a[-1, 2:8, ::-3, [4, 1, 7], None]
/// let key = [
///     (-1).into(),
///     (2..8).into(),
///     Selector::slice(None, None, -3),
///     Selector::array(&[4, 1, 7]),
///     Selector::new_axis(),
/// ];
/// let view = Transform::from_shape(&[10; 4])?.select(&key, Mode::OUTER)?;
/// assert_eq!(view.domain().shape(), [6, 4, 3, 1]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Selector<'a>(pub(crate) Kind<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Kind<'a> {
    Index(i64),
    Slice(Slice),
    Ellipsis,
    NewAxis,
    Array(IndexView<'a>),
    Points(IndexView<'a>),
    Ranges(RangeList<'a>),
}

#[derive(Clone, Debug)]
pub(crate) enum RangeList<'a> {
    /// Integers of shape `(n, 2)`.
    Pairs(IndexView<'a>),
    /// Each has a step of 1.
    Slices(&'a [Slice]),
}

impl<'a> Selector<'a> {
    /// One cell of an axis, which is dropped from the result.
    pub fn index(index: i64) -> Self {
        Self(Kind::Index(index))
    }

    /// `start:stop:step`. An omitted bound is the end that the step starts from or runs to.
    pub fn slice(start: impl Into<Option<i64>>, stop: impl Into<Option<i64>>, step: i64) -> Self {
        Self(Kind::Slice(Slice { start: start.into(), stop: stop.into(), step }))
    }

    /// As many whole axes as the other selectors leave.
    pub fn ellipsis() -> Self {
        Self(Kind::Ellipsis)
    }

    /// A new axis of extent 1.
    pub fn new_axis() -> Self {
        Self(Kind::NewAxis)
    }

    /// Integers that index one axis, or a `bool` mask with the shape of the axes that it indexes.
    pub fn array<T: IndexElement + 'a, D: Dimension>(array: impl AsArray<'a, T, D>) -> Self {
        Self(Kind::Array(IndexView::new(array.into())))
    }

    /// Integers of shape `(..., k)`: points on `k` adjacent axes.
    pub fn points<T: IndexElement + 'a, D: Dimension>(points: impl AsArray<'a, T, D>) -> Self {
        Self(Kind::Points(IndexView::new(points.into())))
    }

    /// Integers of shape `(n, 2)`: the cells of `n` slices `start:stop` of one axis, one after another.
    /// It stands for the 1-D array of those cells, but is never expanded. Ranges may be empty, overlap
    /// and come in any order. A bound of `i64::MIN` is an omitted one.
    ///
    /// ```
    /// use zarrplan::{Mode, Selector, Transform, ndarray::aview2};
    ///
    /// let key = [Selector::ranges(aview2(&[[50, 60], [0, 10]]))];
    /// let view = Transform::from_shape(&[100])?.select(&key, Mode::NUMPY)?;
    /// assert_eq!((view.domain().shape(), view.apply(&[12])?), (&[20][..], vec![2]));
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn ranges<T: IndexElement + 'a, D: Dimension>(ranges: impl AsArray<'a, T, D>) -> Self {
        Self(Kind::Ranges(RangeList::Pairs(IndexView::new(ranges.into()))))
    }

    /// A mask of packed bits, least significant first, whose first element is bit number `first` of
    /// `bytes`. Its `strides` count bits, and `None` means C order. A mask that does not lie within
    /// `bytes` is `InvalidArgument`.
    ///
    /// ```
    /// use zarrplan::{Mode, Selector, Transform};
    ///
    /// let key = [Selector::bits(&[0b1000_0010, 0b1], 0, &[10], None)?];
    /// let array = Transform::from_shape(&[10])?;
    /// assert_eq!(array.select(&key, Mode::NUMPY)?, array.select_text("[1, 7, 8]", Mode::NUMPY)?);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn bits(
        bytes: &'a [u8],
        first: i64,
        shape: &[i64],
        strides: Option<&[i64]>,
    ) -> Result<Self> {
        IndexView::of_bits(bytes, first, shape, strides).map(|view| Self(Kind::Array(view)))
    }
}

impl From<i64> for Selector<'_> {
    fn from(index: i64) -> Self {
        Self::index(index)
    }
}

impl From<Range<i64>> for Selector<'_> {
    fn from(range: Range<i64>) -> Self {
        Self::slice(range.start, range.end, 1)
    }
}

impl From<RangeFrom<i64>> for Selector<'_> {
    fn from(range: RangeFrom<i64>) -> Self {
        Self::slice(range.start, None, 1)
    }
}

impl From<RangeTo<i64>> for Selector<'_> {
    fn from(range: RangeTo<i64>) -> Self {
        Self::slice(None, range.end, 1)
    }
}

impl From<RangeFull> for Selector<'_> {
    fn from(_: RangeFull) -> Self {
        Self::slice(None, None, 1)
    }
}

/// How index arrays combine, and whether indices are positions or literal coordinates.
///
/// ```
/// use zarrplan::{Mode, Transform};
///
/// let array = Transform::from_shape(&[5, 6, 7])?;
/// let shape = |mode| array.select_text(":, [1, 2], [3, 4]", mode).map(|t| t.domain().clone());
/// assert_eq!(shape(Mode::NUMPY)?.shape(), [5, 2]);
/// assert_eq!(shape(Mode::OUTER)?.shape(), [5, 2, 2]);
/// assert_eq!(shape(Mode::VECTORIZED)?.shape(), [2, 5]);
/// assert_eq!(array.select_text("2:4", Mode::NUMPY.literal())?.domain().origin(), [2, 0, 0]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub(super) arrays: Arrays,
    pub(super) literal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Arrays {
    Numpy,
    Outer,
    Vectorized,
}

impl Mode {
    /// Exactly as `a[...]` in NumPy.
    pub const NUMPY: Self = Self { arrays: Arrays::Numpy, literal: false };
    /// Each selector on its own, as in `oindex`, Julia and R.
    pub const OUTER: Self = Self { arrays: Arrays::Outer, literal: false };
    /// All arrays broadcast together and their axes come first, as in TensorStore's `vindex`.
    pub const VECTORIZED: Self = Self { arrays: Arrays::Vectorized, literal: false };

    /// Takes indices as TensorStore's coordinates rather than NumPy's positions: nothing wraps or
    /// is clamped, and a sliced axis starts at `start / step` rather than at zero.
    #[must_use]
    pub const fn literal(self) -> Self {
        Self { literal: true, ..self }
    }
}

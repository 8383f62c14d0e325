//! Selections. Each is lowered to a transform into the selected domain, and composed with it.

mod arrays;
mod basic;
mod blocks;
mod discover;
mod lower;
mod range;
mod selector;
mod text;

pub(crate) use basic::Basic;
pub(crate) use range::{Slice, Sliced, check_hyperslab_axis};
pub(crate) use selector::{Kind, RangeList};
pub use selector::{Mode, Selector};

use self::blocks::Blocks;
use crate::check;
use crate::error::{Result, error};
use crate::kernel::{Dims, dims_from_fn};
use crate::transform::{Domain, Map, Transform};

/// One selector for each axis of the highest rank, as many new axes, and an ellipsis.
const MAX_SELECTORS: usize = 2 * check::MAX_RANK + 1;

pub(crate) fn check_selector_count(count: usize) -> Result<()> {
    if count > MAX_SELECTORS {
        return Err(error!(
            ShapeMismatch,
            "too many selectors: no rank takes over {MAX_SELECTORS}"
        ));
    }
    Ok(())
}

impl Transform {
    /// Selects from the request. Selectors consume its axes from the left, and the rest are whole.
    ///
    /// A bad index is `OutOfBounds`. Too many selectors, arrays that do not broadcast and a mask of
    /// the wrong shape are `ShapeMismatch`. A step of 0 and a second ellipsis are `InvalidArgument`.
    pub fn select(&self, selectors: &[Selector<'_>], mode: Mode) -> Result<Self> {
        let basic = |i: usize| match selectors[i].0 {
            Kind::Index(index) => Some(Basic::Index(index)),
            Kind::Slice(slice) => Some(Basic::Slice(slice)),
            _ => None,
        };
        if self.is_basic(selectors.len(), basic) {
            return self.select_basic(selectors.len(), basic, mode);
        }
        check_selector_count(selectors.len())?;
        let lowered = lower::lower(self.domain(), selectors, mode)?;
        self.compose_valid(|| lowered)
    }

    /// [`Transform::select`], spelled as in Python: `"10:50, ::-3, [4, 1, 7], ..., None"`.
    /// A list of slices, `[0:10, 50:60]`, is [`Selector::ranges`].
    /// Empty text selects everything. Malformed text is `Parse`, and more than 16 MiB is `Limit`.
    pub fn select_text(&self, text: &str, mode: Mode) -> Result<Self> {
        let items = text::parse(text)?;
        self.select(&items.iter().map(text::Item::selector).collect::<Vec<_>>(), mode)
    }

    /// A hyperslab: cell `i` of axis `a` is the coordinate `start[a] + i * step[a]`, for `i` below
    /// `count[a]`. A step may be negative or 0, and `None` means ones. Nothing wraps or is clamped,
    /// an axis of count 0 accepts any start, and the result's origin is zero.
    #[inline(always)]
    pub fn slice(&self, start: &[i64], count: &[i64], step: Option<&[i64]>) -> Result<Self> {
        let (origin, shape) = (self.domain().origin(), self.domain().shape());
        check_hyperslab_ranks(shape.len(), start, count, step)?;
        let (rank, step) = (count.len(), step.unwrap_or(&[1; check::MAX_RANK]));
        let (origin, start, step) = (&origin[..rank], &start[..rank], &step[..rank]);
        for axis in 0..rank {
            let valid = origin[axis]..origin[axis] + shape[axis];
            if let Err(error) =
                check_hyperslab_axis(axis, start[axis], count[axis], step[axis], valid)
            {
                // A fault in the counts themselves is named first.
                return Domain::from_shape(count).and(Err(error));
            }
        }
        self.compose_valid(
            #[inline(always)]
            || {
                let map = {
                    #[inline(always)]
                    |axis| Map::Affine { axis, offset: start[axis], stride: step[axis] }
                };
                let maps = dims_from_fn(rank, || Map::Constant(0), map);
                Self::from_normal_maps(Domain::from_checked_shape(count), maps)
            },
        )
    }

    /// HDF5's hyperslab: cell `i * block[a] + j` of axis `a` is the coordinate
    /// `start[a] + i * step[a] + j`, for `i` below `count[a]` and `j` below `block[a]`. `None` means
    /// ones. Steps are as for [`Transform::slice`], so blocks may overlap. They are never expanded.
    ///
    /// ```
    /// use zarrplan::{Mode, Transform};
    ///
    /// let array = Transform::from_shape(&[100])?;
    /// let blocks = array.blocks(&[5], &[3], Some(&[10]), Some(&[2]))?;
    /// assert_eq!(blocks, array.select_text("[5:7, 15:17, 25:27]", Mode::NUMPY)?);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn blocks(
        &self,
        start: &[i64],
        count: &[i64],
        step: Option<&[i64]>,
        block: Option<&[i64]>,
    ) -> Result<Self> {
        let Some(block) = block else { return self.slice(start, count, step) };
        let rank = self.request_rank();
        check_hyperslab_ranks(rank, start, count, step)?;
        check::same_rank("the hyperslab's block", block.len(), rank)?;
        let along = |a: usize| {
            let step = step.map_or(1, |step| step[a]);
            Blocks { start: start[a], count: count[a], step, size: block[a] }
        };
        let extents = (0..rank).map(|a| along(a).extent(a, self.domain().coordinates(a)));
        let shape = extents.collect::<Result<Dims<_>>>()?;
        let maps = (0..rank).map(|a| along(a).map(a, &shape)).collect::<Result<Dims<_>>>()?;
        self.compose_valid(|| Self::from_normal_maps(Domain::from_checked_shape(&shape), maps))
    }
}

#[inline(always)]
pub(crate) fn check_hyperslab_ranks(
    rank: usize,
    start: &[i64],
    count: &[i64],
    step: Option<&[i64]>,
) -> Result<()> {
    check::same_rank("the hyperslab's start", start.len(), rank)?;
    check::same_rank("the hyperslab's count", count.len(), rank)?;
    check::same_rank("the hyperslab's step", step.map_or(rank, <[i64]>::len), rank)
}

//! Targets: selections, and where their cells lie in the request buffer.
//!
//! A box is kept as one [`Line`] for each storage axis, so that thousands of them are cheap. Any
//! other selection is a partition.

use smallvec::SmallVec;

use super::line::Line;
use super::side::for_each_side;
use crate::check;
use crate::copy::RequestLayout;
use crate::error::{Result, error};
use crate::grid::Grid;
use crate::kernel::{Dims, memory};
use crate::partition::Partition;
use crate::transform::Transform;

/// One selection of an array, and where its cells lie in the request buffer.
///
/// ```
/// use zarrplan::{Mode, Transform, transfer::Target};
///
/// // Two tiles of bytes, side by side in a picture of 8 x 16.
/// let array = Transform::from_shape(&[100, 100])?;
/// let left = array.select_text(":8, :8", Mode::NUMPY)?;
/// let right = array.select_text("50:58, -8:", Mode::NUMPY)?;
/// let targets = [Target::new(&left).strides(&[16, 1]), Target::new(&right).strides(&[16, 1]).at(8)];
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Target<'a> {
    pub(crate) transform: &'a Transform,
    pub(crate) offset: i64,
    pub(crate) strides: Option<&'a [i64]>,
}

impl<'a> Target<'a> {
    /// The selection's cells in C order, from the start of the buffer.
    pub fn new(transform: &'a Transform) -> Self {
        Self { transform, offset: 0, strides: None }
    }

    /// The bytes from the start of the buffer to position `(0, ..., 0)`.
    pub fn at(self, offset: usize) -> Self {
        Self { offset: offset.try_into().unwrap_or(i64::MAX), ..self }
    }

    /// Strides in bytes, by request axis, of any sign. Zeros broadcast a value in a write.
    pub fn strides(self, strides: &'a [i64]) -> Self {
        Self { strides: Some(strides), ..self }
    }

    #[inline(always)]
    pub(super) fn layout(&self, item_size: usize) -> Result<RequestLayout> {
        RequestLayout::new(self.transform.domain().shape(), item_size as i64, self.strides)
    }

    /// One past the last byte of a target that has cells.
    #[inline(always)]
    pub(super) fn end(&self, layout: &RequestLayout) -> Result<usize> {
        let (offset, needed) = (self.offset, layout.start);
        if offset < needed {
            return Err(error!(
                InvalidArgument,
                "a target's offset is {offset}, but must be at least {needed} for its strides"
            ));
        }
        let end = (offset - needed).checked_add(layout.size as i64);
        let end = end.and_then(|end| isize::try_from(end).ok());
        Ok(end.ok_or_else(|| error!(Overflow, "the request's size in bytes overflows"))? as usize)
    }
}

/// A target that has cells, as a transfer keeps it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    /// Of position zero, or of a box's lowest cell in storage.
    pub offset: i64,
    first_line: usize,
    first_stride: usize,
    stride_count: usize,
}

#[derive(Debug, Default)]
pub(super) struct Targets {
    pub placed: SmallVec<[Placed; 1]>,
    lines: Dims<Line>,
    strides: Dims<i64>,
    pub request_size: usize,
}

impl Targets {
    #[inline(always)]
    pub fn reserve(&mut self, count: usize, rank: usize) -> Result<()> {
        memory::grow_small(&mut self.placed, count)?;
        memory::grow_small(&mut self.lines, count.saturating_mul(rank))?;
        memory::grow_small(&mut self.strides, count.saturating_mul(rank))
    }

    /// A box's lines, by storage axis.
    #[inline(always)]
    pub fn lines(&self, target: &Placed) -> &[Line] {
        &self.lines[target.first_line..][..target.stride_count]
    }

    /// The request's strides: by storage axis for a box, and otherwise by request axis.
    #[inline(always)]
    pub fn strides(&self, target: &Placed) -> &[i64] {
        &self.strides[target.first_stride..][..target.stride_count]
    }

    /// Checks a target, and keeps it as a box or as the partition that it gives, unless it is empty.
    #[inline(always)]
    pub fn add(
        &mut self,
        target: Target,
        grid: &Grid,
        item_size: usize,
        is_read: bool,
    ) -> Result<Option<Box<Partition>>> {
        let Target { transform, offset, .. } = target;
        check::same_rank("a target's storage", transform.storage_rank(), grid.rank())?;
        let layout = target.layout(item_size)?;
        if layout.size == 0 {
            return Ok(None);
        }
        if is_read {
            layout.check_writable()?;
        }
        self.request_size = self.request_size.max(target.end(&layout)?);

        self.reserve(1, grid.rank())?;
        let (first_line, first_stride) = (self.lines.len(), self.strides.len());
        let placed =
            |offset, stride_count| Placed { offset, first_line, first_stride, stride_count };
        if let Some(lowest) = self.add_box(transform, grid, &layout.strides) {
            self.placed.push(placed(offset + lowest, grid.rank()));
            return Ok(None);
        }
        self.lines.truncate(first_line);
        self.strides.truncate(first_stride);
        memory::grow_small(&mut self.strides, layout.strides.len())?;
        self.strides.extend_from_slice(&layout.strides);
        self.placed.push(placed(offset, layout.strides.len()));
        Partition::new(transform, grid).map(|partition| Some(Box::new(partition)))
    }

    /// If the transform is a box of distinct cells inside the grid, gives the request offset of its
    /// lowest cell in storage. The resolver takes any other, and names its faults.
    #[inline(always)]
    fn add_box(&mut self, transform: &Transform, grid: &Grid, strides: &[i64]) -> Option<i64> {
        let mut lowest = 0;
        let unread = for_each_side(transform, strides, &mut lowest, |axis, side| {
            let (side, axis) = (side?, &grid.axes()[axis]);
            (side.lies_in(axis.coordinates()) && Line::allows(axis, side.step)).then(|| {
                self.lines.push(Line::new(axis, side.lowest, side.step, side.count));
                self.strides.push(side.stride);
            })
        })?;
        (unread == 0).then_some(lowest)
    }
}

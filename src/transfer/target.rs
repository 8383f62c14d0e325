//! Targets: selections, and where their cells lie in the request buffer.
//!
//! A box is kept as one [`Line`] for each storage axis, so that thousands of them are cheap. Any
//! other selection is a partition.

use smallvec::SmallVec;

use crate::check;
use crate::copy::RequestLayout;
use crate::error::{Result, error};
use crate::grid::{Axis, AxisChunk, Grid};
use crate::kernel::{Dims, memory};
use crate::partition::{Partition, Progression, StridedTable};
use crate::transform::{Map, Transform};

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
    fn end(&self, layout: &RequestLayout) -> Result<usize> {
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

/// A box's distinct cells on one storage axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    first_cell: i64,
    stride: i64,
    count: i64,
}

impl Line {
    #[inline(always)]
    fn cells(self) -> Progression {
        let Self { first_cell, stride, count } = self;
        Progression { first_cell, stride, first_position: 0, count }
    }

    /// The cells in a chunk that has some, in its own coordinates.
    #[inline(always)]
    pub fn within(self, chunk: AxisChunk) -> Progression {
        self.cells().within(chunk)
    }

    /// The touched chunks of `axis`, in all or in one shard.
    #[inline(always)]
    pub fn chunks(self, axis: &Axis, shard: Option<AxisChunk>) -> StridedTable {
        let Some(shard) = shard else { return StridedTable::new(axis, self.cells()) };
        let cells = self.within(shard);
        StridedTable::new(axis, Progression { first_cell: shard.start + cells.first_cell, ..cells })
    }
}

/// A target that has cells, as a transfer keeps it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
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

    /// Checks a target, and keeps it unless it is empty. One that is not a box gives its partition.
    #[inline(always)]
    pub fn add(
        &mut self,
        target: Target,
        grid: &Grid,
        item_size: usize,
        is_read: bool,
    ) -> Result<Added> {
        let transform = target.transform;
        check::same_rank("a target's storage", transform.storage_rank(), grid.rank())?;
        let layout = target.layout(item_size)?;
        if transform.domain().is_empty() {
            return Ok(Added::Nothing);
        }
        if is_read {
            layout.check_writable()?;
        }
        self.request_size = self.request_size.max(target.end(&layout)?);

        let (first_line, first_stride) = (self.lines.len(), self.strides.len());
        memory::grow_small(&mut self.strides, grid.rank().max(layout.strides.len()))?;
        let added = if self.add_box(transform, grid, &layout.strides) {
            Added::Box
        } else {
            self.lines.truncate(first_line);
            self.strides.truncate(first_stride);
            self.strides.extend_from_slice(&layout.strides);
            Added::Other(Box::new(Partition::new(transform, grid)?))
        };
        let stride_count = self.strides.len() - first_stride;
        self.placed.push(Placed { offset: target.offset, first_line, first_stride, stride_count });
        Ok(added)
    }

    /// Whether the transform is a box inside the grid, whose chunks follow one rule on each axis.
    /// The resolver takes any other, and names its faults.
    #[inline(always)]
    fn add_box(&mut self, transform: &Transform, grid: &Grid, strides: &[i64]) -> bool {
        let (origin, shape) = (transform.domain().origin(), transform.domain().shape());
        let mut unread = shape.iter().rev().fold(0u64, |set, &n| set << 1 | u64::from(n > 1));
        for (map, storage) in transform.maps().iter().zip(grid.axes()) {
            let (mut line, mut request_stride) = (Line { first_cell: 0, stride: 1, count: 1 }, 0);
            match *map {
                Map::Constant(cell) => line.first_cell = cell,
                Map::Affine { axis, offset, stride } => {
                    line.first_cell = offset.wrapping_add(stride.wrapping_mul(origin[axis]));
                    if shape[axis] > 1 {
                        if stride == 0 || unread >> axis & 1 == 0 {
                            return false;
                        }
                        unread ^= 1 << axis;
                        (line.stride, line.count, request_stride) =
                            (stride, shape[axis], strides[axis]);
                    }
                }
                Map::Array { .. } => return false,
            }
            let last_cell = line.first_cell.wrapping_add(line.stride.wrapping_mul(line.count - 1));
            let (valid, (smallest, largest)) = (storage.coordinates(), storage.edge_range());
            if !valid.contains(&line.first_cell)
                || !valid.contains(&last_cell)
                || (smallest < line.stride.abs() && line.stride.abs() < largest)
            {
                return false;
            }
            self.lines.push(line);
            self.strides.push(request_stride);
        }
        unread == 0
    }
}

pub(super) enum Added {
    Nothing,
    Box,
    Other(Box<Partition>),
}

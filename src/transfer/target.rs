//! Targets: selections, and where their cells lie in the request buffer.
//!
//! A box is kept as one [`Line`] for each storage axis, so that thousands of them are cheap. Any
//! other selection is a partition, but that a read takes a few points as boxes of one cell.

use smallvec::SmallVec;

use super::line::Line;
use crate::check;
use crate::copy::RequestLayout;
use crate::error::{Result, error};
use crate::grid::{Axis, Grid};
use crate::kernel::{Dims, memory};
use crate::partition::Partition;
use crate::transform::{Map, Transform};

/// Up to this many points cost less as boxes than as a partition.
const FEW_POINTS: i64 = 32;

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

    /// Checks a target, and keeps it as any number of boxes, or else as the partition that it gives.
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
        // A write must know what one target covers, and so keeps it whole.
        if is_read && self.add_points(transform, grid, offset, &layout.strides)? {
            return Ok(None);
        }
        memory::grow_small(&mut self.strides, layout.strides.len())?;
        self.strides.extend_from_slice(&layout.strides);
        self.placed.push(placed(offset, layout.strides.len()));
        Partition::new(transform, grid).map(|partition| Some(Box::new(partition)))
    }

    /// Whether the transform is a short list of cells inside the grid.
    fn add_points(
        &mut self,
        transform: &Transform,
        grid: &Grid,
        offset: i64,
        strides: &[i64],
    ) -> Result<bool> {
        let (maps, domain) = (transform.maps(), transform.domain());
        let (&[count @ ..=FEW_POINTS], &[stride]) = (domain.shape(), strides) else {
            return Ok(false);
        };
        let is_listed = |(map, axis): (&Map, &Axis)| {
            !matches!(map, Map::Affine { .. })
                && map.bounds_within(domain, axis.coordinates()).is_ok()
        };
        if !maps.iter().zip(grid.axes()).all(is_listed) {
            return Ok(false);
        }
        let (count, rank) = (count as usize, maps.len());
        self.reserve(count, rank)?;
        let (first_line, first_stride) = (self.lines.len(), self.strides.len());
        self.lines.resize(first_line + count * rank, Line::default());
        self.strides.resize(first_stride + rank, 0);
        let (lines, mut cells) = (&mut self.lines[first_line..], [0; FEW_POINTS as usize]);
        for (a, (map, axis)) in maps.iter().zip(grid.axes()).enumerate() {
            map.reader(domain, domain.shape(), 0).read(0, &mut cells[..count]);
            (0..count)
                .for_each(|point| lines[point * rank + a] = Line::new(axis, cells[point], 1, 1));
        }
        self.placed.extend((0..count).map(|point| Placed {
            offset: offset + point as i64 * stride,
            first_line: first_line + point * rank,
            first_stride,
            stride_count: rank,
        }));
        Ok(true)
    }

    /// If the transform is a box of distinct cells inside the grid, gives the request offset of its
    /// lowest cell in storage. The resolver takes any other, and names its faults.
    #[inline(always)]
    fn add_box(&mut self, transform: &Transform, grid: &Grid, strides: &[i64]) -> Option<i64> {
        let (origin, shape) = (transform.domain().origin(), transform.domain().shape());
        let mut unread = shape.iter().rev().fold(0u64, |set, &n| set << 1 | u64::from(n > 1));
        let mut lowest = 0;
        for (map, storage) in transform.maps().iter().zip(grid.axes()) {
            let (first, stride, count, mut request_stride) = match *map {
                Map::Constant(cell) => (cell, 1, 1, 0),
                Map::Affine { axis, offset, stride } => {
                    let first = offset.wrapping_add(stride.wrapping_mul(origin[axis]));
                    match shape[axis] {
                        1 => (first, 1, 1, 0),
                        _ if stride == 0 || unread >> axis & 1 == 0 => return None,
                        count => {
                            unread ^= 1 << axis;
                            (first, stride, count, strides[axis])
                        }
                    }
                }
                Map::Array { .. } => return None,
            };
            let (last, valid) =
                (first.wrapping_add(stride.wrapping_mul(count - 1)), storage.coordinates());
            if !valid.contains(&first)
                || !valid.contains(&last)
                || !Line::allows(storage, stride.abs())
            {
                return None;
            }
            if stride < 0 {
                lowest += (count - 1) * request_stride;
                request_stride = -request_stride;
            }
            self.lines.push(Line::new(storage, first.min(last), stride.abs(), count));
            self.strides.push(request_stride);
        }
        (unread == 0).then_some(lowest)
    }
}

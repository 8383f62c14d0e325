//! Targets: selections, and where their cells lie in the request buffer.
//!
//! A box is kept as a [`BoxAxis`] for each storage axis. Small boxes and short lists may become
//! patches, and any other selection becomes a partition.

use std::cell::OnceCell;

use super::patches::{PatchCutter, Patching};
use super::touched::{Member, Tables, Touched};
use crate::check;
use crate::copy::{BoxAxis, Hyperslab, RequestLayout};
use crate::error::{Result, error};
use crate::grid::Grid;
use crate::kernel::{Dims, shortcuts_are_on};
use crate::partition::Partition;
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

/// All that decides how a target is kept.
pub(super) struct TargetRules<'a> {
    pub grid: &'a Grid,
    /// The axes of a chunk from slowest to fastest, unless the grid is of shards.
    pub order: Option<&'a [usize]>,
    pub item_size: i64,
    pub request_item_size: usize,
    pub is_read: bool,
    pub patching: Patching,
    /// What [`chunk_number_strides`](super::touched::chunk_number_strides) gives, once a patch needs it.
    pub numbering: OnceCell<Option<Dims<i64>>>,
}

impl Touched {
    /// Checks a target, and adds it unless it is empty. Gives the size of request that it needs.
    #[inline(always)]
    pub fn add_target(&mut self, target: Target, rules: &TargetRules) -> Result<usize> {
        let (Target { transform, offset, .. }, grid) = (target, rules.grid);
        check::same_rank("a target's storage", transform.storage_rank(), grid.rank())?;
        let layout = target.layout(rules.request_item_size)?;
        if layout.size == 0 {
            return Ok(0);
        }
        if rules.is_read {
            layout.check_writable()?;
        }
        let end = target.end(&layout)?;
        self.reserve(1, grid.rank())?;
        let (first_axis, mut lowest) = (self.box_axes.len(), offset);
        let mut unread = self.add_box_axes(transform, grid, &layout.strides, &mut lowest);
        if let (Some(_), Some(order)) = (unread, rules.order) {
            let axes = &mut self.box_axes[first_axis..];
            unread =
                BoxAxis::set_chunk_strides(axes, grid.axes(), order, rules.item_size).and(unread);
        }
        let cells =
            Hyperslab { axes: &self.box_axes[first_axis..], grid: grid.axes(), offset: lowest };
        let mut cutter = PatchCutter { rules, cells, members: &mut self.members };
        let is_added = match unread.filter(|_| shortcuts_are_on()) {
            Some((0, false)) => {
                if rules.patching != Patching::BoxesAndLists || !cutter.add_box()? {
                    self.members.push(Member::Box { first_axis, offset: lowest });
                    return Ok(end);
                }
                true
            }
            Some((unread, true))
                if rules.patching != Patching::None && unread.is_power_of_two() =>
            {
                let along = unread.trailing_zeros() as usize;
                cutter.add_list(transform, along, layout.strides[along])?
            }
            _ => false,
        };
        self.box_axes.truncate(first_axis);
        if !is_added {
            // The resolver takes any selection, and names its faults.
            let partition = Partition::new(transform, grid)?;
            self.members.push(Member::Tables(Box::new(Tables {
                partition,
                offset,
                strides: layout.strides,
            })));
        }
        Ok(end)
    }

    /// Adds a [`BoxAxis`] for each map, with the coordinate 0 for an array. Gives, as bits, the request
    /// axes of several cells that no slice reads, and whether there is an array. It is `None` if two
    /// slices read one axis, or a [`BoxAxis`] refuses its cells.
    #[inline(always)]
    fn add_box_axes(
        &mut self,
        transform: &Transform,
        grid: &Grid,
        strides: &[i64],
        lowest: &mut i64,
    ) -> Option<(u64, bool)> {
        let (origin, shape) = (transform.domain().origin(), transform.domain().shape());
        let mut unread = shape.iter().rev().fold(0u64, |set, &n| set << 1 | u64::from(n > 1));
        let mut has_arrays = false;
        for (map, own) in transform.maps().iter().zip(grid.axes()) {
            let (cells, request_stride) = match *map {
                Map::Constant(cell) => ([cell, 1, 1], 0),
                Map::Affine { axis, offset, stride } => {
                    (shape[axis] == 1 || unread >> axis & 1 == 1).then_some(())?;
                    unread &= !(1 << axis);
                    let first = offset.wrapping_add(stride.wrapping_mul(origin[axis]));
                    ([first, stride, shape[axis]], strides[axis])
                }
                Map::Array { .. } => {
                    has_arrays = true;
                    ([0, 1, 1], 0)
                }
            };
            self.box_axes.push(BoxAxis::new(own, cells, request_stride, lowest)?);
        }
        Some((unread, has_arrays))
    }
}

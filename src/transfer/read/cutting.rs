//! Cutting the targets of a read into patches, where they leave a chunk.
//!
//! A target is one box, or else a box for each entry of its ranges or its short lists.

use super::patches::{NumberedPatch, PatchList};
use crate::copy::{Offsets, Patch, PerAxis};
use crate::error::{Error, Result};
use crate::kernel::memory;
use crate::transfer::Target;
use crate::transfer::plan::Plan;
use crate::transfer::side::{Side, for_each_side};
use crate::transform::{AxisSet, IndexArray, Map, Transform};
use crate::zarr::PlainAxis;

/// The most patches of each box, and of all of them where that is more. So listing them stays in
/// proportion to the selection.
const EACH: i64 = 16;
const IN_ALL: i64 = 256;
/// More points for each chunk that they can touch are grouped faster as a partition.
const POINTS_PER_CHUNK: i64 = 16;
/// So are more points or ranges in all, whose patches would leave the cache.
const ENTRIES: i64 = 1 << 15;

/// Each method gives `None` for what does not suit patches. That includes every fault, which the
/// general way then names, but for memory that runs out.
pub(super) struct PatchCutter<'a> {
    axes: &'a [PlainAxis],
    order: &'a [usize],
    item_size: i64,
    target_count: i64,
    patches: &'a mut PatchList,
    pub out_of_memory: Option<Error>,
}

/// One axis of the box that is being cut.
struct Progress {
    side: Side,
    /// The cells before the current patch, and those in it.
    done: i64,
    taken: i64,
}

/// Where a target's first entry lies in the request, and the bytes from each to the next.
#[derive(Clone, Copy)]
struct Place {
    offset: i64,
    stride: i64,
}

#[derive(Clone, Copy)]
struct ArrayMap<'a> {
    axis: usize,
    array: &'a IndexArray,
    offset: i64,
    scale: i64,
}

impl ArrayMap<'_> {
    #[inline(always)]
    fn cell(&self, value: i64) -> i64 {
        self.offset.wrapping_add(self.scale.wrapping_mul(value))
    }
}

impl<'a> PatchCutter<'a> {
    #[inline(always)]
    pub fn new(plan: &'a Plan, target_count: usize, patches: &'a mut PatchList) -> Option<Self> {
        let (axes, order) =
            (plan.layout.plain_axes().filter(|_| plan.recast.is_none())?, plan.layout.order());
        let target_count = u32::try_from(target_count).ok()?.into();
        let item_size = plan.item_size as i64;
        Some(Self { axes, order, item_size, target_count, patches, out_of_memory: None })
    }

    /// Gives the size of request that the targets need.
    #[inline(always)]
    pub fn add_all<'t>(
        &mut self,
        targets: impl Iterator<Item = Result<Target<'t>>>,
    ) -> Option<usize> {
        self.grow(self.target_count)?;
        let mut size = 0;
        for target in targets {
            size = size.max(self.add(target.ok()?)?);
        }
        Some(size)
    }

    #[inline(always)]
    fn grow(&mut self, more: i64) -> Option<()> {
        let grown = memory::grow_small(self.patches, more as usize);
        grown.map_err(|error| self.out_of_memory = Some(error)).ok()
    }

    #[inline(always)]
    fn add(&mut self, target: Target) -> Option<usize> {
        let Target { transform, mut offset, .. } = target;
        let layout = target.layout(self.item_size as usize).ok()?;
        if transform.storage_rank() != self.axes.len() || layout.size == 0 {
            return None;
        }
        layout.check_writable().ok()?;
        let (end, strides) = (target.end(&layout).ok()?, layout.strides.as_slice());
        let (mut sides, mut has_arrays) = (PerAxis::new(), false);
        let unread = for_each_side(transform, strides, &mut offset, |axis, side| {
            has_arrays |= side.is_none();
            let side = side.unwrap_or(Side::cell(0));
            side.lies_in(0..self.axes[axis].extent)
                .then(|| sides.push(Progress { side, done: 0, taken: 0 }))
        })?;
        match unread {
            0 if !has_arrays => self.cut(&mut sides, offset, self.target_count, true)?,
            _ if has_arrays && unread.is_power_of_two() => {
                let along = unread.trailing_zeros() as usize;
                self.add_entries(
                    transform,
                    along,
                    &mut sides,
                    Place { offset, stride: strides[along] },
                )?;
            }
            _ => return None,
        }
        Some(end)
    }

    /// For arrays that vary `along` one request axis. Their patches must be single spans: others are
    /// copied faster with the entries as an inner loop.
    #[inline(never)]
    fn add_entries(
        &mut self,
        transform: &Transform,
        along: usize,
        sides: &mut [Progress],
        place: Place,
    ) -> Option<()> {
        let mut arrays = PerAxis::new();
        for (axis, map) in transform.maps().iter().enumerate() {
            if let &Map::Array { ref array, offset, stride: scale } = map {
                (map.request_axes() == AxisSet::only(along)).then_some(())?;
                arrays.push(ArrayMap { axis, array, offset, scale });
            }
        }
        match arrays[..] {
            [only] if only.array.ranges().is_some() => self.add_ranges(only, sides, place),
            _ => self.add_points(&arrays, transform.domain().shape()[along], sides, place),
        }
    }

    fn add_ranges(&mut self, map: ArrayMap, sides: &mut [Progress], place: Place) -> Option<()> {
        let (ranges, Place { mut offset, stride }) = (map.array.ranges()?, place);
        let step = map.scale.checked_mul(ranges.step())?;
        let boxes = self.make_room(ranges.count() as i64)?;
        for range in ranges.iter() {
            let mut lowest = offset;
            let side = Side::new(map.cell(range.first), step, range.count, stride, &mut lowest);
            sides[map.axis].side = side.lies_in(0..self.axes[map.axis].extent).then_some(side)?;
            self.cut(sides, lowest, boxes, false)?;
            offset = offset.wrapping_add(range.count.wrapping_mul(stride));
        }
        Some(())
    }

    /// Each point moves the patch that the other sides make, if they make just one.
    fn add_points(
        &mut self,
        maps: &[ArrayMap],
        count: i64,
        sides: &mut [Progress],
        place: Place,
    ) -> Option<()> {
        let most =
            maps.iter().map(|map| &self.axes[map.axis]).fold(POINTS_PER_CHUNK, |most, axis| {
                most.saturating_mul(axis.chunk_size.divide(axis.extent - 1).0 + 1)
            });
        let before = (count <= most).then_some(self.patches.len())?;
        let boxes = self.make_room(count)?;
        self.cut(sides, place.offset, boxes, false)?;
        let &[first] = &self.patches[before..] else { return None };
        self.patches.extend((1..count).map(|point| {
            let mut each = first;
            each.patch.shift(Offsets { chunk: 0, request: point * place.stride });
            each
        }));
        for map in maps {
            let ((values, low), axis) = (map.array.narrow()?, self.axes[map.axis]);
            let (valid, stride) = (0..axis.extent, axis.cell_stride * self.item_size);
            for (each, &value) in self.patches[before..].iter_mut().zip(values) {
                let cell = map.cell(low + i64::from(value));
                let (number, local) =
                    axis.chunk_size.divide(valid.contains(&cell).then_some(cell)?);
                each.chunk += number * axis.chunk_stride.get();
                each.patch.shift(Offsets { chunk: local * stride, request: 0 });
            }
        }
        Some(())
    }

    /// For the entries of one target. Gives the number of boxes that would be cut if all targets
    /// had as many.
    fn make_room(&mut self, boxes: i64) -> Option<i64> {
        self.grow((boxes <= ENTRIES).then_some(boxes)?)?;
        Some(boxes.saturating_mul(self.target_count))
    }

    /// Adds the patches of one of so many `boxes`, in the order of their chunks. Its lowest cell is
    /// at `offset` in the request.
    #[inline(always)]
    fn cut(
        &mut self,
        sides: &mut [Progress],
        offset: i64,
        boxes: i64,
        may_loop: bool,
    ) -> Option<()> {
        let (axes, item_size, mut is_first) = (&self.axes[..sides.len()], self.item_size, true);
        loop {
            let (mut patch, mut chunk, mut is_last) = (Patch::new(item_size, offset), 0, true);
            for &a in self.order.iter().rev() {
                let (Progress { side, done, taken }, axis) = (&mut sides[a], &axes[a]);
                let (number, local) = axis.chunk_size.divide(side.lowest + *done * side.step);
                let (left, stride) = (side.count - *done, axis.cell_stride * item_size);
                chunk += number * axis.chunk_stride.get();
                patch.shift(Offsets { chunk: local * stride, request: *done * side.stride });
                *taken = 1;
                if left > 1 {
                    let room = axis.chunk_size.get() - 1 - local;
                    *taken = left.min(1 + if side.step == 1 { room } else { room / side.step });
                    is_last &= *taken == left;
                    if *taken > 1 {
                        patch.repeat(
                            *taken,
                            Offsets { chunk: side.step * stride, request: side.stride },
                        )?;
                    }
                }
            }
            if is_first && !is_last {
                self.make_room_for_box(sides, boxes)?;
            }
            (may_loop || patch.is_one_span()).then_some(())?;
            self.grow(1)?;
            self.patches.push(NumberedPatch { chunk, patch });
            if is_first && is_last {
                return Some(());
            }
            is_first = false;
            let goes_on = |Progress { side, done, taken }: &mut Progress| {
                *done = if *done + *taken < side.count { *done + *taken } else { 0 };
                *done > 0
            };
            if !sides.iter_mut().rev().any(goes_on) {
                return Some(());
            }
        }
    }

    fn make_room_for_box(&mut self, sides: &[Progress], boxes: i64) -> Option<()> {
        let along = |(Progress { side, .. }, axis): (&Progress, &PlainAxis)| {
            let [first, last] = [side.lowest, side.highest()].map(|x| axis.chunk_size.divide(x).0);
            side.count.min(last - first + 1)
        };
        // No more than the array's chunks, which can be numbered.
        let count: i64 = sides.iter().zip(self.axes).map(along).product();
        (count <= EACH || count.saturating_mul(boxes) <= IN_ALL).then_some(())?;
        self.grow(count)
    }
}

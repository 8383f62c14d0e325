//! Cutting a read's small boxes, and its short lists of points, rows or ranges, into patches.
//!
//! A table costs a few thousand instructions for each chunk that it touches, and a box a few hundred,
//! which is most of the time where they have only a few cells there. Take the rows `[9, 2]` of bytes in
//! chunks of 4 x 64. They are two patches of 64 bytes: from offset 64 of chunk 2, and 128 of chunk 0.

use smallvec::SmallVec;

use super::plan::TransferPlan;
use super::target::TargetRules;
use super::touched::{Member, chunk_number_strides};
use crate::copy::{Hyperslab, NO_CHUNK, Nest, Offsets, Patch, PerAxis};
use crate::error::Result;
use crate::kernel::memory;
use crate::transform::{AxisSet, Map, Transform};

/// The most points for each chunk that they can touch, and the most chunks for each range or box.
const EACH: i64 = 16;
/// More entries go faster as a table, since their patches would leave the cache.
const MOST_ENTRIES: i64 = 1 << 15;

/// Which targets may become patches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Patching {
    None,
    Lists,
    BoxesAndLists,
}

impl Patching {
    /// A patch is never cut, and near ones are fetched together wherever they lie. So they are taken only
    /// where that gives the fetches that whole targets would. A lone box has no batch to gain from.
    #[inline(always)]
    pub fn for_read(plan: &TransferPlan, target_count: usize) -> Self {
        let (layout, size) = (&plan.layout, plan.largest_chunk);
        let slab = |&axis: &usize| size / layout.grid().axes()[axis].edge_range().1.max(1);
        if layout.shard_levels() > 0 || plan.recast.is_some() {
            Self::None
        } else if size <= plan.max_gap.min(plan.max_fetch) || layout.has_codecs(0) {
            if target_count > 1 { Self::BoxesAndLists } else { Self::Lists }
        } else if size <= plan.max_fetch && layout.order().first().map(slab) <= Some(plan.max_gap) {
            Self::Lists
        } else {
            Self::None
        }
    }
}

/// Each call says whether the target suits patches, and adds none if it does not.
pub(super) struct PatchCutter<'a> {
    pub rules: &'a TargetRules<'a>,
    /// The target, with the coordinate 0 in place of each index array.
    pub cells: Hyperslab<'a>,
    pub members: &'a mut SmallVec<[Member; 1]>,
}

impl<'a> PatchCutter<'a> {
    #[inline(always)]
    fn numbering(&self) -> Option<&'a [i64]> {
        self.rules.numbering.get_or_init(|| chunk_number_strides(self.rules.grid)).as_deref()
    }

    /// One of the box's rows, and the number of its chunk.
    #[inline(always)]
    fn patch(&self, row: i64, numbering: &[i64]) -> Option<(i64, Patch)> {
        let mut nest = Nest::new(self.rules.item_size, NO_CHUNK, NO_CHUNK, Offsets::default());
        let mut chunk = 0;
        self.cells.add_row(row, &mut nest);
        self.cells.for_each_chunk_number(row, |a, number| chunk += number * numbering[a]);
        Some((chunk, Patch::of_nest(&nest)?))
    }

    #[inline(never)]
    pub fn add_box(&mut self) -> Result<bool> {
        let (Some(count @ ..=EACH), Some(numbering)) = (self.cells.row_count(), self.numbering())
        else {
            return Ok(false);
        };
        let before = self.members.len();
        memory::grow_small(self.members, count as usize)?;
        for row in 0..count {
            let Some((chunk, patch)) = self.patch(row, numbering) else {
                self.members.truncate(before);
                return Ok(false);
            };
            self.members.push(Member::Patch { chunk, patch });
        }
        Ok(true)
    }

    /// For a target whose arrays should all vary `along` one request axis, which has this stride. Each
    /// entry moves the one span that the other axes make.
    #[inline(never)]
    pub fn add_list(&mut self, transform: &Transform, along: usize, stride: i64) -> Result<bool> {
        let (grid, before) = (self.rules.grid, self.members.len());
        let numbering =
            self.numbering().filter(|_| grid.is_regular() && self.cells.row_count() == Some(1));
        let Some(numbering) = numbering else { return Ok(false) };
        let Some(first) = self.patch(0, numbering).filter(|first| first.1.span_count() == 1) else {
            return Ok(false);
        };
        let (mut arrays, mut most) = (PerAxis::new(), EACH);
        for (axis, map) in transform.maps().iter().enumerate() {
            if let Map::Array { .. } = map {
                most = most.saturating_mul(grid.axes()[axis].chunk_count());
                let stride = self.cells.axes[axis].strides.chunk;
                arrays.push(ArrayAxis { map, axis, numbering: numbering[axis], stride });
            }
        }
        let count = transform.domain().shape()[along];
        let is_added = match &arrays[..] {
            _ if arrays.iter().any(|array| array.map.request_axes() != AxisSet::only(along)) => {
                false
            }
            [only] if only.map.ranges().is_some() => self.add_ranges(only, first, stride)?,
            _ => {
                count <= most.min(MOST_ENTRIES) && self.add_points(&arrays, first, count, stride)?
            }
        };
        if !is_added {
            self.members.truncate(before);
        }
        Ok(is_added)
    }

    fn add_points(
        &mut self,
        arrays: &[ArrayAxis],
        (chunk, first): (i64, Patch),
        count: i64,
        stride: i64,
    ) -> Result<bool> {
        let before = self.members.len();
        memory::grow_small(self.members, count as usize)?;
        self.members.extend((0..count).map(|point| {
            let mut patch = first;
            patch.start.request += point * stride;
            Member::Patch { chunk, patch }
        }));
        for &ArrayAxis { map, axis, numbering, stride } in arrays {
            let &Map::Array { ref array, offset, stride: scale } = map else { return Ok(false) };
            let (Some((values, low)), axis) = (array.narrow(), &self.cells.grid[axis]) else {
                return Ok(false);
            };
            for (member, &value) in self.members[before..].iter_mut().zip(values) {
                let cell = offset.wrapping_add(scale.wrapping_mul(low + i64::from(value)));
                let (Member::Patch { chunk, patch }, true) =
                    (member, axis.coordinates().contains(&cell))
                else {
                    return Ok(false);
                };
                let (number, local) = axis.split(cell);
                *chunk += number * numbering;
                patch.start.chunk += local * stride;
            }
        }
        Ok(true)
    }

    /// A range is one span in each of its chunks, if each entry's bytes follow the last one's.
    fn add_ranges(
        &mut self,
        array: &ArrayAxis,
        (chunk, mut first): (i64, Patch),
        stride: i64,
    ) -> Result<bool> {
        let ((offset, scale), axis) = (array.map.offset_and_stride(), &self.cells.grid[array.axis]);
        let Some(ranges) = array.map.ranges() else { return Ok(false) };
        let (count, edge) = (ranges.count() as i64, axis.edge_range().0);
        let are_adjacent =
            [scale, ranges.step()] == [1; 2] && [array.stride, stride] == [first.length; 2];
        if !are_adjacent || count > MOST_ENTRIES || ranges.cells() / edge > EACH * count {
            return Ok(false);
        }
        memory::grow_small(self.members, count as usize)?;
        for range in ranges.iter() {
            let (cell, mut left) = (offset.wrapping_add(range.first), range.count);
            if cell < 0 || cell > axis.extent() - left {
                return Ok(false);
            }
            let (mut number, mut local) = axis.split(cell);
            while left > 0 {
                let cells = left.min(edge - local);
                let mut patch = first;
                patch.start.chunk += local * array.stride;
                patch.length *= cells;
                memory::grow_small(self.members, 1)?;
                self.members.push(Member::Patch { chunk: chunk + number * array.numbering, patch });
                first.start.request += patch.length;
                (number, local, left) = (number + 1, 0, left - cells);
            }
        }
        Ok(true)
    }
}

/// A storage axis whose map is an array.
struct ArrayAxis<'a> {
    map: &'a Map,
    axis: usize,
    /// What one chunk along the axis adds to a chunk's number, and one cell to an offset in the chunk.
    numbering: i64,
    stride: i64,
}

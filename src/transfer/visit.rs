//! One touched chunk, and each target's share of it.

use std::ops::Range;
use std::sync::Arc;

use super::plan::Plan;
use super::target::{Line, Placed};
use super::touched::{Member, Touched};
use crate::copy::{Nest, Offsets, PerAxis, chunk_strides};
use crate::error::Result;
use crate::grid::{AxisChunk, Grid, product};
use crate::partition::{Coverage, Partition};
use crate::zarr::ShardIndex;

pub(super) struct Visit<'a> {
    pub plan: &'a Plan,
    touched: &'a Touched,
    /// Among the touched chunks.
    pub number: i64,
    grid: &'a Grid,
    numbers: PerAxis<i64>,
}

/// One target's cells in a chunk.
#[derive(Clone, Copy)]
pub(super) struct Share<'a> {
    target: &'a Placed,
    pub cells: Cells<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Cells<'a> {
    Box(&'a [Line]),
    Row(&'a Partition, i64),
}

/// The cells of a share that lie in some slabs of one axis.
#[derive(Clone, Debug)]
pub(super) enum Band {
    Whole,
    OfBox {
        axis: usize,
        slabs: Range<i64>,
    },
    /// A row of the share's own row, subdivided along that axis alone.
    OfRow {
        bands: Arc<Partition>,
        row: i64,
    },
}

impl<'a> Visit<'a> {
    /// For a `number` below the count of `touched`.
    #[inline(always)]
    pub fn new(plan: &'a Plan, touched: &'a Touched, number: i64) -> Self {
        let grid = plan.layout.grid_at(touched.level);
        let mut visit = Self { plan, touched, number, grid, numbers: PerAxis::new() };
        grid.axes().iter().for_each(|_| visit.numbers.push(0));
        touched.locate(touched.share(number, 0), grid, &plan.targets, &mut visit.numbers);
        visit
    }

    #[inline(always)]
    pub fn level(&self) -> usize {
        self.touched.level
    }

    #[inline(always)]
    pub fn is_shard(&self) -> bool {
        self.level() < self.plan.layout.shard_levels()
    }

    #[inline(always)]
    pub fn has_codecs(&self) -> bool {
        self.plan.layout.has_codecs(self.level())
    }

    /// The chunk's numbers in its level's grid over the whole array.
    #[inline(always)]
    pub fn numbers(&self) -> &[i64] {
        &self.numbers
    }

    #[inline(always)]
    pub fn chunk(&self, axis: usize) -> AxisChunk {
        self.grid.axes()[axis].known_chunk(self.numbers[axis])
    }

    #[inline(always)]
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = AxisChunk> {
        (0..self.numbers.len()).map(|axis| self.chunk(axis))
    }

    /// The bytes of all its cells, padding included, saturated.
    #[inline]
    pub fn decoded_size(&self) -> i64 {
        let extents = self.chunks().map(|chunk| chunk.codec_size);
        extents.fold(self.plan.item_size as i64, i64::saturating_mul)
    }

    /// Finds the strides of an innermost chunk, and returns its size.
    #[inline(always)]
    pub fn strides(&self, strides: &mut PerAxis<i64>) -> Result<i64> {
        let (order, extent) = (self.plan.layout.order(), |axis| self.chunk(axis).codec_size);
        Ok(chunk_strides(order, self.plan.item_size as i64, extent, strides)? as i64)
    }

    #[inline(always)]
    pub fn share_count(&self) -> usize {
        self.touched.share_count(self.number)
    }

    #[inline(always)]
    pub fn share(&self, share: usize) -> Share<'a> {
        let (member, row) = self.touched.share(self.number, share);
        let target = &self.plan.targets.placed[member.target];
        let cells = match &member.partition {
            Some(partition) => Cells::Row(partition, row),
            None => Cells::Box(self.plan.targets.lines(target)),
        };
        Share { target, cells }
    }

    /// In the order of their targets.
    #[inline(always)]
    pub fn shares(&self) -> impl Iterator<Item = Share<'a>> {
        (0..self.share_count()).map(|share| self.share(share))
    }

    /// Whether one target selects all of the chunk's data.
    pub fn is_covered(&self) -> Result<bool> {
        for share in self.shares() {
            let covers = match share.cells {
                Cells::Row(partition, row) => partition.coverage(row)? != Coverage::Partial,
                Cells::Box(lines) => (lines.iter().zip(self.chunks()))
                    .all(|(line, chunk)| line.within(chunk).count == chunk.data_size),
            };
            if covers {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Hands `take` the loops of a band of a share. Its chunk offsets count from the byte `from`.
    #[inline(always)]
    pub fn with_nest<T>(
        &self,
        share: Share,
        band: &Band,
        (strides, from): (&[i64], i64),
        take: impl FnOnce(&mut Nest) -> T,
    ) -> Result<T> {
        let mut start = Offsets { chunk: -from, request: share.target.offset };
        let row = match (band, share.cells) {
            (Band::OfRow { bands, row }, _) => {
                let row = bands.row(*row)?;
                row.for_each_chunk(|axis, band| start.chunk += band.start * strides[axis]);
                Some(row)
            }
            (_, Cells::Row(partition, row)) => Some(partition.row(row)?),
            (_, Cells::Box(_)) => None,
        };
        let request_strides = self.plan.targets.strides(share.target);
        let mut nest = Nest::new(self.plan.item_size as i64, strides, request_strides, start);
        if let Some(row) = row {
            nest.add_row(row);
        } else if let Cells::Box(lines) = share.cells {
            for (a, (line, mut chunk)) in lines.iter().zip(self.chunks()).enumerate() {
                let mut skipped = 0;
                if let Band::OfBox { axis, slabs } = band
                    && *axis == a
                {
                    (skipped, chunk.data_size) = (slabs.start, slabs.end - slabs.start);
                    chunk.start += skipped;
                }
                let mut cells = line.within(chunk);
                cells.first_cell += skipped;
                nest.add_progression(a, Some(a), cells);
            }
        }
        Ok(take(&mut nest))
    }

    /// This shard's index.
    #[inline]
    pub fn index(&self) -> Result<ShardIndex> {
        self.plan.layout.levels()[self.level()].index(|axis| self.chunk(axis).codec_size)
    }

    /// This chunk's slot in the index of its shard.
    #[inline]
    pub fn slot(&self, index: &ShardIndex) -> usize {
        let term =
            |a: usize| (self.numbers[a] - self.touched.first_chunk(a)) * index.slot_strides[a];
        (0..self.numbers.len()).map(term).sum::<i64>() as usize
    }

    /// The chunks of a deeper level that are touched in this shard.
    pub fn inside(&self, level: usize) -> Result<Touched> {
        let (layout, grid) = (&self.plan.layout, self.plan.layout.grid_at(level));
        let shard = (self.chunks().zip(grid.axes()))
            .map(|(chunk, inner)| AxisChunk { number: inner.find(chunk.start), ..chunk });
        let mut inside = Touched::in_shard(level, shard.collect());
        inside.reserve(self.share_count())?;
        for share in 0..self.share_count() {
            let (member, row) = self.touched.share(self.number, share);
            let subdivide =
                |rows: &Partition| rows.subdivide(row, &layout.levels()[level - 1].inner_shape);
            let partition = member.partition.as_deref().map(subdivide).transpose()?.map(Box::new);
            inside.add(Member { target: member.target, partition });
        }
        inside.complete(grid, &self.plan.targets)?;
        Ok(inside)
    }

    /// Whether every innermost chunk of this shard that holds data is touched.
    pub fn touches_all_inside(&self) -> Result<bool> {
        let level = self.plan.layout.shard_levels();
        let axes = || self.chunks().zip(self.plan.layout.grid_at(level).axes());
        let all = product(axes().map(|(shard, inner)| inner.split(shard.data_size - 1).0 + 1));
        // No list is needed if one box touches them all, or if the boxes together cannot.
        let mut most = 0i64;
        for share in self.shares() {
            let count = match share.cells {
                Cells::Row(..) => None,
                Cells::Box(lines) => product(
                    (lines.iter().zip(axes()))
                        .map(|(line, (shard, inner))| line.chunks(inner, Some(shard)).row_count()),
                ),
            };
            if count.is_some() && count == all {
                return Ok(true);
            }
            most = most.saturating_add(count.unwrap_or(i64::MAX));
        }
        Ok(all.is_some_and(|all| most >= all) && Some(self.inside(level)?.count()) == all)
    }
}

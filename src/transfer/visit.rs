//! One touched chunk, and each target's share of it.

use std::ops::Range;
use std::sync::Arc;

use super::line::Line;
use super::plan::Plan;
use super::target::Placed;
use super::touched::{Member, Touched};
use crate::copy::{Nest, Offsets, PerAxis, chunk_strides};
use crate::error::Result;
use crate::grid::{AxisChunk, product};
use crate::kernel::memory::write;
use crate::partition::{Coverage, Partition};
use crate::zarr::ShardIndex;

pub(super) struct Visit<'a> {
    pub plan: &'a Plan,
    touched: &'a Touched,
    /// Among the touched chunks.
    pub number: i64,
    /// By axis, numbered in its level's grid over the whole array.
    pub chunk: &'a [AxisChunk],
    /// In bytes, by axis. A shard has none.
    pub strides: &'a [i64],
    /// The bytes of all its cells, padding included, saturated.
    pub decoded_size: i64,
}

/// What a visit borrows. It is large, so it stays where it is declared.
#[derive(Default)]
pub(super) struct Room {
    chunk: PerAxis<AxisChunk>,
    strides: PerAxis<i64>,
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
    #[inline]
    pub fn new(plan: &'a Plan, touched: &'a Touched, number: i64, room: &'a mut Room) -> Self {
        let (layout, Room { chunk, strides }) = (&plan.layout, room);
        let (grid, item_size) = (layout.grid_at(touched.level), plan.item_size as i64);
        let unset = AxisChunk { number: 0, start: 0, data_size: 0, codec_size: 0 };
        chunk.clear();
        write::append(chunk, (0..grid.rank()).map(|_| unset));
        let (chunk, axes) = (&mut chunk[..], grid.axes());
        touched.locate(touched.share(number, 0), grid, plan.targets(), |a, number| {
            chunk[a] = axes[a].known_chunk(number);
        });
        let decoded_size = if touched.level == layout.shard_levels() {
            let size = chunk_strides(layout.order(), item_size, |a| chunk[a].codec_size, strides);
            size.expect("the plan checked the largest chunk") as i64
        } else {
            strides.clear();
            chunk.iter().fold(item_size, |size, axis| size.saturating_mul(axis.codec_size))
        };
        Self { plan, touched, number, chunk, strides, decoded_size }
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

    #[inline(always)]
    pub fn is_uncompressed_chunk(&self) -> bool {
        !self.is_shard() && !self.has_codecs()
    }

    #[inline(always)]
    pub fn share_count(&self) -> usize {
        self.touched.share_count(self.number)
    }

    #[inline(always)]
    pub fn share(&self, share: usize) -> Share<'a> {
        let (member, row) = self.touched.share(self.number, share);
        let target = &self.plan.targets().placed[member.target];
        let cells = match &member.partition {
            Some(partition) => Cells::Row(partition, row),
            None => Cells::Box(self.plan.targets().lines(target)),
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
                Cells::Box(lines) => (lines.iter().zip(self.chunk.iter().copied()))
                    .all(|(line, chunk)| line.within(chunk).count == chunk.data_size),
            };
            if covers {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// From the first byte of an innermost chunk that a band of a share wants to the last.
    #[inline(always)]
    pub fn wanted_bytes(&self, share: Share, band: &Band) -> Result<Range<i64>> {
        let (Cells::Box(lines), Band::Whole) = (share.cells, band) else {
            return self.with_nest(share, band, (self.strides, 0), |nest| nest.chunk_bytes());
        };
        let mut bytes = 0..self.plan.item_size as i64;
        for ((line, &chunk), stride) in lines.iter().zip(self.chunk).zip(self.strides) {
            let cells = line.within(chunk);
            let last = cells.first_cell + (cells.count - 1) * cells.stride;
            bytes = bytes.start + cells.first_cell * stride..bytes.end + last * stride;
        }
        Ok(bytes)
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
        if let Band::OfRow { bands, row } = band {
            bands.row(*row)?.for_each_chunk(|axis, band| start.chunk += band.start * strides[axis]);
        }
        let request_strides = self.plan.targets().strides(share.target);
        let mut nest = Nest::new(self.plan.item_size as i64, strides, request_strides, start);
        match (band, share.cells) {
            (Band::OfRow { bands, row }, _) => add_row(&mut nest, bands, *row)?,
            (_, Cells::Row(partition, row)) => add_row(&mut nest, partition, row)?,
            (_, Cells::Box(lines)) => add_box(&mut nest, lines, self.chunk, band),
        }
        Ok(take(&mut nest))
    }

    /// This shard's index.
    #[inline]
    pub fn index(&self) -> Result<ShardIndex> {
        self.plan.layout.levels()[self.level()].index(|axis| self.chunk[axis].codec_size)
    }

    /// This chunk's slot in the index of its shard.
    #[inline]
    pub fn slot(&self, index: &ShardIndex) -> usize {
        let term =
            |a: usize| (self.chunk[a].number - self.touched.first_chunk(a)) * index.slot_strides[a];
        (0..self.chunk.len()).map(term).sum::<i64>() as usize
    }

    /// The chunks of a deeper level that are touched in this shard.
    pub fn inside(&self, level: usize) -> Result<Touched> {
        let (layout, grid) = (&self.plan.layout, self.plan.layout.grid_at(level));
        let shard = (self.chunk.iter().copied().zip(grid.axes()))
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
        inside.complete(grid, self.plan.targets())?;
        Ok(inside)
    }

    /// Whether every innermost chunk of this shard that holds data is touched.
    pub fn touches_all_inside(&self) -> Result<bool> {
        let level = self.plan.layout.shard_levels();
        let axes = || self.chunk.iter().copied().zip(self.plan.layout.grid_at(level).axes());
        let all = product(axes().map(|(shard, inner)| inner.split(shard.data_size - 1).0 + 1));
        // No list is needed if one box touches them all, or if the boxes together cannot.
        let mut most = 0i64;
        for share in self.shares() {
            let count = match share.cells {
                Cells::Row(..) => None,
                Cells::Box(lines) => product(
                    (lines.iter().zip(axes()))
                        .map(|(line, (shard, inner))| line.inside(shard, inner).chunk_count),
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

fn add_row<'a>(nest: &mut Nest<'a>, partition: &'a Partition, row: i64) -> Result<()> {
    partition.row(row).map(|row| nest.add_row(row))
}

#[inline]
fn add_box(nest: &mut Nest, lines: &[Line], chunk: &[AxisChunk], band: &Band) {
    for a in 0..lines.len() {
        let (mut part, mut skipped) = (chunk[a], 0);
        if let Band::OfBox { axis, slabs } = band
            && *axis == a
        {
            (skipped, part.data_size) = (slabs.start, slabs.end - slabs.start);
            part.start += skipped;
        }
        let mut cells = lines[a].within(part);
        cells.first_cell += skipped;
        nest.add_progression(a, Some(a), cells);
    }
}

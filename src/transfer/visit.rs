//! One touched chunk, and the loops of each target's share of it. A visit is only a number: what it
//! knows is worked out when it is asked for, since a small read asks for little.

use std::ops::Range;
use std::sync::Arc;

use super::plan::TransferPlan;
use super::touched::{Share, Tables, Touched};
use crate::copy::{
    InteriorChunk, NO_CHUNK, Nest, Offsets, Patch, PerAxis, Spread, Window, chunk_strides,
};
use crate::error::Result;
use crate::grid::{Axis, AxisChunk, product};
use crate::kernel::Dims;
use crate::partition::{Coverage, Partition};
use crate::zarr::ShardIndex;

pub(super) struct Visit<'a> {
    pub plan: &'a TransferPlan,
    touched: &'a Touched,
    /// The grid of its level, over the whole array.
    grid: &'a [Axis],
    /// Its place among the touched chunks.
    pub number: i64,
}

/// The cells of a share that lie in some slabs of one axis.
#[derive(Clone, Debug)]
pub(super) enum Band {
    Whole,
    /// Some passes of a box's loop along that axis.
    OfBox {
        axis: usize,
        passes: Range<i64>,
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
    pub fn new(plan: &'a TransferPlan, touched: &'a Touched, number: i64) -> Self {
        Self { plan, touched, grid: plan.layout.grid_at(touched.level).axes(), number }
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

    /// Hands `put` each axis, in any order, with the chunk's number in its level's grid.
    #[inline(always)]
    pub fn locate(&self, put: impl FnMut(usize, i64)) {
        self.touched.locate(self.share(0), self.grid, put);
    }

    /// Where the chunk lies on each axis of the whole array.
    pub fn chunk(&self) -> Dims<AxisChunk> {
        let mut chunk = Dims::from_elem(AxisChunk::UNSET, self.grid.len());
        self.locate(|a, number| chunk[a] = self.grid[a].known_chunk(number));
        chunk
    }

    /// The bytes of all its cells, padding included, saturated.
    #[inline(always)]
    pub fn decoded_size(&self) -> i64 {
        self.touched.chunk_size.unwrap_or_else(|| {
            let times = |size: i64, axis: &AxisChunk| size.saturating_mul(axis.codec_size);
            self.chunk().iter().fold(self.plan.item_size as i64, times)
        })
    }

    /// Finds the strides of an innermost chunk.
    pub fn find_strides(&self, strides: &mut PerAxis<i64>) {
        let varying = self.touched.chunk_size.is_none().then(|| self.chunk());
        let extent = |a: usize| {
            varying.as_ref().map_or(self.grid[a].edge_range().0, |chunk| chunk[a].codec_size)
        };
        chunk_strides(self.plan.layout.order(), self.plan.item_size as i64, extent, strides)
            .expect("the plan checked the largest chunk");
    }

    #[inline(always)]
    pub fn share_count(&self) -> usize {
        self.touched.share_count(self.number)
    }

    #[inline(always)]
    pub fn share(&self, share: usize) -> Share<'a> {
        self.touched.share(self.number, share, self.grid)
    }

    /// The shares, in the order of their targets.
    #[inline(always)]
    pub fn shares(&self) -> impl ExactSizeIterator<Item = Share<'a>> {
        (0..self.share_count()).map(
            #[inline(always)]
            |share| self.share(share),
        )
    }

    /// The chunk, if it is in the interior of the only target.
    #[inline(always)]
    pub fn interior(&self) -> Option<InteriorChunk<'a>> {
        self.touched.interior.as_ref()?.chunk(self.number)
    }

    /// The shares, if they are known to be patches.
    #[inline(always)]
    pub fn patches(&self) -> Option<impl ExactSizeIterator<Item = &'a Patch>> {
        self.touched.patches(self.number)
    }

    /// Whether one target selects all of the chunk's data.
    pub fn is_covered(&self) -> Result<bool> {
        if let Some(chunk) = self.interior() {
            return Ok(chunk.interior.is_covered);
        }
        for share in self.shares() {
            let covers = match share {
                Share::Tables(own, row) => own.partition.coverage(row)? != Coverage::Partial,
                Share::Box(cells, row) => cells.covers(row),
                Share::Patch { patch, .. } => patch.length == self.decoded_size(),
            };
            if covers {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The bytes of an innermost chunk from the first that any share wants to the last.
    #[inline(never)]
    pub fn wanted_bytes(&self) -> Result<Window> {
        let mut all = Spread::empty(self.decoded_size());
        if let Some(patches) = self.patches() {
            patches.for_each(|patch| all = all.with(patch.start.chunk).with(patch.last_byte()));
        } else {
            for share in self.shares() {
                let own = self.window(share, &Band::Whole)?;
                if self.share_count() == 1 {
                    return Ok(own);
                }
                all = all.with(own.bytes.start).with(own.bytes.end - 1);
            }
        }
        Ok(Window { bytes: all.low..all.high + 1, is_close: all.is_close(self.plan.max_gap) })
    }

    /// [`Self::wanted_bytes`] for one band of one share.
    #[inline(always)]
    pub fn window(&self, share: Share, band: &Band) -> Result<Window> {
        let (size, max_gap) = (self.decoded_size(), self.plan.max_gap);
        self.with_nest(
            share,
            band,
            Some(0),
            #[inline(always)]
            |nest| Ok(nest.window(size, max_gap)),
        )
    }

    /// Hands `take` the loops of a band of a share. Its chunk offsets count from the byte `from` of an
    /// innermost chunk. Without that they are all 0, as a fill needs them at any level.
    #[inline(always)]
    pub fn with_nest<T>(
        &self,
        share: Share,
        band: &Band,
        from: Option<i64>,
        take: impl FnOnce(&mut Nest) -> Result<T>,
    ) -> Result<T> {
        let (item_size, mut strides) = (self.plan.item_size as i64, PerAxis::new());
        let start = Offsets { chunk: -from.unwrap_or(0), request: 0 };
        let mut nest = Nest::new(item_size, NO_CHUNK, NO_CHUNK, start);
        match share {
            Share::Box(cells, row) => {
                cells.add_row(row, &mut nest);
                if let Band::OfBox { axis, passes } = band {
                    nest.keep_passes(*axis, passes.clone());
                }
            }
            Share::Patch { patch, .. } => patch.add_to(&mut nest),
            Share::Tables(tables, row) => {
                if from.is_some() {
                    self.find_strides(&mut strides);
                    nest.chunk_strides = &strides;
                }
                add_row(&mut nest, tables, row, band)?;
            }
        }
        if from.is_none() {
            nest.stay_in_chunk();
        }
        take(&mut nest)
    }

    /// This shard's index.
    #[inline]
    pub fn index(&self) -> Result<ShardIndex> {
        let chunk = self.chunk();
        self.plan.layout.levels()[self.level()].index(|axis| chunk[axis].codec_size)
    }

    /// This chunk's slot in the index of its shard.
    #[inline]
    pub fn slot(&self, index: &ShardIndex) -> usize {
        let mut slot = 0;
        self.locate(|a, number| {
            slot += (number - self.touched.first_chunk(a)) * index.slot_strides[a]
        });
        slot as usize
    }

    /// The chunks of a deeper level that are touched in this shard.
    pub fn inside(&self, level: usize) -> Result<Touched> {
        Touched::in_shard(&self.chunk(), self.shares(), self.plan, level)
    }

    /// Whether every innermost chunk of this shard that holds data is touched.
    pub fn touches_all_inside(&self) -> Result<bool> {
        let (level, shard) = (self.plan.layout.shard_levels(), self.chunk());
        let axes = || shard.iter().copied().zip(self.plan.layout.grid_at(level).axes());
        let all = product(axes().map(|(shard, inner)| inner.split(shard.data_size - 1).0 + 1));
        // No list is needed if one box touches them all, or if the boxes together cannot.
        let mut most = 0i64;
        for share in self.shares() {
            let count = match share {
                Share::Tables(..) | Share::Patch { .. } => None,
                Share::Box(cells, _) => {
                    product((cells.axes.iter().zip(axes())).map(|(axis, (shard, inner))| {
                        axis.inside(shard, inner, &mut 0).cut.chunk_count
                    }))
                }
            };
            if count.is_some() && count == all {
                return Ok(true);
            }
            most = most.saturating_add(count.unwrap_or(i64::MAX));
        }
        Ok(all.is_some_and(|all| most >= all) && Some(self.inside(level)?.count()) == all)
    }
}

#[inline(never)]
fn add_row<'a>(nest: &mut Nest<'a>, tables: &'a Tables, row: i64, band: &'a Band) -> Result<()> {
    (nest.request_strides, nest.start.request) = (&tables.strides, tables.offset);
    let mut row = tables.partition.row(row)?;
    if let Band::OfRow { bands, row: band } = band {
        row = bands.row(*band)?;
        row.for_each_chunk(|axis, band| nest.start.chunk += band.start * nest.chunk_strides[axis]);
    }
    nest.add_row(row);
    Ok(())
}

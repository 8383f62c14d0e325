//! What to fetch of a chunk or shard that is not at hand.
//!
//! An uncompressed chunk is fetched in windows, each from a first wanted byte to a last. A *slab* is
//! one coordinate of its slowest axis, and a share is cut into bands of slabs where that saves bytes.

use std::ops::Range;
use std::sync::Arc;

use super::jobs::{Job, Jobs, Scope, Task, WHOLE_OBJECT};
use crate::copy::{Extents, PerAxis};
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::memory;
use crate::partition::Partition;
use crate::transfer::plan::check_stored_size;
use crate::transfer::visit::{Band, Cells, Share, Visit};
use crate::zarr::ByteRange;

/// Adds the fetches for a chunk that lies at `stored` in its object, or else is the object. With
/// `is_peek`, those that cannot be part of the first step may be left out.
#[inline(always)]
pub(super) fn add(
    scope: &Scope,
    visit: &Visit,
    stored: Option<ByteRange>,
    is_peek: bool,
    jobs: &mut Jobs,
) -> Result<()> {
    if !visit.has_codecs() && !visit.is_shard() {
        return add_windows(scope, visit, stored, is_peek, jobs);
    }
    let is_whole = visit.has_codecs()
        || visit.decoded_size() <= visit.plan.max_fetch
            && stored.is_none_or(|stored| stored.size <= visit.plan.max_fetch)
            && visit.touches_all_inside()?;
    if is_whole {
        return jobs.push(Job::new(scope, visit, stored.unwrap_or(WHOLE_OBJECT), Task::Unpack));
    }
    let index = visit.index()?;
    let offset = match stored {
        Some(shard) => shard.offset + index.range_in(shard.size)?.offset,
        None => index.offset(),
    };
    jobs.push(Job::new(scope, visit, ByteRange { offset, size: index.size }, Task::Index(stored)))
}

#[inline(always)]
fn add_windows(
    scope: &Scope,
    visit: &Visit,
    stored: Option<ByteRange>,
    is_peek: bool,
    jobs: &mut Jobs,
) -> Result<()> {
    let mut strides = PerAxis::new();
    let size = visit.strides(&mut strides)?;
    stored.map_or(Ok(()), |stored| check_stored_size("an inner chunk", stored.size, size))?;
    let base = stored.map_or(0, |stored| stored.offset);
    let mut add = |bytes: Range<i64>, only| {
        let range = ByteRange { offset: base + bytes.start, size: bytes.end - bytes.start };
        jobs.push(Job::new(scope, visit, range, Task::Gather { from: bytes.start, only }))
    };
    let cutter = Cutter { visit, strides: &strides };
    let (mut start, mut end) = (size, 0);
    for share in visit.shares() {
        let bytes = cutter.bytes(share, &Band::Whole)?;
        (start, end) = (start.min(bytes.start), end.max(bytes.end));
    }
    if cutter.is_one_window(start..end) {
        return add(start..end, None);
    }
    let most = if is_peek && visit.share_count() == 1 { 1 } else { usize::MAX };
    visit.shares().enumerate().try_for_each(|(number, share)| {
        cutter.cut(share, most, &mut |bytes, band| add(bytes, Some((number, band))))
    })
}

/// Takes a window's bytes in the chunk, and the band that they hold.
type Window<'a> = dyn FnMut(Range<i64>, Band) -> Result<()> + 'a;

struct Cutter<'a> {
    visit: &'a Visit<'a>,
    strides: &'a [i64],
}

impl Cutter<'_> {
    #[inline(always)]
    fn bytes(&self, share: Share, band: &Band) -> Result<Range<i64>> {
        self.visit.with_nest(share, band, (self.strides, 0), |nest| nest.chunk_bytes())
    }

    /// Whether bytes that start and end with a wanted item are too few to be cut.
    #[inline(always)]
    fn is_one_window(&self, bytes: Range<i64>) -> bool {
        let (plan, size) = (self.visit.plan, bytes.end - bytes.start);
        let between = size - plan.item_size as i64;
        between == 0 || size <= plan.max_fetch && between - plan.item_size as i64 <= plan.max_gap
    }

    /// Gives the windows of a share in order. A box stops after the `most`.
    fn cut(&self, share: Share, most: usize, window: &mut Window) -> Result<()> {
        let (plan, bytes) = (self.visit.plan, self.bytes(share, &Band::Whole)?);
        let slowest =
            plan.layout.order().iter().find(|&&axis| self.visit.chunk(axis).codec_size > 1);
        let Some(&axis) = slowest.filter(|_| !self.is_one_window(bytes.clone())) else {
            return window(bytes, Band::Whole);
        };
        let lines = match share.cells {
            Cells::Box(lines) => lines,
            Cells::Row(partition, row) => {
                let Some(bands) = self.bands(share, (partition, row), axis)? else {
                    return window(bytes, Band::Whole);
                };
                return (0..bands.row_count()?).try_for_each(|row| {
                    let band = Band::OfRow { bands: bands.clone(), row };
                    window(self.bytes(share, &band)?, band)
                });
            }
        };
        let (cells, slab) = (lines[axis].within(self.visit.chunk(axis)), self.strides[axis]);
        let step = if cells.count > 1 { cells.stride.abs() * slab } else { slab };
        let length = bytes.end - bytes.start - (cells.count - 1) * step;
        let is_near = step - length <= plan.max_gap;
        let each = if is_near { (plan.max_fetch - length).max(0) / step + 1 } else { 1 };
        for first in (0..cells.count).step_by(each.min(cells.count) as usize).take(most) {
            let start = bytes.start + first * step;
            let end = start + (each.min(cells.count - first) - 1) * step + length;
            window(start..end, Band::OfBox { axis, slabs: start / slab..(end - 1) / slab + 1 })?;
        }
        Ok(())
    }

    /// A row subdivided at the slabs where its windows start, if it has several. Each window then
    /// costs its own cells, and not all the row's.
    fn bands(
        &self,
        share: Share,
        (partition, row): (&Partition, i64),
        axis: usize,
    ) -> Result<Option<Arc<Partition>>> {
        let (plan, slab) = (self.visit.plan, self.strides[axis]);
        let wanted = self.wanted(share, axis)?;
        let most_slabs = (plan.max_fetch / slab).max(1);
        let (mut edges, mut cut) = (Vec::new(), 0);
        let mut cut_at = |at: i64| memory::push(&mut edges, at - std::mem::replace(&mut cut, at));
        let (mut first, mut reached) = (wanted[0].0 / slab, wanted[0].1);
        for &(start, end) in &wanted {
            if start - reached > plan.max_gap && start / slab > (reached - 1) / slab {
                first = start / slab;
                cut_at(first)?;
            }
            while (end - 1) / slab - first >= most_slabs {
                first = (first + most_slabs).max(start / slab);
                cut_at(first)?;
            }
            reached = reached.max(end);
        }
        cut_at(self.visit.chunk(axis).data_size)?;
        if edges.len() == 1 {
            return Ok(None);
        }
        let axes = self.visit.chunks().enumerate().map(|(a, chunk)| match a == axis {
            true => Axis::varying(&edges, chunk.data_size),
            false => Axis::fixed(chunk.codec_size, chunk.data_size),
        });
        Ok(Some(Arc::new(partition.subdivide_by(row, &axes.collect::<Result<Vec<_>>>()?)?)))
    }

    /// The starts and ends, ascending, of byte ranges that hold a share and no gap to cut at.
    fn wanted(&self, share: Share, axis: usize) -> Result<Vec<(i64, i64)>> {
        let (plan, mut wanted, mut outcome) = (self.visit.plan, Vec::new(), Ok(()));
        let mut add = |Extents { first, step, count, length }: Extents| {
            if step - length <= plan.max_gap && step <= plan.max_fetch {
                return memory::push(&mut wanted, (first, first + (count - 1) * step + length));
            }
            memory::grow(&mut wanted, count as usize)?;
            wanted.extend((0..count).map(|i| (first + i * step, first + i * step + length)));
            Ok(())
        };
        self.visit.with_nest(share, &Band::Whole, (self.strides, 0), |nest| {
            nest.for_each_extent(axis, |extents| {
                if outcome.is_ok() {
                    outcome = add(extents);
                }
            })
        })?;
        wanted.sort_unstable();
        outcome.map(|()| wanted)
    }
}

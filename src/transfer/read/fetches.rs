//! What to fetch of a chunk or shard that is not at hand.
//!
//! An uncompressed chunk is fetched in windows, each from a first wanted byte to a last. A *slab* is
//! one coordinate of its slowest axis, and a share is cut into *bands* of slabs where that saves bytes.
//! With slabs of 1 kB and a `max_gap` of 4 kB, the slabs 0, 2 and 90 are two windows: 0 to 2, and 90.

use std::ops::Range;
use std::sync::Arc;

use super::jobs::{Job, Jobs, Scope, Task, WHOLE_OBJECT};
use crate::copy::{Extents, Window};
use crate::error::Result;
use crate::grid::{Axis, AxisChunk};
use crate::kernel::memory;
use crate::partition::Partition;
use crate::transfer::plan::{TransferPlan, check_stored_size};
use crate::transfer::touched::Share;
use crate::transfer::visit::{Band, Visit};
use crate::zarr::ByteRange;

/// Adds the fetches for a chunk or shard that lies at `stored` in its object.
pub(super) fn add(scope: &Scope, visit: &Visit, stored: ByteRange, jobs: &mut Jobs) -> Result<()> {
    if !visit.is_uncompressed_chunk() {
        return jobs.push(whole_or_index(scope, visit, Some(stored))?);
    }
    check_stored_size("an inner chunk", stored.size, visit.decoded_size())?;
    match only_window(scope, visit, stored.offset)? {
        Some(job) => jobs.push(job),
        None => add_windows(scope, visit, stored.offset, false, jobs),
    }
}

/// The fetch for a shard or an encoded chunk that lies at `stored` in its object, or else is it.
pub(super) fn whole_or_index(
    scope: &Scope,
    visit: &Visit,
    stored: Option<ByteRange>,
) -> Result<Job> {
    let is_whole = visit.has_codecs()
        || visit.decoded_size() <= visit.plan.max_fetch
            && stored.is_none_or(|stored| stored.size <= visit.plan.max_fetch)
            && visit.touches_all_inside()?;
    if is_whole {
        return Ok(Job::new(scope, visit, stored.unwrap_or(WHOLE_OBJECT), Task::Unpack));
    }
    let index = visit.index()?;
    let offset = match stored {
        Some(shard) => shard.offset + index.range_in(shard.size)?.offset,
        None => index.offset(),
    };
    Ok(Job::new(scope, visit, ByteRange { offset, size: index.size }, Task::Index(stored)))
}

/// The one job for an uncompressed chunk at the byte `base`, unless its wanted bytes may need a cut.
#[inline(always)]
pub(super) fn only_window(scope: &Scope, visit: &Visit, base: i64) -> Result<Option<Job>> {
    let wanted = visit.wanted_bytes()?;
    Ok(is_one_fetch(visit.plan, &wanted).then(|| window(scope, visit, base, wanted.bytes, None)))
}

#[inline(always)]
fn window(
    scope: &Scope,
    visit: &Visit,
    base: i64,
    bytes: Range<i64>,
    only: Option<(usize, Band)>,
) -> Job {
    let range = ByteRange { offset: base + bytes.start, size: bytes.end - bytes.start };
    Job::new(scope, visit, range, Task::Gather { from: bytes.start, only })
}

/// Whether a window is known to need no cut.
#[inline(always)]
pub(super) fn is_one_fetch(plan: &TransferPlan, Window { bytes, is_close }: &Window) -> bool {
    let (size, item_size) = (bytes.end - bytes.start, plan.item_size as i64);
    size == item_size
        || size <= plan.max_fetch && (*is_close || size - 2 * item_size <= plan.max_gap)
}

/// Adds each share's windows. With `is_peek`, those that cannot be part of the first step may be
/// left out.
pub(super) fn add_windows(
    scope: &Scope,
    visit: &Visit,
    base: i64,
    is_peek: bool,
    jobs: &mut Jobs,
) -> Result<()> {
    let most = if is_peek && visit.share_count() == 1 { 1 } else { usize::MAX };
    visit.shares().enumerate().try_for_each(|(number, share)| {
        Cutter { visit, share }.cut(most, &mut |bytes, band| {
            jobs.push(window(scope, visit, base, bytes, Some((number, band))))
        })
    })
}

/// Takes a window's bytes in the chunk, and the band that they hold.
type TakeWindow<'a> = dyn FnMut(Range<i64>, Band) -> Result<()> + 'a;

struct Cutter<'a> {
    visit: &'a Visit<'a>,
    share: Share<'a>,
}

impl Cutter<'_> {
    /// Gives the windows of a share in order. A box stops after the `most`.
    fn cut(&self, most: usize, window: &mut TakeWindow) -> Result<()> {
        let (plan, chunk) = (self.visit.plan, self.visit.chunk());
        let whole = self.visit.window(self.share, &Band::Whole)?;
        let slowest = plan.layout.order().iter().find(|&&axis| chunk[axis].codec_size > 1);
        let Some(&axis) = slowest.filter(|_| !is_one_fetch(plan, &whole)) else {
            return window(whole.bytes, Band::Whole);
        };
        if let Share::Tables(tables, row) = self.share {
            let Some(bands) = self.bands((&tables.partition, row), &chunk, axis)? else {
                return window(whole.bytes, Band::Whole);
            };
            return (0..bands.row_count()?).try_for_each(|row| {
                let band = Band::OfRow { bands: bands.clone(), row };
                window(self.visit.window(self.share, &band)?.bytes, band)
            });
        }
        // A box has one series of extents, and a patch is never cut.
        self.for_each_extent(axis, &mut |Extents { first: lowest, step, count, length }| {
            let is_near = step - length <= plan.max_gap;
            let each =
                if is_near && count > 1 { (plan.max_fetch - length).max(0) / step + 1 } else { 1 };
            for first in (0..count).step_by(each.min(count) as usize).take(most) {
                let passes = first..first + each.min(count - first);
                let bytes = lowest + first * step..lowest + (passes.end - 1) * step + length;
                window(bytes, Band::OfBox { axis, passes })?;
            }
            Ok(())
        })
    }

    fn for_each_extent(
        &self,
        axis: usize,
        visit: &mut dyn FnMut(Extents) -> Result<()>,
    ) -> Result<()> {
        self.visit
            .with_nest(self.share, &Band::Whole, Some(0), |nest| nest.for_each_extent(axis, visit))
    }

    /// A row subdivided at the slabs where its windows start, if it has several. Each window then
    /// costs its own cells, and not all the row's.
    fn bands(
        &self,
        (partition, row): (&Partition, i64),
        chunk: &[AxisChunk],
        axis: usize,
    ) -> Result<Option<Arc<Partition>>> {
        let (plan, slab) = (self.visit.plan, self.visit.decoded_size() / chunk[axis].codec_size);
        let wanted = self.wanted(axis)?;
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
        cut_at(chunk[axis].data_size)?;
        if edges.len() == 1 {
            return Ok(None);
        }
        let axes = chunk.iter().enumerate().map(|(a, chunk)| match a == axis {
            true => Axis::varying(&edges, chunk.data_size),
            false => Axis::fixed(chunk.codec_size, chunk.data_size),
        });
        Ok(Some(Arc::new(partition.subdivide_by(row, &axes.collect::<Result<Vec<_>>>()?)?)))
    }

    /// The starts and ends, ascending, of byte ranges that hold a share and no gap to cut at.
    fn wanted(&self, axis: usize) -> Result<Vec<(i64, i64)>> {
        let (plan, mut wanted) = (self.visit.plan, Vec::new());
        self.for_each_extent(axis, &mut |Extents { first, step, count, length }: Extents| {
            if step - length <= plan.max_gap && step <= plan.max_fetch {
                return memory::push(&mut wanted, (first, first + (count - 1) * step + length));
            }
            memory::grow(&mut wanted, count as usize)?;
            wanted.extend((0..count).map(|i| (first + i * step, first + i * step + length)));
            Ok(())
        })?;
        wanted.sort_unstable();
        Ok(wanted)
    }
}

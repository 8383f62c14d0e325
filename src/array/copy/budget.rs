//! Dividing a copy's memory between its blocks and the chunks that its threads have in flight.

use super::blocks::{Positions, select};
use super::cells::Cells;
use super::lanes::Lanes;
use super::plan::{Plan, View};
use crate::array::crew::Staffing;
use crate::array::stored::Stored;
use crate::array::strings::cell_count;
use crate::call::Call;
use crate::codec::Chain;
use crate::error::{Result, error};
use crate::grid::Axis;
use crate::store::Pool;

/// The bytes of chunks in flight that do not count towards the bound, and the bytes of a thread's small
/// codec contexts among them. With what else a call holds, the excess stays under 32 MiB.
const UNCOUNTED: u64 = 20 << 20;
const CONTEXTS: u64 = 2 << 20;

/// A block of this size for each of its threads keeps them busy. A larger one only costs page faults.
const BLOCK_FOR_A_THREAD: u64 = 12 << 20;

/// The size that pieces in the temporary file should have on average, so that seeking does not matter.
const PIECE: u64 = 128 << 10;

pub(super) fn divide<'a>(
    source: &View,
    target: &View,
    cells: Cells<'a>,
    memory: u64,
    call: &Call,
) -> Result<(Plan, Lanes<'a>)> {
    let cell_size = match cells {
        Cells::Items { size, .. } => size as u64,
        Cells::Strings { .. } => string_size(source, call)?,
    };
    let (from, to) = (source.stored, target.stored);
    let for_a_thread = held_by_a_thread(from, target, cell_size);
    let in_flight = |threads: u64| for_a_thread.saturating_mul(threads).saturating_sub(UNCOUNTED);

    let staffing = [from.staffing(from.store.profile().requests), to.staffing_to_write()];
    let computing = staffing[0].computing.max(staffing[1].computing) as u64;
    let wanted = staffing[0].in_all.max(staffing[1].in_all) as u64;
    // Any store but a folder could get more requests from several lanes than it has asked for.
    let has_lanes = [from, to].iter().all(|stored| stored.store.is_folder())
        && staffing.iter().all(|staffing| staffing.computing > 1);
    let most_lanes = if has_lanes { computing } else { 1 };
    let size = cell_size.saturating_mul(cell_count(&target.transform)? as u64);
    // Lanes need a few blocks each, so that they end at about the same time.
    let busy = match has_lanes {
        true => (size / 4).min(memory / 2).div_ceil(computing).min(2 * BLOCK_FOR_A_THREAD),
        false => computing.saturating_mul(BLOCK_FOR_A_THREAD),
    };
    let enough = busy.max(size.isqrt() * PIECE.isqrt()) / cell_size;
    let mut threads = ((memory / 2 + UNCOUNTED) / for_a_thread).clamp(1, wanted);
    let plan = loop {
        let most = memory.saturating_sub(in_flight(threads)) / cell_size;
        match Plan::new(source, target, most, enough)? {
            Ok(plan) => break plan,
            Err(_) if threads > 1 => threads /= 2,
            Err(cells) => {
                let least = cells.saturating_mul(cell_size).saturating_add(in_flight(1));
                return Err(to.locate(error!(
                    InvalidArgument,
                    "the copy has {memory} bytes of memory, but these chunks need at least {least}"
                )));
            }
        }
    };
    // What the blocks leave of the memory may allow more threads, each with a lane.
    let block = plan.largest_block().saturating_mul(cell_size);
    let with_lanes = memory.saturating_add(UNCOUNTED) / block.saturating_add(for_a_thread);
    let threads = threads.max(with_lanes.min(most_lanes));
    let count = ((memory - in_flight(threads)) / block).min(most_lanes).min(plan.most_tasks());
    // Buffers that grew by steps, on threads that come and go, would leave holes in the heap.
    let mut cells = vec![cells; count as usize];
    cells.iter_mut().try_for_each(|cells| cells.resize(plan.largest_block() as usize))?;
    let staffing = Staffing { computing: computing as usize, in_all: threads as usize };
    Ok((plan, Lanes::new(cells, staffing)))
}

/// The most bytes that one thread holds besides the block, whose cells have this size.
fn held_by_a_thread(from: &Stored, target: &View, cell_size: u64) -> u64 {
    let (to, levels) = (target.stored, from.layout.shard_levels());
    let decoded = (0..levels).find(|&level| from.layout.has_codecs(level)).unwrap_or(levels);
    // Only a folder takes a shard in pieces.
    let encoded = (to.streams_shards() && to.store.is_folder()).into();
    // A chunk that reaches past the array's edge keeps its old cells there.
    let is_divided =
        |axis: &Axis| axis.extent().checked_rem(axis.fixed_size().unwrap_or(0)) == Some(0);
    let replaces_chunks = target.transform == to.layout.transform()
        && to.layout.grid_at(encoded).axes().iter().all(is_divided);
    let reading = Buffers::new(from, decoded, cell_size, Use::Read);
    let writing = Buffers::new(
        to,
        encoded,
        cell_size,
        if replaces_chunks { Use::Replace } else { Use::Change },
    );
    let while_reading = reading.in_use.saturating_add(writing.kept);
    while_reading.max(writing.in_use.saturating_add(reading.kept)).saturating_add(CONTEXTS)
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Replace,
    /// The chunk is fetched before it is written.
    Change,
}

/// The bytes of the buffers that one chunk passes through, and of its codecs' working memory.
struct Buffers {
    in_use: u64,
    /// Those that the store may keep afterwards.
    kept: u64,
}

impl Buffers {
    fn new(stored: &Stored, level: usize, cell_size: u64, usage: Use) -> Self {
        let item_size =
            if stored.varying.is_some() { cell_size } else { stored.options().item_size as u64 };
        let edges =
            stored.layout.grid_at(level).axes().iter().map(|axis| axis.edge_range().1 as u64);
        let size = edges.fold(item_size, u64::saturating_mul);
        let is_plain = level == stored.layout.shard_levels()
            && stored.varying.is_none()
            && stored.store.is_folder();
        // Encoded bytes may be as many as the decoded ones, or few enough to be kept.
        let encoded = stored.chains[level].buffer_count().max((!is_plain).into()) as u64;
        let (encoded, most_kept) = (encoded + u64::from(usage == Use::Change), Pool::KEPT as u64);
        let kept = if size <= most_kept { size * (1 + encoded) } else { most_kept * encoded };
        let working = |chain: &Chain| chain.working_size(size, usage != Use::Read);
        let working = stored.chains[level..].iter().map(working).fold(0, u64::saturating_add);
        Self {
            in_use: size.saturating_mul(1 + encoded).saturating_add(working),
            kept: kept + working.min(most_kept),
        }
    }
}

/// The bytes that a string takes while it is copied. Their lengths are not known before they are read, so
/// those of the first cells stand for all.
fn string_size(source: &View, call: &Call) -> Result<u64> {
    const SAMPLE: i64 = 4096;
    let (shape, mut left) = (source.transform.domain().shape(), SAMPLE);
    let mut axes = Vec::new();
    for &extent in shape.iter().rev() {
        axes.insert(0, Positions::Range(0..extent.min(left)));
        left /= extent.min(left);
    }
    let sample =
        source.stored.read_strings(&select(&source.transform, axes.iter())?, &call.uncounted())?;
    let (offsets, data) = sample.into_parts();
    Ok(48 + 4 * data.len().div_ceil(offsets.len() - 1) as u64)
}

//! Copying one view into another under a bound on memory. [`plan`] says how it is divided.

mod blocks;
mod cells;
mod cuts;
mod lanes;
mod plan;
mod spill;

use self::blocks::{Positions, select};
use self::cells::Cells;
use self::lanes::Lanes;
use self::plan::{Plan, View, take_part};
use self::spill::Spill;
use super::Array;
use super::stored::Stored;
use super::strings::cell_count;
use super::unfinished::Unfinished;
use crate::call::Call;
use crate::check;
use crate::error::{Result, error};

/// The bytes of chunks in flight that do not count towards the bound, and the bytes of a thread's codec
/// contexts among them. With what else a call holds, the excess stays under 32 MiB.
const UNCOUNTED: u64 = 20 << 20;
const CONTEXTS: u64 = 2 << 20;

/// A block of this size for each thread keeps them busy. A larger one only costs page faults.
const BLOCK_FOR_A_THREAD: u64 = 12 << 20;

/// The size that pieces in the temporary file should have on average, so that seeking does not matter.
const PIECE: u64 = 128 << 10;

/// How [`Array::copy_to`] goes about its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CopyOptions {
    /// The copy holds at most so many bytes, and 32 MiB more. The default is 256 MiB.
    pub memory: u64,
    /// Of `parts` processes, each passes its own `part`, from 0. They write different objects.
    pub part: u64,
    /// The default is 1.
    pub parts: u64,
}

impl Default for CopyOptions {
    fn default() -> Self {
        Self { memory: 256 << 20, part: 0, parts: 1 }
    }
}

impl Array {
    /// Copies this view into one of the same shape, of another stored array. It rechunks, recompresses and
    /// converts, decodes each chunk of the source once, and writes each object of the target once.
    ///
    /// Where the two grids cross, the cells go through a temporary file in the target's folder, or else in
    /// the system's. A bound on memory that is too small for the chunks is `InvalidArgument`, with the least
    /// that would do. It reports to this view's monitor, and a copy that fails can be run again.
    ///
    /// ```
    /// use zarrplan::{Array, CopyOptions, Store, ndarray::array};
    ///
    /// let store = Store::memory();
    /// for (key, chunks) in [("rows/.zarray", "[1, 2]"), ("columns/.zarray", "[2, 1]")] {
    ///     store.put(key, format!(r#"{{"zarr_format": 2, "shape": [2, 2], "chunks": {chunks},
    ///         "order": "C", "dtype": "|u1", "fill_value": 0}}"#))?;
    /// }
    /// let (rows, columns) = (Array::open_in(&store, "rows")?, Array::open_in(&store, "columns")?);
    /// rows.write(&array![[1, 2], [3, 4]])?;
    /// rows.copy_to(&columns, &CopyOptions::default())?;
    /// assert_eq!(store.get("columns/0.1")?.unwrap(), [2, 4]);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn copy_to(&self, target: &Self, options: &CopyOptions) -> Result<()> {
        self.check_copy(target, options).map_err(|error| target.stored.locate(error))?;
        let (cells, call) = (Cells::new(&self.stored, &target.stored)?, self.call());
        let [mut source, mut target] = [self, target]
            .map(|array| View { stored: &array.stored, transform: array.transform.clone() });
        if self.transform.domain().is_empty()
            || !take_part(&mut source, &mut target, options.part, options.parts)?
        {
            return call.counting(0, || Ok(()));
        }
        let (plan, lanes) = plan(&source, &target, cells, options.memory, &call)?;
        let passes = 1 + u64::from(plan.source.is_some());
        let total =
            passes.saturating_mul(cell_count(&target.transform)? as u64).min(i64::MAX as u64);
        call.counting(total, || run(&source, &target, &plan, &lanes, &call))
    }

    fn check_copy(&self, target: &Self, options: &CopyOptions) -> Result<()> {
        let (from, to, CopyOptions { part, parts, .. }) = (self.shape(), target.shape(), options);
        if part >= parts {
            return Err(error!(InvalidArgument, "there is no part {part} of {parts}"));
        }
        if from != to {
            return Err(error!(
                ShapeMismatch,
                "a view of shape {from:?} cannot be copied to one of {to:?}"
            ));
        }
        if self.is_same(target) {
            return Err(error!(
                InvalidArgument,
                "an array cannot be copied into itself: copy to a new one"
            ));
        }
        for array in [self, target].into_iter().filter(|_| !self.transform.domain().is_empty()) {
            let (cells, grid) = (array.transform.bounding_box()?, array.layout().grid());
            for (a, axis) in grid.axes().iter().enumerate() {
                let batch = check::batch(
                    "coordinate",
                    cells.origin()[a],
                    cells.shape()[a] as usize,
                    axis.coordinates(),
                );
                batch.map_err(|error| error.on_axis(a))?;
            }
        }
        target.stored.check_writable()
    }
}

/// Divides the memory between the blocks and the chunks that their threads have in flight.
fn plan<'a>(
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
    let chunk_size = |stored: &Stored, level: usize| {
        let item_size =
            if stored.varying.is_some() { cell_size } else { stored.options().item_size as u64 };
        let edges =
            stored.layout.grid_at(level).axes().iter().map(|axis| axis.edge_range().1 as u64);
        edges.fold(item_size, u64::saturating_mul)
    };
    let (from, to) = (source.stored, target.stored);
    let levels = from.layout.shard_levels();
    let decoded = (0..levels).find(|&level| from.layout.has_codecs(level)).unwrap_or(levels);
    // Only a folder takes a shard in pieces.
    let encoded = (to.streams_shards() && to.store.is_folder()).into();
    // A chunk that is read is there as it is stored, and one that is written in its old and new form. With
    // codecs each has one form more.
    let size_in = |stored: &Stored, level: usize, forms: u64| {
        let is_plain = level == stored.layout.shard_levels() && stored.chains[level].is_empty();
        let is_plain = is_plain && stored.varying.is_none() && stored.store.is_folder();
        chunk_size(stored, level).saturating_mul(forms + u64::from(!is_plain))
    };
    let for_a_thread =
        size_in(from, decoded, 1).saturating_add(size_in(to, encoded, 2)).saturating_add(CONTEXTS);
    let in_flight = |threads: u64| for_a_thread.saturating_mul(threads).saturating_sub(UNCOUNTED);

    let staffing = [from.staffing(from.store.profile().requests), to.staffing_to_write()];
    let computing = staffing[0].computing.max(staffing[1].computing) as u64;
    let wanted = staffing[0].in_all.max(staffing[1].in_all) as u64;
    let size = cell_size.saturating_mul(cell_count(&target.transform)? as u64);
    let busy = BLOCK_FOR_A_THREAD.saturating_mul(computing).min(memory / 4);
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
    // A second lane is worth having if the two together have no fewer threads. Any store but a folder
    // would get more requests at once than it has asked for.
    let block = plan.largest_block().saturating_mul(cell_size);
    let each = (memory / 2 + UNCOUNTED / 2).saturating_sub(block) / for_a_thread;
    let has_two = block <= memory / 2
        && 2 * each >= threads
        && [from, to].iter().all(|stored| stored.store.is_folder())
        && staffing.iter().all(|staffing| staffing.computing > 1);
    let (count, threads) = if has_two { (2, each.min(threads)) } else { (1, threads) };
    Ok((plan, Lanes::new(cells, count, threads as usize, computing as usize)))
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

fn run(source: &View, target: &View, plan: &Plan, lanes: &Lanes, call: &Call) -> Result<()> {
    let mut spill = None;
    if let Some(blocks) = &plan.source {
        let file = target.stored.store.temporary_file(&target.stored.path)?;
        let spill = &*spill.insert(Spill::new(file, blocks, &plan.target)?);
        lanes.run(spill.source_count(), call, &|block, cells, call| {
            spill.save(source, block, cells, call)
        })?;
    }
    lanes.run(plan.group_count(), call, &|group, cells, call| {
        let (inner, unfinished) =
            (&call.uncounted(), plan.has_unfinished_shards.then(Unfinished::locked));
        for block in plan.group(group) {
            let view = match &spill {
                Some(spill) => spill.load(target, &block, cells, call)?,
                None => {
                    let range =
                        |(axis, &n): (usize, &usize)| Positions::Range(plan.target[axis].range(n));
                    let axes: Vec<_> = block.iter().enumerate().map(range).collect();
                    cells.read(source.stored, &select(&source.transform, axes.iter())?, inner)?;
                    select(&target.transform, axes.iter())?
                }
            };
            cells.write(target.stored, &view, unfinished.as_ref(), inner)?;
            call.count(cell_count(&view)? as u64);
        }
        unfinished.iter().try_for_each(|shard| shard.commit(target.stored, inner))
    })
}

//! Copying one view into another under a bound on memory. [`plan`] says how it is divided into blocks.

mod blocks;
mod budget;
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
use super::strings::cell_count;
use super::unfinished::Unfinished;
use crate::call::Call;
use crate::check;
use crate::error::{Result, error};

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
        let (plan, lanes) = budget::divide(&source, &target, cells, options.memory, &call)?;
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

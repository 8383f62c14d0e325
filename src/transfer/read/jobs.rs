//! Jobs, each a range of bytes and what to do with them, and the steps that they merge into.
//!
//! With a `max_gap` of 100, jobs for the bytes 0 to 50, 120 to 200 and 900 to 950 are two steps. The first
//! fetches 0 to 200, and does two jobs with them.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::Result;
use crate::kernel::memory;
use crate::transfer::plan::TransferPlan;
use crate::transfer::touched::Touched;
use crate::transfer::visit::{Band, Visit};
use crate::zarr::ByteRange;

/// The range that stands for a whole stored object.
pub(super) const WHOLE_OBJECT: ByteRange = ByteRange { offset: 0, size: -1 };

/// The touched chunks of one shard, or `None` for the touched objects.
pub(super) type Scope = Option<Arc<Touched>>;

#[derive(Clone, Debug)]
pub(super) struct Job {
    pub scope: Scope,
    /// The chunk's place among those of the scope.
    pub chunk: i64,
    /// The range lies in the stored object, or in bytes that are at hand.
    pub range: ByteRange,
    pub task: Task,
}

#[derive(Clone, Debug)]
pub(super) enum Task {
    /// The host is to decode the bytes.
    Decode,
    /// They are all of a shard or an encoded chunk.
    Unpack,
    /// They are the index of a shard, whose own range is known if it lies in another.
    Index(Option<ByteRange>),
    /// They are a decoded chunk's from the byte `from` on, and hold the cells of one share's band,
    /// or else of all shares.
    Gather { from: i64, only: Option<(usize, Band)> },
    /// There are none, since the chunk is not stored.
    Fill,
}

impl Job {
    #[inline(always)]
    pub fn new(scope: &Scope, visit: &Visit, range: ByteRange, task: Task) -> Self {
        Self { scope: scope.clone(), chunk: visit.number, range, task }
    }

    #[inline(always)]
    pub fn touched<'a>(&'a self, plan: &'a TransferPlan) -> &'a Touched {
        self.scope.as_deref().unwrap_or(&plan.objects)
    }

    #[inline(always)]
    pub fn visit<'a>(&'a self, plan: &'a TransferPlan) -> Visit<'a> {
        Visit::new(plan, self.touched(plan), self.chunk)
    }

    #[inline(always)]
    fn is_decode(&self) -> bool {
        matches!(self.task, Task::Decode)
    }
}

#[derive(Debug, Default)]
pub(super) struct Jobs {
    jobs: SmallVec<[Job; 1]>,
    /// Each step's bytes and jobs.
    steps: SmallVec<[(ByteRange, Range<usize>); 1]>,
}

impl Jobs {
    #[inline(always)]
    pub fn push(&mut self, job: Job) -> Result<()> {
        memory::grow_small(&mut self.jobs, 1)?;
        self.jobs.push(job);
        Ok(())
    }

    #[inline(always)]
    pub fn all(&self) -> &[Job] {
        &self.jobs
    }

    /// Makes the steps: one for each decode, and one for each group of near fetches.
    #[inline(always)]
    pub fn merge(&mut self, plan: &TransferPlan) -> Result<()> {
        match &self.jobs[..] {
            [] => {}
            [only] => self.steps.push((only.range, 0..1)),
            _ => return self.merge_several(plan),
        }
        Ok(())
    }

    fn merge_several(&mut self, plan: &TransferPlan) -> Result<()> {
        // The longest comes first, so that it takes in those that it contains.
        self.jobs.sort_unstable_by_key(|job| (job.is_decode(), job.range.offset, -job.range.size));
        for (number, job) in self.jobs.iter().enumerate() {
            if let Some((range, jobs)) = self.steps.last_mut().filter(|_| !job.is_decode())
                && range.absorb(job.range, plan.max_gap, plan.max_fetch.max(range.size))
            {
                jobs.end += 1;
                continue;
            }
            memory::grow_small(&mut self.steps, 1)?;
            self.steps.push((job.range, number..number + 1));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    #[inline(always)]
    pub fn step(&self, step: usize) -> (ByteRange, &[Job]) {
        let (range, jobs) = self.steps[step].clone();
        (range, &self.jobs[jobs])
    }

    pub fn drop_first_step(&mut self) {
        self.steps.remove(0);
    }
}

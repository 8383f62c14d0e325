//! A list of steps.
//!
//! The first list has a step for each touched object and works it out on demand. A later one holds
//! its jobs. Both are immutable, so steps can be taken in any order and
//! from any thread.

use std::sync::Arc;

use super::exchange::{Asked, Given, ask, ask_first, gather_only_window, take, take_first};
use super::jobs::{Job, Jobs, Task};
use crate::check;
use crate::copy::Operation;
use crate::error::{Error, Result};
use crate::transfer::plan::{ObjectKey, TransferPlan, blame, check_stored_size};
use crate::transfer::visit::Visit;
use crate::transfer::{Destination, Options, Target};
use crate::zarr::Layout;

#[derive(Debug)]
pub(crate) struct ReadNode(Stage);

// A node lives in an `Arc`, so boxing a variant would only add an allocation.
#[allow(clippy::large_enum_variant)]
#[derive(Debug)]
enum Stage {
    First(TransferPlan),
    Later { first: Arc<ReadNode>, object: i64, jobs: Jobs },
}

impl ReadNode {
    #[inline(always)]
    pub fn new<'a>(
        layout: &Layout,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Arc<Self>> {
        Self::of_plan(TransferPlan::new(layout, options, Operation::Gather)?, targets)
    }

    /// Adds the targets to a plan that has none yet.
    #[inline(always)]
    pub fn of_plan<'a>(
        plan: TransferPlan,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Arc<Self>> {
        // The plan is large, so it is put in its place before it is filled.
        let mut node = Arc::new(Self(Stage::First(plan)));
        if let Some(Self(Stage::First(plan))) = Arc::get_mut(&mut node) {
            plan.add_targets(targets)?;
        }
        Ok(node)
    }

    #[inline(always)]
    pub fn plan(&self) -> &TransferPlan {
        match &self.0 {
            Stage::First(plan) => plan,
            Stage::Later { first, .. } => match &first.0 {
                Stage::First(plan) => plan,
                Stage::Later { .. } => unreachable!("the first list is not a later one"),
            },
        }
    }

    #[inline(always)]
    pub fn step_count(&self) -> i64 {
        match &self.0 {
            Stage::First(plan) => plan.objects.count(),
            Stage::Later { jobs, .. } => jobs.step_count() as i64,
        }
    }

    /// Whether any step is a decode, and so needs the bytes that led here. Those come last.
    pub(super) fn has_decodes(&self) -> bool {
        let Stage::Later { jobs, .. } = &self.0 else { return false };
        jobs.all().last().is_some_and(|job| matches!(job.task, Task::Decode))
    }

    /// The touched object that a step is about, or `OutOfBounds`.
    #[inline(always)]
    fn object(&self, step: i64) -> Result<i64> {
        check::within("step", step, 0..self.step_count())?;
        Ok(if let Stage::Later { object, .. } = self.0 { object } else { step })
    }

    /// Hands `take` the key of that object.
    #[inline(always)]
    pub fn with_key<T>(&self, step: i64, take: impl FnOnce(ObjectKey) -> T) -> Result<T> {
        Ok(self.plan().with_key(self.object(step)?, take))
    }

    #[cold]
    fn blame(&self, step: i64, error: Error) -> Error {
        self.with_key(step, |key| blame(key, error)).unwrap_or_else(|error| error)
    }

    #[inline(always)]
    pub fn step(&self, step: i64) -> Result<Asked> {
        self.object(step)?;
        match &self.0 {
            Stage::First(plan) => ask_first(&Visit::new(plan, &plan.objects, step)),
            Stage::Later { jobs, .. } => {
                let step = jobs.step(step as usize);
                ask(&step.1[0].visit(self.plan()), step)
            }
        }
    }

    /// Checks a step against the size that its object is known to have.
    pub fn check_size(&self, step: i64, size: i64) -> Result<()> {
        let (plan, object) = (self.plan(), self.object(step)?);
        check::not_negative("the object's size", size)?;
        let visit = Visit::new(plan, &plan.objects, object);
        let check = || match &self.0 {
            _ if visit.has_codecs() => Ok(()),
            _ if !visit.is_shard() => check_stored_size("the chunk", size, visit.decoded_size()),
            Stage::First(..) => visit.index()?.range_in(size).map(drop),
            Stage::Later { jobs, .. } => match jobs.step(step as usize) {
                (_, [Job { task: Task::Decode, .. }]) => Ok(()),
                (range, _) => visit.index()?.bodies(Some(size))?.check_holds(range),
            },
        };
        check().map_err(|error| self.blame(step, error))
    }

    /// Copies or fills what it can, and gives the steps that follow, if there are any.
    #[inline(always)]
    pub fn advance(
        self: &Arc<Self>,
        step: i64,
        given: Given,
        request: Destination,
    ) -> Result<Option<Arc<Self>>> {
        let object = self.object(step)?;
        if let (Stage::First(plan), Given::Bytes(bytes)) = (&self.0, given)
            && gather_only_window(&Visit::new(plan, &plan.objects, step), bytes, request)?
        {
            return Ok(None);
        }
        self.do_jobs(step, object, given, request)
    }

    #[inline(never)]
    fn do_jobs(
        self: &Arc<Self>,
        step: i64,
        object: i64,
        given: Given,
        request: Destination,
    ) -> Result<Option<Arc<Self>>> {
        let plan = self.plan();
        let (first, next) = match &self.0 {
            Stage::First(..) => {
                (self, take_first(&Visit::new(plan, &plan.objects, step), given, request))
            }
            Stage::Later { first, jobs, .. } => {
                let step = jobs.step(step as usize);
                (first, take(&step.1[0].visit(plan), step, given, request))
            }
        };
        match next {
            Ok(None) => Ok(None),
            Ok(Some(jobs)) => {
                Ok(Some(Arc::new(Self(Stage::Later { first: first.clone(), object, jobs }))))
            }
            Err(error) => Err(self.blame(step, error)),
        }
    }
}

#[cfg(feature = "arrays")]
impl ReadNode {
    /// If a fetch is of encoded innermost chunks alone, their decodes. Each has its chunk's range in
    /// the stored object.
    pub(super) fn decodes_of(self: &Arc<Self>, step: i64) -> Result<Option<Arc<Self>>> {
        let (layout, mut decodes) = (&self.plan().layout, Jobs::default());
        let innermost = layout.shard_levels();
        let (first, object) = match &self.0 {
            _ if !layout.has_codecs(innermost) => return Ok(None),
            Stage::First(..) if innermost > 0 => return Ok(None),
            Stage::First(..) => {
                let (range, task) = (super::jobs::WHOLE_OBJECT, Task::Decode);
                decodes.push(Job { scope: None, chunk: step, range, task })?;
                (self, step)
            }
            Stage::Later { first, object, jobs } => {
                for job in jobs.step(step as usize).1 {
                    if job.touched(self.plan()).level < innermost {
                        return Ok(None);
                    }
                    decodes.push(Job { task: Task::Decode, ..job.clone() })?;
                }
                (first, *object)
            }
        };
        decodes.merge(self.plan())?;
        Ok(Some(Arc::new(Self(Stage::Later { first: first.clone(), object, jobs: decodes }))))
    }

    /// Hands `take` the chunk or shard of a decode.
    pub(super) fn with_decoded<T>(&self, step: i64, take: impl FnOnce(&Visit) -> T) -> T {
        let Stage::Later { jobs, .. } = &self.0 else { unreachable!("a decode follows a fetch") };
        take(&jobs.step(step as usize).1[0].visit(self.plan()))
    }

    /// The number of the touched object that a step is about.
    pub(super) fn object_of(&self, step: i64) -> i64 {
        if let Stage::Later { object, .. } = self.0 { object } else { step }
    }
}

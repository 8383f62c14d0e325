//! A list of steps.
//!
//! The first list has a step for each touched object and works it out on demand, or else has
//! patches. A later one holds its jobs. Both are immutable, so steps can be taken in any order and
//! from any thread.

use std::sync::Arc;

use super::exchange::{Asked, Given, ask, first_windows, only_first_job, take, take_first};
use super::jobs::{Job, Jobs, Task};
use super::patches::Patches;
use crate::check;
use crate::error::{Error, Result};
use crate::transfer::plan::{ObjectKey, Plan, blame, check_stored_size};
use crate::transfer::visit::{Room, Visit};
use crate::transfer::{Destination, Options, Target};
use crate::zarr::Layout;

#[derive(Debug)]
pub(crate) struct ReadNode(Stage);

#[derive(Debug)]
enum Stage {
    First(Plan, Patches),
    Later { first: Arc<ReadNode>, object: i64, jobs: Jobs },
}

impl ReadNode {
    #[inline(always)]
    pub fn new<'a>(
        layout: &Layout,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>> + Clone,
    ) -> Result<Arc<Self>> {
        Self::of_plan(Plan::new(layout, options)?, targets)
    }

    /// For a plan that has no targets yet.
    #[inline(always)]
    pub fn of_plan<'a>(
        plan: Plan,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>> + Clone,
    ) -> Result<Arc<Self>> {
        let mut node = Self(Stage::First(plan, Patches::default()));
        if let Stage::First(plan, patches) = &mut node.0 {
            match patches.list(plan, targets.clone())? {
                Some(size) => plan.request_size = size,
                None => plan.add_targets(targets, true)?,
            }
        }
        Ok(Arc::new(node))
    }

    #[inline(always)]
    pub fn plan(&self) -> &Plan {
        match &self.0 {
            Stage::First(plan, _) => plan,
            Stage::Later { first, .. } => match &first.0 {
                Stage::First(plan, _) => plan,
                Stage::Later { .. } => unreachable!("the first list is not a later one"),
            },
        }
    }

    /// If the step is one of patches.
    #[inline(always)]
    fn patched(&self, step: i64) -> Option<(&Plan, &Patches)> {
        let Stage::First(plan, patches) = &self.0 else { return None };
        (0..patches.step_count()).contains(&step).then_some((plan, patches))
    }

    #[inline(always)]
    pub fn step_count(&self) -> i64 {
        match &self.0 {
            Stage::First(_, patches) if patches.step_count() > 0 => patches.step_count(),
            Stage::First(plan, _) => plan.objects().count(),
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
        Ok(match self.patched(step) {
            Some((plan, patches)) => patches.with_key(plan, step, take),
            None => self.plan().with_key(self.object(step)?, take),
        })
    }

    #[cold]
    fn blame(&self, step: i64, error: Error) -> Error {
        self.with_key(step, |key| blame(key, error)).unwrap_or_else(|error| error)
    }

    #[inline(always)]
    pub fn step(&self, step: i64) -> Result<Asked> {
        match self.patched(step) {
            Some((plan, patches)) => Ok(patches.ask(plan, step)),
            None => self.work_out(step),
        }
    }

    #[inline(never)]
    fn work_out(&self, step: i64) -> Result<Asked> {
        self.object(step)?;
        let room = &mut Room::default();
        match &self.0 {
            Stage::First(plan, _) => {
                let visit = Visit::new(plan, plan.objects(), step, room);
                match only_first_job(&visit)? {
                    Some(job) => ask(&visit, (job.range, &[job])),
                    None => ask(&visit, first_windows(&visit, true)?.step(0)),
                }
            }
            Stage::Later { jobs, .. } => {
                let step = jobs.step(step as usize);
                ask(&step.1[0].visit(self.plan(), room), step)
            }
        }
    }

    /// Checks a step against the size that its object is known to have.
    pub fn check_size(&self, step: i64, size: i64) -> Result<()> {
        let (plan, object) = (self.plan(), self.object(step)?);
        check::not_negative("the object's size", size)?;
        if self.patched(step).is_some() {
            let checked = check_stored_size("the chunk", size, plan.largest_chunk);
            return checked.map_err(|error| self.blame(step, error));
        }
        let room = &mut Room::default();
        let visit = Visit::new(plan, plan.objects(), object, room);
        let check = || match &self.0 {
            _ if visit.has_codecs() => Ok(()),
            _ if !visit.is_shard() => check_stored_size("the chunk", size, visit.decoded_size),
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
        let Some((plan, patches)) = self.patched(step) else {
            return self.work_out_and_advance(step, given, request);
        };
        patches.take(plan, step, given, request).map_err(|error| self.blame(step, error))?;
        Ok(None)
    }

    #[inline(never)]
    fn work_out_and_advance(
        self: &Arc<Self>,
        step: i64,
        given: Given,
        request: Destination,
    ) -> Result<Option<Arc<Self>>> {
        let (plan, object, room) = (self.plan(), self.object(step)?, &mut Room::default());
        let (first, next) = match &self.0 {
            Stage::First(..) => {
                (self, take_first(&Visit::new(plan, plan.objects(), step, room), given, request))
            }
            Stage::Later { first, jobs, .. } => {
                let step = jobs.step(step as usize);
                (first, take(&step.1[0].visit(plan, room), step, given, request))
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
        take(&jobs.step(step as usize).1[0].visit(self.plan(), &mut Room::default()))
    }

    /// The number of the touched object that a step is about.
    pub(super) fn object_of(&self, step: i64) -> i64 {
        if let Stage::Later { object, .. } = self.0 { object } else { step }
    }
}

//! A list of steps.
//!
//! The first list has a step for each touched object and works it out on demand. A later one holds
//! its jobs. Both are immutable, so steps can be taken in any order and from any thread.

use std::sync::Arc;

use super::exchange::{Asked, Given, ask, first_windows, only_first_job, take, take_first};
use super::jobs::{Job, Jobs, Task};
use crate::check;
use crate::error::Result;
use crate::transfer::plan::{Plan, check_stored_size};
use crate::transfer::visit::{Room, Visit};
use crate::transfer::{Destination, Options, Target};
use crate::zarr::Layout;

#[derive(Debug)]
pub(crate) struct ReadNode(Stage);

// One allocation holds a whole read of a box.
#[allow(clippy::large_enum_variant)]
#[derive(Debug)]
enum Stage {
    First(Plan),
    Later { first: Arc<ReadNode>, object: i64, jobs: Jobs },
}

impl ReadNode {
    #[inline(always)]
    pub fn new<'a>(
        layout: &Layout,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Arc<Self>> {
        let wrap = |plan| Self(Stage::First(plan));
        Plan::create(layout, options, targets, true, (wrap, Self::own_plan))
    }

    #[inline(always)]
    fn own_plan(&mut self) -> Option<&mut Plan> {
        if let Stage::First(plan) = &mut self.0 { Some(plan) } else { None }
    }

    #[inline(always)]
    pub fn plan(&self) -> &Plan {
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
    pub fn object(&self, step: i64) -> Result<i64> {
        check::within("step", step, 0..self.step_count())?;
        Ok(if let Stage::Later { object, .. } = self.0 { object } else { step })
    }

    pub fn step(&self, step: i64) -> Result<Asked> {
        self.object(step)?;
        let room = &mut Room::default();
        match &self.0 {
            Stage::First(plan) => {
                let visit = Visit::new(plan, &plan.objects, step, room);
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
        let room = &mut Room::default();
        let visit = Visit::new(plan, &plan.objects, object, room);
        let check = || match &self.0 {
            _ if visit.has_codecs() => Ok(()),
            _ if !visit.is_shard() => check_stored_size("the chunk", size, visit.decoded_size),
            Stage::First(_) => visit.index()?.range_in(size).map(drop),
            Stage::Later { jobs, .. } => match jobs.step(step as usize) {
                (_, [Job { task: Task::Decode, .. }]) => Ok(()),
                (range, _) => visit.index()?.bodies(Some(size))?.check_holds(range),
            },
        };
        check().map_err(|error| plan.blame(object, error))
    }

    /// Copies or fills what it can, and gives the steps that follow, if there are any.
    pub fn advance(
        self: &Arc<Self>,
        step: i64,
        given: Given,
        request: Destination,
    ) -> Result<Option<Arc<Self>>> {
        let (plan, object, room) = (self.plan(), self.object(step)?, &mut Room::default());
        let (first, next) = match &self.0 {
            Stage::First(_) => {
                (self, take_first(&Visit::new(plan, &plan.objects, step, room), given, request))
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
            Err(error) => Err(plan.blame(object, error)),
        }
    }
}

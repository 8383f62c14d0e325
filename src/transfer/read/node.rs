//! A list of steps: what each asks of the host, and what is done with its bytes.
//!
//! The first list has a step for each touched object and works it out on demand. A later one holds
//! its jobs. Both are immutable, so steps can be taken in any order and from any thread.

use std::ops::Range;
use std::sync::Arc;

use super::fetches;
use super::jobs::{Job, Jobs, Task, WHOLE_OBJECT};
use super::unpack::{Unpacker, part};
use crate::check;
use crate::copy::PerAxis;
use crate::error::{Result, error};
use crate::transfer::plan::{Plan, check_stored_size};
use crate::transfer::visit::{Band, Visit};
use crate::transfer::{Destination, Options, Target};
use crate::zarr::{ByteRange, Layout};

#[derive(Debug)]
pub(crate) struct ReadNode(Stage);

// One allocation holds a whole read of a box.
#[allow(clippy::large_enum_variant)]
#[derive(Debug)]
enum Stage {
    First(Plan),
    Later { first: Arc<ReadNode>, object: i64, jobs: Jobs },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Fetch,
    FetchIndex,
    Decode,
}

/// What a step asks of the host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Asked {
    pub kind: StepKind,
    pub level: usize,
    /// A fetch may be of a suffix, at a negative offset, or of the whole object, with size -1.
    pub range: ByteRange,
    pub result_size: Option<i64>,
    pub direct_offset: Option<usize>,
}

/// What a step gave.
#[derive(Clone, Copy)]
pub(crate) enum Given<'a> {
    Absent,
    Bytes(&'a [u8]),
    /// Bytes that overlap the request, from this offset in it.
    InRequest {
        offset: isize,
        size: usize,
    },
}

impl ReadNode {
    #[inline(always)]
    pub fn new<'a>(
        layout: &Layout,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Arc<Self>> {
        let mut plan = Plan::new(layout, options)?;
        plan.complete(options, targets, true)?;
        Ok(Arc::new(Self(Stage::First(plan))))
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
        match &self.0 {
            Stage::First(plan) => {
                let (visit, mut jobs) = (Visit::new(plan, &plan.objects, step), Jobs::default());
                first_jobs(&visit, true, &mut jobs)?;
                ask(&visit, jobs.step(0))
            }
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
        let (object, mut next) = (self.object(step)?, Jobs::default());
        let (first, outcome) = match &self.0 {
            Stage::First(plan) => (self, advance_first(plan, step, given, request, &mut next)),
            Stage::Later { first, jobs, .. } => {
                let step = jobs.step(step as usize);
                (first, take(&step.1[0].visit(self.plan()), step, given, request, &mut next))
            }
        };
        outcome.map_err(|error| self.plan().blame(object, error))?;
        if next.step_count() == 0 {
            return Ok(None);
        }
        Ok(Some(Arc::new(Self(Stage::Later { first: first.clone(), object, jobs: next }))))
    }
}

/// The fetches of an object, before any of it is known. Only an uncompressed chunk has several.
#[inline(always)]
fn first_jobs(visit: &Visit, is_peek: bool, jobs: &mut Jobs) -> Result<()> {
    fetches::add(&None, visit, None, is_peek, jobs)?;
    jobs.merge(visit.plan)
}

/// `visit` is of the step's first job.
#[inline(always)]
fn ask(visit: &Visit, step: (ByteRange, &[Job])) -> Result<Asked> {
    let (mut range, result_size) = (step.0, result_size(visit, step));
    let kind = match step.1 {
        [Job { task: Task::Decode, .. }] => StepKind::Decode,
        [Job { task: Task::Index(_), .. }] => StepKind::FetchIndex,
        _ => StepKind::Fetch,
    };
    // Then an object that is too long shows.
    if kind == StepKind::Fetch && visit.level() == 0 && is_whole_chunk(visit, step) {
        range = WHOLE_OBJECT;
    }
    let direct_offset = direct_range(visit, step)?.map(|direct| direct.start);
    Ok(Asked { kind, level: visit.level(), range, result_size, direct_offset })
}

#[inline(always)]
fn is_whole_chunk(visit: &Visit, (range, jobs): (ByteRange, &[Job])) -> bool {
    range.offset == 0
        && matches!(jobs[0].task, Task::Gather { .. })
        && range.size == visit.decoded_size()
}

#[inline(always)]
fn result_size(visit: &Visit, (range, jobs): (ByteRange, &[Job])) -> Option<i64> {
    match jobs[0].task {
        Task::Decode => (!visit.is_shard()).then(|| visit.decoded_size()),
        _ => (range.size >= 0).then_some(range.size),
    }
}

/// Where the request holds just what the step gives, in the same order.
#[inline(always)]
fn direct_range(visit: &Visit, step: (ByteRange, &[Job])) -> Result<Option<Range<usize>>> {
    let ([job], Some(size)) = (step.1, result_size(visit, step)) else { return Ok(None) };
    let (from, share, band) = match &job.task {
        Task::Gather { from, only: Some((share, band)) } => (*from, *share, band),
        Task::Gather { from, only: None } if visit.share_count() == 1 => (*from, 0, &Band::Whole),
        Task::Decode if visit.share_count() == 1 => (0, 0, &Band::Whole),
        _ => return Ok(None),
    };
    let mut strides = PerAxis::new();
    visit.strides(&mut strides)?;
    let offset = visit
        .with_nest(visit.share(share), band, (&strides, from), |nest| nest.direct_offset(0..size));
    Ok(offset?.map(|offset| offset..offset + size as usize))
}

#[inline(always)]
fn advance_first(
    plan: &Plan,
    object: i64,
    given: Given,
    request: Destination,
    next: &mut Jobs,
) -> Result<()> {
    let (visit, mut jobs) = (Visit::new(plan, &plan.objects, object), Jobs::default());
    if let Given::Absent = given {
        return request.fill(&visit);
    }
    first_jobs(&visit, false, &mut jobs)?;
    if jobs.step_count() == 1 {
        return take(&visit, jobs.step(0), given, request, next);
    }
    take(&visit, jobs.step(0), given, request, &mut Jobs::default())?;
    jobs.drop_first_step();
    *next = jobs;
    Ok(())
}

/// Does a step's jobs, of which the first is about `visit`. All is checked before any cell moves.
fn take(
    visit: &Visit,
    step @ (range, jobs): (ByteRange, &[Job]),
    given: Given,
    request: Destination,
    next: &mut Jobs,
) -> Result<()> {
    let (plan, is_decode) = (visit.plan, matches!(jobs[0].task, Task::Decode));
    let check_size = |found: usize| {
        let what = if is_decode { "a decoded chunk" } else { "a fetch" };
        let needed = result_size(visit, step);
        needed.map_or(Ok(()), |needed| check_stored_size(what, found as i64, needed))
    };
    let bytes = match given {
        Given::Bytes(bytes) => check_size(bytes.len()).map(|()| bytes)?,
        Given::Absent if is_decode => {
            return Err(error!(InvalidArgument, "a decode gave no bytes"));
        }
        Given::Absent => return Err(error!(Parse, "the object is gone since its first step")),
        Given::InRequest { offset, size } => {
            check_size(size)?;
            let direct =
                direct_range(visit, step)?.filter(|direct| direct.start as isize == offset);
            let direct = direct.ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "the bytes overlap the request, but not at the direct offset"
                )
            })?;
            if plan.swap_size > 0 {
                request.swap(direct, plan.swap_size);
            }
            return Ok(());
        }
    };
    match jobs {
        [Job { task: Task::Gather { from, only }, .. }] => {
            return gather(visit, *from, only, bytes, request);
        }
        _ if is_decode && !visit.is_shard() => return gather(visit, 0, &None, bytes, request),
        _ => {}
    }
    let place = |job: &Job| match jobs {
        [_] => ByteRange { offset: 0, size: bytes.len() as i64 },
        _ => ByteRange { offset: job.range.offset - range.offset, ..job.range },
    };
    let mut copies = Jobs::default();
    let mut unpacker = Unpacker { plan, bytes, copies: &mut copies, next };
    jobs.iter().try_for_each(|job| unpacker.unpack(job, place(job)))?;
    next.merge(plan)?;
    let copies = copies.all().iter().map(|job| (job, job.range));
    jobs.iter().map(|job| (job, place(job))).chain(copies).try_for_each(|(job, range)| {
        match &job.task {
            Task::Gather { from, only } => {
                gather(&job.visit(plan), *from, only, part(bytes, range), request)
            }
            Task::Fill => request.fill(&job.visit(plan)),
            Task::Decode | Task::Unpack | Task::Index(_) => Ok(()),
        }
    })
}

fn gather(
    visit: &Visit,
    from: i64,
    only: &Option<(usize, Band)>,
    bytes: &[u8],
    request: Destination,
) -> Result<()> {
    let mut strides = PerAxis::new();
    visit.strides(&mut strides)?;
    let (shares, band) = match only {
        Some((share, band)) => (*share..share + 1, band),
        None => (0..visit.share_count(), &Band::Whole),
    };
    for share in shares {
        visit.with_nest(visit.share(share), band, (&strides, from), |nest| {
            request.gather(nest, visit.plan.bytes(), bytes)
        })??;
    }
    Ok(())
}

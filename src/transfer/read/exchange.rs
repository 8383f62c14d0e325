//! One step's exchange with the host: what it asks for, and what is done with the bytes.

use super::fetches;
use super::jobs::{Job, Jobs, Task, WHOLE_OBJECT};
use super::unpack::{Unpacker, part};
use crate::copy::Nest;
use crate::error::{Result, error};
use crate::transfer::Destination;
use crate::transfer::plan::{Plan, check_stored_size};
use crate::transfer::visit::{Band, Room, Visit};
use crate::zarr::ByteRange;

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

/// `visit` is of the step's first job.
#[inline(always)]
pub(super) fn ask(visit: &Visit, step: (ByteRange, &[Job])) -> Result<Asked> {
    let (mut range, result_size) = (step.0, result_size(visit, step));
    let kind = kind(step.1);
    // Then an object that is too long shows.
    if kind == StepKind::Fetch && visit.level() == 0 && is_whole_chunk(visit, step) {
        range = WHOLE_OBJECT;
    }
    let direct_offset = direct_offset(visit, step)?;
    Ok(Asked { kind, level: visit.level(), range, result_size, direct_offset })
}

#[inline(always)]
fn kind(jobs: &[Job]) -> StepKind {
    match jobs {
        [Job { task: Task::Decode, .. }] => StepKind::Decode,
        [Job { task: Task::Index(_), .. }] => StepKind::FetchIndex,
        _ => StepKind::Fetch,
    }
}

#[inline(always)]
fn is_whole_chunk(visit: &Visit, (range, jobs): (ByteRange, &[Job])) -> bool {
    range.offset == 0
        && matches!(jobs[0].task, Task::Gather { .. })
        && range.size == visit.decoded_size
}

#[inline(always)]
fn result_size(visit: &Visit, (range, jobs): (ByteRange, &[Job])) -> Option<i64> {
    match jobs[0].task {
        Task::Decode => (!visit.is_shard()).then_some(visit.decoded_size),
        _ => (range.size >= 0).then_some(range.size),
    }
}

/// Where the request holds just what the step gives, in the same order.
#[inline(always)]
fn direct_offset(visit: &Visit, step: (ByteRange, &[Job])) -> Result<Option<usize>> {
    let ([job], Some(size)) = (step.1, result_size(visit, step)) else { return Ok(None) };
    let (from, share, band) = match &job.task {
        _ if visit.plan.recast.is_some() => return Ok(None),
        Task::Gather { from, only: Some((share, band)) } => (*from, *share, band),
        Task::Gather { from, only: None } if visit.share_count() == 1 => (*from, 0, &Band::Whole),
        Task::Decode if visit.share_count() == 1 => (0, 0, &Band::Whole),
        _ => return Ok(None),
    };
    let find = |nest: &mut Nest| nest.direct_offset(0..size);
    visit.with_nest(visit.share(share), band, (visit.strides, from), find)
}

/// An object's first fetch, unless it is an uncompressed chunk that may need several.
#[inline(always)]
pub(super) fn only_first_job(visit: &Visit) -> Result<Option<Job>> {
    match visit.is_uncompressed_chunk() {
        true => fetches::only_window(&None, visit, 0),
        false => fetches::whole_or_index(&None, visit, None).map(Some),
    }
}

pub(super) fn first_windows(visit: &Visit, is_peek: bool) -> Result<Jobs> {
    let mut jobs = Jobs::default();
    fetches::add_windows(&None, visit, 0, is_peek, &mut jobs)?;
    jobs.merge(visit.plan)?;
    Ok(jobs)
}

#[inline(always)]
pub(super) fn take_first(
    visit: &Visit,
    given: Given,
    request: Destination,
) -> Result<Option<Jobs>> {
    if let Given::Absent = given {
        return request.fill(visit).map(|()| None);
    }
    if let Some(job) = only_first_job(visit)? {
        return take(visit, (job.range, &[job]), given, request);
    }
    let mut windows = first_windows(visit, false)?;
    take(visit, windows.step(0), given, request)?;
    windows.drop_first_step();
    Ok((windows.step_count() > 0).then_some(windows))
}

/// Does a step's jobs, of which the first is about `visit`, and gives the steps that follow. All is
/// checked before any cell moves.
#[inline(always)]
pub(super) fn take(
    visit: &Visit,
    step @ (_, jobs): (ByteRange, &[Job]),
    given: Given,
    request: Destination,
) -> Result<Option<Jobs>> {
    let (plan, kind, size) = (visit.plan, kind(jobs), result_size(visit, step));
    let Some(bytes) = receive(plan, kind, size, || direct_offset(visit, step), given, request)?
    else {
        return Ok(None);
    };
    match jobs {
        [Job { task: Task::Gather { from, only }, .. }] => {
            gather(visit, *from, only, bytes, request)?
        }
        _ if kind == StepKind::Decode && !visit.is_shard() => {
            gather(visit, 0, &None, bytes, request)?
        }
        _ => return unpack(plan, step, bytes, request),
    }
    Ok(None)
}

/// Checks what a step gave, of an object that is stored. Gives its bytes, unless they lie in their
/// place in the request and so are done with.
#[inline(always)]
pub(super) fn receive<'a>(
    plan: &Plan,
    kind: StepKind,
    result_size: Option<i64>,
    direct_offset: impl FnOnce() -> Result<Option<usize>>,
    given: Given<'a>,
    request: Destination,
) -> Result<Option<&'a [u8]>> {
    let is_decode = kind == StepKind::Decode;
    let check_size = |found: usize| {
        let what = if is_decode { "a decoded chunk" } else { "a fetch" };
        check_stored_size(what, found as i64, result_size.unwrap_or(found as i64))
    };
    match given {
        Given::Bytes(bytes) => check_size(bytes.len()).map(|()| Some(bytes)),
        Given::Absent if is_decode => Err(error!(InvalidArgument, "a decode gave no bytes")),
        Given::Absent => Err(error!(Parse, "the object is gone since its first step")),
        Given::InRequest { offset, size } => {
            check_size(size)?;
            let direct = direct_offset()?.filter(|&direct| direct as isize == offset);
            let direct = direct.ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "the bytes overlap the request, but not at the direct offset"
                )
            })?;
            if plan.swap_size > 0 {
                request.swap(direct..direct + size, plan.swap_size);
            }
            Ok(None)
        }
    }
}

fn unpack(
    plan: &Plan,
    (range, jobs): (ByteRange, &[Job]),
    bytes: &[u8],
    request: Destination,
) -> Result<Option<Jobs>> {
    let place = |job: &Job| match jobs {
        [_] => ByteRange { offset: 0, size: bytes.len() as i64 },
        _ => ByteRange { offset: job.range.offset - range.offset, ..job.range },
    };
    let (mut copies, mut next, room) = (Jobs::default(), Jobs::default(), &mut Room::default());
    let mut unpacker =
        Unpacker { plan, bytes, copies: &mut copies, next: &mut next, shards: Vec::new() };
    jobs.iter().try_for_each(|job| unpacker.unpack(job, place(job)))?;
    next.merge(plan)?;
    let copies = copies.all().iter().map(|job| (job, job.range));
    for (job, range) in jobs.iter().map(|job| (job, place(job))).chain(copies) {
        match &job.task {
            Task::Gather { from, only } => {
                gather(&job.visit(plan, room), *from, only, part(bytes, range), request)?;
            }
            Task::Fill => request.fill(&job.visit(plan, room))?,
            Task::Decode | Task::Unpack | Task::Index(_) => {}
        }
    }
    Ok((next.step_count() > 0).then_some(next))
}

fn gather(
    visit: &Visit,
    from: i64,
    only: &Option<(usize, Band)>,
    bytes: &[u8],
    request: Destination,
) -> Result<()> {
    let (shares, band) = match only {
        Some((share, band)) => (*share..share + 1, band),
        None => (0..visit.share_count(), &Band::Whole),
    };
    for share in shares {
        visit.with_nest(visit.share(share), band, (visit.strides, from), |nest| {
            request.gather(nest, visit.plan, bytes)
        })??;
    }
    Ok(())
}

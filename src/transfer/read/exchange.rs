//! One step's exchange with the host: what it asks for, and what is done with the bytes.

use std::ops::Range;

use super::fetches::{self, is_one_fetch};
use super::jobs::{Job, Jobs, Task, WHOLE_OBJECT};
use super::unpack::{Unpacker, part};
use crate::copy::{Buffer, InteriorChunk, Nest};
use crate::error::{Result, error};
use crate::kernel::shortcuts_are_on;
use crate::transfer::Destination;
use crate::transfer::plan::{TransferPlan, check_stored_size};
use crate::transfer::visit::{Band, Visit};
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
pub(super) fn ask(visit: &Visit, step: (ByteRange, &[Job])) -> Result<Asked> {
    let (mut range, result_size) = (step.0, result_size(visit, step));
    let kind = kind(step.1);
    // A whole chunk is asked for as a whole object, so that one that is too long shows.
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
        && range.size == visit.decoded_size()
}

#[inline(always)]
fn result_size(visit: &Visit, (range, jobs): (ByteRange, &[Job])) -> Option<i64> {
    match jobs[0].task {
        Task::Decode => (!visit.is_shard()).then_some(visit.decoded_size()),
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
    visit.with_nest(
        visit.share(share),
        band,
        Some(from),
        #[inline(always)]
        |nest| Ok(nest.direct_offset(size)),
    )
}

/// An object's first fetch, unless it is an uncompressed chunk that may need several.
#[inline(always)]
fn only_first_job(visit: &Visit) -> Result<Option<Job>> {
    match visit.is_uncompressed_chunk() {
        true => fetches::only_window(&None, visit, 0),
        false => fetches::whole_or_index(&None, visit, None).map(Some),
    }
}

fn first_windows(visit: &Visit, is_peek: bool) -> Result<Jobs> {
    let mut jobs = Jobs::default();
    fetches::add_windows(&None, visit, 0, is_peek, &mut jobs)?;
    jobs.merge(visit.plan)?;
    Ok(jobs)
}

/// The cells in a chunk's only window.
enum Cells<'a, 'n> {
    Interior(InteriorChunk<'a>),
    /// Those of a single share, whose offsets count from the window.
    Nest(&'a mut Nest<'n>),
    Shares,
}

/// If a stored object is an uncompressed chunk that needs one fetch, hands `take` those bytes and their cells.
/// Such a step needs no jobs.
#[inline(always)]
fn with_only_window<T>(
    visit: &Visit,
    take: impl FnOnce(Range<i64>, Cells) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let plan = visit.plan;
    if !visit.is_uncompressed_chunk() || !shortcuts_are_on() {
        return Ok(None);
    }
    if let Some(chunk) = visit.interior() {
        let window = chunk.interior.window.clone();
        return if is_one_fetch(plan, &window) {
            take(window.bytes, Cells::Interior(chunk))
        } else {
            Ok(None)
        };
    }
    if visit.share_count() > 1 {
        let window = visit.wanted_bytes()?;
        return if is_one_fetch(plan, &window) {
            take(window.bytes, Cells::Shares)
        } else {
            Ok(None)
        };
    }
    visit.with_nest(
        visit.share(0),
        &Band::Whole,
        Some(0),
        #[inline(always)]
        |nest| {
            let window = nest.window(visit.decoded_size(), plan.max_gap);
            nest.start.chunk -= window.bytes.start;
            if is_one_fetch(plan, &window) {
                take(window.bytes, Cells::Nest(nest))
            } else {
                Ok(None)
            }
        },
    )
}

/// What the first step of a stored object asks.
#[inline(always)]
pub(super) fn ask_first(visit: &Visit) -> Result<Asked> {
    let asked = with_only_window(
        visit,
        #[inline(always)]
        |bytes, cells| {
            let size = bytes.end - bytes.start;
            let part = ByteRange { offset: bytes.start, size };
            Ok(Some(Asked {
                kind: StepKind::Fetch,
                level: 0,
                range: if size == visit.decoded_size() { WHOLE_OBJECT } else { part },
                result_size: Some(size),
                direct_offset: match cells {
                    Cells::Interior(chunk) => chunk.direct_offset(),
                    Cells::Nest(nest) if visit.plan.recast.is_none() => nest.direct_offset(size),
                    _ => None,
                },
            }))
        },
    )?;
    asked.map_or_else(|| ask_first_jobs(visit), Ok)
}

#[inline(never)]
fn ask_first_jobs(visit: &Visit) -> Result<Asked> {
    match only_first_job(visit)? {
        Some(job) => ask(visit, (job.range, &[job])),
        None => ask(visit, first_windows(visit, true)?.step(0)),
    }
}

/// Gathers the cells of a stored object, and says so, if these bytes are the one window that it needs.
#[inline(always)]
pub(super) fn gather_only_window(
    visit: &Visit,
    bytes: &[u8],
    request: Destination,
) -> Result<bool> {
    Buffer::source(bytes).prefetch_start(visit.plan.request_size);
    let done = with_only_window(
        visit,
        #[inline(always)]
        |window, cells| {
            if window.end - window.start != bytes.len() as i64 {
                return Ok(None);
            }
            match cells {
                Cells::Interior(chunk) => request.gather_interior(chunk, bytes).map(Some),
                Cells::Nest(nest) => request.gather(nest, visit.plan, bytes).map(Some),
                Cells::Shares => request.gather_shares(visit, window.start, bytes).map(Some),
            }
        },
    )?;
    Ok(done.is_some())
}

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
pub(super) fn take(
    visit: &Visit,
    step @ (_, jobs): (ByteRange, &[Job]),
    given: Given,
    request: Destination,
) -> Result<Option<Jobs>> {
    let (plan, kind) = (visit.plan, kind(jobs));
    let check_size = |found: usize| {
        let what = if kind == StepKind::Decode { "a decoded chunk" } else { "a fetch" };
        check_stored_size(what, found as i64, result_size(visit, step).unwrap_or(found as i64))
    };
    let bytes = match given {
        Given::Bytes(bytes) => check_size(bytes.len()).map(|()| bytes)?,
        Given::Absent if kind == StepKind::Decode => {
            return Err(error!(InvalidArgument, "a decode gave no bytes"));
        }
        Given::Absent => return Err(error!(Parse, "the object is gone since its first step")),
        Given::InRequest { offset, size } => {
            return check_size(size)
                .and_then(|()| take_in_place(visit, step, offset, size, request));
        }
    };
    match jobs {
        [Job { task: Task::Gather { from, only }, .. }] => {
            gather(visit, *from, only, bytes, request)?
        }
        _ if kind == StepKind::Decode && !visit.is_shard() => {
            request.gather_shares(visit, 0, bytes)?
        }
        _ => return unpack(plan, step, bytes, request),
    }
    Ok(None)
}

/// Bytes that lie in their place in the request are done with, once they are swapped.
#[inline(never)]
fn take_in_place(
    visit: &Visit,
    step: (ByteRange, &[Job]),
    offset: isize,
    size: usize,
    request: Destination,
) -> Result<Option<Jobs>> {
    let Some(direct) = direct_offset(visit, step)?.filter(|&direct| direct as isize == offset)
    else {
        return Err(error!(
            InvalidArgument,
            "the bytes overlap the request, but not at the direct offset"
        ));
    };
    if visit.plan.swap_size > 0 {
        request.swap(direct..direct + size, visit.plan.swap_size);
    }
    Ok(None)
}

fn unpack(
    plan: &TransferPlan,
    (range, jobs): (ByteRange, &[Job]),
    bytes: &[u8],
    request: Destination,
) -> Result<Option<Jobs>> {
    let place = |job: &Job| match jobs {
        [_] => ByteRange { offset: 0, size: bytes.len() as i64 },
        _ => ByteRange { offset: job.range.offset - range.offset, ..job.range },
    };
    let (mut copies, mut next) = (Jobs::default(), Jobs::default());
    let mut unpacker =
        Unpacker { plan, bytes, copies: &mut copies, next: &mut next, shards: Vec::new() };
    jobs.iter().try_for_each(|job| unpacker.unpack(job, place(job)))?;
    next.merge(plan)?;
    let copies = copies.all().iter().map(|job| (job, job.range));
    for (job, range) in jobs.iter().map(|job| (job, place(job))).chain(copies) {
        match &job.task {
            Task::Gather { from, only } => {
                gather(&job.visit(plan), *from, only, part(bytes, range), request)?;
            }
            Task::Fill => request.fill(&job.visit(plan))?,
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
    let Some((share, band)) = only else { return request.gather_shares(visit, from, bytes) };
    visit.with_nest(visit.share(*share), band, Some(from), |nest| {
        request.gather(nest, visit.plan, bytes)
    })
}

//! A read or a write as jobs for the host's own threads or tasks.

use std::ffi::{c_char, c_void};

use super::array::zarrplan_array;
use super::cells::{buffer, target_list};
use super::guard::{create, guard};
use super::pointers::{handle, write_text};
use super::status::{zarrplan_error, zarrplan_status};
use super::strings::optional_text;
use super::transfer::zarrplan_target;
use crate::array::Work;
use crate::error::error;
use crate::transfer::{Request, RequestMut};
use crate::{Job, Jobs, check};

/// A read or a write that is planned and checked, as a job for each stored object. The host runs each, in any
/// order and on any threads, in place of ours. The request buffer must stay valid until they have run.
pub struct zarrplan_jobs(Jobs<'static>);

/// Plans what zarrplan_array_read_targets does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_read_jobs(
    array: Option<&zarrplan_array>,
    data_type: *const c_char,
    count: usize,
    targets: *const zarrplan_target,
    request: *mut c_void,
    request_size: usize,
    out: *mut *mut zarrplan_jobs,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (array, data_type) =
            (&handle("array", array)?.0, optional_text("data_type", data_type)?);
        let request = RequestMut::of_buffer(buffer("request", request, request_size)?);
        Jobs::of_read(array, data_type, &target_list(targets, count)?, request).map(zarrplan_jobs)
    })
}

/// Plans what zarrplan_array_write_targets does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_write_jobs(
    array: Option<&zarrplan_array>,
    data_type: *const c_char,
    count: usize,
    targets: *const zarrplan_target,
    request: *const c_void,
    request_size: usize,
    out: *mut *mut zarrplan_jobs,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (array, data_type) =
            (&handle("array", array)?.0, optional_text("data_type", data_type)?);
        let request = Request::of_buffer(buffer("request", request, request_size)?);
        Jobs::of_write(array, data_type, &target_list(targets, count)?, request).map(zarrplan_jobs)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_jobs_free(jobs: Option<Box<zarrplan_jobs>>) {
    drop(jobs);
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_jobs_count(jobs: Option<&zarrplan_jobs>) -> i64 {
    jobs.map_or(0, |jobs| jobs.0.count_left() as i64)
}

/// The key, relative to the array, of the object that a job of a write replaces. The jobs of a read are
/// INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_jobs_key(
    jobs: Option<&zarrplan_jobs>,
    job: i64,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let jobs = &handle("jobs", jobs)?.0;
        check::within("job", job, 0..jobs.count_left() as i64)?;
        let Work::Write(parts) = &jobs.work else {
            return Err(error!(InvalidArgument, "only the jobs of a write tell their keys"));
        };
        let part = parts.only(job).next().expect("the job exists")?;
        write_text(part.key(), buffer, capacity, length)
    })
}

/// Does one job, all on this thread. It reports to the array's monitor as a call of its own. A job may be run
/// again, but not on two threads at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_jobs_run(
    jobs: Option<&zarrplan_jobs>,
    job: i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let jobs = &handle("jobs", jobs)?.0;
        check::within("job", job, 0..jobs.count_left() as i64)?;
        let work = match &jobs.work {
            Work::Read(steps) => Work::Read(steps.duplicate().only(job)),
            Work::Write(parts) => Work::Write(parts.only(job)),
        };
        Job(Jobs { array: jobs.array.clone(), work }).run()
    })
}

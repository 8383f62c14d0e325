//! A read or a write as jobs for the caller's own threads or tasks, in place of ours.

use super::Array;
use crate::error::Result;
use crate::transfer::{Parts, Request, RequestMut, Steps, Target};

/// The work of a read or a write, as a [`Job`] for each stored object. They may be run in any order, on
/// any threads.
///
/// ```
/// # let store = zarrplan::Store::memory();
/// # store.put(".zarray", r#"{"zarr_format": 2, "shape": [4], "chunks": [2], "order": "C",
/// #     "dtype": "|u1", "fill_value": 7}"#)?;
/// # let array = zarrplan::Array::open_in(&store, "")?;
/// use rayon::prelude::*;
///
/// let (targets, mut cells) = ([zarrplan::transfer::Target::new(array.transform())], [0; 4]);
/// array.read_jobs(None, &targets, &mut cells)?.par_bridge().try_for_each(|job| job.run())?;
/// assert_eq!(cells, [7; 4]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is read or written until the jobs are run"]
pub struct Jobs<'r> {
    pub(crate) array: Array,
    pub(crate) work: Work<'r>,
}

#[derive(Debug)]
pub(crate) enum Work<'r> {
    Read(Steps<'r>),
    Write(Parts<'r>),
}

/// Reading or writing one stored object.
#[derive(Debug)]
#[must_use = "the read or write is not complete until this job is run"]
pub struct Job<'r>(pub(crate) Jobs<'r>);

impl Array {
    /// [`Array::read_targets`], planned and checked but not yet run.
    pub fn read_jobs<'r>(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: &'r mut [u8],
    ) -> Result<Jobs<'r>> {
        Jobs::of_read(self, data_type, targets, RequestMut::of_slice(request))
    }

    /// [`Array::write_targets`], planned and checked but not yet run.
    pub fn write_jobs<'r>(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: &'r [u8],
    ) -> Result<Jobs<'r>> {
        Jobs::of_write(self, data_type, targets, Request::of_slice(request))
    }
}

impl<'r> Jobs<'r> {
    pub(crate) fn of_read(
        array: &Array,
        data_type: Option<&str>,
        targets: &[Target],
        request: RequestMut<'r>,
    ) -> Result<Self> {
        let work = Work::Read(array.stored.plan_read(data_type, targets, request)?);
        Ok(Self { array: array.clone(), work })
    }

    pub(crate) fn of_write(
        array: &Array,
        data_type: Option<&str>,
        targets: &[Target],
        request: Request<'r>,
    ) -> Result<Self> {
        let work = Work::Write(array.stored.plan_write(data_type, targets, request)?);
        Ok(Self { array: array.clone(), work })
    }

    pub(crate) fn count_left(&self) -> u64 {
        match &self.work {
            Work::Read(steps) => steps.count_left(),
            Work::Write(parts) => parts.count_left(),
        }
    }
}

impl<'r> Iterator for Jobs<'r> {
    type Item = Job<'r>;

    fn next(&mut self) -> Option<Job<'r>> {
        let work = match &mut self.work {
            Work::Read(steps) => Work::Read(steps.split_first()?),
            Work::Write(parts) => Work::Write(parts.split_first()?),
        };
        Some(Job(Self { array: self.array.clone(), work }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = usize::try_from(self.count_left()).ok();
        (count.unwrap_or(usize::MAX), count)
    }
}

impl Job<'_> {
    /// Does all of it on this thread. It reports to the array's monitor as a call of its own.
    pub fn run(self) -> Result<()> {
        let Jobs { array, work } = self.0;
        let call = &array.call().with_most_threads(1);
        match work {
            Work::Read(steps) => array.stored.read(steps, None, call),
            Work::Write(parts) => array.stored.write(parts, None, None, call),
        }
    }
}

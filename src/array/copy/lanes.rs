//! Working on two blocks of a copy at once.
//!
//! One block alone leaves threads idle while it goes through the temporary file, and while its last chunks
//! are finished. So a second *lane* works on another block. The threads of both take turns to compute.

use std::iter::Map;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::cells::Cells;
use crate::array::crew::{Staffing, Work, Worker};
use crate::call::{Call, ComputeTurns, lock};
use crate::error::Result;

pub(super) struct Lanes<'a> {
    /// The memory of each lane that has no block now.
    idle: Mutex<Vec<Cells<'a>>>,
    count: usize,
    /// The most threads in one lane.
    threads: usize,
    turns: Arc<ComputeTurns>,
}

type Task<'t> = dyn Fn(usize, &mut Cells, &Call) -> Result<()> + Sync + 't;

impl<'a> Lanes<'a> {
    /// Each of `count` lanes has so many `threads`, and of them all so many are `computing` at a time.
    pub fn new(cells: Cells<'a>, count: usize, threads: usize, computing: usize) -> Self {
        let turns = ComputeTurns::new(computing);
        Self { idle: Mutex::new(vec![cells; count]), count, threads, turns }
    }

    /// Runs a task for each number below `count`, in any order.
    pub fn run(&self, count: usize, call: &Call, task: &Task) -> Result<()> {
        Worker::new(&Pass { lanes: self, task }, call).share((0..count).map(Ok), &())
    }
}

struct Pass<'p, 'a> {
    lanes: &'p Lanes<'a>,
    task: &'p Task<'p>,
}

impl Work for Pass<'_, '_> {
    type Item = usize;
    type Items = Map<Range<usize>, fn(usize) -> Result<usize>>;
    type Context = ();

    fn run(&self, number: usize, (): &(), worker: Worker<Self>) -> Result<()> {
        let Lanes { idle, threads, turns, .. } = self.lanes;
        // A lane that has failed keeps its memory, since no task follows.
        let mut cells = lock(idle).pop().expect("each lane has memory");
        let call = worker.call.clone().with_most_threads(*threads);
        call.computing(turns, |call| (self.task)(number, &mut cells, call))?;
        lock(idle).push(cells);
        Ok(())
    }

    /// A block is as large as the memory allows, or as keeps the threads busy.
    fn cost(&self, (): &()) -> Duration {
        Duration::from_millis(1)
    }

    fn staffing(&self) -> Staffing {
        Staffing { computing: self.lanes.count, in_all: self.lanes.count }
    }
}

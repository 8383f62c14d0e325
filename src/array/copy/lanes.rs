//! Working on several blocks of a copy at once.
//!
//! One block alone leaves threads idle while it goes through the temporary file, and while its last chunks
//! are finished. So the threads are divided among *lanes*, each of which has the memory for a block.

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
    /// The threads of all the lanes together.
    threads: usize,
    turns: Arc<ComputeTurns>,
}

type Task<'t> = dyn Fn(usize, &mut Cells, &Call) -> Result<()> + Sync + 't;

impl<'a> Lanes<'a> {
    pub fn new(cells: Vec<Cells<'a>>, Staffing { computing, in_all }: Staffing) -> Self {
        Self { idle: Mutex::new(cells), threads: in_all, turns: ComputeTurns::new(computing) }
    }

    /// Runs a task for each number below `count`, in any order.
    pub fn run(&self, count: usize, call: &Call, task: &Task) -> Result<()> {
        // With 8 threads and memory for 5 lanes, 4 lanes of 2 leave no thread out.
        let possible = 1..=count.min(lock(&self.idle).len());
        let used = possible.max_by_key(|lanes| self.threads / lanes * lanes).unwrap_or(1);
        let pass = Pass { lanes: self, task, used };
        Worker::new(&pass, call).share((0..count).map(Ok), &())
    }
}

struct Pass<'p, 'a> {
    lanes: &'p Lanes<'a>,
    task: &'p Task<'p>,
    /// The number of lanes that it uses.
    used: usize,
}

impl Work for Pass<'_, '_> {
    type Item = usize;
    type Items = Map<Range<usize>, fn(usize) -> Result<usize>>;
    type Context = ();

    fn run(&self, number: usize, (): &(), worker: Worker<Self>) -> Result<()> {
        let Lanes { idle, threads, turns } = self.lanes;
        // A lane that has failed keeps its memory, since no task follows.
        let mut cells = lock(idle).pop().expect("each lane has memory");
        let call = worker.call.clone().with_most_threads(threads / self.used);
        call.computing(turns, |call| (self.task)(number, &mut cells, call))?;
        lock(idle).push(cells);
        Ok(())
    }

    /// A copy has several blocks only if it has megabytes to move, or very little memory.
    fn cost(&self, (): &()) -> Duration {
        Duration::from_millis(1)
    }

    fn staffing(&self) -> Staffing {
        Staffing { computing: self.used, in_all: self.used }
    }
}

//! The threads of one call.
//!
//! Work comes as lists of independent items, and an item may lead to another list: a read has a list of
//! objects, a shard's index leads to a list of fetches, and a fetch to a list of decodes. A list that
//! is too short to pay for a thread is done on the spot. The first one that does pay starts a crew,
//! which is gone again when that list and all that it leads to are done.
//!
//! A thread finishes the lists that it made before it takes another item of the first list, and helps
//! with others' lists last. So it holds one object at a time, which bounds memory. And it never waits
//! for one object's lock while work that would release another's is left undone.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, Scope};
use std::time::Duration;

use crate::call::{Call, ComputeTurns, lock};
use crate::error::{Error, Result};

/// The work that pays for starting a thread and waiting for its end.
const WORTH_A_THREAD: Duration = Duration::from_micros(120);

/// The name of our threads.
pub(crate) const THREAD_NAME: &str = "zarrplan";

/// How many threads a call may have, the calling one included.
#[derive(Clone, Copy)]
pub(super) struct Staffing {
    pub computing: usize,
    /// More than those that compute, where they mostly wait for the store.
    pub in_all: usize,
}

impl Staffing {
    pub const ALONE: Self = Self { computing: 1, in_all: 1 };
}

pub(super) trait Work: Sync + Sized {
    type Item: Send;
    /// Its `size_hint` is exact.
    type Items: Iterator<Item = Result<Self::Item>> + Send;
    /// What the items of one list have in common.
    type Context: Clone + Send;

    fn run(&self, item: Self::Item, context: &Self::Context, worker: Worker<Self>) -> Result<()>;

    /// About how long one item of a list takes.
    fn cost(&self, context: &Self::Context) -> Duration;

    /// It is asked only when there is enough to do for a second thread.
    fn staffing(&self) -> Staffing;
}

/// The thread that runs an item.
pub(super) struct Worker<'a, W: Work> {
    pub call: &'a Call,
    work: &'a W,
    /// With the thread's number in it.
    crew: Option<(&'a Crew<W>, usize)>,
}

impl<W: Work> Clone for Worker<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: Work> Copy for Worker<'_, W> {}

impl<'a, W: Work> Worker<'a, W> {
    /// The calling thread, on which [`Self::share`] returns only when all is done.
    pub fn new(work: &'a W, call: &'a Call) -> Self {
        Self { call, work, crew: None }
    }

    /// Sees to it that a list gets done. In a crew that may be after this returns.
    pub fn share(self, mut items: W::Items, context: &W::Context) -> Result<()> {
        loop {
            let others = items.size_hint().0.saturating_sub(1);
            if others > 0 && times(self.work.cost(context), others) >= WORTH_A_THREAD {
                let Staffing { computing, in_all } = self.work.staffing();
                let staffing = Staffing { computing, in_all: in_all.min(self.call.most_threads()) };
                if staffing.in_all > 1 {
                    let (cost, context) = (self.work.cost(context), context.clone());
                    return self.hand_over(List { items, context, cost, owner: None }, staffing);
                }
            }
            let Some(item) = items.next() else { return Ok(()) };
            self.call.check()?;
            self.work.run(item?, context, self)?;
        }
    }

    #[inline(never)]
    fn hand_over(self, list: List<W>, staffing: Staffing) -> Result<()> {
        let Some((crew, number)) = self.crew else {
            // Any turn that this thread has is free meanwhile, since it takes one for each item.
            return self.call.waiting(|| Crew::run(self.work, list, staffing, self.call));
        };
        lock(&crew.board).lists.push(List { owner: Some(number), ..list });
        crew.changed.notify_all();
        Ok(())
    }
}

fn times(cost: Duration, count: usize) -> Duration {
    cost.saturating_mul(count.try_into().unwrap_or(u32::MAX))
}

/// It has an item left.
struct List<W: Work> {
    items: W::Items,
    context: W::Context,
    cost: Duration,
    /// The thread that made it. The first list has none.
    owner: Option<usize>,
}

struct Crew<W: Work> {
    board: Mutex<Board<W>>,
    changed: Condvar,
    most_threads: usize,
    turns: Option<Arc<ComputeTurns>>,
}

struct Board<W: Work> {
    lists: Vec<List<W>>,
    thread_count: usize,
    busy_count: usize,
    /// The first, since it caused the others.
    failure: Option<Failure>,
}

enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

struct Task<W: Work> {
    item: Result<W::Item>,
    context: W::Context,
    /// The number of a thread to start first, since all are busy and enough is left.
    recruit: Option<usize>,
}

impl<W: Work> Crew<W> {
    fn run(work: &W, first: List<W>, staffing: Staffing, call: &Call) -> Result<()> {
        let Staffing { computing, in_all } = staffing;
        let board = Board { lists: vec![first], thread_count: 1, busy_count: 0, failure: None };
        let crew = Self {
            board: Mutex::new(board),
            changed: Condvar::new(),
            most_threads: in_all,
            turns: call
                .turns()
                .or_else(|| (in_all > computing).then(|| ComputeTurns::new(computing))),
        };
        thread::scope(|scope| crew.serve(work, 0, call, scope));
        let failure = lock(&crew.board).failure.take();
        match failure {
            None => Ok(()),
            Some(Failure::Error(error)) => Err(error),
            Some(Failure::Panic(payload)) => panic::resume_unwind(payload),
        }
    }

    /// The life of one thread in the crew.
    fn serve<'s>(&'s self, work: &'s W, number: usize, call: &Call, scope: &'s Scope<'s, '_>) {
        let mut recruits = Vec::new();
        let take_tasks = || -> Result<()> {
            let board = (&self.board, &self.changed);
            while let Some(task) = call.wait_for(board, |board| self.take(board, number))? {
                if let Some(recruit) = task.recruit {
                    let (call, builder) = (call.for_worker(), thread::Builder::new());
                    let serve = move || self.serve(work, recruit, &call, scope);
                    // If the system has no more threads, those that we have do the work.
                    recruits.extend(builder.name(THREAD_NAME.into()).spawn_scoped(scope, serve));
                }
                self.perform(task, Worker { call, work, crew: Some((self, number)) })?;
            }
            Ok(())
        };
        let failure = match panic::catch_unwind(AssertUnwindSafe(take_tasks)) {
            Ok(outcome) => outcome.err().map(Failure::Error),
            Err(payload) => Some(Failure::Panic(payload)),
        };
        if let Some(failure) = failure {
            // A host that cancels its other requests on a fault may have one of those come back first.
            let is_cancelled =
                |first: &mut Failure| matches!(first, Failure::Error(Error::Cancelled));
            let first = &mut lock(&self.board).failure;
            first.take_if(is_cancelled);
            first.get_or_insert(failure);
            call.stop();
            self.changed.notify_all();
        }
        // The scope alone would not wait until the system's threads are gone. They catch their panics.
        recruits.into_iter().for_each(|recruit| drop(recruit.join()));
    }

    fn perform(&self, Task { item, context, .. }: Task<W>, worker: Worker<W>) -> Result<()> {
        worker.call.check()?;
        let run = |call: &Call| worker.work.run(item?, &context, Worker { call, ..worker });
        match &self.turns {
            Some(turns) => worker.call.computing(turns, run)?,
            None => run(worker.call)?,
        }
        // The context may hold the lock of an object.
        drop(context);
        let mut board = lock(&self.board);
        board.busy_count -= 1;
        if board.busy_count == 0 && board.lists.is_empty() {
            self.changed.notify_all();
        }
        Ok(())
    }

    /// Gives `None` if the thread must wait, and `Some(None)` if there will be no more to do.
    fn take(&self, board: &mut Board<W>, number: usize) -> Option<Option<Task<W>>> {
        let lists = &mut board.lists;
        if board.failure.is_some() || lists.is_empty() {
            return (board.failure.is_some() || board.busy_count == 0).then_some(None);
        }
        // The first list is at the start for as long as it lasts.
        let at = lists.iter().rposition(|list| list.owner == Some(number)).unwrap_or(0);
        let item = lists[at].items.next().expect("a list has an item left");
        let context = match lists[at].items.size_hint().0 {
            0 => lists.remove(at).context,
            _ => lists[at].context.clone(),
        };
        board.busy_count += 1;
        let left = |list: &List<W>| times(list.cost, list.items.size_hint().0);
        let is_short_handed = board.busy_count == board.thread_count
            && board.thread_count < self.most_threads
            && lists.iter().map(left).fold(Duration::ZERO, Duration::saturating_add)
                >= times(WORTH_A_THREAD, board.thread_count);
        board.thread_count += usize::from(is_short_handed);
        let recruit = is_short_handed.then_some(board.thread_count - 1);
        Some(Some(Task { item, context, recruit }))
    }
}

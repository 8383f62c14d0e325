//! One call of the array layer: its progress, its cancelling, and its waits.

use std::cell::Cell;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// The longest that a thread waits before it looks whether its call has been cancelled.
pub(crate) const WAIT_TURN: Duration = Duration::from_millis(20);

thread_local! {
    /// The calls on this thread that are inside the host's code. It is above 0 during one of our waits
    /// only if the host has switched to another of its tasks there, or has called us again.
    static SUSPENDED: Cell<usize> = const { Cell::new(0) };
}

/// Runs a monitor, a store or a codec of the host's, which may switch tasks.
pub(crate) fn in_host<T>(callback: impl FnOnce() -> T) -> T {
    struct Resumed;
    impl Drop for Resumed {
        fn drop(&mut self) {
            SUSPENDED.set(SUSPENDED.get().saturating_sub(1));
        }
    }
    SUSPENDED.set(SUSPENDED.get() + 1);
    let _resumed = Resumed;
    callback()
}

/// How long a wait may block this thread. A suspended call may hold the lock that is waited for, and it
/// goes on only once every waiting task has had its turn.
fn longest_block() -> Duration {
    match SUSPENDED.get() {
        0 => WAIT_TURN,
        1..=4 => Duration::from_micros(100),
        _ => Duration::ZERO,
    }
}

/// Takes the work that is done and the total, and says whether to go on.
type Progress = dyn Fn(u64, u64) -> ControlFlow<()> + Send + Sync;

/// Who is told of a call's progress.
pub(crate) struct Monitor {
    pub progress: Box<Progress>,
    /// The address that a C host's stores and codecs are given during the call.
    pub context: usize,
}

impl Monitor {
    pub fn new(progress: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { progress: Box::new(progress), context: 0 }
    }
}

/// The read, write or other call that a store or a codec is working for.
///
/// A store that waits for long should [check](Call::check) it now and then, so that cancelling is
/// prompt. The default is a call that nobody cancels, which serves to test a store or a codec.
#[derive(Clone)]
pub struct Call {
    shared: Arc<Shared>,
    /// Only the calling thread reports to the monitor.
    is_calling_thread: bool,
    /// A read or a write inside a longer job leaves the counting to that job.
    is_counted: bool,
    most_threads: usize,
    /// Set while this thread has one of the turns to compute.
    turns: Option<Arc<ComputeTurns>>,
}

struct Shared {
    monitor: Option<Arc<Monitor>>,
    max_buffer: usize,
    is_stopped: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

impl Default for Call {
    fn default() -> Self {
        Self::new(None, isize::MAX as usize)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").finish_non_exhaustive()
    }
}

impl Call {
    pub(crate) fn new(monitor: Option<Arc<Monitor>>, max_buffer: usize) -> Self {
        let (is_stopped, done, total) = Default::default();
        let shared = Arc::new(Shared { monitor, max_buffer, is_stopped, done, total });
        Self {
            shared,
            is_calling_thread: true,
            is_counted: true,
            most_threads: usize::MAX,
            turns: None,
        }
    }

    /// Gives `Cancelled` if the monitor wants the call to stop, or another part of it has failed.
    pub fn check(&self) -> Result<()> {
        if !self.is_stopped() && self.report().is_break() {
            self.stop();
        }
        if self.is_stopped() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Refuses a size that stored bytes or metadata ask for as `Limit`, if it is past the store's
    /// [`max_buffer`](crate::store::Settings::max_buffer). A store asks before it allocates.
    pub fn check_size(&self, size: u64) -> Result<usize> {
        let limit = self.shared.max_buffer as u64;
        if size > limit {
            let what = "the size in bytes of a chunk, index or shard (the setting MAX_BUFFER)";
            return Err(Error::limit(what, size, limit));
        }
        Ok(size as usize)
    }

    #[cfg(feature = "http")]
    pub(crate) fn max_buffer(&self) -> usize {
        self.shared.max_buffer
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.shared.is_stopped.load(Ordering::Relaxed)
    }

    fn report(&self) -> ControlFlow<()> {
        let Shared { monitor, done, total, .. } = &*self.shared;
        match monitor.as_ref().filter(|_| self.is_calling_thread) {
            Some(monitor) => in_host(|| {
                (monitor.progress)(done.load(Ordering::Relaxed), total.load(Ordering::Relaxed))
            }),
            None => ControlFlow::Continue(()),
        }
    }

    /// Makes every later [`Self::check`] fail, on any thread.
    pub(crate) fn stop(&self) {
        self.shared.is_stopped.store(true, Ordering::Relaxed);
    }

    /// The context of a C host's monitor, or 0.
    pub(crate) fn context(&self) -> usize {
        self.shared.monitor.as_ref().map_or(0, |monitor| monitor.context)
    }

    /// The same call, for a thread that we started.
    pub(crate) fn for_worker(&self) -> Self {
        Self { is_calling_thread: false, turns: None, ..self.clone() }
    }

    /// The same call, for a part of it whose own units of work are not counted.
    pub(crate) fn uncounted(&self) -> Self {
        Self { is_counted: false, ..self.clone() }
    }

    /// Whether it is a call of the user's, and not a part of a longer one.
    pub(crate) fn is_counted(&self) -> bool {
        self.is_counted
    }

    /// The same call, with no more threads than these, whatever the store's settings allow.
    pub(crate) fn with_most_threads(self, most_threads: usize) -> Self {
        Self { most_threads, ..self }
    }

    pub(crate) fn most_threads(&self) -> usize {
        self.most_threads
    }

    /// Runs work of `total` units, which [`Self::count`]s them, and reports its start and its end.
    pub(crate) fn counting<T>(&self, total: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.is_counted || self.shared.monitor.is_none() {
            return work();
        }
        self.shared.total.store(total, Ordering::Relaxed);
        self.check()?;
        let result = work()?;
        self.shared.done.store(total, Ordering::Relaxed);
        // It is too late to cancel.
        let _ = self.report();
        Ok(result)
    }

    pub(crate) fn count(&self, done: u64) {
        if self.is_counted && self.shared.monitor.is_some() {
            self.shared.done.fetch_add(done, Ordering::Relaxed);
        }
    }

    /// Sleeps, unless the call is cancelled meanwhile.
    pub(crate) fn sleep(&self, time: Duration) -> Result<()> {
        let end = Instant::now() + time;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.check()?;
            std::thread::sleep(left.min(longest_block()));
        }
        Ok(())
    }

    /// Waits until `take` gives something, unless the call is cancelled meanwhile. The mutex is not
    /// held while the monitor runs, since a host may switch tasks there.
    pub(crate) fn wait_for<S, T>(
        &self,
        (state, changed): (&Mutex<S>, &Condvar),
        mut take: impl FnMut(&mut S) -> Option<T>,
    ) -> Result<T> {
        loop {
            let mut state = lock(state);
            if let Some(taken) = take(&mut state) {
                return Ok(taken);
            }
            match longest_block() {
                Duration::ZERO => drop(state),
                time => drop(changed.wait_timeout(state, time)),
            }
            self.check()?;
        }
    }

    /// The turns that this thread has one of.
    pub(crate) fn turns(&self) -> Option<Arc<ComputeTurns>> {
        self.turns.clone()
    }

    /// Runs `work` when one of the turns is free.
    pub(crate) fn computing<T>(
        &self,
        turns: &Arc<ComputeTurns>,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        turns.take(self)?;
        let result = work(&Self { turns: Some(turns.clone()), ..self.clone() });
        turns.give_back();
        result
    }

    /// Runs something that mostly waits, and lets another thread compute meanwhile.
    pub(crate) fn waiting<T>(&self, wait: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(turns) = &self.turns else { return wait() };
        turns.give_back();
        let result = wait();
        // A turn is taken only while the call goes on, and after that nobody counts them.
        let taken = turns.take(self);
        result.and_then(|value| taken.map(|()| value))
    }
}

/// Bounds the threads that compute, where more are started because they wait for a store.
pub(crate) struct ComputeTurns {
    free: Mutex<usize>,
    freed: Condvar,
}

impl ComputeTurns {
    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self { free: Mutex::new(count), freed: Condvar::new() })
    }

    fn take(&self, call: &Call) -> Result<()> {
        call.wait_for((&self.free, &self.freed), |free| (*free > 0).then(|| *free -= 1))
    }

    fn give_back(&self) {
        *lock(&self.free) += 1;
        self.freed.notify_one();
    }
}

/// Locks a mutex even after a panic, since no value here is left half changed by one.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

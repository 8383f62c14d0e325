//! A value that is built when it is first needed, without a lock.
//!
//! Threads that race for a small value each build it, and one result is kept. For a large one that
//! would multiply the memory, so the others wait. They wait only for a builder in their own process,
//! since a child of `fork` inherits the claim but not the thread.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

use crate::error::Result;

const LARGE: usize = 1 << 16;
const PAUSE: Duration = Duration::from_micros(200);
/// A descendant can have its ancestor's process id, so no wait is endless.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct Once<T> {
    value: OnceBox<T>,
    /// The process in which a thread is building it, or 0.
    builder: AtomicU32,
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self { value: OnceBox::new(), builder: AtomicU32::new(0) }
    }
}

impl<T> Once<T> {
    /// `size` is about the number of values that `build` handles. After a failure, the next call
    /// tries again.
    #[inline]
    pub fn get_or_build(&self, size: usize, build: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let _claim = (size >= LARGE && cfg!(any(unix, windows))).then(|| Claim::new(&self.builder));
        self.value.get_or_try_init(|| build().map(Box::new))
    }
}

struct Claim<'a>(&'a AtomicU32);

impl<'a> Claim<'a> {
    fn new(builder: &'a AtomicU32) -> Self {
        let (process, start) = (std::process::id(), Instant::now());
        while builder.swap(process, Ordering::Acquire) == process && start.elapsed() < PATIENCE {
            std::thread::sleep(PAUSE);
        }
        Self(builder)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.store(0, Ordering::Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::error;

    #[test]
    fn racing_threads_build_a_large_value_once() {
        let (once, builds) = (Once::default(), AtomicU32::new(0));
        let build = || {
            std::thread::sleep(20 * PAUSE);
            Ok(builds.fetch_add(1, Ordering::Relaxed))
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_eq!(once.get_or_build(LARGE, build), Ok(&0)));
            }
        });
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn neither_a_failure_nor_another_process_keeps_the_claim() {
        let once = Once::default();
        once.builder.store(std::process::id() + 1, Ordering::Relaxed);
        assert!(once.get_or_build(LARGE, || Err(error!(Parse, "first try"))).is_err());
        assert_eq!(once.builder.load(Ordering::Relaxed), 0);
        assert_eq!(once.get_or_build(LARGE, || Ok(7)), Ok(&7));
    }
}

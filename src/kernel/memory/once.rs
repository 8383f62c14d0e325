//! A value that is built when it is first needed.
//!
//! Threads that race for a small value each build it, and one result is kept. For a large one that
//! would multiply the memory, so they take turns at a mutex. A child of `fork` could inherit that
//! mutex locked, without the thread that holds it, so only the process that made it uses it.

use std::sync::Mutex;

use once_cell::race::OnceBox;

use crate::error::Result;

const LARGE: usize = 1 << 16;

#[derive(Debug)]
pub struct Once<T> {
    value: OnceBox<T>,
    /// The mutex for builders, and the id of the process that made it.
    turns: OnceBox<(Mutex<()>, u32)>,
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self { value: OnceBox::new(), turns: OnceBox::new() }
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
        let _turn = (size >= LARGE && cfg!(any(unix, windows))).then(|| {
            let process = std::process::id();
            let (turns, maker) = self.turns.get_or_init(|| Box::new((Mutex::new(()), process)));
            (*maker == process).then(|| turns.lock())
        });
        self.value.get_or_try_init(|| build().map(Box::new))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::error::error;

    #[test]
    fn racing_threads_build_a_large_value_once() {
        let (once, builds) = (Once::default(), AtomicU32::new(0));
        assert!(once.get_or_build(LARGE, || Err(error!(Parse, "first try"))).is_err());
        let build = || {
            std::thread::sleep(std::time::Duration::from_millis(4));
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
    fn a_mutex_that_another_process_holds_is_passed_by() {
        let once = Once::default();
        let inherited =
            once.turns.get_or_init(|| Box::new((Mutex::new(()), std::process::id() + 1)));
        let _held = inherited.0.lock();
        assert_eq!(once.get_or_build(LARGE, || Ok(7)), Ok(&7));
    }
}

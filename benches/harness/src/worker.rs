//! The workers' protocol, a line of JSON each way, and the native side of it.

use std::io;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::input::Input;

/// Each is answered with a time in nanoseconds. A worker that fails says why on stderr and exits.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request<T> {
    /// Sets up the worker's next job and checks its answer.
    Prepare { task: T, input: Input },
    /// The shortest of `samples` timings, each of `iterations` runs of a job.
    Time { job: usize, iterations: u64, samples: u64 },
}

pub trait Job {
    /// The timed work.
    fn run(&mut self) -> Result<()>;

    /// Does the same work, and compares the answer with a naive one.
    fn check(&mut self, input: &Input) -> Result<()>;
}

/// Answers requests until stdin closes.
pub fn serve<T: DeserializeOwned>(
    prepare: impl Fn(T, &Input) -> Result<Box<dyn Job>>,
) -> Result<()> {
    let mut jobs = Vec::new();
    for line in io::stdin().lines() {
        let time = match serde_json::from_str(&line?)? {
            Request::Prepare { task, input } => {
                let mut job = prepare(task, &input)?;
                job.check(&input)?;
                jobs.push(job);
                Duration::ZERO
            }
            Request::Time { job, iterations, samples } => {
                shortest(jobs[job].as_mut(), iterations, samples)?
            }
        };
        println!("{}", time.as_nanos());
    }
    Ok(())
}

fn shortest(job: &mut dyn Job, iterations: u64, samples: u64) -> Result<Duration> {
    let mut shortest = Duration::MAX;
    for _ in 0..samples {
        let start = Instant::now();
        for _ in 0..iterations {
            job.run()?;
        }
        shortest = shortest.min(start.elapsed());
    }
    Ok(shortest)
}

//! The workers' protocol, a line of JSON each way, and the native side of it.

use std::io;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::input::Input;

/// A worker that fails says why on stderr and exits.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Request<T> {
    /// Sets up the worker's next job and checks its answer. The reply has its number and traffic.
    Prepare { task: T, input: Box<Input> },
    /// The shortest of `samples` timings, each of `iterations` runs of a job, in nanoseconds.
    Time { job: usize, iterations: u64, samples: u64 },
}

/// What one run fetches from a store.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Traffic {
    pub requests: u64,
    pub bytes: u64,
}

pub trait Job {
    /// Comes before each timing, and is no part of it.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// The timed work.
    fn run(&mut self) -> Result<()>;

    /// Does the same work, and compares the answer with a naive one.
    fn check(&mut self, input: &Input) -> Result<()>;

    /// That of the last run.
    fn traffic(&self) -> Option<Traffic> {
        None
    }
}

/// Answers requests until stdin closes.
pub fn serve<T: DeserializeOwned>(
    prepare: impl Fn(T, &Input) -> Result<Box<dyn Job>>,
) -> Result<()> {
    let mut jobs = Vec::new();
    for line in io::stdin().lines() {
        match serde_json::from_str(&line?)? {
            Request::Prepare { task, input } => {
                let mut job = prepare(task, &input)?;
                job.check(&input)?;
                println!("{}", json!({"job": jobs.len(), "traffic": job.traffic()}));
                jobs.push(job);
            }
            Request::Time { job, iterations, samples } => {
                println!("{}", shortest(jobs[job].as_mut(), iterations, samples)?.as_nanos());
            }
        }
    }
    Ok(())
}

fn shortest(job: &mut dyn Job, iterations: u64, samples: u64) -> Result<Duration> {
    let mut shortest = Duration::MAX;
    for _ in 0..samples {
        job.reset()?;
        let start = Instant::now();
        for _ in 0..iterations {
            job.run()?;
        }
        shortest = shortest.min(start.elapsed());
    }
    Ok(shortest)
}

//! The workers' protocol, a line of JSON each way, and the native side of it.

use std::time::{Duration, Instant};
use std::{error, fmt, io};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::input::Input;

/// A worker that fails says why on stderr and exits.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request<T> {
    /// Sets up the worker's next job and checks its answer. The reply is an [`Outcome`].
    Prepare { task: T, input: Box<Input> },
    /// The shortest of `samples` timings, each of `iterations` runs of a job, in nanoseconds.
    Time { job: usize, iterations: u64, samples: u64 },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    /// `nanoseconds` is the time of the run that was checked, where that is known.
    Checked {
        nanoseconds: Option<u64>,
        traffic: Option<Traffic>,
    },
    Refused {
        reason: String,
    },
}

/// What one run asks of a store: its reads, or for a write its writes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub requests: u64,
    pub bytes: u64,
}

/// An error from the library. Unlike a wrong answer, it leaves the other jobs to run: an older
/// build lacks some calls.
#[derive(Debug)]
pub struct Refusal(pub String);

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl error::Error for Refusal {}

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
                let job = prepare(task, &input).and_then(|mut job| job.check(&input).map(|()| job));
                let outcome = match job {
                    Ok(job) => {
                        let traffic = job.traffic();
                        jobs.push(job);
                        Outcome::Checked { nanoseconds: None, traffic }
                    }
                    Err(error) => Outcome::Refused { reason: error.downcast::<Refusal>()?.0 },
                };
                println!("{}", serde_json::to_string(&outcome)?);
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

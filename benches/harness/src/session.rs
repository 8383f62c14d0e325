//! The worker processes of one workload. Each workload gets new ones, so that its figures do not
//! depend on what ran before it.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::case::Case;
use crate::input::Input;
use crate::task::Task;
use crate::worker::Request;
use crate::workload::Run;

/// The repository's root.
pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// The memory that the first run of one of our tasks takes, beyond its inputs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Footprint {
    pub allocations: usize,
    /// The most bytes that were allocated at once.
    pub heap: usize,
    /// How far the resident set grew. It counts whole pages, so only large figures mean much.
    pub resident: usize,
}

/// A run that is set up and checked.
#[derive(Clone, Copy)]
pub struct Prepared {
    worker: usize,
    job: usize,
}

pub struct Session {
    programs: PathBuf,
    seed: u64,
    workers: [Option<Worker>; 3],
    inputs: Vec<(Case, Input, TempDir)>,
}

impl Session {
    /// `programs` is the directory of the built workers.
    pub fn new(programs: &Path, seed: u64) -> Self {
        Self { programs: programs.into(), seed, workers: Default::default(), inputs: Vec::new() }
    }

    pub fn prepare(&mut self, run: &Run) -> Result<Prepared> {
        let input = self.input(&run.case)?;
        let (index, command) = match run.task {
            Task::Ours(_) => (0, Command::new(self.programs.join("ours"))),
            Task::Zarrs(_) => (1, Command::new(self.programs.join("zarrs-peer"))),
            Task::Python(_) => {
                let python =
                    env::var_os("ZARRPLAN_PYTHON").context("ZARRPLAN_PYTHON is not set")?;
                let mut python = Command::new(python);
                python.arg("-B").arg(root().join("benches/python/worker.py"));
                (2, python)
            }
        };
        let worker = match &mut self.workers[index] {
            Some(worker) => worker,
            absent => absent.insert(Worker::start(command)?),
        };
        worker
            .ask::<u64>(&Request::Prepare { task: run.task, input })
            .with_context(|| format!("checking \"{}\"", run.label))?;
        worker.jobs += 1;
        Ok(Prepared { worker: index, job: worker.jobs - 1 })
    }

    /// The shortest of `samples` timings, each of `iterations` runs.
    pub fn time(&mut self, run: Prepared, iterations: u64, samples: u64) -> Result<Duration> {
        let worker = self.workers[run.worker].as_mut().context("a run of another session")?;
        let request = Request::<Task>::Time { job: run.job, iterations, samples };
        worker.ask(&request).map(Duration::from_nanos)
    }

    /// Measured in a process of its own, since counting allocations slows them.
    pub fn footprint(&mut self, run: &Run) -> Result<Footprint> {
        let mut worker = Worker::start(Command::new(self.programs.join("footprint")))?;
        worker.ask(&(run.task, self.input(&run.case)?))
    }

    fn input(&mut self, case: &Case) -> Result<Input> {
        if let Some((_, input, _)) = self.inputs.iter().find(|(drawn, ..)| drawn == case) {
            return Ok(input.clone());
        }
        let directory = TempDir::new()?;
        let input = case.draw(self.seed, directory.path())?;
        self.inputs.push((case.clone(), input.clone(), directory));
        Ok(input)
    }
}

struct Worker {
    process: Child,
    answers: BufReader<ChildStdout>,
    jobs: usize,
}

impl Worker {
    fn start(mut command: Command) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = spawned.with_context(|| format!("starting {command:?}"))?;
        let answers = BufReader::new(process.stdout.take().context("no pipe from the worker")?);
        Ok(Self { process, answers, jobs: 0 })
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T> {
        let requests = self.process.stdin.as_mut().context("no pipe to the worker")?;
        writeln!(requests, "{}", serde_json::to_string(request)?)?;
        let mut answer = String::new();
        let length = self.answers.read_line(&mut answer)?;
        ensure!(length > 0, "the worker stopped with {}", self.process.wait()?);
        Ok(serde_json::from_str(&answer)?)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes the worker's stdin, which ends it before the next workload is timed.
        let _ = self.process.wait();
    }
}

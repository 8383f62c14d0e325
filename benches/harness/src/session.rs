//! The worker processes of one workload. Each workload gets new ones, so that its figures do not
//! depend on what ran before it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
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
use crate::worker::{Outcome, Request, Traffic};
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

/// The thresholds that glibc's `malloc` reaches in a long-running program. A new process returns
/// memory to the kernel so eagerly that zarr takes twice as long on P3.
const SETTLED_MALLOC: &str =
    "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=67108864";

/// A run that is set up and checked.
#[derive(Clone, Copy)]
pub struct Prepared {
    program: Program,
    job: usize,
    /// The time of the run that was checked.
    pub first: Option<Duration>,
    pub traffic: Option<Traffic>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Program {
    Ours,
    Baseline,
    Tuned,
    Zarrs,
    Hdf5,
    Python { tuned: bool },
}

pub struct Session {
    programs: PathBuf,
    seed: u64,
    baseline: Option<PathBuf>,
    workers: HashMap<Program, Worker>,
    inputs: Vec<(Case, Input, TempDir)>,
}

impl Session {
    /// `programs` is the directory of the built workers, and `baseline` another build's library.
    pub fn new(programs: &Path, seed: u64, baseline: Option<PathBuf>) -> Self {
        let (workers, inputs) = Default::default();
        Self { programs: programs.into(), seed, baseline, workers, inputs }
    }

    /// `None` if the library refuses the run, which is then said on stderr.
    pub fn prepare(&mut self, run: &Run) -> Result<Option<Prepared>> {
        let input = Box::new(self.input(&run.case)?);
        let (program, mut command) = self.program(run.task)?;
        if run.task.tunes_malloc() {
            command.env("GLIBC_TUNABLES", SETTLED_MALLOC);
        }
        let worker = match self.workers.entry(program) {
            Entry::Occupied(worker) => worker.into_mut(),
            Entry::Vacant(absent) => absent.insert(Worker::start(command)?),
        };
        let outcome = worker.ask(&Request::Prepare { task: run.task, input });
        match outcome.with_context(|| format!("checking \"{}\"", run.label))? {
            Outcome::Checked { nanoseconds, traffic } => {
                worker.jobs += 1;
                let first = nanoseconds.map(Duration::from_nanos);
                Ok(Some(Prepared { program, job: worker.jobs - 1, first, traffic }))
            }
            Outcome::Refused { reason } => {
                eprintln!("  \"{}\" cannot run: {reason}", run.label);
                Ok(None)
            }
        }
    }

    fn program(&self, task: Task) -> Result<(Program, Command)> {
        let built = |path| Command::new(self.programs.join(path));
        Ok(match task {
            Task::Ours(_) => (Program::Ours, built("ours")),
            Task::Tuned(_) => (Program::Tuned, built("ours")),
            Task::Baseline(_) => {
                let mut ours = built("ours");
                ours.env("ZARRPLAN_LIBRARY", self.baseline.as_ref().context("no baseline")?);
                (Program::Baseline, ours)
            }
            Task::Zarrs(_) => (Program::Zarrs, built("../whole-program/zarrs-peer")),
            Task::Hdf5(_) => (Program::Hdf5, built("hdf5-peer")),
            Task::Python(_) => {
                let tool = || root().join("tools/python").into();
                let mut python = Command::new(env::var_os("ZARRPLAN_PYTHON").unwrap_or_else(tool));
                python.arg("-B").arg(root().join("benches/python/worker.py"));
                (Program::Python { tuned: task.tunes_malloc() }, python)
            }
        })
    }

    /// The shortest of `samples` timings, each of `iterations` runs.
    pub fn time(&mut self, run: Prepared, iterations: u64, samples: u64) -> Result<Duration> {
        let worker = self.workers.get_mut(&run.program).context("a run of another session")?;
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

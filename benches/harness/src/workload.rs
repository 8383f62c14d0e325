//! A workload is a list of claims, each of which compares runs.

use crate::case::Case;
use crate::task::{Ours, Task};

/// One task on one case.
#[derive(Clone, PartialEq)]
pub struct Run {
    pub label: String,
    pub task: Task,
    pub case: Case,
}

impl Run {
    pub fn new(task: impl Into<Task>, case: &Case) -> Self {
        let task = task.into();
        Self { label: task.label().into(), task, case: case.clone() }
    }

    pub fn labelled(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }
}

pub struct Claim {
    pub subject: Run,
    pub measure: Measure,
    /// `None` for a figure that is only reported.
    pub target: Option<Target>,
}

pub enum Measure {
    /// The time of the fastest of these over the subject's.
    Speedup(Vec<Run>),
    /// The subject's time over that of the fastest of these.
    Cost(Vec<Run>),
    /// The subject's time over that of all these together.
    CostOfAll(Vec<Run>),
    /// The subject's peak memory over this run's.
    MemoryGrowth(Run),
    /// The subject's peak memory over this many points.
    BytesPerPoint(usize),
    /// In MiB.
    PeakMemory,
    Allocations,
    /// The bytes that the subject writes to its store, beside those of this run.
    BytesWritten(Run),
}

impl Measure {
    /// The runs that the subject is compared with.
    pub fn others(&self) -> &[Run] {
        match self {
            Self::Speedup(runs) | Self::Cost(runs) | Self::CostOfAll(runs) => runs,
            Self::MemoryGrowth(run) | Self::BytesWritten(run) => std::slice::from_ref(run),
            Self::BytesPerPoint(_) | Self::PeakMemory | Self::Allocations => &[],
        }
    }

    pub fn is_of_time(&self) -> bool {
        matches!(self, Self::Speedup(_) | Self::Cost(_) | Self::CostOfAll(_))
    }

    pub fn is_of_memory(&self) -> bool {
        !self.is_of_time() && !matches!(self, Self::BytesWritten(_))
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Below(f64),
}

impl Target {
    pub fn is_met(self, value: f64) -> bool {
        match self {
            Self::AtLeast(bound) => value >= bound,
            Self::AtMost(bound) => value <= bound,
            Self::Below(bound) => value < bound,
        }
    }
}

pub struct Workload {
    pub name: String,
    pub claims: Vec<Claim>,
}

impl Workload {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), claims: Vec::new() }
    }

    pub fn claim(
        mut self,
        subject: &Run,
        measure: Measure,
        target: impl Into<Option<Target>>,
    ) -> Self {
        self.claims.push(Claim { subject: subject.clone(), measure, target: target.into() });
        self
    }

    /// The runs of the claims with such a measure, each once.
    pub fn runs(&self, wanted: fn(&Measure) -> bool) -> Vec<&Run> {
        let mut runs = Vec::new();
        for claim in self.claims.iter().filter(|claim| wanted(&claim.measure)) {
            for run in [&claim.subject].into_iter().chain(claim.measure.others()) {
                if !runs.contains(&run) {
                    runs.push(run);
                }
            }
        }
        runs
    }

    /// Claims instead that no timed run of the library is slower than on the baseline build.
    pub fn against_baseline(&self) -> Self {
        let mut workload = Self::new(&self.name);
        for run in self.runs(Measure::is_of_time) {
            if let Task::Ours(task) = run.task
                && !matches!(task, Ours::Memcpy | Ours::MaskLoop)
            {
                let label = format!("baseline {}", run.label);
                let before = Run::new(Task::Baseline(task), &run.case).labelled(&label);
                workload = workload.claim(run, Measure::Cost(vec![before]), Target::AtMost(1.05));
            }
        }
        workload
    }
}

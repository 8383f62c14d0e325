//! A workload is a list of claims, each of which compares runs.

use crate::case::Case;
use crate::task::Task;

/// One task on one case.
#[derive(Clone, PartialEq)]
pub struct Run {
    pub label: &'static str,
    pub task: Task,
    pub case: Case,
}

impl Run {
    pub fn new(task: impl Into<Task>, case: &Case) -> Self {
        let task = task.into();
        Self { label: task.label(), task, case: case.clone() }
    }

    pub fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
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
    /// The subject's peak memory over this run's.
    MemoryGrowth(Run),
    /// The subject's peak memory over this many points.
    BytesPerPoint(usize),
    Allocations,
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

    /// The runs that the claims need timed, each once.
    pub fn timed_runs(&self) -> Vec<&Run> {
        let mut runs = Vec::new();
        for claim in &self.claims {
            if let Measure::Speedup(others) | Measure::Cost(others) = &claim.measure {
                for run in [&claim.subject].into_iter().chain(others) {
                    if !runs.contains(&run) {
                        runs.push(run);
                    }
                }
            }
        }
        runs
    }
}

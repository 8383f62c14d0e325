//! Times a workload's runs in turns, and judges its claims by their minima.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::session::{Footprint, Prepared, Session};
use crate::task::Task;
use crate::workload::{Claim, Measure, Run, Workload};

const ROUNDS: u32 = 8;
/// A sample lasts at least this long, so that reading the clock is no part of it.
const SAMPLE: Duration = Duration::from_micros(100);
/// A run that has used up this much time sits out the rounds after `FEWEST_ROUNDS`.
const LONG_ENOUGH: Duration = Duration::from_millis(1500);
const FEWEST_ROUNDS: u32 = 3;

pub struct Settings {
    /// Leaves out every run that is not the library's or `memcpy`.
    pub ours_only: bool,
    /// The time that a workload's runs share, unless they are too slow for it.
    pub duration: Duration,
}

/// A claim and what was measured for it. Times are in seconds.
pub struct Finding<'a> {
    pub claim: &'a Claim,
    pub time: Option<f64>,
    /// The runs that the subject is compared with, fastest first.
    pub others: Vec<(&'static str, f64)>,
    pub footprint: Option<Footprint>,
    /// The claim's measure, if all that it needs was run.
    pub value: Option<f64>,
}

impl Finding<'_> {
    pub fn is_met(&self) -> Option<bool> {
        Some(self.claim.target?.is_met(self.value?))
    }
}

pub fn measure<'a>(
    workload: &'a Workload,
    session: &mut Session,
    settings: &Settings,
) -> Result<Vec<Finding<'a>>> {
    let mut runs = workload.timed_runs();
    runs.retain(|run| !settings.ours_only || is_ours(run));
    let times = minima(&runs, session, settings.duration)?;
    let time_of = |run: &Run| runs.iter().position(|timed| *timed == run).map(|at| times[at]);

    let mut findings: Vec<Finding> = Vec::new();
    for claim in &workload.claims {
        let subject = &claim.subject;
        let footprint = match findings.iter().find(|earlier| earlier.claim.subject == *subject) {
            Some(earlier) => earlier.footprint,
            None => is_ours(subject).then(|| session.footprint(subject)).transpose()?,
        };
        let mut others = Vec::new();
        if let Measure::Speedup(runs) | Measure::Cost(runs) = &claim.measure {
            others.extend(runs.iter().filter_map(|run| Some((run.label, time_of(run)?))));
            others.sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        let time = time_of(subject);
        let cost = time.zip(others.first()).map(|(time, fastest)| time / fastest.1);
        let value = match &claim.measure {
            Measure::Speedup(_) => cost.map(f64::recip),
            Measure::Cost(_) => cost,
            Measure::MemoryGrowth(smaller) => {
                let smaller = session.footprint(smaller)?;
                footprint.map(|larger| larger.heap as f64 / smaller.heap as f64)
            }
            Measure::BytesPerPoint(points) => {
                footprint.map(|used| used.heap.max(used.resident) as f64 / *points as f64)
            }
            Measure::Allocations => footprint.map(|used| used.allocations as f64),
        };
        findings.push(Finding { claim, time, others, footprint, value });
    }
    Ok(findings)
}

fn is_ours(run: &Run) -> bool {
    matches!(run.task, Task::Ours(_))
}

fn minima(runs: &[&Run], session: &mut Session, duration: Duration) -> Result<Vec<f64>> {
    let turn = duration / (ROUNDS * runs.len().max(1) as u32);
    let timer = |run: &&Run| session.prepare(run).map(Timer::new);
    let mut timers = runs.iter().map(timer).collect::<Result<Vec<_>>>()?;
    for round in 0..ROUNDS {
        for timer in &mut timers {
            if round < FEWEST_ROUNDS || timer.spent < LONG_ENOUGH.max(turn * ROUNDS) {
                timer.take_turn(session, turn)?;
            }
        }
    }
    Ok(timers.iter().map(|timer| timer.minimum).collect())
}

struct Timer {
    run: Prepared,
    minimum: f64,
    spent: Duration,
}

impl Timer {
    fn new(run: Prepared) -> Self {
        Self { run, minimum: f64::INFINITY, spent: Duration::ZERO }
    }

    fn take_turn(&mut self, session: &mut Session, turn: Duration) -> Result<()> {
        let start = Instant::now();
        // The first turn is a single run, which sizes the samples of the others.
        let iterations = (SAMPLE.as_secs_f64() / self.minimum).ceil().max(1.0);
        let samples = (turn.as_secs_f64() / (self.minimum * iterations)).ceil().max(1.0);
        let shortest = session.time(self.run, iterations as u64, samples as u64)?;
        self.minimum = self.minimum.min(shortest.as_secs_f64() / iterations);
        self.spent += start.elapsed();
        Ok(())
    }
}

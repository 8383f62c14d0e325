//! Checks a workload's runs, and times them in turns.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::results::{Reading, Readings};
use crate::session::{Prepared, Session};
use crate::task::Task;
use crate::workload::{Measure, Workload};

const ROUNDS: u32 = 8;
/// A sample lasts at least this long, so that reading the clock is no part of it.
const SAMPLE: Duration = Duration::from_micros(100);
/// A run that has used up this much time sits out the rounds after `FEWEST_TURNS`.
const LONG_ENOUGH: Duration = Duration::from_secs(1);
const FEWEST_TURNS: u32 = 2;

pub struct Settings {
    /// Leaves out every run that is not the native worker's.
    pub ours_only: bool,
    /// The time that a workload's runs share, unless they are too slow for it.
    pub duration: Duration,
}

impl Settings {
    pub fn includes(&self, task: Task) -> bool {
        !self.ours_only || matches!(task, Task::Ours(_) | Task::Baseline(_) | Task::Tuned(_))
    }
}

pub fn measure(
    workload: &Workload,
    session: &mut Session,
    settings: &Settings,
) -> Result<Readings> {
    let (timed, weighed) =
        (workload.runs(Measure::is_of_time), workload.runs(Measure::is_of_memory));
    let (mut readings, mut timers) = (Readings::new(), Vec::new());
    for run in workload.runs(|_| true).into_iter().filter(|run| settings.includes(run.task)) {
        let mut reading = Reading::default();
        if let Some(prepared) = session.prepare(run)? {
            reading.traffic = prepared.traffic;
            reading.footprint =
                weighed.contains(&run).then(|| session.footprint(run)).transpose()?;
            timers.extend(timed.contains(&run).then(|| (run, Timer::new(prepared))));
        } else {
            reading.refused = true;
        }
        readings.insert(run.label.clone(), reading);
    }
    let turn = settings.duration / (ROUNDS * timers.len().max(1) as u32);
    for _ in 0..ROUNDS {
        for (_, timer) in &mut timers {
            if timer.turns < FEWEST_TURNS || timer.spent < LONG_ENOUGH.max(turn * ROUNDS) {
                timer.take_turn(session, turn)?;
            }
        }
    }
    for (run, timer) in timers {
        readings.entry(run.label.clone()).or_default().time = Some(timer.minimum);
    }
    Ok(readings)
}

struct Timer {
    run: Prepared,
    minimum: f64,
    turns: u32,
    spent: Duration,
}

impl Timer {
    /// The run that was checked counts as a turn, which spares a slow peer one.
    fn new(run: Prepared) -> Self {
        let minimum = run.first.map_or(f64::INFINITY, |first| first.as_secs_f64());
        Self {
            run,
            minimum,
            turns: run.first.is_some().into(),
            spent: run.first.unwrap_or_default(),
        }
    }

    fn take_turn(&mut self, session: &mut Session, turn: Duration) -> Result<()> {
        let start = Instant::now();
        // The first turn is a single run, which sizes the samples of the others.
        let iterations = (SAMPLE.as_secs_f64() / self.minimum).ceil().max(1.0);
        let samples = (turn.as_secs_f64() / (self.minimum * iterations)).ceil().max(1.0);
        let shortest = session.time(self.run, iterations as u64, samples as u64)?;
        self.minimum = self.minimum.min(shortest.as_secs_f64() / iterations);
        self.turns += 1;
        self.spent += start.elapsed();
        Ok(())
    }
}

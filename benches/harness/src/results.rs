//! What was measured, as it is saved, and what that says about each claim.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::session::Footprint;
use crate::worker::Traffic;
use crate::workload::{Claim, Measure, Run, Workload};

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub cpu: String,
    pub workloads: BTreeMap<String, Readings>,
}

/// By the label of the run.
pub type Readings = BTreeMap<String, Reading>;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Reading {
    pub refused: bool,
    /// The minimum, in seconds.
    pub time: Option<f64>,
    pub footprint: Option<Footprint>,
    pub traffic: Option<Traffic>,
}

/// A claim and what was measured for it.
pub struct Finding<'a> {
    pub claim: &'a Claim,
    pub subject: Reading,
    /// The runs that the subject is compared with, fastest first.
    pub others: Vec<(&'a str, Reading)>,
    /// The claim's measure, if all that it needs was run.
    pub value: Option<f64>,
}

impl Results {
    /// None yet, on this machine.
    pub fn new() -> Result<Self> {
        let info = fs::read_to_string("/proc/cpuinfo")?;
        let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).to_owned();
        Ok(Self { cpu, workloads: BTreeMap::new() })
    }

    pub fn load(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| path.display().to_string())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        fs::write(path, serde_json::to_vec(self)?).with_context(|| path.display().to_string())
    }

    pub fn findings<'a>(&self, workload: &'a Workload) -> Vec<Finding<'a>> {
        let reading = |run: &Run| {
            let reading = *self.workloads.get(&workload.name)?.get(&run.label)?;
            Some(Reading { time: reading.time.map(|time| time + run.task.allowance()), ..reading })
        };
        let finding = |claim: &'a Claim| {
            let subject = reading(&claim.subject).unwrap_or_default();
            let others = claim.measure.others().iter();
            let mut others: Vec<_> =
                others.filter_map(|run| Some((run.label.as_str(), reading(run)?))).collect();
            others.retain(|(_, other)| !other.refused);
            others.sort_by(|a, b| a.1.time.unwrap_or(0.0).total_cmp(&b.1.time.unwrap_or(0.0)));
            Finding { claim, subject, value: value(&claim.measure, subject, &others), others }
        };
        workload.claims.iter().map(finding).collect()
    }
}

fn value(measure: &Measure, subject: Reading, others: &[(&str, Reading)]) -> Option<f64> {
    let first = others.first().map(|other| other.1);
    Some(match measure {
        Measure::Speedup(_) => first?.time? / subject.time?,
        Measure::Cost(_) => subject.time? / first?.time?,
        Measure::CostOfAll(runs) if runs.len() != others.len() => return None,
        Measure::CostOfAll(_) => {
            subject.time? / others.iter().map(|other| other.1.time).sum::<Option<f64>>()?
        }
        Measure::MemoryGrowth(_) => subject.footprint?.heap as f64 / first?.footprint?.heap as f64,
        Measure::BytesPerPoint(points) => {
            subject.footprint.map(|used| used.heap.max(used.resident))? as f64 / *points as f64
        }
        Measure::PeakMemory => subject.footprint?.heap as f64 / f64::from(1 << 20),
        Measure::Allocations => subject.footprint?.allocations as f64,
        Measure::BytesWritten(_) => subject.traffic?.bytes as f64,
    })
}

impl Finding<'_> {
    /// Those of the others that the value comes from.
    pub fn against(&self) -> &[(&str, Reading)] {
        let is_sum = matches!(self.claim.measure, Measure::CostOfAll(_));
        self.others.get(..1).filter(|_| !is_sum).unwrap_or(&self.others)
    }

    /// Work that the library refuses misses its target.
    pub fn is_met(&self) -> Option<bool> {
        let target = self.claim.target?;
        if self.subject.refused { Some(false) } else { Some(target.is_met(self.value?)) }
    }
}

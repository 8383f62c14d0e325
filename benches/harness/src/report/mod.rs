//! The findings as Markdown tables, and as the figures of docs/performance.md.

mod chart;
mod page;
mod table;
mod words;

use anyhow::{Context, Result, ensure};

pub use self::words::describe;
use crate::catalogue::Group;
use crate::results::{Finding, Results};
use crate::workload::{Measure, Target, Workload};

/// A title, its peers, and a group and which claim of each of its workloads.
const FAMILIES: [(&str, &str, &str, usize); 6] = [
    ("Everyday reads", "NumPy, without chunks", "flat", 0),
    ("Everyday writes", "NumPy, without chunks", "flat", 1),
    ("Whole reads from memory", "HDF5", "hdf5", 0),
    ("Reads from sharded files", "TensorStore", "files", 0),
    ("Planning", "zarr, zarr-indexing, zarrs", "planning", 0),
    ("Copying", "TensorStore, zarr, zarrs", "copying", 0),
];

pub struct Report<'a> {
    cpu: &'a str,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    group: &'a Group,
    results: Vec<(&'a Workload, Vec<Finding<'a>>)>,
}

struct Family<'a> {
    title: &'static str,
    peer: &'static str,
    /// By workload, ascending. There is at least one.
    speedups: Vec<(&'a str, f64)>,
}

impl Family<'_> {
    fn worst(&self) -> (&str, f64) {
        self.speedups[0]
    }

    fn best(&self) -> (&str, f64) {
        self.speedups[self.speedups.len() - 1]
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// The geometric mean of the claims whose subjects have one label.
struct Mean<'a> {
    label: &'a str,
    count: usize,
    value: f64,
    target: Option<Target>,
}

impl Mean<'_> {
    fn is_met(&self) -> Option<bool> {
        Some(self.target?.is_met(self.value))
    }
}

impl Section<'_> {
    /// Those of a group that has a target for them. Over a part of the group they are not judged.
    fn means(&self) -> Vec<Mean<'_>> {
        let whole = crate::catalogue::groups().into_iter().find(|all| all.name == self.group.name);
        let Some(whole) = whole.filter(|whole| whole.mean.is_some()) else { return Vec::new() };
        let mean = |claim: usize| {
            let values = self.results.iter().filter_map(|(_, findings)| findings[claim].value);
            let values: Vec<f64> = values.collect();
            let (count, value) = (values.len(), geometric_mean(&values));
            let target = self.group.mean.filter(|_| count == whole.workloads.len());
            let label = &self.results[0].1[claim].claim.subject.label;
            (count > 1).then_some(Mean { label, count, value, target })
        };
        (0..self.results[0].1.len()).filter_map(mean).collect()
    }
}

impl<'a> Report<'a> {
    pub fn new(groups: &'a [Group], results: &'a Results) -> Self {
        let section = |group: &'a Group| {
            let judged = group.workloads.iter().map(|work| (work, results.findings(work)));
            Section { group, results: judged.collect() }
        };
        Self { cpu: &results.cpu, sections: groups.iter().map(section).collect() }
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("Minima of interleaved runs on one thread. CPU: {}.\n", self.cpu);
        for section in &self.sections {
            text += &format!("\n### {}\n\n{}", section.group.title, table::table(section));
        }
        format!("{text}\n{}\n", self.tally())
    }

    /// An SVG document.
    pub fn chart(&self) -> Result<String> {
        Ok(chart::chart(self.cpu, &self.families()?))
    }

    fn section(&self, name: &str) -> Result<&Section<'a>> {
        let section = self.sections.iter().find(|section| section.group.name == name);
        section.with_context(|| format!("no group is named {name}"))
    }

    fn families(&self) -> Result<Vec<Family<'a>>> {
        let family = |(title, peer, group, claim): (_, _, _, usize)| {
            let speedup = |(workload, findings): &(&'a Workload, Vec<Finding>)| {
                let Finding { claim, value, .. } = findings[claim];
                let speedup = match claim.measure {
                    Measure::Speedup(_) => value?,
                    Measure::Cost(_) => value?.recip(),
                    _ => return None,
                };
                Some((workload.name.as_str(), speedup))
            };
            let mut speedups: Vec<_> =
                self.section(group)?.results.iter().filter_map(speedup).collect();
            ensure!(!speedups.is_empty(), "nothing in the group {group} was timed");
            speedups.sort_by(|a, b| a.1.total_cmp(&b.1));
            Ok(Family { title, peer, speedups })
        };
        FAMILIES.into_iter().map(family).collect()
    }

    fn tally(&self) -> String {
        let mut verdicts = Vec::new();
        for section in &self.sections {
            for (workload, findings) in &section.results {
                let judged = findings.iter().filter_map(Finding::is_met);
                verdicts.extend(judged.map(|met| (workload.name.clone(), met)));
            }
            for mean in section.means() {
                let name = format!("the {} mean of {}", mean.label, section.group.name);
                verdicts.extend(mean.is_met().map(|met| (name, met)));
            }
        }
        let judged = verdicts.len();
        let mut missed: Vec<_> = verdicts.into_iter().filter(|it| !it.1).map(|it| it.0).collect();
        let text = format!("{} of {judged} targets met.", judged - missed.len());
        missed.dedup();
        if missed.is_empty() { text } else { format!("{text} Missed in: {}.", missed.join(", ")) }
    }
}

//! The findings as Markdown tables, and as the figures of docs/performance.md.

mod table;
mod words;

pub use self::words::describe;
use crate::catalogue::Group;
use crate::results::{Finding, Results};
use crate::workload::{Target, Workload};

pub struct Report<'a> {
    cpu: &'a str,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    group: &'a Group,
    results: Vec<(&'a Workload, Vec<Finding<'a>>)>,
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
            let logarithms: Vec<f64> = values.map(f64::ln).collect();
            let count = logarithms.len();
            let value = (logarithms.iter().sum::<f64>() / count as f64).exp();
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

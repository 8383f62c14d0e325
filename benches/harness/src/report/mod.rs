//! The findings as Markdown tables, aligned so that they read in a terminal too, and as a chart.

mod chart;
mod table;
mod words;

use std::fs;

use anyhow::Result;

pub use self::words::describe;
use crate::catalogue::Group;
use crate::measure::Finding;
use crate::workload::Workload;

pub struct Report<'a> {
    cpu: String,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    pub group: &'a Group,
    pub results: Vec<(&'a Workload, Vec<Finding<'a>>)>,
}

impl Report<'_> {
    pub fn new() -> Result<Self> {
        let info = fs::read_to_string("/proc/cpuinfo")?;
        let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).to_owned();
        Ok(Self { cpu, sections: Vec::new() })
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("Minima of interleaved runs on one thread. CPU: {}.\n", self.cpu);
        let (mut judged, mut missed) = (0, Vec::new());
        for section in &self.sections {
            text += &format!("\n### {}\n\n{}", section.group.title, table::table(section));
            for (workload, findings) in &section.results {
                for met in findings.iter().filter_map(Finding::is_met) {
                    judged += 1;
                    missed.extend((!met).then_some(workload.name.as_str()));
                }
            }
        }
        text += &format!("\n{} of {judged} targets met.", judged - missed.len());
        missed.dedup();
        if !missed.is_empty() {
            text += &format!(" Missed in: {}.", missed.join(", "));
        }
        text + "\n"
    }

    /// An SVG document.
    pub fn chart(&self) -> String {
        chart::chart(self)
    }
}

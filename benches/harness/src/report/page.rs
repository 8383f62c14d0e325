//! The figures of docs/performance.md. Each lies between `<!-- figures: NAME -->` and `<!-- end -->`,
//! and the text around them is left as it is.

use anyhow::{Context, Result};

use super::table::{self, labelled, markdown};
use super::words::{array, describe, figure, selection, time};
use super::{Report, Section, geometric_mean};
use crate::results::Finding;
use crate::task::{Ours, Task};
use crate::workload::Measure;

const START: &str = "<!-- figures: ";
const END: &str = "<!-- end -->";

/// The groups that the page only sums up.
const OTHERS: [&str; 8] = [
    "planning-neighbours",
    "copying-neighbours",
    "swapping",
    "cliffs",
    "short",
    "shards",
    "projections",
    "adapter",
];

impl Report<'_> {
    /// `page` with new figures. For the name `output FILE`, `output` gives what a program printed,
    /// or `None` to keep what is there.
    pub fn page(&self, page: &str, output: impl Fn(&str) -> Option<String>) -> Result<String> {
        let mut parts = page.split(START);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once(" -->\n").context("a marker is not closed")?;
            let (old, rest) = rest.split_once(END).with_context(|| format!("{name} has no end"))?;
            let new = match name.strip_prefix("output ") {
                Some(file) => output(file).unwrap_or_else(|| old.into()),
                None => self.figures(name)?,
            };
            text += &format!("{START}{name} -->\n\n{}\n\n{END}{rest}", new.trim());
        }
        Ok(text)
    }

    fn figures(&self, name: &str) -> Result<String> {
        let claims_where = |shown| Ok(claims(self.section(name)?, shown));
        match name {
            "summary" => self.summary(),
            "others" => self.others(),
            "flat" => Ok(flat(self.section(name)?)),
            "planning" => claims_where(|it| matches!(it.claim.measure, Measure::Speedup(_))),
            "copying" => claims_where(|it| it.claim.subject.task == Task::Ours(Ours::Gather)),
            _ => claims_where(|_| true),
        }
    }

    fn summary(&self) -> Result<String> {
        let mut rows = Vec::new();
        for family in self.families()? {
            let named = |(name, ratio): (&str, f64)| format!("{}x ({name})", figure(ratio));
            let ratios: Vec<f64> = family.speedups.iter().map(|speedup| speedup.1).collect();
            let slower = ratios.iter().filter(|&&ratio| ratio < 1.0).count();
            rows.push(vec![
                family.title.into(),
                family.peer.into(),
                named(family.worst()),
                format!("{}x", figure(geometric_mean(&ratios))),
                named(family.best()),
                format!("{slower} of {}", ratios.len()),
            ]);
        }
        let headings = ["Work", "Against", "Worst", "Geometric mean", "Best", "Slower in"];
        Ok(format!("{}\nCPU: {}.", markdown(&headings, &rows), self.cpu))
    }

    fn others(&self) -> Result<String> {
        let mut rows = Vec::new();
        for name in OTHERS {
            let section = self.section(name)?;
            let mut firsts: Vec<_> = section.results.iter().map(|result| &result.1[0]).collect();
            firsts.sort_by(|a, b| a.value.unwrap_or(0.0).total_cmp(&b.value.unwrap_or(0.0)));
            let lowest = firsts[0].value.map(figure).unwrap_or_default();
            let range = format!("{lowest}x to {}", table::result(firsts[firsts.len() - 1]));
            rows.push(vec![format!("`{name}`"), section.group.title.into(), range]);
        }
        let table = markdown(&["Group", "Work", "Results"], &rows);
        Ok(format!("{table}\nOver all groups, {}", self.tally()))
    }
}

fn flat(section: &Section) -> String {
    let (mut rows, mut above) = (Vec::new(), String::new());
    for (workload, findings) in &section.results {
        let case = &workload.claims[0].subject.case;
        let name = workload.name.split('-').next().unwrap_or_default();
        let array = format!("{name}: {}, {}-byte items", array(case), case.item_size);
        let mut row =
            vec![if array == above { String::new() } else { array.clone() }, selection(case)];
        for finding in findings {
            let ratio = finding.value.map(figure).unwrap_or_default();
            row.push(finding.subject.time.map(time).unwrap_or_default());
            row.push(marked(ratio, finding.is_met()));
        }
        rows.push(row);
        above = array;
    }
    let mut means = vec!["all".into(), "geometric mean".into()];
    for mean in section.means() {
        means.extend([String::new(), marked(figure(mean.value), mean.is_met())]);
    }
    means.resize(6, String::new());
    rows.push(means);
    markdown(&["Array", "Selection", "Read", "Of NumPy's", "Write", "Of NumPy's"], &rows)
}

fn claims(section: &Section, shown: fn(&Finding) -> bool) -> String {
    let mut rows = Vec::new();
    for (workload, findings) in &section.results {
        let mut lead = vec![workload.name.clone(), describe(workload)];
        for finding in findings.iter().filter(|finding| shown(finding)) {
            let is_timed = !finding.claim.measure.is_of_memory();
            let cells = [
                if is_timed { labelled(&[("", finding.subject)], "") } else { String::new() },
                labelled(finding.against(), " + "),
                marked(table::result(finding), finding.is_met()),
                finding.claim.target.map(table::target).unwrap_or_default(),
            ];
            rows.push([lead, cells.into()].concat());
            lead = vec![String::new(); 2];
        }
    }
    markdown(&["Workload", "Case", "Ours", "Against", "Result", "Target"], &rows)
}

fn marked(result: String, is_met: Option<bool>) -> String {
    if is_met == Some(false) { format!("**{result}**") } else { result }
}

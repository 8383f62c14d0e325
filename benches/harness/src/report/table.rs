//! A group's findings, one claim a row.

use super::Section;
use super::words::{self, describe, figure, memory, time};
use crate::results::{Finding, Reading};
use crate::workload::{Measure, Target};

const HEADINGS: [&str; 9] = [
    "Workload",
    "Case",
    "Ours",
    "Peak memory",
    "Against",
    "Result",
    "Target",
    "Met",
    "Slower peers",
];

pub fn table(section: &Section) -> String {
    let mut rows = Vec::new();
    for (workload, findings) in &section.results {
        let mut lead = vec![workload.name.clone(), describe(workload)];
        for finding in findings {
            rows.push([lead, cells(finding)].concat());
            lead = vec![String::new(); 2];
        }
    }
    for mean in section.means() {
        let (result, met) = (format!("{}x the time", figure(mean.value)), mean.is_met());
        let (case, bound) = (format!("geometric mean of {}", mean.count), mean.target.map(target));
        let row =
            ["", &case, mean.label, "", "", &result, &bound.unwrap_or_default(), verdict(met), ""];
        rows.push(row.map(String::from).into());
    }
    markdown(&HEADINGS, &rows)
}

/// Aligned, so that it reads in a terminal too. A column that is empty is left out.
pub fn markdown(headings: &[&str], rows: &[Vec<String>]) -> String {
    let headings: Vec<String> = headings.iter().map(|&heading| heading.into()).collect();
    let used = |&column: &usize| rows.iter().any(|row| !row[column].is_empty());
    let width = |column: usize| {
        rows.iter().chain([&headings]).map(|row| row[column].chars().count()).fold(0, usize::max)
    };
    let columns: Vec<_> = (0..headings.len()).filter(used).map(|at| (at, width(at))).collect();
    let line = |row: &Vec<String>| {
        let cells = columns.iter().map(|&(at, width)| format!("| {:width$} ", row[at]));
        cells.collect::<String>() + "|\n"
    };
    let rule: String =
        columns.iter().map(|&(_, width)| format!("|{}", "-".repeat(width + 2))).collect();
    line(&headings) + &rule + "|\n" + &rows.iter().map(line).collect::<String>()
}

fn cells(finding: &Finding) -> Vec<String> {
    let Finding { claim, subject, others, .. } = finding;
    let (against, slower) = others.split_at(finding.against().len());
    vec![
        labelled(&[(&claim.subject.label, *subject)], ""),
        subject.footprint.map(|footprint| memory(footprint.heap)).unwrap_or_default(),
        labelled(against, " + "),
        result(finding),
        claim.target.map(target).unwrap_or_default(),
        verdict(finding.is_met()).into(),
        labelled(slower, ", "),
    ]
}

pub fn labelled(readings: &[(&str, Reading)], separator: &str) -> String {
    let text =
        |(label, run): &(&str, Reading)| format!("{label} {}", reading(run)).trim().to_owned();
    readings.iter().map(text).collect::<Vec<_>>().join(separator)
}

fn reading(reading: &Reading) -> String {
    let traffic = reading.traffic.map(|traffic| {
        let plural = if traffic.requests == 1 { "" } else { "s" };
        format!("{} request{plural}, {}", traffic.requests, words::bytes(traffic.bytes))
    });
    reading.time.map(time).into_iter().chain(traffic).collect::<Vec<_>>().join(", ")
}

pub fn result(finding: &Finding) -> String {
    let Some(value) = finding.value else {
        return if finding.subject.refused { "refused" } else { "" }.into();
    };
    match finding.claim.measure {
        Measure::Speedup(_) => format!("{}x as fast", figure(value)),
        Measure::Cost(_) | Measure::CostOfAll(_) => format!("{}x the time", figure(value)),
        Measure::MemoryGrowth(_) => format!("{}x the memory", figure(value)),
        Measure::BytesPerPoint(_) => format!("{} B a point", figure(value)),
        Measure::PeakMemory => format!("{} MiB at the peak", figure(value)),
        Measure::Allocations => format!("allocations: {value}"),
        Measure::BytesWritten(_) => format!("{value} B written"),
    }
}

pub fn target(target: Target) -> String {
    match target {
        Target::AtLeast(bound) => format!("≥ {bound}"),
        Target::AtMost(bound) => format!("≤ {bound}"),
        Target::Below(bound) => format!("< {bound}"),
    }
}

fn verdict(is_met: Option<bool>) -> &'static str {
    is_met.map_or("", |met| if met { "met" } else { "MISSED" })
}

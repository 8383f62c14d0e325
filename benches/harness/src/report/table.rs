//! A group's findings, one claim a row.

use super::Section;
use super::words::{describe, figure, memory, time};
use crate::measure::Finding;
use crate::workload::{Measure, Target};

const HEADINGS: [&str; 9] = [
    "Workload",
    "Case",
    "Time",
    "Peak memory",
    "Against",
    "Result",
    "Target",
    "Met",
    "Slower peers",
];

pub fn table(section: &Section) -> String {
    let mut rows = vec![HEADINGS.map(String::from).to_vec()];
    for (workload, findings) in &section.results {
        let mut lead = vec![workload.name.clone(), describe(workload)];
        for finding in findings {
            rows.push([lead, cells(finding)].concat());
            lead = vec![String::new(); 2];
        }
    }
    // A column that nothing was measured for is left out.
    let used = |&column: &usize| rows[1..].iter().any(|row| !row[column].is_empty());
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<_> = (0..HEADINGS.len()).filter(used).map(|at| (at, width(at))).collect();
    let line = |row: &Vec<String>| {
        let cells = columns.iter().map(|&(at, width)| format!("| {:width$} ", row[at]));
        cells.collect::<String>() + "|\n"
    };
    let rule: String =
        columns.iter().map(|&(_, width)| format!("|{}", "-".repeat(width + 2))).collect();
    line(&rows[0]) + &rule + "|\n" + &rows[1..].iter().map(line).collect::<String>()
}

fn cells(finding: &Finding) -> Vec<String> {
    let Finding { claim, others, .. } = finding;
    let timed = |&(label, seconds): &(&str, f64)| format!("{label} {}", time(seconds));
    let result = |value: f64| match claim.measure {
        Measure::Speedup(_) => format!("{}x as fast", figure(value)),
        Measure::Cost(_) => format!("{}x the time", figure(value)),
        Measure::MemoryGrowth(_) => format!("{}x the memory", figure(value)),
        Measure::BytesPerPoint(_) => format!("{} B a point", figure(value)),
        Measure::Allocations => format!("allocations: {value}"),
    };
    let target = |target| match target {
        Target::AtLeast(bound) => format!("≥ {bound}"),
        Target::AtMost(bound) => format!("≤ {bound}"),
        Target::Below(bound) => format!("< {bound}"),
    };
    let label = claim.subject.label;
    let cells = [
        Some(finding.time.map_or(label.into(), |seconds| timed(&(label, seconds)))),
        finding.footprint.map(|footprint| memory(footprint.heap)),
        others.first().map(timed),
        finding.value.map(result),
        claim.target.map(target),
        finding.is_met().map(|met| if met { "met" } else { "MISSED" }.into()),
        others.get(1..).map(|slower| slower.iter().map(timed).collect::<Vec<_>>().join(", ")),
    ];
    cells.into_iter().map(Option::unwrap_or_default).collect()
}

//! Cases and figures in words.

use crate::case::{Grid, Pick};
use crate::workload::Workload;

/// The array and the selection, as "shape / chunks, selection".
pub fn describe(workload: &Workload) -> String {
    let case = &workload.claims[0].subject.case;
    let mut text = match &case.grid {
        Grid::Regular { shape, chunks } => {
            let levels = [Some(shape), case.shards.as_ref(), Some(chunks)];
            levels.into_iter().flatten().map(|level| extents(level)).collect::<Vec<_>>().join(" / ")
        }
        Grid::Edges { rank, count, longest } => {
            format!("{} edges of 1 to {longest}", extents(&vec![*count as i64; *rank]))
        }
        Grid::Uneven { count } => format!("{} edges of 1 to 10^9", number(*count as i64)),
    };
    let count =
        |n: usize, noun| format!("{} {noun}{}", number(n as i64), if n == 1 { "" } else { "s" });
    text += ", ";
    text += &match &case.pick {
        Pick::All => "all".into(),
        Pick::Steps(steps) => format!("steps {steps:?}"),
        Pick::Cube { start, count } => format!("{start}:{} an axis", start + count),
        Pick::Points(n) => count(*n, "point"),
        Pick::Sorted(n) => count(*n, "sorted point"),
        Pick::Crowded(n) => count(*n, "crowded point"),
        Pick::Outer(n) => format!("outer, {n} an axis"),
        Pick::Mask { percent } => format!("mask, {percent}% true"),
    };
    if case.item_size != 4 {
        text += &format!(", {}-byte items", case.item_size);
    }
    text
}

fn extents(extents: &[i64]) -> String {
    let first = number(extents[0]);
    match extents.len() {
        1 => first,
        _ if extents.iter().any(|&extent| extent != extents[0]) => {
            extents.iter().map(i64::to_string).collect::<Vec<_>>().join("x")
        }
        rank if first.contains('^') => format!("({first})^{rank}"),
        rank => format!("{first}^{rank}"),
    }
}

fn number(value: i64) -> String {
    if value >= 10_000 && 10_i64.pow(value.ilog10()) == value {
        format!("10^{}", value.ilog10())
    } else if value.trailing_zeros() >= 40 {
        format!("{}*2^40", value >> 40)
    } else {
        value.to_string()
    }
}

/// Three significant digits, or more before the point.
pub fn figure(value: f64) -> String {
    let decimals = if value < 9.995 { 2 } else { usize::from(value < 99.95) };
    format!("{value:.decimals$}")
}

fn scaled(mut value: f64, factor: f64, units: [&str; 4]) -> String {
    let mut unit = 0;
    while value >= factor && unit + 1 < units.len() {
        value /= factor;
        unit += 1;
    }
    format!("{} {}", figure(value), units[unit])
}

pub fn time(seconds: f64) -> String {
    scaled(seconds * 1e9, 1000.0, ["ns", "µs", "ms", "s"])
}

pub fn memory(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        _ => scaled(bytes as f64, 1024.0, ["B", "KiB", "MiB", "GiB"]),
    }
}

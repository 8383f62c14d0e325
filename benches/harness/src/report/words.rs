//! Cases and figures in words.

use crate::case::{Case, Grid, Pick};
use crate::input::Spelling;
use crate::key::Runs;
use crate::workload::Workload;

/// The array and the selection, as "shape / chunks, selection".
pub fn describe(workload: &Workload) -> String {
    let case = &workload.claims[0].subject.case;
    let text = format!("{}, {}", array(case), selection(case));
    if case.item_size == 4 { text } else { format!("{text}, {}-byte items", case.item_size) }
}

pub fn array(case: &Case) -> String {
    match &case.grid {
        Grid::Regular { shape, chunks } => {
            let levels = [Some(shape), case.shards.as_ref(), Some(chunks)];
            levels.into_iter().flatten().map(|level| extents(level)).collect::<Vec<_>>().join(" / ")
        }
        Grid::Edges { rank, count, longest } => {
            format!("{} edges of 1 to {longest}", extents(&vec![*count as i64; *rank]))
        }
        Grid::Uneven { count } => format!("{} edges of 1 to 10^9", number(*count as i64)),
        Grid::Months { count, rest } => format!("{count} chunks of 30 or 31 x {}", extents(rest)),
    }
}

pub fn selection(case: &Case) -> String {
    let count =
        |n: usize, noun| format!("{} {noun}{}", number(n as i64), if n == 1 { "" } else { "s" });
    let text = match &case.pick {
        Pick::All => "all".into(),
        Pick::Steps(steps) => format!("steps {steps:?}"),
        Pick::Cube { count: 1, .. } => "one cell".into(),
        Pick::Cube { start, count } => format!("{start}:{} an axis", start + count),
        Pick::Points(n) => count(*n, "point"),
        Pick::Sorted(n) => count(*n, "sorted point"),
        Pick::Crowded(n) => count(*n, "crowded point"),
        Pick::Outer(n) => format!("outer, {n} an axis"),
        Pick::Mask { percent } => format!("mask, {percent}% true"),
        Pick::Runs(Runs { count, length }) => format!("a list of {count} runs of {length}"),
        Pick::Key(text, _) => (*text).into(),
        Pick::Boxes { count, side } => format!("{count} boxes of {side}^{}", case.grid.rank()),
        Pick::Blocks { step, block } => format!("a block of {block} every {step}"),
        Pick::Diagonal => "the diagonal".into(),
    };
    text + match case.spelling {
        Spelling::Plain | Spelling::Mesh => "",
        Spelling::Fortran => ", in F order",
        Spelling::Broadcast => ", as broadcast arrays",
    }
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
    let decimals = if value < 0.0995 {
        3
    } else if value < 9.995 {
        2
    } else {
        usize::from(value < 99.95)
    };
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

/// In powers of ten, as stores count them.
pub fn bytes(count: u64) -> String {
    scaled(count as f64, 1000.0, ["B", "kB", "MB", "GB"])
}

pub fn memory(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        _ => scaled(bytes as f64, 1024.0, ["B", "KiB", "MiB", "GiB"]),
    }
}

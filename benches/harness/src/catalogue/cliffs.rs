//! Inputs on which a planner could fall off a cliff: very sparse, uneven, large or small ones.

use super::planning::with_memory_bound;
use super::{MILLION, copying, planning, runs};
use crate::case::{Case, Grid, Pick};
use crate::task::{Ours, Zarrs};
use crate::workload::Measure::{Cost, MemoryGrowth, Speedup};
use crate::workload::Target::{AtLeast, AtMost};
use crate::workload::{Run, Workload};

pub fn scaling() -> Vec<Workload> {
    let points = |n| Pick::Points(n);
    let volume = Grid::cube(3, 4096, 64);
    let line = Grid::cube(1, 100_000_000, 1000);
    let uneven = Grid::Uneven { count: 100_000 };
    let mask =
        |height| Grid::regular(&[height, 4096], &[256, 256]).select(Pick::Mask { percent: 10 });
    let slab = |depth| Grid::regular(&[depth, 320, 320], &[10, 10, 10]).select(Pick::All);
    vec![
        beside_dense(
            "sparse-rank1",
            Grid::cube(1, 1000 << 40, 1000).select(points(MILLION)),
            &line,
        ),
        beside_dense("sparse-rank3", Grid::cube(3, 64 << 40, 64).select(points(MILLION)), &volume),
        beside_dense("uneven", uneven.select(points(MILLION)), &line),
        beside_dense("uneven-crowded", uneven.select(Pick::Crowded(MILLION)), &line),
        tenfold("tenfold-list", line.select(points(MILLION)), line.select(points(10 * MILLION))),
        tenfold(
            "tenfold-points",
            volume.select(points(MILLION)),
            volume.select(points(10 * MILLION)),
        ),
        tenfold(
            "tenfold-few-points",
            volume.select(points(MILLION / 10)),
            volume.select(points(MILLION)),
        ),
        tenfold("tenfold-mask", mask(1024), mask(10_240)),
        tenfold("tenfold-box", slab(100), slab(1000)),
    ]
}

pub fn short_lists() -> Vec<Workload> {
    let line = Grid::cube(1, 1_000_000, 1000);
    let volume = Grid::cube(3, 128, 16);
    let mut workloads = Vec::new();
    for n in [1, 10, 100] {
        workloads.extend([
            short_plan(format!("short-list-{n}"), line.select(Pick::Points(n))),
            short_plan(format!("short-points-{n}"), volume.select(Pick::Points(n))),
            short_plan(format!("short-outer-{n}"), volume.select(Pick::Outer(n))),
            short_copy(format!("short-gather-{n}"), volume.select(Pick::Points(n))),
        ]);
    }
    workloads
}

/// Compares with as many uniform points on the grid `dense`.
fn beside_dense(name: &str, case: Case, dense: &Grid) -> Workload {
    let ours = Run::new(Ours::Plan, &case);
    let dense = Run::new(Ours::Plan, &dense.select(Pick::Points(MILLION))).labelled("dense grid");
    with_memory_bound(Workload::new(name).claim(&ours, Cost(vec![dense]), AtMost(5.0)), &ours)
}

fn tenfold(name: &str, smaller: Case, larger: Case) -> Workload {
    let smaller = Run::new(Ours::Plan, &smaller).labelled("a tenth");
    let larger = Run::new(Ours::Plan, &larger);
    Workload::new(name).claim(&larger, Cost(vec![smaller.clone()]), AtMost(20.0)).claim(
        &larger,
        MemoryGrowth(smaller),
        AtMost(11.0),
    )
}

/// zarrs cannot select by index, so the figure for a loop over its lookups has no target.
fn short_plan(name: String, case: Case) -> Workload {
    let ours = Run::new(Ours::Plan, &case);
    Workload::new(name).claim(&ours, Speedup(planning::peers(&case)), AtLeast(1.0)).claim(
        &ours,
        Speedup(runs(&[Zarrs::Lookups], &case)),
        None,
    )
}

fn short_copy(name: String, case: Case) -> Workload {
    let peers = copying::peers(&case);
    Workload::new(name).claim(&Run::new(Ours::Gather, &case), Speedup(peers), AtLeast(1.0))
}

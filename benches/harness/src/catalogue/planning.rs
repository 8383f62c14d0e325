//! P1 to P12, and their neighbours.

use super::{MILLION, runs};
use crate::case::{Case, Grid, Pick};
use crate::key::Runs;
use crate::task::{Ours, Python, Zarrs};
use crate::workload::Measure::{Allocations, BytesPerPoint, Speedup};
use crate::workload::Target::{AtLeast, AtMost};
use crate::workload::{Run, Workload};

/// P1 to P3.
pub fn headline() -> [Case; 3] {
    [
        Grid::cube(3, 110, 10).select(Pick::All),
        Grid::cube(3, 128, 8).select(Pick::All),
        Grid::cube(2, 1000, 10).select(Pick::Points(10_000)),
    ]
}

/// The values of a large sparse matrix, of which a batch of rows takes some runs.
pub fn sparse_matrix() -> Grid {
    Grid::cube(1, 11_600_000_000, 89_351_824)
}

pub fn targets() -> Vec<Workload> {
    let [p1, p2, p3] = headline();
    let line = Grid::cube(1, 1_000_000_000, 100_000);
    let edges = Grid::Edges { rank: 1, count: 100_000, longest: 1999 };
    let image = Grid::cube(2, 4096, 256);
    let volume = Grid::cube(3, 256, 32);
    vec![
        plan("P1", p1, 50.0),
        plan("P2", p2, 40.0),
        plan("P3", p3, 6.5),
        plan("P4", Grid::cube(3, 4096, 64).select(Pick::Points(MILLION)), 7.0),
        plan("P5", line.select(Pick::Sorted(10 * MILLION)), 1.4),
        plan("P6", line.select(Pick::Points(10 * MILLION)), 10.0),
        plan("P7", Grid::cube(2, 100_000, 1000).select(Pick::Outer(1000)), 10.0),
        plan("P8", edges.select(Pick::Points(MILLION)), 6.0),
        plan("P9", image.select(Pick::Mask { percent: 1 }), 15.0),
        plan("P10", image.select(Pick::Mask { percent: 50 }), 15.0),
        slice("P11-1", volume.select(Pick::Cube { start: 40, count: 16 }), 2.5),
        slice("P11-8", volume.select(Pick::Cube { start: 48, count: 32 }), 8.0),
        listed_runs("P12", Runs { count: 1024, length: 1450 }),
    ]
}

pub fn neighbours() -> Vec<Workload> {
    let points = Pick::Points(MILLION);
    let line = Grid::cube(1, 777_777_777, 77_773);
    let edges = Grid::Edges { rank: 2, count: 300, longest: 777 };
    let volume = Grid::regular(&[201, 303, 275], &[25, 50, 61]);
    let image = Grid::regular(&[3001, 2777], &[250, 190]);
    let cube = Pick::Cube { start: 45, count: 30 };
    vec![
        plan("P1-rank2", Grid::regular(&[1003, 777], &[27, 21]).select(Pick::All), 50.0),
        plan("P2-rank4", Grid::cube(4, 53, 7).select(Pick::All), 40.0),
        plan("P3-rank3", Grid::cube(3, 215, 11).select(Pick::Points(12_345)), 6.5),
        plan("P4-rank2", Grid::regular(&[50_021, 40_009], &[97, 83]).select(points.clone()), 7.0),
        plan("P4-rank5", Grid::cube(5, 150, 13).select(points.clone()), 7.0),
        plan("P5-odd", line.select(Pick::Sorted(7 * MILLION)), 1.4),
        plan("P6-odd", line.select(Pick::Points(3 * MILLION)), 10.0),
        plan("P7-rank3", Grid::cube(3, 30_011, 999).select(Pick::Outer(700)), 10.0),
        plan("P8-rank2", edges.select(points), 6.0),
        plan("P9-rank3", volume.select(Pick::Mask { percent: 2 }), 15.0),
        plan("P10-odd", image.select(Pick::Mask { percent: 40 }), 15.0),
        slice("P11-rank4", Grid::cube(4, 250, 30).select(cube), 8.0),
        listed_runs("P12-short", Runs { count: 5003, length: 211 }),
    ]
}

/// The peers that do comparable work on this kind of selection. zarr's setup does none on a box,
/// and writes nothing for sorted indices; elsewhere its walk can only be slower than its setup.
pub fn peers(case: &Case) -> Vec<Run> {
    let mut peers = runs(&[Python::ZarrIndexing], case);
    match case.pick {
        Pick::All | Pick::Steps(_) | Pick::Cube { .. } => {
            peers.extend([Run::new(Python::ZarrWalk, case), Run::new(Zarrs::Subsets, case)]);
        }
        Pick::Sorted(_) | Pick::Runs(_) => peers.push(Run::new(Python::ZarrWalk, case)),
        // One list is both points and an outer selection, and zarr has an indexer for each.
        Pick::Points(_) if case.grid.rank() == 1 => {
            peers.extend(runs(&[Python::ZarrSetup, Python::ZarrOuterSetup], case));
        }
        _ => peers.push(Run::new(Python::ZarrSetup, case)),
    }
    peers
}

/// Adds the bound of (16k + 32) n + 8k m bytes for n points on k axes in m chunks, where n is large
/// enough to drown the size of a page.
pub fn with_memory_bound(workload: Workload, ours: &Run) -> Workload {
    match ours.case.pick {
        Pick::Points(n) | Pick::Sorted(n) | Pick::Crowded(n) if n >= MILLION => {
            let rank = ours.case.grid.rank() as f64;
            // The chunks that uniform points are expected to touch, for each point.
            let chunks = ours.case.grid.chunk_count() / n as f64;
            let touched = -chunks * (-1.0 / chunks).exp_m1();
            let bound = 16.0 * rank + 32.0 + (8.0 * rank * touched).round();
            workload.claim(ours, BytesPerPoint(n), AtMost(bound))
        }
        _ => workload,
    }
}

fn plan(name: &str, case: Case, speedup: f64) -> Workload {
    let ours = Run::new(Ours::Plan, &case);
    let mut workload = Workload::new(name).claim(&ours, Speedup(peers(&case)), AtLeast(speedup));
    if matches!(case.pick, Pick::Sorted(_)) {
        workload = workload.claim(&ours, Speedup(runs(&[Python::ZarrSetup], &case)), None);
    }
    with_memory_bound(workload, &ours)
}

fn listed_runs(name: &str, runs: Runs) -> Workload {
    let case = sparse_matrix().select(Pick::Runs(runs));
    Workload::new(name).claim(&Run::new(Ours::PlanRows, &case), Speedup(peers(&case)), AtLeast(3.0))
}

fn slice(name: &str, case: Case, speedup: f64) -> Workload {
    let ours = Run::new(Ours::PlanSlice, &case);
    Workload::new(name)
        .claim(&ours, Speedup(peers(&case)), AtLeast(speedup))
        .claim(&ours, Allocations, AtMost(2.0))
        .claim(&Run::new(Ours::ReadRows, &case), Allocations, AtMost(0.0))
}

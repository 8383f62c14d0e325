//! What hosts build on a partition: shards, projections, and a whole reader and writer.

use super::planning::headline;
use super::{MILLION, runs};
use crate::case::{Case, Grid, Pick};
use crate::task::{Ours, Python, Task};
use crate::workload::Measure::{Cost, Speedup};
use crate::workload::Target::{AtLeast, AtMost, Below};
use crate::workload::{Run, Workload};

/// 10^6 points over 4,096 shards, of 64 and of 4,096 inner chunks.
pub fn subdivision() -> Vec<Workload> {
    let subdivide = |(name, inner)| {
        let case = Grid::cube(3, 4096, inner).select(Pick::Points(MILLION)).with_shards(256);
        let first = runs(&[Ours::Partition], &case);
        Workload::new(name).claim(&Run::new(Ours::Subdivide, &case), Cost(first), AtMost(3.0))
    };
    [("subdivide", 64), ("subdivide-fine", 16)].map(subdivide).into()
}

/// What a host gains by keeping freed memory, from buffers of kilobytes to those of megabytes.
pub fn allocator() -> Vec<Workload> {
    let compare = |points: usize| {
        let case = Grid::cube(3, 4096, 64).select(Pick::Points(points));
        let tuned = Run::new(Task::Tuned(Ours::Plan), &case).labelled("tuned");
        let name = format!("malloc-{points}");
        Workload::new(name).claim(&Run::new(Ours::Plan, &case), Cost(vec![tuned]), None)
    };
    [1000, 10_000, 100_000, MILLION].map(compare).into()
}

pub fn projections() -> Vec<Workload> {
    let walk =
        |(number, case): (u8, Case)| {
            let peer = || Speedup(runs(&[Python::Projections], &case));
            let ours = Run::new(Ours::Project, &case);
            Workload::new(format!("projections-P{number}"))
                .claim(&ours, peer(), AtLeast(20.0))
                .claim(&Run::new(Ours::ProjectAndUnpack, &case), peer(), None)
        };
    (1..).zip(headline()).map(walk).collect()
}

/// About a thousand chunks each, since zarr takes up to a millisecond to write one.
pub fn adapter() -> Vec<Workload> {
    let [all, ..] = headline();
    let points = Grid::cube(2, 400, 10).select(Pick::Points(1500));
    let mut workloads = Vec::new();
    for (name, case, shard) in [("all", all, 50), ("points", points, 100)] {
        workloads.push(end_to_end(format!("adapter-{name}"), &case));
        workloads.push(end_to_end(format!("adapter-{name}-sharded"), &case.with_shards(shard)));
    }
    workloads
}

/// The adapter calls codecs synchronously, and so does zarr's optional fused pipeline. Beating that
/// too shows what is owed to the tables, rather than to leaving out the event loop.
fn end_to_end(name: String, case: &Case) -> Workload {
    let (read, write) = (Run::new(Python::AdapterRead, case), Run::new(Python::AdapterWrite, case));
    let against = |peer| Cost(runs(&[peer], case));
    Workload::new(name)
        .claim(&read, against(Python::DefaultRead), Below(1.0))
        .claim(&read, against(Python::FusedRead), Below(1.0))
        .claim(&write, against(Python::DefaultWrite), Below(1.0))
        .claim(&write, against(Python::FusedWrite), Below(1.0))
}

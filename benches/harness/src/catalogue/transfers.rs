//! Whole reads: H1 to H9 from memory against HDF5, and T1 to T4 from files against TensorStore.

use super::runs;
use crate::case::{Case, Grid, Pick};
use crate::key::{Runs, Term};
use crate::task::Hdf5::{Blocks, EachBox, Elements};
use crate::task::{Hdf5, Ours, Python};
use crate::workload::Measure::{Allocations, BytesWritten, Speedup};
use crate::workload::Target::{AtLeast, AtMost};
use crate::workload::{Run, Workload};

pub fn from_memory() -> Vec<Workload> {
    let (line, volume) = (Grid::cube(1, 1 << 25, 1 << 16), Grid::cube(3, 256, 32));
    let ranges = |text, count, length| {
        line.select(Pick::Key(text, vec![Term::Ranges(Runs { count, length })]))
    };
    let boxes = |count, side| volume.select(Pick::Boxes { count, side });
    let cube = |start, count| volume.select(Pick::Cube { start, count });
    vec![
        hdf5("H1", line.select(Pick::Blocks { step: 4096, block: 1024 }), &[Blocks, EachBox], 1.2),
        hdf5("H2", ranges("32 ranges of 10^5", 32, 100_000), &[EachBox], 1.0),
        hdf5("H3", ranges("1,024 ranges of 1,500", 1024, 1500), &[EachBox], 2.0),
        hdf5("H4", ranges("4,096 ranges of 16", 4096, 16), &[EachBox], 15.0),
        hdf5("H5", boxes(64, 32), &[EachBox], 2.0),
        hdf5("H6", boxes(4096, 4), &[EachBox], 5.0),
        hdf5("H7", cube(100, 1), &[EachBox, Elements], 2.5),
        hdf5("H8", cube(40, 16), &[EachBox], 2.0),
        hdf5("H8-across", cube(24, 16), &[EachBox], 2.0),
        hdf5("H9", volume.select(Pick::Points(10)), &[Elements], 2.5),
    ]
}

fn hdf5(name: &str, case: Case, ways: &[Hdf5], speedup: f64) -> Workload {
    let ours = Run::new(Ours::Read, &case);
    let workload = Workload::new(name).claim(&ours, Speedup(runs(ways, &case)), AtLeast(speedup));
    match case.pick {
        Pick::Cube { .. } => workload.claim(&ours, Allocations, AtMost(3.0)),
        _ => workload,
    }
}

pub fn from_files() -> Vec<Workload> {
    let grid = Grid::regular(&[256, 512, 512], &[32; 3]);
    let stored = |pick| Case { in_files: true, ..grid.select(pick).with_shards(128) };
    let read = |name, pick, speedup| {
        let case = stored(pick);
        let peers = runs(&[Python::TensorStoreFiles], &case);
        Workload::new(name).claim(&Run::new(Ours::Read, &case), Speedup(peers), AtLeast(speedup))
    };
    let one_chunk = stored(Pick::Cube { start: 32, count: 32 });
    let (chunk_size, index_size) = (4 * 32 * 32 * 32, 64 * 16 + 4);
    vec![
        // In 8 inner chunks of 2 shards.
        read("T1", Pick::Key("a box of 16^3", [24, 24, 120].map(sixteen_from).into()), 5.0),
        read("T2", Pick::Steps(vec![64, 2, 2]), 5.5),
        read("T3", Pick::Points(1000), 5.5),
        read("T4", Pick::Boxes { count: 64, side: 32 }, 1.0),
        Workload::new("append").claim(
            &Run::new(Ours::Append, &one_chunk),
            BytesWritten(Run::new(Python::TensorStoreRewrite, &one_chunk)),
            AtMost(f64::from(chunk_size + index_size)),
        ),
    ]
}

fn sixteen_from(start: i64) -> Term {
    Term::Span(start, start + 16)
}

//! C1 to C5, and their neighbours.

use super::{MILLION, runs};
use crate::case::{Case, Grid, Pick};
use crate::task::{Ours, Python, Zarrs};
use crate::workload::Measure::{Cost, Speedup};
use crate::workload::Target::{AtLeast, AtMost};
use crate::workload::{Run, Workload};

pub fn targets() -> Vec<Workload> {
    let volume = Grid::cube(3, 256, 32);
    vec![
        large_chunks("C1", volume.select(Pick::All)),
        small_chunks("C2", Grid::cube(3, 256, 8).select(Pick::All)),
        copy("C3", &volume.select(Pick::Steps(vec![2, 3, 2])), 2.5, None),
        copy("C4", &volume.select(Pick::Outer(128)), 4.0, None),
        copy("C5", &volume.select(Pick::Points(MILLION)), 5.0, None),
    ]
}

pub fn neighbours() -> Vec<Workload> {
    let volume = Grid::regular(&[250, 243, 270], &[30, 27, 35]);
    let image = Grid::regular(&[3001, 2777], &[190, 170]);
    let steps = Pick::Steps(vec![3, 2, 3]);
    vec![
        large_chunks("C1-odd", volume.select(Pick::All)),
        large_chunks("C1-rank2-f64", image.select(Pick::All).with_item_size(8)),
        small_chunks("C2-f64", Grid::cube(3, 200, 7).select(Pick::All).with_item_size(8)),
        copy("C3-u16", &volume.select(steps).with_item_size(2), 2.5, None),
        copy("C4-u8", &volume.select(Pick::Outer(130)).with_item_size(1), 4.0, None),
        copy("C5-rank2-c128", &image.select(Pick::Points(MILLION)).with_item_size(16), 5.0, None),
    ]
}

/// Only a transfer swaps bytes, so each is compared with the same transfer when it need not, and
/// that with the plain copy.
pub fn swapping() -> Vec<Workload> {
    let swap = |plain: Workload| {
        let case = &plain.claims[0].subject.case;
        let read = Run::new(Ours::Read, case);
        Workload::new(format!("swap-{}", plain.name))
            .claim(&Run::new(Ours::ReadSwapped, case), Cost(vec![read.clone()]), AtMost(1.3))
            .claim(&read, Cost(runs(&[Ours::Gather], case)), None)
    };
    targets().into_iter().map(swap).collect()
}

pub fn peers(case: &Case) -> Vec<Run> {
    let mut peers =
        runs(&[Python::TensorStoreInto, Python::TensorStoreRead, Python::ZarrLoop], case);
    // zarrs reads boxes only.
    if case.pick == Pick::All {
        peers.extend(runs(&[Zarrs::Retrieve, Zarrs::Views], case));
    }
    peers
}

fn copy(name: &str, case: &Case, speedup: f64, times_memcpy: Option<f64>) -> Workload {
    let gather = Run::new(Ours::Gather, case);
    Workload::new(name)
        .claim(&gather, Speedup(peers(case)), AtLeast(speedup))
        .claim(&gather, Cost(runs(&[Ours::Memcpy], case)), times_memcpy.map(AtMost))
        .claim(&Run::new(Ours::Scatter, case), Cost(vec![gather.clone()]), AtMost(1.3))
        .claim(&Run::new(Ours::Fill, case), Cost(vec![gather]), AtMost(1.3))
}

fn large_chunks(name: &str, case: Case) -> Workload {
    let fortran = Run::new(Ours::GatherFortran, &case);
    copy(name, &case, 1.4, Some(1.7)).claim(
        &fortran,
        Cost(runs(&[Ours::Gather], &case)),
        AtMost(3.0),
    )
}

fn small_chunks(name: &str, case: Case) -> Workload {
    copy(name, &case, 7.0, Some(3.0))
}

//! Work that should take at most twice as long as a plainer twin.

use super::planning::sparse_matrix;
use crate::case::{Case, Grid, Pick};
use crate::input::Spelling;
use crate::key::{ALL, List, Pattern, Runs, Term};
use crate::task::Ours::{self, Gather, GatherCached, PlanRows};
use crate::workload::Measure::{Cost, CostOfAll, PeakMemory};
use crate::workload::Target::{self, AtMost};
use crate::workload::{Run, Workload};

const TWICE: Target = AtMost(2.0);

pub fn ranges() -> Vec<Workload> {
    let ranges = Term::Ranges(Runs { count: 8192, length: 1450 });
    let declared = sparse_matrix().select(Pick::Key("8,192 ranges of 1,450", vec![ranges]));
    let plan = Run::new(PlanRows, &declared);

    let bytes = |pick| Grid::cube(2, 4000, 500).select(pick).with_item_size(1);
    let arange = Term::List(List::Given((0..4000).collect()));
    let arange = bytes(Pick::Key("[:, arange(4000)]", vec![ALL, arange]));

    let land = Term::Mask(2, Pattern::Blobs { percent: 33, radius: 120 });
    let land = Pick::Key("a land mask, 33% true", vec![land]);
    let land = Grid::regular(&[1440, 2880], &[360, 360]).select(land);
    let gather = Run::new(Gather, &land);

    let diagonal = Grid::cube(2, 5_000_000_000, 1_000_000).select(Pick::Diagonal);
    let column = Grid::regular(&[5_000_000_000, 1], &[1_000_000, 1]).select(Pick::All);
    vec![
        Workload::new("declared-ranges")
            .claim(&plan, Cost(vec![Run::new(Ours::PlanEach, &declared)]), TWICE)
            .claim(&plan, PeakMemory, AtMost(1.0)),
        twins("arange", &[Gather], &arange, "[:, :]", &bytes(Pick::All)),
        Workload::new("land-mask")
            .claim(&gather, Cost(vec![Run::new(Ours::MaskLoop, &land)]), TWICE)
            .claim(&gather, PeakMemory, None),
        twins("diagonal", &[PlanRows], &diagonal, "a box of as many chunks", &column),
    ]
}

pub fn cliffs() -> Vec<Workload> {
    let outer = |spelling| Grid::cube(2, 100_000, 1000).select(Pick::Outer(4000)).spelled(spelling);
    let (broadcast, mesh) = (outer(Spelling::Broadcast), outer(Spelling::Mesh));

    let series = Pick::Key("[:, 5, 5]", vec![ALL, Term::At(5), Term::At(5)]);
    let months = Grid::Months { count: 12_000, rest: vec![10, 10] }.select(series.clone());
    let regular = Grid::regular(&[360_000, 10, 10], &[30, 10, 10]).select(series);

    let every = |step| Grid::cube(2, 4000, 16).select(Pick::Steps(vec![step; 2]));

    let bytes = Grid::cube(2, 4000, 500).select(Pick::Key("a column to all", Vec::new()));
    let bytes = bytes.with_item_size(1);
    let scalar = Run::new(Ours::ScatterScalar, &bytes).labelled("scatter, a scalar");

    let grown = |count| {
        let grid = Grid::Edges { rank: 1, count, longest: 100 };
        Run::new(Ours::Resize, &grid.select(Pick::Key("grown edge by edge", Vec::new())))
    };
    let mut workloads = masks();
    workloads.extend([
        twins("broadcast-indices", &[PlanRows], &broadcast, "not broadcast", &mesh),
        shared_list(),
        twins("months", &[GatherCached], &months, "chunks of 30", &regular),
        twins("fifths", &[GatherCached], &every(5), "steps [4, 4]", &every(4)),
        Workload::new("broadcast-column").claim(
            &Run::new(Ours::ScatterColumn, &bytes),
            Cost(vec![scalar]),
            TWICE,
        ),
        // Ten times the calls, at twice the cost of each.
        Workload::new("resize").claim(
            &grown(20_000),
            Cost(vec![grown(2000).labelled("a tenth of the calls")]),
            AtMost(20.0),
        ),
    ]);
    workloads
}

fn masks() -> Vec<Workload> {
    let mask = |text, shape: &[i64], chunks: &[i64]| {
        let mask = Term::Mask(shape.len(), Pattern::Random { percent: 2 });
        Grid::regular(shape, chunks).select(Pick::Key(text, vec![mask]))
    };
    let plain = mask("a mask, 2% true", &[2880, 5760], &[360, 360]);
    let thin = mask("a mask, 2% true", &[2880, 1920, 3], &[360, 120, 3]);
    let fortran = plain.clone().spelled(Spelling::Fortran);
    let reversed = mask("a mask of [::-1, ::-1]", &[2880, 5760], &[360, 360]).stepped(&[-1, -1]);
    let strided = mask("a mask of [:, ::2]", &[2880, 11_520], &[360, 720]).stepped(&[1, 2]);
    let permuted = mask("a mask of the transpose", &[5760, 2880], &[360, 360]).permuted(&[1, 0]);
    let beside = |name, case, twin| twins(name, &[PlanRows, Gather], &case, twin, &plain);
    vec![
        beside("mask-thin", thin, "as 2880x5760"),
        beside("mask-fortran", fortran, "in C order"),
        beside("mask-reversed", reversed, "without a view"),
        beside("mask-strided", strided, "without a view"),
        beside("mask-permuted", permuted, "without a view"),
    ]
}

/// A shard for each day, and the same 10^5 cells of each.
fn shared_list() -> Workload {
    let (cells, inner) = (10_000_000, 10_000);
    let days = |pick| Case {
        shards: Some(vec![1, cells]),
        ..Grid::regular(&[365, cells], &[1, inner]).select(pick)
    };
    let list = Term::List(List::Uniform(100_000));
    let listed = days(Pick::Key("one list of 10^5 in each shard", vec![ALL, list.clone()]));
    let boxed = days(Pick::Key("a box", vec![ALL, Term::Span(0, 100_000)]));
    let alone = Grid::cube(1, cells, inner).select(Pick::Key("the list", vec![list]));
    let twins = vec![
        Run::new(Ours::SubdivideAndBind, &boxed).labelled("subdivide a box"),
        Run::new(PlanRows, &alone).labelled("plan the list"),
    ];
    let subject = Run::new(Ours::SubdivideAndBind, &listed);
    Workload::new("shared-list").claim(&subject, CostOfAll(twins), TWICE)
}

fn twins(name: &str, tasks: &[Ours], case: &Case, twin_name: &str, twin: &Case) -> Workload {
    tasks.iter().fold(Workload::new(name), |workload, &task| {
        let subject = Run::new(task, case);
        let twin = Run::new(task, twin).labelled(&format!("{}, {twin_name}", subject.label));
        workload.claim(&subject, Cost(vec![twin]), TWICE)
    })
}

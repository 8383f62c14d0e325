//! Everyday selections, read and written, against NumPy on the same array in one piece.

use super::{MILLION, runs};
use crate::case::{Case, Grid, Pick};
use crate::key::Pattern::{Blobs, Patches, Random};
use crate::key::Term::{At, Mask, Span, Step};
use crate::key::{ALL, List, Runs, Term};
use crate::task::{Ours, Python};
use crate::workload::Measure::Cost;
use crate::workload::Target::AtMost;
use crate::workload::{Run, Workload};

/// Each goes through a whole transfer, as an array's reads and writes do.
pub fn workloads() -> Vec<Workload> {
    [image(), planes(), climate(), table(), volume(), vector()].into_iter().flatten().collect()
}

/// The same selections through a copier.
pub fn through_a_copier() -> Vec<Workload> {
    let copied = |flat: Workload| {
        let name = format!("copier-{}", flat.name);
        against_numpy(name, [Ours::Gather, Ours::Scatter], &flat.claims[0].subject.case)
    };
    workloads().into_iter().map(copied).collect()
}

fn against_numpy(name: String, [read, write]: [Ours; 2], case: &Case) -> Workload {
    Workload::new(name)
        .claim(&Run::new(read, case), Cost(runs(&[Python::NumpyRead], case)), AtMost(2.5))
        .claim(&Run::new(write, case), Cost(runs(&[Python::NumpyWrite], case)), AtMost(2.5))
}

/// Some of [`workloads`] in one call, against a chunk at a time.
pub fn resident() -> Vec<Workload> {
    let names = [
        "image-mask",
        "climate-land",
        "climate-flipped",
        "climate-rolled",
        "volume-halved",
        "volume-points",
        "volume-blobs",
        "vector-random",
        "vector-sorted",
        "vector-sparse",
        "vector-dense",
    ];
    let at_once = |flat: Workload| {
        let case = &flat.claims[0].subject.case;
        Workload::new(format!("resident-{}", flat.name))
            .claim(&Run::new(Ours::GatherAll, case), Cost(runs(&[Ours::Gather], case)), None)
            .claim(&Run::new(Ours::ScatterAll, case), Cost(runs(&[Ours::Scatter], case)), None)
    };
    workloads().into_iter().filter(|flat| names.contains(&&*flat.name)).map(at_once).collect()
}

fn image() -> Vec<Workload> {
    let image = Array("image", Grid::regular(&[2048, 4096, 3], &[256, 256, 3]), 1);
    let patches = Mask(2, Patches { percent: 20, radius: 64 });
    vec![
        image.select("all", "all", []),
        image.select("bgr", "channels reversed", [ALL, ALL, Step(-1)]),
        image.select("channels", "channels [2, 0]", [ALL, ALL, given(&[2, 0])]),
        image.select("channel", "one channel", [ALL, ALL, At(1)]),
        image.select("halved", "[::2, ::2]", [Step(2), Step(2)]),
        image.select("mirrored", "mirrored", [ALL, Step(-1)]),
        image.select("patches", "a 2-D mask of patches, 20% true", [patches]),
        image.select("mask", "a random 3-D mask, 30% true", [Mask(3, Random { percent: 30 })]),
        image.permute("planar", "to planar", &[2, 0, 1]),
    ]
}

fn planes() -> Vec<Workload> {
    let planes = Array("planes", Grid::regular(&[3, 2048, 2048], &[1, 512, 512]), 2);
    vec![
        planes.permute("interleaved", "to interleaved", &[1, 2, 0]),
        planes.select("quartered", "[:, ::4, ::4]", [ALL, Step(4), Step(4)]),
    ]
}

fn climate() -> Vec<Workload> {
    let climate = Array("climate", Grid::regular(&[720, 180, 360], &[24, 45, 90]), 4);
    let land = Mask(2, Blobs { percent: 30, radius: 20 });
    vec![
        climate.select("map", "one map", [At(301)]),
        climate.select("series", "one time series", [ALL, At(100), At(200)]),
        climate.select("daily", "[::24]", [Step(24)]),
        climate.select("land", "a land mask, 30% true", [ALL, land]),
        climate.select("runs", "8 runs of 15 times", [listed_runs(8, 15)]),
        climate.select("stations", "1,000 stations", [ALL, uniform(1000), uniform(1000)]),
        climate.select("flipped", "flipped latitude", [ALL, Step(-1)]),
        climate.select("rolled", "rolled longitude", [ALL, ALL, Term::List(List::Rolled)]),
    ]
}

fn table() -> Vec<Workload> {
    let table = Array("table", Grid::regular(&[262_144, 64], &[4096, 64]), 8);
    vec![
        table.select("batch", "512 random rows", [uniform(512)]),
        table.select("shuffle", "a shuffle", [Term::List(List::Shuffled)]),
        table.select("mask", "a row mask, 30% true", [Mask(1, Random { percent: 30 })]),
        table.select("columns", "three columns", [ALL, given(&[3, 17, 42])]),
        table.permute("transposed", "to column-major", &[1, 0]),
    ]
}

fn volume() -> Vec<Workload> {
    let volume = Array("volume", Grid::cube(3, 320, 32), 2);
    let blobs = Mask(3, Blobs { percent: 25, radius: 24 });
    vec![
        volume.select("plane0", "a plane across axis 0", [At(150)]),
        volume.select("plane1", "a plane across axis 1", [ALL, At(150)]),
        volume.select("plane2", "a plane across axis 2", [ALL, ALL, At(150)]),
        volume.select("crop", "a crop of 200^3", [Span(50, 250), Span(70, 270), Span(45, 245)]),
        volume.select("halved", "[::2, ::2, ::2]", [2; 3].map(Step)),
        volume.select("points", "300,000 points", [300_000; 3].map(uniform)),
        volume.select("blobs", "a mask of blobs, 25% true", [blobs]),
    ]
}

fn vector() -> Vec<Workload> {
    let vector = Array("vector", Grid::cube(1, 1 << 24, 1 << 17), 4);
    vec![
        vector.select("reversed", "reversed", [Step(-1)]),
        vector.select("thirds", "[::3]", [Step(3)]),
        vector.select("random", "10^6 random indices", [uniform(MILLION)]),
        vector.select("sorted", "10^6 sorted indices", [Term::List(List::Sorted(MILLION))]),
        vector.select("runs", "2,000 runs of 1,000", [listed_runs(2000, 1000)]),
        vector.select("sparse", "a mask, 1% true", [Mask(1, Random { percent: 1 })]),
        vector.select("dense", "a mask, 50% true", [Mask(1, Random { percent: 50 })]),
    ]
}

fn given(indices: &[i64]) -> Term {
    Term::List(List::Given(indices.into()))
}

fn uniform(n: usize) -> Term {
    Term::List(List::Uniform(n))
}

fn listed_runs(count: i64, length: i64) -> Term {
    Term::List(List::Runs(Runs { count, length }))
}

/// A name, a grid and an item size.
struct Array(&'static str, Grid, usize);

impl Array {
    fn select(&self, name: &str, text: &'static str, key: impl Into<Vec<Term>>) -> Workload {
        self.workload(name, self.1.select(Pick::Key(text, key.into())))
    }

    fn permute(&self, name: &str, text: &'static str, order: &[i64]) -> Workload {
        self.workload(name, self.1.select(Pick::Key(text, Vec::new())).permuted(order))
    }

    fn workload(&self, name: &str, case: Case) -> Workload {
        let name = format!("{}-{name}", self.0);
        against_numpy(name, [Ours::Read, Ours::Write], &case.with_item_size(self.2))
    }
}

//! The recipe for an [`Input`]: small enough to write in the catalogue, and drawn from a seed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

use crate::files;
use crate::input::{Input, Selection, Spelling, View, running_sums};
use crate::key::{self, List, Pattern, Runs, Term};

#[derive(Clone, PartialEq)]
pub struct Case {
    pub grid: Grid,
    pub view: View,
    pub pick: Pick,
    pub spelling: Spelling,
    pub item_size: usize,
    pub shards: Option<Vec<i64>>,
    /// Whether the array is written to files, for the workers to read.
    pub in_files: bool,
}

#[derive(Clone, PartialEq)]
pub enum Grid {
    Regular {
        shape: Vec<i64>,
        chunks: Vec<i64>,
    },
    /// `count` edges an axis, uniform from 1 to `longest`.
    Edges {
        rank: usize,
        count: usize,
        longest: i64,
    },
    /// One axis of `count` edges: one in a thousand is 10^9 long, and the others 1 to 9.
    Uneven {
        count: usize,
    },
    /// `count` edges of 30 or 31, and then axes that are one chunk each.
    Months {
        count: usize,
        rest: Vec<i64>,
    },
}

/// Indices are uniform and drawn with replacement.
#[derive(Clone, PartialEq)]
pub enum Pick {
    All,
    Steps(Vec<i64>),
    /// The same range on every axis.
    Cube {
        start: i64,
        count: i64,
    },
    Points(usize),
    Sorted(usize),
    /// Points that are uniform over the chunks of a varying grid, and so crowd its short edges.
    Crowded(usize),
    Outer(usize),
    Mask {
        percent: u8,
    },
    /// Spelled out as an index list.
    Runs(Runs),
    /// A description, and the terms.
    Key(&'static str, Vec<Term>),
    /// Cubes at random places.
    Boxes {
        count: usize,
        side: i64,
    },
    /// As many blocks as fit before the last step, on one axis.
    Blocks {
        step: i64,
        block: i64,
    },
    Diagonal,
}

impl Grid {
    pub fn regular(shape: &[i64], chunks: &[i64]) -> Self {
        Self::Regular { shape: shape.to_vec(), chunks: chunks.to_vec() }
    }

    pub fn cube(rank: usize, extent: i64, chunk: i64) -> Self {
        Self::regular(&vec![extent; rank], &vec![chunk; rank])
    }

    pub fn rank(&self) -> usize {
        match self {
            Self::Regular { shape, .. } => shape.len(),
            Self::Edges { rank, .. } => *rank,
            Self::Uneven { .. } => 1,
            Self::Months { rest, .. } => 1 + rest.len(),
        }
    }

    pub fn chunk_count(&self) -> f64 {
        match self {
            Self::Regular { shape, chunks } => {
                shape.iter().zip(chunks).map(|(n, size)| ((n - 1) / size + 1) as f64).product()
            }
            Self::Edges { rank, count, .. } => (*count as f64).powi(*rank as i32),
            Self::Uneven { count } | Self::Months { count, .. } => *count as f64,
        }
    }

    /// The selection `pick` of an unsharded float32 array.
    pub fn select(&self, pick: Pick) -> Case {
        let (view, spelling) = (View::whole(self.rank()), Spelling::Plain);
        Case {
            grid: self.clone(),
            view,
            pick,
            spelling,
            item_size: 4,
            shards: None,
            in_files: false,
        }
    }

    fn draw(&self, rng: &mut Rng) -> (Vec<i64>, Vec<Vec<i64>>) {
        let edges: Vec<Vec<i64>> = match *self {
            Self::Regular { ref shape, ref chunks } => {
                return (shape.clone(), chunks.iter().map(|&size| vec![size]).collect());
            }
            Self::Edges { rank, count, longest } => {
                (0..rank).map(|_| (0..count).map(|_| rng.i64(1..=longest)).collect()).collect()
            }
            Self::Uneven { count } => {
                let edge = |_| if rng.u32(..1000) == 0 { 1_000_000_000 } else { rng.i64(1..10) };
                vec![(0..count).map(edge).collect()]
            }
            Self::Months { count, ref rest } => {
                let months = (0..count).map(|_| rng.i64(30..=31)).collect();
                [months].into_iter().chain(rest.iter().map(|&extent| vec![extent])).collect()
            }
        };
        (edges.iter().map(|axis| axis.iter().sum()).collect(), edges)
    }
}

impl Case {
    pub fn with_item_size(self, item_size: usize) -> Self {
        Self { item_size, ..self }
    }

    pub fn with_shards(self, extent: i64) -> Self {
        Self { shards: Some(vec![extent; self.grid.rank()]), ..self }
    }

    pub fn spelled(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    pub fn permuted(self, order: &[i64]) -> Self {
        Self { view: View { order: order.into(), ..self.view }, ..self }
    }

    pub fn stepped(self, steps: &[i64]) -> Self {
        Self { view: View { steps: steps.into(), ..self.view }, ..self }
    }

    /// Draws the input and writes its arrays into `directory`.
    pub fn draw(&self, seed: u64, directory: &Path) -> Result<Input> {
        let rng = &mut Rng::with_seed(seed);
        let (shape, edges) = self.grid.draw(rng);
        let selection = self.pick.draw(&self.view.shape(&shape), &edges, rng, directory)?;
        let input = Input {
            shape,
            edges,
            shards: self.shards.clone(),
            item_size: self.item_size,
            view: self.view.clone(),
            selection,
            spelling: self.spelling,
            files: self.in_files.then(|| directory.join("array")),
        };
        if let Some(path) = &input.files {
            files::write(&input, path)?;
        }
        Ok(input)
    }
}

impl Pick {
    fn draw(
        &self,
        shape: &[i64],
        edges: &[Vec<i64>],
        rng: &mut Rng,
        directory: &Path,
    ) -> Result<Selection> {
        let rank = shape.len();
        let mut lists = |list: List| save_axes(directory, rank, |axis| list.draw(shape[axis], rng));
        let stepped = |step: Vec<i64>| {
            let count = shape.iter().zip(&step).map(|(n, step)| (n + step - 1) / step).collect();
            Selection::Slab { start: vec![0; rank], count, step }
        };
        Ok(match *self {
            Self::All => stepped(vec![1; rank]),
            Self::Steps(ref steps) => stepped(steps.clone()),
            Self::Cube { start, count } => Selection::Slab {
                start: vec![start; rank],
                count: vec![count; rank],
                step: vec![1; rank],
            },
            Self::Points(n) => Selection::Points { files: lists(List::Uniform(n))? },
            Self::Sorted(n) => Selection::Points { files: lists(List::Sorted(n))? },
            Self::Runs(runs) => Selection::Points { files: lists(List::Runs(runs))? },
            Self::Crowded(n) => {
                let crowded = |axis: usize| uniform_over_chunks(rng, &edges[axis], n);
                Selection::Points { files: save_axes(directory, rank, crowded)? }
            }
            Self::Outer(n) => Selection::Outer { files: lists(List::Uniform(n))? },
            Self::Mask { percent } => {
                let mask = Pattern::Random { percent }.draw(shape, rng);
                Selection::Mask { file: key::save(directory, 0, &mask)? }
            }
            Self::Key(_, ref terms) => {
                Selection::Key { key: key::draw(terms, shape, rng, directory)? }
            }
            Self::Boxes { count, side } => {
                let start = |_| shape.iter().map(|extent| rng.i64(0..=extent - side)).collect();
                Selection::Boxes {
                    starts: (0..count).map(start).collect(),
                    count: vec![side; rank],
                }
            }
            Self::Blocks { step, block } => {
                Selection::Blocks { count: (shape[0] - 1) / step, step, block }
            }
            Self::Diagonal => Selection::Diagonal,
        })
    }
}

fn uniform_over_chunks(rng: &mut Rng, edges: &[i64], n: usize) -> Vec<i64> {
    let ends = running_sums(edges);
    let point = |_| {
        let chunk = rng.usize(..edges.len());
        ends[chunk] - rng.i64(1..=edges[chunk])
    };
    (0..n).map(point).collect()
}

fn save_axes(
    directory: &Path,
    rank: usize,
    mut indices: impl FnMut(usize) -> Vec<i64>,
) -> Result<Vec<PathBuf>> {
    (0..rank).map(|axis| key::save(directory, axis, &indices(axis))).collect()
}

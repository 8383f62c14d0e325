//! The recipe for an [`Input`]: small enough to write in the catalogue, and drawn from a seed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

use crate::input::{Input, Selection, running_sums};

#[derive(Clone, PartialEq)]
pub struct Case {
    pub grid: Grid,
    pub pick: Pick,
    pub item_size: usize,
    pub shards: Option<Vec<i64>>,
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
        }
    }

    /// The selection `pick` of an unsharded float32 array.
    pub fn select(&self, pick: Pick) -> Case {
        Case { grid: self.clone(), pick, item_size: 4, shards: None }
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

    /// Draws the input and writes its arrays into `directory`.
    pub fn draw(&self, seed: u64, directory: &Path) -> Result<Input> {
        let rng = &mut Rng::with_seed(seed);
        let (shape, edges) = self.grid.draw(rng);
        let rank = shape.len();
        let mut uniform = |axis: usize, n| (0..n).map(|_| rng.i64(0..shape[axis])).collect();
        let stepped = |step: Vec<i64>| {
            let count = shape.iter().zip(&step).map(|(n, step)| (n + step - 1) / step).collect();
            Selection::Slab { start: vec![0; rank], count, step }
        };
        let selection = match self.pick {
            Pick::All => stepped(vec![1; rank]),
            Pick::Steps(ref steps) => stepped(steps.clone()),
            Pick::Cube { start, count } => Selection::Slab {
                start: vec![start; rank],
                count: vec![count; rank],
                step: vec![1; rank],
            },
            Pick::Points(n) => {
                Selection::Points { files: save_axes(directory, rank, |axis| uniform(axis, n))? }
            }
            Pick::Sorted(n) => {
                let sorted = |axis| {
                    let mut indices: Vec<i64> = uniform(axis, n);
                    indices.sort_unstable();
                    indices
                };
                Selection::Points { files: save_axes(directory, rank, sorted)? }
            }
            Pick::Crowded(n) => {
                let crowded = |axis: usize| uniform_over_chunks(rng, &edges[axis], n);
                Selection::Points { files: save_axes(directory, rank, crowded)? }
            }
            Pick::Outer(n) => {
                Selection::Outer { files: save_axes(directory, rank, |axis| uniform(axis, n))? }
            }
            Pick::Mask { percent } => {
                let cells = 0..shape.iter().product::<i64>();
                let mask: Vec<u8> = cells.map(|_| u8::from(rng.u8(..100) < percent)).collect();
                let file = directory.join("mask");
                fs::write(&file, mask)?;
                Selection::Mask { file }
            }
        };
        let (shards, item_size) = (self.shards.clone(), self.item_size);
        Ok(Input { shape, edges, shards, item_size, selection })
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
    let save = |axis| {
        let file = directory.join(format!("axis{axis}"));
        fs::write(&file, bytemuck::cast_slice(&indices(axis)))?;
        Ok(file)
    };
    (0..rank).map(save).collect()
}

//! The recipe for a NumPy key: slices, and lists and masks of the kinds that users make.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytemuck::Pod;
use fastrand::Rng;

use crate::input::Index;

#[derive(Clone, PartialEq)]
pub enum Term {
    At(i64),
    /// `::step`
    Step(i64),
    /// `start:stop`
    Span(i64, i64),
    /// Lists on neighbouring axes are points.
    List(List),
    /// On this many axes.
    Mask(usize, Pattern),
    /// Declared to the library as ranges.
    Ranges(Runs),
}

pub const ALL: Term = Term::Step(1);

#[derive(Clone, PartialEq)]
pub enum List {
    Given(Vec<i64>),
    Uniform(usize),
    Sorted(usize),
    Runs(Runs),
    Shuffled,
    /// The whole axis, starting from its middle.
    Rolled,
}

/// Ascending and disjoint, at random places.
#[derive(Clone, Copy, PartialEq)]
pub struct Runs {
    pub count: i64,
    pub length: i64,
}

/// Patches and blobs lie at random places, and their radii are from half of `radius` to all of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Random { percent: u8 },
    Patches { percent: u8, radius: i64 },
    Blobs { percent: u8, radius: i64 },
}

/// Draws a key for an array of `shape`. Axes that the terms leave are taken whole.
pub fn draw(terms: &[Term], shape: &[i64], rng: &mut Rng, directory: &Path) -> Result<Vec<Index>> {
    let (mut key, mut axis) = (Vec::new(), 0);
    while let Some(&extent) = shape.get(axis) {
        let term = terms.get(key.len()).unwrap_or(&ALL);
        key.push(match *term {
            Term::At(at) => Index::At { at },
            Term::Step(step) => Index::stepping(extent, step),
            Term::Span(start, stop) => Index::Slice { start, count: stop - start, step: 1 },
            Term::List(ref list) => {
                Index::List { file: save(directory, axis, &list.draw(extent, rng))? }
            }
            Term::Mask(rank, pattern) => {
                let shape = shape[axis..axis + rank].to_vec();
                Index::Mask { file: save(directory, axis, &pattern.draw(&shape, rng))?, shape }
            }
            Term::Ranges(runs) => {
                Index::Ranges { file: save(directory, axis, &runs.draw(extent, rng))? }
            }
        });
        axis += if let Term::Mask(rank, _) = term { *rank } else { 1 };
    }
    Ok(key)
}

pub fn save<T: Pod>(directory: &Path, axis: usize, array: &[T]) -> Result<PathBuf> {
    let file = directory.join(format!("axis{axis}"));
    fs::write(&file, bytemuck::cast_slice(array))?;
    Ok(file)
}

impl List {
    pub fn draw(&self, extent: i64, rng: &mut Rng) -> Vec<i64> {
        match *self {
            Self::Given(ref indices) => indices.clone(),
            Self::Uniform(n) => (0..n).map(|_| rng.i64(0..extent)).collect(),
            Self::Sorted(n) => {
                let mut indices = Self::Uniform(n).draw(extent, rng);
                indices.sort_unstable();
                indices
            }
            Self::Runs(runs) => {
                runs.draw(extent, rng).into_iter().flat_map(|[start, stop]| start..stop).collect()
            }
            Self::Shuffled => {
                let mut indices: Vec<i64> = (0..extent).collect();
                rng.shuffle(&mut indices);
                indices
            }
            Self::Rolled => (extent / 2..extent).chain(0..extent / 2).collect(),
        }
    }
}

impl Runs {
    fn draw(self, extent: i64, rng: &mut Rng) -> Vec<[i64; 2]> {
        let Self { count, length } = self;
        let skipped = List::Sorted(count as usize).draw(extent - count * length + 1, rng);
        let range = |(run, skipped)| [skipped + run * length, skipped + (run + 1) * length];
        (0..count).zip(skipped).map(range).collect()
    }
}

impl Pattern {
    pub fn draw(self, shape: &[i64], rng: &mut Rng) -> Vec<u8> {
        let cells = shape.iter().product::<i64>() as usize;
        let (percent, largest, round) = match self {
            Self::Random { percent } => {
                return (0..cells).map(|_| u8::from(rng.u8(..100) < percent)).collect();
            }
            Self::Patches { percent, radius } => (percent, radius, false),
            Self::Blobs { percent, radius } => (percent, radius, true),
        };
        let (mut mask, mut set) = (vec![0; cells], 0);
        while set * 100 < cells * usize::from(percent) {
            let centre: Vec<i64> = shape.iter().map(|&extent| rng.i64(0..extent)).collect();
            set += paint(&mut mask, shape, &centre, rng.i64(largest / 2..=largest).pow(2), round);
        }
        mask
    }
}

/// Sets a ball or a cube, and counts the cells that were not set before.
fn paint(mask: &mut [u8], shape: &[i64], centre: &[i64], radius2: i64, round: bool) -> usize {
    let Some(&extent) = shape.first() else {
        return usize::from(std::mem::replace(&mut mask[0], 1) == 0);
    };
    let (slab, radius) = (mask.len() / extent as usize, radius2.isqrt());
    let section = |at: i64| {
        let left = if round { radius2 - (at - centre[0]).pow(2) } else { radius2 };
        paint(&mut mask[at as usize * slab..][..slab], &shape[1..], &centre[1..], left, round)
    };
    ((centre[0] - radius).max(0)..(centre[0] + radius + 1).min(extent)).map(section).sum()
}

//! The edges of a varying axis, as runs of equal edges.
//!
//! Coordinates and chunk numbers count from 0 here. Neighbouring runs have different edges, so
//! equal edge lists have equal runs.

use std::hash::{Hash, Hasher};

use crate::check;
use crate::error::{Result, error};
use crate::kernel::search::Intervals;
use crate::kernel::{BLOCK, memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Run {
    edge: i64,
    first_chunk: i64,
}

#[derive(Debug)]
pub struct Runs {
    /// Ends with a run of no chunks, which gives their number.
    runs: Vec<Run>,
    intervals: Intervals,
    pub smallest_edge: i64,
    pub largest_edge: i64,
}

/// Checks (edge, count) pairs, and merges neighbours that have one edge.
pub fn merge(pairs: impl Iterator<Item = (i64, i64)>) -> Result<Vec<(i64, i64)>> {
    let mut merged: Vec<(i64, i64)> = Vec::new();
    for (edge, count) in pairs {
        if edge <= 0 {
            return Err(error!(InvalidArgument, "chunk edge {edge} is not positive"));
        }
        if count <= 0 {
            return Err(error!(InvalidArgument, "edge {edge} is repeated {count} times"));
        }
        match merged.last_mut() {
            Some((last, total)) if *last == edge => {
                *total =
                    check::fits("the number of edges", i128::from(*total) + i128::from(count))?;
            }
            _ => memory::push(&mut merged, (edge, count))?,
        }
    }
    Ok(merged)
}

impl Runs {
    /// From the result of [`merge`].
    pub fn new(pairs: &[(i64, i64)]) -> Result<Self> {
        let length = check::entries(&[pairs.len() as i64])? + 1;
        let (mut runs, mut starts) = (memory::reserve(length)?, memory::reserve(length)?);
        let (mut first_chunk, mut start) = (0, 0);
        for &(edge, count) in pairs.iter().chain(&[(0, 0)]) {
            runs.push(Run { edge, first_chunk });
            starts.push(start);
            let end = i128::from(start) + i128::from(edge) * i128::from(count);
            start = check::fits("the sum of the edges", end)?;
            first_chunk += count;
        }
        let edges = pairs.iter().map(|&(edge, _)| edge);
        let smallest_edge = edges.clone().min().unwrap_or(0);
        let largest_edge = edges.max().unwrap_or(0);
        Ok(Self { runs, intervals: Intervals::new(starts)?, smallest_edge, largest_edge })
    }

    pub fn run_count(&self) -> usize {
        self.runs.len() - 1
    }

    /// The edge of a run, and its number of chunks.
    pub fn pair(&self, run: usize) -> (i64, i64) {
        (self.runs[run].edge, self.runs[run + 1].first_chunk - self.runs[run].first_chunk)
    }

    pub fn chunk_count(&self) -> i64 {
        self.runs[self.run_count()].first_chunk
    }

    /// The sum of the edges.
    pub fn end(&self) -> i64 {
        self.intervals.starts()[self.run_count()]
    }

    /// The edge of the run that holds `coordinate`, and where that run ends.
    pub fn run_at(&self, coordinate: i64) -> (i64, i64) {
        let run = self.intervals.find(coordinate);
        (self.runs[run].edge, self.intervals.starts()[run + 1])
    }

    /// The chunk that holds `coordinate`, and the coordinate inside it.
    #[inline]
    pub fn split(&self, coordinate: i64) -> (i64, i64) {
        self.split_in(self.intervals.find(coordinate), coordinate)
    }

    /// [`Self::split`] for at most [`BLOCK`] coordinates.
    #[inline(always)]
    pub fn split_all(&self, coordinates: &[i64]) -> impl Iterator<Item = (i64, i64)> {
        let mut runs = [0; BLOCK];
        self.intervals.find_all(coordinates, &mut runs);
        coordinates.iter().enumerate().map(move |(i, &x)| self.split_in(runs[i] as usize, x))
    }

    #[inline(always)]
    fn split_in(&self, run: usize, coordinate: i64) -> (i64, i64) {
        let Run { edge, first_chunk } = self.runs[run];
        let distance = coordinate - self.intervals.starts()[run];
        if distance < edge {
            return (first_chunk, distance);
        }
        (first_chunk + distance / edge, distance % edge)
    }

    /// The start and edge of a chunk.
    pub fn cell(&self, chunk: i64) -> (i64, i64) {
        // Every run has a chunk, so where few edges repeat, few runs can hold this one.
        let repeats = self.chunk_count() - self.run_count() as i64;
        let low = (chunk - repeats).max(0) as usize;
        let high = chunk.min(self.run_count() as i64 - 1) as usize;
        let run = low + self.runs[low + 1..=high].partition_point(|run| run.first_chunk <= chunk);
        let Run { edge, first_chunk } = self.runs[run];
        (self.intervals.starts()[run] + (chunk - first_chunk) * edge, edge)
    }
}

impl PartialEq for Runs {
    fn eq(&self, other: &Self) -> bool {
        self.runs == other.runs
    }
}

impl Eq for Runs {}

impl Hash for Runs {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.runs.hash(state);
    }
}

//! The edges of a varying axis, as runs of equal edges.
//!
//! Coordinates and chunk numbers count from 0 here. Neighbouring runs have different edges, so
//! equal edge lists have equal runs.

use std::hash::{Hash, Hasher};

use crate::check;
use crate::error::{Result, error};
use crate::kernel::search::Intervals;
use crate::kernel::{BLOCK, memory};

#[derive(Clone, Copy, Debug)]
struct Run {
    edge: i64,
    first_chunk: i64,
}

impl Run {
    /// The chunk at a distance into the run, and the coordinate inside it.
    fn split(self, distance: i64) -> (i64, i64) {
        (self.first_chunk + distance / self.edge, distance % self.edge)
    }
}

#[derive(Debug)]
pub struct Runs {
    pairs: Vec<(i64, i64)>,
    /// One for each run; or, where edges seldom repeat, one for each chunk, which is as small and
    /// saves a lookup a step.
    intervals: Intervals,
    /// The run of each interval, unless the intervals are chunks.
    runs: Option<Vec<Run>>,
    pub chunk_count: i64,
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
    pub fn new(pairs: Vec<(i64, i64)>) -> Result<Self> {
        let (mut chunk_count, mut end) = (0, 0);
        for &(edge, count) in &pairs {
            let sum = i128::from(end) + i128::from(edge) * i128::from(count);
            end = check::fits("the sum of the edges", sum)?;
            chunk_count += count;
        }
        let by_chunk = chunk_count <= 3 * pairs.len() as i64;
        let length = check::entries(&[if by_chunk { chunk_count } else { pairs.len() as i64 }])?;
        let mut starts = memory::reserve(length + 1)?;
        let mut runs = (!by_chunk).then(|| memory::reserve(length)).transpose()?;
        let (mut first_chunk, mut start) = (0, 0);
        for &(edge, count) in &pairs {
            starts.extend((0..if by_chunk { count } else { 1 }).map(|i| start + i * edge));
            runs.iter_mut().for_each(|runs| runs.push(Run { edge, first_chunk }));
            (first_chunk, start) = (first_chunk + count, start + edge * count);
        }
        starts.push(end);
        let edges = pairs.iter().map(|&(edge, _)| edge);
        let smallest_edge = edges.clone().min().unwrap_or(0);
        let largest_edge = edges.max().unwrap_or(0);
        let intervals = Intervals::new(starts)?;
        Ok(Self { pairs, intervals, runs, chunk_count, smallest_edge, largest_edge })
    }

    /// The edge of each run, and its number of chunks.
    pub fn pairs(&self) -> &[(i64, i64)] {
        &self.pairs
    }

    /// The sum of the edges.
    pub fn end(&self) -> i64 {
        self.intervals.starts().last().copied().unwrap_or(0)
    }

    /// The edge of the chunk that holds `coordinate`, and an end up to which that edge repeats.
    pub fn run_at(&self, coordinate: i64) -> (i64, i64) {
        let interval = self.intervals.find(coordinate);
        let (start, end) =
            (self.intervals.starts()[interval], self.intervals.starts()[interval + 1]);
        (self.runs.as_ref().map_or(end - start, |runs| runs[interval].edge), end)
    }

    /// The chunk that holds `coordinate`, and the coordinate inside it.
    pub fn split(&self, coordinate: i64) -> (i64, i64) {
        let interval = self.intervals.find(coordinate);
        let distance = coordinate - self.intervals.starts()[interval];
        self.runs
            .as_ref()
            .map_or((interval as i64, distance), |runs| runs[interval].split(distance))
    }

    /// [`Self::split`] for at most [`BLOCK`] coordinates, in place, with the chunks in `chunks`.
    pub fn split_all(&self, coordinates: &mut [i64], chunks: &mut [i64; BLOCK]) {
        self.intervals.split_all(coordinates, chunks);
        let Some(runs) = &self.runs else { return };
        for (distance, interval) in coordinates.iter_mut().zip(chunks) {
            (*interval, *distance) = runs[*interval as usize].split(*distance);
        }
    }

    /// The start and edge of a chunk.
    pub fn cell(&self, chunk: i64) -> (i64, i64) {
        let starts = self.intervals.starts();
        let Some(runs) = &self.runs else {
            return (starts[chunk as usize], starts[chunk as usize + 1] - starts[chunk as usize]);
        };
        let run = runs.partition_point(|run| run.first_chunk <= chunk) - 1;
        let Run { edge, first_chunk } = runs[run];
        (starts[run] + (chunk - first_chunk) * edge, edge)
    }
}

impl PartialEq for Runs {
    fn eq(&self, other: &Self) -> bool {
        self.pairs == other.pairs
    }
}

impl Eq for Runs {}

impl Hash for Runs {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pairs.hash(state);
    }
}

//! The edges of a varying axis, as (edge, count) pairs.
//!
//! Coordinates and chunk numbers count from 0 here. Neighbouring pairs have different edges, so
//! equal edge lists have equal pairs.
//!
//! A list that has grown is a chain of parts, and shares the earlier ones with the list that it grew
//! from. Each part is less than half of the one before, so the chain is short and growing takes
//! amortised logarithmic time.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::check;
use crate::error::{Result, error};
use crate::kernel::search::Intervals;
use crate::kernel::{BLOCK, memory};

/// Chunks of one edge.
#[derive(Clone, Copy, Debug)]
struct Repeat {
    edge: i64,
    first_chunk: i64,
}

impl Repeat {
    /// The chunk at a distance from the first one's start, and the coordinate inside it.
    fn split(self, distance: i64) -> (i64, i64) {
        (self.first_chunk + distance / self.edge, distance % self.edge)
    }
}

/// Where a part begins.
#[derive(Clone, Copy, Debug, Default)]
struct Start {
    pair: usize,
    chunk: i64,
    coordinate: i64,
}

/// The last part of a list. Its own pairs, intervals and repeats count from its start.
#[derive(Debug)]
pub struct EdgeList {
    /// Holds what lies before `start`. What it has after that is superseded.
    earlier: Option<Arc<EdgeList>>,
    start: Start,
    pairs: Vec<(i64, i64)>,
    /// One for each pair; or, where edges seldom repeat, one for each chunk, which is as small and
    /// saves a lookup a step.
    intervals: Intervals,
    /// The chunks of each interval, unless the intervals are chunks.
    repeats: Option<Vec<Repeat>>,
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

impl EdgeList {
    /// From the result of [`merge`].
    pub fn new(pairs: Vec<(i64, i64)>) -> Result<Self> {
        Self::after(None, Start::default(), pairs)
    }

    fn after(earlier: Option<Arc<Self>>, start: Start, pairs: Vec<(i64, i64)>) -> Result<Self> {
        let (mut chunks, mut end) = (0, start.coordinate);
        for &(edge, count) in &pairs {
            let sum = i128::from(end) + i128::from(edge) * i128::from(count);
            end = check::fits("the sum of the edges", sum)?;
            chunks += count;
        }
        let by_chunk = chunks <= 3 * pairs.len() as i64;
        let length = check::entries(&[if by_chunk { chunks } else { pairs.len() as i64 }])?;
        let mut starts = memory::reserve(length + 1)?;
        let mut repeats = (!by_chunk).then(|| memory::reserve(length)).transpose()?;
        let (mut first_chunk, mut at) = (0, 0);
        for &(edge, count) in &pairs {
            starts.extend((0..if by_chunk { count } else { 1 }).map(|i| at + i * edge));
            repeats.iter_mut().for_each(|repeats| repeats.push(Repeat { edge, first_chunk }));
            (first_chunk, at) = (first_chunk + count, at + edge * count);
        }
        starts.push(at);
        let known = earlier.iter().flat_map(|part| [part.smallest_edge, part.largest_edge]);
        let edges = pairs.iter().map(|&(edge, _)| edge).chain(known);
        Ok(Self {
            smallest_edge: edges.clone().min().unwrap_or(0),
            largest_edge: edges.max().unwrap_or(0),
            chunk_count: start.chunk + chunks,
            intervals: Intervals::new(starts)?,
            earlier,
            start,
            pairs,
            repeats,
        })
    }

    /// The list with one more edge, which is positive and keeps the sum within `i64`.
    pub fn with_edge(self: &Arc<Self>, edge: i64) -> Result<Self> {
        let repeated = self.pairs.last().filter(|pair| pair.0 == edge).map_or(0, |pair| pair.1);
        let last = self.pair_count() - usize::from(repeated > 0);
        let (chunk, coordinate) = (self.chunk_count - repeated, self.end() - repeated * edge);
        let (mut earlier, mut start) = (Some(self), Start { pair: last, chunk, coordinate });
        while let Some(part) = earlier
            && start.pair - part.start.pair <= part.least_ratio() * (last + 1 - start.pair)
        {
            (earlier, start) = (part.earlier.as_ref(), part.start);
        }
        let mut pairs = memory::reserve(last + 1 - start.pair)?;
        pairs.extend((start.pair..last).map(|number| self.pair(number)));
        pairs.push((edge, repeated + 1));
        Self::after(earlier.cloned(), start, pairs)
    }

    /// The part has over this many times the pairs of the next. The first has most of all the pairs.
    fn least_ratio(&self) -> usize {
        if self.earlier.is_none() { 8 } else { 2 }
    }

    /// The last part whose start is `reached`, or else the first.
    #[inline(always)]
    fn part(&self, reached: impl Fn(Start) -> bool) -> &Self {
        let mut part = self;
        while let Some(earlier) = &part.earlier
            && !reached(part.start)
        {
            part = earlier;
        }
        part
    }

    pub fn pair_count(&self) -> usize {
        self.start.pair + self.pairs.len()
    }

    /// An edge, and its number of chunks.
    pub fn pair(&self, number: usize) -> (i64, i64) {
        let part = self.part(|start| start.pair <= number);
        part.pairs[number - part.start.pair]
    }

    fn all_pairs(&self) -> impl Iterator<Item = (i64, i64)> {
        (0..self.pair_count()).map(|number| self.pair(number))
    }

    /// The sum of the edges.
    pub fn end(&self) -> i64 {
        self.start.coordinate + self.intervals.starts().last().copied().unwrap_or(0)
    }

    /// The edge of the chunk that holds `coordinate`, and an end up to which that edge repeats.
    pub fn edge_at(&self, coordinate: i64) -> (i64, i64) {
        let part = self.part(|start| start.coordinate <= coordinate);
        let interval = part.intervals.find(coordinate - part.start.coordinate);
        let (start, end) =
            (part.intervals.starts()[interval], part.intervals.starts()[interval + 1]);
        let edge = part.repeats.as_ref().map_or(end - start, |repeats| repeats[interval].edge);
        (edge, part.start.coordinate + end)
    }

    /// The chunk that holds `coordinate`, and the coordinate inside it.
    pub fn split(&self, coordinate: i64) -> (i64, i64) {
        let part = self.part(|start| start.coordinate <= coordinate);
        let coordinate = coordinate - part.start.coordinate;
        let interval = part.intervals.find(coordinate);
        let distance = coordinate - part.intervals.starts()[interval];
        let (chunk, local) = match &part.repeats {
            Some(repeats) => repeats[interval].split(distance),
            None => (interval as i64, distance),
        };
        (part.start.chunk + chunk, local)
    }

    /// [`Self::split`] for at most [`BLOCK`] coordinates, in place, with the chunks in `chunks`.
    pub fn split_all(&self, coordinates: &mut [i64], chunks: &mut [i64; BLOCK]) {
        if self.earlier.is_some() {
            return self.split_all_in_parts(coordinates, chunks);
        }
        self.intervals.split_all(coordinates, chunks);
        let Some(repeats) = &self.repeats else { return };
        for (distance, interval) in coordinates.iter_mut().zip(chunks) {
            (*interval, *distance) = repeats[*interval as usize].split(*distance);
        }
    }

    /// The first part has most of the edges, and is searched for all the coordinates together.
    #[inline(never)]
    fn split_all_in_parts(&self, coordinates: &mut [i64], chunks: &mut [i64; BLOCK]) {
        let (first, mut given) = (self.part(|_| false), [0; BLOCK]);
        let end = first.end();
        for (coordinate, given) in coordinates.iter_mut().zip(&mut given) {
            (*given, *coordinate) = (*coordinate, (*coordinate).min(end - 1));
        }
        first.split_all(coordinates, chunks);
        for ((local, chunk), given) in coordinates.iter_mut().zip(chunks).zip(given) {
            if given >= end {
                (*chunk, *local) = self.split(given);
            }
        }
    }

    /// The start and edge of a chunk.
    pub fn chunk(&self, number: i64) -> (i64, i64) {
        let part = self.part(|start| start.chunk <= number);
        let (starts, own) = (part.intervals.starts(), number - part.start.chunk);
        let (start, edge) = match &part.repeats {
            None => (starts[own as usize], starts[own as usize + 1] - starts[own as usize]),
            Some(repeats) => {
                let interval = repeats.partition_point(|repeat| repeat.first_chunk <= own) - 1;
                let Repeat { edge, first_chunk } = repeats[interval];
                (starts[interval] + (own - first_chunk) * edge, edge)
            }
        };
        (part.start.coordinate + start, edge)
    }
}

impl PartialEq for EdgeList {
    fn eq(&self, other: &Self) -> bool {
        self.pair_count() == other.pair_count() && self.all_pairs().eq(other.all_pairs())
    }
}

impl Eq for EdgeList {}

impl Hash for EdgeList {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pair_count().hash(state);
        self.all_pairs().for_each(|pair| pair.hash(state));
    }
}

//! Grids, and the rows that a set of cells makes on one.

use std::collections::{BTreeMap, BTreeSet};

use super::volume;

#[derive(Clone, Debug)]
pub struct Axis {
    pub origin: i64,
    pub first_chunk: i64,
    pub extent: i64,
    pub edges: Edges,
}

#[derive(Clone, Debug)]
pub enum Edges {
    Fixed(i64),
    Listed(Vec<i64>),
}

/// A chunk on one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chunk {
    pub number: i64,
    pub start: i64,
    pub data: i64,
    pub codec: i64,
}

impl Axis {
    pub fn fixed(size: i64, extent: i64) -> Self {
        Self { origin: 0, first_chunk: 0, extent, edges: Edges::Fixed(size) }
    }

    /// The chunk that holds a coordinate, if the axis has it.
    pub fn locate(&self, coordinate: i64) -> Option<Chunk> {
        let distance = coordinate.checked_sub(self.origin)?;
        if !(0..self.extent).contains(&distance) {
            return None;
        }
        let (before, start, codec) = match &self.edges {
            Edges::Fixed(size) => (distance / size, distance - distance % size, *size),
            Edges::Listed(edges) => {
                let (mut before, mut start) = (0, 0);
                while start + edges[before] <= distance {
                    (before, start) = (before + 1, start + edges[before]);
                }
                (before as i64, start, edges[before])
            }
        };
        let data = codec.min(self.extent - start);
        Some(Chunk { number: self.first_chunk + before, start: self.origin + start, data, codec })
    }
}

/// In the order of the C constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Partial,
    Full,
    Repeated,
}

/// The number of a request cell in C order, and its coordinates in storage or in a chunk.
pub type Cell = (usize, Vec<i64>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub chunk: Vec<Chunk>,
    /// In request order, with coordinates in the chunk.
    pub cells: Vec<Cell>,
}

/// The touched chunks, by their numbers.
pub type Rows = BTreeMap<Vec<i64>, Row>;

/// The rows of `cells`, or `None` if one is outside the grid.
pub fn rows(axes: &[Axis], cells: impl IntoIterator<Item = Cell>) -> Option<Rows> {
    let mut rows = Rows::new();
    for (number, point) in cells {
        let located = axes.iter().zip(&point).map(|(axis, &x)| axis.locate(x));
        let chunk: Vec<Chunk> = located.collect::<Option<_>>()?;
        let local = point.iter().zip(&chunk).map(|(x, chunk)| x - chunk.start).collect();
        let key = chunk.iter().map(|chunk| chunk.number).collect();
        rows.entry(key).or_insert(Row { chunk, cells: Vec::new() }).cells.push((number, local));
    }
    Some(rows)
}

impl Row {
    /// One fact of the chunk, by axis.
    pub fn each(&self, fact: impl Fn(&Chunk) -> i64) -> Vec<i64> {
        self.chunk.iter().map(fact).collect()
    }

    pub fn coverage(&self) -> Coverage {
        let distinct: BTreeSet<_> = self.cells.iter().map(|(_, local)| local).collect();
        if (distinct.len() as i64) < volume(&self.each(|chunk| chunk.data)) {
            Coverage::Partial
        } else if distinct.len() == self.cells.len() {
            Coverage::Full
        } else {
            Coverage::Repeated
        }
    }

    /// Whether a map's offset, counted from the chunk's start, may not fit `i64`.
    /// The rows of this row's cells under inner chunks of `shape`.
    pub fn subdivided(&self, shape: &[i64]) -> Rows {
        let axis = |(chunk, &size): (&Chunk, &i64)| Axis::fixed(size, chunk.data);
        let axes: Vec<Axis> = self.chunk.iter().zip(shape).map(axis).collect();
        rows(&axes, self.cells.clone()).expect("a row's cells lie in its chunk")
    }
}

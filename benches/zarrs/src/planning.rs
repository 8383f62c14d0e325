//! Planning with zarrs' chunk grid.

use std::collections::BTreeMap;
use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use zarrplan_bench::input::{Factor, Input};
use zarrplan_bench::worker::Job;
use zarrs::array::{ArraySubset, ChunkGrid};

use crate::{grid, subset, unsigned};

pub struct Subsets {
    grid: ChunkGrid,
    pub request: ArraySubset,
}

impl Subsets {
    pub fn new(input: &Input) -> Result<Self> {
        Ok(Self { grid: grid(input)?, request: subset(input)? })
    }

    /// Visits each touched chunk with its part of the request, inside the chunk and the request.
    pub fn walk(
        &self,
        mut visit: impl FnMut(&[u64], ArraySubset, ArraySubset) -> Result<()>,
    ) -> Result<()> {
        let chunks =
            self.grid.chunks_in_array_subset(&self.request)?.context("outside the grid")?;
        for chunk in chunks.indices() {
            let subset = self.grid.subset(&chunk)?.context("outside the grid")?;
            let overlap = subset.overlap(&self.request)?;
            let in_chunk = overlap.relative_to(subset.start())?;
            visit(&chunk, in_chunk, overlap.relative_to(self.request.start())?)?;
        }
        Ok(())
    }
}

impl Job for Subsets {
    fn run(&mut self) -> Result<()> {
        self.walk(|chunk, in_chunk, in_request| {
            black_box((chunk, &in_chunk, &in_request));
            Ok(())
        })
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        let (mut chunks, mut cells) = (Vec::new(), 0);
        self.walk(|chunk, _, in_request| {
            chunks.extend_from_slice(chunk);
            cells += in_request.num_elements();
            Ok(())
        })?;
        ensure!(chunks == unsigned(&input.touched_chunks()?.concat()), "the chunks are wrong");
        ensure!(cells == self.request.num_elements(), "the parts do not add up to the request");
        Ok(())
    }
}

/// For each chunk, the positions and local coordinates of its points.
type Groups = BTreeMap<Vec<u64>, Vec<(usize, Vec<u64>)>>;

/// Each factor of the selection as points, on a grid of that factor's axes.
pub struct Lookups(Vec<(ChunkGrid, Vec<Vec<u64>>)>);

impl Lookups {
    pub fn new(input: &Input) -> Result<Self> {
        let lookup = |factor: &Factor| {
            let axes = factor.first_axis..factor.first_axis + factor.coordinates.len();
            let (shape, edges) = (input.shape[axes.clone()].into(), input.edges[axes].into());
            let point = |position| factor.cell(position).map(|(_, at)| at as u64).collect();
            let points = (0..factor.cells()).map(point).collect();
            Ok((grid(&Input { shape, edges, ..input.clone() })?, points))
        };
        input.factors()?.iter().map(lookup).collect::<Result<_>>().map(Self)
    }
}

fn group(grid: &ChunkGrid, points: &[Vec<u64>]) -> Result<Groups> {
    let mut groups = Groups::new();
    for (position, point) in points.iter().enumerate() {
        let chunk = grid.chunk_indices(point)?.context("outside the grid")?;
        let local = grid.chunk_element_indices(point)?.context("outside the grid")?;
        groups.entry(chunk).or_default().push((position, local));
    }
    Ok(groups)
}

impl Job for Lookups {
    fn run(&mut self) -> Result<()> {
        self.0.iter().try_for_each(|(grid, points)| black_box(group(grid, points)).map(drop))
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        let locate = input.locator();
        for ((grid, points), factor) in self.0.iter().zip(input.factors()?) {
            let mut expected = Groups::new();
            for position in 0..factor.cells() {
                let places = factor.cell(position).map(|(axis, at)| locate(axis, at));
                let (chunk, local): (Vec<_>, Vec<_>) = places.unzip();
                expected.entry(unsigned(&chunk)).or_default().push((position, unsigned(&local)));
            }
            ensure!(group(grid, points)? == expected, "the groups are wrong");
        }
        Ok(())
    }
}

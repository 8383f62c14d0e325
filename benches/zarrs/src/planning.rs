//! Planning with zarrs' chunk grid.

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use zarrplan_bench::input::Input;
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

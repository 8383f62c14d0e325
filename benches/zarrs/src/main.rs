//! The worker that times zarrs.

mod arrays;
mod copying;
mod planning;

use std::num::NonZeroU64;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use zarrplan_bench::input::{Input, Selection};
use zarrplan_bench::worker::{Job, serve};
use zarrs::array::chunk_grid::RegularChunkGrid;
use zarrs::array::{ArraySubset, ChunkGrid};

#[derive(Deserialize)]
enum Zarrs {
    /// Each chunk's subset, overlap and relative subsets.
    Subsets,
    /// `retrieve_array_subset_into` from a memory store.
    Retrieve,
    /// A host's own loop over zarrs' subsets and views, from decoded chunks.
    Views,
}

fn main() -> Result<()> {
    if std::env::args().nth(1).is_some_and(|mode| mode == "arrays") {
        return arrays::serve();
    }
    serve(|task, input| -> Result<Box<dyn Job>> {
        Ok(match task {
            Zarrs::Subsets => Box::new(planning::Subsets::new(input)?),
            Zarrs::Retrieve => Box::new(copying::Retrieve::new(input)?),
            Zarrs::Views => Box::new(copying::Views::new(input)?),
        })
    })
}

fn unsigned(values: &[i64]) -> Vec<u64> {
    values.iter().map(|&value| value as u64).collect()
}

fn grid(input: &Input) -> Result<ChunkGrid> {
    let chunks = unsigned(&input.chunk_shape().context("the grid is not regular")?);
    let chunks = chunks.into_iter().map(NonZeroU64::try_from).collect::<Result<_, _>>()?;
    Ok(ChunkGrid::new(RegularChunkGrid::new(unsigned(&input.shape), chunks)?))
}

fn subset(input: &Input) -> Result<ArraySubset> {
    match &input.selection {
        Selection::Slab { start, count, step } if step.iter().all(|&step| step == 1) => {
            Ok(ArraySubset::new_with_start_shape(unsigned(start), unsigned(count))?)
        }
        _ => bail!("zarrs selects boxes only"),
    }
}

//! Subdividing every shard of a partition that is made beforehand, with a copier for each.

use anyhow::{Context, Result};

use super::planner::{Partition, Planner};
use super::planning::{check_row_set, row_buffer};
use crate::input::Input;
use crate::worker::Job;

pub struct Subdivide {
    planner: Planner,
    partition: Partition,
    inner: Vec<i64>,
    order: Vec<i64>,
    item_size: usize,
}

impl Subdivide {
    pub fn new(planner: Planner, input: &Input) -> Result<Self> {
        let inner = input.chunk_shape().context("inner chunks are regular")?;
        let (order, item_size) = ((0..inner.len() as i64).collect(), input.item_size);
        Ok(Self { partition: planner.partition()?, planner, inner, order, item_size })
    }
}

impl Job for Subdivide {
    /// A partition may keep what its subdivisions share, and making that is part of the work.
    fn reset(&mut self) -> Result<()> {
        self.partition = self.planner.partition()?;
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        for row in 0..self.partition.row_count()? {
            let subdivision = self.partition.subdivide(row, &self.inner)?;
            subdivision.row_count()?;
            subdivision.copier(self.item_size, &self.order, None)?;
        }
        Ok(())
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        self.run()?;
        let shards = input.shards.as_ref().context("the array has no shards")?;
        let mut rows = row_buffer(&self.partition, input)?;
        self.partition.read_chunks(&mut rows)?;
        let mut chunks = Vec::new();
        for (row, shard) in rows.chunks(shards.len()).enumerate() {
            let subdivision = self.partition.subdivide(row, &self.inner)?;
            let mut inner = row_buffer(&subdivision, input)?;
            subdivision.read_chunks(&mut inner)?;
            let first = |axis: usize| shard[axis] * shards[axis] / self.inner[axis];
            let axes = (0..shards.len()).cycle();
            chunks.extend(inner.iter().zip(axes).map(|(chunk, axis)| first(axis) + chunk));
        }
        check_row_set(&chunks, input)
    }
}

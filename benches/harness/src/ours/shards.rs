//! Points over shards: the first partition, and the subdivision of all its rows. Neither borrows a
//! column.

use anyhow::{Context, Result, ensure};

use super::planner::{Partition, Planner};
use super::planning::row_buffer;
use super::tables::{Table, check_tables};
use crate::input::Input;
use crate::worker::Job;

pub struct FirstPartition(pub Planner);

impl Job for FirstPartition {
    fn run(&mut self) -> Result<()> {
        self.0.partition()?.row_count().map(drop)
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        let shards = input.shards.as_ref().context("the array has no shards")?;
        let locate = |axis: usize, at| (at / shards[axis], at % shards[axis]);
        check_tables(&self.0.partition()?, &input.factors()?, locate)
    }
}

pub struct Subdivide {
    partition: Partition,
    inner: Vec<i64>,
}

impl Subdivide {
    pub fn new(planner: &Planner, input: &Input) -> Result<Self> {
        let inner = input.chunk_shape().context("inner chunks are regular")?;
        Ok(Self { partition: planner.partition()?, inner })
    }
}

impl Job for Subdivide {
    fn run(&mut self) -> Result<()> {
        for row in 0..self.partition.row_count()? {
            self.partition.subdivide(row, &self.inner)?.row_count()?;
        }
        Ok(())
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        let shards = input.shards.as_ref().context("the array has no shards")?;
        let points = &input.factors()?[0];
        let mut rows = row_buffer(&self.partition, input)?;
        self.partition.read_chunks(&mut rows)?;
        let mut entries = 0;
        for (row, shard) in rows.chunks(shards.len()).enumerate() {
            let locate = |axis: usize, at| {
                let inside = at - shard[axis] * shards[axis];
                (inside / self.inner[axis], inside % self.inner[axis])
            };
            let subdivision = self.partition.subdivide(row, &self.inner)?;
            entries += Table::borrow(&subdivision, 0)?.check(points, locate)?;
        }
        ensure!(entries == points.cells(), "{entries} entries for {} points", points.cells());
        Ok(())
    }
}

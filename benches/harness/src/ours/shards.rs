//! Shards: the first partition, and the subdivision of all its rows. Neither borrows a
//! column.

use anyhow::{Context, Result, ensure};

use super::planner::{Partition, Planner};
use super::planning::{check_row_set, row_buffer};
use super::tables::{Table, check_tables};
use crate::input::{Input, Selection};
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
    planner: Planner,
    partition: Partition,
    inner: Vec<i64>,
    order: Vec<i64>,
    /// That of a copier for each subdivision, if they get one.
    item_size: Option<usize>,
}

impl Subdivide {
    pub fn new(planner: Planner, input: &Input, item_size: Option<usize>) -> Result<Self> {
        let inner = input.chunk_shape().context("inner chunks are regular")?;
        let order = (0..inner.len() as i64).collect();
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
            if let Some(item_size) = self.item_size {
                subdivision.copier(item_size, &self.order, None)?;
            }
        }
        Ok(())
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        self.run()?;
        let shards = input.shards.as_ref().context("the array has no shards")?;
        let is_points = matches!(input.selection, Selection::Points { .. });
        let points = &input.factors()?[0];
        let mut rows = row_buffer(&self.partition, input)?;
        self.partition.read_chunks(&mut rows)?;
        let (mut entries, mut chunks) = (0, Vec::new());
        for (row, shard) in rows.chunks(shards.len()).enumerate() {
            let corner = |axis: usize| shard[axis] * shards[axis];
            let subdivision = self.partition.subdivide(row, &self.inner)?;
            if is_points {
                let locate = |axis: usize, at| {
                    let inside = at - corner(axis);
                    (inside / self.inner[axis], inside % self.inner[axis])
                };
                entries += Table::borrow(&subdivision, 0)?.check(points, locate)?;
            } else {
                let mut inner = row_buffer(&subdivision, input)?;
                subdivision.read_chunks(&mut inner)?;
                let axes = (0..shards.len()).cycle();
                chunks.extend(inner.iter().zip(axes).map(|(n, a)| n + corner(a) / self.inner[a]));
            }
        }
        if !is_points {
            return check_row_set(&chunks, input);
        }
        ensure!(entries == points.cells(), "{entries} entries for {} points", points.cells());
        Ok(())
    }
}

//! The copying jobs, planning included.

use std::hint::black_box;
use std::ptr;

use anyhow::{Result, ensure};

use super::api::{Handle, call};
use super::planner::Planner;
use super::planning::row_buffer;
use crate::chunks::{Chunks, random_bytes};
use crate::input::{Factor, Input};
use crate::worker::Job;

#[derive(Clone, Copy)]
pub enum Direction {
    Gather,
    Scatter,
    Fill,
}

pub struct Copying {
    planner: Planner,
    direction: Direction,
    order: Vec<i64>,
    request_rank: usize,
    rows: Vec<i64>,
    chunks: Chunks,
    request: Vec<u8>,
    /// The fill value. Its bytes differ, so that `memset` cannot write it.
    item: Vec<u8>,
}

impl Copying {
    pub fn new(
        planner: Planner,
        input: &Input,
        direction: Direction,
        order: Vec<i64>,
    ) -> Result<Self> {
        let chunks = Chunks::new(input, &order)?;
        Ok(Self {
            request_rank: input.factors()?.len(),
            rows: row_buffer(&planner.partition()?, input)?,
            request: random_bytes(chunks.request_size()),
            item: (1..).take(input.item_size).collect(),
            planner,
            direction,
            order,
            chunks,
        })
    }
}

impl Job for Copying {
    fn run(&mut self) -> Result<()> {
        let api = self.planner.api;
        let partition = self.planner.partition()?;
        partition.read_chunks(&mut self.rows)?;
        let (rank, order) = (self.order.len(), self.order.as_ptr());
        // SAFETY: the order has the rank given.
        let copier = unsafe {
            Handle::new(api.copier_free, |out, error| {
                let (raw, item_size) = (partition.handle.raw, self.item.len());
                (api.copier_create)(
                    raw,
                    item_size,
                    rank,
                    order,
                    self.request_rank,
                    ptr::null(),
                    0,
                    out,
                    error,
                )
            })?
        };
        let (request, request_size) = (self.request.as_mut_ptr(), self.request.len());
        for (row, coordinates) in (0..).zip(self.rows.chunks_exact(rank)) {
            let chunk = self.chunks.chunk(coordinates.iter().map(|&chunk| chunk as usize));
            let (size, chunk) = (chunk.len(), chunk.as_mut_ptr());
            // SAFETY: each buffer is passed with its size, and the value is one item long.
            call(|error| unsafe {
                match self.direction {
                    Direction::Gather => (api.copier_gather)(
                        copier.raw,
                        row,
                        chunk,
                        size,
                        request,
                        request_size,
                        error,
                    ),
                    Direction::Scatter => (api.copier_scatter)(
                        copier.raw,
                        row,
                        chunk,
                        size,
                        request,
                        request_size,
                        error,
                    ),
                    Direction::Fill => (api.copier_fill)(
                        copier.raw,
                        row,
                        self.item.as_ptr(),
                        request,
                        request_size,
                        error,
                    ),
                }
            })?;
        }
        Ok(())
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        match self.direction {
            Direction::Gather => {
                self.run()?;
                self.chunks.check_gathered(&self.request)?;
            }
            Direction::Scatter => {
                let expected = self.chunks.scattered(&self.request);
                self.run()?;
                ensure!(self.chunks.bytes == expected, "the scattered chunks are wrong");
            }
            Direction::Fill => {
                self.run()?;
                let filled = self.request.chunks(self.item.len()).all(|item| item == self.item);
                ensure!(filled, "some cells are not filled");
            }
        }
        Ok(())
    }
}

pub struct Memcpy {
    source: Vec<u8>,
    target: Vec<u8>,
}

impl Memcpy {
    pub fn new(input: &Input) -> Result<Self> {
        let size = input.factors()?.iter().map(Factor::cells).product::<usize>() * input.item_size;
        Ok(Self { source: random_bytes(size), target: random_bytes(size) })
    }
}

impl Job for Memcpy {
    fn run(&mut self) -> Result<()> {
        black_box(&mut self.target).copy_from_slice(&self.source);
        Ok(())
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        self.run()?;
        ensure!(self.target == self.source, "the copy differs");
        Ok(())
    }
}

//! The copying jobs, planning included.

use anyhow::{Result, ensure};

use super::api::call;
use super::planner::Planner;
use super::planning::row_buffer;
use crate::chunks::{Chunks, random_bytes};
use crate::input::Input;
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
    /// Those of a request that is broadcast.
    strides: Option<Vec<i64>>,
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
        chunks: fn(&Input, &[i64]) -> Result<Chunks>,
    ) -> Result<Self> {
        let chunks = chunks(input, &order)?;
        Ok(Self {
            strides: None,
            rows: row_buffer(&planner.partition()?, input)?,
            request: random_bytes(chunks.request_size()),
            item: (1..).take(input.item_size).collect(),
            planner,
            direction,
            order,
            chunks,
        })
    }

    /// Reads the request as a value every `stride` bytes along the first axis, and nothing else.
    pub fn broadcast(self, stride: usize) -> Self {
        let mut strides = vec![0; self.order.len()];
        strides[0] = stride as i64;
        Self { strides: Some(strides), ..self }
    }

    /// The request with an item for each cell.
    fn expanded_request(&self, input: &Input) -> Vec<u8> {
        let Some(strides) = &self.strides else { return self.request.clone() };
        let (rows, size) = (input.shape[0] as usize, self.item.len());
        let width = self.request.len() / size / rows;
        (0..rows)
            .flat_map(|row| self.request[row * strides[0] as usize..][..size].repeat(width))
            .collect()
    }
}

impl Job for Copying {
    fn run(&mut self) -> Result<()> {
        let api = self.planner.api;
        let partition = self.planner.partition()?;
        partition.read_chunks(&mut self.rows)?;
        let rank = self.order.len();
        let copier = partition.copier(self.item.len(), &self.order, self.strides.as_deref())?;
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

    fn check(&mut self, input: &Input) -> Result<()> {
        match self.direction {
            Direction::Gather => {
                self.run()?;
                self.chunks.check_gathered(&self.request)?;
            }
            Direction::Scatter => {
                let expected = self.chunks.scattered(&self.expanded_request(input));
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

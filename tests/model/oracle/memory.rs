//! Where each cell's bytes are in a chunk buffer and in a request buffer.

use super::grid::Row;
use super::{ravel, unravel, volume};

#[derive(Clone, Debug)]
pub struct Memory {
    pub item_size: usize,
    pub chunk_order: Vec<usize>,
    pub clipped: bool,
    pub request_shape: Vec<i64>,
    pub request_strides: Vec<i64>,
}

impl Memory {
    /// The extent of a chunk buffer on each storage axis.
    pub fn chunk_shape(&self, row: &Row) -> Vec<i64> {
        row.each(|chunk| if self.clipped { chunk.data } else { chunk.codec })
    }

    /// In bytes, saturated.
    pub fn chunk_size(&self, row: &Row) -> usize {
        let cells = usize::try_from(volume(&self.chunk_shape(row))).unwrap_or(usize::MAX);
        cells.saturating_mul(self.item_size)
    }

    pub fn chunk_offset(&self, chunk_shape: &[i64], local: &[i64]) -> usize {
        let ordered = |values: &[i64]| self.chunk_order.iter().map(|&a| values[a]).collect();
        let [shape, local]: [Vec<i64>; 2] = [ordered(chunk_shape), ordered(local)];
        ravel(&shape, &local) * self.item_size
    }

    pub fn request_size(&self) -> usize {
        if volume(&self.request_shape) == 0 {
            return 0;
        }
        let axes = self.request_shape.iter().zip(&self.request_strides);
        axes.map(|(extent, stride)| (extent - 1) * stride.abs()).sum::<i64>() as usize
            + self.item_size
    }

    /// From the buffer's lowest address.
    fn request_offset(&self, number: usize) -> usize {
        let position = unravel(&self.request_shape, number as i64);
        let along = |axis: usize| match self.request_strides[axis] {
            stride @ 0.. => position[axis] * stride,
            stride => (self.request_shape[axis] - 1 - position[axis]) * -stride,
        };
        (0..position.len()).map(along).sum::<i64>() as usize
    }

    /// Each cell's offsets in the chunk and in the request, in request order.
    pub fn moves(&self, row: &Row) -> Vec<(usize, usize)> {
        let shape = self.chunk_shape(row);
        let cells = row.cells.iter();
        cells
            .map(|(n, local)| (self.chunk_offset(&shape, local), self.request_offset(*n)))
            .collect()
    }

    pub fn gather(&self, moves: &[(usize, usize)], chunk: &[u8], request: &mut [u8]) {
        for &(from, to) in moves {
            request[to..][..self.item_size].copy_from_slice(&chunk[from..][..self.item_size]);
        }
    }

    pub fn scatter(&self, moves: &[(usize, usize)], chunk: &mut [u8], request: &[u8]) {
        for &(to, from) in moves {
            chunk[to..][..self.item_size].copy_from_slice(&request[from..][..self.item_size]);
        }
    }
}

//! Decoded chunks in memory, and the naive copies that check a native copier.

use anyhow::{Context, Result, ensure};

use crate::input::{Factor, Input, buffer};

/// Every chunk of a regular grid, in C order in one buffer, holding random bytes.
pub struct Chunks {
    pub bytes: Vec<u8>,
    /// The bytes of one chunk.
    pub size: usize,
    item_size: usize,
    /// Bytes between neighbouring chunks, by axis.
    grid_strides: Vec<usize>,
    /// For each factor of the request, its cells' shares of an offset in `bytes`.
    shares: Vec<Vec<usize>>,
}

pub fn random_bytes(size: usize) -> Vec<u8> {
    let mut bytes = buffer(size);
    fastrand::fill(&mut bytes);
    bytes
}

impl Chunks {
    /// `order` lists a chunk's axes from slowest to fastest.
    pub fn new(input: &Input, order: &[i64]) -> Result<Self> {
        let chunk_shape = input.chunk_shape().context("copying needs a regular grid")?;
        let mut cell_strides = vec![0; order.len()];
        let mut size = input.item_size;
        for &axis in order.iter().rev() {
            cell_strides[axis as usize] = size;
            size *= chunk_shape[axis as usize] as usize;
        }
        let mut grid_strides = vec![0; order.len()];
        let mut total = size;
        for axis in (0..order.len()).rev() {
            grid_strides[axis] = total;
            total *= (input.shape[axis] as usize).div_ceil(chunk_shape[axis] as usize);
        }
        let locate = input.locator();
        let share = |(axis, coordinate): (usize, i64)| {
            let (chunk, local) = locate(axis, coordinate);
            chunk as usize * grid_strides[axis] + local as usize * cell_strides[axis]
        };
        let shares_of = |factor: &Factor| {
            (0..factor.cells()).map(|position| factor.cell(position).map(share).sum()).collect()
        };
        let shares = input.factors()?.iter().map(shares_of).collect();
        let item_size = input.item_size;
        Ok(Self { bytes: random_bytes(total), size, item_size, grid_strides, shares })
    }

    pub fn request_size(&self) -> usize {
        self.shares.iter().map(Vec::len).product::<usize>() * self.item_size
    }

    /// The chunk at these grid coordinates.
    pub fn chunk(&mut self, coordinates: impl IntoIterator<Item = usize>) -> &mut [u8] {
        let terms = coordinates.into_iter().zip(&self.grid_strides);
        let start: usize = terms.map(|(chunk, stride)| chunk * stride).sum();
        &mut self.bytes[start..start + self.size]
    }

    pub fn check_gathered(&self, request: &[u8]) -> Result<()> {
        let mut items = request.chunks_exact(self.item_size);
        let mut wrong = 0;
        visit_cells(&self.shares, 0, &mut |offset| {
            wrong += usize::from(items.next() != Some(&self.bytes[offset..][..self.item_size]));
        });
        ensure!(wrong == 0, "{wrong} gathered cells are wrong");
        Ok(())
    }

    /// What `bytes` must become when `request` is scattered.
    pub fn scattered(&self, request: &[u8]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        let mut source = 0;
        visit_cells(&self.shares, 0, &mut |offset| {
            bytes[offset..][..self.item_size].copy_from_slice(&request[source..][..self.item_size]);
            source += self.item_size;
        });
        bytes
    }
}

/// Visits the offset of each request cell, in C order.
fn visit_cells(shares: &[Vec<usize>], offset: usize, visit: &mut impl FnMut(usize)) {
    match shares.split_first() {
        Some((first, rest)) => first.iter().for_each(|at| visit_cells(rest, offset + at, visit)),
        None => visit(offset),
    }
}

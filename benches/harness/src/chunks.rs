//! Decoded chunks in memory, and the naive copies that check a native copier.

use anyhow::{Result, ensure};

use crate::cells::{Offsets, true_cells};
use crate::input::{Input, buffer};

/// Every chunk of a grid, in C order in one buffer, holding random bytes. Only a chunk's slowest axis
/// may vary, and then each has the room of the longest.
pub struct Chunks {
    pub bytes: Vec<u8>,
    /// The bytes of one chunk.
    pub size: usize,
    item_size: usize,
    /// Bytes between neighbouring chunks, by axis.
    grid_strides: Vec<usize>,
    counts: Vec<i64>,
    offsets: Offsets,
}

pub fn random_bytes(size: usize) -> Vec<u8> {
    let mut bytes = buffer(size);
    fastrand::fill(&mut bytes);
    bytes
}

impl Chunks {
    /// `order` lists a chunk's axes from slowest to fastest.
    pub fn new(input: &Input, order: &[i64]) -> Result<Self> {
        Self::laid_out(input, order, true)
    }

    /// One buffer that stands for every chunk.
    pub fn alike(input: &Input, order: &[i64]) -> Result<Self> {
        Self::laid_out(input, order, false)
    }

    fn laid_out(input: &Input, order: &[i64], distinct: bool) -> Result<Self> {
        let fixed = order[1..].iter().all(|&axis| input.edges[axis as usize].len() == 1);
        ensure!(fixed, "a fast axis of the chunks varies");
        let longest = |edges: &Vec<i64>| edges.iter().copied().fold(0, i64::max);
        let chunk_shape: Vec<i64> = input.edges.iter().map(longest).collect();
        let locate = input.locator();
        let counts: Vec<i64> =
            input.shape.iter().enumerate().map(|(axis, n)| locate(axis, n - 1).0 + 1).collect();
        let mut cell_strides = vec![0; order.len()];
        let mut size = input.item_size;
        for &axis in order.iter().rev() {
            cell_strides[axis as usize] = size;
            size *= chunk_shape[axis as usize] as usize;
        }
        let mut grid_strides = vec![0; order.len()];
        let mut total = size;
        for axis in (0..order.len()).rev().filter(|_| distinct) {
            grid_strides[axis] = total;
            total *= counts[axis] as usize;
        }
        let offsets = Offsets::new(input, |axis, coordinate| {
            let (chunk, local) = locate(axis, coordinate);
            chunk as usize * grid_strides[axis] + local as usize * cell_strides[axis]
        })?;
        let item_size = input.item_size;
        Ok(Self { bytes: random_bytes(total), size, item_size, grid_strides, counts, offsets })
    }

    pub fn request_size(&self) -> usize {
        self.offsets.cells() * self.item_size
    }

    /// The grid coordinates of every chunk, in their order in `bytes`.
    pub fn coordinates(&self) -> Vec<Vec<i64>> {
        let count = self.bytes.len() / self.size;
        let axes = true_cells(&vec![1; count], &self.counts);
        (0..count).map(|chunk| axes.iter().map(|axis| axis[chunk]).collect()).collect()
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
        self.offsets.visit(|offset| {
            wrong += usize::from(items.next() != Some(&self.bytes[offset..][..self.item_size]));
        });
        ensure!(wrong == 0, "{wrong} gathered cells are wrong");
        Ok(())
    }

    /// What `bytes` must become when `request` is scattered.
    pub fn scattered(&self, request: &[u8]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        let mut source = 0;
        self.offsets.visit(|offset| {
            bytes[offset..][..self.item_size].copy_from_slice(&request[source..][..self.item_size]);
            source += self.item_size;
        });
        bytes
    }
}

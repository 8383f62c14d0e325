//! Where whole chunks lie, one at a time or a box of them.

use std::ops::Range;

use super::{AxisChunk, Grid};
use crate::check;
use crate::error::Result;
use crate::kernel::memory::write::Slot;
use crate::kernel::{Dims, zeros};

/// One chunk of a grid and the region of the array that it holds.
///
/// ```
/// let spec = zarrplan::Grid::regular(&[100, 25], &[10, 10])?.chunk_spec(&[3, 2])?;
/// assert_eq!(spec.start(), [30, 20]);
/// assert_eq!((spec.data_shape(), spec.codec_shape()), (&[10, 5][..], &[10, 10][..]));
/// assert!(spec.is_clipped());
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChunkSpec {
    chunk: Dims<i64>,
    start: Dims<i64>,
    data_shape: Dims<i64>,
    codec_shape: Dims<i64>,
}

impl ChunkSpec {
    #[inline(always)]
    pub(crate) fn new(rank: usize) -> Self {
        let zeros = || zeros(rank);
        Self { chunk: zeros(), start: zeros(), data_shape: zeros(), codec_shape: zeros() }
    }

    #[inline]
    pub(crate) fn set(&mut self, axis: usize, chunk: AxisChunk) {
        self.chunk[axis] = chunk.number;
        self.start[axis] = chunk.start;
        self.data_shape[axis] = chunk.data_size;
        self.codec_shape[axis] = chunk.codec_size;
    }

    /// The chunk's number on each axis.
    pub fn chunk(&self) -> &[i64] {
        &self.chunk
    }

    /// The coordinates of its first cell.
    pub fn start(&self) -> &[i64] {
        &self.start
    }

    /// Its shape clipped to the array.
    pub fn data_shape(&self) -> &[i64] {
        &self.data_shape
    }

    /// Its declared shape, that of its decoded buffer.
    pub fn codec_shape(&self) -> &[i64] {
        &self.codec_shape
    }

    /// Whether the two shapes differ.
    pub fn is_clipped(&self) -> bool {
        self.data_shape != self.codec_shape
    }
}

/// The chunks of a box of a grid, in C order. Skipping ahead takes constant time.
///
/// ```
/// let grid = zarrplan::Grid::regular(&[100, 25], &[10, 10])?;
/// let starts: Vec<_> = grid.chunks_in(&[9, 1], &[5, 5])?.map(|c| c.start().to_vec()).collect();
/// assert_eq!(starts, [[90, 10], [90, 20]]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Chunks<'a> {
    grid: &'a Grid,
    numbers: Dims<Range<i64>>,
    left: Range<i64>,
}

impl<'a> Chunks<'a> {
    pub(super) fn new(grid: &'a Grid, numbers: Dims<Range<i64>>) -> Self {
        let mut chunks = Self { grid, numbers, left: 0..0 };
        chunks.left.end = chunks.total().unwrap_or(i64::MAX);
        chunks
    }

    /// The number of chunks in the box, unless it overflows.
    pub(crate) fn total(&self) -> Option<i64> {
        super::product(self.numbers.iter().map(|range| range.end - range.start))
    }

    /// Visits each axis of the chunk that is number `number` in the box, from the last to the first.
    #[inline]
    fn visit(&self, mut number: i64, mut visit: impl FnMut(usize, AxisChunk)) {
        for (a, (axis, range)) in self.grid.axes().iter().zip(&self.numbers).enumerate().rev() {
            let count = range.end - range.start;
            visit(a, axis.known_chunk(range.start + number % count));
            number /= count;
        }
    }

    /// Checks that the box has the chunks `first .. first + count`, and says how many values they have.
    pub(crate) fn check_batch(&self, first: i64, count: usize) -> Result<usize> {
        check::batch("chunk of the box", first, count, 0..self.total().unwrap_or(i64::MAX))?;
        Ok(count.saturating_mul(self.grid.rank()))
    }

    /// Fills `out` with the `value` on each axis of the chunks from `first` on.
    pub(crate) fn write<S: Slot>(
        &self,
        first: i64,
        out: &mut [S],
        value: impl Fn(AxisChunk) -> i64,
    ) {
        for (out, i) in out.chunks_exact_mut(self.grid.rank().max(1)).zip(0..) {
            self.visit(first + i, |axis, chunk| out[axis] = S::of(value(chunk)));
        }
    }
}

impl Iterator for Chunks<'_> {
    type Item = ChunkSpec;

    fn next(&mut self) -> Option<ChunkSpec> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<ChunkSpec> {
        let (number, mut spec) = (self.left.nth(skipped)?, ChunkSpec::new(self.grid.rank()));
        self.visit(number, |axis, chunk| spec.set(axis, chunk));
        Some(spec)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

//! From a coordinate to its chunk, and from a chunk to where it lies, on one axis.

use super::axis::{Axis, AxisChunk, Edges};
use crate::check;
use crate::error::Result;
use crate::kernel::divide::{Divisor, SMALL};
use crate::kernel::memory::write::Slot;
use crate::kernel::{BLOCK, blocks, memory};

impl Axis {
    /// The chunk that holds `coordinate`, or `OutOfBounds`.
    pub fn chunk_of(&self, coordinate: i64) -> Result<i64> {
        check::within("coordinate", coordinate, self.coordinates()).map(|x| self.find(x))
    }

    /// [`Axis::chunk_of`] for a batch.
    pub fn chunks_of(&self, coordinates: &[i64]) -> Result<Vec<i64>> {
        let mut chunks = memory::filled(coordinates.len(), 0)?;
        self.write_chunks_of(coordinates, &mut chunks)?;
        Ok(chunks)
    }

    pub(crate) fn write_chunks_of<S: Slot>(&self, points: &[i64], out: &mut [S]) -> Result<()> {
        for &coordinate in points {
            check::within("coordinate", coordinate, self.coordinates())?;
        }
        let mut distances = [0; BLOCK];
        for block in blocks(points.len()) {
            let distances = &mut distances[..block.len()];
            distances
                .iter_mut()
                .zip(&points[block.clone()])
                .for_each(|(d, x)| *d = x - self.origin);
            self.split_all(distances, self.extent - 1, out[block].iter_mut(), |out, chunk, _| {
                *out = S::of(self.first_chunk + chunk);
            });
        }
        Ok(())
    }

    /// Where a chunk lies, or `OutOfBounds` for a number that has no edge.
    pub fn chunk(&self, number: i64) -> Result<AxisChunk> {
        check::within("chunk", number, self.edge_numbers()).map(|number| self.known_chunk(number))
    }

    /// The chunk that holds a coordinate of the axis.
    #[inline(always)]
    pub(crate) fn find(&self, coordinate: i64) -> i64 {
        self.first_chunk + self.split(coordinate - self.origin).0
    }

    /// Splits a distance from the origin into a number of whole chunks and a local coordinate.
    #[inline(always)]
    pub(crate) fn split(&self, distance: i64) -> (i64, i64) {
        match &self.edges {
            Edges::Fixed(size) => size.divide(distance),
            Edges::Zero => (0, 0),
            Edges::Varying(list) => list.split(distance),
        }
    }

    /// The chunk size, if [`Divisor::divide_small`] splits every distance up to `highest`.
    #[inline(always)]
    pub(crate) fn small_size(&self, highest: i64) -> Option<Divisor> {
        let Edges::Fixed(size) = self.edges else { return None };
        (highest.max(size.get()) < SMALL).then_some(size)
    }

    /// Hands `store` the [`Self::split`] of each of at most [`BLOCK`] distances, with its place
    /// from `places`. No distance is above `highest`, and they may be overwritten.
    #[inline(always)]
    pub(crate) fn split_all<P>(
        &self,
        distances: &mut [i64],
        highest: i64,
        places: impl Iterator<Item = P>,
        mut store: impl FnMut(P, i64, i64),
    ) {
        if let Some(size) = self.small_size(highest) {
            for (place, &distance) in places.zip(&*distances) {
                let (chunk, local) = size.divide_small(distance);
                store(place, chunk, local);
            }
            return;
        }
        match self.edges {
            Edges::Fixed(size) => {
                for (place, &distance) in places.zip(&*distances) {
                    let (chunk, local) = size.divide(distance);
                    store(place, chunk, local);
                }
            }
            Edges::Zero => {}
            Edges::Varying(ref list) => {
                let mut chunks = [0; BLOCK];
                list.split_all(distances, &mut chunks);
                for ((place, &chunk), &local) in places.zip(&chunks).zip(&*distances) {
                    store(place, chunk, local);
                }
            }
        }
    }

    /// [`Axis::chunk`] for a number that is known to be valid.
    #[inline(always)]
    pub(crate) fn known_chunk(&self, number: i64) -> AxisChunk {
        let before = number - self.first_chunk;
        let (start, codec_size) = match &self.edges {
            Edges::Fixed(size) => (before * size.get(), size.get()),
            Edges::Zero => (0, 0),
            Edges::Varying(list) => list.chunk(before),
        };
        let data_size = codec_size.min(self.extent - start).max(0);
        AxisChunk { number, start: self.origin + start, data_size, codec_size }
    }
}

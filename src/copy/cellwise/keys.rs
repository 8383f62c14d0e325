//! A cell's *key* has its chunk's number in the high bits, and its place there in the low ones. Where
//! all chunks have one shape, it is a sum with a term for each axis. It has 32 bits, so that many fit
//! a vector.

use super::BATCH;
use crate::copy::chunk_strides;
use crate::grid::Grid;
use crate::kernel::PerAxis;
use crate::kernel::arch::vectorized;
use crate::kernel::divide::{Divisor, SMALL, bits_below};
use crate::transform::{Distances, Map, MapReader, Transform};

/// The terms of one axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub edge: Divisor,
    /// What each coordinate adds.
    pub cell_step: u32,
    /// And what each chunk adds to that, wrapping.
    chunk_step: u32,
}

impl Terms {
    /// Those of each axis, and the number of low bits. `None` unless all chunks have one shape, and the
    /// keys fit.
    pub fn of_grid(grid: &Grid, order: &[usize]) -> Option<(Vec<Self>, u32)> {
        let (axes, mut strides) = (grid.axes(), PerAxis::new());
        axes.iter()
            .all(|axis| axis.fixed_size().is_some() && axis.extent() < SMALL)
            .then_some(())?;
        let edge = |axis: usize| axes[axis].fixed_size().unwrap_or(1);
        let cells = chunk_strides(order, 1, edge, &mut strides).ok()? as i64;
        let (mut chunks, bits) = (grid.chunk_count().ok()?, bits_below(cells));
        (chunks > 0 && cells < SMALL && bits + bits_below(chunks) <= u32::BITS).then_some(())?;
        let terms = strides.iter().enumerate().map(|(axis, &stride)| {
            chunks /= axes[axis].chunk_count();
            let chunk_step = ((chunks << bits) - edge(axis) * stride) as u32;
            Self { edge: Divisor::new(edge(axis)), cell_step: stride as u32, chunk_step }
        });
        Some((terms.collect(), bits))
    }

    /// The term of a coordinate that lies on the axis.
    #[inline(always)]
    pub fn of(self, coordinate: u32) -> u32 {
        let chunks = self.edge.divide_narrow(coordinate).0.wrapping_mul(self.chunk_step);
        chunks.wrapping_add(coordinate.wrapping_mul(self.cell_step))
    }

    /// Adds to each key the term of its value plus `bias`.
    #[inline(never)]
    pub fn add<T: Copy + Into<i64>>(self, values: &[T], bias: i64, keys: &mut [u32]) {
        vectorized(
            #[inline(always)]
            move || {
                for (key, &value) in keys.iter_mut().zip(values) {
                    *key += self.of((bias as u32).wrapping_add(value.into() as u32));
                }
            },
        );
    }
}

/// Works out the keys of a box of the request, or their terms from some of the storage axes.
pub(super) struct KeyReader<'a>(Vec<(MapReader<'a>, Terms)>);

impl<'a> KeyReader<'a> {
    /// `shape` is the domain's with some extents cut to 1. `takes` chooses among the storage axes.
    #[inline(never)]
    pub fn new(
        transform: &'a Transform,
        shape: &[i64],
        terms: &[Terms],
        takes: &dyn Fn(&Map) -> bool,
    ) -> Self {
        let mut readers = Vec::new();
        for (map, &terms) in transform.maps().iter().zip(terms).filter(|(map, _)| takes(map)) {
            readers.push((map.reader(transform.domain(), shape, 0), terms));
        }
        Self(readers)
    }

    /// Those of the cells from `first` on, at most a batch of them.
    #[inline(never)]
    pub fn read(&self, first: usize, keys: &mut [u32]) {
        keys.fill(0);
        for (reader, terms) in &self.0 {
            if let Some((Distances::Short(values), bias)) = reader.distances() {
                terms.add(&values[first..][..keys.len()], bias, keys);
            } else {
                let coordinates = &mut [0; BATCH][..keys.len()];
                reader.read(first, coordinates);
                terms.add(coordinates, 0, keys);
            }
        }
    }
}

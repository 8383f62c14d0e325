//! One level of shards: its inner chunks and its index.

use super::index::{IndexFormat, ShardIndex};
use crate::check;
use crate::error::{Result, error};
use crate::grid::Grid;
use crate::kernel::Dims;

#[derive(Debug)]
pub(crate) struct Level {
    /// By storage axis.
    pub inner_shape: Dims<i64>,
    /// The inner chunks of all the shards, which is regular since their shape divides every shard's.
    pub inner_grid: Grid,
    /// The storage axes from slowest to fastest in the numbering of slots.
    pub slot_order: Dims<usize>,
    format: IndexFormat,
}

impl Level {
    /// `encoded` is the codec's `chunk_shape`, whose axes are the storage axes in `order`. It is
    /// checked against every shape that a shard of `outer` can have.
    pub(super) fn new(
        encoded: &[i64],
        order: &[usize],
        outer: &Grid,
        format: IndexFormat,
    ) -> Result<Self> {
        check::same_rank("the shard's chunk_shape", encoded.len(), outer.rank())?;
        let mut inner_shape = Dims::from_slice(encoded);
        for (&axis, &inner) in order.iter().zip(encoded) {
            let divides = |outer: i64| match inner > 0 && outer % inner == 0 {
                true => Ok(()),
                false => Err(error!(
                    Parse,
                    "the inner chunk size {inner} does not divide the shard's {outer}"
                )
                .on_axis(axis)),
            };
            let outer = &outer.axes()[axis];
            divides(outer.edge_range().0)?;
            outer.edge_runs().try_for_each(|(edge, _)| divides(edge))?;
            inner_shape[axis] = inner;
        }
        let inner_grid = Grid::regular(&outer.shape(), &inner_shape)?;
        Ok(Self { inner_shape, inner_grid, slot_order: order.into(), format })
    }

    /// The index of a shard that has this codec size on each storage axis.
    pub fn index(&self, codec_size: impl Fn(usize) -> i64) -> Result<ShardIndex> {
        let along = |axis: usize| self.inner_grid.axes()[axis].split(codec_size(axis)).0;
        ShardIndex::new(&self.format, &self.slot_order, along)
            .ok_or_else(|| error!(Overflow, "the shard index's size does not fit int64"))
    }
}

//! Plain arrays: those whose objects are uncompressed chunks of one shape. A read of one can cost
//! less than a microsecond, so the arithmetic of its addresses is prepared with the layout.

use super::codecs::Chain;
use crate::grid::Grid;
use crate::kernel::divide::Divisor;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainAxis {
    pub extent: i64,
    pub chunk_size: Divisor,
    /// The items from a cell to the next in a chunk.
    pub cell_stride: i64,
    /// What the next chunk adds to a chunk's number in C order.
    pub chunk_stride: Divisor,
}

/// `None` unless the array is plain and has cells, and its chunks can be numbered.
pub(super) fn axes(grid: &Grid, chain: &Chain) -> Option<Vec<PlainAxis>> {
    if chain.level_count > 0 || !chain.host[0].is_empty() || chain.check_codecs().is_err() {
        return None;
    }
    let (mut axes, mut chunks, mut cells) = (Vec::with_capacity(grid.rank()), 1i64, 1i64);
    for axis in grid.axes().iter().rev() {
        let chunk_size = Divisor::new(axis.fixed_size().filter(|_| axis.extent() > 0)?);
        let chunk_stride = Divisor::new(chunks);
        axes.push(PlainAxis { extent: axis.extent(), chunk_size, cell_stride: 0, chunk_stride });
        chunks = chunks.checked_mul(axis.chunk_count())?;
    }
    axes.reverse();
    for &axis in chain.order.iter().rev() {
        axes[axis].cell_stride = cells;
        cells = cells.checked_mul(axes[axis].chunk_size.get())?;
    }
    Some(axes)
}

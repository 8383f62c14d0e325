//! Where one cell is stored.

use super::Layout;
use crate::check;
use crate::error::Result;

/// Where one cell is stored. Nothing about it uses the heap.
///
/// ```
/// let layout = zarrplan::Layout::from_json(
///     r#"{"zarr_format": 2, "shape": [4, 72], "chunks": [2, 3], "order": "F"}"#,
/// )?;
/// let location = layout.locate(&[2, 71])?;
/// assert_eq!(location.write_key(&mut [0; 64])?, "1.23");
/// assert_eq!((location.slots().len(), location.place()), (0, 4));
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    layout: &'a Layout,
    cell: &'a [i64],
}

impl Layout {
    /// Finds a cell, or `OutOfBounds`. It is `Unsupported` where [`Layout::chunk_order`] is, and
    /// `Overflow` if a chunk's cells or a shard's slots cannot be numbered.
    #[inline]
    pub fn locate<'a>(&'a self, cell: &'a [i64]) -> Result<Location<'a>> {
        check::same_rank("the cell", cell.len(), self.grid().rank())?;
        for (a, (axis, &coordinate)) in self.grid().axes().iter().zip(cell).enumerate() {
            check::within("coordinate", coordinate, axis.coordinates())
                .map_err(|error| error.on_axis(a))?;
        }
        self.0.chain.check_addressing()?;
        self.0.chain.largest_chunk.clone()?;
        Ok(Location { layout: self, cell })
    }
}

impl Location<'_> {
    /// The chunk of the stored object, by axis.
    #[inline]
    pub fn chunk(&self) -> impl ExactSizeIterator<Item = i64> + Clone {
        self.layout.grid().axes().iter().zip(self.cell).map(|(axis, &cell)| axis.find(cell))
    }

    /// The key of the stored object, as [`Layout::write_chunk_key`] writes it.
    pub fn write_key<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b str> {
        self.layout.key_of(self.chunk()).write(buffer)
    }

    /// The slot in the shard index of each level, from the outermost.
    #[inline]
    pub fn slots(&self) -> impl ExactSizeIterator<Item = i64> + Clone {
        self.layout.levels().iter().enumerate().map(|(number, level)| {
            level.slot_order.iter().fold(0, |slot, &axis| {
                let (local, size) = self.within(number, axis);
                let inner = &level.inner_grid.axes()[axis];
                slot * inner.split(size).0 + inner.split(local).0
            })
        })
    }

    /// The place in the decoded innermost chunk, counted in items.
    #[inline]
    pub fn place(&self) -> i64 {
        self.layout.order().iter().fold(0, |place, &axis| {
            let (local, size) = self.within(self.layout.shard_levels(), axis);
            place * size + local
        })
    }

    /// The coordinate in the chunk of a level, and that chunk's codec size.
    #[inline(always)]
    fn within(&self, level: usize, axis: usize) -> (i64, i64) {
        let (cell, axis) = (self.cell[axis], &self.layout.grid_at(level).axes()[axis]);
        let chunk = axis.known_chunk(axis.find(cell));
        (cell - chunk.start, chunk.codec_size)
    }
}

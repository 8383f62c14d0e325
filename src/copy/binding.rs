//! A partition tied to an item size and request strides: all that a copy knows before its row.

use super::PerAxis;
use super::nest::{List, Loop, Nest};
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::kernel::Dims;
use crate::kernel::walk::Walk;
use crate::partition::{Body, Partition};

#[derive(Debug)]
pub(super) struct Binding {
    pub partition: Partition,
    pub item_size: i64,
    /// From each table's request positions to byte offsets.
    pub walks: Vec<Walk>,
    /// The extent and stride of each request axis that no table reads.
    unread: Vec<(i64, i64)>,
    /// Whether every request cell is at one address.
    pub is_broadcast: bool,
}

/// A row's chunk, and its row in each table from the last to the first.
#[derive(Default)]
pub(super) struct Place {
    pub chunk: PerAxis<AxisChunk>,
    table_rows: PerAxis<i64>,
}

impl Binding {
    /// The request's offsets under `strides`, which are in bytes, fit `isize`.
    pub fn new(partition: &Partition, item_size: i64, strides: &[i64]) -> Self {
        let shape = partition.domain().shape();
        let walks = partition.tables().iter().map(|table| {
            let strides: Dims<i64> = table.request_axes().map(|axis| strides[axis]).collect();
            Walk::new(table.request_shape(), &strides)
        });
        Self {
            partition: partition.clone(),
            item_size,
            walks: walks.collect(),
            unread: partition.unread_axes().map(|axis| (shape[axis], strides[axis])).collect(),
            is_broadcast: shape.iter().zip(strides).all(|(&n, &stride)| n == 1 || stride == 0),
        }
    }

    #[inline(always)]
    pub fn locate(&self, row: i64, place: &mut Place) -> Result<()> {
        let unset = AxisChunk { number: 0, start: 0, data_size: 0, codec_size: 0 };
        (0..self.partition.storage_rank()).for_each(|_| place.chunk.push(unset));
        for (table, row) in self.partition.table_rows(row)? {
            place.table_rows.push(row);
            for (lane, axis) in table.storage_axes().enumerate() {
                place.chunk[axis] = table.chunk(row, lane);
            }
        }
        Ok(())
    }

    /// Adds the row's loops. The chunk's data shape under `chunk_strides` fits `isize`.
    #[inline(always)]
    pub fn add_loops<'a>(&'a self, place: &Place, chunk_strides: &'a [i64], nest: &mut Nest<'a>) {
        let tables = self.partition.tables().iter().zip(&self.walks);
        for ((table, walk), &row) in tables.zip(place.table_rows.iter().rev()) {
            match &table.body {
                Body::Strided(strided) => {
                    let axis = table.header.group.storage.first();
                    let cells = strided.cells_in(place.chunk[axis]);
                    let request = walk.line_stride();
                    nest.shift((
                        cells.first_cell * chunk_strides[axis],
                        cells.first_position * request,
                    ));
                    if cells.count > 1 {
                        nest.add(Loop::even(
                            cells.count,
                            cells.stride * chunk_strides[axis],
                            request,
                        ));
                    }
                }
                Body::Index(index) => {
                    let range = index.entries_of(row as usize);
                    let axes = table.header.group.storage;
                    let list =
                        List { entries: &index.rows.entries, first: range.start, axes, walk };
                    nest.add_list(list, range.len(), chunk_strides);
                }
            }
        }
        for &(extent, stride) in self.unread.iter().filter(|(extent, _)| *extent > 1) {
            nest.add(Loop::even(extent, 0, stride));
        }
    }
}

//! Partitioning one row again, as a shard is. The cost follows that row's entries alone.

use std::ops::Range;

use super::entries::Entries;
use super::grouping::{self, Points};
use super::strided::StridedTable;
use super::{Body, IndexTable, Partition, Table};
use crate::check;
use crate::error::{Result, error};
use crate::grid::Axis;

impl Partition {
    /// One row's cells, partitioned by a regular grid of `chunk_shape`.
    ///
    /// The result has the same kinds of table. Its coordinates and chunk numbers count from the
    /// row's chunk, and its request positions are those of `self`. A shape that does not divide the
    /// row's codec shape is `InvalidArgument`.
    pub fn subdivide(&self, row: i64, chunk_shape: &[i64]) -> Result<Self> {
        check::same_rank("the inner chunk shape", chunk_shape.len(), self.storage_rank)?;
        let outer = self.chunk_spec(row)?;
        for (axis, (&inner, &extent)) in chunk_shape.iter().zip(outer.codec_shape()).enumerate() {
            if inner <= 0 || extent % inner != 0 {
                let error =
                    error!(InvalidArgument, "the inner size {inner} does not divide {extent}");
                return Err(error.on_axis(axis));
            }
        }
        let inner_axis = |axis: usize| Axis::fixed(chunk_shape[axis], outer.data_shape()[axis]);
        let mut tables = Vec::with_capacity(self.tables.len());
        for (table, row) in self.table_rows(row)? {
            let body = match &table.body {
                Body::Strided(strided) => {
                    let axis = inner_axis(table.header.group.storage.first())?;
                    Body::Strided(StridedTable::new(&axis, strided.cells_in(strided.chunk(row))))
                }
                Body::Index(index) => {
                    let axes = table.storage_axes().map(inner_axis).collect::<Result<_>>()?;
                    Body::Index(Box::new(regroup(index, row as usize, axes)?))
                }
            };
            tables.push(Table::new(table.header.counted_from(outer.start())?, body));
        }
        Ok(Self::new(tables.into_iter().rev().collect(), self.domain.clone(), self.storage_rank))
    }
}

fn regroup(table: &IndexTable, row: usize, axes: Vec<Axis>) -> Result<IndexTable> {
    let points =
        RowPoints { entries: &table.rows.entries, range: table.entries_of(row), axes: &axes };
    let mut rows = grouping::group(&points, &axes)?;
    rows.entries.renumber(|point| points.entries.position(points.range.start + point))?;
    Ok(IndexTable::new(axes, rows, table.diagonals.clone()))
}

/// The entries of one row, by their coordinates in its chunk.
struct RowPoints<'a> {
    entries: &'a Entries,
    range: Range<usize>,
    axes: &'a [Axis],
}

impl Points for RowPoints<'_> {
    fn length(&self) -> usize {
        self.range.len()
    }

    fn bounds(&self, lane: usize) -> (i64, i64) {
        (0, self.axes[lane].extent() - 1)
    }

    fn read(&self, lane: usize, start: usize, out: &mut [i64]) {
        let start = self.range.start + start;
        self.entries.read_locals(lane, start, out.iter_mut(), |out, local| *out = local);
    }

    fn gather(&self, lane: usize, points: &mut [i64]) {
        for point in points {
            *point = self.entries.local(self.range.start + *point as usize, lane);
        }
    }
}

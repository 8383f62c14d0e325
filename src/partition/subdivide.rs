//! Partitioning one row again, as a shard is. The cost follows that row's entries alone.

use std::sync::Arc;

use super::Partition;
use super::tables::index::Axes;
use super::tables::regroup::{regroup, regroup_once};
use super::tables::strided::StridedTable;
use super::tables::table::{Body, Product, Table, table_rows};
use crate::check;
use crate::error::{Result, error};
use crate::grid::Axis;
use crate::kernel::{Dims, zeros};

impl Partition {
    /// One row's cells, partitioned by a regular grid of `chunk_shape`.
    ///
    /// The result has the same kinds of table. Its coordinates and chunk numbers count from the
    /// row's chunk, and its request positions are those of `self`. A shape that does not divide the
    /// row's codec shape is `InvalidArgument`.
    pub fn subdivide(&self, row: i64, chunk_shape: &[i64]) -> Result<Self> {
        check::same_rank("the inner chunk shape", chunk_shape.len(), self.storage_rank)?;
        let outer = self.chunk_spec(row)?;
        let mut axes = Dims::new();
        for (axis, (&inner, &extent)) in chunk_shape.iter().zip(outer.codec_shape()).enumerate() {
            if inner <= 0 || extent % inner != 0 {
                let error =
                    error!(InvalidArgument, "the inner size {inner} does not divide {extent}");
                return Err(error.on_axis(axis));
            }
            axes.push(Axis::fixed(inner, outer.data_shape()[axis])?);
        }
        self.subdivide_by(row, &axes)
    }

    /// [`Self::subdivide`] by any axes that start at 0 and have the row's data shape.
    pub(crate) fn subdivide_by(&self, number: i64, axes: &[Axis]) -> Result<Self> {
        let (row, mut start) = (self.row(number)?, zeros(self.storage_rank));
        row.for_each_chunk(|axis, chunk| {
            debug_assert_eq!(axes[axis].coordinates(), 0..chunk.data_size);
            start[axis] = chunk.start;
        });
        let tables =
            Subdivider { partition: self, start: &start, axes }.tables(&self.tables, number)?;
        let mut inner = Self::from_tables(tables, self.domain.clone(), self.storage_rank);
        inner.parent = Some((Arc::downgrade(&self.tables), number));
        Ok(inner)
    }

    /// Whether this was made by subdividing that row.
    pub(crate) fn subdivides(&self, outer: &Self, row: i64) -> bool {
        let is_parent = |(tables, number): &(_, i64)| {
            std::sync::Weak::ptr_eq(tables, &Arc::downgrade(&outer.tables)) && *number == row
        };
        // Partitions without tables may share that allocation.
        self.parent.as_ref().is_some_and(is_parent) && self.domain == outer.domain
    }
}

/// The axes by which a row of a partition is subdivided, and where its chunk starts.
struct Subdivider<'a> {
    partition: &'a Partition,
    start: &'a [i64],
    axes: &'a [Axis],
}

impl Subdivider<'_> {
    fn tables(&self, tables: &[Table], number: i64) -> Result<Arc<[Table]>> {
        let cut = |table: &Table, row| -> Result<Table> {
            Ok(Table::new(table.header.counted_from(self.start), self.body(table, row)?))
        };
        if let [only] = tables {
            return Ok(Arc::new([cut(only, number)?]));
        }
        let mut inner = Vec::with_capacity(tables.len());
        for (table, row) in table_rows(tables.iter().rev(), number) {
            inner.push(cut(table, row)?);
        }
        Ok(inner.into_iter().rev().collect())
    }

    fn body(&self, table: &Table, row: i64) -> Result<Body> {
        let storage = table.header.group.storage;
        Ok(match &table.body {
            Body::Strided(strided) => {
                let cells = strided.cells_in(strided.chunk(row));
                let mut inner = StridedTable::new(&self.axes[storage.first()], cells);
                inner.list_later_cuts()?;
                Body::Strided(inner)
            }
            Body::Index(index) => {
                let axes: Axes = storage.iter().map(|axis| self.axes[axis].clone()).collect();
                // A diagonal has too many rows to keep a place for each, and they cost little.
                let is_shared = self.partition.addressable_rows() > table.row_count()
                    && index.form.diagonal().is_none();
                let subdivide = if is_shared { regroup_once } else { regroup };
                Body::Index(subdivide(index, row as usize, axes)?)
            }
            Body::Product(product) => {
                let factors = self.tables(&product.factors, row)?;
                Body::Product(Arc::new(Product::subdivided(
                    product, table, row, self.axes, factors,
                )))
            }
        })
    }
}

//! Partitioning one row again, as a shard is. The cost follows that row's entries alone.

use std::ops::Range;
use std::sync::Arc;

use super::entries::Entries;
use super::grouping::{self, Points};
use super::index::{Axes, Form, Grouped, IndexTable};
use super::mask::MaskRows;
use super::product::Product;
use super::row::table_rows;
use super::strided::StridedTable;
use super::table::Body;
use super::{Partition, Table};
use crate::check;
use crate::error::{Result, error};
use crate::grid::Axis;
use crate::kernel::arch::vectorized;
use crate::kernel::memory::once::Once;
use crate::kernel::memory::write;
use crate::kernel::sort::group::position;
use crate::kernel::{Dims, zeros};

/// A row of an index table, grouped again.
#[derive(Debug)]
pub(super) struct Subdivision {
    axes: Axes,
    table: Arc<IndexTable>,
}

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
        let tables = Cut { partition: self, start: &start, axes }.tables(&self.tables, number)?;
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
struct Cut<'a> {
    partition: &'a Partition,
    start: &'a [i64],
    axes: &'a [Axis],
}

impl Cut<'_> {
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
                inner.find_stretches()?;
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

/// A table's row is part of many shards where another table has many rows.
fn regroup_once(table: &IndexTable, row: usize, axes: Axes) -> Result<Arc<IndexTable>> {
    let rows = table.row_count();
    let slots = || write::collect((0..rows).map(|_| Once::default()));
    let build =
        || Ok(Subdivision { table: regroup(table, row, axes.clone())?, axes: axes.clone() });
    let size = (table.cell_count() / rows as i64).try_into().unwrap_or(usize::MAX);
    let first = table.subdivisions.get_or_build(rows, slots)?[row].get_or_build(size, build)?;
    if first.axes == axes { Ok(first.table.clone()) } else { regroup(table, row, axes) }
}

pub(super) fn regroup(table: &IndexTable, row: usize, axes: Axes) -> Result<Arc<IndexTable>> {
    let in_same_form = match &table.form {
        Form::Listed(_) => None,
        Form::Spans(spans) => Some(spans.regroup(row, &axes)?.into_form(Form::Spans)),
        Form::Mask(mask) => {
            let cells = mask.row(table.chunks_of(row));
            MaskRows::of_box(&cells, cells.count(), &axes)?.map(|rows| rows.into_form(Form::Mask))
        }
    };
    let grouped = in_same_form.map_or_else(|| regroup_entries(table, row, &axes), Ok)?;
    Ok(Arc::new(IndexTable::new(axes, grouped, table.flat_lanes.clone())))
}

fn regroup_entries(table: &IndexTable, row: usize, axes: &[Axis]) -> Result<Grouped<Form>> {
    let entries = table.entries_of(row)?;
    let (entries, range) = entries.get();
    let first = range.start;
    let mut grouped = grouping::group(&RowPoints { entries, range, axes }, axes)?;
    match entries {
        // A loop of its own is twice as fast.
        Entries::Packed { words, .. } => {
            let words = &words[first..];
            grouped.cells.entries.renumber(move |point| position(words[point]).into())?;
        }
        _ => grouped.cells.entries.renumber(|point| entries.position(first + point))?,
    }
    Ok(grouped.into_form(Form::Listed))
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
        vectorized(
            #[inline(always)]
            || self.entries.read_locals(lane, start, out.iter_mut(), |out, local| *out = local),
        );
    }

    fn gather(&self, lane: usize, points: &mut [i64]) {
        for point in points {
            *point = self.entries.local(self.range.start + *point as usize, lane);
        }
    }
}

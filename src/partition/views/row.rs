//! The one view of a row, through which everything outside the tables reads it.
//!
//! A row is the product of its *parts*, which are one row of each table. However a table keeps its cells,
//! a part gives them in request order, in the shapes of `tables/cells.rs`. Nothing here allocates.

use std::ops::ControlFlow;

use crate::check;
use crate::error::Result;
use crate::grid::{AxisChunk, ChunkSpec};
use crate::kernel::memory::write;
use crate::partition::Partition;
use crate::partition::tables::cells::{Block, LaneStrides, Spacing, Span, VisitBlock, VisitWords};
use crate::partition::tables::entries::Entries;
use crate::partition::tables::index::{Form, IndexTable};
use crate::partition::tables::listed::Listed;
use crate::partition::tables::strided::StridedTable;
use crate::partition::tables::table::{Body, Table, factors, table_rows};
use crate::transform::Group;

/// A row that exists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub(crate) partition: &'a Partition,
    pub(crate) number: i64,
}

/// A row of a table that is not a product.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableRow<'a> {
    pub(crate) table: &'a Table,
    pub(crate) row: i64,
}

impl Partition {
    /// A row, or `OutOfBounds`.
    #[inline(always)]
    pub(crate) fn row(&self, number: i64) -> Result<Row<'_>> {
        check::within("row", number, 0..self.addressable_rows())?;
        Ok(Row { partition: self, number })
    }

    /// The chunk of a row, or `OutOfBounds`.
    pub fn chunk_spec(&self, row: i64) -> Result<ChunkSpec> {
        let mut spec = ChunkSpec::new(self.storage_rank);
        self.row(row)?.for_each_chunk(|axis, chunk| spec.set(axis, chunk));
        Ok(spec)
    }
}

#[inline(always)]
pub(crate) fn parts_of(
    tables: &[Table],
    number: i64,
) -> impl Iterator<Item = TableRow<'_>> + Clone {
    table_rows(factors(tables), number).map(|(table, row)| TableRow { table, row })
}

/// The body of a table that is not a product.
pub(crate) enum Factor<'a> {
    Strided(&'a StridedTable),
    Index(&'a IndexTable),
}

impl<'a> Row<'a> {
    /// The row of each table, from the last table to the first.
    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = TableRow<'a>> + Clone {
        parts_of(&self.partition.tables, self.number)
    }

    /// Hands `visit` each storage axis with its chunk, in any order.
    #[inline(always)]
    pub fn for_each_chunk(self, mut visit: impl FnMut(usize, AxisChunk)) {
        self.parts().for_each(|part| part.for_each_chunk(&mut visit));
    }

    /// [`Self::for_each_chunk`] with only the chunk's numbers.
    #[inline(always)]
    pub fn for_each_chunk_number(self, mut visit: impl FnMut(usize, i64)) {
        for TableRow { table, row } in self.parts() {
            for (lane, axis) in table.storage_axes().enumerate() {
                visit(axis, table.chunk_number(row, lane));
            }
        }
    }

    /// The request axes that no part reads, with their extents above 1. Each repeats the same cells.
    #[inline(always)]
    pub fn repeats(self) -> impl Iterator<Item = (usize, i64)> {
        let Partition { repeated, domain, .. } = self.partition;
        repeated.iter().map(|axis| (axis, domain.shape()[axis]))
    }
}

impl<'a> TableRow<'a> {
    #[inline(always)]
    pub(crate) fn factor(self) -> Factor<'a> {
        match &self.table.body {
            Body::Strided(table) => Factor::Strided(table),
            Body::Index(table) => Factor::Index(table),
            Body::Product(_) => unreachable!("a product's parts are those of its factors"),
        }
    }

    /// Its storage axes and its request axes.
    #[inline(always)]
    pub fn axes(self) -> Group {
        self.table.header.group
    }

    /// Its request axes with their extents, over which its positions count in C order.
    #[inline]
    pub fn request_axes(self) -> impl DoubleEndedIterator<Item = (usize, i64)> {
        let lists = self.table.lists();
        lists.request_axes.iter().zip(lists.request_shape).map(|(&axis, &n)| (axis as usize, n))
    }

    /// Hands `visit` each of its storage axes with its chunk.
    #[inline(always)]
    pub fn for_each_chunk(self, mut visit: impl FnMut(usize, AxisChunk)) {
        let axes = self.axes().storage;
        match self.factor() {
            Factor::Strided(table) => visit(axes.first(), table.chunk(self.row)),
            Factor::Index(table) => {
                let lanes = axes.iter().enumerate();
                lanes.for_each(|(lane, axis)| visit(axis, table.chunk(self.row as usize, lane)));
            }
        }
    }

    #[inline(always)]
    pub(crate) fn strides(self, by_axis: &[i64]) -> LaneStrides<'_> {
        LaneStrides { by_axis, axes: self.axes().storage }
    }

    /// The number of cells. It may take a walk over spans or bits.
    pub(crate) fn count(self) -> i64 {
        match self.factor() {
            Factor::Strided(table) => table.cells_in(table.chunk(self.row)).count,
            Factor::Index(table) => table.count(self.row as usize),
        }
    }

    /// Its cells, if they are known to be one span. Here and below, strides are by storage axis.
    #[inline(always)]
    pub fn only_span(self, strides: &[i64]) -> Option<Span> {
        match self.factor() {
            Factor::Strided(table) => {
                let cells = table.cells_in(table.chunk(self.row));
                Some(Span::of(cells, strides[self.axes().storage.first()]))
            }
            Factor::Index(table) => table.only_span(self.row as usize, self.strides(strides)),
        }
    }

    pub fn spacing(self, strides: &[i64]) -> Spacing {
        let (row, lanes) = (self.row as usize, self.strides(strides));
        match self.factor() {
            Factor::Strided(_) => {
                Spacing::Spans { step: lanes.offset(|_| self.table.strides()[0]), are_long: true }
            }
            Factor::Index(table) => match &table.form {
                Form::Listed(_) => Spacing::Listed,
                Form::Spans(spans) => spans.spacing(lanes),
                Form::Mask(mask) => mask.row(table.chunks_of(row)).spacing(lanes),
            },
        }
    }

    /// Hands `visit` the cells at `position` and after it, which is not negative.
    #[inline]
    pub fn for_each_span(
        self,
        strides: &[i64],
        position: i64,
        mut visit: impl FnMut(Span) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (row, lanes) = (self.row as usize, self.strides(strides));
        match self.factor() {
            Factor::Strided(_) => self
                .only_span(strides)
                .and_then(|all| all.from(position))
                .into_iter()
                .try_for_each(visit),
            Factor::Index(table) => match &table.form {
                Form::Listed(listed) => listed.spans(row, lanes, position).try_for_each(visit),
                Form::Spans(spans) => spans.spans(row, lanes, position).try_for_each(visit),
                Form::Mask(mask) => {
                    mask.row(table.chunks_of(row)).for_each_span(lanes, position, &mut visit)
                }
            },
        }
    }

    /// The lowest and the highest offset, if they are those of the first and the last cell, as for a
    /// sorted list and most masks. Strides are not negative.
    pub fn rising_offsets(self, strides: &[i64]) -> Option<(i64, i64)> {
        let Factor::Index(table) = self.factor() else { return None };
        let (row, strides) = (self.row as usize, self.strides(strides));
        match &table.form {
            Form::Mask(mask) => mask.row(table.chunks_of(row)).rising_offsets(strides),
            Form::Listed(listed @ Listed { entries: Entries::Sorted(_), .. }) => {
                let (entries, offset) =
                    (listed.entries_of(row), |i| listed.cell(i, strides).offset);
                Some((offset(entries.start), offset(entries.end - 1)))
            }
            _ => None,
        }
    }

    /// Hands `visit` the cells of a part whose spacing is [`Spacing::Words`].
    pub fn for_each_words(self, strides: &[i64], visit: &mut VisitWords) {
        if let Factor::Index(table) = self.factor()
            && let Form::Mask(mask) = &table.form
        {
            let row = mask.row(table.chunks_of(self.row as usize));
            row.for_each_words(self.strides(strides), visit);
        }
    }

    /// Hands `visit` the cells, at most [`BLOCK`] at a time.
    pub fn for_each_block(self, strides: &[i64], visit: &mut VisitBlock) {
        let (mut offsets, mut positions) = (Block::new(), Block::new());
        if let Factor::Index(table) = self.factor()
            && let Form::Listed(listed) = &table.form
        {
            let buffers = [&mut offsets, &mut positions];
            return listed.for_each_block(self.row as usize, self.strides(strides), buffers, visit);
        }
        let _ = self.for_each_span(strides, 0, |mut span| {
            loop {
                let count = span.count.min(offsets.remaining_capacity() as i64);
                let cell = |i| (span.offset + i as i64 * span.step, span.position + i as i64);
                write::append_pairs(&mut offsets, &mut positions, (0..count as usize).map(cell));
                if offsets.is_full() {
                    visit(&mut offsets, &mut positions);
                    offsets.clear();
                    positions.clear();
                }
                let Some(rest) = span.from(span.position + count) else { break };
                span = rest;
            }
            ControlFlow::Continue(())
        });
        if !offsets.is_empty() {
            visit(&mut offsets, &mut positions);
        }
    }
}

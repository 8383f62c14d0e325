//! The one view of a row, through which everything outside the tables reads it.
//!
//! A row is the product of its *parts*, one from each table. However a table keeps its cells, a part
//! gives them in request order, as a position and a *sum*: the cell's coordinates in its chunk, each
//! times a weight. With a chunk's strides as weights, the sum is an offset. Nothing here allocates.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;

use super::index::{Form, IndexTable};
use super::strided::{Progression, StridedTable};
use super::table::Body;
use super::{Partition, Table};
use crate::check::{self, MAX_RANK};
use crate::error::Result;
use crate::grid::{AxisChunk, ChunkSpec};
use crate::kernel::BLOCK;
use crate::kernel::memory::write;
use crate::transform::{AxisSet, Group};

/// A row that exists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub(super) partition: &'a Partition,
    pub(super) number: i64,
}

/// The share that a table, which is not a product, has in a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part<'a> {
    pub(super) table: &'a Table,
    pub(super) row: i64,
}

/// Evenly spaced cells at consecutive positions, at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub sum: i64,
    /// From one sum to the next. It means nothing for a single cell.
    pub step: i64,
    pub position: i64,
    pub count: i64,
}

/// Up to 64 evenly spaced cells, of which the set bits are selected, at consecutive positions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// Of bit 0.
    pub sum: i64,
    /// Of the first set bit.
    pub position: i64,
    pub bits: u64,
}

/// Which way of reading a part costs least. Each has the step between the sums of its neighbours.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spacing {
    Listed,
    Spans { step: i64, are_long: bool },
    Words { step: i64 },
}

/// The sums and the positions of some cells, which the visitor may overwrite.
pub(crate) type VisitBlock<'a> = dyn FnMut(&mut [i64], &mut [i64]) + 'a;

/// The most words that are visited at once. None is empty.
pub(crate) const WORDS: usize = 128;
pub(crate) type VisitWords<'a> = dyn FnMut(&[Word]) + 'a;

/// A weight for each of a table's lanes.
#[derive(Clone, Copy)]
pub(super) struct Weights<'a> {
    by_axis: &'a [i64],
    axes: AxisSet,
}

impl Weights<'_> {
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = i64> {
        self.axes.iter().map(move |axis| self.by_axis[axis])
    }

    /// It wraps, since the step of a single cell may be anything.
    #[inline(always)]
    pub fn sum(self, value: impl Fn(usize) -> i64) -> i64 {
        let mut sum = 0i64;
        for (lane, axis) in self.axes.iter().enumerate() {
            sum = sum.wrapping_add(value(lane).wrapping_mul(self.by_axis[axis]));
        }
        sum
    }
}

/// The weights under which a sum is the coordinate on one storage axis.
pub(super) fn unit(axis: usize) -> [i64; MAX_RANK] {
    std::array::from_fn(|other| (other == axis).into())
}

impl Span {
    #[inline(always)]
    pub fn of(cells: Progression, weight: i64) -> Self {
        Self {
            sum: cells.first_cell * weight,
            step: cells.stride.wrapping_mul(weight),
            position: cells.first_position,
            count: cells.count,
        }
    }

    /// The cells at `position` and after it, if there are any.
    #[inline(always)]
    pub fn from(self, position: i64) -> Option<Self> {
        let skipped = (position - self.position).max(0);
        (skipped < self.count).then(|| Self {
            sum: self.sum + skipped * self.step,
            step: self.step,
            position: self.position + skipped,
            count: self.count - skipped,
        })
    }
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

/// The tables from the last to the first, with each product replaced by its factors.
#[inline(always)]
pub(super) fn factors(mut tables: &[Table]) -> impl Iterator<Item = &Table> + Clone {
    let mut pending: &[Table] = &[];
    std::iter::from_fn(
        #[inline(always)]
        move || {
            if pending.is_empty() {
                let table = tables.split_off_last()?;
                let Body::Product(product) = &table.body else { return Some(table) };
                pending = &product.factors;
            }
            pending.split_off_last()
        },
    )
}

/// The row of each table that makes up row `number` of their product. They come fastest first.
#[inline(always)]
pub(super) fn table_rows<'a>(
    tables: impl Iterator<Item = &'a Table> + Clone,
    number: i64,
) -> impl Iterator<Item = (&'a Table, i64)> + Clone {
    let mut rest = number as u64;
    tables.map(
        #[inline(always)]
        move |table| {
            let (count, row) = (table.row_count() as u64, rest);
            rest = if row < count { 0 } else { row / count };
            (table, (row - rest * count) as i64)
        },
    )
}

#[inline(always)]
pub(super) fn parts_of(tables: &[Table], number: i64) -> impl Iterator<Item = Part<'_>> + Clone {
    table_rows(factors(tables), number).map(|(table, row)| Part { table, row })
}

/// The body of a table that is not a product.
pub(super) enum Factor<'a> {
    Strided(&'a StridedTable),
    Index(&'a IndexTable),
}

impl<'a> Row<'a> {
    /// From the last table to the first.
    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> + Clone {
        parts_of(&self.partition.tables, self.number)
    }

    /// Hands `visit` each storage axis with its chunk, in any order.
    #[inline(always)]
    pub fn for_each_chunk(self, mut visit: impl FnMut(usize, AxisChunk)) {
        self.parts().for_each(|part| part.for_each_chunk(&mut visit));
    }

    /// The request axes that no part reads, with their extents above 1. Each repeats the same cells.
    #[inline(always)]
    pub fn repeats(self) -> impl Iterator<Item = (usize, i64)> {
        let Partition { repeated, domain, .. } = self.partition;
        repeated.iter().map(|axis| (axis, domain.shape()[axis]))
    }
}

impl<'a> Part<'a> {
    #[inline(always)]
    pub(super) fn factor(self) -> Factor<'a> {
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
    pub(super) fn weights(self, by_axis: &[i64]) -> Weights<'_> {
        Weights { by_axis, axes: self.axes().storage }
    }

    /// The number of cells. It may take a walk over spans or bits.
    pub(super) fn count(self) -> i64 {
        match self.factor() {
            Factor::Strided(table) => table.cells_in(table.chunk(self.row)).count,
            Factor::Index(table) => table.count(self.row as usize),
        }
    }

    /// Its cells, if they are known to be one span. Here and below, weights are by storage axis.
    #[inline(always)]
    pub fn only_span(self, weights: &[i64]) -> Option<Span> {
        match self.factor() {
            Factor::Strided(table) => {
                let cells = table.cells_in(table.chunk(self.row));
                Some(Span::of(cells, weights[self.axes().storage.first()]))
            }
            Factor::Index(table) => table.only_span(self.row as usize, self.weights(weights)),
        }
    }

    pub fn spacing(self, weights: &[i64]) -> Spacing {
        let (row, lanes) = (self.row as usize, self.weights(weights));
        match self.factor() {
            Factor::Strided(_) => {
                Spacing::Spans { step: lanes.sum(|_| self.table.strides()[0]), are_long: true }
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
        weights: &[i64],
        position: i64,
        mut visit: impl FnMut(Span) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (row, lanes) = (self.row as usize, self.weights(weights));
        match self.factor() {
            Factor::Strided(_) => self
                .only_span(weights)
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

    /// Its lowest and its highest sum, if it is of a mask that has them at its two ends.
    pub fn rising_sums(self, weights: &[i64]) -> Option<(i64, i64)> {
        let Body::Index(table) = &self.table.body else { return None };
        let Form::Mask(mask) = &table.form else { return None };
        mask.row(table.chunks_of(self.row as usize)).rising_sums(self.weights(weights))
    }

    /// Hands `visit` the cells of a part whose spacing is [`Spacing::Words`].
    pub fn for_each_words(self, weights: &[i64], visit: &mut VisitWords) {
        if let Factor::Index(table) = self.factor()
            && let Form::Mask(mask) = &table.form
        {
            let row = mask.row(table.chunks_of(self.row as usize));
            row.for_each_words(self.weights(weights), visit);
        }
    }

    /// Hands `visit` the cells, at most [`BLOCK`] at a time.
    pub fn for_each_block(self, weights: &[i64], visit: &mut VisitBlock) {
        let (mut sums, mut positions) = (Block::new(), Block::new());
        if let Factor::Index(table) = self.factor()
            && let Form::Listed(listed) = &table.form
        {
            let buffers = [&mut sums, &mut positions];
            return listed.for_each_block(self.row as usize, self.weights(weights), buffers, visit);
        }
        let _ = self.for_each_span(weights, 0, |mut span| {
            loop {
                let count = span.count.min(sums.remaining_capacity() as i64);
                let cell = |i| (span.sum + i as i64 * span.step, span.position + i as i64);
                write::append_pairs(&mut sums, &mut positions, (0..count as usize).map(cell));
                if sums.is_full() {
                    visit(&mut sums, &mut positions);
                    sums.clear();
                    positions.clear();
                }
                let Some(rest) = span.from(span.position + count) else { break };
                span = rest;
            }
            ControlFlow::Continue(())
        });
        if !sums.is_empty() {
            visit(&mut sums, &mut positions);
        }
    }
}

pub(super) type Block = ArrayVec<i64, BLOCK>;

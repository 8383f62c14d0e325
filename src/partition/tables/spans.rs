//! Rows of evenly spaced spans, for ranges and diagonals.
//!
//! Each range is cut where it leaves a chunk, and the first cells of those *pieces* are grouped as
//! points are, unless they come in order. So the cost follows the number of ranges and of touched
//! chunks, and not of cells.
//!
//! In chunks of 10, the ranges `8:13` and `2:4` are three pieces: 8 to 9 and then 2 to 3 in chunk 0, at
//! the positions 0 and 5, and 0 to 2 in chunk 1, at position 2.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::Range;

use super::cells::{Grouped, LaneStrides, Piece, Spacing, Span, first_after};
use super::cut::cells_in_chunk;
use super::diagonal::Diagonal;
use super::entries::Entries;
use super::grouping::{self, Points};
use super::listed::Listed;
use crate::check;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;
use crate::kernel::{Dims, zeros};

/// Spans of this many cells are worth a loop of their own.
const LONG: i64 = 24;

#[derive(Debug)]
pub(crate) struct Spans {
    /// The step from each cell of a span to the next, by lane. No step is 0.
    steps: Dims<i64>,
    pieces: Pieces,
    cell_count: i64,
}

/// A *slot* is a piece's place when all of them are ordered by row.
#[derive(Debug)]
enum Pieces {
    Listed {
        /// The first cell of each piece, whose "position" is the piece's number.
        firsts: Listed,
        pieces: LongVec<Piece>,
    },
    Diagonal(Diagonal),
}

impl Spans {
    /// `range` gives each of `count` ranges in request order, and writes its first cell, as a
    /// distance from the origin of each lane's axis. All cells lie on the axes.
    pub fn group(
        count: usize,
        range: impl Fn(usize, &mut [i64]) -> Piece,
        steps: Dims<i64>,
        axes: &[Axis],
    ) -> Result<Grouped<Self>> {
        let (mut cell, mut most, mut cell_count) = (zeros(axes.len()), 0, 0);
        let (cell, lane_steps) = (cell.as_mut_slice(), steps.as_slice());
        if count == 1 {
            let all = range(0, cell);
            if let Some(diagonal) = Diagonal::new(cell, lane_steps, all, axes) {
                let cells =
                    Self { steps, pieces: Pieces::Diagonal(diagonal), cell_count: all.count };
                return Ok(Grouped { chunks: LongVec::default(), cells });
            }
        }
        for number in 0..count {
            let cells = range(number, cell).count;
            let lanes = axes.iter().zip(&*cell).zip(lane_steps);
            let cuts = lanes.map(|((axis, &first), step)| {
                (axis.split(first + (cells - 1) * step).0 - axis.split(first).0).abs()
            });
            most += cuts.fold(1, i64::saturating_add).min(cells);
            cell_count += cells;
        }
        let most = check::entries(&[most])?;
        let (lanes, mut pieces) = (axes.len(), LongVec::with_capacity(most)?);
        let arena = Arena::new(most.saturating_mul(2 * lanes + 1).saturating_add(1), 0)?;
        let mut firsts = arena.take(most.saturating_mul(lanes))?;
        let (mut chunks, mut pointer) =
            (arena.take(most.saturating_mul(lanes))?, arena.take(most + 1)?);
        let (mut chunk, mut is_in_order) = (zeros(lanes), true);
        let chunk = chunk.as_mut_slice();
        for number in 0..count {
            let Piece { mut position, count: mut left } = range(number, cell);
            while left > 0 {
                let (mut count, mut order) =
                    (left, if pieces.is_empty() { Greater } else { Equal });
                for (lane, axis) in axes.iter().enumerate() {
                    let (own, cells) = cells_in_chunk(axis, cell[lane], lane_steps[lane]);
                    order = order.then(own.cmp(&std::mem::replace(&mut chunk[lane], own)));
                    count = count.min(cells);
                }
                is_in_order &= order != Less;
                if is_in_order && order == Greater {
                    write::append(&mut chunks, chunk.iter().copied());
                    pointer.push(pieces.len() as i64)?;
                }
                pieces.push(Piece { position, count })?;
                write::append(&mut firsts, cell.iter().copied());
                for (first, step) in cell.iter_mut().zip(lane_steps) {
                    *first = first.wrapping_add(step.wrapping_mul(count));
                }
                (position, left) = (position + count, left - count);
            }
        }
        let Grouped { chunks, cells: firsts } = if is_in_order {
            pointer.push(pieces.len() as i64)?;
            grouping::localize(&mut firsts, axes, &chunks, &pointer);
            let entries = Entries::Plain { positions: LongVec::default(), locals: firsts, lanes };
            Grouped { chunks, cells: Listed { pointer, entries, arena } }
        } else {
            grouping::group(&FirstCells { cells: &firsts, lanes }, axes)?
        };
        Ok(Grouped {
            chunks,
            cells: Self { steps, pieces: Pieces::Listed { firsts, pieces }, cell_count },
        })
    }

    /// One row, on axes that count from its chunk.
    pub fn regroup(&self, row: usize, axes: &[Axis]) -> Result<Grouped<Self>> {
        let firsts = self.pieces_of(row);
        let range = |number: usize, cell: &mut [i64]| {
            let slot = firsts.start + number;
            (0..).zip(cell).for_each(|(lane, first)| *first = self.local(slot, lane));
            self.piece(slot)
        };
        Self::group(firsts.len(), range, self.steps.clone(), axes)
    }

    #[inline(always)]
    pub fn diagonal(&self) -> Option<&Diagonal> {
        if let Pieces::Diagonal(diagonal) = &self.pieces { Some(diagonal) } else { None }
    }

    #[inline(always)]
    fn pieces_of(&self, row: usize) -> Range<usize> {
        match &self.pieces {
            Pieces::Listed { firsts, .. } => firsts.entries_of(row),
            Pieces::Diagonal(_) => row..row + 1,
        }
    }

    #[inline(always)]
    fn piece(&self, slot: usize) -> Piece {
        match &self.pieces {
            Pieces::Listed { firsts, pieces } => pieces[firsts.entries.position(slot) as usize],
            Pieces::Diagonal(diagonal) => diagonal.piece(slot),
        }
    }

    /// The coordinate of a piece's first cell in its chunk.
    #[inline(always)]
    fn local(&self, slot: usize, lane: usize) -> i64 {
        match &self.pieces {
            Pieces::Listed { firsts, .. } => firsts.entries.local(slot, lane),
            Pieces::Diagonal(diagonal) => diagonal.local(slot, lane),
        }
    }

    pub fn cell_count(&self) -> i64 {
        self.cell_count
    }

    pub fn count(&self, row: usize) -> i64 {
        self.pieces_of(row).map(|slot| self.piece(slot).count).sum()
    }

    pub fn span_count(&self, row: usize) -> usize {
        self.pieces_of(row).len()
    }

    #[inline]
    fn step(&self, strides: LaneStrides) -> i64 {
        strides.offset(|lane| self.steps[lane])
    }

    pub fn spacing(&self, strides: LaneStrides) -> Spacing {
        let count = match &self.pieces {
            Pieces::Listed { pieces, .. } => pieces.len(),
            Pieces::Diagonal(diagonal) => diagonal.row_count(),
        };
        let are_long = self.cell_count / LONG >= count as i64;
        Spacing::Spans { step: self.step(strides), are_long }
    }

    #[inline(always)]
    fn span(&self, slot: usize, strides: LaneStrides, step: i64) -> Span {
        let Piece { position, count } = self.piece(slot);
        Span { offset: strides.offset(|lane| self.local(slot, lane)), step, position, count }
    }

    #[inline]
    pub fn only_span(&self, row: usize, strides: LaneStrides) -> Option<Span> {
        let firsts = self.pieces_of(row);
        (firsts.len() == 1).then(|| self.span(firsts.start, strides, self.step(strides)))
    }

    /// A row's cells from `position` on.
    #[inline]
    pub fn spans(
        &self,
        row: usize,
        strides: LaneStrides,
        position: i64,
    ) -> impl Iterator<Item = Span> {
        let (firsts, step) = (self.pieces_of(row), self.step(strides));
        let ends_before = |piece: Piece| piece.position + piece.count <= position;
        let first = first_after(firsts.clone(), |slot| ends_before(self.piece(slot)));
        (first..firsts.end).filter_map(
            #[inline(always)]
            move |slot| self.span(slot, strides, step).from(position),
        )
    }

    /// Appends a row's entries, for which there is room.
    pub fn expand(&self, row: usize, positions: &mut LongVec<i64>, locals: &mut LongVec<i64>) {
        let mut lanes: Dims<_> = self.steps.iter().map(|&step| (0, step)).collect();
        for slot in self.pieces_of(row) {
            let (Piece { position, count }, done) = (self.piece(slot), positions.len());
            write::append(positions, (0..count as usize).map(|i| position + i as i64));
            for (lane, (first, _)) in lanes.iter_mut().enumerate() {
                *first = self.local(slot, lane);
            }
            write::interleave(locals, &positions[done..], &lanes, |&mut at, _, (first, step)| {
                first + (at - position) * step
            });
        }
    }
}

/// The first cell of each piece, a lane at a time.
struct FirstCells<'a> {
    cells: &'a [i64],
    lanes: usize,
}

impl FirstCells<'_> {
    fn lane(&self, lane: usize, start: usize) -> impl Iterator<Item = i64> {
        self.cells[start * self.lanes + lane..].iter().step_by(self.lanes).copied()
    }
}

impl Points for FirstCells<'_> {
    fn length(&self) -> usize {
        self.cells.len() / self.lanes
    }

    fn bounds(&self, lane: usize) -> (i64, i64) {
        self.lane(lane, 0).fold((i64::MAX, 0), |(low, high), x| (low.min(x), high.max(x)))
    }

    fn read(&self, lane: usize, start: usize, out: &mut [i64]) {
        out.iter_mut().zip(self.lane(lane, start)).for_each(|(out, x)| *out = x);
    }

    fn gather(&self, lane: usize, points: &mut [i64]) {
        points
            .iter_mut()
            .for_each(|point| *point = self.cells[*point as usize * self.lanes + lane]);
    }
}

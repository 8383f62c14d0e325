//! Rows of evenly spaced spans, for ranges and diagonals.
//!
//! Each range is cut where it leaves a chunk, and the first cells of those *pieces* are grouped as
//! points are, unless they come in order. So the cost follows the number of ranges and of touched
//! chunks, and not of cells.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::Range;

use super::diagonal::Diagonal;
use super::entries::Entries;
use super::grouping::{self, Points};
use super::index::Grouped;
use super::listed::{Listed, first_after};
use super::row::{Spacing, Span, Weights};
use crate::check;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;
use crate::kernel::{Dims, zeros};

/// Spans of this many cells are worth a loop of their own.
const LONG: i64 = 24;

/// Consecutive request positions, at least one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub position: i64,
    pub count: i64,
}

#[derive(Debug)]
pub(super) struct Spans {
    /// From each cell of a span to the next, by lane. None is 0.
    steps: Dims<i64>,
    pieces: Pieces,
    cell_count: i64,
}

/// A *head* is a piece's place among all of them, by row.
#[derive(Debug)]
enum Pieces {
    Listed {
        /// The first cell of each piece, whose "position" is the piece's number.
        heads: Listed,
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
        let mut heads = arena.take(most.saturating_mul(lanes))?;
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
                write::append(&mut heads, cell.iter().copied());
                for (first, step) in cell.iter_mut().zip(lane_steps) {
                    *first = first.wrapping_add(step.wrapping_mul(count));
                }
                (position, left) = (position + count, left - count);
            }
        }
        let Grouped { chunks, cells: heads } = if is_in_order {
            pointer.push(pieces.len() as i64)?;
            grouping::localize(&mut heads, axes, &chunks, &pointer);
            let entries = Entries::Plain { positions: LongVec::default(), locals: heads, lanes };
            Grouped { chunks, cells: Listed { pointer, entries, arena } }
        } else {
            grouping::group(&Heads { cells: &heads, lanes }, axes)?
        };
        Ok(Grouped {
            chunks,
            cells: Self { steps, pieces: Pieces::Listed { heads, pieces }, cell_count },
        })
    }

    /// One row, on axes that count from its chunk.
    pub fn regroup(&self, row: usize, axes: &[Axis]) -> Result<Grouped<Self>> {
        let heads = self.heads_of(row);
        let range = |number: usize, cell: &mut [i64]| {
            let head = heads.start + number;
            (0..).zip(cell).for_each(|(lane, first)| *first = self.local(head, lane));
            self.piece(head)
        };
        Self::group(heads.len(), range, self.steps.clone(), axes)
    }

    #[inline(always)]
    pub fn diagonal(&self) -> Option<&Diagonal> {
        if let Pieces::Diagonal(diagonal) = &self.pieces { Some(diagonal) } else { None }
    }

    #[inline(always)]
    fn heads_of(&self, row: usize) -> Range<usize> {
        match &self.pieces {
            Pieces::Listed { heads, .. } => heads.entries_of(row),
            Pieces::Diagonal(_) => row..row + 1,
        }
    }

    #[inline(always)]
    fn piece(&self, head: usize) -> Piece {
        match &self.pieces {
            Pieces::Listed { heads, pieces } => pieces[heads.entries.position(head) as usize],
            Pieces::Diagonal(diagonal) => diagonal.piece(head),
        }
    }

    /// Of a piece's first cell, in its chunk.
    #[inline(always)]
    fn local(&self, head: usize, lane: usize) -> i64 {
        match &self.pieces {
            Pieces::Listed { heads, .. } => heads.entries.local(head, lane),
            Pieces::Diagonal(diagonal) => diagonal.local(head, lane),
        }
    }

    pub fn cell_count(&self) -> i64 {
        self.cell_count
    }

    pub fn count(&self, row: usize) -> i64 {
        self.heads_of(row).map(|head| self.piece(head).count).sum()
    }

    pub fn span_count(&self, row: usize) -> usize {
        self.heads_of(row).len()
    }

    #[inline]
    fn step(&self, weights: Weights) -> i64 {
        weights.sum(|lane| self.steps[lane])
    }

    pub fn spacing(&self, weights: Weights) -> Spacing {
        let count = match &self.pieces {
            Pieces::Listed { pieces, .. } => pieces.len(),
            Pieces::Diagonal(diagonal) => diagonal.row_count(),
        };
        let are_long = self.cell_count / LONG >= count as i64;
        Spacing::Spans { step: self.step(weights), are_long }
    }

    #[inline(always)]
    fn span(&self, head: usize, weights: Weights, step: i64) -> Span {
        let Piece { position, count } = self.piece(head);
        Span { sum: weights.sum(|lane| self.local(head, lane)), step, position, count }
    }

    #[inline]
    pub fn only_span(&self, row: usize, weights: Weights) -> Option<Span> {
        let heads = self.heads_of(row);
        (heads.len() == 1).then(|| self.span(heads.start, weights, self.step(weights)))
    }

    /// A row's cells from `position` on.
    #[inline]
    pub fn spans(&self, row: usize, weights: Weights, position: i64) -> impl Iterator<Item = Span> {
        let (heads, step) = (self.heads_of(row), self.step(weights));
        let ends_before = |piece: Piece| piece.position + piece.count <= position;
        let first = first_after(heads.clone(), |head| ends_before(self.piece(head)));
        (first..heads.end).filter_map(
            #[inline(always)]
            move |head| self.span(head, weights, step).from(position),
        )
    }

    /// Appends a row's entries, for which there is room.
    pub fn expand(&self, row: usize, positions: &mut LongVec<i64>, locals: &mut LongVec<i64>) {
        let mut lanes: Dims<_> = self.steps.iter().map(|&step| (0, step)).collect();
        for head in self.heads_of(row) {
            let (Piece { position, count }, done) = (self.piece(head), positions.len());
            write::append(positions, (0..count as usize).map(|i| position + i as i64));
            for (lane, (first, _)) in lanes.iter_mut().enumerate() {
                *first = self.local(head, lane);
            }
            write::interleave(locals, &positions[done..], &lanes, |&mut at, _, (first, step)| {
                first + (at - position) * step
            });
        }
    }
}

/// The chunk of `first`, and how many cells, `step` apart from that one on, lie in it.
#[inline(always)]
pub(super) fn cells_in_chunk(axis: &Axis, first: i64, step: i64) -> (i64, i64) {
    let (chunk, local) = axis.split(first);
    let chunk = axis.known_chunk(axis.first_chunk() + chunk);
    let room = if step < 0 { local } else { chunk.data_size - 1 - local };
    let step = step.unsigned_abs();
    (chunk.number, 1 + if step == 1 { room } else { (room as u64 / step) as i64 })
}

/// The first cell of each piece, a lane at a time.
struct Heads<'a> {
    cells: &'a [i64],
    lanes: usize,
}

impl Heads<'_> {
    fn lane(&self, lane: usize, start: usize) -> impl Iterator<Item = i64> {
        self.cells[start * self.lanes + lane..].iter().step_by(self.lanes).copied()
    }
}

impl Points for Heads<'_> {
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

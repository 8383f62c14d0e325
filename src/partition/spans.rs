//! Rows of evenly spaced spans, for ranges and diagonals.
//!
//! Each range is cut where it leaves a chunk, and the first cells of those *pieces* are grouped as
//! points are. So the cost follows the number of ranges and of touched chunks, and not of cells.

use super::grouping::{self, Points};
use super::index::Grouped;
use super::listed::{Listed, first_after};
use super::row::{Spacing, Span, Weights};
use crate::check;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::long_vec::LongVec;
use crate::kernel::{Dims, write, zeros};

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
    /// The first cell of each piece, whose "position" is the piece's number.
    heads: Listed,
    pieces: LongVec<Piece>,
    cell_count: i64,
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
        let mut pieces = LongVec::with_capacity(most)?;
        let mut heads = LongVec::with_capacity(most.saturating_mul(axes.len()))?;
        for number in 0..count {
            let Piece { mut position, count: mut left } = range(number, cell);
            while left > 0 {
                let lanes = axes.iter().zip(&*cell).zip(lane_steps);
                let count = lanes.fold(left, |most, ((axis, &first), &step)| {
                    most.min(cells_in_chunk(axis, first, step))
                });
                pieces.push(Piece { position, count })?;
                write::append(&mut heads, cell.iter().copied());
                for (first, step) in cell.iter_mut().zip(lane_steps) {
                    *first = first.wrapping_add(step.wrapping_mul(count));
                }
                (position, left) = (position + count, left - count);
            }
        }
        let Grouped { chunks, cells: heads } =
            grouping::group(&Heads { cells: &heads, lanes: axes.len() }, axes)?;
        Ok(Grouped { chunks, cells: Self { steps, heads, pieces, cell_count } })
    }

    /// One row, on axes that count from its chunk.
    pub fn regroup(&self, row: usize, axes: &[Axis]) -> Result<Grouped<Self>> {
        let heads = self.heads.entries_of(row);
        let range = |number: usize, cell: &mut [i64]| {
            let head = heads.start + number;
            (0..).zip(cell).for_each(|(lane, first)| *first = self.heads.entries.local(head, lane));
            self.piece(head)
        };
        Self::group(heads.len(), range, self.steps.clone(), axes)
    }

    #[inline(always)]
    fn piece(&self, head: usize) -> Piece {
        self.pieces[self.heads.entries.position(head) as usize]
    }

    pub fn cell_count(&self) -> i64 {
        self.cell_count
    }

    pub fn count(&self, row: usize) -> i64 {
        self.heads.entries_of(row).map(|head| self.piece(head).count).sum()
    }

    pub fn span_count(&self, row: usize) -> usize {
        self.heads.entries_of(row).len()
    }

    #[inline]
    fn step(&self, weights: Weights) -> i64 {
        weights.sum(|lane| self.steps[lane])
    }

    pub fn spacing(&self, weights: Weights) -> Spacing {
        let are_long = self.cell_count / LONG >= self.pieces.len() as i64;
        Spacing::Spans { step: self.step(weights), are_long }
    }

    #[inline(always)]
    fn span(&self, head: usize, weights: Weights, step: i64) -> Span {
        let Piece { position, count } = self.piece(head);
        Span { sum: self.heads.cell(head, weights).sum, step, position, count }
    }

    #[inline]
    pub fn only_span(&self, row: usize, weights: Weights) -> Option<Span> {
        let heads = self.heads.entries_of(row);
        (heads.len() == 1).then(|| self.span(heads.start, weights, self.step(weights)))
    }

    /// A row's cells from `position` on.
    #[inline]
    pub fn spans(&self, row: usize, weights: Weights, position: i64) -> impl Iterator<Item = Span> {
        let (heads, step) = (self.heads.entries_of(row), self.step(weights));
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
        for head in self.heads.entries_of(row) {
            let (Piece { position, count }, done) = (self.piece(head), positions.len());
            write::append(positions, (0..count as usize).map(|i| position + i as i64));
            for (lane, (first, _)) in lanes.iter_mut().enumerate() {
                *first = self.heads.entries.local(head, lane);
            }
            write::interleave(locals, &positions[done..], &lanes, |&mut at, _, (first, step)| {
                first + (at - position) * step
            });
        }
    }
}

/// How many cells, `step` apart from `first` on, lie in the chunk of the first.
#[inline]
fn cells_in_chunk(axis: &Axis, first: i64, step: i64) -> i64 {
    let (chunk, local) = axis.split(first);
    let room = if step < 0 {
        local
    } else {
        axis.known_chunk(axis.first_chunk() + chunk).data_size - 1 - local
    };
    1 + if step.unsigned_abs() == 1 { room } else { (room as u64 / step.unsigned_abs()) as i64 }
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

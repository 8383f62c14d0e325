//! A diagonal whose rows are arithmetic, as a box's are.
//!
//! That is so where one lane, the *leader*, enters a new chunk whenever any other does, as on a grid
//! of squares. The rows are then the leader's own, and each has one piece.

use super::cells::Piece;
use super::cut::{Progression, cells_in_chunk};
use super::strided::StridedTable;
use crate::grid::Axis;

#[derive(Debug)]
pub(crate) struct Diagonal {
    lanes: Vec<Lane>,
    leader: usize,
    /// For each lane that enters the next chunk with every row: the chunk number of row 0, and 1 or -1.
    numbering: Vec<Option<(i64, i64)>>,
}

#[derive(Debug)]
struct Lane {
    axis: Axis,
    cells: Progression,
    table: StridedTable,
    /// The cells from each new chunk to the next, if that is constant.
    period: Option<i64>,
    /// The cells in its first chunk.
    phase: i64,
}

impl Lane {
    fn new(axis: &Axis, first: i64, stride: i64, all: Piece) -> Option<Self> {
        let (size, step) = (axis.fixed_size()?, stride.checked_abs()?);
        let (first_cell, first_position) = (axis.origin() + first, all.position);
        let cells = Progression { first_cell, stride, first_position, count: all.count };
        Some(Self {
            axis: axis.clone(),
            cells,
            table: StridedTable::new(axis, cells),
            period: (step >= size || size % step == 0).then_some((size / step).max(1)),
            phase: cells_in_chunk(axis, first, stride).1,
        })
    }

    /// Whether it enters new chunks only where a leader of this period does.
    fn follows(&self, leader: &Self, period: i64) -> bool {
        let is_multiple = |cells: i64| cells % period == 0;
        period == 1
            || self.period.is_some_and(is_multiple) && is_multiple(self.phase - leader.phase)
    }

    #[inline(always)]
    fn runs_with(&self, other: &Self) -> bool {
        (self.cells.stride < 0) == (other.cells.stride < 0)
    }
}

impl Diagonal {
    /// The cells of `all`, of which `firsts` gives the first, as a distance from each lane's origin.
    /// `None` where no lane leads, or its rows are not in the order of their chunks.
    pub fn new(firsts: &[i64], steps: &[i64], all: Piece, axes: &[Axis]) -> Option<Self> {
        let lane = |lane: usize| Lane::new(&axes[lane], firsts[lane], steps[lane], all);
        let lanes = (0..axes.len()).map(lane).collect::<Option<Vec<_>>>()?;
        let moving = || lanes.iter().enumerate().filter(|(_, lane)| lane.table.row_count() > 1);
        let (period, leader) = moving().filter_map(|(i, lane)| Some((lane.period?, i))).min()?;
        let suits = |(i, lane): (usize, &Lane)| {
            lane.follows(&lanes[leader], period) && (i >= leader || lane.runs_with(&lanes[leader]))
        };
        let is_countable = isize::try_from(lanes[leader].table.row_count()).is_ok();
        (is_countable && moving().all(suits)).then_some(())?;
        let rows = lanes[leader].table.row_count();
        let numbering = |lane: &Lane| {
            let ends = (lane.table.row_count() == rows).then_some([0, rows - 1])?;
            let [lowest, highest] = ends.map(|row| lane.table.chunk_number(row));
            let numbering =
                if lane.runs_with(&lanes[leader]) { (lowest, 1) } else { (highest, -1) };
            (highest - lowest == rows - 1).then_some(numbering)
        };
        Some(Self { numbering: lanes.iter().map(numbering).collect(), lanes, leader })
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.lanes[self.leader].table.row_count() as usize
    }

    pub fn piece(&self, row: usize) -> Piece {
        let table = &self.lanes[self.leader].table;
        let cells = table.cells_in(table.chunk(row as i64));
        Piece { position: cells.first_position, count: cells.count }
    }

    #[inline(always)]
    pub fn chunk_number(&self, row: usize, lane: usize) -> i64 {
        match self.numbering[lane] {
            Some((first, step)) => first + step * row as i64,
            None => self.lanes[lane].axis.find(self.first_cell(row, lane)),
        }
    }

    /// The coordinate of a row's first cell in its chunk.
    pub fn local(&self, row: usize, lane: usize) -> i64 {
        let axis = &self.lanes[lane].axis;
        axis.split(self.first_cell(row, lane) - axis.origin()).1
    }

    #[inline(never)]
    fn first_cell(&self, row: usize, lane: usize) -> i64 {
        let Progression { first_cell, stride, first_position, .. } = self.lanes[lane].cells;
        first_cell + (self.piece(row).position - first_position) * stride
    }
}

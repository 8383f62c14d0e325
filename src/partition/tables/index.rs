//! Indexed and joint tables. Seen from outside they list their cells; inside, they keep them in one
//! of three forms, and list them only for those who borrow a column.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cells::{Grouped, LaneStrides, Span};
use super::coverage::Coverage;
use super::diagonal::Diagonal;
use super::entries::Entries;
use super::listed::Listed;
use super::mask::MaskRows;
use super::spans::Spans;
use crate::check;
use crate::error::Result;
use crate::grid::{Axis, AxisChunk};
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::once::Once;

pub(crate) type Axes = SmallVec<[Axis; 3]>;

#[derive(Debug)]
pub(crate) enum Form {
    Listed(Listed),
    Spans(Spans),
    Mask(MaskRows),
}

impl Form {
    /// The diagonal, if the form is one. Its rows are arithmetic, and so are not listed.
    #[inline(always)]
    pub fn diagonal(&self) -> Option<&Diagonal> {
        if let Self::Spans(spans) = self { spans.diagonal() } else { None }
    }
}

/// A lane that an affine map of stride 0 fills. Its index is the coordinate on a request axis, which
/// cannot be worked back from the cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FlatLane {
    pub lane: usize,
    /// The axis, counted among the table's request axes.
    pub request_axis: usize,
    pub origin: i64,
}

/// A row of an index table, grouped again.
#[derive(Debug)]
pub(crate) struct Subdivision {
    pub axes: Axes,
    pub table: Arc<IndexTable>,
}

#[derive(Debug)]
pub(crate) struct IndexTable {
    axes: Axes,
    row_count: usize,
    pub chunks: LongVec<i64>,
    pub form: Form,
    pub flat_lanes: Vec<FlatLane>,
    expansion: Once<Listed>,
    pub coverage: Once<Vec<Coverage>>,
    /// The first subdivision that was asked for of each row.
    pub subdivisions: Once<Vec<Once<Subdivision>>>,
}

/// The entries of one row, which may have been listed for the occasion.
pub(crate) enum RowEntries<'a> {
    Kept(&'a Listed, usize),
    Expanded(Listed),
}

impl RowEntries<'_> {
    pub fn get(&self) -> (&Entries, Range<usize>) {
        match self {
            Self::Kept(listed, row) => (&listed.entries, listed.entries_of(*row)),
            Self::Expanded(listed) => (&listed.entries, listed.entries_of(0)),
        }
    }
}

impl IndexTable {
    #[inline]
    pub fn new(axes: Axes, grouped: Grouped<Form>, flat_lanes: Vec<FlatLane>) -> Self {
        let Grouped { chunks, cells: form } = grouped;
        let rows = || chunks.chunks_exact(axes.len());
        let row_count = form.diagonal().map_or(rows().len(), Diagonal::row_count);
        debug_assert!(row_count > 0 && rows().is_sorted_by(|a, b| a < b), "rows ascend");
        debug_assert!(rows().all(|row| row.iter().zip(&axes).all(|(n, a)| a.chunks().contains(n))));
        if let Form::Listed(listed) = &form {
            debug_assert!(listed.pointer.len() == rows().len() + 1);
            debug_assert!(listed.pointer.is_sorted_by(|a, b| a < b), "every row has cells");
        }
        Self {
            row_count,
            axes,
            chunks,
            form,
            flat_lanes,
            expansion: Once::default(),
            coverage: Once::default(),
            subdivisions: Once::default(),
        }
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        self.axes.len()
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline(always)]
    pub fn chunk_number(&self, row: usize, lane: usize) -> i64 {
        match self.chunks.get(row.wrapping_mul(self.lanes()).wrapping_add(lane)) {
            Some(&number) => number,
            None => self.form.diagonal().expect("other rows are listed").chunk_number(row, lane),
        }
    }

    #[inline(always)]
    pub fn chunk(&self, row: usize, lane: usize) -> AxisChunk {
        self.axes[lane].known_chunk(self.chunk_number(row, lane))
    }

    /// A row's chunk, by lane.
    #[inline(always)]
    pub fn chunks_of(&self, row: usize) -> impl Fn(usize) -> AxisChunk {
        move |lane| self.chunk(row, lane)
    }

    /// The number of cells in the table.
    pub fn cell_count(&self) -> i64 {
        match &self.form {
            Form::Listed(listed) => listed.entries.length() as i64,
            Form::Spans(spans) => spans.cell_count(),
            Form::Mask(mask) => mask.cell_count(),
        }
    }

    /// The number of cells in a row.
    pub fn count(&self, row: usize) -> i64 {
        match &self.form {
            Form::Listed(listed) => listed.entries_of(row).len() as i64,
            Form::Spans(spans) => spans.count(row),
            Form::Mask(mask) => mask.row(self.chunks_of(row)).count(),
        }
    }

    #[inline]
    pub fn only_span(&self, row: usize, strides: LaneStrides) -> Option<Span> {
        match &self.form {
            Form::Listed(listed) => {
                let entries = listed.entries_of(row);
                (entries.len() == 1).then(|| listed.cell(entries.start, strides))
            }
            Form::Spans(spans) => spans.only_span(row, strides),
            Form::Mask(_) => None,
        }
    }

    /// Every row's entries. More than 2^32 - 1 is `Limit`.
    pub fn listed(&self) -> Result<&Listed> {
        let count = self.cell_count();
        let expand = |rows| self.expand(rows, count);
        match &self.form {
            Form::Listed(listed) => Ok(listed),
            _ => {
                self.expansion.get_or_build(check::entries(&[count])?, || expand(0..self.row_count))
            }
        }
    }

    pub fn entries_of(&self, row: usize) -> Result<RowEntries<'_>> {
        match &self.form {
            Form::Listed(listed) => Ok(RowEntries::Kept(listed, row)),
            _ => self.expand(row..row + 1, self.count(row)).map(RowEntries::Expanded),
        }
    }

    /// Lists the `count` cells of some rows that are kept in another form.
    fn expand(&self, rows: Range<usize>, count: i64) -> Result<Listed> {
        let (count, lanes) = (check::entries(&[count])?, self.lanes());
        let arena = Arena::new(count.saturating_mul(lanes + 1).saturating_add(rows.len() + 1), 0)?;
        let mut pointer = arena.take(rows.len() + 1)?;
        let mut positions = arena.take(count)?;
        let mut locals = arena.take(count.saturating_mul(lanes))?;
        pointer.push(0)?;
        for row in rows {
            match &self.form {
                Form::Listed(_) => unreachable!("it needs no expansion"),
                Form::Spans(spans) => spans.expand(row, &mut positions, &mut locals),
                Form::Mask(mask) => {
                    mask.row(self.chunks_of(row)).expand(&mut positions, &mut locals)
                }
            }
            pointer.push(positions.len() as i64)?;
        }
        debug_assert_eq!(positions.len(), count);
        Ok(Listed { pointer, entries: Entries::Plain { positions, locals, lanes }, arena })
    }
}

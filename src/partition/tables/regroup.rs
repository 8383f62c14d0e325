//! Grouping one row of an index table again, by the chunks inside its own.

use std::ops::Range;
use std::sync::Arc;

use super::cells::Grouped;
use super::entries::Entries;
use super::grouping::{self, Points};
use super::index::{Axes, Form, IndexTable, Subdivision};
use super::mask::MaskRows;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::arch::vectorized;
use crate::kernel::memory::once::Once;
use crate::kernel::memory::write;
use crate::kernel::sort::group::position;

/// A table's row is part of many shards where another table has many rows.
pub(crate) fn regroup_once(table: &IndexTable, row: usize, axes: Axes) -> Result<Arc<IndexTable>> {
    let rows = table.row_count();
    let slots = || write::collect((0..rows).map(|_| Once::default()));
    let build =
        || Ok(Subdivision { table: regroup(table, row, axes.clone())?, axes: axes.clone() });
    let size = (table.cell_count() / rows as i64).try_into().unwrap_or(usize::MAX);
    let first = table.subdivisions.get_or_build(rows, slots)?[row].get_or_build(size, build)?;
    if first.axes == axes { Ok(first.table.clone()) } else { regroup(table, row, axes) }
}

pub(crate) fn regroup(table: &IndexTable, row: usize, axes: Axes) -> Result<Arc<IndexTable>> {
    let in_same_form = match &table.form {
        Form::Listed(_) => None,
        Form::Spans(spans) => Some(spans.regroup(row, &axes)?.map(Form::Spans)),
        Form::Mask(mask) => {
            let cells = mask.row(table.chunks_of(row));
            MaskRows::of_box(&cells, cells.count(), &axes)?.map(|rows| rows.map(Form::Mask))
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
    Ok(grouped.map(Form::Listed))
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

//! A column for a batch of partition rows, straight from the tables.

use std::ops::Range;

use ndarray::Array2;

use super::columns::{Column, length, room_for};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory;
use crate::kernel::memory::write::Slot;
use crate::partition::Partition;
use crate::partition::tables::table::{TableKind, factors, table_rows};

impl Partition {
    /// A column for a range of rows, with a value for each storage axis. It builds no table column.
    ///
    /// `Chunk`, `ChunkStart`, `ChunkExtent` and `CodecExtent` always exist, and `LocalStart`,
    /// `Extent` and `Origin` where every table is strided; any other is `InvalidArgument`.
    pub fn rows(&self, column: Column, rows: Range<i64>) -> Result<Array2<i64>> {
        let count = length(&rows);
        let mut values = memory::filled(self.check_rows(column, rows.start, count)?, 0)?;
        self.write_rows(column, rows.start, count, &mut values);
        Array2::from_shape_vec((count, self.storage_rank), values)
            .map_err(|_| error!(Overflow, "{count} rows are too many for an array"))
    }

    /// [`Partition::rows`] into the start of `out`, without allocating. Returns the number of values.
    /// A slice that is too short for them is `InvalidArgument`.
    ///
    /// ```
    /// use zarrplan::{Column, Grid, Partition};
    ///
    /// let partition = Partition::from_slice(&Grid::regular(&[9, 9], &[3, 3])?, &[4, 2], &[1, 2], None)?;
    /// let mut chunks = [0; 4];
    /// partition.rows_into(Column::Chunk, 0..2, &mut chunks)?;
    /// assert_eq!(chunks, [1, 0, 1, 1]);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn rows_into(&self, column: Column, rows: Range<i64>, out: &mut [i64]) -> Result<usize> {
        let count = length(&rows);
        let out = room_for(self.check_rows(column, rows.start, count)?, out)?;
        self.write_rows(column, rows.start, count, out);
        Ok(out.len())
    }

    /// Checks the arguments of [`Self::write_rows`], and returns the number of values, saturated.
    #[inline]
    pub(crate) fn check_rows(&self, column: Column, first: i64, count: usize) -> Result<usize> {
        if column.is_strided() {
            if let Some(table) = self.tables.iter().find(|t| t.kind() != TableKind::Strided) {
                return Err(table.lacks(column));
            }
        } else if !column.is_of_chunk() {
            return Err(error!(InvalidArgument, "the column {column:?} has no value for each row"));
        }
        check::batch("row", first, count, 0..self.addressable_rows())?;
        Ok(count.saturating_mul(self.storage_rank))
    }

    /// Works from the fastest table outwards. What the faster tables wrote repeats for each row of
    /// the next one, so it is copied rather than worked out again.
    #[inline]
    pub(crate) fn write_rows<S: Slot>(
        &self,
        column: Column,
        first: i64,
        count: usize,
        out: &mut [S],
    ) {
        let rank = self.storage_rank;
        if count == 0 {
            return;
        }
        let firsts = table_rows(factors(&self.tables), first);
        if count == 1 {
            for (table, row) in firsts {
                for (lane, axis) in table.storage_axes().enumerate() {
                    out[axis] = S::of(table.value(column, row, lane));
                }
            }
            return;
        }
        // Each row of the current table lasts `repeat` rows, but the first only `first_repeat`.
        // Both are clipped to `count`.
        let (mut repeat, mut first_repeat) = (1usize, 1);
        for (done, (table, first_row)) in firsts.enumerate() {
            let rows = table.row_count();
            let times = |n: i64| repeat.saturating_mul(n.try_into().unwrap_or(usize::MAX));
            let period = times(rows).min(count);
            let next_first_repeat =
                times(rows - 1 - first_row).saturating_add(first_repeat).min(count);
            let out = &mut out[..period * rank];
            if done > 0 {
                replicate(out, repeat * rank);
            }
            for (lane, axis) in table.storage_axes().enumerate() {
                let (mut row, mut at, mut end) = (first_row, axis, first_repeat * rank);
                while at < out.len() {
                    let value = S::of(table.value(column, row, lane));
                    while at < end.min(out.len()) {
                        out[at] = value;
                        at += rank;
                    }
                    end += repeat * rank;
                    row = if row + 1 < rows { row + 1 } else { 0 };
                }
            }
            (repeat, first_repeat) = (period, next_first_repeat);
        }
    }
}

/// Fills `values` with copies of its first `period`.
#[inline(always)]
fn replicate<S: Copy>(values: &mut [S], period: usize) {
    // Below this, a call to memcpy costs more than the copy.
    const SHORT: usize = 48;
    let mut filled = period;
    if values.len() <= SHORT {
        (period..values.len()).for_each(|i| values[i] = values[i - period]);
        return;
    }
    while filled < values.len() {
        let length = filled.min(values.len() - filled);
        values.copy_within(..length, filled);
        filled += length;
    }
}

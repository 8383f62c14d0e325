//! A partition's rows in the order of their chunks.
//!
//! Rows are numbered over the tables, and joint tables come last whatever their axes. But each table
//! ascends, so the row that is nth by chunk is found axis by axis, with a binary search for each.

use std::ops::Range;

use crate::copy::PerAxis;
use crate::partition::Partition;

/// Whether the rows are in that order already.
pub(super) fn holds_for(partition: &Partition) -> bool {
    let varying = partition.tables().iter().filter(|table| table.row_count() > 1);
    varying.flat_map(|table| table.storage_axes()).is_sorted()
}

/// The row that is number `nth` in that order.
pub(super) fn row(partition: &Partition, mut nth: i64) -> i64 {
    let tables = partition.tables();
    // The rows of each table that agree with the chunk on the axes so far.
    let mut left: PerAxis<Range<i64>> = tables.iter().map(|table| 0..table.row_count()).collect();
    let mut candidates = partition.addressable_rows();
    for axis in 0..partition.storage_rank() {
        for (table, rows) in tables.iter().zip(&mut left) {
            let Some(lane) = table.storage_axes().position(|a| a == axis) else { continue };
            let each = candidates / (rows.end - rows.start);
            let (number, inside) = (|row| table.chunk(row, lane).number, rows.start + nth / each);
            let wanted = number(inside);
            let start = first_where(rows.start..inside, |row| number(row) == wanted);
            let end = first_where(inside + 1..rows.end, |row| number(row) > wanted);
            nth -= (start - rows.start) * each;
            (*rows, candidates) = (start..end, (end - start) * each);
        }
    }
    tables.iter().zip(&left).fold(0, |row, (table, rows)| row * table.row_count() + rows.start)
}

/// The first number from which on `holds`, or else the range's end.
fn first_where(mut range: Range<i64>, holds: impl Fn(i64) -> bool) -> i64 {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        if holds(middle) { range.end = middle } else { range.start = middle + 1 }
    }
    range.start
}

//! The usual row of a box. Rows that have as many cells on each axis, in a chunk of the same shape,
//! differ only in where they start. So their loops are worked out once, since for a small chunk that
//! costs as much as the copy.

use std::ops::Range;

use super::nest::{NO_CHUNK, Offsets, Operation};
use super::reach::Reach;
use super::{Buffer, Bytes, Copier};
use crate::error::Result;
use crate::kernel::divide::Divisor;
use crate::kernel::plane::{Cursor, Kernel, Planes, Shift};
use crate::kernel::{Dims, PerAxis};
use crate::partition::TableKind;

/// Fewer rows do not repay the work.
const LEAST_ROWS: i64 = 12;

#[derive(Debug)]
pub(super) struct UsualRow {
    /// The tables that have several rows, from the last to the first.
    tables: Dims<UsualPart>,
    pub chunk_size: usize,
    reach: Reach,
    /// Of a gather, a scatter and a fill, where one plane is all of it.
    planes: [Option<UsualPlane>; 3],
}

#[derive(Clone, Copy, Debug)]
struct UsualPlane {
    start: Shift,
    plane: Planes<'static>,
    kernel: Kernel,
}

#[derive(Debug)]
struct UsualPart {
    table: usize,
    row_count: Divisor,
    chunk_extent: i64,
    count: i64,
    first_cell: i64,
    first_position: i64,
    strides: Offsets,
    /// Rows that are known to be like the middle one, and the bytes from each to the next.
    periodic: Range<i64>,
    period: i64,
}

impl UsualRow {
    pub fn new(copier: &Copier) -> Option<Box<Self>> {
        let partition = &copier.partition;
        partition.row_count().ok().filter(|&rows| rows >= LEAST_ROWS)?;
        let tables = partition.tables();
        tables.iter().all(|table| table.kind() == TableKind::Strided).then_some(())?;
        let middle =
            tables.iter().fold(0, |row, table| row * table.row_count() + table.row_count() / 2);
        let (row, mut strides) = (partition.row(middle).ok()?, PerAxis::new());
        let chunk_size = copier.chunk_strides(row, &mut strides).ok()?;
        let mut parts = Dims::new();
        for (number, table) in tables.iter().enumerate().rev() {
            let (chunk, cells) = table.even_row(table.row_count() / 2)?;
            if table.row_count() > 1 {
                let (storage, request) =
                    (table.storage_axes().next()?, table.request_axes().next()?);
                let period = cells.count * cells.stride.signum() * copier.request.strides[request];
                parts.push(UsualPart {
                    periodic: table.periodic_rows(),
                    period,
                    table: number,
                    row_count: Divisor::new(table.row_count()),
                    chunk_extent: copier.extent(chunk),
                    count: cells.count,
                    first_cell: cells.first_cell,
                    first_position: cells.first_position,
                    strides: Offsets {
                        chunk: strides[storage],
                        request: copier.request.strides[request],
                    },
                });
            }
        }
        let mut usual = Box::new(Self {
            tables: parts,
            chunk_size,
            reach: Reach::default(),
            planes: [None; 3],
        });
        for op in [Operation::Gather, Operation::Scatter, Operation::Fill] {
            let mut nest = copier.nest(if op == Operation::Fill { NO_CHUNK } else { &strides });
            nest.add_row(row);
            if op == Operation::Gather {
                usual.reach = nest.loose_reach();
            }
            let only = nest.only_plane(op, Bytes::Plain, copier.request.size);
            usual.planes[op as usize] =
                only.map(|(start, plane)| UsualPlane { start, plane, kernel: Kernel::new(&plane) });
        }
        Some(usual)
    }

    /// How far a row is from the usual one. `None` if it differs in more than that, or does not exist.
    #[inline(always)]
    pub fn find(&self, copier: &Copier, op: Operation, row: i64) -> Option<Offsets> {
        self.planes.get(op as usize)?.as_ref().filter(|_| row >= 0)?;
        let (mut rest, mut shift) = (row, Offsets::default());
        for usual in &self.tables {
            let row;
            (rest, row) = usual.row_count.divide(rest);
            if usual.periodic.contains(&row) {
                shift.request += (row - usual.row_count.get() / 2) * usual.period;
                continue;
            }
            let (chunk, cells) = copier.partition.tables()[usual.table].even_row(row)?;
            if cells.count != usual.count || copier.extent(chunk) != usual.chunk_extent {
                return None;
            }
            shift.chunk += (cells.first_cell - usual.first_cell) * usual.strides.chunk;
            shift.request += (cells.first_position - usual.first_position) * usual.strides.request;
        }
        (rest == 0).then_some(shift)
    }

    /// # Safety
    /// As for [`Nest::copy`](super::Nest::copy), for a row that [`Self::find`] gave `shift` for.
    #[inline(always)]
    pub unsafe fn copy(
        &self,
        op: Operation,
        shift: Offsets,
        item_size: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        let Some(UsualPlane { start, plane, kernel }) = &self.planes[op as usize] else {
            return Ok(());
        };
        let own = |offsets: Offsets| {
            if op == Operation::Fill { Offsets { chunk: 0, ..offsets } } else { offsets }
        };
        let reach = Reach { low: own(self.reach.low + shift), high: own(self.reach.high + shift) };
        reach.check(op, item_size, source, target)?;
        let at =
            Cursor { source: source.start, target: target.start } + *start + op.orient(own(shift));
        // SAFETY: the plane is the row's cells, which lie in the buffers.
        unsafe { kernel.copy(at, plane) };
        Ok(())
    }
}

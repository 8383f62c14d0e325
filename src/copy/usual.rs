//! The usual row of a box. Most rows differ from it only in where they start, or also in the counts
//! of its loops. So those loops are worked out once, since for a small chunk that costs as much as
//! the copy.

use std::ops::Range;

use super::nest::{Loop, NO_CHUNK, Offsets, Operation};
use super::reach::Reach;
use super::{Buffer, Copier};
use crate::error::Result;
use crate::kernel::copy::{Cursor, Kernel, Planes, Shift, Steps};
use crate::kernel::divide::Divisor;
use crate::kernel::{Dims, PerAxis};
use crate::partition::TableKind;
use crate::transform::AxisSet;

/// Fewer rows do not repay the work.
const LEAST_ROWS: i64 = 12;

#[derive(Debug)]
pub(super) struct UsualRow {
    /// The tables that have several rows, from the last to the first.
    tables: Dims<UsualPart>,
    chunk_size: usize,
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
    /// Rows that are known to be like the middle one, and the bytes from each to the next.
    periodic: Range<i64>,
    period: i64,
    row_count: Divisor,
    table: usize,
    chunk_extent: i64,
    /// Whether no stride of a chunk depends on that extent.
    is_slowest: bool,
    count: i64,
    first_cell: i64,
    first_position: i64,
    strides: Offsets,
    /// From one of its cells to the next.
    step: Offsets,
    /// In each plane, the loop that is its alone: 0 for the lines and 1 for the items.
    own_loop: [Option<u8>; 3],
}

/// A row as the usual one, changed.
pub(super) struct Likeness<'a> {
    usual: &'a UsualPlane,
    pub chunk_size: usize,
    shift: Offsets,
    /// Before that shift.
    reach: Reach,
    /// From the row's first cell to the one that its plane starts with, less the same of the usual.
    lead: Offsets,
    /// What is added to the counts of the lines and of the items.
    more: [i64; 2],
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
        let (reach, planes) = (Reach::default(), [None; 3]);
        let mut usual = Box::new(Self { tables: Dims::new(), chunk_size, reach, planes });
        let mut loops = [[Loop::even(1, Offsets::default()); 2]; 3];
        let mut whole = copier.nest(&strides);
        whole.add_row(row);
        usual.reach = whole.loose_reach();
        for op in [Operation::Gather, Operation::Scatter, Operation::Fill] {
            let mut nest = copier.nest(NO_CHUNK);
            nest.start = op.own(whole.start);
            for each in &whole.loops {
                nest.loops.push(Loop { step: op.own(each.step), ..*each });
            }
            if let Some((start, plane, own)) =
                nest.only_plane(op, copier.bytes(op), copier.request.size)
            {
                usual.planes[op as usize] =
                    Some(UsualPlane { start, plane, kernel: Kernel::new(&plane) });
                loops[op as usize] = own;
            }
        }
        for (number, table) in tables.iter().enumerate().rev().filter(|(_, t)| t.row_count() > 1) {
            let (chunk, cells) = table.even_row(table.row_count() / 2)?;
            let storage = table.storage_axes().next()?;
            let request = copier.request.strides[table.request_axes().next()?];
            // A merged loop has a greater count.
            let is_own =
                |each: &Loop| each.axes == AxisSet::only(storage) && each.count == cells.count;
            usual.tables.push(UsualPart {
                periodic: table.periodic_rows(),
                period: cells.count * cells.stride.signum() * request,
                row_count: Divisor::new(table.row_count()),
                table: number,
                chunk_extent: copier.extent(chunk),
                is_slowest: copier.chunk_order[0] == storage,
                count: cells.count,
                first_cell: cells.first_cell,
                first_position: cells.first_position,
                strides: Offsets { chunk: strides[storage], request },
                step: Offsets { chunk: cells.stride.wrapping_mul(strides[storage]), request },
                own_loop: loops.each_ref().map(|two| two.iter().position(is_own).map(|i| i as u8)),
            });
        }
        Some(usual)
    }

    /// `None` if the row differs in more than a likeness can, or does not exist.
    #[inline(always)]
    pub fn find(&self, copier: &Copier, op: Operation, row: i64) -> Option<Likeness<'_>> {
        let usual = self.planes.get(op as usize)?.as_ref().filter(|_| row >= 0)?;
        let (&Self { chunk_size, reach, .. }, none) = (self, Offsets::default());
        let mut like = Likeness { usual, chunk_size, shift: none, reach, lead: none, more: [0; 2] };
        let mut rest = row;
        for part in &self.tables {
            let row;
            (rest, row) = part.row_count.divide(rest);
            if part.periodic.contains(&row) {
                like.shift.request += (row - part.row_count.get() / 2) * part.period;
                continue;
            }
            let (chunk, cells) = copier.partition.tables()[part.table].even_row(row)?;
            if copier.extent(chunk) != part.chunk_extent {
                let size = copier.extent(chunk).checked_mul(part.strides.chunk);
                like.chunk_size = isize::try_from(size.filter(|_| part.is_slowest)?).ok()? as usize;
            }
            if cells.count != part.count {
                let (more, own_loop) = (cells.count - part.count, part.own_loop[op as usize]?);
                like.more[usize::from(own_loop != 0)] = more;
                like.reach = like.reach.lengthened(part.step, more);
                // A loop that would walk the target backwards starts at its end.
                if op.orient(part.step).target < 0 {
                    like.lead = like.lead + part.step * more;
                }
            }
            like.shift.chunk += (cells.first_cell - part.first_cell) * part.strides.chunk;
            like.shift.request +=
                (cells.first_position - part.first_position) * part.strides.request;
        }
        (rest == 0).then_some(like)
    }
}

impl Likeness<'_> {
    /// # Safety
    /// As for [`Nest::copy`](super::Nest::copy), for the operation that it was found for.
    #[inline(always)]
    pub unsafe fn copy(
        &self,
        op: Operation,
        item_size: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        let (Reach { low, high }, UsualPlane { start, plane, kernel }) = (self.reach, self.usual);
        let reach = Reach { low: op.own(low + self.shift), high: op.own(high + self.shift) };
        reach.check(op, item_size, source, target)?;
        let shift = *start + op.orient(op.own(self.shift + self.lead));
        let at = Cursor { source: source.start, target: target.start } + shift;
        // SAFETY: the plane is the row's cells, which lie in the buffers.
        unsafe {
            if self.more == [0; 2] {
                kernel.copy(at, plane);
            } else {
                let mut plane = *plane;
                for (steps, more) in [&mut plane.lines, &mut plane.items].into_iter().zip(self.more)
                {
                    if let Steps::Even(even) = steps {
                        even.count = even.count.wrapping_add_signed(more as isize);
                    }
                }
                Kernel::new(&plane).copy(at, &plane);
            }
        }
        Ok(())
    }
}

//! Rows that differ only in where they land in the request, as most rows of a box do. Their plane
//! is worked out once, since for a small chunk that costs as much as the copy.

use std::ops::Range;

use super::binding::Place;
use super::nest::sum;
use super::{Copier, Operation, PerAxis};
use crate::kernel::Dims;
use crate::kernel::divide::Divisor;
use crate::kernel::plane::Plane;
use crate::partition::Body;

/// Fewer rows do not repay the work.
const LEAST_ROWS: i64 = 16;

#[derive(Debug)]
pub(super) struct AlikeRows {
    /// From the last table to the first.
    tables: Dims<AlikeInTable>,
    chunk_size: usize,
    /// The first such row's (source, target) offsets and plane, by operation, where one plane of even
    /// steps is all of it.
    planes: [Option<((i64, i64), Plane<'static>)>; 3],
}

#[derive(Debug)]
struct AlikeInTable {
    row_count: Divisor,
    rows: Range<i64>,
    /// The bytes from one row to the next in the request.
    step: i64,
}

pub(super) struct KnownRow<'a> {
    pub chunk_size: usize,
    pub offsets: (i64, i64),
    pub plane: &'a Plane<'static>,
}

impl AlikeRows {
    pub fn new(copier: &Copier) -> Option<Box<Self>> {
        let binding = &copier.binding;
        binding.partition.row_count().ok().filter(|&rows| rows >= LEAST_ROWS)?;
        let (mut tables, mut first_row, mut count) = (Dims::new(), 0, 1);
        for (table, walk) in binding.partition.tables().iter().zip(&binding.walks) {
            let Body::Strided(strided) = &table.body else { return None };
            let (rows, positions) = strided.alike_rows();
            first_row = first_row * table.row_count() + rows.start;
            count *= rows.end - rows.start;
            let row_count = Divisor::new(table.row_count());
            tables
                .insert(0, AlikeInTable { row_count, rows, step: positions * walk.line_stride() });
        }
        if count < LEAST_ROWS {
            return None;
        }
        let (mut place, mut strides) = (Place::default(), PerAxis::new());
        binding.locate(first_row, &mut place).ok()?;
        let chunk_size = copier.chunk_strides(&place, &mut strides).ok()?;
        let only_plane = |op| binding.only_plane(op, &place, &strides);
        let planes = [Operation::Gather, Operation::Scatter, Operation::Fill].map(only_plane);
        Some(Box::new(Self { tables, chunk_size, planes }))
    }

    /// `None` for any other row, and for one that does not exist.
    #[inline(always)]
    pub fn find(&self, op: Operation, row: i64) -> Option<KnownRow<'_>> {
        let (first, plane) = self.planes.get(op as usize)?.as_ref().filter(|_| row >= 0)?;
        let (mut rest, mut shift) = (row, 0);
        for table in &self.tables {
            let row;
            (rest, row) = table.row_count.divide(rest);
            shift += table.rows.contains(&row).then(|| (row - table.rows.start) * table.step)?;
        }
        let offsets = sum(*first, op.direction().orient((0, shift)));
        (rest == 0).then_some(KnownRow { chunk_size: self.chunk_size, offsets, plane })
    }
}

//! A box: evenly spaced, distinct cells on each storage axis. Copiers, reads and writes all keep one
//! like this, at every level of shards. Its cuts and its strides are found once, and each chunk's offsets
//! and counts follow by arithmetic.
//!
//! Take `[2:6, 1:3]` of bytes in chunks of 4 x 4. Its first axis touches two chunks and its second one,
//! so it has two rows. Row 1 is chunk (1, 0), where the box has 2 x 2 cells. They start at the chunk
//! offset 1 and the request offset 4. One loop steps by 1 on both sides, and one by 4 and by 2.

use std::ops::Range;

use super::nest::{Loop, Nest, Offsets};
use crate::grid::{Axis, AxisChunk, product};
use crate::kernel::divide::{divide_up, take_digit};
use crate::partition::{AxisCut, Progression};
use crate::transform::AxisSet;

/// One storage axis of a box. Its cells ascend in storage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BoxAxis {
    pub cut: AxisCut,
    /// The bytes from each coordinate of a chunk to the next, and from each of the box's cells to the next
    /// in the request. The first is 0 for a shard, and until [`Self::set_chunk_strides`].
    pub strides: Offsets,
    /// The edge of every chunk, or 0 if they vary.
    edge: i64,
}

impl BoxAxis {
    /// The cells `first + i * step`, for `i < count`, whose coordinates fit `i64`. If they descend,
    /// `offset` moves from the first one's place in the request to the last one's. It is `None` if they
    /// repeat, leave the axis, or skip some of its chunks and not others.
    #[inline(always)]
    pub fn new(
        axis: &Axis,
        [first, step, count]: [i64; 3],
        request_stride: i64,
        offset: &mut i64,
    ) -> Option<Self> {
        let (valid, edge) = (axis.coordinates(), axis.fixed_size().unwrap_or(0));
        if count == 1 {
            let cut = valid.contains(&first).then(|| AxisCut::new(axis, first, 1, 1))?;
            return Some(Self { cut, strides: Offsets::default(), edge });
        }
        let last = first.wrapping_add(step.wrapping_mul(count - 1));
        (step != 0 && valid.contains(&first) && valid.contains(&last)).then_some(())?;
        AxisCut::suits(axis, step.abs()).then_some(())?;
        *offset += if step < 0 { (count - 1) * request_stride } else { 0 };
        let cut = AxisCut::new(axis, first.min(last), step.abs(), count);
        Some(Self {
            cut,
            strides: Offsets { chunk: 0, request: request_stride * step.signum() },
            edge,
        })
    }

    /// The cells in a shard that has some, cut by the `inner` chunks of the whole array. `offset` moves
    /// to the place of the lowest in the request.
    #[inline]
    pub fn inside(&self, shard: AxisChunk, inner: &Axis, offset: &mut i64) -> Self {
        let cells = self.cut.within(shard);
        *offset += cells.first_position * self.strides.request;
        let cut = AxisCut::new(inner, shard.start + cells.first_cell, self.cut.step, cells.count);
        Self { cut, edge: inner.edge_range().0, ..*self }
    }

    /// Gives a box the strides of chunks that have their axes in `order`, slowest first. It is `None` if
    /// those overflow or differ from chunk to chunk, as they do where an edge varies but the slowest.
    #[inline(always)]
    pub fn set_chunk_strides(
        axes: &mut [Self],
        grid: &[Axis],
        order: &[usize],
        item_size: i64,
    ) -> Option<()> {
        let mut stride = item_size;
        for &a in order.iter().rev() {
            let own = &mut axes[a];
            (own.edge > 0 || own.cut.chunk_count == 1 || a == order[0]).then_some(())?;
            let extent = if own.edge > 0 { own.edge } else { own.cells(&grid[a], 0).1 };
            (own.strides.chunk, stride) = (stride, stride.checked_mul(extent)?);
        }
        Some(())
    }

    /// Which of the touched chunks it crosses from edge to edge, and the bytes in the request from one of
    /// those to the next. It is `None` unless there are some, and they all have the same cells.
    pub(super) fn interior(&self) -> Option<(Range<i64>, i64)> {
        let Self { cut: AxisCut { first_local, step, count, .. }, strides, edge } = *self;
        (edge > 0 && edge % step == 0).then_some(())?;
        let chunks = i64::from(first_local >= step)..(first_local + (count - 1) * step + 1) / edge;
        (!chunks.is_empty()).then(|| (chunks, (edge / step).wrapping_mul(strides.request)))
    }

    /// The cells in the `nth` touched chunk, and that chunk's extent. The first two cases are the last
    /// with less arithmetic, which is most of what a small chunk costs.
    #[inline(always)]
    fn cells(&self, axis: &Axis, nth: i64) -> (Progression, i64) {
        let Self {
            cut: AxisCut { first_local, step: stride, count, chunk_count, .. }, edge, ..
        } = *self;
        if edge > 0 && chunk_count == 1 {
            (Progression { first_cell: first_local, stride, first_position: 0, count }, edge)
        } else if stride <= edge {
            let start = nth * edge - first_local;
            let [first_position, end] = match [start.max(0), start.saturating_add(edge)] {
                ends if stride == 1 => ends,
                [from, to] => [divide_up(from, stride), divide_up(to, stride)],
            };
            let (first_cell, count) =
                (first_position * stride - start, count.min(end) - first_position);
            (Progression { first_cell, stride, first_position, count }, edge)
        } else {
            let chunk = axis.known_chunk(self.cut.chunk_number(axis, nth));
            (self.cut.within(chunk), chunk.codec_size)
        }
    }
}

/// A box on a grid. Its rows are the chunks that it touches, in C order.
#[derive(Clone, Copy)]
pub(crate) struct Hyperslab<'a> {
    pub axes: &'a [BoxAxis],
    pub grid: &'a [Axis],
    /// Where the request has the cell that is lowest in storage.
    pub offset: i64,
}

impl Hyperslab<'_> {
    /// It is `None` past `i64::MAX`.
    #[inline(always)]
    pub fn row_count(self) -> Option<i64> {
        product(self.axes.iter().map(|axis| axis.cut.chunk_count))
    }

    /// Hands `visit` each axis, from the last to the first, with the number of a row's chunk.
    #[inline(always)]
    pub fn for_each_chunk_number(self, mut row: i64, mut visit: impl FnMut(usize, i64)) {
        for (a, (BoxAxis { cut, .. }, axis)) in self.axes.iter().zip(self.grid).enumerate().rev() {
            visit(a, cut.chunk_number(axis, take_digit(&mut row, cut.chunk_count)));
        }
    }

    /// Whether a row has all of its chunk's data.
    pub fn covers(self, mut row: i64) -> bool {
        self.axes.iter().zip(self.grid).rev().all(|(own, axis)| {
            let nth = take_digit(&mut row, own.cut.chunk_count);
            let (cells, extent) = own.cells(axis, nth);
            cells.count == extent
                || cells.count == axis.known_chunk(own.cut.chunk_number(axis, nth)).data_size
        })
    }

    /// Adds a row's cells to a nest that has no loops, and gives the size of its chunk.
    #[inline(always)]
    pub fn add_row(self, mut row: i64, nest: &mut Nest) -> i64 {
        let (mut start, mut size) =
            (nest.start + Offsets { chunk: 0, request: self.offset }, nest.item_size);
        for (a, own) in self.axes.iter().enumerate().rev() {
            let nth = if own.cut.chunk_count == 1 {
                0
            } else {
                take_digit(&mut row, own.cut.chunk_count)
            };
            let (cells, extent) = own.cells(&self.grid[a], nth);
            start.chunk += cells.first_cell * own.strides.chunk;
            start.request += cells.first_position * own.strides.request;
            if cells.count > 1 {
                let step = Offsets { chunk: cells.stride * own.strides.chunk, ..own.strides };
                nest.loops.push(Loop {
                    count: cells.count,
                    step,
                    axes: AxisSet::only(a),
                    list: None,
                });
            }
            size = size.max(extent * own.strides.chunk);
        }
        // In a chunk of Fortran order, the first axis is the fastest.
        if matches!(&nest.loops[..], [first, .., last] if first.step.chunk > last.step.chunk) {
            nest.loops.reverse();
        }
        nest.start = start;
        size
    }
}

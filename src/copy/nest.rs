//! The loops that visit the wanted cells of one chunk.
//!
//! To gather `[0:4, [3, 0]]` from a chunk of 4 x 8 bytes takes two loops. One is *even*: it has 4 passes,
//! and steps by 8 bytes in the chunk and 2 in the request. The other is a *list*, whose chunk offsets 3
//! and 0 are read from a table.
//!
//! The cells are the product of the loops, and each loop keeps its duplicates in request order. So however
//! the loops are nested, the last visit to a chunk cell is by the last request cell in C order.

use std::ops::{Add, ControlFlow, Mul};

use crate::check::MAX_RANK;
use crate::kernel::PerAxis;
use crate::kernel::copy::Shift;
use crate::partition::{Progression, Row, Span, TableRow};
use crate::transform::AxisSet;

/// The chunk strides of a fill: every cell of the chunk is the one value.
pub(crate) const NO_CHUNK: &[i64] = &[0; MAX_RANK];

/// A number of bytes in the chunk and in the request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Offsets {
    pub chunk: i64,
    pub request: i64,
}

impl Add for Offsets {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { chunk: self.chunk + other.chunk, request: self.request + other.request }
    }
}

impl Mul<i64> for Offsets {
    type Output = Self;

    #[inline(always)]
    fn mul(self, times: i64) -> Self {
        Self { chunk: self.chunk * times, request: self.request * times }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    /// Chunk to request.
    Gather,
    /// Request to chunk.
    Scatter,
    /// Value to request.
    Fill,
    /// Value to chunk.
    Pad,
}

impl Operation {
    #[inline(always)]
    pub(super) fn writes_chunk(self) -> bool {
        matches!(self, Self::Scatter | Self::Pad)
    }

    #[inline(always)]
    pub(super) fn orient(self, Offsets { chunk, request }: Offsets) -> Shift {
        if self.writes_chunk() {
            Shift { source: request, target: chunk }
        } else {
            Shift { source: chunk, target: request }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    /// The number of passes of an even loop. It is 0 for a list.
    pub count: i64,
    /// The bytes from one pass to the next. A list has its smallest stride in the chunk here, which
    /// serves only to order the loops, and the stride of its last request axis.
    pub step: Offsets,
    /// The storage axes that it moves along, until it is merged.
    pub axes: AxisSet,
    pub list: Option<TableRow<'a>>,
}

/// Evenly spaced passes of a loop.
#[derive(Clone, Copy)]
pub(super) struct Passes {
    /// The first pass's number in an even loop, or its request position in a list.
    pub ordinal: i64,
    pub start: Offsets,
    pub step: Offsets,
    pub count: i64,
}

impl Loop<'_> {
    #[inline(always)]
    pub fn even(count: i64, step: Offsets) -> Self {
        Self { count, step, axes: AxisSet::default(), list: None }
    }

    /// Whether passes of this step go on where the loop ends.
    #[inline(always)]
    pub fn is_continued_by(&self, step: Offsets) -> bool {
        self.list.is_none()
            && self.step.chunk.checked_mul(self.count) == Some(step.chunk)
            && self.step.request.checked_mul(self.count) == Some(step.request)
    }
}

/// A nest is large, so it is built where it is used.
pub(crate) struct Nest<'a> {
    pub(super) item_size: i64,
    /// Lists work their offsets out from these strides, which are by axis.
    pub chunk_strides: &'a [i64],
    pub request_strides: &'a [i64],
    /// The offsets of the first cell, before any list adds its own.
    pub start: Offsets,
    /// Each loop has several passes. They are added fastest first, and arranged with the innermost last.
    pub(super) loops: PerAxis<Loop<'a>>,
}

impl<'a> Nest<'a> {
    /// A nest of one cell, at `start`. Strides are in bytes, and the offsets under them fit `isize`.
    #[inline(always)]
    pub fn new(
        item_size: i64,
        chunk_strides: &'a [i64],
        request_strides: &'a [i64],
        start: Offsets,
    ) -> Self {
        Self { item_size, chunk_strides, request_strides, start, loops: PerAxis::new() }
    }

    /// A fill writes items of the request's size, which need not be the chunk's.
    #[inline(always)]
    pub fn set_item_size(&mut self, size: usize) {
        self.item_size = size as i64;
    }

    #[inline(always)]
    pub fn add_row(&mut self, row: Row<'a>) {
        // `for_each` would not be inlined.
        for part in row.parts() {
            self.add_part(part);
        }
        row.repeats().for_each(|(axis, count)| self.add_repeat(axis, count));
    }

    #[inline(always)]
    fn add_part(&mut self, part: TableRow<'a>) {
        let axes = part.axes();
        let last = axes.request.iter().last().map_or(0, |axis| self.request_strides[axis]);
        match part.only_span(self.chunk_strides) {
            Some(span) => {
                self.add_span(span, axes.storage, self.request_offset(part, span.position), last)
            }
            None => {
                let strides = axes.storage.iter().map(|a| self.chunk_strides[a].saturating_abs());
                let step = Offsets { chunk: strides.min().unwrap_or(0), request: last };
                self.loops.push(Loop { count: 0, step, axes: axes.storage, list: Some(part) });
            }
        }
    }

    /// Adds cells of one storage axis, in the chunk's own coordinates.
    #[inline(always)]
    pub fn add_progression(&mut self, storage: usize, request: Option<usize>, cells: Progression) {
        let stride = request.map_or(0, |axis| self.request_strides[axis]);
        let span = Span::of(cells, self.chunk_strides[storage]);
        self.add_span(span, AxisSet::only(storage), span.position * stride, stride);
    }

    #[inline(always)]
    fn add_span(&mut self, span: Span, axes: AxisSet, request: i64, stride: i64) {
        self.start = self.start + Offsets { chunk: span.offset, request };
        if span.count > 1 {
            let step = Offsets { chunk: span.step, request: stride };
            self.loops.push(Loop { count: span.count, step, axes, list: None });
        }
    }

    /// Makes every chunk offset 0, as a fill needs them. A list has the strides [`NO_CHUNK`] already.
    #[inline(always)]
    pub fn stay_in_chunk(&mut self) {
        self.start.chunk = 0;
        self.loops.iter_mut().for_each(|each| each.step.chunk = 0);
    }

    /// Adds a request axis along which the same cells repeat.
    #[inline(always)]
    pub fn add_repeat(&mut self, axis: usize, count: i64) {
        if count > 1 {
            let step = Offsets { chunk: 0, request: self.request_strides[axis] };
            self.loops.push(Loop::even(count, step));
        }
    }

    #[inline(always)]
    pub(super) fn request_offset(&self, part: TableRow, position: i64) -> i64 {
        let mut axes = part.axes().request.iter();
        match (axes.next(), axes.next()) {
            (None, _) => 0,
            (Some(axis), None) => position * self.request_strides[axis],
            _ => self.unravelled_offset(part, position),
        }
    }

    fn unravelled_offset(&self, part: TableRow, mut position: i64) -> i64 {
        let offset = |(axis, extent): (usize, i64)| {
            let along = position % extent;
            position /= extent;
            along * self.request_strides[axis]
        };
        part.request_axes().rev().map(offset).sum()
    }

    /// Whether a list's offsets in the request are its positions times the last stride.
    pub(super) fn is_linear(&self, part: TableRow, last: i64) -> bool {
        let mut expected = Some(last);
        part.request_axes().rev().all(|(axis, extent)| {
            let stride = self.request_strides[axis];
            std::mem::replace(&mut expected, stride.checked_mul(extent)) == Some(stride)
        })
    }

    /// Hands `visit` a loop's passes from an ordinal on, which is not negative.
    pub(super) fn for_each_passes(
        &self,
        of: &Loop,
        from: i64,
        visit: &mut dyn FnMut(Passes) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match of.list {
            Some(part) => part.for_each_span(self.chunk_strides, from, |span| {
                let request = self.request_offset(part, span.position);
                visit(Passes {
                    ordinal: span.position,
                    start: Offsets { chunk: span.offset, request },
                    step: Offsets { chunk: span.step, request: of.step.request },
                    count: span.count,
                })
            }),
            None if from < of.count => {
                let (step, count) = (of.step, of.count - from);
                visit(Passes { ordinal: from, start: step * from, step, count })
            }
            None => ControlFlow::Continue(()),
        }
    }

    /// Leaves out all but the last pass of each loop that would write one chunk cell many times.
    #[inline(always)]
    pub(super) fn skip_overwritten(&mut self) {
        let overwrites = |each: &Loop| each.list.is_none() && each.step.chunk == 0;
        while let Some(found) = self.loops.iter().position(overwrites) {
            let each = self.loops.remove(found);
            self.start = self.start + each.step * (each.count - 1);
        }
    }

    /// Orders the loops to walk the target forwards, and merges those that continue each other.
    #[inline(always)]
    pub(super) fn arrange(&mut self, op: Operation) {
        let target = |each: &Loop| op.orient(each.step).target;
        let loops = self.loops.as_mut_slice();
        // A row's parts come fastest first, and usually stay in that order.
        if loops.len() > 1 && target(&loops[0]).abs() < target(&loops[loops.len() - 1]).abs() {
            loops.reverse();
        }
        for next in 0..loops.len() {
            let each = &mut loops[next];
            if each.list.is_none() && target(each) < 0 {
                self.start = self.start + each.step * (each.count - 1);
                each.step = each.step * -1;
            }
            let mut place = next;
            while place > 0 && target(&loops[place - 1]).abs() < target(&loops[place]).abs() {
                loops.swap(place - 1, place);
                place -= 1;
            }
        }
        let mut kept = 0;
        for next in 1..loops.len() {
            let (outer, inner) = (&loops[kept], &loops[next]);
            let merges = outer.list.is_none() && inner.is_continued_by(outer.step);
            match outer.count.checked_mul(inner.count).filter(|_| merges) {
                Some(count) => loops[kept] = Loop { count, ..*inner },
                None => {
                    kept += 1;
                    if kept < next {
                        loops[kept] = loops[next];
                    }
                }
            }
        }
        self.loops.truncate(kept + 1);
    }

    /// Removes the innermost loop if it has this step, and returns its count, or else 1.
    #[inline(always)]
    pub(super) fn fold(&mut self, step: Offsets) -> i64 {
        match self.loops.last() {
            Some(&Loop { count, step: found, list: None, .. }) if found == step => {
                self.loops.pop();
                count
            }
            _ => 1,
        }
    }
}

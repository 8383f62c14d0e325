//! From a nest of loops to the kernels that copy.
//!
//! A kernel takes up to three loops: *planes* of *lines* of *items*. An item is all the bytes that both
//! sides hold contiguously. So `[0:4, 0:4, 0:8]` of a chunk of 16 x 16 x 16 bytes is one plane of 4 lines,
//! each of 4 items of 8 bytes. A list is decoded a block at a time, and each block is used for every pass
//! of the loops around it.

use std::cell::OnceCell;
use std::ops::ControlFlow::Continue;

use arrayvec::ArrayVec;

use super::Buffer;
use super::bounds::{Bounds, Reach};
use super::nest::{Loop, Nest, Offsets, Operation};
use crate::error::{Error, Result};
use crate::kernel::arch::vectorized;
use crate::kernel::copy::{
    ByteSpan, Bytes, Cursor, Even, Item, MaskWord, Masked, Planes, Prefetch, Shift, Stepping,
    copy_masked, copy_planes, copy_spans,
};
use crate::kernel::memory::write;
use crate::kernel::{BLOCK, shortcuts_are_on};
use crate::partition::{Spacing, TableRow, WORDS, Word};

/// Planes of up to this many lines are joined.
const FEW_LINES: usize = BLOCK / 4;
/// A request of up to this many bytes, and its cells in the chunks, are taken to be in a cache.
pub(super) const CACHED: usize = 512 << 10;
/// A request of this many bytes is taken to have left the caches by the time that the host reads it.
const UNCACHED: usize = 16 << 20;
/// The spans that are decoded at once.
const BATCH: usize = BLOCK / 2;

impl<'a> Nest<'a> {
    /// Moves the cells, and uses the nest up. A cell outside either buffer is `Internal`, and never moves.
    ///
    /// # Safety
    /// Within `source` the cells are readable, and within `target` writable, where they have bytes
    /// of their own and overlap none in `source`. Meanwhile no other thread writes them in either, or
    /// reads them in `target`. Unless the bytes are opaque, those that are read are plain data.
    #[inline(always)]
    pub unsafe fn copy(
        &mut self,
        op: Operation,
        bytes: Bytes,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        let (bounds, start) = (Bounds { source, target }, op.orient(self.start));
        let ahead = prefetch_for(op, if op.writes_chunk() { source.size } else { target.size });
        let Some((width, [items, lines])) = self.as_ordered_plane(op) else {
            // SAFETY: the nest's cells are readable in the source and writable in the target.
            return unsafe { self.arrange_and_copy(op, bytes, ahead, bounds) };
        };
        // SAFETY: these items are the nest's cells.
        unsafe {
            copy_plane(bounds, start, Item { width, period: width, bytes, ahead }, items, lines)
        }
    }

    /// The bytes that the first loops visit contiguously on both sides, and the other loops.
    #[inline(always)]
    pub(super) fn leading_span(&self) -> (i64, &[Loop<'a>]) {
        let (mut width, mut loops) = (self.item_size, self.loops.as_slice());
        while let [first, rest @ ..] = loops
            && first.list.is_none()
            && first.step == (Offsets { chunk: width, request: width })
        {
            (width, loops) = (width.wrapping_mul(first.count), rest);
        }
        (width, loops)
    }

    /// The width of an item and the loops over items and lines, if there are no others, and both sides
    /// have them in that order already. Most boxes do, and for a small chunk arranging the loops would
    /// cost as much as the copy.
    #[inline(always)]
    fn as_ordered_plane(&self, op: Operation) -> Option<(usize, [Even; 2])> {
        let (width, loops) = self.leading_span();
        let exceeds = |each: &Loop, inner: Offsets| {
            each.list.is_none()
                && each.step.chunk > inner.chunk
                && each.step.request > inner.request
        };
        let plane = match loops {
            _ if !shortcuts_are_on() => return None,
            [] => [Even::ONCE; 2],
            [items] if exceeds(items, Offsets::default()) => [even(items, op), Even::ONCE],
            [items, lines]
                if exceeds(items, Offsets::default())
                    && exceeds(lines, items.step)
                    && !items.is_continued_by(lines.step) =>
            {
                [even(items, op), even(lines, op)]
            }
            _ => return None,
        };
        Some((width as usize, plane))
    }

    /// # Safety
    /// The buffers and the cells are as [`Self::copy`] requires.
    #[inline(never)]
    unsafe fn arrange_and_copy(
        &mut self,
        op: Operation,
        bytes: Bytes,
        ahead: Prefetch,
        bounds: Bounds,
    ) -> Result<()> {
        let (item, [items, lines], is_transposed) = self.take_innermost(op, bytes, ahead);
        if self.loops.is_empty() && items.list.is_none() && lines.list.is_none() {
            // SAFETY: the loops were only rearranged, so they name the same cells.
            return unsafe {
                copy_plane(bounds, op.orient(self.start), item, even(&items, op), even(&lines, op))
            };
        }
        let fault = OnceCell::new();
        let copy = NestCopy { nest: self, op, item, items, lines, is_transposed, bounds, fault };
        // SAFETY: the loops were only rearranged, so they name the same cells.
        unsafe { copy.run() };
        copy.fault.into_inner().map_or(Ok(()), Err)
    }

    /// Takes all the loops of a box out as one plane, if they make no more.
    pub(super) fn as_one_plane(
        &mut self,
        op: Operation,
        bytes: Bytes,
        ahead: Prefetch,
    ) -> Option<Planes<'static>> {
        let (item, loops, _) = self.take_innermost(op, bytes, ahead);
        let [items, lines] = loops.map(|each| Stepping::Even(even(&each, op)));
        self.loops.is_empty().then_some(Planes { planes: Even::ONCE, lines, items, item })
    }

    /// Arranges the loops, and takes out the item and the loops over items and lines. Says too whether the
    /// copy is transposed.
    #[inline(always)]
    fn take_innermost(
        &mut self,
        op: Operation,
        bytes: Bytes,
        ahead: Prefetch,
    ) -> (Item, [Loop<'a>; 2], bool) {
        if op.writes_chunk() {
            self.skip_overwritten();
        }
        self.arrange(op);
        let size = self.item_size;
        let is_one_value = self.reads_one_cell(op) && !matches!(bytes, Bytes::Swapped(_));
        let dense = match (is_one_value, op.writes_chunk()) {
            (false, _) => Offsets { chunk: size, request: size },
            (true, false) => Offsets { chunk: 0, request: size },
            (true, true) => Offsets { chunk: size, request: 0 },
        };
        let width = (size * self.fold(dense)) as usize;
        let item =
            Item { width, period: if is_one_value { size as usize } else { width }, bytes, ahead };
        let once = Loop::even(1, Offsets::default());
        let items = self.loops.pop().unwrap_or(once);
        let is_transposed = self.face_source(&items, op);
        (item, [items, self.loops.pop().unwrap_or(once)], is_transposed)
    }

    /// Whether no loop moves in the source, as in a fill.
    #[inline(always)]
    fn reads_one_cell(&self, op: Operation) -> bool {
        self.loops.iter().all(|each| match each.list.map(TableRow::axes) {
            None => op.orient(each.step).source == 0,
            Some(axes) if op.writes_chunk() => {
                axes.request.iter().all(|a| self.request_strides[a] == 0)
            }
            Some(axes) => axes.storage.iter().all(|a| self.chunk_strides[a] == 0),
        })
    }

    /// If some loop is denser in the source than `items` is, makes the densest the innermost of the
    /// rest, so that a transposed copy uses whole cache lines on both sides. Says whether one was.
    #[inline(always)]
    fn face_source(&mut self, items: &Loop, op: Operation) -> bool {
        let source = |each: &Loop| op.orient(each.step).source.abs();
        let (mut densest, mut least) = (None, source(items));
        for (i, each) in self.loops.iter().enumerate() {
            if (1..least).contains(&source(each)) {
                (densest, least) = (Some(i), source(each));
            }
        }
        densest.inspect(|&i| self.loops[i..].rotate_left(1)).is_some()
    }
}

/// # Safety
/// Where the items lie in the buffers, they are as [`Nest::copy`] requires of its cells.
#[inline(always)]
unsafe fn copy_plane(
    bounds: Bounds,
    start: Shift,
    item: Item,
    items: Even,
    lines: Even,
) -> Result<()> {
    let Item { width, period, bytes, ahead } = item;
    // SAFETY: `admit` finds the items inside the buffers before they move.
    unsafe {
        if items.count * lines.count == 1
            && period == width
            && bytes == Bytes::Plain
            && ahead != Prefetch::Memory
        {
            let at = bounds.admit(start, Reach::of_item(item))?;
            at.source.copy_to_nonoverlapping(at.target, width);
        } else {
            let (lines, items) = (Stepping::Even(lines), Stepping::Even(items));
            let planes = Planes { planes: Even::ONCE, lines, items, item };
            copy_planes(bounds.admit(start, Reach::of_planes(&planes))?, &planes);
        }
    }
    Ok(())
}

#[inline(always)]
pub(super) fn prefetch_for(op: Operation, request_size: usize) -> Prefetch {
    match (request_size > CACHED, op.writes_chunk()) {
        (false, _) => Prefetch::Nothing,
        (true, true) => Prefetch::Source,
        (true, false) if request_size < UNCACHED => Prefetch::Target,
        (true, false) => Prefetch::Memory,
    }
}

#[inline(always)]
fn even(of: &Loop, op: Operation) -> Even {
    Even { count: of.count as usize, step: op.orient(of.step) }
}

/// An arranged nest, whose two innermost loops have been taken out of it.
struct NestCopy<'a> {
    nest: &'a Nest<'a>,
    op: Operation,
    item: Item,
    items: Loop<'a>,
    lines: Loop<'a>,
    is_transposed: bool,
    bounds: Bounds,
    /// The first error, after which nothing more is copied.
    fault: OnceCell<Error>,
}

impl NestCopy<'_> {
    /// The cursor for a kernel that reaches so far from `at`, which counts from the nest's start.
    #[inline(always)]
    fn admit(&self, at: Shift, reach: Reach) -> Option<Cursor> {
        let cursor = self.bounds.admit(self.op.orient(self.nest.start) + at, reach);
        cursor.map_err(|error| self.fault.set(error)).ok().filter(|_| self.fault.get().is_none())
    }

    /// # Safety
    /// Where the cells lie in the buffers, they are as [`Nest::copy`] requires.
    #[inline(always)]
    unsafe fn run(&self) {
        let (item, items) = (self.item, &self.items);
        let list = items.list.filter(|_| item.period == item.width);
        let dense = Offsets { chunk: item.width as i64, request: item.width as i64 };
        let step = |chunk| Offsets { chunk, ..items.step };
        // SAFETY: each way names the nest's cells, and copies only those that `admit` lets through.
        unsafe {
            match list.map(|part| (part, part.spacing(self.nest.chunk_strides))) {
                Some((part, Spacing::Words { step: chunk })) => self.copy_words(part, step(chunk)),
                Some((part, Spacing::Spans { step: chunk, .. })) if step(chunk) == dense => {
                    self.copy_spans(part);
                }
                _ => self.for_each_stepping(items, &mut |start, items| {
                    let line = Reach::of_item(item).plus(Reach::of_loop(items));
                    self.for_each_lines(items.count(), &mut |at, planes, lines| {
                        let reach = line.plus(Reach::of_loop(lines)).plus(Reach::of_even(planes));
                        if let Some(at) = self.admit(at + start, reach) {
                            copy_planes(at, &Planes { planes, lines, items, item });
                        }
                    });
                }),
            }
        }
    }

    /// # Safety
    /// The contract is that of [`Self::run`], and the items are a mask's.
    #[inline(never)]
    unsafe fn copy_words(&self, part: TableRow, step: Offsets) {
        let (op, source_is_spread) = (self.op, !self.op.writes_chunk());
        let placed = |word: &Word| {
            let start = Offsets { chunk: word.offset, request: word.position * step.request };
            MaskWord { start: op.orient(start), bits: word.bits }
        };
        part.for_each_words(self.nest.chunk_strides, &mut |batch| {
            let mut words = ArrayVec::<MaskWord, WORDS>::new();
            write::append(&mut words, batch.iter().map(placed));
            let (lines, step, item) = (Stepping::ONCE, op.orient(step), self.item);
            let masked = Masked { lines, words: &words, step, source_is_spread, item };
            self.for_each_plane(Reach::of_words(&masked), &mut |at, lines| {
                // SAFETY: the words name the nest's cells, and the plane was admitted.
                unsafe { copy_masked(at, &Masked { lines, ..masked }) };
            });
        });
    }

    /// # Safety
    /// The contract is that of [`Self::run`], and the items of each span are adjacent on both sides.
    #[inline(never)]
    unsafe fn copy_spans(&self, part: TableRow) {
        let Item { width, bytes, ahead, .. } = self.item;
        let flush = |spans: &[ByteSpan]| {
            // SAFETY: the spans are the nest's cells, and the plane was admitted.
            self.for_each_plane(Reach::of_spans(spans), &mut |at, lines| unsafe {
                copy_spans(at, lines, spans, bytes, ahead)
            });
        };
        let mut spans = ArrayVec::<ByteSpan, BATCH>::new();
        let _ = part.for_each_span(self.nest.chunk_strides, 0, |span| {
            if spans.is_full() {
                flush(&spans);
                spans.clear();
            }
            let start = Offsets { chunk: span.offset, request: span.position * width as i64 };
            spans.push(ByteSpan {
                start: self.op.orient(start),
                length: span.count as usize * width,
            });
            Continue(())
        });
        flush(&spans);
    }

    /// Hands `visit` a loop's offsets, with the start that they count from: whole, or a span or a block at a time.
    fn for_each_stepping(&self, of: &Loop, visit: &mut dyn FnMut(Shift, Stepping)) {
        let (nest, op) = (self.nest, self.op);
        let Some(part) = of.list else { return visit(Shift::NONE, Stepping::Even(even(of, op))) };
        if let Spacing::Spans { are_long: true, .. } = part.spacing(nest.chunk_strides) {
            let _ = nest.for_each_passes(of, 0, &mut |passes| {
                let step = if passes.count > 1 { passes.step } else { Offsets::default() };
                visit(
                    op.orient(passes.start),
                    Stepping::Even(even(&Loop::even(passes.count, step), op)),
                );
                Continue(())
            });
            return;
        }
        let (stride, is_linear) = (of.step.request, nest.is_linear(part, of.step.request));
        part.for_each_block(nest.chunk_strides, &mut |chunk, request| {
            if is_linear {
                vectorized(
                    #[inline(always)]
                    || request.iter_mut().for_each(|position| *position *= stride),
                );
            } else {
                request
                    .iter_mut()
                    .for_each(|position| *position = nest.request_offset(part, *position));
            }
            let (source, target) =
                if op.writes_chunk() { (request, chunk) } else { (chunk, request) };
            visit(Shift::NONE, Stepping::Listed { source, target });
        });
    }

    /// Hands `visit` each plane that lies in the buffers, given the reach of one of its lines.
    fn for_each_plane(&self, line: Reach, visit: &mut dyn FnMut(Cursor, Stepping)) {
        self.for_each_lines(0, &mut |at, planes, lines| {
            let reach = line.plus(Reach::of_loop(lines)).plus(Reach::of_even(planes));
            if let Some(at) = self.admit(at, reach) {
                (0..planes.count).for_each(|plane| visit(at + planes.step * plane as i64, lines));
            }
        });
    }

    /// Hands `visit` all the loops around lines of so many items, as planes of lines.
    fn for_each_lines(&self, items: usize, visit: &mut dyn FnMut(Shift, Even, Stepping)) {
        let own = &self.lines;
        if own.list.is_none() && self.nest.loops.is_empty() {
            return visit(Shift::NONE, Even::ONCE, Stepping::Even(even(own, self.op)));
        }
        self.for_each_stepping(own, &mut |at, lines| {
            let is_narrow =
                matches!(lines, Stepping::Even(lines) if Planes::is_narrow(lines, items));
            let outer = self.nest.loops.as_slice();
            // The kernels for small items prefetch from one plane into the next.
            let is_small = items > 0 && self.item.width <= 16;
            if !(outer.is_empty()
                || is_small && matches!(outer, [Loop { list: None, .. }])
                || self.is_transposed
                || is_narrow
                || lines.count() > FEW_LINES)
            {
                return self.join_planes(lines, &mut |lines| visit(at, Even::ONCE, lines));
            }
            let (planes, outer) = match outer.split_last() {
                Some((planes, outer)) if planes.list.is_none() => (even(planes, self.op), outer),
                _ => (Even::ONCE, outer),
            };
            self.walk(outer, Shift::NONE, &mut |shift| visit(at + shift, planes, lines));
        });
    }

    /// Lists the lines of many small planes as one, so that the kernel can prefetch across them.
    #[inline(never)]
    fn join_planes(&self, lines: Stepping, visit: &mut dyn FnMut(Stepping)) {
        let (mut source, mut target) = (ArrayVec::<_, BLOCK>::new(), ArrayVec::<_, BLOCK>::new());
        let Some((planes, outer)) = self.nest.loops.split_last() else { return visit(lines) };
        self.for_each_stepping(planes, &mut |start, planes| {
            self.walk(outer, start, &mut |at| {
                for plane in (0..planes.count()).map(|plane| at + planes.get(plane)) {
                    if source.remaining_capacity() < lines.count() {
                        visit(Stepping::Listed { source: &source, target: &target });
                        source.clear();
                        target.clear();
                    }
                    if let Stepping::Listed { source: sources, target: targets } = lines {
                        let from = |start: i64| move |&line: &i64| start.wrapping_add(line);
                        write::append(&mut source, sources.iter().map(from(plane.source)));
                        write::append(&mut target, targets.iter().map(from(plane.target)));
                    } else {
                        let starts = (0..lines.count()).map(|line| plane + lines.get(line));
                        let starts = starts.map(|at| (at.source, at.target));
                        write::append_pairs(&mut source, &mut target, starts);
                    }
                }
            });
        });
        visit(Stepping::Listed { source: &source, target: &target });
    }

    fn walk(&self, loops: &[Loop], at: Shift, visit: &mut dyn FnMut(Shift)) {
        let Some((outermost, rest)) = loops.split_first() else { return visit(at) };
        let _ = self.nest.for_each_passes(outermost, 0, &mut |passes| {
            let (start, step) = (at + self.op.orient(passes.start), self.op.orient(passes.step));
            for at in (0..passes.count).map(|pass| start + step * pass) {
                if rest.is_empty() { visit(at) } else { self.walk(rest, at, visit) }
            }
            Continue(())
        });
    }
}

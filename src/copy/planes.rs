//! From a nest of loops to the kernels that copy.
//!
//! The innermost loop gives a line's *items*, and the next one the *lines*. A list is decoded a block
//! at a time, and each block is used for every pass of the loops around it.

use std::ops::ControlFlow::Continue;

use arrayvec::ArrayVec;

use super::Buffer;
use super::nest::{Loop, Nest, Offsets, Operation};
use super::reach::Reach;
use crate::error::Result;
use crate::kernel::BLOCK;
use crate::kernel::arch::vectorized;
use crate::kernel::copy::{
    Ahead, ByteSpan, Bytes, Cursor, Even, Item, MaskWord, Masked, Planes, Shift, Steps,
    copy_masked, copy_planes, copy_spans,
};
use crate::kernel::memory::write;
use crate::partition::{Part, Spacing, WORDS, Word};

/// Planes of up to this many lines are joined.
const FEW_LINES: usize = BLOCK / 4;
/// A request of up to this many bytes, and its cells in the chunks, are taken to be in a cache.
pub(super) const CACHED: usize = 512 << 10;
/// And one of this many is taken to be in none by the time that the host reads it.
const UNCACHED: usize = 16 << 20;
/// The spans that are decoded at once.
const BATCH: usize = BLOCK / 2;

impl<'a> Nest<'a> {
    /// Checks that the cells lie in both buffers, and then moves them. The nest is used up.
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
        // SAFETY: by the caller.
        unsafe {
            if op.writes_chunk() {
                self.copy_one_way::<true>(bytes, source, target)
            } else {
                self.copy_one_way::<false>(bytes, source, target)
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy`].
    #[inline(never)]
    unsafe fn copy_one_way<const TO_CHUNK: bool>(
        &mut self,
        bytes: Bytes,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        let op = if TO_CHUNK { Operation::Scatter } else { Operation::Gather };
        let reach = self.loose_reach();
        self.check_reach(reach, op, source, target)?;
        let request_size = if TO_CHUNK { source.size } else { target.size };
        let inner = self.take_inner(op, bytes, reach, request_size);
        let at = Cursor { source: source.start, target: target.start } + op.orient(self.start);
        // SAFETY: these are the nest's cells, which lie in the buffers.
        unsafe {
            match self.as_plane(&inner, op) {
                Some(plane) => copy_planes(at, &plane),
                None => Walk { nest: self, op, at, inner: &inner }.copy(),
            }
        }
        Ok(())
    }

    /// What [`Self::copy`] would hand the kernel, if that is one plane of even steps: its start,
    /// itself, and the loops of its lines and its items.
    #[inline(never)]
    pub(super) fn only_plane(
        &mut self,
        op: Operation,
        bytes: Bytes,
        request_size: usize,
    ) -> Option<(Shift, Planes<'static>, [Loop<'a>; 2])> {
        let inner = self.take_inner(op, bytes, self.loose_reach(), request_size);
        Some((op.orient(self.start), self.as_plane(&inner, op)?, [inner.lines, inner.items]))
    }

    #[inline(always)]
    fn as_plane(&self, inner: &Inner, op: Operation) -> Option<Planes<'static>> {
        let Inner { item, items, lines, .. } = inner;
        let steps = |of| Steps::Even(even(of, op));
        (self.loops.is_empty() && items.list.is_none() && lines.list.is_none()).then(|| Planes {
            planes: Even::ONCE,
            lines: steps(lines),
            items: steps(items),
            item: *item,
        })
    }

    /// Arranges the loops, and removes those that a kernel takes.
    #[inline(always)]
    fn take_inner(
        &mut self,
        op: Operation,
        bytes: Bytes,
        reach: Reach,
        request_size: usize,
    ) -> Inner<'a> {
        if op.writes_chunk() {
            self.skip_overwritten();
        }
        self.arrange(op);
        let size = self.item_size;
        let is_one_value = op.orient(reach.low).source == op.orient(reach.high).source
            && !matches!(bytes, Bytes::Swapped(_));
        let dense = match (is_one_value, op.writes_chunk()) {
            (false, _) => Offsets { chunk: size, request: size },
            (true, false) => Offsets { chunk: 0, request: size },
            (true, true) => Offsets { chunk: size, request: 0 },
        };
        let width = (size * self.fold(dense)) as usize;
        let ahead = ahead(op, request_size);
        let period = if is_one_value { size as usize } else { width };
        let once = Loop::even(1, Offsets::default());
        let items = self.loops.pop().unwrap_or(once);
        let is_transposed = self.face_source(&items, op);
        let lines = self.loops.pop().unwrap_or(once);
        Inner { item: Item { width, period, bytes, ahead }, items, lines, is_transposed }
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

#[inline(always)]
pub(super) fn ahead(op: Operation, request_size: usize) -> Ahead {
    match (request_size > CACHED, op.writes_chunk()) {
        (false, _) => Ahead::Nothing,
        (true, true) => Ahead::Source,
        (true, false) if request_size < UNCACHED => Ahead::Target,
        (true, false) => Ahead::Memory,
    }
}

#[inline(always)]
fn even(of: &Loop, op: Operation) -> Even {
    Even { count: of.count as usize, step: op.orient(of.step) }
}

/// The innermost loops of an arranged nest.
struct Inner<'a> {
    item: Item,
    items: Loop<'a>,
    lines: Loop<'a>,
    is_transposed: bool,
}

/// Those loops, within the rest of their nest.
struct Walk<'a> {
    nest: &'a Nest<'a>,
    inner: &'a Inner<'a>,
    op: Operation,
    at: Cursor,
}

impl Walk<'_> {
    /// # Safety
    /// The loops name cells as [`copy_planes`] needs them.
    #[inline(never)]
    unsafe fn copy(&self) {
        let (item, items) = (self.inner.item, &self.inner.items);
        let list = items.list.filter(|_| item.period == item.width);
        let dense = Offsets { chunk: item.width as i64, request: item.width as i64 };
        let step = |chunk| Offsets { chunk, ..items.step };
        // SAFETY: each way names the same cells.
        unsafe {
            match list.map(|part| (part, part.spacing(self.nest.chunk_strides))) {
                Some((part, Spacing::Words { step: chunk })) => self.copy_words(part, step(chunk)),
                Some((part, Spacing::Spans { step: chunk, .. })) if step(chunk) == dense => {
                    self.copy_spans(part);
                }
                _ => self.for_each_steps(items, &mut |start, items| {
                    self.for_each_lines(items.count(), &mut |at, planes, lines| {
                        copy_planes(at + start, &Planes { planes, lines, items, item });
                    });
                }),
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy`], for a mask's items.
    #[inline(never)]
    unsafe fn copy_words(&self, part: Part, step: Offsets) {
        let (op, source_is_spread) = (self.op, !self.op.writes_chunk());
        let placed = |word: &Word| {
            let start = Offsets { chunk: word.sum, request: word.position * step.request };
            MaskWord { start: op.orient(start), bits: word.bits }
        };
        part.for_each_words(self.nest.chunk_strides, &mut |batch| {
            let mut words = ArrayVec::<MaskWord, WORDS>::new();
            write::append(&mut words, batch.iter().map(placed));
            let (words, step, item) = (words.as_slice(), op.orient(step), self.inner.item);
            self.for_each_plane(&mut |at, lines| {
                // SAFETY: by the caller.
                unsafe { copy_masked(at, &Masked { lines, words, step, source_is_spread, item }) };
            });
        });
    }

    /// # Safety
    /// As for [`Self::copy`], for spans of items that are adjacent on both sides.
    #[inline(never)]
    unsafe fn copy_spans(&self, part: Part) {
        let Item { width, bytes, ahead, .. } = self.inner.item;
        let flush = |spans: &[ByteSpan]| {
            // SAFETY: by the caller.
            self.for_each_plane(&mut |at, lines| unsafe {
                copy_spans(at, lines, spans, bytes, ahead)
            });
        };
        let mut spans = ArrayVec::<ByteSpan, BATCH>::new();
        let _ = part.for_each_span(self.nest.chunk_strides, 0, |span| {
            if spans.is_full() {
                flush(&spans);
                spans.clear();
            }
            let start = Offsets { chunk: span.sum, request: span.position * width as i64 };
            spans.push(ByteSpan {
                start: self.op.orient(start),
                length: span.count as usize * width,
            });
            Continue(())
        });
        flush(&spans);
    }

    /// Hands `visit` a loop as kernel steps from a start: whole, a span or a block at a time.
    fn for_each_steps(&self, of: &Loop, visit: &mut dyn FnMut(Shift, Steps)) {
        let (nest, op) = (self.nest, self.op);
        let Some(part) = of.list else { return visit(Shift::NONE, Steps::Even(even(of, op))) };
        if let Spacing::Spans { are_long: true, .. } = part.spacing(nest.chunk_strides) {
            let _ = nest.for_each_passes(of, 0, &mut |passes| {
                let step = if passes.count > 1 { passes.step } else { Offsets::default() };
                visit(
                    op.orient(passes.start),
                    Steps::Even(even(&Loop::even(passes.count, step), op)),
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
            visit(Shift::NONE, Steps::Listed { source, target });
        });
    }

    /// [`Self::for_each_lines`] for the kernels that take one plane.
    fn for_each_plane(&self, visit: &mut dyn FnMut(Cursor, Steps)) {
        self.for_each_lines(0, &mut |at, planes, lines| {
            (0..planes.count).for_each(|plane| visit(at + planes.step * plane as i64, lines));
        });
    }

    /// Hands `visit` all the loops around lines of so many items, as planes of lines.
    fn for_each_lines(&self, items: usize, visit: &mut dyn FnMut(Cursor, Even, Steps)) {
        let own = &self.inner.lines;
        if own.list.is_none() && self.nest.loops.is_empty() {
            return visit(self.at, Even::ONCE, Steps::Even(even(own, self.op)));
        }
        self.for_each_steps(own, &mut |start, lines| {
            let is_narrow = matches!(lines, Steps::Even(lines) if Planes::is_narrow(lines, items));
            let (at, outer) = (self.at + start, self.nest.loops.as_slice());
            // The kernels for small items prefetch from one plane into the next.
            let is_small = items > 0 && self.inner.item.width <= 16;
            if !(outer.is_empty()
                || is_small && matches!(outer, [Loop { list: None, .. }])
                || self.inner.is_transposed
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
    fn join_planes(&self, lines: Steps, visit: &mut dyn FnMut(Steps)) {
        let (mut source, mut target) = (ArrayVec::<_, BLOCK>::new(), ArrayVec::<_, BLOCK>::new());
        let Some((planes, outer)) = self.nest.loops.split_last() else { return visit(lines) };
        self.for_each_steps(planes, &mut |start, planes| {
            self.walk(outer, start, &mut |at| {
                for plane in (0..planes.count()).map(|plane| at + planes.get(plane)) {
                    if source.remaining_capacity() < lines.count() {
                        visit(Steps::Listed { source: &source, target: &target });
                        source.clear();
                        target.clear();
                    }
                    if let Steps::Listed { source: sources, target: targets } = lines {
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
        visit(Steps::Listed { source: &source, target: &target });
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

//! Patches: a box's cells in one chunk, as loops that are small enough to keep by the thousand.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::nest::{Loop, NO_CHUNK, Nest, Offsets, Operation};
use super::planes::ahead;
use super::reach::Reach;
use super::{Buffer, Bytes};
use crate::error::Result;
use crate::kernel::BLOCK;
use crate::kernel::copy::{ByteSpan, Cursor, Steps, copy_spans};
use crate::kernel::memory::write;

/// A patch of up to this many spans costs less as those than as a nest.
const FEW_SPANS: i64 = 32;

/// Spans of bytes that both sides hold contiguously. They ascend in the chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    start: Offsets,
    length: i64,
    /// From the first span to the last, in the chunk.
    far: i64,
    /// The count and the step of each, innermost first. Those that are not needed come last, and
    /// have a count of 1.
    loops: [(i64, Offsets); 3],
}

impl Patch {
    /// One item, at the start of the chunk.
    #[inline(always)]
    pub fn new(item_size: i64, request: i64) -> Self {
        let (start, once) = (Offsets { chunk: 0, request }, (1, Offsets::default()));
        Self { start, length: item_size, far: 0, loops: [once; 3] }
    }

    #[inline(always)]
    pub fn shift(&mut self, by: Offsets) {
        self.start = self.start + by;
    }

    /// Repeats all its cells, at a step that passes them in the chunk. `None` if that takes more
    /// loops than it can have.
    #[inline(always)]
    pub fn repeat(&mut self, count: i64, step: Offsets) -> Option<()> {
        if self.is_one_span() && step == (Offsets { chunk: self.length, request: self.length }) {
            self.length *= count;
        } else {
            *self.loops.iter_mut().find(|(count, _)| *count == 1)? = (count, step);
            self.far += (count - 1) * step.chunk;
        }
        Some(())
    }

    #[inline(always)]
    pub fn is_one_span(&self) -> bool {
        self.loops[0].0 == 1
    }

    /// From its first byte in the chunk to its last.
    #[inline(always)]
    pub fn chunk_bytes(&self) -> Range<i64> {
        self.start.chunk..self.start.chunk + self.far + self.length
    }

    /// Where the request holds just those bytes.
    #[inline(always)]
    pub fn direct_offset(&self) -> Option<usize> {
        self.is_one_span().then_some(self.start.request as usize)
    }

    /// Copies patches of one chunk, of which `chunk` holds the bytes from `from` on.
    ///
    /// # Safety
    /// As for [`Nest::copy`].
    #[inline(always)]
    pub unsafe fn gather<'a>(
        patches: impl Iterator<Item = &'a Self>,
        bytes: Bytes,
        (chunk, from): (Buffer, i64),
        request: Buffer,
    ) -> Result<()> {
        let ahead = ahead(Operation::Gather, request.size);
        let at = Cursor { source: chunk.start, target: request.start };
        // SAFETY: by the caller, and since each patch's reach is checked.
        let flush =
            |spans: &[ByteSpan]| unsafe { copy_spans(at, Steps::ONCE, spans, bytes, ahead) };
        let mut spans = ArrayVec::<ByteSpan, BLOCK>::new();
        for &Self { start, length, ref loops, .. } in patches {
            let start = start + Offsets { chunk: -from, request: 0 };
            let span = |start| ByteSpan {
                start: Operation::Gather.orient(start),
                length: length as usize,
            };
            if spans.remaining_capacity() < FEW_SPANS as usize {
                flush(&spans);
                spans.clear();
            }
            let [inner, middle, outer] = *loops;
            if inner.0 == 1 {
                Reach::at(start).check(Operation::Gather, length, chunk, request)?;
                spans.push(span(start));
            } else if inner.0 * middle.0 <= FEW_SPANS && outer.0 == 1 {
                let reach = Reach::at(start).stretched(inner.1 * (inner.0 - 1));
                let reach = reach.stretched(middle.1 * (middle.0 - 1));
                reach.check(Operation::Gather, length, chunk, request)?;
                for line in (0..middle.0).map(|pass| start + middle.1 * pass) {
                    let line = (0..inner.0 as usize).map(|pass| span(line + inner.1 * pass as i64));
                    write::append(&mut spans, line);
                }
            } else {
                // SAFETY: by the caller.
                unsafe {
                    copy_nest(Operation::Gather, length, start, loops, bytes, chunk, request)?
                };
            }
        }
        if !spans.is_empty() {
            flush(&spans);
        }
        Ok(())
    }

    /// Writes the item `value` to its cells of the request.
    ///
    /// # Safety
    /// As for [`Nest::copy`].
    pub unsafe fn fill(&self, value: Buffer, request: Buffer) -> Result<()> {
        let (size, op) = (value.size as i64, Operation::Fill);
        let [inner, middle, outer] = self.loops.map(|(count, step)| (count, op.own(step)));
        let loops =
            [(self.length / size, Offsets { chunk: 0, request: size }), inner, middle, outer];
        // SAFETY: by the caller.
        unsafe { copy_nest(op, size, op.own(self.start), &loops, Bytes::Plain, value, request) }
    }
}

/// # Safety
/// As for [`Nest::copy`].
#[inline(never)]
unsafe fn copy_nest(
    op: Operation,
    item_size: i64,
    start: Offsets,
    loops: &[(i64, Offsets)],
    bytes: Bytes,
    source: Buffer,
    target: Buffer,
) -> Result<()> {
    let mut nest = Nest::new(item_size, NO_CHUNK, NO_CHUNK, start);
    for &(count, step) in loops.iter().rev().filter(|(count, _)| *count > 1) {
        nest.loops.push(Loop::even(count, step));
    }
    // SAFETY: by the caller.
    unsafe { nest.copy(op, bytes, source, target) }
}

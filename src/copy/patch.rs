//! A few spans of one chunk, small enough to keep by the thousand.
//!
//! A box of 4 x 4 x 4 is one span of 4 cells, repeated 4 times, and all that repeated 4 times again. Many
//! such patches are copied as one batch of spans, so that the kernel can prefetch from each to the next.

use arrayvec::ArrayVec;

use super::bounds::{Bounds, Reach};
use super::nest::{Loop, Nest, Offsets, Operation};
use super::planes::prefetch_for;
use super::{Buffer, Bytes};
use crate::error::Result;
use crate::kernel::BLOCK;
use crate::kernel::copy::{ByteSpan, Even, Shift, Stepping, copy_spans};
use crate::kernel::memory::write;

/// More spans cost less as a nest.
const MOST_SPANS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    pub start: Offsets,
    /// The bytes of each span, which both sides hold contiguously.
    pub length: i64,
    /// The inner one comes first. One that is not needed has a count of 1.
    repeats: [Repeat; 2],
}

/// An even loop that ascends in the chunk, in a quarter of the room.
#[derive(Clone, Copy, Debug)]
struct Repeat {
    count: u8,
    chunk: u32,
    request: i32,
}

impl Repeat {
    #[inline(always)]
    fn step(self) -> Offsets {
        Offsets { chunk: self.chunk.into(), request: self.request.into() }
    }
}

impl Patch {
    /// The cells of a box's nest, if they are few enough spans.
    #[inline(always)]
    pub fn of_nest(nest: &Nest) -> Option<Self> {
        let (length, loops) = nest.leading_span();
        let mut repeats = [Repeat { count: 1, chunk: 0, request: 0 }; 2];
        for (i, &Loop { count, step, .. }) in loops.iter().enumerate() {
            let (chunk, request) = (step.chunk.try_into().ok()?, step.request.try_into().ok()?);
            *repeats.get_mut(i)? = Repeat { count: count.try_into().ok()?, chunk, request };
        }
        let patch = Self { start: nest.start, length, repeats };
        (patch.span_count() <= MOST_SPANS).then_some(patch)
    }

    #[inline(always)]
    pub fn span_count(&self) -> usize {
        usize::from(self.repeats[0].count) * usize::from(self.repeats[1].count)
    }

    /// The chunk offset of its last byte.
    #[inline(always)]
    pub fn last_byte(&self) -> i64 {
        let far = |repeat: &Repeat| (i64::from(repeat.count) - 1) * i64::from(repeat.chunk);
        self.start.chunk + self.repeats.iter().map(far).sum::<i64>() + self.length - 1
    }

    /// The offsets that a gather of it reaches.
    #[inline(always)]
    fn reach(&self) -> Reach {
        let (op, length) = (Operation::Gather, self.length as usize);
        let span = Reach::of_spans(&[ByteSpan { start: op.orient(self.start), length }]);
        let of = |repeat: Repeat| {
            Reach::of_even(Even { count: repeat.count.into(), step: op.orient(repeat.step()) })
        };
        if self.repeats[0].count == 1 {
            span
        } else {
            span.plus(of(self.repeats[0])).plus(of(self.repeats[1]))
        }
    }

    #[inline(always)]
    pub fn add_to(&self, nest: &mut Nest) {
        let item = nest.item_size;
        nest.start = nest.start + self.start;
        if self.length > item {
            nest.loops.push(Loop::even(self.length / item, Offsets { chunk: item, request: item }));
        }
        for repeat in self.repeats.iter().take_while(|repeat| repeat.count > 1) {
            nest.loops.push(Loop::even(repeat.count.into(), repeat.step()));
        }
    }

    /// Gathers patches of one chunk, of which `source` holds the bytes from `from` on.
    ///
    /// # Safety
    /// The buffers and the patches' cells are as [`Nest::copy`] requires.
    #[inline(always)]
    pub unsafe fn gather<'a>(
        mut patches: impl ExactSizeIterator<Item = &'a Self>,
        bytes: Bytes,
        (source, from): (Buffer, i64),
        target: Buffer,
    ) -> Result<()> {
        let (op, mut batch) = (Operation::Gather, ArrayVec::<ByteSpan, BLOCK>::new());
        let mut reach = Reach::EMPTY;
        while let Some(patch @ &Self { start, length, repeats: [inner, outer] }) = patches.next() {
            reach = reach.or(patch.reach());
            let span = |start| ByteSpan { start: op.orient(start), length: length as usize };
            if inner.count == 1 {
                batch.push(span(start));
            } else {
                for line in (0..outer.count).map(|i| start + outer.step() * i.into()) {
                    write::append(
                        &mut batch,
                        (0..inner.count).map(|i| span(line + inner.step() * i.into())),
                    );
                }
            }
            if patches.len() == 0 || batch.remaining_capacity() < MOST_SPANS {
                let origin = Shift { source: -from, target: 0 };
                let at = Bounds { source, target }
                    .admit(origin, std::mem::replace(&mut reach, Reach::EMPTY))?;
                // SAFETY: the spans are the patches' cells, and `admit` found them inside the buffers.
                unsafe {
                    copy_spans(at, Stepping::ONCE, &batch, bytes, prefetch_for(op, target.size))
                };
                batch.clear();
            }
        }
        Ok(())
    }
}

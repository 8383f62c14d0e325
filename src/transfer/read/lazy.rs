//! What the array layer needs of a read besides: to decode a chunk without fetching all of it, and to
//! start an object again.
//!
//! It keeps fetched bytes by itself, so the decodes here never hold any.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::run::Context;
use super::{Decode, Fetch, Given, ReadNode, Step, Steps};
use crate::error::Result;
use crate::kernel::Dims;
use crate::transfer::visit::{Band, Visit};
use crate::transfer::{Destination, FetchRange, Wanted};

impl<'r> Steps<'r> {
    /// The caller answers for `'r`, and for the targets lying apart.
    pub(in crate::transfer) fn first(node: Arc<ReadNode>, request: Destination) -> Self {
        Context { node, request, held: None, _owner: None, borrow: PhantomData }.steps()
    }

    pub(crate) fn count_left(&self) -> u64 {
        (self.left.end - self.left.start).max(0) as u64
    }

    /// The bytes of the request, and of the largest innermost chunk.
    pub(crate) fn sizes(&self) -> (u64, u64) {
        let plan = self.context.as_ref().map(|context| context.node.plan());
        plan.map_or((0, 0), |plan| (plan.request_size() as u64, plan.largest_chunk as u64))
    }

    /// The same steps, for as long as these are borrowed. So they can be taken again and again.
    pub(crate) fn again(&mut self) -> Steps<'_> {
        Steps { context: self.context.clone(), left: self.left.clone() }
    }

    /// Only the step of this number, if it is among them.
    pub(crate) fn only(self, number: i64) -> Self {
        Self {
            left: number.max(self.left.start)..self.left.end.min(number.saturating_add(1)),
            ..self
        }
    }

    /// Takes the first step off, as a list of its own.
    pub(crate) fn split_first(&mut self) -> Option<Self> {
        self.left.next().map(|first| Self { context: self.context.clone(), left: first..first + 1 })
    }

    /// [`Self::again`] without the borrow.
    ///
    /// # Safety
    /// No step is being taken from these and from the copy at the same time.
    pub(crate) unsafe fn duplicate(&self) -> Self {
        Self { context: self.context.clone(), left: self.left.clone() }
    }
}

impl Step<'_> {
    /// The number of the touched object that it is about.
    pub(crate) fn object(&self) -> i64 {
        let (Self::Fetch(Fetch(step)) | Self::Decode(Decode(step))) = self;
        step.context.node.object_of(step.number)
    }
}

impl<'r> Fetch<'r> {
    /// If the fetch is of encoded innermost chunks alone, gives their decodes in its place. Their ranges
    /// are in the stored object, and nothing is known yet of whether that exists.
    pub(crate) fn into_decodes(self) -> Result<std::result::Result<Steps<'r>, Self>> {
        let node =
            if self.is_index() { None } else { self.0.context.node.decodes_of(self.0.number)? };
        Ok(match node {
            Some(node) => Ok(Context { node, ..self.0.context }.steps()),
            None => Err(self),
        })
    }

    /// [`Fetch::finish`] without keeping the bytes. The ranges of the decodes that follow are in them.
    pub(crate) fn finish_with(self, bytes: &[u8]) -> Result<Steps<'r>> {
        self.0.context.advance(self.0.number, Given::Bytes(bytes))
    }
}

impl<'r> Decode<'r> {
    fn with_visit<T>(&self, take: impl FnOnce(&Visit) -> T) -> T {
        self.0.context.node.with_decoded(self.0.number, take)
    }

    /// Where the encoded bytes lie. It is `Whole` for a chunk that is a stored object.
    pub(crate) fn range(&self) -> FetchRange {
        match self.0.asked.range {
            range if range.size < 0 => FetchRange::Whole,
            range => FetchRange::Range(range.offset as u64..range.end() as u64),
        }
    }

    /// The chunk's coordinates in the grid of its level.
    pub(crate) fn chunk(&self) -> Dims<i64> {
        self.with_visit(|visit| visit.chunk().iter().map(|axis| axis.number).collect())
    }

    /// Whether one target wants every cell of the chunk.
    pub(crate) fn is_covered(&self) -> Result<bool> {
        self.with_visit(|visit| visit.is_covered())
    }

    /// The bytes of an innermost chunk that are wanted: all from the first to the last, or with
    /// `is_exact` only those near a wanted cell.
    pub(crate) fn wanted(&self, is_exact: bool) -> Result<Wanted> {
        self.with_visit(|visit| {
            let bytes = visit.wanted_bytes()?.bytes;
            let (start, end) = (bytes.start as usize, bytes.end as usize);
            if is_exact { mark_cells(visit, start..end) } else { Ok(Wanted::all(start..end)) }
        })
    }

    /// The place in the request that the chunk can be decoded to, if there is one.
    pub(crate) fn place(&mut self) -> Option<&mut [u8]> {
        // SAFETY: the range holds only this step's cells, and the step is borrowed.
        self.0.direct_range().map(|range| unsafe { self.0.context.request.part(range) })
    }

    /// [`Decode::finish`] without keeping the bytes. The ranges of the decodes that follow are in them.
    pub(crate) fn finish_with(self, bytes: &[u8]) -> Result<Steps<'r>> {
        self.0.context.advance(self.0.number, Given::Bytes(bytes))
    }

    /// For a chunk that turns out not to be stored: fills its cells.
    pub(crate) fn absent(self) -> Result<()> {
        self.with_visit(|visit| self.0.context.request.fill(visit))
    }
}

fn mark_cells(visit: &Visit, span: Range<usize>) -> Result<Wanted> {
    let (mut wanted, item_size) = (Wanted::unmarked(span)?, visit.plan.item_size);
    for share in visit.shares() {
        visit.with_nest(share, &Band::Whole, Some(0), |nest| {
            nest.try_for_each_run(&mut |run| {
                let (step, count) = (run.chunk_stride.unsigned_abs() as usize, run.count as usize);
                let far = run.chunk_stride * (run.count - 1);
                let first = (run.chunk_offset + far.min(0)) as usize;
                if step <= item_size.max(Wanted::GRAIN) {
                    wanted.mark(first..first + (count - 1) * step + item_size);
                } else {
                    (0..count)
                        .map(|i| first + i * step)
                        .for_each(|at| wanted.mark(at..at + item_size));
                }
                Ok(())
            })
        })?;
    }
    Ok(wanted)
}

//! The buffers that cells move between. Threads share a request, each with cells of its own, and a
//! new chunk may be uninitialised, so neither is ever a slice as a whole.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::plan::TransferPlan;
use super::recast;
use super::visit::{Band, Visit};
use crate::copy::{Buffer, Bytes, InteriorChunk, Nest, Offsets, Operation, Patch, PerAxis, pad};
use crate::error::Result;
use crate::kernel::copy::swap_in_place;
use crate::kernel::memory;

/// The request buffer of a read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Destination(Buffer);

// SAFETY: it is an address, and `new` was promised that the buffer outlives it.
unsafe impl Send for Destination {}
// SAFETY: `new` was promised that nothing else touches a step's cells while it is advanced.
unsafe impl Sync for Destination {}

impl Destination {
    /// # Safety
    /// The buffer is writable for as long as this is used. While a step is advanced with it,
    /// nothing else reads or writes that step's cells.
    #[inline(always)]
    pub unsafe fn new(buffer: Buffer, plan: &TransferPlan) -> Result<Self> {
        buffer.first("request buffer", plan.request_size()).map(Self)
    }

    /// Where `bytes` start, from the request's start, if the two overlap.
    #[inline(always)]
    pub fn overlap(self, bytes: Buffer) -> Option<isize> {
        let offset = bytes.start.addr().wrapping_sub(self.0.start.addr());
        let overlaps = offset < self.0.size || offset.wrapping_neg() < bytes.size;
        (overlaps && bytes.size > 0).then_some(offset as isize)
    }

    #[inline(always)]
    pub(super) fn gather(self, nest: &mut Nest, plan: &TransferPlan, chunk: &[u8]) -> Result<()> {
        // SAFETY: the chunk is borrowed, and the cells are the current step's.
        unsafe { copy(nest, plan, Buffer::source(chunk), self.0) }
    }

    /// Gathers every share. `chunk` has the chunk's bytes from `from` on.
    #[inline(never)]
    pub(super) fn gather_shares(self, visit: &Visit, from: i64, chunk: &[u8]) -> Result<()> {
        // SAFETY: the chunk is borrowed, and the visit's cells are the current step's.
        unsafe { copy_shares(visit, from, Buffer::source(chunk), self.0) }
    }

    /// `chunk` has the bytes of the interior's window.
    #[inline(always)]
    pub(super) fn gather_interior(self, of: InteriorChunk, chunk: &[u8]) -> Result<()> {
        let origin = Offsets { chunk: -of.interior.window.bytes.start, request: 0 };
        // SAFETY: the chunk is borrowed, and its cells are the current step's.
        unsafe { of.copy(origin, Buffer::source(chunk), self.0) }
    }

    /// Fills the cells of a chunk or shard that is not stored.
    pub(super) fn fill(self, visit: &Visit) -> Result<()> {
        let (plan, mut recast_value) = (visit.plan, Vec::new());
        if let Some(recast) = &plan.recast {
            recast_value = memory::filled(recast.request_item_size(), 0)?;
            recast.to_request(plan.stored_fill(), &mut recast_value)?;
        }
        let value = Buffer::source(if plan.recast.is_some() { &recast_value } else { &plan.fill });
        visit.shares().try_for_each(|share| {
            visit.with_nest(share, &Band::Whole, None, |nest| {
                nest.set_item_size(value.size);
                // SAFETY: the value is borrowed, and the cells are the current step's.
                unsafe { nest.copy(Operation::Fill, Bytes::Plain, value, self.0) }
            })
        })
    }

    /// Reverses groups of bytes in the current step's direct range, which the host has written.
    pub(super) fn swap(self, direct: Range<usize>, swap_size: usize) {
        // SAFETY: a direct range holds only its step's cells.
        swap_in_place(unsafe { self.part(direct) }, swap_size);
    }

    /// # Safety
    /// The bytes are initialised, and nothing else uses them while the slice lives.
    pub(super) unsafe fn part<'a>(self, range: Range<usize>) -> &'a mut [u8] {
        assert!(range.start <= range.end && range.end <= self.0.size, "a part of the request");
        // SAFETY: the range was just checked, and its bytes are initialised and not in other use.
        unsafe { std::slice::from_raw_parts_mut(self.0.start.add(range.start), range.len()) }
    }
}

/// Where a write makes a chunk.
pub(crate) enum ChunkBuffer<'a> {
    /// Over its old bytes.
    Old(&'a mut [u8]),
    Scratch(&'a mut [u8]),
    Uninit(&'a mut [MaybeUninit<u8>]),
}

impl ChunkBuffer<'_> {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Old(bytes) | Self::Scratch(bytes) => bytes.len(),
            Self::Uninit(bytes) => bytes.len(),
        }
    }
}

/// The request buffer of a write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin<'a>(Buffer, std::marker::PhantomData<&'a [u8]>);

// SAFETY: it is an address, and `new` was promised that the buffer outlives it.
unsafe impl Send for Origin<'_> {}
// SAFETY: the cells are only read, and nothing writes them meanwhile.
unsafe impl Sync for Origin<'_> {}

impl<'a> Origin<'a> {
    /// # Safety
    /// The targets' cells in the buffer are readable, and are not written, for as long as this lives.
    pub unsafe fn new(buffer: Buffer, plan: &TransferPlan) -> Result<Self> {
        Ok(Self(buffer.first("request buffer", plan.request_size())?, std::marker::PhantomData))
    }

    pub(super) fn of_slice(bytes: &'a [u8], plan: &TransferPlan) -> Result<Self> {
        // SAFETY: the bytes are borrowed.
        unsafe { Self::new(Buffer::source(bytes), plan) }
    }

    /// Checks that a chunk buffer does not overlap the request, so that it can be borrowed.
    pub fn check_apart(self, chunk: Buffer) -> Result<()> {
        self.0.check_apart(chunk)
    }

    /// Writes every share into an innermost chunk, and returns whether it is then all fill value.
    pub(super) fn scatter(self, visit: &Visit, chunk: ChunkBuffer) -> Result<bool> {
        let (plan, size) = (visit.plan, visit.decoded_size() as usize);
        let (start, has_old) = match chunk {
            ChunkBuffer::Old(bytes) => (bytes[..size].as_mut_ptr(), true),
            ChunkBuffer::Scratch(bytes) => (bytes[..size].as_mut_ptr(), false),
            ChunkBuffer::Uninit(bytes) => (bytes[..size].as_mut_ptr().cast(), false),
        };
        let chunk = Buffer { start, size };
        if !has_old && visit.is_covered()? {
            let (value, mut strides) = (Buffer::source(plan.stored_fill()), PerAxis::new());
            visit.find_strides(&mut strides);
            // SAFETY: the value and the chunk are borrowed.
            unsafe { pad(plan.item_size as i64, &visit.chunk(), &strides, value, chunk)? };
        } else if !has_old {
            // SAFETY: the chunk is borrowed, and only initialised bytes are written.
            repeat(plan, unsafe { std::slice::from_raw_parts_mut(chunk.start.cast(), chunk.size) });
        }
        // SAFETY: `new` was promised the targets' cells in the request, and the chunk is borrowed.
        unsafe { copy_shares(visit, 0, self.0, chunk)? };
        // SAFETY: each byte is old, fill value, padding, or a cell of the share that covers it.
        Ok(is_all_fill(plan, unsafe { std::slice::from_raw_parts(chunk.start, chunk.size) }))
    }
}

/// Gathers or scatters the cells of every share of an innermost chunk, whose buffer starts at the byte `from`.
///
/// # Safety
/// The source is readable and the target writable, and no other thread writes the cells in either.
#[inline(always)]
pub(super) unsafe fn copy_shares(
    visit: &Visit,
    from: i64,
    source: Buffer,
    target: Buffer,
) -> Result<()> {
    let plan = visit.plan;
    if plan.op == Operation::Gather { source } else { target }.prefetch_start(plan.request_size);
    if let Some(chunk) = visit.interior() {
        // SAFETY: these are the cells of the only share, which no other thread writes.
        return unsafe { chunk.copy(Offsets { chunk: -from, request: 0 }, source, target) };
    }
    if let Some(patches) = visit.patches() {
        // SAFETY: only a read has patches, and they are the shares' cells, which no other thread writes.
        return unsafe { Patch::gather(patches, plan.bytes(), (source, from), target) };
    }
    for share in visit.shares() {
        visit.with_nest(
            share,
            &Band::Whole,
            Some(from),
            #[inline(always)]
            // SAFETY: the nest names only the share's cells, which no other thread writes.
            |nest| unsafe { copy(nest, plan, source, target) },
        )?;
    }
    Ok(())
}

/// Gathers or scatters the cells of a nest.
///
/// # Safety
/// The source is readable and the target writable, and no other thread writes the cells in either.
#[inline(always)]
unsafe fn copy(nest: &mut Nest, plan: &TransferPlan, source: Buffer, target: Buffer) -> Result<()> {
    match plan.recast {
        // SAFETY: the source is readable, the target writable, and the cells are this thread's.
        None => unsafe { nest.copy(plan.op, plan.bytes(), source, target) },
        // SAFETY: the source is readable, the target writable, and the cells are this thread's.
        Some(_) => unsafe { recast::copy(plan, nest, source, Some(target)) },
    }
}

/// With a `null` fill value an absent chunk is undefined, so no chunk may be left out.
pub(super) fn is_all_fill(plan: &TransferPlan, chunk: &[u8]) -> bool {
    let (first, later) = chunk.split_at(plan.item_size);
    first == plan.stored_fill()
        && plan.layout.fill_text() != Some("null")
        && later == &chunk[..later.len()]
}

/// Makes a chunk of the fill value.
pub(super) fn repeat(plan: &TransferPlan, chunk: &mut [MaybeUninit<u8>]) {
    // Doubling stops here, so that what is copied stays in the cache.
    const BLOCK: usize = 4096;
    chunk.iter_mut().zip(plan.stored_fill()).for_each(|(out, &byte)| *out = MaybeUninit::new(byte));
    let (mut done, mut block) = (plan.item_size, plan.item_size);
    while done < chunk.len() {
        let length = block.min(chunk.len() - done);
        chunk.copy_within(..length, done);
        done += length;
        block = if block < BLOCK { done } else { block };
    }
}

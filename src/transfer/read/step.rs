//! The steps of a read, as safe Rust takes them.

use std::ops::Range;

use super::exchange::Asked;
use super::run::Context;
use super::{Given, StepKind, Steps};
use crate::error::{Result, error};
use crate::zarr::Extension;

/// One thing for the host to do. It holds the sole right to write its own cells of the request, so
/// it can go to another thread or task.
// Exhaustive, since no host could pass over a step that it does not know.
#[derive(Debug)]
#[must_use = "the read is not complete until this step is finished"]
pub enum Step<'r> {
    /// Get bytes of a stored object.
    Fetch(Fetch<'r>),
    /// Undo codecs.
    Decode(Decode<'r>),
}

impl<'r> Step<'r> {
    pub(super) fn new(context: Context<'r>, number: i64) -> Result<Self> {
        let step = Pending { asked: context.node.step(number)?, context, number };
        Ok(match step.asked.kind {
            StepKind::Decode => Self::Decode(Decode(step)),
            StepKind::Fetch | StepKind::FetchIndex => Self::Fetch(Fetch(step)),
        })
    }
}

#[derive(Debug)]
pub(super) struct Pending<'r> {
    pub context: Context<'r>,
    pub number: i64,
    pub asked: Asked,
}

impl<'r> Pending<'r> {
    fn key(&self) -> String {
        self.context.node.with_key(self.number, |key| key.string()).expect("the step exists")
    }

    pub fn direct_range(&self) -> Option<Range<usize>> {
        let offset = self.asked.direct_offset?;
        Some(offset..offset + self.asked.result_size? as usize)
    }

    fn finish_direct(self) -> Result<Steps<'r>> {
        let none = || error!(InvalidArgument, "the step has no place of its own in the request");
        let direct = self.direct_range().ok_or_else(none)?;
        let given = Given::InRequest { offset: direct.start as isize, size: direct.len() };
        self.context.advance(self.number, given)
    }
}

/// Which bytes of an object to get.
// Exhaustive, as `Step` is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FetchRange {
    /// All of them.
    Whole,
    /// These bytes, of which there is at least one.
    Range(Range<u64>),
    /// The last so many.
    Suffix(u64),
}

/// A step that gets bytes of a stored object.
#[derive(Debug)]
#[must_use = "the read is not complete until this step is finished"]
pub struct Fetch<'r>(pub(super) Pending<'r>);

impl<'r> Fetch<'r> {
    /// The object's key, relative to the array.
    pub fn key(&self) -> String {
        self.0.key()
    }

    /// [`Fetch::key`] in the caller's buffer, as [`write_chunk_key`](crate::Layout::write_chunk_key)
    /// writes it.
    pub fn write_key<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b str> {
        self.0.context.node.with_key(self.0.number, |key| key.write(buffer))?
    }

    /// The bytes to get. A damaged index can ask for more than the object has, so size a buffer by
    /// [`Fetch::range_in`] or by what the store sends.
    pub fn range(&self) -> FetchRange {
        let range = self.0.asked.range;
        match (range.offset, range.size) {
            (_, ..0) => FetchRange::Whole,
            (..0, size) => FetchRange::Suffix(size as u64),
            (offset, _) => FetchRange::Range(offset as u64..range.end() as u64),
        }
    }

    /// The bytes to get of an object of this size, which all lie within it. A size that the object
    /// cannot have is `Parse`.
    pub fn range_in(&self, object_size: u64) -> Result<Range<u64>> {
        self.0
            .context
            .node
            .check_size(self.0.number, object_size.try_into().unwrap_or(i64::MAX))?;
        Ok(match self.range() {
            FetchRange::Whole => 0..object_size,
            FetchRange::Range(range) => range,
            FetchRange::Suffix(size) => object_size - size..object_size,
        })
    }

    /// Whether the bytes are a shard's index alone, and so worth caching.
    pub fn is_index(&self) -> bool {
        self.0.asked.kind == StepKind::FetchIndex
    }

    /// Takes the bytes, copies what it can, and gives the steps that follow. Those keep the bytes
    /// if they need them. Bytes of the wrong size and a damaged index are `Parse`, with the key.
    pub fn finish(self, bytes: impl AsRef<[u8]> + Send + Sync + 'r) -> Result<Steps<'r>> {
        self.0.context.finish(self.0.number, bytes)
    }

    /// For an object that is not stored: fills its cells. One that an earlier step found is `Parse`.
    pub fn absent(self) -> Result<Steps<'r>> {
        self.0.context.advance(self.0.number, Given::Absent)
    }

    /// The place in the request that the bytes can go straight to, if there is one.
    pub fn direct(&mut self) -> Option<&mut [u8]> {
        // SAFETY: the range holds only this step's cells, and the step is borrowed.
        self.0.direct_range().map(|range| unsafe { self.0.context.request.part(range) })
    }

    /// [`Fetch::finish`] after all of [`Fetch::direct`] was written.
    pub fn finish_direct(self) -> Result<Steps<'r>> {
        self.0.finish_direct()
    }
}

/// A step that undoes one level's codecs, on bytes that an earlier step gave.
#[derive(Debug)]
#[must_use = "the read is not complete until this step is finished"]
pub struct Decode<'r>(pub(super) Pending<'r>);

impl<'r> Decode<'r> {
    /// The key of the object that the bytes came from.
    pub fn key(&self) -> String {
        self.0.key()
    }

    /// The level whose [codecs](crate::Layout::codecs) these are.
    pub fn level(&self) -> usize {
        self.0.asked.level
    }

    /// The codecs to undo, in the order in which they decode.
    pub fn codecs(&self) -> impl ExactSizeIterator<Item = Extension<'_>> {
        let layout = &self.0.context.node.plan().layout;
        layout.codecs(self.level()).expect("the read checked them").rev()
    }

    /// The encoded bytes.
    pub fn bytes(&self) -> &[u8] {
        let held = self.0.context.held.as_deref().expect("a list with decodes holds their bytes");
        super::unpack::part(held.as_ref(), self.0.asked.range)
    }

    /// The size that decoding must give, which is known for an innermost chunk.
    pub fn decoded_size(&self) -> Option<usize> {
        self.0.asked.result_size.map(|size| size as usize)
    }

    /// Takes the decoded bytes, as [`Fetch::finish`] does.
    pub fn finish(self, bytes: impl AsRef<[u8]> + Send + Sync + 'r) -> Result<Steps<'r>> {
        self.0.context.finish(self.0.number, bytes)
    }

    /// The encoded bytes and the place in the request that they can be decoded to, if there is one.
    pub fn direct(&mut self) -> Option<(&[u8], &mut [u8])> {
        let range = self.0.direct_range()?;
        // SAFETY: the range holds only this step's cells, and the step is borrowed.
        Some((self.bytes(), unsafe { self.0.context.request.part(range) }))
    }

    /// [`Decode::finish`] after all of [`Decode::direct`] was written.
    pub fn finish_direct(self) -> Result<Steps<'r>> {
        self.0.finish_direct()
    }
}

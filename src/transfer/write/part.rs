//! The parts of a write, as safe Rust takes them.

use std::ops::Range;
use std::sync::Arc;

use super::node::PartFacts;
use super::{Content, OpenShard, WriteNode};
use crate::error::Result;
use crate::kernel::memory;
use crate::transfer::{ChunkBuffer, Origin};
use crate::zarr::{ByteRange, Extension};
#[cfg(feature = "arrays")]
use crate::{transfer::visit::Visit, zarr::ShardIndex};

/// Parts that can be rewritten in any order, on any threads. An item is an error only if memory
/// runs out.
#[derive(Clone, Debug)]
#[must_use = "nothing is written until these parts are"]
pub struct Parts<'r> {
    node: Arc<WriteNode>,
    request: Origin<'r>,
    left: Range<i64>,
}

impl<'r> Parts<'r> {
    pub(in crate::transfer) fn new(node: Arc<WriteNode>, request: Origin<'r>) -> Self {
        Self { left: 0..node.part_count(), node, request }
    }
}

impl<'r> Iterator for Parts<'r> {
    type Item = Result<Part<'r>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let (number, request) = (self.left.nth(skipped)?, self.request);
        Some(self.node.part(number).map(|facts| Part {
            node: self.node.clone(),
            request,
            number,
            facts,
        }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

/// A chunk or a shard that a write changes. Its calls take and give decoded bytes, and one that is
/// meant for the other kind is `InvalidArgument`.
#[derive(Clone, Debug)]
pub struct Part<'r> {
    node: Arc<WriteNode>,
    request: Origin<'r>,
    number: i64,
    facts: PartFacts,
}

impl<'r> Part<'r> {
    fn object(&self) -> i64 {
        self.node.object(self.number).expect("the part exists")
    }

    /// The key of the stored object that it is or lies in.
    pub fn key(&self) -> String {
        self.node.plan().with_key(self.object(), |key| key.string())
    }

    /// [`Part::key`] in the caller's buffer, as [`write_chunk_key`](crate::Layout::write_chunk_key)
    /// writes it.
    pub fn write_key<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b str> {
        self.node.plan().with_key(self.object(), |key| key.write(buffer))
    }

    /// How many shards it lies in.
    pub fn level(&self) -> usize {
        self.facts.level
    }

    /// The host's codecs for it, in the order in which they encode.
    pub fn codecs(&self) -> impl ExactSizeIterator<Item = Extension<'_>> + DoubleEndedIterator {
        self.node.plan().layout.codecs(self.level()).expect("the write checked them")
    }

    /// Whether it is a shard, to be [opened](Part::open).
    pub fn is_shard(&self) -> bool {
        self.index_range().is_some()
    }

    /// Whether its old bytes must be read. They need not be if one target covers it, or if its shard
    /// has none.
    pub fn needs_old(&self) -> bool {
        self.facts.needs_old
    }

    /// For a part inside a shard that needs its old bytes: where they lie in the decoded old shard.
    pub fn old_range(&self) -> Option<Range<u64>> {
        let range = self.facts.old.filter(|_| self.needs_old())?;
        Some(range.offset as u64..range.end() as u64)
    }

    /// For a chunk: its decoded size.
    pub fn chunk_size(&self) -> Option<usize> {
        if let Content::Chunk { size } = self.facts.content { Some(size as usize) } else { None }
    }

    /// For a shard: its index, whose offset is 0, or minus its size from the decoded shard's end.
    pub fn index_range(&self) -> Option<ByteRange> {
        if let Content::Shard { index } = self.facts.content { Some(index) } else { None }
    }

    /// A chunk's new bytes, from its old ones if it has any. It is `None` if every item is then the
    /// fill value, so that it need not be stored. Old bytes of the wrong size are `Parse`.
    pub fn new_chunk(&self, old: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        let has_old = old.is_some();
        let mut chunk =
            old.map_or_else(|| memory::filled(self.chunk_size().unwrap_or(0), 0), Ok)?;
        Ok((!self.write_chunk(&mut chunk, has_old)?).then_some(chunk))
    }

    /// [`Part::new_chunk`] in the caller's buffer, which is just the old bytes if it `has_old`.
    /// Returns whether every item is the fill value.
    pub fn write_chunk(&self, chunk: &mut [u8], has_old: bool) -> Result<bool> {
        let chunk = if has_old { ChunkBuffer::Old(chunk) } else { ChunkBuffer::Scratch(chunk) };
        self.node.write_chunk(self.number, chunk, self.request)
    }

    /// Opens a shard, from all its old bytes if it has any. A damaged index is `Parse`.
    pub fn open(&self, old: Option<&[u8]>) -> Result<OpenShard<'r>> {
        let index = self.index_range().unwrap_or(ByteRange { offset: 0, size: 0 });
        self.open_index(old.map(|old| {
            let size = index.size.min(old.len() as i64) as usize;
            let start = if index.offset < 0 { old.len() - size } else { 0 };
            (&old[start..][..size], old.len() as u64)
        }))
    }

    /// [`Part::open`] from only the old index and the old shard's size.
    pub fn open_index(&self, old: Option<(&[u8], u64)>) -> Result<OpenShard<'r>> {
        let old = old.map(|(index, size)| (index, size.try_into().unwrap_or(i64::MAX)));
        Ok(OpenShard { node: self.node.open(self.number, old)?, request: self.request })
    }
}

#[cfg(feature = "arrays")]
impl Parts<'_> {
    pub(crate) fn count_left(&self) -> u64 {
        (self.left.end - self.left.start).max(0) as u64
    }

    /// The bytes of the request, and of the largest innermost chunk.
    pub(crate) fn sizes(&self) -> (u64, u64) {
        (self.node.plan().request_size() as u64, self.node.plan().largest_chunk as u64)
    }

    /// Takes the first part off, as a list of its own.
    pub(crate) fn split_first(&mut self) -> Option<Self> {
        self.left.next().map(|first| Self { left: first..first + 1, ..self.clone() })
    }

    /// Only the part of this number, if it is among them.
    pub(crate) fn only(&self, number: i64) -> Self {
        Self {
            left: number.max(self.left.start)..self.left.end.min(number.saturating_add(1)),
            ..self.clone()
        }
    }
}

/// What the array layer needs besides.
#[cfg(feature = "arrays")]
impl Part<'_> {
    fn with_visit<T>(&self, take: impl FnOnce(&Visit) -> T) -> T {
        take(&self.node.visit(self.number))
    }

    /// Its place among the parts that it came with.
    pub(crate) fn number(&self) -> i64 {
        self.number
    }

    /// Whether one target names all its cells. One at the array's edge never counts, since the stored
    /// array may have grown past the layout's shape.
    pub(crate) fn is_replaced_whole(&self) -> Result<bool> {
        self.with_visit(|visit| {
            let is_inside = visit.chunk().iter().all(|axis| axis.data_size == axis.codec_size);
            Ok(is_inside && visit.is_covered()?)
        })
    }

    /// For a chunk: its decoded bytes from the first that is written to the last.
    pub(crate) fn changed_bytes(&self) -> Result<Range<usize>> {
        let bytes = self.with_visit(|visit| visit.wanted_bytes())?.bytes;
        Ok(bytes.start as usize..bytes.end as usize)
    }

    /// [`Part::old_range`], whether or not the part needs those bytes.
    pub(crate) fn stored_range(&self) -> Option<ByteRange> {
        self.facts.old
    }

    /// For a shard: the form of its index.
    pub(crate) fn index(&self) -> Result<ShardIndex> {
        self.with_visit(|visit| visit.index())
    }

    /// For a part inside a shard: its slot in that shard's index.
    pub(crate) fn slot(&self, index: &ShardIndex) -> usize {
        self.with_visit(|visit| visit.slot(index))
    }
}

//! A shard that is being rewritten, as safe Rust takes it.

use std::sync::Arc;

use super::assemble::Assembled;
use super::{Parts, WriteNode};
use crate::error::{Result, error};
use crate::kernel::memory;
use crate::transfer::Origin;
use crate::zarr::ByteRange;

/// A shard that is being rewritten: rewrite and encode its [parts](OpenShard::parts), and then
/// [join](OpenShard::join) them.
#[derive(Clone, Debug)]
pub struct OpenShard<'r> {
    pub(super) node: Arc<WriteNode>,
    pub(super) request: Origin<'r>,
}

/// A piece of a new shard.
// Exhaustive, since no host could pass over a piece that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// These bytes of the decoded old shard.
    Old(ByteRange),
    /// All the new bytes of the part of this number.
    Part(usize),
    /// The new index.
    Index,
}

/// How to put a new shard together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembly {
    /// The pieces, in order. There are none if the shard is left empty.
    pub segments: Vec<Segment>,
    /// The new index.
    pub index: Vec<u8>,
}

impl<'r> OpenShard<'r> {
    /// The chunks or shards inside it that change.
    pub fn parts(&self) -> Parts<'r> {
        Parts::new(self.node.clone(), self.request)
    }

    /// The new shard, from the old one (empty if there is none) and each part's encoded bytes, or
    /// `None` to leave that part out. It is `None` itself if it is left empty.
    pub fn join(&self, old: &[u8], parts: &[Option<impl AsRef<[u8]>>]) -> Result<Option<Vec<u8>>> {
        let body = |part: usize| parts[part].as_ref().map(AsRef::as_ref);
        let sizes = (0..parts.len()).map(|part| body(part).map(<[u8]>::len));
        let new = self.lay_out(sizes)?;
        let is_missing =
            |segment| matches!(segment, Segment::Old(range) if range.end() > old.len() as i64);
        if new.segments().any(is_missing) {
            return Err(error!(
                InvalidArgument,
                "the old shard is shorter than when it was opened"
            ));
        }
        let mut shard = memory::reserve(new.size.try_into().unwrap_or(usize::MAX))?;
        for segment in new.segments() {
            match segment {
                Segment::Old(range) => {
                    shard.extend_from_slice(&old[range.offset as usize..range.end() as usize])
                }
                Segment::Part(part) => shard.extend_from_slice(body(part).unwrap_or_default()),
                Segment::Index => new.encode_index(|bytes| shard.extend_from_slice(bytes)),
            }
        }
        Ok((new.size > 0).then_some(shard))
    }

    /// [`OpenShard::join`] for a host that does not hold the old shard: the pieces to put together,
    /// from the size of each part's encoded bytes.
    pub fn assemble(
        &self,
        sizes: impl IntoIterator<Item = Option<usize>, IntoIter: ExactSizeIterator>,
    ) -> Result<Assembly> {
        let new = self.lay_out(sizes.into_iter())?;
        let mut segments = memory::reserve(new.segments().count())?;
        segments.extend(new.segments());
        let mut index = memory::reserve(self.node.index_size()?.try_into().unwrap_or(usize::MAX))?;
        new.encode_index(|bytes| index.extend_from_slice(bytes));
        Ok(Assembly { segments, index })
    }

    fn lay_out(
        &self,
        sizes: impl ExactSizeIterator<Item = Option<usize>>,
    ) -> Result<Assembled<'_>> {
        self.node.assemble(sizes.map(|size| size.map(|size| size.try_into().unwrap_or(i64::MAX))))
    }
}

//! A list of the parts that a write changes: the stored objects, or what is inside one shard.

use std::sync::Arc;

use super::assemble::{Assembled, OldShard};
use crate::check;
use crate::copy::Operation;
use crate::error::{Error, Result, error};
use crate::transfer::plan::{TransferPlan, blame, check_stored_size};
use crate::transfer::touched::Touched;
use crate::transfer::visit::Visit;
use crate::transfer::{ChunkBuffer, Options, Origin, Target};
use crate::zarr::{ByteRange, Layout, ShardIndex};

#[derive(Debug)]
pub(crate) struct WriteNode(Stage);

// A node lives in an `Arc`, so boxing a variant would only add an allocation.
#[allow(clippy::large_enum_variant)]
#[derive(Debug)]
enum Stage {
    First(TransferPlan),
    Inside(Inside),
}

#[derive(Debug)]
pub(super) struct Inside {
    first: Arc<WriteNode>,
    object: i64,
    /// The shard's own level, which is 0 for a stored object.
    pub level: usize,
    pub touched: Touched,
    pub index: ShardIndex,
    pub old: Option<OldShard>,
}

/// What the host needs to know of a part.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PartFacts {
    pub level: usize,
    pub needs_old: bool,
    /// Where old bytes lie in the decoded old shard, if the part is inside one and has them.
    pub old: Option<ByteRange>,
    pub content: Content,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Content {
    Chunk {
        size: i64,
    },
    /// The index is at 0, or at minus its size from the end.
    Shard {
        index: ByteRange,
    },
}

impl WriteNode {
    pub fn new<'a>(
        layout: &Layout,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Arc<Self>> {
        Self::of_plan(TransferPlan::new(layout, options, Operation::Scatter)?, targets)
    }

    /// Adds the targets to a plan that has none yet.
    pub fn of_plan<'a>(
        mut plan: TransferPlan,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Arc<Self>> {
        plan.add_targets(targets)?;
        Ok(Arc::new(Self(Stage::First(plan))))
    }

    pub fn plan(&self) -> &TransferPlan {
        match &self.0 {
            Stage::First(plan) => plan,
            Stage::Inside(inside) => inside.first.plan(),
        }
    }

    fn blame(&self, object: i64, error: Error) -> Error {
        self.plan().with_key(object, |key| blame(key, error))
    }

    fn inside(&self) -> Option<&Inside> {
        if let Stage::Inside(inside) = &self.0 { Some(inside) } else { None }
    }

    fn touched(&self) -> &Touched {
        self.inside().map_or(&self.plan().objects, |inside| &inside.touched)
    }

    pub fn part_count(&self) -> i64 {
        self.touched().count()
    }

    /// The touched object that a part is or lies in, or `OutOfBounds`.
    pub fn object(&self, part: i64) -> Result<i64> {
        check::within("part", part, 0..self.part_count())?;
        Ok(self.inside().map_or(part, |inside| inside.object))
    }

    #[inline(always)]
    pub(super) fn visit(&self, part: i64) -> Visit<'_> {
        Visit::new(self.plan(), self.touched(), part)
    }

    pub fn part(&self, part: i64) -> Result<PartFacts> {
        self.object(part)?;
        let visit = self.visit(part);
        let old =
            self.inside().and_then(|shard| shard.old.as_ref()?.slot(visit.slot(&shard.index)));
        let content = if visit.is_shard() {
            let index = visit.index()?;
            Content::Shard { index: ByteRange { offset: index.offset(), size: index.size } }
        } else {
            Content::Chunk { size: visit.decoded_size() }
        };
        let needs_old = (visit.level() == 0 || old.is_some()) && !visit.is_covered()?;
        Ok(PartFacts { level: visit.level(), needs_old, old, content })
    }

    /// Makes `chunk` the part's new decoded bytes, and returns whether they are all fill value.
    pub fn write_chunk(&self, part: i64, chunk: ChunkBuffer, request: Origin) -> Result<bool> {
        let (object, found) = (self.object(part)?, chunk.size() as i64);
        let visit = self.visit(part);
        let size = visit.decoded_size();
        if visit.is_shard() {
            return Err(error!(InvalidArgument, "part {part} is a shard, not a chunk"));
        }
        if let ChunkBuffer::Old(_) = chunk {
            check_stored_size("an old chunk", found, size)
                .map_err(|error| self.blame(object, error))?;
        } else if found < size {
            return Err(error!(
                InvalidArgument,
                "the chunk buffer has {found} bytes, but needs {size}"
            ));
        }
        request.scatter(&visit, chunk)
    }

    /// The parts inside a shard, from its old index and size if it is stored.
    pub fn open(self: &Arc<Self>, part: i64, old: Option<(&[u8], i64)>) -> Result<Arc<Self>> {
        let object = self.object(part)?;
        let visit = self.visit(part);
        if !visit.is_shard() {
            return Err(error!(InvalidArgument, "part {part} is a chunk, not a shard"));
        }
        let index = visit.index()?;
        let old = old.map(|(bytes, size)| OldShard::read(&index, bytes, size)).transpose();
        let old = old.map_err(|error| self.blame(object, error))?;
        let first = self.inside().map_or(self, |inside| &inside.first).clone();
        let (level, touched) = (visit.level(), visit.inside(visit.level() + 1)?);
        Ok(Arc::new(Self(Stage::Inside(Inside { first, object, level, touched, index, old }))))
    }

    /// The size of the index that [`Self::assemble`] gives.
    pub fn index_size(&self) -> Result<i64> {
        Ok(self.opened()?.index.size)
    }

    /// Lays out the new shard, from the encoded size of each part, or `None` to leave it out.
    pub fn assemble(
        &self,
        sizes: impl ExactSizeIterator<Item = Option<i64>>,
    ) -> Result<Assembled<'_>> {
        Assembled::new(self.plan(), self.opened()?, sizes)
    }

    fn opened(&self) -> Result<&Inside> {
        self.inside().ok_or_else(|| error!(InvalidArgument, "the write is not of an opened shard"))
    }
}

//! One row of a partition, seen as a shard of the `sharding_indexed` codec.

use super::index::{Bodies, ShardIndex};
use super::{ByteRange, Layout};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory::{self, write};
use crate::partition::Partition;

/// The inner chunks that a request touches in one shard, and how to find them in its index.
///
/// Byte ranges refer to the shard after any codec that follows the sharding codec is undone.
///
/// ```
/// use zarrplan::{ByteRange, Layout, Partition, Shard};
///
/// let layout = Layout::from_json(r#"{
///     "zarr_format": 3, "node_type": "array", "shape": [8], "chunk_key_encoding": "default",
///     "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4]}},
///     "codecs": [{"name": "sharding_indexed", "configuration":
///         {"chunk_shape": [2], "codecs": ["bytes"], "index_codecs": ["bytes", "crc32c"]}}]
/// }"#)?;
/// let shards = Partition::from_slice(layout.grid(), &[3], &[4], None)?;
/// let shard = Shard::new(&layout, 0, &shards, 0)?;
/// assert_eq!((shard.partition().row_count()?, shard.slot(0)?), (1, 1));
/// assert_eq!((shard.index_offset(), shard.index_size()), (-36, 36));
///
/// let slots = [None, Some(ByteRange { offset: 0, size: 8 })];
/// assert_eq!(shard.decode_index(&shard.encode_index(&slots)?, Some(44))?, slots);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shard {
    partition: Partition,
    index: ShardIndex,
}

impl Shard {
    /// At level 0, `partition` is over the layout's grid. At level n + 1, it is the partition of a
    /// shard of level n.
    ///
    /// A level that the layout lacks is `OutOfBounds`, and a row whose codec shape is not that
    /// level's is `InvalidArgument`.
    pub fn new(layout: &Layout, level: usize, partition: &Partition, row: i64) -> Result<Self> {
        let this = layout.level(level)?;
        check::same_rank(
            "the partition's storage",
            partition.storage_rank(),
            layout.grid().rank(),
        )?;
        let spec = partition.chunk_spec(row)?;
        for (a, (axis, &found)) in layout.grid().axes().iter().zip(spec.codec_shape()).enumerate() {
            let needed = match level.checked_sub(1) {
                Some(outer) => Some(layout.inner_chunk_shape(outer)?[a]),
                None => {
                    axis.fixed_size().or_else(|| Some(axis.chunk(spec.chunk()[a]).ok()?.codec_size))
                }
            };
            if needed != Some(found) {
                let needed = needed.map_or("no such shard".into(), |size| size.to_string());
                let error = error!(
                    InvalidArgument,
                    "the row's chunk has size {found}, but level {level} of the layout has {needed}"
                );
                return Err(error.on_axis(a));
            }
        }
        let index = this.index(|axis| spec.codec_shape()[axis])?;
        Ok(Self { partition: partition.subdivide(row, &this.inner_shape)?, index })
    }

    /// The row, subdivided into the shard's inner chunks.
    pub fn partition(&self) -> &Partition {
        &self.partition
    }

    /// The index slot of a row of that partition, or `OutOfBounds`.
    pub fn slot(&self, row: i64) -> Result<i64> {
        let mut slot = 0;
        let strides = &self.index.slot_strides;
        self.partition.row(row)?.for_each_chunk(|axis, chunk| slot += chunk.number * strides[axis]);
        Ok(slot)
    }

    /// The number of slots in the index, with those past the array's edge.
    pub fn slot_count(&self) -> i64 {
        self.index.slot_count
    }

    /// Where the index is: 0 at the shard's start, or minus its size, from the shard's end.
    pub fn index_offset(&self) -> i64 {
        self.index.offset()
    }

    /// The size of the index in bytes.
    pub fn index_size(&self) -> i64 {
        self.index.size
    }

    /// The byte range in each slot, or `None` for a chunk that is not stored.
    ///
    /// A wrong length or checksum, a half-absent slot, or a range past `shard_size` is `Parse`.
    pub fn decode_index(
        &self,
        index: &[u8],
        shard_size: Option<i64>,
    ) -> Result<Vec<Option<ByteRange>>> {
        write::collect(self.decoded(index, shard_size)?)
    }

    /// [`Shard::decode_index`] for one slot, which must exist or is `OutOfBounds`. It checks the
    /// index's length and checksum, but no other slot, and allocates nothing.
    pub fn decode_slot(
        &self,
        index: &[u8],
        shard_size: Option<i64>,
        slot: i64,
    ) -> Result<Option<ByteRange>> {
        check::within("slot", slot, 0..self.index.slot_count)?;
        let bodies = Bodies::anywhere(shard_size)?;
        self.index.open(index)?.checked(slot as usize, &bodies)
    }

    pub(crate) fn decoded<'a>(
        &'a self,
        index: &'a [u8],
        shard_size: Option<i64>,
    ) -> Result<impl ExactSizeIterator<Item = Option<ByteRange>>> {
        let bodies = Bodies::anywhere(shard_size)?;
        let slots = self.index.open(index)?;
        slots.check(&bodies)?;
        Ok((0..self.index.slot_count as usize).map(move |slot| slots.get(slot)))
    }

    /// The index for a byte range in each slot. A wrong number of slots or a negative offset or
    /// size is `InvalidArgument`.
    pub fn encode_index(&self, slots: &[Option<ByteRange>]) -> Result<Vec<u8>> {
        self.check_slot_count(slots.len())?;
        let mut index = memory::reserve(self.index.size as usize)?;
        self.encode(|slot| slots[slot], |bytes| index.extend_from_slice(bytes))?;
        Ok(index)
    }

    /// Checks every slot, and then hands `write` the bytes of the index.
    pub(crate) fn encode(
        &self,
        slot: impl Fn(usize) -> Option<ByteRange>,
        write: impl FnMut(&[u8]),
    ) -> Result<()> {
        ByteRange::check_all("slot", (0..self.index.slot_count as usize).map(&slot))?;
        self.index.encode(slot, write);
        Ok(())
    }

    pub(crate) fn check_slot_count(&self, count: usize) -> Result<()> {
        let needed = self.index.slot_count;
        if count as u64 != needed as u64 {
            return Err(error!(InvalidArgument, "the shard index has {needed} slots, not {count}"));
        }
        Ok(())
    }
}

//! What Zarr v2 and v3 metadata says: the grid, the keys, the shards, the items and the codecs.
//!
//! Only addressing can make a layout fail. A fault in anything else is kept, or left unread, until
//! a call needs it. Reading costs the document's size.

mod codecs;
mod data_type;
mod declared;
mod extension;
mod fill;
mod float;
mod index;
mod item;
mod key;
mod level;
mod location;
mod metadata;
mod order;
mod ranges;
mod shard;

use std::sync::Arc;

pub(crate) use data_type::check_item_size;
pub use extension::Extension;
pub(crate) use index::ShardIndex;
pub(crate) use item::{Item, SwappedFields};
pub(crate) use key::Key;
pub(crate) use level::Level;
pub use location::Location;
pub use ranges::{ByteRange, Reads, coalesce_ranges};
pub use shard::Shard;
#[cfg(feature = "arrays")]
pub(crate) use {data_type::DataType, data_type::Kind, declared::Declared};

use self::codecs::Chain;
use self::item::ItemText;
use self::key::KeyEncoding;
use crate::check;
use crate::error::Result;
use crate::grid::Grid;
use crate::transform::{Domain, Transform};

/// The metadata of one array, but for its attributes. Cloning is cheap.
///
/// ```
/// let layout = zarrplan::Layout::from_json(
///     r#"{"zarr_format": 2, "shape": [4, 72], "chunks": [2, 3], "order": "F", "fill_value": NaN}"#,
/// )?;
/// assert_eq!(layout.grid().chunk_count()?, 48);
/// assert_eq!(layout.chunk_key(&[1, 23])?, "1.23");
/// assert_eq!(layout.chunk_order()?, [1, 0]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Layout(Arc<Metadata>);

#[derive(Debug)]
struct Metadata {
    grid: Grid,
    keys: KeyEncoding,
    chain: Chain,
    item: ItemText,
}

impl Metadata {
    fn new(keys: KeyEncoding, chain: Chain, item: ItemText, grid: Grid) -> Self {
        Self { grid, keys, chain, item }
    }
}

impl Layout {
    /// Reads the text of an array's `zarr.json` (v3) or `.zarray` (v2).
    ///
    /// An invalid or missing field is `Parse`. An unknown grid, key encoding, v3 member or option,
    /// or a storage transformer, is `Unsupported`. A fault in the data type, fill value or
    /// compressors waits for a call that needs them.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        crate::json::parse(json.as_ref(), "the metadata", metadata::read).map(Arc::new).map(Self)
    }

    /// The grid of stored objects: chunks, or outermost shards.
    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.0.grid
    }

    /// The identity over the whole array, to select from.
    pub fn transform(&self) -> Transform {
        Transform::identity(Domain::from_checked_shape(&self.grid().shape()))
    }

    /// The key of a stored object, relative to the array. `OutOfBounds` outside the grid's cells.
    pub fn chunk_key(&self, chunk: &[i64]) -> Result<String> {
        Ok(self.key(chunk)?.string())
    }

    /// [`Layout::chunk_key`] in the caller's buffer, without allocating. Room for 20 bytes an axis
    /// and one more is enough, and too little is `InvalidArgument`.
    pub fn write_chunk_key<'b>(&self, chunk: &[i64], buffer: &'b mut [u8]) -> Result<&'b str> {
        self.key(chunk)?.write(buffer)
    }

    pub(crate) fn key(&self, chunk: &[i64]) -> Result<Key<impl Iterator<Item = i64> + Clone>> {
        check::same_rank("the chunk", chunk.len(), self.grid().rank())?;
        for (a, (axis, &number)) in self.grid().axes().iter().zip(chunk).enumerate() {
            axis.chunk(number).map_err(|error| error.on_axis(a))?;
        }
        Ok(self.key_of(chunk.iter().copied()))
    }

    /// The chunk that has this key, whether or not it lies inside the grid.
    #[cfg(feature = "arrays")]
    pub(crate) fn chunk_of_key(&self, key: &str) -> Option<Vec<i64>> {
        let (keys, rank) = (self.0.keys, self.grid().rank());
        let numbers = key.split(char::from(keys.separator)).skip(keys.prefixed.into()).take(rank);
        let chunk: Vec<_> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        (chunk.len() == rank && self.key_of(chunk.iter().copied()).string() == key).then_some(chunk)
    }

    /// For a chunk that is known to exist.
    #[inline]
    pub(crate) fn key_of<I>(&self, chunk: I) -> Key<I> {
        Key { encoding: self.0.keys, chunk }
    }

    /// The storage axes from slowest to fastest in an innermost decoded chunk. `Unsupported` with a
    /// codec that reshapes chunks, or index codecs other than `transpose`, `bytes` and `crc32c`.
    /// More than 64 index codecs are `Limit`.
    pub fn chunk_order(&self) -> Result<&[usize]> {
        self.0.chain.check_addressing().map(|()| self.order())
    }

    /// How deeply shards are nested: 0 for an array without them.
    #[inline]
    pub fn shard_levels(&self) -> usize {
        self.0.chain.level_count
    }

    /// The shape, by storage axis, of the chunks inside a shard of `level`, where 0 is outermost.
    pub fn inner_chunk_shape(&self, level: usize) -> Result<&[i64]> {
        Ok(&self.level(level)?.inner_shape)
    }

    /// The data type, by its Zarr v3 name. A v2 dtype that v3 has no core name for keeps its own
    /// spelling. A missing or malformed one is `Parse`.
    pub fn data_type(&self) -> Result<Extension<'_>> {
        self.0.item.data_type()
    }

    /// The codecs that are left to the host, in the order in which they encode. Level 0 is a stored
    /// object, and level [`Layout::shard_levels`] is an innermost chunk.
    ///
    /// Codecs in an order that transfers cannot undo are `Parse` or `Unsupported`, and a list of
    /// more than 64 is `Limit`.
    pub fn codecs(
        &self,
        level: usize,
    ) -> Result<impl ExactSizeIterator<Item = Extension<'_>> + DoubleEndedIterator + Clone> {
        self.0.chain.check_codecs()?;
        check::within("level", level as i128, 0..self.shard_levels() as i64 + 1)?;
        Ok(self.0.chain.host[level].iter())
    }

    #[inline]
    pub(crate) fn item(&self) -> Result<&Item> {
        self.0.item.get(&self.0.chain.byte_order)
    }

    #[cfg(feature = "arrays")]
    pub(crate) fn is_v2(&self) -> bool {
        self.0.item.is_v2
    }

    /// The fill value's JSON text.
    #[inline]
    pub(crate) fn fill_text(&self) -> Option<&str> {
        self.0.item.fill_text()
    }

    /// `None` unless the items are v3 records in the other byte order than the machine's.
    #[inline]
    pub(crate) fn swapped_fields(&self) -> Option<&Arc<SwappedFields>> {
        let is_foreign = matches!(self.0.chain.byte_order, Ok(Some(is_big)) if is_big != cfg!(target_endian = "big"));
        is_foreign.then(|| self.item().ok()?.swapped_fields.as_ref())?
    }

    /// Checks that transfers can undo the codecs, and gives the most cells of an innermost chunk.
    /// The calls below are for a layout that passes.
    #[inline]
    pub(crate) fn check_transferable(&self) -> Result<i64> {
        self.0.chain.check_codecs()?;
        self.0.chain.largest_chunk.clone()
    }

    #[inline]
    pub(crate) fn order(&self) -> &[usize] {
        &self.0.chain.order
    }

    #[inline]
    pub(crate) fn levels(&self) -> &[Level] {
        &self.0.chain.levels
    }

    /// The grid, over the whole array, of the chunks or shards of a level.
    #[inline]
    pub(crate) fn grid_at(&self, level: usize) -> &Grid {
        level.checked_sub(1).map_or(self.grid(), |outer| &self.levels()[outer].inner_grid)
    }

    #[inline]
    pub(crate) fn has_codecs(&self, level: usize) -> bool {
        !self.0.chain.host[level].is_empty()
    }

    fn level(&self, level: usize) -> Result<&Level> {
        self.0.chain.check_addressing()?;
        check::within("shard level", level as i128, 0..self.shard_levels() as i64)?;
        Ok(&self.levels()[level])
    }
}

//! What Zarr v2 and v3 metadata says about addressing: the grid, the keys, and the shards.

mod codecs;
mod extension;
mod index;
mod key;
mod metadata;
mod ranges;
mod shard;

pub use ranges::{ByteRange, Reads, coalesce_ranges};
pub use shard::Shard;

use self::codecs::Chain;
use self::key::KeyEncoding;
use crate::check;
use crate::error::Result;
use crate::grid::Grid;

/// The addressing of one array. It ignores the data type, fill value, attributes and compressors.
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
pub struct Layout {
    grid: Grid,
    keys: KeyEncoding,
    chain: Chain,
}

impl Layout {
    /// Reads the text of an array's `zarr.json` (v3) or `.zarray` (v2).
    ///
    /// An invalid or missing field is `Parse`. An unknown grid or key encoding, or a storage
    /// transformer, is `Unsupported`.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        crate::json::parse(json.as_ref(), "the metadata", metadata::read)
    }

    /// The grid of stored objects: chunks, or outermost shards.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The key of a stored object, relative to the array. `OutOfBounds` outside the grid's cells.
    pub fn chunk_key(&self, chunk: &[i64]) -> Result<String> {
        Ok(self.key(chunk)?.to_string())
    }

    pub(crate) fn key(&self, chunk: &[i64]) -> Result<impl std::fmt::Display> {
        check::same_rank("the chunk", chunk.len(), self.grid.rank())?;
        for (a, (axis, &number)) in self.grid.axes().iter().zip(chunk).enumerate() {
            axis.chunk(number).map_err(|error| error.on_axis(a))?;
        }
        Ok(self.keys.encode(chunk))
    }

    /// The storage axes from slowest to fastest in an innermost decoded chunk. `Unsupported` with a
    /// codec that reshapes chunks, or index codecs other than `bytes` and `crc32c`.
    pub fn chunk_order(&self) -> Result<&[usize]> {
        self.chain.order()
    }

    /// How deeply shards are nested: 0 for an array without them.
    pub fn shard_levels(&self) -> usize {
        self.chain.level_count()
    }

    /// The shape, by storage axis, of the chunks inside a shard of `level`, where 0 is outermost.
    pub fn inner_chunk_shape(&self, level: usize) -> Result<&[i64]> {
        Ok(&self.chain.level(level)?.inner_shape)
    }
}

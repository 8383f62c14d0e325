//! What a transfer needs to know of items, and how it merges fetches.

use crate::check;
use crate::error::{Result, error};
use crate::zarr::{Layout, check_item_size};

/// The settings of a transfer. Start from [`Layout::options`], or from [`Options::new`] for a data
/// type that only the host knows.
///
/// ```
/// let layout = zarrplan::Layout::from_json(r#"{"zarr_format": 2, "shape": [4], "chunks": [2],
///     "order": "C", "dtype": ">i2", "fill_value": -2}"#)?;
/// let mut options = layout.options()?;
/// assert_eq!(options.fill, Some(&(-2i16).to_ne_bytes()[..]));
/// options.max_gap = 4096; // A local file is cheap to ask twice.
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The bytes of one cell.
    pub item_size: usize,
    /// The size of the groups of bytes to reverse between chunk and request, or 0.
    pub swap_size: usize,
    /// One item, as a request holds it. `None` means zeros.
    pub fill: Option<&'a [u8]>,
    /// Byte ranges of one object that are no further apart are fetched as one.
    pub max_gap: i64,
    /// The size up to which fetches are merged.
    pub max_fetch: i64,
    /// A rewritten shard keeps all its old bytes where they are, and grows.
    pub append: bool,
}

impl Options<'_> {
    /// Items that are taken as stored and filled with zeros, a `max_gap` of 1 MiB and a `max_fetch`
    /// of 16 MiB.
    #[inline]
    pub fn new(item_size: usize) -> Self {
        let (max_gap, max_fetch) = (1 << 20, 16 << 20);
        Self { item_size, swap_size: 0, fill: None, max_gap, max_fetch, append: false }
    }

    #[inline(always)]
    pub(crate) fn check(&self) -> Result<()> {
        let Self { item_size, swap_size, .. } = *self;
        if check_item_size(item_size as u64)? == 0 {
            return Err(error!(InvalidArgument, "the item size is 0"));
        }
        if swap_size > 0 && item_size % swap_size != 0 {
            return Err(error!(
                InvalidArgument,
                "the swap size {swap_size} does not divide the item size {item_size}"
            ));
        }
        if let Some(found) = self.fill.map(<[u8]>::len).filter(|&found| found != item_size) {
            return Err(error!(
                InvalidArgument,
                "the fill value has {found} bytes, but an item has {item_size}"
            ));
        }
        check::not_negative("max_gap", self.max_gap)?;
        check::not_negative("max_fetch", self.max_fetch)
    }
}

impl Layout {
    /// The options for this array's data type and fill value. A fault in those is `Parse`, and a
    /// type without a fixed size in whole bytes, or an unknown one, is `Unsupported`.
    #[inline]
    pub fn options(&self) -> Result<Options<'_>> {
        let item = self.item()?;
        Ok(Options {
            swap_size: item.swap_size,
            fill: item.fill.as_deref(),
            ..Options::new(item.size)
        })
    }
}

//! A chunk's stored bytes, which are fetched as a codec asks for them.

use std::ops::Range;

use bytes::Bytes;

use crate::error::Result;

pub(crate) trait Encoded {
    fn size(&self) -> usize;

    /// Exactly the bytes of a range within the size.
    fn get(&self, range: Range<usize>) -> Result<Bytes>;

    /// One more `get` costs about as much as fetching this many bytes. It is 0 for bytes at hand.
    fn max_gap(&self) -> usize;
}

impl Encoded for Bytes {
    fn size(&self) -> usize {
        self.len()
    }

    fn get(&self, range: Range<usize>) -> Result<Bytes> {
        Ok(self.slice(range))
    }

    fn max_gap(&self) -> usize {
        0
    }
}

/// The most to fetch at a time. The cost of asking is then small beside that of the bytes, and a
/// piece of a file is still in the processor's cache when it is decoded.
pub(super) fn piece_size(encoded: &dyn Encoded) -> usize {
    match encoded.max_gap() {
        0 => usize::MAX,
        gap => gap.saturating_mul(16),
    }
}

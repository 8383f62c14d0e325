//! What each built-in codec does for the chain.

use std::ops::Range;

use super::encoded::Encoded;
use super::{blosc, deflate, zstd};
use crate::error::{Error, Result, error};
use crate::kernel::memory;
use crate::transfer::Wanted;

/// How much of a chunk a codec can leave undecoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Partial {
    No,
    /// It stops after the wanted span.
    Prefix,
    /// It skips what lies between the wanted ranges too.
    Blocks,
}

/// Why a stage did not decode.
pub(super) enum Fault {
    /// The result is longer than the room that it was given.
    NoRoom,
    /// The bytes are damaged, or the codec cannot go on.
    Own(Error),
    /// The store failed, so the codec is not to blame.
    Fetch(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Own(error)
    }
}

/// The number of bytes that were decoded.
pub(super) type Decoded = std::result::Result<usize, Fault>;

/// A built-in codec with its options.
pub(super) trait Stage: Send + Sync {
    /// Decodes into the start of `out`.
    fn decode(&self, encoded: &[u8], out: &mut [u8], contexts: &mut Contexts) -> Decoded;

    /// Encodes into an empty vector.
    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, contexts: &mut Contexts) -> Result<()>;

    /// The size after encoding, if that follows from the size before.
    fn encoded_size(&self, _decoded_size: usize) -> Option<usize> {
        None
    }

    /// A guess at the decoded size, for when the metadata does not give it.
    fn likely_size(&self, encoded: &[u8]) -> usize {
        encoded.len().saturating_mul(4)
    }

    /// About the most working memory that it takes for a chunk of this size, if that can be megabytes.
    fn working_size(&self, _size: u64, _is_encoding: bool) -> u64 {
        0
    }

    /// Whether decoding changes nothing, as after rounding.
    fn decodes_as_is(&self) -> bool {
        false
    }

    fn partial(&self) -> Partial {
        Partial::No
    }

    /// [`Self::decode`], where `out` has the decoded size and only the wanted bytes need be right.
    fn decode_part(
        &self,
        encoded: &dyn Encoded,
        _wanted: &Wanted,
        out: &mut [u8],
        contexts: &mut Contexts,
    ) -> Decoded {
        self.decode(&encoded.get(0..encoded.size()).map_err(Fault::Fetch)?, out, contexts)
    }

    /// The decoded bytes that must be encoded again if some are changed, unless that is all of them.
    fn patched_span(&self, _old: &[u8], _changed: Range<usize>) -> Option<Range<usize>> {
        None
    }

    /// [`Self::encode`], which takes all but a [patched span](Self::patched_span) from the old
    /// encoded bytes. It gives `false` if the chunk has to be encoded whole after all.
    fn patch(
        &self,
        _old: (&[u8], Range<usize>),
        _decoded: &[u8],
        _out: &mut Vec<u8>,
        _contexts: &mut Contexts,
    ) -> Result<bool> {
        Ok(false)
    }
}

/// The working memory of the compressors. Each part is made when it is first needed.
#[derive(Default)]
pub(super) struct Contexts {
    pub zstd: zstd::Contexts,
    pub deflate: deflate::Contexts,
    pub blosc: blosc::Buffers,
}

impl Contexts {
    pub fn size(&self) -> usize {
        self.zstd.size() + self.deflate.size() + self.blosc.size()
    }
}

/// The first `size` bytes of `out`.
pub(super) fn room(out: &mut [u8], size: usize) -> std::result::Result<&mut [u8], Fault> {
    out.get_mut(..size).ok_or(Fault::NoRoom)
}

pub(super) fn copy(bytes: &[u8], out: &mut [u8]) -> Decoded {
    room(out, bytes.len())?.copy_from_slice(bytes);
    Ok(bytes.len())
}

/// The first `size` bytes of a buffer that only grows, so that it is cleared once and not for each use.
pub(super) fn at_least(buffer: &mut Vec<u8>, size: usize) -> Result<&mut [u8]> {
    if buffer.len() < size {
        buffer.try_reserve_exact(size - buffer.len()).map_err(|_| memory::exhausted::<u8>(size))?;
        buffer.resize(size, 0);
    }
    Ok(&mut buffer[..size])
}

pub(super) fn append(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    memory::grow(out, bytes.len())?;
    out.extend_from_slice(bytes);
    Ok(())
}

/// The size of a chunk, for a format that has a `limit` of under 4 GiB.
pub(super) fn check_encodable_size(decoded: &[u8], limit: usize) -> Result<u32> {
    if decoded.len() > limit {
        let (found, limit) = (decoded.len() as u64, limit as u64);
        return Err(Error::limit("the size of a chunk for blosc or lz4", found, limit));
    }
    Ok(decoded.len() as u32)
}

pub(super) fn truncated() -> Error {
    error!(Parse, "the data is truncated")
}

pub(super) fn damaged() -> Error {
    error!(Parse, "the data is damaged or truncated")
}

//! The 16 bytes that open a frame, and the shape of the blocks that they imply.

use std::ops::Range;

use crate::codec::stage::truncated;
use crate::error::{Result, error};

pub const SIZE: usize = 16;
/// The limits of c-blosc.
pub const MAX_DECODED_SIZE: usize = i32::MAX as usize - SIZE;
pub const MAX_BLOCK_SIZE: usize = (i32::MAX as usize - 255 * 4) / 3;
pub const MAX_STREAMS: usize = 16;
const MIN_SPLIT_ITEMS: usize = 128;

const VERSION: u8 = 2;
const BYTE_SHUFFLE: u8 = 1;
const PLAIN: u8 = 2;
const BIT_SHUFFLE: u8 = 4;
const RESERVED: u8 = 8;
const UNSPLIT: u8 = 16;
const COMPRESSOR_SHIFT: u8 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    None,
    Bytes,
    Bits,
}

/// They are in the order of their numbers in the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compressor {
    BloscLz,
    Lz4,
    Snappy,
    Zlib,
    Zstd,
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub compressor: Compressor,
    pub shuffle: Shuffle,
    /// Whether the decoded bytes follow as they are, with no blocks.
    pub is_plain: bool,
    /// Whether a block has a stream for each byte of an item, where that is allowed.
    pub is_split: bool,
    pub item_size: usize,
    pub decoded_size: usize,
    pub block_size: usize,
    pub encoded_size: usize,
}

impl Header {
    /// Reads the start of a frame, of which `stored` bytes are there.
    pub fn read(frame: &[u8], stored: usize) -> Result<Self> {
        use Compressor::*;
        let &[version, _, flags, item_size, ref sizes @ ..] =
            frame.first_chunk::<SIZE>().ok_or_else(truncated)?;
        let size = |number: usize| u32::from_le_bytes(sizes.as_chunks().0[number]) as usize;
        let damaged = || error!(Parse, "the header is damaged");
        match version {
            VERSION if flags & RESERVED == 0 => {}
            3..=5 => return Err(error!(Unsupported, "frames of Blosc 2 are not supported")),
            _ => return Err(damaged()),
        }
        let compressor =
            [BloscLz, Lz4, Snappy, Zlib, Zstd].get(usize::from(flags >> COMPRESSOR_SHIFT));
        let header = Self {
            compressor: *compressor.ok_or_else(damaged)?,
            shuffle: match flags {
                _ if flags & BYTE_SHUFFLE != 0 && item_size > 1 => Shuffle::Bytes,
                _ if flags & BIT_SHUFFLE != 0 => Shuffle::Bits,
                _ => Shuffle::None,
            },
            is_plain: flags & PLAIN != 0 || size(0) == 0,
            is_split: flags & UNSPLIT == 0,
            item_size: item_size.into(),
            decoded_size: size(0),
            block_size: size(1),
            encoded_size: size(2),
        };
        if header.encoded_size > stored {
            return Err(truncated());
        }
        let is_sound = match header {
            _ if header.decoded_size > MAX_DECODED_SIZE => false,
            Self { is_plain: true, .. } => header.encoded_size == SIZE + header.decoded_size,
            Self { block_size: 0, .. } | Self { item_size: 0, .. } => false,
            // Each block has a start and the size of a stream.
            _ => header.block_count() <= header.encoded_size.saturating_sub(SIZE) / 8,
        };
        is_sound.then_some(header).ok_or_else(damaged)
    }

    pub fn to_bytes(self) -> [u8; SIZE] {
        let flags = [0, BYTE_SHUFFLE, BIT_SHUFFLE][self.shuffle as usize]
            | if self.is_plain { PLAIN } else { 0 }
            | if self.is_split { 0 } else { UNSPLIT }
            | (self.compressor as u8) << COMPRESSOR_SHIFT;
        let size = |size: usize| (size as u32).to_le_bytes();
        // The second byte is the version of the compressor's format, which is 1 for all of them.
        let first = [VERSION, 1, flags, self.item_size as u8];
        let words =
            [first, size(self.decoded_size), size(self.block_size), size(self.encoded_size)];
        std::array::from_fn(|i| words[i / 4][i % 4])
    }

    pub fn block_count(&self) -> usize {
        self.decoded_size.div_ceil(self.block_size)
    }

    /// Where a frame that is not plain has the start of each block.
    pub fn table(&self) -> Range<usize> {
        SIZE..SIZE + 4 * self.block_count()
    }

    /// The decoded bytes of a block. The last may be short.
    pub fn block(&self, number: usize) -> Range<usize> {
        let start = number * self.block_size;
        start..start + self.block_size.min(self.decoded_size - start)
    }

    pub fn can_split(&self) -> bool {
        self.item_size <= MAX_STREAMS && self.block_size / self.item_size >= MIN_SPLIT_ITEMS
    }

    /// The streams in a block of `size` bytes.
    pub fn stream_count(&self, size: usize) -> usize {
        if self.is_split && self.can_split() && size == self.block_size {
            self.item_size
        } else {
            1
        }
    }

    /// How a block of `size` bytes is shuffled. Bytes after its last whole item never are.
    pub fn shuffle_of(&self, size: usize) -> Shuffle {
        match (self.shuffle, size / self.item_size) {
            (_, 0) => Shuffle::None,
            (Shuffle::Bytes, _) if self.item_size == 1 => Shuffle::None,
            (Shuffle::Bits, items) if items % 8 != 0 => Shuffle::None,
            (shuffle, _) => shuffle,
        }
    }
}

//! Blosc 1, a container of blocks that are shuffled and compressed each by itself.
//!
//! A frame has a [`Header`], a table of where each block starts, and the blocks in any order. A block
//! is one stream, or one for each byte of an item. A stream is its stored size in four bytes and then
//! its bytes, which are not compressed if there are as many as it decodes to.

mod blosclz;
mod header;
mod read;
mod write;

use std::ops::Range;

use bytes::Bytes;

use super::encoded::Encoded;
use super::items::Items;
use super::options::{Dialect, Options, integer, one_of};
use super::stage::{Contexts, Decoded, Partial, Stage};
use super::zstd;
use crate::error::{Result, error};
use crate::json::Json;
use crate::transfer::Wanted;
use header::{Header, Shuffle};

const COMPRESSORS: [&str; 6] = ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"];
const SHUFFLES: [&str; 3] = ["noshuffle", "shuffle", "bitshuffle"];

/// The options only matter for encoding, since a frame says how it was made.
struct Blosc {
    compressor: &'static str,
    level: i32,
    shuffle: Shuffle,
    item_size: usize,
    /// 0 leaves the choice to us.
    block_size: usize,
}

pub(super) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let is_v3 = options.dialect == Dialect::V3;
    let usual = if is_v3 { "zstd" } else { "lz4" };
    let compressor =
        options.setting("cname", usual, |name| Ok(COMPRESSORS[one_of(name, &COMPRESSORS)?]));
    options.set(Some(format_args!("\"{compressor}\"")));
    if compressor == "snappy" && options.is_new {
        return Err(error!(Parse, "cname: zarr-python cannot read snappy"));
    }
    let level = options.level("clevel", 5, 0..=9);
    // The header has one byte for the size of an item. Larger ones count as bytes.
    let most = if options.is_new { 255 } else { i32::MAX };
    let item_size = options.setting("typesize", 0, |size| integer(size, 0..=most)) as usize;
    let item_size = if item_size == 0 { items.size } else { item_size };
    let item_size = if item_size > 255 { 1 } else { item_size };
    // Not every reader of v2 knows this option.
    options.set(is_v3.then_some(item_size));
    let named = |shuffle: Json| one_of(shuffle, &SHUFFLES).map(|place| place as i32);
    let shuffle = match options.setting("shuffle", if is_v3 { -1 } else { 1 }, |shuffle| {
        integer(shuffle, -1..=2).or_else(|_| named(shuffle))
    }) {
        -1 if item_size == 1 => 2,
        -1 => 1,
        number => number as usize,
    };
    match is_v3 {
        true => options.set(Some(format_args!("\"{}\"", SHUFFLES[shuffle]))),
        false => options.set(Some(shuffle)),
    }
    let shuffle = [Shuffle::None, Shuffle::Bytes, Shuffle::Bits][shuffle];
    let block_size = options.level("blocksize", 0, 0..=header::MAX_BLOCK_SIZE as i32) as usize;
    Ok(Box::new(Blosc { compressor, level, shuffle, item_size, block_size }))
}

impl Blosc {
    /// The level that c-blosc gives to zstd.
    fn zstd_level(&self) -> i32 {
        if self.level < 9 { 2 * self.level - 1 } else { 22 }
    }
}

impl Stage for Blosc {
    fn decode(&self, encoded: &[u8], out: &mut [u8], contexts: &mut Contexts) -> Decoded {
        read::decode(read::Source::AtHand(encoded), None, out, contexts)
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, contexts: &mut Contexts) -> Result<()> {
        write::encode(self, decoded, out, contexts)
    }

    fn likely_size(&self, encoded: &[u8]) -> usize {
        Header::read(encoded, encoded.len()).map_or(0, |header| header.decoded_size)
    }

    fn working_size(&self, size: u64, is_encoding: bool) -> u64 {
        let block = size.min(self.block_size.max(write::LARGEST_CHOSEN_BLOCK) as u64);
        let has_tables = is_encoding && self.compressor == "zstd";
        2 * block + if has_tables { zstd::table_size(self.zstd_level(), block) } else { 0 }
    }

    fn partial(&self) -> Partial {
        Partial::Blocks
    }

    fn decode_part(
        &self,
        encoded: &dyn Encoded,
        wanted: &Wanted,
        out: &mut [u8],
        contexts: &mut Contexts,
    ) -> Decoded {
        let source = read::Source::Stored { encoded, start: 0, piece: Bytes::new() };
        read::decode(source, Some(wanted), out, contexts)
    }

    fn patched_span(&self, old: &[u8], changed: Range<usize>) -> Option<Range<usize>> {
        write::patched_span(self, old, changed)
    }

    fn patch(
        &self,
        old: (&[u8], Range<usize>),
        decoded: &[u8],
        out: &mut Vec<u8>,
        contexts: &mut Contexts,
    ) -> Result<bool> {
        write::patch(self, old, decoded, out, contexts)
    }
}

#[derive(Default)]
pub(super) struct Buffers {
    /// One block, shuffled.
    block: Vec<u8>,
    /// One stream, compressed.
    stream: Vec<u8>,
    /// The working memory of a bit shuffle.
    tile: Vec<u8>,
    /// The items of a block that are to be unshuffled, or the groups of 8 for a bit shuffle.
    groups: Vec<Range<usize>>,
}

impl Buffers {
    pub fn size(&self) -> usize {
        self.block.len() + self.stream.len() + self.tile.len() + size_of_val(&*self.groups)
    }
}

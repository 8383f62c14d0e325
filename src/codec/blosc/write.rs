//! Making a frame.

use std::ops::Range;

use zstd_safe::CParameter::{CompressionLevel, MaxBlockSize};

use super::header::{self, Compressor, Header, Shuffle};
use super::{Blosc, Buffers, read};
use crate::codec::stage::{Contexts, append, at_least, check_encodable_size};
use crate::codec::{deflate, zstd};
use crate::error::Result;
use crate::kernel::deflate::Wrapper;
use crate::kernel::lz4::{self, Effort};
use crate::kernel::{memory, planes};
use crate::transfer::Wanted;

/// c-blosc compresses nothing shorter, and makes no smaller blocks.
const MIN_SIZE: usize = 128;
/// Only the metadata can ask for larger blocks.
pub const LARGEST_CHOSEN_BLOCK: usize = 1 << 20;

pub fn encode(
    blosc: &Blosc,
    decoded: &[u8],
    out: &mut Vec<u8>,
    contexts: &mut Contexts,
) -> Result<()> {
    check_encodable_size(decoded, header::MAX_DECODED_SIZE)?;
    let (mut header, plain_size) = (plan(blosc, decoded.len()), header::SIZE + decoded.len());
    memory::grow(out, plain_size)?;
    if !header.is_plain {
        append_blocks(blosc, &header, decoded, |_| None, out, contexts)?;
    }
    // c-blosc refuses a frame that is longer than a plain one.
    if header.is_plain || out.len() >= plain_size {
        header.is_plain = true;
        out.resize(header::SIZE, 0);
        append(out, decoded)?;
    }
    header.encoded_size = out.len();
    out[..header::SIZE].copy_from_slice(&header.to_bytes());
    Ok(())
}

/// The decoded bytes of the blocks that a change touches, if an old frame has others that can stay.
pub fn patched_span(blosc: &Blosc, old: &[u8], changed: Range<usize>) -> Option<Range<usize>> {
    let old = Header::read(old, old.len()).ok().filter(|old| !old.is_plain)?;
    let (new, block) = (plan(blosc, old.decoded_size), old.block_size);
    let end = changed.end.checked_next_multiple_of(block)?.min(old.decoded_size);
    let span = changed.start - changed.start % block..end;
    let is_alike = !new.is_plain && new.compressor == old.compressor;
    (is_alike && !span.is_empty() && span.len() < old.decoded_size).then_some(span)
}

/// Makes the old frame with new blocks for a [`patched_span`], unless a plain one would be shorter.
pub fn patch(
    blosc: &Blosc,
    (old, span): (&[u8], Range<usize>),
    decoded: &[u8],
    out: &mut Vec<u8>,
    contexts: &mut Contexts,
) -> Result<bool> {
    let mut header = Header::read(old, old.len())?;
    let mut blocks = read::locate(&header, &old[header.table()], &Wanted::all(0..decoded.len()))?;
    blocks.sort_unstable_by_key(|&(_, number)| number);
    let kept = |number: usize| {
        (!span.contains(&header.block(number).start)).then(|| &old[blocks[number].0.clone()])
    };
    memory::grow(out, old.len() + span.len())?;
    append_blocks(blosc, &header, decoded, kept, out, contexts)?;
    header.encoded_size = out.len();
    out[..header::SIZE].copy_from_slice(&header.to_bytes());
    Ok(out.len() < header::SIZE + decoded.len())
}

fn plan(blosc: &Blosc, size: usize) -> Header {
    let &Blosc { level, shuffle, item_size, .. } = blosc;
    // A frame says which compressor it has, and every reader has LZ4.
    let compressor = match blosc.compressor {
        "zstd" => Compressor::Zstd,
        "zlib" => Compressor::Zlib,
        _ => Compressor::Lz4,
    };
    let most = match blosc.block_size {
        0 => block_size(compressor, level, item_size),
        asked => asked.max(MIN_SIZE),
    };
    // Bits are only shuffled in blocks that have a multiple of 8 items.
    let whole = |size: usize, unit: usize| if size < unit { size } else { size - size % unit };
    let block_size = whole(whole(most.min(size), item_size), 8 * item_size).max(1);
    let mut header = Header {
        compressor,
        shuffle,
        is_plain: level == 0 || size < MIN_SIZE,
        is_split: false,
        item_size,
        decoded_size: size,
        block_size,
        encoded_size: 0,
    };
    header.is_split = match header.shuffle_of(block_size) {
        Shuffle::None => false,
        // zstd finds matches between the planes of different bytes too.
        Shuffle::Bits if compressor == Compressor::Zstd => false,
        _ => header.can_split(),
    };
    header
}

/// A small read decodes a whole block, so blocks are no larger than good compression needs.
fn block_size(compressor: Compressor, level: i32, item_size: usize) -> usize {
    let stream_size = match (compressor, level) {
        (Compressor::Zstd, 6..) => 512 << 10,
        _ => 128 << 10,
    };
    (item_size * stream_size).min(LARGEST_CHOSEN_BLOCK)
}

/// Leaves room for the header. It stops once the frame is as long as a plain one. A block whose
/// stored bytes are `kept` is not encoded.
fn append_blocks<'a>(
    blosc: &Blosc,
    header: &Header,
    decoded: &[u8],
    kept: impl Fn(usize) -> Option<&'a [u8]>,
    out: &mut Vec<u8>,
    contexts: &mut Contexts,
) -> Result<()> {
    let Contexts { zstd, deflate, blosc: Buffers { block: shuffled, stream, tile, .. } } = contexts;
    let mut encoder = Encoder {
        blosc,
        compressor: header.compressor,
        zstd,
        deflate,
        buffer: stream,
        is_noisy: true,
    };
    at_least(out, header.table().end)?;
    for (number, mut block) in decoded.chunks(header.block_size).enumerate() {
        let start = out.len();
        if start >= header::SIZE + decoded.len() {
            break;
        }
        out[header::SIZE + 4 * number..][..4].copy_from_slice(&(start as u32).to_le_bytes());
        if let Some(stored) = kept(number) {
            append(out, stored)?;
            continue;
        }
        let (size, width) = (block.len(), header.item_size);
        let (shuffle, count) = (header.shuffle_of(size), size / width);
        if shuffle != Shuffle::None {
            let (shuffled, (items, rest)) =
                (at_least(shuffled, size)?, block.split_at(count * width));
            if shuffle == Shuffle::Bits {
                planes::split_bits(
                    items,
                    width,
                    shuffled,
                    count / 8,
                    at_least(tile, planes::TILE)?,
                );
            } else {
                planes::split_bytes(items, width, shuffled, count);
            }
            shuffled[items.len()..].copy_from_slice(rest);
            block = shuffled;
        }
        for stream in block.chunks(size / header.stream_count(size)) {
            let plane_size = (shuffle == Shuffle::Bits).then_some(count / 8);
            let stored =
                encoder.compress(stream, plane_size)?.filter(|stored| stored.len() < stream.len());
            let stored = stored.unwrap_or(stream);
            append(out, &(stored.len() as u32).to_le_bytes())?;
            append(out, stored)?;
        }
    }
    Ok(())
}

struct Encoder<'a> {
    blosc: &'a Blosc,
    compressor: Compressor,
    zstd: &'a mut zstd::Contexts,
    deflate: &'a mut deflate::Contexts,
    buffer: &'a mut Vec<u8>,
    /// Whether the last stream was, and so the next is likely to be.
    is_noisy: bool,
}

impl Encoder<'_> {
    /// `None` for a stream that is better left as it is. The levels mean what they do in c-blosc.
    fn compress(&mut self, stream: &[u8], bit_plane: Option<usize>) -> Result<Option<&[u8]>> {
        let level = self.blosc.level;
        match self.compressor {
            Compressor::Zstd => self.zstd(stream, bit_plane)?,
            Compressor::Zlib => {
                self.buffer.clear();
                self.deflate.deflater(level)?.append(Wrapper::Zlib, stream, self.buffer)?;
            }
            _ => {
                let effort = match self.blosc.compressor {
                    "lz4hc" => Effort::High { level },
                    "lz4" => Effort::Fast { acceleration: 10 - level },
                    _ => Effort::Fast { acceleration: 1 },
                };
                let buffer = at_least(self.buffer, stream.len() + stream.len() / 255 + 16)?;
                return Ok(lz4::compress(stream, buffer, effort).map(|size| &buffer[..size]));
            }
        }
        Ok(Some(self.buffer))
    }

    /// The planes of noisy numbers range from all noise to all zeros. A zstd block for each, with its
    /// own Huffman code, then saves more than a long search for matches does, in a fifth of the time.
    fn zstd(&mut self, stream: &[u8], bit_plane: Option<usize>) -> Result<()> {
        let level = self.blosc.level;
        let is_noisy = |frame: &[u8]| frame.len() > stream.len() / 4;
        let plane = bit_plane.filter(|size| (4 << 10..=128 << 10).contains(size) && level <= 5);
        if let Some(plane) = plane.filter(|_| self.is_noisy) {
            self.zstd.compress(
                [CompressionLevel(1), MaxBlockSize(plane as u32)],
                stream,
                self.buffer,
            )?;
            if level == 1 || is_noisy(self.buffer) {
                return Ok(());
            }
        }
        self.zstd.compress([CompressionLevel(self.blosc.zstd_level())], stream, self.buffer)?;
        self.is_noisy = is_noisy(self.buffer);
        Ok(())
    }
}

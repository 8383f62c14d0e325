//! Making a frame.

use super::header::{self, Compressor, Header, Shuffle};
use super::{Blosc, Buffers};
use crate::codec::stage::{Contexts, append, at_least, check_encodable_size};
use crate::codec::{deflate, zstd};
use crate::error::Result;
use crate::kernel::deflate::Wrapper;
use crate::kernel::lz4::{self, Effort};
use crate::kernel::{memory, planes};

/// c-blosc compresses nothing shorter, and makes no smaller blocks.
const MIN_SIZE: usize = 128;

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
        append_blocks(blosc, &header, decoded, out, contexts)?;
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

fn plan(blosc: &Blosc, size: usize) -> Header {
    let &Blosc { level, shuffle, item_size, .. } = blosc;
    // A frame says which compressor it has, and every reader has LZ4.
    let compressor = match blosc.compressor {
        "zstd" => Compressor::Zstd,
        "zlib" => Compressor::Zlib,
        _ => Compressor::Lz4,
    };
    let most = match blosc.block_size {
        0 => (item_size << 17).min(1 << 20),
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
    header.is_split = header.can_split() && header.shuffle_of(block_size) != Shuffle::None;
    header
}

/// Leaves room for the header. It stops once the frame is as long as a plain one.
fn append_blocks(
    blosc: &Blosc,
    header: &Header,
    decoded: &[u8],
    out: &mut Vec<u8>,
    contexts: &mut Contexts,
) -> Result<()> {
    let Contexts { zstd, deflate, blosc: Buffers { block: shuffled, stream, tile } } = contexts;
    let mut encoder =
        Encoder { blosc, compressor: header.compressor, zstd, deflate, buffer: stream };
    at_least(out, header::SIZE + 4 * header.block_count())?;
    for (number, mut block) in decoded.chunks(header.block_size).enumerate() {
        let start = out.len();
        if start >= header::SIZE + decoded.len() {
            break;
        }
        out[header::SIZE + 4 * number..][..4].copy_from_slice(&(start as u32).to_le_bytes());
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
            let stored = encoder.compress(stream)?.filter(|stored| stored.len() < stream.len());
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
}

impl Encoder<'_> {
    /// `None` for a stream that is better left as it is. The levels mean what they do in c-blosc.
    fn compress(&mut self, stream: &[u8]) -> Result<Option<&[u8]>> {
        let level = self.blosc.level;
        match self.compressor {
            Compressor::Zstd => {
                self.buffer.clear();
                let level = if level < 9 { 2 * level - 1 } else { 22 };
                self.zstd.compress(level, false, stream, self.buffer)?;
            }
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
}

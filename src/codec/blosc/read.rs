//! Fetching and decoding the blocks of a frame that hold wanted bytes.

use std::ops::Range;

use arrayvec::ArrayVec;
use bytes::Bytes;

use super::header::{self, Compressor, Header, MAX_STREAMS, Shuffle};
use super::{Buffers, blosclz};
use crate::codec::encoded::{Encoded, piece_size};
use crate::codec::stage::{Contexts, Decoded, Fault, at_least, damaged, room, truncated};
use crate::codec::{deflate, zstd};
use crate::error::{Error, Result};
use crate::kernel::deflate::Wrapper;
use crate::kernel::{lz4, memory, planes};
use crate::transfer::Wanted;

pub enum Source<'a> {
    AtHand(&'a [u8]),
    /// The piece that was fetched last lies at `start`.
    Stored {
        encoded: &'a dyn Encoded,
        start: usize,
        piece: Bytes,
    },
}

impl Source<'_> {
    /// The bytes of a range. If they must be fetched, so are those of the `later` ranges that are
    /// worth taking along.
    fn get(
        &mut self,
        range: Range<usize>,
        later: impl Iterator<Item = Range<usize>>,
    ) -> std::result::Result<&[u8], Fault> {
        let (encoded, start, piece) = match self {
            Self::AtHand(frame) => return Ok(&frame[range]),
            Self::Stored { encoded, start, piece } => (*encoded, start, piece),
        };
        if range.start < *start || range.end > *start + piece.len() {
            let (mut end, gap) = (range.end, encoded.max_gap());
            for next in later {
                if next.start.saturating_sub(end) > gap
                    || next.end - range.start > piece_size(encoded)
                {
                    break;
                }
                end = end.max(next.end);
            }
            // The old piece goes first, so that the new one can have its memory.
            (*start, *piece) = (range.start, Bytes::new());
            *piece = encoded.get(range.start..end).map_err(Fault::Fetch)?;
        }
        Ok(&piece[range.start - *start..range.end - *start])
    }

    /// The header, fetched with what is likely to be the table. A small frame comes whole.
    fn header(&mut self) -> std::result::Result<Header, Fault> {
        let (size, gap) = match self {
            Self::AtHand(frame) => (frame.len(), 0),
            Self::Stored { encoded, .. } => (encoded.size(), encoded.max_gap()),
        };
        let end = if gap == 0 || size / 2 <= gap { size } else { (gap / 16).max(header::SIZE) };
        Ok(Header::read(self.get(0..end.min(size), std::iter::empty())?, size)?)
    }
}

/// Decodes into the start of `out`. Without `wanted`, all is.
pub fn decode(
    mut source: Source,
    wanted: Option<&Wanted>,
    out: &mut [u8],
    contexts: &mut Contexts,
) -> Decoded {
    let header = source.header()?;
    let (out, all) = (room(out, header.decoded_size)?, Wanted::all(0..header.decoded_size));
    let wanted = wanted.unwrap_or(&all);
    if header.is_plain {
        let stored = |range: Range<usize>| header::SIZE + range.start..header::SIZE + range.end;
        let size = out.len();
        for range in wanted.ranges(0..size) {
            let later = wanted.ranges(range.end..size).map(stored);
            out[range.clone()].copy_from_slice(source.get(stored(range), later)?);
        }
        return Ok(size);
    }
    let blocks = locate(&header, source.get(header.table(), std::iter::empty())?, wanted)?;
    let Contexts { zstd, deflate, blosc: buffers } = contexts;
    let mut decoder = Decoder { header, zstd, deflate };
    for (i, (stored, number)) in blocks.iter().enumerate() {
        let later = blocks[i + 1..].iter().map(|(stored, _)| stored.clone());
        let (stored, block) = (source.get(stored.clone(), later)?, header.block(*number));
        decoder.block(stored, (wanted, block.start), &mut out[block], buffers)?;
    }
    Ok(out.len())
}

/// The stored bytes and the number of each wanted block, in the order in which they are stored.
pub fn locate(
    header: &Header,
    table: &[u8],
    wanted: &Wanted,
) -> Result<Vec<(Range<usize>, usize)>> {
    let starts = table.as_chunks().0.iter().map(|&start| u32::from_le_bytes(start) as usize);
    let mut blocks = memory::write::collect(starts.enumerate().map(|(i, start)| (start..0, i)))?;
    // A writer with threads stores each block as it is done. One ends where the next starts.
    blocks.sort_unstable_by_key(|(stored, _)| stored.start);
    let mut end = header.encoded_size;
    for (stored, _) in blocks.iter_mut().rev() {
        if !(header::SIZE + table.len()..end).contains(&stored.start) {
            return Err(damaged());
        }
        (stored.end, end) = (end, stored.start);
    }
    blocks.retain(|&(_, number)| wanted.ranges(header.block(number)).next().is_some());
    Ok(blocks)
}

struct Decoder<'a> {
    header: Header,
    zstd: &'a mut zstd::Contexts,
    deflate: &'a mut deflate::Contexts,
}

impl Decoder<'_> {
    /// Decodes the wanted bytes of the block that has this `start`.
    fn block(
        &mut self,
        mut stored: &[u8],
        (wanted, start): (&Wanted, usize),
        out: &mut [u8],
        buffers: &mut Buffers,
    ) -> Result<()> {
        let (size, width) = (out.len(), self.header.item_size);
        let end = wanted.end_within(start..start + size) - start;
        let (shuffle, stream_count) =
            (self.header.shuffle_of(size), self.header.stream_count(size));
        let (stream_size, count) = (size / stream_count, size / width);
        if stream_size * stream_count != size {
            return Err(damaged());
        }
        if shuffle == Shuffle::None {
            for (number, out) in
                out.chunks_mut(stream_size).take(end.div_ceil(stream_size)).enumerate()
            {
                match next_stream(&mut stored)? {
                    plain if plain.len() == stream_size => out.copy_from_slice(plain),
                    stream => self.decompress(stream, out, end - number * stream_size)?,
                }
            }
            return Ok(());
        }

        // A group of items has a byte in each plane, so a stream is needed into its last plane.
        let group = if shuffle == Shuffle::Bits { 8 * width } else { width };
        let (plane_size, shuffled_size) = (size / group, count * width);
        let needed = match end > shuffled_size {
            true => stream_size,
            false => shuffled_size / stream_count - plane_size + end.div_ceil(group),
        };
        let mut streams = ArrayVec::<&[u8], MAX_STREAMS>::new();
        for buffer in at_least(&mut buffers.block, size)?.chunks_mut(stream_size) {
            streams.push(match next_stream(&mut stored)? {
                plain if plain.len() == stream_size => plain,
                stream => self.decompress(stream, buffer, needed).map(|()| &*buffer)?,
            });
        }
        let per_stream = group / stream_count;
        let plane = |k: usize| &streams[k / per_stream][k % per_stream * plane_size..];
        // So many groups take little longer to unshuffle than one does.
        let least = if shuffle == Shuffle::Bits { 32 } else { 1 };
        let (most, groups) = (plane_size.min(end.div_ceil(group)), &mut buffers.groups);
        groups.clear();
        let mut done = 0;
        while let Some(range) = wanted.ranges(start + done * group..start + most * group).next() {
            let first = (range.start - start) / group;
            done = (range.end - start).div_ceil(group).max(first + least).min(most);
            match groups.last_mut() {
                Some(before) if first < before.end + least => before.end = done,
                _ => memory::push(groups, first..done)?,
            }
        }
        if shuffle == Shuffle::Bits {
            let tile = at_least(&mut buffers.tile, planes::TILE)?;
            for &Range { start, end } in &*groups {
                let items = &mut out[start * group..end * group];
                planes::join_bits(&|k| &plane(k)[start..], width, items, tile);
            }
        } else {
            planes::join_some_bytes(&plane, width, groups, out);
        }
        if end > shuffled_size {
            out[shuffled_size..].copy_from_slice(&streams[0][shuffled_size..]);
        }
        Ok(())
    }

    /// Fills `out`, or at least its first `needed` bytes.
    fn decompress(&mut self, stream: &[u8], out: &mut [u8], needed: usize) -> Result<()> {
        let size = out.len();
        let filled = |decoded: Decoded| match decoded {
            Err(Fault::Own(error @ Error::OutOfMemory { .. })) => Err(error),
            decoded => Ok(decoded.is_ok_and(|found| found == size)),
        };
        let is_sound = match self.header.compressor {
            Compressor::BloscLz => blosclz::decompress(stream, out, needed.min(size)).is_some(),
            Compressor::Lz4 => lz4::decompress(stream, out, needed),
            Compressor::Snappy => snap::raw::Decoder::new().decompress(stream, out) == Ok(size),
            Compressor::Zlib => filled(self.deflate.decompress(Wrapper::Zlib, stream, out))?,
            Compressor::Zstd => filled(self.zstd.decompress(stream, out))?,
        };
        if is_sound { Ok(()) } else { Err(damaged()) }
    }
}

fn next_stream<'a>(stored: &mut &'a [u8]) -> Result<&'a [u8]> {
    let (&size, rest) = stored.split_first_chunk().ok_or_else(truncated)?;
    let stream;
    (stream, *stored) =
        rest.split_at_checked(u32::from_le_bytes(size) as usize).ok_or_else(damaged)?;
    Ok(stream)
}

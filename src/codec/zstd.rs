//! Zstandard. A frame's blocks depend only on those before them, so decoding can stop early.

use zstd_safe::CParameter::{ChecksumFlag, CompressionLevel};
use zstd_safe::zstd_sys::ZSTD_ErrorCode as Code;
use zstd_safe::{CCtx, CParameter, DCtx, DParameter, FrameHeaderStatus};
use zstd_safe::{InBuffer, OutBuffer, ResetDirective, Strategy};

use super::encoded::{Encoded, piece_size};
use super::items::Items;
use super::options::{Dialect, Options, boolean};
use super::stage::{self, Decoded, Fault, Partial, Stage, truncated};
use crate::error::{Error, Result, error};
use crate::kernel::lz4::{self, Effort};
use crate::kernel::memory;
use crate::transfer::Wanted;

/// The most bytes that a block decodes to.
const BLOCK: usize = 128 << 10;
/// The most bytes in a frame's header.
const HEADER: usize = 18;

struct Zstd {
    level: i32,
    has_checksum: bool,
    item_size: usize,
}

pub(super) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let level = options.level("level", 0, zstd_safe::min_c_level()..=zstd_safe::max_c_level());
    let has_checksum = options.setting("checksum", false, boolean);
    if has_checksum && options.is_new && options.dialect == Dialect::V2 {
        return Err(error!(Parse, "checksum: TensorStore refuses this option in Zarr v2"));
    }
    options.set((options.dialect != Dialect::V2).then_some(has_checksum));
    Ok(Box::new(Zstd { level, has_checksum, item_size: items.size }))
}

impl Zstd {
    /// Noisy numbers of 2 or 4 bytes have few long matches, so the default level's second table of
    /// them is wasted. Without it they take a half to two thirds of the time, and under 5% more room.
    fn quicker_search(&self, decoded: &[u8]) -> Option<[CParameter; 3]> {
        let shortest_match = match (self.level, self.item_size) {
            (0 | 3, 2) => 5,
            (0 | 3, 4) => 6,
            _ => return None,
        };
        let hash_log = if decoded.len() > BLOCK { 16 } else { 15 };
        is_noisy(decoded).then_some([
            CParameter::Strategy(Strategy::ZSTD_fast),
            CParameter::MinMatch(shortest_match),
            CParameter::HashLog(hash_log),
        ])
    }
}

/// About the most bytes that the encoder's tables take, for so many decoded ones.
pub(super) fn table_size(level: i32, size: u64) -> u64 {
    let mebibytes = match level {
        ..=3 => 1,
        4..=8 => 6,
        9..=11 => 21,
        12..=19 => 81,
        20.. => 176 << (level - 20),
    };
    // Two tables have up to two entries of 4 bytes for each byte of the window, which is a power of two.
    size.saturating_mul(32).min(mebibytes << 20)
}

/// Whether LZ4 leaves over half of a sample that is taken from all over the bytes.
fn is_noisy(bytes: &[u8]) -> bool {
    const PIECES: usize = 16;
    const PIECE: usize = 256;
    if bytes.len() < 4 * PIECES * PIECE {
        return false;
    }
    let mut sample = [[0; PIECE]; PIECES];
    for (piece, part) in sample.iter_mut().zip(bytes.chunks_exact(bytes.len() / PIECES)) {
        piece.copy_from_slice(&part[part.len() / 2..][..PIECE]);
    }
    let effort = Effort::Fast { acceleration: 1 };
    lz4::compress(sample.as_flattened(), &mut [0; PIECES * PIECE / 2], effort).is_none()
}

impl Stage for Zstd {
    fn decode(&self, encoded: &[u8], out: &mut [u8], contexts: &mut stage::Contexts) -> Decoded {
        contexts.zstd.decompress(encoded, out)
    }

    fn encode(
        &self,
        decoded: &[u8],
        out: &mut Vec<u8>,
        contexts: &mut stage::Contexts,
    ) -> Result<()> {
        let usual = [CompressionLevel(self.level), ChecksumFlag(self.has_checksum)];
        let quicker = self.quicker_search(decoded);
        contexts.zstd.compress(usual.into_iter().chain(quicker.into_iter().flatten()), decoded, out)
    }

    fn likely_size(&self, encoded: &[u8]) -> usize {
        match zstd_safe::get_frame_content_size(encoded) {
            Ok(Some(size)) => size.try_into().unwrap_or(usize::MAX),
            _ => encoded.len().saturating_mul(4),
        }
    }

    fn working_size(&self, size: u64, is_encoding: bool) -> u64 {
        if is_encoding { table_size(self.level, size) } else { 0 }
    }

    fn partial(&self) -> Partial {
        if self.has_checksum { Partial::No } else { Partial::Prefix }
    }

    fn decode_part(
        &self,
        encoded: &dyn Encoded,
        wanted: &Wanted,
        out: &mut [u8],
        contexts: &mut stage::Contexts,
    ) -> Decoded {
        let end = wanted.span().end;
        let may_stop = !self.has_checksum && end.next_multiple_of(BLOCK) < out.len();
        if may_stop && contexts.zstd.decompress_prefix(encoded, end, out)? {
            return Ok(out.len());
        }
        contexts.zstd.decompress(&encoded.get(0..encoded.size()).map_err(Fault::Fetch)?, out)
    }
}

#[derive(Default)]
pub(super) struct Contexts {
    decoder: Option<DCtx<'static>>,
    encoder: Option<CCtx<'static>>,
}

impl Contexts {
    pub fn size(&self) -> usize {
        self.decoder.as_ref().map_or(0, DCtx::sizeof)
            + self.encoder.as_ref().map_or(0, CCtx::sizeof)
    }

    /// Replaces the contents of `out` with one frame.
    pub fn compress(
        &mut self,
        parameters: impl IntoIterator<Item = CParameter>,
        decoded: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        out.clear();
        memory::grow(out, zstd_safe::compress_bound(decoded.len()))?;
        let encoder = self.encoder.take().or_else(CCtx::try_create).ok_or_else(no_memory)?;
        let encoder = self.encoder.insert(encoder);
        encoder.reset(ResetDirective::SessionAndParameters).map_err(failure)?;
        for parameter in parameters {
            encoder.set_parameter(parameter).map_err(failure)?;
        }
        encoder.compress2(out, decoded).map(drop).map_err(failure)
    }

    fn decoder(&mut self) -> Result<&mut DCtx<'static>> {
        let decoder = self.decoder.take().or_else(DCtx::try_create).ok_or_else(no_memory)?;
        let decoder = self.decoder.insert(decoder);
        decoder.reset(ResetDirective::SessionOnly).map_err(failure)?;
        Ok(decoder)
    }

    /// Decodes any number of frames.
    pub fn decompress(&mut self, encoded: &[u8], out: &mut [u8]) -> Decoded {
        if encoded.is_empty() {
            return Err(truncated().into());
        }
        self.decoder()?.decompress(out, encoded).map_err(fault)
    }

    /// Decodes the blocks that hold the first `end` bytes of `out`. It gives up, with `false`, unless
    /// they are all in a first frame that has no checksum and may be the whole chunk.
    fn decompress_prefix(
        &mut self,
        encoded: &dyn Encoded,
        end: usize,
        out: &mut [u8],
    ) -> std::result::Result<bool, Fault> {
        let (size, stored, decoder) = (out.len(), encoded.size(), self.decoder()?);
        // The output serves as the window, so none is allocated and any size will do.
        let window_log = if cfg!(target_pointer_width = "64") { 31 } else { 30 };
        decoder.set_parameter(DParameter::StableOutBuffer(true)).map_err(fault)?;
        decoder.set_parameter(DParameter::WindowLogMax(window_log)).map_err(fault)?;
        let (mut output, mut fetched, mut asked) = (OutBuffer::around(out), 0, HEADER);
        while fetched < stored {
            // The blocks that are left are taken to be compressed about as well as the whole.
            let share = (end - output.pos()).next_multiple_of(BLOCK) as f64 / size as f64;
            let likely = (1.1 * share * stored as f64) as usize;
            let mut length = likely.min(piece_size(encoded)).max(asked).max(encoded.max_gap());
            if encoded.max_gap() == 0
                || length.saturating_add(encoded.max_gap()) >= stored - fetched
            {
                length = stored - fetched;
            }
            let piece = encoded.get(fetched..fetched + length).map_err(Fault::Fetch)?;
            if fetched == 0 && !may_be_cut(&piece, size) {
                return Ok(false);
            }
            fetched += length;
            let mut rest = &piece[..];
            while !rest.is_empty() {
                // The decoder asks for one block at a time, and would run on if it were given more.
                let mut input = InBuffer::around(&rest[..asked.min(rest.len())]);
                asked = decoder.decompress_stream(&mut output, &mut input).map_err(fault)?;
                rest = &rest[input.pos()..];
                if asked == 0 || output.pos() >= end {
                    return Ok(asked != 0);
                }
            }
        }
        Err(truncated().into())
    }
}

/// Whether a frame has no checksum, and states either no size or that of the chunk.
fn may_be_cut(frame: &[u8], size: usize) -> bool {
    matches!(zstd_safe::get_frame_header(frame), Ok(FrameHeaderStatus::Complete(header))
        if header.checksumFlag == 0 && [size as u64, u64::MAX].contains(&header.frameContentSize))
}

fn no_memory() -> Error {
    memory::exhausted::<u8>(BLOCK)
}

fn failure(code: usize) -> Error {
    if zstd_safe::is_error_kind(code, Code::ZSTD_error_memory_allocation) {
        return no_memory();
    }
    error!(Parse, "{}", zstd_safe::get_error_name(code).to_lowercase())
}

fn fault(code: usize) -> Fault {
    match code {
        _ if zstd_safe::is_error_kind(code, Code::ZSTD_error_dstSize_tooSmall) => Fault::NoRoom,
        _ if zstd_safe::is_error_kind(code, Code::ZSTD_error_srcSize_wrong) => truncated().into(),
        _ => failure(code).into(),
    }
}

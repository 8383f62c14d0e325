//! LZ4 as numcodecs stores it: the decoded size in four bytes, and then one block.

use super::encoded::Encoded;
use super::items::Items;
use super::options::Options;
use super::stage::{Contexts, Decoded, Fault, Partial, Stage};
use super::stage::{at_least, check_encodable_size, damaged, room, truncated};
use crate::error::Result;
use crate::kernel::lz4::{self, Effort};
use crate::transfer::Wanted;

struct Lz4(Effort);

pub(super) fn make(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    let acceleration = options.level("acceleration", 1, i32::MIN..=i32::MAX);
    Ok(Box::new(Lz4(Effort::Fast { acceleration })))
}

impl Stage for Lz4 {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        decode_prefix(encoded, out, usize::MAX)
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let size = check_encodable_size(decoded, lz4::MAX_SIZE)?;
        let (header, block) =
            at_least(out, decoded.len() + decoded.len() / 255 + 20)?.split_at_mut(4);
        header.copy_from_slice(&size.to_le_bytes());
        let written =
            lz4::compress(decoded, block, self.0).expect("there is room for the worst case");
        out.truncate(4 + written);
        Ok(())
    }

    fn likely_size(&self, encoded: &[u8]) -> usize {
        parts(encoded).map_or(0, |(size, _)| size)
    }

    fn partial(&self) -> Partial {
        Partial::Prefix
    }

    fn decode_part(
        &self,
        encoded: &dyn Encoded,
        wanted: &Wanted,
        out: &mut [u8],
        _: &mut Contexts,
    ) -> Decoded {
        decode_prefix(
            &encoded.get(0..encoded.size()).map_err(Fault::Fetch)?,
            out,
            wanted.span().end,
        )
    }
}

/// The decoded size and the block.
fn parts(encoded: &[u8]) -> Result<(usize, &[u8])> {
    let (&size, block) = encoded.split_first_chunk().ok_or_else(truncated)?;
    let size = u32::from_le_bytes(size) as usize;
    // No byte of a block stands for more than 255.
    if size / 255 > block.len() { Err(damaged()) } else { Ok((size, block)) }
}

fn decode_prefix(encoded: &[u8], out: &mut [u8], end: usize) -> Decoded {
    let (size, block) = parts(encoded)?;
    if lz4::decompress(block, room(out, size)?, end) { Ok(size) } else { Err(damaged().into()) }
}

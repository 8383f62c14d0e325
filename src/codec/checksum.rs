//! Checksums of 32 bits, which are stored little-endian before the data or after it.

use super::items::Items;
use super::options::{Dialect, Options, one_of};
use super::stage::{Contexts, Decoded, Stage, append, copy, truncated};
use crate::error::{Result, error};
use crate::kernel::{deflate, memory};

const SIZE: usize = 4;

struct Checksum {
    compute: fn(&[u8]) -> u32,
    is_at_end: bool,
}

pub(super) fn crc32c(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    let is_at_end = is_at_end(options, true)?;
    if options.dialect == Dialect::V3 && is_at_end {
        options.set(None::<&str>);
    } else if options.dialect == Dialect::V3 {
        options.refuse_encoding(error!(Parse, "only numcodecs.crc32c has a location"));
    }
    Ok(Box::new(Checksum { compute: crc32c::crc32c, is_at_end }))
}

pub(super) fn crc32(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    Ok(Box::new(Checksum { compute: deflate::crc32, is_at_end: is_at_end(options, false)? }))
}

pub(super) fn adler32(options: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    Ok(Box::new(Checksum { compute: deflate::adler32, is_at_end: is_at_end(options, false)? }))
}

pub(super) fn fletcher32(_: &mut Options, _: &mut Items) -> Result<Box<dyn Stage>> {
    Ok(Box::new(Checksum { compute: fletcher, is_at_end: true }))
}

fn is_at_end(options: &mut Options, default: bool) -> Result<bool> {
    let location = options.get("location")?;
    location.map_or(Ok(default), |location| Ok(one_of(location, &["start", "end"])? == 1))
}

impl Stage for Checksum {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        let parts = match self.is_at_end {
            true => encoded.split_last_chunk::<SIZE>().map(|(data, stored)| (stored, data)),
            false => encoded.split_first_chunk(),
        };
        let (&stored, data) = parts.ok_or_else(truncated)?;
        let (stored, computed) = (u32::from_le_bytes(stored), (self.compute)(data));
        if stored != computed {
            Err(error!(Parse, "the checksum is {computed:08x}, but {stored:08x} is stored"))?;
        }
        copy(data, out)
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let sum = &(self.compute)(decoded).to_le_bytes()[..];
        memory::grow(out, decoded.len() + SIZE)?;
        let parts = if self.is_at_end { [decoded, sum] } else { [sum, decoded] };
        parts.into_iter().try_for_each(|part| append(out, part))
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some(decoded_size.saturating_add(SIZE))
    }

    fn likely_size(&self, encoded: &[u8]) -> usize {
        encoded.len().saturating_sub(SIZE)
    }
}

/// Fletcher's checksum as HDF5 has it: the words are big-endian, an odd byte is padded, and a sum
/// that is a multiple of 65535 is 0 only if every word is.
fn fletcher(data: &[u8]) -> u32 {
    let reduced = |sum: u64| sum.checked_sub(1).map_or(0, |less| less % 65535 + 1);
    let (mut low, mut high) = (0, 0);
    // The sums of so few words cannot overflow.
    for piece in data.chunks(1 << 20) {
        let (words, odd) = piece.as_chunks();
        for word in words.iter().copied().chain(odd.iter().map(|&byte| [byte, 0])) {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (reduced(low), reduced(high));
    }
    (high << 16 | low) as u32
}

//! The bytes of a shard's index: an offset and a size for each slot, as uint64, then any checksums.

use super::ByteRange;
use super::extension::Extension;
use crate::error::{Result, error};
use crate::json::Json;

const SLOT_SIZE: usize = 16;
const CHECKSUM_SIZE: usize = 4;
/// Both numbers of a slot whose chunk is not stored.
const ABSENT: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct IndexFormat {
    pub at_start: bool,
    big_endian: bool,
    checksums: usize,
}

impl IndexFormat {
    pub fn read(codecs: Json, location: Option<Json>) -> Result<Self> {
        let at_start = location.map_or(Ok(false), |location| choice(location, "start", "end"))?;
        let (mut big_endian, mut checksums) = (None, 0);
        let misordered = || codecs.expected("the codec bytes, and then any crc32c");
        codecs.for_each(|codec| {
            let codec = Extension::read(codec)?;
            match (codec.name.as_str(), big_endian) {
                ("bytes", None) => {
                    let ([endian], _) = codec.configuration.members(["endian"])?;
                    big_endian =
                        Some(endian.optional().map_or(Ok(false), |e| choice(e, "big", "little"))?);
                }
                ("crc32c", Some(_)) => checksums += 1,
                ("bytes" | "crc32c", _) => return Err(misordered()),
                _ => return Err(codec.unsupported("index codec")),
            }
            Ok(())
        })?;
        Ok(Self { at_start, big_endian: big_endian.ok_or_else(misordered)?, checksums })
    }

    /// The size of an index of `slots`, unless it overflows.
    pub fn size(self, slots: i64) -> Option<i64> {
        slots.checked_mul(SLOT_SIZE as i64)?.checked_add((CHECKSUM_SIZE * self.checksums) as i64)
    }

    /// Checks the whole of an index of the right size, and then gives its slots.
    pub fn decode(
        self,
        mut index: &[u8],
        shard_size: Option<i64>,
    ) -> Result<impl ExactSizeIterator<Item = Option<ByteRange>>> {
        for _ in 0..self.checksums {
            let (body, stored) = index.split_last_chunk().expect("the size counts the checksums");
            let (stored, found) = (u32::from_le_bytes(*stored), crc32c::crc32c(body));
            if stored != found {
                return Err(error!(
                    Parse,
                    "the shard index fails its crc32c checksum: stored {stored:08x}, found {found:08x}"
                ));
            }
            index = body;
        }
        let number = if self.big_endian { u64::from_be_bytes } else { u64::from_le_bytes };
        let (slots, _) = index.as_chunks::<8>().0.as_chunks::<2>();
        let slots = slots.iter().map(move |slot| slot.map(number));
        let end = shard_size.unwrap_or(i64::MAX) as u64;
        for (slot, [offset, size]) in slots.clone().enumerate() {
            let fault = match (offset == ABSENT, size == ABSENT) {
                (true, true) => continue,
                (false, false) if offset.saturating_add(size) <= end => continue,
                (false, false) if shard_size.is_some() => format!("past the shard's end at {end}"),
                (false, false) => "past the largest int64".into(),
                _ => "of which only one marks it absent".into(),
            };
            return Err(error!(
                Parse,
                "slot {slot} of the shard index has the byte range of offset {offset} and size {size}, {fault}"
            ));
        }
        Ok(slots.map(|[offset, size]| {
            (offset != ABSENT).then_some(ByteRange { offset: offset as i64, size: size as i64 })
        }))
    }

    /// Hands `write` the bytes of an index, in order.
    pub fn encode(
        self,
        slots: impl Iterator<Item = Option<ByteRange>>,
        mut write: impl FnMut(&[u8]),
    ) {
        let bytes = if self.big_endian { u64::to_be_bytes } else { u64::to_le_bytes };
        let mut checksum = 0;
        for slot in slots {
            let numbers =
                slot.map_or([ABSENT; 2], |range| [range.offset as u64, range.size as u64]);
            let slot = numbers.map(bytes);
            checksum = crc32c::crc32c_append(checksum, slot.as_flattened());
            write(slot.as_flattened());
        }
        for _ in 0..self.checksums {
            write(&checksum.to_le_bytes());
            checksum = crc32c::crc32c_append(checksum, &checksum.to_le_bytes());
        }
    }
}

/// Whether a string is `yes`. It must be that or `no`.
fn choice(json: Json, yes: &str, no: &str) -> Result<bool> {
    match json.name()? {
        name if name == yes || name == no => Ok(name == yes),
        _ => Err(json.expected(&format!("\"{yes}\" or \"{no}\""))),
    }
}

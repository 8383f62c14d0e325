//! The bytes of a shard's index: an offset and a size for each slot, as uint64, then any checksums.
//!
//! The numbers are an array of the slots' shape and a last axis of 2, which may be transposed.

use super::ByteRange;
use super::declared::{Declared, choice, is_big_endian};
use super::order::transpose;
use crate::check;
use crate::error::{Error, Result, error};
use crate::json::Json;
use crate::kernel::{Dims, zeros};

const SLOT_SIZE: usize = 16;
const CHECKSUM_SIZE: usize = 4;
/// Both numbers of a slot whose chunk is not stored.
const ABSENT: u64 = u64::MAX;

/// What `index_codecs` and `index_location` say.
#[derive(Debug)]
pub(super) struct IndexFormat {
    at_start: bool,
    big_endian: bool,
    checksums: usize,
    /// The axes of the array of numbers, from slowest to fastest as stored.
    order: Dims<usize>,
}

impl IndexFormat {
    pub fn read(codecs: Json, location: Option<Json>, rank: usize) -> Result<Self> {
        let at_start = location.map_or(Ok(false), |location| choice(location, "start", "end"))?;
        let (mut big_endian, mut checksums, mut order) = (None, 0, (0..=rank).collect());
        let misordered = || codecs.expected("any transpose, the codec bytes, and then any crc32c");
        let mut count = 0;
        codecs.for_each(|codec| {
            count += 1;
            let codec = Declared::read(codec)?;
            match (codec.name.as_str(), big_endian) {
                ("transpose", None) => transpose(&codec, &mut order)?,
                ("bytes" | "endian", None) => {
                    big_endian = Some(is_big_endian(codec.options(["endian"])?[0])?)
                }
                ("crc32c", Some(_)) => checksums += 1,
                ("transpose" | "bytes" | "endian" | "crc32c", _) => return Err(misordered()),
                _ => return Err(codec.unsupported("index codec")),
            }
            Ok(())
        })?;
        check::codec_count(count)?;
        Ok(Self { at_start, big_endian: big_endian.ok_or_else(misordered)?, checksums, order })
    }
}

/// The index of shards of one shape.
#[derive(Clone, Debug)]
pub(crate) struct ShardIndex {
    /// What one inner chunk along each storage axis adds to the slot.
    pub slot_strides: Dims<i64>,
    pub slot_count: i64,
    pub size: i64,
    pub at_start: bool,
    big_endian: bool,
    checksums: usize,
    /// The axes of a transposed index, as stored from the fastest. Any other index has none.
    transposed: Dims<NumberAxis>,
}

/// An axis of the array of numbers, with its stride as stored and in slot order.
#[derive(Clone, Copy, Debug)]
struct NumberAxis {
    extent: i64,
    stored: i64,
    plain: i64,
}

impl ShardIndex {
    /// For `along(axis)` inner chunks on each storage axis, unless the size overflows.
    pub(super) fn new(
        format: &IndexFormat,
        slot_order: &[usize],
        along: impl Fn(usize) -> i64,
    ) -> Option<Self> {
        let &IndexFormat { at_start, big_endian, checksums, ref order } = format;
        let (mut slot_strides, mut slot_count) = (zeros(slot_order.len()), 1i64);
        for &axis in slot_order.iter().rev() {
            slot_strides[axis] = slot_count;
            slot_count = slot_count.checked_mul(along(axis))?;
        }
        let size = slot_count
            .checked_mul(SLOT_SIZE as i64)?
            .checked_add((CHECKSUM_SIZE * checksums) as i64)?;
        let (mut transposed, mut stored) = (Dims::new(), 1i64);
        for &axis in order.iter().rev().filter(|_| !order.is_sorted() && slot_count > 0) {
            let (extent, plain) =
                slot_order.get(axis).map_or((2, 1), |&axis| (along(axis), 2 * slot_strides[axis]));
            transposed.push(NumberAxis { extent, stored, plain });
            stored *= extent;
        }
        Some(Self { slot_strides, slot_count, size, at_start, big_endian, checksums, transposed })
    }

    /// 0 at the shard's start, or minus the size, from the shard's end.
    #[inline]
    pub fn offset(&self) -> i64 {
        if self.at_start { 0 } else { -self.size }
    }

    /// Where the index lies in a shard of this size, which must have room for it.
    pub fn range_in(&self, shard_size: i64) -> Result<ByteRange> {
        let size = self.size;
        if shard_size < size {
            return Err(error!(
                Parse,
                "the shard is truncated: it has {shard_size} bytes, fewer than the {size} of its index"
            ));
        }
        Ok(ByteRange { offset: if self.at_start { 0 } else { shard_size - size }, size })
    }

    /// The part of a shard that is not its index, so far as that is known.
    pub fn bodies(&self, shard_size: Option<i64>) -> Result<Bodies> {
        let all = Bodies::anywhere(shard_size)?;
        let index = shard_size.map(|size| self.range_in(size)).transpose()?;
        Ok(match index {
            _ if self.at_start => Bodies { start: self.size as u64, ..all },
            Some(index) => Bodies { end: index.offset as u64, ..all },
            None => all,
        })
    }

    /// Checks the length and the checksums.
    pub fn open<'a>(&'a self, mut index: &'a [u8]) -> Result<Slots<'a>> {
        let (found, size) = (index.len() as i64, self.size);
        if found != size {
            let fault = if found < size { "is truncated" } else { "is too long" };
            return Err(error!(Parse, "the shard index {fault}: it has {found} bytes, not {size}"));
        }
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
        Ok(Slots { index: self, numbers: index.as_chunks().0 })
    }

    /// Hands `write` the bytes of the index, in order.
    pub fn encode(&self, slot: impl Fn(usize) -> Option<ByteRange>, mut write: impl FnMut(&[u8])) {
        let bytes = if self.big_endian { u64::to_be_bytes } else { u64::to_le_bytes };
        let (mut checksum, mut block, count) = (0, [[0; 8]; 64], 2 * self.slot_count as usize);
        for first in (0..count).step_by(block.len()) {
            let length = block.len().min(count - first);
            for (out, stored) in block[..length].iter_mut().zip(first..) {
                let number = self.renumber(stored, |axis| (axis.stored, axis.plain));
                let pair = slot(number / 2).map(|range| [range.offset, range.size]);
                *out = bytes(pair.map_or(ABSENT, |pair| pair[number % 2] as u64));
            }
            checksum = crc32c::crc32c_append(checksum, block[..length].as_flattened());
            write(block[..length].as_flattened());
        }
        for _ in 0..self.checksums {
            write(&checksum.to_le_bytes());
            checksum = crc32c::crc32c_append(checksum, &checksum.to_le_bytes());
        }
    }

    /// A number's place under one set of strides, from its place under the other.
    #[inline(always)]
    fn renumber(&self, place: usize, from_to: impl Fn(&NumberAxis) -> (i64, i64)) -> usize {
        if self.transposed.is_empty() {
            return place;
        }
        let term =
            |axis: &NumberAxis| place as i64 / from_to(axis).0 % axis.extent * from_to(axis).1;
        self.transposed.iter().map(term).sum::<i64>() as usize
    }
}

/// The bytes of a shard in which inner chunks may lie.
pub(crate) struct Bodies {
    start: u64,
    end: u64,
    shard_size: Option<i64>,
}

impl Bodies {
    pub(super) fn anywhere(shard_size: Option<i64>) -> Result<Self> {
        check::not_negative("the shard's size", shard_size.unwrap_or(0))?;
        Ok(Self { start: 0, end: shard_size.unwrap_or(i64::MAX) as u64, shard_size })
    }

    /// Checks a range that came from the index before the shard's size was known.
    pub fn check_holds(&self, range: ByteRange) -> Result<()> {
        let (end, size) = (range.end(), self.shard_size.unwrap_or(i64::MAX));
        let fault = match end as u64 <= self.end {
            true => return Ok(()),
            false if end > size => "so the shard is truncated",
            false => "so they overlap the index itself",
        };
        Err(error!(Parse, "the shard index has chunks up to byte {end} of {size}, {fault}"))
    }

    #[cold]
    fn refuse(&self, slot: usize, [offset, size]: [u64; 2]) -> Error {
        let is_past = offset.saturating_add(size) > self.shard_size.unwrap_or(i64::MAX) as u64;
        let fault = match self.shard_size {
            _ if offset == ABSENT || size == ABSENT => "of which only one marks it absent".into(),
            Some(end) if is_past => format!("past the shard's end at {end}"),
            None if is_past => "past the largest int64".into(),
            _ => "which overlaps the index itself".into(),
        };
        error!(
            Parse,
            "slot {slot} of the shard index has the byte range of offset {offset} and size {size}, {fault}"
        )
    }
}

/// An index whose length and checksums are right.
#[derive(Clone, Copy)]
pub(crate) struct Slots<'a> {
    index: &'a ShardIndex,
    numbers: &'a [[u8; 8]],
}

impl Slots<'_> {
    #[inline(always)]
    fn pair(&self, slot: usize) -> [u64; 2] {
        [2 * slot, 2 * slot + 1].map(|number| {
            let bytes = self.numbers[self.index.renumber(number, |axis| (axis.plain, axis.stored))];
            if self.index.big_endian {
                u64::from_be_bytes(bytes)
            } else {
                u64::from_le_bytes(bytes)
            }
        })
    }

    /// A slot that was checked.
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<ByteRange> {
        let [offset, size] = self.pair(slot);
        (offset != ABSENT).then_some(ByteRange { offset: offset as i64, size: size as i64 })
    }

    #[inline(always)]
    pub fn checked(&self, slot: usize, bodies: &Bodies) -> Result<Option<ByteRange>> {
        let pair @ [offset, size] = self.pair(slot);
        let is_inside = offset >= bodies.start && offset.saturating_add(size) <= bodies.end;
        if is_inside || pair == [ABSENT; 2] {
            Ok(self.get(slot))
        } else {
            Err(bodies.refuse(slot, pair))
        }
    }

    pub fn check(&self, bodies: &Bodies) -> Result<()> {
        (0..self.numbers.len() / 2).try_for_each(|slot| self.checked(slot, bodies).map(drop))
    }
}

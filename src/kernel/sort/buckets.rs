//! Counting and scattering in two levels, for keys too many for their counts to stay in the cache.
//!
//! Entries are first dealt into a few hundred buckets by their keys' high bits, and each bucket is
//! then sorted within the cache. Their sizes are not known beforehand, so a bucket is a chain of
//! short blocks. Meanwhile a key's low bits wait in its word, above the position.
//!
//! A block's places are all found before any is written: a processor may hold back every load until it
//! knows where the stores before it go.

use super::group::{position, with_position};
use crate::error::Result;
use crate::kernel::arch::{prefetch, prefetch_bytes};
use crate::kernel::divide::bits_below;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write::Room;

const BLOCK_WORDS: usize = 128;
/// The counts of keys of so many bits stay in the nearer caches.
const CACHED_KEY_BITS: u32 = 16;

pub struct Buckets {
    /// The blocks lie in this vector's spare capacity. Bucket `b` starts with block `b`.
    blocks: LongVec<u64>,
    /// For each block that is in use, the next of its bucket.
    links: LongVec<u32>,
    /// For each bucket, where its next word goes. Every earlier place of its blocks is written.
    ends: LongVec<u32>,
    low_bits: u32,
    length: usize,
    capacity: usize,
}

impl Buckets {
    /// Room for `capacity` entries with keys below `key_count`, which is at most about four times as
    /// many. `None` where one level is faster: for few keys or entries, or buckets past the cache.
    pub fn new(capacity: usize, key_count: i64) -> Result<Option<Self>> {
        let (key_bits, position_bits) = (bits_below(key_count), bits_below(capacity as i64));
        if key_bits <= CACHED_KEY_BITS || !(18..=22).contains(&position_bits) {
            return Ok(None);
        }
        let low_bits = (key_bits - 8).min(32 - position_bits);
        let count = ((key_count - 1) as usize >> low_bits) + 1;
        let mut links = LongVec::with_capacity(count + capacity / BLOCK_WORDS)?;
        links.extend_with(count, 0)?;
        Ok(Some(Self {
            blocks: LongVec::with_capacity(count * BLOCK_WORDS + capacity)?,
            ends: LongVec::collect((0..count).map(|bucket| (bucket * BLOCK_WORDS) as u32))?,
            links,
            low_bits,
            length: 0,
            capacity,
        }))
    }

    /// Takes the next entries. The low half of each payload is zero.
    #[inline(always)]
    pub fn push(&mut self, keys: &[i64], payloads: &[u64]) -> Result<()> {
        assert!(keys.len() == payloads.len() && keys.len() <= self.capacity - self.length);
        let (blocks, ends, low_bits) = (self.blocks.room(), &mut self.ends[..], self.low_bits);
        let mut places = [0; BLOCK_WORDS];
        for (keys, payloads) in keys.chunks(BLOCK_WORDS).zip(payloads.chunks(BLOCK_WORDS)) {
            for (place, &key) in places.iter_mut().zip(keys) {
                let end = &mut ends[key as usize >> low_bits];
                (*place, *end) = (*end, *end + 1);
                prefetch(blocks.as_ptr().wrapping_add(*place as usize));
                if (*end as usize).is_multiple_of(BLOCK_WORDS) {
                    let block = self.links.len() as u32;
                    (self.links[*place as usize / BLOCK_WORDS], *end) =
                        (block, block * BLOCK_WORDS as u32);
                    self.links.push(0)?;
                }
            }
            for i in 0..keys.len() {
                let low = (keys[i] as u32) << (32 - low_bits) | (self.length + i) as u32;
                // SAFETY: each bucket has one block that is not full, and there is room for that.
                unsafe { blocks.get_unchecked_mut(places[i] as usize) }
                    .write(payloads[i] | u64::from(low));
            }
            self.length += keys.len();
        }
        Ok(())
    }

    /// Appends the words in the order of their keys. Gives where each key's words end, for a multiple
    /// of 64 keys, and memory that is done with.
    #[inline(always)]
    pub fn sort_into(mut self, words: &mut LongVec<u64>) -> Result<(LongVec<u32>, LongVec<u64>)> {
        let (low_bits, blocks) = (self.low_bits, self.blocks.room().as_ptr().cast::<u64>());
        let (mut key_ends, mut total) = (LongVec::with_capacity(self.ends.len() << low_bits)?, 0);
        let (out, mut places) = (&mut words.room()[..self.length], [0; BLOCK_WORDS]);
        for (bucket, &end) in self.ends.iter().enumerate() {
            let (last, filled) = (end as usize / BLOCK_WORDS, end as usize % BLOCK_WORDS);
            let next = |&block: &usize| (block != last).then(|| self.links[block] as usize);
            let chain = std::iter::successors(Some(bucket), next);
            let words_of = |block: usize| {
                let length = if block == last { filled } else { BLOCK_WORDS };
                // SAFETY: these places lie in the room, and are written.
                unsafe { std::slice::from_raw_parts(blocks.add(block * BLOCK_WORDS), length) }
            };
            let counts = key_ends.extend_with(1 << low_bits, 0)?;
            let mut room = out.as_ptr().wrapping_add(total as usize);
            for block in chain.clone() {
                prefetch_bytes(
                    blocks.wrapping_add(self.links[block] as usize * BLOCK_WORDS).cast(),
                    8 * BLOCK_WORDS,
                );
                prefetch_bytes(room.cast(), 8 * BLOCK_WORDS);
                room = room.wrapping_add(BLOCK_WORDS);
                for &mut key in low_keys(words_of(block), low_bits, &mut places) {
                    // SAFETY: there is a count for every value of the low bits.
                    *unsafe { counts.get_unchecked_mut(key as usize) } += 1;
                }
            }
            for count in &mut *counts {
                total += std::mem::replace(count, total);
            }
            for words in chain.map(words_of) {
                for place in low_keys(words, low_bits, &mut places) {
                    // SAFETY: `place` holds a key's low bits, and there is a count for every value of
                    // those.
                    let next = unsafe { counts.get_unchecked_mut(*place as usize) };
                    (*place, *next) = (*next, *next + 1);
                }
                for (&word, &place) in words.iter().zip(&places) {
                    // SAFETY: the counts are those of these words, for which there is room.
                    unsafe { out.get_unchecked_mut(place as usize) }
                        .write(with_position(word, position(word) & u32::MAX >> low_bits));
                }
            }
        }
        // SAFETY: the counts are those of these words' keys, so they gave each place once.
        unsafe { words.keep(total as usize) };
        Ok((key_ends, self.blocks))
    }
}

#[inline(always)]
fn low_keys<'a>(words: &[u64], low_bits: u32, room: &'a mut [u32; BLOCK_WORDS]) -> &'a mut [u32] {
    let keys = &mut room[..words.len()];
    for (key, &word) in keys.iter_mut().zip(words) {
        *key = position(word) >> (32 - low_bits);
    }
    keys
}

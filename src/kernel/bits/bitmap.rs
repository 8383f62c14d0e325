//! A mask as one bit a cell, with the count of set bits before each word. That count is a true
//! cell's request position, so a mask never has to become a list of coordinates.
//!
//! The true cells of the mask 0, 1, 1, 0, 1 have the *indices* 1, 2 and 4, and the *ranks* 0, 1 and 2.

use std::mem::MaybeUninit;

use super::pack::window;
use crate::error::Result;
use crate::kernel::arch::{prefetch, vectorized};
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write::{self, Room};
use crate::kernel::view::IndexView;

/// The room that [`Bitmap::emit`] needs for its last window: it writes a little past what it counts.
pub const EMIT_ROOM: usize = 64 + 8;

#[derive(Debug)]
pub struct Bitmap {
    /// The bits, and then a word of zeros, so that any bit has a next word.
    words: LongVec<u64>,
    ranks: LongVec<u32>,
    density: Density,
}

/// Decides how to list the bits of a word.
#[derive(Clone, Copy, Debug)]
enum Density {
    Sparse,
    Medium,
    Dense,
}

impl Bitmap {
    pub fn new(mask: &IndexView) -> Result<Self> {
        let (length, words) = (crate::check::entries(mask.shape())?, super::pack::words(mask)?);
        let mut ranks = LongVec::with_capacity(words.len())?;
        vectorized(
            #[inline(always)]
            || {
                let mut count = 0;
                let rank = |word: &u64| {
                    count += word.count_ones();
                    count - word.count_ones()
                };
                write::append(&mut ranks, words.iter().map(rank));
            },
        );
        let density = match length / (ranks[ranks.len() - 1] as usize).max(1) {
            0..10 => Density::Dense,
            10..64 => Density::Medium,
            _ => Density::Sparse,
        };
        Ok(Self { words, ranks, density })
    }

    /// The cells, least significant first, and then a word of zeros.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The number of set bits.
    pub fn count(&self) -> usize {
        self.ranks[self.ranks.len() - 1] as usize
    }

    /// Writes the indices of the set bits, from the one of rank `first` on.
    pub fn places(&self, first: usize, out: &mut [i64]) {
        let mut index = self.ranks.partition_point(|&rank| rank as usize <= first) - 1;
        let mut word = self.words[index];
        for _ in self.ranks[index] as usize..first {
            word &= word - 1;
        }
        for place in out {
            while word == 0 {
                index += 1;
                word = self.words[index];
            }
            *place = index as i64 * 64 + i64::from(word.trailing_zeros());
            word &= word - 1;
        }
    }

    /// Prefetches the word and the rank of `bit`, which may be past the end.
    #[inline(always)]
    pub fn prefetch(&self, bit: usize) {
        prefetch(self.words.as_ptr().wrapping_add(bit / 64));
        prefetch(self.ranks.as_ptr().wrapping_add(bit / 64));
    }

    /// The number of set bits before `bit`, which may be the end.
    #[inline(always)]
    pub fn rank(&self, bit: usize) -> usize {
        let earlier = self.words[bit / 64] & ((1 << (bit % 64)) - 1);
        (self.ranks[bit / 64] + earlier.count_ones()) as usize
    }

    /// A function that gives the 64 bits from any bit on, and prefetches those `ahead` bits later.
    #[inline(always)]
    pub fn reader(&self, ahead: usize) -> impl Fn(usize) -> u64 + Copy {
        let words: &[u64] = &self.words;
        #[inline(always)]
        move |bit| {
            prefetch(words.as_ptr().wrapping_add(bit.wrapping_add(ahead) / 64));
            let pair = &words[bit / 64..bit / 64 + 2];
            window([pair[0], pair[1]], bit)
        }
    }

    /// The `length` bits from `first` on, 64 at a time.
    #[inline(always)]
    pub fn windows(&self, first: usize, mut length: usize) -> impl ExactSizeIterator<Item = u64> {
        let words = &self.words[first / 64..][..length.div_ceil(64) + 1];
        words.windows(2).map(move |pair| {
            let bits =
                window([pair[0], pair[1]], first) & (u64::MAX >> 64usize.saturating_sub(length));
            length = length.saturating_sub(64);
            bits
        })
    }

    /// Lists the set bits of some words, each given with a base, as `base + (index << 32) + rank`.
    #[inline(always)]
    pub fn emit(&self, windows: impl Iterator<Item = (u64, u64)>, out: &mut impl Room<u64>) {
        let (room, density, mut count) = (out.room(), self.density, 0);
        for (bits, base) in windows {
            let room = &mut room[count..][..EMIT_ROOM];
            match density {
                Density::Sparse => emit_bits::<2>(bits, base, room),
                Density::Medium => emit_bits::<4>(bits, base, room),
                Density::Dense => emit_bytes(bits, base, room),
            }
            count += bits.count_ones() as usize;
        }
        // SAFETY: a slot was written for each set bit.
        unsafe { out.keep(count) };
    }
}

/// Adjacent set bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRun {
    /// The index of the first.
    pub index: usize,
    /// The number of set bits before them.
    pub rank: usize,
    pub count: usize,
}

#[inline(always)]
pub fn bit_runs(mut bits: u64) -> impl Iterator<Item = BitRun> {
    let mut rank = 0;
    std::iter::from_fn(move || {
        let index = std::num::NonZero::new(bits)?.trailing_zeros() as usize;
        let count = (bits >> index).trailing_ones() as usize;
        // Adding the lowest bit carries through the run.
        bits &= bits.wrapping_add(1 << index);
        rank += count;
        Some(BitRun { index, rank: rank - count, count })
    })
}

/// Writes `base + (index << 32) + i` for set bit number `i`. It writes whole groups, even for no
/// bits, since a branch for each would be mispredicted.
#[inline(always)]
fn emit_bits<const GROUP: usize>(mut word: u64, mut base: u64, out: &mut [MaybeUninit<u64>]) {
    for group in out.as_chunks_mut::<GROUP>().0 {
        for slot in group {
            slot.write(base.wrapping_add(u64::from(word.trailing_zeros()) << 32));
            (word, base) = (word & word.wrapping_sub(1), base + 1);
        }
        if word == 0 {
            return;
        }
    }
}

/// [`emit_bits`] from a table, a byte at a time.
#[inline(always)]
fn emit_bytes(word: u64, base: u64, out: &mut [MaybeUninit<u64>]) {
    static BYTES: [[u64; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 256 * 8 {
            let (byte, place) = (at / 8, at % 8);
            let i = (byte as u32 & ((1 << place) - 1)).count_ones();
            table[byte][i as usize] = (place as u64) << 32 | i as u64;
            at += 1;
        }
        table
    };
    let mut written = 0;
    for (byte, place) in word.to_le_bytes().into_iter().zip((0u64..).step_by(8)) {
        let base = base.wrapping_add((place << 32) + written as u64);
        let entries = BYTES[usize::from(byte)].map(|entry| base.wrapping_add(entry));
        out[written..][..8].copy_from_slice(&entries.map(MaybeUninit::new));
        written += byte.count_ones() as usize;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_and_ranks_agree_with_a_scan() {
        let mut rng = fastrand::Rng::with_seed(3);
        for (length, density) in [(64, 1.0), (200, 0.5), (4096, 0.01), (3000, 0.05), (9001, 0.9)] {
            let flags: Vec<bool> = (0..length).map(|_| rng.f64() < density).collect();
            let view = IndexView::new(ndarray::aview1(&flags));
            let bitmap = Bitmap::new(&view).unwrap();
            let set: Vec<usize> = (0..length).filter(|&i| flags[i]).collect();
            assert_eq!(bitmap.count(), set.len());
            for _ in 0..50 {
                let first = rng.usize(..set.len());
                let mut places = vec![0; set.len() - first];
                bitmap.places(first, &mut places);
                assert!(places.iter().map(|&place| place as usize).eq(set[first..].to_vec()));

                let start = rng.usize(..length);
                let bits = start..rng.usize(start..=length);
                let mut out = Vec::with_capacity(length + EMIT_ROOM);
                let mut spread = Vec::new();
                for (window, at) in bitmap.windows(start, bits.len()).zip((start..).step_by(64)) {
                    let base = ((at as u64) << 32) + bitmap.rank(at) as u64;
                    bitmap.emit([(window, base)].into_iter(), &mut out);
                    for BitRun { index, rank, count } in bit_runs(window) {
                        spread.extend(
                            (0..count).map(|i| (bitmap.rank(at) + rank + i, at + index + i)),
                        );
                    }
                }
                let inside = Vec::from_iter(
                    set.iter().copied().enumerate().filter(|(_, at)| bits.contains(at)),
                );
                assert_eq!(spread, inside);
                assert!(
                    out.into_iter()
                        .eq(inside.iter().map(|&(rank, at)| (at as u64) << 32 | rank as u64))
                );
            }
        }
    }
}

//! A mask as one bit a cell, with the count of set bits before each word. That count is a true
//! cell's request position, so a mask never has to become a list of coordinates.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::cpu::{prefetch, vectorized};
use super::view::IndexView;
use super::{memory, write};
use crate::error::Result;

/// [`Bitmap::emit`] may write this many words past those that it counts.
pub const EMIT_SLACK: usize = 8;

#[derive(Debug)]
pub struct Bitmap {
    /// Ends with a word of zeros, so that any bit has a next word.
    words: Vec<u64>,
    ranks: Vec<u32>,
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
        let mut ranks = memory::reserve(words.len())?;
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

    /// Writes the places of the set bits, from the one of rank `first` on.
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

    /// Asks for what [`emit`](Self::emit) reads first from `bit` on, which may be past the end.
    #[inline(always)]
    pub fn prefetch(&self, bit: usize) {
        prefetch(self.words.as_ptr().wrapping_add(bit / 64));
        prefetch(self.ranks.as_ptr().wrapping_add(bit / 64));
    }

    /// Adds `base + (distance << 32) + rank` to `out` for each set bit, where `distance` is from
    /// `bits.start`. `out` has room for them and [`EMIT_SLACK`] more.
    #[inline(always)]
    pub fn emit(&self, bits: Range<usize>, mut base: u64, out: &mut Vec<u64>) {
        let density = self.density;
        let (first, shift) = (bits.start / 64, bits.start % 64);
        let earlier = self.words[first] & ((1 << shift) - 1);
        base += u64::from(self.ranks[first] + earlier.count_ones());
        let (mut written, mut left, room) = (0, bits.len(), out.spare_capacity_mut());
        for pair in self.words[first..=first + left.div_ceil(64)].windows(2) {
            let window = ((u128::from(pair[1]) << 64 | u128::from(pair[0])) >> shift) as u64;
            let word = window & (u64::MAX >> 64usize.saturating_sub(left));
            let count = word.count_ones() as usize;
            let room = &mut room[written..][..count + EMIT_SLACK];
            match density {
                Density::Sparse => emit_bits::<2>(word, base, room),
                Density::Medium => emit_bits::<4>(word, base, room),
                Density::Dense => emit_bytes(word, base, room),
            }
            written += count;
            base = base.wrapping_add((64 << 32) + count as u64);
            left = left.saturating_sub(64);
        }
        // SAFETY: each word's `count` slots were written, and these follow each other.
        unsafe { out.set_len(out.len() + written) };
    }
}

/// Writes `base + (place << 32) + i` for set bit number `i`. It writes whole groups, even for no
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

/// Bit `i` says that byte `i` is not zero.
#[cfg(any(test, not(target_arch = "x86_64")))]
fn pack_naively(flags: &[u8]) -> u64 {
    flags.iter().rev().fold(0, |word, &flag| word << 1 | u64::from(flag != 0))
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn pack(flags: &[u8; 64]) -> u64 {
    pack_naively(flags)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn pack(flags: &[u8; 64]) -> u64 {
    use std::arch::x86_64::{
        _mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_setzero_si128,
    };
    let mut zeros = 0;
    for (i, part) in flags.as_chunks::<16>().0.iter().enumerate() {
        // SAFETY: `part` is 16 readable bytes, and SSE2 is part of x86-64.
        let bits = unsafe {
            let bytes = _mm_loadu_si128(part.as_ptr().cast());
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()))
        };
        zeros |= (bits as u64) << (16 * i);
    }
    !zeros
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_agrees_with_its_naive_twin() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let flags = std::array::from_fn(|_| rng.u8(..) * u8::from(rng.bool()));
            assert_eq!(pack(&flags), pack_naively(&flags));
        }
    }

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
                let mut out = Vec::with_capacity(length + EMIT_SLACK);
                bitmap.emit(bits.clone(), 7 << 32, &mut out);
                let inside = set.iter().enumerate().filter(|(_, place)| bits.contains(place));
                let words = inside.map(|(rank, at)| ((at - start + 7) as u64) << 32 | rank as u64);
                assert_eq!(out, words.collect::<Vec<_>>());
            }
        }
    }
}

//! A mask as one bit a cell, with the count of set bits before each word. That count is a true
//! cell's request position, so a mask never has to become a list of coordinates.

use std::ops::Range;

use super::cpu::vectorized;
use super::view::Reader;
use super::{memory, write};
use crate::error::Result;

/// [`Bitmap::emit`] may write this many words past those that it counts.
pub const EMIT_SLACK: usize = 4;

#[derive(Debug)]
pub struct Bitmap {
    /// Ends with a word of zeros, so that any bit has a next word.
    words: Vec<u64>,
    ranks: Vec<u32>,
}

impl Bitmap {
    pub fn new(mask: &Reader) -> Result<Self> {
        let length = mask.length();
        let mut words = memory::reserve(length / 64 + 2)?;
        let mut ranks = memory::reserve(length / 64 + 2)?;
        let mut buffer = [0; 4096];
        for start in (0..length).step_by(buffer.len()) {
            let count = buffer.len().min(length - start);
            let (whole, rest) = mask.flags(start, &mut buffer[..count]).as_chunks();
            vectorized(
                #[inline(always)]
                || write::append(&mut words, whole.iter().map(pack)),
            );
            if !rest.is_empty() {
                words.push(pack_naively(rest));
            }
        }
        words.push(0);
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
        Ok(Self { words, ranks })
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

    /// Writes `base + (distance << 32) + rank` for each set bit, where `distance` is from
    /// `bits.start`. Returns their number.
    #[inline(always)]
    pub fn emit(&self, bits: Range<usize>, mut base: u64, out: &mut [u64]) -> usize {
        let (first, shift) = (bits.start / 64, bits.start % 64);
        let earlier = self.words[first] & ((1 << shift) - 1);
        base += u64::from(self.ranks[first] + earlier.count_ones());
        let (mut written, mut left) = (0, bits.len());
        for pair in self.words[first..=first + left.div_ceil(64)].windows(2) {
            let window = ((u128::from(pair[1]) << 64 | u128::from(pair[0])) >> shift) as u64;
            let mut word = window & (u64::MAX >> 64usize.saturating_sub(left));
            let count = word.count_ones() as usize;
            // Whole groups are written even for no bits: a branch for each would be mispredicted.
            let mut done = 0;
            loop {
                for (slot, i) in out[written + done..][..EMIT_SLACK].iter_mut().zip(done as u64..) {
                    *slot = (base + i).wrapping_add(u64::from(word.trailing_zeros()) << 32);
                    word &= word.wrapping_sub(1);
                }
                done += EMIT_SLACK;
                if done >= count {
                    break;
                }
            }
            written += count;
            base = base.wrapping_add((64 << 32) + count as u64);
            left = left.saturating_sub(64);
        }
        written
    }
}

/// Bit `i` says that byte `i` is not zero.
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
    use crate::kernel::view::IndexView;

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
        for (length, density) in [(64, 1.0), (200, 0.5), (4096, 0.01), (9001, 0.9)] {
            let flags: Vec<bool> = (0..length).map(|_| rng.f64() < density).collect();
            let view = IndexView::new(ndarray::aview1(&flags));
            let bitmap = Bitmap::new(&view.reader().unwrap()).unwrap();
            let set: Vec<usize> = (0..length).filter(|&i| flags[i]).collect();
            assert_eq!(bitmap.count(), set.len());
            for _ in 0..50 {
                let first = rng.usize(..set.len());
                let mut places = vec![0; set.len() - first];
                bitmap.places(first, &mut places);
                assert!(places.iter().map(|&place| place as usize).eq(set[first..].to_vec()));

                let start = rng.usize(..length);
                let bits = start..rng.usize(start..=length);
                let mut out = vec![0; length + EMIT_SLACK];
                let count = bitmap.emit(bits.clone(), 7 << 32, &mut out);
                let inside = set.iter().enumerate().filter(|(_, place)| bits.contains(place));
                let words = inside.map(|(rank, at)| ((at - start + 7) as u64) << 32 | rank as u64);
                assert_eq!(out[..count], words.collect::<Vec<_>>());
            }
        }
    }
}

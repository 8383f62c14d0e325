//! Copying the items that a mask's bits name. They are *spread* at even steps on one side, with
//! gaps for the other bits, and *packed* on the other.
//!
//! With the bits `0b1101`, the spread items 0, 2 and 3 are the packed items 0, 1 and 2.

use super::movers::{Exact, Mover, with_any_mover};
use super::shape::{Bytes, Cursor, Item, Shift, Stepping};
use crate::kernel::arch::vectorized;
use crate::kernel::bits::bitmap::{BitRun, bit_runs};

const WORDS_AHEAD: usize = 16;

/// Up to 64 items.
#[derive(Clone, Copy, Debug, Default)]
pub struct MaskWord {
    /// The offset of bit 0's item on the spread side, and of the first set bit's on the packed side.
    pub start: Shift,
    pub bits: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Masked<'a> {
    pub lines: Stepping<'a>,
    pub words: &'a [MaskWord],
    pub step: Shift,
    pub source_is_spread: bool,
    /// The item's period is its width.
    pub item: Item,
}

/// Whether set bits come in long runs, judged by a sample of the words.
fn has_long_runs(words: &[MaskWord]) -> bool {
    let (mut bits, mut runs) = (0, 0);
    for word in words.iter().step_by(8) {
        bits += word.bits.count_ones();
        runs += (word.bits & !(word.bits << 1)).count_ones();
    }
    bits >= 6 * runs
}

/// Copies the items of each word of each line.
///
/// # Safety
/// From `at`, the item of every set bit of every line is readable in the source and writable in the
/// target, and no source overlaps a target.
pub unsafe fn copy_masked(at: Cursor, masked: &Masked) {
    let Item { width, bytes, .. } = masked.item;
    let is_dense = masked.step == Shift::both(width as i64);
    // SAFETY: each kernel gets only the steps and widths that it is for.
    unsafe {
        match (width, bytes) {
            _ if is_dense && has_long_runs(masked.words) => {
                with_any_mover!(bytes, |mover| by_runs(at, masked, mover));
            }
            (1, Bytes::Plain | Bytes::Opaque) => by_bits(at, masked, Exact::<1>),
            (2, Bytes::Plain | Bytes::Opaque) => by_bits(at, masked, Exact::<2>),
            (4, Bytes::Plain | Bytes::Opaque) => by_bits(at, masked, Exact::<4>),
            (8, Bytes::Plain | Bytes::Opaque) => by_bits(at, masked, Exact::<8>),
            _ => with_any_mover!(bytes, |mover| by_bits(at, masked, mover)),
        }
    }
}

#[inline(always)]
fn for_each_word(at: Cursor, masked: &Masked, mut visit: impl FnMut(Cursor, u64)) {
    let Masked { lines, words, .. } = *masked;
    // The two ends of a word are usually all of its cache lines, or of its items.
    let (next_bit, packed_line) = match masked.source_is_spread {
        true => (Shift { target: 0, ..masked.step }, Shift { source: 0, target: 63 }),
        false => (Shift { source: 0, ..masked.step }, Shift { source: 63, target: 0 }),
    };
    let fetch = {
        #[inline(always)]
        |at: Cursor, word: &MaskWord| {
            let (first, last) = (word.bits.trailing_zeros(), (word.bits | 1).ilog2());
            (at + word.start + next_bit * first.into()).prefetch();
            (at + word.start + next_bit * last.into() + packed_line).prefetch();
        }
    };
    let ahead = WORDS_AHEAD.min(words.len());
    words[..ahead].iter().for_each(|word| fetch(at + lines.get(0), word));
    for line in 0..lines.count() {
        let here = at + lines.get(line);
        let next = (line + 1 < lines.count()).then(|| at + lines.get(line + 1));
        for (i, word) in words.iter().enumerate() {
            match (words.get(i + ahead), next) {
                (Some(later), _) => fetch(here, later),
                (None, Some(next)) => fetch(next, &words[i + ahead - words.len()]),
                (None, None) => {}
            }
            visit(here + word.start, word.bits);
        }
    }
}

/// Hands `visit` the index of each set bit, and the number of set bits before it.
#[inline(always)]
fn for_each_bit(mut bits: u64, mut visit: impl FnMut(usize, usize)) {
    for rank in 0..bits.count_ones() as usize {
        visit(bits.trailing_zeros() as usize, rank);
        bits &= bits - 1;
    }
}

impl Masked<'_> {
    /// The offset from a word's start to the item of the bit at `index`, which has `rank` set bits
    /// before it.
    #[inline(always)]
    pub fn item_at(&self, index: usize, rank: usize) -> Shift {
        let (source, target) = if self.source_is_spread { (index, rank) } else { (rank, index) };
        Shift {
            source: self.step.source.wrapping_mul(source as i64),
            target: self.step.target.wrapping_mul(target as i64),
        }
    }
}

/// # Safety
/// The items of the set bits are valid from `at`, and the mover suits their width.
#[inline(never)]
unsafe fn by_bits(at: Cursor, masked: &Masked, mover: impl Mover) {
    let masked = *masked;
    vectorized(
        #[inline(always)]
        move || {
            for_each_word(
                at,
                &masked,
                #[inline(always)]
                |at, bits| {
                    // A loop for each way has only one multiplication.
                    let Shift { source, target } = masked.step;
                    // SAFETY: the item of a set bit.
                    let copy = |source, target| unsafe {
                        mover.copy(at + Shift { source, target }, masked.item.width)
                    };
                    if masked.source_is_spread {
                        for_each_bit(
                            bits,
                            #[inline(always)]
                            |index, rank| copy(index as i64 * source, rank as i64 * target),
                        );
                    } else {
                        for_each_bit(
                            bits,
                            #[inline(always)]
                            |index, rank| copy(rank as i64 * source, index as i64 * target),
                        );
                    }
                },
            );
        },
    );
}

/// # Safety
/// The items of the set bits are valid from `at` and adjacent on both sides, and the mover takes any
/// width.
#[inline(never)]
unsafe fn by_runs(at: Cursor, masked: &Masked, mover: impl Mover) {
    let masked = *masked;
    vectorized(
        #[inline(always)]
        move || {
            for_each_word(
                at,
                &masked,
                #[inline(always)]
                |at, bits| {
                    for BitRun { index, rank, count } in bit_runs(bits) {
                        let at = at + masked.item_at(index, rank);
                        // SAFETY: the items of adjacent set bits.
                        unsafe { mover.copy(at, count * masked.item.width) };
                    }
                },
            );
        },
    );
}

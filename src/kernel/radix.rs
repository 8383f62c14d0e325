//! A stable radix sort, most significant digit first, for keys too sparse to count.
//!
//! Each level spreads only the range that its keys really span, so the cost follows the number of
//! items and not the width of the keys.

use super::divide::bits_below;
use super::memory;
use crate::error::Result;

/// A key that is not negative, and the word that travels with it.
pub type Keyed = (i64, u64);

/// Buckets up to this size are left to the closing insertion pass.
const SMALL_BUCKET: usize = 16;
const DIGIT_BITS: u32 = 11;

/// Scratch space, kept from one sort to the next.
#[derive(Default)]
pub struct Sorter {
    scratch: Vec<Keyed>,
    counts: Vec<u32>,
}

impl Sorter {
    pub fn sort(&mut self, items: &mut [Keyed]) -> Result<()> {
        if items.len() > SMALL_BUCKET {
            self.spread(items)?;
        }
        for next in 1..items.len() {
            let (item, mut place) = (items[next], next);
            while place > 0 && items[place - 1].0 > item.0 {
                items[place] = items[place - 1];
                place -= 1;
            }
            items[place] = item;
        }
        Ok(())
    }

    /// Orders `items` until each is within [`SMALL_BUCKET`] places of its own.
    fn spread(&mut self, items: &mut [Keyed]) -> Result<()> {
        let widen = |(low, high): (i64, i64), item: &Keyed| (low.min(item.0), high.max(item.0));
        let (low, high) = items.iter().fold((i64::MAX, 0), widen);
        if low == high {
            return Ok(());
        }
        let bits = (bits_below(items.len() as i64) + 1).min(DIGIT_BITS);
        let shift = (64 - (high - low).leading_zeros()).saturating_sub(bits);
        let digit = |item: &Keyed| ((item.0 - low) >> shift) as usize;

        self.counts.clear();
        memory::grow(&mut self.counts, 1 << bits)?;
        self.counts.resize(1 << bits, 0);
        items.iter().for_each(|item| self.counts[digit(item)] += 1);
        let (mut total, mut largest) = (0, 0);
        for count in &mut self.counts {
            largest = largest.max(*count as usize);
            total += std::mem::replace(count, total);
        }
        if self.scratch.capacity() < items.len() {
            self.scratch = memory::reserve(items.len())?;
        }
        self.scratch.clear();
        self.scratch.extend_from_slice(items);
        for item in &self.scratch {
            let place = &mut self.counts[digit(item)];
            items[*place as usize] = *item;
            *place += 1;
        }
        if shift > 0 && largest > SMALL_BUCKET {
            let buckets = items.chunk_by_mut(|a, b| digit(a) == digit(b));
            for bucket in buckets.filter(|bucket| bucket.len() > SMALL_BUCKET) {
                self.spread(bucket)?;
            }
        }
        Ok(())
    }
}

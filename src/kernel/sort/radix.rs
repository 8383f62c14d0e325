//! A stable radix sort, most significant digit first, for keys too sparse to count.
//!
//! Each level spreads only the range that its keys really span, so the cost follows the number of
//! items and not the width of the keys.

use crate::error::Result;
use crate::kernel::arch::prefetch;
use crate::kernel::divide::bits_below;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::{self, write};

/// A key that is not negative, and the word that travels with it.
pub type Keyed = (i64, u64);

/// Buckets up to this size are left to the closing insertion pass.
const SMALL_BUCKET: usize = 16;
const DIGIT_BITS: u32 = 11;

/// The bits of the digit by which so many items are spread.
fn digit_bits(count: usize) -> u32 {
    (bits_below(count as i64) + 2).min(DIGIT_BITS)
}

/// Scratch space, kept from one sort to the next.
#[derive(Default)]
pub struct Sorter {
    scratch: LongVec<Keyed>,
    /// Where each bucket ends, for every level that is under way.
    ends: Vec<u32>,
}

impl Sorter {
    pub fn sort(&mut self, items: &mut [Keyed]) -> Result<()> {
        if items.len() > SMALL_BUCKET {
            let level = self.ends.len();
            if self.spread(items)? {
                let mut start = 0;
                for bucket in level..self.ends.len() {
                    let end = self.ends[bucket] as usize;
                    self.sort(&mut items[start..end])?;
                    start = end;
                }
                self.ends.truncate(level);
                return Ok(());
            }
            self.ends.truncate(level);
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

    /// Orders `items` by their leading digit, and says whether a bucket needs another.
    fn spread(&mut self, items: &mut [Keyed]) -> Result<bool> {
        self.scratch.clear();
        self.scratch.grow(items.len())?;
        let (mut low, mut high) = (i64::MAX, 0);
        let copies = items.iter().map(|&item| {
            (low, high) = (low.min(item.0), high.max(item.0));
            item
        });
        write::append(&mut self.scratch, copies);
        if low == high {
            return Ok(false);
        }
        let bits = digit_bits(items.len());
        let shift = (64 - (high - low).leading_zeros()).saturating_sub(bits);
        let digit = |item: &Keyed| ((item.0 - low) >> shift) as usize;

        let (level, buckets) = (self.ends.len(), digit(&(high, 0)) + 1);
        memory::grow(&mut self.ends, buckets)?;
        self.ends.resize(level + buckets, 0);
        let next = &mut self.ends[level..];
        self.scratch.iter().for_each(|item| next[digit(item)] += 1);
        let (mut total, mut largest) = (0, 0);
        for count in &mut *next {
            largest = largest.max(*count);
            total += std::mem::replace(count, total);
        }
        for item in self.scratch.iter() {
            let place = &mut next[digit(item)];
            items[*place as usize] = *item;
            *place += 1;
            prefetch(items.as_ptr().wrapping_add(*place as usize + 4));
        }
        Ok(shift > 0 && largest as usize > SMALL_BUCKET)
    }
}

/// Sorts fewer than 2^32 items, and gives where those of each key start, and then their end.
pub fn sort_into_groups(items: &mut [Keyed]) -> Result<Vec<u32>> {
    if !items.is_sorted_by_key(|item| item.0) {
        Sorter::default().sort(items)?;
    }
    group_starts(items, |a, b| a.0 == b.0)
}

pub fn group_starts(items: &[Keyed], is_same: impl Fn(&Keyed, &Keyed) -> bool) -> Result<Vec<u32>> {
    let mut starts = memory::reserve(items.len() + 1)?;
    let start =
        |i: usize| (i as u32, i == 0 || i == items.len() || !is_same(&items[i - 1], &items[i]));
    write::append_some(&mut starts, (0..items.len() + 1).map(start));
    Ok(starts)
}

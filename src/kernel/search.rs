//! Finding which of many uneven intervals holds a value.
//!
//! A table of equal buckets narrows the search to a few intervals. Usually those are one or two, and
//! the bucket's own word settles it, so that a value costs one cache miss. Where tiny intervals crowd
//! a bucket, a binary search finishes in O(log intervals).
//!
//! With intervals that start at 0, 5 and 14, and buckets of 4, the value 6 lies in bucket 1. That bucket
//! starts in interval 0, and its *gap* to the next interval is 1. The value is 2 into it, so in interval 1.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::arch::{pack, prefetch, vectorized};
use super::divide::bits_below;
use super::{BLOCK, memory};
use crate::error::Result;

#[derive(Debug)]
pub struct Intervals {
    /// The start of each interval, ascending from 0, and then the end of the last.
    starts: Vec<i64>,
    /// A [`Bucket`] for each `1 << shift` values, and then one of the last interval.
    buckets: Vec<u64>,
    format: Format,
}

struct Bucket {
    /// The interval that holds its first value, and how far into it that is.
    interval: usize,
    distance: i64,
    /// The distance from that value to the next interval, or else the bucket's width.
    gap: i64,
    /// Whether the values from there on need a search.
    is_open: bool,
}

/// How a bucket is packed: from bit 0 up, `is_open`, `interval`, `gap` and `distance`.
#[derive(Clone, Copy, Debug)]
struct Format {
    shift: u32,
    interval_bits: u32,
    /// Whether they all fit. If not, an interval's start has to be looked up.
    has_distances: bool,
}

impl Format {
    /// The bits below `distance`, at most 63.
    #[inline(always)]
    fn fixed_bits(self) -> u32 {
        1 + self.interval_bits + self.shift + 1
    }

    fn pack(self, Bucket { interval, distance, gap, is_open }: Bucket) -> u64 {
        let distance = if self.has_distances { distance } else { 0 };
        let low = ((gap as u64) << self.interval_bits | interval as u64) << 1 | u64::from(is_open);
        (distance as u64) << self.fixed_bits() | low
    }

    #[inline(always)]
    fn unpack(self, word: u64) -> Bucket {
        Bucket {
            is_open: word & 1 == 1,
            interval: (word >> 1 & !(u64::MAX << self.interval_bits)) as usize,
            gap: (word >> (1 + self.interval_bits) & !(u64::MAX << (self.shift + 1))) as i64,
            distance: (word >> self.fixed_bits()) as i64,
        }
    }
}

impl Intervals {
    /// `starts` has 1 to 2^32 values.
    pub fn new(starts: Vec<i64>) -> Result<Self> {
        let count = starts.len() - 1;
        let (end, interval_bits) = (starts[count], bits_below(count as i64));
        let shift = bits_below(end).saturating_sub(interval_bits + 1).min(61 - interval_bits);
        let (mut format, width) =
            (Format { shift, interval_bits, has_distances: true }, 1 << shift);
        let longest = starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        format.has_distances = longest as u64 <= u64::MAX >> format.fixed_bits();
        let mut buckets = memory::reserve((end >> shift) as usize + 2)?;
        for (interval, &next) in starts[1..].iter().enumerate() {
            let after = starts.get(interval + 2).copied().unwrap_or(i64::MAX);
            buckets.extend((buckets.len() as i64..=(next - 1) >> shift).map(|bucket| {
                let first = bucket << shift;
                let (distance, gap) = (first - starts[interval], (next - first).min(width));
                format.pack(Bucket { interval, distance, gap, is_open: after - first < width })
            }));
        }
        let interval = count.saturating_sub(1);
        buckets.push(format.pack(Bucket { interval, distance: 0, gap: 0, is_open: true }));
        Ok(Self { starts, buckets, format })
    }

    pub fn starts(&self) -> &[i64] {
        &self.starts
    }

    /// The first and the last interval that can hold `value`.
    #[inline(always)]
    fn candidates(&self, value: i64) -> (usize, usize) {
        let pair = &self.buckets[(value >> self.format.shift) as usize..][..2];
        (self.format.unpack(pair[0]).interval, self.format.unpack(pair[1]).interval)
    }

    /// The interval that holds `value`, which lies before the end.
    #[inline]
    pub fn find(&self, value: i64) -> usize {
        let (first, last) = self.candidates(value);
        let later = &self.starts[first + 1..last + 1];
        first + later.partition_point(|&start| start <= value)
    }

    /// [`Self::find`] for at most [`BLOCK`] values, each of which becomes its distance into its
    /// interval. Their buckets settle most.
    pub fn split_all(&self, values: &mut [i64], found: &mut [i64; BLOCK]) {
        const { assert!(BLOCK <= 1 << u8::BITS) };
        let (buckets, format) = (self.buckets.as_slice(), self.format);
        let (mut open, mut count) = ([0; BLOCK], 0);
        vectorized(
            #[inline(always)]
            || {
                for (&value, word) in values.iter().zip(found.iter_mut()) {
                    *word = buckets[(value >> format.shift) as usize] as i64;
                }
                for (value, found) in values.iter_mut().zip(found.iter_mut()) {
                    let Bucket { interval, distance, gap, is_open } = format.unpack(*found as u64);
                    let within = *value & !(-1 << format.shift);
                    let is_past = within >= gap;
                    let settled = if is_past { within - gap } else { within + distance };
                    *found =
                        if is_past & is_open { -1 } else { interval as i64 + i64::from(is_past) };
                    *value =
                        if is_past & is_open | !format.has_distances { *value } else { settled };
                }
                if !format.has_distances {
                    // The first start is 0, so that an open value stays as it is.
                    let starts = self.starts();
                    for (value, &found) in values.iter_mut().zip(found.iter()) {
                        *value -= starts[found.max(0) as usize];
                    }
                }
                for (first, found) in
                    (0..=u8::MAX).step_by(64).zip(found[..values.len()].chunks(64))
                {
                    let mut flags = [0; 64];
                    flags
                        .iter_mut()
                        .zip(found)
                        .for_each(|(flag, &found)| *flag = u8::from(found < 0));
                    let mut left = pack(&flags);
                    while left != 0 {
                        open[count] = first + left.trailing_zeros() as u8;
                        (count, left) = (count + 1, left & (left - 1));
                    }
                }
            },
        );
        if count > 0 {
            self.search_crowded(&open[..count], values, found);
        }
    }

    /// Finishes the values numbered in `open`. They search together and without branches, so that
    /// their cache misses overlap.
    fn search_crowded(&self, open: &[u8], values: &mut [i64], found: &mut [i64; BLOCK]) {
        let (starts, mut widest) = (self.starts(), 0);
        let mut searches = SmallVec::<[(i64, usize); BLOCK]>::new();
        searches.extend(open.iter().map(|&i| {
            let value = values[usize::from(i)];
            let (first, last) = self.candidates(value);
            prefetch(starts.as_ptr().wrapping_add(first + 1));
            widest = widest.max(last - first + 1);
            (value, first)
        }));
        // Steps that are powers of two would crowd the probes into a few cache sets.
        while widest > 1 {
            let step = widest / 2;
            widest -= step;
            for (value, interval) in searches.as_mut_slice() {
                let probe = (*interval + step).min(starts.len() - 1);
                *interval = select_unpredictable(starts[probe] <= *value, probe, *interval);
            }
        }
        for (&i, &(value, interval)) in open.iter().zip(searches.as_slice()) {
            let i = usize::from(i);
            (found[i], values[i]) = (interval as i64, value - starts[interval]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_linear_search() {
        let mut rng = fastrand::Rng::with_seed(4);
        for (count, widest) in [(1, 0), (1, 62), (2, 3), (300, 1), (300, 12), (300, 50)] {
            let mut starts = vec![0];
            for _ in 0..count {
                let bits = rng.u32(0..=widest);
                starts.push(starts[starts.len() - 1] + rng.i64(1..=1 << bits));
            }
            let intervals = Intervals::new(starts.clone()).unwrap();
            let ends = starts.windows(2).flat_map(|pair| [pair[0], pair[1] - 1]);
            for values in ends.collect::<Vec<_>>().chunks(BLOCK) {
                let (mut distances, mut found) = (values.to_vec(), [0; BLOCK]);
                intervals.split_all(&mut distances, &mut found);
                for ((&value, found), distance) in values.iter().zip(found).zip(distances) {
                    let naive = starts.iter().rposition(|&start| start <= value).unwrap();
                    assert_eq!((intervals.find(value), found as usize), (naive, naive));
                    assert_eq!(distance, value - starts[naive]);
                }
            }
        }
    }
}

//! Finding which of many uneven intervals holds a value.
//!
//! A table of equal buckets narrows the search to a few intervals, usually one or two. Where tiny
//! intervals crowd a bucket, a binary search finishes in O(log intervals).

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::arch::prefetch;
use super::divide::bits_below;
use super::{BLOCK, memory};
use crate::error::Result;

#[derive(Debug)]
pub struct Intervals {
    /// Ascending from 0; then the end of the last interval, twice.
    starts: Vec<i64>,
    /// The interval that holds each bucket's first value, and then the last interval.
    buckets: Vec<u32>,
    shift: u32,
}

impl Intervals {
    /// `starts` has 1 to 2^32 values.
    pub fn new(mut starts: Vec<i64>) -> Result<Self> {
        let count = starts.len() - 1;
        let end = starts[count];
        let shift = bits_below(end).saturating_sub(bits_below(2 * count as i64));
        let mut buckets = memory::reserve((end >> shift) as usize + 2)?;
        for (interval, &next) in starts[1..].iter().enumerate() {
            buckets.resize(((next - 1) >> shift) as usize + 1, interval as u32);
        }
        buckets.push(count.saturating_sub(1) as u32);
        memory::push(&mut starts, end)?;
        Ok(Self { starts, buckets, shift })
    }

    pub fn starts(&self) -> &[i64] {
        &self.starts[..self.starts.len() - 1]
    }

    /// The first and the last interval that can hold `value`.
    #[inline(always)]
    fn candidates(&self, value: i64) -> (u32, u32) {
        let pair = &self.buckets[(value >> self.shift) as usize..][..2];
        (pair[0], pair[1])
    }

    /// The interval that holds `value`, which lies before the end.
    #[inline]
    pub fn find(&self, value: i64) -> usize {
        let (first, last) = self.candidates(value);
        let later = &self.starts[first as usize + 1..last as usize + 1];
        first as usize + later.partition_point(|&start| start <= value)
    }

    /// [`Self::find`] for at most [`BLOCK`] values, each of which becomes its distance into its
    /// interval. One comparison settles most.
    pub fn split_all(&self, values: &mut [i64], found: &mut [i64; BLOCK]) {
        let (starts, buckets) = (self.starts.as_slice(), self.buckets.as_slice());
        for (&value, first) in values.iter().zip(found.iter_mut()) {
            *first = buckets[(value >> self.shift) as usize].into();
            prefetch(starts.as_ptr().wrapping_add(*first as usize + 1));
        }
        const { assert!(BLOCK <= 1 << u8::BITS) };
        let (mut open, mut count) = ([0; BLOCK], 0);
        for ((value, found), i) in values.iter_mut().zip(found.iter_mut()).zip(0..=u8::MAX) {
            let &[first, second, third] = starts[*found as usize..].first_chunk().expect("padded");
            open[count % BLOCK] = i;
            count += usize::from(third <= *value);
            *found += i64::from(second <= *value);
            *value -= select_unpredictable(second <= *value, second, first);
        }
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
            let (distance, interval) = (values[usize::from(i)], found[usize::from(i)] as usize);
            let value = starts[interval] + distance;
            widest = widest.max(self.candidates(value).1 as usize - interval);
            (value, interval + 1)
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

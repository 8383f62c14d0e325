//! Finding which of many uneven intervals holds a value.
//!
//! A table of equal buckets narrows the search to a few intervals, usually one or two. Where tiny
//! intervals crowd a bucket, a binary search finishes in O(log intervals).

use super::cpu::prefetch;
use super::divide::bits_below;
use super::{BLOCK, memory};
use crate::error::Result;

#[derive(Debug)]
pub struct Intervals {
    /// Ascending from 0; the last one is the end of the last interval.
    starts: Vec<i64>,
    /// The interval that holds each bucket's first value, and then the last interval.
    buckets: Vec<u32>,
    shift: u32,
}

impl Intervals {
    /// `starts` has 1 to 2^32 values.
    pub fn new(starts: Vec<i64>) -> Result<Self> {
        let count = starts.len() - 1;
        let end = starts[count];
        let shift = bits_below(end).saturating_sub(bits_below(2 * count as i64));
        let mut buckets = memory::reserve((end >> shift) as usize + 2)?;
        for (interval, &next) in starts[1..].iter().enumerate() {
            buckets.resize(((next - 1) >> shift) as usize + 1, interval as u32);
        }
        buckets.push(count.saturating_sub(1) as u32);
        Ok(Self { starts, buckets, shift })
    }

    pub fn starts(&self) -> &[i64] {
        &self.starts
    }

    /// The first interval that can hold `value`, and how many later ones can.
    #[inline(always)]
    fn candidates(&self, value: i64) -> (u32, u32) {
        let pair = &self.buckets[(value >> self.shift) as usize..][..2];
        (pair[0], pair[1] - pair[0])
    }

    /// The interval that holds `value`, which lies before the end.
    #[inline]
    pub fn find(&self, value: i64) -> usize {
        let (first, later) = self.candidates(value);
        let later = &self.starts[first as usize + 1..][..later as usize];
        first as usize + later.partition_point(|&start| start <= value)
    }

    /// [`Self::find`] for at most [`BLOCK`] values. One comparison settles most. The rest search
    /// together and without branches, so that their cache misses overlap.
    pub fn find_all(&self, values: &[i64], found: &mut [u32; BLOCK]) {
        let starts = self.starts.as_slice();
        let mut later = [0; BLOCK];
        for ((&value, first), later) in values.iter().zip(found.iter_mut()).zip(&mut later) {
            (*first, *later) = self.candidates(value);
            prefetch(starts.as_ptr().wrapping_add(*first as usize + 1));
        }
        let (mut open, mut count, mut widest) = ([(0i64, 0u32, 0u32); BLOCK], 0, 0);
        for (((&value, found), &later), i) in
            values.iter().zip(found.iter_mut()).zip(&later).zip(0..)
        {
            let passed = starts[*found as usize + 1] <= value;
            *found += u32::from(passed);
            open[count % BLOCK] = (value, *found, i);
            count += usize::from(passed & (later > 1));
            widest = widest.max(later as usize);
        }
        let (open, last) = (&mut open[..count], starts.len() - 1);
        // Steps that are powers of two would crowd the probes into a few cache sets.
        while widest > 1 {
            let step = widest / 2;
            widest -= step;
            for (value, found, _) in &mut *open {
                let probe = (*found as usize + step).min(last);
                *found =
                    std::hint::select_unpredictable(starts[probe] <= *value, probe as u32, *found);
            }
        }
        open.iter().for_each(|&(_, interval, i)| found[i as usize] = interval);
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
                let mut found = [0; BLOCK];
                intervals.find_all(values, &mut found);
                for (&value, found) in values.iter().zip(found) {
                    let naive = starts.iter().rposition(|&start| start <= value).unwrap();
                    assert_eq!((intervals.find(value), found as usize), (naive, naive));
                }
            }
        }
    }
}

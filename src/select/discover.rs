//! Finding the ranges in an index list or a mask whose caller did not declare them.

use super::range::Indexing;
use crate::error::Result;
use crate::kernel::arch::{prefetch_later, vectorized};
use crate::kernel::view::Reader;
use crate::kernel::{BLOCK, blocks};
use crate::transform::{Ranges, ValueRange};

/// Ranges that are shorter than this on average cost more than their cells do.
const WORTHWHILE: usize = 16;

/// Whether a list is long enough to repay the looking. The functions below take only such lists.
pub(super) fn is_long(length: i64) -> bool {
    length >= 64
}

/// The list as ranges, if they are long. An index that is not valid is left for the caller to find.
#[inline]
pub(super) fn in_list(list: &Reader, indexing: &Indexing) -> Result<Option<Ranges>> {
    match likely_step(list) {
        Some(step) => scan(list, step, indexing),
        None => Ok(None),
    }
}

/// The step, 1 or -1, if samples of the list show long ranges. The first sample settles a random list.
fn likely_step(list: &Reader) -> Option<i64> {
    const SAMPLES: usize = 8;
    const PAIRS: usize = 23;
    let (mut buffer, mut breaks) = ([0; PAIRS + 1], [0; 2]);
    let spacing = (list.length() - buffer.len()) / (SAMPLES - 1);
    for sample in 0..SAMPLES {
        let values = list.integers(sample * spacing, &mut buffer);
        for (breaks, step) in breaks.iter_mut().zip([1, -1]) {
            *breaks +=
                (0..PAIRS).filter(|&i| values[i + 1].wrapping_sub(values[i]) != step).count();
        }
        // Some more than the mean, since the samples are few.
        if breaks[0].min(breaks[1]) > SAMPLES * PAIRS / WORTHWHILE * 3 / 2 {
            return None;
        }
    }
    Some(if breaks[0] <= breaks[1] { 1 } else { -1 })
}

fn scan(list: &Reader, step: i64, indexing: &Indexing) -> Result<Option<Ranges>> {
    let (mut ranges, mut buffer) = (Ranges::with_capacity(step, 0)?, [0; BLOCK]);
    let mut open = ValueRange { first: list.integers(0, &mut buffer[..1])[0], count: 0 };
    for block in blocks(list.length()) {
        let mut rest = list.integers(block.start, &mut buffer[..block.len()]);
        prefetch_later(rest);
        loop {
            let next = open.first.wrapping_add(step * open.count);
            let count = vectorized(
                #[inline(always)]
                || continuing(rest, next, step),
            );
            (open.count, rest) = (open.count + count as i64, &rest[count..]);
            let Some(&first) = rest.first() else { break };
            if !add(&mut ranges, open, indexing)? || ranges.count() > list.length() / WORTHWHILE {
                return Ok(None);
            }
            open = ValueRange { first, count: 0 };
        }
    }
    Ok(add(&mut ranges, open, indexing)?.then_some(ranges))
}

/// How many of `values` are `next`, `next + step` and so on.
#[inline(always)]
fn continuing(values: &[i64], next: i64, step: i64) -> usize {
    const GROUP: usize = 16;
    let offsets: [i64; GROUP] = std::array::from_fn(|i| step * i as i64);
    let expected = |position: usize| next.wrapping_add(step * position as i64);
    let mut count = 0;
    for group in values.as_chunks::<GROUP>().0 {
        let first = expected(count);
        let differences = (0..GROUP).map(|i| group[i] ^ first.wrapping_add(offsets[i]));
        if differences.fold(0, |any, difference| any | difference) != 0 {
            break;
        }
        count += GROUP;
    }
    (count..values.len()).find(|&i| values[i] != expected(i)).unwrap_or(values.len())
}

/// Adds indices as they were given, and says whether they are valid.
fn add(ranges: &mut Ranges, range: ValueRange, indexing: &Indexing) -> Result<bool> {
    let ValueRange { first, count } = range;
    let Some(last) = first.checked_add(ranges.step() * (count - 1)) else { return Ok(false) };
    let wrapped = |index: i64| if index < 0 { index + indexing.wrap } else { index };
    if (first < 0) != (last < 0) {
        let before = if first < 0 { -first } else { first + 1 };
        let after = ValueRange { first: first + ranges.step() * before, count: count - before };
        let before = ValueRange { first, count: before };
        return Ok(add(ranges, before, indexing)? && add(ranges, after, indexing)?);
    }
    let valid = [first, last].iter().all(|&index| indexing.valid.contains(&wrapped(index)));
    if valid {
        ranges.push(ValueRange { first: wrapped(first), count })?;
    }
    Ok(valid)
}

/// The places of the `set` bits of `words` as ranges, if they are long. The last word is 0.
pub(super) fn in_bits(words: &[u64], set: usize) -> Result<Option<Ranges>> {
    // Bit i says that cell i differs from the one before.
    let changes =
        |i: usize| words[i] ^ (words[i] << 1 | if i > 0 { words[i - 1] >> 63 } else { 0 });
    let mut ends = 0;
    let few = |block: std::ops::Range<usize>| {
        ends += block.map(|i| changes(i).count_ones() as usize).sum::<usize>();
        ends / 2 <= set / WORTHWHILE
    };
    let mut all = blocks(words.len());
    if !vectorized(
        #[inline(always)]
        || all.all(few),
    ) {
        return Ok(None);
    }
    let (mut ranges, mut start) = (Ranges::with_capacity(1, ends as i64 / 2)?, None);
    for i in 0..words.len() {
        let mut left = changes(i);
        while left != 0 {
            let place = 64 * i as i64 + i64::from(left.trailing_zeros());
            match start.take() {
                Some(first) => ranges.push(ValueRange { first, count: place - first })?,
                None => start = Some(place),
            }
            left &= left - 1;
        }
    }
    Ok(Some(ranges))
}

#[cfg(test)]
mod tests {
    use crate::{Mode, Selector, Transform};

    /// The number of ranges that the selection is kept as.
    fn ranges(key: &[Selector]) -> Option<usize> {
        let view = Transform::from_shape(&[5000, 5000]).unwrap().select(key, Mode::NUMPY).unwrap();
        view.maps()[0].ranges().map(|ranges| ranges.count())
    }

    #[test]
    fn only_long_ranges_are_kept_as_ranges() {
        for (length, expected) in [(100, Some(20)), (20, Some(100)), (5, None), (1, None)] {
            let mask: Vec<bool> = (0..5000).map(|i| i < 4000 && i / length % 2 == 0).collect();
            let mut list: Vec<i64> = (0..5000).filter(|&i| mask[i as usize]).collect();
            assert_eq!(ranges(&[Selector::array(&mask)]), expected);
            assert_eq!(ranges(&[Selector::array(&list)]), expected);
            list.reverse();
            assert_eq!(ranges(&[Selector::array(&list)]), expected);
            assert_eq!(ranges(&[Selector::array(&list), Selector::array(&list)]), None);
        }
        let rolled: Vec<i32> = (-180..180).collect();
        assert_eq!(ranges(&[Selector::array(&rolled)]), Some(2));
    }
}

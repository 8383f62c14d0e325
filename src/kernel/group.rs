//! Stable grouping of entries by key, in time linear in their number.
//!
//! An entry ends as one word: the caller's payload in the high half, and its position in the input
//! in the low half. Keys that arrive in order are never sorted. Otherwise keys of a narrow range are
//! counted and scattered, and the rest go through the radix sort.

use super::cpu::{prefetch, vectorized};
use super::memory;
use super::radix::{Keyed, Sorter};
use crate::error::Result;

const LOW_HALF: u64 = u32::MAX as u64;

#[inline(always)]
pub fn position(word: u64) -> u32 {
    word as u32
}

#[inline(always)]
pub fn with_position(word: u64, position: u32) -> u64 {
    word & !LOW_HALF | u64::from(position)
}

/// Group `g` has the key `keys[g]` and the words `pointer[g] .. pointer[g + 1]`.
#[derive(Debug, Default, PartialEq)]
pub struct Groups {
    pub keys: Vec<i64>,
    pub pointer: Vec<i64>,
    pub words: Vec<u64>,
}

pub struct Grouper {
    length: usize,
    key_count: i64,
    state: State,
}

enum State {
    /// The groups so far, without the pointer's closing entry.
    InOrder(Groups),
    /// Each word has its key where its position will be.
    Counting {
        words: Vec<u64>,
        counts: Vec<u32>,
    },
    Sparse(Vec<Keyed>),
}

impl Grouper {
    /// For `length` entries, fewer than 2^32, with keys in `0 .. key_count`.
    pub fn new(length: usize, key_count: i64) -> Result<Self> {
        let groups = Groups { words: memory::reserve(length)?, ..Groups::default() };
        Ok(Self { length, key_count, state: State::InOrder(groups) })
    }

    /// Takes the next entries, at least one. The low half of each payload is zero.
    #[inline(always)]
    pub fn push(&mut self, keys: &[i64], payloads: &[u64]) -> Result<()> {
        if let State::InOrder(groups) = &mut self.state {
            if push_in_order(groups, keys, payloads)? {
                return Ok(());
            }
            let so_far = std::mem::take(groups);
            self.state = self.out_of_order(so_far)?;
        }
        let entries = keys.iter().zip(payloads);
        match &mut self.state {
            State::InOrder(_) => unreachable!("left above"),
            State::Counting { words, counts } => {
                memory::append(words, entries.map(|(&key, &payload)| payload | key as u64));
                let counts = counts.as_mut_slice();
                keys.iter().for_each(|&key| counts[key as usize] += 1);
            }
            State::Sparse(items) => {
                let first = items.len();
                let item = |(i, (&key, &payload))| (key, payload | (first + i) as u64);
                memory::append(items, entries.enumerate().map(item));
            }
        }
        Ok(())
    }

    fn out_of_order(&self, so_far: Groups) -> Result<State> {
        let Groups { keys, pointer, mut words } = so_far;
        let ends = pointer.iter().skip(1).map(|&end| end as usize).chain([words.len()]);
        let groups = keys.iter().zip(&pointer).zip(ends).map(|((&k, &a), b)| (k, a as usize..b));
        // Past this, clearing and scanning the counts costs more time and memory than it saves.
        if self.key_count > (4 * self.length as i64 + 256).min(LOW_HALF as i64) {
            let mut items = memory::reserve(self.length)?;
            for (key, range) in groups {
                items.extend(words[range].iter().map(|&word| (key, word)));
            }
            return Ok(State::Sparse(items));
        }
        let mut counts = memory::filled(self.key_count as usize, 0)?;
        for (key, range) in groups {
            counts[key as usize] = range.len() as u32;
            words[range].iter_mut().for_each(|word| *word = with_position(*word, key as u32));
        }
        Ok(State::Counting { words, counts })
    }

    pub fn finish(self) -> Result<Groups> {
        match self.state {
            State::InOrder(mut groups) => {
                memory::push(&mut groups.pointer, self.length as i64)?;
                Ok(groups)
            }
            State::Counting { words, counts } => vectorized(
                #[inline(always)]
                || scatter(words, counts),
            ),
            State::Sparse(items) => sort(items),
        }
    }
}

/// Adds the entries if their keys keep the order, and says whether they did.
#[inline(always)]
fn push_in_order(groups: &mut Groups, keys: &[i64], payloads: &[u64]) -> Result<bool> {
    let mut previous = groups.keys.last().copied().unwrap_or(-1);
    let (mut signs, mut changes) = (keys[0] - previous, usize::from(keys[0] != previous));
    for (before, key) in keys.iter().zip(&keys[1..]) {
        signs |= key - before;
        changes += usize::from(key != before);
    }
    if signs < 0 {
        return Ok(false);
    }
    let first = groups.words.len();
    if changes > 0 {
        // Each entry is written as if it began a group, and kept only if it does.
        let mut count = groups.keys.len();
        let end = count + changes;
        for column in [&mut groups.keys, &mut groups.pointer] {
            memory::grow(column, changes)?;
            column.resize(end, 0);
        }
        for (&key, position) in keys.iter().zip(first as i64..) {
            if count == end {
                break;
            }
            (groups.keys[count], groups.pointer[count]) = (key, position);
            count += usize::from(key != previous);
            previous = key;
        }
    }
    let words = payloads.iter().enumerate().map(|(i, payload)| payload | (first + i) as u64);
    memory::append(&mut groups.words, words);
    Ok(true)
}

#[inline(always)]
fn scatter(unsorted: Vec<u64>, mut counts: Vec<u32>) -> Result<Groups> {
    let group_count = counts.iter().map(|&count| u32::from(count > 0)).sum::<u32>() as usize;
    let mut keys = memory::filled(group_count + 1, 0)?;
    let mut pointer = memory::filled(group_count + 1, 0)?;
    let (mut group, mut total) = (0, 0);
    for (key, count) in counts.iter_mut().enumerate() {
        (keys[group], pointer[group]) = (key as i64, i64::from(total));
        group += usize::from(*count > 0);
        total += std::mem::replace(count, total);
    }
    pointer[group_count] = total.into();
    keys.pop();

    let mut words = memory::filled(unsorted.len(), 0)?;
    let (next, out) = (counts.as_mut_slice(), words.as_mut_slice());
    // Prefetching pays only once the output is too large for the nearer caches.
    const AHEAD: usize = 32;
    let prefetched = if unsorted.len() > 1 << 16 { unsorted.len() - 2 * AHEAD } else { 0 };
    let mut place = |next: &mut [u32], i: usize, word: u64| {
        let place = &mut next[position(word) as usize];
        out[*place as usize] = with_position(word, i as u32);
        *place += 1;
        out.as_ptr()
    };
    for (i, window) in unsorted.windows(2 * AHEAD + 1).enumerate().take(prefetched) {
        let out = place(next, i, window[0]);
        prefetch(next.as_ptr().wrapping_add(position(window[2 * AHEAD]) as usize));
        prefetch(out.wrapping_add(next[position(window[AHEAD]) as usize] as usize));
    }
    for (i, &word) in unsorted.iter().enumerate().skip(prefetched) {
        place(next, i, word);
    }
    Ok(Groups { keys, pointer, words })
}

fn sort(mut items: Vec<Keyed>) -> Result<Groups> {
    Sorter::default().sort(&mut items)?;
    let group_count = 1 + items.windows(2).filter(|pair| pair[0].0 != pair[1].0).count();
    let mut keys = memory::filled(group_count, 0)?;
    let mut pointer = memory::filled(group_count + 1, 0)?;
    let (mut group, mut previous) = (0, items[0].0);
    for (&(key, _), end) in items.iter().zip(1..) {
        group += usize::from(key != previous);
        (keys[group], pointer[group + 1], previous) = (key, end, key);
    }
    Ok(Groups { keys, pointer, words: memory::collect(items.iter().map(|item| item.1))? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group_naively(keys: &[i64], payloads: &[u64]) -> Groups {
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by_key(|&i| keys[i]);
        let mut groups = Groups { pointer: vec![0], ..Groups::default() };
        for members in order.chunk_by(|&a, &b| keys[a] == keys[b]) {
            groups.keys.push(keys[members[0]]);
            groups.words.extend(members.iter().map(|&i| payloads[i] | i as u64));
            groups.pointer.push(groups.words.len() as i64);
        }
        groups
    }

    #[test]
    fn agrees_with_a_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(5);
        for length in [1, 2, 17, 1000, 70_000] {
            for key_count in [1, 50, 3000, 1 << 33, i64::MAX] {
                for (sorted, skew) in [(0, 0), (0, 62), (length / 2, 0), (length, 20)] {
                    let mut key = |_| rng.i64(0..key_count) >> rng.u32(0..=skew);
                    let mut keys: Vec<i64> = (0..length).map(&mut key).collect();
                    keys[..sorted].sort_unstable();
                    let payloads: Vec<u64> = (0..length).map(|_| rng.u64(..) << 32).collect();
                    let mut grouper = Grouper::new(length, key_count).unwrap();
                    for (keys, payloads) in keys.chunks(100).zip(payloads.chunks(100)) {
                        grouper.push(keys, payloads).unwrap();
                    }
                    assert_eq!(grouper.finish().unwrap(), group_naively(&keys, &payloads));
                }
            }
        }
    }
}

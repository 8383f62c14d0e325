//! Stable grouping of entries by key, in time linear in their number.
//!
//! An entry ends as one word: the caller's payload in the high half, and its position in the input
//! in the low half. Keys that arrive in order are never sorted. Otherwise keys of a narrow range are
//! counted and scattered, in two levels where their counts would leave the cache, and the rest go
//! through the radix sort.
//!
//! For example, the keys 7, 2, 7 give the groups `keys = [2, 7]` and `pointer = [0, 1, 3]`, and words
//! with the positions 1, 0 and 2.

use super::buckets::Buckets;
use super::radix::{Keyed, Sorter};
use crate::error::Result;
use crate::kernel::arch::{pack, prefetch, vectorized};
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write::{self, Room};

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
#[derive(Debug, Default)]
pub struct Groups {
    pub keys: LongVec<i64>,
    pub pointer: LongVec<i64>,
    pub words: LongVec<u64>,
    /// Entries that came in order need no positions, so each word is its payload's high half alone.
    pub bare: bool,
    /// An arena with the room that [`Extra`] asked for.
    pub arena: Arena,
}

/// The words that the caller may add for each entry, and will for each group.
#[derive(Clone, Copy, Default)]
pub struct Extra {
    pub per_entry: usize,
    pub per_group: usize,
}

impl Extra {
    /// Keys that have a vector of their own size are changed in place, if each needs one word.
    fn beside_own_keys(self) -> Self {
        Self { per_group: if self.per_group == 1 { 0 } else { self.per_group }, ..self }
    }

    /// An arena for these words, and for `own` more words of each entry and each group.
    fn arena(self, entries: usize, groups: usize, own: usize) -> Result<Arena> {
        let words = |count: usize, each: usize| count.saturating_mul(each + own);
        let table = words(entries, 0).saturating_add(words(groups + 1, self.per_group));
        Arena::new(table, entries.saturating_mul(self.per_entry))
    }
}

impl Groups {
    pub fn add_positions(&mut self) {
        if std::mem::take(&mut self.bare) {
            self.words
                .iter_mut()
                .zip(0..)
                .for_each(|(word, position)| *word = *word << 32 | position);
        }
    }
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
        words: LongVec<u64>,
        counts: LongVec<u32>,
    },
    /// The vector is empty, and has room for the sorted words.
    Dealing(Buckets, LongVec<u64>),
    Sparse(LongVec<Keyed>),
}

impl Grouper {
    /// For `length` entries, fewer than 2^32, with keys in `0 .. key_count`.
    pub fn new(length: usize, key_count: i64) -> Result<Self> {
        let groups =
            Groups { words: LongVec::with_capacity(length)?, bare: true, ..Groups::default() };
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
                let (first, counts) = (words.len(), &mut counts[..]);
                write::append(words, entries.map(|(&key, &payload)| payload | key as u64));
                let (batches, rest) = words[first..].as_chunks::<8>();
                for batch in batches {
                    batch.map(position).into_iter().for_each(|key| counts[key as usize] += 1);
                }
                rest.iter().for_each(|&word| counts[position(word) as usize] += 1);
            }
            State::Dealing(buckets, _) => buckets.push(keys, payloads)?,
            State::Sparse(items) => {
                let first = items.len();
                let item = |(i, (&key, &payload))| (key, payload | (first + i) as u64);
                write::append(items, entries.enumerate().map(item));
            }
        }
        Ok(())
    }

    fn out_of_order(&self, mut so_far: Groups) -> Result<State> {
        so_far.add_positions();
        let Groups { keys, pointer, mut words, .. } = so_far;
        let ends = pointer.iter().skip(1).map(|&end| end as usize).chain([words.len()]);
        let groups =
            keys.iter().zip(pointer.iter()).zip(ends).map(|((&k, &a), b)| (k, a as usize..b));
        // Past this, clearing and scanning the counts costs more time and memory than it saves.
        if self.key_count > (4 * self.length as i64 + 256).min(LOW_HALF as i64) {
            let mut items = LongVec::with_capacity(self.length)?;
            for (key, range) in groups {
                write::append(&mut items, words[range].iter().map(|&word| (key, word)));
            }
            return Ok(State::Sparse(items));
        }
        if let Some(mut buckets) = Buckets::new(self.length, self.key_count)? {
            for (key, range) in groups {
                for &word in &words[range] {
                    buckets.push(&[key], &[with_position(word, 0)])?;
                }
            }
            words.clear();
            return Ok(State::Dealing(buckets, words));
        }
        let mut counts = LongVec::filled((self.key_count as usize).next_multiple_of(64), 0)?;
        for (key, range) in groups {
            counts[key as usize] = range.len() as u32;
            words[range].iter_mut().for_each(|word| *word = with_position(*word, key as u32));
        }
        Ok(State::Counting { words, counts })
    }

    pub fn finish(self, extra: Extra) -> Result<Groups> {
        match self.state {
            State::InOrder(mut groups) => {
                groups.pointer.push(self.length as i64)?;
                groups.arena = extra.beside_own_keys().arena(self.length, groups.keys.len(), 0)?;
                Ok(groups)
            }
            State::Counting { words, counts } => vectorized(
                #[inline(always)]
                || scatter(words, counts, extra),
            ),
            State::Dealing(buckets, mut words) => vectorized(
                #[inline(always)]
                || {
                    let (ends, spent) = buckets.sort_into(&mut words)?;
                    let is_used = |(before, end): (&u32, &u32)| u32::from(before != end);
                    let later = ends.iter().zip(&ends[1..]).map(is_used).sum::<u32>();
                    let count = later as usize + usize::from(ends[0] > 0);
                    list_groups(words, (&ends, count), spent, extra.arena(0, count, 1)?)
                },
            ),
            State::Sparse(items) => sort(items, extra.beside_own_keys()),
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
            column.extend_with(changes, 0)?;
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
    write::append(&mut groups.words, payloads.iter().map(|payload| payload >> 32));
    Ok(true)
}

#[inline(always)]
fn scatter(unsorted: LongVec<u64>, mut counts: LongVec<u32>, extra: Extra) -> Result<Groups> {
    let group_count = counts.iter().map(|&count| u32::from(count > 0)).sum::<u32>() as usize;
    let arena = extra.arena(unsorted.len(), group_count, 1)?;
    // Each key waits above its group's start until `unsorted` is free to take it.
    let (mut pointer, mut total) = (arena.take::<i64>(group_count + 1)?, 0);
    for (counts, first_key) in counts.as_chunks_mut::<64>().0.iter_mut().zip((0..).step_by(64)) {
        let groups = used_keys(std::array::from_fn(|key| u8::from(counts[key] > 0))).map(|key| {
            let start = total;
            total += std::mem::replace(&mut counts[key], start);
            (first_key + key as i64) << 32 | i64::from(start)
        });
        write::append(&mut pointer, groups);
    }
    let mut words = arena.take::<u64>(unsorted.len())?;
    let (next, out) = (counts.as_mut_ptr(), words.room().as_mut_ptr().cast::<u64>());
    // Prefetching pays only once the output is too large for the nearer caches.
    const AHEAD: usize = 32;
    let (batches, _) = unsorted.as_chunks::<BATCH>();
    let prefetched = if unsorted.len() > 1 << 16 { batches.len() - 3 * AHEAD / BATCH } else { 0 };
    // SAFETY: the counts are those of these words' keys. So each key has a counter, and together
    // they give each place in `words` once.
    unsafe {
        for (&batch, first) in batches[..prefetched].iter().zip((0..).step_by(BATCH)) {
            prefetch(unsorted.as_ptr().wrapping_add(first + 8 * AHEAD));
            let later = &unsorted[first + AHEAD..][..AHEAD + BATCH];
            for i in 0..BATCH {
                prefetch(next.add(position(later[AHEAD + i]) as usize));
                prefetch(out.add(*next.add(position(later[i]) as usize) as usize));
            }
            place(batch, first, next, out);
        }
        for (&batch, i) in batches[prefetched..].iter().zip(prefetched..) {
            place(batch, i * BATCH, next, out);
        }
        (BATCH * batches.len()..unsorted.len()).for_each(|i| place([unsorted[i]], i, next, out));
        words.keep(unsorted.len());
    }
    let mut keys = unsorted.into_signed();
    keys.clear();
    let split = |entry: &mut i64| {
        let key = (*entry as u64 >> 32) as i64;
        *entry &= LOW_HALF as i64;
        key
    };
    write::append(&mut keys, pointer.iter_mut().map(split));
    pointer.push(total.into())?;
    Ok(Groups { keys, pointer, words, bare: false, arena })
}

/// The places of the flags that are set.
#[inline(always)]
fn used_keys(flags: [u8; 64]) -> impl ExactSizeIterator<Item = usize> {
    let mut used = pack(&flags);
    (0..used.count_ones()).map(move |_| {
        let key = used.trailing_zeros() as usize % 64;
        used &= used - 1;
        key
    })
}

/// Lists the groups, given where the `words` of each key end. The keys number a multiple of 64, and
/// `count` of them have words. They are listed in `spent`, whose pages are touched already.
#[inline(always)]
fn list_groups(
    words: LongVec<u64>,
    (ends, count): (&[u32], usize),
    mut spent: LongVec<u64>,
    arena: Arena,
) -> Result<Groups> {
    spent.clear();
    let (mut keys, mut pointer) = (spent.into_signed(), arena.take(count + 1)?);
    pointer.push(0)?;
    let mut before = 0;
    for (ends, first_key) in ends.as_chunks::<64>().0.iter().zip((0..).step_by(64)) {
        let mut flags = [u8::from(ends[0] != before); 64];
        (1..64).for_each(|key| flags[key] = u8::from(ends[key] != ends[key - 1]));
        let groups = used_keys(flags).map(|key| (first_key + key as i64, i64::from(ends[key])));
        write::append_pairs(&mut keys, &mut pointer, groups);
        before = ends[63];
    }
    Ok(Groups { keys, pointer, words, bare: false, arena })
}

const BATCH: usize = 4;

/// Moves words that have positions from `first` on to the next places for their keys.
///
/// # Safety
/// `next` has a counter for each key, and `out` has each place that they give.
#[inline(always)]
unsafe fn place<const N: usize>(words: [u64; N], first: usize, next: *mut u32, out: *mut u64) {
    // SAFETY: each word's key has a counter in `next`, whose values are places in `out`.
    unsafe {
        let mut places = [0; N];
        for (place, word) in places.iter_mut().zip(words) {
            let next = next.add(position(word) as usize);
            *place = *next;
            *next += 1;
        }
        for i in 0..N {
            out.add(places[i] as usize).write(with_position(words[i], (first + i) as u32));
        }
    }
}

fn sort(mut items: LongVec<Keyed>, extra: Extra) -> Result<Groups> {
    Sorter::default().sort(&mut items)?;
    let group_count = 1 + items.windows(2).filter(|pair| pair[0].0 != pair[1].0).count();
    let arena = extra.arena(items.len(), group_count, 1)?;
    let mut words = arena.take(items.len())?;
    write::append(&mut words, items.iter().map(|item| item.1));
    let (mut keys, mut pointer) =
        (LongVec::with_capacity(group_count)?, arena.take(group_count + 1)?);
    let mut end = 0;
    let groups = (0..group_count).map(|_| {
        let (start, key) = (end, items[end].0);
        end += items[start..].iter().take_while(|item| item.0 == key).count();
        (key, start as i64)
    });
    write::append_pairs(&mut keys, &mut pointer, groups);
    pointer.push(items.len() as i64)?;
    Ok(Groups { keys, pointer, words, bare: false, arena })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::arch::with_each_set;

    /// The keys, the pointer and the words.
    fn group_naively(keys: &[i64], payloads: &[u64]) -> (Vec<i64>, Vec<i64>, Vec<u64>) {
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by_key(|&i| keys[i]);
        let (mut distinct, mut pointer, mut words) = (vec![], vec![0], vec![]);
        for members in order.chunk_by(|&a, &b| keys[a] == keys[b]) {
            distinct.push(keys[members[0]]);
            words.extend(members.iter().map(|&i| payloads[i] | i as u64));
            pointer.push(words.len() as i64);
        }
        (distinct, pointer, words)
    }

    fn check(keys: &[i64], key_count: i64, rng: &mut fastrand::Rng) {
        let payloads: Vec<u64> = keys.iter().map(|_| rng.u64(..) << 32).collect();
        let expected = group_naively(keys, &payloads);
        with_each_set(|| {
            let mut grouper = Grouper::new(keys.len(), key_count).unwrap();
            for (keys, payloads) in keys.chunks(100).zip(payloads.chunks(100)) {
                grouper.push(keys, payloads).unwrap();
            }
            let mut groups = grouper.finish(Extra::default()).unwrap();
            groups.add_positions();
            let Groups { keys, pointer, words, .. } = groups;
            assert!((keys.to_vec(), pointer.to_vec(), words.to_vec()) == expected);
        });
    }

    #[test]
    fn two_levels_agree_with_a_stable_sort() {
        let (mut rng, length, key_count) = (fastrand::Rng::with_seed(6), 140_000, 300_001);
        let mut keys: Vec<i64> =
            (0..length).map(|_| rng.i64(0..key_count) >> rng.u32(..2)).collect();
        keys[..5000].sort_unstable();
        check(&keys, key_count, &mut rng);
        // A group for each entry, and then keys that have none.
        check(&Vec::from_iter((0..length).rev()), key_count, &mut rng);
    }

    #[test]
    fn agrees_with_a_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(5);
        for length in [1, 2, 17, 1000, 70_000] {
            let key_counts = [3000, 1 << 33, 1, 50, i64::MAX];
            let tried = if cfg!(cross) && length > 1000 { 2 } else { key_counts.len() };
            for key_count in key_counts.into_iter().take(tried) {
                let cases = [(0, 0), (length / 2, 0), (0, 62), (length, 20)];
                for &(sorted, skew) in &cases[..if length > 1000 { 2 } else { 4 }] {
                    let mut key = |_| rng.i64(0..key_count) >> rng.u32(0..=skew);
                    let mut keys: Vec<i64> = (0..length).map(&mut key).collect();
                    keys[..sorted].sort_unstable();
                    check(&keys, key_count, &mut rng);
                }
            }
        }
    }
}

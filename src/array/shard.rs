//! A stored shard that is written as its inner chunks come, so that it is never held in memory.
//!
//! The new inner chunks come first. The old ones that stay follow, in their old order, so neighbours
//! are copied as one range. Changing chunk `b` of the shard `a b c d index`, for example, gives
//! `B a c d index`.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;

use crate::call::Call;
use crate::error::Result;
use crate::kernel::memory;
use crate::store::{Object, Replacement, Store};
use crate::transfer::FetchRange;
use crate::zarr::{ByteRange, ShardIndex};

const ABSENT: ByteRange = ByteRange { offset: -1, size: -1 };

/// Threads finish inner chunks in any order. Up to so many bytes wait for an earlier one, so that the same
/// write gives the same file.
const MOST_WAITING: usize = 4 << 20;

pub(super) struct NewShard {
    pub replacement: Replacement,
    index: ShardIndex,
    /// Where each slot's bytes lie: in the draft if it is new, and otherwise in the old shard.
    slots: Vec<ByteRange>,
    is_new: Vec<bool>,
    has_adopted: bool,
    /// The numbers of the parts of the current write that are not in the draft yet.
    expected: Range<u64>,
    /// The slots and bytes of those that are ready, or `None` for one that was added out of turn.
    waiting: BTreeMap<u64, Option<(usize, Option<Bytes>)>>,
    waiting_size: usize,
}

impl NewShard {
    pub fn new(index: &ShardIndex, mut replacement: Replacement, call: &Call) -> Result<Self> {
        let (index_size, count) = (call.check_size(index.size as u64)?, index.slot_count as usize);
        if index.at_start {
            replacement.draft.reserve_start(index_size)?;
        }
        Ok(Self {
            replacement,
            index: index.clone(),
            slots: memory::filled(count, ABSENT)?,
            is_new: memory::filled(count, false)?,
            has_adopted: false,
            expected: 0..0,
            waiting: BTreeMap::new(),
            waiting_size: 0,
        })
    }

    pub fn old<'s>(&self, store: &'s Store) -> Object<'s> {
        self.replacement.old_in(store)
    }

    /// Takes the slots that are not new from the old shard, once the key is locked.
    pub fn adopt(&mut self, old: &Object, call: &Call) -> Result<()> {
        if !self.replacement.is_locked() || std::mem::replace(&mut self.has_adopted, true) {
            return Ok(());
        }
        let (index, size) = (&self.index, self.index.size as u64);
        let range =
            if index.at_start { FetchRange::Range(0..size) } else { FetchRange::Suffix(size) };
        let Some(bytes) = old.get(range, call)? else { return Ok(()) };
        let bodies = index.bodies(old.size().map(|size| size.try_into().unwrap_or(i64::MAX)))?;
        let old_slots = index.open(&bytes)?;
        for slot in (0..self.slots.len()).filter(|&slot| !self.is_new[slot]) {
            self.slots[slot] = old_slots.checked(slot, &bodies)?.unwrap_or(ABSENT);
        }
        Ok(())
    }

    /// Where the old shard has the bytes of a slot that is not new, if it has any.
    pub fn old_range(&self, slot: usize) -> Option<Range<u64>> {
        let range = self.slots[slot];
        (range != ABSENT && !self.is_new[slot]).then(|| range.offset as u64..range.end() as u64)
    }

    /// Begins a write of so many parts.
    pub fn expect(&mut self, count: u64) {
        self.expected = 0..count;
    }

    pub fn has_all_expected(&self) -> bool {
        self.expected.is_empty()
    }

    /// Gives a slot the bytes of the part of this number, or with `None` leaves it out.
    pub fn add(&mut self, number: u64, slot: usize, body: Option<Bytes>) -> Result<()> {
        let size = |body: &Option<Bytes>| body.as_ref().map_or(0, Bytes::len);
        if self.waiting_size > MOST_WAITING {
            self.append(slot, body)?;
            self.waiting.insert(number, None);
        } else {
            self.waiting_size += size(&body);
            self.waiting.insert(number, Some((slot, body)));
        }
        while let Some(ready) = self.waiting.remove(&self.expected.start) {
            if let Some((slot, body)) = ready {
                self.waiting_size -= size(&body);
                self.append(slot, body)?;
            }
            self.expected.start += 1;
        }
        Ok(())
    }

    fn append(&mut self, slot: usize, body: Option<Bytes>) -> Result<()> {
        let draft = &mut self.replacement.draft;
        let range =
            |body: &Bytes| ByteRange { offset: draft.size() as i64, size: body.len() as i64 };
        (self.slots[slot], self.is_new[slot]) = (body.as_ref().map_or(ABSENT, range), true);
        draft.append(&body.unwrap_or_default())
    }

    /// Adds the old inner chunks that stay and the index, and stores the shard. An empty one is deleted.
    pub fn commit(mut self, old: Object, call: &Call) -> Result<()> {
        self.copy_kept(&old, call)?;
        // Not every file system on Windows can replace a file that is open.
        drop(old);
        if self.slots.iter().all(|&range| range == ABSENT) {
            return self.replacement.delete(call);
        }
        let mut index = memory::reserve(self.index.size as usize)?;
        let slot = |slot: usize| Some(self.slots[slot]).filter(|&range| range != ABSENT);
        self.index.encode(slot, |bytes| index.extend_from_slice(bytes));
        let draft = &mut self.replacement.draft;
        if self.index.at_start { draft.fill_start(&index) } else { draft.append(&index) }?;
        self.replacement.commit(call)
    }

    /// Ranges that touch or overlap are copied as one, so entries that share bytes go on sharing them.
    fn copy_kept(&mut self, old: &Object, call: &Call) -> Result<()> {
        let mut kept = memory::reserve(self.slots.len())?;
        kept.extend((0..self.slots.len()).filter(|&slot| self.old_range(slot).is_some()));
        kept.sort_unstable_by_key(|&slot| self.slots[slot].offset);
        let (draft, mut pending) = (&mut self.replacement.draft, 0..0);
        for slot in kept {
            let range = &mut self.slots[slot];
            if range.offset as u64 > pending.end {
                let start = range.offset as u64;
                draft.append_from(old, std::mem::replace(&mut pending, start..start), call)?;
            }
            pending.end = pending.end.max(range.end() as u64);
            range.offset += draft.size() as i64 - pending.start as i64;
        }
        draft.append_from(old, pending, call)
    }
}

//! A stored shard that is written as its inner chunks come, so that it is never held in memory.
//!
//! The new inner chunks come first. The old ones that stay follow, in their old order, so neighbours
//! are copied as one range. Changing chunk `b` of the shard `a b c d index`, for example, gives
//! `B a c d index`.

use std::ops::Range;

use crate::call::Call;
use crate::error::Result;
use crate::kernel::memory;
use crate::store::{Draft, Object};
use crate::transfer::FetchRange;
use crate::zarr::{ByteRange, ShardIndex};

const ABSENT: ByteRange = ByteRange { offset: -1, size: -1 };

pub(super) struct NewShard {
    index: ShardIndex,
    /// Where each slot's bytes lie: in the draft if it is new, and otherwise in the old shard.
    slots: Vec<ByteRange>,
    is_new: Vec<bool>,
}

impl NewShard {
    pub fn new(index: &ShardIndex, call: &Call) -> Result<Self> {
        call.check_size(index.size as u64)?;
        let count = index.slot_count as usize;
        let (slots, is_new) = (memory::filled(count, ABSENT)?, memory::filled(count, false)?);
        Ok(Self { index: index.clone(), slots, is_new })
    }

    /// Takes the slots that are not new from the old shard, if there is one.
    pub fn adopt(&mut self, old: &Object, call: &Call) -> Result<()> {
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

    /// For an empty draft, before anything is added.
    pub fn begin(&self, draft: &mut Draft) -> Result<()> {
        if self.index.at_start { draft.reserve_start(self.index.size as usize) } else { Ok(()) }
    }

    /// Where a slot's bytes lie, if it has any.
    pub fn range(&self, slot: usize) -> Option<Range<u64>> {
        let range = self.slots[slot];
        (range != ABSENT).then(|| range.offset as u64..range.end() as u64)
    }

    /// Gives a slot new bytes, or with `None` leaves it out.
    pub fn add(&mut self, slot: usize, body: Option<&[u8]>, draft: &mut Draft) -> Result<()> {
        let range =
            |body: &[u8]| ByteRange { offset: draft.size() as i64, size: body.len() as i64 };
        (self.slots[slot], self.is_new[slot]) = (body.map_or(ABSENT, range), true);
        draft.append(body.unwrap_or_default())
    }

    /// Adds the old inner chunks that stay, and the index. Returns whether the shard holds anything.
    pub fn finish(mut self, old: &Object, draft: &mut Draft, call: &Call) -> Result<bool> {
        if self.slots.iter().all(|&range| range == ABSENT) {
            return Ok(false);
        }
        self.copy_kept(old, draft, call)?;
        let mut index = memory::reserve(self.index.size as usize)?;
        let slot = |slot: usize| Some(self.slots[slot]).filter(|&range| range != ABSENT);
        self.index.encode(slot, |bytes| index.extend_from_slice(bytes));
        if self.index.at_start { draft.fill_start(&index) } else { draft.append(&index) }?;
        Ok(true)
    }

    /// Ranges that touch or overlap are copied as one, so entries that share bytes go on sharing them.
    fn copy_kept(&mut self, old: &Object, draft: &mut Draft, call: &Call) -> Result<()> {
        let is_kept = |&slot: &usize| !self.is_new[slot] && self.slots[slot] != ABSENT;
        let mut kept = memory::reserve(self.slots.len())?;
        kept.extend((0..self.slots.len()).filter(is_kept));
        kept.sort_unstable_by_key(|&slot| self.slots[slot].offset);
        let mut pending = 0..0;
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

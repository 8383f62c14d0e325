//! Laying out a new shard from its old bytes and its changed parts.
//!
//! It takes at most 40 bytes a slot: 16 for the old index, 16 for the new one, and 8 for either a
//! part's size or an old body's rank by offset. Segments are worked out as they are asked for.

use std::iter;

use super::Segment;
use super::node::Inside;
use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory::{self, write};
use crate::transfer::plan::TransferPlan;
use crate::transfer::visit::Visit;
use crate::zarr::{ByteRange, ShardIndex};

#[derive(Debug)]
pub(super) struct OldShard {
    size: i64,
    /// An absent slot has a negative size, since an `Option` would take half as much room again.
    slots: Vec<ByteRange>,
}

impl OldShard {
    pub fn read(index: &ShardIndex, bytes: &[u8], size: i64) -> Result<Self> {
        let bodies = index.bodies(Some(size))?;
        let slots = index.open(bytes)?;
        slots.check(&bodies)?;
        let range = |slot| slots.get(slot).unwrap_or(ByteRange { offset: 0, size: -1 });
        Ok(Self { size, slots: write::collect((0..index.slot_count as usize).map(range))? })
    }

    pub fn slot(&self, slot: usize) -> Option<ByteRange> {
        Some(self.slots[slot]).filter(|range| range.size >= 0)
    }
}

/// Where a slot's new bytes come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Absent,
    /// Its old bytes, after any that come before them in its [`Cluster`].
    Old,
    /// Its old bytes, which are copied for another slot or with the whole old shard.
    Carried,
    Part(u32),
}

#[derive(Clone, Copy)]
struct Slot {
    source: Source,
    offset: i64,
}

/// Slots whose old bytes overlap, or a slot that shares none. Their bytes are copied once and move
/// together, so a shard never grows by what it keeps.
struct Cluster<'a> {
    /// In order of offset.
    slots: &'a [usize],
    /// The first slot whose bytes end where the cluster's do. The cluster is laid out in its turn.
    carrier: usize,
}

/// `order` lists slots of `old` by offset.
fn clusters<'a>(mut order: &'a [usize], old: &[ByteRange]) -> impl Iterator<Item = Cluster<'a>> {
    iter::from_fn(move || {
        let (mut carrier, mut length) = (*order.first()?, 1);
        while let Some(&next) = order.get(length).filter(|&&n| old[n].offset < old[carrier].end()) {
            if old[next].end() > old[carrier].end() {
                carrier = next;
            }
            length += 1;
        }
        Some(Cluster { slots: order.split_off(..length)?, carrier })
    })
}

pub(crate) struct Assembled<'a> {
    index: &'a ShardIndex,
    /// There are none if no shard was stored.
    old: &'a [ByteRange],
    /// What an append leaves where it is, and otherwise no bytes. The bodies follow it.
    kept: ByteRange,
    slots: Vec<Slot>,
    part_sizes: Vec<i64>,
    /// The new shard's size, which is 0 if it is left empty.
    pub size: i64,
}

impl<'a> Assembled<'a> {
    pub(super) fn new(
        plan: &TransferPlan,
        shard: &'a Inside,
        sizes: impl ExactSizeIterator<Item = Option<i64>>,
    ) -> Result<Self> {
        let (found, needed) = (sizes.len(), shard.touched.count());
        if found as u64 != needed as u64 {
            return Err(error!(
                InvalidArgument,
                "the shard has {needed} changed parts, not {found}"
            ));
        }
        let index = &shard.index;
        let start = if index.at_start { index.size } else { 0 };
        // An inner shard is written out whole anyway, so its dead bytes would be, again and again.
        let appended = shard.old.as_ref().filter(|_| plan.append && shard.level == 0);
        let old = shard.old.as_ref().map_or(&[][..], |old| &old.slots);
        let unchanged = |slot: usize| match old.get(slot).filter(|range| range.size >= 0) {
            None => Slot { source: Source::Absent, offset: 0 },
            Some(old) if appended.is_some() => Slot { source: Source::Carried, offset: old.offset },
            Some(_) => Slot { source: Source::Old, offset: 0 },
        };
        let slot_count = index.slot_count.try_into().unwrap_or(usize::MAX);
        let mut new = Self {
            index,
            old,
            kept: ByteRange { offset: start, size: appended.map_or(0, |old| old.size - start) },
            part_sizes: memory::reserve(check::entries(&[needed])?)?,
            slots: write::collect((0..slot_count).map(unchanged))?,
            size: 0,
        };
        for (number, size) in sizes.enumerate() {
            check::not_negative("a part's size", size.unwrap_or(0))?;
            let slot = Visit::new(plan, &shard.touched, number as i64).slot(index);
            let source = size.map_or(Source::Absent, |_| Source::Part(number as u32));
            new.slots[slot] = Slot { source, offset: 0 };
            new.part_sizes.push(size.unwrap_or(0));
        }
        if new.slots.iter().any(|slot| slot.source != Source::Absent) {
            new.lay_out()?;
        }
        Ok(new)
    }

    /// Gives each body its offset, and the shard its size.
    fn lay_out(&mut self) -> Result<()> {
        let (old, order) = (self.old, self.old_bodies_by_offset()?);
        for Cluster { slots, carrier } in clusters(&order, old) {
            slots.iter().for_each(|&slot| self.slots[slot].source = Source::Carried);
            let offset = old[carrier].offset - old[slots[0]].offset;
            self.slots[carrier] = Slot { source: Source::Old, offset };
        }
        let grown = |size: i64, more: i64| {
            check::fits("the new shard's size", i128::from(size) + i128::from(more))
        };
        let mut end = self.kept.end();
        for slot in 0..self.slots.len() {
            if let Slot { source: Source::Old | Source::Part(_), offset } = self.slots[slot] {
                self.slots[slot].offset = grown(end, offset)?;
                end = grown(self.slots[slot].offset, self.range(slot).map_or(0, |new| new.size))?;
            }
        }
        for Cluster { slots, carrier } in clusters(&order, old) {
            let shift = self.slots[carrier].offset - old[carrier].offset;
            slots.iter().for_each(|&slot| self.slots[slot].offset = old[slot].offset + shift);
        }
        self.size = grown(end, if self.index.at_start { 0 } else { self.index.size })?;
        Ok(())
    }

    /// The slots that have old bytes to move.
    fn old_bodies_by_offset(&self) -> Result<Vec<usize>> {
        let moves = |&slot: &usize| self.slots[slot].source == Source::Old;
        let slots = (0..self.old.len()).filter(moves).filter(|&slot| self.old[slot].size > 0);
        let mut order = memory::reserve(slots.clone().count())?;
        order.extend(slots);
        order.sort_unstable_by_key(|&slot| (self.old[slot].offset, slot));
        Ok(order)
    }

    /// Where a slot's bytes lie in the new shard.
    fn range(&self, slot: usize) -> Option<ByteRange> {
        let Slot { source, offset } = self.slots[slot];
        let size = match source {
            Source::Absent => return None,
            Source::Old | Source::Carried => self.old[slot].size,
            Source::Part(number) => self.part_sizes[number as usize],
        };
        Some(ByteRange { offset, size })
    }

    /// The pieces of the new shard, in order. There are none if it is left empty.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        let mut end = self.kept.end();
        let bodies = (0..self.slots.len()).filter_map(move |slot| {
            let source = self.slots[slot].source;
            let new = self.range(slot).filter(|new| new.size > 0 && source != Source::Carried)?;
            let size = new.end() - std::mem::replace(&mut end, new.end());
            Some(match source {
                Source::Part(number) => Segment::Part(number as usize),
                _ => Segment::Old(ByteRange { offset: self.old[slot].end() - size, size }),
            })
        });
        let index = |at_start| (self.index.at_start == at_start).then_some(Segment::Index);
        let kept = (self.kept.size > 0).then_some(Segment::Old(self.kept));
        let pieces = index(true).into_iter().chain(kept).chain(bodies).chain(index(false));
        let mut pieces = pieces.take_while(|_| self.size > 0).peekable();
        iter::from_fn(move || {
            let mut segment = pieces.next()?;
            while let (Segment::Old(range), Some(Segment::Old(next))) =
                (&mut segment, pieces.peek())
                && range.end() == next.offset
            {
                range.size += next.size;
                pieces.next();
            }
            Some(segment)
        })
    }

    /// Hands `write` the bytes of the new index, in order.
    pub fn encode_index(&self, write: impl FnMut(&[u8])) {
        self.index.encode(|slot| self.range(slot), write);
    }
}

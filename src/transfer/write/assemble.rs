//! Laying out a new shard from its old bytes and its changed parts. It costs the number of slots.

use super::Segment;
use super::node::Inside;
use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory::{self, write};
use crate::transfer::plan::Plan;
use crate::transfer::visit::{Room, Visit};
use crate::zarr::{ByteRange, ShardIndex};

#[derive(Debug)]
pub(super) struct OldShard {
    pub size: i64,
    pub slots: Vec<Option<ByteRange>>,
}

impl OldShard {
    pub fn read(index: &ShardIndex, bytes: &[u8], size: i64) -> Result<Self> {
        let bodies = index.bodies(Some(size))?;
        let slots = index.open(bytes)?;
        slots.check(&bodies)?;
        let slots = write::collect((0..index.slot_count as usize).map(|slot| slots.get(slot)))?;
        Ok(Self { size, slots })
    }
}

/// Where a slot's new bytes come from.
#[derive(Clone, Copy)]
enum Body {
    Old(ByteRange),
    Part { number: usize, size: i64 },
}

pub(crate) struct Assembled<'a> {
    /// There are none if the shard is left empty.
    pub segments: Vec<Segment>,
    index: &'a ShardIndex,
    slots: Vec<Option<ByteRange>>,
    size: i64,
}

impl<'a> Assembled<'a> {
    pub(super) fn new(
        plan: &Plan,
        shard: &'a Inside,
        sizes: impl ExactSizeIterator<Item = Option<i64>>,
    ) -> Result<Self> {
        let (bodies, index) = (bodies(plan, shard, sizes)?, &shard.index);
        let slots = memory::filled(bodies.len(), None)?;
        let mut new = Self { segments: Vec::new(), index, slots, size: 0 };
        if bodies.iter().all(Option::is_none) {
            return Ok(new);
        }
        if index.at_start {
            new.add(Segment::Index, index.size)?;
        }
        let kept = shard.old.as_ref().filter(|_| plan.append);
        if let Some(old) = kept {
            new.add_old(ByteRange { offset: new.size, size: old.size - new.size })?;
        }
        for (slot, body) in bodies.into_iter().enumerate() {
            new.slots[slot] = match body {
                None => None,
                Some(Body::Old(range)) if kept.is_some() => Some(range),
                Some(Body::Old(range)) => Some(new.add_old(range)?),
                Some(Body::Part { number, size }) => Some(new.add(Segment::Part(number), size)?),
            };
        }
        if !index.at_start {
            new.add(Segment::Index, index.size)?;
        }
        Ok(new)
    }

    fn add_old(&mut self, range: ByteRange) -> Result<ByteRange> {
        self.add(Segment::Old(range), range.size)
    }

    /// Returns where the segment lies in the new shard.
    fn add(&mut self, segment: Segment, size: i64) -> Result<ByteRange> {
        let offset = self.size;
        self.size = check::fits("the new shard's size", i128::from(offset) + i128::from(size))?;
        match (self.segments.last_mut(), segment) {
            _ if size == 0 => {}
            (Some(Segment::Old(last)), Segment::Old(next)) if last.end() == next.offset => {
                last.size += size;
            }
            _ => memory::push(&mut self.segments, segment)?,
        }
        Ok(ByteRange { offset, size })
    }

    /// Hands `write` the bytes of the new index, in order.
    pub fn encode_index(&self, write: impl FnMut(&[u8])) {
        self.index.encode(|slot| self.slots[slot], write);
    }
}

fn bodies(
    plan: &Plan,
    shard: &Inside,
    sizes: impl ExactSizeIterator<Item = Option<i64>>,
) -> Result<Vec<Option<Body>>> {
    let (found, needed) = (sizes.len(), shard.touched.count());
    if found as u64 != needed as u64 {
        return Err(error!(InvalidArgument, "the shard has {needed} changed parts, not {found}"));
    }
    let mut bodies = match &shard.old {
        Some(old) => write::collect(old.slots.iter().map(|slot| slot.map(Body::Old)))?,
        None => memory::filled(shard.index.slot_count.try_into().unwrap_or(usize::MAX), None)?,
    };
    let room = &mut Room::default();
    for (number, size) in sizes.enumerate() {
        check::not_negative("a part's size", size.unwrap_or(0))?;
        let slot = Visit::new(plan, &shard.touched, number as i64, room).slot(&shard.index);
        bodies[slot] = size.map(|size| Body::Part { number, size });
    }
    Ok(bodies)
}

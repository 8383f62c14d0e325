//! From the bytes of a shard, an index or an encoded chunk to what they lead to. No cell moves
//! here, so damage that is found leaves the request as it was.

use std::sync::Arc;

use super::fetches;
use super::jobs::{Job, Jobs, Scope, Task};
use crate::error::{Result, error};
use crate::kernel::memory;
use crate::transfer::plan::{TransferPlan, check_stored_size};
use crate::transfer::visit::Visit;
use crate::zarr::{ByteRange, ShardIndex};

pub(super) struct Unpacker<'a> {
    pub plan: &'a TransferPlan,
    /// What the step gave.
    pub bytes: &'a [u8],
    /// Gathers from those bytes, and fills.
    pub copies: &'a mut Jobs,
    /// Decodes of those bytes, and fetches.
    pub next: &'a mut Jobs,
    /// Shards inside those bytes, which wait here so that nesting costs no stack.
    pub shards: Vec<Job>,
}

/// The bytes of a range that lies within them.
#[inline(always)]
pub(super) fn part(bytes: &[u8], range: ByteRange) -> &[u8] {
    &bytes[range.offset as usize..][..range.size as usize]
}

impl Unpacker<'_> {
    /// `range` is where the job's bytes lie in the step's.
    pub fn unpack(&mut self, job: &Job, range: ByteRange) -> Result<()> {
        self.unpack_one(job, range)?;
        while let Some(shard) = self.shards.pop() {
            self.unpack_one(&shard, shard.range)?;
        }
        Ok(())
    }

    fn unpack_one(&mut self, job: &Job, range: ByteRange) -> Result<()> {
        match job.task {
            Task::Unpack if self.plan.layout.has_codecs(job.touched(self.plan).level) => {
                check_not_empty(range)?;
                self.next.push(Job { range, task: Task::Decode, ..job.clone() })
            }
            Task::Unpack | Task::Decode => self.decoded(&job.scope, &job.visit(self.plan), range),
            Task::Index(shard) => {
                let visit = job.visit(self.plan);
                self.for_each_inside(
                    &visit,
                    &visit.index()?,
                    range,
                    shard,
                    |this, scope, inner, at| {
                        check_not_empty(at)?;
                        fetches::add(scope, inner, at, this.next)
                    },
                )
            }
            Task::Gather { .. } | Task::Fill => Ok(()),
        }
    }

    fn decoded(&mut self, scope: &Scope, visit: &Visit, range: ByteRange) -> Result<()> {
        if !visit.is_shard() {
            check_stored_size("a chunk", range.size, visit.decoded_size())?;
            let gather = Task::Gather { from: 0, only: None };
            return self.copies.push(Job::new(scope, visit, range, gather));
        }
        let index = visit.index()?;
        let place = index.range_in(range.size)?;
        let place = ByteRange { offset: range.offset + place.offset, ..place };
        self.for_each_inside(visit, &index, place, Some(range), |this, scope, inner, at| {
            if inner.is_uncompressed_chunk() {
                return this.decoded(scope, inner, at);
            }
            if !inner.has_codecs() {
                return memory::push(&mut this.shards, Job::new(scope, inner, at, Task::Unpack));
            }
            check_not_empty(at)?;
            this.next.push(Job::new(scope, inner, at, Task::Decode))
        })
    }

    /// Reads the index at `place`, fills for the touched chunks that it lacks, and hands `stored`
    /// each other one. Its range counts from where the range of the `shard` does.
    fn for_each_inside(
        &mut self,
        visit: &Visit,
        index: &ShardIndex,
        place: ByteRange,
        shard: Option<ByteRange>,
        stored: fn(&mut Self, &Scope, &Visit, ByteRange) -> Result<()>,
    ) -> Result<()> {
        let slots = index.open(part(self.bytes, place))?;
        let bodies = index.bodies(shard.map(|shard| shard.size))?;
        let inside = Arc::new(visit.inside(visit.level() + 1)?);
        let (scope, base) = (Some(inside.clone()), shard.map_or(0, |shard| shard.offset));
        for number in 0..inside.count() {
            let inner = Visit::new(self.plan, &inside, number);
            match slots.checked(inner.slot(index), &bodies)? {
                Some(at) => {
                    stored(self, &scope, &inner, ByteRange { offset: base + at.offset, ..at })?
                }
                None => {
                    let nothing = ByteRange { offset: 0, size: 0 };
                    self.copies.push(Job::new(&scope, &inner, nothing, Task::Fill))?
                }
            }
        }
        Ok(())
    }
}

fn check_not_empty(range: ByteRange) -> Result<()> {
    if range.size == 0 {
        Err(error!(Parse, "a chunk is truncated: it has no bytes"))
    } else {
        Ok(())
    }
}

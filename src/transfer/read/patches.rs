//! A small read of a plain array, worked out when it is created.
//!
//! The general way finds a step's chunk and cells anew in each call, at any level and for any
//! selection. For a few cells that costs many times the copy. So where each step is one fetch and
//! the targets are boxes in a few chunks each, their patches are listed, and a step is a lookup.

use std::ops::Range;

use smallvec::SmallVec;

use super::cutting::PatchCutter;
use super::exchange::{Asked, Given, StepKind, receive};
use super::fetches::is_one_window;
use super::jobs::WHOLE_OBJECT;
use crate::copy::{Patch, PerAxis};
use crate::error::Result;
use crate::kernel::memory::write;
use crate::kernel::sort::radix::{Keyed, sort_into_groups};
use crate::transfer::plan::{ObjectKey, Plan};
use crate::transfer::{Destination, Target};
use crate::zarr::ByteRange;

#[derive(Clone, Copy, Debug)]
pub(super) struct NumberedPatch {
    /// Among all the array's, in C order.
    pub chunk: i64,
    pub patch: Patch,
}

pub(super) type PatchList = SmallVec<[NumberedPatch; 1]>;

/// It is empty for a read that goes the general way.
#[derive(Debug, Default)]
pub(super) struct Patches {
    list: PatchList,
    /// Unless each patch is in a later chunk than the one before: their places in the list, by chunk.
    sorted: Vec<Keyed>,
    /// Where each chunk's places start, and then their end.
    starts: Vec<u32>,
    step_count: i64,
}

impl Patches {
    /// Lists the patches of the targets if they suit that, and then gives the request's size.
    #[inline(always)]
    pub fn list<'a>(
        &mut self,
        plan: &Plan,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<Option<usize>> {
        let Some(mut cutter) = PatchCutter::new(plan, targets.len(), &mut self.list) else {
            return Ok(None);
        };
        let size = cutter.add_all(targets);
        if let Some(error) = cutter.out_of_memory {
            return Err(error);
        }
        if size.is_some() && self.make_steps(plan)? {
            return Ok(size);
        }
        *self = Self::default();
        Ok(None)
    }

    /// Says whether there are steps, and each is one fetch.
    #[inline(always)]
    fn make_steps(&mut self, plan: &Plan) -> Result<bool> {
        self.step_count = self.list.len() as i64;
        if !(1..=u32::MAX.into()).contains(&self.step_count) {
            return Ok(false);
        }
        if !self.list.is_sorted_by(|a, b| a.chunk < b.chunk) {
            self.sort()?;
        }
        Ok(is_one_window(plan, 0..plan.largest_chunk)
            || (0..self.step_count).all(|step| is_one_window(plan, self.window(step))))
    }

    fn sort(&mut self) -> Result<()> {
        let place = |(place, patch): (usize, &NumberedPatch)| (patch.chunk, place as u64);
        self.sorted = write::collect(self.list.iter().enumerate().map(place))?;
        self.starts = sort_into_groups(&mut self.sorted)?;
        self.step_count = self.starts.len() as i64 - 1;
        Ok(())
    }

    #[inline(always)]
    pub fn step_count(&self) -> i64 {
        self.step_count
    }

    /// A step's first patch, and the places of the others.
    #[inline(always)]
    fn of(&self, step: i64) -> (&NumberedPatch, &[Keyed]) {
        let step = step as usize;
        if self.starts.is_empty() {
            return (&self.list[step], &[]);
        }
        let (start, end) = (self.starts[step] as usize, self.starts[step + 1] as usize);
        (&self.list[self.sorted[start].1 as usize], &self.sorted[start + 1..end])
    }

    #[inline(always)]
    fn at(&self, places: &[Keyed]) -> impl Iterator<Item = &Patch> {
        let list = self.list.as_slice();
        places.iter().map(move |&(_, place)| &list[place as usize].patch)
    }

    /// From the first byte that a step wants of its chunk to the last.
    #[inline(always)]
    fn window(&self, step: i64) -> Range<i64> {
        let (first, others) = self.of(step);
        let widen = |a: Range<i64>, b: Range<i64>| a.start.min(b.start)..a.end.max(b.end);
        self.at(others).map(Patch::chunk_bytes).fold(first.patch.chunk_bytes(), widen)
    }

    #[inline(always)]
    fn direct_offset(&self, step: i64) -> Option<usize> {
        let (first, others) = self.of(step);
        first.patch.direct_offset().filter(|_| others.is_empty())
    }

    #[inline(always)]
    pub fn with_key<T>(&self, plan: &Plan, step: i64, take: impl FnOnce(ObjectKey) -> T) -> T {
        let (mut rest, mut numbers) = (self.of(step).0.chunk, PerAxis::new());
        for axis in plan.layout.plain_axes().unwrap_or_default() {
            let number;
            (number, rest) = axis.chunk_stride.divide(rest);
            numbers.push(number);
        }
        take(plan.layout.key_of(numbers.iter().copied()))
    }

    #[inline(always)]
    pub fn ask(&self, plan: &Plan, step: i64) -> Asked {
        let window = self.window(step);
        let size = window.end - window.start;
        let part = ByteRange { offset: window.start, size };
        Asked {
            kind: StepKind::Fetch,
            level: 0,
            range: if size == plan.largest_chunk { WHOLE_OBJECT } else { part },
            result_size: Some(size),
            direct_offset: self.direct_offset(step),
        }
    }

    #[inline(always)]
    pub fn take(&self, plan: &Plan, step: i64, given: Given, request: Destination) -> Result<()> {
        let ((first, others), window) = (self.of(step), self.window(step));
        let mut patches = std::iter::once(&first.patch).chain(self.at(others));
        if let Given::Absent = given {
            return patches.try_for_each(|patch| request.fill_patch(patch, plan));
        }
        let (size, direct) = (Some(window.end - window.start), || Ok(self.direct_offset(step)));
        match receive(plan, StepKind::Fetch, size, direct, given, request)? {
            Some(bytes) => request.gather_patches(patches, plan.bytes(), bytes, window.start),
            None => Ok(()),
        }
    }
}

//! The loops that visit one row's cells.
//!
//! The row is the product of its loops, and each keeps its duplicates in request order. So however
//! the loops are nested, the last visit to a chunk cell is by the last request cell in C order.

use super::PerAxis;
use crate::kernel::walk::Walk;
use crate::partition::Entries;
use crate::transform::AxisSet;

/// Byte offsets in the chunk and in the request.
pub(super) type Offsets = (i64, i64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    ToRequest,
    ToChunk,
}

impl Direction {
    /// (source, target) from (chunk, request).
    #[inline(always)]
    pub fn orient<T>(self, (chunk, request): (T, T)) -> (T, T) {
        if self == Self::ToRequest { (chunk, request) } else { (request, chunk) }
    }
}

/// The entries of one row of an index table.
#[derive(Clone, Copy)]
pub(super) struct List<'a> {
    pub entries: &'a Entries,
    pub first: usize,
    pub axes: AxisSet,
    pub walk: &'a Walk,
}

#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    pub count: i64,
    /// For a list, its smallest strides, which serve only to order the loops.
    pub steps: Offsets,
    pub list: Option<List<'a>>,
}

impl Loop<'_> {
    #[inline(always)]
    pub fn even(count: i64, chunk: i64, request: i64) -> Self {
        Self { count, steps: (chunk, request), list: None }
    }

    /// The one loop that does the work of this and the one inside it, if there is one.
    #[inline(always)]
    fn merged(&self, inner: &Self) -> Option<Self> {
        let continues = self.steps.0 == inner.steps.0.checked_mul(inner.count)?
            && self.steps.1 == inner.steps.1.checked_mul(inner.count)?
            && self.list.is_none()
            && inner.list.is_none();
        continues.then_some(Self { count: self.count.checked_mul(inner.count)?, ..*inner })
    }
}

#[derive(Default)]
pub(super) struct Nest<'a> {
    /// The offsets of the first cell, before any list adds its own.
    pub start: Offsets,
    /// Each has a count above 1. Once arranged, the innermost is last.
    pub loops: PerAxis<Loop<'a>>,
    pub chunk_strides: &'a [i64],
}

impl<'a> Nest<'a> {
    #[inline(always)]
    pub fn shift(&mut self, by: Offsets) {
        self.start = sum(self.start, by);
    }

    #[inline(always)]
    pub fn add(&mut self, inner: Loop<'a>) {
        self.loops.push(inner);
    }

    pub fn add_list(&mut self, list: List<'a>, count: usize, chunk_strides: &'a [i64]) {
        self.chunk_strides = chunk_strides;
        let strides = list.axes.iter().map(|axis| chunk_strides[axis].saturating_abs());
        let steps = (strides.min().unwrap_or(0), list.walk.line_stride());
        let listed = Loop { count: count as i64, steps, list: Some(list) };
        if count == 1 { self.shift(self.offsets(&listed, 0)) } else { self.add(listed) }
    }

    /// What pass `i` of a loop adds to the offsets.
    #[inline]
    pub fn offsets(&self, of: &Loop, i: i64) -> Offsets {
        let Some(list) = of.list else { return (i * of.steps.0, i * of.steps.1) };
        let entry = list.first + i as usize;
        let terms = list.axes.iter().enumerate();
        let chunk = terms.map(|(lane, a)| list.entries.local(entry, lane) * self.chunk_strides[a]);
        (chunk.sum(), list.walk.offset(list.entries.position(entry) as usize))
    }

    /// Leaves out all but the last pass of each loop that would write one chunk cell many times.
    pub fn skip_overwritten(&mut self) {
        let Self { start, loops, .. } = self;
        loops.retain(|each| {
            let overwrites = each.list.is_none() && each.steps.0 == 0;
            start.1 += if overwrites { (each.count - 1) * each.steps.1 } else { 0 };
            !overwrites
        });
    }

    /// Orders the loops to walk the target forwards, and merges those that continue each other.
    #[inline(always)]
    pub fn arrange(&mut self, direction: Direction) {
        let target = |each: &Loop| direction.orient(each.steps).1;
        let loops = self.loops.as_mut_slice();
        for next in 0..loops.len() {
            let Loop { count, steps: (chunk, request), list } = loops[next];
            if list.is_none() && target(&loops[next]) < 0 {
                self.start = sum(self.start, ((count - 1) * chunk, (count - 1) * request));
                loops[next].steps = (-chunk, -request);
            }
            let mut place = next;
            while place > 0 && target(&loops[place - 1]).abs() < target(&loops[place]).abs() {
                loops.swap(place - 1, place);
                place -= 1;
            }
        }
        let mut kept = 0;
        for next in 1..loops.len() {
            match loops[kept].merged(&loops[next]) {
                Some(merged) => loops[kept] = merged,
                None => {
                    kept += 1;
                    if kept < next {
                        loops[kept] = loops[next];
                    }
                }
            }
        }
        self.loops.truncate(kept + 1);
    }

    /// Removes the innermost loop if it has these steps, and returns its count, or else 1.
    #[inline(always)]
    pub fn fold(&mut self, steps: Offsets) -> i64 {
        match self.loops.last() {
            Some(&Loop { count, steps: found, list: None }) if found == steps => {
                self.loops.pop();
                count
            }
            _ => 1,
        }
    }
}

#[inline(always)]
pub(super) fn sum(a: Offsets, b: Offsets) -> Offsets {
    (a.0 + b.0, a.1 + b.1)
}

//! The loops that visit one row's cells.
//!
//! The row is the product of its loops, and each keeps its duplicates in request order. So however
//! the loops are nested, the last visit to a chunk cell is by the last request cell in C order.

use smallvec::SmallVec;

use super::PerAxis;
use crate::kernel::cpu::vectorized;
use crate::kernel::plane::{Plane, Steps};
use crate::kernel::walk::Walk;
use crate::kernel::{BLOCK, blocks};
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
    chunk_strides: &'a [i64],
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

    /// Hands `visit` each plane of the arranged loops with its (source, target) offsets.
    #[inline(always)]
    pub fn for_each_plane(
        &mut self,
        direction: Direction,
        (width, period): (usize, usize),
        mut visit: impl FnMut((i64, i64), &Plane),
    ) {
        let items = self.loops.pop();
        let transposed = items.is_some_and(|items| self.face_source(&items, direction));
        let lines = self.loops.pop();
        let (nest, outer) = (&*self, self.loops.as_slice());
        let start = direction.orient(nest.start);
        nest.for_each_steps(items, direction, |items| {
            nest.for_each_steps(lines, direction, |lines| {
                let plane = Plane { lines, items, width, period };
                if outer.is_empty() {
                    visit(start, &plane);
                } else if transposed || lines.count() > BLOCK / 4 {
                    nest.walk(outer, nest.start, &mut |at| visit(direction.orient(at), &plane));
                } else {
                    nest.join_planes(direction, &plane, &mut |plane| visit((0, 0), plane));
                }
            });
        });
    }

    /// Lists the lines of many small planes as one, so that the kernel can prefetch across them.
    fn join_planes(&self, direction: Direction, plane: &Plane, visit: &mut dyn FnMut(&Plane)) {
        let (mut sources, mut targets, mut count) = ([0; BLOCK], [0; BLOCK], 0);
        let mut flush = |source: &[i64], target: &[i64]| {
            visit(&Plane { lines: Steps::Listed { source, target }, ..*plane });
        };
        let lines = plane.lines;
        self.walk(&self.loops, self.start, &mut |at| {
            if count + lines.count() > BLOCK {
                flush(&sources[..count], &targets[..count]);
                count = 0;
            }
            let at = direction.orient(at);
            let places = sources[count..].iter_mut().zip(&mut targets[count..]);
            for (i, (source, target)) in (0..lines.count()).zip(places) {
                (*source, *target) = sum(at, lines.get(i));
            }
            count += lines.count();
        });
        flush(&sources[..count], &targets[..count]);
    }

    /// If some loop is denser in the source than `items` is, makes the densest the innermost of the
    /// rest, so that a transposed copy uses whole cache lines on both sides. Says whether one was.
    #[inline(always)]
    fn face_source(&mut self, items: &Loop, direction: Direction) -> bool {
        let source = |each: &Loop| direction.orient(each.steps).0.abs();
        let (mut densest, mut least) = (None, source(items));
        for (i, each) in self.loops.iter().enumerate() {
            if (1..least).contains(&source(each)) {
                (densest, least) = (Some(i), source(each));
            }
        }
        densest.inspect(|&i| self.loops[i..].rotate_left(1)).is_some()
    }

    /// Hands `visit` a loop as kernel steps: whole, or a list a block at a time.
    #[inline(always)]
    fn for_each_steps(&self, of: Option<Loop>, direction: Direction, mut visit: impl FnMut(Steps)) {
        let Some(Loop { count, steps, list }) = of else { return visit(Steps::ONCE) };
        let Some(list) = list else {
            let (source, target) = direction.orient(steps);
            return visit(Steps::Even { count: count as usize, source, target });
        };
        let (mut chunk, mut request) = (Block::new(), Block::new());
        for block in blocks(count as usize) {
            self.decode(list, block, &mut chunk, &mut request);
            let (source, target) = direction.orient((&chunk[..], &request[..]));
            visit(Steps::Listed { source, target });
        }
    }

    fn decode(
        &self,
        list: List,
        block: std::ops::Range<usize>,
        chunk: &mut Block,
        request: &mut Block,
    ) {
        let first = list.first + block.start;
        chunk.resize(block.len(), 0);
        request.resize(block.len(), 0);
        let (chunk, request) = (&mut chunk[..], &mut request[..]);
        vectorized(
            #[inline(always)]
            || {
                chunk.fill(0);
                for (lane, axis) in list.axes.iter().enumerate() {
                    let stride = self.chunk_strides[axis];
                    let add = |offset: &mut i64, local: i64| *offset += local * stride;
                    list.entries.read_locals(lane, first, chunk.iter_mut(), add);
                }
                list.entries.read_positions(first, request);
                let positions = request.iter_mut();
                match list.walk.single_stride() {
                    Some(stride) => positions.for_each(|position| *position *= stride),
                    None => positions.for_each(|p| *p = list.walk.offset(*p as usize)),
                }
            },
        );
    }

    fn walk(&self, loops: &[Loop], at: Offsets, visit: &mut impl FnMut(Offsets)) {
        let Some((outermost, rest)) = loops.split_first() else { return visit(at) };
        for i in 0..outermost.count {
            self.walk(rest, sum(at, self.offsets(outermost, i)), visit);
        }
    }
}

type Block = SmallVec<[i64; BLOCK]>;

#[inline(always)]
pub(super) fn sum(a: Offsets, b: Offsets) -> Offsets {
    (a.0 + b.0, a.1 + b.1)
}

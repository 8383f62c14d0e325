//! From a nest of loops to the planes that the kernels copy.

use smallvec::SmallVec;

use super::nest::{Direction, List, Loop, Nest, Offsets, sum};
use crate::kernel::cpu::vectorized;
use crate::kernel::plane::{Plane, Steps};
use crate::kernel::{BLOCK, blocks};

/// Planes of up to this many lines are joined.
const FEW_LINES: usize = BLOCK / 4;

impl Nest<'_> {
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
                } else if transposed || lines.count() > FEW_LINES {
                    nest.walk(outer, nest.start, &mut |at| visit(direction.orient(at), &plane));
                } else {
                    nest.join_planes(direction, &plane, &mut |plane| visit((0, 0), plane));
                }
            });
        });
    }

    /// What [`Self::for_each_plane`] would visit, if that is one plane of even steps.
    pub fn as_plane(
        &self,
        direction: Direction,
        (width, period): (usize, usize),
    ) -> Option<((i64, i64), Plane<'static>)> {
        let mut steps = self.loops.iter().rev().map(|each| even_steps(each, direction));
        let [items, lines] = [(); 2].map(|()| steps.next().unwrap_or(Steps::ONCE));
        let is_plane = self.loops.len() <= 2 && self.loops.iter().all(|each| each.list.is_none());
        is_plane.then(|| (direction.orient(self.start), Plane { lines, items, width, period }))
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
        let Some(of) = of else { return visit(Steps::ONCE) };
        let Some(list) = of.list else { return visit(even_steps(&of, direction)) };
        let (mut chunk, mut request) = (Block::new(), Block::new());
        for block in blocks(of.count as usize) {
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

#[inline(always)]
fn even_steps(of: &Loop, direction: Direction) -> Steps<'static> {
    let (source, target) = direction.orient(of.steps);
    Steps::Even { count: of.count as usize, source, target }
}

type Block = SmallVec<[i64; BLOCK]>;

//! Which bytes a nest touches.

use std::ops::{ControlFlow, Range};

use super::Buffer;
use super::nest::{Loop, Nest, Offsets, Operation};
use crate::error::{Error, Result, error};
use crate::kernel::arch::vectorized;
use crate::partition::{Part, Spacing};

/// The lowest and the highest offsets of a cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach {
    pub low: Offsets,
    pub high: Offsets,
}

/// The bytes `first + i * step .. + length` of a chunk, for each `i` below `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extents {
    pub first: i64,
    /// Not negative, and 0 for a single one.
    pub step: i64,
    pub count: i64,
    pub length: i64,
}

impl Reach {
    #[inline(always)]
    pub fn at(cell: Offsets) -> Self {
        Self { low: cell, high: cell }
    }

    /// With cells up to `far` away from each of its own.
    #[inline(always)]
    pub fn stretched(self, far: Offsets) -> Self {
        let part = |pick: fn(i64, i64) -> i64| Offsets {
            chunk: pick(far.chunk, 0),
            request: pick(far.request, 0),
        };
        Self { low: self.low + part(i64::min), high: self.high + part(i64::max) }
    }

    /// With `more` passes, or fewer, of one of the loops that stretched it.
    #[inline(always)]
    pub fn lengthened(self, step: Offsets, more: i64) -> Self {
        let Self { low, high } = Self::default().stretched(step);
        Self { low: self.low + low * more, high: self.high + high * more }
    }

    #[inline(always)]
    fn fits(self, op: Operation, item_size: i64, source: Buffer, target: Buffer) -> bool {
        let (low, high) = (op.orient(self.low), op.orient(self.high));
        low.source >= 0
            && low.target >= 0
            && high.source <= source.size as i64 - item_size
            && high.target <= target.size as i64 - item_size
    }

    /// Checks that every cell lies in both buffers, so that a planner's mistake cannot become a wild
    /// write.
    #[inline(always)]
    pub fn check(
        self,
        op: Operation,
        item_size: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        if self.fits(op, item_size, source, target) {
            Ok(())
        } else {
            Err(outside(op, self, source, target))
        }
    }

    fn union(self, other: Self) -> Self {
        let each = |a: Offsets, b: Offsets, pick: fn(i64, i64) -> i64| Offsets {
            chunk: pick(a.chunk, b.chunk),
            request: pick(a.request, b.request),
        };
        Self {
            low: each(self.low, other.low, i64::min),
            high: each(self.high, other.high, i64::max),
        }
    }
}

impl Nest<'_> {
    /// A list's is `exact`, or else follows from its chunk and its request axes alone.
    #[inline(always)]
    fn reach<'l>(&self, loops: impl Iterator<Item = &'l Loop<'l>>, exact: bool) -> Reach {
        let mut reach = Reach::at(self.start);
        for each in loops {
            reach = match each.list {
                None => reach.stretched(each.step * (each.count - 1)),
                Some(_) => {
                    let own =
                        if exact { self.reach_of_cells(each) } else { self.reach_of_axes(each) };
                    Reach { low: reach.low + own.low, high: reach.high + own.high }
                }
            };
        }
        reach
    }

    fn reach_of_axes(&self, list: &Loop) -> Reach {
        let mut reach = Reach::default();
        if let Some(part) = list.list {
            part.for_each_chunk(|axis, chunk| {
                let chunk = (chunk.data_size - 1) * self.chunk_strides[axis];
                reach = reach.stretched(Offsets { chunk, request: 0 });
            });
            for (axis, extent) in part.request_axes() {
                let request = (extent - 1) * self.request_strides[axis];
                reach = reach.stretched(Offsets { chunk: 0, request });
            }
        }
        reach
    }

    fn reach_of_cells(&self, list: &Loop) -> Reach {
        let mut all = None;
        let _ = self.for_each_passes(list, 0, &mut |passes| {
            let own = Reach::at(passes.start).stretched(passes.step * (passes.count - 1));
            all = Some(own.union(all.unwrap_or(own)));
            ControlFlow::Continue(())
        });
        all.unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn loose_reach(&self) -> Reach {
        self.reach(self.loops.iter(), false)
    }

    /// [`Reach::check`], given the loose reach. Only a debug build looks at a list's own cells,
    /// unless that is too wide.
    #[inline(always)]
    pub(super) fn check_reach(
        &self,
        loose: Reach,
        op: Operation,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        let fits = |reach: Reach| reach.fits(op, self.item_size, source, target);
        if !cfg!(debug_assertions) && (fits(loose) || fits(self.reach_in_chunk())) {
            return Ok(());
        }
        self.exact_total().check(op, self.item_size, source, target)
    }

    #[inline(never)]
    fn exact_total(&self) -> Reach {
        self.reach(self.loops.iter(), true)
    }

    /// Exact in the chunk and loose in the request, which costs a list far less.
    #[inline(never)]
    fn reach_in_chunk(&self) -> Reach {
        let mut reach = Reach::at(self.start);
        for each in &self.loops {
            let Some(part) = each.list else {
                reach = reach.stretched(each.step * (each.count - 1));
                continue;
            };
            let mut own = self.reach_of_axes(each);
            (own.low.chunk, own.high.chunk) = sum_range(part, self.chunk_strides);
            reach = Reach { low: reach.low + own.low, high: reach.high + own.high };
        }
        reach
    }

    /// From the first wanted byte of the chunk to the last.
    pub fn chunk_bytes(&self) -> Range<i64> {
        let reach = self.reach_in_chunk();
        reach.low.chunk..reach.high.chunk + self.item_size
    }

    /// Hands `visit` extents that cover the wanted bytes of the chunk: one for each pass of the loop
    /// along a storage axis. They come in any order, and may overlap.
    pub fn for_each_extent(&self, axis: usize, mut visit: impl FnMut(Extents)) {
        let rest = self.reach(self.loops.iter().filter(|each| !each.axes.contains(axis)), true);
        let length = rest.high.chunk - rest.low.chunk + self.item_size;
        let once = Loop::even(1, Offsets::default());
        let along = self.loops.iter().find(|each| each.axes.contains(axis)).unwrap_or(&once);
        let _ = self.for_each_passes(along, 0, &mut |passes| {
            let far = passes.step.chunk * (passes.count - 1);
            let first = rest.low.chunk + passes.start.chunk + far.min(0);
            let (step, count) =
                if far == 0 { (0, 1) } else { (passes.step.chunk.abs(), passes.count) };
            visit(Extents { first, step, count, length });
            ControlFlow::Continue(())
        });
    }
}

/// The lowest and the highest of a part's sums.
fn sum_range(part: Part, weights: &[i64]) -> (i64, i64) {
    if let Some(range) = part.rising_sums(weights) {
        return range;
    }
    let (mut low, mut high) = (i64::MAX, i64::MIN);
    let mut add = |a: i64, b: i64| (low, high) = (low.min(a.min(b)), high.max(a.max(b)));
    match part.spacing(weights) {
        Spacing::Listed => part.for_each_block(weights, &mut |sums, _| {
            let widen = |(low, high): (i64, i64), &sum: &i64| (low.min(sum), high.max(sum));
            let (low, high) = vectorized(
                #[inline(always)]
                || sums.iter().fold((i64::MAX, i64::MIN), widen),
            );
            if low <= high {
                add(low, high);
            }
        }),
        Spacing::Words { step } => part.for_each_words(weights, &mut |words| {
            for word in words {
                let sum = |bit: u32| word.sum + i64::from(bit) * step;
                add(sum(word.bits.trailing_zeros()), sum(word.bits.ilog2()));
            }
        }),
        Spacing::Spans { .. } => {
            let _ = part.for_each_span(weights, 0, |span| {
                add(span.sum, span.sum + (span.count - 1) * span.step);
                ControlFlow::Continue(())
            });
        }
    }
    (low, high)
}

#[cold]
fn outside(op: Operation, reach: Reach, source: Buffer, target: Buffer) -> Error {
    let (low, high) = (op.orient(reach.low), op.orient(reach.high));
    error!(
        Internal,
        "a copy would leave its buffers: it has items from {} to {} in a source of {} bytes, and from {} to {} in a target of {}",
        low.source,
        high.source,
        source.size,
        low.target,
        high.target,
        target.size
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::copy::Bytes;
    use crate::partition::Progression;

    #[test]
    fn cells_outside_either_buffer_are_an_error_and_nothing_moves() {
        let copy = |op, first_cell, stride, first_position, count| {
            let mut nest = Nest::new(2, &[2], &[2], Offsets::default());
            nest.add_progression(
                0,
                Some(0),
                Progression { first_cell, stride, first_position, count },
            );
            let (source, mut target) = ([1; 24], [0; 24]);
            let buffers = (Buffer::source(&source[8..16]), Buffer::target(&mut target[8..16]));
            // SAFETY: both buffers are borrowed.
            let result = unsafe { nest.copy(op, Bytes::Plain, buffers.0, buffers.1) };
            assert_eq!(target.iter().sum::<u8>(), if result.is_ok() { 2 * count as u8 } else { 0 });
            result
        };
        for op in [Operation::Gather, Operation::Scatter] {
            assert_eq!((copy(op, 0, 1, 0, 4), copy(op, 3, -1, 0, 4)), (Ok(()), Ok(())));
            for (cell, stride, position, count) in [
                (0, 1, 0, 5),
                (1, 1, 0, 4),
                (0, 1, 1, 4),
                (2, -1, 0, 4),
                (0, 1, -1, 2),
                (4, 1, 0, 1),
            ] {
                let result = copy(op, cell, stride, position, count);
                assert!(matches!(result, Err(Error::Internal { .. })), "{result:?}");
            }
        }
    }
}

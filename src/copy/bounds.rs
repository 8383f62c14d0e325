//! The check that keeps a wrong table from becoming a stray read or write.
//!
//! A kernel needs a [`Cursor`], and a nest gets one only from [`Bounds::admit`]. That is given the very
//! offsets that the kernel will use, as they were decoded, and trusts nothing that a table says of them.

use super::Buffer;
use crate::error::{Error, Result, error};
use crate::kernel::arch::vectorized;
use crate::kernel::copy::{ByteSpan, Cursor, Even, Item, Masked, Planes, Shift, Stepping};

/// The lowest and the highest of some offsets, on each side of a copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    low: Shift,
    high: Shift,
}

impl Reach {
    pub const EMPTY: Self = Self { low: Shift::both(i64::MAX), high: Shift::both(i64::MIN) };

    /// Widens the reach to take in the offsets from `a` to `b`, in either order.
    #[inline(always)]
    fn with(self, a: Shift, b: Shift) -> Self {
        let each = |own: Shift, pick: fn(i64, i64) -> i64| Shift {
            source: pick(own.source, pick(a.source, b.source)),
            target: pick(own.target, pick(a.target, b.target)),
        };
        Self { low: each(self.low, i64::min), high: each(self.high, i64::max) }
    }

    /// The reach of its offsets and the other's together.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        self.with(other.low, other.high)
    }

    /// The reach of each of its offsets plus each of the other's, as of one loop inside another.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    #[inline(always)]
    pub fn of_item(item: Item) -> Self {
        let high = Shift { source: item.period as i64 - 1, target: item.width as i64 - 1 };
        Self { low: Shift::NONE, high }
    }

    #[inline(always)]
    pub fn of_even(Even { count, step }: Even) -> Self {
        Self::EMPTY.with(Shift::NONE, step * (count as i64 - 1))
    }

    #[inline(always)]
    pub fn of_planes(&Planes { planes, lines, items, item }: &Planes) -> Self {
        let line = Self::of_item(item).plus(Self::of_loop(items));
        line.plus(Self::of_loop(lines)).plus(Self::of_even(planes))
    }

    #[inline(always)]
    pub fn of_loop(offsets: Stepping) -> Self {
        match offsets {
            Stepping::Even(even) => Self::of_even(even),
            Stepping::Listed { source, target } => vectorized(
                #[inline(always)]
                || {
                    let each = source
                        .iter()
                        .zip(target)
                        .map(|(&source, &target)| Shift { source, target });
                    each.fold(Self::EMPTY, |reach, offset| reach.with(offset, offset))
                },
            ),
        }
    }

    #[inline]
    pub fn of_spans(spans: &[ByteSpan]) -> Self {
        let last = |span: &ByteSpan| span.start + Shift::both(span.length as i64 - 1);
        let widen = |Self { low, high }, span: &ByteSpan| Self {
            low: Shift {
                source: low.source.min(span.start.source),
                target: low.target.min(span.start.target),
            },
            high: Shift {
                source: high.source.max(last(span).source),
                target: high.target.max(last(span).target),
            },
        };
        spans.iter().fold(Self::EMPTY, widen)
    }

    /// The reach of the items of one line.
    pub fn of_words(masked: &Masked) -> Self {
        let firsts = vectorized(
            #[inline(always)]
            || {
                let mut reach = Self::EMPTY;
                for word in masked.words {
                    let first = masked.item_at(word.bits.trailing_zeros() as usize, 0);
                    let count = word.bits.count_ones() as usize;
                    let last = masked.item_at(word.bits.ilog2() as usize, count - 1);
                    reach = reach.with(word.start + first, word.start + last);
                }
                reach
            },
        );
        firsts.plus(Self::of_item(masked.item))
    }
}

/// The two buffers of a copy.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub source: Buffer,
    pub target: Buffer,
}

impl Bounds {
    /// The cursor at `start`, if the bytes that are reached from there lie in both buffers.
    #[inline(always)]
    pub fn admit(self, start: Shift, reach: Reach) -> Result<Cursor> {
        let (low, high) = (start + reach.low, start + reach.high);
        // As unsigned numbers, offsets that are negative or have wrapped around are too large.
        let fits = |low: i64, high: i64, buffer: Buffer| {
            low as u64 <= high as u64 && (high as u64) < buffer.size as u64
        };
        if fits(low.source, high.source, self.source) && fits(low.target, high.target, self.target)
        {
            return Ok(Cursor { source: self.source.start, target: self.target.start } + start);
        }
        Err(outside(low, high, self.source.size, self.target.size))
    }
}

#[cold]
fn outside(low: Shift, high: Shift, source_size: usize, target_size: usize) -> Error {
    let (source, target) = (low.source..=high.source, low.target..=high.target);
    error!(
        Internal,
        "a copy would leave its buffers: it has the bytes {source:?} of a source of {source_size}, and {target:?} of a target of {target_size}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::copy::{Bytes, Nest, Offsets, Operation};
    use crate::{Grid, Mode, Partition, Selector, Transform};

    /// A row is copied with buffers that are one byte too short for it, at either end of either.
    #[test]
    fn cells_outside_either_buffer_are_an_error_for_every_form_of_table() {
        let whole = Transform::from_shape(&[3, 400]).unwrap();
        let text = |key| whole.select_text(key, Mode::OUTER).unwrap();
        let inner = |key| whole.select(&[Selector::ellipsis(), key], Mode::NUMPY).unwrap();
        let list = Vec::from_iter((0..1000).map(|i| i * 7 % 400));
        let mask = Vec::from_iter((0..400).map(|i| i % 3 == 0));
        let views = [
            text(":"),
            text("::2, ::-3"),
            text("[2, 0, 1]"),
            inner(Selector::array(&list)),
            inner(Selector::array(&mask)),
            inner(Selector::ranges(ndarray::aview2(&[[390, 400], [0, 30]]))),
        ];
        let grid = Grid::regular(&[3, 400], &[3, 400]).unwrap();
        for (view, case) in views.iter().flat_map(|view| (0..10).map(move |case| (view, case))) {
            let (partition, line) =
                (Partition::new(view, &grid).unwrap(), view.domain().shape()[1]);
            let (mut start, mut sizes) = ([0; 2], [2400, 2 * view.domain().shape()[0] * line]);
            match case / 2 {
                side @ 0..2 => start[side] = -1,
                side @ 2..4 => sizes[side - 2] -= 1,
                _ => {}
            }
            let (strides, start) = ([2 * line, 2], Offsets { chunk: start[0], request: start[1] });
            let mut nest = Nest::new(2, &[800, 2], &strides, start);
            nest.add_row(partition.row(0).unwrap());
            let op = [Operation::Gather, Operation::Scatter][case % 2];
            let (from, to) = (sizes[case % 2] as usize, sizes[1 - case % 2] as usize);
            let (source, mut target) = (vec![1; from + 2], vec![0; to + 2]);
            let buffers = (Buffer::source(&source[1..=from]), Buffer::target(&mut target[1..=to]));
            // SAFETY: both buffers are borrowed.
            let result = unsafe { nest.copy(op, Bytes::Plain, buffers.0, buffers.1) };
            assert_eq!(matches!(result, Err(Error::Internal { .. })), case < 8, "{view} {case}");
            assert_eq!([target[0], target[to + 1]], [0, 0], "{view} {case}");
        }
    }
}

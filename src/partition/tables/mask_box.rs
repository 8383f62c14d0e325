//! Walking a box of a mask, a line of adjacent bits at a time.
//!
//! The box `[2:4, 8:16]` of a mask of 10 x 100 is two lines of 8 bits, which start at the bits 208 and 308.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use arrayvec::ArrayVec;

use super::cells::{LaneStrides, Spacing, Span, VisitWords, WORDS, Word, first_after};
use super::cut::Progression;
use crate::kernel::arch::vectorized;
use crate::kernel::bits::bitmap::{EMIT_ROOM, bit_runs};
use crate::kernel::divide::Divisor;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;
use crate::kernel::sort::group::position;
use crate::transform::Mask;

/// A mask of more axes is listed, so that a box fits the stack.
pub(crate) const MOST_AXES: usize = 8;
const LINES_AHEAD: usize = 8;
/// The words whose cells are listed at once.
const EMITTED: usize = 8;

type Few<T> = ArrayVec<T, MOST_AXES>;
type Batch = ArrayVec<Word, WORDS>;

/// One axis of the box. The positions of its cells are their places in the mask.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MaskAxis {
    pub lane: usize,
    pub cells: Progression,
}

pub(crate) struct MaskBox<'a> {
    mask: &'a Arc<Mask>,
    mask_axes: Few<MaskAxis>,
}

/// A bit of the mask with its cell's offset, or the distance between two such.
#[derive(Clone, Copy, Default)]
struct BitCell {
    bit: usize,
    offset: i64,
}

impl BitCell {
    /// The place after a line's last may be anywhere, so this wraps.
    #[inline(always)]
    fn moved(self, by: Self, times: usize) -> Self {
        let offset = self.offset.wrapping_add(by.offset.wrapping_mul(times as i64));
        Self { bit: self.bit.wrapping_add(by.bit.wrapping_mul(times)), offset }
    }
}

/// The box as lines, each as long as both the bits and the offsets allow.
struct BitLines {
    first: BitCell,
    length: usize,
    step: i64,
    /// The count and the step of each loop over lines, fastest first.
    loops: Few<(usize, BitCell)>,
}

impl BitLines {
    fn count(&self) -> usize {
        self.loops.iter().map(|&(count, _)| count).product()
    }

    #[inline]
    fn start(&self, mut number: usize) -> BitCell {
        self.loops.iter().fold(self.first, |place, &(count, step)| {
            let pass = if number < count { number } else { number % count };
            number = if number < count { 0 } else { number / count };
            place.moved(step, pass)
        })
    }
}

impl<'a> MaskBox<'a> {
    #[inline(always)]
    pub fn new(mask: &'a Arc<Mask>, mask_axes: impl Iterator<Item = MaskAxis>) -> Self {
        Self { mask, mask_axes: mask_axes.collect() }
    }

    pub fn mask(&self) -> &'a Arc<Mask> {
        self.mask
    }

    pub fn mask_axes(&self) -> &[MaskAxis] {
        &self.mask_axes
    }

    pub fn is_whole_on(&self, axis: usize) -> bool {
        self.mask_axes[axis].cells.count == self.mask.shape[axis]
    }

    /// `offsets` gives the first offset and the step on an axis of the mask.
    #[inline]
    fn lines(&self, offsets: impl Fn(usize) -> (i64, i64)) -> BitLines {
        let mut lines =
            BitLines { first: BitCell::default(), length: 1, step: 0, loops: Few::new() };
        let mut bit = 1;
        for (axis, along) in self.mask_axes.iter().enumerate().rev() {
            let ((first, offset), count) = (offsets(axis), along.cells.count as usize);
            lines.first.bit += along.cells.first_position as usize * bit;
            lines.first.offset += first;
            let continues = lines.length == 1 || lines.step.checked_mul(bit as i64) == Some(offset);
            if lines.length == bit && continues {
                lines.step = if lines.length == 1 { offset } else { lines.step };
                lines.length *= count;
            } else if count > 1 {
                lines.loops.push((count, BitCell { bit, offset }));
            }
            bit *= self.mask.shape[axis] as usize;
        }
        lines
    }

    fn lines_under(&self, strides: LaneStrides) -> BitLines {
        let strides: Few<i64> = strides.iter().collect();
        self.lines(|axis| {
            let span = Span::of(self.mask_axes[axis].cells, strides[self.mask_axes[axis].lane]);
            (span.offset, span.step)
        })
    }

    /// The lowest and the highest offset, from the first and the last set bit, if offsets rise with bits.
    pub fn rising_offsets(&self, strides: LaneStrides) -> Option<(i64, i64)> {
        let lines = self.lines_under(strides);
        let mut reach = Some((lines.length as i64 - 1) * lines.step).filter(|&reach| reach >= 0)?;
        for &(count, step) in &lines.loops {
            if step.offset < reach {
                return None;
            }
            reach += (count as i64 - 1) * step.offset;
        }
        let per_line = lines.length.div_ceil(64);
        let word = |number: usize| {
            let (line, skipped) = (lines.start(number / per_line), number % per_line * 64);
            let mut windows = self.mask.bitmap.windows(line.bit + skipped, lines.length - skipped);
            let bits = windows.next().filter(|&bits| bits != 0)?;
            let offset = |bit: u32| line.offset + (skipped as i64 + i64::from(bit)) * lines.step;
            Some((offset(bits.trailing_zeros()), offset(bits.ilog2())))
        };
        let mut words = (0..lines.count() * per_line).filter_map(word);
        let first = words.next()?;
        Some((first.0, words.next_back().unwrap_or(first).1))
    }

    /// Hands `visit` the start of each line from the one of this number on.
    #[inline(always)]
    fn walk(
        &self,
        lines: &BitLines,
        mut number: usize,
        mut visit: impl FnMut(BitCell) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (count, step) = lines.loops.first().copied().unwrap_or((1, BitCell::default()));
        let (end, mut left) = (lines.count(), count - number % count);
        while number < end {
            let mut line = lines.start(number);
            for _ in 0..left {
                self.mask.bitmap.prefetch(line.moved(step, LINES_AHEAD).bit);
                visit(line)?;
                line = line.moved(step, 1);
            }
            (number, left) = (number + left, count);
        }
        Continue(())
    }

    /// The words of `length` bits of a line.
    #[inline(always)]
    fn words(
        &self,
        start: BitCell,
        length: usize,
        step: i64,
    ) -> impl ExactSizeIterator<Item = Word> {
        let bitmap = &self.mask.bitmap;
        let (mut offset, mut position) = (start.offset, bitmap.rank(start.bit) as i64);
        bitmap.windows(start.bit, length).map(move |bits| {
            let word = Word { offset, position, bits };
            offset = offset.wrapping_add(step.wrapping_mul(64));
            position += i64::from(bits.count_ones());
            word
        })
    }

    /// Hands `visit` the words that have a true cell, a batch at a time.
    fn all_words(&self, lines: &BitLines, visit: &mut VisitWords) {
        let mut batch = Batch::new();
        vectorized(
            #[inline(always)]
            || match lines.length {
                ..=64 => self.sift_short_lines(lines, &mut batch, visit),
                _ => self.sift_long_lines(lines, &mut batch, visit),
            },
        );
        if !batch.is_empty() {
            visit(&batch);
        }
    }

    #[inline(always)]
    fn sift_long_lines(&self, lines: &BitLines, batch: &mut Batch, visit: &mut VisitWords) {
        const PIECE: usize = 16;
        let (length, next_bit) = (lines.length, BitCell { bit: 1, offset: lines.step });
        let mut all = ArrayVec::<Word, 64>::new();
        // Sifting while they are read would hold each load back until the store before it is placed.
        let mut sift = {
            #[inline(always)]
            |all: &mut ArrayVec<Word, 64>| {
                let mut used =
                    all.iter().rfold(0, |used, word| 2 * used + u64::from(word.bits != 0));
                let count = used.count_ones() as usize;
                if batch.remaining_capacity() < count {
                    visit(batch);
                    batch.clear();
                }
                let next = |_| {
                    let word = all[used.trailing_zeros() as usize];
                    used &= used - 1;
                    word
                };
                write::append(batch, (0..count).map(next));
                all.clear();
            }
        };
        let _ = self.walk(
            lines,
            0,
            #[inline(always)]
            |line| {
                let mut done = 0;
                while done < length {
                    let piece = (length - done).min(64 * PIECE);
                    if 64 * all.remaining_capacity() < piece {
                        sift(&mut all);
                    }
                    write::append(
                        &mut all,
                        self.words(line.moved(next_bit, done), piece, lines.step),
                    );
                    done += piece;
                }
                Continue(())
            },
        );
        sift(&mut all);
    }

    /// Most lines of a sparse mask have no true cell, so only the rest get their positions.
    #[inline(always)]
    fn sift_short_lines(&self, lines: &BitLines, batch: &mut Batch, visit: &mut VisitWords) {
        let bitmap = &self.mask.bitmap;
        let (count, next_line) = lines.loops.first().copied().unwrap_or((1, BitCell::default()));
        let (read, kept) = (
            bitmap.reader(next_line.bit.wrapping_mul(LINES_AHEAD)),
            u64::MAX >> (64 - lines.length),
        );
        let rank = {
            #[inline(always)]
            |batch: &mut Batch| {
                for word in batch.iter_mut() {
                    word.position = bitmap.rank(word.position as usize) as i64;
                }
            }
        };
        for mut first in (0..lines.count()).step_by(count).map(|line| lines.start(line)) {
            let mut left = count;
            while left > 0 {
                let count = left.min(batch.remaining_capacity());
                let word = |i| {
                    let BitCell { bit, offset } = first.moved(next_line, i);
                    let bits = read(bit) & kept;
                    (Word { offset, position: bit as i64, bits }, bits != 0)
                };
                write::append_some(batch, (0..count).map(word));
                if batch.remaining_capacity() < WORDS / 8 {
                    rank(batch);
                    visit(batch);
                    batch.clear();
                }
                (first, left) = (first.moved(next_line, count), left - count);
            }
        }
        rank(batch);
    }

    pub fn has_true_cell(&self) -> bool {
        let (lines, bitmap) = (self.lines(|_| (0, 0)), &self.mask.bitmap);
        let look = |line: BitCell| {
            if bitmap.windows(line.bit, lines.length).any(|bits| bits != 0) {
                Break(())
            } else {
                Continue(())
            }
        };
        self.walk(&lines, 0, look).is_break()
    }

    /// The number of true cells.
    pub fn count(&self) -> i64 {
        let (lines, bitmap, mut count) = (self.lines(|_| (0, 0)), &self.mask.bitmap, 0);
        let add = |line: BitCell| {
            count += bitmap.rank(line.bit + lines.length) - bitmap.rank(line.bit);
            Continue(())
        };
        let _ = vectorized(
            #[inline(always)]
            || self.walk(&lines, 0, add),
        );
        count as i64
    }

    /// The number of cells, true or not.
    pub fn size(&self) -> i64 {
        self.mask_axes.iter().map(|along| along.cells.count).product()
    }

    pub fn spacing(&self, strides: LaneStrides) -> Spacing {
        Spacing::Words { step: self.lines_under(strides).step }
    }

    pub fn for_each_words(&self, strides: LaneStrides, visit: &mut VisitWords) {
        self.all_words(&self.lines_under(strides), visit);
    }

    /// Hands `visit` the true cells from `position` on.
    pub fn for_each_span(
        &self,
        strides: LaneStrides,
        position: i64,
        visit: &mut dyn FnMut(Span) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (lines, mut from) = (self.lines_under(strides), [0]);
        if position >= self.mask.bitmap.count() as i64 {
            return Continue(());
        } else if position > 0 {
            self.mask.bitmap.places(position as usize, &mut from);
        }
        let (from, BitLines { length, step, .. }) = (from[0] as usize, &lines);
        let first = first_after(0..lines.count(), |line| lines.start(line).bit + length <= from);
        self.walk(&lines, first, |line| {
            let skipped = from.saturating_sub(line.bit);
            let start = line.moved(BitCell { bit: 1, offset: *step }, skipped);
            self.words(start, length - skipped, *step).try_for_each(|word| {
                bit_runs(word.bits).try_for_each(|run| {
                    visit(Span {
                        offset: word.offset + run.index as i64 * step,
                        step: *step,
                        position: word.position + run.rank as i64,
                        count: run.count as i64,
                    })
                })
            })
        })
    }

    /// Appends the entries of the true cells, for which there is room. The bits are listed by their
    /// number in the box, and a batch of these is then unravelled as vectors.
    pub fn expand(&self, positions: &mut LongVec<i64>, locals: &mut LongVec<i64>) {
        let faster = |axis: usize| {
            self.mask_axes[axis + 1..].iter().map(|along| along.cells.count).product()
        };
        let lines = self.lines(|axis| (0, faster(axis)));
        let is_plain = (0..)
            .zip(&self.mask_axes)
            .all(|(axis, along)| along.lane == axis && along.cells.stride == 1);
        let first = |along: &MaskAxis| if is_plain { along.cells.first_cell } else { 0 };
        let digits: Few<_> = self
            .mask_axes
            .iter()
            .map(|along| (first(along), Divisor::new(along.cells.count)))
            .collect();
        let mut flush = |batch: &[u64]| {
            let done = locals.len();
            vectorized(
                #[inline(always)]
                || {
                    write::append(positions, batch.iter().map(|&entry| position(entry).into()));
                    write::interleave(
                        locals,
                        batch,
                        &digits,
                        #[inline(always)]
                        |entry, axis, (first, count)| {
                            let number = (*entry >> 32) as i64;
                            let (rest, digit) =
                                if axis == 0 { (0, number) } else { count.divide_small(number) };
                            *entry = (rest as u64) << 32;
                            first + digit
                        },
                    );
                },
            );
            if !is_plain {
                self.place_on_lanes(&mut locals[done..]);
            }
        };
        let mut batch = ArrayVec::<u64, 1536>::new();
        self.all_words(&lines, &mut |words| {
            let window =
                |word: &Word| (word.bits, ((word.offset as u64) << 32) + word.position as u64);
            vectorized(
                #[inline(always)]
                || {
                    for words in words.chunks(EMITTED) {
                        if batch.remaining_capacity() < 64 * EMITTED + EMIT_ROOM {
                            flush(&batch);
                            batch.clear();
                        }
                        self.mask.bitmap.emit(words.iter().map(window), &mut batch);
                    }
                },
            );
        });
        flush(&batch);
    }

    /// Turns cells of the box into coordinates in the chunk, by lane.
    fn place_on_lanes(&self, cells: &mut [i64]) {
        for cell in cells.chunks_exact_mut(self.mask_axes.len()) {
            let mut lanes = [0; MOST_AXES];
            for (MaskAxis { lane, cells }, along) in self.mask_axes.iter().zip(&*cell) {
                lanes[*lane] = cells.first_cell + along * cells.stride;
            }
            cell.iter_mut().zip(lanes).for_each(|(out, local)| *out = local);
        }
    }
}

//! A row as runs of evenly spaced items, for hosts that copy by themselves.

use std::ops::ControlFlow::{self, Break, Continue};

use arrayvec::ArrayVec;

use super::Copier;
use super::nest::{Loop, Nest, Offsets, Operation, Passes};
use crate::check;
use crate::error::Result;
use crate::kernel::PerAxis;
use crate::partition::Spacing;

/// The cursor after the last run.
const END: i64 = i64::MAX;

/// `count` evenly spaced items. Offsets are bytes from each buffer's lowest address, and strides
/// are bytes. Copying a row's runs in order has the effect of gather, or of scatter.
///
/// ```
/// use zarrplan::{Copier, CopyLayout, Grid, Partition};
///
/// let partition = Partition::from_slice(&Grid::regular(&[9], &[9])?, &[1], &[4], Some(&[2]))?;
/// let copier = Copier::new(&partition, 8, CopyLayout::default())?;
/// let run = copier.runs(0)?.next().expect("the row has cells");
/// assert_eq!((run.count, run.chunk_offset, run.chunk_stride), (4, 8, 16));
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Run {
    /// The number of items, at least one.
    pub count: i64,
    /// The first item's offset in the chunk buffer.
    pub chunk_offset: i64,
    /// The bytes from one item to the next in the chunk buffer.
    pub chunk_stride: i64,
    /// The first item's offset in the request buffer.
    pub request_offset: i64,
    /// The bytes from one item to the next in the request buffer.
    pub request_stride: i64,
}

impl Copier {
    /// A row's runs. Where every table is strided, a run spans at least one whole axis, and a box
    /// that both buffers hold contiguously is one run. A range is one run in each of its chunks.
    pub fn runs(&self, row: i64) -> Result<impl Iterator<Item = Run>> {
        const BATCH: usize = 64;
        self.chunk_size(row)?;
        let mut cursor = 0;
        let batches = std::iter::from_fn(move || {
            let mut batch = ArrayVec::<Run, BATCH>::new();
            cursor = self.next_runs(row, cursor, BATCH, |run| batch.push(run)).ok()?;
            (!batch.is_empty()).then_some(batch)
        });
        Ok(batches.flatten())
    }

    /// Hands `visit` up to `capacity` runs from `cursor` on, and returns the cursor after them.
    pub(crate) fn next_runs(
        &self,
        row: i64,
        cursor: i64,
        mut capacity: usize,
        mut visit: impl FnMut(Run),
    ) -> Result<i64> {
        check::not_negative("the cursor", cursor)?;
        let mut strides = PerAxis::new();
        let row = self.partition.row(row)?;
        self.chunk_strides(row, &mut strides)?;
        let mut nest = self.nest(&strides);
        nest.add_row(row);
        nest.arrange_for_runs();

        let (mut digits, mut rest) = (PerAxis::<i64>::new(), cursor);
        for (depth, each) in nest.loops.iter().enumerate().rev() {
            let radix = radix(each, depth + 1 == nest.loops.len());
            digits.insert(0, rest % radix);
            rest /= radix;
        }
        let mut next = END.into();
        if rest == 0 && cursor != END {
            let _ = nest.for_each_run(&nest.loops, &digits, nest.start, 0, &mut |cursor, run| {
                if capacity == 0 {
                    next = cursor;
                    return Break(());
                }
                capacity -= 1;
                visit(run.as_run(self.item_size));
                Continue(())
            });
        }
        check::fits("the cursor", next)
    }

    /// Where in the request buffer the row's whole chunk can be decoded in place, if it can. The
    /// answer is exact where every table is strided, and otherwise may be `None`.
    pub fn direct_offset(&self, row: i64) -> Result<Option<usize>> {
        let (row, mut strides) = (self.partition.row(row)?, PerAxis::new());
        let chunk_size = self.chunk_strides(row, &mut strides)?;
        let mut nest = self.nest(&strides);
        nest.add_row(row);
        Ok(nest.direct_offset(chunk_size as i64))
    }
}

/// A cursor has a digit for each loop: the ordinal of its next pass. An even loop that is innermost
/// is always one run.
fn radix(of: &Loop, is_innermost: bool) -> i64 {
    match of.list {
        Some(part) => part.request_axes().map(|(_, extent)| extent).product(),
        None if is_innermost => 1,
        None => of.count,
    }
}

impl Passes {
    fn as_run(self, item_size: i64) -> Run {
        let Self { start, step, count, .. } = self;
        let step = if count > 1 { step } else { Offsets { chunk: item_size, request: item_size } };
        Run {
            count,
            chunk_offset: start.chunk,
            chunk_stride: step.chunk,
            request_offset: start.request,
            request_stride: step.request,
        }
    }

    /// Joins these passes and the next, if together they are evenly spaced.
    fn joined(self, next: Self) -> Option<Self> {
        let last = self.start + self.step * (self.count - 1);
        let step = next.start + last * -1;
        let fits = |passes: Self| passes.count == 1 || passes.step == step;
        (fits(self) && fits(next)).then_some(Self { step, count: self.count + next.count, ..self })
    }
}

impl Nest<'_> {
    /// Removes the innermost loop if it has this step, and gives its count, or else 1.
    pub fn take_line(&mut self, step: Offsets) -> i64 {
        self.arrange(Operation::Scatter);
        self.fold(step)
    }

    /// Hands `visit` each run. Copying them in this order has the effect of a gather or a scatter.
    pub fn try_for_each_run(&mut self, visit: &mut dyn FnMut(Run) -> Result<()>) -> Result<()> {
        self.arrange_for_runs();
        let mut outcome = Ok(());
        let _ = self.for_each_run(&self.loops, &[], self.start, 0, &mut |_, run| {
            outcome = visit(run.as_run(self.item_size));
            if outcome.is_ok() { Continue(()) } else { Break(()) }
        });
        outcome
    }

    /// The chunk's order, but with a loop innermost that gives long runs.
    fn arrange_for_runs(&mut self) {
        self.arrange(Operation::Scatter);
        let has_spans = |each: &Loop| {
            each.list.is_none_or(|part| {
                matches!(part.spacing(self.chunk_strides), Spacing::Spans { .. })
            })
        };
        match self.loops.iter().rposition(has_spans) {
            Some(found) => self.loops[found..].rotate_left(1),
            None if self.loops.is_empty() => self.loops.push(Loop::even(1, Offsets::default())),
            None => {}
        }
    }

    /// Hands `visit` each run of `loops` with its cursor, from these `digits` on, or else from the
    /// start. `outer` has the digits of the loops around them.
    fn for_each_run(
        &self,
        loops: &[Loop],
        digits: &[i64],
        at: Offsets,
        outer: i128,
        visit: &mut dyn FnMut(i128, Passes) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some((own, inner)) = loops.split_first() else { return Continue(()) };
        let (&from, later) = digits.split_first().unwrap_or((&0, &[]));
        let base = outer.saturating_mul(radix(own, inner.is_empty()).into());
        let cursor = |ordinal: i64| base.saturating_add(ordinal.into());
        let mut pending: Option<Passes> = None;
        self.for_each_passes(own, from, &mut |passes| {
            let passes = Passes { start: at + passes.start, ..passes };
            match inner {
                [] => {
                    let joined = pending.and_then(|pending| pending.joined(passes));
                    match pending.replace(joined.unwrap_or(passes)) {
                        Some(done) if joined.is_none() => visit(cursor(done.ordinal), done),
                        _ => Continue(()),
                    }
                }
                [line]
                    if line.is_continued_by(passes.step)
                        && line.count.checked_mul(passes.count).is_some() =>
                {
                    let count = line.count * passes.count;
                    visit(cursor(passes.ordinal), Passes { step: line.step, count, ..passes })
                }
                _ => (0..passes.count).try_for_each(|pass| {
                    let (ordinal, at) = (passes.ordinal + pass, passes.start + passes.step * pass);
                    let digits = if ordinal == from { later } else { &[] };
                    self.for_each_run(inner, digits, at, cursor(ordinal), visit)
                }),
            }
        })?;
        pending.map_or(Continue(()), |last| visit(cursor(last.ordinal), last))
    }
}

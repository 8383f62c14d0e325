//! A row as runs of evenly spaced items, for hosts that copy by themselves.

use super::binding::Place;
use super::nest::{Direction, Loop, Nest, sum};
use super::{Copier, PerAxis};
use crate::check;
use crate::error::Result;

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
    /// Where the first is in the chunk buffer.
    pub chunk_offset: i64,
    /// From one to the next there.
    pub chunk_stride: i64,
    /// Where the first is in the request buffer.
    pub request_offset: i64,
    /// From one to the next there.
    pub request_stride: i64,
}

impl Copier {
    /// A row's runs. Where every table is strided, a run spans at least one whole axis, and a box
    /// that both buffers hold contiguously is one run.
    pub fn runs(&self, row: i64) -> Result<impl Iterator<Item = Run>> {
        const BATCH: usize = 64;
        self.chunk_size(row)?;
        let mut cursor = 0;
        let batches = std::iter::from_fn(move || {
            let mut batch = smallvec::SmallVec::<[Run; BATCH]>::new();
            cursor = self.next_runs(row, cursor, BATCH, |run| batch.push(run)).ok()?;
            (!batch.is_empty()).then_some(batch)
        });
        Ok(batches.flatten())
    }

    /// Hands `visit` up to `capacity` runs from `cursor` on, and returns the cursor after them.
    pub(crate) fn next_runs(
        &self,
        row: i64,
        mut cursor: i64,
        capacity: usize,
        mut visit: impl FnMut(Run),
    ) -> Result<i64> {
        check::not_negative("the cursor", cursor)?;
        self.with_nest(row, |nest, _| {
            let item = self.binding.item_size;
            let even = nest.loops.iter().rposition(|each| each.list.is_none());
            let inner = even.map(|i| nest.loops.remove(i)).or_else(|| nest.loops.pop());
            let inner = inner.unwrap_or(Loop::even(1, item, item));
            for _ in 0..capacity {
                let Some((run, used)) = run_at(nest, &inner, cursor) else { break };
                let Some(next) = cursor.checked_add(used) else { break };
                visit(run);
                cursor = next;
            }
            cursor
        })
    }

    /// Where in the request buffer the row's whole chunk can be decoded in place, if it can. The
    /// answer is exact where every table is strided, and otherwise may be `None`.
    pub fn direct_offset(&self, row: i64) -> Result<Option<usize>> {
        let item = self.binding.item_size;
        self.with_nest(row, |nest, chunk_size| {
            let whole = (nest.fold((item, item)) * item) as usize == chunk_size;
            (whole && nest.loops.is_empty()).then_some(nest.start.1 as usize)
        })
    }

    /// Hands `visit` the row's loops in the chunk's order, and the chunk's size.
    fn with_nest<R>(&self, row: i64, visit: impl FnOnce(&mut Nest, usize) -> R) -> Result<R> {
        let (mut place, mut strides) = (Place::default(), PerAxis::new());
        self.binding.locate(row, &mut place)?;
        let chunk_size = self.chunk_strides(&place, &mut strides)?;
        let mut nest = Nest::default();
        nest.shift((0, self.request_start));
        self.binding.add_loops(&place, &strides, &mut nest);
        nest.arrange(Direction::ToChunk);
        Ok(visit(&mut nest, chunk_size))
    }
}

/// The run at `cursor` and how far it moves the cursor, which counts passes of the outer loops, or
/// entries if `inner` is a list.
fn run_at(nest: &Nest, inner: &Loop, cursor: i64) -> Option<(Run, i64)> {
    let per_pass = if inner.list.is_some() { inner.count } else { 1 };
    let (mut pass, first) = (cursor / per_pass, cursor % per_pass);
    let mut start = sum(nest.start, nest.offsets(inner, first));
    for outer in nest.loops.iter().rev() {
        start = sum(start, nest.offsets(outer, pass % outer.count));
        pass /= outer.count;
    }
    let (mut count, mut steps) = (inner.count, inner.steps);
    if inner.list.is_some() {
        let mut gaps = (first + 1..inner.count).map(|i| {
            let (before, after) = (nest.offsets(inner, i - 1), nest.offsets(inner, i));
            (after.0 - before.0, after.1 - before.1)
        });
        let gap = gaps.next();
        steps = gap.unwrap_or(steps);
        count = 1 + i64::from(gap.is_some()) + gaps.take_while(|&gap| gap == steps).count() as i64;
    }
    let ((chunk_offset, request_offset), (chunk_stride, request_stride)) = (start, steps);
    let run = Run { count, chunk_offset, chunk_stride, request_offset, request_stride };
    (pass == 0).then_some((run, count.min(per_pass)))
}

//! Prefetching. A plane's lines are too short and too scattered for the processor to foresee, so
//! without it a copy waits for memory once a line.

use super::shape::{Cursor, Even, Item, LineStarts, Planes, Prefetch, Shift, Stepping};
use crate::kernel::arch::prefetch;

const LINES_AHEAD: usize = 20;
pub const ITEMS_AHEAD: usize = 64;
/// Wide items are prefetched this many bytes ahead.
const BYTES_AHEAD: usize = 1536;
const SHORT_ITEM: usize = 128;

pub(super) const CACHE_LINE: i64 = 64;
/// Past this many cache lines, the processor has seen the pattern or has enough misses in flight.
const MOST: i64 = 16;

/// The cache lines that a line of the plane touches, in the source and in the target.
#[derive(Clone, Copy)]
pub struct LinePrefetcher([Footprint; 2]);

#[derive(Clone, Copy)]
struct Footprint {
    /// The first three, which are usually all, and need no loop. The last may be repeated.
    near: [i64; 3],
    step: i64,
    more: i64,
}

impl LinePrefetcher {
    /// `None` where prefetching would only cost time. The processor loads a few items at once by itself.
    #[inline(always)]
    pub fn new(planes: &Planes) -> Option<Self> {
        let (ahead, lines) = (planes.item.ahead, planes.line_count());
        let is_large = lines > 2 && lines * planes.items.count() > ITEMS_AHEAD / 2;
        (ahead != Prefetch::Nothing && is_large).then(|| Self::of(planes))
    }

    fn of(planes: &Planes) -> Self {
        Self(match planes.items {
            Stepping::Even(Even { count, step }) => {
                [step.source, step.target].map(|step| Footprint::even(count as i64, step))
            }
            Stepping::Listed { source, target } => [source, target].map(Footprint::listed),
        })
    }

    #[inline(never)]
    fn prefetch_first(&self, lines: &LineStarts) {
        lines.for_first(LINES_AHEAD, |line| self.prefetch(line));
    }

    #[inline(always)]
    fn prefetch(&self, line: Cursor) {
        let sides = [line.source, line.target].into_iter().zip(&self.0);
        for (start, side) in sides.clone() {
            side.near.iter().for_each(|&offset| prefetch(start.wrapping_offset(offset as isize)));
        }
        if self.0[0].more.max(self.0[1].more) > 0 {
            for (start, side) in sides {
                let far = (1..side.more + 1).map(|i| side.near[2] + i * side.step);
                far.for_each(|offset| prefetch(start.wrapping_offset(offset as isize)));
            }
        }
    }
}

impl Footprint {
    fn new(first: i64, step: i64, count: i64) -> Self {
        let near = [0, 1, 2].map(|i: i64| first + i.min(count - 1) * step);
        Self { near, step, more: count.min(MOST) - 3 }
    }

    fn even(count: i64, step: i64) -> Self {
        if step.abs() >= CACHE_LINE {
            return Self::new(0, step, count);
        }
        Self::dense(0, (count - 1) * step)
    }

    fn listed(offsets: &[i64]) -> Self {
        let widen = |(low, high): (i64, i64), &offset: &i64| (low.min(offset), high.max(offset));
        let (low, high) = offsets.iter().fold((offsets[0], offsets[0]), widen);
        if (high - low) / CACHE_LINE < MOST {
            Self::dense(low, high - low)
        } else {
            Self::new(low, 0, 1)
        }
    }

    /// Evenly spaced addresses from `first` to `first + reach`, at most a cache line apart.
    fn dense(first: i64, reach: i64) -> Self {
        let gaps = (reach.abs() + CACHE_LINE - 1) / CACHE_LINE;
        Self::new(first, reach / gaps.max(1), gaps + 1)
    }
}

#[inline(always)]
pub fn for_each_line(
    at: Cursor,
    all: &Planes,
    ahead: Option<LinePrefetcher>,
    visit: impl Fn(Cursor),
) {
    let lines = LineStarts { at, planes: all.planes, lines: all.lines };
    if let Some(ahead) = &ahead {
        ahead.prefetch_first(&lines);
    }
    lines.for_each(
        ahead.map(|_| LINES_AHEAD),
        #[inline(always)]
        |line, later| {
            if let Some((ahead, later)) = ahead.as_ref().zip(later) {
                ahead.prefetch(later);
            }
            visit(line);
        },
    );
}

/// Visits each item of a plane of wide items, and prefetches those that follow it.
#[inline(always)]
pub fn for_each_wide(at: Cursor, planes: &Planes, visit: impl Fn(Cursor)) {
    let Planes { lines, items, item, .. } = *planes;
    let (count, width) = (items.count(), item.width);
    let is_source = item.ahead == Prefetch::Source;
    let is_small = width <= SHORT_ITEM || lines.count() * count * width <= 2 * BYTES_AHEAD;
    if let Stepping::Even(Even { step, .. }) = items
        && (is_small || item.ahead == Prefetch::Nothing)
    {
        // Short items and small planes are over before their own bytes arrive, but the next copy's can be on
        // their way.
        let beyond = width + 63;
        let shared_step = if is_source { step.source } else { step.target } as isize;
        for mut at in (0..lines.count()).map(|line| at + lines.get(line)) {
            let mut next = if is_source { at.source } else { at.target }.wrapping_add(beyond);
            for _ in 0..count {
                prefetch(next);
                visit(at);
                (at, next) = (at + step, next.wrapping_offset(shared_step));
            }
        }
        return;
    }
    let start = at + lines.get(0);
    let mut later = ItemPrefetcher { at, lines, items, item, line: 0, next: 0, start };
    if item.ahead == Prefetch::Nothing {
        later.line = lines.count();
    }
    later.prefetch_first();
    for at in (0..lines.count()).map(|line| at + lines.get(line)) {
        for i in 0..count {
            later.prefetch_next();
            visit(at + items.get(i));
        }
    }
}

/// The next wide item to prefetch.
struct ItemPrefetcher<'a> {
    at: Cursor,
    lines: Stepping<'a>,
    items: Stepping<'a>,
    item: Item,
    line: usize,
    next: usize,
    /// The start of that item's line.
    start: Cursor,
}

impl ItemPrefetcher<'_> {
    #[inline(never)]
    fn prefetch_first(&mut self) {
        (0..(BYTES_AHEAD / self.item.width).clamp(2, 24)).for_each(|_| self.prefetch_next());
    }

    #[inline(always)]
    fn prefetch_next(&mut self) {
        if self.line < self.lines.count() {
            let (at, Item { width, period, .. }) =
                (self.start + self.items.get(self.next), self.item);
            prefetch_start(at, width, period == width);
            self.next += 1;
            if self.next == self.items.count() {
                (self.line, self.next) = (self.line + 1, 0);
                self.start = self.at + self.lines.get(self.line.min(self.lines.count() - 1));
            }
        }
    }
}

/// Prefetches the start of `length` bytes in the target, and perhaps in the source.
#[inline(always)]
pub fn prefetch_start(at: Cursor, length: usize, in_source: bool) {
    // Bytes that are not aligned reach into one more cache line.
    let (mut at, end) = (at, at.target.wrapping_add(length.min(BYTES_AHEAD) + 48));
    let step = Shift { source: if in_source { CACHE_LINE } else { 0 }, target: CACHE_LINE };
    while at.target < end {
        at.prefetch();
        at = at + step;
    }
}

//! Prefetching. A plane's lines are too short and too scattered for the processor to foresee, so
//! without it a copy waits for memory once a line.

use super::shape::{Ahead, Cursor, Even, Item, Planes, Shift, Steps};
use crate::kernel::arch::{prefetch, prefetch_bytes};

const LINES_AHEAD: usize = 20;
pub const ITEMS_AHEAD: usize = 64;
/// For wide items.
const BYTES_AHEAD: usize = 1536;

const CACHE_LINE: i64 = 64;
/// Past this many cache lines, the processor has seen the pattern or has enough misses in flight.
const MOST: i64 = 16;

/// The cache lines that a line of the plane touches, in the source and in the target.
#[derive(Clone, Copy)]
pub struct Lookahead([Footprint; 2]);

#[derive(Clone, Copy)]
struct Footprint {
    /// The first three, which are usually all, and need no loop. The last may be repeated.
    near: [i64; 3],
    step: i64,
    more: i64,
}

impl Lookahead {
    /// `None` where prefetching would only cost time.
    #[inline(always)]
    pub fn new(planes: &Planes) -> Option<Self> {
        let Item { width, ahead, .. } = planes.item;
        (width < 32 && ahead != Ahead::Nothing && planes.lines.count() > 2)
            .then(|| Self::of(planes))
    }

    fn of(planes: &Planes) -> Self {
        Self(match planes.items {
            Steps::Even(Even { count, step }) => {
                [step.source, step.target].map(|step| Footprint::even(count as i64, step))
            }
            Steps::Listed { source, target } => [source, target].map(Footprint::listed),
        })
    }

    #[inline(never)]
    fn prefetch_first(&self, at: Cursor, lines: &Steps) {
        (0..lines.count().min(LINES_AHEAD)).for_each(|i| self.prefetch(at + lines.get(i)));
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
pub fn for_each_line(at: Cursor, lines: Steps, ahead: Option<Lookahead>, visit: impl Fn(Cursor)) {
    let count = lines.count();
    let prefetched = ahead.map_or(0, |_| count.saturating_sub(LINES_AHEAD));
    if let Some(ahead) = &ahead {
        ahead.prefetch_first(at, &lines);
    }
    for line in 0..count {
        if let Some(ahead) = ahead.as_ref().filter(|_| line < prefetched) {
            ahead.prefetch(at + lines.get(line + LINES_AHEAD));
        }
        visit(at + lines.get(line));
    }
}

/// Visits each item of a plane of wide items. A line has so many, each at its place.
#[inline(always)]
pub fn for_each_wide(
    at: Cursor,
    lines: Steps,
    (count, place): (usize, impl Fn(usize) -> Shift),
    item: Item,
    visit: impl Fn(Cursor),
) {
    let (line_count, width) = (lines.count(), item.width);
    if line_count * count * width <= 2 * BYTES_AHEAD && item.period == width {
        // So small a plane is over before its own bytes arrive. The next copy's can be on their way.
        for at in (0..line_count).map(|line| at + lines.get(line)) {
            for at in (0..count).map(|i| at + place(i)) {
                let shared = if item.ahead == Ahead::Source { at.source } else { at.target };
                prefetch(shared.wrapping_add(width + 63));
                visit(at);
            }
        }
        return;
    }
    // An item that is not aligned reaches into one more cache line.
    let length = width.min(BYTES_AHEAD) + 64 + 48;
    let (mut line, mut next, mut start) = (0, 0, at + lines.get(0));
    let mut prefetch_next = || {
        if line < line_count {
            let later = start + place(next);
            prefetch_bytes(later.source, length.min(item.period + 64 + 48));
            prefetch_bytes(later.target, length);
            next += 1;
            if next == count {
                (line, next) = (line + 1, 0);
                start = at + lines.get(line.min(line_count - 1));
            }
        }
    };
    (0..(BYTES_AHEAD / width).clamp(2, 24)).for_each(|_| prefetch_next());
    for at in (0..line_count).map(|line| at + lines.get(line)) {
        for i in 0..count {
            prefetch_next();
            visit(at + place(i));
        }
    }
}

//! Prefetching for planes of small items. Their lines are too short and too scattered for the
//! processor to foresee, so without it a copy waits for memory once a line.

use super::shape::{Cursor, Plane, Steps};
use crate::kernel::cpu::prefetch;

const LINES_AHEAD: usize = 20;
pub const ITEMS_AHEAD: usize = 64;

const CACHE_LINE: i64 = 64;
/// Past this many cache lines, the processor has seen the pattern or has enough misses in flight.
const MOST: i64 = 16;

/// The cache lines that a line of the plane touches, in the source and in the target.
pub struct Lookahead([Footprint; 2]);

struct Footprint {
    first: i64,
    step: i64,
    count: i64,
}

impl Lookahead {
    /// `None` where prefetching would only cost time.
    #[inline(always)]
    pub fn new(plane: &Plane) -> Option<Self> {
        (plane.width < 32 && plane.lines.count() > 2).then(|| Self::of(plane))
    }

    fn of(plane: &Plane) -> Self {
        Self(match plane.items {
            Steps::Even { count, source, target } => {
                [source, target].map(|step| Footprint::even(count as i64, step))
            }
            Steps::Listed { source, target } => [source, target].map(Footprint::listed),
        })
    }

    #[inline(always)]
    fn prefetch(&self, line: Cursor) {
        for (start, side) in [line.source, line.target].into_iter().zip(&self.0) {
            let mut address = start.wrapping_offset(side.first as isize);
            for _ in 0..side.count {
                prefetch(address);
                address = address.wrapping_offset(side.step as isize);
            }
        }
    }
}

impl Footprint {
    fn even(count: i64, step: i64) -> Self {
        if step.abs() >= CACHE_LINE {
            return Self { first: 0, step, count: count.min(MOST) };
        }
        Self::dense(0, (count - 1) * step)
    }

    fn listed(offsets: &[i64]) -> Self {
        let widen = |(low, high): (i64, i64), &offset: &i64| (low.min(offset), high.max(offset));
        let (low, high) = offsets.iter().fold((offsets[0], offsets[0]), widen);
        if (high - low) / CACHE_LINE < MOST {
            Self::dense(low, high - low)
        } else {
            Self::even(0, CACHE_LINE)
        }
    }

    /// Evenly spaced addresses from `first` to `first + reach`, at most a cache line apart.
    fn dense(first: i64, reach: i64) -> Self {
        let gaps = (reach.abs() + CACHE_LINE - 1) / CACHE_LINE;
        Self { first, step: reach / gaps.max(1), count: (gaps + 1).min(MOST) }
    }
}

#[inline(always)]
pub fn for_each_line(at: Cursor, lines: Steps, ahead: Option<&Lookahead>, visit: impl Fn(Cursor)) {
    let mut prefetched = 0;
    for line in 0..lines.count() {
        if let Some(ahead) = ahead {
            while prefetched < lines.count().min(line + LINES_AHEAD) {
                ahead.prefetch(at.moved(lines.get(prefetched)));
                prefetched += 1;
            }
        }
        visit(at.moved(lines.get(line)));
    }
}

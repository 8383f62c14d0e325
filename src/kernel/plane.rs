//! The two innermost loops of a copy: lines of items.
//!
//! An item is any stretch of bytes that both sides hold contiguously, so a dense line is one item.
//! Only the items' own bytes are read or written, through raw pointers: other threads may be
//! writing the bytes between them.

use std::ptr::copy_nonoverlapping;

use super::cpu::{prefetch, prefetch_bytes, vectorized};
use super::lookahead::{ITEMS_AHEAD, LINES_AHEAD, Lookahead};
use super::transpose;

/// Longer items go to memcpy.
const LONGEST_INLINE: usize = 256;

/// Byte offsets on both sides of a copy.
#[derive(Clone, Copy, Debug)]
pub enum Steps<'a> {
    Even {
        count: usize,
        source: i64,
        target: i64,
    },
    /// Two lists of one length. Where a target repeats, the later source wins.
    Listed {
        source: &'a [i64],
        target: &'a [i64],
    },
}

impl Steps<'_> {
    pub const ONCE: Self = Self::Even { count: 1, source: 0, target: 0 };

    #[inline(always)]
    pub fn count(&self) -> usize {
        match self {
            Self::Even { count, .. } => *count,
            Self::Listed { source, .. } => source.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, i: usize) -> (i64, i64) {
        match *self {
            Self::Even { source, target, .. } => (i as i64 * source, i as i64 * target),
            Self::Listed { source, target } => (source[i], target[i]),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plane<'a> {
    pub lines: Steps<'a>,
    pub items: Steps<'a>,
    /// The bytes of an item in the target.
    pub width: usize,
    /// The bytes of an item in the source. If fewer than `width`, they are repeated.
    pub period: usize,
}

/// Where a copy stands on both sides.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub source: *const u8,
    pub target: *mut u8,
}

impl Cursor {
    #[inline(always)]
    pub fn moved(self, (source, target): (i64, i64)) -> Self {
        Self {
            source: self.source.wrapping_offset(source as isize),
            target: self.target.wrapping_offset(target as isize),
        }
    }

    #[inline(always)]
    fn prefetch(self) {
        prefetch(self.source);
        prefetch(self.target);
    }
}

/// Copies each item of each line.
///
/// # Safety
/// From `at`, every item is readable in the source and writable in the target, and no source item
/// overlaps a target item.
pub unsafe fn copy_plane(at: Cursor, plane: &Plane) {
    let width = plane.width;
    // SAFETY: each mover handles items of exactly the widths that it is chosen for.
    unsafe {
        if transpose::try_copy(at, plane) {
            return;
        }
        #[cfg(target_arch = "x86_64")]
        if super::shuffle::try_copy(at, plane) {
            return;
        }
        match width {
            _ if plane.period < width => run(at, plane, Repeating { width, period: plane.period }),
            1 => run(at, plane, Exact::<1>),
            2 => run(at, plane, Exact::<2>),
            4 => run(at, plane, Exact::<4>),
            8 => run(at, plane, Exact::<8>),
            16 => run(at, plane, Exact::<16>),
            32 => run(at, plane, Exact::<32>),
            3 => run(at, plane, Ends::<2>(width)),
            5..8 => run(at, plane, Ends::<4>(width)),
            9..16 => run(at, plane, Ends::<8>(width)),
            17..32 => run(at, plane, Ends::<16>(width)),
            64 => run(at, plane, Exact::<64>),
            128 => run(at, plane, Exact::<128>),
            33..64 => run(at, plane, Ends::<32>(width)),
            65..128 => run(at, plane, Ends::<64>(width)),
            129..=LONGEST_INLINE => run(at, plane, Ends::<128>(width)),
            _ => run(at, plane, Repeating { width, period: width }),
        }
    }
}

trait Mover: Copy {
    /// Whether vectors of more than 16 bytes would move an item in fewer steps.
    const IS_WIDE: bool = false;

    /// # Safety
    /// As for [`copy_plane`], for one item.
    unsafe fn copy(self, at: Cursor);
}

#[derive(Clone, Copy)]
struct Exact<const N: usize>;

/// An item of `N` to `2 N` bytes, as its first `N` and its last `N`.
#[derive(Clone, Copy)]
struct Ends<const N: usize>(usize);

#[derive(Clone, Copy)]
struct Repeating {
    width: usize,
    period: usize,
}

impl<const N: usize> Mover for Exact<N> {
    const IS_WIDE: bool = N > 16;

    #[inline(always)]
    unsafe fn copy(self, at: Cursor) {
        // SAFETY: the item has `N` bytes.
        unsafe { copy_nonoverlapping(at.source, at.target, N) }
    }
}

impl<const N: usize> Mover for Ends<N> {
    const IS_WIDE: bool = N > 16;

    #[inline(always)]
    unsafe fn copy(self, at: Cursor) {
        let last = (self.0 - N) as i64;
        // SAFETY: both parts lie in the item.
        unsafe {
            Exact::<N>.copy(at);
            Exact::<N>.copy(at.moved((last, last)));
        }
    }
}

impl Mover for Repeating {
    #[inline(always)]
    unsafe fn copy(self, at: Cursor) {
        let mut done = 0;
        while done < self.width {
            let length = self.period.min(self.width - done);
            // SAFETY: the source has `period` bytes and the target `width`.
            unsafe { copy_nonoverlapping(at.source, at.target.add(done), length) };
            done += length;
        }
    }
}

/// # Safety
/// As for [`copy_plane`], with a mover for its items.
#[inline(never)]
unsafe fn run<M: Mover>(at: Cursor, plane: &Plane, mover: M) {
    let Plane { lines, items, .. } = *plane;
    // SAFETY: every place that `copy` gets below is an item of the plane.
    let copy = move |at: Cursor| unsafe { mover.copy(at) };
    match items {
        Steps::Listed { source, target } if lines.count() == 1 => {
            let at = at.moved(lines.get(0));
            let items = source.iter().zip(target).map(|(&from, &to)| at.moved((from, to)));
            let mut later = items.clone();
            later.by_ref().take(ITEMS_AHEAD).for_each(Cursor::prefetch);
            for item in items {
                later.next().into_iter().for_each(Cursor::prefetch);
                copy(item);
            }
        }
        Steps::Listed { source, target } => {
            let ((sources, source), (targets, target)) =
                (source.as_chunks::<4>(), target.as_chunks::<4>());
            for_each_line(at, lines, Lookahead::new(plane).as_ref(), |at| {
                for (sources, targets) in sources.iter().zip(targets) {
                    (0..4).for_each(|i| copy(at.moved((sources[i], targets[i]))));
                }
                source.iter().zip(target).for_each(|(&from, &to)| copy(at.moved((from, to))));
            });
        }
        Steps::Even { count, source, target } if M::IS_WIDE => vectorized(
            #[inline(always)]
            move || {
                // On the side where the items lie far apart, the next chunk's follow each one.
                let (source_is_spread, following) = (source.abs() > target.abs(), plane.width + 63);
                for line in 0..lines.count() {
                    let mut at = at.moved(lines.get(line));
                    for _ in 0..count {
                        prefetch(
                            (if source_is_spread { at.source } else { at.target })
                                .wrapping_add(following),
                        );
                        copy(at);
                        at = at.moved((source, target));
                    }
                }
            },
        ),
        Steps::Even { count, source, target } if plane.width > LONGEST_INLINE => {
            // A long item takes long enough to fetch the start of a later one meanwhile.
            let head = plane.width.min(2048) + 63;
            for_each_line(at, lines, None, |mut at| {
                for _ in 0..count {
                    let later = at.moved((source.wrapping_mul(2), target.wrapping_mul(2)));
                    prefetch_bytes(
                        if source.abs() > target.abs() { later.source } else { later.target },
                        head,
                    );
                    copy(at);
                    at = at.moved((source, target));
                }
            });
        }
        Steps::Even { count, source, target } => {
            for_each_line(at, lines, Lookahead::new(plane).as_ref(), |mut at| {
                for _ in 0..count {
                    copy(at);
                    at = at.moved((source, target));
                }
            });
        }
    }
}

#[inline(always)]
pub(super) fn for_each_line(
    at: Cursor,
    lines: Steps,
    ahead: Option<&Lookahead>,
    visit: impl Fn(Cursor),
) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn copy_naively(source: &[u8], target: &mut [u8], start: (i64, i64), plane: &Plane) {
        for line in (0..plane.lines.count()).map(|i| plane.lines.get(i)) {
            for item in (0..plane.items.count()).map(|i| plane.items.get(i)) {
                let (from, to) = (start.0 + line.0 + item.0, start.1 + line.1 + item.1);
                for byte in 0..plane.width {
                    target[to as usize + byte] = source[from as usize + byte % plane.period];
                }
            }
        }
    }

    /// Runs both twins on buffers that hold the plane with a margin, and compares every byte.
    fn check(plane: &Plane, rng: &mut fastrand::Rng) {
        let reach = |side: fn((i64, i64)) -> i64| {
            let farthest =
                |steps: &Steps| (0..steps.count()).map(|i| side(steps.get(i)).abs()).max();
            farthest(&plane.lines).unwrap()
                + farthest(&plane.items).unwrap()
                + plane.width as i64
                + 33
        };
        let start = (reach(|step| step.0), reach(|step| step.1));
        let (mut source, mut target) =
            (vec![0; 2 * start.0 as usize], vec![0; 2 * start.1 as usize]);
        rng.fill(&mut source);
        rng.fill(&mut target);
        let mut expected = target.clone();
        copy_naively(&source, &mut expected, start, plane);
        let at = Cursor { source: source.as_ptr(), target: target.as_mut_ptr() }.moved(start);
        // SAFETY: the naive twin has just checked every index.
        unsafe { copy_plane(at, plane) };
        assert!(target == expected, "{plane:?}");
    }

    #[test]
    fn every_kernel_agrees_with_the_naive_loop() {
        let mut rng = fastrand::Rng::with_seed(6);
        for width in (1..=34).chain([63, 64, 65, 128, 129, 256, 257, 700]) {
            let rounds = if usize::is_power_of_two(width) && width <= 16 { 60 } else { 2 };
            for _ in 0..rounds {
                let (w, lines, items) = (width as i64, rng.usize(1..45), rng.usize(1..45));
                let even = |count, source, target| Steps::Even { count, source, target };
                let list = |rng: &mut fastrand::Rng, step| [(); 20].map(|()| rng.i64(0..45) * step);
                let (line, sign) = (200 * w, if rng.bool() { 1 } else { -1 });
                let lists = [w, w, line, line].map(|step| list(&mut rng, step));
                let listed = |i: usize| Steps::Listed { source: &lists[i], target: &lists[i + 1] };
                let shapes = [
                    (even(lines, line, line), even(items, sign * rng.i64(0..5) * w, w)),
                    (even(lines, line, -line), even(items, w, sign * rng.i64(1..5) * w)),
                    (even(lines, w, sign * line), even(items, sign * line, w)),
                    (even(lines, 2 * w, line), even(items, line, w)),
                    (even(lines, line, line), listed(0)),
                    (listed(2), even(items, 2 * w, w)),
                    (listed(2), listed(0)),
                    (Steps::ONCE, listed(0)),
                ];
                for (lines, items) in shapes {
                    check(&Plane { lines, items, width, period: width }, &mut rng);
                }
                let period = rng.usize(1..=width);
                check(
                    &Plane { lines: Steps::ONCE, items: even(items, 0, w), width, period },
                    &mut rng,
                );
            }
        }
    }
}

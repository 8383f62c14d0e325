//! The two innermost loops of a copy: lines of items.
//!
//! An item is any stretch of bytes that both sides hold contiguously, so a dense line is one item.
//! Only the items' own bytes are read or written, through raw pointers: other threads may be
//! writing the bytes between them.

mod items;
mod lookahead;
mod pattern;
mod shape;
#[cfg(target_arch = "x86_64")]
mod squeeze;
mod transpose;

pub use shape::{Cursor, Plane, Steps};

/// Copies each item of each line.
///
/// # Safety
/// From `at`, every item is readable in the source and writable in the target, and no source item
/// overlaps a target item.
pub unsafe fn copy_plane(at: Cursor, plane: &Plane) {
    // SAFETY: each kernel asks for no more than that.
    unsafe {
        if plane.period < plane.width {
            return pattern::copy(at, plane);
        }
        if transpose::try_copy(at, plane) {
            return;
        }
        #[cfg(target_arch = "x86_64")]
        if squeeze::try_copy(at, plane) {
            return;
        }
        items::copy(at, plane);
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
                    (even(lines, line, line), even(items, sign * rng.i64(w..=3 * w), w)),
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

//! Each kernel against a loop over bytes, with every instruction set that the machine has.

use fastrand::Rng;

use super::*;
use crate::kernel::arch::with_each_set;

/// Bytes around the target's items, which must stay as they are.
const GUARD: usize = 140;

/// Runs `kernel`, and checks that it moved `length` bytes for each of `moves`, in order, and no more.
fn check(moves: &[(Shift, usize)], item: Item, kernel: impl Fn(Cursor)) {
    let repeats = item.period < item.width;
    let reach = |side: fn(Shift) -> i64, most: usize| {
        let low = moves.iter().map(|&(at, _)| side(at)).min().unwrap();
        let high = moves.iter().map(|&(at, length)| side(at) + length.min(most) as i64).max();
        (low, (high.unwrap() - low) as usize)
    };
    let (source_low, source_size) =
        reach(|at| at.source, if repeats { item.period } else { usize::MAX });
    let (target_low, target_size) = reach(|at| at.target, usize::MAX);
    // The source has no guard, so that a memory checker sees any read outside it.
    let mut source = vec![0; source_size];
    Rng::with_seed(1).fill(&mut source);
    let mut expected = vec![0xee; target_size + 2 * GUARD];
    let swap = if let Bytes::Swapped(size) = item.bytes { size } else { 1 };
    for &(at, length) in moves {
        for byte in 0..length {
            let from = if repeats {
                byte % item.period
            } else {
                byte / swap * swap + swap - 1 - byte % swap
            };
            expected[GUARD + (at.target - target_low) as usize + byte] =
                source[(at.source - source_low) as usize + from];
        }
    }
    with_each_set(|| {
        let mut target = vec![0xee; expected.len()];
        let lowest = Cursor { source: source.as_ptr(), target: target.as_mut_ptr() };
        kernel(lowest + Shift { source: -source_low, target: GUARD as i64 - target_low });
        assert!(target == expected);
    });
}

fn random_item(rng: &mut Rng) -> Item {
    let widths = [1, 1, 1, 2, 2, 3, 4, 4, 4, 6, 8, 8, 12, 16, 24, 32, 40, 64, 100, 128, 200, 300];
    let width = rng.choice(widths).unwrap();
    let swap = rng.choice([2, 3, 4, 8]).filter(|&size| usize::is_multiple_of(width, size));
    let bytes = match rng.u8(..6) {
        0 => Bytes::Opaque,
        1 | 2 => swap.map_or(Bytes::Plain, Bytes::Swapped),
        _ => Bytes::Plain,
    };
    let ahead = rng.choice([Prefetch::Nothing, Prefetch::Source, Prefetch::Target]).unwrap();
    Item { width, period: width, bytes, ahead }
}

/// Steps for loops of these counts that nest in some order, with gaps and reversals now and then.
fn random_steps(rng: &mut Rng, counts: [usize; 3], width: usize) -> [i64; 3] {
    let (mut steps, mut size) = ([0; 3], width as i64);
    for level in rng.choice([[2, 1, 0], [2, 1, 0], [1, 2, 0], [0, 2, 1]]).unwrap() {
        let step = size * rng.choice([1, 1, 1, 1, 2, 3]).unwrap();
        steps[level] = if rng.u8(..5) == 0 { -step } else { step };
        size = step * counts[level] as i64;
    }
    steps
}

fn random_loops(rng: &mut Rng, counts: [usize; 3], width: usize) -> [Even; 3] {
    let (source, target) = (random_steps(rng, counts, width), random_steps(rng, counts, width));
    [0, 1, 2]
        .map(|i| Even { count: counts[i], step: Shift { source: source[i], target: target[i] } })
}

fn each(steps: Stepping) -> impl Iterator<Item = Shift> + Clone {
    (0..steps.count()).map(move |i| steps.get(i))
}

fn check_planes(all: Planes) {
    let lines =
        each(Stepping::Even(all.planes)).flat_map(|at| each(all.lines).map(move |line| at + line));
    let items = lines.flat_map(|at| each(all.items).map(move |item| (at + item, all.item.width)));
    println!("{all:?}");
    // SAFETY: `check` gives buffers that hold these items.
    check(&Vec::from_iter(items), all.item, |at| unsafe { copy_planes(at, &all) });
}

#[test]
fn planes_of_every_kind() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..if cfg!(cross) { 300 } else { 1500 } {
        let item = random_item(&mut rng);
        let long = rng.usize(1..=(700 / item.width).clamp(5, 70));
        let shapes = [[1, long, long / 2 + 1], [2, 3, long], [2, 2 * long, 3], [1, 4 * long, 2]];
        let counts = rng.choice(shapes).unwrap();
        let [planes, lines, items] = random_loops(&mut rng, counts, item.width);
        // A list may name a place twice.
        let mut list = |of: Even| -> (Vec<i64>, Vec<i64>) {
            let mut pick = |step: i64| step * rng.i64(0..of.count as i64);
            (0..of.count).map(|_| (pick(of.step.source), pick(of.step.target))).unzip()
        };
        let lists = [list(lines), list(items)];
        let [lines, items] =
            [(lines, &lists[0]), (items, &lists[1])].map(|(even, (source, target))| {
                if rng.u8(..4) == 0 {
                    Stepping::Listed { source, target }
                } else {
                    Stepping::Even(even)
                }
            });
        check_planes(Planes { planes, lines, items, item });
    }
}

#[test]
fn narrow_lines_in_several_blocks() {
    for count in [2730, 2731, 6000] {
        let lines = Stepping::Even(Even { count, step: Shift::both(3) });
        let items = Stepping::Even(Even { count: 3, step: Shift { source: -1, target: 1 } });
        let planes = Even { count: 2, step: Shift::both(20_000) };
        check_planes(Planes {
            planes,
            lines,
            items,
            item: Item { width: 1, period: 1, bytes: Bytes::Plain, ahead: Prefetch::Target },
        });
    }
}

#[test]
fn long_items_without_gaps_on_one_side() {
    for (ahead, source, target) in
        [(Prefetch::Target, 360, 500), (Prefetch::Target, -360, 500), (Prefetch::Source, -500, 360)]
    {
        check_planes(Planes {
            planes: Even::ONCE,
            lines: Stepping::Even(Even { count: 3, step: Shift::both(6000) }),
            items: Stepping::Even(Even { count: 11, step: Shift { source, target } }),
            item: Item { width: 360, period: 360, bytes: Bytes::Plain, ahead },
        });
    }
}

#[test]
fn one_value_into_long_items() {
    for (period, times) in [(1, 5), (1, 3000), (3, 700), (8, 2), (500, 3), (600, 4)] {
        let item =
            Item { width: period * times, period, bytes: Bytes::Plain, ahead: Prefetch::Target };
        let items = Even { count: 3, step: Shift { source: 0, target: item.width as i64 + 9 } };
        check_planes(Planes {
            planes: Even::ONCE,
            lines: Stepping::ONCE,
            items: Stepping::Even(items),
            item,
        });
    }
}

#[test]
fn spans_of_every_length() {
    let mut rng = Rng::with_seed(8);
    for _ in 0..100 {
        let item = random_item(&mut rng);
        let most = rng.choice([4, 40, 2500]).unwrap_or(1) / item.width + 1;
        let mut span = |_| ByteSpan {
            start: Shift { source: rng.i64(0..500), target: rng.i64(0..500) },
            length: item.width * rng.usize(1..=most),
        };
        let spans = Vec::from_iter((0..most % 20 + 1).map(&mut span));
        let lines = Stepping::Even(Even { count: 2, step: Shift { source: -100, target: 4000 } });
        let moves =
            each(lines).flat_map(|at| spans.iter().map(move |span| (at + span.start, span.length)));
        // SAFETY: `check` gives buffers that hold these spans.
        check(&Vec::from_iter(moves), item, |at| unsafe {
            copy_spans(at, lines, &spans, item.bytes, Prefetch::Target)
        });
    }
}

#[test]
fn streamed_items_and_spans_of_every_alignment() {
    let mut rng = Rng::with_seed(10);
    for width in (510..580).chain([4095, 9001]) {
        let item = Item { width, period: width, bytes: Bytes::Plain, ahead: Prefetch::Memory };
        let counts = [2, 3, rng.usize(1..9)];
        let [planes, lines, items] = random_loops(&mut rng, counts, width);
        let (lines, items) = (Stepping::Even(lines), Stepping::Even(items));
        check_planes(Planes { planes, lines, items, item });

        let span =
            |(start, i)| ByteSpan { start, length: if i == 4 { width % 70 + 1 } else { width } };
        let spans = Vec::from_iter(each(items).zip(0..).map(span));
        let moves =
            each(lines).flat_map(|at| spans.iter().map(move |span| (at + span.start, span.length)));
        // SAFETY: `check` gives buffers that hold these spans.
        check(&Vec::from_iter(moves), item, |at| unsafe {
            copy_spans(at, lines, &spans, item.bytes, item.ahead)
        });
    }
}

#[test]
fn masks_of_every_density() {
    let mut rng = Rng::with_seed(9);
    for case in 0..240 {
        let (item, source_is_spread) = (random_item(&mut rng), rng.bool());
        let width = item.width as i64;
        let spread = width * rng.choice([1, 1, 1, -1, 2]).unwrap();
        let orient = |spread, packed| match source_is_spread {
            true => Shift { source: spread, target: packed },
            false => Shift { source: packed, target: spread },
        };
        let (mut words, mut items) = (Vec::new(), Vec::new());
        for first in (0..rng.i64(1..=20 / width + 2)).map(|word| 64 * word) {
            let bits = match case % 3 {
                0 => 1 << rng.u32(..64) | 1 << rng.u32(..64),
                1 => rng.u64(1..),
                _ => u64::MAX >> rng.u32(..30) << rng.u32(..30),
            };
            words
                .push(MaskWord { start: orient(first * spread, items.len() as i64 * width), bits });
            for place in (0..64).filter(|place| bits >> place & 1 == 1) {
                items.push(orient((first + place) * spread, items.len() as i64 * width));
            }
        }
        let lines = Stepping::Even(Even {
            count: 2,
            step: Shift::both(3 * 64 * width * words.len() as i64),
        });
        let moves =
            each(lines).flat_map(|at| items.iter().map(move |&shift| (at + shift, item.width)));
        let masked =
            Masked { lines, words: &words, step: orient(spread, width), source_is_spread, item };
        // SAFETY: `check` gives buffers that hold these items.
        check(&Vec::from_iter(moves), item, |at| unsafe { copy_masked(at, &masked) });
    }
}

#[test]
fn swapping_in_place() {
    for size in [1, 2, 3, 4, 8, 16] {
        let bytes = Vec::from_iter((0..size * 45).map(|byte| byte as u8));
        let expected =
            Vec::from_iter(bytes.chunks(size).flat_map(|group| group.iter().rev().copied()));
        with_each_set(|| {
            let mut swapped = bytes.clone();
            swap_in_place(&mut swapped, size);
            assert_eq!(swapped, expected);
        });
    }
}

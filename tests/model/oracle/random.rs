//! Random grids, transforms, selections and memory layouts. Most are valid, and some just miss.

use std::ops::RangeInclusive;

use super::grid::{Axis, Edges};
use super::memory::Memory;
use super::select::{Arrays, Item, Mode, NONE};
use super::view::{Map, Region};
use super::{Dense, positions, volume};

/// The longest axis that a selection may take whole.
const SHORT: i64 = 16;

/// A source of choices: a seeded generator, or a fuzzer's bytes.
pub trait Dice: Sized {
    /// A number from 0 to `highest`.
    fn roll(&mut self, highest: u64) -> u64;

    fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        range.start().wrapping_add_unsigned(self.roll(range.end().abs_diff(*range.start())))
    }

    fn below(&mut self, count: usize) -> usize {
        self.roll(count as u64 - 1) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn several<T>(&mut self, count: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut left: Vec<usize> = (0..count).collect();
        self.several(count, |dice| left.remove(dice.below(left.len())))
    }

    /// A positive number of any magnitude, often beside a power of two.
    fn magnitude(&mut self) -> i64 {
        let any = self.within(1..=63);
        let highest = i64::MAX >> (63 - self.pick(&[any, any, 31, 32, 62, 63]));
        let lowest = if self.one_in(2) { 1 } else { highest };
        self.within(lowest..=highest).saturating_add(self.within(-1..=2)).max(1)
    }

    /// A place on an axis that has cells, often near an end of a long one.
    fn position(&mut self, extent: i64) -> i64 {
        let reach = if self.one_in(3) { extent } else { extent.min(SHORT) };
        let distance = self.within(0..=reach - 1);
        if self.one_in(2) { extent - 1 - distance } else { distance }
    }

    /// A short axis: fixed or varying, perhaps shifted, and seldom empty.
    fn axis(&mut self) -> Axis {
        let extent = if self.one_in(30) { 0 } else { self.within(1..=9) };
        let mut axis = Axis::fixed(self.within(1..=6), extent);
        if self.one_in(2) {
            let (mut edges, end) = (Vec::new(), extent + self.pick(&[0, 0, 5]));
            while edges.iter().sum::<i64>() < end {
                edges.extend(vec![self.within(1..=4); self.pick(&[1, 1, 3])]);
            }
            axis.edges = Edges::Listed(edges);
        }
        if self.one_in(3) {
            (axis.origin, axis.first_chunk) = (self.within(-12..=12), self.within(-4..=4));
        }
        axis
    }

    /// An axis of any length, which may touch either end of `i64`.
    fn vast_axis(&mut self) -> Axis {
        let mut axis = Axis::fixed(self.magnitude(), self.magnitude());
        let mut span = axis.extent;
        if self.one_in(3) {
            let edges = self.several(3, |dice| (dice.magnitude() / 3).max(1));
            span = edges.iter().sum();
            axis.extent = span - self.position(span);
            axis.edges = Edges::Listed(edges);
        }
        let starts = [0, 0, i64::MIN, i64::MAX - span, -span / 2];
        (axis.origin, axis.first_chunk) = (self.pick(&starts), self.pick(&starts));
        axis
    }

    fn grid(&mut self, vast: bool) -> Vec<Axis> {
        let rank = self.pick(&[1, 2, 2, 2, 3, 3, 3, 4, 0]);
        self.several(
            rank,
            |dice| if vast && !dice.one_in(4) { dice.vast_axis() } else { dice.axis() },
        )
    }

    fn mode(&mut self) -> Mode {
        let arrays = self.pick(&[Arrays::Numpy, Arrays::Outer, Arrays::Vectorized]);
        Mode { arrays, literal: self.one_in(3) }
    }

    fn index(&mut self, origin: i64, extent: i64, literal: bool) -> i64 {
        let base = if literal { origin } else { self.pick(&[0, 0, -extent]) };
        if extent == 0 || self.one_in(90) {
            return self.pick(&[base.saturating_sub(1), base + extent, i64::MIN, i64::MAX]);
        }
        base + self.position(extent)
    }

    fn slice(&mut self, origin: i64, extent: i64, literal: bool) -> Item {
        let sign = self.pick(&[1, 1, -1]);
        let mut step = self.pick(&[1, 1, 1, 2, 3, 5]);
        if extent > SHORT && self.one_in(2) {
            step = self.magnitude();
        }
        let start = self.index(origin, extent, literal);
        let far = start.saturating_add(step.saturating_mul(sign * self.within(0..=7)));
        let (low, high) = match (literal, start) {
            _ if extent <= SHORT && self.one_in(if literal { 12 } else { 2 }) => {
                (i64::MIN, i64::MAX)
            }
            (true, _) => (origin.saturating_sub(1), origin + extent),
            (false, 0..) => (0, i64::MAX),
            (false, _) => (i64::MIN, -1),
        };
        let mut bound = |bound| (extent > SHORT || self.one_in(2)).then_some(bound);
        let (start, stop) = (bound(start), bound(far.clamp(low, high)));
        Item::Slice(start, stop, if self.one_in(120) { 0 } else { sign * step })
    }

    /// Ranges of a few cells each.
    fn ranges(&mut self, origin: i64, extent: i64, literal: bool) -> Item {
        let count = self.pick(&[1, 2, 2, 3, 4, 0]);
        let pairs = self.several(count, |dice| {
            let start = dice.index(origin, extent, literal).max(NONE + 1);
            let stop = start.saturating_add(dice.pick(&[1, 2, 2, 3, 3, 4, 5, 6, 0, -1]));
            let inside = literal && !dice.one_in(20);
            let stop = if inside { stop.min(origin + extent).max(start) } else { stop };
            // A stop of -1 would count from the end.
            let stop = if extent > SHORT && start == 0 { stop.max(0) } else { stop.max(NONE + 1) };
            [start, stop].map(|bound| if extent <= SHORT && dice.one_in(6) { NONE } else { bound })
        });
        Item::Ranges(Dense { shape: vec![count as i64, 2], values: pairs.concat() })
    }

    /// The mask, packed among bits that are set.
    fn bits(&mut self, mask: Dense<bool>) -> Item {
        let first = self.pick(&[0, 0, 3, 8, 77]);
        let mut bytes = vec![u8::MAX; (first + mask.values.len()).div_ceil(8)];
        for (bit, &set) in (first..).zip(&mask.values) {
            bytes[bit / 8] ^= u8::from(!set) << (bit % 8);
        }
        Item::Bits(mask, bytes, first as i64)
    }

    /// An array that sometimes repeats along some axes, as a broadcast one does.
    fn array(&mut self, shape: &[i64], mut value: impl FnMut(&mut Self) -> i64) -> Dense<i64> {
        let repeats = self.one_in(5);
        let own = Vec::from_iter(
            shape.iter().map(|&n| if repeats && self.one_in(2) { n.min(1) } else { n }),
        );
        let compact = Dense::generate(&own, || value(self));
        Dense {
            shape: shape.to_vec(),
            values: positions(shape).map(|at| *compact.at(&at)).collect(),
        }
    }

    fn shape(&mut self, ranks: &[usize], longest: i64) -> Vec<i64> {
        let rank = self.pick(ranks);
        self.several(rank, |dice| if dice.one_in(40) { 0 } else { dice.within(1..=longest) })
    }

    /// The shape of an index array, which usually broadcasts to `common`.
    fn array_shape(&mut self, common: &[i64], mode: Mode) -> Vec<i64> {
        if mode.arrays == Arrays::Outer || self.one_in(25) {
            return self.shape(&[1, 1, 1, 2, 0], 4);
        }
        let skipped = if self.one_in(4) { self.below(common.len() + 1) } else { 0 };
        common[skipped..].iter().map(|&extent| if self.one_in(4) { 1 } else { extent }).collect()
    }

    fn selection(&mut self, domain: &Region, mode: Mode) -> Vec<Item> {
        let (rank, literal) = (domain.shape.len(), mode.literal);
        let mut common = self.shape(&[1, 1, 2], 5);
        let (mut items, mut axis) = (Vec::new(), 0);
        while axis < rank {
            let (origins, shape) = (&domain.origin[axis..], &domain.shape[axis..]);
            let short = shape.iter().take_while(|&&extent| extent <= SHORT).count();
            let index = |dice: &mut Self, a: usize| dice.index(origins[a], shape[a], literal);
            let item = match self.below(16) {
                0 | 1 => Item::Index(index(self, 0)),
                2..=4 => {
                    let shape = self.array_shape(&common, mode);
                    Item::Array(self.array(&shape, |dice| index(dice, 0)))
                }
                10 | 11 => self.ranges(origins[0], shape[0], literal),
                5 => {
                    let lanes = 1 + self.below(shape.len());
                    let shape = [self.array_shape(&common, mode), vec![lanes as i64]].concat();
                    let mut lane = (0..lanes).cycle();
                    Item::Points(Dense::generate(&shape, || index(self, lane.next().unwrap())))
                }
                6 if short > 0 => {
                    let mut shape = shape[..=self.below(short.min(3))].to_vec();
                    shape[0] += i64::from(self.one_in(30));
                    let rarity = self.pick(&[1, 2, 2, 5]);
                    let mask = Dense::generate(&shape, || self.one_in(rarity));
                    common = vec![mask.values.iter().filter(|&&set| set).count() as i64];
                    if self.one_in(3) { self.bits(mask) } else { Item::Mask(mask) }
                }
                7 if items.len() < 4 => Item::NewAxis,
                8 if short == shape.len() => break,
                9 if !items.iter().any(|item| matches!(item, Item::Ellipsis)) => {
                    axis += self.below(short + 1);
                    Item::Ellipsis
                }
                _ => self.slice(origins[0], shape[0], literal),
            };
            axis += item.axes_consumed();
            items.push(item);
        }
        match self.below(150) {
            144 => items.push(Item::Index(0)),
            145 => items.extend([Item::Ellipsis, Item::Ellipsis]),
            146 => items.push(Item::Mask(Dense::generate(&[], || true))),
            147 => items.push(Item::Points(Dense::generate(&[2, 0], || 0))),
            148.. => items.push(Item::NewAxis),
            _ => {}
        }
        items
    }

    /// A domain and maps from it into `target`, with diagonals, strides of 0 and unread axes.
    fn maps_into(&mut self, target: &Region) -> (Region, Vec<Map>) {
        let mut shape = self.shape(&[1, 1, 2, 2, 3, 3, 4, 0], 4);
        if volume(&target.shape) == 0 {
            shape.push(0);
        }
        let domain = Region { origin: self.several(shape.len(), |d| d.within(-5..=5)), shape };
        let axes = target.origin.iter().zip(&target.shape);
        let maps =
            axes.map(|(&origin, &extent)| self.map(&domain, origin, extent.max(1))).collect();
        (domain, maps)
    }

    fn map(&mut self, domain: &Region, origin: i64, extent: i64) -> Map {
        let start = self.position(extent);
        let (sign, room) = self.pick(&[(1, extent - 1 - start), (-1, start)]);
        let first = origin + start;
        match self.below(6) {
            0..=2 if !domain.shape.is_empty() => {
                let axis = self.below(domain.shape.len());
                let stride = sign * self.position(room / (domain.shape[axis] - 1).max(1) + 1);
                let offset =
                    stride.checked_mul(domain.origin[axis]).and_then(|n| first.checked_sub(n));
                offset.map_or(Map::Constant(first), |offset| Map::Affine { axis, offset, stride })
            }
            3 | 4 => {
                let shape: Vec<i64> = domain.shape.iter().map(|&n| self.pick(&[1, n])).collect();
                let step = self.pick(&[1, 1, 1, 2, 3, 0]);
                let array = self.array(&shape, |dice| dice.position(room / step.max(1) + 1));
                Map::Array { array, offset: first, stride: sign * step }
            }
            _ => Map::Constant(first),
        }
    }

    /// A layout in which no two request cells share a byte.
    fn memory(&mut self, request_shape: &[i64], storage_rank: usize) -> Memory {
        let item_size = self.pick(&[1, 2, 4, 8, 16, 1, 2, 4, 8, 3, 12, 40]);
        let order = |dice: &mut Self, rank| match dice.below(3) {
            0 => (0..rank).collect(),
            1 => (0..rank).rev().collect(),
            _ => dice.permutation(rank),
        };
        let (mut request_strides, mut span) = (vec![0; request_shape.len()], item_size as i64);
        let tidy = self.one_in(2);
        for axis in order(self, request_shape.len()).into_iter().rev() {
            span += if tidy { 0 } else { self.pick(&[0, 0, 1, item_size as i64]) };
            request_strides[axis] = if tidy || self.one_in(2) { span } else { -span };
            span = span.saturating_mul(request_shape[axis].clamp(1, 1 << 20)).min(1 << 40);
        }
        Memory {
            item_size,
            chunk_order: order(self, storage_rank),
            clipped: self.one_in(3),
            request_shape: request_shape.to_vec(),
            request_strides,
        }
    }

    /// A shape that divides `shape`.
    fn divisors(&mut self, shape: &[i64]) -> Vec<i64> {
        let divisor = |&extent: &i64| {
            let factor = (1..=self.within(1..=6)).rfind(|factor| extent % factor == 0).unwrap();
            self.pick(&[factor, extent / factor])
        };
        shape.iter().map(divisor).collect()
    }
}

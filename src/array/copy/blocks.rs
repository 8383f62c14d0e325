//! A view divided into blocks, each of which is read or written in one transfer.

use std::ops::Range;

use crate::error::Result;
use crate::kernel::Dims;
use crate::kernel::memory::{self, write};
use crate::select::{Mode, Selector};
use crate::transform::Transform;

/// How one axis is divided.
#[derive(Clone)]
pub(super) struct Division {
    /// Where each block starts, and then the extent.
    places: Vec<i64>,
    /// The position at each place, unless they are the same.
    order: Option<Vec<i64>>,
}

/// A block's positions on one axis.
pub(super) enum Positions {
    Range(Range<i64>),
    List(Vec<i64>),
}

impl Positions {
    pub fn count(&self) -> usize {
        match self {
            Self::Range(range) => (range.end - range.start) as usize,
            Self::List(list) => list.len(),
        }
    }
}

/// The part of a view at some positions of each axis.
pub(super) fn select<'a>(
    view: &Transform,
    axes: impl Iterator<Item = &'a Positions>,
) -> Result<Transform> {
    let selector = |positions: &'a Positions| match positions {
        Positions::Range(range) => Selector::slice(range.start, range.end, 1),
        Positions::List(list) => Selector::array(&list[..]),
    };
    view.select(&axes.map(selector).collect::<Vec<_>>(), Mode::OUTER)
}

/// A block's positions on one axis, and which of them it shares with each block of the other view.
pub(super) struct Overlaps {
    pub positions: Positions,
    /// The other block's number, and the places among `positions`. Both ascend.
    pub shared: Vec<(usize, Range<usize>)>,
}

impl Division {
    /// Takes as many of the pieces between `places` as make at most `most` positions, and at least one. A block
    /// also ends at each place that `is_forced`.
    pub fn new(
        places: impl Iterator<Item = i64>,
        most: i64,
        is_forced: impl Fn(i64) -> bool,
    ) -> Result<Self> {
        let (mut kept, mut start, mut last) = (vec![0], 0, 0);
        for place in places {
            if last > start && (place - start > most || is_forced(last)) {
                memory::push(&mut kept, last)?;
                start = last;
            }
            last = place;
        }
        memory::push(&mut kept, last)?;
        Ok(Self { places: kept, order: None })
    }

    pub fn with_order(self, order: Option<Vec<i64>>) -> Self {
        Self { order, ..self }
    }

    pub fn count(&self) -> usize {
        self.places.len() - 1
    }

    pub fn range(&self, block: usize) -> Range<i64> {
        self.places[block]..self.places[block + 1]
    }

    /// The most positions in a block.
    pub fn widest(&self) -> i64 {
        widest(self.places[1..].iter().copied())
    }

    fn block_at(&self, place: i64) -> usize {
        self.places.partition_point(|&start| start <= place) - 1
    }

    /// The overlaps of each block of the source, and of each of the target, whose positions are in order.
    ///
    /// Where the source has an order, both sides list a block's positions by the other's block and then by
    /// their value. So what two blocks share is side by side in each, and in the same order.
    pub fn overlaps(source: &Self, target: &Self) -> Result<[Vec<Overlaps>; 2]> {
        let Some(order) = &source.order else {
            return Ok([source.ranges_shared_with(target)?, target.ranges_shared_with(source)?]);
        };
        let blocks =
            |(place, &position)| [source.block_at(place as i64), target.block_at(position)];
        let mut all = write::collect(order.iter().enumerate().map(|each| (blocks(each), *each.1)))?;
        let mut sides = [Vec::new(), Vec::new()];
        for (own, other) in [(0, 1), (1, 0)] {
            all.sort_unstable_by_key(|&(blocks, position)| (blocks[own], blocks[other], position));
            for block in all.chunk_by(|a, b| a.0[own] == b.0[own]) {
                let (list, mut shared) =
                    (write::collect(block.iter().map(|each| each.1))?, Vec::new());
                let mut end = 0;
                for piece in block.chunk_by(|a, b| a.0[other] == b.0[other]) {
                    end += piece.len();
                    memory::push(&mut shared, (piece[0].0[other], end - piece.len()..end))?;
                }
                memory::push(
                    &mut sides[own],
                    Overlaps { positions: Positions::List(list), shared },
                )?;
            }
        }
        Ok(sides)
    }

    fn ranges_shared_with(&self, other: &Self) -> Result<Vec<Overlaps>> {
        let mut all = memory::reserve(self.count())?;
        for own in (0..self.count()).map(|block| self.range(block)) {
            let local = |place: i64| (place.clamp(own.start, own.end) - own.start) as usize;
            let shared =
                |block| (block, local(other.range(block).start)..local(other.range(block).end));
            let blocks = other.block_at(own.start)..other.block_at(own.end - 1) + 1;
            let shared = write::collect(blocks.map(shared))?;
            all.push(Overlaps { positions: Positions::Range(own), shared });
        }
        Ok(all)
    }
}

/// The most positions between two neighbouring places, of which the first comes after 0.
pub(super) fn widest(places: impl Iterator<Item = i64>) -> i64 {
    places.fold((0, 0), |(most, last), place| (most.max(place - last), place)).0
}

/// Each combination of a number from every range, in C order. The ranges are not empty.
pub(super) fn combinations(ranges: Dims<Range<usize>>) -> impl Iterator<Item = Dims<usize>> {
    let first = ranges.iter().map(|range| range.start).collect();
    std::iter::successors(Some(first), move |last: &Dims<usize>| {
        let axis = (0..ranges.len()).rfind(|&axis| last[axis] + 1 < ranges[axis].end)?;
        let number =
            |a: usize| if a > axis { ranges[a].start } else { last[a] + usize::from(a == axis) };
        Some((0..ranges.len()).map(number).collect())
    })
}

/// The place in C order of one of the combinations of numbers below some counts.
pub(super) fn number_of(numbers: &[usize], counts: &[usize]) -> usize {
    numbers.iter().zip(counts).fold(0, |all, (number, count)| all * count + number)
}

/// The reverse of [`number_of`].
pub(super) fn unravel(mut number: usize, counts: &[usize]) -> Dims<usize> {
    let mut numbers = Dims::from_slice(counts);
    for each in numbers.iter_mut().rev() {
        (*each, number) = (number % *each, number / *each);
    }
    numbers
}

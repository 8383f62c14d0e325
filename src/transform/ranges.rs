//! Index arrays that are evenly spaced in pieces, kept as those pieces.

use crate::check;
use crate::error::Result;
use crate::kernel::memory;

/// The values `first`, `first + step` and so on, `count` of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueRange {
    pub first: i64,
    pub count: i64,
}

impl ValueRange {
    pub fn last(self, step: i64) -> i64 {
        self.first.wrapping_add(step.wrapping_mul(self.count - 1))
    }
}

/// Ranges of values with one step, which is not 0. None is empty, and none continues the one before.
/// Any two values differ by at most `i64::MAX`.
#[derive(Debug)]
pub(crate) struct Ranges {
    step: i64,
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    first: i64,
    /// The position after the range's last.
    end: i64,
}

impl Ranges {
    /// No ranges yet, and room for `capacity`. More than 2^32 - 1 is `Limit`.
    pub fn with_capacity(step: i64, capacity: i64) -> Result<Self> {
        debug_assert!(step != 0);
        Ok(Self { step, pieces: memory::reserve(check::entries(&[capacity])?)? })
    }

    /// Adds a range, which may be empty.
    #[inline]
    pub fn push(&mut self, range: ValueRange) -> Result<()> {
        if range.count == 0 {
            return Ok(());
        }
        let total = i128::from(self.cells()) + i128::from(range.count);
        let end = check::fits("the number of cells in the ranges", total)?;
        if let Some(last) = self.count().checked_sub(1)
            && self.get(last).last(self.step).checked_add(self.step) == Some(range.first)
        {
            self.pieces[last].end = end;
            return Ok(());
        }
        memory::push(&mut self.pieces, Piece { first: range.first, end })
    }

    /// The step between the values inside a range.
    #[inline]
    pub fn step(&self) -> i64 {
        self.step
    }

    /// The number of ranges.
    #[inline]
    pub fn count(&self) -> usize {
        self.pieces.len()
    }

    /// The number of values.
    #[inline]
    pub fn cells(&self) -> i64 {
        self.position(self.count())
    }

    /// The ranges in order: each one's positions follow those of the one before.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ValueRange> + Clone {
        (0..self.count()).map(|number| self.get(number))
    }

    #[inline]
    pub fn get(&self, number: usize) -> ValueRange {
        let Piece { first, end } = self.pieces[number];
        ValueRange { first, count: end - self.position(number) }
    }

    /// The position at which a range starts.
    #[inline]
    pub fn position(&self, number: usize) -> i64 {
        number.checked_sub(1).map_or(0, |before| self.pieces[before].end)
    }

    /// The number of the range that holds a position. Neighbours of `guess` are found at once.
    #[inline]
    fn find(&self, position: i64, guess: usize) -> usize {
        let holds = |&number: &usize| {
            number < self.count()
                && (self.position(number)..self.pieces[number].end).contains(&position)
        };
        let near = [guess, guess + 1, guess.wrapping_sub(1)].into_iter().find(holds);
        near.unwrap_or_else(|| self.pieces.partition_point(|piece| piece.end <= position))
    }

    #[inline]
    fn value(&self, number: usize, position: i64) -> i64 {
        self.pieces[number].first + self.step * (position - self.position(number))
    }

    /// The least and the greatest value, if there are any.
    pub(super) fn extremes(&self) -> (i64, i64) {
        self.iter().fold((i64::MAX, i64::MIN), |(low, high), range| {
            let last = range.last(self.step);
            (low.min(range.first).min(last), high.max(range.first).max(last))
        })
    }

    /// Replaces each position by its value.
    pub(super) fn gather(&self, positions: &mut [i64]) {
        let mut number = 0;
        for position in positions {
            number = self.find(*position, number);
            *position = self.value(number, *position);
        }
    }

    /// Writes the values from `position` on, each plus `bias`, wrapping.
    #[inline(always)]
    pub(super) fn read(&self, mut position: i64, bias: i64, mut out: &mut [i64]) {
        let mut number = self.find(position, 0);
        while !out.is_empty() {
            let count = (self.pieces[number].end - position).min(out.len() as i64);
            let (part, rest) = out.split_at_mut(count as usize);
            let mut value = self.value(number, position).wrapping_add(bias);
            for out in part {
                (*out, value) = (value, value.wrapping_add(self.step));
            }
            (out, position, number) = (rest, position + count, number + 1);
        }
    }

    /// The values at ranges of positions, which are `step` apart inside a range.
    pub(super) fn at(
        &self,
        step: i64,
        positions: impl Iterator<Item = ValueRange> + Clone,
    ) -> Result<Self> {
        let (mut most, mut number) = (0i64, 0);
        for range in positions.clone() {
            let from = self.find(range.first, number);
            number = self.find(range.last(step), from);
            most = most.saturating_add(range.count.min(from.abs_diff(number) as i64 + 1));
        }
        // If the product overflows, no two of the values come from one range.
        let mut result = Self::with_capacity(self.step.checked_mul(step).unwrap_or(1), most)?;
        for ValueRange { first: mut position, count: mut left } in positions {
            while left > 0 {
                number = self.find(position, number);
                let room = match step > 0 {
                    true => self.pieces[number].end - 1 - position,
                    false => position - self.position(number),
                };
                let count = left.min((room as u64 / step.unsigned_abs()) as i64 + 1);
                result.push(ValueRange { first: self.value(number, position), count })?;
                (position, left) = (position.wrapping_add(step.wrapping_mul(count)), left - count);
            }
        }
        Ok(result)
    }
}

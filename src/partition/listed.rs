//! Rows that list their cells one by one.

use std::ops::Range;

use super::entries::Entries;
use super::row::{Block, Span, VisitBlock, Weights};
use crate::kernel::arch::vectorized;
use crate::kernel::blocks;
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;

#[derive(Debug)]
pub(super) struct Listed {
    /// Row `r` owns the entries `pointer[r] .. pointer[r + 1]`, whose positions ascend.
    pub pointer: LongVec<i64>,
    pub entries: Entries,
    /// It has room for the columns that hosts borrow most.
    pub arena: Arena,
}

/// The first of `range` of which `is_before` is false. It is true of all before that one.
pub(super) fn first_after(mut range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    if range.is_empty() || !is_before(range.start) {
        return range.start;
    }
    while !range.is_empty() {
        let middle = range.start + range.len() / 2;
        range = if is_before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

impl Listed {
    #[inline(always)]
    pub fn entries_of(&self, row: usize) -> Range<usize> {
        self.pointer[row] as usize..self.pointer[row + 1] as usize
    }

    #[inline(always)]
    pub fn cell(&self, entry: usize, weights: Weights) -> Span {
        let sum = weights.sum(|lane| self.entries.local(entry, lane));
        Span { sum, step: 0, position: self.entries.position(entry), count: 1 }
    }

    /// A span for each of a row's cells from `position` on.
    #[inline]
    pub fn spans(&self, row: usize, weights: Weights, position: i64) -> impl Iterator<Item = Span> {
        let all = self.entries_of(row);
        let first = first_after(all.clone(), |entry| self.entries.position(entry) < position);
        (first..all.end).map(move |entry| self.cell(entry, weights))
    }

    pub fn for_each_block(
        &self,
        row: usize,
        weights: Weights,
        [sums, positions]: [&mut Block; 2],
        visit: &mut VisitBlock,
    ) {
        let all = self.entries_of(row);
        for block in blocks(all.len()) {
            let block = all.start + block.start..all.start + block.end;
            sums.clear();
            positions.clear();
            vectorized(
                #[inline(always)]
                || {
                    write::append(sums, std::iter::repeat_n(0, block.len()));
                    for (lane, weight) in weights.iter().enumerate().filter(|&(_, w)| w != 0) {
                        let add = |sum: &mut i64, local: i64| *sum += local * weight;
                        self.entries.read_locals(lane, block.start, sums.iter_mut(), add);
                    }
                    self.entries.append_positions(block.clone(), positions);
                },
            );
            visit(sums, positions);
        }
    }
}

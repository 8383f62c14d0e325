//! Rows that list their cells one by one.

use std::ops::Range;

use super::cells::{Block, LaneStrides, Span, VisitBlock, first_after};
use super::entries::Entries;
use crate::kernel::arch::vectorized;
use crate::kernel::blocks;
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;

#[derive(Debug)]
pub(crate) struct Listed {
    /// Row `r` owns the entries `pointer[r] .. pointer[r + 1]`, whose positions ascend.
    pub pointer: LongVec<i64>,
    pub entries: Entries,
    /// An arena with room for the columns that hosts borrow most.
    pub arena: Arena,
}

impl Listed {
    #[inline(always)]
    pub fn entries_of(&self, row: usize) -> Range<usize> {
        self.pointer[row] as usize..self.pointer[row + 1] as usize
    }

    #[inline(always)]
    pub fn cell(&self, entry: usize, strides: LaneStrides) -> Span {
        let offset = strides.offset(|lane| self.entries.local(entry, lane));
        Span { offset, step: 0, position: self.entries.position(entry), count: 1 }
    }

    /// A span for each of a row's cells from `position` on.
    #[inline]
    pub fn spans(
        &self,
        row: usize,
        strides: LaneStrides,
        position: i64,
    ) -> impl Iterator<Item = Span> {
        let all = self.entries_of(row);
        let first = first_after(all.clone(), |entry| self.entries.position(entry) < position);
        (first..all.end).map(move |entry| self.cell(entry, strides))
    }

    pub fn for_each_block(
        &self,
        row: usize,
        strides: LaneStrides,
        [offsets, positions]: [&mut Block; 2],
        visit: &mut VisitBlock,
    ) {
        let all = self.entries_of(row);
        for block in blocks(all.len()) {
            let block = all.start + block.start..all.start + block.end;
            offsets.clear();
            positions.clear();
            vectorized(
                #[inline(always)]
                || {
                    write::append(offsets, std::iter::repeat_n(0, block.len()));
                    for (lane, stride) in strides.iter().enumerate().filter(|&(_, w)| w != 0) {
                        let add = |offset: &mut i64, local: i64| *offset += local * stride;
                        self.entries.read_locals(lane, block.start, offsets.iter_mut(), add);
                    }
                    self.entries.append_positions(block.clone(), positions);
                },
            );
            visit(offsets, positions);
        }
    }
}

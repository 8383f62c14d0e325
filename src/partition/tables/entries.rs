//! Cells in a list, each with its request position and its coordinates in its chunk.
//!
//! A packed entry is one word, with the position in the low half and the coordinates as bit fields
//! in the high half. Entries are plain where chunks are too large for that, and where the columns
//! are what is wanted: a list on one axis that is in the order of its chunks, or the expansion of spans
//! or of a mask. A sorted list needs no entries of its own.
//!
//! In chunks of 16 x 16, the cell (3, 5) at position 9 is the word `0x35_0000_0009`.

use std::ops::Range;

use super::sorted::SortedList;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::Dims;
use crate::kernel::divide::bits_below;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;
use crate::kernel::sort::group::{position, with_position};

#[derive(Debug)]
pub(crate) enum Entries {
    Packed {
        words: LongVec<u64>,
        /// The fields are boxed. Inline, the compiler would test their length in every variant, which
        /// valgrind reports.
        fields: Box<[Field]>,
    },
    Plain {
        /// The positions are left empty if each entry's position is its number.
        positions: LongVec<i64>,
        /// The lanes of each entry in turn.
        locals: LongVec<i64>,
        lanes: usize,
    },
    /// Each entry's position is its number.
    Sorted(SortedList),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    shift: u32,
    mask: u32,
}

impl Field {
    /// A field that keeps nothing.
    pub const NONE: Self = Self { shift: 32, mask: 0 };

    /// A field for each axis, the last at bit 32, if they all fit.
    pub fn for_axes(axes: &[Axis]) -> Option<Dims<Self>> {
        let mut fields = Dims::from_elem(Self::NONE, axes.len());
        let mut shift = 32;
        for (field, axis) in fields.iter_mut().zip(axes).rev() {
            let bits = bits_below(axis.edge_range().1.min(axis.extent()));
            if shift + bits > 64 {
                return None;
            }
            if bits > 0 {
                *field = Self { shift, mask: u32::MAX >> (32 - bits) };
            }
            shift += bits;
        }
        Some(fields)
    }

    #[inline(always)]
    pub fn pack(self, local: i64) -> u64 {
        (local as u64 & u64::from(self.mask)) << self.shift
    }

    #[inline(always)]
    pub fn unpack(self, word: u64) -> i64 {
        (word >> self.shift & u64::from(self.mask)) as i64
    }
}

impl Entries {
    pub fn length(&self) -> usize {
        match self {
            Self::Packed { words, .. } => words.len(),
            Self::Plain { locals, lanes, .. } => locals.len() / lanes,
            Self::Sorted(list) => list.values().len(),
        }
    }

    #[inline(always)]
    pub fn position(&self, entry: usize) -> i64 {
        match self {
            Self::Packed { words, .. } => position(words[entry]).into(),
            Self::Plain { positions, .. } => positions.get(entry).map_or(entry as i64, |&p| p),
            Self::Sorted(_) => entry as i64,
        }
    }

    #[inline(always)]
    pub fn append_positions(&self, entries: Range<usize>, out: &mut impl write::Room<i64>) {
        match self {
            Self::Packed { words, .. } => {
                write::append(out, words[entries].iter().map(|&word| position(word).into()));
            }
            Self::Plain { positions, .. } if !positions.is_empty() => {
                write::append(out, positions[entries].iter().copied());
            }
            _ => write::append(out, entries.map(|entry| entry as i64)),
        }
    }

    /// Replaces each position `p` by `new(p)`, which is below 2^32.
    pub fn renumber(&mut self, new: impl Fn(usize) -> i64) -> Result<()> {
        let length = self.length();
        match self {
            Self::Packed { words, .. } => {
                for word in words.iter_mut() {
                    *word = with_position(*word, new(position(*word) as usize) as u32);
                }
            }
            Self::Plain { positions, .. } if positions.is_empty() => {
                *positions = LongVec::collect((0..length).map(new))?;
            }
            Self::Plain { positions, .. } => {
                positions.iter_mut().for_each(|position| *position = new(*position as usize));
            }
            Self::Sorted(_) => unreachable!("only what is grouped again is renumbered"),
        }
        Ok(())
    }

    #[inline(always)]
    pub fn local(&self, entry: usize, lane: usize) -> i64 {
        match self {
            Self::Packed { words, fields } => fields[lane].unpack(words[entry]),
            Self::Plain { locals, lanes, .. } => locals[entry * lanes + lane],
            Self::Sorted(list) => list.local()(&list.values()[entry]),
        }
    }

    /// Hands `store` the local coordinate on `lane` of each entry from `start` on, with its place.
    #[inline(always)]
    pub fn read_locals<P>(
        &self,
        lane: usize,
        start: usize,
        places: impl Iterator<Item = P>,
        store: impl Fn(P, i64),
    ) {
        match self {
            Self::Packed { words, fields } => {
                let field = fields[lane];
                places.zip(&words[start..]).for_each(|(to, &word)| store(to, field.unpack(word)));
            }
            Self::Sorted(list) => {
                let locals = list.values()[start..].iter().map(list.local());
                places.zip(locals).for_each(|(to, local)| store(to, local));
            }
            Self::Plain { locals, lanes: 1, .. } => {
                places.zip(&locals[start..]).for_each(|(to, &local)| store(to, local));
            }
            Self::Plain { locals, lanes, .. } => {
                let locals = locals[start * lanes + lane..].iter().step_by(*lanes);
                places.zip(locals).for_each(|(to, &local)| store(to, local));
            }
        }
    }
}

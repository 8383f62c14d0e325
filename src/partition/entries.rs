//! The compact form of an index table's cells.
//!
//! An entry is one word, with its request position in the low half and its chunk-local coordinates
//! as bit fields in the high half. Chunks too large for that keep the coordinates in a list beside.
//! A sorted list on one axis keeps that list alone, since each entry's position is its number.

use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::divide::bits_below;
use crate::kernel::group::{position, with_position};
use crate::kernel::{Dims, write};

#[derive(Debug)]
pub(crate) struct Entries {
    /// Empty if the entries are in request order.
    pub words: Vec<u64>,
    pub locals: Locals,
}

#[derive(Debug)]
pub(crate) enum Locals {
    /// A field for each lane.
    Packed(Dims<Field>),
    /// The lanes of each entry in turn, and their number.
    Listed(Vec<i64>, usize),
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
        match &self.locals {
            Locals::Packed(_) => self.words.len(),
            Locals::Listed(locals, lanes) => locals.len() / lanes,
        }
    }

    #[inline(always)]
    pub fn position(&self, entry: usize) -> u32 {
        self.words.get(entry).map_or(entry as u32, |&word| position(word))
    }

    /// Writes the positions of the entries from `start` on.
    #[inline(always)]
    pub fn read_positions(&self, start: usize, out: &mut [i64]) {
        match self.words.get(start..).filter(|words| !words.is_empty()) {
            Some(words) => {
                out.iter_mut().zip(words).for_each(|(out, &w)| *out = position(w).into())
            }
            None => out.iter_mut().zip(start as i64..).for_each(|(out, entry)| *out = entry),
        }
    }

    /// Replaces each position `p` by `new(p)`.
    pub fn renumber(&mut self, new: impl Fn(usize) -> u32) -> Result<()> {
        if self.words.is_empty() {
            self.words = write::collect((0..self.length()).map(|entry| entry as u64))?;
        }
        self.words.iter_mut().for_each(|w| *w = with_position(*w, new(position(*w) as usize)));
        Ok(())
    }

    #[inline(always)]
    pub fn local(&self, entry: usize, lane: usize) -> i64 {
        match &self.locals {
            Locals::Packed(fields) => fields[lane].unpack(self.words[entry]),
            Locals::Listed(locals, lanes) => locals[entry * lanes + lane],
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
        match &self.locals {
            Locals::Packed(fields) => {
                let field = fields[lane];
                for (place, &word) in places.zip(&self.words[start..]) {
                    store(place, field.unpack(word));
                }
            }
            Locals::Listed(locals, lanes) => {
                for (place, &local) in
                    places.zip(locals[start * lanes + lane..].iter().step_by(*lanes))
                {
                    store(place, local);
                }
            }
        }
    }
}

//! The true cells of a mask, in the request's order.
//!
//! A sparse mask is listed, a block at a time. A dense one is walked a [`Line`] at a time, since
//! successive lines mostly lie in the same chunks.

use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;

use super::heads::Heads;
use super::keys::Terms;
use super::line::Line;
use super::{AddressBook, BATCH};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::arch::{vectorized, with_bit_instructions};
use crate::kernel::bits::bitmap::Bitmap;
use crate::kernel::copy::{Density, InOrder};
use crate::kernel::divide::{Divisor, SMALL};
use crate::kernel::memory::{self, write};
use crate::kernel::{BLOCK, blocks};
use crate::transform::{Map, Transform};

/// With more cells than this for each true one, a mask is sparse.
const SPARSE: usize = 40;
/// The lengths of a line that repay starting it, and whose tables stay in the cache.
const LINE: Range<usize> = 64..(16 << 10) + 1;
/// Fewer lines in the same chunks do not repay their table.
const LEAST_LINES: i64 = 4;
const SAMPLED_WORDS: usize = 1024;
const CELLS_AHEAD: usize = 1024;

/// One axis of the mask, along one axis of the grid.
#[derive(Clone, Copy)]
struct Side {
    extent: Divisor,
    first: u32,
    stride: i32,
    terms: Terms,
}

pub(super) struct MaskCells<'a> {
    bitmap: &'a Bitmap,
    sides: Vec<Side>,
    /// The terms of the grid's other axes, each of which has one coordinate.
    constant: u32,
    /// For a dense mask.
    lines: Option<Lines>,
}

struct Lines {
    /// The number of the sides before a line's own.
    axis: usize,
    line: Line,
    heads: Heads,
    /// Room for a line's bits.
    windows: Vec<u64>,
}

fn cell_count(sides: &[Side]) -> usize {
    sides.iter().map(|side| side.extent.get() as usize).product()
}

/// Adds the terms of some sides to the key of each cell, which is numbered in their C order.
#[inline(never)]
fn add_terms(sides: &[Side], numbers: &mut [u32], keys: &mut [u32]) {
    for &Side { extent, first, stride, terms } in sides.iter().rev() {
        let (numbers, keys) = (&mut *numbers, &mut *keys);
        vectorized(
            #[inline(always)]
            move || {
                for (number, key) in numbers.iter_mut().zip(keys) {
                    let (rest, along) = extent.divide_narrow(*number);
                    *number = rest;
                    *key += terms.of(first.wrapping_add(along.wrapping_mul(stride as u32)));
                }
            },
        );
    }
}

/// [`add_terms`] for the cells from `first` on, at most a block of them.
#[inline(never)]
fn add_terms_from(sides: &[Side], first: usize, keys: &mut [u32]) {
    let mut numbers = ArrayVec::<u32, BLOCK>::new();
    write::append(&mut numbers, (first..first + keys.len()).map(|number| number as u32));
    add_terms(sides, &mut numbers, keys);
}

impl<'a> MaskCells<'a> {
    /// `None` unless the maps are constants and the axes of one mask, which lies on the grid. Also for
    /// a dense mask without lines that suit, or with stretches, which a copier moves whole.
    pub fn new(transform: &'a Transform, grid: &Grid, book: &AddressBook) -> Result<Option<Self>> {
        let Some(mut this) = Self::listed(transform, grid, book) else { return Ok(None) };
        if cell_count(&this.sides) / SPARSE <= this.bitmap.count() {
            let words = this.bitmap.words();
            // An odd step does not keep to one column of the mask.
            let sample = words.iter().step_by((words.len() / SAMPLED_WORDS) | 1).copied();
            let axis = line_axis(&this.sides, book.items.size);
            let Some(axis) = axis.filter(|_| Density::of(sample) != Density::Clustered) else {
                return Ok(None);
            };
            let sides = &this.sides[axis..];
            let mut keys = memory::filled(cell_count(sides), this.constant)?;
            blocks(keys.len()).for_each(|part| add_terms_from(sides, part.start, &mut keys[part]));
            let (mut heads, bits) =
                (write::collect(keys.iter().copied())?, (64 / book.items.size).ilog2());
            heads.dedup_by_key(|key| *key >> bits);
            this.lines = Some(Lines {
                axis,
                heads: Heads::new(heads, keys.len().div_ceil(BLOCK))?,
                windows: memory::filled(keys.len().div_ceil(64), 0)?,
                line: Line::new(keys, book)?,
            });
        }
        Ok(Some(this))
    }

    fn listed(transform: &'a Transform, grid: &Grid, book: &AddressBook) -> Option<Self> {
        let (mut mask, mut sides, mut constant) = (None, Vec::new(), 0);
        for ((map, axis), &terms) in transform.maps().iter().zip(grid.axes()).zip(&book.terms) {
            let (first, stride) = map.offset_and_stride();
            let Map::Array { array, .. } = map else {
                matches!(map, Map::Constant(_)).then(|| constant += terms.of(first as u32))?;
                continue;
            };
            let (own, along) = array.mask()?;
            sides.resize(own.shape.len(), None);
            let last = first.checked_add(stride.checked_mul(own.shape[along] - 1)?)?;
            let (extent, stride) = (Divisor::new(own.shape[along]), stride.try_into().ok()?);
            let suits = Arc::ptr_eq(mask.get_or_insert(own), own)
                && stride != 0
                && array.shape() == transform.domain().shape()
                && [first, last].iter().all(|end| axis.coordinates().contains(end))
                && sides[along]
                    .replace(Side { extent, first: first as u32, stride, terms })
                    .is_none();
            suits.then_some(())?;
        }
        let (bitmap, sides) = (&mask?.bitmap, sides.into_iter().collect::<Option<Vec<_>>>()?);
        let is_small = (cell_count(&sides) as i64) < SMALL;
        is_small.then_some(Self { bitmap, sides, constant, lines: None })
    }

    /// # Safety
    /// As for [`Cellwise::copy`](super::Cellwise::copy), with an item in order for each true cell.
    pub unsafe fn copy(&mut self, book: &mut AddressBook, request: InOrder) -> Result<()> {
        // SAFETY: by the caller.
        unsafe {
            match self.lines.take() {
                Some(lines) => self.copy_lines(lines, book, request),
                None => self.copy_listed(book, request),
            }
        }
    }

    /// # Safety
    /// As for [`Self::copy`].
    unsafe fn copy_listed(&self, book: &mut AddressBook, mut request: InOrder) -> Result<()> {
        let (mut word, mut numbers) = (0, [0; BATCH]);
        while word < self.bitmap.words().len() {
            let mut entries = ArrayVec::<u64, BATCH>::new();
            with_bit_instructions(
                #[inline(always)]
                || {
                    word = self.bitmap.emit_from(word, &mut entries);
                    for (number, entry) in numbers.iter_mut().zip(&entries) {
                        *number = (entry >> 32) as u32;
                    }
                },
            );
            let count = entries.len();
            let keys = &mut [self.constant; BATCH][..count];
            add_terms(&self.sides, &mut numbers[..count], keys);
            book.admit(keys)?;
            // SAFETY: by the caller. The keys were checked.
            unsafe { book.kernel.copy_listed(keys, book.chunks(), request) };
            request.next = request.next.wrapping_offset(request.step * count as isize);
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::copy`].
    #[inline(never)]
    unsafe fn copy_lines(
        &self,
        Lines { axis, mut line, mut heads, mut windows }: Lines,
        book: &mut AddressBook,
        mut request: InOrder,
    ) -> Result<()> {
        let (outer, bitmap) = (&self.sides[..axis], self.bitmap);
        let (line_count, length) = (cell_count(outer), line.keys.len());
        let (width, ahead) = (book.items.size, CELLS_AHEAD.div_ceil(length));
        for first in (0..line_count).step_by(BLOCK - ahead) {
            let terms = &mut [0; BLOCK][..BLOCK.min(line_count - first)];
            add_terms_from(outer, first, terms);
            for (i, &term) in terms.iter().enumerate().take(BLOCK - ahead) {
                let start = (first + i) * length;
                let is_used = |lines_on: usize| {
                    bitmap.may_have_set(start + lines_on * length..start + (lines_on + 1) * length)
                };
                let later = terms.get(i + ahead).filter(|_| is_used(ahead));
                if later.is_none() && !is_used(0) {
                    continue;
                }
                let words = bitmap.aligned(start, length, &mut windows);
                line.enter(term, book, |span| {
                    bitmap.windows(start + span.start, span.len()).any(|bits| bits != 0)
                })?;
                let (offset, mut addresses) =
                    (book.chunks().place(term) as usize * width, line.addresses.as_chunks().0);
                for (piece, words) in words.chunks(BLOCK / 64).enumerate() {
                    if let Some(&later) = later {
                        heads.fetch(later, piece, book);
                    }
                    // SAFETY: by the caller. Entering the line checked its cells.
                    request = unsafe { book.kernel.copy_masked(words, addresses, offset, request) };
                    addresses = &addresses[words.len()..];
                }
            }
        }
        Ok(())
    }
}

impl Side {
    fn byte_step(self, item_size: usize) -> i64 {
        i64::from(self.stride).abs() * i64::from(self.terms.cell_step) * item_size as i64
    }

    fn cells_per_chunk(self) -> i64 {
        (self.terms.edge.get() / i64::from(self.stride).abs()).max(1)
    }
}

/// The fewest last axes that make a line, if its cells lie close together in their chunks.
fn line_axis(sides: &[Side], item_size: usize) -> Option<usize> {
    let suits = |&axis: &usize| {
        LINE.contains(&cell_count(&sides[axis..]))
            && sides[axis - 1].cells_per_chunk() >= LEAST_LINES
    };
    (1..sides.len()).rfind(suits).filter(|_| sides[sides.len() - 1].byte_step(item_size) <= 32)
}

#[cfg(test)]
mod tests {
    use ndarray::ArrayD;

    use super::*;
    use crate::{Mode, Selector};

    #[test]
    fn a_dense_mask_needs_scattered_cells_and_lines_that_share_small_chunks() {
        // The first axis of its lines, or `None` if it is listed. `None` if it is not taken at all.
        let way = |shape: &[i64], edges: &[i64], order: &[usize], (stretch, period)| {
            let (grid, mut cell) = (Grid::regular(shape, edges).unwrap(), 0usize);
            let extents = Vec::from_iter(shape.iter().map(|&extent| extent as usize));
            let mask = ArrayD::from_shape_simple_fn(extents, || {
                cell += 1;
                cell % period < stretch
            });
            let whole = Transform::from_shape(shape).unwrap();
            let picked = whole.select(&[Selector::array(&mask)], Mode::NUMPY).unwrap();
            let items = super::super::Items::new(order, 4, false);
            let book = AddressBook::new(&grid, order, items, (Vec::new(), 0)).unwrap().unwrap();
            let cells = MaskCells::new(&picked, &grid, &book).unwrap()?;
            Some(cells.lines.map(|lines| lines.axis))
        };
        assert_eq!(way(&[20, 100], &[10, 10], &[0, 1], (1, 3)), Some(Some(1)));
        assert_eq!(way(&[20, 100, 3], &[10, 10, 3], &[0, 1, 2], (1, 3)), Some(Some(1)));
        assert_eq!(way(&[20, 100], &[1, 10], &[1, 0], (1, 50)), Some(None));
        assert_eq!(way(&[20, 100], &[1, 10], &[0, 1], (1, 3)), None);
        assert_eq!(way(&[20, 100], &[10, 10], &[1, 0], (1, 3)), None);
        assert_eq!(way(&[20, 100], &[10, 10], &[0, 1], (20, 60)), None);
        assert_eq!(way(&[20, 600], &[10, 300], &[0, 1], (1, 3)), Some(Some(1)));
    }
}

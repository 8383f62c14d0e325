//! The true cells of a mask, in the request's order.
//!
//! A sparse mask is listed, a block at a time. A dense one is walked by *lines*, which are its last
//! few axes. Successive lines mostly lie in the same chunks, so they share one table of addresses.

use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;

use super::keys::Terms;
use super::{AddressBook, BATCH};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::arch::{prefetch, vectorized, with_bit_instructions};
use crate::kernel::bitmap::Bitmap;
use crate::kernel::divide::{Divisor, SMALL};
use crate::kernel::plane::{Density, InOrder, MaskedLine};
use crate::kernel::{BLOCK, Dims, blocks, memory, write};
use crate::transform::{Map, Transform};

/// With more cells than this for each true one, a mask is sparse.
const SPARSE: usize = 40;
/// The lengths of a line that repay starting it, and whose tables stay in the cache.
const LINE: Range<usize> = 64..(16 << 10) + 1;
/// Fewer lines in the same chunks do not repay their table.
const LEAST_LINES: i64 = 4;
/// With so many cells of a line in each chunk, a chunk at a time is faster.
const LONG_SPAN: usize = 256;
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
    sides: Dims<Side>,
    /// The terms of the grid's other axes, each of which has one coordinate.
    constant: u32,
    /// For a dense mask, with the number of the sides before its own.
    line: Option<(usize, Line)>,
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
            let axis = line_axis(&this.sides, book.item_size);
            let Some(axis) = axis.filter(|_| Density::of(sample) != Density::Clustered) else {
                return Ok(None);
            };
            let line = Line::new(&this.sides[axis..], this.constant, book)?;
            if line.keys.len() / line.spans.len() >= LONG_SPAN {
                return Ok(None);
            }
            this.line = Some((axis, line));
        }
        Ok(Some(this))
    }

    fn listed(transform: &'a Transform, grid: &Grid, book: &AddressBook) -> Option<Self> {
        let (mut mask, mut sides, mut constant) = (None, Dims::new(), 0);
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
        let (bitmap, sides) = (&mask?.bitmap, sides.into_iter().collect::<Option<Dims<_>>>()?);
        let is_small = (cell_count(&sides) as i64) < SMALL;
        is_small.then_some(Self { bitmap, sides, constant, line: None })
    }

    /// # Safety
    /// As for [`Cellwise::copy`](super::Cellwise::copy), with an item in order for each true cell.
    pub unsafe fn copy(&mut self, book: &mut AddressBook, request: InOrder) -> Result<()> {
        // SAFETY: by the caller.
        unsafe {
            match self.line.take() {
                Some((axis, line)) => self.copy_lines(axis, line, book, request),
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
    unsafe fn copy_lines(
        &self,
        axis: usize,
        mut line: Line,
        book: &mut AddressBook,
        mut request: InOrder,
    ) -> Result<()> {
        let ((outer, inner), bitmap) = (self.sides.split_at(axis), self.bitmap);
        let (line_count, length) = (cell_count(outer), line.keys.len());
        let (last, width) = (inner[inner.len() - 1], book.item_size);
        let ahead = CELLS_AHEAD.div_ceil(length);
        let per_prefetch = (64 / last.byte_step(width)).min(last.cells_per_chunk()) as usize;
        for first in (0..line_count).step_by(BLOCK - ahead) {
            let keys = &mut [0; BLOCK][..BLOCK.min(line_count - first)];
            add_terms_from(outer, first, keys);
            for (i, &key) in keys.iter().enumerate().take(BLOCK - ahead) {
                let (start, offset) =
                    ((first + i) * length, book.chunks().place(key) as usize * width);
                if bitmap.may_have_set(start..start + length) {
                    line.enter(key, bitmap, start, book)?;
                }
                for piece in blocks(length) {
                    let bits = start + piece.start..start + piece.end;
                    let later = bits.start + ahead * length..bits.end + ahead * length;
                    if let Some(&key) = keys.get(i + ahead).filter(|_| bitmap.may_have_set(later)) {
                        let (own, chunks) = (&line.keys[piece.clone()], book.chunks());
                        let mut cell = 0;
                        while cell < own.len() {
                            prefetch(chunks.address(own[cell] + key, width));
                            cell += per_prefetch;
                        }
                    }
                    let addresses = line.addresses[piece.start..].as_chunks().0;
                    let masked = MaskedLine { bitmap, bits, addresses, offset };
                    // SAFETY: by the caller. A line with true cells was entered, which checked them.
                    request = unsafe { book.kernel.copy_masked(&masked, request) };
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

/// The cells of any line, and their addresses in the chunks of the present one.
struct Line {
    /// Without the terms of the axes before the line's own.
    keys: Vec<u32>,
    highest_place: usize,
    /// The cells that follow one another in one chunk.
    spans: Vec<Range<usize>>,
    /// What those other axes add to the keys for their chunks.
    chunk_term: Option<u32>,
    /// Without what they add for their places. There is one for each bit of whole words.
    addresses: Vec<*mut u8>,
    /// The spans whose chunks a scatter has not written yet.
    unwritten: Vec<Range<usize>>,
}

impl Line {
    fn new(sides: &[Side], constant: u32, book: &AddressBook) -> Result<Self> {
        let (mut keys, mut spans) = (memory::filled(cell_count(sides), constant)?, Vec::new());
        blocks(keys.len()).for_each(|block| add_terms_from(sides, block.start, &mut keys[block]));
        let (chunks, mut start) = (book.chunks(), 0);
        for span in keys.chunk_by(|&a, &b| chunks.number(a) == chunks.number(b)) {
            memory::push(&mut spans, start..start + span.len())?;
            start += span.len();
        }
        Ok(Self {
            highest_place: keys.iter().map(|&key| chunks.place(key)).max().unwrap_or(0) as usize,
            addresses: memory::filled(keys.len().next_multiple_of(64), std::ptr::null_mut())?,
            unwritten: memory::reserve(spans.len())?,
            chunk_term: None,
            keys,
            spans,
        })
    }

    /// Moves to the line of this key and first bit, and checks its cells, which are about to be copied.
    #[inline(always)]
    fn enter(
        &mut self,
        key: u32,
        bitmap: &Bitmap,
        start: usize,
        book: &mut AddressBook,
    ) -> Result<()> {
        let place = book.chunks().place(key);
        let chunk_term = key - place;
        if self.chunk_term.replace(chunk_term) != Some(chunk_term) {
            self.find_addresses(chunk_term, book);
        }
        self.unwritten.retain(|span| {
            let is_written = bitmap.windows(start + span.start, span.len()).any(|bits| bits != 0);
            if is_written {
                book.mark_written(self.keys[span.start] + chunk_term);
            }
            !is_written
        });
        book.check_place(self.highest_place + place as usize)
    }

    fn find_addresses(&mut self, chunk_term: u32, book: &AddressBook) {
        let (chunks, width) = (book.chunks(), book.item_size as u32);
        self.unwritten.clear();
        for span in &self.spans {
            let keys = &self.keys[span.clone()];
            let chunk = chunks.number(keys[0] + chunk_term);
            let start = chunks.starts[chunk];
            for (address, &key) in self.addresses[span.clone()].iter_mut().zip(keys) {
                *address = start.wrapping_add(chunks.place(key) as usize * width as usize);
            }
            if book.written.get(chunk) == Some(&false) {
                self.unwritten.push(span.clone());
            }
        }
    }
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
            let book = AddressBook::new(&grid, order, 4, (Vec::new(), 0), false).unwrap().unwrap();
            let cells = MaskCells::new(&picked, &grid, &book).unwrap()?;
            Some(cells.line.map(|(axis, _)| axis))
        };
        assert_eq!(way(&[20, 100], &[10, 10], &[0, 1], (1, 3)), Some(Some(1)));
        assert_eq!(way(&[20, 100, 3], &[10, 10, 3], &[0, 1, 2], (1, 3)), Some(Some(1)));
        assert_eq!(way(&[20, 100], &[1, 10], &[1, 0], (1, 50)), Some(None));
        assert_eq!(way(&[20, 100], &[1, 10], &[0, 1], (1, 3)), None);
        assert_eq!(way(&[20, 100], &[10, 10], &[1, 0], (1, 3)), None);
        assert_eq!(way(&[20, 100], &[10, 10], &[0, 1], (20, 60)), None);
        assert_eq!(way(&[20, 600], &[10, 300], &[0, 1], (1, 3)), None);
    }
}

//! Copying points and masks in the request's order, which needs every chunk at once.
//!
//! Grouping scattered cells by chunk costs more than copying them. With the address of each chunk at
//! hand, a cell's own address is a few multiplications away, and nothing needs grouping.

mod keys;
mod mask;

use super::{Buffer, RequestLayout};
use crate::error::{Result, error};
use crate::grid::{Axis, Grid};
use crate::kernel::arch::vectorized;
use crate::kernel::plane::{Addressed, Buffers, InOrder};
use crate::kernel::walk::Walk;
use crate::kernel::{Dims, memory};
use crate::transform::{Distances, Map, MapReader, Transform};
use keys::Terms;
use mask::MaskCells;

/// So many cells get their keys at once. The copy of each batch starts by waiting for memory.
const BATCH: usize = 1024;

/// The chunks of a grid, all of one shape.
pub(crate) struct AddressBook {
    terms: Dims<Terms>,
    place_bits: u32,
    kernel: Addressed,
    item_size: usize,
    /// Of a chunk, in items.
    places: usize,
    addresses: Vec<*mut u8>,
    /// By chunk, for a scatter. A gather has none.
    written: Vec<bool>,
    unwritten_count: usize,
}

impl AddressBook {
    /// The chunks are in C order, and have that size. `None` for a grid or an item that does not suit.
    pub fn new(
        grid: &Grid,
        order: &[usize],
        item_size: usize,
        (addresses, chunk_size): (Vec<*mut u8>, usize),
        writes: bool,
    ) -> Result<Option<Self>> {
        let suited = Addressed::new(item_size, writes).zip(Terms::of_grid(grid, order));
        let Some((kernel, (terms, place_bits))) = suited else { return Ok(None) };
        let unwritten_count = if writes { addresses.len() } else { 0 };
        let (written, places) = (memory::filled(unwritten_count, false)?, chunk_size / item_size);
        Ok(Some(Self {
            terms,
            place_bits,
            kernel,
            item_size,
            places,
            addresses,
            written,
            unwritten_count,
        }))
    }

    /// The chunks that have been written to.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        (0..self.written.len()).filter(|&chunk| self.written[chunk])
    }

    #[inline(always)]
    fn chunks(&self) -> Buffers<'_> {
        Buffers { starts: &self.addresses, bits: self.place_bits }
    }

    #[inline(always)]
    fn mark_written(&mut self, key: u32) {
        let written = &mut self.written[(key >> self.place_bits) as usize];
        if !*written {
            (*written, self.unwritten_count) = (true, self.unwritten_count - 1);
        }
    }

    /// So that a planner's mistake cannot become a wild write.
    #[inline(always)]
    fn check_place(&self, highest: usize) -> Result<()> {
        let places = self.places;
        if highest >= places {
            return Err(error!(Internal, "a copy has item {highest} of a chunk of {places}"));
        }
        Ok(())
    }

    /// Checks the cells of some keys, which are about to be copied.
    fn admit(&mut self, keys: &[u32]) -> Result<()> {
        if self.unwritten_count > 0 {
            keys.iter().for_each(|&key| self.mark_written(key));
        }
        let chunks = self.chunks();
        let highest = vectorized(
            #[inline(always)]
            || keys.iter().fold(0, |highest, &key| highest.max(chunks.place(key))),
        );
        self.check_place(highest as usize)
    }
}

/// A selection that names its cells one by one.
pub(crate) struct Cellwise<'a> {
    cells: Cells<'a>,
    count: usize,
    request: Walk,
    /// From the request's lowest address to position zero.
    start: i64,
}

enum Cells<'a> {
    /// By storage axis.
    Points(Vec<MapReader<'a>>),
    Mask(Box<MaskCells<'a>>),
}

impl<'a> Cellwise<'a> {
    /// The number of cells, if an index array has a value for each of them.
    pub fn count(transform: &Transform) -> Option<usize> {
        transform.maps().iter().find_map(|map| {
            let Map::Array { array, .. } = map else { return None };
            let is_listed = array.compact().shape() == transform.domain().shape();
            (is_listed && array.ranges().is_none()).then(|| array.length())
        })
    }

    /// `None` where a chunk at a time is the better way, and for cells that are not on the grid.
    pub fn new(
        transform: &'a Transform,
        layout: &RequestLayout,
        grid: &Grid,
        book: &AddressBook,
    ) -> Result<Option<Self>> {
        let (domain, maps) = (transform.domain(), transform.maps().iter());
        let is_mask = |map: &Map| matches!(map, Map::Array { array, .. } if array.mask().is_some());
        let is_on =
            |(map, axis): (&Map, &Axis)| map.bounds_within(domain, axis.coordinates()).is_ok();
        let count = Self::count(transform).filter(|_| maps.clone().zip(grid.axes()).all(is_on));
        let Some(count) = count else { return Ok(None) };
        let cells = if maps.clone().any(is_mask) {
            let Some(mask) = MaskCells::new(transform, grid, book)? else { return Ok(None) };
            Cells::Mask(Box::new(mask))
        } else {
            Cells::Points(maps.map(|map| map.reader(domain, domain.shape(), 0)).collect())
        };
        let request = Walk::new(domain.shape(), &layout.strides);
        Ok(Some(Self { cells, count, request, start: layout.start }))
    }

    /// # Safety
    /// `book` is the one that this was made with, and each of its addresses has a chunk's bytes.
    /// `request` has the bytes of the layout. The cells are readable on one side and writable on the
    /// other, the sides do not overlap, and no other thread writes the cells.
    pub unsafe fn copy(&mut self, book: &mut AddressBook, request: Buffer) -> Result<()> {
        let in_order = |offset: i64, step: i64| InOrder {
            next: request.start.wrapping_offset((self.start + offset) as isize),
            step: step as isize,
        };
        let readers = match &mut self.cells {
            Cells::Points(readers) => readers,
            Cells::Mask(mask) => {
                let step = self.request.single_stride().expect("a mask's cells are on one axis");
                // SAFETY: by the caller, and the request has an item for each true cell.
                return unsafe { mask.copy(book, in_order(0, step)) };
            }
        };
        let mut coordinates = [0; BATCH];
        for block in
            (0..self.count).step_by(BATCH).map(|first| first..self.count.min(first + BATCH))
        {
            let (coordinates, keys) =
                (&mut coordinates[..block.len()], &mut [0; BATCH][..block.len()]);
            for (reader, terms) in readers.iter().zip(&book.terms) {
                if let Some((Distances::Short(values), bias)) = reader.distances() {
                    terms.add(&values[block.clone()], bias, keys);
                } else {
                    reader.read(block.start, coordinates);
                    terms.add(coordinates, 0, keys);
                }
            }
            book.admit(keys)?;
            self.request.lines(block.start, keys, |offset, step, line| {
                // SAFETY: by the caller. The keys were checked, and the offsets are the layout's.
                unsafe { book.kernel.copy_listed(line, book.chunks(), in_order(offset, step)) }
            });
        }
        Ok(())
    }
}

//! Copying scattered cells in the request's order, which needs every chunk at once.
//!
//! Grouping scattered cells by chunk costs more than copying them. With the address of each chunk at
//! hand, a cell's own address is a few multiplications away, and nothing needs grouping.

mod heads;
mod keys;
mod line;
mod mask;
mod outer;
mod way;

use super::{Buffer, RequestLayout};
use crate::error::{Result, error};
use crate::grid::{Axis, Grid};
use crate::kernel::arch::vectorized;
use crate::kernel::copy::{Addressed, Buffers, InOrder};
use crate::kernel::memory;
use crate::kernel::walk::Walk;
use crate::transform::{Map, Transform};
use keys::{KeyReader, Terms};
use mask::MaskCells;
use outer::{Order, OuterCells};

/// So many cells get their keys at once. The copy of each batch starts by waiting for memory.
const BATCH: usize = 1024;
/// Fewer cells are grouped by chunk in no time.
const LEAST_CELLS: usize = 16;
/// An outer product needs no grouping, so it has less to gain from a book.
const OUTER_CELLS_PER_CHUNK: usize = 32;

/// What a call does with the items of its chunks.
#[derive(Clone, Copy)]
pub(crate) struct Items {
    size: usize,
    /// The storage axis along which they follow one another. It is 0 where there is no axis.
    fastest_axis: usize,
    are_written: bool,
}

impl Items {
    pub fn new(order: &[usize], size: usize, are_written: bool) -> Self {
        Self { size, fastest_axis: order.last().copied().unwrap_or(0), are_written }
    }
}

/// The chunks of a grid, all of one shape.
pub(crate) struct AddressBook {
    terms: Vec<Terms>,
    place_bits: u32,
    kernel: Addressed,
    items: Items,
    /// Of a chunk, in items.
    places: usize,
    addresses: Vec<*mut u8>,
    /// By chunk, for a scatter. A gather has none.
    written: Vec<bool>,
    unwritten_count: usize,
    order: Order,
}

impl AddressBook {
    /// The chunks are in C order, and have that size. `None` for a grid or an item that does not suit.
    pub fn new(
        grid: &Grid,
        order: &[usize],
        items: Items,
        (addresses, chunk_size): (Vec<*mut u8>, usize),
    ) -> Result<Option<Self>> {
        let suited = Addressed::new(items.size, items.are_written).zip(Terms::of_grid(grid, order));
        let Some((kernel, (terms, place_bits))) = suited else { return Ok(None) };
        let unwritten_count = if items.are_written { addresses.len() } else { 0 };
        let (written, places) = (memory::filled(unwritten_count, false)?, chunk_size / items.size);
        Ok(Some(Self {
            terms,
            place_bits,
            kernel,
            items,
            places,
            addresses,
            written,
            unwritten_count,
            order: Order::default(),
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

/// A selection whose cells are copied one by one.
pub(crate) struct Cellwise<'a> {
    cells: Cells<'a>,
    count: usize,
    request: Walk,
    /// From the request's lowest address to position zero.
    start: i64,
}

enum Cells<'a> {
    Points(KeyReader<'a>),
    Outer(Box<OuterCells<'a>>),
    Mask(Box<MaskCells<'a>>),
}

/// Whether an index array has a value for each cell.
fn is_listed(transform: &Transform) -> bool {
    transform.maps().iter().any(|map| {
        let Map::Array { array, .. } = map else { return false };
        array.compact().shape() == transform.domain().shape() && array.ranges().is_none()
    })
}

impl<'a> Cellwise<'a> {
    /// The number of cells, if they may go one by one, and are enough to repay a book of so many chunks.
    pub fn count(
        transform: &Transform,
        layout: &RequestLayout,
        items: Items,
        chunk_count: usize,
    ) -> Option<usize> {
        let mut extents = transform.domain().shape().iter();
        let count = extents.try_fold(1u32, |count, &n| count.checked_mul(n.try_into().ok()?))?;
        let cells_per_chunk = if is_listed(transform) {
            1
        } else {
            let may_suit =
                transform.storage_rank() > 0 && OuterCells::may_suit(transform, layout, items);
            may_suit.then_some(OUTER_CELLS_PER_CHUNK)?
        };
        Some(count as usize).filter(|count| count / cells_per_chunk >= chunk_count.max(LEAST_CELLS))
    }

    /// `None` where a chunk at a time is the better way, and for cells that are not on the grid.
    pub fn new(
        transform: &'a Transform,
        layout: &RequestLayout,
        grid: &Grid,
        book: &mut AddressBook,
        count: usize,
    ) -> Result<Option<Self>> {
        let (domain, maps) = (transform.domain(), transform.maps().iter());
        let is_mask = |map: &Map| matches!(map, Map::Array { array, .. } if array.mask().is_some());
        let is_on =
            |(map, axis): (&Map, &Axis)| map.bounds_within(domain, axis.coordinates()).is_ok();
        if !maps.clone().zip(grid.axes()).all(is_on) {
            return Ok(None);
        }
        let cells = if !is_listed(transform) {
            let Some(outer) = OuterCells::new(transform, &layout.strides, book)? else {
                return Ok(None);
            };
            Cells::Outer(Box::new(outer))
        } else if maps.clone().any(is_mask) {
            let Some(mask) = MaskCells::new(transform, grid, book)? else { return Ok(None) };
            Cells::Mask(Box::new(mask))
        } else {
            Cells::Points(KeyReader::new(transform, domain.shape(), &book.terms, &|_| true))
        };
        let request = Walk::new(domain.shape(), &layout.strides);
        Ok(Some(Self { cells, count, request, start: layout.start }))
    }

    /// It allocates nothing, so that a lack of memory cannot leave a copy half done.
    ///
    /// # Safety
    /// `book` is the one that this was made with, and each of its addresses has a chunk's bytes.
    /// `request` has the bytes of the layout. The cells are readable on one side and writable on the
    /// other, the sides do not overlap, and no other thread writes the cells.
    pub unsafe fn copy(&mut self, book: &mut AddressBook, request: Buffer) -> Result<()> {
        let in_order = |offset: i64, step: i64| InOrder {
            next: request.start.wrapping_offset((self.start + offset) as isize),
            step: step as isize,
        };
        let reader = match &mut self.cells {
            Cells::Points(reader) => reader,
            // SAFETY: by the caller.
            Cells::Outer(outer) => return unsafe { outer.copy(book, in_order(0, 0).next) },
            Cells::Mask(mask) => {
                let step = self.request.single_stride().expect("a mask's cells are on one axis");
                // SAFETY: by the caller, and the request has an item for each true cell.
                return unsafe { mask.copy(book, in_order(0, step)) };
            }
        };
        let mut keys = [0; BATCH];
        for first in (0..self.count).step_by(BATCH) {
            let keys = &mut keys[..BATCH.min(self.count - first)];
            reader.read(first, keys);
            book.admit(keys)?;
            self.request.lines(first, keys, |offset, step, line| {
                // SAFETY: by the caller. The keys were checked, and the offsets are the layout's.
                unsafe { book.kernel.copy_listed(line, book.chunks(), in_order(offset, step)) }
            });
        }
        Ok(())
    }
}

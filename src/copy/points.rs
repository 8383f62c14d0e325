//! Copying points in the request's order, for a caller that has every chunk at once.
//!
//! Grouping unsorted points by chunk costs more than copying them. Here each point instead gets a
//! *key* of 32 bits, with its chunk's number in the high bits and its index in that chunk in the low
//! bits. Where all chunks have one shape, a key is a sum with a term for each axis.
//!
//! For example, an array of 8 x 8 in chunks of 4 x 4 has 4 low bits. The point (5, 2) is cell (1, 2)
//! of chunk (1, 0), so its terms are `0x24` and `0x02`, and its key is `0x26`: item 6 of chunk 2.

use super::{Buffer, RequestLayout, chunk_strides};
use crate::error::{Result, error};
use crate::grid::{Axis, Grid};
use crate::kernel::arch::vectorized;
use crate::kernel::copy::{CopyKeyed, KeyedBuffers, keyed_kernel};
use crate::kernel::divide::{Divisor, SMALL, bits_below};
use crate::kernel::walk::Walk;
use crate::kernel::{PerAxis, memory, shortcuts_are_on};
use crate::transform::{Distances, Map, MapReader, Transform};

/// So many points get their keys at once. The copy of each batch starts by waiting for memory.
const BATCH: usize = 1024;
/// Fewer points are grouped by chunk in no time.
const LEAST_POINTS: usize = 16;

/// What a coordinate on one axis adds to a key.
#[derive(Clone, Copy, Debug)]
struct KeyTerm {
    edge: Divisor,
    per_cell: u32,
    /// What each whole chunk before the coordinate adds on top of its cells. It wraps.
    per_chunk: u32,
}

impl KeyTerm {
    /// The term of each axis, and the number of low bits. It is `None` unless all chunks have one
    /// shape, and the keys fit.
    fn of_grid(grid: &Grid, order: &[usize]) -> Option<(Vec<Self>, u32)> {
        let (axes, mut strides) = (grid.axes(), PerAxis::new());
        (grid.is_regular() && axes.iter().all(|axis| axis.extent() < SMALL)).then_some(())?;
        let edge = |axis: usize| axes[axis].edge_range().0;
        let cells = chunk_strides(order, 1, edge, &mut strides).ok()? as i64;
        let (mut chunks, bits) = (grid.chunk_count().ok()?, bits_below(cells));
        (chunks > 0 && cells < SMALL && bits + bits_below(chunks) <= u32::BITS).then_some(())?;
        let terms = strides.iter().enumerate().map(|(axis, &stride)| {
            chunks /= axes[axis].chunk_count();
            let per_chunk = ((chunks << bits) - edge(axis) * stride) as u32;
            Self { edge: Divisor::new(edge(axis)), per_cell: stride as u32, per_chunk }
        });
        Some((terms.collect(), bits))
    }

    /// Adds to each key the term of the coordinate `bias + value`, which lies on the axis.
    #[inline(never)]
    fn add<T: Copy + Into<i64>>(self, values: &[T], bias: i64, keys: &mut [u32]) {
        vectorized(
            #[inline(always)]
            move || {
                for (key, &value) in keys.iter_mut().zip(values) {
                    let coordinate = (bias as u32).wrapping_add(value.into() as u32);
                    let chunks = self.edge.divide_narrow(coordinate).0.wrapping_mul(self.per_chunk);
                    *key += chunks.wrapping_add(coordinate.wrapping_mul(self.per_cell));
                }
            },
        );
    }
}

/// The address of every chunk of a grid.
pub(crate) struct AddressBook {
    terms: Vec<KeyTerm>,
    low_bits: u32,
    kernel: CopyKeyed,
    items_per_chunk: usize,
    addresses: Vec<*mut u8>,
    /// For a scatter, whether each chunk has been written to. It is empty for a gather.
    written: Vec<bool>,
    unwritten_count: usize,
}

impl AddressBook {
    /// The chunks are in C order, and each has `chunk_size` bytes. It is `None` for a grid or an item
    /// that has no keys.
    pub fn new(
        grid: &Grid,
        order: &[usize],
        item_size: usize,
        is_scatter: bool,
        (addresses, chunk_size): (Vec<*mut u8>, usize),
    ) -> Result<Option<Self>> {
        let suited = keyed_kernel(item_size, is_scatter).zip(KeyTerm::of_grid(grid, order));
        let Some((kernel, (terms, low_bits))) = suited else { return Ok(None) };
        let unwritten_count = if is_scatter { addresses.len() } else { 0 };
        let (written, items_per_chunk) =
            (memory::filled(unwritten_count, false)?, chunk_size / item_size);
        Ok(Some(Self {
            terms,
            low_bits,
            kernel,
            items_per_chunk,
            addresses,
            written,
            unwritten_count,
        }))
    }

    /// The numbers of the chunks that have been written to.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        (0..self.written.len()).filter(|&chunk| self.written[chunk])
    }

    /// Checks that keys name items of their chunks, and notes the chunks that a scatter will write.
    fn admit(&mut self, keys: &[u32]) -> Result<()> {
        if self.unwritten_count > 0 {
            for key in keys {
                let written = &mut self.written[(key >> self.low_bits) as usize];
                if !*written {
                    (*written, self.unwritten_count) = (true, self.unwritten_count - 1);
                }
            }
        }
        let (low, items) = ((1 << self.low_bits) - 1, self.items_per_chunk);
        let highest = vectorized(
            #[inline(always)]
            || keys.iter().fold(0, |highest, &key| highest.max(key & low)),
        );
        if highest as usize >= items {
            return Err(error!(Internal, "a copy has item {highest} of a chunk of {items}"));
        }
        Ok(())
    }
}

/// A selection that lists its cells, which are copied one by one.
pub(crate) struct PointCopy<'a> {
    /// The coordinates on each storage axis.
    readers: Vec<MapReader<'a>>,
    count: usize,
    request: Walk,
    /// The bytes from the request's lowest address to position zero.
    start: i64,
}

impl<'a> PointCopy<'a> {
    /// The number of points, if the selection is points on the grid, and has enough of them to repay
    /// an address book of so many chunks.
    pub fn count(transform: &Transform, grid: &Grid, chunk_count: usize) -> Option<usize> {
        let (domain, maps) = (transform.domain(), transform.maps());
        let mut extents = domain.shape().iter();
        let count = extents.try_fold(1u32, |count, &n| count.checked_mul(n.try_into().ok()?))?;
        let arrays = maps.iter().filter_map(|map| match map {
            Map::Array { array, .. } => Some(array),
            _ => None,
        });
        let is_on_axis =
            |(map, axis): (&Map, &Axis)| map.bounds_within(domain, axis.coordinates()).is_ok();
        let suits = shortcuts_are_on()
            && count as usize >= chunk_count.max(LEAST_POINTS)
            && arrays
                .clone()
                .any(|a| a.compact().shape() == domain.shape() && a.ranges().is_none())
            && arrays.clone().all(|array| array.mask().is_none())
            && maps.iter().zip(grid.axes()).all(is_on_axis);
        suits.then_some(count as usize)
    }

    /// `count` is what [`Self::count`] gave.
    pub fn new(transform: &'a Transform, layout: &RequestLayout, count: usize) -> Self {
        let domain = transform.domain();
        let readers = transform.maps().iter().map(|map| map.reader(domain, domain.shape(), 0));
        let request = Walk::new(domain.shape(), &layout.strides);
        Self { readers: readers.collect(), count, request, start: layout.start }
    }

    /// It allocates nothing, so that a lack of memory cannot leave a copy half done.
    ///
    /// # Safety
    /// Each of the book's addresses has a chunk's bytes, and `request` has those of the layout. The
    /// points are readable on one side and writable on the other, the sides do not overlap, and no
    /// other thread writes the points.
    pub unsafe fn copy(&self, book: &mut AddressBook, request: Buffer) -> Result<()> {
        let (mut keys, mut coordinates) = ([0; BATCH], [0; BATCH]);
        for first in (0..self.count).step_by(BATCH) {
            let keys = &mut keys[..BATCH.min(self.count - first)];
            keys.fill(0);
            for (reader, term) in self.readers.iter().zip(&book.terms) {
                if let Some((Distances::Short(values), bias)) = reader.distances() {
                    term.add(&values[first..][..keys.len()], bias, keys);
                } else {
                    reader.read(first, &mut coordinates[..keys.len()]);
                    term.add(&coordinates, 0, keys);
                }
            }
            book.admit(keys)?;
            let chunks = KeyedBuffers { starts: &book.addresses, low_bits: book.low_bits };
            self.request.lines(first, keys, |offset, stride, keys| {
                let line = request.start.wrapping_offset((self.start + offset) as isize);
                // SAFETY: `admit` found each key inside its chunk, and the line is of the layout.
                unsafe { (book.kernel)(keys, chunks, line, stride as isize) }
            });
        }
        Ok(())
    }
}

//! Copying between `ndarray` views of any strides.

use std::any::TypeId;
use std::marker::PhantomData;

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::nest::{NO_CHUNK, Nest, Offsets, Operation};
use super::{Buffer, Bytes};
use crate::error::{Result, error};
use crate::kernel::walk::offset_range;
use crate::kernel::{Dims, PerAxis};
use crate::partition::{Partition, Row};

/// Reads rows from their chunks into an array that has the request's shape.
///
/// A chunk is a view of its codec shape or of its data shape; any other is `ShapeMismatch`.
///
/// ```
/// use zarrplan::{ArrayGather, Grid, Partition, ndarray::array};
///
/// let partition = Partition::from_slice(&Grid::regular(&[4], &[2])?, &[3], &[3], Some(&[-1]))?;
/// let mut result = array![0.0, 0.0, 0.0];
/// let mut gather = ArrayGather::new(&partition, result.view_mut())?;
/// gather.row(0).fill(-1.0)?;
/// gather.row(1).gather(array![2.5, 3.5].view())?;
/// assert_eq!(result, array![3.5, 2.5, -1.0]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct ArrayGather<'a, T> {
    binding: Binding,
    request: *mut T,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: it is an exclusive borrow of `T`s. A shared one writes only for a `RowCells`, which holds
// the exclusive borrow of its own row.
unsafe impl<T: Send> Send for ArrayGather<'_, T> {}
// SAFETY: through a shared reference, only a `RowCells` writes, and no two of those have one row.
unsafe impl<T: Send> Sync for ArrayGather<'_, T> {}

impl<'a, T: Copy> ArrayGather<'a, T> {
    /// `request` has the shape of the partition's domain, or the result is `ShapeMismatch`.
    pub fn new<D: Dimension>(
        partition: &Partition,
        mut request: ArrayViewMut<'a, T, D>,
    ) -> Result<Self> {
        let start = request.as_mut_ptr();
        let binding = Binding::new::<T>(partition, request.shape(), request.strides())?;
        Ok(Self { binding, request: start, borrow: PhantomData })
    }

    /// One row. If it does not exist, writing it is `OutOfBounds`.
    pub fn row(&mut self, row: i64) -> RowCells<'_, T> {
        RowCells { request: self, row }
    }

    /// Splits the array into its rows, in order.
    pub fn rows(&mut self) -> impl Iterator<Item = RowCells<'_, T>> {
        let request = &*self;
        (0..request.binding.partition.addressable_rows()).map(move |row| RowCells { request, row })
    }
}

/// The sole right to write one row's cells of an array. It can be sent to another thread.
///
/// ```
/// use zarrplan::{ArrayGather, Grid, Partition, ndarray::array};
///
/// let partition = Partition::from_slice(&Grid::regular(&[4], &[2])?, &[0], &[4], None)?;
/// let mut result = array![0, 0, 0, 0];
/// let mut gather = ArrayGather::new(&partition, result.view_mut())?;
/// std::thread::scope(|scope| {
///     for mut row in gather.rows() {
///         scope.spawn(move || row.fill(row.row()).unwrap());
///     }
/// });
/// assert_eq!(result, array![0, 0, 1, 1]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct RowCells<'a, T> {
    request: &'a ArrayGather<'a, T>,
    row: i64,
}

impl<T: Copy> RowCells<'_, T> {
    /// The row's number.
    pub fn row(&self) -> i64 {
        self.row
    }

    /// Copies the row's cells from its chunk.
    pub fn gather<D: Dimension>(&mut self, chunk: ArrayView<'_, T, D>) -> Result<()> {
        let ArrayGather { binding, request, .. } = self.request;
        let view = (chunk.as_ptr().cast_mut(), chunk.shape(), chunk.strides());
        // SAFETY: both views are borrowed, and the row's request cells are ours alone.
        unsafe { binding.copy(Operation::Gather, self.row, view, *request) }
    }

    /// For a chunk that is not stored: writes `value` to the row's cells.
    pub fn fill(&mut self, mut value: T) -> Result<()> {
        let ArrayGather { binding, request, .. } = self.request;
        // SAFETY: the value is a local, and the row's request cells are ours alone.
        unsafe { binding.copy(Operation::Fill, self.row, (&raw mut value, &[], &[]), *request) }
    }
}

/// Writes rows into their chunks from an array that has the request's shape, which may be a
/// broadcast view. Threads can share it.
///
/// ```
/// use zarrplan::{ArrayScatter, Grid, Mode, Plan, Transform, ndarray::array};
///
/// let view = Transform::from_shape(&[3])?.select_text("[2, 0, 2]", Mode::NUMPY)?;
/// let partition = Plan::new(&view, &Grid::regular(&[3], &[3])?)?.partition()?;
/// let mut chunk = array![0, 0, 0];
/// ArrayScatter::new(&partition, array![7, 8, 9].view())?.scatter(0, chunk.view_mut())?;
/// assert_eq!(chunk, array![8, 0, 9]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct ArrayScatter<'a, T> {
    binding: Binding,
    request: *const T,
    borrow: PhantomData<&'a T>,
}

// SAFETY: it is a shared borrow of `T`s.
unsafe impl<T: Sync> Send for ArrayScatter<'_, T> {}
// SAFETY: it only reads the `T`s, which threads may share.
unsafe impl<T: Sync> Sync for ArrayScatter<'_, T> {}

impl<'a, T: Copy> ArrayScatter<'a, T> {
    /// `request` has the shape of the partition's domain, or the result is `ShapeMismatch`.
    pub fn new<D: Dimension>(partition: &Partition, request: ArrayView<'a, T, D>) -> Result<Self> {
        let binding = Binding::new::<T>(partition, request.shape(), request.strides())?;
        Ok(Self { binding, request: request.as_ptr(), borrow: PhantomData })
    }

    /// Copies a row's cells into its chunk, a view of its codec shape or of its data shape. Where a
    /// cell is named twice, the later request cell in C order wins.
    pub fn scatter<D: Dimension>(&self, row: i64, mut chunk: ArrayViewMut<'_, T, D>) -> Result<()> {
        let view = (chunk.as_mut_ptr(), chunk.shape(), chunk.strides());
        // SAFETY: both views are borrowed, and a mutable one shares no cell.
        unsafe { self.binding.copy(Operation::Scatter, row, view, self.request.cast_mut()) }
    }
}

/// A partition, and the layout of its request.
#[derive(Debug)]
struct Binding {
    partition: Partition,
    strides: Dims<i64>,
    extent: Extent,
    bytes: Bytes,
}

/// The bytes from a view's lowest cell to its highest.
#[derive(Clone, Copy, Debug)]
struct Extent {
    /// The number of those bytes that come before the view's first cell.
    start: i64,
    size: usize,
}

impl Extent {
    fn new<T>(shape: &[i64], strides: &[i64]) -> Self {
        let (low, high) = offset_range(shape, strides).expect("a view's offsets fit isize");
        Self { start: -low, size: (high - low) as usize + size_of::<T>() }
    }

    fn around<T>(self, first: *mut T) -> Buffer {
        Buffer { start: first.cast::<u8>().wrapping_sub(self.start as usize), size: self.size }
    }
}

impl Binding {
    fn new<T>(partition: &Partition, shape: &[usize], strides: &[isize]) -> Result<Self> {
        let needed = partition.domain().shape();
        if !shape.iter().map(|&extent| extent as i64).eq(needed.iter().copied()) {
            return Err(error!(
                ShapeMismatch,
                "the array has shape {shape:?}, the request {needed:?}"
            ));
        }
        if size_of::<T>() == 0 {
            return Err(error!(InvalidArgument, "the item size is 0"));
        }
        let strides: Dims<i64> = byte_strides::<T>(shape, strides).collect();
        let extent = Extent::new::<T>(needed, &strides);
        Ok(Self { partition: partition.clone(), strides, extent, bytes: bytes_of::<T>() })
    }

    /// # Safety
    /// The pointers are to the first cells of a chunk's view of this shape and these strides (or to a
    /// fill's value), and of the request. Their cells are as [`Nest::copy`] needs them.
    unsafe fn copy<T>(
        &self,
        op: Operation,
        row: i64,
        (chunk, shape, strides): (*mut T, &[usize], &[isize]),
        request: *mut T,
    ) -> Result<()> {
        let row = self.partition.row(row)?;
        if op != Operation::Fill {
            check_chunk_shape(row, self.partition.storage_rank(), shape)?;
        }
        let strides: PerAxis<i64> = byte_strides::<T>(shape, strides).collect();
        let shape: PerAxis<i64> = shape.iter().map(|&extent| extent as i64).collect();
        let extent = Extent::new::<T>(&shape, &strides);
        let start = Offsets { chunk: extent.start, request: self.extent.start };
        let strides = if op == Operation::Fill { NO_CHUNK } else { &strides };
        let mut nest = Nest::new(size_of::<T>() as i64, strides, &self.strides, start);
        nest.add_row(row);
        let (chunk, request) = (extent.around(chunk), self.extent.around(request));
        let (source, target) = if op.writes_chunk() { (request, chunk) } else { (chunk, request) };
        // SAFETY: each buffer spans one borrowed view, and the nest names only cells of the views.
        unsafe { nest.copy(op, self.bytes, source, target) }
    }
}

/// Only numbers may pass through vectors of integers. Any other type may hold padding or a pointer.
fn bytes_of<T>() -> Bytes {
    macro_rules! is_one_of {
        ($($number:ty),*) => { [$(TypeId::of::<$number>()),*].contains(&typeid::of::<T>()) };
    }
    let is_number = is_one_of!(bool, u8, i8, u16, i16, u32, i32, f32, u64, i64, f64, usize, isize);
    if is_number { Bytes::Plain } else { Bytes::Opaque }
}

/// ndarray keeps every offset within `isize`, but not the stride of an axis of extent 1 or less.
fn byte_strides<T>(shape: &[usize], strides: &[isize]) -> impl Iterator<Item = i64> {
    let empty = shape.contains(&0);
    let bytes = move |(&n, &stride)| {
        if n > 1usize && !empty { stride * size_of::<T>() as isize } else { 0 }
    };
    shape.iter().zip(strides).map(bytes).map(|stride: isize| stride as i64)
}

fn check_chunk_shape(row: Row, rank: usize, shape: &[usize]) -> Result<()> {
    let (mut is_codec, mut is_data) = (shape.len() == rank, shape.len() == rank);
    row.for_each_chunk(|axis, chunk| {
        let found = shape.get(axis).map(|&extent| extent as i64);
        is_codec &= found == Some(chunk.codec_size);
        is_data &= found == Some(chunk.data_size);
    });
    if is_codec || is_data {
        return Ok(());
    }
    let mut codec = vec![0; rank];
    row.for_each_chunk(|axis, chunk| codec[axis] = chunk.codec_size);
    Err(error!(ShapeMismatch, "the array has shape {shape:?}, the chunk {codec:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_are_plain() {
        assert_eq!([bytes_of::<u8>(), bytes_of::<f64>()], [Bytes::Plain; 2]);
        let others = [bytes_of::<Option<u32>>(), bytes_of::<(u8, u16)>(), bytes_of::<&u8>()];
        assert_eq!(others, [Bytes::Opaque; 3]);
    }
}

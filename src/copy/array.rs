//! Copying between `ndarray` views of any strides.

use std::marker::PhantomData;

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::binding::{Binding, Place};
use super::{Operation, PerAxis};
use crate::error::{Result, error};
use crate::kernel::plane::Cursor;
use crate::partition::Partition;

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
// SAFETY: as above.
unsafe impl<T: Send> Sync for ArrayGather<'_, T> {}

impl<'a, T: Copy> ArrayGather<'a, T> {
    /// `request` has the shape of the partition's domain, or the result is `ShapeMismatch`.
    pub fn new<D: Dimension>(
        partition: &Partition,
        mut request: ArrayViewMut<'a, T, D>,
    ) -> Result<Self> {
        let start = request.as_mut_ptr();
        let binding = bind::<T>(partition, request.shape(), request.strides())?;
        Ok(Self { binding, request: start, borrow: PhantomData })
    }

    pub(super) fn row_count(&self) -> i64 {
        self.binding.partition.addressable_rows()
    }

    /// # Safety
    /// No other thread uses the row's request cells meanwhile.
    pub(super) unsafe fn gather<D: Dimension>(
        &self,
        row: i64,
        chunk: ArrayView<T, D>,
    ) -> Result<()> {
        let (mut place, mut strides) = (Place::default(), PerAxis::new());
        locate::<T>(
            &self.binding,
            row,
            (chunk.shape(), chunk.strides()),
            &mut place,
            &mut strides,
        )?;
        let at = Cursor { source: chunk.as_ptr().cast(), target: self.request.cast() };
        // SAFETY: both views have the shapes that were checked, and a mutable one shares no cell.
        unsafe { self.binding.copy(Operation::Gather, &place, &strides, at) };
        Ok(())
    }

    /// # Safety
    /// As for [`Self::gather`].
    pub(super) unsafe fn fill(&self, row: i64, value: T) -> Result<()> {
        let mut place = Place::default();
        self.binding.locate(row, &mut place)?;
        let at = Cursor { source: (&raw const value).cast(), target: self.request.cast() };
        // SAFETY: the request has the shape that was checked, and the value is a local.
        unsafe { self.binding.copy(Operation::Fill, &place, &[], at) };
        Ok(())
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
// SAFETY: as above.
unsafe impl<T: Sync> Sync for ArrayScatter<'_, T> {}

impl<'a, T: Copy> ArrayScatter<'a, T> {
    /// `request` has the shape of the partition's domain, or the result is `ShapeMismatch`.
    pub fn new<D: Dimension>(partition: &Partition, request: ArrayView<'a, T, D>) -> Result<Self> {
        let binding = bind::<T>(partition, request.shape(), request.strides())?;
        Ok(Self { binding, request: request.as_ptr(), borrow: PhantomData })
    }

    /// Copies a row's cells into its chunk, a view of its codec shape or of its data shape. Where a
    /// cell is named twice, the later request cell in C order wins.
    pub fn scatter<D: Dimension>(&self, row: i64, mut chunk: ArrayViewMut<'_, T, D>) -> Result<()> {
        let at = Cursor { source: self.request.cast(), target: chunk.as_mut_ptr().cast() };
        let (mut place, mut strides) = (Place::default(), PerAxis::new());
        locate::<T>(
            &self.binding,
            row,
            (chunk.shape(), chunk.strides()),
            &mut place,
            &mut strides,
        )?;
        // SAFETY: both views have the shapes that were checked, and a mutable one shares no cell.
        unsafe { self.binding.copy(Operation::Scatter, &place, &strides, at) };
        Ok(())
    }
}

/// ndarray keeps every offset within `isize`, but not the stride of an axis of extent 1 or less.
fn byte_strides<T>(shape: &[usize], strides: &[isize]) -> impl Iterator<Item = i64> {
    let empty = shape.contains(&0);
    let bytes = move |(&n, &stride)| {
        if n > 1usize && !empty { stride * size_of::<T>() as isize } else { 0 }
    };
    shape.iter().zip(strides).map(bytes).map(|stride: isize| stride as i64)
}

fn bind<T>(partition: &Partition, shape: &[usize], strides: &[isize]) -> Result<Binding> {
    let needed = partition.domain().shape();
    if !shape.iter().map(|&extent| extent as i64).eq(needed.iter().copied()) {
        return Err(error!(ShapeMismatch, "the array has shape {shape:?}, the request {needed:?}"));
    }
    if size_of::<T>() == 0 {
        return Err(error!(InvalidArgument, "the item size is 0"));
    }
    let strides: Vec<i64> = byte_strides::<T>(shape, strides).collect();
    Ok(Binding::new(partition, size_of::<T>() as i64, &strides))
}

/// Finds a row, checks the shape of its chunk's view, and gives that view's strides in bytes.
fn locate<T>(
    binding: &Binding,
    row: i64,
    (shape, strides): (&[usize], &[isize]),
    place: &mut Place,
    chunk_strides: &mut PerAxis<i64>,
) -> Result<()> {
    binding.locate(row, place)?;
    let found = shape.iter().map(|&extent| extent as i64);
    let codec = place.chunk.iter().map(|chunk| chunk.codec_size);
    if !found.clone().eq(codec.clone())
        && !found.eq(place.chunk.iter().map(|chunk| chunk.data_size))
    {
        let codec: Vec<i64> = codec.collect();
        return Err(error!(ShapeMismatch, "the array has shape {shape:?}, the chunk {codec:?}"));
    }
    chunk_strides.extend(byte_strides::<T>(shape, strides));
    Ok(())
}

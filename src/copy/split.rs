//! Splitting a request buffer into its rows, which different threads can then write.
//!
//! Each row is handed out once for one exclusive borrow of the buffer, and rows share no cell.

use std::marker::PhantomData;

use ndarray::{ArrayView, Dimension};

use super::{ArrayGather, Buffer, Copier, Operation};
use crate::error::Result;

/// The sole right to write one row's cells of a request buffer. It can be sent to another thread.
///
/// ```
/// use zarrplan::{Copier, CopyLayout, Grid, Partition};
///
/// let partition = Partition::from_slice(&Grid::regular(&[4], &[2])?, &[0], &[4], None)?;
/// let copier = Copier::new(&partition, 1, CopyLayout::default())?;
/// let (chunks, mut result) = ([b"ab", b"cd"], [0; 4]);
/// let rows = copier.split(&mut result)?;
/// std::thread::scope(|scope| {
///     for mut row in rows {
///         scope.spawn(move || row.gather(chunks[row.row() as usize]).unwrap());
///     }
/// });
/// assert_eq!(&result, b"abcd");
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct RowBytes<'a> {
    copier: &'a Copier,
    row: i64,
    request: SharedBuffer<'a>,
}

#[derive(Clone, Copy, Debug)]
struct SharedBuffer<'a>(Buffer, PhantomData<&'a mut [u8]>);

// SAFETY: each holder writes only the cells of its own row.
unsafe impl Send for SharedBuffer<'_> {}

impl Copier {
    /// Splits the request buffer into its rows, in order. Errors as [`Copier::gather`].
    pub fn split<'a>(
        &'a self,
        request: &'a mut [u8],
    ) -> Result<impl Iterator<Item = RowBytes<'a>> + Send> {
        self.check_writable()?;
        let request = Buffer::target(request).first("request buffer", self.request_size())?;
        let request = SharedBuffer(request, PhantomData);
        let rows = 0..self.binding.partition.addressable_rows();
        Ok(rows.map(move |row| RowBytes { copier: self, row, request }))
    }
}

impl RowBytes<'_> {
    /// The row's number.
    pub fn row(&self) -> i64 {
        self.row
    }

    /// [`Copier::gather`] for this row.
    pub fn gather(&mut self, chunk: &[u8]) -> Result<()> {
        self.write(Operation::Gather, chunk)
    }

    /// [`Copier::fill`] for this row.
    pub fn fill(&mut self, value: &[u8]) -> Result<()> {
        self.write(Operation::Fill, value)
    }

    fn write(&mut self, operation: Operation, source: &[u8]) -> Result<()> {
        // SAFETY: the source is borrowed, and the row's request cells are ours alone.
        unsafe { self.copier.copy(operation, self.row, Buffer::source(source), self.request.0) }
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

impl<T: Copy> ArrayGather<'_, T> {
    /// One row. If it does not exist, writing it is `OutOfBounds`.
    pub fn row(&mut self, row: i64) -> RowCells<'_, T> {
        RowCells { request: self, row }
    }

    /// Splits the array into its rows, in order.
    pub fn rows(&mut self) -> impl Iterator<Item = RowCells<'_, T>> {
        let request = &*self;
        (0..request.row_count()).map(move |row| RowCells { request, row })
    }
}

impl<T: Copy> RowCells<'_, T> {
    /// The row's number.
    pub fn row(&self) -> i64 {
        self.row
    }

    /// Copies the row's cells from its chunk.
    pub fn gather<D: Dimension>(&mut self, chunk: ArrayView<'_, T, D>) -> Result<()> {
        // SAFETY: the row's request cells are ours alone.
        unsafe { self.request.gather(self.row, chunk) }
    }

    /// For a chunk that is not stored: writes `value` to the row's cells.
    pub fn fill(&mut self, value: T) -> Result<()> {
        // SAFETY: the row's request cells are ours alone.
        unsafe { self.request.fill(self.row, value) }
    }
}

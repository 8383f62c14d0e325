//! Splitting a request buffer into its rows, which different threads can then write.
//!
//! Each row is handed out once for one exclusive borrow of the buffer, and rows share no cell.

use std::marker::PhantomData;

use super::{Buffer, Copier, Operation};
use crate::error::{Result, error};
use crate::partition::Partition;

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
        self.request.check_writable()?;
        let request = Buffer::target(request).first("request buffer", self.request_size())?;
        Ok(self.share_out(SharedBuffer(request, PhantomData)))
    }

    fn share_out<'a>(
        &'a self,
        request: SharedBuffer<'a>,
    ) -> impl Iterator<Item = RowBytes<'a>> + Send {
        (0..self.partition.addressable_rows()).map(move |row| RowBytes {
            copier: self,
            row,
            request,
        })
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

    /// The partition that this is a row of.
    pub fn partition(&self) -> &Partition {
        &self.copier.partition
    }

    /// Shares the row's cells out among the rows of `inner`, whose chunks have the same layout.
    ///
    /// `inner` is the partition of the row's [`Shard`](crate::Shard), or another that
    /// [`Partition::subdivide`] made of this row; any other is `InvalidArgument`.
    ///
    /// ```
    /// use zarrplan::{Copier, CopyLayout, Grid, Partition};
    ///
    /// let shards = Partition::from_slice(&Grid::regular(&[8], &[4])?, &[1], &[6], None)?;
    /// let copier = Copier::new(&shards, 1, CopyLayout::default())?;
    /// let (stored, mut result) = ([[b"ab", b"cd"], [b"ef", b"gh"]], [0; 6]);
    /// let rows = copier.split(&mut result)?;
    /// std::thread::scope(|scope| {
    ///     for (mut shard, chunks) in rows.zip(stored) {
    ///         scope.spawn(move || {
    ///             let inner = shard.partition().subdivide(shard.row(), &[2]).unwrap();
    ///             for (mut row, chunk) in shard.subdivide(&inner).unwrap().rows().zip(chunks) {
    ///                 row.gather(chunk).unwrap();
    ///             }
    ///         });
    ///     }
    /// });
    /// assert_eq!(&result, b"bcdefg");
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn subdivide(&mut self, inner: &Partition) -> Result<InnerRows<'_>> {
        if !inner.subdivides(self.partition(), self.row) {
            let row = self.row;
            return Err(error!(InvalidArgument, "the partition is not a subdivision of row {row}"));
        }
        Ok(InnerRows { copier: self.copier.rebound(inner), request: self.request })
    }

    fn write(&mut self, operation: Operation, source: &[u8]) -> Result<()> {
        // SAFETY: the source is borrowed, and the row's request cells are ours alone.
        unsafe { self.copier.copy(operation, self.row, Buffer::source(source), self.request.0) }
    }
}

/// One row's cells of a request buffer, subdivided. See [`RowBytes::subdivide`].
#[derive(Debug)]
pub struct InnerRows<'a> {
    copier: Copier,
    request: SharedBuffer<'a>,
}

impl InnerRows<'_> {
    /// The inner rows, in order. Each can be subdivided again.
    pub fn rows(&mut self) -> impl Iterator<Item = RowBytes<'_>> + Send {
        self.copier.share_out(self.request)
    }
}

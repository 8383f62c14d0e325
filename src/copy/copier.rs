//! The copier over bytes, and its layouts.

use super::hyperslab::{BoxAxis, Hyperslab};
use super::layout::{RequestLayout, scale_extents};
use super::nest::{Nest, Offsets, Operation};
use super::{Bytes, Interior, Movement};
use crate::check;
use crate::error::{Result, error};
use crate::grid::{Axis, AxisChunk};
use crate::kernel::memory::write;
use crate::kernel::{Dims, PerAxis, shortcuts_are_on};
use crate::partition::{Partition, Progression, Row};

/// How a [`Copier`]'s buffers are laid out. The default is C order on both sides, and whole chunks.
///
/// ```
/// use zarrplan::{Copier, CopyLayout, Grid, Partition};
///
/// let partition = Partition::from_slice(&Grid::regular(&[2, 2], &[2, 2])?, &[0, 0], &[2, 2], None)?;
/// let fortran = CopyLayout::default().chunk_order(&[1, 0]);
/// let mut result = [0; 4];
/// Copier::new(&partition, 1, fortran)?.gather(0, &[1, 3, 2, 4], &mut result)?;
/// assert_eq!(result, [1, 2, 3, 4]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct CopyLayout<'a> {
    pub(crate) chunk_order: Option<&'a [usize]>,
    pub(crate) request_strides: Option<&'a [i64]>,
    pub(crate) clipped_chunks: bool,
}

impl<'a> CopyLayout<'a> {
    /// The storage axes from slowest to fastest in a chunk buffer.
    pub fn chunk_order(self, order: &'a [usize]) -> Self {
        Self { chunk_order: Some(order), ..self }
    }

    /// The request buffer's strides in bytes, of any sign. Zeros broadcast a value in a scatter.
    pub fn request_strides(self, strides: &'a [i64]) -> Self {
        Self { request_strides: Some(strides), ..self }
    }

    /// Chunk buffers have the data shape, as in N5, rather than the codec shape.
    pub fn clipped_chunks(self) -> Self {
        Self { clipped_chunks: true, ..self }
    }
}

/// Moves a row's cells between its decoded chunk and the request buffer, as untyped bytes.
///
/// Each buffer is given from its lowest address and needs no alignment. One that is too short for
/// its whole shape is `InvalidArgument`, and a row that does not exist is `OutOfBounds`, before any
/// byte moves.
///
/// ```
/// use zarrplan::{Copier, CopyLayout, Grid, Mode, Plan, Transform};
///
/// let view = Transform::from_shape(&[8])?.select_text("[6, 0, 5]", Mode::NUMPY)?;
/// let partition = Plan::new(&view, &Grid::regular(&[8], &[4])?)?.partition()?;
/// let copier = Copier::new(&partition, 1, CopyLayout::default())?;
/// let mut result = [0; 3];
/// copier.fill(0, b"-", &mut result)?; // The first chunk is not stored.
/// copier.gather(1, b"efgh", &mut result)?;
/// assert_eq!(&result, b"g-f");
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct Copier {
    pub(super) partition: Partition,
    pub(super) item_size: i64,
    pub(super) chunk_order: Dims<usize>,
    pub(super) clipped_chunks: bool,
    pub(super) request: RequestLayout,
    pub(super) as_box: Option<CopierBox>,
}

/// What a [`Hyperslab`] borrows, for a partition that is one.
#[derive(Debug, Default)]
pub(super) struct CopierBox {
    pub axes: Dims<BoxAxis>,
    pub grid: Dims<Axis>,
    pub offset: i64,
    /// For a gather, and for a scatter.
    pub interiors: [Option<Box<Interior>>; 2],
}

impl CopierBox {
    #[inline(always)]
    pub fn cells(&self) -> Hyperslab<'_> {
        Hyperslab { axes: &self.axes, grid: &self.grid, offset: self.offset }
    }
}

impl Copier {
    /// Checks the layouts once. Strides that reach past `isize::MAX` are `Overflow`.
    pub fn new(partition: &Partition, item_size: usize, layout: CopyLayout<'_>) -> Result<Self> {
        if item_size == 0 {
            return Err(error!(InvalidArgument, "the item size is 0"));
        }
        let too_large = |_| error!(Overflow, "the request's size in bytes overflows");
        let item_size = isize::try_from(item_size).map_err(too_large)? as i64;
        let (rank, shape) = (partition.storage_rank(), partition.domain().shape());
        if let Some(order) = layout.chunk_order {
            check::permutation("the chunk order", order, rank)?;
        }
        let mut copier = Self {
            request: RequestLayout::new(shape, item_size, layout.request_strides)?,
            chunk_order: layout.chunk_order.map_or_else(|| (0..rank).collect(), Dims::from_slice),
            partition: partition.clone(),
            item_size,
            clipped_chunks: layout.clipped_chunks,
            as_box: None,
        };
        copier.as_box = copier.find_box();
        Ok(copier)
    }

    /// The same layouts, for a partition of the same request.
    pub(super) fn rebound(&self, partition: &Partition) -> Self {
        let (chunk_order, request) = (self.chunk_order.clone(), self.request.clone());
        let mut copier =
            Self { partition: partition.clone(), chunk_order, request, as_box: None, ..*self };
        copier.as_box = copier.find_box();
        copier
    }

    /// It is `None` unless every table is strided, no cell repeats, and the size of any chunk fits.
    fn find_box(&self) -> Option<CopierBox> {
        let (tables, mut size) = (self.partition.tables(), self.item_size);
        let repeats = self.partition.row(0).ok()?.repeats().next().is_some();
        (shortcuts_are_on() && !repeats && !self.clipped_chunks).then_some(())?;
        let mut found = CopierBox::default();
        for table in tables {
            let (rows, along) = (table.as_strided()?, table.request_axes().next());
            let Progression { first_cell, stride, first_position, count } = rows.cells;
            let request_stride = along.map_or(0, |axis| self.request.strides[axis]);
            found.offset += first_position * request_stride;
            let cells = [first_cell, stride, count];
            found.axes.push(BoxAxis::new(&rows.axis, cells, request_stride, &mut found.offset)?);
            found.grid.push(rows.axis.clone());
            size = size.checked_mul(rows.axis.edge_range().1)?;
        }
        BoxAxis::set_chunk_strides(
            &mut found.axes,
            &found.grid,
            &self.chunk_order,
            self.item_size,
        )?;
        isize::try_from(size).ok()?;
        let (bytes, item_size, request_size) = (Bytes::Plain, self.item_size, self.request.size);
        found.interiors = [Operation::Gather, Operation::Scatter].map(|op| {
            Interior::new(
                found.cells(),
                Movement { op, bytes, item_size, request_size, max_gap: 0 },
            )
        });
        Some(found)
    }

    /// The bytes of one cell.
    pub fn item_size(&self) -> usize {
        self.item_size as usize
    }

    /// The bytes that the request buffer needs.
    pub fn request_size(&self) -> usize {
        self.request.size
    }

    /// The bytes of a row's chunk buffer.
    pub fn chunk_size(&self, row: i64) -> Result<usize> {
        self.chunk_strides(self.partition.row(row)?, &mut PerAxis::new())
    }

    /// Finds the strides of a row's chunk buffer, and returns its size.
    #[inline(always)]
    pub(super) fn chunk_strides(&self, row: Row, strides: &mut PerAxis<i64>) -> Result<usize> {
        write::append(strides, self.chunk_order.iter().map(|_| 0));
        row.for_each_chunk(|axis, chunk| strides[axis] = self.extent(chunk));
        scale_extents(&self.chunk_order, self.item_size, strides)
    }

    /// The extent of a chunk buffer on one axis.
    #[inline(always)]
    pub(super) fn extent(&self, chunk: AxisChunk) -> i64 {
        if self.clipped_chunks { chunk.data_size } else { chunk.codec_size }
    }

    /// A nest without loops, whose offsets count from each buffer's lowest address.
    #[inline(always)]
    pub(super) fn nest<'a>(&'a self, chunk_strides: &'a [i64]) -> Nest<'a> {
        let start = Offsets { chunk: 0, request: self.request.start };
        Nest::new(self.item_size, chunk_strides, &self.request.strides, start)
    }
}

//! The copier over bytes: its layouts, and the checks that keep a copy inside its buffers.

use super::PerAxis;
use super::alike::AlikeRows;
use super::binding::{Binding, Place};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::Dims;
use crate::kernel::walk::offset_range;
use crate::partition::Partition;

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
    pub(super) binding: Binding,
    chunk_order: Dims<usize>,
    pub(super) clipped_chunks: bool,
    /// Where position zero is in the request buffer.
    pub(super) request_start: i64,
    request_size: usize,
    /// An axis along which request cells may share bytes.
    overlapping_axis: Option<usize>,
    pub(super) alike: Option<Box<AlikeRows>>,
}

impl Copier {
    /// Checks the layouts once. Strides that reach past `isize::MAX` are `Overflow`.
    pub fn new(partition: &Partition, item_size: usize, layout: CopyLayout<'_>) -> Result<Self> {
        let too_large = || error!(Overflow, "the request's size in bytes overflows");
        if item_size == 0 {
            return Err(error!(InvalidArgument, "the item size is 0"));
        }
        let item_size = isize::try_from(item_size).map_err(|_| too_large())? as i64;
        let (rank, domain) = (partition.storage_rank(), partition.domain());
        let chunk_order = layout.chunk_order.map_or_else(|| (0..rank).collect(), Dims::from_slice);
        check::permutation("the chunk order", &chunk_order, rank)?;

        // An empty request has no rows and no bytes, whatever its strides.
        let shape = domain.shape();
        let mut strides = Dims::from_elem(0, shape.len());
        if let Some(given) = layout.request_strides {
            check::same_rank("the request's strides", given.len(), shape.len())?;
        }
        let mut dense = item_size;
        for axis in (0..shape.len()).rev().filter(|&axis| shape[axis] > 1 && !domain.is_empty()) {
            strides[axis] = layout.request_strides.map_or(dense, |given| given[axis]);
            dense = dense.saturating_mul(shape[axis]);
        }
        let (lowest, highest) = offset_range(shape, &strides).ok_or_else(too_large)?;
        let span =
            isize::try_from(i128::from(highest) - i128::from(lowest) + i128::from(item_size));
        let span = span.map_err(|_| too_large())? as usize;
        let mut copier = Self {
            binding: Binding::new(partition, item_size, &strides),
            chunk_order,
            clipped_chunks: layout.clipped_chunks,
            request_start: -lowest,
            request_size: if domain.is_empty() { 0 } else { span },
            overlapping_axis: overlapping_axis(shape, &strides, item_size)
                .filter(|_| !domain.is_empty()),
            alike: None,
        };
        copier.alike = AlikeRows::new(&copier);
        Ok(copier)
    }

    /// The bytes of one cell.
    pub fn item_size(&self) -> usize {
        self.binding.item_size as usize
    }

    /// The bytes that the request buffer needs.
    pub fn request_size(&self) -> usize {
        self.request_size
    }

    /// The bytes of a row's chunk buffer.
    pub fn chunk_size(&self, row: i64) -> Result<usize> {
        let mut place = Place::default();
        self.binding.locate(row, &mut place)?;
        self.chunk_strides(&place, &mut PerAxis::new())
    }

    /// Finds the strides of a row's chunk buffer, and returns its size.
    #[inline(always)]
    pub(super) fn chunk_strides(&self, place: &Place, strides: &mut PerAxis<i64>) -> Result<usize> {
        self.chunk_order.iter().for_each(|_| strides.push(0));
        let mut size = self.binding.item_size;
        for &axis in self.chunk_order.iter().rev() {
            let chunk = &place.chunk[axis];
            strides[axis] = size;
            let extent = if self.clipped_chunks { chunk.data_size } else { chunk.codec_size };
            let product = size.checked_mul(extent).filter(|&size| isize::try_from(size).is_ok());
            size =
                product.ok_or_else(|| error!(Overflow, "the chunk's size in bytes overflows"))?;
        }
        Ok(size as usize)
    }

    /// Checks that each request cell has bytes of its own, as writing to them needs.
    #[inline]
    pub(super) fn check_writable(&self) -> Result<()> {
        self.overlapping_axis.map_or(Ok(()), |axis| {
            Err(error!(InvalidArgument, "the request's strides overlap, so it cannot be written")
                .on_axis(axis))
        })
    }
}

/// The first axis, from the smallest stride up, that does not step past all the smaller ones.
fn overlapping_axis(shape: &[i64], strides: &[i64], item_size: i64) -> Option<usize> {
    let mut axes: Dims<usize> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    axes.sort_unstable_by_key(|&axis| strides[axis].abs());
    let mut span = item_size;
    axes.into_iter().find(|&axis| {
        let overlaps = strides[axis].abs() < span;
        span += (shape[axis] - 1) * strides[axis].abs();
        overlaps
    })
}

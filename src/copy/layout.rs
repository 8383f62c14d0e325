//! Where cells lie in the request buffer and in a chunk buffer.

use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory::write;
use crate::kernel::walk::offset_range;
use crate::kernel::{Dims, PerAxis, sort_axes, zeros};

/// Strides whose offsets fit `isize`.
#[derive(Clone, Debug)]
pub(crate) struct RequestLayout {
    /// The strides in bytes. That of an axis of one cell is 0.
    pub strides: Dims<i64>,
    /// The bytes from the lowest address to position zero.
    pub start: i64,
    pub size: usize,
    /// An axis along which cells may share bytes.
    overlapping_axis: Option<usize>,
}

impl RequestLayout {
    /// Without strides, the order is C. An empty request has no bytes, whatever its strides.
    #[inline(always)]
    pub fn new(shape: &[i64], item_size: i64, given: Option<&[i64]>) -> Result<Self> {
        let mut layout =
            Self { strides: zeros(shape.len()), start: 0, size: 0, overlapping_axis: None };
        let (mut dense, mut is_dense) = (Some(item_size), true);
        if let Some(given) = given {
            check::same_rank("the request's strides", given.len(), shape.len())?;
        }
        for (axis, (stride, &extent)) in layout.strides.iter_mut().zip(shape).enumerate().rev() {
            if extent != 1 {
                *stride = given.map_or(dense.unwrap_or(i64::MAX), |given| given[axis]);
                is_dense &= Some(*stride) == dense;
                dense = dense.and_then(|dense| dense.checked_mul(extent));
            }
        }
        match dense.and_then(|size| isize::try_from(size).ok()) {
            Some(size @ 1..) if is_dense => layout.size = size as usize,
            _ => layout.measure(shape, item_size)?,
        }
        Ok(layout)
    }

    /// Finds the start, the size and any overlap, for strides other than those of C order.
    #[inline(never)]
    fn measure(&mut self, shape: &[i64], item_size: i64) -> Result<()> {
        if shape.contains(&0) {
            self.strides.fill(0);
            return Ok(());
        }
        let too_large = || error!(Overflow, "the request's size in bytes overflows");
        let (lowest, highest) = offset_range(shape, &self.strides).ok_or_else(too_large)?;
        let size = i128::from(highest) - i128::from(lowest) + i128::from(item_size);
        self.size = isize::try_from(size).map_err(|_| too_large())? as usize;
        self.start = -lowest;
        self.overlapping_axis = overlapping_axis(shape, &self.strides, item_size);
        Ok(())
    }

    /// Checks that each cell has bytes of its own, as writing to them needs.
    #[inline]
    pub fn check_writable(&self) -> Result<()> {
        let Some(axis) = self.overlapping_axis else { return Ok(()) };
        Err(error!(InvalidArgument, "the request's strides overlap, so it cannot be written")
            .on_axis(axis))
    }
}

/// The first axis, from the smallest stride up, that does not step past all the smaller ones.
fn overlapping_axis(shape: &[i64], strides: &[i64], item_size: i64) -> Option<usize> {
    let mut axes: Dims<usize> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    sort_axes(&mut axes, |&axis| strides[axis].abs());
    let mut span = item_size;
    axes.into_iter().find(|&axis| {
        let overlaps = strides[axis].abs() < span;
        span += (shape[axis] - 1) * strides[axis].abs();
        overlaps
    })
}

/// Finds the strides of a dense chunk with its axes in `order`, slowest first. Returns its size.
#[inline(always)]
pub(crate) fn chunk_strides(
    order: &[usize],
    item_size: i64,
    extent: impl Fn(usize) -> i64,
    strides: &mut PerAxis<i64>,
) -> Result<usize> {
    strides.clear();
    write::append(strides, (0..order.len()).map(extent));
    scale_extents(order, item_size, strides)
}

/// [`chunk_strides`] in place, from the extents.
#[inline(always)]
pub(super) fn scale_extents(order: &[usize], item_size: i64, values: &mut [i64]) -> Result<usize> {
    let mut size = item_size;
    for &axis in order.iter().rev() {
        let extent = std::mem::replace(&mut values[axis], size);
        let product = size.checked_mul(extent).filter(|&size| isize::try_from(size).is_ok());
        size = product.ok_or_else(|| error!(Overflow, "the chunk's size in bytes overflows"))?;
    }
    Ok(size as usize)
}

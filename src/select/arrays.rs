//! Reading a caller's index arrays and masks.

use std::sync::Arc;

use super::range::Indexing;
use crate::error::{Result, error};
use crate::kernel::bitmap::Bitmap;
use crate::kernel::cpu::prefetch_later;
use crate::kernel::view::IndexView;
use crate::kernel::{BLOCK, Dims, blocks};
use crate::transform::{ArrayBuilder, IndexArray, Mask};

/// Copies integers that index one axis, resolving negatives and checking bounds.
pub(super) fn read_indices(view: &IndexView, indexing: &Indexing) -> Result<IndexArray> {
    let (reader, mut buffer) = (view.reader()?, [0; BLOCK]);
    let valid = &indexing.valid;
    let bounds = if valid.is_empty() { (0, -1) } else { (valid.start, valid.end - 1) };
    let mut builder = ArrayBuilder::new(view.shape(), bounds)?;
    for block in blocks(reader.length()) {
        let indices = reader.integers(block.start, &mut buffer[..block.len()]);
        prefetch_later(indices);
        if !builder.push(indices, indexing.wrap) {
            block.into_iter().try_for_each(|i| indexing.coordinate(reader.exact(i)).map(drop))?;
        }
    }
    Ok(builder.finish())
}

/// Copies a mask for the axes from `first_axis` on, which have `shape`.
pub(super) fn read_mask(view: &IndexView, first_axis: usize, shape: &[i64]) -> Result<Arc<Mask>> {
    let found = view.shape();
    if let Some(axis) = found.iter().zip(shape).position(|(a, b)| a != b) {
        let error =
            error!(ShapeMismatch, "a mask of shape {found:?} indexes axes of shape {shape:?}");
        return Err(error.on_axis(first_axis + axis));
    }
    Ok(Arc::new(Mask { bitmap: Bitmap::new(&view.reader()?)?, shape: Dims::from_slice(shape) }))
}

/// Widens `common` to what it and `shape` broadcast to, by NumPy's rule.
pub(super) fn broadcast(common: &mut Dims<i64>, shape: &[i64]) -> Result<()> {
    let pairs = common.iter().rev().zip(shape.iter().rev());
    if pairs.into_iter().any(|(&a, &b)| a != b && a != 1 && b != 1) {
        return Err(error!(
            ShapeMismatch,
            "index arrays of shapes {common:?} and {shape:?} do not broadcast together"
        ));
    }
    common.insert_from_slice(0, &shape[..shape.len().saturating_sub(common.len())]);
    for (common, &extent) in common.iter_mut().rev().zip(shape.iter().rev()) {
        if *common == 1 {
            *common = extent;
        }
    }
    Ok(())
}

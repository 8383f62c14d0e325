//! Reading a caller's index arrays and masks.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::discover;
use super::range::{Indexing, Slice};
use super::selector::RangeList;
use crate::check;
use crate::error::{Interval, Result, error};
use crate::kernel::arch::prefetch_later;
use crate::kernel::bits::bitmap::Bitmap;
use crate::kernel::memory::write;
use crate::kernel::view::IndexView;
use crate::kernel::{BLOCK, Dims, blocks, dims};
use crate::transform::{ArrayBuilder, IndexArray, Mask, Ranges, ValueRange};

/// Copies integers that index one axis into an array of `shape`, which is the view's but for axes of
/// extent 1. Resolves negatives and checks bounds. A long list that is `alone` on its axis may become ranges.
pub(super) fn read_indices(
    view: &IndexView,
    shape: Dims<i64>,
    indexing: &Indexing,
    alone: bool,
) -> Result<IndexArray> {
    if let Some(compact) = view.compact() {
        let array = read_indices(&compact, dims(compact.shape()), indexing, false)?;
        return Ok(array.broadcast(dims(view.shape()))?.reshaped(shape));
    }
    let reader = view.reader()?;
    if alone && let Some(ranges) = discover::in_list(&reader, indexing)? {
        return Ok(IndexArray::of_ranges(shape, ranges));
    }
    let valid = &indexing.valid;
    let bounds = if valid.is_empty() { (0, -1) } else { (valid.start, valid.end - 1) };
    let mut builder = ArrayBuilder::new(view.shape(), bounds)?;
    if reader.shorts().is_some_and(|all| builder.take_shorts(all)) {
        return Ok(builder.finish(shape));
    }
    let mut buffer = ArrayVec::new();
    if reader.longs().is_none() {
        write::zeros_for(&mut buffer, reader.length());
    }
    for block in blocks(reader.length()) {
        let indices = match reader.longs() {
            Some(all) => &all[block.clone()],
            None => reader.integers(block.start, &mut buffer[..block.len()]),
        };
        prefetch_later(indices);
        if !builder.push(indices, indexing.wrap) {
            block.into_iter().try_for_each(|i| indexing.coordinate(reader.exact(i)).map(drop))?;
        }
    }
    Ok(builder.finish(shape))
}

/// Resolves slices of one axis to the indices of their cells.
pub(super) fn read_ranges(list: &RangeList, axis: Interval, literal: bool) -> Result<Ranges> {
    let offset = Indexing::new(axis.clone(), literal).offset;
    let resolve = |slice: Slice| -> Result<ValueRange> {
        let sliced = slice.resolve(axis.clone(), literal)?;
        Ok(ValueRange { first: sliced.origin + (sliced.offset - offset), count: sliced.extent })
    };
    let mut ranges;
    match list {
        RangeList::Slices(slices) => {
            ranges = Ranges::with_capacity(1, slices.len() as i64)?;
            slices.iter().try_for_each(|&slice| ranges.push(resolve(slice)?))?;
        }
        RangeList::Pairs(view) => {
            let (&[count, 2], false) = (view.shape(), view.is_mask()) else {
                return Err(error!(InvalidArgument, "ranges must be integers of shape (n, 2)"));
            };
            let (reader, mut buffer) = (view.reader()?, [0; BLOCK]);
            ranges = Ranges::with_capacity(1, count)?;
            for block in blocks(reader.length()) {
                let bounds = reader.integers(block.start, &mut buffer[..block.len()]);
                for saturated in (0..bounds.len()).filter(|&i| literal && bounds[i] == i64::MAX) {
                    check::fits("the integer", reader.exact(block.start + saturated))?;
                }
                for pair in bounds.as_chunks().0 {
                    let [start, stop] = pair.map(|bound| (bound != i64::MIN).then_some(bound));
                    ranges.push(resolve(Slice { start, stop, step: 1 })?)?;
                }
            }
        }
    }
    Ok(ranges)
}

/// Copies a mask for the axes from `first_axis` on, which have `shape`.
pub(super) fn read_mask(view: &IndexView, first_axis: usize, shape: &[i64]) -> Result<Arc<Mask>> {
    let found = view.shape();
    if let Some(axis) = found.iter().zip(shape).position(|(a, b)| a != b) {
        let error =
            error!(ShapeMismatch, "a mask of shape {found:?} indexes axes of shape {shape:?}");
        return Err(error.on_axis(first_axis + axis));
    }
    Ok(Arc::new(Mask { bitmap: Bitmap::new(view)?, shape: Dims::from_slice(shape) }))
}

/// The positions on `axis` of a mask's true cells, as for [`read_indices`].
pub(super) fn mask_indices(
    mask: &Arc<Mask>,
    axis: usize,
    shape: Dims<i64>,
    alone: bool,
) -> Result<IndexArray> {
    if alone && let Some(ranges) = discover::in_bits(mask.bitmap.words(), mask.bitmap.count())? {
        return Ok(IndexArray::of_ranges(shape, ranges));
    }
    Ok(IndexArray::from_mask(shape, mask, axis))
}

/// Widens `common` to what it and `shape` broadcast to, by NumPy's rule.
pub(super) fn broadcast(common: &mut Dims<i64>, shape: &[i64]) -> Result<()> {
    if common.is_empty() {
        *common = dims(shape);
        return Ok(());
    }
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

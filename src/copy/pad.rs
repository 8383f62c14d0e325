//! Writing a value to the cells of a chunk that lie past the array's edge.

use super::nest::{Nest, Offsets, Operation};
use super::{Buffer, Bytes};
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::partition::Progression;

/// The padding is a box for each clipped axis: past the edge there, and inside it on earlier axes.
///
/// # Safety
/// `value` is readable and `chunk` writable. They do not overlap, and no other thread uses the padding.
pub(crate) unsafe fn pad(
    item_size: i64,
    axes: &[AxisChunk],
    strides: &[i64],
    value: Buffer,
    chunk: Buffer,
) -> Result<()> {
    for clipped in (0..axes.len()).filter(|&axis| axes[axis].data_size < axes[axis].codec_size) {
        let mut nest = Nest::new(item_size, strides, &[], Offsets::default());
        for (axis, &AxisChunk { data_size, codec_size, .. }) in axes.iter().enumerate() {
            let first_cell = if axis == clipped { data_size } else { 0 };
            let count = if axis < clipped { data_size } else { codec_size } - first_cell;
            nest.add_progression(
                axis,
                None,
                Progression { first_cell, stride: 1, first_position: 0, count },
            );
        }
        // SAFETY: the nest names only padding, which no other thread uses.
        unsafe { nest.copy(Operation::Pad, Bytes::Plain, value, chunk) }?;
    }
    Ok(())
}

//! Whether the targets of a read share a byte, which safe Rust must rule out.
//!
//! Targets that lie one after another cost a sort. Only those that interleave, as the tiles of a
//! picture do, are marked in a bitmap.

use std::ops::Range;

use super::Target;
use crate::error::{Result, error};
use crate::kernel::walk::Walk;
use crate::kernel::{Dims, memory, sort_axes};

/// Checks that no two targets share a byte. Each is valid on its own.
pub(super) fn check_apart(targets: &[Target], item_size: usize) -> Result<()> {
    if targets.len() < 2 {
        return Ok(());
    }
    let mut spans = memory::reserve(targets.len())?;
    for (number, target) in targets.iter().enumerate() {
        if !target.transform.domain().is_empty() {
            let layout = target.layout(item_size)?;
            let start = (target.offset - layout.start) as usize;
            spans.push((start, start + layout.size, number));
        }
    }
    spans.sort_unstable();
    let mut rest = &spans[..];
    while let Some(&(start, mut end, _)) = rest.first() {
        let joins = |&&(from, to, _): &&(usize, usize, usize)| {
            (from < end).then(|| end = end.max(to)).is_some()
        };
        let count = rest.iter().take_while(joins).count();
        let (group, later) = rest.split_at(count);
        if count > 1 {
            let mut taken = memory::filled((end - start).div_ceil(64), 0)?;
            for &(from, _, number) in group {
                if !take_cells(&targets[number], item_size, from - start, &mut taken)? {
                    return Err(error!(
                        InvalidArgument,
                        "target {number} overlaps another in the request buffer"
                    ));
                }
            }
        }
        rest = later;
    }
    Ok(())
}

/// Marks the bytes of a target whose lowest is bit `start`, unless one is marked already.
fn take_cells(target: &Target, item_size: usize, start: usize, taken: &mut [u64]) -> Result<bool> {
    let (layout, shape) = (target.layout(item_size)?, target.transform.domain().shape());
    let axes = layout.strides.iter().zip(shape).filter(|&(_, &extent)| extent > 1);
    let mut axes: Dims<(i64, i64)> = axes.map(|(stride, &extent)| (stride.abs(), extent)).collect();
    sort_axes(&mut axes, |&(stride, _)| -stride);
    let mut width = item_size as i64;
    while let Some(&(_, extent)) = axes.last().filter(|&&(stride, _)| stride == width) {
        width *= extent;
        axes.pop();
    }
    let (strides, shape): (Dims<i64>, Dims<i64>) = axes.into_iter().unzip();
    let walk = Walk::new(&shape, &strides);
    Ok((0..shape.iter().product::<i64>() as usize).all(|piece| {
        let first = start + walk.offset(piece) as usize;
        take_bits(taken, first..first + width as usize)
    }))
}

fn take_bits(words: &mut [u64], bits: Range<usize>) -> bool {
    (bits.start / 64..bits.end.div_ceil(64)).all(|word| {
        let below = bits.start.saturating_sub(64 * word);
        let above = (64 * word + 64).saturating_sub(bits.end);
        let mask = u64::MAX << below & u64::MAX >> above;
        words[word] ^= mask;
        words[word] & mask == mask
    })
}

//! A target as the sides of a box.

use crate::error::Interval;
use crate::transform::{Map, Transform};

/// The cells `lowest + i * step` of one storage axis, for `i < count`. The step is positive.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub lowest: i64,
    pub step: i64,
    pub count: i64,
    /// The request's bytes from each cell to the next.
    pub stride: i64,
}

impl Side {
    #[inline(always)]
    pub fn cell(cell: i64) -> Self {
        Self { lowest: cell, step: 1, count: 1, stride: 0 }
    }

    /// For distinct cells whose coordinates fit `i64`. If they descend, `offset` moves from the
    /// first one's place in the request to the last one's.
    #[inline(always)]
    pub fn new(first: i64, step: i64, count: i64, stride: i64, offset: &mut i64) -> Self {
        match step {
            _ if count == 1 => Self::cell(first),
            1.. => Self { lowest: first, step, count, stride },
            _ => {
                *offset += (count - 1) * stride;
                let lowest = first.wrapping_add(step.wrapping_mul(count - 1));
                Self { lowest, step: step.wrapping_neg(), count, stride: -stride }
            }
        }
    }

    #[inline(always)]
    pub fn highest(&self) -> i64 {
        self.lowest.wrapping_add(self.step.wrapping_mul(self.count - 1))
    }

    #[inline(always)]
    pub fn lies_in(&self, valid: Interval) -> bool {
        valid.start <= self.lowest && self.highest() < valid.end
    }
}

/// Hands `visit` each storage axis with its side, or with `None` if its map is an array. Gives the
/// request axes of several cells that no side runs along, as bits; or `None` if two sides run along
/// one, a side repeats a cell, or `visit` gave that.
#[inline(always)]
pub(super) fn for_each_side(
    transform: &Transform,
    strides: &[i64],
    offset: &mut i64,
    mut visit: impl FnMut(usize, Option<Side>) -> Option<()>,
) -> Option<u64> {
    let (origin, shape) = (transform.domain().origin(), transform.domain().shape());
    let mut unread = shape.iter().rev().fold(0u64, |set, &n| set << 1 | u64::from(n > 1));
    for (storage, map) in transform.maps().iter().enumerate() {
        let side = match *map {
            Map::Constant(cell) => Some(Side::cell(cell)),
            Map::Affine { axis, offset: at_zero, stride: step } => {
                let first = at_zero.wrapping_add(step.wrapping_mul(origin[axis]));
                if shape[axis] > 1 && (step == 0 || unread >> axis & 1 == 0) {
                    return None;
                }
                unread &= !(1 << axis);
                Some(Side::new(first, step, shape[axis], strides[axis], offset))
            }
            Map::Array { .. } => None,
        };
        visit(storage, side)?;
    }
    Some(unread)
}

//! A table's axes and maps.

use smallvec::SmallVec;

use super::cut::Progression;
use crate::transform::{AxisSet, Group, Transform};

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub group: Group,
    /// The [`Lists`] end to end, so that a table of one axis needs no allocation.
    values: SmallVec<[i64; 5]>,
    /// The lanes whose offsets have wrapped around.
    wrapped: u64,
}

/// A header as C takes it.
pub(crate) struct Lists<'a> {
    pub storage_axes: &'a [i64],
    pub offsets: &'a [i64],
    pub strides: &'a [i64],
    pub request_axes: &'a [i64],
    pub request_shape: &'a [i64],
}

impl Header {
    #[inline(always)]
    pub fn strided(storage: usize, request: Option<usize>, cells: Progression) -> Self {
        let group =
            Group { storage: AxisSet::only(storage), request: request.into_iter().collect() };
        let axis = request.unwrap_or(0) as i64;
        let values = [storage as i64, cells.first_cell, cells.stride, axis, cells.count];
        let values = SmallVec::from_buf_and_len(values, 3 + 2 * request.iter().len());
        Self { group, values, wrapped: 0 }
    }

    pub fn index(group: Group, transform: &Transform) -> Self {
        let maps = || group.storage.iter().map(|axis| transform.maps()[axis].offset_and_stride());
        let mut values = SmallVec::with_capacity(3 * maps().len() + 2 * group.request.count());
        values.extend(group.storage.iter().map(|axis| axis as i64));
        values.extend(maps().map(|(offset, _)| offset));
        values.extend(maps().map(|(_, stride)| stride));
        values.extend(group.request.iter().map(|axis| axis as i64));
        values.extend(group.request.iter().map(|axis| transform.domain().shape()[axis]));
        Self { group, values, wrapped: 0 }
    }

    #[inline]
    pub fn lists(&self) -> Lists<'_> {
        // Counting bits is slow on the oldest processors, and most tables have one lane.
        let lanes = if self.values.len() <= 5 { 1 } else { self.group.storage.count() };
        let (storage_axes, rest) = self.values.split_at(lanes);
        let (offsets, rest) = rest.split_at(lanes);
        let (strides, rest) = rest.split_at(lanes);
        let (request_axes, request_shape) = rest.split_at(rest.len() / 2);
        Lists { storage_axes, offsets, strides, request_axes, request_shape }
    }

    /// A lane's offset, before any wrapping. It is the difference of two `i64`s.
    pub fn exact_offset(&self, lane: usize) -> i128 {
        let offset = i128::from(self.lists().offsets[lane]);
        offset - (i128::from(self.wrapped >> lane & 1) << 64) * offset.signum()
    }

    /// The same maps, to coordinates that count from `start`, which has every storage axis.
    pub fn counted_from(&self, start: &[i64]) -> Self {
        let mut header = Self { wrapped: 0, ..self.clone() };
        for (lane, axis) in self.group.storage.iter().enumerate() {
            let exact = self.exact_offset(lane) - i128::from(start[axis]);
            header.values[self.group.storage.count() + lane] = exact as i64;
            header.wrapped |= u64::from(i64::try_from(exact).is_err()) << lane;
        }
        header
    }
}

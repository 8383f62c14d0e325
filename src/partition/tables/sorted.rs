//! A sorted list on one axis of equal chunks. Its entries are the list's own values, so grouping only
//! has to find where each chunk's values end.

use crate::grid::Axis;
use crate::kernel::divide::Divisor;
use crate::transform::{IndexArray, Map};

#[derive(Debug)]
pub(crate) struct SortedList {
    /// The list, whose values have 32 bits.
    array: IndexArray,
    /// Adding this to a value gives its distance from the axis's origin.
    bias: i64,
    size: Divisor,
}

impl SortedList {
    /// It is `None` unless the map is such a list. `highest` bounds its distances from the axis's origin.
    pub fn new(map: &Map, axis: &Axis, highest: i64) -> Option<Self> {
        let &Map::Array { ref array, offset, stride: 1 } = map else { return None };
        let ((_, low), size) = (array.narrow()?, axis.small_size(highest)?);
        let bias = offset.wrapping_add(low).wrapping_sub(axis.origin());
        array.is_narrow_and_sorted().then(|| Self { array: array.clone(), bias, size })
    }

    #[inline(always)]
    pub fn values(&self) -> &[u32] {
        self.array.narrow().map_or(&[], |(values, _)| values)
    }

    /// A function that turns one of the values into that cell's coordinate in its chunk.
    #[inline(always)]
    pub fn local(&self) -> impl Fn(&u32) -> i64 + use<> {
        let Self { bias, size, .. } = *self;
        #[inline(always)]
        move |&value| size.divide_small(bias.wrapping_add(value.into())).1
    }

    /// The chunk of the entry `first`, counted from the axis's first, and the number of entries from
    /// that one on that lie in it.
    pub fn chunk_at(&self, first: usize) -> (i64, usize) {
        let values = &self.values()[first..];
        let (chunk, local) = self.size.divide_small(self.bias.wrapping_add(values[0].into()));
        let end = i64::from(values[0]) - local + self.size.get();
        (chunk, count_leading(values, |&value| i64::from(value) < end))
    }
}

/// The values at the start of which `holds`, in time logarithmic in their number. It holds of no
/// later one.
fn count_leading(values: &[u32], holds: impl Fn(&u32) -> bool) -> usize {
    let mut end = 1;
    while values.get(end).is_some_and(&holds) {
        end *= 2;
    }
    end / 2 + values[end / 2..end.min(values.len())].partition_point(holds)
}

//! A sorted list on one axis of equal chunks. Its entries are the list's own values, so grouping only
//! has to find where each chunk's values end.

use super::entries::Entries;
use super::index::Grouped;
use super::listed::Listed;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::divide::Divisor;
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::transform::{IndexArray, Map};

#[derive(Debug)]
pub(super) struct SortedList {
    /// It is narrow.
    array: IndexArray,
    /// From a value to its distance from the axis's origin.
    bias: i64,
    size: Divisor,
}

impl SortedList {
    /// `None` unless the map is such a list. `highest` bounds its distances from the axis's origin.
    pub fn group(map: &Map, axis: &Axis, highest: i64) -> Result<Option<Grouped<Listed>>> {
        let Some(list) = Self::new(map, axis, highest) else { return Ok(None) };
        let (mut chunks, mut pointer, values) =
            (LongVec::default(), LongVec::default(), list.values());
        let mut done = 0;
        while let Some(&first) = values.get(done) {
            let (chunk, local) = list.split(first);
            chunks.push(axis.first_chunk() + chunk)?;
            pointer.push(done as i64)?;
            let end = i64::from(first) - local + list.size.get();
            done += count_leading(&values[done..], |&value| i64::from(value) < end);
        }
        pointer.push(done as i64)?;
        let arena = Arena::new(0, done.saturating_mul(2))?;
        Ok(Some(Grouped {
            chunks,
            cells: Listed { pointer, entries: Entries::Sorted(list), arena },
        }))
    }

    fn new(map: &Map, axis: &Axis, highest: i64) -> Option<Self> {
        let &Map::Array { ref array, offset, stride: 1 } = map else { return None };
        let ((_, low), size) = (array.narrow()?, axis.small_size(highest)?);
        let bias = offset.wrapping_add(low).wrapping_sub(axis.origin());
        array.is_narrow_and_sorted().then(|| Self { array: array.clone(), bias, size })
    }

    #[inline(always)]
    pub fn values(&self) -> &[u32] {
        self.array.narrow().map_or(&[], |(values, _)| values)
    }

    /// From one of its values to that cell's coordinate in its chunk.
    #[inline(always)]
    pub fn local(&self) -> impl Fn(&u32) -> i64 + use<> {
        let Self { bias, size, .. } = *self;
        #[inline(always)]
        move |&value| size.divide_small(bias.wrapping_add(value.into())).1
    }

    fn split(&self, value: u32) -> (i64, i64) {
        self.size.divide_small(self.bias.wrapping_add(value.into()))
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

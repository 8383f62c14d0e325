//! Choosing how the lines of an outer product are copied.

use super::heads::Heads;
use super::{AddressBook, Items};
use crate::error::Result;
use crate::kernel::copy::KeyedRun;
use crate::kernel::memory::{self, write};
use crate::transform::{AxisSet, Map, Transform};

/// So many cells are copied between two rounds of prefetching.
pub const PIECE: usize = 128;
/// The mean number of cells from which runs need no table.
const LEAST_RUN: usize = 6;
/// Runs of more bytes repay a copy for each chunk, which can write past the caches.
const LONGEST_RUN: usize = 1024;
/// A copier takes the rows of a box from one plan, which is faster for runs of fewer bytes.
const LEAST_BOX_RUN: usize = 128;

pub(super) enum Way {
    /// From a table of addresses, a [`PIECE`] at a time.
    Cells(Heads),
    /// With their step in items. The line then has only the highest cell of each.
    Runs(Vec<KeyedRun>, i32),
    /// Likewise, for the scatter of a box that is far larger than the caches.
    Streamed(Vec<KeyedRun>),
}

impl Way {
    /// For a line of these keys, which it may cut down, and this step in the request. `None` where a
    /// copier is faster.
    pub fn new(
        transform: &Transform,
        keys: &mut Vec<u32>,
        step: i64,
        book: &AddressBook,
    ) -> Result<Option<Self>> {
        let (Items { size: width, fastest_axis, .. }, chunks) = (book.items, book.chunks());
        let stride = match transform.maps()[fastest_axis] {
            Map::Affine { stride, .. } if stride != 0 => stride as i32,
            _ => 1,
        };
        let follows = |&a: &u32, &b: &u32| {
            a.checked_add_signed(stride) == Some(b) && chunks.number(a) == chunks.number(b)
        };
        let mut runs = memory::reserve(keys.len())?;
        for run in keys.chunk_by(follows) {
            runs.push(KeyedRun { first: run[0], count: run.len() as u32 });
        }
        let (mean, is_dense) = (keys.len() / runs.len(), stride == 1 && step == width as i64);
        let is_box = is_box(transform, fastest_axis);
        let (least, most) = match is_box {
            true if !is_dense => return Ok(None),
            true => (LEAST_BOX_RUN / width, LONGEST_RUN / width),
            // A copier shuffles narrow items, many at once.
            false if !is_dense && width < 4 => (0, 16),
            false => (0, LONGEST_RUN / width),
        };
        // A line that is one run is copied in the same order either way.
        if runs.len() == 1 || !(least..=most).contains(&mean) {
            return Ok(None);
        }
        if mean < LEAST_RUN {
            // With a cache line to each cell, memory is the bound, and a chunk at a time is kinder to it.
            let heads = heads(keys, 64 / width)?;
            let heads = Heads::new(heads, keys.len().div_ceil(PIECE))?;
            return Ok((heads.count() <= keys.len() * 3 / 4).then_some(Self::Cells(heads)));
        }
        let reach = |run: &KeyedRun| (run.count - 1) * stride.max(0) as u32;
        *keys = write::collect(runs.iter().map(|run| run.first + reach(run)))?;
        Ok(Some(if is_box { Self::Streamed(runs) } else { Self::Runs(runs, stride) }))
    }

    /// About how many a line of so many cells touches in its chunks. It is at least one.
    pub fn cache_lines(&self, length: usize, width: usize) -> usize {
        match self {
            Self::Cells(heads) => heads.count(),
            Self::Streamed(_) => length * width / 64,
            Self::Runs(runs, stride) => {
                let step = width * stride.unsigned_abs() as usize;
                runs.len().max(length * step.min(64) / 64)
            }
        }
    }
}

/// Whether it has no index array, no cell twice, and no step along the chunks' fastest axis.
pub(super) fn is_box(transform: &Transform, fastest: usize) -> bool {
    let maps = transform.maps();
    let moving = maps.iter().map(Map::varying_axes).fold(AxisSet::default(), AxisSet::union);
    !maps.iter().any(|map| matches!(map, Map::Array { .. }))
        && maps[fastest].offset_and_stride().1.unsigned_abs() == 1
        && AxisSet::long_in(transform.domain().shape()).iter().all(|axis| moving.contains(axis))
}

/// Some of the keys, such that each of the others lies between two that are at most `reach` apart. So
/// they reach every cache line, however a chunk is aligned.
fn heads(keys: &[u32], reach: usize) -> Result<Vec<u32>> {
    // The library has a sort for this type already.
    let (mut heads, mut count) = (write::collect(keys.iter().map(|&key| key as usize))?, 1);
    heads.sort_unstable();
    heads.dedup();
    for i in 1..heads.len() {
        if heads.get(i + 1).is_none_or(|next| next - heads[count - 1] > reach) {
            (heads[count], count) = (heads[i], count + 1);
        }
    }
    write::collect(heads[..count].iter().map(|&key| key as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heads_are_at_most_a_cache_line_apart_around_each_key() {
        assert_eq!(heads(&[40, 3, 0, 8, 9, 3, 16, 17, 90], 8).unwrap(), [0, 8, 16, 17, 40, 90]);
    }
}

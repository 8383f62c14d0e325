//! An outer product, a whole [`Line`] at a time.
//!
//! A chunk at a time, each short piece of a line is a copy of its own, and the pieces of an unsorted
//! list lie all over the request.

use std::ops::RangeInclusive;

use super::keys::KeyReader;
use super::line::Line;
use super::{AddressBook, BATCH};
use crate::copy::RequestLayout;
use crate::error::Result;
use crate::kernel::arch::{prefetch, prefetch_bytes};
use crate::kernel::plane::InOrder;
use crate::kernel::radix::{Keyed, Sorter};
use crate::kernel::walk::Walk;
use crate::kernel::{memory, write};
use crate::transform::{AxisSet, Map, Transform};

/// A shorter line does not repay starting it, and the tables of a longer one leave the cache.
const LENGTHS: RangeInclusive<usize> = 12..=40 << 10;
/// A line takes further axes until it has so many cells.
const GOOD_LENGTH: usize = 64;
/// Fewer lines do not repay their tables.
const LEAST_LINES: usize = 8;
/// So many lines are grouped by their chunks at once.
const SORTED_LINES: usize = 8192;
/// So many cells are copied between two rounds of prefetching.
const PIECE: usize = 128;
const CACHE_LINES_AHEAD: usize = 64;

pub(super) struct OuterCells<'a> {
    line: Line,
    /// From one of its cells to the next, in the request.
    step: i64,
    /// Those of its keys that between them reach all its cache lines, however a chunk is aligned.
    heads: Vec<usize>,
    line_count: usize,
    /// The term of each line.
    terms: KeyReader<'a>,
    /// Where each line starts in the request.
    starts: Walk,
}

impl<'a> OuterCells<'a> {
    /// Whether the request and the chunks have the same fastest axis, and this is more than a box.
    pub fn may_suit(
        transform: &Transform,
        layout: &RequestLayout,
        fastest: usize,
        width: usize,
    ) -> bool {
        let (maps, shape) = (transform.maps(), transform.domain().shape());
        let is_box = maps[fastest].offset_and_stride().1.unsigned_abs() == 1
            && !maps.iter().any(|map| matches!(map, Map::Array { .. }));
        let is_shared = |last: usize| {
            maps[fastest].request_axes().contains(last)
                && layout.strides[last].unsigned_abs() <= width as u64
        };
        !is_box && shape.iter().rposition(|&extent| extent > 1).is_some_and(is_shared)
    }

    /// `None` where a chunk at a time is the better way. The cells lie on the grid.
    pub fn new(
        transform: &'a Transform,
        strides: &[i64],
        book: &AddressBook,
    ) -> Result<Option<Self>> {
        let Some((first, step)) = first_line_axis(transform, strides) else { return Ok(None) };
        let shape = transform.domain().shape();
        let [outer, inner] =
            [0..first, first..shape.len()].map(|axes| AxisSet::from_iter(axes).keep(shape));
        let is_inner = |map: &Map| map.request_axes().iter().any(|axis| axis >= first);
        let reader = KeyReader::new(transform, &inner, &book.terms, &is_inner);
        let mut keys = memory::filled(cell_count(&inner), 0)?;
        keys.chunks_mut(BATCH).enumerate().for_each(|(i, keys)| reader.read(i * BATCH, keys));
        if has_long_runs(&keys, book.item_size) {
            return Ok(None);
        }
        Ok(Some(Self {
            heads: heads(&keys, 64 / book.item_size)?,
            line: Line::new(keys, book)?,
            step,
            line_count: cell_count(&outer),
            terms: KeyReader::new(transform, &outer, &book.terms, &|map| !is_inner(map)),
            starts: Walk::new(&outer, strides),
        }))
    }

    /// # Safety
    /// As for [`Cellwise::copy`](super::Cellwise::copy), where `origin` is the request's position zero.
    pub unsafe fn copy(&mut self, book: &mut AddressBook, origin: *mut u8) -> Result<()> {
        let most = self.line_count.min(SORTED_LINES);
        let (mut starts, mut lines) = (memory::filled(most, origin)?, memory::reserve(most)?);
        let mut sorter = Sorter::default();
        for first in (0..self.line_count).step_by(most) {
            let starts = &mut starts[..most.min(self.line_count - first)];
            self.starts.lines(first, starts, |first, step, part| {
                for (start, i) in part.iter_mut().zip(0..) {
                    *start = origin.wrapping_offset((first + i * step) as isize);
                }
            });
            lines.clear();
            while lines.len() < starts.len() {
                let terms = &mut [0; BATCH][..BATCH.min(starts.len() - lines.len())];
                self.terms.read(first + lines.len(), terms);
                let (chunks, done) = (book.chunks(), lines.len());
                let keyed = |(i, &term): (usize, &u32)| {
                    (chunks.number(term) as i64, ((done + i) as u64) << 32 | u64::from(term))
                };
                write::append(&mut lines, terms.iter().enumerate().map(keyed));
            }
            // The sort is stable, so of two lines that a scatter writes to one place, the later wins.
            let is_in_order = lines.is_sorted_by_key(|line| line.0);
            if !is_in_order {
                sorter.sort(&mut lines)?;
            }
            // SAFETY: by the caller, and the starts are the layout's.
            unsafe { self.copy_lines(&lines, starts, is_in_order, book) }?;
        }
        Ok(())
    }

    /// Each line has its place in `starts` above its term.
    ///
    /// # Safety
    /// As for [`Self::copy`].
    unsafe fn copy_lines(
        &mut self,
        lines: &[Keyed],
        starts: &[*mut u8],
        is_in_order: bool,
        book: &mut AddressBook,
    ) -> Result<()> {
        let (length, width, step) = (self.line.keys.len(), book.item_size, self.step as isize);
        let ahead = CACHE_LINES_AHEAD.div_ceil(self.heads.len());
        let share = self.heads.len().div_ceil(length.div_ceil(PIECE));
        // The processor foresees a request that is walked in order.
        let prefetches_request = !is_in_order && step > 0;
        let unpack = |&(_, word): &Keyed| (word as u32, starts[(word >> 32) as usize]);
        for (i, line) in lines.iter().enumerate() {
            let (term, next) = unpack(line);
            let (later_term, mut later_start) = unpack(lines.get(i + ahead).unwrap_or(line));
            self.line.enter(term, book, |_| true)?;
            let (chunks, mut heads) = (book.chunks(), self.heads.chunks(share));
            let (offset, mut request) =
                (chunks.place(term) as usize * width, InOrder { next, step });
            for addresses in self.line.addresses[..length].chunks(PIECE) {
                for &key in heads.next().unwrap_or_default() {
                    prefetch(chunks.address(key as u32 + later_term, width));
                }
                if prefetches_request {
                    prefetch_bytes(later_start, addresses.len() * width + 63);
                    later_start = later_start.wrapping_add(PIECE * width);
                }
                // SAFETY: by the caller. Entering the line checked its cells.
                request = unsafe { book.kernel.copy_shifted(addresses, offset, request) };
            }
        }
        Ok(())
    }
}

fn cell_count(shape: &[i64]) -> usize {
    shape.iter().product::<i64>() as usize
}

/// With the line's step in the request. No map reads both a line's axes and others.
fn first_line_axis(transform: &Transform, strides: &[i64]) -> Option<(usize, i64)> {
    let (shape, mut found) = (transform.domain().shape(), None);
    for first in (1..shape.len()).rev() {
        let (length, lines) = (cell_count(&shape[first..]), cell_count(&shape[..first]));
        let Some(step) = Walk::new(&shape[first..], &strides[first..]).single_stride() else {
            break;
        };
        let is_cut = |map: &Map| {
            let axes = map.request_axes();
            axes.iter().any(|axis| axis < first) && axes.iter().any(|axis| axis >= first)
        };
        if LENGTHS.contains(&length) && lines >= LEAST_LINES && !transform.maps().iter().any(is_cut)
        {
            found = Some((first, step));
            if length >= GOOD_LENGTH {
                break;
            }
        }
    }
    found
}

/// Whether enough cells follow one another at an even step for a copier's vectors to beat a table.
/// Those gain most for narrow items.
fn has_long_runs(keys: &[u32], width: usize) -> bool {
    // The step changes twice between two runs.
    let changes = keys.windows(3).filter(|k| k[1].wrapping_sub(k[0]) != k[2].wrapping_sub(k[1]));
    keys.len() / (changes.count() / 2 + 1) > (7 * width).max(16)
}

/// Some of the keys, such that each of the others lies between two that are at most `reach` apart.
fn heads(keys: &[u32], reach: usize) -> Result<Vec<usize>> {
    let (mut heads, mut count) = (write::collect(keys.iter().map(|&key| key as usize))?, 1);
    heads.sort_unstable();
    heads.dedup();
    for i in 1..heads.len() {
        if heads.get(i + 1).is_none_or(|next| next - heads[count - 1] > reach) {
            (heads[count], count) = (heads[i], count + 1);
        }
    }
    heads.truncate(count);
    Ok(heads)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Grid, Mode};

    #[test]
    fn lines_are_for_short_runs_along_the_fastest_axis() {
        let length = |shape: &[i64], edges: &[i64], order: &[usize], key: &str| {
            let view = Transform::from_shape(shape).unwrap().select_text(key, Mode::NUMPY).unwrap();
            let layout = RequestLayout::new(view.domain().shape(), 4, None).unwrap();
            let grid = Grid::regular(shape, edges).unwrap();
            let book = AddressBook::new(&grid, order, 4, (Vec::new(), 0), false).unwrap().unwrap();
            OuterCells::may_suit(&view, &layout, order[order.len() - 1], 4).then_some(())?;
            Some(OuterCells::new(&view, &layout.strides, &book).unwrap()?.line.keys.len())
        };
        assert_eq!(length(&[20, 200], &[10, 20], &[0, 1], ":, ::2"), Some(100));
        assert_eq!(length(&[20, 200], &[10, 20], &[0, 1], "[9, 2, 3, 4, 9, 6, 7, 1]"), Some(200));
        assert_eq!(length(&[9, 30, 9], &[4, 4, 4], &[0, 1, 2], ":, :, [8, 0, 3]"), Some(90));
        assert_eq!(length(&[20, 200], &[10, 20], &[0, 1], ":, ::-1"), None);
        assert_eq!(length(&[20, 200], &[10, 200], &[0, 1], ":, ::2"), None);
        assert_eq!(length(&[20, 200], &[10, 20], &[1, 0], ":, ::2"), None);
        assert_eq!(length(&[7, 200], &[10, 20], &[0, 1], ":, ::2"), None);
    }

    #[test]
    fn heads_are_at_most_a_cache_line_apart_around_each_key() {
        assert_eq!(heads(&[40, 3, 0, 8, 9, 3, 16, 17, 90], 8).unwrap(), [0, 8, 16, 17, 40, 90]);
    }
}

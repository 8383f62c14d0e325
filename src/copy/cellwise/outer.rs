//! An outer product, a whole [`Line`] at a time.
//!
//! A chunk at a time, each short piece of a line is a copy of its own, and the pieces of an unsorted
//! list lie all over the request.

use std::ops::RangeInclusive;

use super::keys::KeyReader;
use super::line::Line;
use super::way::{PIECE, Way, is_box};
use super::{AddressBook, BATCH, Items};
use crate::copy::RequestLayout;
use crate::error::Result;
use crate::kernel::arch::{Baseline, InstructionSet, prefetch_bytes};
use crate::kernel::copy::{InOrder, KeyedRuns};
use crate::kernel::memory::{self, write};
use crate::kernel::sort::radix::{Keyed, Sorter};
use crate::kernel::walk::Walk;
use crate::transform::{AxisSet, Map, Transform};

/// A shorter line does not repay starting it, and the tables of a longer one leave the cache.
const LENGTHS: RangeInclusive<usize> = 12..=40 << 10;
/// A line takes further axes until it has so many cells.
const GOOD_LENGTH: usize = 64;
/// Fewer lines do not repay their tables.
const LEAST_LINES: usize = 8;
/// So many lines are grouped by their chunks at once.
const SORTED_LINES: usize = 8192;
const CACHE_LINES_AHEAD: usize = 32;
/// A scatter of a box gains only where its request is far larger than the caches.
const LEAST_BOX: usize = 48 << 20;
/// Of a line in the request, the processor foresees the bytes after these.
const REQUEST_HEAD: usize = 1024;

/// Room for ordering lines, which the targets of a call share.
#[derive(Default)]
pub(super) struct Order {
    starts: Vec<*mut u8>,
    lines: Vec<Keyed>,
    sorter: Sorter,
}

impl Order {
    /// It comes before any cell moves, since it may fail.
    fn reserve(&mut self, line_count: usize) -> Result<()> {
        let most = line_count.min(SORTED_LINES);
        if most > self.starts.len() {
            self.starts = memory::filled(most, std::ptr::null_mut())?;
            self.lines = memory::reserve(most)?;
            self.sorter.reserve(most)?;
        }
        Ok(())
    }
}

pub(super) struct OuterCells<'a> {
    line: Line,
    way: Way,
    /// The cells of a line, and the bytes from each to the next in the request.
    length: usize,
    step: i64,
    line_count: usize,
    /// The term of each line.
    terms: KeyReader<'a>,
    /// Where each line starts in the request.
    starts: Walk,
}

impl<'a> OuterCells<'a> {
    /// Whether the request and the chunks have the same fastest axis, and a copier is not known to be
    /// faster.
    pub fn may_suit(transform: &Transform, layout: &RequestLayout, items: Items) -> bool {
        let shape = transform.domain().shape();
        // A copier takes a short last axis, such as a pixel's channels, as one item.
        let suits = |last: usize| {
            transform.maps()[items.fastest_axis].request_axes().contains(last)
                && layout.strides[last].unsigned_abs() <= items.size as u64
                && shape[last] as usize >= *LENGTHS.start()
        };
        (!is_box(transform, items.fastest_axis) || items.are_written && layout.size >= LEAST_BOX)
            && shape.iter().rposition(|&extent| extent > 1).is_some_and(suits)
    }

    /// `None` where a chunk at a time is the better way. The cells lie on the grid.
    pub fn new(
        transform: &'a Transform,
        strides: &[i64],
        book: &mut AddressBook,
    ) -> Result<Option<Self>> {
        let Some((first, step)) = first_line_axis(transform, strides) else { return Ok(None) };
        let shape = transform.domain().shape();
        let [outer, inner] =
            [0..first, first..shape.len()].map(|axes| AxisSet::from_iter(axes).keep(shape));
        let is_inner = |map: &Map| map.request_axes().iter().any(|axis| axis >= first);
        let reader = KeyReader::new(transform, &inner, &book.terms, &is_inner);
        let mut keys = memory::filled(cell_count(&inner), 0)?;
        keys.chunks_mut(BATCH).enumerate().for_each(|(i, keys)| reader.read(i * BATCH, keys));
        let length = keys.len();
        let Some(way) = Way::new(transform, &mut keys, step, book)? else { return Ok(None) };
        book.order.reserve(cell_count(&outer))?;
        Ok(Some(Self {
            line: Line::new(keys, book)?,
            way,
            length,
            step,
            line_count: cell_count(&outer),
            terms: KeyReader::new(transform, &outer, &book.terms, &|map| !is_inner(map)),
            starts: Walk::new(&outer, strides),
        }))
    }

    /// # Safety
    /// As for [`Cellwise::copy`](super::Cellwise::copy), where `origin` is the request's position zero.
    pub unsafe fn copy(&mut self, book: &mut AddressBook, origin: *mut u8) -> Result<()> {
        let Order { mut starts, mut lines, mut sorter } = std::mem::take(&mut book.order);
        let most = starts.len();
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
            if !lines.is_sorted_by_key(|line| line.0) {
                sorter.sort(&mut lines)?;
            }
            // SAFETY: by the caller, and the starts are the layout's.
            let outcome = unsafe { self.copy_lines(&lines, starts, book) };
            Baseline.finish_streaming();
            outcome?;
        }
        book.order = Order { starts, lines, sorter };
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
        book: &mut AddressBook,
    ) -> Result<()> {
        let (length, width, step) = (self.length, book.items.size, self.step as isize);
        let ahead = CACHE_LINES_AHEAD.div_ceil(self.way.cache_lines(length, width));
        let unpack = |&(_, word): &Keyed| (word as u32, starts[(word >> 32) as usize]);
        let mut foreseen = std::ptr::null_mut();
        for (i, line) in lines.iter().enumerate() {
            let (term, next) = unpack(line);
            let (later_term, later_start) = unpack(lines.get(i + ahead).unwrap_or(line));
            // The processor foresees the request wherever that is walked in order.
            if later_start != foreseen && step > 0 {
                prefetch_bytes(later_start, (length * width).min(REQUEST_HEAD) + 63);
            }
            foreseen = later_start.wrapping_add(length * width);
            self.line.enter(term, book, |_| true)?;
            let (chunks, kernel) = (book.chunks(), &book.kernel);
            let keyed = |runs, stride: i32| {
                let step = stride as isize * width as isize;
                KeyedRuns { runs, step, term, later: later_term, buffers: chunks }
            };
            let heads = match &mut self.way {
                Way::Cells(heads) => heads,
                Way::Runs(runs, stride) => {
                    // SAFETY: by the caller. Entering the line checked the highest cell of each run.
                    unsafe { kernel.copy_runs(&keyed(runs, *stride), InOrder { next, step }) };
                    continue;
                }
                Way::Streamed(runs) => {
                    // SAFETY: likewise, and no two cells of a box are the same.
                    unsafe { kernel.stream_runs(&keyed(runs, 1), next) };
                    continue;
                }
            };
            let (offset, mut request) =
                (chunks.place(term) as usize * width, InOrder { next, step });
            for (piece, addresses) in self.line.addresses[..length].chunks(PIECE).enumerate() {
                heads.fetch(later_term, piece, book);
                // SAFETY: by the caller. Entering the line checked its cells.
                request = unsafe { kernel.copy_shifted(addresses, offset, request) };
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Grid, Mode};

    #[test]
    fn lines_are_for_short_runs_along_the_fastest_axis() {
        let line = |shape: &[i64], edges: &[i64], order: &[usize], key: &str| {
            let view = Transform::from_shape(shape).unwrap().select_text(key, Mode::NUMPY).unwrap();
            let layout = RequestLayout::new(view.domain().shape(), 4, None).unwrap();
            let (grid, items) = (Grid::regular(shape, edges).unwrap(), Items::new(order, 4, true));
            let mut book = AddressBook::new(&grid, order, items, (Vec::new(), 0)).unwrap().unwrap();
            OuterCells::may_suit(&view, &layout, items).then_some(())?;
            let cells = OuterCells::new(&view, &layout.strides, &mut book).unwrap()?;
            Some((cells.length, cells.line.keys.len()))
        };
        let rows = "[9, 2, 3, 4, 9, 6, 7, 1]";
        assert_eq!(line(&[20, 200], &[10, 20], &[0, 1], ":, ::2"), Some((100, 10)));
        assert_eq!(line(&[20, 200], &[10, 20], &[0, 1], ":, ::4"), Some((50, 50)));
        assert_eq!(line(&[20, 200], &[10, 20], &[0, 1], rows), Some((200, 10)));
        assert_eq!(line(&[9, 8, 30], &[4, 4, 4], &[0, 1, 2], ":, :, ::2"), Some((120, 120)));
        assert_eq!(line(&[9, 30, 9], &[4, 4, 4], &[0, 1, 2], ":, :, [8, 0, 3]"), None);
        assert_eq!(line(&[20, 200], &[10, 200], &[0, 1], rows), None);
        assert_eq!(line(&[20, 400], &[10, 20], &[0, 1], ":, ::17"), None);
        assert_eq!(line(&[30_000, 1000], &[10, 50], &[0, 1], ":"), Some((1000, 20)));
        assert_eq!(line(&[30_000, 1000], &[10, 10], &[0, 1], ":"), None);
        assert_eq!(line(&[20, 200], &[10, 50], &[0, 1], ":"), None);
        assert_eq!(line(&[20, 600], &[10, 300], &[0, 1], rows), None);
        assert_eq!(line(&[20, 600], &[10, 600], &[0, 1], ":, ::2"), None);
        assert_eq!(line(&[20, 200], &[10, 20], &[1, 0], ":, ::2"), None);
        assert_eq!(line(&[7, 200], &[10, 20], &[0, 1], ":, ::2"), None);
    }
}

//! A *line* is the last few axes of a selection. All lines have the same keys but for one term, and
//! those that lie in the same chunks share a table of addresses.

use std::ops::Range;

use super::AddressBook;
use crate::error::Result;
use crate::kernel::memory;

/// The cells of any line, and their addresses in the chunks of the present one.
pub(super) struct Line {
    /// Without the terms of the axes before the line's own.
    pub keys: Vec<u32>,
    highest_place: usize,
    /// The cells that follow one another in one chunk.
    spans: Vec<Range<usize>>,
    /// What those other axes add to the keys for their chunks.
    chunk_term: Option<u32>,
    /// Without what they add for their places. There is one for each bit of whole words.
    pub addresses: Vec<*mut u8>,
    /// The spans whose chunks a scatter has not written yet.
    unwritten: Vec<Range<usize>>,
}

impl Line {
    #[inline(never)]
    pub fn new(keys: Vec<u32>, book: &AddressBook) -> Result<Self> {
        let (chunks, mut spans, mut start) = (book.chunks(), Vec::new(), 0);
        for span in keys.chunk_by(|&a, &b| chunks.number(a) == chunks.number(b)) {
            memory::push(&mut spans, start..start + span.len())?;
            start += span.len();
        }
        Ok(Self {
            highest_place: keys.iter().map(|&key| chunks.place(key)).max().unwrap_or(0) as usize,
            addresses: memory::filled(keys.len().next_multiple_of(64), std::ptr::null_mut())?,
            unwritten: memory::reserve(spans.len())?,
            chunk_term: None,
            keys,
            spans,
        })
    }

    /// Moves to the line of this term, and checks its cells. `is_copied` tells whether any of a span's
    /// are about to be copied.
    #[inline(always)]
    pub fn enter(
        &mut self,
        term: u32,
        book: &mut AddressBook,
        is_copied: impl Fn(&Range<usize>) -> bool,
    ) -> Result<()> {
        let place = book.chunks().place(term);
        let chunk_term = term - place;
        if self.chunk_term.replace(chunk_term) != Some(chunk_term) {
            self.find_addresses(chunk_term, book);
        }
        self.unwritten.retain(|span| {
            let is_written = is_copied(span);
            if is_written {
                book.mark_written(self.keys[span.start] + chunk_term);
            }
            !is_written
        });
        book.check_place(self.highest_place + place as usize)
    }

    #[inline(never)]
    fn find_addresses(&mut self, chunk_term: u32, book: &AddressBook) {
        let (chunks, width) = (book.chunks(), book.items.size as u32);
        self.unwritten.clear();
        for span in &self.spans {
            let keys = &self.keys[span.clone()];
            let chunk = chunks.number(keys[0] + chunk_term);
            let start = chunks.starts[chunk];
            for (address, &key) in self.addresses[span.clone()].iter_mut().zip(keys) {
                *address = start.wrapping_add(chunks.place(key) as usize * width as usize);
            }
            if book.written.get(chunk) == Some(&false) {
                self.unwritten.push(span.clone());
            }
        }
    }
}

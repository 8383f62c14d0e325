//! Prefetching the cells of a later line.

use super::AddressBook;
use crate::error::Result;
use crate::kernel::arch::prefetch;
use crate::kernel::memory;

/// Some cells of any line that between them reach its cache lines.
pub(super) struct Heads {
    keys: Vec<u32>,
    /// Their addresses, as a [`Line`](super::line::Line) has them, in the chunks of this term.
    addresses: Vec<*mut u8>,
    chunk_term: Option<u32>,
    /// So many are fetched at a time.
    share: usize,
}

impl Heads {
    /// For a line that is copied in so many pieces.
    #[inline(never)]
    pub fn new(keys: Vec<u32>, pieces: usize) -> Result<Self> {
        let addresses = memory::filled(keys.len(), std::ptr::null_mut())?;
        Ok(Self { share: keys.len().div_ceil(pieces), keys, addresses, chunk_term: None })
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// Fetches one piece's share of the line of this term.
    #[inline(always)]
    pub fn fetch(&mut self, term: u32, piece: usize, book: &AddressBook) {
        let place = book.chunks().place(term);
        if self.chunk_term != Some(term - place) {
            self.find_addresses(term - place, book);
        }
        let rest = self.addresses.get(piece * self.share..).unwrap_or_default();
        let offset = place as usize * book.items.size;
        rest.iter().take(self.share).for_each(|address| prefetch(address.wrapping_add(offset)));
    }

    #[inline(never)]
    fn find_addresses(&mut self, chunk_term: u32, book: &AddressBook) {
        self.chunk_term = Some(chunk_term);
        for (address, key) in self.addresses.iter_mut().zip(&self.keys) {
            *address = book.chunks().address(key + chunk_term, book.items.size);
        }
    }
}

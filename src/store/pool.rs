//! Buffers and codec contexts that are used again, within a call and from one call to the next.
//!
//! Fresh memory costs a page fault for every 4 KiB, which is more than most codecs take for as much.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::call::lock;
use crate::codec::Scratch;
use crate::error::Result;
use crate::kernel::memory;

#[derive(Default)]
pub(crate) struct Pool {
    buffers: Mutex<Vec<Vec<u8>>>,
    /// What encoders have filled. Their lengths say nothing of their room, as a buffer's does.
    vectors: Mutex<Vec<Vec<u8>>>,
    scratches: Mutex<Vec<Scratch>>,
    /// Spares the locks to a call that has used none of them.
    is_used: AtomicBool,
}

impl Pool {
    /// The most bytes of buffers that it keeps between calls, and likewise of vectors and of codec contexts.
    pub const KEPT: usize = 24 << 20;

    /// So many bytes, of any value.
    pub fn buffer(self: &Arc<Self>, size: usize) -> Result<Buffer> {
        let idle = {
            let mut buffers = lock(&self.buffers);
            let fits = |&at: &usize| (size..=size.saturating_mul(4)).contains(&buffers[at].len());
            let best = (0..buffers.len()).rev().filter(fits).min_by_key(|&at| buffers[at].len());
            // Dropping one for each that is made bounds the pool where sizes keep growing.
            let outgrown =
                || buffers.iter().position(|idle| (size / 2..size).contains(&idle.len()));
            best.or_else(outgrown).map(|at| buffers.remove(at))
        };
        let bytes = match idle.filter(|bytes| bytes.len() >= size) {
            Some(bytes) => bytes,
            // Compressed chunks differ a little in size, and pages that are not touched cost nothing.
            None => memory::zeroed(size.saturating_add(size / 8))?,
        };
        Ok(Buffer { bytes, size, pool: self.clone(), is_vector: false })
    }

    /// The bytes that `fill` leaves in a vector, which may hold anything before.
    pub fn filled_by(
        self: &Arc<Self>,
        fill: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Buffer> {
        let mut bytes = lock(&self.vectors).pop().unwrap_or_default();
        fill(&mut bytes)?;
        Ok(Buffer { size: bytes.len(), bytes, pool: self.clone(), is_vector: true })
    }

    pub fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> Result<T>) -> Result<T> {
        let mut scratch = lock(&self.scratches).pop().unwrap_or_default();
        let result = work(&mut scratch);
        lock(&self.scratches).push(scratch);
        self.is_used.store(true, Ordering::Relaxed);
        result
    }

    /// Frees what is more than a store may keep. A call ends with this.
    pub fn trim(&self) {
        fn keep_latest<T>(idle: &Mutex<Vec<T>>, size: impl Fn(&T) -> usize) {
            let mut idle = lock(idle);
            let mut held: usize = idle.iter().map(&size).sum();
            while held > Pool::KEPT || idle.len() > 256 {
                held -= size(&idle.remove(0));
            }
        }
        if self.is_used.load(Ordering::Relaxed) {
            self.is_used.store(false, Ordering::Relaxed);
            keep_latest(&self.buffers, Vec::len);
            keep_latest(&self.vectors, Vec::capacity);
            keep_latest(&self.scratches, Scratch::size);
        }
    }
}

/// Bytes that go back to their pool when they are dropped.
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    size: usize,
    pool: Arc<Pool>,
    is_vector: bool,
}

impl Buffer {
    /// The bytes that it may hold on to, which a larger use before can make more than its length.
    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    /// For a buffer that is about to be filled, as opposed to touched here and there.
    pub fn prefaulted(self) -> Self {
        memory::prefault(self.as_ptr(), self.size);
        self
    }

    pub fn freeze(self) -> Bytes {
        Bytes::from_owner(self)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let idle = if self.is_vector { &self.pool.vectors } else { &self.pool.buffers };
        lock(idle).push(std::mem::take(&mut self.bytes));
        self.pool.is_used.store(true, Ordering::Relaxed);
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.size]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.size]
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

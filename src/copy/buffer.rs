//! Memory that other threads may be using too, so that it cannot be a slice.

use super::planes::CACHED;
use crate::error::{Result, error};
use crate::kernel::arch::prefetch_bytes;

/// Memory by its lowest address. Only a copy's target is written through it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Buffer {
    pub start: *mut u8,
    pub size: usize,
}

impl Buffer {
    #[inline]
    pub fn source(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut(), size: bytes.len() }
    }

    #[inline]
    pub fn target(bytes: &mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), size: bytes.len() }
    }

    /// Prefetches the start of a chunk, which then arrives while its loops are worked out. A small
    /// request may want little of a large chunk, whose first cache line still brings its page entry.
    #[inline(always)]
    pub fn prefetch_start(self, request_size: usize) {
        const START: usize = 2048;
        let is_wanted = self.size <= START || request_size > CACHED;
        prefetch_bytes(self.start, if is_wanted { self.size.min(START) } else { 64 });
    }

    /// The first `size` bytes.
    #[inline(always)]
    pub fn first(self, what: &str, size: usize) -> Result<Self> {
        #[cold]
        fn too_short(what: &str, found: usize, size: usize) -> crate::Error {
            error!(InvalidArgument, "the {what} has {found} bytes, but needs {size}")
        }
        if self.size < size {
            Err(too_short(what, self.size, size))
        } else {
            Ok(Self { size, ..self })
        }
    }

    #[inline(always)]
    pub fn check_apart(self, other: Self) -> Result<()> {
        let (own, others) = (self.start.addr(), other.start.addr());
        if own.abs_diff(others) < if own < others { self.size } else { other.size } {
            return Err(error!(InvalidArgument, "the source and the target of a copy overlap"));
        }
        Ok(())
    }
}

//! Safe calls of libdeflate. Its usual wrapper panics when memory runs out, and does not say where a
//! gzip member ends.

use std::ptr::NonNull;

use libdeflate_sys::*;

use super::memory;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Gzip,
    Zlib,
    /// None at all, as in a zip file.
    Raw,
}

pub enum Inflated {
    Done { read: usize, written: usize },
    NoRoom,
    Damaged,
}

pub struct Inflater(NonNull<libdeflate_decompressor>);

// SAFETY: it is plain memory, and only its owner points to it.
unsafe impl Send for Inflater {}

impl Inflater {
    pub fn new() -> Result<Self> {
        // SAFETY: it only allocates.
        let made = NonNull::new(unsafe { libdeflate_alloc_decompressor() });
        made.map(Self).ok_or_else(|| memory::exhausted::<u8>(12 << 10))
    }

    /// Decodes the stream or member that `input` starts with, and checks its checksum.
    pub fn inflate(&mut self, wrapper: Wrapper, input: &[u8], out: &mut [u8]) -> Inflated {
        let decompress = match wrapper {
            Wrapper::Gzip => libdeflate_gzip_decompress_ex,
            Wrapper::Zlib => libdeflate_zlib_decompress_ex,
            Wrapper::Raw => libdeflate_deflate_decompress_ex,
        };
        let (from, to, mut read, mut written) = (input.as_ptr(), out.as_mut_ptr(), 0, 0);
        // SAFETY: it stays within the two slices.
        let result = unsafe {
            let own = self.0.as_ptr();
            decompress(own, from.cast(), input.len(), to.cast(), out.len(), &mut read, &mut written)
        };
        if result == libdeflate_result_LIBDEFLATE_SUCCESS {
            Inflated::Done { read, written }
        } else if result == libdeflate_result_LIBDEFLATE_INSUFFICIENT_SPACE {
            Inflated::NoRoom
        } else {
            Inflated::Damaged
        }
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        unsafe { libdeflate_free_decompressor(self.0.as_ptr()) }
    }
}

pub struct Deflater(NonNull<libdeflate_compressor>);

// SAFETY: it is plain memory, and only its owner points to it.
unsafe impl Send for Deflater {}

impl Deflater {
    /// The level is from 0 to 12.
    pub fn new(level: i32) -> Result<Self> {
        // SAFETY: it only allocates.
        let made = NonNull::new(unsafe { libdeflate_alloc_compressor(level) });
        made.map(Self).ok_or_else(|| memory::exhausted::<u8>(1 << 20))
    }

    /// Adds one stream or member to `out`.
    pub fn append(&mut self, wrapper: Wrapper, input: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let own = self.0.as_ptr();
        // SAFETY: it only computes. The wrapper of gzip is the longest.
        memory::grow(out, unsafe { libdeflate_gzip_compress_bound(own, input.len()) })?;
        let compress = match wrapper {
            Wrapper::Gzip => libdeflate_gzip_compress,
            Wrapper::Zlib => libdeflate_zlib_compress,
            Wrapper::Raw => libdeflate_deflate_compress,
        };
        let room = out.spare_capacity_mut();
        // SAFETY: it stays within the two slices, and initialises as many bytes as it says.
        unsafe {
            let (from, to) = (input.as_ptr(), room.as_mut_ptr());
            let written = compress(own, from.cast(), input.len(), to.cast(), room.len());
            out.set_len(out.len() + written);
        }
        Ok(())
    }
}

impl Drop for Deflater {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        unsafe { libdeflate_free_compressor(self.0.as_ptr()) }
    }
}

pub fn crc32(data: &[u8]) -> u32 {
    // SAFETY: it only reads the slice.
    unsafe { libdeflate_crc32(0, data.as_ptr().cast(), data.len()) }
}

pub fn adler32(data: &[u8]) -> u32 {
    // SAFETY: it only reads the slice.
    unsafe { libdeflate_adler32(1, data.as_ptr().cast(), data.len()) }
}

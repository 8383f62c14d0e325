//! Safe calls of liblz4 for single blocks. Its usual wrapper cannot stop part of the way through one.

use std::ffi::{c_char, c_int};

use lz4_sys::{LZ4_compress_HC, LZ4_compress_fast, LZ4_decompress_safe};

unsafe extern "C" {
    // lz4-sys builds this function, but does not declare it.
    fn LZ4_decompress_safe_partial(
        source: *const c_char,
        target: *mut c_char,
        source_size: c_int,
        wanted_size: c_int,
        capacity: c_int,
    ) -> c_int;
}

/// The most bytes that a block can stand for.
pub const MAX_SIZE: usize = 0x7e00_0000;

#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// A higher acceleration looks for fewer matches.
    Fast {
        acceleration: i32,
    },
    High {
        level: i32,
    },
}

fn capacity(out: &[u8]) -> c_int {
    out.len().try_into().unwrap_or(c_int::MAX)
}

/// The size of the block, unless it does not fit.
pub fn compress(input: &[u8], out: &mut [u8], effort: Effort) -> Option<usize> {
    let (size, room) = (input.len().try_into().ok()?, capacity(out));
    let (from, to) = (input.as_ptr().cast(), out.as_mut_ptr().cast());
    // SAFETY: each stays within the two slices.
    let written = unsafe {
        match effort {
            Effort::Fast { acceleration } => LZ4_compress_fast(from, to, size, room, acceleration),
            Effort::High { level } => LZ4_compress_HC(from, to, size, room, level),
        }
    };
    (written > 0).then_some(written as usize)
}

/// Decodes the first `wanted` bytes of a block, and says whether all is well. If those are all of
/// `out`, the block must end there.
pub fn decompress(block: &[u8], out: &mut [u8], wanted: usize) -> bool {
    let (Ok(size), Ok(room)) = (block.len().try_into(), out.len().try_into()) else { return false };
    let wanted = wanted.min(out.len()) as c_int;
    let (from, to) = (block.as_ptr().cast(), out.as_mut_ptr().cast());
    // SAFETY: each stays within the two slices, whatever the block holds.
    let written = unsafe {
        match wanted == room {
            true => LZ4_decompress_safe(from, to, size, room),
            false => LZ4_decompress_safe_partial(from, to, size, wanted, room),
        }
    };
    written == wanted
}

//! Filters rearrange or round the items, so that a compressor does better. They compute what
//! numcodecs does, except that rounding never spoils a NaN or makes a scaled value overflow.

pub(super) mod bitround;
pub(super) mod convert;
pub(super) mod delta;
pub(super) mod endian;
mod number;
pub(super) mod packbits;
pub(super) mod shuffle;

pub(super) use number::Number;

use crate::error::{Result, error};

/// The number of items in some bytes.
fn count(bytes: &[u8], item_size: usize) -> Result<usize> {
    let size = bytes.len();
    if !size.is_multiple_of(item_size) {
        return Err(error!(Parse, "{size} bytes are not a whole number of items of {item_size}"));
    }
    Ok(size / item_size)
}

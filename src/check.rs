//! The limits, and the argument checks that every module shares.

use crate::error::{Error, Interval, Result, error};

/// The most axes that a grid, a request or an index array can have.
pub const MAX_RANK: usize = 64;

/// Positions in an index table are 32 bits wide.
const MAX_ENTRIES: u64 = u32::MAX as u64;
const MAX_TEXT_BYTES: u64 = 256 << 20;
const MAX_SELECTION_BYTES: u64 = 16 << 20;
const MAX_NESTING: u64 = 128;
/// Each codec is another pass over the bytes, and each checksum lengthens them for the next.
const MAX_CODECS: u64 = 64;

#[inline]
fn limit(what: &'static str, found: u64, limit: u64) -> Result<()> {
    if found > limit { Err(Error::limit(what, found, limit)) } else { Ok(()) }
}

#[inline]
pub fn rank(rank: usize) -> Result<()> {
    limit("the rank", rank as u64, MAX_RANK as u64)
}

pub fn text_length(bytes: usize) -> Result<()> {
    limit("the text's length in bytes", bytes as u64, MAX_TEXT_BYTES)
}

pub fn selection_length(bytes: usize) -> Result<()> {
    limit("the selection's length in bytes", bytes as u64, MAX_SELECTION_BYTES)
}

pub fn nesting(depth: usize) -> Result<()> {
    limit("the depth of nesting", depth as u64, MAX_NESTING)
}

pub fn codec_count(count: usize) -> Result<()> {
    limit("the number of codecs in a list", count as u64, MAX_CODECS)
}

/// The number of entries in an array, table or column of this shape, which has no negative extent.
pub fn entries(shape: &[i64]) -> Result<usize> {
    let count = shape.iter().fold(1u64, |count, &extent| count.saturating_mul(extent as u64));
    limit("the number of entries", count, MAX_ENTRIES)?;
    Ok(count as usize)
}

#[inline]
pub fn same_rank(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(error!(ShapeMismatch, "{what} has rank {found}, but rank {expected} is needed"))
}

#[inline]
pub fn not_negative(what: &str, value: i64) -> Result<()> {
    if value < 0 { Err(error!(InvalidArgument, "{what} {value} is negative")) } else { Ok(()) }
}

#[inline]
pub fn fits(what: &str, value: i128) -> Result<i64> {
    i64::try_from(value).map_err(|_| error!(Overflow, "{what} {value} does not fit int64"))
}

#[inline]
pub fn within(what: &'static str, value: impl Into<i128>, valid: Interval) -> Result<i64> {
    let value = value.into();
    if value < valid.start.into() || value >= valid.end.into() {
        return Err(Error::outside(what, value, valid));
    }
    Ok(value as i64)
}

/// Checks that `first .. first + count` is `valid`, blaming its first bad end.
#[inline]
pub fn batch(what: &'static str, first: i64, count: usize, valid: Interval) -> Result<()> {
    if count == 0 && first == valid.end {
        return Ok(());
    }
    within(what, first, valid.clone())?;
    within(what, i128::from(first) + count.saturating_sub(1) as i128, valid).map(drop)
}

/// Checks that `order` names each of `0 .. rank` once.
pub fn permutation(what: &str, order: &[usize], rank: usize) -> Result<()> {
    same_rank(what, order.len(), rank)?;
    if (0..rank).all(|axis| order.contains(&axis)) {
        return Ok(());
    }
    Err(error!(InvalidArgument, "{what} {order:?} does not name each of the {rank} axes once"))
}

//! Byte ranges, and merging them into few reads.

use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory;

/// Some bytes of a stored object. One of size 0 is still present.
///
/// ```
/// let range = zarrplan::ByteRange { offset: 2, size: 3 };
/// assert_eq!(&b"shard!"[range.offset as usize..][..range.size as usize], b"ard");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteRange {
    /// The first byte.
    pub offset: i64,
    /// The number of bytes.
    pub size: i64,
}

impl ByteRange {
    #[inline]
    pub(crate) fn end(self) -> i64 {
        self.offset + self.size
    }

    /// Grows to take in a range that starts no earlier, if the two limits allow it.
    #[inline]
    pub(crate) fn absorb(&mut self, next: Self, max_gap: i64, max_size: i64) -> bool {
        let grown = self.size.max(next.end() - self.offset);
        let joins = next.offset - self.end() <= max_gap && grown <= max_size;
        if joins {
            self.size = grown;
        }
        joins
    }

    /// Checks that no range is negative or ends past `i64::MAX`.
    pub(super) fn check_all(what: &str, ranges: impl Iterator<Item = Option<Self>>) -> Result<()> {
        for (i, range) in ranges.enumerate() {
            let Some(Self { offset, size }) = range else { continue };
            if offset < 0 || size < 0 {
                return Err(error!(
                    InvalidArgument,
                    "{what} {i} has offset {offset} and size {size}"
                ));
            }
            if offset.checked_add(size).is_none() {
                return Err(error!(
                    Overflow,
                    "{what} {i} of size {size} at {offset} ends past int64"
                ));
            }
        }
        Ok(())
    }
}

/// The result of [`coalesce_ranges`].
///
/// ```
/// use zarrplan::{ByteRange, coalesce_ranges};
///
/// let range = |offset, size| Some(ByteRange { offset, size });
/// let merged = coalesce_ranges(&[range(900, 10), None, range(12, 8), range(0, 10)], 16, 1 << 20)?;
/// assert_eq!(merged.reads, [ByteRange { offset: 0, size: 20 }, ByteRange { offset: 900, size: 10 }]);
/// assert_eq!(merged.read_of, [Some(1), None, Some(0), Some(0)]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reads {
    /// What to fetch, in order of offset.
    pub reads: Vec<ByteRange>,
    /// The read that holds each range, or `None` for an absent one.
    pub read_of: Vec<Option<usize>>,
}

/// Merges byte ranges, given in any order, into few reads.
///
/// In order of offset, a range joins the current read if the gap is at most `max_gap` and the read
/// stays within `max_size`. A negative number is `InvalidArgument`.
pub fn coalesce_ranges(ranges: &[Option<ByteRange>], max_gap: i64, max_size: i64) -> Result<Reads> {
    check::not_negative("max_gap", max_gap)?;
    check::not_negative("max_size", max_size)?;
    ByteRange::check_all("range", ranges.iter().copied())?;
    let mut order = memory::reserve(ranges.len())?;
    order.extend(ranges.iter().enumerate().filter_map(|(i, r)| r.map(|r| (r.offset, r.size, i))));
    order.sort_unstable();

    let mut reads = memory::reserve::<ByteRange>(order.len())?;
    let mut read_of = memory::filled(ranges.len(), None)?;
    for (offset, size, i) in order {
        let range = ByteRange { offset, size };
        if !reads.last_mut().is_some_and(|read| read.absorb(range, max_gap, max_size)) {
            reads.push(range);
        }
        read_of[i] = Some(reads.len() - 1);
    }
    Ok(Reads { reads, read_of })
}

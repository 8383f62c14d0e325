//! One allocation for the vectors of a table and of its usual columns.
//!
//! An allocator gives pages back to the system when many middling blocks are freed together, and a
//! host that plans in a loop then faults them in again, at several times the cost of the planning.
//! One block it keeps. Small vectors need no arena. A large table's own vectors share huge pages,
//! and its columns map theirs when they are borrowed.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::long_vec::LongVec;
use super::write::Room;
use crate::error::Result;
use crate::kernel::memory;

/// The number of words for which one allocation is the better way.
const WORDS: std::ops::Range<usize> = 8 << 10..1 << 20;
/// The words of a vector that has pages of its own, but is no great loss if they stay unused.
const RECYCLED: std::ops::Range<usize> = 1 << 19..1 << 22;

#[derive(Clone, Debug, Default)]
pub struct Arena(Option<Arc<Block>>);

#[derive(Debug)]
struct Block {
    /// Both vectors are empty. The spare capacity of one of them is what is shared out.
    _memory: (Vec<u64>, LongVec<i64>),
    start: NonNull<u64>,
    size: usize,
    taken: AtomicUsize,
}

// SAFETY: the block never touches its words, and gives each of them to one vector.
unsafe impl Send for Block {}
// SAFETY: threads share only the atomic count of the words that are taken.
unsafe impl Sync for Block {}

impl Arena {
    /// Room for a table's `own` words, and for those of its `columns` unless they are too many.
    #[inline]
    pub fn new(own: usize, columns: usize) -> Result<Self> {
        let (mut allocated, mut mapped) = (Vec::new(), LongVec::default());
        let (start, size) = match own.saturating_add(columns) {
            all if WORDS.contains(&all) => {
                allocated = memory::reserve(all)?;
                (allocated.as_mut_ptr(), all)
            }
            _ if own < WORDS.start => return Ok(Self(None)),
            _ => {
                mapped = LongVec::with_capacity(own)?;
                (mapped.room().as_mut_ptr().cast(), own)
            }
        };
        Ok(Self::of((allocated, mapped), start, size))
    }

    /// An arena for a table's columns: the memory of a vector that is done with, whose pages need
    /// not be cleared again. `None` unless it has a size that is worth keeping.
    pub fn recycled(mut spent: LongVec<i64>) -> Option<Self> {
        spent.clear();
        let (start, size) = (spent.room().as_mut_ptr().cast(), spent.room().len());
        RECYCLED.contains(&size).then(|| Self::of((Vec::new(), spent), start, size))
    }

    fn of(memory: (Vec<u64>, LongVec<i64>), start: *mut u64, size: usize) -> Self {
        let (start, taken) =
            (NonNull::new(start).expect("a vector's pointer"), AtomicUsize::new(0));
        Self(Some(Arc::new(Block { _memory: memory, start, size, taken })))
    }

    /// A vector with room for `capacity` words, from the arena if that has so many left.
    #[inline]
    pub fn take<T: Word>(&self, capacity: usize) -> Result<LongVec<T>> {
        let claim = |block: &Block| {
            let end = |taken: usize| taken.checked_add(capacity).filter(|&end| end <= block.size);
            let first = block.taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, end).ok()?;
            // SAFETY: these words lie in the block and are nobody else's. The clone keeps it alive.
            Some(unsafe {
                LongVec::in_arena(block.start.add(first).cast(), capacity, self.clone())
            })
        };
        self.0.as_deref().and_then(claim).map_or_else(|| LongVec::with_capacity(capacity), Ok)
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

/// A type of the size and alignment of `u64`.
pub trait Word: Copy {}
impl Word for u64 {}
impl Word for i64 {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::memory::write::append;

    #[test]
    fn vectors_share_no_word_and_outlive_the_arena() {
        let arena = Arena::new(WORDS.start, 0).unwrap();
        let third = WORDS.start / 3;
        let mut vectors = [0, 1, 2, 3].map(|value: i64| {
            let mut vector = arena.take(third).unwrap();
            append(&mut vector, std::iter::repeat_n(value, third));
            vector
        });
        drop(arena);
        assert_eq!(vectors[2].as_ptr(), vectors[1].as_ptr_range().end);
        vectors[1].push(1).unwrap();
        assert!(vectors.iter().zip(0..).all(|(vector, value)| vector.iter().all(|&v| v == value)));
    }
}

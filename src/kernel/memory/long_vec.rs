//! A vector for values by the million.
//!
//! First touching a large buffer in 4 KiB pages costs more than all that is then done with it, so
//! on Linux a long one asks for huge pages. It maps them itself: advice on memory from the host's
//! allocator would outlive the buffer.

use std::alloc::{self, Layout};
use std::fmt;
use std::mem::{MaybeUninit, take};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::arena::Arena;
use super::exhausted;
use super::write::{Room, append};
use crate::error::Result;

/// It grows only when asked to, so that every allocation can fail softly. `T` has a size.
pub struct LongVec<T: Copy> {
    start: NonNull<T>,
    length: usize,
    capacity: usize,
    /// The owner of the memory, unless that is the vector itself.
    arena: Arena,
}

// SAFETY: it owns its values, as a `Vec` does.
unsafe impl<T: Copy + Send> Send for LongVec<T> {}
// SAFETY: a shared vector gives only shared references to its values.
unsafe impl<T: Copy + Sync> Sync for LongVec<T> {}

impl<T: Copy> LongVec<T> {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        if capacity == 0 {
            return Ok(Self::default());
        }
        let start = Layout::array::<T>(capacity).ok().and_then(allocate);
        let start = start.ok_or_else(|| exhausted::<T>(capacity))?.cast();
        Ok(Self { start, length: 0, capacity, arena: Arena::default() })
    }

    /// # Safety
    /// The arena holds `capacity` values from `start` on, which nothing else uses.
    pub(super) unsafe fn in_arena(start: NonNull<T>, capacity: usize, arena: Arena) -> Self {
        Self { start, length: 0, capacity, arena }
    }

    pub fn filled(length: usize, value: T) -> Result<Self> {
        Self::collect(std::iter::repeat_n(value, length))
    }

    #[inline(always)]
    pub fn collect(source: impl ExactSizeIterator<Item = T>) -> Result<Self> {
        let mut values = Self::with_capacity(source.len())?;
        append(&mut values, source);
        Ok(values)
    }

    /// Makes room for `more` values, at a constant amortised cost for each.
    #[inline]
    pub fn grow(&mut self, more: usize) -> Result<()> {
        if more > self.capacity - self.length {
            let capacity = self.length.saturating_add(more).max(2 * self.capacity).max(4);
            let mut larger = Self::with_capacity(capacity)?;
            append(&mut larger, self.iter().copied());
            *self = larger;
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, value: T) -> Result<()> {
        self.grow(1)?;
        append(self, std::iter::once(value));
        Ok(())
    }

    /// Adds `more` copies of `value`, and returns them.
    #[inline]
    pub fn extend_with(&mut self, more: usize, value: T) -> Result<&mut [T]> {
        let first = self.length;
        self.grow(more)?;
        append(self, std::iter::repeat_n(value, more));
        Ok(&mut self[first..])
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

impl LongVec<u64> {
    /// The same bits.
    pub fn into_signed(mut self) -> LongVec<i64> {
        let (capacity, arena) = (take(&mut self.capacity), take(&mut self.arena));
        LongVec { start: self.start.cast(), length: self.length, capacity, arena }
    }
}

impl<T: Copy> Room<T> for LongVec<T> {
    #[inline(always)]
    fn room(&mut self) -> &mut [MaybeUninit<T>] {
        // SAFETY: the rest of the allocation.
        unsafe {
            let first = self.start.add(self.length).cast().as_ptr();
            std::slice::from_raw_parts_mut(first, self.capacity - self.length)
        }
    }

    #[inline(always)]
    unsafe fn keep(&mut self, count: usize) {
        self.length += count;
    }
}

impl<T: Copy> Default for LongVec<T> {
    fn default() -> Self {
        Self { start: NonNull::dangling(), length: 0, capacity: 0, arena: Arena::default() }
    }
}

impl<T: Copy> Deref for LongVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `length` values are initialised.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.length) }
    }
}

impl<T: Copy> DerefMut for LongVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the first `length` values are initialised, and the vector is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.length) }
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for LongVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl<T: Copy> Drop for LongVec<T> {
    #[inline]
    fn drop(&mut self) {
        if self.capacity > 0 && self.arena.is_empty() {
            // SAFETY: `allocate` gave this memory, for this layout.
            unsafe {
                let size = self.capacity * size_of::<T>();
                release(
                    self.start.cast(),
                    Layout::from_size_align_unchecked(size, align_of::<T>()),
                );
            }
        }
    }
}

#[inline]
fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    #[cfg(target_os = "linux")]
    if layout.size() >= pages::HUGE {
        return pages::map(layout.size());
    }
    // SAFETY: the layout has a size.
    NonNull::new(unsafe { alloc::alloc(layout) })
}

/// # Safety
/// [`allocate`] gave `start` for this layout, and nothing refers to that memory.
#[inline]
unsafe fn release(start: NonNull<u8>, layout: Layout) {
    // SAFETY: the layout's size tells which way `allocate` got the memory, and it is no longer used.
    unsafe {
        #[cfg(target_os = "linux")]
        if layout.size() >= pages::HUGE {
            return pages::unmap(start, layout.size());
        }
        alloc::dealloc(start.as_ptr(), layout);
    }
}

#[cfg(target_os = "linux")]
mod pages {
    use std::ptr::{NonNull, null_mut};

    pub const HUGE: usize = 2 << 20;
    /// A multiple of every ordinary page size in use.
    const PAGE: usize = 64 << 10;

    /// A last part that fills a quarter of a huge page is cheaper as a whole one.
    fn mapped_size(size: usize) -> usize {
        size.next_multiple_of(if size % HUGE >= HUGE / 4 { HUGE } else { PAGE })
    }

    /// Only aligned huge pages exist, so it maps one more and gives back both ends.
    pub fn map(size: usize) -> Option<NonNull<u8>> {
        let size = mapped_size(size);
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and every range below lies in it. Advice may be refused.
        unsafe {
            let all = libc::mmap(null_mut(), size + HUGE, access, kind, -1, 0);
            if all == libc::MAP_FAILED {
                return None;
            }
            let skipped = all.addr().next_multiple_of(HUGE) - all.addr();
            let start = all.byte_add(skipped);
            if skipped > 0 {
                libc::munmap(all, skipped);
            }
            libc::munmap(start.byte_add(size), HUGE - skipped);
            libc::madvise(start, size, libc::MADV_HUGEPAGE);
            NonNull::new(start.cast())
        }
    }

    /// # Safety
    /// [`map`] gave `start` for this size, and nothing refers to that memory.
    pub unsafe fn unmap(start: NonNull<u8>, size: usize) {
        // SAFETY: this is the whole of one mapping, which is no longer used.
        unsafe { libc::munmap(start.as_ptr().cast(), mapped_size(size)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn values_survive_growing_into_a_mapping() {
        let mut values = LongVec::collect((0..1000usize).map(|i| i as u64)).unwrap();
        (1000..700_000).for_each(|i| values.push(i).unwrap());
        assert!(values.into_signed().iter().copied().eq(0..700_000));
    }

    #[test]
    fn too_much_is_an_error() {
        let error = LongVec::<u64>::with_capacity(usize::MAX / 9).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { .. }));
    }
}

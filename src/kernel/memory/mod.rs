//! Fallible allocation. Every vector whose size follows the input comes from here or is a
//! [`LongVec`](long_vec::LongVec), since a failed `Vec::push` or `collect` aborts the host.

pub mod arena;
pub mod long_vec;
pub mod once;
#[cfg(feature = "arrays")]
mod prefault;
pub mod write;

#[cfg(feature = "arrays")]
pub use prefault::prefault;

use crate::error::{Error, Result};

/// An empty vector that takes `capacity` items without growing.
#[inline]
pub fn reserve<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| exhausted::<T>(capacity))?;
    Ok(items)
}

#[inline]
pub fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    let mut items = reserve(length)?;
    items.resize(length, value);
    Ok(items)
}

/// [`filled`] with zeros. A large vector is not written to, so its pages cost nothing until they are used.
#[cfg(feature = "arrays")]
pub fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(length).map_err(|()| exhausted::<T>(length))
}

/// Makes room for `more` items, at a constant amortised cost for each.
#[inline]
pub fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| exhausted::<T>(items.len().saturating_add(more)))
}

#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    grow(items, 1)?;
    items.push(item);
    Ok(())
}

/// [`grow`] for a vector that starts inline.
#[inline(always)]
pub fn grow_small<A: smallvec::Array>(
    items: &mut smallvec::SmallVec<A>,
    more: usize,
) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let needed = items.len().saturating_add(more);
    items.try_grow(needed.max(2 * items.len())).map_err(|_| exhausted::<A::Item>(needed))
}

#[cold]
pub fn exhausted<T>(length: usize) -> Error {
    Error::OutOfMemory { bytes: length.saturating_mul(size_of::<T>()) }
}

//! Fallible allocation. Every vector whose size follows the input comes from here, since a failed
//! `Vec::push` or `collect` aborts the host.

use crate::error::{Error, Result};

/// An empty vector that takes `capacity` items without growing.
#[inline]
pub fn reserve<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| exhausted::<T>(capacity))?;
    #[cfg(target_os = "linux")]
    advise_huge_pages(items.spare_capacity_mut());
    Ok(items)
}

#[inline]
pub fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    let mut items = reserve(length)?;
    items.resize(length, value);
    Ok(items)
}

/// Tells the allocator that the buffers for a table of this size are coming, to be freed together.
///
/// glibc hands free memory back to the system once it has more than twice the largest block that it
/// has seen, so a host that plans in a loop would fault the same pages in every time, at several
/// times the cost of the planning. One untouched block prevents that. Past 32 MiB it takes no notice.
#[inline]
pub fn announce(entries: usize, lanes: usize) -> Result<()> {
    // Half of what the table takes with its usual columns.
    let bytes = entries.saturating_mul(8 * lanes + 16);
    if cfg!(target_env = "gnu") && bytes >= 64 << 10 {
        let (mut block, bytes) =
            (Vec::<u8>::new(), bytes.saturating_add(128 << 10).min((32 << 20) - (64 << 10)));
        block.try_reserve_exact(bytes).map_err(|_| exhausted::<u8>(bytes))?;
        std::hint::black_box(block);
    }
    Ok(())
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

#[cold]
pub fn exhausted<T>(length: usize) -> Error {
    Error::OutOfMemory { bytes: length.saturating_mul(size_of::<T>()) }
}

/// First touching a large buffer in 4 KiB pages costs more than all that is then done with it.
#[cfg(target_os = "linux")]
#[inline]
fn advise_huge_pages<T>(buffer: &mut [std::mem::MaybeUninit<T>]) {
    const WORTHWHILE: usize = 4 << 20;
    // A multiple of every page size in use.
    const ALIGNMENT: usize = 64 << 10;
    let bytes = size_of_val(buffer);
    if bytes >= WORTHWHILE {
        let start = buffer.as_mut_ptr().cast::<u8>();
        let skip = start.addr().next_multiple_of(ALIGNMENT) - start.addr();
        let length = (bytes - skip) / ALIGNMENT * ALIGNMENT;
        // SAFETY: the range lies inside `buffer`. The advice changes no contents and may be refused.
        unsafe { libc::madvise(start.add(skip).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

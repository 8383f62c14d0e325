//! Hot loops, and the unsafe code that they need. Nothing here knows of grids or selections.

pub mod arch;
pub mod bits;
pub mod copy;
#[cfg(feature = "arrays")]
pub mod deflate;
pub mod divide;
#[cfg(feature = "arrays")]
pub mod lz4;
pub mod memory;
#[cfg(feature = "arrays")]
pub mod planes;
pub mod search;
pub mod sort;
pub mod view;
pub mod walk;

/// One value per axis, without an allocation at the usual ranks.
pub type Dims<T> = smallvec::SmallVec<[T; INLINE]>;
const INLINE: usize = 6;

/// One value per axis, never on the heap. It is too large to move: build it where it is used.
pub type PerAxis<T> = arrayvec::ArrayVec<T, { crate::check::MAX_RANK }>;

/// `Dims::from_slice`, without a call to memcpy at the usual ranks.
#[inline(always)]
pub fn dims(values: &[i64]) -> Dims<i64> {
    dims_from_fn(values.len(), || 0, |axis| values[axis])
}

/// The `value` of each axis. At the usual ranks it needs no copy on the stack first. A `spare` owns
/// nothing, and fills the places that are not used.
#[inline(always)]
pub fn dims_from_fn<T>(rank: usize, spare: impl Fn() -> T, value: impl Fn(usize) -> T) -> Dims<T> {
    if rank > INLINE {
        return Dims::from_vec((0..rank).map(value).collect());
    }
    let each = {
        #[inline(always)]
        |axis| if axis < rank { value(axis) } else { spare() }
    };
    Dims::from_buf_and_len([each(0), each(1), each(2), each(3), each(4), each(5)], rank)
}

/// A zero for each axis, without a call to memset at the usual ranks.
#[inline(always)]
pub fn zeros(rank: usize) -> Dims<i64> {
    let inline = [0; INLINE];
    if rank <= inline.len() {
        Dims::from_buf_and_len(inline, rank)
    } else {
        Dims::from_elem(0, rank)
    }
}

/// Sorts a value for each axis. The standard sort would add 8 KB of code for each type and key.
pub fn sort_axes<T, K: Ord>(values: &mut [T], key: impl Fn(&T) -> K) {
    for next in 1..values.len() {
        let place = values[..next].partition_point(|value| key(value) <= key(&values[next]));
        (place..next).rev().for_each(|i| values.swap(i, i + 1));
    }
}

/// Long arrays pass through stack buffers of this many values, which stay in the L1 cache.
pub const BLOCK: usize = 256;

/// `0 .. length` in consecutive ranges of at most [`BLOCK`].
#[inline]
pub fn blocks(length: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..length.div_ceil(BLOCK)).map(move |block| block * BLOCK..length.min((block + 1) * BLOCK))
}

#[cfg(test)]
thread_local! {
    /// Tests clear this to force the general path, and compare each shortcut's results with it.
    pub static SHORTCUTS: std::cell::Cell<bool> = const { std::cell::Cell::new(true) };
}

/// Whether a path that exists only for speed may be taken. Outside the unit tests it always may.
#[inline(always)]
pub fn shortcuts_are_on() -> bool {
    #[cfg(test)]
    return SHORTCUTS.get();
    #[cfg(not(test))]
    true
}

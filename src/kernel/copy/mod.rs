//! The innermost loops of a copy: planes of lines of items.
//!
//! Planes, spans or bytes are *valid* from a cursor if each item that they name from there is readable in
//! the source and writable in the target, and no source overlaps a target.
//!
//! Only the items' own bytes are written, and Rust reads no others: other threads may be writing the
//! bytes between them. So all goes through raw pointers. An AVX2 shuffle does load the bytes between the
//! items of a line, in assembly, and drops them.

mod items;
mod keyed;
mod masked;
mod movers;
mod pattern;
mod prefetch;
mod shape;
mod shuffle;
mod spans;
mod stream;
#[cfg(test)]
mod tests;
mod transpose;

pub use keyed::{CopyKeyed, KeyedBuffers, keyed_kernel};
pub use masked::{MaskWord, Masked, copy_masked};
pub use shape::{Bytes, Cursor, Even, Item, Planes, Prefetch, Shift, Stepping};
pub use spans::{ByteSpan, copy_spans};

use shuffle::Groups;

/// A way to copy some planes, chosen for them once.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(unsafe fn(Cursor, &Planes));

impl Kernel {
    #[inline(always)]
    pub fn new(planes: &Planes) -> Self {
        match planes.lines {
            _ if planes.item.period < planes.item.width => Self(pattern::copy),
            _ if stream::suits(planes.item.width, planes.item.bytes, planes.item.ahead) => {
                Self(stream::copy)
            }
            _ if planes.item.width > 16 => items::kernel(planes.item),
            _ if transpose::suits(planes) => Self(transpose::copy),
            Stepping::Even(lines) if Planes::is_narrow(lines, planes.items.count()) => {
                Self(copy_narrow)
            }
            _ => Self::for_lines(planes),
        }
    }

    /// Chooses between shuffles and single items, for small items whose period is their width.
    #[inline(always)]
    fn for_lines(planes: &Planes) -> Self {
        match planes.items {
            // One value is stored faster than it is shuffled.
            Stepping::Even(items)
                if items.step.source != 0 && shuffle::may_suit(planes, items.step) =>
            {
                Self(shuffle_lines)
            }
            _ => items::kernel(planes.item),
        }
    }

    /// # Safety
    /// The planes are valid from `at`, and are those that it was chosen for.
    #[inline(always)]
    pub unsafe fn copy(self, at: Cursor, planes: &Planes) {
        // SAFETY: each kernel is chosen only for planes that meet its own further conditions.
        unsafe { self.0(at, planes) }
    }
}

/// Copies each item of each line of each plane.
///
/// # Safety
/// The planes are valid from `at`. An item that is swapped has a period of its width.
#[inline(always)]
pub unsafe fn copy_planes(at: Cursor, planes: &Planes) {
    // SAFETY: the planes are valid, and the kernel was chosen for them.
    unsafe { Kernel::new(planes).copy(at, planes) }
}

/// # Safety
/// The planes are valid from `at`, and [`shuffle::may_suit`] holds for them.
unsafe fn shuffle_lines(at: Cursor, all: &Planes) {
    let Planes { planes, lines, items: Stepping::Even(groups), item } = *all else {
        unreachable!()
    };
    // SAFETY: the groups are the planes' own items, one to a group.
    unsafe {
        if !shuffle::try_copy(at, &Groups { planes, lines, groups, members: Stepping::ONCE, item })
        {
            items::kernel(item).copy(at, all);
        }
    }
}

/// A short line, such as a pixel's channels, is shuffled as a group. Failing that, the two loops
/// change places, a block of lines at a time so that each pass finds them in the L1 cache.
///
/// # Safety
/// The planes are valid from `at` and narrow. Their items are small, with a period of their width.
unsafe fn copy_narrow(at: Cursor, all: &Planes) {
    const BLOCK_BYTES: i64 = 8192;
    let Planes { planes, lines: Stepping::Even(lines), items: members, item } = *all else {
        unreachable!()
    };
    let block = (BLOCK_BYTES / lines.step.longer().max(1)) as usize;
    let across = |planes, count| Planes {
        planes,
        lines: members,
        items: Stepping::Even(Even { count, ..lines }),
        item,
    };
    let groups =
        Groups { planes: Even::ONCE, lines: Stepping::Even(planes), groups: lines, members, item };
    // SAFETY: grouping the items, or exchanging two loops, names the same valid items.
    unsafe {
        let copy_lines = |at, planes: &Planes| Kernel::for_lines(planes).copy(at, planes);
        if shuffle::may_suit(all, lines.step) && shuffle::try_copy(at, &groups) {
            return;
        }
        if lines.count <= block {
            return copy_lines(at, &across(planes, lines.count));
        }
        let blocks = Even { count: (lines.count - 1) / block, step: lines.step * block as i64 };
        let rest = lines.count - blocks.count * block;
        all.for_each_plane(at, |at| {
            copy_lines(at, &across(blocks, block));
            copy_lines(at + blocks.step * blocks.count as i64, &across(Even::ONCE, rest));
        });
    }
}

/// Reverses each group of `size` bytes, in place.
pub fn swap_in_place(bytes: &mut [u8], size: usize) {
    macro_rules! swap {
        ($integer:ty) => {
            for group in bytes.as_chunks_mut().0 {
                *group = <$integer>::from_ne_bytes(*group).swap_bytes().to_ne_bytes();
            }
        };
    }
    crate::kernel::arch::vectorized(
        #[inline(always)]
        || match size {
            0 | 1 => {}
            2 => swap!(u16),
            4 => swap!(u32),
            8 => swap!(u64),
            _ => bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse),
        },
    );
}

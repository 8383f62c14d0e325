//! The innermost loops of a copy: planes of lines of items.
//!
//! Only the items' own bytes are read or written, through raw pointers: other threads may be
//! writing the bytes between them.

mod items;
mod lookahead;
mod masked;
mod movers;
mod pattern;
mod shape;
mod shuffle;
mod spans;
#[cfg(test)]
mod tests;
mod transpose;

pub use masked::{MaskWord, Masked, copy_masked};
pub use shape::{Ahead, Bytes, Cursor, Even, Item, Planes, Shift, Steps};
pub use spans::{ByteSpan, copy_spans};

use shuffle::Groups;

/// Copies each item of each line of each plane.
///
/// # Safety
/// From `at`, every item is readable in the source and writable in the target, and no source item
/// overlaps a target item. An item that is swapped has a period of its width.
#[inline(always)]
pub unsafe fn copy_planes(at: Cursor, planes: &Planes) {
    // SAFETY: each kernel asks for no more than that.
    unsafe {
        match planes.lines {
            _ if planes.item.period < planes.item.width => pattern::copy(at, planes),
            _ if planes.item.width > 16 => items::copy(at, planes),
            _ if transpose::try_copy(at, planes) => {}
            Steps::Even(lines) if Planes::is_narrow(lines, planes.items.count()) => {
                copy_narrow(at, planes, lines);
            }
            _ => copy_lines(at, planes),
        }
    }
}

/// # Safety
/// As for [`copy_planes`], for an item whose period is its width.
#[inline(always)]
unsafe fn copy_lines(at: Cursor, all: &Planes) {
    let Planes { planes, lines, items, item } = *all;
    // SAFETY: these are the same items.
    unsafe {
        if let Steps::Even(groups) = items
            && shuffle::try_copy(at, &Groups { planes, lines, groups, members: Steps::ONCE, item })
        {
            return;
        }
        items::copy(at, all);
    }
}

/// A short line, such as a pixel's channels, is shuffled as a group. Failing that, the two loops
/// change places, a block of lines at a time so that each pass finds them in the L1 cache.
///
/// # Safety
/// As for [`copy_lines`]. `lines` are those of the planes.
#[inline(never)]
unsafe fn copy_narrow(at: Cursor, all: &Planes, lines: Even) {
    const BLOCK_BYTES: i64 = 8192;
    let Planes { planes, items: members, item, .. } = *all;
    let block = (BLOCK_BYTES / lines.step.longer().max(1)) as usize;
    let across = |planes, count| Planes {
        planes,
        lines: members,
        items: Steps::Even(Even { count, ..lines }),
        item,
    };
    let groups =
        Groups { planes: Even::ONCE, lines: Steps::Even(planes), groups: lines, members, item };
    // SAFETY: each way names the same items.
    unsafe {
        if shuffle::try_copy(at, &groups) {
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

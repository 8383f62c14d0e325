//! Copying items that are scattered over many buffers, to or from a line of evenly spaced items.
//!
//! An item's *key* has its buffer's number in the high bits, and its index there in the low bits.
//! With 4 low bits, the key `0x23` is item 3 of buffer 2.

use std::ptr::copy_nonoverlapping;

use crate::kernel::arch::prefetch;

const ITEMS_AHEAD: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct KeyedBuffers<'a> {
    pub starts: &'a [*mut u8],
    pub low_bits: u32,
}

/// Copies the item of each key, to or from the line that has this first item and this stride in
/// bytes. Where a key that is written repeats, the later item wins.
///
/// # Safety
/// Each item is readable on one side and writable on the other, and the sides do not overlap.
pub type CopyKeyed = unsafe fn(&[u32], KeyedBuffers, *mut u8, isize);

/// The loop for one item size and one direction. It is `None` for a size that no register has.
pub fn keyed_kernel(item_size: usize, writes_buffers: bool) -> Option<CopyKeyed> {
    let [read, write]: [CopyKeyed; 2] = match item_size {
        1 => [copy::<1, false>, copy::<1, true>],
        2 => [copy::<2, false>, copy::<2, true>],
        4 => [copy::<4, false>, copy::<4, true>],
        8 => [copy::<8, false>, copy::<8, true>],
        16 => [copy::<16, false>, copy::<16, true>],
        _ => return None,
    };
    Some(if writes_buffers { write } else { read })
}

/// # Safety
/// The contract is that of [`CopyKeyed`], for items of `SIZE` bytes.
unsafe fn copy<const SIZE: usize, const WRITES_BUFFERS: bool>(
    keys: &[u32],
    KeyedBuffers { starts, low_bits }: KeyedBuffers,
    mut in_line: *mut u8,
    stride: isize,
) {
    let address = |&key: &u32| {
        starts[(key >> low_bits) as usize]
            .wrapping_add((key & ((1 << low_bits) - 1)) as usize * SIZE)
    };
    let mut copy_one = |key: &u32| {
        let (source, target) =
            if WRITES_BUFFERS { (in_line, address(key)) } else { (address(key), in_line) };
        // SAFETY: one pointer is the key's item, and the other is the line's item of that number.
        unsafe { copy_nonoverlapping(source, target, SIZE) };
        in_line = in_line.wrapping_offset(stride);
    };
    let (first, later) = keys.split_at(ITEMS_AHEAD.min(keys.len()));
    first.iter().for_each(|key| prefetch(address(key)));
    for (key, later) in keys.iter().zip(later) {
        prefetch(address(later));
        copy_one(key);
    }
    keys[later.len()..].iter().for_each(copy_one);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_loop_agrees_with_indexing() {
        let mut rng = fastrand::Rng::with_seed(7);
        let keys = Vec::from_iter((0..100).map(|_| rng.u32(..256)));
        for (size, writes) in (0..10).map(|i| (1 << (i / 2), i % 2 == 1)) {
            let (mut scattered, mut line) = (vec![0; 256 * size], vec![0; keys.len() * size]);
            rng.fill(&mut scattered);
            rng.fill(&mut line);
            let mut expected = (scattered.clone(), line.clone());
            for (item, &key) in expected.1.chunks_mut(size).rev().zip(&keys) {
                let cell = &mut expected.0[key as usize * size..][..size];
                if writes { cell.copy_from_slice(item) } else { item.copy_from_slice(cell) }
            }
            let start = scattered.as_mut_ptr();
            let buffers =
                KeyedBuffers { starts: &[start, start.wrapping_add(128 * size)], low_bits: 7 };
            let last = line.as_mut_ptr().wrapping_add(line.len() - size);
            // SAFETY: the loop above has just indexed both vectors with these items.
            unsafe { keyed_kernel(size, writes).unwrap()(&keys, buffers, last, -(size as isize)) };
            assert!((scattered, line) == expected, "{size} {writes}");
        }
    }
}

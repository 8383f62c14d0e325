//! Copying one value into long items: it is repeated into a pattern, which is then copied as any
//! other item would be.

use std::mem::MaybeUninit;
use std::ptr::copy_nonoverlapping;

use super::items;
use super::shape::{Cursor, Item, Planes};

const PATTERN: usize = 1024;

/// # Safety
/// The planes are valid from `at`, and the item's period is less than its width.
pub unsafe fn copy(mut at: Cursor, planes: &Planes) {
    let mut pattern = MaybeUninit::<[u8; PATTERN]>::uninit();
    let mut period = planes.item.period;
    if 2 * period <= PATTERN {
        let (start, end) =
            (pattern.as_mut_ptr().cast::<u8>(), planes.item.width.min(PATTERN / period * period));
        // SAFETY: the value has `period` bytes, and no copy passes `end`, which is in the pattern.
        unsafe {
            copy_nonoverlapping(at.source, start, period);
            while period < end {
                copy_nonoverlapping(start, start.add(period), period.min(end - period));
                period = end.min(2 * period);
            }
        }
        at.source = start;
    }
    let item = Item { period, ..planes.item };
    // SAFETY: every source offset is 0, where there are `period` bytes.
    unsafe { items::kernel(item).copy(at, &Planes { item, ..*planes }) }
}

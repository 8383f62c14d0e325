//! Copying items that lie in many buffers, and so are named by their addresses. On the other side
//! they lie in order.

use std::ptr::copy_nonoverlapping;

use crate::kernel::arch::{prefetch, with_bit_instructions};

const AHEAD: usize = 24;
/// So many addresses are found before any is written: a processor may hold back every load until it
/// knows where the stores before it go.
const GROUP: usize = 4;

/// Buffers of items. An item's *key* has its buffer's number above the low `bits`, and its place
/// there in those.
#[derive(Clone, Copy, Debug)]
pub struct Buffers<'a> {
    pub starts: &'a [*mut u8],
    pub bits: u32,
}

impl Buffers<'_> {
    #[inline(always)]
    pub fn number(self, key: u32) -> usize {
        (key >> self.bits) as usize
    }

    #[inline(always)]
    pub fn place(self, key: u32) -> u32 {
        key & ((1 << self.bits) - 1)
    }

    #[inline(always)]
    pub fn address(self, key: u32, width: usize) -> *mut u8 {
        self.starts[self.number(key)].wrapping_add(self.place(key) as usize * width)
    }
}

/// The side that has the items in order.
#[derive(Clone, Copy, Debug)]
pub struct InOrder {
    pub next: *mut u8,
    pub step: isize,
}

/// The loops for one width and one direction.
#[derive(Clone, Copy, Debug)]
pub struct Addressed {
    listed: unsafe fn(&[u32], Buffers, InOrder),
    shifted: unsafe fn(&[*mut u8], usize, InOrder) -> InOrder,
    masked: unsafe fn(&[u64], &[[*mut u8; 64]], usize, InOrder) -> InOrder,
}

impl Addressed {
    /// `None` for a width that no register has.
    pub fn new(width: usize, writes_addresses: bool) -> Option<Self> {
        fn loops<const WIDTH: usize, const WRITES: bool>() -> Addressed {
            Addressed {
                listed: listed::<WIDTH, WRITES>,
                shifted: shifted::<WIDTH, WRITES>,
                masked: masked::<WIDTH, WRITES>,
            }
        }
        fn of<const WIDTH: usize>(writes_addresses: bool) -> Addressed {
            if writes_addresses { loops::<WIDTH, true>() } else { loops::<WIDTH, false>() }
        }
        let of = match width {
            1 => of::<1>,
            2 => of::<2>,
            4 => of::<4>,
            8 => of::<8>,
            16 => of::<16>,
            _ => return None,
        };
        Some(of(writes_addresses))
    }

    /// Where a key repeats, the later item wins.
    ///
    /// # Safety
    /// Each item is readable on one side and writable on the other, and the sides do not overlap.
    #[inline(always)]
    pub unsafe fn copy_listed(self, keys: &[u32], buffers: Buffers, ordered: InOrder) {
        // SAFETY: by the caller.
        unsafe { (self.listed)(keys, buffers, ordered) }
    }

    /// For items that are on their way to the cache, each `offset` bytes after its address. Gives the ordered
    /// side after them.
    ///
    /// # Safety
    /// As for [`Self::copy_listed`].
    #[inline(always)]
    pub unsafe fn copy_shifted(
        self,
        addresses: &[*mut u8],
        offset: usize,
        ordered: InOrder,
    ) -> InOrder {
        // SAFETY: by the caller.
        unsafe { (self.shifted)(addresses, offset, ordered) }
    }

    /// [`Self::copy_shifted`] for the addresses of the set bits.
    ///
    /// # Safety
    /// As for [`Self::copy_listed`].
    #[inline(always)]
    pub unsafe fn copy_masked(
        self,
        words: &[u64],
        addresses: &[[*mut u8; 64]],
        offset: usize,
        ordered: InOrder,
    ) -> InOrder {
        // SAFETY: by the caller.
        unsafe { (self.masked)(words, addresses, offset, ordered) }
    }
}

impl InOrder {
    /// # Safety
    /// As for [`Addressed::copy_listed`].
    #[inline(always)]
    unsafe fn exchange<const WIDTH: usize, const WRITES: bool>(&mut self, address: *mut u8) {
        let (source, target) = if WRITES { (self.next, address) } else { (address, self.next) };
        // SAFETY: by the caller.
        unsafe { copy_nonoverlapping(source, target, WIDTH) };
        self.next = self.next.wrapping_offset(self.step);
    }
}

unsafe fn listed<const WIDTH: usize, const WRITES: bool>(
    keys: &[u32],
    buffers: Buffers,
    mut at: InOrder,
) {
    let ((first, later), address) =
        (keys.split_at(AHEAD.min(keys.len())), |&key: &u32| buffers.address(key, WIDTH));
    first.iter().for_each(|key| prefetch(address(key)));
    // SAFETY: by the caller.
    unsafe {
        for (key, later) in keys.iter().zip(later) {
            prefetch(address(later));
            at.exchange::<WIDTH, WRITES>(address(key));
        }
        keys[later.len()..].iter().for_each(|key| at.exchange::<WIDTH, WRITES>(address(key)));
    }
}

unsafe fn shifted<const WIDTH: usize, const WRITES: bool>(
    addresses: &[*mut u8],
    offset: usize,
    mut at: InOrder,
) -> InOrder {
    // SAFETY: by the caller.
    let mut copy =
        |address: *mut u8| unsafe { at.exchange::<WIDTH, WRITES>(address.wrapping_add(offset)) };
    let (groups, rest) = addresses.as_chunks::<GROUP>();
    groups.iter().for_each(|&group| group.into_iter().for_each(&mut copy));
    rest.iter().copied().for_each(copy);
    at
}

unsafe fn masked<const WIDTH: usize, const WRITES: bool>(
    words: &[u64],
    addresses: &[[*mut u8; 64]],
    offset: usize,
    mut at: InOrder,
) -> InOrder {
    with_bit_instructions(
        #[inline(always)]
        move || {
            for (mut bits, addresses) in words.iter().copied().zip(addresses) {
                while bits != 0 {
                    let address = addresses[bits.trailing_zeros() as usize].wrapping_add(offset);
                    // SAFETY: by the caller.
                    unsafe { at.exchange::<WIDTH, WRITES>(address) };
                    bits &= bits - 1;
                }
            }
            at
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loops_agree_with_indexing() {
        let mut rng = fastrand::Rng::with_seed(7);
        let words = [rng.u64(..), 0, rng.u64(..) | 1 << 63];
        // The bits name the items of two buffers of 128, each from its second on.
        let key = |bit: usize| (bit / 100 * 128 + bit % 100) as u32;
        let bits = (0..192).filter(|bit| words[bit / 64] >> (bit % 64) & 1 == 1);
        let keys = Vec::from_iter(bits.map(|bit| key(bit) + 1));
        for (width, writes, way) in (0..30).map(|i| (1 << (i / 6), i % 2 == 1, i % 3)) {
            let (mut spread, mut ordered) = (vec![0; 256 * width], vec![0; keys.len() * width]);
            rng.fill(&mut spread);
            rng.fill(&mut ordered);
            let mut expected = (spread.clone(), ordered.clone());
            for (item, &key) in expected.1.chunks_mut(width).rev().zip(&keys) {
                let cell = &mut expected.0[key as usize * width..][..width];
                if writes { cell.copy_from_slice(item) } else { item.copy_from_slice(cell) }
            }
            let (start, last) = (spread.as_mut_ptr(), ordered.len() - width);
            let buffers = Buffers { starts: &[start, start.wrapping_add(128 * width)], bits: 7 };
            let all = Vec::from_iter((0..192).map(|bit| buffers.address(key(bit), width)));
            let set = Vec::from_iter(keys.iter().map(|key| buffers.address(key - 1, width)));
            let at =
                InOrder { next: ordered.as_mut_ptr().wrapping_add(last), step: -(width as isize) };
            let kernel = Addressed::new(width, writes).unwrap();
            // SAFETY: the loop above has just checked every index.
            unsafe {
                match way {
                    0 => kernel.copy_listed(&keys, buffers, at),
                    1 => _ = kernel.copy_shifted(&set, width, at),
                    _ => _ = kernel.copy_masked(&words, all.as_chunks().0, width, at),
                }
            }
            assert!((spread, ordered) == expected, "{width} {writes} {way}");
        }
    }
}

//! Copying items that lie in many buffers, and so are named by their addresses. On the other side
//! they lie in order.

use std::ptr::copy_nonoverlapping;

use super::movers::{Any, Mover};
use super::shape::Cursor;
use super::stream;
use crate::kernel::arch::{prefetch, with_bit_instructions};

const AHEAD: usize = 24;
/// The processor foresees the rest of a longer run by itself.
const BYTES_AHEAD: isize = 1024;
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

/// Items at an even step in one buffer.
#[derive(Clone, Copy, Debug)]
pub struct KeyedRun {
    pub first: u32,
    pub count: u32,
}

/// Runs, with `term` added to each key. With `later` instead, they are prefetched.
#[derive(Clone, Copy)]
pub struct KeyedRuns<'a> {
    pub runs: &'a [KeyedRun],
    /// In bytes.
    pub step: isize,
    pub term: u32,
    pub later: u32,
    pub buffers: Buffers<'a>,
}

impl KeyedRuns<'_> {
    /// Hands `visit` the address and the count of each.
    #[inline(always)]
    fn for_each(self, width: usize, mut visit: impl FnMut(*mut u8, usize)) {
        let apart = self.step.unsigned_abs().max(64) as isize * self.step.signum();
        for &KeyedRun { first, count } in self.runs {
            let mut later = self.buffers.address(first + self.later, width);
            let mut left = (self.step * (count as isize - 1)).abs().min(BYTES_AHEAD) + 63;
            while left >= 0 {
                prefetch(later);
                (later, left) = (later.wrapping_offset(apart), left - apart.abs());
            }
            visit(self.buffers.address(first + self.term, width), count as usize);
        }
    }
}

/// One for each bit.
type WordAddresses = [*mut u8; 64];

/// The loops for one width and one direction.
#[derive(Clone, Copy, Debug)]
pub struct Addressed {
    width: usize,
    writes_addresses: bool,
    listed: unsafe fn(&[u32], Buffers, InOrder),
    shifted: unsafe fn(&[*mut u8], usize, InOrder) -> InOrder,
    strided: unsafe fn(&KeyedRuns, InOrder),
    masked: unsafe fn(&[u64], &[WordAddresses], usize, InOrder) -> InOrder,
}

impl Addressed {
    /// `None` for a width that no register has.
    pub fn new(width: usize, writes_addresses: bool) -> Option<Self> {
        fn loops<const WIDTH: usize, const WRITES: bool>() -> Addressed {
            Addressed {
                width: WIDTH,
                writes_addresses: WRITES,
                listed: listed::<WIDTH, WRITES>,
                shifted: shifted::<WIDTH, WRITES>,
                strided: strided::<WIDTH, WRITES>,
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
        addresses: &[WordAddresses],
        offset: usize,
        ordered: InOrder,
    ) -> InOrder {
        // SAFETY: by the caller.
        unsafe { (self.masked)(words, addresses, offset, ordered) }
    }

    /// # Safety
    /// As for [`Self::copy_listed`].
    #[inline(always)]
    pub unsafe fn copy_runs(self, runs: &KeyedRuns, ordered: InOrder) {
        // SAFETY: by the caller.
        unsafe {
            if [runs.step, ordered.step] == [self.width as isize; 2] {
                stretches(runs, self.width, self.writes_addresses, ordered.next)
            } else {
                (self.strided)(runs, ordered)
            }
        }
    }

    /// Writes runs that have no gaps on either side past the caches.
    ///
    /// # Safety
    /// As for [`Self::copy_listed`], and `finish_streaming` comes before they are touched again.
    #[inline(never)]
    pub unsafe fn stream_runs(self, runs: &KeyedRuns, mut source: *const u8) {
        const SOURCE_AHEAD: usize = 2048;
        for &KeyedRun { first, count } in runs.runs {
            let [target, later] =
                [runs.term, runs.later].map(|term| runs.buffers.address(first + term, self.width));
            let next = Cursor { source: source.wrapping_add(SOURCE_AHEAD), target: later };
            // SAFETY: by the caller.
            unsafe {
                stream::copy_one(Cursor { source, target }, count as usize * self.width, next)
            };
            source = source.wrapping_add(count as usize * self.width);
        }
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

unsafe fn strided<const WIDTH: usize, const WRITES: bool>(runs: &KeyedRuns, mut at: InOrder) {
    let step = runs.step;
    runs.for_each(WIDTH, |mut address, count| {
        for _ in 0..count {
            // SAFETY: by the caller.
            unsafe { at.exchange::<WIDTH, WRITES>(address) };
            address = address.wrapping_offset(step);
        }
    });
}

/// For runs that have no gaps on either side.
#[inline(never)]
unsafe fn stretches(runs: &KeyedRuns, width: usize, writes_addresses: bool, mut next: *mut u8) {
    with_bit_instructions(
        #[inline(always)]
        move || {
            runs.for_each(
                width,
                #[inline(always)]
                |address, count| {
                    let [source, target] =
                        if writes_addresses { [next, address] } else { [address, next] };
                    // SAFETY: by the caller.
                    unsafe { Any::<1>.copy(Cursor { source, target }, count * width) };
                    next = next.wrapping_add(count * width);
                },
            );
        },
    );
}

unsafe fn masked<const WIDTH: usize, const WRITES: bool>(
    words: &[u64],
    addresses: &[WordAddresses],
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

    #[test]
    fn runs_are_copied_at_any_step_in_both_directions() {
        let runs = [KeyedRun { first: 64 + 20, count: 5 }, KeyedRun { first: 30, count: 9 }];
        for (width, writes, step) in (0..30).map(|i| (1 << (i / 6), i % 2 == 1, [1, 3, -2][i % 3]))
        {
            let (mut spread, mut ordered) = (vec![0; 128 * width], vec![0; 14 * width]);
            fastrand::Rng::with_seed(8).fill(&mut spread);
            fastrand::Rng::with_seed(9).fill(&mut ordered);
            let cells = runs.iter().flat_map(|run| {
                (0..run.count as isize).map(move |i| (run.first as isize + 2 + i * step) as usize)
            });
            let mut expected = (spread.clone(), ordered.clone());
            for (item, cell) in expected.1.chunks_mut(width).zip(cells) {
                let cell = &mut expected.0[cell * width..][..width];
                if writes { cell.copy_from_slice(item) } else { item.copy_from_slice(cell) }
            }
            let (start, step) = (spread.as_mut_ptr(), step * width as isize);
            let buffers = Buffers { starts: &[start, start.wrapping_add(64 * width)], bits: 6 };
            let runs = KeyedRuns { runs: &runs, step, term: 2, later: 0, buffers };
            let at = InOrder { next: ordered.as_mut_ptr(), step: width as isize };
            // SAFETY: the loop above has just checked every index.
            unsafe { Addressed::new(width, writes).unwrap().copy_runs(&runs, at) };
            assert!((spread, ordered) == expected, "{width} {writes} {step}");
        }
    }
}

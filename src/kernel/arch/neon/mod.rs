//! NEON, which every 64-bit ARM processor has. It has no masked loads or stores, so it shuffles only
//! windows without gaps.

use std::arch::aarch64::*;

use super::{InstructionSet, Shuffle, Shuffler, Tile};

/// The bytes of a vector.
const VECTOR: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Neon;

impl InstructionSet for Neon {
    const SHUFFLE_SOURCE: i64 = 2 * VECTOR as i64;
    const SHUFFLE_TARGET: i64 = 2 * VECTOR as i64;

    #[inline(always)]
    fn shuffler(self, shuffle: &Shuffle) -> Option<impl Shuffler> {
        let source_last = last_vector(shuffle.read)?;
        let target_last = last_vector(shuffle.written.into())?;
        // In the table, the last vector follows the first, though in memory they may overlap.
        let overlap = (VECTOR - source_last) as u8;
        let order = shuffle.order.map(|byte| byte + if byte < VECTOR as u8 { 0 } else { overlap });
        // SAFETY: each part of the order is at least one vector long.
        let order = [0, target_last].map(|first| unsafe { vld1q_u8(order[first..].as_ptr()) });
        Some(Ends { order, source_last, target_last })
    }

    /// Interleaving the first half of the vectors with the second, log2(`SIDE`) times, transposes
    /// them.
    #[inline(always)]
    unsafe fn transpose<const SIDE: usize>(self, source: Tile<*const u8>, target: Tile<*mut u8>) {
        // SAFETY: each vector is a line of the tile.
        unsafe {
            let load = |i| vld1q_u8(source.start.offset(i as isize * source.step));
            let mut vectors: [uint8x16_t; SIDE] = std::array::from_fn(load);
            for _ in 0..SIDE.ilog2() {
                vectors = std::array::from_fn(|i| {
                    let (a, b) = (vectors[i / 2], vectors[i / 2 + SIDE / 2]);
                    macro_rules! zipped {
                        ($zip:ident, $widen:ident, $narrow:ident) => {
                            $narrow($zip($widen(a), $widen(b)))
                        };
                    }
                    match (SIDE, i % 2) {
                        (16, 0) => vzip1q_u8(a, b),
                        (16, _) => vzip2q_u8(a, b),
                        (8, 0) => zipped!(vzip1q_u16, vreinterpretq_u16_u8, vreinterpretq_u8_u16),
                        (8, _) => zipped!(vzip2q_u16, vreinterpretq_u16_u8, vreinterpretq_u8_u16),
                        (4, 0) => zipped!(vzip1q_u32, vreinterpretq_u32_u8, vreinterpretq_u8_u32),
                        (4, _) => zipped!(vzip2q_u32, vreinterpretq_u32_u8, vreinterpretq_u8_u32),
                        (_, 0) => zipped!(vzip1q_u64, vreinterpretq_u64_u8, vreinterpretq_u8_u64),
                        (_, _) => zipped!(vzip2q_u64, vreinterpretq_u64_u8, vreinterpretq_u8_u64),
                    }
                });
            }
            for (vector, i) in vectors.into_iter().zip(0..) {
                vst1q_u8(target.start.offset(i * target.step), vector);
            }
        }
    }
}

/// Where the last vector of a window starts, if it has no gaps and is one to two vectors long.
#[inline(always)]
fn last_vector(bytes: u128) -> Option<usize> {
    let length = bytes.trailing_ones();
    let last = (length as usize).checked_sub(VECTOR)?;
    (length == bytes.count_ones() && last <= VECTOR).then_some(last)
}

/// Looks up the first and last vectors of the target in the first and last of the source.
#[derive(Clone, Copy)]
struct Ends {
    order: [uint8x16_t; 2],
    source_last: usize,
    target_last: usize,
}

impl Shuffler for Ends {
    #[inline(always)]
    unsafe fn apply(self, source: *const u8, target: *mut u8) {
        // SAFETY: each vector lies within its window, all of whose bytes may be touched.
        unsafe {
            let table = uint8x16x2_t(vld1q_u8(source), vld1q_u8(source.add(self.source_last)));
            vst1q_u8(target, vqtbl2q_u8(table, self.order[0]));
            vst1q_u8(target.add(self.target_last), vqtbl2q_u8(table, self.order[1]));
        }
    }
}

/// Prefetches the cache line at `address`, which need not be valid: nothing is read or written.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch cannot fault.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(nostack, readonly, preserves_flags)
        );
    }
}

/// Bit `i` says that byte `i` is not zero.
#[inline(always)]
pub fn pack(flags: &[u8; 64]) -> u64 {
    const PLACES: [u8; VECTOR] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
    let mut word = [0; 8];
    // SAFETY: the loads and the store have the sizes of their arrays.
    unsafe {
        let (bytes, places) = (vld1q_u8_x4(flags.as_ptr()), vld1q_u8(PLACES.as_ptr()));
        let bits = |bytes| vandq_u8(vtstq_u8(bytes, bytes), places);
        // Adding neighbours three times over leaves a byte for every eight flags.
        let pairs =
            [(bytes.0, bytes.1), (bytes.2, bytes.3)].map(|(a, b)| vpaddq_u8(bits(a), bits(b)));
        let fours = vpaddq_u8(pairs[0], pairs[1]);
        vst1_u8(word.as_mut_ptr(), vget_low_u8(vpaddq_u8(fours, fours)));
    }
    u64::from_le_bytes(word)
}

#[cfg(test)]
mod tests {
    use super::super::portable;
    use super::*;

    #[test]
    fn a_window_without_gaps_is_shuffled_and_any_other_is_declined() {
        let mut rng = fastrand::Rng::with_seed(3);
        let source: [u8; 64] = std::array::from_fn(|i| 100 + i as u8);
        for (read, written) in (14..35).flat_map(|read| (14..35).map(move |n| (read, n))) {
            let order = std::array::from_fn(|_| rng.u8(..read));
            let shuffle =
                Shuffle { order, read: (1 << read) - 1, written: (1 << written) - 1, items: 16 };
            let shuffler = Neon.shuffler(&shuffle);
            assert_eq!(shuffler.is_some(), [read, written].iter().all(|n| (16..=32).contains(n)));
            let Some(shuffler) = shuffler else { continue };
            let mut target = [0; 64];
            // SAFETY: both arrays are longer than the windows.
            unsafe { shuffler.apply(source.as_ptr(), target.as_mut_ptr()) };
            let byte = |i: usize| if i < written.into() { 100 + order[i] } else { 0 };
            assert_eq!(target, std::array::from_fn(byte));
            assert!(
                Neon.shuffler(&Shuffle { read: shuffle.read | 2 << read, ..shuffle }).is_none()
            );
            assert!(Neon.shuffler(&Shuffle { written: shuffle.written - 4, ..shuffle }).is_none());
        }
    }

    fn check_transpose<const SIDE: usize>() {
        let lines: [u8; 256] = std::array::from_fn(|i| i as u8);
        let source = Tile { start: lines.as_ptr().wrapping_add(240), step: -16 };
        let [mut found, mut expected] = [[0; 320]; 2];
        // SAFETY: both sides have 16 lines.
        unsafe {
            Neon.transpose::<SIDE>(source, Tile { start: found.as_mut_ptr(), step: 19 });
            portable::transpose::<SIDE>(source, Tile { start: expected.as_mut_ptr(), step: 19 });
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn transposing_agrees_with_its_portable_twin() {
        check_transpose::<2>();
        check_transpose::<4>();
        check_transpose::<8>();
        check_transpose::<16>();
    }
}

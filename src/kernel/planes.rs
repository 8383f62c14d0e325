//! Splitting items into planes that each hold one byte, or one bit, of every item, and joining them
//! again. Compressors call this shuffling.
//!
//! The loops are simple enough for the compiler to turn into vector code. Those for bits are slower
//! than an instruction set's own, so they only do what that leaves.

use std::array::from_fn;
use std::ops::Range;
use std::slice::from_ref;

use super::arch::{InstructionSet, prefetch, vectorized, with_instruction_set};

/// Items go through the steps of a bit shuffle in tiles of this many bytes, which stay in the L1 cache.
pub const TILE: usize = 16 << 10;

/// Copies byte `k` of each item to the plane that starts at `k * stride`.
pub fn split_bytes(items: &[u8], width: usize, planes: &mut [u8], stride: usize) {
    match width {
        _ if items.is_empty() => {}
        1 => planes[..items.len()].copy_from_slice(items),
        2 => split::<2>(items, apart(planes, stride)),
        4 => split::<4>(items, apart(planes, stride)),
        8 => split::<8>(items, apart(planes, stride)),
        _ => {
            let count = (TILE / width).max(1);
            for (tile, items) in items.chunks(count * width).enumerate() {
                for k in 0..width {
                    let plane = &mut planes[k * stride + tile * count..];
                    plane.iter_mut().zip(items.chunks_exact(width)).for_each(|(to, i)| *to = i[k]);
                }
            }
        }
    }
}

/// The reverse of [`split_bytes`]. Each plane is asked for by its number.
pub fn join_bytes<'a>(plane: &dyn Fn(usize) -> &'a [u8], width: usize, items: &mut [u8]) {
    if !items.is_empty() {
        join_some_bytes(plane, width, from_ref(&(0..items.len() / width)), items);
    }
}

/// [`join_bytes`] for the items of some numbers. The others stay as they are.
pub fn join_some_bytes<'a>(
    plane: &dyn Fn(usize) -> &'a [u8],
    width: usize,
    numbers: &[Range<usize>],
    items: &mut [u8],
) {
    match width {
        1 => join::<1>(plane, numbers, items),
        2 => join::<2>(plane, numbers, items),
        4 => join::<4>(plane, numbers, items),
        8 => join::<8>(plane, numbers, items),
        _ => {
            let count = (TILE / width).max(1);
            for some in numbers {
                let tiles = items[some.start * width..some.end * width].chunks_mut(count * width);
                for (items, first) in tiles.zip(some.clone().step_by(count)) {
                    for k in 0..width {
                        let plane = &plane(k)[first..];
                        items.chunks_exact_mut(width).zip(plane).for_each(|(i, &from)| i[k] = from);
                    }
                }
            }
        }
    }
}

fn apart<const COUNT: usize>(planes: &mut [u8], stride: usize) -> [&mut [u8]; COUNT] {
    let mut planes = planes.chunks_mut(stride);
    from_fn(|_| planes.next().unwrap_or_default())
}

fn split<const WIDTH: usize>(items: &[u8], planes: [&mut [u8]; WIDTH]) {
    let items = items.as_chunks::<WIDTH>().0;
    vectorized(
        #[inline(always)]
        || {
            let planes = planes.map(|plane| &mut plane[..items.len()]);
            for (i, item) in items.iter().enumerate() {
                for k in 0..WIDTH {
                    planes[k][i] = item[k];
                }
            }
        },
    )
}

fn join<'a, const WIDTH: usize>(
    plane: &dyn Fn(usize) -> &'a [u8],
    numbers: &[Range<usize>],
    items: &mut [u8],
) {
    let (items, planes) = (items.as_chunks_mut::<WIDTH>().0, from_fn::<_, WIDTH, _>(plane));
    vectorized(
        #[inline(always)]
        || {
            for (at, some) in numbers.iter().enumerate() {
                if let Some(later) = numbers.get(at + 16) {
                    prefetch(items.as_ptr().wrapping_add(later.start));
                    prefetch(items.as_ptr().wrapping_add(later.end).wrapping_sub(1));
                }
                let planes: [_; WIDTH] = from_fn(|k| &planes[k][some.clone()]);
                for (i, item) in items[some.clone()].iter_mut().enumerate() {
                    for k in 0..WIDTH {
                        item[k] = planes[k][i];
                    }
                }
            }
        },
    )
}

/// Copies bit `j` of byte `k` of each item to the plane that starts at `(8 * k + j) * stride`, with
/// the first item in the lowest bit. The items are a multiple of 8, and of at most 255 bytes.
pub fn split_bits(items: &[u8], width: usize, planes: &mut [u8], stride: usize, tile: &mut [u8]) {
    let most = items_in_tile(width);
    for (number, items) in items.chunks(most * width).enumerate() {
        let (count, tile) = (items.len() / width, &mut tile[..items.len()]);
        split_bytes(items, width, tile, count);
        for (k, bytes) in tile.chunks_mut(count).enumerate() {
            let mut planes = apart(&mut planes[8 * k * stride + number * most / 8..], stride);
            let done = with_instruction_set!(|set| set.split_bit_planes(bytes, &mut planes));
            if 8 * done < count {
                transpose_octets(&mut bytes[8 * done..]);
                split(&bytes[8 * done..], planes.map(|plane| &mut plane[done..]));
            }
        }
    }
}

/// The reverse of [`split_bits`].
pub fn join_bits<'a>(
    plane: &dyn Fn(usize) -> &'a [u8],
    width: usize,
    items: &mut [u8],
    tile: &mut [u8],
) {
    let most = items_in_tile(width);
    for (number, items) in items.chunks_mut(most * width).enumerate() {
        let (count, tile) = (items.len() / width, &mut tile[..items.len()]);
        for (k, bytes) in tile.chunks_mut(count).enumerate() {
            let planes = from_fn(|j| &plane(8 * k + j)[number * most / 8..]);
            let done = with_instruction_set!(|set| set.join_bit_planes(&planes, bytes));
            if 8 * done < count {
                join::<8>(&|j| planes[j], from_ref(&(done..count / 8)), bytes);
                transpose_octets(&mut bytes[8 * done..]);
            }
        }
        join_bytes(&|k| &tile[k * count..], width, items);
    }
}

/// A power of two, so that vectors divide it.
fn items_in_tile(width: usize) -> usize {
    1 << (TILE / width).ilog2()
}

/// Transposes each 8 bytes as a square of bits, by swapping ever larger corners.
fn transpose_octets(bytes: &mut [u8]) {
    let swap = |square: u64, distance: u32, corners: u64| {
        let differing = (square ^ (square >> distance)) & corners;
        square ^ differing ^ (differing << distance)
    };
    for octet in bytes.as_chunks_mut().0 {
        let square = swap(u64::from_le_bytes(*octet), 7, 0x00aa_00aa_00aa_00aa);
        let square = swap(square, 14, 0x0000_cccc_0000_cccc);
        *octet = swap(square, 28, 0x0000_0000_f0f0_f0f0).to_le_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::arch::with_each_set;

    #[test]
    fn planes_agree_with_their_definition() {
        let (mut rng, mut tile) = (fastrand::Rng::with_seed(1), vec![0; TILE]);
        with_each_set(|| {
            for width in [1, 2, 3, 4, 8, 16, 255] {
                for count in [8, 8 * rng.usize(2..80), (TILE / width + 300) / 8 * 8] {
                    let items: Vec<_> = (0..count * width).map(|_| rng.u8(..)).collect();
                    let (mut planes, mut joined) = (items.clone(), vec![0; items.len()]);
                    split_bytes(&items, width, &mut planes, count);
                    let byte = |i: usize, k: usize| items[i * width + k];
                    assert!((0..items.len()).all(|at| planes[at] == byte(at % count, at / count)));
                    join_bytes(&|k| &planes[k * count..], width, &mut joined);
                    assert_eq!(joined, items);

                    split_bits(&items, width, &mut planes, count / 8, &mut tile);
                    for at in 0..8 * items.len() {
                        let (plane, i) = (at / count, at % count);
                        assert_eq!(
                            planes[at / 8] >> (at % 8) & 1,
                            byte(i, plane / 8) >> (plane % 8) & 1
                        );
                    }
                    joined.fill(0);
                    join_bits(&|k| &planes[k * count / 8..], width, &mut joined, &mut tile);
                    assert_eq!(joined, items);
                }
            }
        });
    }
}

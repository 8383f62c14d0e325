//! Packing a mask of any layout into words of 64 cells, in C order.
//!
//! The mask is read in the order that it has in memory. Where that is not C order, it is packed a
//! strip at a time, and the bits are transposed.

use std::cmp::Reverse;

use crate::error::Result;
use crate::kernel::arch::{pack, prefetch, vectorized};
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;
use crate::kernel::view::{IndexView, Reader};
use crate::kernel::walk::{Walk, broadcast_strides};
use crate::kernel::{Dims, sort_axes};

/// So many cells are packed in one go.
const PIECE: usize = 4096;
/// So many tiles of 64 x 64 cells are transposed side by side, as the lanes of a vector.
const TILES: usize = 4;
const STRIP: usize = 64 * TILES;

type Lanes = [u64; TILES];

/// The mask's cells, least significant first, and then a word of zeros.
pub fn words(mask: &IndexView) -> Result<LongVec<u64>> {
    let (shape, reader) = (mask.shape(), mask.reader()?);
    let mut order: Dims<usize> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    let last = order.last().copied();
    // A stride of 0 counts as the longest.
    let length = |axis: usize| mask.strides()[axis].unsigned_abs().wrapping_sub(1);
    sort_axes(&mut order, |&axis| Reverse(length(axis)));
    if order.last().copied() != last && reader.length() >= 256 {
        return to_c_order(&mask.transposed(&order).reader()?, shape, &order);
    }
    let (length, mut buffer) = (reader.length(), [0; PIECE]);
    let mut words = LongVec::with_capacity(length / 64 + 2)?;
    vectorized(
        #[inline(always)]
        || {
            for start in (0..length).step_by(PIECE) {
                append_piece(&reader, start, PIECE.min(length - start), &mut buffer, &mut words);
            }
        },
    );
    words.push(0)?;
    Ok(words)
}

/// Adds the words that hold `count` cells from `start` on. Those past the mask's end are 0.
#[inline(always)]
fn append_piece(
    mask: &Reader,
    mut start: usize,
    count: usize,
    buffer: &mut [u8; PIECE],
    words: &mut LongVec<u64>,
) {
    let end = start + count.next_multiple_of(64).min(mask.length() - start);
    if let Some((bytes, first_bit)) = mask.packed() {
        let (first, shift) = (start / 8 + (start % 8 + first_bit) / 8, (start % 8 + first_bit) % 8);
        let pairs = bytes[first..].as_chunks::<8>().0.windows(2).take((end - start) / 64);
        start += 64 * pairs.len();
        // Unlike `window`, this becomes vector code.
        let shifted = |pair: &[[u8; 8]]| {
            u64::from_le_bytes(pair[0]) >> shift | u64::from_le_bytes(pair[1]) << 1 << (63 - shift)
        };
        write::append(words, pairs.map(shifted));
    }
    let (whole, rest) = mask.flags(start, &mut buffer[..end - start]).as_chunks();
    // The processor's own prefetching stops at the end of a page.
    let prefetch_and_pack = |flags: &[u8; 64]| {
        prefetch(flags.as_ptr().wrapping_add(4096));
        pack(flags)
    };
    write::append(words, whole.iter().map(prefetch_and_pack));
    let padded = || {
        let mut flags = [0; 64];
        flags[..rest.len()].copy_from_slice(rest);
        pack(&flags)
    };
    write::append(words, (!rest.is_empty()).then(padded).into_iter());
}

/// The 64 bits of two words from bit `shift` on.
#[inline(always)]
pub(super) fn window([low, high]: [u64; 2], shift: usize) -> u64 {
    ((u128::from(high) << 64 | u128::from(low)) >> (shift % 64)) as u64
}

/// Packs the cells of `shape`, which `source` has with the axes in `order`, slowest first.
fn to_c_order(source: &Reader, shape: &[i64], order: &[usize]) -> Result<LongVec<u64>> {
    let cells = |axes: &[usize]| axes.iter().map(|&axis| shape[axis] as usize).product::<usize>();
    let pick =
        |axes: &[usize], values: &[i64]| axes.iter().map(|&a| values[a]).collect::<Dims<_>>();
    let walk =
        |axes: &[usize], strides: &[i64]| Walk::new(&pick(axes, shape), &pick(axes, strides));
    let (mut source_strides, target_strides) =
        (crate::kernel::zeros(shape.len()), broadcast_strides(shape));
    for (&axis, stride) in order.iter().zip(broadcast_strides(&pick(order, shape))) {
        source_strides[axis] = stride;
    }

    // A tile has the source's fastest axes down and the target's across. Short ones are taken together.
    let sides = |first: usize| {
        let down = &order[first..];
        let after = down.iter().max().map_or(0, |axis| axis + 1);
        (down, (after..shape.len()).collect::<Dims<_>>())
    };
    let tiles = |&first: &usize| {
        let (down, across) = sides(first);
        let (height, width) = (cells(down), cells(&across));
        cells(order) / (height * width) * height.div_ceil(64) * width.div_ceil(STRIP)
    };
    let (down, across) = sides((0..order.len()).rev().min_by_key(tiles).unwrap_or(0));
    let apart = |axis: &usize| !down.contains(axis) && !across.contains(axis);
    let others: Dims<usize> = order.iter().copied().filter(apart).collect();

    let (height, width) = (cells(down), cells(&across));
    let (source_lines, target_lines) =
        (walk(&across, &source_strides), walk(down, &target_strides));
    let planes = [&source_strides, &target_strides].map(|strides| walk(&others, strides));
    let mut target = LongVec::filled(source.length().div_ceil(64) + 1 + TILES, 0)?;
    let mut strip = LongVec::with_capacity(STRIP.min(width) * height.min(PIECE).div_ceil(64))?;
    let (mut from, mut to, mut buffer) = ([0; STRIP], [0; 64], [0; PIECE]);
    let pieces = (0..height).step_by(PIECE).map(|top| (top, PIECE.min(height - top)));
    let strips = pieces.flat_map(|piece| (0..width).step_by(STRIP).map(move |left| (piece, left)));
    vectorized(
        #[inline(always)]
        || {
            for plane in 0..cells(&others) {
                let [source_plane, target_plane] =
                    planes.each_ref().map(|w| w.offset(plane) as usize);
                for ((top, count), left) in strips.clone() {
                    strip.clear();
                    for line in offsets(&source_lines, left, &mut from[..STRIP.min(width - left)]) {
                        append_piece(
                            source,
                            source_plane + line + top,
                            count,
                            &mut buffer,
                            &mut strip,
                        );
                    }
                    for (word, done) in (0..count).step_by(64).enumerate() {
                        let lines =
                            offsets(&target_lines, top + done, &mut to[..64.min(count - done)]);
                        let tile = transposed(&strip[word..], count.div_ceil(64));
                        for (bits, line) in tile.into_iter().zip(lines) {
                            insert(&mut target, target_plane + line + left, bits);
                        }
                    }
                }
            }
        },
    );
    target.truncate(target.len() - TILES);
    Ok(target)
}

#[inline(always)]
fn offsets<'a>(walk: &Walk, start: usize, out: &'a mut [usize]) -> &'a [usize] {
    walk.lines(start, out, |first, stride, part| {
        part.iter_mut().zip(0..).for_each(|(out, i)| *out = (first + i * stride) as usize);
    });
    out
}

#[inline(always)]
fn insert(words: &mut [u64], at: usize, bits: Lanes) {
    // The next cache line, which later strips go on to.
    prefetch(words.as_ptr().wrapping_add(at / 64 + 8));
    let lane = |i: usize| bits.get(i).copied().unwrap_or(0);
    for (i, word) in words[at / 64..][..TILES + 1].iter_mut().enumerate() {
        *word |= lane(i) << (at % 64) | lane(i.wrapping_sub(1)) >> 1 >> (63 - at % 64);
    }
}

/// Bit `j` of word `(64 * tile + i) * step` becomes bit `i` of that tile's word `j`.
#[inline(always)]
fn transposed(words: &[u64], step: usize) -> [Lanes; 64] {
    let mut tiles = [[0; TILES]; 64];
    for (line, &word) in words.iter().step_by(step).enumerate() {
        tiles[line % 64][line / 64 % TILES] = word;
    }
    for side in [32, 16, 8, 4, 2, 1] {
        swap_blocks(&mut tiles, side);
    }
    tiles
}

/// One step of a transposition: in each square of twice `side`, swaps the quarters off the diagonal.
#[inline(always)]
fn swap_blocks(tiles: &mut [Lanes; 64], side: usize) {
    let low_halves = u64::MAX / ((1 << side) + 1);
    for square in tiles.chunks_exact_mut(2 * side) {
        let (upper, lower) = square.split_at_mut(side);
        for (upper, lower) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut()) {
            let difference = (*upper >> side ^ *lower) & low_halves;
            *upper ^= difference << side;
            *lower ^= difference;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{ArrayD, Axis};

    use super::*;

    #[test]
    fn every_layout_packs_as_a_scan_does() {
        let mut rng = fastrand::Rng::with_seed(4);
        let shapes: [&[usize]; 8] = [
            &[0, 5],
            &[333],
            &[64, 64],
            &[70, 531],
            &[2, 4200],
            &[3, 200],
            &[3, 1, 50, 67],
            &[5, 4, 7, 3, 9],
        ];
        for shape in shapes.into_iter().cycle().take(80) {
            let stored = ArrayD::from_shape_fn(shape, |_| rng.bool());
            let mut order: Vec<usize> = (0..shape.len()).collect();
            rng.shuffle(&mut order);
            let mut mask = stored.view().permuted_axes(order);
            if rng.bool() {
                mask.invert_axis(Axis(rng.usize(..shape.len())));
            }
            let mut expected = vec![0; mask.len().div_ceil(64) + 1];
            mask.iter()
                .enumerate()
                .for_each(|(i, &set)| expected[i / 64] |= u64::from(set) << (i % 64));
            assert_eq!(*words(&IndexView::new(mask.view())).unwrap(), expected, "{mask:?}");

            // The same layout in bits, among others that are set.
            let skipped = rng.usize(..20);
            let mut bytes = vec![u8::MAX; (skipped + stored.len()).div_ceil(8)];
            (skipped..)
                .zip(&stored)
                .for_each(|(i, &set)| bytes[i / 8] ^= u8::from(!set) << (i % 8));
            let first = skipped + mask.as_ptr().addr().saturating_sub(stored.as_ptr().addr());
            let extents: Vec<i64> = mask.shape().iter().map(|&n| n as i64).collect();
            let strides: Vec<i64> = mask.strides().iter().map(|&n| n as i64).collect();
            let bits = IndexView::of_bits(&bytes, first as i64, &extents, Some(&strides)).unwrap();
            assert_eq!(*words(&bits).unwrap(), expected, "{mask:?}");
        }
    }
}

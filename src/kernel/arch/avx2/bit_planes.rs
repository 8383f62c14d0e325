//! Bit shuffles, 256 bytes at a time. Eight vectors trade bits, and their bytes are interleaved.

use std::arch::x86_64::*;

const VECTOR: usize = 32;

type Eight = [__m256i; 8];

/// See [`super::InstructionSet::split_bit_planes`].
#[target_feature(enable = "avx2")]
pub fn split(bytes: &[u8], planes: &mut [&mut [u8]; 8]) -> usize {
    let steps = bytes.as_chunks::<{ 8 * VECTOR }>().0;
    for (step, bytes) in steps.iter().enumerate() {
        let mut vectors = [_mm256_setzero_si256(); 8];
        for i in 0..4 {
            [vectors[2 * i], vectors[2 * i + 1]] = trade_halves(load(bytes, i), load(bytes, i + 4));
        }
        // Seven riffles restore the order, so four undo three.
        let vectors = trade_bits(riffle(riffle(riffle(riffle(vectors)))));
        for j in 0..8 {
            store(planes[j], step, vectors[j]);
        }
    }
    VECTOR * steps.len()
}

/// See [`super::InstructionSet::join_bit_planes`].
#[target_feature(enable = "avx2")]
pub fn join(planes: &[&[u8]; 8], bytes: &mut [u8]) -> usize {
    let steps = bytes.as_chunks_mut::<{ 8 * VECTOR }>().0;
    for (step, bytes) in steps.iter_mut().enumerate() {
        let mut vectors = [_mm256_setzero_si256(); 8];
        for j in 0..8 {
            vectors[j] = load(planes[j], step);
        }
        let vectors = riffle(riffle(riffle(trade_bits(vectors))));
        for i in 0..4 {
            let [low, high] = trade_halves(vectors[2 * i], vectors[2 * i + 1]);
            store(bytes, i, low);
            store(bytes, i + 4, high);
        }
    }
    VECTOR * steps.len()
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8], number: usize) -> __m256i {
    // SAFETY: the slice is one vector long.
    unsafe { _mm256_loadu_si256(bytes[number * VECTOR..][..VECTOR].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn store(bytes: &mut [u8], number: usize, vector: __m256i) {
    // SAFETY: the slice is one vector long.
    unsafe { _mm256_storeu_si256(bytes[number * VECTOR..][..VECTOR].as_mut_ptr().cast(), vector) }
}

/// The low halves of two vectors, and their high halves.
#[inline]
#[target_feature(enable = "avx2")]
fn trade_halves(a: __m256i, b: __m256i) -> [__m256i; 2] {
    [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
}

/// Interleaves the bytes of the first four vectors with those of the last four, in each half apart.
#[inline]
#[target_feature(enable = "avx2")]
fn riffle(vectors: Eight) -> Eight {
    let mut riffled = vectors;
    for i in 0..4 {
        riffled[2 * i] = _mm256_unpacklo_epi8(vectors[i], vectors[i + 4]);
        riffled[2 * i + 1] = _mm256_unpackhi_epi8(vectors[i], vectors[i + 4]);
    }
    riffled
}

/// Transposes the square of bits that the vectors have at each byte.
#[inline]
#[target_feature(enable = "avx2")]
fn trade_bits(vectors: Eight) -> Eight {
    swap_corners::<1>(swap_corners::<2>(swap_corners::<4>(vectors, 0x0f), 0x33), 0x55)
}

#[inline]
#[target_feature(enable = "avx2")]
fn swap_corners<const SIDE: i32>(mut rows: Eight, corner: i8) -> Eight {
    let side = SIDE as usize;
    for pair in 0..4 {
        let i = pair / side * 2 * side + pair % side;
        let differing = _mm256_xor_si256(_mm256_srli_epi16::<SIDE>(rows[i]), rows[i + side]);
        let differing = _mm256_and_si256(differing, _mm256_set1_epi8(corner));
        rows[i] = _mm256_xor_si256(rows[i], _mm256_slli_epi16::<SIDE>(differing));
        rows[i + side] = _mm256_xor_si256(rows[i + side], differing);
    }
    rows
}

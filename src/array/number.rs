//! Converting between `bool`, the integers and the floats.
//!
//! A float type takes the nearest value, unless a finite one would become infinite. Any other type takes
//! only a value that it holds exactly. A number is first widened without loss to `i32`, `i64`, `u64`,
//! `f32` or `f64`, and is narrowed from there, which needs half the code of a loop for each pair.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;
use half::{bf16, f16};

use crate::error::{Result, error};
use crate::kernel::arch::vectorized;

/// The numbers that are widened at a time.
const BLOCK: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Float16,
    Bfloat16,
    Float32,
    Float64,
}

use Number::*;

/// In the order of the variants: each type's name, its size, and its least and greatest finite values.
const TYPES: [(Number, &str, usize, f64, f64); 13] = [
    (Bool, "bool", 1, 0.0, 1.0),
    (Int8, "int8", 1, i8::MIN as f64, i8::MAX as f64),
    (Int16, "int16", 2, i16::MIN as f64, i16::MAX as f64),
    (Int32, "int32", 4, i32::MIN as f64, i32::MAX as f64),
    (Int64, "int64", 8, i64::MIN as f64, i64::MAX as f64),
    (Uint8, "uint8", 1, 0.0, u8::MAX as f64),
    (Uint16, "uint16", 2, 0.0, u16::MAX as f64),
    (Uint32, "uint32", 4, 0.0, u32::MAX as f64),
    (Uint64, "uint64", 8, 0.0, u64::MAX as f64),
    (Float16, "float16", 2, f16::MIN.to_f64_const(), f16::MAX.to_f64_const()),
    (Bfloat16, "bfloat16", 2, bf16::MIN.to_f64_const(), bf16::MAX.to_f64_const()),
    (Float32, "float32", 4, f32::MIN as f64, f32::MAX as f64),
    (Float64, "float64", 8, f64::MIN, f64::MAX),
];

impl Number {
    pub fn named(name: &str) -> Option<Self> {
        TYPES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn size(self) -> usize {
        TYPES[self as usize].2
    }

    /// Whether no value of the other type is refused.
    pub fn takes_all_of(self, other: Self) -> bool {
        let is_float = |number| matches!(number, Float16 | Bfloat16 | Float32 | Float64);
        let ((.., least, greatest), (.., low, high)) =
            (TYPES[self as usize], TYPES[other as usize]);
        least <= low && high <= greatest && (is_float(self) || !is_float(other))
    }

    /// Both slices hold as many numbers, in the machine's byte order and at any alignment.
    pub fn convert(self, numbers: &[u8], to: Self, out: &mut [u8]) -> Result<()> {
        match self {
            // Any stored byte but 0 is true.
            Bool => convert(numbers, |byte: u8| i32::from(byte != 0), to, out),
            Int8 => convert::<i8, _>(numbers, i32::from, to, out),
            Int16 => convert::<i16, _>(numbers, i32::from, to, out),
            Int32 => convert::<i32, _>(numbers, i32::from, to, out),
            Int64 => convert::<i64, _>(numbers, i64::from, to, out),
            Uint8 => convert::<u8, _>(numbers, i32::from, to, out),
            Uint16 => convert::<u16, _>(numbers, i32::from, to, out),
            Uint32 => convert::<u32, _>(numbers, i64::from, to, out),
            Uint64 => convert::<u64, _>(numbers, u64::from, to, out),
            Float16 => convert(numbers, f16::to_f32, to, out),
            Bfloat16 => convert(numbers, bf16::to_f32, to, out),
            Float32 => convert::<f32, _>(numbers, f32::from, to, out),
            Float64 => convert::<f64, _>(numbers, f64::from, to, out),
        }
    }
}

#[inline(never)]
fn convert<T: Pod, W: Wide>(
    numbers: &[u8],
    widen: impl Fn(T) -> W,
    to: Number,
    out: &mut [u8],
) -> Result<()> {
    let mut wide = [W::zeroed(); BLOCK];
    for (numbers, out) in
        numbers.chunks(BLOCK * size_of::<T>()).zip(out.chunks_mut(BLOCK * to.size()))
    {
        let numbers = numbers.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned);
        let wide = &mut wide[..numbers.len()];
        wide.iter_mut().zip(numbers).for_each(|(wide, number)| *wide = widen(number));
        if let Some(value) = W::narrow(wide, to, out) {
            let name = TYPES[to as usize].1;
            return Err(error!(Overflow, "the value {value:?} does not fit {name}"));
        }
    }
    Ok(())
}

trait Wide: Pod + Debug + Send {
    /// Gives the first value that does not fit.
    fn narrow(wide: &[Self], to: Number, out: &mut [u8]) -> Option<Self>;
}

/// `cast` gives a value of the new type, and whether it may stand for the original.
#[inline(always)]
fn narrow<W: Copy, T: Pod>(wide: &[W], out: &mut [u8], cast: impl Fn(W) -> (T, bool)) -> Option<W> {
    // A loop without an exit can be vectorised, and the culprit is looked for afterwards.
    let all_fit = vectorized(
        #[inline(always)]
        || {
            let mut all_fit = true;
            for (&value, out) in wide.iter().zip(out.chunks_exact_mut(size_of::<T>())) {
                let (new, fits) = cast(value);
                out.copy_from_slice(bytemuck::bytes_of(&new));
                all_fit &= fits;
            }
            all_fit
        },
    );
    if all_fit { None } else { wide.iter().copied().find(|&value| !cast(value).1) }
}

/// Rounds to an `f32` whose last bit is set if it is not exact. Rounding that to a narrower type gives
/// the nearest value, where rounding to the nearest twice can be wrong.
#[inline(always)]
fn round_to_odd(nearest: f32, original_is: Option<Ordering>) -> f32 {
    match original_is.filter(|_| nearest.to_bits() & 1 == 0) {
        Some(Ordering::Less) => nearest.next_down(),
        Some(Ordering::Greater) => nearest.next_up(),
        _ => nearest,
    }
}

/// `$exact` is a type that holds both the wide type and what that rounds to in an `f32`.
macro_rules! wide {
    ($wide:ty, $exact:ty, $to_integer:ident, $is_finite:expr) => {
        #[allow(clippy::unnecessary_cast)]
        impl Wide for $wide {
            fn narrow(wide: &[Self], to: Number, out: &mut [u8]) -> Option<Self> {
                let is_finite = $is_finite;
                let odd = |v: Self| {
                    round_to_odd(v as f32, (v as $exact).partial_cmp(&(v as f32 as $exact)))
                };
                match to {
                    Bool => narrow(wide, out, |v| (v as u8, v == 0 as Self || v == 1 as Self)),
                    Int8 => narrow(wide, out, $to_integer!(i8)),
                    Int16 => narrow(wide, out, $to_integer!(i16)),
                    Int32 => narrow(wide, out, $to_integer!(i32)),
                    Int64 => narrow(wide, out, $to_integer!(i64)),
                    Uint8 => narrow(wide, out, $to_integer!(u8)),
                    Uint16 => narrow(wide, out, $to_integer!(u16)),
                    Uint32 => narrow(wide, out, $to_integer!(u32)),
                    Uint64 => narrow(wide, out, $to_integer!(u64)),
                    Float16 => narrow(wide, out, |v| {
                        let new = f16::from_f32(odd(v));
                        (new, new.is_finite() || !is_finite(v))
                    }),
                    Bfloat16 => narrow(wide, out, |v| {
                        let new = bf16::from_f32(odd(v));
                        (new, new.is_finite() || !is_finite(v))
                    }),
                    Float32 => {
                        narrow(wide, out, |v| (v as f32, (v as f32).is_finite() | !is_finite(v)))
                    }
                    Float64 => narrow(wide, out, |v| (v as f64, true)),
                }
            }
        }
    };
}

macro_rules! from_integer {
    ($to:ty) => {
        |v: Self| (v as $to, (<$to>::MIN as i128..=<$to>::MAX as i128).contains(&(v as i128)))
    };
}

// A cast saturates, and the greatest integer may round up to the float that did not fit.
macro_rules! from_float {
    ($to:ty) => {
        |v: Self| (v as $to, (v as $to as Self == v) & (v < <$to>::MAX as Self + 1.0))
    };
}

wide!(i32, i64, from_integer, |_: i32| true);
wide!(i64, i128, from_integer, |_: i64| true);
wide!(u64, i128, from_integer, |_: u64| true);
wide!(f32, f32, from_float, f32::is_finite);
wide!(f64, f64, from_float, f64::is_finite);

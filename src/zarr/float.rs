//! Floating-point formats, and the nearest value in each to a decimal number.
//!
//! Rounding a decimal to `f64` and that to a narrow format is wrong where the first step lands on
//! a tie of the second. So a narrow value is searched for, and a tie is settled from the digits.

use std::cmp::Ordering;

use half::{bf16, f16};

use crate::json::Decimal;

#[derive(Clone, Copy)]
pub(crate) enum Float {
    Narrow(Narrow),
    Single,
    Double,
    /// C's `long double`, whose format is the writer's machine's.
    Long,
}

/// A format of at most 16 bits. Its magnitudes rise with their bits, from 0 to `largest`.
#[derive(Clone, Copy)]
pub(crate) struct Narrow {
    value: fn(u16) -> f64,
    largest: u16,
    /// The sign bit, or 0 if there is none.
    sign: u16,
    nan: u16,
    has_infinity: bool,
}

fn byte_value<const MANTISSA: i32, const BIAS: i32>(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits) >> MANTISSA, bits & ((1 << MANTISSA) - 1));
    let is_subnormal = exponent == 0 && MANTISSA > 0;
    let (exponent, whole) = if is_subnormal { (1, 0) } else { (exponent, 1 << MANTISSA) };
    let scale = f64::from_bits(((1023 + exponent - BIAS - MANTISSA) as u64) << 52);
    f64::from(whole + fraction) * scale
}

impl Float {
    /// The format of a v3 name, and its size.
    pub fn named(name: &str) -> Option<(Self, u64)> {
        let narrow = |value: fn(u16) -> f64, largest, sign, nan, has_infinity| {
            (
                Self::Narrow(Narrow { value, largest, sign, nan, has_infinity }),
                1 + u64::from(sign > 0xff),
            )
        };
        Some(match name {
            "float64" => (Self::Double, 8),
            "float32" => (Self::Single, 4),
            "float16" => narrow(|bits| f16::from_bits(bits).into(), 0x7bff, 0x8000, 0x7e00, true),
            "bfloat16" => narrow(|bits| bf16::from_bits(bits).into(), 0x7f7f, 0x8000, 0x7fc0, true),
            "float8_e3m4" => narrow(byte_value::<4, 3>, 0x6f, 0x80, 0x78, true),
            "float8_e4m3" => narrow(byte_value::<3, 7>, 0x77, 0x80, 0x7c, true),
            "float8_e5m2" => narrow(byte_value::<2, 15>, 0x7b, 0x80, 0x7e, true),
            "float8_e4m3fn" => narrow(byte_value::<3, 7>, 0x7e, 0x80, 0x7f, false),
            "float8_e4m3fnuz" => narrow(byte_value::<3, 8>, 0x7f, 0x80, 0x80, false),
            "float8_e4m3b11fnuz" => narrow(byte_value::<3, 11>, 0x7f, 0x80, 0x80, false),
            "float8_e5m2fnuz" => narrow(byte_value::<2, 16>, 0x7f, 0x80, 0x80, false),
            "float8_e8m0fnu" => narrow(byte_value::<0, 127>, 0xfe, 0, 0xff, false),
            _ => return None,
        })
    }

    /// The bits for a decimal number, `NaN` or an infinity, if the format can hold it. A number
    /// that is too large is infinite.
    pub fn bits(self, text: &str) -> Option<u64> {
        let (value, decimal) = (text.parse::<f64>().ok()?, Decimal::parse(text));
        if value.is_finite() && decimal.is_none() {
            return None;
        }
        match self {
            Self::Double if value.is_nan() => Some(0x7ff8 << 48),
            Self::Double => Some(value.to_bits()),
            Self::Single if value.is_nan() => Some(0x7fc0 << 16),
            Self::Single => Some(text.parse::<f32>().ok()?.to_bits().into()),
            Self::Narrow(format) if value.is_nan() => Some(format.nan.into()),
            Self::Narrow(format) => format.bits(value, decimal).map(u64::from),
            Self::Long => (decimal?.integer() == Some(0) && !decimal?.is_negative).then_some(0),
        }
    }
}

impl Narrow {
    /// `value` is the nearest `f64` to `decimal`, or else is infinite.
    fn bits(self, value: f64, decimal: Option<Decimal>) -> Option<u16> {
        let magnitude = decimal
            .and_then(|decimal| self.nearest(value.abs(), decimal))
            .or(self.has_infinity.then_some(self.largest + 1))?;
        match self.sign {
            0 => (value > 0.0).then_some(magnitude),
            // Such a format has NaN in the place of minus zero.
            sign if value.is_sign_positive() || magnitude | sign == self.nan => Some(magnitude),
            sign => Some(magnitude | sign),
        }
    }

    /// Ties go to even bits, and what would round past the largest magnitude has none.
    fn nearest(self, magnitude: f64, decimal: Decimal) -> Option<u16> {
        let rounds_above = |bits: u16| {
            let (this, next) = ((self.value)(bits), (self.value)(bits + 1));
            let step = if next.is_finite() { next - this } else { this - (self.value)(bits - 1) };
            let middle = this + step / 2.0;
            let order = magnitude.total_cmp(&middle).then_with(|| {
                let digits = format!("{middle:.150e}");
                decimal.compare_magnitude(Decimal::parse(&digits).expect("it is finite"))
            });
            order == Ordering::Greater || order == Ordering::Equal && bits % 2 == 1
        };
        let (mut low, mut high) = (0, self.largest + 1);
        while low < high {
            let bits = low.midpoint(high);
            if rounds_above(bits) { low = bits + 1 } else { high = bits }
        }
        (low <= self.largest).then_some(low)
    }
}

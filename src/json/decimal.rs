//! Numbers exactly as they are written, since parsing one as a float can round it.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub struct Decimal<'a> {
    pub is_negative: bool,
    /// From the first digit that is not 0 to the last, and perhaps a point among them.
    digits: &'a str,
    /// The magnitude is `0.digits` times ten to this power.
    exponent: i128,
}

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let magnitude = text.strip_prefix('-').unwrap_or(text);
        let (digits, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        let power = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if ![whole, fraction, power].into_iter().all(is_number) {
            return None;
        }
        let sign = if exponent.starts_with('-') { -1 } else { 1 };
        let exponent = sign * i128::from(power.parse().unwrap_or(u64::MAX));
        let first = digits.len() - digits.trim_start_matches(['0', '.']).len();
        let shift = whole.len() as i128 - first as i128 + i128::from(first > whole.len());
        let digits = digits.trim_matches(['0', '.']);
        let exponent = if digits.is_empty() { i128::MIN } else { exponent + shift };
        Some(Self { is_negative: text.starts_with('-'), digits, exponent })
    }

    fn digits(self) -> impl Iterator<Item = u8> {
        self.digits.bytes().filter(|&byte| byte != b'.').map(|byte| byte - b'0')
    }

    /// The value, if it is whole and has at most 38 digits.
    pub fn integer(self) -> Option<i128> {
        if self.digits.is_empty() {
            return Some(0);
        }
        let zeros = u32::try_from(self.exponent - self.digits().count() as i128).ok()?;
        (self.exponent <= 38).then(|| {
            let digits = self.digits().fold(0, |value, digit| 10 * value + i128::from(digit));
            digits * 10i128.pow(zeros) * if self.is_negative { -1 } else { 1 }
        })
    }

    pub fn compare_magnitude(self, other: Decimal) -> Ordering {
        self.exponent.cmp(&other.exponent).then_with(|| self.digits().cmp(other.digits()))
    }
}

//! Division by a fixed divisor as a multiply and a shift.
//!
//! With `s = ceil(log2 d)` and `m = ceil(2^(n + s) / d)`, `x / d` is `(x * m) >> (n + s)` for every
//! `x < 2^n`, and `m` fits `n + 1` bits. Coordinates are never negative here, so `n` is 63 or 31.

/// Dividends below this can use [`Divisor::divide_small`].
pub const SMALL: i64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Divisor {
    divisor: i64,
    multiplier: u64,
    shift: u32,
}

impl Divisor {
    /// `divisor` is positive.
    pub fn new(divisor: i64) -> Self {
        let shift = bits_below(divisor);
        let multiplier = (1u128 << (63 + shift)).div_ceil(divisor as u128) as u64;
        Self { divisor, multiplier, shift }
    }

    #[inline(always)]
    pub fn get(self) -> i64 {
        self.divisor
    }

    /// The quotient and remainder of a dividend that is not negative.
    #[inline(always)]
    pub fn divide(self, dividend: i64) -> (i64, i64) {
        let product = u128::from((dividend as u64) << 1) * u128::from(self.multiplier);
        let quotient = ((product >> 64) as u64 >> self.shift) as i64;
        (quotient, dividend - quotient * self.divisor)
    }

    /// The same below [`SMALL`], divisor included, with the 32-bit multiplies that vectors have.
    #[inline(always)]
    pub fn divide_small(self, dividend: i64) -> (i64, i64) {
        let multiplier = self.multiplier.div_ceil(1 << 32) as u32;
        let quotient = (u64::from(dividend as u32) * u64::from(multiplier)) >> (31 + self.shift);
        let multiple = u64::from(quotient as u32) * u64::from(self.divisor as u32);
        (quotient as i64, dividend - multiple as i64)
    }

    /// [`Self::divide_small`] for a loop that has only 32-bit values, and so twice as many in a vector.
    #[inline(always)]
    pub fn divide_narrow(self, dividend: u32) -> (u32, u32) {
        let multiplier = self.multiplier.div_ceil(1 << 32) as u32;
        let high = ((u64::from(dividend << 1) * u64::from(multiplier)) >> 32) as u32;
        let quotient = high >> self.shift;
        (quotient, dividend - quotient * self.divisor as u32)
    }
}

/// Turns a cell's number in C order into its position on one axis.
#[derive(Clone, Copy, Debug)]
pub struct Unravel {
    faster: Divisor,
    extent: Divisor,
}

impl Unravel {
    /// `shape` has cells, and their number fits `i64`.
    #[inline]
    pub fn new(shape: &[i64], axis: usize) -> Self {
        let faster = Divisor::new(shape[axis + 1..].iter().product());
        Self { faster, extent: Divisor::new(shape[axis]) }
    }

    #[inline(always)]
    pub fn of(self, cell: i64) -> i64 {
        self.extent.divide(self.faster.divide(cell).0).1
    }
}

/// The bits needed for the values `0 .. count`.
#[inline]
pub fn bits_below(count: i64) -> u32 {
    64 - (count.max(1) - 1).leading_zeros()
}

/// `ceil(dividend / divisor)` for a dividend that is not negative and a positive divisor.
#[inline]
pub fn divide_up(dividend: i64, divisor: i64) -> i64 {
    let (dividend, divisor) = (dividend as u64, divisor as u64);
    if divisor.is_power_of_two() {
        return ((dividend + (divisor - 1)) >> divisor.trailing_zeros()) as i64;
    }
    dividend.div_ceil(divisor) as i64
}

/// Takes the lowest digit off a number. It divides only where it must, since a radix is often 1.
#[inline(always)]
pub fn take_digit(number: &mut i64, radix: i64) -> i64 {
    if *number < radix {
        return std::mem::take(number);
    }
    let rest = if radix == 1 { *number } else { (*number as u64 / radix as u64) as i64 };
    std::mem::replace(number, rest) - rest * radix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_divide_instruction() {
        let mut rng = fastrand::Rng::with_seed(1);
        let powers = (0..63).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        let random = (0..2000).map(|i| rng.i64(1..) >> (i % 62)).collect::<Vec<_>>();
        for d in powers.chain(random).chain([i64::MAX]).filter(|&d| d > 0) {
            let divisor = Divisor::new(d);
            for top in [i64::MAX, SMALL - 1, rng.i64(0..), rng.i64(0..SMALL)] {
                for x in [0, top, top / d * d, (top / d * d - 1).max(0)] {
                    assert_eq!(divisor.divide(x), (x / d, x % d));
                    if x < SMALL && d < SMALL {
                        assert_eq!(divisor.divide_small(x), (x / d, x % d));
                        assert_eq!(
                            divisor.divide_narrow(x as u32),
                            ((x / d) as u32, (x % d) as u32)
                        );
                    }
                }
            }
        }
    }
}

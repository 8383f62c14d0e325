//! Copying the values of an index array.

use super::IndexArray;
use super::array::{FEW, Values};
use crate::check;
use crate::error::Result;
use crate::kernel::Dims;
use crate::kernel::arch::vectorized;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;

/// So many narrow values are past the nearer caches.
const LONG: usize = 1 << 17;

/// Checks and narrows values in the one pass that copies them.
pub(crate) struct ArrayBuilder {
    bounds: (i64, i64),
    store: Store,
    /// Whether narrow values have ascended so far. It is cheapest to see while they are in the cache.
    ascends: bool,
}

enum Store {
    Few { values: [u32; FEW], length: usize },
    Narrow(LongVec<u32>),
    Short(LongVec<u16>),
    Wide(LongVec<i64>),
}

impl ArrayBuilder {
    /// Room for as many values as `shape` has cells, all within `bounds`, both inclusive.
    #[inline(always)]
    pub fn new(shape: &[i64], bounds: (i64, i64)) -> Result<Self> {
        let (length, (low, high)) = (check::entries(shape)?, bounds);
        let store = match low <= high && high.abs_diff(low) <= u32::MAX.into() {
            true if length <= FEW => Store::Few { values: [0; FEW], length: 0 },
            true if length >= LONG && high.abs_diff(low) <= u16::MAX.into() => {
                Store::Short(LongVec::with_capacity(length)?)
            }
            true => Store::Narrow(LongVec::with_capacity(length)?),
            false => Store::Wide(LongVec::with_capacity(length)?),
        };
        Ok(Self { bounds, store, ascends: true })
    }

    /// Adds values, with `wrap` added to the negative ones. Says whether all were within the bounds.
    #[inline(always)]
    pub fn push(&mut self, values: &[i64], wrap: i64) -> bool {
        let (low, high) = self.bounds;
        let wrapped = move |value: i64| value + (value >> 63 & wrap);
        let narrowed = move |value: i64, signs: &mut i64| {
            let distance = wrapped(value).wrapping_sub(low);
            *signs |= distance | (high - low).wrapping_sub(distance);
            distance as u32
        };
        match &mut self.store {
            Store::Few { values: few, length } => {
                let mut signs = 0;
                for (out, &value) in few[*length..].iter_mut().zip(values) {
                    *out = narrowed(value, &mut signs);
                }
                *length += values.len();
                signs >= 0
            }
            Store::Narrow(narrow) => {
                let last = narrow.len().saturating_sub(1);
                let are_valid = append_checked(narrow, values, narrowed);
                self.ascends = self.ascends && ascend(&narrow[last..]);
                are_valid
            }
            Store::Short(short) => {
                append_checked(short, values, move |value, signs| narrowed(value, signs) as u16)
            }
            Store::Wide(wide) => append_checked(wide, values, move |value, signs| {
                let value = wrapped(value);
                *signs |= -i64::from((value < low) | (value > high));
                value
            }),
        }
    }

    /// Takes all the values at once if they are kept just so and are within the bounds, and says
    /// whether it did.
    #[inline]
    pub fn take_shorts(&mut self, values: &[u16]) -> bool {
        let (Store::Short(short), (0, high)) = (&mut self.store, self.bounds) else { return false };
        let mut highest = 0;
        for block in values.chunks(4096) {
            highest = vectorized(
                #[inline(always)]
                || block.iter().fold(highest, |highest, &value| highest.max(value)),
            );
            write::append(short, block.iter().copied());
        }
        let are_valid = i64::from(highest) <= high;
        short.truncate(if are_valid { values.len() } else { 0 });
        are_valid
    }

    /// The array, whose `shape` has as many cells as values were added.
    #[inline(always)]
    pub fn finish(self, shape: Dims<i64>) -> IndexArray {
        let values = match self.store {
            Store::Few { values, .. } => Values::Few(values),
            Store::Narrow(values) => Values::Narrow { values: values.into(), ascend: self.ascends },
            Store::Short(values) => Values::Short(values.into()),
            Store::Wide(values) => Values::Wide(values.into()),
        };
        IndexArray::of(shape, self.bounds, values)
    }
}

/// `convert` sets a sign bit for a value that is out of bounds. Says whether none was.
#[inline(always)]
fn append_checked<T: Copy>(
    out: &mut LongVec<T>,
    values: &[i64],
    convert: impl Fn(i64, &mut i64) -> T,
) -> bool {
    vectorized(
        #[inline(always)]
        move || {
            let mut signs = 0;
            let all = &mut signs;
            write::append(out, values.iter().map(move |&value| convert(value, all)));
            signs >= 0
        },
    )
}

fn ascend(values: &[u32]) -> bool {
    let pairs = values.iter().zip(values.get(1..).unwrap_or_default());
    // The first few settle a random list.
    pairs.clone().take(4).all(|(before, value)| before <= value)
        && vectorized(
            #[inline(always)]
            || pairs.fold(true, |all, (before, value)| all & (before <= value)),
        )
}

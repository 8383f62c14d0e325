//! `delta` stores the first item, and then the difference of each from the one before.

use std::mem::replace;

use super::{Number, count};
use crate::codec::items::Items;
use crate::codec::options::Options;
use crate::codec::stage::{Contexts, Decoded, Stage, at_least, room};
use crate::error::{Result, error};

struct Delta {
    decoded: Number,
    encoded: Number,
}

pub(in crate::codec) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let decoded = Number::option(options, "dtype", None)?;
    let encoded = Number::option(options, "astype", Some(decoded))?;
    if decoded.is_bool() {
        return Err(error!(Unsupported, "dtype: the type bool is not supported"));
    }
    *items = encoded.into();
    Ok(Box::new(Delta { decoded, encoded }))
}

impl Stage for Delta {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        let (from, to) = (self.encoded, self.decoded);
        let out = room(out, count(encoded, from.size())?.saturating_mul(to.size()))?;
        // Adding to a negative zero changes no value, not even the sign of a zero.
        let (mut integer_sum, mut float_sum) = (0u64, -0.0);
        from.map(encoded, to, out, &mut |values| {
            from.cast(values, to);
            for value in values {
                if to.is_float() {
                    float_sum = to.rounded(float_sum + to.to_float(*value));
                    *value = to.to_bits(float_sum);
                } else {
                    integer_sum = integer_sum.wrapping_add(*value);
                    *value = integer_sum;
                }
            }
        });
        Ok(out.len())
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let (from, to) = (self.decoded, self.encoded);
        let out = at_least(out, count(decoded, from.size())?.saturating_mul(to.size()))?;
        let mut last = 0;
        from.map(decoded, to, out, &mut |values| {
            for value in values.iter_mut() {
                let before = replace(&mut last, *value);
                *value = match from.is_float() {
                    true => from.to_bits(from.to_float(*value) - from.to_float(before)),
                    false => from.wrapped(value.wrapping_sub(before)),
                };
            }
            from.cast(values, to);
        });
        Ok(())
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some((decoded_size / self.decoded.size()).saturating_mul(self.encoded.size()))
    }
}

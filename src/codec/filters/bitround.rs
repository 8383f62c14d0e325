//! `bitround` rounds floats to fewer bits of mantissa, with ties going to even.

use super::{Number, count};
use crate::codec::items::Items;
use crate::codec::options::{Options, integer};
use crate::codec::stage::{Contexts, Decoded, Stage, append, at_least, copy};
use crate::error::{Result, error};

/// The type, and the number of bits to clear. Without them nothing changes.
struct BitRound(Option<(Number, i32)>);

pub(in crate::codec) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let (kept, float) = (options.member("keepbits")?, items.number.filter(|n| n.is_float()));
    let mantissa = match items.size {
        2 => 10,
        4 => 23,
        _ => 52,
    };
    let kept = options.for_encoding(kept.required().and_then(|kept| integer(kept, 0..=mantissa)));
    options.set(kept);
    if float.is_none() {
        options.refuse_encoding(error!(Parse, "it only takes float16, float32 and float64"));
    }
    let dropped = kept.map(|kept| mantissa - kept).filter(|&dropped| dropped > 0);
    Ok(Box::new(BitRound(float.zip(dropped))))
}

impl Stage for BitRound {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        copy(encoded, out)
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let Some((float, dropped)) = self.0 else { return append(out, decoded) };
        count(decoded, float.size())?;
        let (magnitude, infinity) = (!float.to_bits(-0.0), float.to_bits(f64::INFINITY));
        float.map(decoded, float, at_least(out, decoded.len())?, &mut |values| {
            // Rounding could make a NaN infinite, or zero.
            for value in values.iter_mut().filter(|value| **value & magnitude <= infinity) {
                let half = (1 << (dropped - 1)) - 1 + (*value >> dropped & 1);
                *value = (*value + half) >> dropped << dropped;
            }
        });
        Ok(())
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some(decoded_size)
    }

    fn decodes_as_is(&self) -> bool {
        true
    }
}

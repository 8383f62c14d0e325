//! The filters that change each item by itself: `astype`, `quantize` and `fixedscaleoffset`.

use super::{Number, count};
use crate::codec::items::Items;
use crate::codec::options::{Dialect, Options, integer};
use crate::codec::stage::{Contexts, Decoded, Stage, at_least, room};
use crate::error::{Result, error};
use crate::json::Json;

struct Convert {
    decoded: Number,
    encoded: Number,
    change: Change,
}

#[derive(Clone, Copy)]
enum Change {
    None,
    /// Rounding to a multiple of `1 / scale`.
    Quantize {
        scale: f64,
    },
    Scale {
        scale: f64,
        offset: f64,
    },
}

pub(in crate::codec) fn astype(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let encoded = Number::option(options, "encode_dtype", None)?;
    let decoded = decoded_type(options, "decode_dtype", items)?;
    Ok(made(Convert { decoded, encoded, change: Change::None }, items))
}

pub(in crate::codec) fn quantize(
    options: &mut Options,
    items: &mut Items,
) -> Result<Box<dyn Stage>> {
    let digits = options.member("digits")?.required().and_then(|json| integer(json, -300..=300));
    let digits = options.for_encoding(digits);
    options.set(digits);
    // This is the least power of two that keeps so many decimal digits.
    let bits = (f64::from(digits.unwrap_or(0)) * std::f64::consts::LOG2_10).ceil();
    let decoded = decoded_type(options, "dtype", items)?;
    let encoded = Number::option(options, "astype", Some(decoded))?;
    if !(decoded.is_float() && encoded.is_float()) {
        return Err(error!(Parse, "its types must be floats"));
    }
    Ok(made(Convert { decoded, encoded, change: Change::Quantize { scale: bits.exp2() } }, items))
}

pub(in crate::codec) fn fixed_scale_offset(
    options: &mut Options,
    items: &mut Items,
) -> Result<Box<dyn Stage>> {
    let finite = |json: Json| {
        let value = json.text().parse().ok().filter(|value: &f64| value.is_finite());
        value.ok_or_else(|| json.expected("a number"))
    };
    let scale = finite(options.member("scale")?.required()?)?;
    let offset = finite(options.member("offset")?.required()?)?;
    if scale == 0.0 {
        return Err(error!(Parse, "its scale is 0"));
    }
    let decoded = decoded_type(options, "dtype", items)?;
    let encoded = Number::option(options, "astype", Some(decoded))?;
    Ok(made(Convert { decoded, encoded, change: Change::Scale { scale, offset } }, items))
}

/// In v3 it may be left out, and is then that of the items.
fn decoded_type(options: &mut Options, name: &'static str, items: &Items) -> Result<Number> {
    Number::option(options, name, items.number.filter(|_| options.dialect != Dialect::V2))
}

fn made(convert: Convert, items: &mut Items) -> Box<dyn Stage> {
    *items = convert.encoded.into();
    Box::new(convert)
}

impl Stage for Convert {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        let (from, to) = (self.encoded, self.decoded);
        let out = room(out, count(encoded, from.size())?.saturating_mul(to.size()))?;
        from.map(encoded, to, out, &mut |values| match self.change {
            Change::None | Change::Quantize { .. } => from.cast(values, to),
            Change::Scale { scale, offset } => {
                let (scale, offset) = (from.rounded(scale), from.rounded(offset));
                for value in values {
                    let unscaled = from.rounded(from.to_float(*value) / scale);
                    *value = to.to_bits(from.rounded(unscaled + offset));
                }
            }
        });
        Ok(out.len())
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let (from, to) = (self.decoded, self.encoded);
        let out = at_least(out, count(decoded, from.size())?.saturating_mul(to.size()))?;
        from.map(decoded, to, out, &mut |values| match self.change {
            Change::None => from.cast(values, to),
            Change::Quantize { scale } => {
                for value in values {
                    // A value that is too large to scale has no digits to lose.
                    let exact = from.to_float(*value);
                    let rounded = (exact * scale).round_ties_even() / scale;
                    *value =
                        to.to_bits(from.rounded(if rounded.is_finite() { rounded } else { exact }));
                }
            }
            Change::Scale { scale, offset } => {
                let (scale, offset) = (from.rounded(scale), from.rounded(offset));
                for value in values {
                    let shifted = from.rounded(from.to_float(*value) - offset);
                    *value = to.to_bits(from.rounded(shifted * scale).round_ties_even());
                }
            }
        });
        Ok(())
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some((decoded_size / self.decoded.size()).saturating_mul(self.encoded.size()))
    }

    fn decodes_as_is(&self) -> bool {
        self.decoded == self.encoded && !matches!(self.change, Change::Scale { .. })
    }
}

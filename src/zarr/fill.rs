//! Fill values: from JSON to the exact bytes of one item.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::data_type::{DataType, Kind};
use super::float::Float;
use crate::error::{Result, error};
use crate::json::{Decimal, Json};
use crate::kernel::memory;

/// The item in this byte order, or `None` if it is all zeros.
pub(super) fn read(json: Json, data_type: &DataType, is_big: bool) -> Result<Option<Vec<u8>>> {
    if is_zeros(json, data_type) {
        return Ok(None);
    }
    let mut item = memory::filled(data_type.size, 0)?;
    Writer { is_big }.item(json, data_type, &mut item)?;
    Ok(item.iter().any(|&byte| byte != 0).then_some(item))
}

/// Writers give `null` for any type, and `0` or `""` for those that are not numbers. A null time is
/// NaT, as in NumPy.
fn is_zeros(json: Json, data_type: &DataType) -> bool {
    match data_type.kind {
        Kind::Time => false,
        Kind::Utf32 | Kind::Text | Kind::Raw | Kind::Record(_) => {
            matches!(json.text(), "null" | "0" | "0.0" | "\"\"")
        }
        _ => json.text() == "null",
    }
}

/// A number's text, whether it is bare, in quotes or a boolean.
fn number_text(json: Json<'_>) -> Result<Cow<'_, str>> {
    match json.text() {
        "false" => Ok("0".into()),
        "true" => Ok("1".into()),
        _ if json.is_string() => json.string(),
        text => Ok(text.into()),
    }
}

/// Whether this is the least int64, which is also NaT, as a writer prints it by way of a double:
/// with 15, 16 or 17 digits. The last is an int64 of its own unless it has an exponent.
fn is_rounded_least_int64(text: &str) -> bool {
    match Decimal::parse(text).and_then(Decimal::integer) {
        Some(-9_223_372_036_854_780_000 | -9_223_372_036_854_776_000) => true,
        Some(-9_223_372_036_854_775_800) => text.contains(['e', 'E']),
        _ => false,
    }
}

/// Writes values over zeros.
#[derive(Clone, Copy)]
struct Writer {
    is_big: bool,
}

impl Writer {
    fn item(self, json: Json, data_type: &DataType, out: &mut [u8]) -> Result<()> {
        let half = || 1i128 << (8 * data_type.size - 1);
        match &data_type.kind {
            _ if is_zeros(json, data_type) => {}
            Kind::Bool => self.integer(json, 0, 1, out)?,
            Kind::Time if json.text() == "null" || number_text(json)? == "NaT" => {
                self.number(i64::MIN as u64, out)
            }
            Kind::Signed | Kind::Time
                if data_type.size == 8 && is_rounded_least_int64(&number_text(json)?) =>
            {
                self.number(i64::MIN as u64, out)
            }
            Kind::Signed | Kind::Time => self.integer(json, -half(), half() - 1, out)?,
            Kind::Unsigned => self.integer(json, 0, 2 * half() - 1, out)?,
            Kind::Float(float) => self.float(json, *float, out)?,
            Kind::Complex(float) => {
                let (real, imaginary) = out.split_at_mut(data_type.size / 2);
                if !json.is_array() {
                    return self.float(json, *float, real);
                }
                let parts = json.tuple::<2>("a real and an imaginary part")?;
                self.float(parts[0], *float, real)?;
                self.float(parts[1], *float, imaginary)?;
            }
            Kind::Utf32 => {
                let mut places = out.chunks_exact_mut(4);
                let too_long =
                    || json.expected(&format!("at most {} characters", data_type.size / 4));
                for character in json.string()?.chars() {
                    self.number(character.into(), places.next().ok_or_else(too_long)?);
                }
            }
            Kind::Record(fields) if json.is_object() => self.record(json, fields, out)?,
            Kind::Text | Kind::Raw | Kind::Record(_) => {
                let size = data_type.size;
                match self.bytes(json, out)? {
                    Some(length) if length == size || matches!(data_type.kind, Kind::Text) => {}
                    _ => return Err(json.expected(&format!("{size} bytes, in base64 or a list"))),
                }
            }
        }
        Ok(())
    }

    /// The low bytes of `bits`, as many as `out` has.
    fn number(self, bits: u64, out: &mut [u8]) {
        out.iter_mut().zip(bits.to_le_bytes()).for_each(|(out, byte)| *out = byte);
        if self.is_big {
            out.reverse();
        }
    }

    fn integer(self, json: Json, lowest: i128, highest: i128, out: &mut [u8]) -> Result<()> {
        let value = Decimal::parse(&number_text(json)?).and_then(Decimal::integer);
        let value = value.filter(|value| (lowest..=highest).contains(value));
        let unfit = || json.expected(&format!("an integer from {lowest} to {highest}"));
        self.number(value.ok_or_else(unfit)? as u64, out);
        Ok(())
    }

    fn float(self, json: Json, float: Float, out: &mut [u8]) -> Result<()> {
        let (text, digits) = (number_text(json)?, 2 * out.len());
        let is_pattern =
            |hex: &str| hex.len() == digits && hex.bytes().all(|b| b.is_ascii_hexdigit());
        let bits = match text.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok().filter(|_| is_pattern(hex)),
            None => float.bits(&text),
        };
        let unfit = || match float {
            Float::Long => {
                error!(Unsupported, "the fill_value {json} of a long double is not supported")
            }
            _ => json.expected(&format!("a number that the type can hold, or {digits} hex digits")),
        };
        self.number(bits.ok_or_else(unfit)?, out);
        Ok(())
    }

    /// The number of bytes written, if they are well formed and fit.
    fn bytes(self, json: Json, out: &mut [u8]) -> Result<Option<usize>> {
        if !json.is_array() {
            return Ok(STANDARD_PAD_INDIFFERENT.decode_slice(&*json.string()?, out).ok());
        }
        let mut length = 0;
        json.for_each(|byte| {
            length += 1;
            out.get_mut(length - 1..length).map_or(Ok(()), |out| self.integer(byte, 0, 255, out))
        })?;
        Ok((length <= out.len()).then_some(length))
    }

    fn record(self, json: Json, fields: &[(Cow<str>, DataType)], mut out: &mut [u8]) -> Result<()> {
        let mut values = Vec::new();
        for (name, value) in json.entries()? {
            memory::push(&mut values, (name.string()?, value))?;
        }
        values.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        // Each value is then read once, so the work follows the document's size.
        let mut is_used = memory::filled(values.len(), false)?;
        for (name, data_type) in fields {
            let found = values.binary_search_by(|value| value.0.cmp(name)).ok();
            let found = found.filter(|&found| !std::mem::replace(&mut is_used[found], true));
            let missing = || {
                json.expected(&format!("a value for each field \"{}\"", crate::text::excerpt(name)))
            };
            let field = out.split_off_mut(..data_type.size).expect("the size is the fields' sum");
            self.item(values[found.ok_or_else(missing)?].1, data_type, field)?;
        }
        Ok(())
    }
}

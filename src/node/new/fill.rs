//! A new array's fill value, in the one spelling that every reader takes. Whether it fits its type is
//! left to the layout.

use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};

use super::data_type::{Family, ItemType};
use super::own_text;
use crate::error::Result;
use crate::json::{Decimal, Json};
use crate::kernel::memory;
use crate::node::Format;
use crate::node::members::{Members, list, name_of};
use crate::text;

/// The JSON of the value that is `given`, or else of the default.
pub(super) fn spell(given: Option<Json>, item: &ItemType, format: Format) -> Result<String> {
    let Some(given) = given else { return default(item, format) };
    let text = given.text();
    let integer = || Decimal::parse(text).and_then(Decimal::integer);
    match &item.family {
        _ if text == "null" && format == Format::V2 => Ok(text.into()),
        _ if text == "null" => Err(given.expected("a value, since only Zarr v2 can have none")),
        Family::Bool if matches!(text, "true" | "false") => Ok(text.into()),
        Family::Bool => match integer() {
            Some(number @ (0 | 1)) => Ok((number == 1).to_string()),
            _ => Err(given.expected("true or false")),
        },
        Family::Time if text == "\"NaT\"" => default(item, format),
        Family::Integer | Family::Time => {
            integer().map(|number| number.to_string()).ok_or_else(|| given.expected("an integer"))
        }
        Family::Float => float(given, item.size, format),
        Family::Complex if given.is_array() => {
            let [real, imaginary] = given.tuple("a real and an imaginary part")?;
            list(&[float(real, item.size / 2, format)?, float(imaginary, item.size / 2, format)?])
        }
        Family::Complex => list::<&str>(&[&float(given, item.size / 2, format)?, "0.0"]),
        Family::Text => given.string().and_then(|_| own_text(given)),
        Family::Record(fields) if format == Format::V3 && given.is_object() => {
            let mut values = Vec::new();
            for (key, value) in given.entries()? {
                memory::push(&mut values, (name_of(key)?, value))?;
            }
            values.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            let value_of = |name: &str| {
                let place = values.binary_search_by(|value| value.0.as_deref().cmp(&Some(name)));
                let place = place.ok().filter(|_| values.len() == fields.len());
                place
                    .map(|at| Some(values[at].1))
                    .ok_or_else(|| given.expected("a value for each field"))
            };
            record(fields, value_of)
        }
        Family::Bytes | Family::Raw | Family::Record(_) => spell_bytes(&bytes(given)?, item),
    }
}

fn default(item: &ItemType, format: Format) -> Result<String> {
    Ok(match &item.family {
        Family::Bool => "false".into(),
        Family::Integer => "0".into(),
        Family::Time => i64::MIN.to_string(),
        Family::Float => "0.0".into(),
        Family::Complex => "[0.0, 0.0]".into(),
        Family::Text => "\"\"".into(),
        Family::Record(fields) if format == Format::V3 => record(fields, |_| Ok(None))?,
        Family::Bytes | Family::Raw | Family::Record(_) => spell_bytes(&[], item)?,
    })
}

fn float(given: Json, size: usize, format: Format) -> Result<String> {
    match given.text().trim_matches('"') {
        word @ ("NaN" | "Infinity" | "-Infinity") => Ok(format!("\"{word}\"")),
        bits if bits.starts_with("0x") && bits.len() == 2 + 2 * size && format == Format::V3 => {
            own_text(given)
        }
        _ => match given.text().parse::<f64>() {
            // Readers take digits alone for an integer, which has no -0 and has a limit.
            Ok(number) if number.is_finite() && given.text().contains(['.', 'e', 'E']) => {
                own_text(given)
            }
            Ok(number) if number.is_finite() => Ok(format!("{}.0", given.text())),
            _ => Err(given.expected("a number, NaN, Infinity or -Infinity")),
        },
    }
}

fn record<'a>(
    fields: &[(String, ItemType)],
    value_of: impl Fn(&str) -> Result<Option<Json<'a>>>,
) -> Result<String> {
    let mut object = Members::default();
    for (name, field) in fields {
        object.push(name, spell(value_of(name)?, field, Format::V3)?)?;
    }
    object.text()
}

/// Bytes in base64, or in a list.
fn bytes(given: Json) -> Result<Vec<u8>> {
    let (mut bytes, refusal) = (Vec::new(), || given.expected("bytes, in base64 or a list"));
    if given.is_array() {
        given.for_each(|byte| {
            memory::push(&mut bytes, byte.integer()?.try_into().map_err(|_| refusal())?)
        })?;
    } else {
        let text = given.string().map_err(|_| refusal())?;
        bytes = memory::zeroed(text.len())?;
        let size =
            STANDARD_PAD_INDIFFERENT.decode_slice(&*text, &mut bytes).map_err(|_| refusal())?;
        bytes.truncate(size);
    }
    Ok(bytes)
}

fn spell_bytes(bytes: &[u8], item: &ItemType) -> Result<String> {
    // TensorStore wants all of an item's bytes, even the NULs that pad a string.
    let is_padded = bytes.is_empty() || matches!(item.family, Family::Bytes);
    let zeros = if is_padded { item.size.saturating_sub(bytes.len()) } else { 0 };
    let mut all = memory::zeroed(bytes.len() + zeros)?;
    all[..bytes.len()].copy_from_slice(bytes);

    text::to_string(format_args!("\"{}\"", Base64Display::new(&all, &STANDARD)))
}

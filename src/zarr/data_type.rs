//! The data types of a fixed size in whole bytes, in the spellings of v2 and v3.

use std::borrow::Cow;
use std::ops::Range;

use super::declared::Declared;
use super::float::Float;
use crate::error::{Error, Result, error};
use crate::json::Json;
use crate::kernel::memory;

const MAX_ITEM_SIZE: u64 = 1 << 30;

#[inline]
pub(crate) fn check_item_size(found: u64) -> Result<usize> {
    if found > MAX_ITEM_SIZE {
        return Err(Error::limit("an item's size in bytes", found, MAX_ITEM_SIZE));
    }
    Ok(found as usize)
}

pub(crate) struct DataType<'a> {
    pub kind: Kind<'a>,
    pub size: usize,
}

pub(crate) enum Kind<'a> {
    Bool,
    Signed,
    Unsigned,
    /// A date or a duration: an int64 whose lowest value is "NaT".
    Time,
    Float(Float),
    Complex(Float),
    Utf32,
    /// Bytes that a fill value may leave out at the end.
    Text,
    Raw,
    /// v3's `struct`, with the name and type of each field.
    Record(Vec<(Cow<'a, str>, DataType<'a>)>),
}

impl<'a> DataType<'a> {
    fn new(kind: Kind<'a>, size: u64, json: Json) -> Result<Self> {
        if size == 0 {
            return Err(json.expected("a type of at least one byte"));
        }
        Ok(Self { kind, size: check_item_size(size)? })
    }

    /// The bytes of each number in an item, or 1 where it is taken as stored.
    pub fn group_size(&self) -> usize {
        match self.kind {
            Kind::Signed | Kind::Unsigned | Kind::Time | Kind::Float(_) => self.size,
            Kind::Complex(_) => self.size / 2,
            Kind::Utf32 => 4,
            Kind::Bool | Kind::Text | Kind::Raw | Kind::Record(_) => 1,
        }
    }

    /// Adds where each run of multi-byte numbers lies in an item at `offset`, with the size of one.
    pub fn add_numbers(
        &self,
        mut offset: usize,
        numbers: &mut Vec<(Range<usize>, usize)>,
    ) -> Result<()> {
        match &self.kind {
            Kind::Record(fields) => fields.iter().try_for_each(|(_, field)| {
                offset += field.size;
                field.add_numbers(offset - field.size, numbers)
            }),
            _ if self.group_size() == 1 => Ok(()),
            _ => memory::push(numbers, (offset..offset + self.size, self.group_size())),
        }
    }

    pub fn from_v3(json: Json<'a>) -> Result<Self> {
        let declared = Declared::read(json)?;
        let length = |multiple: u64| {
            let length = declared.configuration.members(["length_bytes"])?.0[0].required()?;
            let bytes = u64::try_from(length.integer()?).ok().filter(|n| n % multiple == 0);
            bytes.ok_or_else(|| length.expected("the size of a whole number of characters"))
        };
        let (kind, size) = match declared.name.as_str() {
            "numpy.datetime64" | "numpy.timedelta64" => (Kind::Time, 8),
            "fixed_length_utf32" => (Kind::Utf32, length(4)?),
            "null_terminated_bytes" => (Kind::Text, length(1)?),
            "raw_bytes" => (Kind::Raw, length(1)?),
            "struct" | "structured" => record(declared.configuration)?,
            name => plain(name).ok_or_else(|| declared.unsupported("data type"))?,
        };
        Self::new(kind, size, json)
    }

    /// Also whether it is stored big-endian.
    pub fn from_v2(json: Json) -> Result<(Self, bool)> {
        if json.is_array() {
            return Ok((Self::new(Kind::Raw, v2_record_size(json)?, json)?, false));
        }
        let name = &json.name()?;
        let unsupported = || error!(Unsupported, "the dtype \"{name}\" is not supported");
        // TensorStore stores these little-endian, under their v3 names.
        if name == "bfloat16" || name.starts_with("float8_") {
            let (kind, size) = plain(name).ok_or_else(unsupported)?;
            return Ok((Self::new(kind, size, json)?, false));
        }
        let (code, count) = v2_parts(name).ok_or_else(unsupported)?;
        let (kind, size) = match (code, count) {
            ('M' | 'm', 8) => (Kind::Time, 8),
            ('f', 12 | 16) => (Kind::Float(Float::Long), count),
            ('c', 24 | 32) => (Kind::Complex(Float::Long), count),
            ('U', _) => (Kind::Utf32, count.saturating_mul(4)),
            ('S', _) => (Kind::Text, count),
            ('V', _) => (Kind::Raw, count),
            _ => core_name(code, count).and_then(|name| plain(&name)).ok_or_else(unsupported)?,
        };
        let data_type = Self::new(kind, size, json)?;
        if name.starts_with('|') && data_type.group_size() > 1 {
            return Err(json.expected("a byte order, < or >"));
        }
        Ok((data_type, name.starts_with('>')))
    }
}

/// A v3 type that has no configuration.
fn plain<'a>(name: &str) -> Option<(Kind<'a>, u64)> {
    let complex =
        |part: &str| Float::named(part).map(|(float, size)| (Kind::Complex(float), 2 * size));
    let (family, bits) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let bits = (!bits.is_empty()).then(|| bits.parse().unwrap_or(u64::MAX - 7));
    match (family, bits) {
        ("bool", None) => Some((Kind::Bool, 1)),
        ("int", Some(bits @ (8 | 16 | 32 | 64))) => Some((Kind::Signed, bits / 8)),
        ("uint", Some(bits @ (8 | 16 | 32 | 64))) => Some((Kind::Unsigned, bits / 8)),
        ("complex", Some(64)) => complex("float32"),
        ("complex", Some(128)) => complex("float64"),
        ("r", Some(bits)) if bits % 8 == 0 => Some((Kind::Raw, bits / 8)),
        _ => match name.strip_prefix("complex_") {
            Some(part) => complex(part),
            None => Float::named(name).map(|(float, size)| (Kind::Float(float), size)),
        },
    }
}

/// A field is an object, or in `structured` a pair.
fn record(configuration: Json<'_>) -> Result<(Kind<'_>, u64)> {
    let (mut fields, mut size) = (Vec::new(), 0);
    configuration.members(["fields"])?.0[0].required()?.for_each(|field| {
        let [name, data_type] = if field.is_array() {
            field.tuple("a name and a data type")?
        } else {
            let ([name, data_type], _) = field.members(["name", "data_type"])?;
            [name.required()?, data_type.required()?]
        };
        let data_type = DataType::from_v3(data_type)?;
        size += data_type.size as u64;
        memory::push(&mut fields, (name.string()?, data_type))
    })?;
    Ok((Kind::Record(fields), size))
}

/// A list of fields, each a name, a dtype and perhaps a shape.
fn v2_record_size(json: Json) -> Result<u64> {
    const FIELD: &str = "a name, a dtype and perhaps a shape";
    let mut size = 0u64;
    json.for_each(|field| {
        let (dtype, shape) = match field.tuple(FIELD) {
            Ok([_, dtype]) => (dtype, None),
            Err(_) => field.tuple(FIELD).map(|[_, dtype, shape]| (dtype, Some(shape)))?,
        };
        let mut bytes = DataType::from_v2(dtype)?.0.size as u64;
        let mut repeat = |extent: Json| {
            let count = extent.integer()?.try_into().map_err(|_| extent.expected("an extent"))?;
            bytes = bytes.saturating_mul(count);
            Ok(())
        };
        match shape {
            Some(shape) if shape.is_array() => shape.for_each(repeat)?,
            Some(extent) => repeat(extent)?,
            None => {}
        }
        size = size.saturating_add(bytes);
        Ok(())
    })?;
    Ok(size)
}

/// The letter and the number in a string such as `<f4` or `<M8[ns]`.
fn v2_parts(name: &str) -> Option<(char, u64)> {
    let mut rest = name.strip_prefix(['<', '>', '|'])?.chars();
    let (code, rest) = (rest.next()?, rest.as_str());
    let unit = rest.split_once('[').filter(|_| matches!(code, 'M' | 'm'));
    let count = unit.map_or(rest, |(count, _)| count);
    let is_number = !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| (code, count.parse().unwrap_or(u64::MAX)))
}

fn core_name(code: char, size: u64) -> Option<String> {
    let family = match (code, size) {
        ('b', 1) => return Some("bool".into()),
        ('i', 1 | 2 | 4 | 8) => "int",
        ('u', 1 | 2 | 4 | 8) => "uint",
        ('f', 2 | 4 | 8) => "float",
        ('c', 8 | 16) => "complex",
        _ => return None,
    };
    Some(format!("{family}{}", 8 * size))
}

/// The core name of a v2 dtype, or else its own spelling.
pub(super) fn v2_name(json: Json<'_>) -> Result<Cow<'_, str>> {
    if json.is_array() {
        return Ok(json.text().into());
    }
    let name = json.string()?;
    Ok(v2_parts(&name).and_then(|(code, size)| core_name(code, size)).map_or(name, Cow::Owned))
}

//! A new array's data type, from the spelling of either format to that of both.

use super::declared;
use crate::error::{Result, error};
use crate::json::{self, Json};
use crate::kernel::memory;
use crate::node::members::{list, quoted};
use crate::text;
use crate::zarr::{DataType, Declared, Kind};

const UNITS: [&str; 15] =
    ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "μs", "ns", "ps", "fs", "as", "generic"];

/// The size that a string of varying length is taken to have, to choose chunks by.
const USUAL_STRING_SIZE: usize = 16;

pub(super) struct ItemType {
    pub family: Family,
    /// It is 0 for strings of varying length.
    pub size: usize,
    /// The JSON of its `data_type`.
    pub v3: String,
    /// The JSON of its `dtype`, if v2 has one.
    pub v2: Option<String>,
}

/// What a fill value of the type looks like.
pub(super) enum Family {
    Bool,
    Integer,
    Time,
    Float,
    Complex,
    Text,
    /// Bytes in base64, of any length that fits.
    Bytes,
    /// Bytes in base64, of just the item's size.
    Raw,

    Record(Vec<(String, ItemType)>),
}

impl ItemType {
    /// Reads a v3 data type or a v2 dtype. A big-endian one stays so in v2.
    pub fn read(json: Json) -> Result<Self> {
        if json.is_array() {
            return Self::record(json);
        }
        if !json.is_string() || !json.name()?.starts_with(['<', '>', '|']) {
            return Self::from_v3(json);
        }
        let (stored, name) = (DataType::from_v2(json)?, json.name()?);
        let sized = |name| declared(name, &format!(r#"{{"length_bytes": {}}}"#, stored.0.size));
        let v3 = match (&stored.0.kind, 8 * stored.0.size as u64) {
            (Kind::Bool, _) => "\"bool\"".into(),
            (Kind::Signed, bits) => format!("\"int{bits}\""),
            (Kind::Unsigned, bits) => format!("\"uint{bits}\""),
            (Kind::Float(_), bits) => format!("\"float{bits}\""),
            (Kind::Complex(_), bits) => format!("\"complex{bits}\""),
            (Kind::Utf32, _) => sized("fixed_length_utf32")?,
            (Kind::Text, _) => sized("null_terminated_bytes")?,
            (Kind::Raw | Kind::Record(_), _) => sized("raw_bytes")?,
            (Kind::Time, _) => {
                let step = name
                    .split_once('[')
                    .map_or(Some("generic"), |(_, step)| step.strip_suffix(']'));
                let step = step.ok_or_else(|| json.expected("a unit in brackets"))?;
                let (scale, unit) =
                    step.split_at(step.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
                let (unit, scale) = (quoted(unit), if scale.is_empty() { "1" } else { scale });
                let kind = if name[1..].starts_with('M') {
                    "numpy.datetime64"
                } else {
                    "numpy.timedelta64"
                };
                declared(kind, &format!(r#"{{"unit": {unit}, "scale_factor": {scale}}}"#))?
            }
        };
        let mut item = json::parse(v3.as_bytes(), "dtype", Self::from_v3)?;
        if stored.1 {
            item.v2 = item.v2.map(|dtype| dtype.replacen('<', ">", 1));
        }
        Ok(item)
    }

    /// Strings or else bytes, of varying length.
    pub fn varying(is_text: bool) -> Self {
        let (family, name) = match is_text {
            true => (Family::Text, "\"string\""),
            false => (Family::Bytes, "\"variable_length_bytes\""),
        };
        Self { family, size: 0, v3: name.into(), v2: Some("\"|O\"".into()) }
    }

    /// The codec that turns its items into bytes.
    pub fn serializer(&self) -> &'static str {
        match (self.size, &self.family) {
            (0, Family::Text) => "vlen-utf8",
            (0, _) => "vlen-bytes",
            _ => "bytes",
        }
    }

    pub fn usual_size(&self) -> usize {
        if self.size == 0 { USUAL_STRING_SIZE } else { self.size }
    }

    fn from_v3(json: Json) -> Result<Self> {
        let given = Declared::read(json)?;
        let name = given.name.as_str();
        match name {
            "string" | "bytes" | "variable_length_bytes" => {
                return given.options([]).map(|[]| Self::varying(name == "string"));
            }
            "struct" | "structured" => {
                return Self::record(given.options(["fields"])?[0].required()?);
            }
            _ => {}
        }
        let DataType { kind, size } = DataType::from_v3(json).map_err(|error| match error {
            crate::Error::Unsupported { .. } => error!(
                Unsupported,
                "the data type \"{name}\" is not supported: give one such as \"float64\", \"int32\" or \"string\""
            ),
            error => error,
        })?;
        let dtype = |letter, count| {
            let order = if size == 1 || matches!(letter, 'S' | 'V') { '|' } else { '<' };
            Some(format!("\"{order}{letter}{count}\""))
        };
        let is_numpy = name.trim_start_matches(char::is_alphabetic).parse::<u8>().is_ok();
        let (family, v2) = match kind {
            Kind::Time => return Self::time(&given),
            Kind::Bool => (Family::Bool, dtype('b', 1)),
            Kind::Signed => (Family::Integer, dtype('i', size)),
            Kind::Unsigned => (Family::Integer, dtype('u', size)),
            // TensorStore has these in v2, under their v3 names.
            Kind::Float(_) if name == "bfloat16" || !is_numpy => {
                (Family::Float, Some(format!("\"{name}\"")))
            }
            Kind::Float(_) => (Family::Float, dtype('f', size)),
            Kind::Complex(_) => (Family::Complex, dtype('c', size).filter(|_| is_numpy)),
            Kind::Utf32 => (Family::Text, dtype('U', size / 4)),
            Kind::Text => (Family::Bytes, dtype('S', size)),

            Kind::Raw | Kind::Record(_) => (Family::Raw, dtype('V', size)),
        };
        let v3 = match name {
            "fixed_length_utf32" | "null_terminated_bytes" | "raw_bytes" => {
                given.options(["length_bytes"])?;
                declared(name, &format!(r#"{{"length_bytes": {size}}}"#))?
            }
            _ => given.options([]).map(|[]| format!("\"{name}\""))?,
        };
        Ok(Self { family, size, v3, v2 })
    }

    fn time(given: &Declared) -> Result<Self> {
        let [unit, scale] = given.options(["unit", "scale_factor"])?;
        let (unit, name) = (unit.required()?, given.name.as_str());
        let known = unit.name().ok().filter(|unit| UNITS.contains(&unit.as_str()));
        let unit = known.ok_or_else(|| unit.expected(&format!("one of {}", UNITS.join(", "))))?;
        let read = |scale: Json| {
            let number = i32::try_from(scale.integer()?).ok().filter(|&number| number > 0);
            number.ok_or_else(|| scale.expected("a positive 32-bit integer"))
        };
        let scale = scale.optional().map_or(Ok(1), read)?;
        let step = match (unit.as_str(), scale) {
            ("generic", _) => String::new(),
            (unit, 1) => format!("[{unit}]"),
            (unit, scale) => format!("[{scale}{unit}]"),
        };
        let letter = if name == "numpy.datetime64" { 'M' } else { 'm' };
        let v3 = declared(name, &format!(r#"{{"unit": "{unit}", "scale_factor": {scale}}}"#))?;
        Ok(Self { family: Family::Time, size: 8, v3, v2: Some(format!("\"<{letter}8{step}\"")) })
    }

    /// Each field is a pair of a name and a type, or an object that has both.
    fn record(given: Json) -> Result<Self> {
        let (mut fields, mut size, mut v3, mut v2) = (Vec::new(), 0, Vec::new(), Some(Vec::new()));
        given.for_each(|field| {
            let [name, data_type] = match field.is_array() {
                true => field.tuple("a name and a data type")?,
                false => {
                    let ([name, data_type], _) = field.members(["name", "data_type"])?;
                    [name.required()?, data_type.required()?]
                }
            };
            let (item, key) = (Self::read(data_type)?, name.text());
            if item.size == 0 || name.string()?.is_empty() {
                return Err(field.expected("a field with a name and a fixed size"));
            }
            size = crate::zarr::check_item_size((size + item.size) as u64)?;
            let spelled = format_args!(r#"{{"name": {key}, "data_type": {}}}"#, item.v3);
            memory::push(&mut v3, text::to_string(spelled)?)?;
            match (&mut v2, &item.v2) {
                (Some(all), Some(dtype)) => memory::push(all, list(&[key, dtype])?)?,
                _ => v2 = None,
            }
            memory::push(&mut fields, (text::to_string(name.string()?)?, item))
        })?;
        let mut names = memory::write::collect(fields.iter().map(|(name, _)| name.as_str()))?;
        names.sort_unstable();
        if names.is_empty() || names.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(given.expected("one or more fields with different names"));
        }
        let v3 =
            declared("struct", &text::to_string(format_args!(r#"{{"fields": {}}}"#, list(&v3)?))?)?;
        Ok(Self {
            family: Family::Record(fields),
            size,
            v3,
            v2: v2.as_deref().map(list).transpose()?,
        })
    }
}

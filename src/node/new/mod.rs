//! The metadata of a new array. Reading is lenient, but this is strict: a document is completed and
//! respelled so that zarr-python and TensorStore open it, or else it is refused.

mod chunks;
mod codecs;
mod data_type;
mod document;
mod fill;

pub(crate) use document::Metadata;

use self::data_type::ItemType;
use super::Format;
use super::attributes::V2_DIMENSIONS;
use super::members::{Members, list, quoted};
use crate::check;
use crate::error::{Result, error};
use crate::grid::Grid;
use crate::json::{self, Json};
use crate::store::Store;
use crate::text;

/// What [`Array::create`](crate::Array::create) makes. It is checked only then.
///
/// ```
/// use zarrplan::{Array, NewArray, Store};
///
/// let rain = NewArray::new("float32", &[365, 720, 1440])
///     .chunks(&[1, 180, 180])
///     .shards(&[1, 720, 1440])
///     .fill_value("NaN")
///     .dimension_names(&["time", "lat", "lon"])
///     .attributes(r#"{"units": "mm"}"#);
/// let rain = Array::create(&Store::memory(), "rain", &rain)?;
/// assert!(rain.select_text("0, 0, 0")?.read::<f32>()?[[]].is_nan());
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct NewArray {
    data_type: String,
    shape: Vec<i64>,
    chunks: Option<Vec<i64>>,
    shards: Option<Vec<i64>>,
    /// The JSON text of each of [`MEMBERS`].
    members: [Option<String>; 4],
    /// The format of the array that it is to be like.
    model: Option<Format>,
}

const MEMBERS: [&str; 4] = ["fill_value", "codecs", "dimension_names", "attributes"];

impl NewArray {
    /// `data_type` is a Zarr v3 name such as `"float32"`, `"string"` or `"bytes"`; a NumPy type string such
    /// as `"<U8"` or `"<M8[s]"`; or the JSON of a v3 data type that has a configuration.
    pub fn new(data_type: &str, shape: &[i64]) -> Self {
        let (chunks, shards, members) = Default::default();
        Self {
            data_type: data_type.into(),
            shape: shape.into(),
            chunks,
            shards,
            members,
            model: None,
        }
    }

    /// Takes the fill value and the attributes of a stored array, as their JSON text, and its format.
    pub(crate) fn modelled_on(self, format: Format, fill: &str, attributes: &str) -> Result<Self> {
        let attributes = json::parse_as_written(attributes.as_bytes(), "attributes", |all| {
            let mut kept = Members::of(all)?;
            kept.remove(|name| format == Format::V2 && name == V2_DIMENSIONS);
            kept.text()
        })?;
        Ok(Self { model: Some(format), ..self.fill_value(fill).attributes(attributes) })
    }

    /// The format to have where no group above sets one.
    pub(crate) fn own_format(&self) -> Format {
        let [_, codecs, ..] = &self.members;
        self.model.filter(|_| self.shards.is_none() && codecs.is_none()).unwrap_or(Format::V3)
    }

    /// The shape of an innermost chunk. By default one of about 1 MiB is chosen.
    pub fn chunks(self, shape: &[i64]) -> Self {
        Self { chunks: Some(shape.into()), ..self }
    }

    /// Stores the chunks in shards of this shape, which must be a multiple of theirs. It needs v3.
    pub fn shards(self, shape: &[i64]) -> Self {
        Self { shards: Some(shape.into()), ..self }
    }

    /// The fill value as JSON, such as `-1`, `NaN` or `"none"`. By default it is 0, `""` or NaT.
    pub fn fill_value(self, json: impl Into<String>) -> Self {
        self.with("fill_value", json.into())
    }

    /// The codecs of an innermost chunk as a JSON list, such as `["bytes", "gzip"]`. Missing options take
    /// their defaults. By default they are `bytes` and `zstd`. It needs v3.
    pub fn codecs(self, json: impl Into<String>) -> Self {
        self.with("codecs", json.into())
    }

    /// A name for each axis, which xarray needs. An empty one means none.
    pub fn dimension_names(self, names: &[impl AsRef<str>]) -> Self {
        let names = names.iter().map(|name| Some(name.as_ref()).filter(|name| !name.is_empty()));
        self.with("dimension_names", serde_json::Value::from_iter(names).to_string())
    }

    /// The attributes, as a JSON object.
    pub fn attributes(self, json: impl Into<String>) -> Self {
        self.with("attributes", json.into())
    }

    fn with(mut self, name: &str, json: String) -> Self {
        let place = MEMBERS.iter().position(|&known| known == name);
        self.members[place.expect("it is one of the members")] = Some(json);
        self
    }

    /// Takes any of [`MEMBERS`] from a JSON object.
    pub(crate) fn with_members(mut self, json: &[u8]) -> Result<Self> {
        json::parse_as_written(json, "members", |object| {
            let (found, other) = object.members(MEMBERS)?;
            if let Some(name) = other {
                return Err(error!(
                    Parse,
                    "members has \"{name}\", but takes only {}",
                    MEMBERS.join(", ")
                ));
            }
            for (member, found) in self.members.iter_mut().zip(found) {
                *member = found.value.map(|value| text::to_string(value.text())).transpose()?;
            }
            Ok(self)
        })
    }

    pub(crate) fn metadata(&self, format: Format, store: &Store) -> Result<Metadata> {
        let (item, data_type) = self.item_type()?;
        let Self { shape, shards, members: [_, codecs, ..], .. } = self;
        check::rank(shape.len())?;
        for given in [shards, &self.chunks].into_iter().flatten() {
            Grid::regular(shape, given)?;
        }
        let chosen = || chunks::choose(shape, shards.as_deref(), item.usual_size());
        let chunks = list(&self.chunks.clone().map_or_else(chosen, Ok)?)?;

        let mut document = Members::default();
        document.set("zarr_format", (format as u8).to_string())?;
        document.set("shape", list(shape)?)?;
        for (name, given) in MEMBERS.into_iter().zip(&self.members) {
            // A model of v2 may lack a fill value, which v3 must have.
            let is_void =
                |text: &&String| *text == "null" && self.model.is_some() && format == Format::V3;
            let Some(given) = given.as_ref().filter(|text| !is_void(text)) else { continue };
            // Each must be one whole value, or it could add members of its own.
            document.set(name, json::parse_as_written(given.as_bytes(), name, own_text)?)?;
        }
        if format == Format::V2 {
            if shards.is_some() || codecs.is_some() {
                let advice = "give the text of a .zarray to choose its compressor";
                return Err(error!(
                    InvalidArgument,
                    "a Zarr v2 array has no shards and no codecs: {advice}"
                ));
            }
            document.set("dtype", data_type)?;
            document.set("chunks", chunks)?;
            document.set("compressor", r#"{"id": "zstd"}"#)?;
        } else {
            let outer = shards.as_deref().map_or(Ok(chunks.clone()), list)?;
            document.set("data_type", data_type)?;
            document.set("chunk_grid", regular_grid(&outer))?;
            if shards.is_some() {
                let inner = codecs.as_deref().unwrap_or("null");
                let options = format_args!(r#"{{"chunk_shape": {chunks}, "codecs": {inner}}}"#);
                let codec = declared("sharding_indexed", &text::to_string(options)?)?;
                document.set("codecs", list(&[codec])?)?;
            }
        }
        Metadata::complete(document.text()?.as_bytes(), store)
    }

    /// With the data type as JSON.
    fn item_type(&self) -> Result<(ItemType, String)> {
        let text = match self.data_type.trim_start().starts_with(['{', '[', '"']) {
            true => self.data_type.clone(),
            false => text::to_string(quoted(&self.data_type))?,
        };
        Ok((json::parse(text.as_bytes(), "data_type", ItemType::read)?, text))
    }
}

fn own_text(value: Json) -> Result<String> {
    text::to_string(value.text())
}

/// A v3 extension with the JSON text of its configuration.
fn declared(name: &str, configuration: &str) -> Result<String> {
    text::to_string(format_args!(
        r#"{{"name": {}, "configuration": {configuration}}}"#,
        quoted(name)
    ))
}

fn regular_grid(chunk_shape: &str) -> String {
    format!(r#"{{"name": "regular", "configuration": {{"chunk_shape": {chunk_shape}}}}}"#)
}

/// A list with an integer for each axis, each spelled as one.
fn integers(given: Json) -> Result<String> {
    list(&given.per_axis(Json::integer)?)
}

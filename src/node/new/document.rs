//! Completing the `zarr.json` or the `.zarray` of a new array.

use super::codecs::{Codecs, id_of};
use super::data_type::ItemType;
use super::{declared, fill, own_text, regular_grid};
use crate::codec::HostCodecs;
use crate::error::{Result, error};
use crate::json::{self, Json, Member};
use crate::node::Format;
use crate::node::attributes::{self, V2_DIMENSIONS, names_in};
use crate::node::members::{Members, check_storable, list, quoted};
use crate::store::Store;
use crate::zarr::{Declared, Layout};

/// TensorStore's limits on the rank, and on an extent or an edge.
const MOST_AXES: usize = 32;
const LARGEST_EXTENT: i64 = 1 << 62;

/// What is stored for a new array.
pub(crate) struct Metadata {
    pub format: Format,
    pub text: String,
    /// The text of `.zattrs`.
    pub v2_attributes: Option<String>,
    pub layout: Layout,
}

impl Metadata {
    /// From a document of either format. That of v2 may have v3's `attributes` and `dimension_names`.
    pub fn complete(given: &[u8], store: &Store) -> Result<Self> {
        json::parse_as_written(given, "the metadata", |root| {
            let (mut document, hosts) = (Members::default(), store.host_codecs());
            let ([format, shape], _) = root.members(["zarr_format", "shape"])?;
            let format = match format.required()?.integer()? {
                2 => Format::V2,
                3 => Format::V3,
                other => {
                    return Err(error!(
                        Unsupported,
                        "zarr_format {other} is not supported, only 2 and 3"
                    ));
                }
            };
            document.push("zarr_format", (format as u8).to_string())?;
            if format == Format::V3 {
                let given = root.members(["node_type"])?.0[0].value;
                if given.is_some() && !crate::node::is_v3_array(root)? {
                    return Err(error!(Parse, "node_type: expected \"array\", found \"group\""));
                }
                document.push("node_type", "\"array\"")?;
            }
            let shape = extents(shape.required()?, 0)?;
            document.push("shape", list(&shape)?)?;
            let v2_attributes = match format {
                Format::V2 => v2(root, &mut document, hosts)
                    .and_then(|()| v2_attributes(root, shape.len()))?,
                Format::V3 => v3(root, shape.len(), &mut document, hosts).map(|()| None)?,
            };
            // What is left is unknown here. The layout refuses it, unless it may be ignored.
            let mut others = Members::of(root)?;
            let moved = ["attributes", "dimension_names"];
            others.remove(|name| {
                moved.contains(&name) || document.names().any(|known| known == name)
            });
            document.append(others)?;
            document.spread();
            let text = document.text()?;
            json::parse_as_written(text.as_bytes(), "the metadata", |all| {
                check_storable(all, true)
            })?;
            let layout = Layout::from_json(&text)?;
            check_transposed_shards(&layout)?;
            Ok(Self { format, text, v2_attributes, layout })
        })
    }
}

fn v3<'a>(
    root: Json<'a>,
    rank: usize,
    document: &mut Members<'a>,
    hosts: &HostCodecs,
) -> Result<()> {
    let names = ["data_type", "chunk_grid", "chunk_key_encoding", "fill_value", "codecs"];
    let ([data_type, grid, keys, fill, codecs], _) = root.members(names)?;
    let item = &ItemType::read(data_type.required()?)?;
    document.push("data_type", item.v3.clone())?;
    document.push("chunk_grid", chunk_grid(grid.required()?)?)?;
    document.push("chunk_key_encoding", key_encoding(keys)?)?;
    document.push("fill_value", fill::spell(fill.value, item, Format::V3)?)?;
    document.push("codecs", Codecs::new(item, hosts).v3(codecs.optional())?)?;
    let ([attributes, names, transformers], _) =
        root.members(["attributes", "dimension_names", "storage_transformers"])?;
    let attributes = attributes_in(attributes)?;
    attributes::check(attributes, Some(rank))?;
    document.push("attributes", attributes.text())?;
    if let Some(names) = names.optional() {
        let all = names_in(names, rank)?;
        if (0..rank).any(|axis| !all[axis].is_empty() && all[..axis].contains(&all[axis])) {
            return Err(names.expected("names that differ, which TensorStore needs"));
        }
        document.push("dimension_names", names.text())?;
    }
    if transformers.value.is_some() {
        document.push("storage_transformers", transformers.optional().map_or("[]", Json::text))?;
    }
    Ok(())
}

fn v2<'a>(root: Json<'a>, document: &mut Members<'a>, hosts: &HostCodecs) -> Result<()> {
    let names =
        ["chunks", "dtype", "fill_value", "order", "filters", "compressor", "dimension_separator"];
    let ([chunks, dtype, fill, order, filters, compressor, separator], _) = root.members(names)?;
    let dtype = dtype.required()?;
    let item = &match dtype.text() {
        "\"|O\"" => {
            let first = filters
                .optional()
                .filter(|list| list.is_array())
                .and_then(|list| list.children().next());
            match first.map(id_of).transpose()?.as_deref() {
                Some(id @ ("vlen-utf8" | "vlen-bytes")) => ItemType::varying(id == "vlen-utf8"),
                _ => {
                    return Err(error!(
                        Parse,
                        "the dtype \"|O\" needs vlen-utf8 or vlen-bytes as its first filter"
                    ));
                }
            }
        }
        _ => ItemType::read(dtype)?,
    };
    let codecs = Codecs::new(item, hosts);
    document.push("chunks", list(&extents(chunks.required()?, 1)?)?)?;
    document
        .push("dtype", item.v2.clone().ok_or_else(|| dtype.expected("a type that Zarr v2 has"))?)?;
    document.push("fill_value", fill::spell(fill.value, item, Format::V2)?)?;
    document.push("order", order.optional().map_or("\"C\"", Json::text))?;
    document.push("filters", codecs.v2_filters(filters)?)?;
    document.push(
        "compressor",
        compressor.optional().map_or(Ok("null".into()), |given| codecs.v2(given))?,
    )?;
    document.push("dimension_separator", separator.optional().map_or("\".\"", Json::text))
}

fn v2_attributes(root: Json, rank: usize) -> Result<Option<String>> {
    let ([attributes, names], _) = root.members(["attributes", "dimension_names"])?;
    let given = attributes_in(attributes)?;
    attributes::check(given, None)?;
    let mut all = Members::of(given)?;
    match (names.optional(), given.members([V2_DIMENSIONS])?.0[0].optional()) {
        (Some(names), _) => {
            let names = names_in(names, rank)?;
            all.set(
                V2_DIMENSIONS,
                list(&names.iter().map(|name| quoted(name)).collect::<Vec<_>>())?,
            )?;
        }
        (None, Some(names)) => drop(names_in(names, rank)?),
        (None, None) if attributes.optional().is_none() => return Ok(None),
        (None, None) => {}
    }
    all.text().map(Some)
}

fn attributes_in(given: Member<'_>) -> Result<Json<'_>> {
    given.optional().map_or(Ok(Json::EMPTY_OBJECT), |object| object.entries().map(|_| object))
}

/// zarr-python overlooks a transpose before a shard, when it checks that the inner chunks divide it.
fn check_transposed_shards(layout: &Layout) -> Result<()> {
    let mut outer: Vec<_> = layout.grid().axes().iter().map(|axis| axis.edge_range().0).collect();
    for level in layout.levels() {
        let inner: Vec<_> = level.slot_order.iter().map(|&axis| level.inner_shape[axis]).collect();
        if outer.iter().zip(&inner).any(|(outer, inner)| outer % inner != 0) {
            return Err(error!(
                Parse,
                "zarr-python needs the chunk_shape {inner:?} to divide {outer:?}: \
                 put the transpose among the shard's own codecs"
            ));
        }
        outer = inner;
    }
    Ok(())
}

/// A shape, whose extents are at least `least`.
fn extents(given: Json, least: i64) -> Result<Vec<i64>> {
    let extents = given.per_axis(|extent| match extent.integer()? {
        number if (least..=LARGEST_EXTENT).contains(&number) => Ok(number),
        _ => Err(extent.expected(&format!("an extent from {least} to {LARGEST_EXTENT}"))),
    })?;
    if extents.len() > MOST_AXES {
        return Err(given
            .expected(&format!("at most {MOST_AXES} axes, which is all that TensorStore opens")));
    }
    Ok(extents.into_vec())
}

fn chunk_grid(given: Json) -> Result<String> {
    let grid = Declared::read(given)?;
    match grid.name.as_str() {
        "regular" => {
            Ok(regular_grid(&list(&extents(grid.options(["chunk_shape"])?[0].required()?, 1)?)?))
        }
        _ => own_text(given),
    }
}

fn key_encoding(given: Member) -> Result<String> {
    let encoding = given.optional().map(Declared::read).transpose()?;
    let name = encoding.as_ref().map_or("default", |encoding| &encoding.name);
    let options = encoding.as_ref().map(|encoding| encoding.options(["separator"])).transpose()?;
    let separator = options.and_then(|[separator]| separator.optional());
    let separator = separator.map_or(if name == "v2" { "\".\"" } else { "\"/\"" }, Json::text);
    declared(name, &format!(r#"{{"separator": {separator}}}"#))
}

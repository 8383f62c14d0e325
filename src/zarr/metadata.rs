//! Reading a layout from `zarr.json` or `.zarray`.

use super::Metadata;
use super::codecs::Chain;
use super::declared::{Declared, understood};
use super::item::ItemText;
use super::key::KeyEncoding;
use crate::error::{Error, Result, error};
use crate::grid::{Axis, Grid};
use crate::json::{Json, Member};
use crate::kernel::memory;

pub(super) fn read(root: Json) -> Result<Metadata> {
    let ([format], _) = root.members(["zarr_format"])?;
    let layout = match format.required()?.integer()? {
        2 => read_v2(root),
        3 => read_v3(root),
        other => Err(error!(Unsupported, "zarr_format {other} is not supported, only 2 and 3")),
    };
    // What would be a caller's mistake elsewhere is the document's here.
    layout.map_err(|error| match error {
        Error::InvalidArgument { axis, message } | Error::ShapeMismatch { axis, message } => {
            Error::Parse { axis, message }
        }
        error => error,
    })
}

fn read_v2(root: Json) -> Result<Metadata> {
    let names = [
        "shape",
        "chunks",
        "order",
        "dimension_separator",
        "dtype",
        "fill_value",
        "filters",
        "compressor",
    ];
    let ([shape, chunks, order, separator, dtype, fill, filters, compressor], _) =
        root.members(names)?;
    let shape = shape.required()?.per_axis(Json::integer)?;
    let grid = Grid::regular(&shape, &chunks.required()?.per_axis(Json::integer)?)?;
    let keys = KeyEncoding { prefixed: false, separator: read_separator(separator, b'.')? };
    let chain = Chain::from_v2(order.required()?, filters, compressor, &grid)?;
    Ok(Metadata::new(keys, chain, ItemText::from_v2(dtype, fill)?, grid))
}

fn read_v3(root: Json) -> Result<Metadata> {
    let ([node_type], _) = root.members(["node_type"])?;
    let node_type = node_type.required()?;
    if node_type.name()? != "array" {
        return Err(node_type.expected("\"array\""));
    }
    let names = [
        "shape",
        "chunk_grid",
        "chunk_key_encoding",
        "codecs",
        "storage_transformers",
        "data_type",
        "fill_value",
        "zarr_format",
        "node_type",
        "attributes",
        "dimension_names",
    ];
    let [shape, grid, keys, codecs, transformers, data_type, fill, ..] =
        understood(root, names, "the metadata")?;
    if let Some(transformers) = transformers.optional() {
        transformers
            .for_each(|each| Err(Declared::read(each)?.unsupported("storage transformer")))?;
    }
    let grid = read_grid(grid.required()?, &shape.required()?.per_axis(Json::integer)?)?;
    let keys = Declared::read(keys.required()?)?;
    let (prefixed, default) = match keys.name.as_str() {
        "default" => (true, b'/'),
        "v2" => (false, b'.'),
        _ => return Err(keys.unsupported("chunk key encoding")),
    };
    let [separator] = keys.options(["separator"])?;
    let keys = KeyEncoding { prefixed, separator: read_separator(separator, default)? };
    let chain = Chain::from_v3(codecs.optional(), &grid)?;
    Ok(Metadata::new(keys, chain, ItemText::from_v3(data_type, fill)?, grid))
}

fn read_separator(separator: Member, default: u8) -> Result<u8> {
    let Some(separator) = separator.optional() else { return Ok(default) };
    match separator.name()?.as_str() {
        "." => Ok(b'.'),
        "/" => Ok(b'/'),
        _ => Err(separator.expected("\".\" or \"/\"")),
    }
}

fn read_grid(json: Json, shape: &[i64]) -> Result<Grid> {
    let grid = Declared::read(json)?;
    match grid.name.as_str() {
        "regular" => {
            let [chunk_shape] = grid.options(["chunk_shape"])?;
            Grid::regular(shape, &chunk_shape.required()?.per_axis(Json::integer)?)
        }
        "rectilinear" => {
            let [kind, axes] = grid.options(["kind", "chunk_shapes"])?;
            let kind = kind.required()?;
            if kind.name()? != "inline" {
                return Err(error!(Unsupported, "the rectilinear kind {kind} is not supported"));
            }
            let axes = axes.required()?.per_axis(Ok)?;
            crate::check::same_rank("chunk_shapes", axes.len(), shape.len())?;
            Grid::build(shape.len(), |axis| read_axis(axes[axis], shape[axis]))
        }
        _ => Err(grid.unsupported("chunk grid")),
    }
}

/// An integer, or a list of edges and `[edge, count]` pairs.
fn read_axis(json: Json, extent: i64) -> Result<Axis> {
    if !json.is_array() {
        return Axis::fixed(json.integer()?, extent);
    }
    let mut runs = Vec::new();
    json.for_each(|item| {
        if !item.is_array() {
            return memory::push(&mut runs, (item.integer()?, 1));
        }
        let [edge, count] = item.tuple("an [edge, count] pair")?;
        memory::push(&mut runs, (edge.integer()?, count.integer()?))
    })?;
    Axis::listed(runs.into_iter(), extent)
}

//! Reading a layout from `zarr.json` or `.zarray`.

use super::Layout;
use super::codecs::Chain;
use super::extension::Extension;
use super::key::KeyEncoding;
use crate::error::{Error, Result, error};
use crate::grid::{Axis, Grid};
use crate::json::{Json, Member};
use crate::kernel::memory;

pub(super) fn read(root: Json) -> Result<Layout> {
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

fn read_v2(root: Json) -> Result<Layout> {
    let ([shape, chunks, order, separator], _) =
        root.members(["shape", "chunks", "order", "dimension_separator"])?;
    let shape = shape.required()?.per_axis(Json::integer)?;
    Ok(Layout {
        grid: Grid::regular(&shape, &chunks.required()?.per_axis(Json::integer)?)?,
        keys: KeyEncoding { prefixed: false, separator: read_separator(separator, '.')? },
        chain: Chain::from_order(order.required()?, shape.len())?,
    })
}

fn read_v3(root: Json) -> Result<Layout> {
    let names = [
        "node_type",
        "shape",
        "chunk_grid",
        "chunk_key_encoding",
        "codecs",
        "storage_transformers",
    ];
    let ([node_type, shape, grid, keys, codecs, transformers], _) = root.members(names)?;
    let node_type = node_type.required()?;
    if node_type.name()? != "array" {
        return Err(node_type.expected("\"array\""));
    }
    if let Some(transformers) = transformers.optional() {
        transformers
            .for_each(|each| Err(Extension::read(each)?.unsupported("storage transformer")))?;
    }
    let grid = read_grid(grid.required()?, &shape.required()?.per_axis(Json::integer)?)?;
    let keys = Extension::read(keys.required()?)?;
    let (prefixed, default) = match keys.name.as_str() {
        "default" => (true, '/'),
        "v2" => (false, '.'),
        _ => return Err(keys.unsupported("chunk key encoding")),
    };
    let ([separator], _) = keys.configuration.members(["separator"])?;
    let keys = KeyEncoding { prefixed, separator: read_separator(separator, default)? };
    Ok(Layout { chain: Chain::from_codecs(codecs.required()?, &grid)?, grid, keys })
}

fn read_separator(separator: Member, default: char) -> Result<char> {
    let Some(separator) = separator.optional() else { return Ok(default) };
    match separator.name()?.as_str() {
        "." => Ok('.'),
        "/" => Ok('/'),
        _ => Err(separator.expected("\".\" or \"/\"")),
    }
}

fn read_grid(json: Json, shape: &[i64]) -> Result<Grid> {
    let grid = Extension::read(json)?;
    match grid.name.as_str() {
        "regular" => {
            let ([chunk_shape], _) = grid.configuration.members(["chunk_shape"])?;
            Grid::regular(shape, &chunk_shape.required()?.per_axis(Json::integer)?)
        }
        "rectilinear" => {
            let ([kind, axes], _) = grid.configuration.members(["kind", "chunk_shapes"])?;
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

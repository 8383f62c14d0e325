//! An input's Zarr metadata and keys, and the cells of one that is stored in files.

use anyhow::{Context, Result};
use serde_json::json;

use crate::cells::Offsets;
use crate::input::{Input, c_strides};

/// `zarr.json` for uncompressed unsigned integers.
pub fn metadata(input: &Input, swapped: bool) -> Result<String> {
    let chunks = input.chunk_shape().context("stored arrays have a regular grid")?;
    let bytes = |endian| json!({"name": "bytes", "configuration": {"endian": endian}});
    let mut codec = bytes(if swapped == cfg!(target_endian = "little") { "big" } else { "little" });
    if input.shards.is_some() {
        codec = json!({"name": "sharding_indexed", "configuration": {
            "chunk_shape": chunks,
            "codecs": [codec],
            "index_codecs": [bytes("little"), {"name": "crc32c"}],
        }});
    }
    let stored = input.shards.as_ref().unwrap_or(&chunks);
    let metadata = json!({
        "zarr_format": 3,
        "node_type": "array",
        "shape": input.shape,
        "data_type": format!("uint{}", 8 * input.item_size),
        "fill_value": 0,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": stored}},
        "chunk_key_encoding": {"name": "default"},
        "codecs": [codec],
    });
    Ok(metadata.to_string())
}

pub fn key(chunk: &[i64]) -> String {
    chunk.iter().fold("c".into(), |key, number| format!("{key}/{number}"))
}

/// What a read of the selection gives, since each stored cell holds its own number in C order.
pub fn selected(input: &Input) -> Result<Vec<u32>> {
    let (strides, mut numbers) = (c_strides(&input.shape), Vec::new());
    let offsets = Offsets::new(input, |axis, at| (at * strides[axis]) as usize)?;
    offsets.visit(|number| numbers.push(number as u32));
    Ok(numbers)
}

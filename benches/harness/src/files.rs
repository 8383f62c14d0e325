//! Zarr metadata, and a sharded array in files whose every cell holds its own number in C order.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::cells::{Offsets, true_cells};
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

/// The shards must divide the array.
pub fn write(input: &Input, directory: &Path) -> Result<()> {
    ensure!(input.item_size == 4, "arrays in files have items of 4 bytes");
    let shard_shape = input.shards.as_ref().context("arrays in files are sharded")?;
    let chunk_shape = input.chunk_shape().context("inner chunks are regular")?;
    let strides = c_strides(&input.shape);
    let number = |cell: &Vec<i64>| cell.iter().zip(&strides).map(|(at, by)| at * by).sum::<i64>();
    let numbers = |corners: Vec<Vec<i64>>| corners.iter().map(|at| number(at) as u32).collect();
    let slots: Vec<u32> = numbers(corners(shard_shape, &chunk_shape));
    let cells: Vec<u32> = numbers(corners(&chunk_shape, &vec![1; strides.len()]));

    let size = size_of_val(&cells[..]) as u64;
    let entries = (0..slots.len() as u64).flat_map(|slot| [slot * size, size]);
    let mut index: Vec<u8> = entries.flat_map(u64::to_le_bytes).collect();
    index.extend(crc32c(&index).to_le_bytes());

    let mut shard = Vec::new();
    for corner in corners(&input.shape, shard_shape) {
        shard.clear();
        for slot in &slots {
            let first = number(&corner) as u32 + slot;
            shard.extend(cells.iter().map(|cell| first + cell));
        }
        shard.extend(bytemuck::pod_collect_to_vec::<u8, u32>(&index));
        let chunk: Vec<i64> = corner.iter().zip(shard_shape).map(|(at, size)| at / size).collect();
        let path = directory.join(key(&chunk));
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, bytemuck::cast_slice(&shard))?;
    }
    Ok(fs::write(directory.join("zarr.json"), metadata(input, false)?)?)
}

/// What a read of the selection gives.
pub fn selected(input: &Input) -> Result<Vec<u32>> {
    let (strides, mut numbers) = (c_strides(&input.shape), Vec::new());
    let offsets = Offsets::new(input, |axis, at| (at * strides[axis]) as usize)?;
    offsets.visit(|number| numbers.push(number as u32));
    Ok(numbers)
}

/// The first cell of each tile of `shape`, in C order.
fn corners(shape: &[i64], tile: &[i64]) -> Vec<Vec<i64>> {
    let counts: Vec<i64> = shape.iter().zip(tile).map(|(extent, size)| extent / size).collect();
    let total = counts.iter().product::<i64>() as usize;
    let axes = true_cells(&vec![1; total], &counts);
    (0..total).map(|n| axes.iter().zip(tile).map(|(axis, size)| axis[n] * size).collect()).collect()
}

fn crc32c(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

//! Reads and writes stored arrays with zarrs, by the protocol for arrays in README.md.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Result, bail};
use rayon::prelude::*;
use zarrs::array::chunk_cache::{ChunkCache, ChunkCacheDecodedLruChunkLimit};
use zarrs::array::{Array, ArrayBytes, ArraySubset, CodecOptions};
use zarrs::filesystem::FilesystemStore;
use zarrs::storage::ReadableStorage;

pub fn serve() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(2).use_current_thread().build_global()?;
    for line in io::stdin().lines() {
        println!("{}", answer(&line?)?.as_nanos());
    }
    Ok(())
}

fn open(path: &str) -> Result<Array<FilesystemStore>> {
    Ok(Array::open(Arc::new(FilesystemStore::new(path)?), "/")?)
}

fn answer(line: &str) -> Result<Duration> {
    let [operation, _, path, file, numbers] = line.split('\t').collect::<Vec<_>>()[..] else {
        bail!("not a request: {line}");
    };
    let numbers = numbers.split(' ').map(str::parse).collect::<Result<Vec<u64>, _>>()?;
    let subset =
        |start: &[u64]| ArraySubset::new_with_start_shape(start.into(), numbers[2..5].into());
    let boxes = numbers[5..].chunks(3).map(subset).collect::<Result<Vec<_>, _>>()?;
    let array = open(path)?;
    let readable = Arc::new(Array::open(array.storage() as ReadableStorage, "/")?);
    let cells = if operation == "write" { fs::read(file)? } else { Vec::new() };
    let read =
        |part: &ArraySubset| -> Result<ArrayBytes> { Ok(array.retrieve_array_subset(part)?) };

    let run = |take: &mut dyn FnMut(ArrayBytes)| -> Result<()> {
        match operation {
            "read" => boxes.iter().try_for_each(|part| read(part).map(&mut *take))?,
            // The boxes share each decoded chunk, by a cache that lasts for the batch.
            "shared batch" => {
                let cache = ChunkCacheDecodedLruChunkLimit::new(readable.clone(), 1 << 10);
                let options = CodecOptions::default();
                let read =
                    |part: &ArraySubset| cache.retrieve_array_subset::<ArrayBytes>(part, &options);
                let results = boxes.par_iter().map(read).collect::<Result<Vec<_>, _>>()?;
                results.into_iter().for_each(take);
            }
            "batch" => {
                boxes.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().for_each(take)
            }
            "write" => array.store_array_subset(&boxes[0], ArrayBytes::new_flen(&cells[..]))?,
            // An object at a time, so that its memory is bounded as ours is.
            "copy" => {
                let target = open(file)?;
                let objects = ArraySubset::new_with_shape(array.chunk_grid_shape().into());
                objects.indices().into_par_iter().try_for_each(|object| {
                    let cells: ArrayBytes = array.retrieve_chunk(&object)?;
                    target.store_chunk(&object, cells)
                })?;
            }
            _ => bail!("no operation is named {operation}"),
        }
        Ok(())
    };

    if numbers[0] == 0 {
        let mut results = Vec::new();
        run(&mut |cells| results.extend_from_slice(&cells.into_fixed().expect("numbers")))?;
        fs::write(file, results)?;
        return Ok(Duration::ZERO);
    }
    let mut shortest = Duration::MAX;
    for _ in 0..numbers[0] {
        let start = Instant::now();
        run(&mut |cells| drop(black_box(cells)))?;
        shortest = shortest.min(start.elapsed());
    }
    Ok(shortest)
}

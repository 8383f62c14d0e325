//! Writes a sharded array to a folder, and reads a batch of patches from it with rayon.
//!
//! The host has three jobs: get, put, and run a codec. Every step holds the right to write its own
//! cells of the result, so rayon shares them out and nothing is locked.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read as _, Seek, SeekFrom};
use std::path::Path;

use rayon::prelude::*;
use zarrplan::transfer::{Decode, Fetch, Part, Read, Step, Steps, Target, Write};
use zarrplan::{Extension, Layout};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const METADATA: &str = r#"{
  "zarr_format": 3, "node_type": "array", "shape": [300, 200], "data_type": "uint16",
  "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [128, 64]}},
  "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}}, "fill_value": 0,
  "codecs": [{"name": "sharding_indexed", "configuration": {
    "chunk_shape": [32, 16],
    "codecs": [
      {"name": "transpose", "configuration": {"order": [1, 0]}},
      {"name": "bytes", "configuration": {"endian": "big"}},
      {"name": "crc32c"}
    ],
    "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]
  }}]
}"#;

fn run(folder: &Path, steps: Steps) -> Result<()> {
    steps.collect::<Vec<_>>().into_par_iter().try_for_each(|step| match step? {
        Step::Fetch(step) => run(folder, fetch(folder, step)?),
        Step::Decode(step) => run(folder, decode(step)?),
    })
}

fn fetch<'r>(folder: &Path, step: Fetch<'r>) -> Result<Steps<'r>> {
    let Some(mut file) = if_found(File::open(folder.join(step.key())))? else {
        return Ok(step.absent()?);
    };
    let range = step.range_in(file.metadata()?.len())?;
    let mut bytes = vec![0; (range.end - range.start).try_into()?];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(step.finish(bytes)?)
}

fn decode(step: Decode) -> Result<Steps> {
    let bytes = step.codecs().try_fold(step.bytes().to_vec(), undo)?;
    Ok(step.finish(bytes)?)
}

/// A part's new encoded bytes, or `None` if it is all fill value.
fn rewrite(part: &Part, old: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let old = old.map(|old| part.codecs().rev().try_fold(old.to_vec(), undo)).transpose()?;
    let new = if part.is_shard() {
        let (shard, old) = (part.open(old.as_deref())?, old.unwrap_or_default());
        let bodies = shard.parts().collect::<Vec<_>>().into_par_iter().map(|inner| {
            let inner = inner?;
            rewrite(&inner, inner.old_range().map(|at| &old[at.start as usize..at.end as usize]))
        });
        shard.join(&old, &bodies.collect::<Result<Vec<_>>>()?)?
    } else {
        part.new_chunk(old)?
    };
    new.map(|new| part.codecs().try_fold(new, encode)).transpose()
}

fn store(folder: &Path, part: &Part) -> Result<()> {
    let path = folder.join(part.key());
    let old = if part.needs_old() { if_found(fs::read(&path))? } else { None };
    match rewrite(part, old.as_deref())? {
        Some(new) => fs::write(path, new)?,
        None => drop(if_found(fs::remove_file(path))?),
    }
    Ok(())
}

// A real host would choose among its codecs by name and configuration. This one has only crc32c.
fn encode(mut bytes: Vec<u8>, codec: Extension) -> Result<Vec<u8>> {
    check_known(codec)?;
    bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());
    Ok(bytes)
}

fn undo(bytes: Vec<u8>, codec: Extension) -> Result<Vec<u8>> {
    check_known(codec)?;
    match bytes.split_last_chunk() {
        Some((body, sum)) if crc32c::crc32c(body).to_le_bytes() == *sum => Ok(body.to_vec()),
        _ => Err("a chunk fails its checksum".into()),
    }
}

fn check_known(codec: Extension) -> Result<()> {
    match codec.name() {
        "crc32c" => Ok(()),
        name => Err(format!("this example lacks the codec {name}").into()),
    }
}

fn if_found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The bytes of a box of the array, in C order.
fn cells(top: i64, left: i64, [height, width]: [i64; 2]) -> Vec<u8> {
    let line = |y| (left..left + width).flat_map(move |x| ((200 * y + x) as u16).to_ne_bytes());
    (top..top + height).flat_map(line).collect()
}

fn main() -> Result<()> {
    let folder = std::env::temp_dir().join(format!("zarrplan-example-{}", std::process::id()));
    fs::create_dir(&folder)?;
    fs::write(folder.join("zarr.json"), METADATA)?;
    let layout = Layout::from_json(METADATA)?;
    let (whole, values) = (layout.transform(), cells(0, 0, [300, 200]));
    let parts: Vec<_> = Write::new(&layout, &[Target::new(&whole)])?.start(&values)?.collect();
    parts.into_par_iter().try_for_each(|part| store(&folder, &part?))?;

    // The patches overlap in the array, but each chunk is fetched and decoded once.
    const PATCH: [i64; 2] = [40, 40];
    let corners = [[0, 0], [20, 30], [110, 50], [260, 160]];
    let views = corners.iter().map(|corner| whole.slice(corner, &PATCH, None));
    let views = views.collect::<zarrplan::Result<Vec<_>>>()?;
    let places = (0..).step_by(40 * 40 * size_of::<u16>());
    let targets: Vec<_> =
        views.iter().zip(places).map(|(view, at)| Target::new(view).at(at)).collect();
    let read = Read::new(&layout, &targets)?;
    let mut batch = vec![0; read.request_size()];
    run(&folder, read.start(&mut batch)?)?;

    assert_eq!(batch, corners.map(|[top, left]| cells(top, left, PATCH)).concat());
    println!("read {} patches from {} shards", corners.len(), read.object_count());
    Ok(fs::remove_dir_all(folder)?)
}

//! The worker that times HDF5: a file in memory, whose chunks all fit the chunk cache. The run that
//! is checked fills the cache. Identifiers live as long as the process.

mod api;

use std::ffi::CString;
use std::ptr::null;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use zarrplan_bench::chunks::{Chunks, random_bytes};
use zarrplan_bench::input::{Input, Selection};
use zarrplan_bench::worker::{Job, serve};

use crate::api::*;

/// A prime that is many times the number of chunks, as HDF5 advises.
const CACHE_SLOTS: usize = 50_021;

fn main() -> Result<()> {
    serve(|task, input| Ok(Box::new(Reading::new(task, input)?)))
}

#[derive(Clone, Copy, Deserialize)]
enum Hdf5 {
    /// A hyperslab and an `H5Dread` for each box or range.
    EachBox,
    /// One hyperslab with a stride and a block.
    Blocks,
    Elements,
}

enum Calls {
    EachBox { starts: Vec<Vec<u64>>, count: Vec<u64> },
    Blocks { stride: u64, count: u64, block: u64 },
    Elements { count: usize, points: Vec<u64> },
}

struct Reading {
    dataset: Id,
    file_space: Id,
    /// That of one read. For a box it has the box's shape, which is HDF5's fast path.
    memory_space: Id,
    calls: Calls,
    chunks: Chunks,
    request: Vec<u8>,
}

impl Reading {
    fn new(task: Hdf5, input: &Input) -> Result<Self> {
        ensure!(input.item_size == 4, "the dataset is of float32");
        let chunks = Chunks::new(input, &(0..input.shape.len() as i64).collect::<Vec<_>>())?;
        let (calls, request) = (Calls::new(task, input)?, random_bytes(chunks.request_size()));
        let memory_space = match &calls {
            Calls::EachBox { count, .. } => space(count)?,
            _ => space(&[(request.len() / input.item_size) as u64])?,
        };
        let file_space = space(&unsigned(&input.shape))?;
        let dataset = store(&format!("job{}", task as u8), file_space, input, &chunks)?;
        Ok(Self { dataset, file_space, memory_space, calls, chunks, request })
    }
}

impl Calls {
    fn new(task: Hdf5, input: &Input) -> Result<Self> {
        Ok(match (task, &input.selection) {
            (Hdf5::EachBox, _) => {
                let boxes = input.boxes()?;
                let starts = boxes.starts.iter().map(|start| unsigned(start)).collect();
                Self::EachBox { starts, count: unsigned(&boxes.count) }
            }
            (Hdf5::Blocks, &Selection::Blocks { count, step, block }) => {
                Self::Blocks { stride: step as u64, count: count as u64, block: block as u64 }
            }
            (Hdf5::Blocks, _) => bail!("the selection is not of blocks"),
            (Hdf5::Elements, _) => {
                let factors = &input.factors()?;
                let count = factors[0].cells();
                let point = |n| factors.iter().flat_map(move |factor| factor.cell(n));
                let points = (0..count).flat_map(point).map(|(_, at)| at as u64).collect();
                Self::Elements { count, points }
            }
        })
    }
}

impl Job for Reading {
    fn run(&mut self) -> Result<()> {
        let Self { dataset, file_space: space, memory_space, .. } = *self;
        let read = |selected, out: &mut [u8]| {
            checked(selected)?;
            // SAFETY: `out` has the size of the memory space.
            checked(unsafe {
                H5Dread(dataset, H5T_NATIVE_FLOAT_g, memory_space, space, DEFAULT, out.as_mut_ptr())
            })
            .map(drop)
        };
        // SAFETY: every array has a value for each axis, or for each axis of each point.
        unsafe {
            match &self.calls {
                Calls::EachBox { starts, count } => {
                    let size = self.request.len() / starts.len();
                    starts.iter().zip(self.request.chunks_mut(size)).try_for_each(|(start, out)| {
                        let (start, count) = (start.as_ptr(), count.as_ptr());
                        read(
                            H5Sselect_hyperslab(space, SELECT_SET, start, null(), count, null()),
                            out,
                        )
                    })
                }
                Calls::Blocks { stride, count, block } => {
                    let selected = H5Sselect_hyperslab(space, SELECT_SET, &0, stride, count, block);
                    read(selected, &mut self.request)
                }
                Calls::Elements { count, points } => {
                    let selected = H5Sselect_elements(space, SELECT_SET, *count, points.as_ptr());
                    read(selected, &mut self.request)
                }
            }
        }
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        self.run()?;
        self.chunks.check_gathered(&self.request)
    }
}

fn unsigned(values: &[i64]) -> Vec<u64> {
    values.iter().map(|&value| value as u64).collect()
}

fn space(shape: &[u64]) -> Result<Id> {
    // SAFETY: the shape has the rank given.
    checked(unsafe { H5Screate_simple(shape.len() as i32, shape.as_ptr(), null()) })
}

/// A new dataset that holds `chunks`.
fn store(name: &str, space: Id, input: &Input, chunks: &Chunks) -> Result<Id> {
    let chunk_shape = unsigned(&input.chunk_shape().context("the grid is not regular")?);
    let (name, room) = (CString::new(name)?, chunks.bytes.len() + (1 << 20));
    // SAFETY: `H5open` sets the globals, each shape has the dataset's rank, and each chunk is passed
    // with its size.
    unsafe {
        checked(H5open())?;
        let in_memory = checked(H5Pcreate(H5P_CLS_FILE_ACCESS_ID_g))?;
        checked(H5Pset_fapl_core(in_memory, room, false))?;
        let file = checked(H5Fcreate(name.as_ptr(), ACC_TRUNC, DEFAULT, in_memory))?;
        let chunked = checked(H5Pcreate(H5P_CLS_DATASET_CREATE_ID_g))?;
        checked(H5Pset_chunk(chunked, chunk_shape.len() as i32, chunk_shape.as_ptr()))?;
        let cached = checked(H5Pcreate(H5P_CLS_DATASET_ACCESS_ID_g))?;
        checked(H5Pset_chunk_cache(cached, CACHE_SLOTS, room, 0.0))?;
        let item = H5T_NATIVE_FLOAT_g;
        let dataset =
            checked(H5Dcreate2(file, name.as_ptr(), item, space, DEFAULT, chunked, cached))?;
        for (chunk, bytes) in chunks.coordinates().iter().zip(chunks.bytes.chunks(chunks.size)) {
            let corner: Vec<u64> =
                chunk.iter().zip(&chunk_shape).map(|(&n, s)| n as u64 * s).collect();
            checked(H5Dwrite_chunk(
                dataset,
                DEFAULT,
                0,
                corner.as_ptr(),
                bytes.len(),
                bytes.as_ptr(),
            ))?;
        }
        Ok(dataset)
    }
}

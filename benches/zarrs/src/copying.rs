//! Copying a box with zarrs, into a reused buffer.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use unsafe_cell_slice::UnsafeCellSlice;
use zarrplan_bench::chunks::{Chunks, random_bytes};
use zarrplan_bench::input::Input;
use zarrplan_bench::worker::Job;
use zarrs::array::{
    Array, ArrayBuilder, ArrayBytes, ArrayBytesFixedDisjointView, ArraySubset, CodecOptions,
    DataType, FillValue, data_type,
};
use zarrs::storage::store::MemoryStore;

use crate::planning::Subsets;
use crate::{grid, unsigned};

/// The decoded chunks, the plan and the request buffer.
pub struct Views {
    subsets: Subsets,
    chunks: Chunks,
    chunk_shape: Vec<u64>,
    data_type: DataType,
    item_size: usize,
    request: Vec<u8>,
}

impl Views {
    pub fn new(input: &Input) -> Result<Self> {
        let c_order: Vec<i64> = (0..input.shape.len() as i64).collect();
        let chunks = Chunks::new(input, &c_order)?;
        Ok(Self {
            subsets: Subsets::new(input)?,
            chunk_shape: unsigned(&input.chunk_shape().context("the grid is not regular")?),
            data_type: match input.item_size {
                4 => data_type::float32(),
                8 => data_type::float64(),
                size => bail!("no data type of {size} bytes"),
            },
            item_size: input.item_size,
            request: random_bytes(chunks.request_size()),
            chunks,
        })
    }
}

fn view<'a>(
    request: &'a mut [u8],
    item_size: usize,
    shape: &'a [u64],
    part: ArraySubset,
) -> Result<ArrayBytesFixedDisjointView<'a>> {
    // SAFETY: the borrow makes this the buffer's only view.
    Ok(unsafe {
        ArrayBytesFixedDisjointView::new(UnsafeCellSlice::new(request), item_size, shape, part)?
    })
}

impl Job for Views {
    fn run(&mut self) -> Result<()> {
        let shape = self.subsets.request.shape();
        self.subsets.walk(|coordinates, in_chunk, in_request| {
            let chunk = &*self.chunks.chunk(coordinates.iter().map(|&chunk| chunk as usize));
            let mut target = view(&mut self.request, self.item_size, shape, in_request)?;
            if in_chunk.shape() == self.chunk_shape {
                return Ok(target.copy_from_slice(chunk)?);
            }
            let whole = ArrayBytes::new_flen(chunk);
            let part = whole.extract_array_subset(&in_chunk, &self.chunk_shape, &self.data_type)?;
            Ok(target.copy_from_slice(&part.into_fixed()?)?)
        })
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        self.run()?;
        self.chunks.check_gathered(&self.request)
    }
}

/// The same chunks in a memory store, uncompressed.
pub struct Retrieve {
    array: Array<MemoryStore>,
    options: CodecOptions,
    buffers: Views,
}

impl Retrieve {
    pub fn new(input: &Input) -> Result<Self> {
        let mut buffers = Views::new(input)?;
        let fill = FillValue::new(vec![0; input.item_size]);
        let array =
            ArrayBuilder::new_with_chunk_grid(grid(input)?, buffers.data_type.clone(), fill)
                .build(Arc::new(MemoryStore::new()), "/")?;
        buffers.subsets.walk(|coordinates, _, _| {
            let chunk = &*buffers.chunks.chunk(coordinates.iter().map(|&chunk| chunk as usize));
            Ok(array.store_chunk(coordinates, ArrayBytes::new_flen(chunk))?)
        })?;
        let options =
            CodecOptions::default().with_concurrent_target(1).with_chunk_concurrent_minimum(1);
        Ok(Self { array, options, buffers })
    }
}

impl Job for Retrieve {
    fn run(&mut self) -> Result<()> {
        let Views { subsets, request, item_size, .. } = &mut self.buffers;
        let shape = subsets.request.shape();
        let mut target =
            view(request, *item_size, shape, ArraySubset::new_with_shape(shape.into()))?;
        Ok(self.array.retrieve_array_subset_into_opt(
            &subsets.request,
            (&mut target).into(),
            &self.options,
        )?)
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        self.run()?;
        self.buffers.chunks.check_gathered(&self.buffers.request)
    }
}

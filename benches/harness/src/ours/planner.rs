//! From an input to a partition, with everything that is not timed made beforehand.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use anyhow::{Result, bail};

use super::api::{self, Api, Error, Handle, Raw, Selector, call};
use crate::input::{Input, Selection, read_array, read_arrays};

pub struct Planner {
    pub api: &'static Api,
    grid: Handle,
    identity: Handle,
    selection: Selection,
    flags: u32,
    selectors: Vec<Selector>,
    /// What the selectors point at.
    _arrays: Arrays,
}

#[derive(Default)]
struct Arrays {
    indices: Vec<Vec<i64>>,
    mask: Vec<u8>,
    extents: Vec<i64>,
}

impl Planner {
    pub fn new(api: &'static Api, input: &Input) -> Result<Self> {
        let mut arrays = Arrays::default();
        let (flags, selectors) = match &input.selection {
            Selection::Slab { start, count, step } => {
                let slice = |axis: usize| slice_selector(start[axis], count[axis], step[axis]);
                (api::SELECT_NUMPY, (0..start.len()).map(slice).collect())
            }
            Selection::Points { files } => {
                (api::SELECT_VECTORIZED, arrays.lists(read_arrays(files)?))
            }
            Selection::Outer { files } => (api::SELECT_OUTER, arrays.lists(read_arrays(files)?)),
            Selection::Mask { file } => {
                (arrays.mask, arrays.extents) = (read_array(file)?, input.shape.clone());
                let mask = array_selector(api::DTYPE_BOOL, &arrays.mask, &arrays.extents);
                (api::SELECT_NUMPY, vec![mask])
            }
        };
        // SAFETY: the shape has the rank given.
        let identity = unsafe {
            Handle::new(api.transform_free, |out, error| {
                (api.transform_create)(
                    input.shape.len(),
                    ptr::null(),
                    input.shape.as_ptr(),
                    out,
                    error,
                )
            })?
        };
        let (grid, selection) = (stored_grid(api, input)?, input.selection.clone());
        Ok(Self { api, grid, identity, selection, flags, selectors, _arrays: arrays })
    }

    /// Selects, plans and partitions.
    pub fn partition(&self) -> Result<Partition> {
        let Self { api, selectors, .. } = self;
        // SAFETY: the handles are alive, and the selectors point into arrays that we keep.
        unsafe {
            let selected = Handle::new(api.transform_free, |out, error| {
                let (count, first) = (selectors.len(), selectors.as_ptr());
                (api.transform_select)(self.identity.raw, count, first, self.flags, out, error)
            })?;
            let plan = Handle::new(api.plan_free, |out, error| {
                (api.plan_create)(selected.raw, self.grid.raw, out, error)
            })?;
            Partition::new(api, |out, error| (api.plan_partition)(plan.raw, out, error))
        }
    }

    #[inline(always)]
    pub fn partition_from_slice(&self) -> Result<Partition> {
        let Selection::Slab { start, count, step } = &self.selection else {
            bail!("partition_from_slice needs a box");
        };
        let (rank, start, count, step) =
            (start.len(), start.as_ptr(), count.as_ptr(), step.as_ptr());
        // SAFETY: a slab's three arrays have one length.
        unsafe {
            Partition::new(self.api, |out, error| {
                (self.api.partition_from_slice)(self.grid.raw, rank, start, count, step, out, error)
            })
        }
    }
}

impl Arrays {
    fn lists(&mut self, indices: Vec<Vec<i64>>) -> Vec<Selector> {
        self.extents = indices.iter().map(|list| list.len() as i64).collect();
        self.indices = indices;
        let lists = self.indices.iter().zip(self.extents.chunks(1));
        lists.map(|(list, shape)| array_selector(api::DTYPE_INT64, list, shape)).collect()
    }
}

fn slice_selector(start: i64, count: i64, step: i64) -> Selector {
    let unused = array_selector::<u8>(0, &[], &[]);
    Selector { kind: api::SELECTOR_SLICE, start, stop: start + count * step, step, ..unused }
}

fn array_selector<T>(dtype: i32, data: &[T], shape: &[i64]) -> Selector {
    Selector {
        kind: api::SELECTOR_ARRAY,
        dtype,
        start: 0,
        stop: 0,
        step: 0,
        data: data.as_ptr().cast(),
        rank: shape.len(),
        shape: shape.as_ptr(),
        strides: ptr::null(),
    }
}

/// The grid of shards, or else of chunks.
fn stored_grid(api: &Api, input: &Input) -> Result<Handle> {
    let (rank, shape) = (input.shape.len(), input.shape.as_ptr());
    let regular = input.shards.clone().or_else(|| input.chunk_shape());
    let counts: Vec<usize> = input.edges.iter().map(Vec::len).collect();
    // SAFETY: each array has an entry for every axis, or as many as the counts add up to.
    unsafe {
        Handle::new(api.grid_free, |out, error| match &regular {
            Some(chunks) => (api.grid_create)(rank, shape, chunks.as_ptr(), out, error),
            None => {
                let (counts, edges) = (counts.as_ptr(), input.edges.concat());
                (api.grid_create_rectilinear)(
                    rank,
                    shape,
                    counts,
                    edges.as_ptr(),
                    ptr::null(),
                    out,
                    error,
                )
            }
        })
    }
}

pub struct Partition {
    pub api: &'static Api,
    pub handle: Handle,
}

impl Partition {
    /// # Safety
    /// `create` must make a partition.
    #[inline(always)]
    unsafe fn new(
        api: &'static Api,
        create: impl FnOnce(*mut Raw, *mut Error) -> i32,
    ) -> Result<Self> {
        // SAFETY: passed on to the caller.
        Ok(Self { api, handle: unsafe { Handle::new(api.partition_free, create)? } })
    }

    #[inline(always)]
    pub fn row_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: the handle is alive.
        call(|error| unsafe {
            (self.api.partition_row_count)(self.handle.raw, &mut count, error)
        })?;
        Ok(count as usize)
    }

    pub fn table_count(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { (self.api.partition_table_count)(self.handle.raw) }
    }

    /// Writes CHUNK for every row, and gives the number of rows.
    #[inline(always)]
    pub fn read_chunks(&self, out: &mut [i64]) -> Result<usize> {
        let (rows, raw) = (self.row_count()?, self.handle.raw);
        // SAFETY: the capacity is that of `out`.
        call(|error| unsafe {
            (self.api.partition_rows)(
                raw,
                api::COLUMN_CHUNK,
                0,
                rows,
                out.as_mut_ptr(),
                out.len(),
                error,
            )
        })?;
        Ok(rows)
    }

    /// Borrows an int64 column.
    pub fn column(&self, table: usize, column: i32) -> Result<&[i64]> {
        let mut out = MaybeUninit::uninit();
        // SAFETY: success fills `out` with a column that lives as long as the handle. No table is
        // empty, so its data is not null.
        unsafe {
            call(|error| {
                (self.api.partition_column)(self.handle.raw, table, column, out.as_mut_ptr(), error)
            })?;
            let out = out.assume_init();
            Ok(slice::from_raw_parts(out.data, out.length * out.width))
        }
    }

    pub fn subdivide(&self, row: usize, chunk_shape: &[i64]) -> Result<Self> {
        let (rank, shape) = (chunk_shape.len(), chunk_shape.as_ptr());
        // SAFETY: the shape has the rank given.
        unsafe {
            Self::new(self.api, |out, error| {
                (self.api.partition_subdivide)(self.handle.raw, row as i64, rank, shape, out, error)
            })
        }
    }
}

//! From an input to a partition, with everything that is not timed made beforehand.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use anyhow::{Result, bail};

use super::api::{self, Api, Error, Handle, Raw, call};
use super::selecting::Selecting;
use crate::input::{Input, Selection};

pub struct Planner {
    pub api: &'static Api,
    grid: Handle,
    selecting: Selecting,
    selection: Selection,
}

impl Planner {
    pub fn new(api: &'static Api, input: &Input) -> Result<Self> {
        let (grid, selecting) = (stored_grid(api, input)?, Selecting::new(api, input)?);
        Ok(Self { api, grid, selecting, selection: input.selection.clone() })
    }

    /// Selects, plans and partitions.
    pub fn partition(&self) -> Result<Partition> {
        let (api, selected) = (self.api, self.selecting.select()?);
        // SAFETY: the handles are alive.
        unsafe {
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
        // SAFETY: a box's three arrays have one length.
        unsafe {
            Partition::new(self.api, |out, error| {
                (self.api.partition_from_slice)(self.grid.raw, rank, start, count, step, out, error)
            })
        }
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

    pub fn request_rank(&self) -> usize {
        // SAFETY: the handle is alive.
        unsafe { (self.api.partition_request_rank)(self.handle.raw) }
    }

    /// `order` is that of a chunk's axes. Without `strides`, the request is in C order.
    pub fn copier(
        &self,
        item_size: usize,
        order: &[i64],
        strides: Option<&[i64]>,
    ) -> Result<Handle> {
        let (api, raw) = (self.api, self.handle.raw);
        let (rank, order) = (order.len(), order.as_ptr());
        let (axes, strides) =
            strides.map_or_else(|| (self.request_rank(), ptr::null()), |s| (s.len(), s.as_ptr()));
        // SAFETY: each array has the rank given.
        unsafe {
            Handle::new(api.copier_free, |out, error| {
                (api.copier_create)(raw, item_size, rank, order, axes, strides, 0, out, error)
            })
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

//! Planning, and then a projection for each row.

use std::ptr::null_mut;

use anyhow::{Result, ensure};

use super::api::{Api, Handle, call};
use super::planner::{Partition, Planner};
use crate::input::Input;
use crate::worker::Job;

pub struct Projections {
    pub planner: Planner,
    /// Whether to take each projection's two transforms out, as handles of their own.
    pub unpack: bool,
}

impl Job for Projections {
    fn run(&mut self) -> Result<()> {
        let partition = self.planner.partition()?;
        for row in 0..partition.row_count()? {
            let projection = projection(&partition, row)?;
            if self.unpack {
                transforms(partition.api, &projection)?;
            }
        }
        Ok(())
    }

    fn check(&mut self, input: &Input) -> Result<()> {
        let (api, partition) = (self.planner.api, self.planner.partition()?);
        let (factors, chunks, locate) =
            (input.factors()?, input.touched_chunks()?, input.locator());
        ensure!(partition.row_count()? == chunks.len(), "the rows are not the touched chunks");
        let mut unseen: usize = factors.iter().map(|factor| factor.cells()).product();
        for (row, chunk) in chunks.iter().enumerate() {
            let [local, request] = transforms(api, &projection(&partition, row)?)?;
            let local = apply_to_domain(api, &local, factors.len(), chunk.len())?;
            let request = apply_to_domain(api, &request, factors.len(), factors.len())?;
            for (local, request) in local.chunks(chunk.len()).zip(request.chunks(factors.len())) {
                let cell = factors.iter().zip(request).flat_map(|(of, &at)| of.cell(at as usize));
                let expected = cell.map(|(axis, at)| locate(axis, at));
                let given = chunk.iter().copied().zip(local.iter().copied());
                ensure!(given.eq(expected), "row {row} misplaces the cell {request:?}");
                unseen = unseen.wrapping_sub(1);
            }
        }
        ensure!(unseen == 0, "the projections do not add up to the request");
        Ok(())
    }
}

fn projection(partition: &Partition, row: usize) -> Result<Handle> {
    let Partition { api, handle } = partition;
    // SAFETY: the partition is alive.
    unsafe {
        Handle::new(api.projection_free, |out, error| {
            (api.partition_projection)(handle.raw, row as i64, out, error)
        })
    }
}

/// To the chunk's coordinates, and to the request's.
fn transforms(api: &Api, projection: &Handle) -> Result<[Handle; 2]> {
    let (mut local, mut request) = (null_mut(), null_mut());
    // SAFETY: the projection is alive, and success gives two transforms.
    unsafe {
        call(|error| (api.projection_transforms)(projection.raw, &mut local, &mut request, error))?;
        Ok([local, request].map(|raw| Handle::adopt(raw, api.transform_free)))
    }
}

/// The outputs for every cell of a zero-origin domain, in C order.
fn apply_to_domain(api: &Api, transform: &Handle, rank: usize, outputs: usize) -> Result<Vec<i64>> {
    let (raw, mut shape) = (transform.raw, vec![0; rank]);
    // SAFETY: the shape has the rank given.
    call(|error| unsafe {
        (api.transform_domain)(raw, rank, null_mut(), shape.as_mut_ptr(), error)
    })?;
    let count = shape.iter().product::<i64>() as usize;
    let mut cells = vec![0; count * rank];
    for (mut flat, cell) in (0..).zip(cells.chunks_mut(rank)) {
        for (coordinate, extent) in cell.iter_mut().zip(&shape).rev() {
            (flat, *coordinate) = (flat / extent, flat % extent);
        }
    }
    let mut out = vec![0; count * outputs];
    // SAFETY: both arrays hold `count` points of their rank.
    call(|error| unsafe {
        (api.transform_apply)(raw, count, rank, cells.as_ptr(), outputs, out.as_mut_ptr(), error)
    })?;
    Ok(out)
}

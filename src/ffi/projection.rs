//! Projections.

use super::guard::{create, create_pair, guard};
use super::partition::{coverage_constant, zarrplan_partition};
use super::pointers::{handle, output, write_optional_axes};
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::zarrplan_transform;
use crate::Projection;

/// One row of a partition as a chunk and two transforms, as TensorStore and zarr-indexing give it.
/// The caller owns a projection until zarrplan_projection_free; any threads may share it.
pub struct zarrplan_projection(Projection);

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_projection_free(projection: Option<Box<zarrplan_projection>>) {
    drop(projection);
}

/// The projection of a row. To walk them all, count the rows from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_partition_projection(
    partition: Option<&zarrplan_partition>,
    row: i64,
    out: *mut *mut zarrplan_projection,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        handle("partition", partition)?.0.projection(row).map(zarrplan_projection)
    })
}

/// The chunk's number and its box in storage; each output may be NULL. rank is the storage rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_projection_chunk(
    projection: Option<&zarrplan_projection>,
    rank: usize,
    chunk: *mut i64,
    start: *mut i64,
    data_shape: *mut i64,
    codec_shape: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let spec = &handle("projection", projection)?.0.chunk;
        write_optional_axes(
            rank,
            [
                (chunk, spec.chunk()),
                (start, spec.start()),
                (data_shape, spec.data_shape()),
                (codec_shape, spec.codec_shape()),
            ],
        )
    })
}

/// Writes a ZARRPLAN_COVERAGE_ constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_projection_coverage(
    projection: Option<&zarrplan_projection>,
    out: *mut u8,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        output("out", out)?.write(coverage_constant(handle("projection", projection)?.0.coverage));
        Ok(())
    })
}

/// Two new transforms from the row's cells: to coordinates in the chunk, and to request
/// coordinates. Their domain is the one that zarrplan_transform_intersect gives for the chunk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_projection_transforms(
    projection: Option<&zarrplan_projection>,
    local: *mut *mut zarrplan_transform,
    request: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create_pair([local, request], error, || {
        let projection = &handle("projection", projection)?.0;
        Ok(Some(
            [&projection.local, &projection.request].map(|each| zarrplan_transform(each.clone())),
        ))
    })
}

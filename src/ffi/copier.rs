//! Copiers.

use std::ffi::c_void;

use super::guard::{create, guard};
use super::partition::zarrplan_partition;
use super::pointers::{
    axis_numbers, checked, handle, inputs, optional_axes, output, outputs, write_all,
};
use super::status::{zarrplan_error, zarrplan_status};
use crate::copy::{Buffer, Operation};
use crate::error::error;
use crate::{Copier, CopyLayout, Run};

/// A partition bound to an item size and two memory layouts. The caller owns a copier until
/// zarrplan_copier_free; any threads may share it, and may gather or fill different rows into one
/// request buffer at once. A copy writes only the row's cells, and allocates nothing. A gather or a
/// scatter may load, and then drop, the bytes that lie between those cells in its source.
pub struct zarrplan_copier(Copier);

/// Flag: chunk buffers have the data shape, as in N5, rather than the codec shape.
pub const ZARRPLAN_COPY_CLIPPED_CHUNKS: u32 = 1;

/// `count` items. Offsets are bytes from each buffer's lowest address, and strides are bytes.
#[repr(C)]
pub struct zarrplan_run {
    pub count: i64,
    pub chunk_offset: i64,
    pub chunk_stride: i64,
    pub request_offset: i64,
    pub request_stride: i64,
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_copier_free(copier: Option<Box<zarrplan_copier>>) {
    drop(copier);
}

/// chunk_order lists the storage axes from slowest to fastest in a chunk buffer (NULL: C order).
/// request_strides are in bytes, of any sign (NULL: C order); zeros broadcast a value in a scatter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_create(
    partition: Option<&zarrplan_partition>,
    item_size: usize,
    storage_rank: usize,
    chunk_order: *const i64,
    request_rank: usize,
    request_strides: *const i64,
    flags: u32,
    out: *mut *mut zarrplan_copier,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let partition = &handle("partition", partition)?.0;
        if flags & !ZARRPLAN_COPY_CLIPPED_CHUNKS != 0 {
            return Err(error!(InvalidArgument, "the copy flags {flags} are unknown"));
        }
        let order =
            optional_axes("chunk_order", chunk_order, storage_rank, partition.storage_rank())?;
        let order = order.map(|order| axis_numbers("chunk_order", order)).transpose()?;
        let layout = CopyLayout {
            chunk_order: order.as_deref(),
            request_strides: optional_axes(
                "request_strides",
                request_strides,
                request_rank,
                partition.domain().rank(),
            )?,
            clipped_chunks: flags != 0,
        };
        Copier::new(partition, item_size, layout).map(zarrplan_copier)
    })
}

/// The bytes that the request buffer needs.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_copier_request_size(copier: Option<&zarrplan_copier>) -> usize {
    copier.map_or(0, |copier| copier.0.request_size())
}

/// The bytes of a row's chunk buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_chunk_size(
    copier: Option<&zarrplan_copier>,
    row: i64,
    out: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        output("out", out)?.write(handle("copier", copier)?.0.chunk_size(row)?);
        Ok(())
    })
}

/// A buffer's name, address and size. A value has no size of its own.
type NamedBuffer = (&'static str, *const c_void, Option<usize>);

/// The operation is a type of its own, so that each is compiled apart.
#[inline(always)]
unsafe fn copy(
    copier: Option<&zarrplan_copier>,
    operation: impl Fn() -> Operation,
    row: i64,
    [source, target]: [NamedBuffer; 2],
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(
        error,
        #[inline(always)]
        || {
            let copier = &handle("copier", copier)?.0;
            let open = |(name, start, size): NamedBuffer| {
                let size = size.unwrap_or(copier.item_size());
                checked(name, start.cast::<u8>(), size).map(|start| Buffer { start, size })
            };
            copier.copy(operation(), row, open(source)?, open(target)?)
        },
    )
}

/// Copies a row's cells from its chunk into the request.
///
/// Here and below, each buffer is given by its lowest address and its size in bytes, and needs no
/// alignment. One too short for its whole shape is INVALID_ARGUMENT before any byte moves, and so
/// are two that overlap. So is a gather or fill whose request strides do not nest: leaving out axes
/// of extent 1, each |stride| must be at least item_size + the sum of (extent - 1) * |stride| over
/// the smaller ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_gather(
    copier: Option<&zarrplan_copier>,
    row: i64,
    chunk: *const c_void,
    chunk_size: usize,
    request: *mut c_void,
    request_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    copy(
        copier,
        || Operation::Gather,
        row,
        [("chunk", chunk, Some(chunk_size)), ("request", request, Some(request_size))],
        error,
    )
}

/// Copies a row's cells from the request into its chunk. Where a cell is named twice, the later
/// request cell in C order wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_scatter(
    copier: Option<&zarrplan_copier>,
    row: i64,
    chunk: *mut c_void,
    chunk_size: usize,
    request: *const c_void,
    request_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    copy(
        copier,
        || Operation::Scatter,
        row,
        [("request", request, Some(request_size)), ("chunk", chunk, Some(chunk_size))],
        error,
    )
}

/// For a chunk that is not stored: writes the item at `value` to the row's request cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_fill(
    copier: Option<&zarrplan_copier>,
    row: i64,
    value: *const c_void,
    request: *mut c_void,
    request_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    copy(
        copier,
        || Operation::Fill,
        row,
        [("value", value, None), ("request", request, Some(request_size))],
        error,
    )
}

/// Writes the item at `value` to the chunk's cells past the array's edge, which scatter leaves alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_pad(
    copier: Option<&zarrplan_copier>,
    row: i64,
    value: *const c_void,
    chunk: *mut c_void,
    chunk_size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    copy(
        copier,
        || Operation::Pad,
        row,
        [("value", value, None), ("chunk", chunk, Some(chunk_size))],
        error,
    )
}

/// The row's next runs, for a host that copies by itself. *cursor is 0 at first and otherwise
/// opaque; *count is 0 once all are given. Copying them in order has the effect of gather, or of
/// scatter. A capacity of 0 is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_runs(
    copier: Option<&zarrplan_copier>,
    row: i64,
    cursor: *mut i64,
    out: *mut zarrplan_run,
    capacity: usize,
    count: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let copier = &handle("copier", copier)?.0;
        if capacity == 0 {
            return Err(error!(InvalidArgument, "the capacity for runs is 0"));
        }
        let start = inputs("cursor", cursor, 1)?[0];
        let (out, count) = (outputs("out", out, capacity)?, output("count", count)?);
        let mut written = 0;
        *cursor = copier.next_runs(row, start, capacity, |run| {
            let Run { count, chunk_offset, chunk_stride, request_offset, request_stride } = run;
            write_all(
                &mut out[written..],
                [zarrplan_run {
                    count,
                    chunk_offset,
                    chunk_stride,
                    request_offset,
                    request_stride,
                }],
            );
            written += 1;
        })?;
        count.write(written);
        Ok(())
    })
}

/// Where the row's whole chunk buffer can be decoded straight into the request buffer: its byte
/// offset there, or -1. Exact where every table is strided; otherwise it may answer -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_copier_direct_offset(
    copier: Option<&zarrplan_copier>,
    row: i64,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let offset = handle("copier", copier)?.0.direct_offset(row)?;
        output("out", out)?.write(offset.map_or(-1, |offset| offset as i64));
        Ok(())
    })
}

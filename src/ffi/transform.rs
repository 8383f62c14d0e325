//! Making and inspecting transforms.

use std::ffi::{c_char, c_void};

use super::guard::{create, guard};
use super::index_array::{ZARRPLAN_DTYPE_INT64, index_view};
use super::pointers::{
    axes_or_zeros, checked, handle, lend, new_axes, numbered, output, sized_outputs, text_bytes,
    write_all, write_optional_axes, write_text,
};
use super::status::{zarrplan_error, zarrplan_status};
use crate::error::error;
use crate::{Domain, IndexArray, Map, Result, Transform, check};

/// A view of an array: a request domain, and for each storage axis a map from a request cell to its
/// coordinate there. The caller owns a transform until zarrplan_transform_free; any threads may
/// share it.
pub struct zarrplan_transform(pub(super) Transform);

/// storage = offset
pub const ZARRPLAN_MAP_CONSTANT: i32 = 1;
/// storage = offset + stride * (the coordinate on request_axis)
pub const ZARRPLAN_MAP_AFFINE: i32 = 2;
/// storage = offset + stride * array[position]
pub const ZARRPLAN_MAP_ARRAY: i32 = 3;

/// The map of one storage axis. Fields that the kind does not use are ignored, or 0 on output.
#[repr(C)]
pub struct zarrplan_map {
    pub kind: i32,
    /// The array's integer type.
    pub dtype: i32,
    pub offset: i64,
    pub stride: i64,
    pub request_axis: usize,
    /// Element (0, ..., 0) of the array, read during the call only.
    pub data: *const c_void,
    /// The array has the request's rank, and on each axis the request's extent or 1.
    pub shape: *const i64,
    /// In bytes, of any sign; NULL means C order.
    pub strides: *const i64,
}

/// Reads only the fields that the kind uses, since the others may be uninitialised.
unsafe fn read_map(map: *const zarrplan_map, rank: usize) -> Result<Map> {
    Ok(match (*map).kind {
        ZARRPLAN_MAP_CONSTANT => Map::Constant((*map).offset),
        ZARRPLAN_MAP_AFFINE => {
            Map::Affine { axis: (*map).request_axis, offset: (*map).offset, stride: (*map).stride }
        }
        ZARRPLAN_MAP_ARRAY => {
            let view = index_view((*map).dtype, (*map).data, rank, (*map).shape, (*map).strides)?;
            let array = IndexArray::from_view(&view)?;
            Map::Array { array, offset: (*map).offset, stride: (*map).stride }
        }
        kind => return Err(error!(InvalidArgument, "{kind} is not a kind of map")),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_transform_free(transform: Option<Box<zarrplan_transform>>) {
    drop(transform);
}

pub(super) unsafe fn domain_of(
    rank: usize,
    origin: *const i64,
    shape: *const i64,
) -> Result<Domain> {
    let shape = new_axes("shape", shape, rank)?;
    Domain::new(axes_or_zeros("origin", origin, rank, rank)?, shape)
}

/// The identity over [origin, origin + shape); origin NULL means zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_create(
    rank: usize,
    origin: *const i64,
    shape: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Ok(zarrplan_transform(Transform::identity(domain_of(rank, origin, shape)?)))
    })
}

/// A transform over that domain with a map for each storage axis. An array that cannot vary
/// becomes a constant. A map that does not fit the domain is SHAPE_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_create_from_maps(
    request_rank: usize,
    origin: *const i64,
    shape: *const i64,
    storage_rank: usize,
    maps: *const zarrplan_map,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let domain = domain_of(request_rank, origin, shape)?;
        check::rank(storage_rank)?;
        let first = checked("maps", maps, storage_rank)?;
        let maps = (0..storage_rank)
            .map(|axis| read_map(first.add(axis), request_rank).map_err(|e| e.on_axis(axis)));
        Transform::new(domain, maps.collect::<Result<_>>()?).map(zarrplan_transform)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_transform_request_rank(transform: Option<&zarrplan_transform>) -> usize {
    transform.map_or(0, |transform| transform.0.request_rank())
}

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_transform_storage_rank(transform: Option<&zarrplan_transform>) -> usize {
    transform.map_or(0, |transform| transform.0.storage_rank())
}

/// The request's origin and shape; either may be NULL. rank is the request rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_domain(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    origin: *mut i64,
    shape: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_domain(handle("transform", transform)?.0.domain(), rank, origin, shape))
}

pub(super) unsafe fn write_domain(
    domain: &Domain,
    rank: usize,
    origin: *mut i64,
    shape: *mut i64,
) -> Result<()> {
    write_optional_axes(rank, [(origin, domain.origin()), (shape, domain.shape())])
}

/// The map of a storage axis. An array's shape stays valid until the transform is freed, and its
/// data is NULL: zarrplan_transform_index_array copies the values out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_map(
    transform: Option<&zarrplan_transform>,
    axis: usize,
    out: *mut zarrplan_map,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let map = numbered("axis", handle("transform", transform)?.0.maps(), axis)?;
        let (kind, dtype, request_axis, shape) = match map {
            Map::Constant(_) => (ZARRPLAN_MAP_CONSTANT, 0, 0, std::ptr::null()),
            Map::Affine { axis, .. } => (ZARRPLAN_MAP_AFFINE, 0, *axis, std::ptr::null()),
            Map::Array { array, .. } => {
                (ZARRPLAN_MAP_ARRAY, ZARRPLAN_DTYPE_INT64, 0, lend(array.shape()))
            }
        };
        let ((offset, stride), data, strides) =
            (map.offset_and_stride(), std::ptr::null(), std::ptr::null());
        output("out", out)?.write(zarrplan_map {
            kind,
            dtype,
            offset,
            stride,
            request_axis,
            data,
            shape,
            strides,
        });
        Ok(())
    })
}

/// Copies the values of a storage axis's array map, in C order; capacity counts int64 values.
/// Ranges of more than 2^32 - 1 cells are LIMIT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_index_array(
    transform: Option<&zarrplan_transform>,
    axis: usize,
    out: *mut i64,
    capacity: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let Map::Array { array, .. } =
            numbered("axis", handle("transform", transform)?.0.maps(), axis)?
        else {
            return Err(error!(InvalidArgument, "the map has no array").on_axis(axis));
        };
        write_all(sized_outputs(out, capacity, check::entries(array.shape())?)?, array.values());
        Ok(())
    })
}

/// 1 if the transforms have one domain and map each cell to the same place, and otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_transform_equal(
    transform: Option<&zarrplan_transform>,
    other: Option<&zarrplan_transform>,
) -> i32 {
    let mut equal = false;
    let compare = || {
        equal = handle("transform", transform)?.0 == handle("other", other)?.0;
        Ok(())
    };
    // SAFETY: there is no error struct to write.
    unsafe { guard(std::ptr::null_mut(), compare) };
    equal.into()
}

/// A description for people, such as "{[0, 40)} -> (10 + 1 * x0, 7)". Long arrays are cut short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_to_text(
    transform: Option<&zarrplan_transform>,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_text(&handle("transform", transform)?.0, buffer, capacity, length))
}

/// Reads an ndsel 1.0-draft.2 message of any kind, or TensorStore's IndexTransform JSON (which has
/// no "kind"). A malformed one is PARSE, with ndsel's reason code in the message, and an unbounded
/// domain is UNSUPPORTED. Implicit bounds count as explicit, and labels are dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_from_json(
    json: *const c_char,
    length: usize,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Transform::from_json(text_bytes("json", json, length)?).map(zarrplan_transform)
    })
}

/// Writes ndsel's canonical body without "kind", which TensorStore reads too. Ranges are spelled
/// out, and text that would be longer than 256 MiB is LIMIT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_to_json(
    transform: Option<&zarrplan_transform>,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_text(handle("transform", transform)?.0.json()?, buffer, capacity, length))
}

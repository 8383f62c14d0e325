//! The algebra of transforms.

use super::guard::{create, create_pair, guard};
use super::pointers::{axes, axis_numbers, handle, inputs, outputs};
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::{domain_of, write_domain, zarrplan_transform};
use crate::{Result, Transform, check};

unsafe fn derive(
    transform: Option<&zarrplan_transform>,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
    make: impl FnOnce(&Transform) -> Result<Transform>,
) -> zarrplan_status {
    create(out, error, || make(&handle("transform", transform)?.0).map(zarrplan_transform))
}

/// The transform that applies `inner` and then `transform`. `inner` must map into its domain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_compose(
    transform: Option<&zarrplan_transform>,
    inner: Option<&zarrplan_transform>,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    derive(transform, out, error, |t| t.compose(&handle("inner", inner)?.0))
}

/// Adds shift to every storage coordinate; rank is the storage rank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_translate(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    shift: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    derive(transform, out, error, |t| t.translate(axes("shift", shift, rank, t.storage_rank())?))
}

/// Adds shift to every request coordinate. Each cell keeps its place in storage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_translate_domain_by(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    shift: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    derive(transform, out, error, |t| {
        t.translate_domain_by(axes("shift", shift, rank, t.request_rank())?)
    })
}

/// Moves the request's origin. Each cell keeps its place in storage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_translate_domain_to(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    origin: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    derive(transform, out, error, |t| {
        t.translate_domain_to(axes("origin", origin, rank, t.request_rank())?)
    })
}

/// Reorders the request axes: new axis i is old axis order[i], as in NumPy's transpose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_permute(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    order: *const i64,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    derive(transform, out, error, |t| {
        t.permute(&axis_numbers("order", axes("order", order, rank, t.request_rank())?)?)
    })
}

/// The transform from storage back to the request. It exists when every map is a constant or has a
/// stride of 1 or -1, and each request axis is read once or has extent 1; else INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_invert(
    transform: Option<&zarrplan_transform>,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    derive(transform, out, error, Transform::invert)
}

/// Maps count x request_rank coordinates to count x storage_rank. A point outside the domain is
/// OUT_OF_BOUNDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_apply(
    transform: Option<&zarrplan_transform>,
    count: usize,
    request_rank: usize,
    points: *const i64,
    storage_rank: usize,
    out: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let transform = &handle("transform", transform)?.0;
        check::same_rank("each point", request_rank, transform.request_rank())?;
        check::same_rank("each result", storage_rank, transform.storage_rank())?;
        let points = inputs("points", points, count.saturating_mul(request_rank))?;
        transform.write_applied(
            count,
            points,
            outputs("out", out, count.saturating_mul(storage_rank))?,
        )
    })
}

/// The smallest box of storage that holds every selected cell: all zeros for an empty request.
/// rank is the storage rank, and either output may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_bounding_box(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    origin: *mut i64,
    shape: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        write_domain(&handle("transform", transform)?.0.bounding_box()?, rank, origin, shape)
    })
}

/// The request cells that lie in the box [origin, origin + shape) of storage (origin NULL: zeros),
/// as two new transforms over one domain: to storage, and to request positions. That domain has
/// origin zero and the request's axes, except that axes which index arrays tie together become one.
/// If no cell survives, the call succeeds and both are NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_transform_intersect(
    transform: Option<&zarrplan_transform>,
    rank: usize,
    origin: *const i64,
    shape: *const i64,
    restricted: *mut *mut zarrplan_transform,
    positions: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create_pair([restricted, positions], error, || {
        let transform = &handle("transform", transform)?.0;
        check::same_rank("the box", rank, transform.storage_rank())?;
        let part = transform.intersect(&domain_of(rank, origin, shape)?)?;
        Ok(part.map(|part| [part.transform, part.positions].map(zarrplan_transform)))
    })
}

//! Opening an array, and its views.

use std::ffi::c_char;

use super::guard::{create, guard};
use super::layout::zarrplan_layout;
use super::pointers::{handle, write_axes};
use super::select::{hyperslab, mode_of, select, zarrplan_selector};
use super::status::{zarrplan_error, zarrplan_status};
use super::store::{open_monitor, zarrplan_monitor, zarrplan_store};
use super::strings::{self, text};
use super::transfer::{open_options, zarrplan_options};
use super::transform::zarrplan_transform;
use crate::Array;

/// A stored array, or a view of one. Making a view reads nothing.
pub struct zarrplan_array(pub(super) Array);

/// Opens the array at a path inside a store, such as "0" or "obs/age". "" is the store's root. A missing array
/// is NOT_FOUND, a group is INVALID_ARGUMENT, and an unknown codec is UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_open(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Array::open_in(&handle("store", store)?.0, text("path", path)?).map(zarrplan_array)
    })
}

/// Opens an array from metadata in hand, and reads nothing. Options that are not NULL replace the layout's own
/// and the store's limits on fetches, and can describe a data type that only the host knows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_from_layout(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    layout: Option<&zarrplan_layout>,
    options: *const zarrplan_options,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (store, layout) = (&handle("store", store)?.0, &handle("layout", layout)?.0);
        let options = (!options.is_null()).then(|| open_options(layout, options)).transpose()?;
        Array::with_layout(store, text("path", path)?, layout, options.as_ref()).map(zarrplan_array)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_free(array: Option<Box<zarrplan_array>>) {
    drop(array);
}

/// The view's rank.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_array_rank(array: Option<&zarrplan_array>) -> usize {
    array.map_or(0, |array| array.0.shape().len())
}

/// The view's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_shape(
    array: Option<&zarrplan_array>,
    rank: usize,
    shape: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let array = &handle("array", array)?.0;
        write_axes(shape, rank, array.shape()).map_err(|error| array.stored.locate(error))
    })
}

/// A new handle to the stored array's layout, which gives its data type, chunks and codecs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_layout(
    array: Option<&zarrplan_array>,
    out: *mut *mut zarrplan_layout,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Ok(zarrplan_layout(handle("array", array)?.0.layout().clone())))
}

/// A new handle to the transform from the view's cells to the stored array's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_transform(
    array: Option<&zarrplan_array>,
    out: *mut *mut zarrplan_transform,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Ok(zarrplan_transform(handle("array", array)?.0.transform().clone())))
}

/// 1 if both are views of one stored array, and otherwise 0. For folders that is so by whatever path they were
/// opened. For other stores it is known only if their handles were made from one another.
#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_array_is_same(
    array: Option<&zarrplan_array>,
    other: Option<&zarrplan_array>,
) -> i32 {
    array.zip(other).is_some_and(|(array, other)| array.0.is_same(&other.0)).into()
}

/// Selects from this view, spelled as in Python: "10:50, ::-3, [4, 1, 7], ..., None". `flags` is 0 for NumPy's
/// rules, or as for zarrplan_transform_select.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_select_text(
    array: Option<&zarrplan_array>,
    text: *const c_char,
    flags: u32,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (array, text) = (&handle("array", array)?.0, strings::text("text", text)?);
        array.view(array.transform().select_text(text, mode_of(flags)?)).map(zarrplan_array)
    })
}

/// Selects from this view, as zarrplan_transform_select does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_select(
    array: Option<&zarrplan_array>,
    count: usize,
    selectors: *const zarrplan_selector,
    flags: u32,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let array = &handle("array", array)?.0;
        array.view(select(array.transform(), count, selectors, flags)).map(zarrplan_array)
    })
}

/// A hyperslab of this view, as zarrplan_transform_slice takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_slice(
    array: Option<&zarrplan_array>,
    rank: usize,
    start: *const i64,
    count: *const i64,
    step: *const i64,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let array = &handle("array", array)?.0;
        let (start, count, step) = hyperslab(rank, array.shape().len(), [start, count, step])
            .map_err(|error| array.stored.locate(error))?;
        array.slice(start, count, step).map(zarrplan_array)
    })
}

/// Any view of the stored array, in place of this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_with_transform(
    array: Option<&zarrplan_array>,
    transform: Option<&zarrplan_transform>,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (array, transform) = (&handle("array", array)?.0, &handle("transform", transform)?.0);
        array.with_transform(transform.clone()).map(zarrplan_array)
    })
}

/// The same view, whose every call reports to the monitor; NULL means none. What is made from it inherits that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_with_monitor(
    array: Option<&zarrplan_array>,
    monitor: Option<&zarrplan_monitor>,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Ok(zarrplan_array(handle("array", array)?.0.monitored_by(open_monitor(monitor))))
    })
}

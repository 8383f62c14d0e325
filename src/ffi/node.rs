//! Groups, attributes, and making, resizing and deleting arrays.

use std::ffi::c_char;

use super::array::zarrplan_array;
use super::guard::{create, create_pair, guard};
use super::pointers::{handle, new_axes, optional_axes, output, write_text};
use super::status::{zarrplan_error, zarrplan_status};
use super::store::zarrplan_store;
use super::strings::{self, terminated, zarrplan_strings};
use crate::array::Strings;
use crate::error::{Result, error};
use crate::{Array, Format, NewArray};

fn list_of(names: &[String]) -> Result<zarrplan_strings> {
    Strings::of(names.iter()).map(zarrplan_strings)
}

/// The names of the arrays and of the groups directly inside a group, each sorted by their bytes. A store
/// that cannot list its keys, as over HTTP, needs consolidated metadata, and is otherwise UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_list(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    arrays: *mut *mut zarrplan_strings,
    groups: *mut *mut zarrplan_strings,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create_pair([arrays, groups], error, || {
        let children = handle("store", store)?.0.list(strings::text("path", path)?)?;
        Ok(Some([list_of(&children.arrays)?, list_of(&children.groups)?]))
    })
}

/// The JSON text, as it is stored, at a JSON Pointer such as "/units" in an array's or a group's attributes.
/// "" gives all of them, and a pointer that leads nowhere is NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_attributes(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    pointer: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (path, pointer) = (strings::text("path", path)?, strings::text("pointer", pointer)?);
        write_text(handle("store", store)?.0.attributes(path, pointer)?, buffer, capacity, length)
    })
}

/// The nearest double to the number at a JSON Pointer in the attributes. NaN, Infinity and -Infinity count
/// with or without quotes, and any other value is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_attribute_number(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    pointer: *const c_char,
    out: *mut f64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (path, pointer) = (strings::text("path", path)?, strings::text("pointer", pointer)?);
        output("out", out)?.write(handle("store", store)?.0.attribute_number(path, pointer)?);
        Ok(())
    })
}

/// The string at a JSON Pointer in the attributes, as UTF-8 without its quotes and escapes. Any other value
/// is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_attribute_text(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    pointer: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (path, pointer) = (strings::text("path", path)?, strings::text("pointer", pointer)?);
        write_text(
            handle("store", store)?.0.attribute_text(path, pointer)?,
            buffer,
            capacity,
            length,
        )
    })
}

/// Sets each member of a JSON object as an attribute, and keeps the others as they are written. A bare NaN or
/// Infinity is PARSE for a v3 array, which TensorStore could no longer open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_update_attributes(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    json: *const c_char,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (path, json) = (strings::text("path", path)?, strings::text("json", json)?);
        handle("store", store)?.0.update_attributes(path, json)
    })
}

/// Sets the attribute `name` to a string. Both are plain UTF-8, and need no escapes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_set_attribute_text(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    name: *const c_char,
    text: *const c_char,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (path, name) = (strings::text("path", path)?, strings::text("name", name)?);
        handle("store", store)?.0.set_attribute_text(path, name, strings::text("text", text)?)
    })
}

/// Removes the attribute `name`. It is NOT_FOUND if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_delete_attribute(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    name: *const c_char,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let (path, name) = (strings::text("path", path)?, strings::text("name", name)?);
        handle("store", store)?.0.delete_attribute(path, name)
    })
}

/// The name of each axis of the stored array, which is empty where it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_dimension_names(
    array: Option<&zarrplan_array>,
    out: *mut *mut zarrplan_strings,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || list_of(&handle("array", array)?.0.dimension_names()?))
}

/// Makes a group, and any that are missing above it. `format` is 2 or 3; or 0 for that of the nearest group
/// above, and otherwise 3. Nothing is overwritten: that is EXISTS. A path inside an array, or inside a group
/// of the other format, is INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_create_group(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    format: i32,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        let format = match format {
            0 => None,
            2 => Some(Format::V2),
            3 => Some(Format::V3),
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "the format is {format}, but must be 2, 3 or 0"
                ));
            }
        };
        handle("store", store)?.0.create_group(strings::text("path", path)?, format)
    })
}

/// Makes an array, as zarrplan_store_create_group makes a group with the format 0.
///
/// `data_type` is a Zarr v3 name such as "float32", "string" or "bytes"; a NumPy type string such as `<U8` or
/// `<M8[s]`; or the JSON of a v3 data type that has a configuration. A NULL chunk_shape is chosen, and a NULL
/// shard_shape means no shards. `members` is NULL, or a JSON object with any of fill_value, codecs (those of
/// an innermost chunk), dimension_names and attributes. Shards and codecs need v3. Whatever zarr-python or
/// TensorStore would refuse is PARSE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_create(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    data_type: *const c_char,
    rank: usize,
    shape: *const i64,
    chunk_shape: *const i64,
    shard_shape: *const i64,
    members: *const c_char,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let data_type = strings::text("data_type", data_type)?;
        let new = NewArray::new(data_type, new_axes("shape", shape, rank)?);
        let mut new = divided(new, rank, rank, [chunk_shape, shard_shape])?;
        if !members.is_null() {
            new = new.with_members(terminated("members", members)?)?;
        }
        Array::create(&handle("store", store)?.0, strings::text("path", path)?, &new)
            .map(zarrplan_array)
    })
}

unsafe fn divided(
    mut new: NewArray,
    rank: usize,
    needed: usize,
    [chunk_shape, shard_shape]: [*const i64; 2],
) -> Result<NewArray> {
    if let Some(chunks) = optional_axes("chunk_shape", chunk_shape, rank, needed)? {
        new = new.chunks(chunks);
    }
    if let Some(shards) = optional_axes("shard_shape", shard_shape, rank, needed)? {
        new = new.shards(shards);
    }
    Ok(new)
}

/// zarrplan_array_create for an array to copy a view into. It has the view's shape, and the stored array's data
/// type, fill value, attributes and dimension names. It has its format too, unless shards or a group above need
/// another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_create_like(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    view: Option<&zarrplan_array>,
    rank: usize,
    chunk_shape: *const i64,
    shard_shape: *const i64,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (store, view) = (&handle("store", store)?.0, &handle("view", view)?.0);
        let new =
            divided(NewArray::like(view)?, rank, view.shape().len(), [chunk_shape, shard_shape])?;
        Array::create(store, strings::text("path", path)?, &new).map(zarrplan_array)
    })
}

/// zarrplan_array_create from the whole text of a zarr.json or a .zarray. Options that it leaves out are
/// written with their defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_create_from_json(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    json: *const c_char,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (path, json) = (strings::text("path", path)?, terminated("json", json)?);
        Array::create_from_json(&handle("store", store)?.0, path, json).map(zarrplan_array)
    })
}

/// Changes the stored array's shape, and gives a new handle to all of it. The cells that are cut off are
/// erased, so growing again shows the fill value. It is EXISTS while the array has an appender. A call that is
/// cut short leaves the old shape, with some of those cells erased.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_array_resize(
    array: Option<&zarrplan_array>,
    rank: usize,
    shape: *const i64,
    out: *mut *mut zarrplan_array,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        handle("array", array)?.0.resize(new_axes("shape", shape, rank)?).map(zarrplan_array)
    })
}

/// Deletes an array or a group, with everything inside it. A link is removed, and never followed. A path that
/// is neither is NOT_FOUND, and is left as it is. It is EXISTS if an appender is at work inside. If the call
/// is cut short, the node is whole or gone, and calling again finishes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_delete_node(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || handle("store", store)?.0.delete_node(strings::text("path", path)?))
}

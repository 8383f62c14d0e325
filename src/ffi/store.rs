//! Stores, their settings and their keys; and monitors.

use std::ffi::{c_char, c_void};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::guard::{create, guard};
use super::pointers::{handle, inputs, outputs, write_all, write_text};
use super::status::{zarrplan_error, zarrplan_status};
use super::strings::{text, zarrplan_strings};
use crate::Store;
use crate::array::Strings;
use crate::call::Monitor;
use crate::error::{Result, error};
use crate::store::Settings;
use crate::transfer::FetchRange;

/// Where arrays and groups are kept. Handles that are made from one another share their locks and their
/// cache, and each has its own settings, codecs and monitor.
pub struct zarrplan_store(pub(super) Store);

/// The most threads that compute for one call, the caller's included. The default, 0, stands for the
/// processors that the process may use.
pub const ZARRPLAN_SETTING_THREADS: i32 = 1;
/// The bytes of shard indexes and decoded chunks to keep, for all the store's arrays together. The default
/// is 64 MiB, and 0 keeps nothing.
pub const ZARRPLAN_SETTING_CACHE_SIZE: i32 = 2;
/// With 0, a write to a folder does not wait for the disk.
pub const ZARRPLAN_SETTING_SYNC: i32 = 3;
/// With 1, only this handle and those made from it change the store, so cached data is not checked.
pub const ZARRPLAN_SETTING_UNCHANGING: i32 = 4;
/// The bytes of the largest chunk, index or decoded shard. The default is 4 GiB.
pub const ZARRPLAN_SETTING_MAX_BUFFER: i32 = 5;
/// Byte ranges of one object that are no further apart are fetched as one. By default the store chooses.
pub const ZARRPLAN_SETTING_MAX_GAP: i32 = 6;
/// The size up to which fetches are merged. By default the store chooses.
pub const ZARRPLAN_SETTING_MAX_FETCH: i32 = 7;
/// With 1, a chunk that holds only the fill value is stored rather than left out.
pub const ZARRPLAN_SETTING_STORE_FILL: i32 = 8;

/// One of the ZARRPLAN_SETTING_ constants, and its value.
#[repr(C)]
pub struct zarrplan_setting {
    pub name: i32,
    pub value: i64,
}

unsafe fn configured(
    store: &Store,
    count: usize,
    list: *const zarrplan_setting,
) -> Result<zarrplan_store> {
    let mut settings: Settings = *store.settings();
    for &zarrplan_setting { name, value } in inputs("settings", list, count)? {
        let refusal = |why: &str| error!(InvalidArgument, "setting {name} is {value}, but {why}");
        let number = u64::try_from(value).map_err(|_| refusal("cannot be negative"))?;
        let size = number.try_into().unwrap_or(usize::MAX);
        let flag = || if number > 1 { Err(refusal("must be 0 or 1")) } else { Ok(number == 1) };
        match name {
            ZARRPLAN_SETTING_THREADS => settings.threads = size,
            ZARRPLAN_SETTING_CACHE_SIZE => settings.cache_size = size,
            ZARRPLAN_SETTING_SYNC => settings.sync = flag()?,
            ZARRPLAN_SETTING_UNCHANGING => settings.unchanging = flag()?,
            ZARRPLAN_SETTING_MAX_BUFFER => settings.max_buffer = number,
            ZARRPLAN_SETTING_MAX_GAP => settings.max_gap = Some(number),
            ZARRPLAN_SETTING_MAX_FETCH => settings.max_fetch = Some(number),
            ZARRPLAN_SETTING_STORE_FILL => settings.store_fill = flag()?,
            _ => return Err(refusal("there is no such setting")),
        }
    }
    Ok(zarrplan_store(store.with_settings(settings)))
}

/// A file's name may be any bytes on Unix.
unsafe fn path<'a>(location: *const c_char) -> Result<&'a Path> {
    #[cfg(unix)]
    let location: &std::ffi::OsStr =
        std::os::unix::ffi::OsStrExt::from_bytes(super::strings::terminated("location", location)?);
    #[cfg(not(unix))]
    let location = text("location", location)?;
    Ok(Path::new(location))
}

/// Opens a folder, which the first write makes if need be; a zip file; or an http or https URL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_open(
    location: *const c_char,
    count: usize,
    settings: *const zarrplan_setting,
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || configured(&Store::open(path(location)?)?, count, settings))
}

/// A new, empty store in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_memory(
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || Ok(zarrplan_store(Store::memory())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_free(store: Option<Box<zarrplan_store>>) {
    drop(store);
}

/// What messages call the store. A URL is without its query string, which may hold a secret.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_location(
    store: Option<&zarrplan_store>,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || write_text(handle("store", store)?.0.location(), buffer, capacity, length))
}

/// The same store, with some of its settings changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_with_settings(
    store: Option<&zarrplan_store>,
    count: usize,
    settings: *const zarrplan_setting,
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || configured(&handle("store", store)?.0, count, settings))
}

/// Who is told of a call's progress.
#[repr(C)]
pub struct zarrplan_monitor {
    /// Called on the calling thread as work gets done, and at least every 50 ms while that thread waits. Any
    /// answer but 0 cancels. `done` never falls, and equals `total` at the end of a read, write or copy that
    /// succeeds. It may be NULL.
    pub progress: Option<unsafe extern "C" fn(context: *mut c_void, done: i64, total: i64) -> i32>,
    /// The host's stores and codecs are given it too, as `call`.
    pub context: *mut c_void,
}

pub(super) unsafe fn open_monitor(monitor: Option<&zarrplan_monitor>) -> Option<Arc<Monitor>> {
    let (progress, context) = (monitor?.progress, monitor?.context.expose_provenance());
    let report = move |done: u64, total: u64| {
        let context = std::ptr::with_exposed_provenance_mut(context);
        match progress.map_or(0, |progress| progress(context, done as i64, total as i64)) {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    };
    Some(Arc::new(Monitor { context, ..Monitor::new(report) }))
}

/// The same store, whose every call reports to the monitor; NULL means none. What is opened or made from it
/// inherits that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_with_monitor(
    store: Option<&zarrplan_store>,
    monitor: Option<&zarrplan_monitor>,
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Ok(zarrplan_store(handle("store", store)?.0.monitored_by(open_monitor(monitor))))
    })
}

/// Gets as much of a range as an object has, as a list of one string. An offset of 0 and a size of -1 mean
/// the whole object, and an offset of `-size` means its last bytes. *object_size (optional) is the whole object's,
/// or -1 if the store does not tell. An object that is not stored is NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_get(
    store: Option<&zarrplan_store>,
    key: *const c_char,
    offset: i64,
    size: i64,
    out: *mut *mut zarrplan_strings,
    object_size: *mut i64,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (store, key) = (&handle("store", store)?.0, text("key", key)?);
        let object_size = outputs("object_size", object_size, usize::from(!object_size.is_null()))?;
        let range = match (offset, size) {
            (0, -1) => FetchRange::Whole,
            (0.., 0..) => FetchRange::Range(offset as u64..offset as u64 + size as u64),
            (_, 1..) if offset == -size => FetchRange::Suffix(size as u64),
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "offset {offset} and size {size} are no range"
                ));
            }
        };
        let missing = || store.locate(key, error!(NotFound, "there is no such object"));
        let (bytes, whole) = store.get_range(key, range)?.ok_or_else(missing)?;
        write_all(object_size, [whole.map_or(-1, |size| size as i64)]);
        Ok(zarrplan_strings(Strings::only(bytes)))
    })
}

/// Replaces an object, wholly or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_put(
    store: Option<&zarrplan_store>,
    key: *const c_char,
    bytes: *const c_void,
    size: usize,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || {
        handle("store", store)?.0.put(text("key", key)?, inputs("bytes", bytes.cast::<u8>(), size)?)
    })
}

/// Removes an object. It is no error if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_delete(
    store: Option<&zarrplan_store>,
    key: *const c_char,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    guard(error, || handle("store", store)?.0.delete(text("key", key)?))
}

/// The keys of all objects under a path, at any depth, sorted by their bytes. A store that cannot list is
/// UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_keys(
    store: Option<&zarrplan_store>,
    path: *const c_char,
    out: *mut *mut zarrplan_strings,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let keys = handle("store", store)?.0.keys(text("path", path)?)?;
        Strings::of(keys.iter()).map(zarrplan_strings)
    })
}

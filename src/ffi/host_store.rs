//! A store of the host's, by callbacks.

use std::ffi::{CString, c_char, c_void};

use super::guard::create;
use super::pointers::{handle, lend};
use super::reply::{HostContext, ZARRPLAN_HOST_THREAD_SAFE, ask, zarrplan_reply};
use super::status::{zarrplan_error, zarrplan_status};
use super::store::zarrplan_store;
use super::strings::text;
use crate::error::{Error, Result, error};
use crate::store::{Backend, Piece, Profile};
use crate::transfer::FetchRange;
use crate::{Call, Store};

/// Flag: every get gives a version. Without versions nothing is cached, and the reads and writes of each
/// object take turns.
pub const ZARRPLAN_HOST_VERSIONS: u32 = 2;

/// A store of the host's. Only `get` is needed; without `put` and `remove` the store can only be read.
///
/// Each callback is given the `context`, and as `call` the context of the monitor, or NULL. It returns OK or a
/// status, such as IO or CANCELLED, and may then write a message to `error->message`. It must not throw or jump.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct zarrplan_host_store {
    /// Replies with as much of a range as the object has, or returns NOT_FOUND. A size of -1 means the whole
    /// object, and an offset of `-size` its last bytes. A store without ranges may reply with the whole object,
    /// and says so by giving its size to zarrplan_reply_object.
    pub get: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            call: *mut c_void,
            key: *const c_char,
            offset: i64,
            size: i64,
            reply: *mut zarrplan_reply,
            error: *mut zarrplan_error,
        ) -> zarrplan_status,
    >,
    /// Replaces an object, wholly or not at all.
    pub put: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            call: *mut c_void,
            key: *const c_char,
            bytes: *const c_void,
            size: usize,
            error: *mut zarrplan_error,
        ) -> zarrplan_status,
    >,
    /// Removes an object. It is no error if there is none.
    pub remove: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            call: *mut c_void,
            key: *const c_char,
            error: *mut zarrplan_error,
        ) -> zarrplan_status,
    >,
    /// Replies with each whole key that starts with `prefix`, which is empty or ends with "/". The keys of a
    /// deeper folder may be given as that folder, ending with "/".
    pub list: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            call: *mut c_void,
            prefix: *const c_char,
            reply: *mut zarrplan_reply,
            error: *mut zarrplan_error,
        ) -> zarrplan_status,
    >,
    /// Called once, by the thread that frees the last handle that needs the context.
    pub release: Option<unsafe extern "C" fn(context: *mut c_void)>,
    pub context: *mut c_void,
    /// Any of the ZARRPLAN_HOST_ flags.
    pub flags: u32,
    /// With THREAD_SAFE, the requests to keep in flight, if that is more than THREADS.
    pub requests: u32,
}

struct Hosted {
    callbacks: zarrplan_host_store,
    context: HostContext,
    location: String,
}

// SAFETY: the callbacks' one pointer is the context, which may be shared.
unsafe impl Send for Hosted {}
// SAFETY: the callbacks' one pointer is the context, which may be shared.
unsafe impl Sync for Hosted {}

fn with_nul(key: &str) -> Result<CString> {
    CString::new(key).map_err(|_| error!(InvalidArgument, "the key holds a NUL"))
}

fn needed<F>(name: &str, callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| error!(Unsupported, "the store has no {name}"))
}

impl Backend for Hosted {
    fn location(&self) -> &str {
        &self.location
    }

    fn get(&self, key: &str, range: FetchRange, call: &Call) -> Result<Option<Piece>> {
        let (get, key) = (needed("get", self.callbacks.get)?, with_nul(key)?);
        let (offset, size) = match range {
            FetchRange::Whole => (0, -1),
            FetchRange::Range(range) => (range.start as i64, (range.end - range.start) as i64),
            FetchRange::Suffix(size) => (-(size as i64), size as i64),
        };
        // SAFETY: the host gave the callback for this context, and the key outlives it.
        let reply = match ask(call, |call, reply, error| unsafe {
            get(self.context.pointer, call, key.as_ptr(), offset, size, reply, error)
        }) {
            Err(Error::NotFound { .. }) => return Ok(None),
            reply => reply?,
        };
        let piece = match reply.object_size {
            Some(size) if size == reply.bytes.len() as u64 => Piece::whole(reply.bytes),
            size => Piece::range(reply.bytes, size),
        };
        Ok(Some(piece.with_version(reply.version)))
    }

    fn put(&self, key: &str, bytes: Vec<u8>, call: &Call) -> Result<()> {
        let (put, key) = (needed("put", self.callbacks.put)?, with_nul(key)?);
        // SAFETY: the host gave the callback for this context, and the key and the bytes outlive it.
        let reply = ask(call, |call, _, error| unsafe {
            put(self.context.pointer, call, key.as_ptr(), lend(&bytes).cast(), bytes.len(), error)
        });
        reply.map(drop)
    }

    fn delete(&self, key: &str, call: &Call) -> Result<()> {
        let (remove, key) = (needed("remove", self.callbacks.remove)?, with_nul(key)?);
        // SAFETY: the host gave the callback for this context, and the key outlives it.
        match ask(call, |call, _, error| unsafe {
            remove(self.context.pointer, call, key.as_ptr(), error)
        }) {
            Err(Error::NotFound { .. }) => Ok(()),
            reply => reply.map(drop),
        }
    }

    fn list(&self, prefix: &str, call: &Call) -> Result<Option<Vec<String>>> {
        let (Some(list), prefix) = (self.callbacks.list, with_nul(prefix)?) else {
            return Ok(None);
        };
        // SAFETY: the host gave the callback for this context, and the prefix outlives it.
        let reply = ask(call, |call, reply, error| unsafe {
            list(self.context.pointer, call, prefix.as_ptr(), reply, error)
        });
        Ok(Some(reply?.keys))
    }

    fn profile(&self) -> Profile {
        let zarrplan_host_store { put, remove, flags, requests, .. } = self.callbacks;
        Profile {
            is_writable: put.is_some() && remove.is_some(),
            has_versions: flags & ZARRPLAN_HOST_VERSIONS != 0,
            is_thread_safe: flags & ZARRPLAN_HOST_THREAD_SAFE != 0,
            requests: requests as usize,
            ..Profile::default()
        }
    }
}

/// A store of the host's, which messages call `name`. The struct is copied. If this fails, the context is
/// not released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_from_host(
    name: *const c_char,
    host: Option<&zarrplan_host_store>,
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (location, callbacks) = (text("name", name)?.into(), *handle("host", host)?);
        let zarrplan_host_store { get, release, context: pointer, flags, .. } = callbacks;
        handle("the store's get", get.as_ref())?;
        if flags & !(ZARRPLAN_HOST_THREAD_SAFE | ZARRPLAN_HOST_VERSIONS) != 0 {
            return Err(error!(InvalidArgument, "the store's flags {flags} are unknown"));
        }
        let context = HostContext { pointer, release };
        Ok(zarrplan_store(Store::new(Hosted { callbacks, context, location })))
    })
}

/// The same store of the host's, with the locks of `other`, for two sets of callbacks that reach the same
/// objects. No write through either is then lost, and their arrays at one path count as the same. `other` may
/// be an empty store in memory that serves only for this. No callback may use a store with those locks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_with_locks_of(
    store: Option<&zarrplan_store>,
    other: Option<&zarrplan_store>,
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Ok(zarrplan_store(handle("store", store)?.0.with_locks_of(&handle("other", other)?.0)))
    })
}

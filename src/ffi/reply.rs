//! How a host's store or codec answers a callback.

use std::ffi::{c_char, c_void};

use super::guard::guard;
use super::pointers::{handle, inputs};
use super::status::*;
use super::strings::{terminated, text};
use crate::call::{Call, in_host};
use crate::error::{Error, Result, error};
use crate::kernel::memory;

/// Flag: the callbacks may run on any thread, and several at once. Otherwise a call that needs them stays on
/// the calling thread.
pub const ZARRPLAN_HOST_THREAD_SAFE: u32 = 1;

/// Takes a callback's answer. It is valid only during that callback, and is not freed.
pub struct zarrplan_reply {
    call: Call,
    pub(super) bytes: Vec<u8>,
    pub(super) object_size: Option<u64>,
    pub(super) version: Vec<u8>,
    pub(super) keys: Vec<String>,
    /// It counts whatever the callback goes on to return, so that a short answer is never taken for whole.
    fault: Option<Error>,
}

unsafe fn answer(
    reply: Option<&mut zarrplan_reply>,
    add: impl FnOnce(&mut zarrplan_reply) -> Result<()>,
) -> zarrplan_status {
    guard(std::ptr::null_mut(), || match reply {
        Some(reply) => add(reply).inspect_err(|fault| reply.fault = Some(fault.clone())),
        None => handle::<()>("reply", None).copied(),
    })
}

/// Adds a copy of some bytes to what a get, a decode or an encode gives. If this or the next two calls fail,
/// the callback should return their status. It is CANCELLED once another part of the call has failed, so a
/// callback that waits for long can add no bytes now and then to find that out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_reply_bytes(
    reply: Option<&mut zarrplan_reply>,
    bytes: *const c_void,
    size: usize,
) -> zarrplan_status {
    answer(reply, |reply| {
        if reply.call.is_stopped() {
            return Err(Error::Cancelled);
        }
        reply.call.check_size((reply.bytes.len() as u64).saturating_add(size as u64))?;
        let bytes = inputs("bytes", bytes.cast(), size)?;
        memory::grow(&mut reply.bytes, size)?;
        reply.bytes.extend_from_slice(bytes);
        Ok(())
    })
}

/// Tells what a get knows of the whole object: its size, or -1; and text that changes whenever the object
/// does, such as an ETag, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_reply_object(
    reply: Option<&mut zarrplan_reply>,
    size: i64,
    version: *const c_char,
) -> zarrplan_status {
    answer(reply, |reply| {
        reply.object_size = size.try_into().ok();
        reply.version =
            if version.is_null() { &[] } else { terminated("version", version)? }.into();
        Ok(())
    })
}

/// Adds a key to what a list gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_reply_key(
    reply: Option<&mut zarrplan_reply>,
    key: *const c_char,
) -> zarrplan_status {
    answer(reply, |reply| memory::push(&mut reply.keys, text("key", key)?.into()))
}

/// The host's `context`, which is released when the last handle that needs it is freed.
pub(super) struct HostContext {
    pub pointer: *mut c_void,
    pub release: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

// SAFETY: without THREAD_SAFE, the callbacks run only on a thread on which the host has called us.
unsafe impl Send for HostContext {}
// SAFETY: the pointer itself never changes, and only the host's callbacks follow it.
unsafe impl Sync for HostContext {}

impl Drop for HostContext {
    fn drop(&mut self) {
        // SAFETY: the host gave the function for this context, and no callback can follow.
        self.release.inspect(|release| unsafe { release(self.pointer) });
    }
}

/// Runs a callback, which is handed the monitor's context, a reply and an error.
pub(super) fn ask(
    call: &Call,
    callback: impl FnOnce(*mut c_void, *mut zarrplan_reply, *mut zarrplan_error) -> zarrplan_status,
) -> Result<zarrplan_reply> {
    let (bytes, object_size, version, keys, fault) = Default::default();
    let mut reply = zarrplan_reply { call: call.clone(), bytes, object_size, version, keys, fault };
    let mut report = zarrplan_error::new(ZARRPLAN_OK, "");
    let context = std::ptr::with_exposed_provenance_mut(call.context());
    let status = in_host(|| callback(context, &mut reply, &mut report));
    match reply.fault.take() {
        Some(fault) => Err(fault),
        None if status == ZARRPLAN_OK => Ok(reply),
        None => Err(hosts_error(status, &report)),
    }
}

#[cold]
fn hosts_error(status: zarrplan_status, report: &zarrplan_error) -> Error {
    let bytes = report.message.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0);
    let message = match String::from_utf8_lossy(&bytes.collect::<Vec<_>>()) {
        message if message.is_empty() => format!("the host's callback failed with status {status}"),
        message => message.into(),
    };
    match status {
        ZARRPLAN_ERROR_CANCELLED => Error::Cancelled,
        ZARRPLAN_ERROR_INVALID_ARGUMENT => error!(InvalidArgument, "{message}"),
        ZARRPLAN_ERROR_OVERFLOW => error!(Overflow, "{message}"),
        ZARRPLAN_ERROR_PARSE => error!(Parse, "{message}"),
        ZARRPLAN_ERROR_UNSUPPORTED => error!(Unsupported, "{message}"),
        ZARRPLAN_ERROR_NOT_FOUND => error!(NotFound, "{message}"),
        _ => error!(Io, "{message}"),
    }
}

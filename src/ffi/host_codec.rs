//! A codec of the host's, by callbacks.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use super::guard::create;
use super::pointers::{handle, lend};
use super::reply::{HostContext, ZARRPLAN_HOST_THREAD_SAFE, ask, zarrplan_reply};
use super::status::{zarrplan_error, zarrplan_status};
use super::store::zarrplan_store;
use super::strings::text;
use crate::codec::{Codec, Context, HostCodec};
use crate::error::{Result, error};

/// Decodes or encodes one chunk, and replies with the result. `configuration` is the codec's JSON object in the
/// metadata, and `decoded_size` is -1 if it is not known. Damaged bytes are PARSE. The other arguments are as
/// for the callbacks of a zarrplan_host_store.
pub type zarrplan_coder = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        call: *mut c_void,
        configuration: *const c_char,
        bytes: *const c_void,
        size: usize,
        decoded_size: i64,
        reply: *mut zarrplan_reply,
        error: *mut zarrplan_error,
    ) -> zarrplan_status,
>;

/// A codec of the host's. Without `encode`, an array that has it can only be read.
#[repr(C)]
pub struct zarrplan_host_codec {
    pub decode: zarrplan_coder,
    pub encode: zarrplan_coder,
    /// Called once, by the thread that frees the last handle that needs the context. It may be NULL.
    pub release: Option<unsafe extern "C" fn(context: *mut c_void)>,
    pub context: *mut c_void,
    /// 0, or ZARRPLAN_HOST_THREAD_SAFE.
    pub flags: u32,
}

struct Hosted {
    decode: zarrplan_coder,
    encode: zarrplan_coder,
    context: HostContext,
}

impl Hosted {
    fn run(&self, coder: zarrplan_coder, bytes: &[u8], chunk: &Context) -> Result<Vec<u8>> {
        let coder = coder.ok_or_else(|| error!(Unsupported, "it can only decode"))?;
        let configuration = CString::new(chunk.configuration).expect("JSON holds no NUL");
        let (own, start) = (self.context.pointer, lend(bytes).cast());
        let decoded_size = chunk.decoded_size.map_or(-1, |size| size as i64);
        // SAFETY: the host gave the callback for this context, and the text and the bytes outlive it.
        let reply = ask(chunk.call, |call, reply, error| unsafe {
            coder(own, call, configuration.as_ptr(), start, bytes.len(), decoded_size, reply, error)
        });
        Ok(reply?.bytes)
    }
}

impl Codec for Hosted {
    fn decode(&self, encoded: &[u8], context: &Context) -> Result<Vec<u8>> {
        self.run(self.decode, encoded, context)
    }

    fn encode(&self, decoded: &[u8], context: &Context) -> Result<Vec<u8>> {
        self.run(self.encode, decoded, context)
    }

    fn can_encode(&self) -> bool {
        self.encode.is_some()
    }
}

/// The same store with a codec of the host's, for the `name` that the metadata gives it. It overrides ours of
/// that name. The struct is copied. If this fails, the context is not released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_store_with_codec(
    store: Option<&zarrplan_store>,
    name: *const c_char,
    codec: Option<&zarrplan_host_codec>,
    out: *mut *mut zarrplan_store,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        let (store, name) = (&handle("store", store)?.0, text("name", name)?);
        let &zarrplan_host_codec { decode, encode, release, context: pointer, flags } =
            handle("codec", codec)?;
        handle("the codec's decode", decode.as_ref())?;
        if flags & !ZARRPLAN_HOST_THREAD_SAFE != 0 {
            return Err(error!(InvalidArgument, "the codec's flags {flags} are unknown"));
        }
        let codec = Arc::new(Hosted { decode, encode, context: HostContext { pointer, release } });
        Ok(zarrplan_store(
            store.with_host_codec(name, HostCodec { codec, is_thread_safe: flags != 0 }),
        ))
    })
}

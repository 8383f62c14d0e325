//! Codecs that the user brings.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::call::Call;
use crate::error::{Result, error};

/// A codec of the user's own. It overrides a built-in one of the same name.
///
/// ```
/// use zarrplan::codec::{Codec, Context};
///
/// struct Invert;
///
/// impl Codec for Invert {
///     fn decode(&self, encoded: &[u8], _: &Context) -> zarrplan::Result<Vec<u8>> {
///         Ok(encoded.iter().map(|byte| !byte).collect())
///     }
///
///     fn encode(&self, decoded: &[u8], context: &Context) -> zarrplan::Result<Vec<u8>> {
///         self.decode(decoded, context)
///     }
/// }
/// ```
pub trait Codec: Send + Sync {
    /// Decodes one chunk. Report damaged bytes with [`Error::parse`](crate::Error::parse).
    fn decode(&self, encoded: &[u8], context: &Context) -> Result<Vec<u8>>;

    /// Encodes one chunk. The default refuses, as `Unsupported`.
    fn encode(&self, decoded: &[u8], context: &Context) -> Result<Vec<u8>> {
        let _ = (decoded, context);
        Err(cannot_encode())
    }

    /// A codec that only decodes says so here, and a write is then refused before it begins.
    fn can_encode(&self) -> bool {
        true
    }
}

/// What a [`Codec`] is told besides the bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The codec's options in the metadata, as the text of a JSON object.
    pub configuration: &'a str,
    /// The number of decoded bytes, if it is known.
    pub decoded_size: Option<usize>,
    /// The most bytes that the result may have. Allocate no more on the word of stored bytes.
    pub max_size: usize,
    /// The read or write that is going on.
    pub call: &'a Call,
}

#[derive(Clone)]
pub(crate) struct HostCodec {
    pub codec: Arc<dyn Codec>,
    pub is_thread_safe: bool,
}

/// The keys are the exact names in the metadata.
pub(crate) type HostCodecs = BTreeMap<String, HostCodec>;

pub(super) fn cannot_encode() -> crate::Error {
    error!(Unsupported, "it can only decode")
}

//! Groups, attributes, and writing metadata.

use bytes::Bytes;

use crate::call::Call;
use crate::error::{Result, error};
use crate::store::{Store, key};

/// The text of the `zarr.json` or the `.zarray` at a normal path.
pub(crate) fn array_metadata(store: &Store, path: &str, call: &Call) -> Result<Bytes> {
    for name in ["zarr.json", ".zarray"] {
        if let Some(text) = store.fetch(key::join(path, name), call)? {
            return Ok(text);
        }
    }
    Err(store.locate(path, error!(NotFound, "there is no array here")))
}

//! Keys and paths inside a store. Their parts are joined by `/`, and none may leave the store.

use crate::error::{Result, error};
use crate::text::excerpt;

/// The names of our own lock files and temporary files start so. They are never listed.
pub(crate) const RESERVED: &str = ".zarrplan-";

/// The one such name that is stored as an object: it marks a node that is being deleted.
pub(crate) const DELETING: &str = ".zarrplan-deleting";

/// A path as keys have it: without a `/` at either end, and without empty parts or `.`.
pub(crate) fn normalize(path: &str) -> Result<String> {
    let parts: Vec<_> = path.split('/').filter(|&part| !matches!(part, "" | ".")).collect();
    let refuse = |why: &str| Err(error!(InvalidArgument, "the path \"{}\" {why}", excerpt(path)));
    if parts.contains(&"..") {
        refuse("has \"..\", which would leave the store")
    } else if path.contains('\0') {
        refuse("holds a NUL")
    } else if parts.iter().any(|part| part.starts_with(RESERVED)) {
        refuse("has a name of the kind that is kept for temporary files")
    } else {
        Ok(parts.join("/"))
    }
}

/// [`normalize`] for the key of an object, which cannot be empty.
pub(super) fn normalize_key(key: &str) -> Result<String> {
    // A host's store may pass what it is asked for on to one of ours.
    if let Some(path) = key.strip_suffix(DELETING).filter(|p| p.is_empty() || p.ends_with('/')) {
        return Ok(join(&normalize(path)?, DELETING));
    }
    match normalize(key)? {
        normal if normal.is_empty() => Err(error!(InvalidArgument, "the key \"{key}\" is empty")),
        normal => Ok(normal),
    }
}

/// The key of `name` in the folder at a normal `path`. With an empty name it is the folder's prefix.
pub(crate) fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { [path, "/", name].concat() }
}

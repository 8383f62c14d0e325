//! Arrays and groups as nodes of a hierarchy: finding, listing, making and deleting them, and changing
//! their metadata.
//!
//! A change holds the lock of the node's document, and afterwards that of each
//! [`consolidated`] copy in turn. Under a document's lock it may take the locks of the
//! node's other objects, but it never reads or locks an ancestor, so no two changes wait for each other.

mod attributes;
mod consolidated;
mod create;
mod delete;
mod list;
mod members;
mod new;
mod shape;

use bytes::Bytes;

pub(crate) use attributes::dimension_names;
pub(crate) use create::Site;
pub use list::Children;
pub(crate) use new::Metadata;
pub use new::NewArray;
pub(crate) use shape::Claim;
pub(crate) use shape::resize;

use crate::call::Call;
use crate::error::{Result, error};
use crate::json::{self, Json};
use crate::store::{Replacement, Store, key};
use crate::transfer::FetchRange;
use crate::zarr::Layout;

const ZARR_JSON: &str = "zarr.json";
const ZARRAY: &str = ".zarray";
const ZGROUP: &str = ".zgroup";
const ZATTRS: &str = ".zattrs";
const ZMETADATA: &str = ".zmetadata";

/// The documents that make a path a node, in the order in which they count.
const DOCUMENTS: [&str; 3] = [ZARR_JSON, ZARRAY, ZGROUP];

/// A version of the Zarr format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// With `.zarray`, `.zgroup` and `.zattrs`.
    V2 = 2,
    /// With `zarr.json`.
    V3 = 3,
}

/// An array or a group, with its document as it was fetched.
struct Node<'a> {
    store: &'a Store,
    path: &'a str,
    /// One of [`DOCUMENTS`].
    document: &'static str,
    text: Bytes,
}

impl<'a> Node<'a> {
    /// The node at a normal path, by the first of these documents that is stored.
    fn find_by(
        documents: &[&'static str],
        store: &'a Store,
        path: &'a str,
        call: &Call,
    ) -> Result<Option<Self>> {
        call.check()?;
        for &document in documents {
            if let Some(text) = store.fetch(key::join(path, document), call)? {
                return Ok(Some(Self { store, path, document, text }));
            }
        }
        Ok(None)
    }

    fn find(store: &'a Store, path: &'a str, call: &Call) -> Result<Option<Self>> {
        Self::find_by(&DOCUMENTS, store, path, call)
    }

    fn open(store: &'a Store, path: &'a str, call: &Call) -> Result<Self> {
        Self::find(store, path, call)?
            .ok_or_else(|| list::missing("array or group", store, path, call))
    }

    fn open_array(store: &'a Store, path: &'a str, call: &Call) -> Result<Self> {
        match Self::find(store, path, call)? {
            Some(node) if node.is_array()? => Ok(node),
            Some(group) => Err(list::not_an_array(&group, call)),
            None => Err(list::missing("array", store, path, call)),
        }
    }

    fn format(&self) -> Format {
        if self.document == ZARR_JSON { Format::V3 } else { Format::V2 }
    }

    fn key(&self) -> String {
        key::join(self.path, self.document)
    }

    fn is_array(&self) -> Result<bool> {
        match self.document {
            ZARR_JSON => self.read(is_v3_array),
            document => Ok(document == ZARRAY),
        }
    }

    fn read<T>(&self, read: impl FnOnce(Json) -> Result<T>) -> Result<T> {
        parse(self.store, &self.key(), &self.text, read)
    }

    fn layout(&self) -> Result<Layout> {
        Layout::from_json(&self.text).map_err(|error| self.store.locate(&self.key(), error))
    }

    /// Waits for the sole right to change the document, and reads it again.
    fn lock(&mut self, call: &Call) -> Result<Replacement> {
        let (replacement, text) = lock(self.store, self.key(), call)?;
        let gone = || self.store.locate(self.path, error!(NotFound, "it has just been deleted"));
        self.text = text.ok_or_else(gone)?;
        Ok(replacement)
    }
}

/// What the `zarr.json` or else the `.zarray` at a normal path says.
pub(crate) fn array_layout(store: &Store, path: &str, call: &Call) -> Result<Layout> {
    let node =
        Node::find(store, path, call)?.ok_or_else(|| list::missing("array", store, path, call))?;
    // The kind of node matters only to an error, so an array's document is parsed once.
    node.layout().map_err(|error| match node.is_array() {
        Ok(false) => list::not_an_array(&node, call),
        _ => error,
    })
}

fn is_v3_array(root: Json) -> Result<bool> {
    let node_type = root.members(["node_type"])?.0[0].required()?;
    match node_type.name()?.as_str() {
        "array" => Ok(true),
        "group" => Ok(false),
        _ => Err(node_type.expected("\"array\" or \"group\"")),
    }
}

/// Reads the document that is stored at a key, and names that in an error.
fn parse<T>(
    store: &Store,
    key: &str,
    text: &[u8],
    read: impl FnOnce(Json) -> Result<T>,
) -> Result<T> {
    json::parse_as_written(text, "the metadata", read).map_err(|error| store.locate(key, error))
}

/// The sole right to change a key, and what is stored there.
fn lock(store: &Store, key: String, call: &Call) -> Result<(Replacement, Option<Bytes>)> {
    let replacement = store.replace(key, call)?;
    let old = replacement.old().get(FetchRange::Whole, call)?;
    Ok((replacement, old))
}

/// A normal path's parent and its last name. The root has neither.
fn split(path: &str) -> Option<(&str, &str)> {
    (!path.is_empty()).then(|| path.rsplit_once('/').unwrap_or(("", path)))
}

/// The paths above a normal one, from its parent to the root.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    lineage(path).skip(1)
}

/// A normal path, and then its [`ancestors`].
fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(split(path)?.0))
}

/// A path as seen from a group that it is or lies in.
fn relative<'a>(path: &'a str, group: &str) -> &'a str {
    path[group.len()..].trim_start_matches('/')
}

//! Putting a new node in its place, with the groups above it.

use super::consolidated::Copies;
use super::delete::MARKER;
use super::new::Metadata;
use super::{DOCUMENTS, Format, Node, ZARR_JSON, ZARRAY, ZATTRS, ZGROUP, ZMETADATA};
use super::{ancestors, lock};
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::store::{Store, key};
use crate::text::excerpt;

impl Store {
    /// Makes a group, and any that are missing above it. Without a `format` it has that of the nearest
    /// group above, and otherwise v3.
    ///
    /// It is `Exists` if an array or a group is there already. A path inside an array, or inside a group
    /// of the other format, is `InvalidArgument`.
    pub fn create_group(&self, path: &str, format: Option<Format>) -> Result<()> {
        let (path, call) = (&key::normalize(path)?, &self.call());
        let site = Site::survey(self, path, call)?;
        let format = format.or(site.format()).unwrap_or(Format::V3);
        site.build(format, call, || put_group(self, path, format, call))
    }
}

/// A free path for a new node.
pub(crate) struct Site<'a> {
    store: &'a Store,
    path: &'a str,
    /// Each path above, from the nearest, with the format of the group there.
    ancestors: Vec<(&'a str, Option<Format>)>,
}

impl<'a> Site<'a> {
    /// Checks all that it can of a normal path, so that a refusal leaves the store as it is.
    pub fn survey(store: &'a Store, path: &'a str, call: &Call) -> Result<Self> {
        store.check_writable()?;
        if let Some(node) = Node::find(store, path, call)? {
            return Err(exists(&node));
        }
        check_new(store, path, call)?;
        let mut site = Self { store, path, ancestors: Vec::new() };
        for ancestor in ancestors(path) {
            let format = site.group_format(ancestor, call)?;
            if format.is_none() {
                check_new(store, ancestor, call)?;
            }
            site.ancestors.push((ancestor, format));
        }
        Ok(site)
    }

    /// That of the nearest group above.
    pub fn format(&self) -> Option<Format> {
        self.ancestors.iter().find_map(|(_, format)| *format)
    }

    pub fn create_array(self, array: &Metadata, call: &Call) -> Result<()> {
        self.check_vacant(array, call)?;
        let document = if array.format == Format::V2 { ZARRAY } else { ZARR_JSON };
        let texts = (&*array.text, array.v2_attributes.as_deref());
        self.build(array.format, call, || put(self.store, self.path, document, texts, call))
    }

    /// Makes the missing groups, from the root down, and then has `put` store the node.
    fn build(&self, format: Format, call: &Call, put: impl FnOnce() -> Result<()>) -> Result<()> {
        let check = |group: &str, found: Option<Format>| match found {
            Some(found) if found != format => {
                let (new, found) = (format as u8, found as u8);
                let cause =
                    error!(InvalidArgument, "a Zarr v{new} node cannot go in this v{found} group");
                Err(self.store.locate(group, cause))
            }
            _ => Ok(()),
        };
        self.ancestors.iter().try_for_each(|&(group, found)| check(group, found))?;
        let copies = Copies::above(self.store, self.path, format, call)?;
        for &(group, _) in self.ancestors.iter().rev().filter(|(_, found)| found.is_none()) {
            match put_group(self.store, group, format, call) {
                // Another writer was quicker.
                Err(Error::Exists { .. }) => check(group, self.group_format(group, call)?)?,
                outcome => outcome?,
            }
        }
        put()?;
        copies.mend(call)
    }

    /// The format of the group at a path above. An array there is refused.
    fn group_format(&self, path: &str, call: &Call) -> Result<Option<Format>> {
        match Node::find(self.store, path, call)? {
            Some(node) if node.is_array()? => {
                let inner = excerpt(super::relative(self.path, path));
                let cause =
                    error!(InvalidArgument, "it is an array, so it cannot hold \"{inner}\"");
                Err(self.store.locate(path, cause))
            }
            node => Ok(node.map(|group| group.format())),
        }
    }

    /// A new array must not enclose other nodes, nor show the chunks of one whose metadata is gone.
    fn check_vacant(&self, array: &Metadata, call: &Call) -> Result<()> {
        let Self { store, path, .. } = *self;
        let refuse = |what: &str, key: &str| {
            let cause = error!(Exists, "the {what} \"{}\" is there already", excerpt(key));
            Err(store.locate(path, cause))
        };
        let listing = store.listing(path, call)?.unwrap_or_default();
        for folder in &listing.folders {
            if Node::find(store, &key::join(path, folder), call)?.is_some() {
                return refuse("array or group", folder);
            }
        }
        let check = |key: &str| match array.layout.chunk_of_key(key) {
            Some(_) => refuse("chunk", key),
            None => Ok(()),
        };
        listing.objects.iter().try_for_each(|name| check(name))?;
        let may_hold_chunks = |name: &&String| *name == "c" || name.parse::<u64>().is_ok();
        for folder in listing.folders.iter().filter(may_hold_chunks) {
            let folder = key::join(path, folder);
            store.for_each_key(&folder, call, |key| check(super::relative(&key, path)))?;
        }
        Ok(())
    }
}

/// Refuses a path whose last name no node can have, or where a deletion has not ended.
fn check_new(store: &Store, path: &str, call: &Call) -> Result<()> {
    let name = super::split(path).map_or("", |(_, name)| name);
    let cause = if DOCUMENTS.contains(&name) || [ZATTRS, ZMETADATA].contains(&name) {
        error!(InvalidArgument, "that name is kept for metadata")
    } else if name.contains('\\') {
        error!(InvalidArgument, "a name cannot hold \\, which zarr-python takes for /")
    } else if store.fetch(key::join(path, MARKER), call)?.is_some() {
        error!(Exists, "what was there is not wholly deleted yet: delete it again")
    } else {
        return Ok(());
    };
    Err(store.locate(path, cause))
}

fn put_group(store: &Store, path: &str, format: Format, call: &Call) -> Result<()> {
    let (document, text) = match format {
        Format::V2 => (ZGROUP, "{\n  \"zarr_format\": 2\n}"),
        Format::V3 => (
            ZARR_JSON,
            "{\n  \"zarr_format\": 3,\n  \"node_type\": \"group\",\n  \"attributes\": {}\n}",
        ),
    };
    put(store, path, document, (text, None), call)
}

/// Stores a node's document and perhaps its `.zattrs`, unless there is a node of any kind. Makers of
/// either format take turns by the lock of `zarr.json`.
fn put(
    store: &Store,
    path: &str,
    document: &'static str,
    (text, attributes): (&str, Option<&str>),
    call: &Call,
) -> Result<()> {
    let (turn, old) = lock(store, key::join(path, ZARR_JSON), call)?;
    let found = match old {
        Some(text) => Some(Node { store, path, document: ZARR_JSON, text }),
        None => Node::find_by(&[ZARRAY, ZGROUP], store, path, call)?,
    };
    if let Some(node) = found {
        return Err(exists(&node));
    }
    if document == ZARR_JSON {
        return turn.finish(Some(text.as_bytes()), call);
    }
    // The document comes last, so that no reader finds the node without its attributes.
    for (name, text) in attributes.map(|text| (ZATTRS, text)).into_iter().chain([(document, text)])
    {
        store.replace(key::join(path, name), call)?.finish(Some(text.as_bytes()), call)?;
    }
    Ok(())
}

fn exists(node: &Node) -> Error {
    let what = match node.is_array() {
        Ok(true) => "an array",
        Ok(false) => "a group",
        Err(_) => node.document,
    };
    node.store
        .locate(node.path, error!(Exists, "{what} is there already: open it, or delete it first"))
}

//! Consolidated metadata: the copy that a group keeps of the documents of all the nodes below it.
//!
//! In v3 it is a member of the group's `zarr.json`, with an entry for each path. In v2 it is the
//! group's `.zmetadata`, with an entry for each key, the group's own among them.
//!
//! A change writes its node first. Then it locks each copy in turn and reads the node again, so the
//! last to take that lock stores the latest state, whatever the order of the changes.

use super::list::Children;
use super::members::{Members, name_of, with_member};
use super::{Format, Node, ZARR_JSON, ZARRAY, ZATTRS, ZGROUP, ZMETADATA};
use super::{ancestors, is_v3_array, lineage, lock, parse, relative, split};
use crate::call::Call;
use crate::error::Result;
use crate::json::Json;
use crate::kernel::memory;
use crate::store::{Store, key};
use crate::text;

const INLINE: &str = "consolidated_metadata";

/// The copies that one node is in.
pub(super) struct Copies<'a> {
    store: &'a Store,
    path: &'a str,
    format: Format,
    /// The groups that keep them.
    groups: Vec<&'a str>,
}

impl<'a> Copies<'a> {
    /// This comes before a change, so that a copy which is damaged stops it. A v2 group is in its own.
    pub fn find(store: &'a Store, path: &'a str, format: Format, call: &Call) -> Result<Self> {
        let mut copies = Self::above(store, path, format, call)?;
        if format == Format::V2 && is_kept(store, path, format, call)? {
            memory::push(&mut copies.groups, path)?;
        }
        Ok(copies)
    }

    /// [`Self::find`] without a v2 group's own copy.
    pub fn above(store: &'a Store, path: &'a str, format: Format, call: &Call) -> Result<Self> {
        let mut groups = Vec::new();
        for group in ancestors(path) {
            if is_kept(store, group, format, call)? {
                memory::push(&mut groups, group)?;
            }
        }
        Ok(Self { store, path, format, groups })
    }

    /// Whether any copy has an entry for the node.
    pub fn have_it(&self, call: &Call) -> Result<bool> {
        for group in &self.groups {
            let name = relative(self.path, group);
            let find = |all: Json| {
                Ok(Members::of(all)?.names().find(|entry| self.node_of(entry) == name).map(drop))
            };
            if read_entries(self.store, group, self.format, call, find)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes each copy agree with the node as it is stored now. Since the node has changed, this is
    /// cancelled only while it waits.
    pub fn mend(&self, call: &Call) -> Result<()> {
        for group in &self.groups {
            let key = holder(group, self.format);
            let (replacement, Some(old)) = lock(self.store, key.clone(), call)? else { continue };
            let new = parse(self.store, &key, &old, |root| {
                let Some((owner, entries)) = entries(root, self.format)? else { return Ok(None) };
                let mut members = Members::of(entries)?;
                self.refresh(group, &mut members, call)?;
                let text = members.text()?;
                if text == entries.text() {
                    return Ok(None);
                }
                let owner = with_member(owner, "metadata", &text)?;
                match self.format {
                    Format::V2 => Ok(Some(owner)),
                    Format::V3 => with_member(root, INLINE, &owner).map(Some),
                }
            })?;
            if let Some(new) = new {
                replacement.finish(Some(new.as_bytes()), call)?;
            }
        }
        Ok(())
    }

    /// Reads the node into a group's entries, with the groups between them, which may be new too.
    fn refresh(&self, group: &str, entries: &mut Members, call: &Call) -> Result<()> {
        let between = ancestors(self.path).take_while(|path| path.len() > group.len());
        let mut is_reachable = true;
        for path in between.collect::<Vec<_>>().into_iter().rev().chain([self.path]) {
            let (name, documents) = (relative(path, group), self.documents(path, call)?);
            let owns = |entry: &str| self.node_of(entry) == name;
            let is_node = documents.iter().any(|(document, _)| *document != ZATTRS);
            if !is_node && path == self.path {
                entries.remove(|entry| lineage(self.node_of(entry)).any(|node| node == name));
            }
            // zarr-python fails on an entry whose parent has none.
            is_reachable = is_node && (is_reachable || entries.names().any(owns));
            if !is_reachable {
                continue;
            }
            let entry_of = |document| match self.format {
                Format::V2 => key::join(name, document),
                Format::V3 => name.into(),
            };
            let stored: Vec<_> = documents.iter().map(|(document, _)| entry_of(document)).collect();
            entries.remove(|entry| owns(entry) && !stored.iter().any(|stored| stored == entry));
            // Some releases of zarr-python lose children that are not next to their siblings.
            let parent = |path| split(path).map(|(parent, _)| parent);
            for (entry, (_, text)) in stored.iter().zip(documents) {
                let is_sibling = |other: &str| {
                    split(self.node_of(other)).map(|(parent, _)| parent) == parent(name)
                };
                entries.set_after(entry, text, is_sibling)?;
            }
        }
        Ok(())
    }

    /// The name and the text of each document of a node, as a copy holds it.
    fn documents(&self, path: &str, call: &Call) -> Result<Vec<(&'static str, String)>> {
        let names: &[_] = match self.format {
            Format::V2 => &[ZARRAY, ZGROUP, ZATTRS],
            Format::V3 => &[ZARR_JSON],
        };
        let mut documents = Vec::new();
        for &name in names {
            let key = key::join(path, name);
            let Some(text) = self.store.fetch(key.clone(), call)? else { continue };
            let text = parse(self.store, &key, &text, |root| match name {
                // The entries are flat, so a group's own copy is left out.
                ZARR_JSON => {
                    let mut members = Members::of(root)?;
                    members.remove(|name| name == INLINE);
                    members.text()
                }
                _ => text::to_string(root.text()),
            });
            documents.push((name, text?));
        }
        Ok(documents)
    }

    fn node_of<'e>(&self, entry: &'e str) -> &'e str {
        node_of(entry, self.format)
    }
}

/// A group's children by the nearest copy that it is in, or `None` if there is no such copy.
pub(super) fn children(group: &Node, call: &Call) -> Result<Option<Children>> {
    let format = group.format();
    for keeper in lineage(group.path) {
        let path = relative(group.path, keeper);
        let read = |entries: Json| {
            let (mut children, mut is_known) = (Children::default(), path.is_empty());
            for (key, value) in entries.entries()? {
                let Some(entry) = name_of(key)? else { continue };
                let node = node_of(&entry, format);
                is_known |= node == path;
                let Some((_, name)) = split(node).filter(|(parent, _)| *parent == path) else {
                    continue;
                };
                let is_array = match (format, relative(&entry, node)) {
                    (Format::V3, _) => is_v3_array(value)?,
                    (_, document @ (ZARRAY | ZGROUP)) => document == ZARRAY,
                    _ => continue,
                };
                children.add(text::to_string(name)?, is_array)?;
            }
            for names in [&mut children.arrays, &mut children.groups] {
                names.sort_unstable();
                names.dedup();
            }
            Ok(is_known.then_some(children))
        };
        let found = match (format, path) {
            (Format::V3, "") => {
                group.read(|root| entries(root, format)?.map_or(Ok(None), |(_, all)| read(all)))?
            }
            _ => read_entries(group.store, keeper, format, call, read)?,
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// The path, from the group that keeps the copy, of the node that an entry is for.
fn node_of(entry: &str, format: Format) -> &str {
    match format {
        Format::V2 => split(entry).map_or("", |(node, _)| node),
        Format::V3 => entry,
    }
}

/// The key of the object that would hold a group's copy.
fn holder(group: &str, format: Format) -> String {
    key::join(group, if format == Format::V2 { ZMETADATA } else { ZARR_JSON })
}

fn is_kept(store: &Store, group: &str, format: Format, call: &Call) -> Result<bool> {
    Ok(read_entries(store, group, format, call, |_| Ok(Some(())))?.is_some())
}

/// Hands `read` the entries of a group's copy, if it keeps one.
fn read_entries<T>(
    store: &Store,
    group: &str,
    format: Format,
    call: &Call,
    read: impl FnOnce(Json) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let key = holder(group, format);
    let Some(text) = store.fetch(key.clone(), call)? else { return Ok(None) };
    parse(store, &key, &text, |root| entries(root, format)?.map_or(Ok(None), |(_, all)| read(all)))
}

/// The object whose member `metadata` has the entries, and those, if the document has a copy.
fn entries(root: Json<'_>, format: Format) -> Result<Option<(Json<'_>, Json<'_>)>> {
    let owner = match format {
        Format::V2 => Some(root),
        Format::V3 => root.members([INLINE])?.0[0].optional(),
    };
    let Some(owner) = owner else { return Ok(None) };
    let entries = owner.members(["metadata"])?.0[0].required()?;
    entries.entries().map(|_| Some((owner, entries)))
}

//! What is inside a group, and the errors that say so when a path is not the node that was wanted.

use std::borrow::Cow;
use std::fmt::Display;

use super::{Format, Node, ZARR_JSON, ZARRAY, ZGROUP, consolidated, split};
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::kernel::memory;
use crate::store::{Store, key};
use crate::text::{display, excerpt, joined};

/// The most names that a message gives.
const NAMED: usize = 8;

/// The names directly inside a group, each list sorted by its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Children {
    /// The arrays.
    pub arrays: Vec<String>,
    /// The groups.
    pub groups: Vec<String>,
}

impl Children {
    pub(super) fn add(&mut self, name: String, is_array: bool) -> Result<()> {
        memory::push(if is_array { &mut self.arrays } else { &mut self.groups }, name)
    }

    fn names(&self) -> impl Iterator<Item = &String> + Clone {
        self.arrays.iter().chain(&self.groups)
    }

    /// A few of the names, for a message.
    fn examples(&self) -> impl Display {
        let names = joined(self.names().take(NAMED), |f, name| write!(f, "\"{}\"", excerpt(name)));
        let more = if self.names().count() > NAMED { " and more" } else { "" };
        display(move |f| write!(f, "{names}{more}"))
    }
}

impl Store {
    /// The arrays and groups directly inside a group. A store that cannot list its keys, as over HTTP,
    /// needs consolidated metadata, and is otherwise `Unsupported`.
    ///
    /// ```
    /// use zarrplan::{Array, NewArray, Store};
    ///
    /// let store = Store::memory();
    /// Array::create(&store, "obs/age", &NewArray::new("uint8", &[100]))?;
    /// assert_eq!(store.list("")?.groups, ["obs"]);
    /// assert_eq!(store.list("obs")?.arrays, ["age"]);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn list(&self, path: &str) -> Result<Children> {
        let (path, call) = (&key::normalize(path)?, &self.call());
        let refuse = |error| Err(self.locate(path, error));
        let Some(group) = Node::find(self, path, call)? else {
            // Some writers make no metadata for the groups above their arrays.
            let found = stored_children(self, path, Format::V3, usize::MAX, call)?;
            let found = found.filter(|children| children.names().next().is_some());
            return found.ok_or_else(|| missing("group", self, path, call));
        };
        if group.is_array()? {
            return refuse(error!(
                InvalidArgument,
                "it is an array, and only a group can be listed"
            ));
        }
        let lack =
            "the store cannot list its keys, and has no consolidated metadata for this group";
        children(&group, usize::MAX, call)?
            .map_or_else(|| refuse(error!(Unsupported, "{lack}")), Ok)
    }
}

/// At least `enough` of a group's children, or `None` if there is no way to tell.
fn children(group: &Node, enough: usize, call: &Call) -> Result<Option<Children>> {
    match stored_children(group.store, group.path, group.format(), enough, call)? {
        None => consolidated::children(group, call),
        found => Ok(found),
    }
}

/// [`children`] by the store's own listing. They are `likely` of one format, which is tried first.
fn stored_children(
    store: &Store,
    path: &str,
    likely: Format,
    enough: usize,
    call: &Call,
) -> Result<Option<Children>> {
    let Some(listing) = store.listing(path, call)? else { return Ok(None) };
    let documents = match likely {
        Format::V2 => [ZARRAY, ZGROUP, ZARR_JSON],
        Format::V3 => super::DOCUMENTS,
    };
    let mut children = Children::default();
    for name in listing.folders {
        if children.arrays.len() + children.groups.len() >= enough {
            break;
        }
        // A name that no path can spell, such as `..` in a zip file, is no child.
        if key::normalize(&name).is_ok_and(|normal| !normal.is_empty())
            && let Some(node) = Node::find_by(&documents, store, &key::join(path, &name), call)?
        {
            children.add(name, node.is_array()?)?;
        }
    }
    Ok(Some(children))
}

#[cold]
pub(super) fn not_an_array(group: &Node, call: &Call) -> Error {
    let advice: Cow<str> = match children(group, NAMED + 1, call) {
        Err(Error::Cancelled) => return Error::Cancelled,
        Ok(Some(inside)) if inside.names().next().is_none() => ", and is empty".into(),
        Ok(Some(inside)) => format!(": open one of its members: {}", inside.examples()).into(),
        _ => ": give the path of an array in it".into(),
    };
    group.store.locate(group.path, error!(InvalidArgument, "it is a group, not an array{advice}"))
}

/// The error for a path that is no node. Only a store that lists is asked what it has instead.
#[cold]
pub(super) fn missing(what: &str, store: &Store, path: &str, call: &Call) -> Error {
    let nodes_in = |path| {
        let found = stored_children(store, path, Format::V3, NAMED + 1, call).ok()??;
        found.names().next().map(|_| found.examples().to_string())
    };
    let near = || {
        let (parent, name) = split(path)?;
        let mut names = store.listing(parent, call).ok()??.folders.into_iter();
        names.find(|other| is_slip_for(name, other))
    };
    let array_above = || {
        let (parent, _) = split(path)?;
        store.listing(parent, call).ok()??;
        Node::find(store, parent, call).ok()??.is_array().ok()?.then_some(parent)
    };
    let advice = if let Some(names) = nodes_in(path) {
        format!("the folder holds {names}")
    } else if let Some(parent) = array_above() {
        format!("it is inside an array, whose path is \"{}\"", excerpt(parent))
    } else if let Some(name) = near() {
        format!("did you mean \"{}\"?", excerpt(&name))
    } else if let Some(names) = split(path).and_then(|(parent, _)| nodes_in(parent)) {
        format!("beside it you can open {names}")
    } else {
        "check the location and the path, or create it first".into()
    };
    let error =
        error!(NotFound, "no {what} is stored there (no zarr.json, .zarray or .zgroup); {advice}");
    call.check().err().unwrap_or_else(|| store.locate(path, error))
}

/// Whether two names differ only in case, or in a character or two at one place.
fn is_slip_for(typed: &str, name: &str) -> bool {
    let [a, b] = [typed, name].map(|text| text.to_lowercase().into_bytes());
    let start = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
    let same = start + ends.take_while(|(a, b)| a == b).count();
    let different = a.len().max(b.len()) - same;
    typed != name && different <= 2 && different < same
}

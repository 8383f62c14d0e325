//! Attributes and dimension names. v3 has both in `zarr.json`, and v2 has both in `.zattrs`.

use super::consolidated::Copies;
use super::members::{Members, check_storable, name_of, quoted, with_member};
use super::{Format, Node, ZATTRS, lock, parse};
use crate::call::Call;
use crate::error::{Result, error};
use crate::json::{self, Json};
use crate::store::{Store, key};
use crate::text::{self, excerpt};

/// The attribute in which xarray keeps the dimension names of a v2 array.
pub(super) const V2_DIMENSIONS: &str = "_ARRAY_DIMENSIONS";

impl Store {
    /// The JSON text, as it is stored, at a JSON Pointer in an array's or a group's attributes. The
    /// pointer `""` gives all of them, and one that leads nowhere is `NotFound`.
    ///
    /// ```
    /// let store = zarrplan::Store::memory();
    /// store.create_group("", None)?;
    /// store.update_attributes("", r#"{"title": "Rain", "range": [0, 2.5]}"#)?;
    /// assert_eq!(store.attributes("", "/range")?, "[0, 2.5]");
    /// assert_eq!(store.attribute_number("", "/range/1")?, 2.5);
    /// assert_eq!(store.attribute_text("", "/title")?, "Rain");
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn attributes(&self, path: &str, pointer: &str) -> Result<String> {
        self.read_attribute(path, pointer, |value| text::to_string(value.text()))
    }

    /// The nearest `f64` to the number at a JSON Pointer in the attributes. `NaN`, `Infinity` and
    /// `-Infinity` count with or without quotes, and any other value is `InvalidArgument`.
    pub fn attribute_number(&self, path: &str, pointer: &str) -> Result<f64> {
        self.read_attribute(path, pointer, |value| {
            let text = match value.text() {
                text @ ("\"NaN\"" | "\"Infinity\"" | "\"-Infinity\"") => text.trim_matches('"'),
                text => text,
            };
            text.parse().map_err(|_| other_kind(pointer, value, "a number"))
        })
    }

    /// The string at a JSON Pointer in the attributes, without its quotes and escapes. Any other value
    /// is `InvalidArgument`.
    pub fn attribute_text(&self, path: &str, pointer: &str) -> Result<String> {
        self.read_attribute(path, pointer, |value| match value.is_string() {
            true => text::to_string(value.string()?),
            false => Err(other_kind(pointer, value, "a string")),
        })
    }

    /// Sets each member of a JSON object as an attribute, and keeps the others as they are written.
    ///
    /// A bare `NaN` or `Infinity` is `Parse` for a v3 array, which TensorStore could no longer open.
    pub fn update_attributes(&self, path: &str, json: &str) -> Result<()> {
        json::parse_as_written(json.as_bytes(), "the text of the attributes", |given| {
            given.entries().map(drop)?;
            self.change_attributes(path, |old, v3_rank| {
                check(given, v3_rank)?;
                let mut members = Members::of(old)?;
                members.update(given)?;
                members.text()
            })
        })
    }

    /// Sets the attribute `name` to a string. Both are plain text, and need no escapes.
    pub fn set_attribute_text(&self, path: &str, name: &str, text: &str) -> Result<()> {
        self.update_attributes(
            path,
            &text::to_string(format_args!("{{{}: {}}}", quoted(name), quoted(text)))?,
        )
    }

    /// Removes the attribute `name`. It is `NotFound` if there is none.
    pub fn delete_attribute(&self, path: &str, name: &str) -> Result<()> {
        self.change_attributes(path, |old, _| {
            let mut members = Members::of(old)?;
            match members.remove(|other| other == name) {
                true => members.text(),
                false => Err(error!(NotFound, "there is no attribute \"{}\"", excerpt(name))),
            }
        })
    }

    fn read_attribute<T>(
        &self,
        path: &str,
        pointer: &str,
        read: impl FnOnce(Json) -> Result<T>,
    ) -> Result<T> {
        let (path, call, steps) = (&key::normalize(path)?, &self.call(), steps(pointer)?);
        Node::open(self, path, call)?.read_attributes(call, |mut value| {
            for step in &steps {
                let lack = || error!(NotFound, "there is no attribute \"{}\"", excerpt(pointer));
                value = child(value, step)?.ok_or_else(lack)?;
            }
            read(value)
        })
    }

    /// `change` takes the stored attributes and the rank of a v3 array, and gives new attributes.
    fn change_attributes(
        &self,
        path: &str,
        change: impl FnOnce(Json, Option<usize>) -> Result<String>,
    ) -> Result<()> {
        let (path, call) = (&key::normalize(path)?, &self.call());
        self.check_writable()?;
        let mut node = Node::open(self, path, call)?;
        let copies = Copies::find(self, path, node.format(), call)?;
        let document = node.lock(call)?;
        if node.format() == Format::V3 {
            let text = node.read(|root| {
                let rank = || Ok(root.members(["shape"])?.0[0].required()?.per_axis(Ok)?.len());
                let attributes =
                    change(of_v3(root)?, super::is_v3_array(root)?.then(rank).transpose()?)?;
                with_member(root, "attributes", &attributes)
            })?;
            document.finish(Some(text.as_bytes()), call)?;
        } else {
            // The document's lock keeps the node from being deleted meanwhile.
            let key = key::join(path, ZATTRS);
            let (replacement, old) = lock(self, key.clone(), call)?;
            let old = old.as_deref().unwrap_or(b"{}");
            let text = parse(self, &key, old, |root| change(object(root)?, None))?;
            replacement.finish(Some(text.as_bytes()), call)?;
            drop(document);
        }
        copies.mend(call)
    }
}

impl Node<'_> {
    fn read_attributes<T>(&self, call: &Call, read: impl FnOnce(Json) -> Result<T>) -> Result<T> {
        if self.format() == Format::V3 {
            return self.read(|root| read(of_v3(root)?));
        }
        let key = key::join(self.path, ZATTRS);
        let text = self.store.fetch(key.clone(), call)?;
        parse(self.store, &key, text.as_deref().unwrap_or(b"{}"), |root| read(object(root)?))
    }
}

/// The name of each axis of the array at a normal path, which is empty where it has none.
pub(crate) fn dimension_names(
    store: &Store,
    path: &str,
    rank: usize,
    call: &Call,
) -> Result<Vec<String>> {
    let read = |owner: Json, name| match owner.members([name])?.0[0].optional() {
        Some(list) => names_in(list, rank),
        None => Ok(vec![String::new(); rank]),
    };
    let node = Node::open_array(store, path, call)?;
    match node.format() {
        Format::V2 => node.read_attributes(call, |attributes| read(attributes, V2_DIMENSIONS)),
        Format::V3 => node.read(|root| read(root, "dimension_names")),
    }
}

/// A list with a string or `null` for each axis.
pub(super) fn names_in(list: Json, rank: usize) -> Result<Vec<String>> {
    let names = list.per_axis(|name| match name.text() {
        "null" => Ok(String::new()),
        _ => text::to_string(name.string()?),
    })?;
    if names.len() != rank {
        return Err(list.expected(&format!("a name for each of the {rank} axes")));
    }
    Ok(names.into_vec())
}

/// Refuses new attributes that would keep a reader from opening their node. TensorStore reads those of a
/// v3 array, whose rank is given, and takes `dimension_units` for its own.
pub(super) fn check(given: Json, v3_rank: Option<usize>) -> Result<()> {
    check_storable(given, v3_rank.is_some())?;
    match (v3_rank, given.members(["dimension_units"])?.0[0].value) {
        (Some(rank), Some(units)) => names_in(units, rank).map(drop),
        _ => Ok(()),
    }
}

fn of_v3(root: Json<'_>) -> Result<Json<'_>> {
    root.members(["attributes"])?.0[0].value.map_or(Ok(Json::EMPTY_OBJECT), object)
}

/// Some writers save `null` for no attributes, and those with one kind of empty container `[]`.
fn object(attributes: Json<'_>) -> Result<Json<'_>> {
    if attributes.text() == "null" || attributes.is_array() && attributes.children().count() == 0 {
        return Ok(Json::EMPTY_OBJECT);
    }
    attributes.entries().map(|_| attributes)
}

/// The names or numbers that a JSON Pointer (RFC 6901) is made of.
fn steps(pointer: &str) -> Result<Vec<String>> {
    crate::check::selection_length(pointer.len())?;
    let refuse =
        |why| Err(error!(InvalidArgument, "\"{}\" is not a JSON Pointer, {why}", excerpt(pointer)));
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return refuse("which has a / before each name, as in \"/units\"");
    }
    if pointer.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
        return refuse("in whose names ~ is written as ~0, and / as ~1");
    }
    crate::check::nesting(pointer.matches('/').count())?;
    Ok(pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
}

fn child<'a>(parent: Json<'a>, step: &str) -> Result<Option<Json<'a>>> {
    if parent.is_array() {
        let place = step.parse().ok().filter(|place: &usize| place.to_string() == step);
        return Ok(place.and_then(|place| parent.children().nth(place)));
    }
    let mut found = None;
    for (key, value) in parent.entries().into_iter().flatten() {
        if name_of(key)?.is_some_and(|name| name == step) {
            found = Some(value);
        }
    }
    Ok(found)
}

fn other_kind(pointer: &str, value: Json, wanted: &str) -> crate::Error {
    error!(InvalidArgument, "the attribute \"{}\" is {value}, and not {wanted}", excerpt(pointer))
}

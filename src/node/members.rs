//! Editing a JSON object. The members that are not changed keep their text, their order and the space
//! around them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Display};

use crate::check;
use crate::error::{Error, Result, error};
use crate::json::Json;
use crate::kernel::memory;
use crate::text::{self, display, joined};

#[derive(Default)]
pub(super) struct Members<'a> {
    list: Vec<Member<'a>>,
    /// The space before the closing brace.
    end: &'a str,
}

struct Member<'a> {
    /// `None` if the key is not Unicode text.
    name: Option<Cow<'a, str>>,
    space: &'a str,
    /// The key, the colon, and the space around that.
    head: Cow<'a, str>,
    value: Cow<'a, str>,
}

impl<'a> Members<'a> {
    pub fn of(object: Json<'a>) -> Result<Self> {
        let (text, mut list, mut end) = (object.text(), Vec::new(), 1);
        let start = |part: Json| part.text().as_ptr().addr() - text.as_ptr().addr();
        for (key, value) in object.entries()? {
            let space = text[end..start(key)].rsplit(',').next().unwrap_or_default();
            let head = text[start(key)..start(value)].into();
            let member = Member { name: name_of(key)?, space, head, value: value.text().into() };
            memory::push(&mut list, member)?;
            end = start(value) + value.text().len();
        }
        Ok(Self { list, end: &text[end..text.len() - 1] })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().filter_map(|member| member.name.as_deref())
    }

    /// Gives a member the JSON text `value`. A new one comes last.
    pub fn set(&mut self, name: &str, value: impl Into<Cow<'a, str>>) -> Result<()> {
        self.set_after(name, value, |_| true)
    }

    /// [`Self::set`], where a new member follows the last one that `is_akin`, if there is any.
    pub fn set_after(
        &mut self,
        name: &str,
        value: impl Into<Cow<'a, str>>,
        is_akin: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let last = |list: &[Member], is_wanted: &dyn Fn(&str) -> bool| {
            list.iter().rposition(|member| member.name.as_deref().is_some_and(is_wanted))
        };
        // Of two members with one name, readers take the last.
        if let Some(at) = last(&self.list, &|other| other == name) {
            self.list[at].value = value.into();
            return Ok(());
        }
        let place = last(&self.list, &is_akin).map_or(self.list.len(), |at| at + 1);
        self.push(name, value)?;
        self.list[place..].rotate_right(1);
        Ok(())
    }

    /// Adds a member that is known to be new.
    pub fn push(&mut self, name: &str, value: impl Into<Cow<'a, str>>) -> Result<()> {
        let head = text::to_string(format_args!("{}: ", quoted(name)))?.into();
        let (name, space) = (Some(text::to_string(name)?.into()), self.next_space());
        memory::push(&mut self.list, Member { name, space, head, value: value.into() })
    }

    /// [`Self::push`] for each of some others.
    pub fn append(&mut self, mut others: Self) -> Result<()> {
        memory::grow(&mut self.list, others.list.len())?;
        self.list.append(&mut others.list);
        Ok(())
    }

    /// [`Self::set`] for each member of an object, at the cost of their sum.
    pub fn update(&mut self, object: Json<'a>) -> Result<()> {
        let (given, mut places) = (Self::of(object)?, HashMap::new());
        let count = given.list.len();
        places.try_reserve(count).map_err(|_| memory::exhausted::<Member>(count))?;
        for (key, _) in object.entries()? {
            places.insert(key.string()?, None);
        }
        for (at, member) in self.list.iter().enumerate() {
            if let Some(place) = member.name.as_deref().and_then(|name| places.get_mut(name)) {
                *place = Some(at);
            }
        }
        for member in given.list {
            match member.name.as_deref().and_then(|name| places.get_mut(name)) {
                Some(Some(at)) => self.list[*at].value = member.value,
                place => {
                    place.into_iter().for_each(|place| *place = Some(self.list.len()));
                    let space = self.next_space();
                    memory::push(&mut self.list, Member { space, ..member })?;
                }
            }
        }
        Ok(())
    }

    /// Removes the members whose names `match`, and says whether there were any.
    pub fn remove(&mut self, matches: impl Fn(&str) -> bool) -> bool {
        let count = self.list.len();
        self.list.retain(|member| !member.name.as_deref().is_some_and(&matches));
        self.list.len() < count
    }

    /// Puts each member on a line of its own.
    pub fn spread(&mut self) {
        self.list.iter_mut().for_each(|member| member.space = "\n  ");
        self.end = "\n";
    }

    /// The object's text, unless it is too long to be read again.
    pub fn text(&self) -> Result<String> {
        let text = text::to_string(self)?;
        check::text_length(text.len()).map(|()| text)
    }

    /// A new member is indented as the one before it.
    fn next_space(&self) -> &'a str {
        self.list.last().map_or("", |last| if last.space.is_empty() { " " } else { last.space })
    }
}

impl Display for Members<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (i, Member { space, head, value, .. }) in self.list.iter().enumerate() {
            write!(f, "{}{space}{head}{value}", if i > 0 { "," } else { "" })?;
        }
        write!(f, "{}}}", self.end)
    }
}

/// An object's text, with the JSON text `value` for one of its members.
pub(super) fn with_member<'a>(object: Json<'a>, name: &str, value: &'a str) -> Result<String> {
    let mut members = Members::of(object)?;
    members.set(name, value)?;
    members.text()
}

/// A key's text, or `None` if it holds half a surrogate pair, as Python can save it.
pub(super) fn name_of(key: Json<'_>) -> Result<Option<Cow<'_, str>>> {
    match key.string() {
        Err(Error::Parse { .. }) => Ok(None),
        name => name.map(Some),
    }
}

/// Text as a JSON string.
pub(super) fn quoted(text: &str) -> impl Display {
    display(move |f| {
        f.write_str("\"")?;
        let mut rest = text;
        // serde_json's buffer would abort if it could not grow, so it gets a piece at a time.
        while !rest.is_empty() {
            let piece = text::prefix(rest, 1 << 12);
            let escaped = serde_json::to_string(piece).map_err(|_| fmt::Error)?;
            f.write_str(&escaped[1..escaped.len() - 1])?;
            rest = &rest[piece.len()..];
        }
        f.write_str("\"")
    })
}

/// A JSON list of items that display as JSON.
pub(super) fn list<T: Display>(items: &[T]) -> Result<String> {
    text::to_string(format_args!("[{}]", joined(items.iter(), |f, item| item.fmt(f))))
}

/// Refuses a value that could not be read again once it is part of consolidated metadata. With
/// `is_strict` it also refuses what only Python takes for JSON.
pub(super) fn check_storable(value: Json, is_strict: bool) -> Result<()> {
    /// The most objects that enclose a node's attributes or its document.
    const ENCLOSING: usize = 4;

    fn visit(value: Json, depth: usize, is_strict: bool) -> Result<()> {
        if value.is_object() || value.is_array() {
            check::nesting(depth + 1)?;
            value.children().try_for_each(|child| visit(child, depth + 1, is_strict))
        } else if !is_strict {
            Ok(())
        } else if value.is_string() {
            value.string().map(drop)
        } else if value.text().parse().is_ok_and(|number: f64| !number.is_finite()) {
            let advice = "which TensorStore refuses in an array's zarr.json: give it as a string";
            Err(error!(Parse, "{value} is no JSON number, {advice}"))
        } else {
            Ok(())
        }
    }
    visit(value, ENCLOSING, is_strict)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse_as_written;

    fn edited(text: &str, edit: impl FnOnce(&mut Members) -> Result<()>) -> String {
        let edit = |object: Json| {
            let mut members = Members::of(object)?;
            edit(&mut members)?;
            members.text()
        };
        parse_as_written(text.as_bytes(), "it", edit).unwrap()
    }

    #[test]
    fn what_is_not_named_keeps_its_text() {
        let text = "{\n\t\"a\" :[NaN , -Infinity],\n\t\"\\ud800\": 1e999,\n\t\"\\u0062\": 1\n}";
        assert_eq!(edited(text, |_| Ok(())), text);
        assert_eq!(edited(text, |members| members.set("b", "2")), text.replace(": 1\n", ": 2\n"));
        let added = text.replace("\n}", ",\n\t\"\\\"\\n\": 2\n}");
        assert_eq!(edited(text, |members| members.set("\"\n", "2")), added);
    }

    #[test]
    fn a_new_member_follows_its_kin() {
        let set =
            |members: &mut Members| members.set_after("ab", "3", |name| name.starts_with('a'));
        assert_eq!(edited(r#"{"a": 1, "b": 2}"#, set), r#"{"a": 1, "ab": 3, "b": 2}"#);
        assert_eq!(edited("{}", set), r#"{"ab": 3}"#);
    }

    #[test]
    fn long_text_is_quoted_whole() {
        let text = "é\"\u{1}🙂".repeat(3000);
        assert_eq!(quoted(&text).to_string(), serde_json::to_string(&text).unwrap());
    }
}

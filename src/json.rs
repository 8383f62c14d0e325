//! Reading JSON in place. No tree is built, since its allocations would abort when they fail, and
//! since most of a metadata document (its attributes) is of no use here.

use std::borrow::Cow;
use std::fmt;

use serde_core::Deserializer as _;
use serde_core::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::check;
use crate::error::{Error, Result, error};
use crate::kernel::{Dims, memory};
use crate::text::excerpt;

/// Parses a document and hands `read` its root, called `name`. As Python and Windows save them,
/// documents may hold bare `NaN` and `Infinity` and may start with a BOM.
pub fn parse<T>(
    bytes: &[u8],
    name: &'static str,
    read: impl FnOnce(Json) -> Result<T>,
) -> Result<T> {
    check::text_length(bytes.len())?;
    let standard = standardize(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?;
    let root: &RawValue = serde_json::from_slice(&standard)
        .map_err(|cause| error!(Parse, "{name} is not valid JSON: {cause}"))?;
    read(Json { text: root.get(), name })
}

/// Quotes each bare `NaN` and `Infinity`, and checks the depth of nesting.
fn standardize(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let (mut quoted, mut copied) = (Vec::new(), 0);
    let (mut at, mut depth, mut in_string) = (0, 0usize, false);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => at += 1,
            (false, b'[' | b'{') => {
                depth += 1;
                check::nesting(depth)?;
            }
            (false, b']' | b'}') => depth = depth.saturating_sub(1),
            (false, b'N' | b'I' | b'-') => {
                let mut words = [&b"NaN"[..], b"Infinity", b"-Infinity"].into_iter();
                let Some(word) = words.find(|word| bytes[at - 1..].starts_with(word)) else {
                    continue;
                };
                for part in [&bytes[copied..at - 1], b"\"", word, b"\""] {
                    memory::grow(&mut quoted, part.len())?;
                    quoted.extend_from_slice(part);
                }
                at += word.len() - 1;
                copied = at;
            }
            _ => {}
        }
    }
    if copied == 0 {
        return Ok(Cow::Borrowed(bytes));
    }
    memory::grow(&mut quoted, bytes.len() - copied)?;
    quoted.extend_from_slice(&bytes[copied..]);
    Ok(Cow::Owned(quoted))
}

/// A well-formed value, and the name of the member that it is or lies in.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a> {
    text: &'a str,
    name: &'static str,
}

/// A member of an object that was looked for.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub value: Option<Json<'a>>,
    name: &'static str,
    object: &'static str,
}

impl<'a> Member<'a> {
    pub fn required(self) -> Result<Json<'a>> {
        self.value.ok_or_else(|| error!(Parse, "{} has no \"{}\"", self.object, self.name))
    }

    /// The value, unless it is missing or `null`.
    pub fn optional(self) -> Option<Json<'a>> {
        self.value.filter(|value| value.text != "null")
    }
}

impl<'a> Json<'a> {
    pub const EMPTY_OBJECT: Self = Self { text: "{}", name: "configuration" };

    pub fn is_array(self) -> bool {
        self.text.starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.text.starts_with('"')
    }

    /// The error for a value that is not `what` it must be.
    pub fn expected(self, what: &str) -> Error {
        error!(Parse, "{}: expected {what}, found {self}", self.name)
    }

    /// Writers that have only floating point spell integers as `10.0` or `1e+05`; those are taken
    /// where they are exact.
    pub fn integer(self) -> Result<i64> {
        let exact = |value: &f64| value.abs() < 2f64.powi(53) && is_whole(self.text);
        let float = || self.text.parse().ok().filter(exact).map(|value| value as i64);
        self.text.parse().ok().or_else(float).ok_or_else(|| self.expected("a 64-bit integer"))
    }

    /// A string to compare with known names or to quote, cut short if it is too long to be one.
    pub fn name(self) -> Result<String> {
        if !self.is_string() {
            return Err(self.expected("a string"));
        }
        let decoded =
            (self.text.len() <= 512).then(|| serde_json::from_str::<String>(self.text).ok());
        Ok(excerpt(decoded.flatten().as_deref().unwrap_or(&self.text[1..])).to_string())
    }

    /// A list that has a value for each axis.
    pub fn per_axis<T>(self, mut read: impl FnMut(Self) -> Result<T>) -> Result<Dims<T>> {
        let mut values = Dims::new();
        self.for_each(|item| {
            check::rank(values.len() + 1)?;
            values.push(read(item)?);
            Ok(())
        })?;
        Ok(values)
    }

    /// The items of a list that must have `N`, described as `what`.
    pub fn tuple<const N: usize>(self, what: &str) -> Result<[Self; N]> {
        let (mut items, mut count) = ([self; N], 0);
        self.for_each(|item| {
            *items.get_mut(count).ok_or_else(|| self.expected(what))? = item;
            count += 1;
            Ok(())
        })?;
        if count == N { Ok(items) } else { Err(self.expected(what)) }
    }

    pub fn for_each(self, mut visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        if !self.is_array() {
            return Err(self.expected("a list"));
        }
        self.children(&mut |_, item| visit(item))
    }

    /// The members that have these names, and the name of the first other one.
    pub fn members<const N: usize>(
        self,
        names: [&'static str; N],
    ) -> Result<([Member<'a>; N], Option<String>)> {
        if !self.text.starts_with('{') {
            return Err(self.expected("an object"));
        }
        let mut members = names.map(|name| Member { value: None, name, object: self.name });
        let mut other = None;
        self.children(&mut |key, value| {
            let key = key.name()?;
            match members.iter_mut().find(|member| member.name == key) {
                Some(member) => member.value = Some(Self { name: member.name, ..value }),
                None => drop(other.get_or_insert(key)),
            }
            Ok(())
        })?;
        Ok((members, other))
    }

    fn children(self, visit: &mut dyn FnMut(Self, Self) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        let children = Children { parent: self, visit, outcome: &mut outcome };
        let parsed = serde_json::Deserializer::from_str(self.text).deserialize_any(children);
        outcome?;
        parsed.map_err(|cause| error!(Parse, "{}: {cause}", self.name))
    }
}

/// Whether a number has no fraction as it is written, since parsing it can round one away.
fn is_whole(number: &str) -> bool {
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let point = digits.find('.').unwrap_or(digits.len());
    digits.rfind(|digit| matches!(digit, '1'..='9')).is_none_or(|last| {
        let places = last as i64 - point as i64 + i64::from(last < point);
        exponent.parse().is_ok_and(|exponent: i64| exponent >= places)
    })
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = &self.text[..self.text.floor_char_boundary(1024)];
        write!(f, "{}", excerpt(&start.split_whitespace().collect::<Vec<_>>().join(" ")))
    }
}

/// Visits (key, value) in an object and (item, item) in a list, until a visit fails.
struct Children<'a, 'b> {
    parent: Json<'a>,
    visit: &'b mut dyn FnMut(Json<'a>, Json<'a>) -> Result<()>,
    outcome: &'b mut Result<()>,
}

impl<'a> Children<'a, '_> {
    fn accepts(&mut self, key: &'a RawValue, value: &'a RawValue) -> bool {
        let child = |raw: &'a RawValue| Json { text: raw.get(), ..self.parent };
        *self.outcome = (self.visit)(child(key), child(value));
        self.outcome.is_ok()
    }
}

impl<'a> Visitor<'a> for Children<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> std::result::Result<(), A::Error> {
        while items.next_element()?.is_some_and(|item| self.accepts(item, item)) {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> std::result::Result<(), A::Error> {
        while members.next_entry()?.is_some_and(|(key, value)| self.accepts(key, value)) {}
        Ok(())
    }
}

//! Reading JSON in place. No tree is built, since its allocations would abort when they fail, and
//! since most of a metadata document (its attributes) is of no use here.
//!
//! One pass notes where each list and object ends, so stepping over one takes constant time and
//! reading a document costs its size whatever its depth.

mod decimal;

use std::borrow::Cow;
use std::fmt;

use serde_json::value::RawValue;

pub use decimal::Decimal;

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
    parse_with(bytes, name, false, read)
}

/// [`parse`] for text that is passed on, in which a bare `NaN` or `Infinity` stays bare.
#[cfg(feature = "arrays")]
pub fn parse_as_written<T>(
    bytes: &[u8],
    name: &'static str,
    read: impl FnOnce(Json) -> Result<T>,
) -> Result<T> {
    parse_with(bytes, name, true, read)
}

fn parse_with<T>(
    bytes: &[u8],
    name: &'static str,
    is_as_written: bool,
    read: impl FnOnce(Json) -> Result<T>,
) -> Result<T> {
    check::text_length(bytes.len())?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (standard, spans) = scan(bytes, is_as_written)?;
    let invalid = |cause: &dyn fmt::Display| error!(Parse, "{name} is not valid JSON: {cause}");
    let root: &RawValue = serde_json::from_slice(&standard).map_err(|cause| invalid(&cause))?;
    let text = match is_as_written {
        true => str::from_utf8(bytes.trim_ascii()).map_err(|cause| invalid(&cause))?,
        false => root.get(),
    };
    read(Json { text, spans: &spans, name })
}

/// The size of a list or an object.
#[derive(Clone, Copy, Debug)]
struct Span {
    bytes: u32,
    /// The lists and objects in it, with itself.
    containers: u32,
}

/// Quotes each bare `NaN` and `Infinity`, checks the depth of nesting, and measures each list and
/// object in the order in which they open: as it is written, or else with those quotes.
fn scan(bytes: &[u8], is_as_written: bool) -> Result<(Cow<'_, [u8]>, Vec<Span>)> {
    let (mut quoted, mut copied) = (Vec::new(), 0);
    let (mut at, mut spans, mut open) = (0, Vec::new(), Vec::new());
    while let Some(&byte) = bytes.get(at) {
        let place = if is_as_written { at } else { quoted.len() + at - copied };
        at += 1;
        match byte {
            b'"' => at += string_length(&bytes[at - 1..]) - 1,
            b'[' | b'{' => {
                check::nesting(open.len() + 1)?;
                memory::push(&mut open, (spans.len(), place))?;
                memory::push(&mut spans, Span { bytes: 0, containers: 0 })?;
            }
            b']' | b'}' => {
                if let Some((span, start)) = open.pop() {
                    let containers = (spans.len() - span) as u32;
                    spans[span] = Span { bytes: (place + 1 - start) as u32, containers };
                }
            }
            b'N' | b'I' | b'-' => {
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
        return Ok((Cow::Borrowed(bytes), spans));
    }
    memory::grow(&mut quoted, bytes.len() - copied)?;
    quoted.extend_from_slice(&bytes[copied..]);
    Ok((Cow::Owned(quoted), spans))
}

/// The length, with both quotes, of the string that `bytes` start with.
fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
        at += 1 + usize::from(byte == b'\\');
    }
    at + 1
}

/// A well-formed value, and the name of the member that it is or lies in.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a> {
    text: &'a str,
    /// Of the lists and objects in the value, with itself.
    spans: &'a [Span],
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
    pub const EMPTY_OBJECT: Self =
        Self { text: "{}", spans: &[Span { bytes: 2, containers: 1 }], name: "configuration" };

    /// The value as it is written.
    pub fn text(self) -> &'a str {
        self.text
    }

    pub fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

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
        let exact = |value: &i128| value.abs() < 1 << 53;
        let float = || Some(Decimal::parse(self.text)?.integer().filter(exact)? as i64);
        self.text.parse().ok().or_else(float).ok_or_else(|| self.expected("a 64-bit integer"))
    }

    /// A whole string. Half a surrogate pair is refused.
    pub fn string(self) -> Result<Cow<'a, str>> {
        if !self.is_string() {
            return Err(self.expected("a string"));
        }
        let mut rest = &self.text[1..self.text.len() - 1];
        if !rest.contains('\\') {
            return Ok(Cow::Borrowed(rest));
        }
        // serde_json's buffer would abort if it could not grow, so it gets one escape at a time.
        let mut string = String::new();
        string.try_reserve_exact(rest.len()).map_err(|_| memory::exhausted::<u8>(rest.len()))?;
        while let Some(at) = rest.find('\\') {
            let decoded = [2, 6, 12].into_iter().find_map(|length| {
                let escape = format!("\"{}\"", rest.get(at..at + length)?);
                Some((serde_json::from_str::<char>(&escape).ok()?, length))
            });
            let (character, length) = decoded.ok_or_else(|| self.expected("Unicode text"))?;
            string.push_str(&rest[..at]);
            string.push(character);
            rest = &rest[at + length..];
        }
        string.push_str(rest);
        Ok(Cow::Owned(string))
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

    pub fn for_each(self, visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        if !self.is_array() {
            return Err(self.expected("a list"));
        }
        self.children().try_for_each(visit)
    }

    /// The key and value of each member of an object.
    pub fn entries(self) -> Result<impl Iterator<Item = (Self, Self)>> {
        if !self.is_object() {
            return Err(self.expected("an object"));
        }
        let mut children = self.children();
        Ok(std::iter::from_fn(move || children.next().zip(children.next())))
    }

    /// The members that have these names, and the name of the first other one.
    pub fn members<const N: usize>(
        self,
        names: [&'static str; N],
    ) -> Result<([Member<'a>; N], Option<String>)> {
        self.members_ignoring(names, |_| false)
    }

    /// [`Self::members`], where another member does not count if its value is `ignorable`.
    pub fn members_ignoring<const N: usize>(
        self,
        names: [&'static str; N],
        ignorable: impl Fn(Self) -> bool,
    ) -> Result<([Member<'a>; N], Option<String>)> {
        let mut members = names.map(|name| Member { value: None, name, object: self.name });
        let mut other = None;
        for (key, value) in self.entries()? {
            let key = key.name()?;
            match members.iter_mut().find(|member| member.name == key) {
                Some(member) => member.value = Some(Self { name: member.name, ..value }),
                None if other.is_none() && !ignorable(value) => other = Some(key),
                None => {}
            }
        }
        Ok((members, other))
    }

    /// The items of a list, or the keys and values of an object by turns. It must be one of those.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let is_between = |byte: &u8| matches!(byte, b',' | b':' | ..=b' ');
        let (mut rest, mut spans) = (&self.text[1..self.text.len() - 1], &self.spans[1..]);
        std::iter::from_fn(move || {
            rest = &rest[rest.bytes().position(|byte| !is_between(&byte))?..];
            let bytes = rest.as_bytes();
            let (length, containers) = match bytes[0] {
                b'[' | b'{' => (spans[0].bytes as usize, spans[0].containers as usize),
                b'"' => (string_length(bytes), 0),
                _ => (bytes.iter().position(is_between).unwrap_or(bytes.len()), 0),
            };
            let child = Self { text: &rest[..length], spans: &spans[..containers], ..self };
            (rest, spans) = (&rest[length..], &spans[containers..]);
            Some(child)
        })
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = crate::text::prefix(self.text, 1024);
        write!(f, "{}", excerpt(&start.split_whitespace().collect::<Vec<_>>().join(" ")))
    }
}

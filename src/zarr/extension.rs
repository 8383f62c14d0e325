//! The names and configurations that a layout hands to its host.

use std::fmt::Write;

use super::declared::Declared;
use crate::error::{Result, error};
use crate::json::Json;
use crate::kernel::memory;

/// A data type or a codec, as the metadata names it.
///
/// ```
/// let layout = zarrplan::Layout::from_json(r#"{"zarr_format": 2, "shape": [4], "chunks": [2],
///     "order": "C", "dtype": ">i2", "compressor": {"id": "zlib", "level": 1}}"#)?;
/// assert_eq!(layout.data_type()?.name(), "int16");
/// let codec = layout.codecs(0)?.next().unwrap();
/// assert_eq!((codec.name(), codec.configuration()), ("zlib", r#"{"level": 1}"#));
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extension<'a> {
    // A NUL follows each in memory, so that C can borrow them.
    name: &'a str,
    configuration: &'a str,
}

impl<'a> Extension<'a> {
    /// One without a configuration, which is not for C to borrow.
    #[cfg(feature = "http")]
    pub(crate) fn named(name: &'a str) -> Self {
        Self { name, configuration: "{}" }
    }

    /// The name, or a v2 codec's `id`.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The text of a JSON object, which is `{}` if there is no configuration.
    pub fn configuration(&self) -> &'a str {
        self.configuration
    }
}

/// A list of extensions in one piece of text.
#[derive(Debug, Default)]
pub(super) struct Extensions {
    text: String,
    /// Where each name and each configuration starts.
    starts: Vec<[usize; 2]>,
}

impl Extensions {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn iter(&self) -> Iter<'_> {
        Iter { list: self, numbers: 0..self.starts.len() }
    }

    pub fn get(&self, number: usize) -> Extension<'_> {
        let [name, configuration] = self.starts[number];
        let end = self.starts.get(number + 1).map_or(self.text.len(), |next| next[0]);
        let text = |start: usize, end: usize| &self.text[start..end - 1];
        Extension { name: text(name, configuration), configuration: text(configuration, end) }
    }

    pub fn push_v3(&mut self, declared: &Declared) -> Result<()> {
        if !declared.configuration.is_object() {
            return Err(declared.configuration.expected("an object"));
        }
        self.push(&declared.whole_name.string()?, declared.configuration.text())
    }

    /// An object whose members, but for its `id`, are its configuration.
    pub fn push_v2(&mut self, codec: Json) -> Result<()> {
        let ([id], _) = codec.members(["id"])?;
        // Each member gains at most two spaces, and has at least four bytes.
        let mut configuration = String::new();
        reserve(&mut configuration, 2 * codec.text().len())?;
        configuration.push('{');
        for (key, value) in codec.entries()? {
            if key.name()? != "id" {
                let comma = if configuration.len() > 1 { ", " } else { "" };
                write!(configuration, "{comma}{}: {}", key.text(), value.text())
                    .expect("a string takes any text");
            }
        }
        configuration.push('}');
        self.push(&id.required()?.string()?, &configuration)
    }

    pub fn push(&mut self, name: &str, configuration: &str) -> Result<()> {
        if name.contains('\0') {
            return Err(error!(Parse, "the name \"{}\" holds a NUL", crate::text::excerpt(name)));
        }
        reserve(&mut self.text, name.len() + configuration.len() + 2)?;
        let start = self.text.len();
        memory::push(&mut self.starts, [start, start + name.len() + 1])?;
        self.text.extend([name, "\0", configuration, "\0"]);
        Ok(())
    }
}

pub(super) fn reserve(text: &mut String, more: usize) -> Result<()> {
    text.try_reserve(more).map_err(|_| memory::exhausted::<u8>(text.len() + more))
}

/// Unlike a `map` of the numbers, it skips ahead in constant time.
#[derive(Clone)]
pub(super) struct Iter<'a> {
    list: &'a Extensions,
    numbers: std::ops::Range<usize>,
}

impl<'a> Iterator for Iter<'a> {
    type Item = Extension<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.numbers.nth(skipped).map(|number| self.list.get(number))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.numbers.size_hint()
    }
}

impl DoubleEndedIterator for Iter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.numbers.next_back().map(|number| self.list.get(number))
    }
}

impl ExactSizeIterator for Iter<'_> {}

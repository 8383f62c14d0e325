//! Reading a codec's options. The one pass that reads them leniently also notes what a strict reader
//! would refuse, and how they are written out in full.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::error::{Error, Result, error};
use crate::json::{Json, Member};

/// Where a codec's name comes from. Each has its own spelling of some options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    V2,
    V3,
    /// A v3 name that starts with `numcodecs.`, which has the options of v2.
    Numcodecs,
}

pub(super) struct Options<'a> {
    pub dialect: Dialect,
    /// Whether they are for an array that is being created.
    pub is_new: bool,
    configuration: Json<'a>,
    /// The options that were asked for, with the JSON text of those that are written out.
    asked: Vec<(&'static str, Option<String>)>,
    /// The first reason why the codec cannot encode.
    fault: Option<Error>,
}

impl<'a> Options<'a> {
    pub fn new(configuration: Json<'a>, dialect: Dialect, is_new: bool) -> Self {
        Self { dialect, is_new, configuration, asked: Vec::new(), fault: None }
    }

    /// An option, which is written out as it is unless it is [`Self::set`].
    pub fn member(&mut self, name: &'static str) -> Result<Member<'a>> {
        let ([member], _) = self.configuration.members([name])?;
        self.asked.push((name, member.optional().map(|value| value.text().into())));
        Ok(member)
    }

    pub fn get(&mut self, name: &'static str) -> Result<Option<Json<'a>>> {
        Ok(self.member(name)?.optional())
    }

    /// Says how the option that was last asked for is written out.
    pub fn set(&mut self, text: Option<impl Display>) {
        if let Some((_, written)) = self.asked.last_mut() {
            *written = text.map(|text| text.to_string());
        }
    }

    /// The value, or else `None` after noting that the codec cannot encode.
    pub fn for_encoding<T>(&mut self, value: Result<T>) -> Option<T> {
        value.map_err(|fault| self.refuse_encoding(fault)).ok()
    }

    pub fn refuse_encoding(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }

    /// An option that only matters for encoding, so that a bad value gives the default.
    pub fn setting<T>(
        &mut self,
        name: &'static str,
        default: T,
        read: impl FnOnce(Json) -> Result<T>,
    ) -> T {
        let value = self.get(name).and_then(|value| value.map(read).transpose());
        self.for_encoding(value).flatten().unwrap_or(default)
    }

    /// A [`Self::setting`] that is an integer, and is always written out.
    pub fn level(&mut self, name: &'static str, default: i32, valid: RangeInclusive<i32>) -> i32 {
        let level = self.setting(name, default, |value| integer(value, valid));
        self.set(Some(level));
        level
    }

    pub fn into_fault(self) -> Option<Error> {
        self.fault
    }

    /// The options in full, as a JSON object. Any that is bad or unknown is refused.
    pub fn complete(self) -> Result<String> {
        self.fault.map_or(Ok(()), Err)?;
        for (key, _) in self.configuration.entries()? {
            let key = key.name()?;
            if self.asked.iter().all(|(name, _)| *name != key) {
                return Err(error!(Parse, "there is no option \"{key}\""));
            }
        }
        let written = self.asked.iter().filter_map(|(name, text)| Some((name, text.as_ref()?)));
        let members: Vec<_> = written.map(|(name, text)| format!("\"{name}\": {text}")).collect();
        Ok(format!("{{{}}}", members.join(", ")))
    }
}

/// Some writers save an integer as `"4"` or `4.0`.
pub(super) fn integer(value: Json, valid: RangeInclusive<i32>) -> Result<i32> {
    let number = value.integer().ok().or_else(|| value.name().ok()?.parse().ok());
    let number = number.and_then(|number| i32::try_from(number).ok());
    number.filter(|number| valid.contains(number)).ok_or_else(|| {
        value.expected(&format!("an integer from {} to {}", valid.start(), valid.end()))
    })
}

pub(super) fn boolean(value: Json) -> Result<bool> {
    match value.text() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(value.expected("true or false")),
    }
}

/// The place of a string among some names.
pub(super) fn one_of(value: Json, names: &[&str]) -> Result<usize> {
    let place = value.name().ok().and_then(|name| names.iter().position(|known| *known == name));
    place.ok_or_else(|| value.expected(&format!("one of {}", names.join(", "))))
}

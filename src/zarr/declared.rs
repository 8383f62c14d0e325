//! A v3 extension as the document declares it: an object with a name and perhaps a configuration,
//! or a bare name.

use crate::error::{Error, Result, error};
use crate::json::{Json, Member};

pub(crate) struct Declared<'a> {
    /// Cut short if it is too long to be a known one.
    pub name: String,
    pub whole_name: Json<'a>,
    pub configuration: Json<'a>,
    unknown_member: Option<String>,
}

impl<'a> Declared<'a> {
    pub fn read(json: Json<'a>) -> Result<Self> {
        let (whole_name, configuration, unknown_member) = if json.is_string() {
            (json, None, None)
        } else {
            let names = ["name", "configuration", "must_understand"];
            let ([name, configuration, _], other) = json.members_ignoring(names, is_optional)?;
            (name.required()?, configuration.optional(), other)
        };
        let name = whole_name.name().map_err(|_| json.expected("a name that is a string"))?;
        let configuration = configuration.unwrap_or(Json::EMPTY_OBJECT);
        Ok(Self { name, whole_name, configuration, unknown_member })
    }

    /// The options of an extension that is interpreted here. Any other may change addressing.
    pub fn options<const N: usize>(&self, names: [&'static str; N]) -> Result<[Member<'a>; N]> {
        let owner = format!("\"{}\"", self.name);
        match &self.unknown_member {
            Some(name) => Err(unknown(name, &owner)),
            None => understood(self.configuration, names, &format!("the configuration of {owner}")),
        }
    }

    pub fn unsupported(&self, kind: &str) -> Error {
        error!(Unsupported, "the {kind} \"{}\" is not supported", self.name)
    }
}

/// The members of an object whose others must all say that they need not be understood.
pub(super) fn understood<'a, const N: usize>(
    json: Json<'a>,
    names: [&'static str; N],
    owner: &str,
) -> Result<[Member<'a>; N]> {
    let (members, other) = json.members_ignoring(names, is_optional)?;
    other.map_or(Ok(members), |name| Err(unknown(&name, owner)))
}

fn unknown(name: &str, owner: &str) -> Error {
    error!(Unsupported, "the member \"{name}\" of {owner} is not supported")
}

fn is_optional(value: Json) -> bool {
    let flag = value.is_object().then(|| value.members(["must_understand"]).ok()?.0[0].value);
    flag.flatten().is_some_and(|flag| flag.text() == "false")
}

/// Whether a string is `yes`. It must be that or `no`.
pub(super) fn choice(json: Json, yes: &str, no: &str) -> Result<bool> {
    match json.name()? {
        name if name == yes || name == no => Ok(name == yes),
        _ => Err(json.expected(&format!("\"{yes}\" or \"{no}\""))),
    }
}

/// From the option `endian` of the codec `bytes`.
pub(super) fn is_big_endian(endian: Member) -> Result<bool> {
    endian.optional().map_or(Ok(false), |endian| choice(endian, "big", "little"))
}

//! A v3 extension: an object with a name and perhaps a configuration, or a bare name.

use crate::error::{Error, Result, error};
use crate::json::Json;

pub(super) struct Extension<'a> {
    pub name: String,
    pub configuration: Json<'a>,
}

impl<'a> Extension<'a> {
    pub fn read(json: Json<'a>) -> Result<Self> {
        if json.is_string() {
            return Ok(Self { name: json.name()?, configuration: Json::EMPTY_OBJECT });
        }
        let ([name, configuration], _) = json.members(["name", "configuration"])?;
        let configuration = configuration.optional().unwrap_or(Json::EMPTY_OBJECT);
        let name = name.required()?.name().map_err(|_| json.expected("a name that is a string"))?;
        Ok(Self { name, configuration })
    }

    pub fn unsupported(&self, kind: &str) -> Error {
        error!(Unsupported, "the {kind} \"{}\" is not supported", self.name)
    }
}

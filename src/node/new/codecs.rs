//! A new array's codecs, in an order that is valid and with every option written out.

use std::cell::Cell;

use super::data_type::ItemType;
use super::{declared, integers};
use crate::check;
use crate::codec::{self, HostCodecs, Items, Kind};
use crate::error::{Result, error};
use crate::json::{self, Json, Member};
use crate::node::members::{Members, list, quoted};
use crate::text;
use crate::zarr::Declared;

const SHARDING: &str = "sharding_indexed";

pub(super) struct Codecs<'a> {
    item: &'a ItemType,
    hosts: &'a HostCodecs,
    /// What the codecs so far have made of the items.
    items: Cell<Items>,
}

impl<'a> Codecs<'a> {
    pub fn new(item: &'a ItemType, hosts: &'a HostCodecs) -> Self {
        let items = Items::new(item.v3.trim_matches('"'), item.size.max(1), false);
        Self { item, hosts, items: items.into() }
    }

    /// The JSON of a v3 list. Where no codec makes bytes of the items, the usual one is put in.
    pub fn v3(&self, given: Option<Json>) -> Result<String> {
        let Some(given) = given else {
            return json::parse(br#"["zstd"]"#, "codecs", |default| self.v3(Some(default)));
        };
        let (mut all, mut serializer, mut has_unknown) = (Vec::new(), None::<String>, false);
        given.for_each(|codec| {
            check::codec_count(all.len() + 1)?;
            let codec = Declared::read(codec)?;
            let (name, kind) = (codec.name.as_str(), codec::kind(&codec.name));
            match (kind, serializer.as_deref()) {
                (_, Some(SHARDING)) => {
                    let advice = "which TensorStore refuses: put it among the shard's own codecs";
                    return Err(error!(Parse, "the codec {name} follows {SHARDING}, {advice}"));
                }
                (Some(Kind::ArrayToArray | Kind::ArrayToBytes), Some(earlier)) => {
                    return Err(error!(
                        Parse,
                        "the codec {name} needs an array, but follows {earlier}"
                    ));
                }
                (Some(Kind::ArrayToBytes), None) => serializer = Some(name.into()),
                (Some(Kind::BytesToBytes), None) => {
                    // A codec of the host's that came before may be the one that makes bytes.
                    all.extend((!has_unknown).then(|| self.serializer("little")).transpose()?);
                    serializer = Some(name.into());
                }
                _ => has_unknown |= kind.is_none(),
            }
            all.push(self.one(&codec)?);
            Ok(())
        })?;
        if serializer.is_none() && !has_unknown {
            all.push(self.serializer("little")?);
        }
        list(&all)
    }

    fn one(&self, codec: &Declared) -> Result<String> {
        let (name, wanted) = (codec.name.as_str(), self.item.serializer());
        match name {
            "bytes" | "endian" if wanted == "bytes" => {
                let [endian] = codec.options(["endian"])?;
                self.serializer(&endian.optional().map_or(Ok("little".into()), Json::name)?)
            }
            "vlen-utf8" | "vlen-bytes" if wanted == name => {
                codec.options([]).and_then(|[]| self.serializer(""))
            }
            "bytes" | "endian" | "vlen-utf8" | "vlen-bytes" => Err(error!(
                Parse,
                "the data type {} needs the codec {wanted}, not {name}", self.item.v3
            )),
            "transpose" => {
                let order = integers(codec.options(["order"])?[0].required()?)?;
                declared(name, &format!(r#"{{"order": {order}}}"#))
            }
            SHARDING => self.sharding(codec),
            _ => {
                let name = codec.whole_name.string()?;
                declared(&name, &self.configuration(&name, codec.configuration.text(), false)?)
            }
        }
    }

    fn serializer(&self, endian: &str) -> Result<String> {
        match self.item.serializer() {
            "bytes" => declared("bytes", &format!(r#"{{"endian": {}}}"#, quoted(endian))),
            name => declared(name, "{}"),
        }
    }

    fn sharding(&self, codec: &Declared) -> Result<String> {
        let [shape, codecs, index_codecs, location] =
            codec.options(["chunk_shape", "codecs", "index_codecs", "index_location"])?;
        let offsets = json::parse(b"\"uint64\"", "data_type", ItemType::read)?;
        let for_index = |given: Json| Codecs::new(&offsets, self.hosts).v3(Some(given));
        let default_index = || json::parse(br#"["crc32c"]"#, "index_codecs", for_index);
        let mut options = Members::default();
        options.push("chunk_shape", integers(shape.required()?)?)?;
        options.push("codecs", self.v3(codecs.optional())?)?;
        options
            .push("index_codecs", index_codecs.optional().map_or_else(default_index, for_index)?)?;
        options.push("index_location", location.optional().map_or("\"end\"", Json::text))?;
        declared(SHARDING, &options.text()?)
    }

    /// The JSON of v2's `filters`, which for strings of varying length start with their codec.
    pub fn v2_filters(&self, given: Member) -> Result<String> {
        let wanted = self.item.serializer();
        let mut all =
            Vec::from_iter((wanted != "bytes").then(|| format!(r#"{{"id": "{wanted}"}}"#)));
        let mut is_first = true;
        let add = |filter: Json| {
            if !std::mem::take(&mut is_first) || all.is_empty() || id_of(filter)? != wanted {
                all.push(self.v2(filter)?);
            }
            check::codec_count(all.len())
        };
        given.optional().map_or(Ok(()), |filters| filters.for_each(add))?;
        if all.is_empty() { Ok("null".into()) } else { list(&all) }
    }

    /// The JSON of a v2 compressor or filter.
    pub fn v2(&self, given: Json) -> Result<String> {
        let (id, mut options) = (id_of(given)?, Members::of(given)?);
        if codec::kind(&id) == Some(Kind::ArrayToBytes) || id == "transpose" {
            return Err(error!(
                Parse,
                "the codec {id} has no place there, for the data type {}", self.item.v3
            ));
        }
        options.remove(|name| name == "id");
        let complete = self.configuration(&id, &options.text()?, true)?;
        json::parse(complete.as_bytes(), "the configuration", |options| {
            let mut codec = Members::default();
            codec.push("id", text::to_string(quoted(&id))?)?;
            codec.update(options)?;
            codec.text()
        })
    }

    fn configuration(&self, name: &str, given: &str, is_v2: bool) -> Result<String> {
        let mut items = self.items.get();
        let complete = codec::complete_configuration(name, given, is_v2, &mut items, self.hosts);
        self.items.set(items);
        complete
    }
}

pub(super) fn id_of(codec: Json) -> Result<String> {
    text::to_string(codec.members(["id"])?.0[0].required()?.string()?)
}

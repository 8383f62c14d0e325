//! The built-in codecs, by name.

use super::filters::{bitround, convert, delta, endian, packbits, shuffle};
use super::host::HostCodecs;
use super::items::Items;
use super::options::{Dialect, Options};
use super::stage::Stage;
use super::{blosc, bz2, checksum, deflate, lz4, lzma, zstd};
use crate::error::{Error, Result, error};
use crate::json;
use crate::text::excerpt;

/// Where a codec stands in a v3 chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    ArrayToArray,
    ArrayToBytes,
    BytesToBytes,
}

/// Makes a codec from its options. One that gives an array says what its items become.
type Make = fn(&mut Options, &mut Items) -> Result<Box<dyn Stage>>;

struct Builtin {
    name: &'static str,
    kind: Kind,
    /// The dialects in which other libraries know the name.
    dialects: &'static [Dialect],
    make: Make,
}

impl Builtin {
    fn build(&self, options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
        let stage = (self.make)(options, items)?;
        if self.kind == Kind::BytesToBytes {
            *items = Items::BYTES;
        }
        Ok(stage)
    }
}

const EVERYWHERE: &[Dialect] = &[Dialect::V2, Dialect::V3, Dialect::Numcodecs];
const NUMCODECS: &[Dialect] = &[Dialect::V2, Dialect::Numcodecs];

const fn on_bytes(name: &'static str, dialects: &'static [Dialect], make: Make) -> Builtin {
    Builtin { name, kind: Kind::BytesToBytes, dialects, make }
}

const fn on_arrays(name: &'static str, make: Make) -> Builtin {
    Builtin { name, kind: Kind::ArrayToArray, dialects: NUMCODECS, make }
}

const BUILTINS: &[Builtin] = &[
    on_bytes("zstd", EVERYWHERE, zstd::make),
    on_bytes("blosc", EVERYWHERE, blosc::make),
    on_bytes("gzip", EVERYWHERE, deflate::gzip),
    on_bytes("zlib", NUMCODECS, deflate::zlib),
    on_bytes("lz4", NUMCODECS, lz4::make),
    on_bytes("bz2", NUMCODECS, bz2::make),
    on_bytes("lzma", NUMCODECS, lzma::make),
    on_bytes("crc32c", EVERYWHERE, checksum::crc32c),
    on_bytes("crc32", NUMCODECS, checksum::crc32),
    on_bytes("adler32", NUMCODECS, checksum::adler32),
    on_bytes("fletcher32", NUMCODECS, checksum::fletcher32),
    on_bytes("shuffle", NUMCODECS, shuffle::make),
    on_arrays("delta", delta::make),
    on_arrays("bitround", bitround::make),
    on_arrays("quantize", convert::quantize),
    on_arrays("fixedscaleoffset", convert::fixed_scale_offset),
    on_arrays("astype", convert::astype),
    on_arrays("packbits", packbits::make),
    Builtin {
        name: "bytes",
        kind: Kind::ArrayToBytes,
        dialects: &[Dialect::V3],
        make: endian::make,
    },
    Builtin { name: "endian", kind: Kind::ArrayToBytes, dialects: &[], make: endian::make },
];

const PREFIX: &str = "numcodecs.";

fn find(name: &str) -> Option<&'static Builtin> {
    let name = name.strip_prefix(PREFIX).unwrap_or(name);
    BUILTINS.iter().find(|builtin| builtin.name == name)
}

fn dialect(name: &str, is_v2: bool) -> Dialect {
    match (name.starts_with(PREFIX), is_v2) {
        (true, _) => Dialect::Numcodecs,
        (false, true) => Dialect::V2,
        (false, false) => Dialect::V3,
    }
}

fn unknown(name: &str) -> Error {
    let name = excerpt(name);
    error!(Unsupported, "the codec \"{name}\" is not built in: register a codec of that name")
}

/// Names the codec in an error.
pub(super) fn blame(name: &str, error: Error) -> Error {
    error.at(format_args!("codec {}", excerpt(name)))
}

/// `None` for a codec that is not built in.
pub(crate) fn kind(name: &str) -> Option<Kind> {
    match name {
        "transpose" => Some(Kind::ArrayToArray),
        "sharding_indexed" | "vlen-utf8" | "vlen-bytes" => Some(Kind::ArrayToBytes),
        _ => find(name).map(|builtin| builtin.kind),
    }
}

/// A codec, and the reason why it cannot encode if there is one. `items` become those that it gives.
pub(super) fn make(
    name: &str,
    configuration: &str,
    is_v2: bool,
    items: &mut Items,
) -> Result<(Box<dyn Stage>, Option<Error>)> {
    let builtin = find(name).ok_or_else(|| unknown(name))?;
    let made = json::parse(configuration.as_bytes(), "the configuration", |configuration| {
        let mut options = Options::new(configuration, dialect(name, is_v2), false);
        Ok((builtin.build(&mut options, items)?, options.into_fault()))
    });
    made.map_err(|error| blame(name, error))
}

/// The configuration of a new array's codec, with every option written out as other libraries need it.
/// `items` become those that it gives.
pub(crate) fn complete_configuration(
    name: &str,
    configuration: &str,
    is_v2: bool,
    items: &mut Items,
    hosts: &HostCodecs,
) -> Result<String> {
    if hosts.contains_key(name) {
        return Ok(configuration.into());
    }
    let (builtin, dialect) = (find(name).ok_or_else(|| unknown(name))?, dialect(name, is_v2));
    let completed = json::parse(configuration.as_bytes(), "the configuration", |configuration| {
        if !builtin.dialects.contains(&dialect) || is_v2 != (dialect == Dialect::V2) {
            let (format, prefix) = if is_v2 { (2, "") } else { (3, PREFIX) };
            let name = builtin.name;
            return Err(error!(Parse, "in Zarr v{format} its name is \"{prefix}{name}\""));
        }
        let mut options = Options::new(configuration, dialect, true);
        builtin.build(&mut options, items)?;
        options.complete()
    });
    completed.map_err(|error| blame(name, error))
}

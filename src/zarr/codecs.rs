//! A chain of codecs: its transposes, its levels of shards, and what is left to the host.
//!
//! Codecs that are not named here are taken to keep a chunk's shape and order.

use super::declared::{Declared, is_big_endian};
use super::extension::Extensions;
use super::index::IndexFormat;
use super::level::Level;
use super::order::{named_order, transpose};
use crate::check;
use crate::error::{Error, Result, error, out_of_line};
use crate::grid::{Grid, product};
use crate::json::{Json, Member};
use crate::kernel::Dims;

/// Array codecs that are known to change a chunk's shape.
const RESHAPING: [&str; 2] = ["reshape", "zarrs.squeeze"];

/// Codecs that are known to take bytes, with or without `numcodecs.` before the name.
const COMPRESSORS: [&str; 13] = [
    "adler32",
    "blosc",
    "bz2",
    "crc32",
    "crc32c",
    "fletcher32",
    "gzip",
    "jenkins_lookup3",
    "lz4",
    "lzma",
    "shuffle",
    "zlib",
    "zstd",
];

#[derive(Debug)]
pub(super) struct Chain {
    /// The storage axis that each axis of the chunk is, after the codecs read so far.
    pub order: Dims<usize>,
    pub levels: Vec<Level>,
    /// Counted even past an unsupported codec, so that no host takes a shard for a plain chunk.
    pub level_count: usize,
    /// The host's codecs for each level of shards, and then for an innermost chunk.
    pub host: Vec<Extensions>,
    /// Whether decoded chunks are big-endian, if that is this chain's to say.
    pub byte_order: Result<Option<bool>>,
    /// The most cells in an innermost chunk, unless that or an index's size overflows.
    pub largest_chunk: Result<i64>,
    /// Why chunk order and shards are unknown.
    unsupported: Option<Error>,
    /// Why transfers, and they alone, cannot follow the chain.
    fault: Option<Error>,
}

/// What has come so far in one list of codecs.
#[derive(Default)]
struct Seen {
    /// `bytes`, `endian` or `sharding_indexed`.
    serializer: Option<String>,
    /// The first of the host's codecs that came before it, and the first compressor that did.
    array_codec: Option<String>,
    compressor: Option<String>,
}

impl Chain {
    fn new(rank: usize) -> Self {
        Self {
            order: (0..rank).collect(),
            levels: Vec::new(),
            level_count: 0,
            host: vec![Extensions::default()],
            byte_order: Ok(None),
            largest_chunk: Ok(0),
            unsupported: None,
            fault: None,
        }
    }

    pub fn from_v2(order: Json, filters: Member, compressor: Member, grid: &Grid) -> Result<Self> {
        let mut chain = Self { order: named_order(order, grid.rank())?, ..Self::new(grid.rank()) };
        let mut push = |codec: Json| chain.host[0].push_v2(codec);
        let listed = filters.optional().map_or(Ok(()), |filters| filters.for_each(&mut push));
        let listed = listed.and_then(|()| compressor.optional().map_or(Ok(()), push));
        chain.defer(listed)?;
        chain.defer(check::codec_count(chain.host[0].iter().len()))?;
        Ok(chain.measured(grid))
    }

    /// No codecs mean little-endian `bytes`.
    pub fn from_v3(codecs: Option<Json>, grid: &Grid) -> Result<Self> {
        let mut chain = Self { byte_order: Ok(Some(false)), ..Self::new(grid.rank()) };
        codecs.map_or(Ok(()), |codecs| chain.read(codecs, grid))?;
        Ok(chain.measured(grid))
    }

    #[inline]
    pub fn check_addressing(&self) -> Result<()> {
        refuse(&self.unsupported)
    }

    #[inline]
    pub fn check_codecs(&self) -> Result<()> {
        self.check_addressing()?;
        refuse(&self.fault)
    }

    fn measured(self, grid: &Grid) -> Self {
        let largest = |grid: &Grid, axis: usize| grid.axes()[axis].edge_range().1;
        let innermost = self.levels.iter().try_fold(grid, |outer, level| {
            level.index(|axis| largest(outer, axis)).map(|_| &level.inner_grid)
        });
        let largest_chunk = innermost.and_then(|grid| {
            product((0..grid.rank()).map(|axis| largest(grid, axis)))
                .ok_or_else(|| error!(Overflow, "a chunk's number of cells does not fit int64"))
        });
        Self { largest_chunk, ..self }
    }

    /// Keeps the first fault for transfers to report. Only a lack of memory is reported now.
    fn defer(&mut self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(Error::OutOfMemory { .. }) | Ok(()) => return outcome,
            Err(fault) => self.fault.get_or_insert(fault),
        };
        Ok(())
    }

    fn read(&mut self, codecs: Json, grid: &Grid) -> Result<()> {
        let (level, mut seen, mut count) = (self.level_count, Seen::default(), 0);
        codecs.for_each(|codec| {
            count += 1;
            let codec = Declared::read(codec)?;
            match codec.name.as_str() {
                "transpose" | "sharding_indexed" | "bytes" | "endian" => {
                    self.read_own(codec, &mut seen, grid)
                }
                _ => self.read_hosts(&codec, level, &mut seen),
            }
        })?;
        if seen.serializer.is_none() && seen.array_codec.is_some() {
            self.byte_order = Ok(None);
        }
        self.defer(check::codec_count(count))
    }

    fn read_own(&mut self, codec: Declared, seen: &mut Seen, grid: &Grid) -> Result<()> {
        let name = codec.name.as_str();
        let follows =
            |earlier| error!(Parse, "the codec {name} needs an array, but follows {earlier}");
        match (seen.serializer.as_deref(), seen.compressor.as_deref()) {
            (Some(earlier), _) if ![name, earlier].contains(&"endian") => {
                return Err(follows(earlier));
            }
            (Some(earlier), _) | (_, Some(earlier)) => self.defer(Err(follows(earlier)))?,
            (None, None) => {}
        }
        if let ("transpose" | "sharding_indexed", Some(earlier)) = (name, &seen.array_codec) {
            self.defer(Err(error!(
                Unsupported,
                "transfers do not support the codec \"{earlier}\" before {name}"
            )))?;
        }
        match name {
            "transpose" if self.unsupported.is_some() => return Ok(()),
            "transpose" => return transpose(&codec, &mut self.order),
            "sharding_indexed" => self.shard(&codec, grid)?,
            _ if seen.array_codec.is_some() => {
                let listed = self.host[self.level_count].push_v3(&codec);
                self.defer(listed)?;
                self.byte_order = Ok(None);
            }
            _ => match codec.options(["endian"]) {
                Err(unknown @ Error::Unsupported { .. }) => return Err(unknown),
                options => {
                    self.byte_order = options.and_then(|[endian]| is_big_endian(endian).map(Some))
                }
            },
        }
        if seen.serializer.is_none() || name != "endian" {
            seen.serializer = Some(codec.name);
        }
        Ok(())
    }

    fn read_hosts(&mut self, codec: &Declared, level: usize, seen: &mut Seen) -> Result<()> {
        let name = codec.name.as_str();
        if RESHAPING.contains(&name) {
            self.unsupported.get_or_insert_with(|| codec.unsupported("codec"));
        }
        if seen.serializer.is_none() {
            let is_compressor =
                COMPRESSORS.contains(&name.strip_prefix("numcodecs.").unwrap_or(name));
            // An unknown codec before it may be the one that makes bytes.
            if is_compressor && seen.array_codec.is_none() {
                self.defer(Err(error!(
                    Parse,
                    "the codec {name} needs bytes, but no array-to-bytes codec comes before it"
                )))?;
            }
            let first = if is_compressor { &mut seen.compressor } else { &mut seen.array_codec };
            first.get_or_insert_with(|| name.into());
        }
        let listed = self.host[level].push_v3(codec);
        self.defer(listed)
    }

    fn shard(&mut self, codec: &Declared, grid: &Grid) -> Result<()> {
        let [shape, codecs, index_codecs, location] =
            codec.options(["chunk_shape", "codecs", "index_codecs", "index_location"])?;
        let shape = shape.required()?.per_axis(Json::integer)?;
        self.level_count += 1;
        self.host.push(Extensions::default());
        match IndexFormat::read(index_codecs.required()?, location.optional(), shape.len()) {
            Err(reason @ (Error::Unsupported { .. } | Error::Limit { .. })) => {
                self.unsupported.get_or_insert(reason);
            }
            Err(error) => return Err(error),
            Ok(_) if self.unsupported.is_some() => {}
            Ok(format) => {
                let outer = self.levels.last().map_or(grid, |level| &level.inner_grid);
                self.levels.push(Level::new(&shape, &self.order, outer, format)?);
            }
        }
        self.read(codecs.required()?, grid)
    }
}

#[inline(always)]
fn refuse(reason: &Option<Error>) -> Result<()> {
    match reason {
        Some(reason) => Err(out_of_line(|| reason.clone())),
        None => Ok(()),
    }
}

//! What a chain of codecs does to addressing: transposes, and levels of shards.
//!
//! Codecs that are not named here are taken to keep a chunk's shape and order.

use super::extension::Extension;
use super::index::IndexFormat;
use crate::check;
use crate::error::{Error, Result, error};
use crate::grid::Grid;
use crate::json::Json;
use crate::kernel::Dims;

/// Array codecs that are known to change a chunk's shape.
const RESHAPING: [&str; 2] = ["reshape", "zarrs.squeeze"];

#[derive(Clone, Debug)]
pub(super) struct Chain {
    /// The storage axis that each axis of the chunk is, after the codecs read so far.
    order: Dims<usize>,
    levels: Vec<Level>,
    /// Counted even past an unsupported codec, so that no host takes a shard for a plain chunk.
    level_count: usize,
    unsupported: Option<Error>,
}

#[derive(Clone, Debug)]
pub(super) struct Level {
    /// By storage axis.
    pub inner_shape: Dims<i64>,
    /// The storage axes from slowest to fastest in the index.
    pub slot_order: Dims<usize>,
    pub index: IndexFormat,
}

impl Chain {
    fn new(rank: usize) -> Self {
        Self { order: (0..rank).collect(), levels: Vec::new(), level_count: 0, unsupported: None }
    }

    /// From v2's `order`.
    pub fn from_order(order: Json, rank: usize) -> Result<Self> {
        Ok(Self { order: named_order(order, rank)?, ..Self::new(rank) })
    }

    pub fn from_codecs(codecs: Json, grid: &Grid) -> Result<Self> {
        let mut chain = Self::new(grid.rank());
        chain.read(codecs, grid)?;
        Ok(chain)
    }

    pub fn order(&self) -> Result<&[usize]> {
        self.unsupported.clone().map_or(Ok(&self.order), Err)
    }

    pub fn level_count(&self) -> usize {
        self.level_count
    }

    pub fn level(&self, level: usize) -> Result<&Level> {
        self.order()?;
        check::within("shard level", level as i128, 0..self.level_count as i64)?;
        Ok(&self.levels[level])
    }

    fn read(&mut self, codecs: Json, grid: &Grid) -> Result<()> {
        let mut serializer = None;
        codecs.for_each(|codec| {
            let codec = Extension::read(codec)?;
            let name = codec.name.as_str();
            if let ("transpose" | "sharding_indexed" | "bytes", Some(earlier)) = (name, &serializer)
            {
                return Err(error!(
                    Parse,
                    "the codec {name} needs an array, but follows {earlier}"
                ));
            }
            match name {
                "transpose" if self.unsupported.is_none() => self.transpose(codec.configuration)?,
                "sharding_indexed" => self.shard(codec.configuration, grid)?,
                _ if RESHAPING.contains(&name) => self.give_up(codec.unsupported("codec")),
                _ => {}
            }
            if matches!(name, "sharding_indexed" | "bytes") {
                serializer = Some(codec.name);
            }
            Ok(())
        })
    }

    fn give_up(&mut self, reason: Error) {
        self.unsupported.get_or_insert(reason);
    }

    /// Encoded axis `i` is decoded axis `order[i]`.
    fn transpose(&mut self, configuration: Json) -> Result<()> {
        let ([order], _) = configuration.members(["order"])?;
        let (order, rank) = (order.required()?, self.order.len());
        let axis = |item: Json| item.integer()?.try_into().map_err(|_| item.expected("an axis"));
        // Early drafts of v3 spelled the order as v2 does.
        let order =
            if order.is_string() { named_order(order, rank)? } else { order.per_axis(axis)? };
        check::permutation("the transpose order", &order, rank)?;
        self.order = order.iter().map(|&axis| self.order[axis]).collect();
        Ok(())
    }

    fn shard(&mut self, configuration: Json, grid: &Grid) -> Result<()> {
        let ([shape, codecs, index_codecs, location], _) =
            configuration.members(["chunk_shape", "codecs", "index_codecs", "index_location"])?;
        let shape = shape.required()?.per_axis(Json::integer)?;
        self.level_count += 1;
        match IndexFormat::read(index_codecs.required()?, location.optional()) {
            Err(reason @ Error::Unsupported { .. }) => self.give_up(reason),
            Err(error) => return Err(error),
            Ok(_) if self.unsupported.is_some() => {}
            Ok(index) => {
                let inner_shape = self.inner_shape(&shape, grid)?;
                self.levels.push(Level { inner_shape, slot_order: self.order.clone(), index });
            }
        }
        self.read(codecs.required()?, grid)
    }

    /// A shard's `chunk_shape` by storage axis, checked against every shape that the shard can have.
    fn inner_shape(&self, encoded: &[i64], grid: &Grid) -> Result<Dims<i64>> {
        check::same_rank("the shard's chunk_shape", encoded.len(), grid.rank())?;
        let mut shape = Dims::from_slice(encoded);
        for (&axis, &inner) in self.order.iter().zip(encoded) {
            let divides = |outer: i64| match inner > 0 && outer % inner == 0 {
                true => Ok(()),
                false => Err(error!(
                    Parse,
                    "the inner chunk size {inner} does not divide the shard's {outer}"
                )
                .on_axis(axis)),
            };
            let outer = &grid.axes()[axis];
            match self.levels.last() {
                Some(level) => divides(level.inner_shape[axis])?,
                None => {
                    divides(outer.edge_range().0)?;
                    outer.edge_runs().try_for_each(|(edge, _)| divides(edge))?;
                }
            }
            shape[axis] = inner;
        }
        Ok(shape)
    }
}

fn named_order(order: Json, rank: usize) -> Result<Dims<usize>> {
    match order.name()?.as_str() {
        "C" => Ok((0..rank).collect()),
        "F" => Ok((0..rank).rev().collect()),
        _ => Err(order.expected("\"C\" or \"F\"")),
    }
}

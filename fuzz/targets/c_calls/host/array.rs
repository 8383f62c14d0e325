//! A small Zarr array: its metadata, and a plain reading of the bytes that it is stored as.

use std::collections::BTreeMap;

use super::Input;
use crate::oracle::random::Dice;
use crate::oracle::{ravel, volume};

pub type Store = BTreeMap<String, Vec<u8>>;

pub struct Array {
    pub shape: Vec<i64>,
    /// The stored object first, and the innermost chunk last.
    pub levels: Vec<Level>,
    pub order: Vec<usize>,
    pub item_size: usize,
    pub fill: u8,
}

pub struct Level {
    pub shape: Vec<i64>,
    /// Whether the host has a codec here.
    pub encoded: bool,
    /// Of the items, or of a shard's index.
    big_endian: bool,
    pub index_at_start: bool,
    checksum: bool,
}

/// Where a cell is stored.
#[derive(Debug, PartialEq)]
pub struct Location {
    pub chunk: Vec<i64>,
    pub slots: Vec<i64>,
    pub place: i64,
}

impl Array {
    pub fn random(dice: &mut Input) -> Self {
        let rank = dice.pick(&[1, 2, 2, 3]);
        let (mut levels, mut shape) = (Vec::new(), vec![1; rank]);
        for factor in [3, 2, 2].into_iter().take(dice.pick(&[1, 2, 2, 3])) {
            shape.iter_mut().for_each(|extent| *extent *= dice.within(1..=factor));
            let [encoded, big_endian, index_at_start, checksum] =
                [3, 2, 2, 2].map(|n| dice.one_in(n));
            let shape = shape.clone();
            levels.insert(0, Level { shape, encoded, big_endian, index_at_start, checksum });
        }
        Self {
            shape: dice.several(rank, |dice| dice.within(1..=[24, 12, 6][rank - 1])),
            levels,
            order: dice.permutation(rank),
            item_size: dice.pick(&[1, 2, 4, 8]),
            fill: dice.pick(&[0, 7]),
        }
    }

    pub fn shard_levels(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn metadata(&self) -> String {
        let (shape, chunk, bits) = (&self.shape, &self.levels[0].shape, 8 * self.item_size);
        format!(
            r#"{{"zarr_format": 3, "node_type": "array", "shape": {shape:?}, "data_type": "uint{bits}",
            "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": {chunk:?}}}}},
            "chunk_key_encoding": "default", "fill_value": {}, "codecs": {}}}"#,
            self.fill,
            self.codecs(0)
        )
    }

    fn codecs(&self, level: usize) -> String {
        let Level { encoded, big_endian, index_at_start, checksum, .. } = self.levels[level];
        let codec =
            |name, options| format!(r#"{{"name": "{name}", "configuration": {{{options}}}}}"#);
        let bytes =
            codec("bytes", format!(r#""endian": "{}""#, if big_endian { "big" } else { "little" }));
        let own = match self.levels.get(level + 1) {
            None => codec("transpose", format!(r#""order": {:?}"#, self.order)) + ", " + &bytes,
            Some(inner) => {
                let options = format!(
                    r#""chunk_shape": {:?}, "codecs": {}, "index_codecs": [{bytes}{}], "index_location": "{}""#,
                    inner.shape,
                    self.codecs(level + 1),
                    if checksum { r#", "crc32c""# } else { "" },
                    if index_at_start { "start" } else { "end" },
                );
                codec("sharding_indexed", options)
            }
        };
        format!("[{own}{}]", if encoded { r#", "gzip""# } else { "" })
    }

    /// The host's codec, which is its own inverse.
    pub fn recode(&self, level: usize, bytes: &[u8]) -> Vec<u8> {
        if self.levels[level].encoded {
            bytes.iter().rev().copied().collect()
        } else {
            bytes.into()
        }
    }

    pub fn key(chunk: &[i64]) -> String {
        chunk.iter().fold("c".into(), |key, number| format!("{key}/{number}"))
    }

    fn slot_shape(&self, level: usize) -> Vec<i64> {
        each(&self.levels[level].shape, &self.levels[level + 1].shape, |a, b| a / b)
    }

    pub fn locate(&self, cell: &[i64]) -> Location {
        let local = |level: usize| each(cell, &self.levels[level].shape, |x, size| x % size);
        let slot = |level: usize| {
            let inner = each(&local(level), &self.levels[level + 1].shape, |x, size| x / size);
            ravel(&self.slot_shape(level), &inner) as i64
        };
        let last = self.shard_levels();
        let ordered = |values: &[i64]| self.order.iter().map(|&a| values[a]).collect::<Vec<_>>();
        Location {
            chunk: each(cell, &self.levels[0].shape, |x, size| x / size),
            slots: (0..last).map(slot).collect(),
            place: ravel(&ordered(&self.levels[last].shape), &ordered(&local(last))) as i64,
        }
    }

    /// The index of a decoded shard, and the offset and size in each of its slots.
    pub fn index<'a>(&self, level: usize, shard: &'a [u8]) -> (&'a [u8], Vec<[i64; 2]>) {
        let Level { big_endian, index_at_start, checksum, .. } = self.levels[level];
        let size = 16 * volume(&self.slot_shape(level)) as usize + 4 * usize::from(checksum);
        let index = if index_at_start { &shard[..size] } else { &shard[shard.len() - size..] };
        let (slots, sum) = index.as_chunks::<16>();
        assert!(!checksum || sum == crc32c::crc32c(slots.as_flattened()).to_le_bytes());
        let slot = |slot: &[u8; 16]| [0, 8].map(|at| number(&slot[at..][..8], big_endian) as i64);
        (index, slots.iter().map(slot).collect())
    }

    /// A cell's value, or `None` if its chunk is absent.
    pub fn stored(&self, store: &Store, cell: &[i64]) -> Option<u64> {
        let Location { chunk, slots, place } = self.locate(cell);
        let mut bytes = self.recode(0, store.get(&Self::key(&chunk))?);
        for (level, slot) in slots.into_iter().enumerate() {
            let [offset, size] = self.index(level, &bytes).1[slot as usize];
            bytes =
                self.recode(level + 1, &bytes[usize::try_from(offset).ok()?..][..size as usize]);
        }
        let item = &bytes[place as usize * self.item_size..][..self.item_size];
        Some(number(item, self.levels.last()?.big_endian))
    }
}

fn each(a: &[i64], b: &[i64], combine: fn(i64, i64) -> i64) -> Vec<i64> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

pub fn number(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
}

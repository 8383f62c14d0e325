//! A Zarr v3 array as stored bytes, written and read one cell at a time.

use std::collections::BTreeMap;

use super::grid::{self, Axis, Edges};
use super::random::Dice;
use super::{plus, positions, ravel, volume};

pub type Files = BTreeMap<String, Vec<u8>>;

/// Each cell's item, in C order and in the machine's byte order.
pub type Values = Vec<Vec<u8>>;

#[derive(Clone, Debug)]
pub struct Format {
    pub axes: Vec<Axis>,
    /// The shards from the outermost, and then an innermost chunk.
    pub levels: Vec<Level>,
    data_type: &'static str,
    /// The bytes of each number in an item.
    group: usize,
    is_big: bool,
    pub fill: Vec<u8>,
    fill_json: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Level {
    /// The storage axes from slowest to fastest, after this level's transpose.
    order: Vec<usize>,
    /// Whether the codec of [`pack`] comes last.
    pub is_packed: bool,
    /// For a shard, by storage axis.
    pub inner_shape: Vec<i64>,
    index_at_start: bool,
    index_is_big: bool,
    has_checksum: bool,
}

/// A codec whose output varies in size.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let extra = bytes.first().map_or(0, |byte| byte % 3);
    bytes.iter().rev().copied().chain((0..=extra).map(|_| extra)).collect()
}

pub fn unpack(bytes: &[u8]) -> Vec<u8> {
    let extra = bytes.last().map_or(0, |&byte| usize::from(byte % 3) + 1);
    bytes.iter().rev().skip(extra).copied().collect()
}

fn endian(is_big: bool) -> String {
    let endian = if is_big { "big" } else { "little" };
    format!(r#"{{"name": "bytes", "configuration": {{"endian": "{endian}"}}}}"#)
}

fn in_order(order: &[usize], values: &[i64]) -> Vec<i64> {
    order.iter().map(|&axis| values[axis]).collect()
}

pub fn key(chunk: &[i64]) -> String {
    chunk.iter().fold("c".into(), |key, number| format!("{key}/{number}"))
}

impl Format {
    pub fn random(dice: &mut impl Dice) -> Self {
        let rank = dice.pick(&[1, 2, 2, 2, 3, 3, 0]);
        let (depth, longest) = (dice.pick(&[0, 0, 1, 1, 2]), [1, 16, 12, 6][rank]);
        let mut shape = dice.several(rank, |dice| dice.within(1..=if depth == 0 { 5 } else { 3 }));
        let mut levels = Vec::new();
        for level in 0..=depth {
            let order = if dice.one_in(2) { dice.permutation(rank) } else { (0..rank).collect() };
            let is_packed = dice.one_in(if level == 0 { 2 } else { 4 });
            let [index_at_start, index_is_big, has_checksum] = [(); 3].map(|()| dice.one_in(2));
            let inner_shape = shape.clone();
            levels.insert(
                0,
                Level { order, is_packed, inner_shape, index_at_start, index_is_big, has_checksum },
            );
            if level > 0 && level < depth {
                shape.iter_mut().for_each(|extent| *extent *= dice.within(1..=2));
            }
        }
        let axes = shape.iter().map(|&unit| {
            let extent = dice.within(1..=longest);
            let mut axis = Axis::fixed(unit * dice.within(1..=3), extent);
            if dice.one_in(4) {
                let mut edges = Vec::new();
                while edges.iter().sum::<i64>() < extent {
                    edges.push(unit * dice.within(1..=3));
                }
                axis.edges = Edges::Listed(edges);
            }
            axis
        });
        let axes = axes.collect();
        Self::with_random_items(axes, levels, dice)
    }

    /// Uncompressed chunks, in any order of axes.
    pub fn plain(axes: Vec<Axis>, dice: &mut impl Dice) -> Self {
        let rank = axes.len();
        let order = if dice.one_in(3) { dice.permutation(rank) } else { (0..rank).collect() };
        Self::with_random_items(axes, vec![Level { order, ..Level::default() }], dice)
    }

    /// Without shards, in C order, and in the machine's byte order.
    pub fn native(axes: Vec<Axis>, dice: &mut impl Dice) -> Self {
        let levels = vec![Level { order: (0..axes.len()).collect(), ..Level::default() }];
        Self { is_big: cfg!(target_endian = "big"), ..Self::with_random_items(axes, levels, dice) }
    }

    fn with_random_items(axes: Vec<Axis>, levels: Vec<Level>, dice: &mut impl Dice) -> Self {
        let (data_type, group, fill_json, fill) = match dice.below(5) {
            0 => ("uint8", 1, "0", vec![0]),
            1 => ("int16", 2, "-2", (-2i16).to_ne_bytes().into()),
            2 => ("r24", 1, "[1, 2, 3]", vec![1, 2, 3]),
            3 => ("complex64", 4, "[1.5, 2]", [1.5f32, 2.0].map(f32::to_ne_bytes).concat()),
            _ => ("uint64", 8, "258", 258u64.to_ne_bytes().into()),
        };
        Self { axes, levels, data_type, group, is_big: dice.one_in(2), fill, fill_json }
    }

    pub fn shape(&self) -> Vec<i64> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    pub fn json(&self) -> String {
        let edges = self.axes.iter().map(|axis| match &axis.edges {
            Edges::Fixed(size) => size.to_string(),
            Edges::Listed(edges) => format!("{edges:?}"),
        });
        let edges = edges.collect::<Vec<_>>().join(", ");
        let codecs = self.codecs(0, &(0..self.axes.len()).collect::<Vec<_>>());
        let Self { data_type, fill_json, .. } = self;
        format!(
            r#"{{"zarr_format": 3, "node_type": "array", "shape": {:?}, "data_type": "{data_type}",
            "chunk_grid": {{"name": "rectilinear",
                "configuration": {{"kind": "inline", "chunk_shapes": [{edges}]}}}},
            "chunk_key_encoding": "default", "fill_value": {fill_json}, "codecs": [{codecs}]}}"#,
            self.shape()
        )
    }

    fn codecs(&self, number: usize, before: &[usize]) -> String {
        let level = &self.levels[number];
        let place = |axis| before.iter().position(|other| other == axis).unwrap();
        let order: Vec<usize> = level.order.iter().map(place).collect();
        let serializer = match number + 1 == self.levels.len() {
            true => endian(self.is_big),
            false => format!(
                r#"{{"name": "sharding_indexed", "configuration": {{"chunk_shape": {:?},
                "codecs": [{}], "index_codecs": [{}{}], "index_location": "{}"}}}}"#,
                in_order(&level.order, &level.inner_shape),
                self.codecs(number + 1, &level.order),
                endian(level.index_is_big),
                if level.has_checksum { r#", "crc32c""# } else { "" },
                if level.index_at_start { "start" } else { "end" },
            ),
        };
        let last = if level.is_packed { r#", "pack""# } else { "" };
        format!(
            r#"{{"name": "transpose", "configuration": {{"order": {order:?}}}}}, {serializer}{last}"#
        )
    }

    /// Noise, and the fill value below some corner.
    pub fn values(&self, dice: &mut impl Dice) -> Values {
        let corner: Vec<i64> = self.axes.iter().map(|axis| dice.within(0..=axis.extent)).collect();
        let mut noise = fastrand::Rng::with_seed(dice.roll(255));
        let value = |cell: Vec<i64>| match cell.iter().zip(&corner).all(|(x, end)| x < end) {
            true => self.fill.clone(),
            false => self.fill.iter().map(|_| noise.u8(..)).collect(),
        };
        positions(&self.shape()).map(value).collect()
    }

    /// The key, first cell and codec shape of each object.
    fn objects(&self) -> Vec<(String, Vec<i64>, Vec<i64>)> {
        let rows = grid::rows(&self.axes, positions(&self.shape()).enumerate()).unwrap();
        let each = |(chunk, row): (&Vec<i64>, &grid::Row)| {
            (key(chunk), row.each(|chunk| chunk.start), row.each(|chunk| chunk.codec))
        };
        rows.iter().map(each).collect()
    }

    /// Between the machine's byte order and the stored one.
    fn swapped(&self, item: &[u8]) -> Vec<u8> {
        let mut item = item.to_vec();
        if self.is_big != cfg!(target_endian = "big") {
            item.chunks_mut(self.group).for_each(<[u8]>::reverse);
        }
        item
    }

    /// The number of each cell of a chunk, in stored order, unless it lies past the array.
    fn cells(&self, start: &[i64], shape: &[i64]) -> Vec<Option<usize>> {
        let (whole, ones) = (self.shape(), vec![1; shape.len()]);
        let number = |cell: Vec<i64>| {
            cell.iter().zip(&whole).all(|(x, extent)| x < extent).then(|| ravel(&whole, &cell))
        };
        self.levels.last().unwrap().starts(start, shape, &ones).into_iter().map(number).collect()
    }

    /// The grid of a level's chunks.
    pub fn axes_at(&self, level: usize) -> Vec<Axis> {
        let Some(outer) = level.checked_sub(1) else { return self.axes.clone() };
        let sizes = self.levels[outer].inner_shape.iter().zip(self.shape());
        sizes.map(|(&size, extent)| Axis::fixed(size, extent)).collect()
    }

    /// Each innermost chunk in C order: the cells that it holds, and its decoded bytes.
    pub fn decoded_chunks(&self, values: &Values) -> Vec<(Vec<usize>, Vec<u8>)> {
        let axes = self.axes_at(self.levels.len() - 1);
        let decoded = |row: &grid::Row| {
            let cells = self.cells(&row.each(|chunk| chunk.start), &row.each(|chunk| chunk.codec));
            let items = cells.iter().map(|cell| cell.map_or(&self.fill, |cell| &values[cell]));
            let bytes = items.flat_map(|item| self.swapped(item)).collect();
            (cells.into_iter().flatten().collect(), bytes)
        };
        grid::rows(&axes, positions(&self.shape()).enumerate())
            .unwrap()
            .values()
            .map(decoded)
            .collect()
    }

    /// What is all fill value is left out. A shard's bodies lie in any order, with gaps.
    pub fn save(&self, values: &Values, dice: &mut impl Dice) -> Files {
        let encode = |(key, start, shape): (String, Vec<i64>, Vec<i64>)| {
            Some((key, self.encode(0, (&start, &shape), values, dice)?))
        };
        self.objects().into_iter().filter_map(encode).collect()
    }

    fn encode(
        &self,
        number: usize,
        (start, shape): (&[i64], &[i64]),
        values: &Values,
        dice: &mut impl Dice,
    ) -> Option<Vec<u8>> {
        let level = &self.levels[number];
        let bytes: Vec<u8> = if number + 1 == self.levels.len() {
            let cells = self.cells(start, shape);
            let items = cells.iter().map(|cell| cell.map_or(&self.fill, |cell| &values[cell]));
            items.clone().find(|&item| item != &self.fill)?;
            items.flat_map(|item| self.swapped(item)).collect()
        } else {
            let starts = level.starts(start, shape, &level.inner_shape);
            let mut slots = vec![[u64::MAX; 2]; starts.len()];
            let mut shard =
                vec![0; if level.index_at_start { level.index_size(slots.len()) } else { 0 }];
            let gap = dice.pick(&[0, 0, 3]);
            for slot in dice.permutation(slots.len()) {
                let inner = (&starts[slot][..], &level.inner_shape[..]);
                let Some(body) = self.encode(number + 1, inner, values, dice) else { continue };
                slots[slot] = [shard.len() as u64, body.len() as u64];
                shard.extend(body.into_iter().chain(vec![0xee; gap]));
            }
            slots.iter().find(|slot| slot[0] != u64::MAX)?;
            let index = level.index(&slots);
            let place =
                if level.index_at_start { 0..index.len() } else { shard.len()..shard.len() };
            shard.splice(place, index);
            shard
        };
        Some(if level.is_packed { pack(&bytes) } else { bytes })
    }

    pub fn load(&self, files: &Files) -> Values {
        let mut values = vec![self.fill.clone(); volume(&self.shape()) as usize];
        for (key, start, shape) in self.objects() {
            if let Some(bytes) = files.get(&key) {
                self.decode(0, (&start, &shape), bytes, &mut values);
            }
        }
        values
    }

    fn decode(
        &self,
        number: usize,
        (start, shape): (&[i64], &[i64]),
        bytes: &[u8],
        values: &mut Values,
    ) {
        let level = &self.levels[number];
        let bytes = if level.is_packed { unpack(bytes) } else { bytes.to_vec() };
        if number + 1 == self.levels.len() {
            assert_eq!(bytes.len(), volume(shape) as usize * self.fill.len());
            for (cell, item) in
                self.cells(start, shape).into_iter().zip(bytes.chunks(self.fill.len()))
            {
                match cell {
                    Some(cell) => values[cell] = self.swapped(item),
                    None => assert_eq!(self.swapped(item), self.fill, "padding"),
                }
            }
            return;
        }
        let starts = level.starts(start, shape, &level.inner_shape);
        let size = level.index_size(starts.len());
        let index = &bytes[if level.index_at_start { 0 } else { bytes.len() - size }..][..size];
        let read = if level.index_is_big { u64::from_be_bytes } else { u64::from_le_bytes };
        let numbers: Vec<u64> = index.as_chunks().0.iter().copied().map(read).collect();
        let slots: &[[u64; 2]] = numbers.as_chunks().0;
        assert_eq!(level.index(slots), index, "the checksum");
        for (&[offset, size], start) in
            slots.iter().zip(starts).filter(|(slot, _)| **slot != [u64::MAX; 2])
        {
            let body = &bytes[offset as usize..][..size as usize];
            self.decode(number + 1, (&start, &level.inner_shape), body, values);
        }
    }
}

impl Level {
    /// The first cell of each block of a chunk, in stored order.
    fn starts(&self, start: &[i64], shape: &[i64], block: &[i64]) -> Vec<Vec<i64>> {
        let counts: Vec<i64> =
            shape.iter().zip(block).map(|(extent, size)| extent / size).collect();
        let first = |position: Vec<i64>| {
            let mut local = vec![0; shape.len()];
            self.order.iter().zip(position).for_each(|(&a, at)| local[a] = at * block[a]);
            plus(start, &local)
        };
        positions(&in_order(&self.order, &counts)).map(first).collect()
    }

    fn index_size(&self, slots: usize) -> usize {
        16 * slots + 4 * usize::from(self.has_checksum)
    }

    fn index(&self, slots: &[[u64; 2]]) -> Vec<u8> {
        let write = if self.index_is_big { u64::to_be_bytes } else { u64::to_le_bytes };
        let mut index: Vec<u8> = slots.as_flattened().iter().copied().flat_map(write).collect();
        if self.has_checksum {
            index.extend(crc32c::crc32c(&index).to_le_bytes());
        }
        index
    }
}

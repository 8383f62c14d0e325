//! NumPy's indexing rules, and the other modes and dialect.

use std::fmt;

use super::view::{Region, View};
use super::{Dense, Fault, positions, volume};

#[derive(Clone, Debug)]
pub enum Item {
    Index(i64),
    Slice(Option<i64>, Option<i64>, i64),
    Ellipsis,
    NewAxis,
    Array(Dense<i64>),
    Mask(Dense<bool>),
    Points(Dense<i64>),
    /// Starts and stops, of shape (n, 2).
    Ranges(Dense<i64>),
    /// A mask, and bytes that hold it in C order from the given bit on.
    Bits(Dense<bool>, Vec<u8>, i64),
}

/// A bound of a range that is omitted.
pub const NONE: i64 = i64::MIN;

pub const WHOLE: Item = Item::Slice(None, None, 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrays {
    Numpy,
    Outer,
    Vectorized,
}

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub arrays: Arrays,
    pub literal: bool,
}

pub const NUMPY: Mode = Mode { arrays: Arrays::Numpy, literal: false };

#[derive(Debug)]
pub enum Outcome {
    /// The result, whose cells are coordinates in the selected domain.
    Selected(View),
    /// Everything that is wrong. The library may name any one.
    Refused(Vec<Fault>),
    TooLargeToList,
}

impl Item {
    pub fn axes_consumed(&self) -> usize {
        match self {
            Self::Ellipsis | Self::NewAxis => 0,
            Self::Index(_) | Self::Slice(..) | Self::Array(_) | Self::Ranges(_) => 1,
            Self::Mask(mask) | Self::Bits(mask, ..) => mask.shape.len(),
            Self::Points(points) => points.shape.last().map_or(0, |&k| k as usize),
        }
    }

    /// The index arrays that it stands for on any domain, one for each axis.
    fn arrays(&self) -> Vec<Dense<i64>> {
        let lanes = 0..self.axes_consumed();
        match self {
            Self::Index(index) => vec![Dense { shape: vec![], values: vec![*index] }],
            Self::Array(array) => vec![array.clone()],
            Self::Mask(mask) | Self::Bits(mask, ..) => {
                let set: Vec<_> = positions(&mask.shape).filter(|at| *mask.at(at)).collect();
                lanes.map(|lane| Dense::list(set.iter().map(|at| at[lane]).collect())).collect()
            }
            Self::Points(Dense { shape, values }) => lanes
                .map(|lane| Dense {
                    shape: shape[..shape.len() - 1].to_vec(),
                    values: values.chunks(self.axes_consumed()).map(|point| point[lane]).collect(),
                })
                .collect(),
            Self::Slice(..) | Self::Ellipsis | Self::NewAxis | Self::Ranges(_) => Vec::new(),
        }
    }
}

pub fn select(domain: &Region, items: &[Item], mode: Mode, most_cells: i64) -> Outcome {
    let mut result = Selecting { domain, mode, faults: vec![], blocks: vec![], sources: vec![] };
    let used: usize = items.iter().map(Item::axes_consumed).sum();
    let ellipses = items.iter().filter(|item| matches!(item, Item::Ellipsis)).count();
    let indexes_nothing =
        |item: &Item| matches!(item, Item::Mask(_) | Item::Points(_)) && item.axes_consumed() == 0;
    result.require(ellipses <= 1 && !items.iter().any(indexes_nothing), Fault::InvalidArgument);
    result.require(used <= domain.shape.len(), Fault::ShapeMismatch);
    if !result.faults.is_empty() {
        return Outcome::Refused(result.faults);
    }

    result.blocks.push(Region::at_zero(&[]));
    // Where each run of adjacent integers and arrays begins among the blocks.
    let (mut runs, mut in_run) = (Vec::new(), false);
    for item in items.iter().chain((ellipses == 0).then_some(&Item::Ellipsis)) {
        let advanced = !matches!(item, Item::Slice(..) | Item::Ellipsis | Item::NewAxis);
        runs.extend((advanced && !in_run).then_some(result.blocks.len()));
        in_run = advanced;
        match *item {
            Item::Slice(start, stop, step) => result.slice(start, stop, step),
            Item::Ellipsis => (used..domain.shape.len()).for_each(|_| result.slice(None, None, 1)),
            Item::NewAxis => result.blocks.push(Region::at_zero(&[1])),
            _ => result.arrays(item),
        }
    }
    let mut order: Vec<usize> = (0..result.blocks.len()).collect();
    if let (Arrays::Numpy, &[only]) = (mode.arrays, runs.as_slice()) {
        order[..only].rotate_left(1);
    }
    result.finish(&order, most_cells)
}

/// The block of the axes that index arrays broadcast to.
const SHARED: usize = 0;

struct Selecting<'a> {
    domain: &'a Region,
    mode: Mode,
    faults: Vec<Fault>,
    /// The result's axes, in groups that each come from one item.
    blocks: Vec<Region>,
    /// For each selected axis, the block that it varies over and how.
    sources: Vec<(usize, Source)>,
}

enum Source {
    Line { first: i128, step: i128 },
    Listed { indices: Dense<i64>, literal: bool },
}

impl Selecting<'_> {
    fn require(&mut self, holds: bool, fault: Fault) {
        self.faults.extend((!holds).then_some(fault));
    }

    fn bounds(&self, axis: usize) -> (i128, i128) {
        let low = i128::from(self.domain.origin[axis]);
        (low, low + i128::from(self.domain.shape[axis]))
    }

    fn slice(&mut self, start: Option<i64>, stop: Option<i64>, step: i64) {
        let (first, count, origin) = self.resolve(start, stop, step);
        self.sources.push((self.blocks.len(), Source::Line { first, step: step.into() }));
        self.blocks.push(Region { origin: vec![origin], shape: vec![count] });
    }

    /// The coordinates of the ranges' cells.
    fn cells(&mut self, ranges: &Dense<i64>) -> Dense<i64> {
        let mut cells = Vec::new();
        for pair in ranges.values.chunks(2) {
            let [start, stop] = [0, 1].map(|end| (pair[end] != NONE).then_some(pair[end]));
            let (first, count, _) = self.resolve(start, stop, 1);
            let count = if self.faults.is_empty() { count } else { 0 };
            cells.extend((0..count).map(|i| first as i64 + i));
        }
        Dense::list(cells)
    }

    /// A slice of the next axis: its first coordinate, its number of cells and its origin.
    fn resolve(&mut self, start: Option<i64>, stop: Option<i64>, step: i64) -> (i128, i64, i64) {
        self.require(step != 0, Fault::InvalidArgument);
        let step = i128::from(if step == 0 { 1 } else { step });
        let (low, high) = self.bounds(self.sources.len());
        let behind = i128::from(step < 0);
        let literal = self.mode.literal;
        let bound = |given: Option<i64>, default: i128| match given.map(i128::from) {
            None => default - behind,
            Some(given) if literal => given,
            Some(given) => {
                (given + if given < 0 { high } else { low }).clamp(low - behind, high - behind)
            }
        };
        let (from, to) = if step > 0 { (low, high) } else { (high, low) };
        let (first, stop) = (bound(start, from), bound(stop, to));
        let length = (stop - first) * step.signum();
        let count = if length > 0 { (length - 1) / step.abs() + 1 } else { 0 };
        let origin = if literal { first / step } else { 0 };
        if literal {
            let inside = [first, stop - step.signum()].iter().all(|x| (low..high).contains(x));
            self.require(length >= 0, Fault::InvalidArgument);
            self.require(length <= 0 || inside, Fault::OutOfBounds);
            let fit = [origin, count, origin + count].iter().all(|&n| i64::try_from(n).is_ok());
            self.require(fit, Fault::Overflow);
        }
        (first, count as i64, origin as i64)
    }

    fn arrays(&mut self, item: &Item) {
        if let Item::Mask(mask) | Item::Bits(mask, ..) = item {
            let fits = self.domain.shape[self.sources.len()..].starts_with(&mask.shape);
            self.require(fits, Fault::ShapeMismatch);
        }
        let arrays =
            if let Item::Ranges(ranges) = item { vec![self.cells(ranges)] } else { item.arrays() };
        let block = if self.mode.arrays == Arrays::Outer {
            self.blocks.push(Region::at_zero(&arrays[0].shape));
            self.blocks.len() - 1
        } else {
            let common = broadcast(&self.blocks[SHARED].shape, &arrays[0].shape);
            self.require(common.is_some(), Fault::ShapeMismatch);
            self.blocks[SHARED] = Region::at_zero(&common.unwrap_or_default());
            SHARED
        };
        let literal = match item {
            Item::Mask(_) | Item::Bits(..) => false,
            Item::Ranges(_) => true,
            _ => self.mode.literal,
        };
        let listed = |indices| (block, Source::Listed { indices, literal });
        self.sources.extend(arrays.into_iter().map(listed));
    }

    /// The coordinate that an index names, if the axis has it.
    fn coordinate(&self, axis: usize, index: i64, literal: bool) -> Option<i64> {
        let (low, high) = self.bounds(axis);
        let base = if index < 0 { high } else { low };
        let coordinate = i128::from(index) + if literal { 0 } else { base };
        (low..high).contains(&coordinate).then_some(coordinate as i64)
    }

    fn finish(mut self, order: &[usize], most_cells: i64) -> Outcome {
        let in_bounds = self.sources.iter().enumerate().all(|(axis, (block, source))| {
            let Source::Listed { indices, literal } = source else { return true };
            let unchecked = !indices.shape.is_empty() && volume(&self.blocks[*block].shape) == 0;
            unchecked
                || indices.values.iter().all(|&i| self.coordinate(axis, i, *literal).is_some())
        });
        self.require(in_bounds, Fault::OutOfBounds);
        if !self.faults.is_empty() {
            return Outcome::Refused(self.faults);
        }
        let (mut domain, mut axes_of) = (Region::at_zero(&[]), vec![0..0; order.len()]);
        for &block in order {
            let first = domain.shape.len();
            domain.origin.extend(&self.blocks[block].origin);
            domain.shape.extend(&self.blocks[block].shape);
            axes_of[block] = first..domain.shape.len();
        }
        if volume(&domain.shape) > most_cells {
            return Outcome::TooLargeToList;
        }
        let cell = |position: Vec<i64>| {
            let coordinates = self.sources.iter().enumerate().map(|(axis, (block, source))| {
                let at = &position[axes_of[*block].clone()];
                match source {
                    Source::Line { first, step } => (first + step * i128::from(at[0])) as i64,
                    Source::Listed { indices, literal } => {
                        self.coordinate(axis, *indices.at(at), *literal).unwrap()
                    }
                }
            });
            coordinates.collect()
        };
        let cells = positions(&domain.shape).map(cell).collect();
        Outcome::Selected(View { domain, cells })
    }
}

/// The shape that two broadcast to, if any.
pub fn broadcast(a: &[i64], b: &[i64]) -> Option<Vec<i64>> {
    let from_end = |shape: &[i64], n: usize| shape.iter().rev().nth(n).map_or(1, |&extent| extent);
    let extents = (0..a.len().max(b.len())).rev().map(|n| match (from_end(a, n), from_end(b, n)) {
        (1, extent) | (extent, 1) => Some(extent),
        (a, b) => (a == b).then_some(a),
    });
    extents.collect()
}

/// The selection as Python spells it, unless an item has no spelling.
pub fn spell(items: &[Item]) -> Option<String> {
    let bound = |bound: &Option<i64>| bound.map_or(String::new(), |bound| bound.to_string());
    let spelled = items.iter().map(|item| match item {
        Item::Index(index) => Some(index.to_string()),
        Item::Slice(start, stop, step) => Some(format!("{}:{}:{step}", bound(start), bound(stop))),
        Item::Ellipsis => Some("...".into()),
        Item::NewAxis => Some("None".into()),
        Item::Array(array) => nested(&array.shape, &array.values),
        Item::Mask(mask) if !mask.shape.is_empty() => {
            Some(nested(&mask.shape, &mask.values)?.replace('t', "T").replace('f', "F"))
        }
        Item::Ranges(ranges) => {
            let end = |end: i64| bound(&(end != NONE).then_some(end));
            let slices =
                ranges.values.chunks(2).map(|pair| format!("{}:{}", end(pair[0]), end(pair[1])));
            Some(format!("[{}]", Vec::from_iter(slices).join(", ")))
        }
        Item::Mask(_) | Item::Points(_) | Item::Bits(..) => None,
    });
    Some(spelled.collect::<Option<Vec<_>>>()?.join(", "))
}

fn nested(shape: &[i64], values: &[impl fmt::Display]) -> Option<String> {
    let first = values.first()?;
    let Some((_, inner)) = shape.split_first() else { return Some(first.to_string()) };
    let lists = values.chunks(volume(inner) as usize).map(|values| nested(inner, values));
    Some(format!("[{}]", lists.collect::<Option<Vec<_>>>()?.join(",")))
}

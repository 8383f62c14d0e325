//! The calls that select part of a transform.

use std::ptr::null;

use super::abi::*;
use super::calls::*;
use super::transforms::Attempt;
use super::{Input, MOST_CELLS};
use crate::oracle::random::Dice;
use crate::oracle::select::{self, Arrays, Item, Outcome};
use crate::oracle::view::{self, Region, View};
use crate::oracle::{Dense, positions, volume};

/// Selects from a transform or composes it. The view is of coordinates in its domain.
pub fn narrow(dice: &mut Input, outer: &Handle, domain: &Region) -> Option<Attempt> {
    if dice.one_in(3) {
        let (inner, maps) = dice.maps_into(domain);
        let view = View::from_maps(&inner, &maps).unwrap();
        let maps: Vec<Map> = maps.iter().map(map).collect();
        let inner = transform!(zarrplan_transform_create_from_maps(
            inner.shape.len(),
            at(&inner.origin),
            at(&inner.shape),
            maps.len(),
            at(&maps)
        ));
        let inner = inner.unwrap();
        return Some((transform!(zarrplan_transform_compose(outer.raw, inner.raw)), view));
    }
    if dice.one_in(6) {
        return hyperslab(dice, outer, domain);
    }
    let mode = dice.mode();
    let items = dice.selection(domain, mode);
    let arrays = [Arrays::Numpy, Arrays::Outer, Arrays::Vectorized];
    let flags =
        arrays.iter().position(|&a| a == mode.arrays)? as u32 + 16 * u32::from(mode.literal);
    let made = match select::spell(&items).filter(|_| dice.one_in(3)) {
        Some(text) => {
            transform!(zarrplan_transform_select_text(outer.raw, text.as_ptr(), text.len(), flags))
        }
        None => {
            let selectors: Vec<Selector> = items.iter().map(selector).collect::<Option<_>>()?;
            transform!(zarrplan_transform_select(outer.raw, items.len(), at(&selectors), flags))
        }
    };
    match select::select(domain, &items, mode, MOST_CELLS) {
        Outcome::Selected(view) => return Some((made, view)),
        Outcome::Refused(faults) => {
            let found = made.err();
            assert!(found.is_some_and(|f| faults.contains(&f)), "{items:?}: {found:?}, {faults:?}");
        }
        Outcome::TooLargeToList => {}
    }
    None
}

/// Evenly spaced blocks on each axis.
pub struct Hyperslab {
    pub start: Vec<i64>,
    pub count: Vec<i64>,
    pub step: Vec<i64>,
    block: Vec<i64>,
}

impl Hyperslab {
    /// `None` if it does not lie in the region, or is too large.
    pub fn within(dice: &mut Input, region: &Region, longest_block: i64) -> Option<Self> {
        let mut slab = Self { start: vec![], count: vec![], step: vec![], block: vec![] };
        for (&origin, &extent) in region.origin.iter().zip(&region.shape) {
            let block = dice.within(1..=longest_block);
            let starts = Some(extent - block + 1).filter(|&starts| starts > 0)?;
            let (start, step) = (dice.position(starts), dice.within(-3..=3));
            let room = if step < 0 { start } else { starts - 1 - start };
            slab.count.push(1 + dice.within(0..=3).min(room / step.abs().max(1)));
            slab.start.push(origin + start);
            slab.step.push(step);
            slab.block.push(block);
        }
        (volume(&slab.shape()) <= MOST_CELLS).then_some(slab)
    }

    fn shape(&self) -> Vec<i64> {
        self.count.iter().zip(&self.block).map(|(count, block)| count * block).collect()
    }

    pub fn view(&self) -> View {
        let along = |(a, i): (usize, i64)| {
            self.start[a] + i / self.block[a] * self.step[a] + i % self.block[a]
        };
        let shape = self.shape();
        let cells = positions(&shape).map(|at| at.into_iter().enumerate().map(along).collect());
        View { domain: Region::at_zero(&shape), cells: cells.collect() }
    }
}

fn hyperslab(dice: &mut Input, outer: &Handle, domain: &Region) -> Option<Attempt> {
    let (rank, longest_block) = (domain.shape.len(), dice.pick(&[1, 3]));
    let slab = Hyperslab::within(dice, domain, longest_block)?;
    let (start, count, step) = (at(&slab.start), at(&slab.count), at(&slab.step));
    let made = if longest_block == 1 {
        transform!(zarrplan_transform_slice(outer.raw, rank, start, count, step))
    } else {
        transform!(zarrplan_transform_blocks(outer.raw, rank, start, count, step, at(&slab.block)))
    };
    Some((made, slab.view()))
}

fn plain(kind: i32, slice: [i64; 3]) -> Selector {
    Selector { kind, dtype: 0, slice, data: null(), rank: 0, shape: null(), strides: null() }
}
fn array<T>(kind: i32, dtype: i32, Dense { shape, values }: &Dense<T>) -> Selector {
    let (data, rank) = (at(values).cast(), shape.len());
    Selector { dtype, data, rank, shape: at(shape), ..plain(kind, [0; 3]) }
}

/// `None` for a slice that C cannot spell, since a bound is the value that means "omitted".
fn selector(item: &Item) -> Option<Selector> {
    Some(match *item {
        Item::Index(index) => plain(1, [index, 0, 0]),
        Item::Slice(Some(NONE), ..) | Item::Slice(_, Some(NONE), _) => return None,
        Item::Slice(start, stop, step) => {
            plain(2, [start.unwrap_or(NONE), stop.unwrap_or(NONE), step])
        }
        Item::Ellipsis => plain(3, [0; 3]),
        Item::NewAxis => plain(4, [0; 3]),
        Item::Array(ref indices) => array(5, DTYPE_INT64, indices),
        Item::Mask(ref mask) => array(5, DTYPE_BOOL, mask),
        Item::Points(ref points) => array(6, DTYPE_INT64, points),
        Item::Ranges(ref ranges) => array(7, DTYPE_INT64, ranges),
        Item::Bits(ref mask, ref bytes, start) => {
            Selector { slice: [start, 0, 0], data: at(bytes).cast(), ..array(5, DTYPE_BIT, mask) }
        }
    })
}

fn map(map: &view::Map) -> Map {
    let (kind, offset, stride, request_axis, data, shape) = match *map {
        view::Map::Constant(offset) => (1, offset, 0, 0, null(), null()),
        view::Map::Affine { axis, offset, stride } => (2, offset, stride, axis, null(), null()),
        view::Map::Array { ref array, offset, stride } => {
            (3, offset, stride, 0, at(&array.values).cast(), at(&array.shape))
        }
    };
    Map { kind, dtype: DTYPE_INT64, offset, stride, request_axis, data, shape, strides: null() }
}

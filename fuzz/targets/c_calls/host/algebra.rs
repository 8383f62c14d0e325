//! The calls that ask about a transform, and those that turn it round or cut it.

use std::ptr::null_mut;

use super::abi::*;
use super::calls::*;
use super::transforms::read;
use super::{Input, any};
use crate::oracle::random::Dice;
use crate::oracle::view::{self, Region, View};
use crate::oracle::{Dense, Fault, plus, volume};

pub fn inspect(dice: &mut Input, (transform, view): &(Handle, View)) {
    let (raw, rank) = (transform.raw, ask!(zarrplan_transform_storage_rank(transform.raw)));
    assert!(text!(zarrplan_transform_to_text(raw)).contains("->"));
    let maps: Vec<_> = (0..rank).map(|axis| map(raw, axis, view.domain.shape.len())).collect();
    assert_eq!(View::from_maps(&view.domain, &maps).as_ref(), Some(view));

    let Some(cell) = any(dice, &view.cells).filter(|_| !view.is_extreme()) else { return };
    let [origin, shape] =
        lists(rank, |[o, s]| call!(zarrplan_transform_bounding_box(raw, rank, o, s)));
    for axis in 0..rank {
        let along = view.cells.iter().map(|cell| cell[axis]);
        let ends = (Some(origin[axis]), Some(origin[axis] + shape[axis] - 1));
        assert_eq!((along.clone().min(), along.max()), ends);
    }

    match transform!(zarrplan_transform_invert(raw)) {
        Ok(inverse) => {
            assert!(read(&inverse).compose(view).cells.into_iter().eq(view.domain.points()))
        }
        Err(fault) => assert!([Fault::InvalidArgument, Fault::Overflow].contains(&fault)),
    }

    let origin = cell.iter().map(|x| x - dice.within(0..=2)).collect();
    intersect(raw, view, &Region { origin, shape: dice.several(rank, |dice| dice.within(1..=4)) });
}

fn map(raw: Raw, axis: usize, request_rank: usize) -> view::Map {
    let Map { kind, offset, stride, request_axis, shape, .. } =
        get!(zarrplan_transform_map(raw, axis)).unwrap();
    match kind {
        1 => view::Map::Constant(offset),
        2 => view::Map::Affine { axis: request_axis, offset, stride },
        _ => {
            let shape = borrowed(shape, request_rank);
            let count = volume(&shape) as usize;
            let [values] =
                lists(count, |[out]| call!(zarrplan_transform_index_array(raw, axis, out, count)));
            view::Map::Array { array: Dense { shape, values }, offset, stride }
        }
    }
}

fn intersect(raw: Raw, view: &View, region: &Region) {
    let (Region { origin, shape }, mut kept, mut places) = (region, null_mut(), null_mut());
    let rank = shape.len();
    match call!(zarrplan_transform_intersect(
        raw,
        rank,
        at(origin),
        at(shape),
        &mut kept,
        &mut places
    )) {
        // A map's stride may be vast where its axis has one cell.
        Err(Fault::Overflow) => return,
        outcome => outcome.unwrap(),
    }
    let mut found = Vec::new();
    if !kept.is_null() {
        let [kept, places] = [kept, places].map(|raw| read(&own!(zarrplan_transform_free, raw)));
        let points = places.cells.iter().map(|place| plus(place, &view.domain.origin));
        found.extend(points.zip(kept.cells));
        found.sort();
    }
    let expected = view.domain.points().zip(view.cells.iter().cloned());
    assert_eq!(found, expected.filter(|(_, cell)| region.contains(cell)).collect::<Vec<_>>());
}

//! The calls that make transforms.

use super::abi::*;
use super::calls::*;
use super::selections::narrow;
use super::{Input, any};
use crate::oracle::grid::Axis;
use crate::oracle::random::Dice;
use crate::oracle::view::{Region, View};
use crate::oracle::{Fault, plus, volume};

/// What a call gave, and what the oracle gives.
pub type Attempt = (Result<Handle, Fault>, View);

/// A view of one of the grids.
pub fn start(dice: &mut Input, grids: &[(Handle, Vec<Axis>)]) -> Option<(Handle, View)> {
    let whole = Region::of_grid(&any(dice, grids)?.1);
    let Region { origin, shape } = &whole;
    let identity = transform!(zarrplan_transform_create(shape.len(), at(origin), at(shape)));
    part_of(dice, &identity.unwrap(), &whole)
}

/// A view of the identity over a region.
pub fn part_of(dice: &mut Input, identity: &Handle, whole: &Region) -> Option<(Handle, View)> {
    let extreme = View { domain: whole.clone(), cells: Vec::new() }.is_extreme();
    settle(narrow(dice, identity, whole)?, extreme)
}

/// A view of one of the transforms.
pub fn derive(dice: &mut Input, transforms: &[(Handle, View)]) -> Option<(Handle, View)> {
    let (handle, view) = any(dice, transforms)?;
    let rank = view.domain.shape.len();
    let attempt = match dice.below(10) {
        0..=4 => {
            let (made, inner) = narrow(dice, handle, &view.domain)?;
            (made, view.compose(&inner))
        }
        5 => {
            let order = dice.permutation(rank);
            let wide: Vec<i64> = order.iter().map(|&axis| axis as i64).collect();
            let made = transform!(zarrplan_transform_permute(handle.raw, rank, at(&wide)));
            (made, view.permute(&order))
        }
        6 => {
            let mut moved = view.clone();
            moved.domain.origin = dice.several(rank, |dice| dice.within(-9..=9));
            let origin = at(&moved.domain.origin);
            (transform!(zarrplan_transform_translate_domain_to(handle.raw, rank, origin)), moved)
        }
        7 | 8 if view.is_extreme() => return None,
        7 => {
            let (shift, mut moved) = (dice.several(rank, |dice| dice.within(-9..=9)), view.clone());
            moved.domain.origin = plus(&view.domain.origin, &shift);
            (
                transform!(zarrplan_transform_translate_domain_by(handle.raw, rank, at(&shift))),
                moved,
            )
        }
        8 => {
            let rank = ask!(zarrplan_transform_storage_rank(handle.raw));
            let shift = dice.several(rank, |dice| dice.within(-2..=2));
            let cells = view.cells.iter().map(|cell| plus(cell, &shift)).collect();
            let made = transform!(zarrplan_transform_translate(handle.raw, rank, at(&shift)));
            (made, View { domain: view.domain.clone(), cells })
        }
        _ => {
            let json = text!(zarrplan_transform_to_json(handle.raw));
            let read = transform!(zarrplan_transform_from_json(json.as_ptr(), json.len())).unwrap();
            assert_eq!(ask!(zarrplan_transform_equal(handle.raw, read.raw)), 1);
            (Ok(read), view.clone())
        }
    };
    settle(attempt, view.is_extreme())
}

fn settle((made, expected): Attempt, extreme: bool) -> Option<(Handle, View)> {
    let handle = match made {
        Err(Fault::Overflow) if extreme || expected.is_extreme() => return None,
        made => made.unwrap(),
    };
    assert_eq!(read(&handle), expected);
    Some((handle, expected))
}

/// Where a transform says that each of its cells goes.
pub fn read(transform: &Handle) -> View {
    let raw = transform.raw;
    let rank = ask!(zarrplan_transform_request_rank(raw));
    let storage_rank = ask!(zarrplan_transform_storage_rank(raw));
    let [origin, shape] = lists(rank, |[o, s]| call!(zarrplan_transform_domain(raw, rank, o, s)));
    let count = volume(&shape) as usize;
    let domain = Region { origin, shape };
    let points: Vec<i64> = domain.points().flatten().collect();
    let mut out = vec![0; count * storage_rank];
    call!(zarrplan_transform_apply(raw, count, rank, at(&points), storage_rank, out.as_mut_ptr()))
        .unwrap();
    let cells = (0..count).map(|cell| out[cell * storage_rank..][..storage_rank].to_vec());
    View { domain, cells: cells.collect() }
}

//! The calls that make transforms.

use std::ptr::{null, null_mut};

use zarrplan_fuzz::MOST_CELLS;
use zarrplan_fuzz::oracle::grid::Axis;
use zarrplan_fuzz::oracle::random::Dice;
use zarrplan_fuzz::oracle::select::{self, Arrays, Item, Outcome};
use zarrplan_fuzz::oracle::view::{self, Region, View};
use zarrplan_fuzz::oracle::{Dense, Fault, volume};

use crate::abi::*;
use crate::{Input, any};

macro_rules! transform {
    ($($call:tt)*) => { create!(zarrplan_transform_free, $($call)*) };
}

/// What a call gave, and what the oracle gives.
type Attempt = (Result<Handle, Fault>, View);

/// A view of one of the grids.
pub fn start(dice: &mut Input, grids: &[(Handle, Vec<Axis>)]) -> Option<(Handle, View)> {
    let whole = Region::of_grid(&any(dice, grids)?.1);
    let Region { origin, shape } = &whole;
    let identity = transform!(zarrplan_transform_create(shape.len(), at(origin), at(shape)));
    let extreme = View { domain: whole.clone(), cells: Vec::new() }.is_extreme();
    settle(narrow(dice, &identity.unwrap(), &whole)?, extreme)
}

/// A view of one of the transforms.
pub fn derive(dice: &mut Input, transforms: &[(Handle, View)]) -> Option<(Handle, View)> {
    let (handle, view) = any(dice, transforms)?;
    let rank = view.domain.shape.len();
    let attempt = match dice.below(8) {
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
        _ => {
            let mut length = 0;
            call!(zarrplan_transform_to_json(handle.raw, null_mut(), 0, &mut length)).unwrap();
            let mut text = vec![0; length + 1];
            call!(zarrplan_transform_to_json(
                handle.raw,
                text.as_mut_ptr(),
                length + 1,
                null_mut()
            ))
            .unwrap();
            (Ok(transform!(zarrplan_transform_from_json(at(&text), length)).unwrap()), view.clone())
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

/// Selects from a transform or composes it. The view is of coordinates in its domain.
fn narrow(dice: &mut Input, outer: &Handle, domain: &Region) -> Option<Attempt> {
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

/// `None` for a slice that C cannot spell, since a bound is the value that means "omitted".
fn selector(item: &Item) -> Option<Selector> {
    fn plain(kind: i32, slice: [i64; 3]) -> Selector {
        Selector { kind, dtype: 0, slice, data: null(), rank: 0, shape: null(), strides: null() }
    }
    fn array<T>(kind: i32, dtype: i32, Dense { shape, values }: &Dense<T>) -> Selector {
        let (data, rank) = (at(values).cast(), shape.len());
        Selector { dtype, data, rank, shape: at(shape), ..plain(kind, [0; 3]) }
    }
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
            Selector { start, data: bytes.as_ptr().cast(), ..array(5, 10, mask) }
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

/// Where a transform says that each of its cells goes.
pub fn read(transform: &Handle) -> View {
    let raw = transform.raw;
    // SAFETY: the handle is a transform.
    let (rank, storage_rank) =
        unsafe { (zarrplan_transform_request_rank(raw), zarrplan_transform_storage_rank(raw)) };
    let (mut origin, mut shape) = (vec![0; rank], vec![0; rank]);
    call!(zarrplan_transform_domain(raw, rank, origin.as_mut_ptr(), shape.as_mut_ptr())).unwrap();
    let count = volume(&shape) as usize;
    let domain = Region { origin, shape };
    let points: Vec<i64> = domain.points().flatten().collect();
    let mut out = vec![0; count * storage_rank];
    call!(zarrplan_transform_apply(raw, count, rank, at(&points), storage_rank, out.as_mut_ptr()))
        .unwrap();
    let cells = (0..count).map(|cell| out[cell * storage_rank..][..storage_rank].to_vec());
    View { domain, cells: cells.collect() }
}

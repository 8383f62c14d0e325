//! Ranges that are too long to list, blocks, ranges that a caller did not declare, and broadcasts.

use fastrand::Rng;
use zarrplan::ndarray::{Array1, Array2, aview1, aview2};
use zarrplan::{Domain, Map, Mode, Selector, Transform};

use crate::cases::{Case, assert_refused, for_seeds};
use crate::judge::view_of;
use crate::large::{axis, check};
use crate::oracle::Dense;
use crate::oracle::Fault::*;
use crate::oracle::random::Dice;
use crate::oracle::select::{Arrays, Item, Mode as OracleMode, NUMPY, WHOLE};

fn line(extent: i64) -> Transform {
    Transform::from_shape(&[extent]).unwrap()
}

#[test]
fn blocks_are_the_lists_of_their_cells() {
    for_seeds(1000, |rng| {
        let Case { transform, view, .. } = Case::random(rng).filter(|c| !c.view.is_extreme())?;
        let (mut slab, mut lists) = ([const { Vec::new() }; 4], Vec::new());
        for (&origin, &extent) in view.domain.origin.iter().zip(&view.domain.shape) {
            let start = origin + rng.within(0..=extent / 2);
            let [count, block] = [(); 2].map(|()| rng.pick(&[0, 1, 1, 2, 2, 2, 3]));
            let step = rng.within(-2..=4);
            slab.iter_mut().zip([start, count, step, block]).for_each(|(all, n)| all.push(n));
            lists.push(Vec::from_iter(
                (0..count * block).map(|n| start + n / block * step + n % block),
            ));
        }
        let found = transform.blocks(&slab[0], &slab[1], Some(&slab[2]), Some(&slab[3]));
        let key = Vec::from_iter(lists.iter().map(Selector::array));
        match transform.select(&key, Mode::OUTER.literal()) {
            Ok(listed) => assert_eq!(view_of(&found.unwrap()), view_of(&listed)),
            Err(_) => assert_refused(found, OutOfBounds, "coordinate"),
        }
        Some(())
    });
    assert_refused(line(9).blocks(&[0], &[1], None, Some(&[-1])), InvalidArgument, "block -1");
    assert_refused(line(9).blocks(&[0], &[1 << 62], Some(&[0]), Some(&[4])), Overflow, "extent");
    assert_refused(line(9).blocks(&[0], &[1 << 40], Some(&[0]), Some(&[4])), Limit, "entries");
}

#[test]
fn a_bad_range_is_refused_as_its_slice_is() {
    let array = Transform::identity(Domain::new(&[0, -3], &[2, 10]).unwrap());
    for slice in ["5:2", "-4:0", "3:8", "7:9", ":-4", "9:"] {
        let select = |text: String| array.select_text(&text, Mode::OUTER.literal()).unwrap_err();
        assert_eq!(select(format!(":, [0:1, {slice}]")), select(format!(":, {slice}")));
    }
    let select = |ranges| line(9).select(&[ranges], Mode::NUMPY);
    assert_refused(select(Selector::ranges(&[1, 2])), InvalidArgument, "(n, 2)");
    assert_refused(select(Selector::ranges(aview2(&[[1, 2, 3]]))), InvalidArgument, "(n, 2)");
    assert_refused(select(Selector::ranges(aview2(&[[true, true]]))), InvalidArgument, "(n, 2)");
    assert_refused(line(i64::MAX).select_text("[:, :]", Mode::NUMPY), Overflow, "cells");
    assert_refused(Selector::bits(&[0; 2], 8, &[9], None), InvalidArgument, "8 to 16 of 2 bytes");
    assert_refused(Selector::bits(&[0; 2], 3, &[5], Some(&[-1])), InvalidArgument, "-1 to 3");
}

#[test]
fn the_algebra_never_lists_the_cells_of_ranges() {
    const LONG: i64 = 1_000_000_000_000;
    let pairs = Array2::from_shape_fn((100, 2), |(i, j)| (10 * i + j) as i64 * LONG);
    let whole = line(1000 * LONG);
    let view = whole.select(&[Selector::ranges(&pairs)], Mode::NUMPY).unwrap();
    assert_eq!(view, whole.blocks(&[0], &[100], Some(&[10 * LONG]), Some(&[LONG])).unwrap());
    assert_ne!(view, whole.slice(&[0], &[100 * LONG], None).unwrap());
    assert_eq!(view.bounding_box(), Domain::from_shape(&[991 * LONG]));
    assert!(view.to_string().contains("0, 1, 2"));

    let backwards = view.select_text("-2::-5", Mode::NUMPY).unwrap();
    assert_eq!(backwards.apply(&[LONG / 5]), Ok(vec![981 * LONG - 2]));
    let twice = view.select_text(&format!("[-{LONG}:, 1:]"), Mode::NUMPY).unwrap();
    assert_eq!(twice.apply(&[2 * LONG]), Ok(vec![10 * LONG + 1]));

    let part = view.intersect(&Domain::new(&[5], &[20 * LONG]).unwrap()).unwrap().unwrap();
    assert_eq!(Ok(part.positions), whole.slice(&[5], &[2 * LONG], None));
    assert_eq!(Ok(part.transform), view.slice(&[5], &[2 * LONG], None));
    assert_refused(line(15 * LONG).compose(&view), OutOfBounds, &format!("{}", 20 * LONG));

    assert_refused(view.to_json(), Limit, "length");
    let Map::Array { array, .. } = &view.maps()[0] else { panic!("{view}") };
    assert_refused(array.to_array(), Limit, "entries");
}

/// Indices of an axis in long ranges, which may cross from negative ones to the others.
fn mostly_ranges(rng: &mut Rng, extent: i64) -> Vec<i64> {
    let (step, count) = (rng.pick(&[1, 1, -1]), rng.pick(&[1, 3, 9]));
    let ranges = rng.several(count, |rng| {
        let (first, length) = (rng.within(-extent..=extent - 1), rng.pick(&[1, 20, 70, 70, 300]));
        (0..length).map(move |i| first + step * i).filter(move |i| (-extent..extent).contains(i))
    });
    ranges.into_iter().flatten().collect()
}

#[test]
fn undeclared_ranges_are_resolved_as_their_cells_are() {
    for_seeds(40, |rng| {
        let extent = rng.pick(&[128, 200, 700]);
        let size = rng.pick(&[16, 50, 1000]);
        let (long, short) = (axis(rng, size, extent), axis(rng, 2, 3));
        let list = mostly_ranges(rng, extent);
        let item = match rng.one_in(3) {
            true => Item::Mask(Dense::list((0..extent).map(|i| !list.contains(&i)).collect())),
            false => Item::Array(Dense::list(list)),
        };
        let outer = OracleMode { arrays: Arrays::Outer, literal: false };
        let case = match rng.below(3) {
            0 => Case::selected(vec![long], &[item], NUMPY),
            1 => Case::selected(vec![short, long], &[WHOLE, item], NUMPY),
            _ => Case::selected(
                vec![long, short],
                &[item, Item::Array(Dense::list(vec![2, 0]))],
                outer,
            ),
        };
        check(rng, &case)
    });
}

#[test]
fn undeclared_ranges_read_back_as_they_were_given() {
    let array = Transform::identity(Domain::new(&[7], &[500]).unwrap());
    let list = Array1::from_iter((-100..100).chain(300..400));
    let mask = Array1::from_shape_fn(500, |i| (100..400).contains(&i));
    for (key, expected) in [
        (Selector::array(&list), list.mapv(|i: i64| i.rem_euclid(500))),
        (Selector::array(&mask), Array1::from_iter(100..400)),
    ] {
        let view = array.select(&[key], Mode::NUMPY).unwrap();
        let Map::Array { array, offset: 7, stride: 1 } = &view.maps()[0] else { panic!("{view}") };
        assert_eq!(array.to_array(), Ok(expected.into_dyn()));
    }
    let refused = |list: Vec<i64>| line(500).select(&[Selector::array(&list)], Mode::NUMPY);
    assert_refused(refused((300..600).collect()), OutOfBounds, "index 500 ");
    assert_refused(refused((-600..0).rev().collect()), OutOfBounds, "index -501 ");
    let wrapping = (0..200).map(|i| (i64::MAX - 99).wrapping_add(i));
    assert_refused(refused(wrapping.collect()), OutOfBounds, &format!("{}", i64::MAX - 99));
}

#[test]
fn a_broadcast_array_keeps_its_shape_and_is_never_spelled_out() {
    const SIDE: usize = 46_000;
    let list = Vec::from_iter((0..SIDE as i64).map(|i| i * 7 % 1000));
    let across = aview1(&list);
    let across = across.broadcast((SIDE, SIDE)).unwrap();
    let key = [Selector::array(across.t()), Selector::array(across)];
    let array = Transform::from_shape(&[1000, 1000]).unwrap();
    let view = array.select(&key, Mode::NUMPY).unwrap();
    let Map::Array { array: first, .. } = &view.maps()[0] else { panic!("{view}") };
    assert_eq!(first.shape(), [SIDE as i64; 2]);
    assert_eq!(view.bounding_box().as_ref(), Ok(array.domain()));
    let turned = view.select_text("::-1, 1:", Mode::NUMPY).unwrap().permute(&[1, 0]).unwrap();
    assert_eq!(turned.apply(&[2, 0]), Ok(vec![993, 21]));
    assert_eq!(view, view.clone());
}

//! The laws of the transform algebra.

use std::collections::BTreeSet;

use zarrplan::ndarray::Array2;
use zarrplan::{Domain, Mode, Transform};

use crate::cases::{Case, assert_refused, for_seeds, unless_overflow};
use crate::judge::{build, region_of, view_of};
use crate::oracle::random::Dice;
use crate::oracle::view::{self, Region, View};
use crate::oracle::{Dense, Fault, plus};

#[test]
fn composing_is_applying_in_turn_and_is_associative() {
    for_seeds(2000, |rng| {
        let Case { transform: outer, view, .. } = Case::random(rng)?;
        let (domain, maps) = rng.maps_into(&view.domain);
        let middle = build::transform(&domain, &maps).unwrap();
        let (domain, maps) = rng.maps_into(&domain);
        let inner = build::transform(&domain, &maps).unwrap();
        let left = outer.compose(&middle).and_then(|both| both.compose(&inner));
        let right = middle.compose(&inner).and_then(|both| outer.compose(&both));
        let [left, right] = [left, right].map(|all| unless_overflow(all, view.is_extreme()));
        let (left, right) = (left?, right?);
        assert_eq!(left, right);
        assert_eq!(view_of(&left), view.compose(&view_of(&middle)).compose(&view_of(&inner)));
        Some(())
    });
}

#[test]
fn translating_and_permuting_move_every_cell() {
    for_seeds(2000, |rng| {
        let Case { transform, view, .. } = Case::random(rng).filter(|c| !c.view.is_extreme())?;
        let shift = rng.several(transform.storage_rank(), |rng| rng.within(-9..=9));
        let cells = view.cells.iter().map(|cell| plus(cell, &shift)).collect();
        let translated = unless_overflow(transform.translate(&shift), view.cells.is_empty())?;
        assert_eq!(view_of(&translated), View { cells, ..view.clone() });

        let order = rng.permutation(transform.request_rank());
        assert_eq!(view_of(&transform.permute(&order).unwrap()), view.permute(&order));

        let shift = rng.several(transform.request_rank(), |rng| rng.within(-9..=9));
        let mut moved = view;
        moved.domain.origin = plus(&moved.domain.origin, &shift);
        let by = transform.translate_domain_by(&shift);
        assert_eq!(by, transform.translate_domain_to(&moved.domain.origin));
        assert_eq!(view_of(&by.unwrap()), moved);
        Some(())
    });
}

#[test]
fn a_stride_that_takes_no_step_cannot_overflow() {
    let array = Transform::from_shape(&[9, 9]).unwrap();
    for (text, cells) in
        [("5::9223372036854775807, 2", &[[5, 2]][..]), ("::9223372036854775807, :0", &[])]
    {
        let view = array.select_text(text, Mode::NUMPY).unwrap();
        let origin = vec![-3; view.request_rank()];
        assert_eq!(view_of(&view.translate_domain_to(&origin).unwrap()).cells, cells);
    }
    let steep = view::Map::Affine { axis: 0, offset: i64::MAX, stride: i64::MAX };
    let zero = build::transform(&Region { origin: vec![-1], shape: vec![1] }, &[steep]).unwrap();
    assert_eq!(zero.translate(&[4]).unwrap().apply(&[-1]), Ok(vec![4]));
}

#[test]
fn a_batch_is_applied_as_its_points_are() {
    for_seeds(1000, |rng| {
        let Case { transform, view, .. } = Case::random(rng)?;
        let shape = (view.cells.len(), transform.request_rank());
        let points = Array2::from_shape_vec(shape, view.domain.points().flatten().collect());
        let mut points = points.unwrap();
        points.invert_axis(zarrplan::ndarray::Axis(0));
        let results = transform.apply_many(points.view()).unwrap();
        assert!(results.iter().eq(view.cells.iter().rev().flatten()));
        Some(())
    });
}

#[test]
fn an_inverse_undoes_its_transform() {
    for_seeds(1500, |rng| {
        let rank = rng.below(4);
        let origin = rng.several(rank, |rng| rng.within(-9..=9));
        let domain = Region { origin, shape: rng.several(rank, |rng| rng.pick(&[1, 1, 2, 3, 0])) };
        let (mut maps, mut invertible) = (Vec::new(), true);
        for axis in rng.permutation(rank) {
            maps.extend(rng.one_in(4).then(|| view::Map::Constant(rng.within(-9..=9))));
            let readers = rng.pick(&[1, 1, 1, 1, 1, 1, 0, 2]);
            invertible &= readers == 1 || (readers, domain.shape[axis]) == (0, 1);
            for _ in 0..readers {
                let stride = rng.pick(&[1i64, -1, 1, -1, 1, -1, 2, 0]);
                invertible &= stride.abs() == 1;
                maps.push(view::Map::Affine { axis, offset: rng.within(-9..=9), stride });
            }
        }
        let transform = build::transform(&domain, &maps).unwrap();
        if !invertible {
            assert_refused(transform.invert(), Fault::InvalidArgument, "no inverse");
            return None;
        }
        let inverse = transform.invert().unwrap();
        let identity = |of: &Transform| Ok(Transform::identity(of.domain().clone()));
        assert_eq!(inverse.compose(&transform), identity(&transform));
        assert_eq!(transform.compose(&inverse), identity(&inverse));
        Some(())
    });
}

#[test]
fn the_bounding_box_is_tight() {
    for_seeds(1500, |rng| {
        let Case { transform, view, .. } = Case::random(rng)?;
        let bounds = |axis: usize| {
            let values = BTreeSet::from_iter(view.cells.iter().map(|cell| cell[axis]));
            values.first().zip(values.last()).map_or((0, 0), |(low, high)| (*low, high - low + 1))
        };
        let (origin, shape) = (0..transform.storage_rank()).map(bounds).unzip();
        assert_eq!(region_of(&transform.bounding_box().unwrap()), Region { origin, shape });
        Some(())
    });
}

#[test]
fn an_intersection_has_just_the_cells_in_its_box() {
    for_seeds(2500, |rng| {
        let Case { transform, view, axes } = Case::random(rng)?;
        let mut region = Region::of_grid(&axes);
        for (origin, extent) in region.origin.iter_mut().zip(&mut region.shape) {
            let [below, above] = [(); 2].map(|()| rng.position(*extent / 2 + 1));
            (*origin, *extent) = (*origin + below, *extent - below - above);
        }
        let cells = view.domain.points().zip(view.cells.iter().cloned());
        let expected: Vec<_> = cells.filter(|(_, cell)| region.contains(cell)).collect();

        let part =
            unless_overflow(transform.intersect(&build::domain(&region)), view.is_extreme())?;
        assert_eq!(part.is_none(), expected.is_empty());
        let part = part?;
        let (positions, storage) = (view_of(&part.positions), view_of(&part.transform));
        assert_eq!(positions.domain, storage.domain);
        let points = positions.cells.iter().map(|position| plus(position, &view.domain.origin));
        let mut found: Vec<_> = points.zip(storage.cells).collect();
        found.sort();
        assert_eq!(found, expected);
        Some(())
    });
}

#[test]
fn intersecting_with_a_chunk_and_translating_is_its_projection() {
    for_seeds(1500, |rng| {
        let case = Case::random(rng).filter(|case| !case.view.is_extreme())?;
        for projection in case.resolve().0.projections().map(Result::unwrap) {
            let start = projection.chunk.start();
            let chunk = Domain::new(start, projection.chunk.data_shape()).unwrap();
            let part = case.transform.intersect(&chunk).unwrap().unwrap();
            assert_eq!(projection.local.translate(start), Ok(part.transform));
            assert_eq!(part.positions.translate(&case.view.domain.origin), Ok(projection.request));
        }
        Some(())
    });
}

#[test]
fn json_round_trips() {
    for_seeds(2000, |rng| {
        let Case { transform, view, .. } = Case::random(rng)?;
        let json = transform.to_json().unwrap();
        let read = Transform::from_json(&json).unwrap();
        assert_eq!((view_of(&read), read.to_json().unwrap()), (view, json));
        assert_eq!(read, transform);
        Some(())
    });
}

#[test]
fn transforms_are_equal_when_their_cells_are() {
    for_seeds(2500, |rng| {
        let Case { transform, mut view, .. } = Case::random(rng)?;
        let changed = rng.one_in(2);
        if changed {
            let cell = rng.choice(&mut view.cells)?;
            *rng.choice(cell)? ^= 1;
        }
        let listed = (0..transform.storage_rank()).map(|axis| {
            let values = view.cells.iter().map(|cell| cell[axis]).collect();
            let array = Dense { shape: view.domain.shape.clone(), values };
            view::Map::Array { array, offset: 0, stride: 1 }
        });
        let listed = build::transform(&view.domain, &Vec::from_iter(listed)).unwrap();
        assert_eq!([listed == transform, transform == listed], [!changed; 2]);

        let [a, b] = [(); 2].map(|()| [rng.map(&view.domain, 0, 2)]);
        let same = View::from_maps(&view.domain, &a) == View::from_maps(&view.domain, &b);
        let [a, b] = [a, b].map(|maps| build::transform(&view.domain, &maps).unwrap());
        assert_eq!(a == b, same);
        Some(())
    });
}

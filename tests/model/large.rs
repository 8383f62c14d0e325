//! Requests large or odd enough to leave the general code for a tuned path, or the reverse.

use fastrand::Rng;
use zarrplan::{Column, Grid, Partition, Selector, Transform};

use crate::byte_copies::{check_broadcast_scatters, check_copies};
use crate::cases::{Case, for_seeds, subdivision};
use crate::judge::partition::{check_projections, check_tables};
use crate::judge::{build, view_of};
use crate::oracle::Dense;
use crate::oracle::grid::{Axis, Edges};
use crate::oracle::random::Dice;
use crate::oracle::select::{Arrays, Item, Mode, NUMPY, Outcome, WHOLE, select};
use crate::oracle::view::{Map, Region, View};

pub fn check(rng: &mut Rng, case: &Case) -> Option<()> {
    assert!(view_of(&case.transform) == case.view);
    let (partition, rows) = case.resolve();
    check_tables(&partition, &rows);
    check_projections(&partition, &rows);
    if let Some((inner, rows)) = subdivision(rng, &partition, &rows) {
        check_tables(&inner, &rows);
        if rows.len() <= 20 {
            check_copies(rng, &inner, &rows);
        }
    }
    // Each row's copy compares the whole request.
    if rows.len() <= 100 {
        check_copies(rng, &partition, &rows);
    }
    Some(())
}

/// A shifted axis of chunks that have about `size` cells.
pub fn axis(rng: &mut Rng, size: i64, extent: i64) -> Axis {
    let mut axis =
        Axis { origin: rng.within(-9..=9), first_chunk: -3, ..Axis::fixed(size, extent) };
    if extent / size <= 300 && rng.one_in(3) {
        let count = (extent / size + 1) as usize;
        axis.edges = Edges::Listed(rng.several(count, |rng| size + rng.pick(&[0, 0, 1, 5])));
    }
    axis
}

/// Their rows differ from the usual one in counts, in where they start, and in their chunks' edges.
#[test]
fn boxes_over_many_small_chunks() {
    for_seeds(200, |rng| {
        let rank = rng.within(1..=3);
        let mut side = |_| {
            let (size, step) = (rng.within(3..=9), rng.pick(&[1, 1, 2, 3, 4, -1, -2]));
            let extent = size * [14, 4, 2][rank as usize - 1] + rng.within(1..=size);
            let start = rng.within(0..=2);
            let start = if step > 0 { start } else { extent - 1 - start };
            (axis(rng, size, extent), Item::Slice(Some(start), None, step))
        };
        let (axes, items): (Vec<_>, Vec<_>) = (0..rank).map(&mut side).unzip();
        let (partition, rows) = Case::selected(axes, &items, NUMPY).resolve();
        check_copies(rng, &partition, &rows)?;
        check_broadcast_scatters(rng, &partition, &rows)
    });
}

#[test]
fn masks_dense_and_sparse() {
    for_seeds(36, |rng| {
        let shapes: [(&[i64], &[i64]); 6] = [
            (&[5000], &[700]),
            (&[4099], &[64]),
            (&[30, 200], &[7, 70]),
            (&[50, 67], &[2, 3]),
            (&[6, 9, 130], &[4, 5, 129]),
            (&[40, 128], &[1 << 20, 1 << 20]),
        ];
        let (shape, chunk) = rng.pick(&shapes);
        let axes =
            shape.iter().zip(chunk).map(|(&extent, &size)| axis(rng, size, extent)).collect();
        let rarity = rng.pick(&[1, 2, 3, 10, 400]);
        let mask = Dense::generate(shape, || rng.one_in(rarity));
        let case = Case::selected(axes, &[Item::Mask(mask)], NUMPY);
        check(rng, &case)
    });
}

#[test]
fn masks_on_reversed_strided_and_permuted_views() {
    for_seeds(60, |rng| {
        let shapes: [(&[i64], &[i64]); 4] = [
            (&[900], &[200]),
            (&[24, 80], &[12, 70]),
            (&[10, 36, 3], &[4, 12, 3]),
            (&[1, 90, 2], &[1, 50, 2]),
        ];
        let (shape, chunk) = rng.pick(&shapes);
        let axes = Vec::from_iter(shape.iter().zip(chunk).map(|(&n, &size)| axis(rng, size, n)));
        let (order, mut extents, mut maps) =
            (rng.permutation(axes.len()), vec![0; axes.len()], vec![]);
        for (along, &axis) in axes.iter().zip(&order) {
            let stride = rng.pick(&[1i64, 1, -1, 2, -3]);
            extents[axis] = (along.extent - 1) / stride.abs() + 1;
            let offset = along.origin + if stride < 0 { along.extent - 1 } else { 0 };
            maps.push(Map::Affine { axis, offset, stride });
        }
        let domain = Region { origin: vec![0; axes.len()], shape: extents.clone() };
        let (stretch, mut cells) = (rng.pick(&[1, 1, 9, 300]), Vec::new());
        let mask = Dense::generate(&extents, || {
            if cells.is_empty() {
                cells = vec![!rng.one_in(3); rng.usize(1..=stretch)];
            }
            cells.pop().unwrap()
        });
        let items = [Item::Mask(mask)];
        let Outcome::Selected(picked) = select(&domain, &items, NUMPY, i64::MAX) else { panic!() };
        let view = build::transform(&domain, &maps).unwrap();
        let transform = view.select(&build::selectors(&items), build::mode(NUMPY)).unwrap();
        let view = View::from_maps(&domain, &maps).unwrap().compose(&picked);
        check(rng, &Case { axes, transform, view })
    });
}

#[test]
fn long_diagonals() {
    for_seeds(200, |rng| {
        let (count, rank) = (rng.within(30..=200), rng.usize(2..=3));
        // Edges that divide one another often make the rows arithmetic.
        let (sizes, count) =
            rng.pick(&[([1, 7, 40, 100], count), ([6, 6, 12, 36], count), ([6, 6, 12, 36], 72)]);
        let (mut axes, mut maps) = (Vec::new(), Vec::new());
        for _ in 0..rank {
            let (size, stride) = (rng.pick(&sizes), rng.pick(&[1i64, 1, -1, 2, -3]));
            let along = axis(rng, size, count * stride.abs());
            let offset = along.origin + if stride < 0 { along.extent - 1 } else { 0 };
            maps.push(Map::Affine { axis: 0, offset, stride });
            axes.push(along);
        }
        let domain = Region { origin: vec![0], shape: vec![count] };
        let transform = build::transform(&domain, &maps).unwrap();
        check(rng, &Case { axes, transform, view: View::from_maps(&domain, &maps).unwrap() })
    });
}

/// Points in every order that the grouping tells apart, drawn from `distinct` values on each axis.
fn points(rng: &mut Rng, lanes: &[(i64, i64)], distinct: usize) -> Option<()> {
    let axes = lanes.iter().map(|&(size, extent)| axis(rng, size, extent)).collect();
    let pools = lanes.iter().map(|&(_, extent)| rng.several(distinct, |rng| rng.i64(0..extent)));
    let pools = Vec::from_iter(pools);
    let count = rng.pick(&[300, 1025, 2600]);
    let mut points = rng.several(count, |rng| Vec::from_iter(pools.iter().map(|p| rng.pick(p))));
    match rng.below(5) {
        0 => points.sort(),
        1 => points.sort_by(|a, b| b.cmp(a)),
        2 => points[..count - 3].sort(),
        _ => {}
    }
    let points = Dense { shape: vec![count as i64, lanes.len() as i64], values: points.concat() };
    let case = Case::selected(axes, &[Item::Points(points)], NUMPY);
    check(rng, &case)
}

#[test]
fn points_dense_in_few_chunks() {
    let grids: [&[(i64, i64)]; 3] = [&[(16, 200)], &[(100, 9000)], &[(4, 14), (5, 21)]];
    for_seeds(15, |rng| Some(rng.pick(&grids)).and_then(|lanes| points(rng, lanes, 3000)));
}

#[test]
fn lists_that_are_sorted_or_but_for_one_pair() {
    for_seeds(60, |rng| {
        let (size, extent) = rng.pick(&[(1, 60), (7, 500), (300, 1000), (40, 1 << 30)]);
        let count = rng.pick(&[2, 30, 256, 257, 258, 600]);
        let mut values = rng.several(count, |rng| rng.i64(0..extent));
        values.sort_unstable();
        if rng.one_in(3) {
            let first = rng.pick(&[0, 255, count]).min(count - 2);
            values.swap(first, first + 1);
        }
        let list = Item::Array(Dense { shape: vec![count as i64], values });
        let case = Case::selected(vec![axis(rng, size, extent)], &[list], NUMPY);
        check(rng, &case)
    });
}

/// So many are kept in 16 bits where they fit, and are grouped in two levels.
#[test]
#[cfg_attr(cross, ignore = "slow under an emulator")]
fn points_by_the_hundred_thousand() {
    let (mut rng, count) = (Rng::with_seed(1), 140_000);
    let (shape, chunks) = ([65_536, 65_537], [200, 190]);
    let mut points = Dense::generate(&[count, 2], || rng.i64(-65_536..65_536));
    points.values[..2].copy_from_slice(&[65_535, 65_536]);
    let view = Transform::from_shape(&shape).unwrap();
    let view =
        view.select(&[Selector::points(build::array(&points))], zarrplan::Mode::NUMPY).unwrap();
    let cell = |point: usize| [0, 1].map(|a| points.values[2 * point + a].rem_euclid(shape[a]));
    let later = view.select_text("::-1000", zarrplan::Mode::NUMPY).unwrap();
    assert_eq!(later.apply(&[1]).unwrap(), cell(count as usize - 1001));

    let partition = Partition::new(&view, &Grid::regular(&shape, &chunks).unwrap()).unwrap();
    let [chunk, pointer, local, positions] =
        [Column::Chunk, Column::Pointer, Column::Local, Column::Positions]
            .map(|column| partition.tables()[0].column(column).unwrap());
    let mut expected = Vec::from_iter(0..count as usize);
    expected.sort_by_key(|&point| [0, 1].map(|a| cell(point)[a] / chunks[a]));
    assert!(positions.iter().map(|&point| point as usize).eq(expected));
    for row in 0..chunk.nrows() {
        for entry in pointer[[row, 0]] as usize..pointer[[row + 1, 0]] as usize {
            let found = [0, 1].map(|a| chunk[[row, a]] * chunks[a] + local[[entry, a]]);
            assert_eq!(found, cell(positions[[entry, 0]] as usize));
        }
    }
    assert_eq!(pointer[[chunk.nrows(), 0]], count);
}

#[test]
fn points_sparse_in_many_chunks() {
    let grids: [&[(i64, i64)]; 3] = [&[(3, 1 << 50)], &[(9, 1 << 20), (7, 2000)], &[(2, 70000)]];
    for_seeds(12, |rng| Some(rng.pick(&grids)).and_then(|lanes| points(rng, lanes, 900)));
}

#[test]
fn chunk_keys_wider_than_64_bits() {
    let grids: [&[(i64, i64)]; 2] = [&[(2, 1 << 62); 3], &[(5, 1 << 30); 5]];
    for_seeds(8, |rng| Some(rng.pick(&grids)).and_then(|lanes| points(rng, lanes, 5)));
}

#[test]
fn chunks_of_over_2_to_the_32_cells() {
    let grids: [&[(i64, i64)]; 4] = [
        &[(3 << 33, 1 << 38)],
        &[(1 << 32, 1 << 34)],
        &[(1 << 17, 1 << 19), (1 << 16, 1 << 18)],
        &[(1 << 60, 1 << 62); 3],
    ];
    for_seeds(12, |rng| Some(rng.pick(&grids)).and_then(|lanes| points(rng, lanes, 500)));
}

#[test]
fn boxes_and_lists_long_enough_for_vector_copies() {
    for_seeds(40, |rng| {
        let sizes = rng.pick(&[[40, 40], [70, 17], [9, 80], [33, 64]]);
        let axes = sizes.map(|size| axis(rng, size, 70)).to_vec();
        let items = rng.several(2, |rng| match rng.below(6) {
            0 => Item::Array(Dense::generate(&[50], || rng.i64(-70..70))),
            1 | 2 => Item::Slice(None, None, rng.pick(&[-1, 2, -3, 4])),
            _ => WHOLE,
        });
        let mode = Mode { arrays: Arrays::Outer, literal: false };
        let (partition, rows) = Case::selected(axes, &items, mode).resolve();
        check_copies(rng, &partition, &rows)
    });
}

#[test]
fn lines_of_every_length_and_small_step() {
    for_seeds(600, |rng| {
        let (count, step) = (rng.within(1..=140), rng.pick(&[1i64, 2, 2, 3, 4, 5, 8, -1, -2, -3]));
        let extent = (count - 1) * step.abs() + 1;
        let axes = vec![Axis::fixed(2, 2), Axis::fixed(extent, extent)];
        let line = Item::Slice(None, None, step);
        let (partition, rows) = Case::selected(axes, &[WHOLE, line], NUMPY).resolve();
        check_copies(rng, &partition, &rows)
    });
}

#[test]
fn boxes_of_many_rows() {
    for_seeds(400, |rng| {
        let rank = rng.within(1..=3) as usize;
        let chunks = [40, 8, 5][rank - 1];
        let axis_and_slice = |rng: &mut Rng| {
            let (size, step) = (rng.pick(&[1, 2, 3, 4, 6]), rng.pick(&[1i64, 1, 1, 2, 3, 4, 8]));
            let extent = size.max(step) * chunks + rng.within(0..=size);
            let (low, high) = (rng.within(0..=size), extent - 1 - rng.within(0..=size));
            let slice = match rng.below(8) {
                0 => Item::Index(low),
                1 | 2 => Item::Slice(Some(high), Some(low), -step),
                3 | 4 => Item::Slice(Some(low), Some(high), step),
                _ => Item::Slice(None, None, step),
            };
            (axis(rng, size, extent), slice)
        };
        let (axes, items): (_, Vec<_>) = rng.several(rank, axis_and_slice).into_iter().unzip();
        let (partition, rows) = Case::selected(axes, &items, NUMPY).resolve();
        check_copies(rng, &partition, &rows)?;
        check_broadcast_scatters(rng, &partition, &rows)
    });
}

#[test]
fn long_strides_over_many_runs_of_edges() {
    for_seeds(40, |rng| {
        let runs = rng.several(60, |rng| vec![rng.within(1..=30); rng.pick(&[1, 1, 2, 12])]);
        let extent = runs.iter().flatten().sum::<i64>() - rng.within(0..=40);
        let axis = Axis { edges: Edges::Listed(runs.concat()), ..Axis::fixed(1, extent) };
        let step = rng.pick(&[7i64, 15, 29, 31, 200]) * rng.pick(&[1, -1]);
        let start = rng.within(0..=50) * step.signum() - 1 + i64::from(step > 0);
        let case = Case::selected(vec![axis], &[Item::Slice(Some(start), None, step)], NUMPY);
        check(rng, &case)
    });
}

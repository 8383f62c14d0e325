//! Grids and their axes.

use std::hash::{BuildHasher, RandomState};

use zarrplan::{Axis, AxisGrid, Grid, Mode, Plan, Transform};

use crate::cases::{assert_refused, for_seeds};
use crate::judge::build;
use crate::judge::partition::chunk_of;
use crate::oracle::Fault::*;
use crate::oracle::grid::rows;
use crate::oracle::random::Dice;
use crate::oracle::view::Region;

#[test]
fn lookups_find_the_oracles_chunk() {
    for_seeds(1500, |rng| {
        let model = if rng.bool() { rng.vast_axis() } else { rng.axis() };
        let grid = build::grid(std::slice::from_ref(&model));
        let axis = &grid.axes()[0];
        for outside in model.origin.checked_sub(1).into_iter().chain([model.origin + model.extent])
        {
            assert_refused(axis.chunk_of(outside), OutOfBounds, &outside.to_string());
            assert_refused(axis.chunks_of(&[outside]), OutOfBounds, &outside.to_string());
        }
        let last = model.locate(model.origin + (model.extent - 1).max(0))?;
        assert_eq!(axis.chunk_count(), last.number - model.first_chunk + 1);
        let points = rng.several(20, |rng| model.origin + rng.position(model.extent));
        for (&point, number) in points.iter().zip(axis.chunks_of(&points).unwrap()) {
            assert_eq!(grid.chunk_of(&[point]), Ok(vec![number]));
            assert_eq!(chunk_of(&grid.chunk_spec(&[number]).unwrap()), [model.locate(point)?]);
        }
        Some(())
    });
}

#[test]
fn a_box_lists_its_chunks_in_c_order() {
    for_seeds(200, |rng| {
        let axes = rng.grid(false);
        let grid = build::grid(&axes);
        let all = rows(&axes, Region::of_grid(&axes).points().enumerate()).unwrap();
        assert_eq!(grid.chunk_count(), Ok(all.len() as i64));
        assert!(
            grid.chunks().map(|spec| chunk_of(&spec)).eq(all.values().map(|r| r.chunk.clone()))
        );

        let origin = Vec::from_iter(axes.iter().map(|axis| axis.first_chunk + rng.within(-2..=2)));
        let part = Region { origin, shape: rng.several(axes.len(), |rng| rng.within(0..=6)) };
        let found = grid.chunks_in(&part.origin, &part.shape).unwrap();
        let expected = all.into_keys().filter(|chunk| part.contains(chunk));
        assert!(found.map(|spec| spec.chunk().to_vec()).eq(expected));
        Some(())
    });
}

fn runs(axis: &Axis) -> Vec<(i64, i64)> {
    axis.edge_runs().collect()
}

#[test]
fn only_just_enough_equal_edges_make_a_fixed_axis() {
    assert_eq!(Axis::varying(&[10, 10, 10], 24), Axis::fixed(10, 24));
    for (edges, chunks, cells) in [(&[10, 10, 4][..], 3, 3), (&[10; 4], 3, 4)] {
        let axis = Axis::varying(edges, 24).unwrap();
        assert_eq!(
            (axis.fixed_size(), axis.chunk_count(), axis.cell_count()),
            (None, chunks, cells)
        );
        assert_eq!(Vec::from_iter(axis.data_sizes()), [10, 10, 4]);
    }
    assert_eq!(Axis::from_edges(&[5, 5]).unwrap().fixed_size(), None);
    assert_eq!(runs(&Axis::fixed(10, 24).unwrap()), [(10, 3)]);
}

#[test]
fn cost_follows_runs_and_not_chunks() {
    let axis = Axis::from_runs([(1, 1 << 60), (1, 1 << 60), (3, 1 << 60)], 5 << 60).unwrap();
    assert_eq!(runs(&axis), [(1, 1 << 61), (3, 1 << 60)]);
    assert_eq!(axis.chunk_of((5 << 60) - 1), Ok((3 << 60) - 1));
    let grid = Grid::new([axis]).unwrap();
    let (far, start) =
        usize::try_from((1i64 << 61) + 1).map_or((1 << 31, 1 << 31), |far| (far, (1 << 61) + 3));
    assert_eq!(grid.chunks().nth(far).unwrap().start(), [start]);
}

#[test]
fn dask_chunks_are_exact_and_stay_varying() {
    let grid = Grid::from_dask_chunks(&[8, 0], &[&[4, 4][..], &[0]]).unwrap();
    assert_eq!((grid.is_regular(), grid.shape(), grid.chunk_count()), (false, vec![8, 0], Ok(0)));
    assert_refused(Grid::from_dask_chunks(&[7], &[[4, 4]]), InvalidArgument, "sum to 8");
    assert_refused(Grid::from_dask_chunks(&[4], &[[4, 0]]), InvalidArgument, "edge 0");
}

#[test]
fn resizing_keeps_the_edges() {
    let axis = Axis::varying(&[3, 5], 8).unwrap().starting_at(-3, -1).unwrap();
    assert_eq!(axis.resize(2).unwrap().to_string(), "2 in [3, 5] from -3 as chunk -1");
    assert_eq!(axis.resize(2), axis.with_extent(2));
    assert_eq!(axis.resize(13).unwrap().to_string(), "13 in [3, [5, 2]] from -3 as chunk -1");
    assert_refused(axis.with_extent(9), InvalidArgument, "short of 9");
    let grid = Grid::regular(&[5, 0], &[2, 0]).unwrap();
    assert_eq!(grid.resize(&[50, 0]), Grid::regular(&[50, 0], &[2, 0]));
    assert_refused(grid.with_shape(&[5, 1]), InvalidArgument, "axis 1");
}

#[test]
fn an_axis_that_grows_edge_by_edge_is_the_axis_of_those_edges() {
    let state = RandomState::new();
    for_seeds(12, |rng| {
        let (count, kinds) = (rng.pick(&[0, 2, 100]), rng.pick(&[2, 9]));
        let mut edges = rng.several(count, |rng| rng.within(1..=kinds));
        let mut grown = Axis::from_edges(&edges).unwrap();
        for _ in 0..60 {
            let edge = rng.within(1..=kinds);
            for _ in 0..rng.pick(&[1, 1, 1, 12]) {
                edges.push(edge);
                grown = grown.resize(grown.extent() + edge).unwrap();
            }
            let built = Axis::from_edges(&edges).unwrap();
            assert_eq!((&grown, state.hash_one(&grown)), (&built, state.hash_one(&built)));
            assert!(grown.data_sizes().eq(edges.iter().copied()));
            let points = rng.several(40, |rng| rng.position(built.extent()));
            assert_eq!(grown.chunks_of(&points), built.chunks_of(&points));
            for point in points {
                assert_eq!(
                    grown.chunk(grown.chunk_of(point).unwrap()),
                    built.chunk(built.chunk_of(point).unwrap())
                );
            }
        }
        let whole = Transform::from_shape(&[grown.extent()]).unwrap();
        let view = whole.select_text("::5", Mode::NUMPY).unwrap();
        let [ours, theirs] = [grown, Axis::from_edges(&edges).unwrap()].map(|axis| {
            let partition = Plan::new(&view, &Grid::new([axis]).unwrap()).unwrap().partition();
            Vec::from_iter(partition.unwrap().projections().map(|row| row.unwrap().chunk))
        });
        assert_eq!(ours, theirs);
        Some(())
    });
}

#[test]
fn equal_grids_hash_alike() {
    let state = RandomState::new();
    let a = Axis::varying(&[2, 2, 3], 7).unwrap();
    let b = Axis::from_runs([(2, 2), (3, 1)], 7).unwrap();
    assert_eq!((&a, state.hash_one(&a)), (&b, state.hash_one(&b)));
    for other in [a.with_extent(6), a.starting_at(1, 0), a.starting_at(0, 1), Axis::fixed(2, 7)] {
        assert_ne!(a, other.unwrap());
    }
}

#[test]
fn a_bad_grid_is_refused() {
    assert_refused(Grid::regular(&[4, -1], &[2, 2]), InvalidArgument, "axis 1: extent -1");
    assert_refused(Grid::regular(&[4], &[0]), InvalidArgument, "size 0");
    assert_refused(Grid::regular(&[4], &[2, 2]), ShapeMismatch, "rank 2");
    assert_refused(Grid::regular(&[1; 65], &[1; 65]), Limit, "64");
    assert_refused(Grid::regular(&[2; 64], &[1; 64]).unwrap().chunk_count(), Overflow, "chunks");
    assert_refused(Axis::varying(&[], 1), InvalidArgument, "short of 1");
    assert_refused(Axis::from_runs([(2, 0)], 0), InvalidArgument, "0 times");
    assert_refused(Axis::from_edges(&[i64::MAX, 1]), Overflow, "sum");
    let axis = Axis::fixed(1, 2).unwrap();
    assert_refused(axis.starting_at(i64::MAX - 1, 0), Overflow, "end");
    assert_refused(axis.starting_at(0, i64::MAX - 1), Overflow, "chunk numbers");
}

/// Chunks of ten, but for any of the four answers that a test replaces.
struct Rule {
    chunk_of: fn(i64) -> i64,
    start: fn(i64) -> i64,
    size: fn(i64) -> i64,
    data: fn(i64) -> i64,
}

const TENS: Rule =
    Rule { chunk_of: |x| x.div_euclid(10), start: |chunk| chunk * 10, size: |_| 10, data: |_| 10 };

impl AxisGrid for Rule {
    fn chunk_of(&self, coordinate: i64) -> i64 {
        (self.chunk_of)(coordinate)
    }

    fn chunk_start(&self, chunk: i64) -> i64 {
        (self.start)(chunk)
    }

    fn chunk_size(&self, chunk: i64) -> i64 {
        (self.size)(chunk)
    }

    fn data_size(&self, chunk: i64) -> i64 {
        (self.data)(chunk)
    }
}

#[test]
fn a_callers_grid_is_read_in_whole_chunks() {
    assert_eq!(Axis::from_grid(&TENS, -15..21), Axis::fixed(10, 50).unwrap().starting_at(-20, -2));
    let clipped = Rule { data: |chunk| if chunk == 2 { 4 } else { 10 }, ..TENS };
    assert_eq!(Axis::from_grid(&clipped, 0..24), Axis::fixed(10, 24));
    assert_eq!(Axis::from_grid(&TENS, 5..5).unwrap().extent(), 0);
    assert_refused(Axis::from_grid(&TENS, i64::MIN..i64::MAX), Limit, "4294967295");
    assert_refused(Axis::from_grid(&TENS, i64::MAX - 1..i64::MAX), Overflow, "end");
}

#[test]
fn a_callers_grid_that_contradicts_itself_is_refused() {
    for (rule, words) in [
        (Rule { chunk_of: |x| -x / 10, ..TENS }, "25 in chunk -2"),
        (Rule { start: |chunk| chunk * 11, ..TENS }, "starts at 11, not 10"),
        (Rule { start: |chunk| chunk * 9, ..TENS }, "starts at 9, not 10"),
        (Rule { start: |chunk| chunk * 10 + 6, ..TENS }, "5 is in chunk 0, but"),
        (Rule { size: |_| 0, data: |_| 0, ..TENS }, "size 0"),
        (Rule { size: |_| -10, ..TENS }, "size -10"),
        (Rule { data: |_| 11, ..TENS }, "data 11"),
        (Rule { data: |_| 9, ..TENS }, "data 9"),
        (Rule { data: |chunk| if chunk == 2 { 4 } else { 10 }, ..TENS }, "25 is in chunk 2, but"),
        (Rule { chunk_of: |x| if x == 10 { 0 } else { x / 10 }, ..TENS }, "10 is in chunk 0"),
        (Rule { chunk_of: |x| if x == 19 { 2 } else { x / 10 }, ..TENS }, "19 is in chunk 2"),
    ] {
        assert_refused(Axis::from_grid(&rule, 5..26), InvalidArgument, words);
    }
}

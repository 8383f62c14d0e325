//! The calls that make a grid, and those that ask about one.

use std::ptr::null_mut;

use super::Input;
use super::abi::*;
use super::calls::*;
use crate::oracle::Fault;
use crate::oracle::grid::{Axis, Chunk, Edges};
use crate::oracle::random::Dice;
use crate::oracle::view::Region;

macro_rules! grid {
    ($($call:tt)*) => { create!(zarrplan_grid_free, $($call)*).unwrap() };
}

pub fn create(dice: &mut Input) -> (Handle, Vec<Axis>) {
    let vast = dice.one_in(4);
    let mut axes = dice.grid(vast);
    let at_zero = match dice.below(6) {
        4 if !vast => regular(dice, &mut axes),
        5 if !vast => varying(dice, &mut axes),
        _ => rectilinear(&axes),
    };
    let origin = Region::of_grid(&axes).origin;
    let first: Vec<i64> = axes.iter().map(|axis| axis.first_chunk).collect();
    (grid!(zarrplan_grid_with_origin(at_zero.raw, axes.len(), at(&origin), at(&first))), axes)
}

fn rectilinear(axes: &[Axis]) -> Handle {
    let (mut counts, mut edges, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
    for axis in axes {
        let runs: Vec<(i64, i64)> = match axis.edges {
            Edges::Fixed(_) if axis.extent == 0 => Vec::new(),
            Edges::Fixed(size) => vec![(size, (axis.extent - 1) / size + 1)],
            Edges::Listed(ref edges) => edges.iter().map(|&edge| (edge, 1)).collect(),
        };
        counts.push(runs.len());
        edges.extend(runs.iter().map(|run| run.0));
        repeats.extend(runs.iter().map(|run| run.1));
    }
    let (shape, rank) = (Region::of_grid(axes).shape, axes.len());
    grid!(zarrplan_grid_create_rectilinear(rank, at(&shape), at(&counts), at(&edges), at(&repeats)))
}

/// Gives the axes fixed edges, at another shape first.
fn regular(dice: &mut Input, axes: &mut [Axis]) -> Handle {
    let rank = axes.len();
    let [before, sizes] = [0, 1].map(|least| dice.several(rank, |dice| dice.within(least..=6)));
    axes.iter_mut().zip(&sizes).for_each(|(axis, &size)| axis.edges = Edges::Fixed(size));
    let first = grid!(zarrplan_grid_create(rank, at(&before), at(&sizes)));
    grid!(zarrplan_grid_resize(first.raw, rank, at(&Region::of_grid(axes).shape)))
}

/// Gives the axes two listed edges, to which resizing adds a third, and then trims them.
fn varying(dice: &mut Input, axes: &mut [Axis]) -> Handle {
    let (rank, counts) = (axes.len(), vec![2; axes.len()]);
    let edges = dice.several(rank, |dice| dice.several(3, |dice| dice.within(1..=4)));
    let sums = |n: usize| edges.iter().map(|edges| edges[..n].iter().sum()).collect::<Vec<i64>>();
    let listed: Vec<i64> = edges.iter().flat_map(|edges| &edges[..2]).copied().collect();
    let short = grid!(zarrplan_grid_create_from_edges(rank, at(&counts), at(&listed)));
    let dask = grid!(zarrplan_grid_create_dask(rank, at(&sums(2)), at(&counts), at(&listed)));
    assert_eq!(ask!(zarrplan_grid_equal(short.raw, dask.raw)), 1);
    assert_eq!(ask!(zarrplan_grid_hash(short.raw)), ask!(zarrplan_grid_hash(dask.raw)));
    let long = grid!(zarrplan_grid_resize(short.raw, rank, at(&sums(3))));
    for (axis, edges) in axes.iter_mut().zip(&edges) {
        axis.extent = axis.extent.min(edges.iter().sum());
        axis.edges = Edges::Listed(edges.clone());
    }
    grid!(zarrplan_grid_with_shape(long.raw, rank, at(&Region::of_grid(axes).shape)))
}

/// A chunk's values of [`CHUNK_COLUMNS`], by axis.
pub fn facts(chunk: &[Chunk]) -> [Vec<i64>; 4] {
    let of_axis = |chunk: &Chunk| [chunk.number, chunk.start, chunk.data, chunk.codec];
    std::array::from_fn(|fact| chunk.iter().map(|chunk| of_axis(chunk)[fact]).collect())
}

pub fn inspect(dice: &mut Input, (grid, axes): &(Handle, Vec<Axis>)) {
    let (raw, rank) = (grid.raw, ask!(zarrplan_grid_rank(grid.raw)));
    let [shape, counts] = lists(rank, |[s, c]| call!(zarrplan_grid_shape(raw, rank, s, c)));
    let [origin, first] = lists(rank, |[o, f]| call!(zarrplan_grid_origin(raw, rank, o, f)));
    let [cells] = lists(rank, |[out]| call!(zarrplan_grid_cell_counts(raw, rank, out)));
    let [sizes] = lists(rank, |[out]| call!(zarrplan_grid_chunk_shape(raw, rank, out)));
    assert_eq!(Region { origin, shape }, Region::of_grid(axes));
    assert_eq!(ask!(zarrplan_grid_is_regular(raw)) == 1, !sizes.contains(&-1));
    assert!(text!(zarrplan_grid_to_text(raw)).starts_with('['));

    for (a, axis) in axes.iter().enumerate() {
        let last = axis.origin.checked_add(axis.extent - 1).and_then(|x| axis.locate(x));
        let count = last.map_or(0, |last| last.number - axis.first_chunk + 1);
        assert_eq!((first[a], counts[a]), (axis.first_chunk, count));
        assert!(last.is_none_or(|last| [-1, last.codec].contains(&sizes[a])));
        let runs = get!(zarrplan_grid_axis_runs(raw, a, null_mut(), null_mut(), 0)).unwrap();
        let [_, repeats] =
            lists(runs, |[e, r]| get!(zarrplan_grid_axis_runs(raw, a, e, r, runs)).map(drop));
        assert!(repeats.iter().sum::<i64>() == cells[a] && cells[a] >= count);
    }
    let total = counts.iter().try_fold(i64::from(!counts.contains(&0)), |n, &c| n.checked_mul(c));
    assert_eq!(get!(zarrplan_grid_chunk_count(raw)), total.ok_or(Fault::Overflow));
    if total != Some(0) {
        inspect_a_chunk(dice, raw, axes);
    }
}

fn inspect_a_chunk(dice: &mut Input, raw: Raw, axes: &[Axis]) {
    let rank = axes.len();
    let point: Vec<i64> = axes.iter().map(|a| a.origin + dice.position(a.extent)).collect();
    let located: Vec<Chunk> = axes.iter().zip(&point).map(|(a, &x)| a.locate(x).unwrap()).collect();
    let facts = facts(&located);
    let [chunk] = lists(rank, |[out]| call!(zarrplan_grid_find_chunk(raw, rank, at(&point), out)));
    let (corner, ones) = (at(&chunk), vec![1; rank]);
    let spec = lists(rank, |[s, d, c]| call!(zarrplan_grid_chunk_spec(raw, rank, corner, s, d, c)));
    assert_eq!((&chunk, &spec[..]), (&facts[0], &facts[1..]));
    assert_eq!(get!(zarrplan_grid_box_count(raw, rank, corner, at(&ones))), Ok(1));
    for (column, expected) in CHUNK_COLUMNS.into_iter().zip(facts) {
        let [found] = lists(rank, |[out]| {
            call!(zarrplan_grid_box_chunks(raw, rank, corner, at(&ones), column, 0, 1, out, rank))
        });
        assert_eq!(found, expected);
        for a in 0..rank {
            assert_eq!(get!(zarrplan_grid_axis_chunks(raw, a, column, chunk[a], 1)), Ok(found[a]));
        }
    }
    for (a, axis) in axes.iter().enumerate() {
        let find = |x: i64| get!(zarrplan_grid_axis_find_chunks(raw, a, 1, &x));
        assert_eq!(find(point[a]), Ok(chunk[a]));
        assert_eq!(find(axis.origin + axis.extent), Err(Fault::OutOfBounds));
    }
}

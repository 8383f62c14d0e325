//! Partitions of random requests.

use zarrplan::{Column, Domain, Grid, IndexArray, Map, Mode, Partition, Transform};

use crate::cases::{
    Case, assert_refused, for_seeds, random_partition, subdivision, unless_overflow,
};
use crate::judge::partition::{check_projections, check_tables, resolve};
use crate::judge::{build, view_of};
use crate::oracle::Fault;
use crate::oracle::random::Dice;
use crate::oracle::view::{self, Region, View};

#[test]
fn tables_tile_the_request_with_exact_coverage() {
    for_seeds(5000, |rng| {
        let (partition, rows) = Case::random(rng)?.resolve();
        check_tables(&partition, &rows);
        Some(())
    });
}

#[test]
fn projections_tile_the_request() {
    for_seeds(2500, |rng| {
        let (partition, rows) = random_partition(rng)?;
        check_projections(&partition, &rows);
        Some(())
    });
}

#[test]
fn a_request_is_resolved_on_another_grid_only_if_it_fits() {
    for_seeds(1500, |rng| {
        let Case { mut axes, transform, view } = Case::random(rng)?;
        *rng.choice(&mut axes)? = rng.axis();
        resolve(&transform, &view, &axes).inspect(|(found, rows)| check_tables(found, rows));
        Some(())
    });
}

#[test]
fn axes_share_a_table_only_if_they_must() {
    for_seeds(2000, |rng| {
        let case = Case::random(rng)?;
        let reads = |storage: usize, request: usize| match &case.transform.maps()[storage] {
            Map::Constant(_) => false,
            Map::Affine { axis, .. } => *axis == request,
            Map::Array { array, .. } => array.shape()[request] > 1,
        };
        for table in case.resolve().0.tables() {
            let mut tied = Vec::from_iter(table.storage_axes().take(1));
            let mut read = Vec::new();
            for _ in &case.axes {
                let request = 0..case.transform.request_rank();
                read = request.filter(|&r| tied.iter().any(|&s| reads(s, r))).collect();
                let joins = |s: &usize| tied.contains(s) || read.iter().any(|&r| reads(*s, r));
                tied = (0..case.axes.len()).filter(joins).collect();
            }
            assert!(table.storage_axes().eq(tied) && table.request_axes().eq(read));
        }
        Some(())
    });
}

#[test]
fn subdivisions_tile_their_row_and_keep_its_tables() {
    let outline = |partition: &Partition| -> Vec<_> {
        let tables = partition.tables().iter();
        tables
            .map(|t| (t.kind(), Vec::from_iter(t.storage_axes()), t.request_shape().to_vec()))
            .collect()
    };
    for_seeds(3000, |rng| {
        let (outer, rows) = random_partition(rng)?;
        let (inner, rows) = subdivision(rng, &outer, &rows)?;
        assert_eq!((inner.domain(), outline(&inner)), (outer.domain(), outline(&outer)));
        check_tables(&inner, &rows);
        Some(())
    });
}

#[test]
fn hyperslabs_resolve_alike_with_and_without_a_transform() {
    for_seeds(2000, |rng| {
        let vast = rng.one_in(3);
        let axes = rng.grid(vast);
        let count = rng.several(axes.len(), |rng| rng.pick(&[0, 1, 1, 2, 2, 3, 3, 4, 5]));
        let (mut start, mut step, mut maps) = (Vec::new(), Vec::new(), Vec::new());
        for (axis, (along, &count)) in axes.iter().zip(&count).enumerate() {
            let first = rng.position(along.extent.max(1));
            let (sign, room) = rng.pick(&[(1, along.extent - 1 - first), (-1, first)]);
            let stride = sign * (rng.position(room.max(0) / (count - 1).max(1) + 1));
            start.push(along.origin + first);
            step.push(stride.saturating_add(rng.one_in(20).into()));
            maps.push(view::Map::Affine { axis, offset: start[axis], stride: step[axis] });
        }
        let identity = Transform::identity(build::domain(&Region::of_grid(&axes)));
        let sliced = identity.slice(&start, &count, Some(&step));
        let partition = Partition::from_slice(&build::grid(&axes), &start, &count, Some(&step));
        assert_eq!(sliced.as_ref().err(), partition.as_ref().err());

        let view = View::from_maps(&Region::at_zero(&count), &maps)?;
        let Some(rows) = view.rows(&axes) else {
            assert_refused(partition, Fault::OutOfBounds, "coordinate");
            return Some(());
        };
        let partition = if rows.is_empty() { partition.ok()? } else { partition.unwrap() };
        assert_eq!(view_of(&unless_overflow(sliced, vast)?), view);
        check_tables(&partition, &rows);
        Some(())
    });
}

#[test]
fn rows_work_where_their_count_overflows() {
    let shape = [i64::MAX; 2];
    let grid = Grid::regular(&shape, &[1, 2]).unwrap();
    let partition = Partition::from_slice(&grid, &[0, 0], &shape, None).unwrap();
    assert_refused(partition.row_count(), Fault::Overflow, "rows");
    let last_of_first_line = partition.chunk_spec((1 << 62) - 1).unwrap();
    assert_eq!(last_of_first_line.start(), [0, i64::MAX - 1]);
    assert_eq!(last_of_first_line.data_shape(), [1, 1]);
    assert_eq!(partition.chunk_spec(1 << 62).unwrap().chunk(), [1, 0]);
    assert_refused(partition.tables()[0].column(Column::Chunk), Fault::Limit, "4294967295");
}

#[test]
fn a_diagonal_costs_as_a_box_does_or_else_as_its_chunks_do() {
    let (cells, edge) = (5_000_000_000, 1_000_000);
    let along = || Map::Affine { axis: 0, offset: 0, stride: 1 };
    let diagonal = Transform::new(Domain::from_shape(&[cells]).unwrap(), vec![along(), along()]);
    let (diagonal, grid) =
        (diagonal.unwrap(), |edge| Grid::regular(&[cells; 2], &[edge; 2]).unwrap());
    let partition = Partition::new(&diagonal, &grid(edge)).unwrap();
    assert_eq!(partition.row_count(), Ok(5000));
    assert_eq!(partition.chunk_spec(4999).unwrap().chunk(), [4999, 4999]);
    assert_eq!(partition.subdivide(4999, &[1000, 500]).unwrap().row_count(), Ok(2000));
    assert_eq!(
        partition.projection(4999).unwrap().request.apply(&[7]).unwrap(),
        [cells - edge + 7]
    );
    let table = &partition.tables()[0];
    assert_eq!(table.column(Column::Pointer).unwrap()[[5000, 0]], cells);
    for column in [Column::Local, Column::Positions, Column::Index] {
        assert_refused(table.column(column), Fault::Limit, "5000000000");
    }
    if cfg!(target_pointer_width = "64") {
        let finest = Partition::new(&diagonal, &grid(1)).unwrap();
        assert_eq!(finest.row_count(), Ok(cells));
        assert_eq!(finest.chunk_spec(cells - 2).unwrap().chunk(), [cells - 2; 2]);
        assert_eq!(finest.coverage(cells - 1), Ok(zarrplan::Coverage::Full));
        assert_refused(finest.tables()[0].column(Column::Chunk), Fault::Limit, "5000000000");
    }
    let uneven = Grid::regular(&[cells; 2], &[2 * edge, 3 * edge]).unwrap();
    assert_eq!(Partition::new(&diagonal, &uneven).unwrap().row_count(), Ok(3333));
}

#[test]
fn a_subdivision_keeps_its_indices_where_the_offset_wraps() {
    let indices = [i64::MAX - 4, i64::MAX, i64::MAX - 1];
    let array = IndexArray::new(&indices).unwrap();
    let map = Map::Array { array, offset: i64::MIN + 1000, stride: 1 };
    let list = Transform::new(Domain::from_shape(&[3]).unwrap(), vec![map]).unwrap();
    let grid = Grid::regular(&[1 << 40], &[500]).unwrap();
    let shifted = Map::Array {
        array: IndexArray::new(&indices.map(|i| i / 2)).unwrap(),
        offset: i64::MIN + 1000,
        stride: 3,
    };
    let far = Transform::new(Domain::from_shape(&[3]).unwrap(), vec![shifted]).unwrap();
    let vast = Grid::regular(&[i64::MAX], &[1 << 30]).unwrap();
    for (transform, grid, divisor) in [(list, grid, 1), (far, vast, 2)] {
        let mut partition = Partition::new(&transform, &grid).unwrap();
        let edge = partition.chunk_spec(0).unwrap().codec_shape()[0];
        for edge in [edge, edge / 2] {
            partition = partition.subdivide(0, &[edge]).unwrap();
            let found = partition.tables()[0].column(Column::Index).unwrap();
            assert!(found.iter().copied().eq(indices.map(|i| i / divisor)));
        }
    }
}

#[test]
fn shards_that_share_a_list_may_be_subdivided_in_different_ways() {
    let view = Transform::from_shape(&[4, 12]).unwrap().select_text(":, [9, 0, 4]", Mode::NUMPY);
    let shards =
        Partition::new(&view.unwrap(), &Grid::regular(&[4, 12], &[1, 12]).unwrap()).unwrap();
    for (row, edge, chunks) in [(0, 6, &[0, 1][..]), (1, 3, &[0, 1, 3]), (2, 6, &[0, 1])] {
        let inner = shards.subdivide(row, &[1, edge]).unwrap();
        assert!(inner.tables()[1].column(Column::Chunk).unwrap().iter().eq(chunks));
    }
}

#[test]
fn a_slice_that_is_too_short_is_refused() {
    let partition = Partition::from_slice(&Grid::regular(&[9], &[3]).unwrap(), &[0], &[9], None);
    let (partition, mut out) = (partition.unwrap(), [7; 2]);
    assert_refused(
        partition.rows_into(Column::Chunk, 0..3, &mut out),
        Fault::InvalidArgument,
        "not 3",
    );
    let table = &partition.tables()[0];
    assert_refused(
        table.column_into(Column::Origin, 0..3, &mut out),
        Fault::InvalidArgument,
        "not 3",
    );
    assert_refused(table.column_into(Column::Origin, 2..4, &mut out), Fault::OutOfBounds, "row 3");
    assert_eq!(out, [7; 2]);
}

//! The calls that plan and partition.

use std::ptr::null_mut;

use crate::oracle::Fault;
use crate::oracle::grid::{Axis, Cell, Row, Rows};
use crate::oracle::random::Dice;
use crate::oracle::view::{Region, View};

use super::abi::*;
use super::calls::*;
use super::selections::Hyperslab;
use super::{Input, any, grids, transforms};

type Plan = (Handle, Region, Option<Rows>);
pub type Partition = (Handle, Region, Rows);

/// Pairs any transform with any grid, which it may not fit.
pub fn plan(
    dice: &mut Input,
    transforms: &[(Handle, View)],
    grids: &[(Handle, Vec<Axis>)],
) -> Option<Plan> {
    let ((transform, view), (grid, axes)) = (any(dice, transforms)?, any(dice, grids)?);
    let plan = create!(zarrplan_plan_free, zarrplan_plan_create(transform.raw, grid.raw));
    if ask!(zarrplan_transform_storage_rank(transform.raw)) != axes.len() {
        assert_eq!(plan.err(), Some(Fault::ShapeMismatch));
        return None;
    }
    Some((plan.unwrap(), view.domain.clone(), view.rows(axes)))
}

pub fn resolve(dice: &mut Input, plans: &[Plan]) -> Option<Partition> {
    let (plan, domain, rows) = any(dice, plans)?;
    let partition = create!(zarrplan_partition_free, zarrplan_plan_partition(plan.raw));
    settle(partition, domain.clone(), rows.clone())
}

/// Partitions without a plan.
pub fn direct(
    dice: &mut Input,
    transforms: &[(Handle, View)],
    grids: &[(Handle, Vec<Axis>)],
) -> Option<Partition> {
    let (grid, axes) = any(dice, grids)?;
    let (made, view) = if dice.one_in(2) {
        let slab = Hyperslab::within(dice, &Region::of_grid(axes), 1)?;
        let (start, count, step) = (at(&slab.start), at(&slab.count), at(&slab.step));
        let made = create!(
            zarrplan_partition_free,
            zarrplan_partition_from_slice(grid.raw, axes.len(), start, count, step)
        );
        (made, slab.view())
    } else {
        let (transform, view) = any(dice, transforms)?;
        let made =
            create!(zarrplan_partition_free, zarrplan_partition_create(transform.raw, grid.raw));
        if ask!(zarrplan_transform_storage_rank(transform.raw)) != axes.len() {
            assert_eq!(made.err(), Some(Fault::ShapeMismatch));
            return None;
        }
        (made, view.clone())
    };
    settle(made, view.domain.clone(), view.rows(axes))
}

fn settle(made: Result<Handle, Fault>, domain: Region, rows: Option<Rows>) -> Option<Partition> {
    let Some(rows) = rows else {
        assert_eq!(made.err(), Some(Fault::OutOfBounds));
        return None;
    };
    Some(checked((made.unwrap(), domain, rows)))
}

pub fn subdivide(dice: &mut Input, partitions: &[Partition]) -> Option<Partition> {
    let partition = any(dice, partitions)?;
    let &(number, row) = any(dice, &in_order(partition))?;
    let shape = dice.divisors(&row.each(|chunk| chunk.codec));
    let inner = create!(
        zarrplan_partition_free,
        zarrplan_partition_subdivide(partition.0.raw, number, shape.len(), at(&shape))
    );
    Some(checked((inner.unwrap(), partition.1.clone(), row.subdivided(&shape))))
}

/// The oracle's rows in the partition's order, once their chunks are shown to agree.
pub fn in_order((partition, _, rows): &Partition) -> Vec<(i64, &Row)> {
    let (raw, rank, mut count) =
        (partition.raw, ask!(zarrplan_partition_storage_rank(partition.raw)), 0);
    call!(zarrplan_partition_row_count(raw, &mut count)).unwrap();
    assert_eq!(count, rows.len() as i64);
    let columns = CHUNK_COLUMNS.map(|column| {
        let (count, mut out) = (rows.len(), vec![0; rows.len() * rank]);
        call!(zarrplan_partition_rows(raw, column, 0, count, out.as_mut_ptr(), count * rank))
            .unwrap();
        out
    });
    let row = |number: usize| {
        let [chunk, start, data, codec] = columns.each_ref().map(|c| &c[number * rank..][..rank]);
        let row = &rows[chunk];
        assert_eq!(start, row.each(|chunk| chunk.start));
        assert_eq!(data, row.each(|chunk| chunk.data));
        assert_eq!(codec, row.each(|chunk| chunk.codec));
        (number as i64, row)
    };
    (0..rows.len()).map(row).collect()
}

/// Checks each row's coverage and cells.
fn checked(partition: Partition) -> Partition {
    let (raw, mut seen) = (partition.0.raw, 0);
    let rank = ask!(zarrplan_partition_request_rank(raw));
    let [origin, shape] = lists(rank, |[o, s]| call!(zarrplan_partition_domain(raw, rank, o, s)));
    assert_eq!(Region { origin, shape }, partition.1);
    for (number, row) in in_order(&partition) {
        call!(zarrplan_partition_coverage(raw, number, 1, &mut seen)).unwrap();
        assert_eq!(seen, row.coverage() as u8);

        let projection =
            create!(zarrplan_projection_free, zarrplan_partition_projection(raw, number));
        let (projection, mut local, mut request) = (projection.unwrap(), null_mut(), null_mut());
        call!(zarrplan_projection_coverage(projection.raw, &mut seen)).unwrap();
        assert_eq!(seen, row.coverage() as u8);
        let rank = row.chunk.len();
        let facts = lists(rank, |[chunk, start, data, codec]| {
            call!(zarrplan_projection_chunk(projection.raw, rank, chunk, start, data, codec))
        });
        assert_eq!(facts, grids::facts(&row.chunk));
        call!(zarrplan_projection_transforms(projection.raw, &mut local, &mut request)).unwrap();
        drop(projection);
        let [local, request] =
            [local, request].map(|raw| transforms::read(&own!(zarrplan_transform_free, raw)));
        let numbers = request.cells.iter().map(|point| partition.1.number(point));
        let mut cells: Vec<Cell> = numbers.zip(local.cells).collect();
        cells.sort();
        assert_eq!(cells, row.cells);
    }
    let past = partition.2.len() as i64;
    assert_eq!(
        call!(zarrplan_partition_coverage(raw, past, 1, &mut seen)),
        Err(Fault::OutOfBounds)
    );
    partition
}

//! The calls that plan, partition and copy.

use std::ptr::null_mut;

use zarrplan_fuzz::oracle::Fault;
use zarrplan_fuzz::oracle::grid::{Axis, Cell, Row, Rows};
use zarrplan_fuzz::oracle::random::Dice;
use zarrplan_fuzz::oracle::view::{Region, View};

use crate::abi::*;
use crate::{Input, any, transforms};

type Plan = (Handle, Region, Option<Rows>);
type Partition = (Handle, Region, Rows);

const LARGEST_BUFFER: usize = 1 << 14;

/// Pairs any transform with any grid, which it may not fit.
pub fn plan(
    dice: &mut Input,
    transforms: &[(Handle, View)],
    grids: &[(Handle, Vec<Axis>)],
) -> Option<Plan> {
    let ((transform, view), (grid, axes)) = (any(dice, transforms)?, any(dice, grids)?);
    let plan = create!(zarrplan_plan_free, zarrplan_plan_create(transform.raw, grid.raw));
    // SAFETY: the handle is a transform.
    if unsafe { zarrplan_transform_storage_rank(transform.raw) } != axes.len() {
        assert_eq!(plan.err(), Some(Fault::ShapeMismatch));
        return None;
    }
    Some((plan.unwrap(), view.domain.clone(), view.rows(axes)))
}

pub fn resolve(dice: &mut Input, plans: &[Plan]) -> Option<Partition> {
    let (plan, domain, rows) = any(dice, plans)?;
    let partition = create!(zarrplan_partition_free, zarrplan_plan_partition(plan.raw));
    let Some(rows) = rows else {
        assert_eq!(partition.err(), Some(Fault::OutOfBounds));
        return None;
    };
    Some(checked((partition.unwrap(), domain.clone(), rows.clone())))
}

pub fn subdivide(dice: &mut Input, partitions: &[Partition]) -> Option<Partition> {
    let partition = any(dice, partitions)?;
    let &(number, row) = any(dice, &in_order(partition))?;
    let shape = dice.divisors(&row.each(|chunk| chunk.codec));
    let inner = create!(
        zarrplan_partition_free,
        zarrplan_partition_subdivide(partition.0.raw, number, shape.len(), at(&shape))
    );
    match inner {
        Err(Fault::Overflow) if row.is_extreme() => None,
        inner => Some(checked((inner.unwrap(), partition.1.clone(), row.subdivided(&shape)))),
    }
}

fn storage_rank(partition: &Handle) -> usize {
    // SAFETY: the handle is a partition.
    unsafe { zarrplan_partition_storage_rank(partition.raw) }
}

/// The oracle's rows in the partition's order, once their chunks are shown to agree.
fn in_order((partition, _, rows): &Partition) -> Vec<(i64, &Row)> {
    let (raw, rank, mut count) = (partition.raw, storage_rank(partition), 0);
    call!(zarrplan_partition_row_count(raw, &mut count)).unwrap();
    assert_eq!(count, rows.len() as i64);
    let columns = [1, 2, 3, 4].map(|column| {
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
    for (number, row) in in_order(&partition) {
        call!(zarrplan_partition_coverage(raw, number, 1, &mut seen)).unwrap();
        assert_eq!(seen, row.coverage() as u8);

        let projection =
            create!(zarrplan_projection_free, zarrplan_partition_projection(raw, number));
        let (projection, mut local, mut request) = (projection.unwrap(), null_mut(), null_mut());
        call!(zarrplan_projection_transforms(projection.raw, &mut local, &mut request)).unwrap();
        drop(projection);
        let [local, request] = [local, request]
            .map(|raw| transforms::read(&Handle { raw, free: zarrplan_transform_free }));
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

/// Gathers and scatters each row, between buffers of the exact size that the sanitizer guards.
pub fn copy(dice: &mut Input, partition: &Partition) {
    let (rank, shape) = (storage_rank(&partition.0), &partition.1.shape);
    let memory = dice.memory(shape, rank);
    let order: Vec<i64> = memory.chunk_order.iter().map(|&axis| axis as i64).collect();
    let copier = create!(
        zarrplan_copier_free,
        zarrplan_copier_create(
            partition.0.raw,
            memory.item_size,
            rank,
            at(&order),
            shape.len(),
            at(&memory.request_strides),
            memory.clipped.into()
        )
    );
    let copier = copier.unwrap();
    let mut random = fastrand::Rng::with_seed(0);
    let mut noise = |size: usize| {
        let mut bytes = vec![0; size];
        random.fill(&mut bytes);
        bytes
    };
    for (number, row) in in_order(partition) {
        let (chunk_size, size) = (memory.chunk_size(row), memory.request_size());
        if chunk_size.max(size) > LARGEST_BUFFER {
            continue;
        }
        let (moves, chunk, request) = (memory.moves(row), noise(chunk_size), noise(size));
        let (mut found, mut expected) = (request.clone(), request.clone());
        let mut gather = |size| {
            let request = found.as_mut_ptr();
            call!(zarrplan_copier_gather(copier.raw, number, at(&chunk), chunk_size, request, size))
        };
        assert_eq!((gather(size - 1), gather(size)), (Err(Fault::InvalidArgument), Ok(())));
        memory.gather(&moves, &chunk, &mut expected);
        assert!(found == expected, "gather of row {number} in {memory:?}");

        let (mut found, mut expected) = (chunk.clone(), chunk);
        let chunk = found.as_mut_ptr();
        call!(zarrplan_copier_scatter(copier.raw, number, chunk, chunk_size, at(&request), size))
            .unwrap();
        memory.scatter(&moves, &mut expected, &request);
        assert!(found == expected, "scatter of row {number} in {memory:?}");
    }
}

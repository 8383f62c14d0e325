//! A row's selections, carried out by the oracle's own NumPy indexing.

use zarrplan::{AxisSelection, Partition, TableKind};

use crate::cases::{MOST_CELLS, for_seeds, random_partition};
use crate::judge::partition::in_order;
use crate::oracle::grid::{Cell, Row};
use crate::oracle::select::{Item, NUMPY, Outcome, broadcast, select};
use crate::oracle::view::{Region, View};
use crate::oracle::{Dense, positions, ravel, volume};

/// `array[key]` for an array of `shape`.
fn index(shape: &[i64], key: &[AxisSelection]) -> View {
    assert_eq!(key.len(), shape.len());
    let item = |selection: &AxisSelection| match selection {
        AxisSelection::Index(index) => Item::Index(*index),
        AxisSelection::Slice { start, stop, step } => Item::Slice(Some(*start), *stop, *step),
        AxisSelection::Array(array) => Item::Array(Dense {
            shape: array.shape().iter().map(|&extent| extent as i64).collect(),
            values: array.iter().copied().collect(),
        }),
    };
    let items = Vec::from_iter(key.iter().map(item));
    match select(&Region::at_zero(shape), &items, NUMPY, MOST_CELLS) {
        Outcome::Selected(view) => view,
        outcome => panic!("{key:?} of {shape:?} gives {outcome:?}"),
    }
}

fn check_row(partition: &Partition, number: i64, row: &Row) {
    let keys = partition.selections(number).unwrap();
    assert_eq!(keys.flat, partition.tables().iter().any(|table| table.kind() == TableKind::Joint));
    let shape = partition.domain().shape();
    let result_shape = if keys.flat { vec![volume(shape)] } else { shape.to_vec() };
    let target = index(&result_shape, &keys.out);

    for chunk_shape in [row.each(|chunk| chunk.codec), row.each(|chunk| chunk.data)] {
        let taken = index(&chunk_shape, &keys.chunk);
        let mut value = Dense { shape: taken.domain.shape, values: taken.cells };
        for &axis in keys.drop_axes.iter().rev() {
            assert_eq!(value.shape.remove(axis), 1, "{keys:?}");
        }
        let assignable = broadcast(&value.shape, &target.domain.shape);
        assert_eq!(assignable.as_ref(), Some(&target.domain.shape), "{keys:?}");
        let assigned = positions(&target.domain.shape).zip(&target.cells);
        let mut cells: Vec<Cell> = assigned
            .map(|(at, cell)| (ravel(&result_shape, cell), value.at(&at).clone()))
            .collect();
        cells.sort();
        assert_eq!(cells, row.cells, "{keys:?}");
    }
}

#[test]
fn assigning_through_the_keys_reads_the_row() {
    for_seeds(3000, |rng| {
        let (partition, rows) = random_partition(rng)?;
        in_order(&partition, &rows).iter().for_each(|&(n, row)| check_row(&partition, n, row));
        Some(())
    });
}

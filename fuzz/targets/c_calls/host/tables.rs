//! The calls that lend a partition's tables and columns.

use std::collections::{BTreeMap, BTreeSet};

use super::abi::*;
use super::calls::*;
use super::partitions::Partition;
use crate::oracle::Fault;

const STRIDED: i32 = 1;
const FULL: i32 = 5;
const LOCAL_START: i32 = 6;
const EXTENT: i32 = 7;
const ORIGIN: i32 = 8;
const POINTER: i32 = 9;
const LOCAL: i32 = 11;
const BLOCK_COORDINATES: i32 = 13;

/// A chunk's numbers, a cell's coordinates in it, and its request position, on a table's axes.
type Entry = [Vec<i64>; 3];

/// Each table holds exactly what the oracle's cells come to on its axes.
pub fn inspect((partition, domain, rows): &Partition) {
    let count = ask!(zarrplan_partition_table_count(partition.raw));
    assert_eq!(
        get!(zarrplan_partition_table(partition.raw, count)).err(),
        Some(Fault::OutOfBounds)
    );
    for number in 0..count {
        let table = get!(zarrplan_partition_table(partition.raw, number)).unwrap();
        let storage_axes = borrowed(table.storage_axes, table.storage_rank);
        let request_axes = borrowed(table.request_axes, table.request_rank);
        let on = |axes: &[i64], values: &[i64]| axes.iter().map(|&a| values[a as usize]).collect();
        let shape: Vec<i64> = on(&request_axes, &domain.shape);
        assert_eq!(borrowed(table.request_shape, table.request_rank), shape);

        let mut expected = BTreeSet::new();
        for (chunk, row) in rows {
            expected.extend(row.cells.iter().map(|(cell, local)| {
                let position = crate::oracle::unravel(&domain.shape, *cell as i64);
                [on(&storage_axes, chunk), on(&storage_axes, local), on(&request_axes, &position)]
            }));
        }
        let mut found = entries(&table, &columns(partition.raw, number, &table));
        found.sort();
        assert_eq!(found, Vec::from_iter(expected));
    }
}

/// The lines of every column that the table has. It must refuse the others.
fn columns(partition: Raw, number: usize, table: &Table) -> BTreeMap<i32, Vec<Vec<i64>>> {
    let lines = |name: i32| {
        let column = get!(zarrplan_partition_column(partition, number, name));
        if name > FULL && (name < POINTER) != (table.kind == STRIDED) {
            assert_eq!(column.err(), Some(Fault::InvalidArgument));
            return None;
        }
        let Column { data, length, width, dtype } = column.unwrap();
        let values: Vec<i64> = match dtype {
            DTYPE_BOOL => borrowed(data.cast::<u8>(), length).into_iter().map(i64::from).collect(),
            _ => borrowed(data.cast(), length * width),
        };
        Some((name, (0..length).map(|line| values[line * width..][..width].to_vec()).collect()))
    };
    (1..=BLOCK_COORDINATES).filter_map(lines).collect()
}

fn entries(table: &Table, columns: &BTreeMap<i32, Vec<Vec<i64>>>) -> Vec<Entry> {
    let (value, mut entries) = (|name: i32, row: usize| columns[&name][row][0], Vec::new());
    assert_eq!(columns[&CHUNK_COLUMNS[0]].len() as i64, table.rows);
    for (row, chunk) in columns[&CHUNK_COLUMNS[0]].iter().enumerate() {
        if table.kind == STRIDED {
            let stride = borrowed(table.strides, 1)[0];
            entries.extend((0..value(EXTENT, row)).map(|i| {
                let position = vec![value(ORIGIN, row) + i; table.request_rank];
                [chunk.clone(), vec![value(LOCAL_START, row) + i * stride], position]
            }));
        } else {
            entries.extend((value(POINTER, row)..value(POINTER, row + 1)).map(|entry| {
                let line = |name| columns[&name][entry as usize].clone();
                [chunk.clone(), line(LOCAL), line(BLOCK_COORDINATES)]
            }));
        }
    }
    entries
}

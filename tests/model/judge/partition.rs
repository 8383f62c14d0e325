//! A partition against the oracle's rows: through its tables, its rows and its projections.

use zarrplan::{ChunkSpec, Column, Coverage, Partition, Plan, Projection, TableKind, Transform};

use super::table::{self, OF_CHUNK, OF_STRIDED};
use super::{build, fault, region_of, view_of};
use crate::oracle::grid::{self, Axis, Cell, Chunk, Row, Rows};
use crate::oracle::view::View;
use crate::oracle::{Fault, ravel, unravel, volume};

/// The partition of a transform and the rows that it must have, or `None` where it is rightly
/// refused.
pub fn resolve(transform: &Transform, view: &View, axes: &[Axis]) -> Option<(Partition, Rows)> {
    let partition = Plan::new(transform, &build::grid(axes)).unwrap().partition();
    let Some(rows) = view.rows(axes) else {
        assert_eq!(fault(&partition.unwrap_err()), Fault::OutOfBounds);
        return None;
    };
    let partition = partition.unwrap();
    assert_eq!(region_of(partition.domain()), view.domain);
    Some((partition, rows))
}

/// The expected rows in the partition's order, once it is shown to have just those chunks.
pub fn in_order<'a>(partition: &Partition, expected: &'a Rows) -> Vec<(i64, &'a Row)> {
    assert_eq!(partition.row_count().unwrap(), expected.len() as i64);
    let mut left: std::collections::BTreeMap<_, _> = expected.iter().collect();
    let rows = (0..expected.len() as i64).map(|number| {
        let spec = partition.chunk_spec(number).unwrap();
        let row = left.remove(&spec.chunk().to_vec()).expect("a chunk that is touched, once");
        assert_eq!(chunk_of(&spec), row.chunk);
        (number, row)
    });
    rows.collect()
}

pub fn chunk_of(spec: &ChunkSpec) -> Vec<Chunk> {
    let chunk = |a: usize| Chunk {
        number: spec.chunk()[a],
        start: spec.start()[a],
        data: spec.data_shape()[a],
        codec: spec.codec_shape()[a],
    };
    (0..spec.chunk().len()).map(chunk).collect()
}

/// Checks every column of every table, and each row's chunk, cells and coverage.
pub fn check_tables(partition: &Partition, expected: &Rows) {
    let tables = partition.tables();
    let place = |t: &zarrplan::Table| (t.kind() == TableKind::Joint, t.storage_axes().next());
    assert!(tables.iter().map(place).is_sorted());
    assert!(!partition.domain().is_empty() || tables.is_empty());

    let parts: Vec<Vec<Row>> = tables.iter().map(table::read).collect();
    let counts: Vec<i64> = tables.iter().map(|table| table.row_count()).collect();
    for (number, row) in in_order(partition, expected) {
        let chosen = parts.iter().zip(unravel(&counts, number));
        let parts: Vec<&Row> = chosen.map(|(rows, row)| &rows[row as usize]).collect();
        assert_eq!(&product(partition, &parts), row, "row {number}");
        assert_eq!(partition.coverage(number).unwrap(), coverage(row), "row {number}");
    }
    let count = expected.len() as i64;
    for rows in [0..count, count / 3..count - count / 4, count..count] {
        check_batch(partition, &counts, rows);
    }
    assert_eq!(fault(&partition.chunk_spec(count).unwrap_err()), Fault::OutOfBounds);
}

fn coverage(row: &Row) -> Coverage {
    match row.coverage() {
        grid::Coverage::Partial => Coverage::Partial,
        grid::Coverage::Full => Coverage::Full,
        grid::Coverage::Repeated => Coverage::Repeated,
    }
}

/// The partition row that one row of each table makes, along with the axes that no table reads.
fn product(partition: &Partition, parts: &[&Row]) -> Row {
    let (shape, tables) = (partition.domain().shape(), partition.tables());
    let mut chunk = vec![None; partition.storage_rank()];
    let mut unread = shape.to_vec();
    for (table, part) in tables.iter().zip(parts) {
        table.storage_axes().zip(&part.chunk).for_each(|(a, &found)| chunk[a] = Some(found));
        table.request_axes().for_each(|axis| unread[axis] = 1);
    }
    let mut sizes: Vec<i64> = parts.iter().map(|part| part.cells.len() as i64).collect();
    sizes.push(volume(&unread));
    let cell = |choice: i64| {
        let choice = unravel(&sizes, choice);
        let (mut position, mut local) =
            (unravel(&unread, choice[parts.len()]), vec![0; chunk.len()]);
        for ((table, part), &i) in tables.iter().zip(parts).zip(&choice) {
            let (flat, coordinates) = &part.cells[i as usize];
            let along = unravel(table.request_shape(), *flat as i64);
            table.request_axes().zip(along).for_each(|(axis, at)| position[axis] = at);
            table.storage_axes().zip(coordinates).for_each(|(axis, &at)| local[axis] = at);
        }
        (ravel(shape, &position), local)
    };
    let mut cells: Vec<Cell> = (0..volume(&sizes)).map(cell).collect();
    cells.sort();
    Row {
        chunk: chunk.into_iter().map(|chunk| chunk.expect("a table for each axis")).collect(),
        cells,
    }
}

/// A batch of partition rows repeats what the tables' own columns say.
fn check_batch(partition: &Partition, counts: &[i64], rows: std::ops::Range<i64>) {
    let tables = partition.tables();
    let strided = tables.iter().all(|table| table.kind() == TableKind::Strided);
    let names = OF_CHUNK.iter().chain(if strided { &OF_STRIDED[..] } else { &[] });
    let table_rows: Vec<Vec<i64>> = rows.clone().map(|row| unravel(counts, row)).collect();
    for &name in names {
        let batch = partition.rows(name, rows.clone()).unwrap();
        assert_eq!(batch.dim(), (table_rows.len(), partition.storage_rank()));
        let mut written = vec![-1; batch.len() + 1];
        assert_eq!(partition.rows_into(name, rows.clone(), &mut written), Ok(batch.len()));
        assert!(batch.iter().chain(&[-1]).eq(&written));
        for (t, table) in tables.iter().enumerate() {
            let column = table.column(name).unwrap();
            for (lane, axis) in table.storage_axes().enumerate() {
                let expected = table_rows.iter().map(|row| column[[row[t] as usize, lane]]);
                assert!(batch.column(axis).iter().copied().eq(expected), "{name:?} of {rows:?}");
            }
        }
    }
    let mut coverage = vec![Coverage::Partial; table_rows.len()];
    partition.coverage_into(rows.start, &mut coverage).unwrap();
    assert!(rows.clone().map(|row| partition.coverage(row).unwrap()).eq(coverage));
    assert_eq!(partition.rows(Column::Extent, rows).is_ok(), strided);
}

/// Each projection has its row's cells, once each.
pub fn check_projections(partition: &Partition, expected: &Rows) {
    let domain = region_of(partition.domain());
    let mut projections = partition.projections();
    for (_, row) in in_order(partition, expected) {
        let Projection { chunk, coverage: found, local, request, .. } =
            projections.next().unwrap().unwrap();
        assert_eq!((chunk_of(&chunk), found), (row.chunk.clone(), coverage(row)));
        let (local, request) = (view_of(&local), view_of(&request));
        assert!(local.domain == request.domain && local.domain.origin.iter().all(|&x| x == 0));
        let numbers = request.cells.iter().map(|point| domain.number(point));
        let mut cells: Vec<Cell> = numbers.zip(local.cells).collect();
        cells.sort();
        assert_eq!(cells, row.cells);
    }
    assert!(projections.next().is_none());
}

//! Reads a table through its columns, and checks that they agree with each other.

use zarrplan::{Column, Error, Table, TableKind};

use crate::oracle::grid::{Chunk, Coverage, Row};
use crate::oracle::{unravel, volume};

pub const OF_CHUNK: [Column; 4] =
    [Column::Chunk, Column::ChunkStart, Column::ChunkExtent, Column::CodecExtent];
pub const OF_STRIDED: [Column; 3] = [Column::LocalStart, Column::Extent, Column::Origin];
const OF_LISTED: [Column; 5] =
    [Column::Pointer, Column::Index, Column::Local, Column::Positions, Column::BlockCoordinates];

/// The table's rows, as those of an array that has only the table's axes.
pub fn read(table: &Table) -> Vec<Row> {
    let (count, lanes) = (table.row_count() as usize, table.storage_axes().len());
    let (axes, strided) = (table.request_axes().len(), table.kind() == TableKind::Strided);
    assert_eq!(table.kind() == TableKind::Joint, lanes > 1 || axes > 1);
    assert!(table.storage_axes().is_sorted() && table.request_axes().is_sorted());
    for &absent in if strided { &OF_LISTED[..] } else { &OF_STRIDED } {
        assert!(matches!(table.column(absent), Err(Error::InvalidArgument { .. })));
    }

    let [number, start, data, codec] = OF_CHUNK.map(|name| column(table, name, count, lanes));
    let chunk =
        |i: usize| Chunk { number: number[i], start: start[i], data: data[i], codec: codec[i] };
    let mut rows: Vec<Row> = (0..count)
        .map(|row| Row { chunk: (row * lanes..).take(lanes).map(chunk).collect(), cells: vec![] })
        .collect();
    if strided {
        add_strided_cells(table, &mut rows)
    } else {
        add_entries(table, &mut rows)
    }

    assert!(rows.is_sorted_by(|a, b| a.chunk < b.chunk), "rows ascend");
    assert!(rows.iter().all(|row| row.cells.is_sorted_by(|a, b| a.0 < b.0)), "positions ascend");
    let full: Vec<bool> = rows.iter().map(|row| row.coverage() == Coverage::Full).collect();
    assert_eq!(table.full().unwrap(), full);
    rows
}

fn column(table: &Table, name: Column, length: usize, width: usize) -> &[i64] {
    let column = table.column(name).unwrap();
    assert_eq!(column.dim(), (length, width), "{name:?}");
    let (values, rows) = (column.to_slice().unwrap(), table.row_count());
    // Written in two parts, of which a pointer's share an entry.
    let mut written = vec![0; values.len()];
    let count = table.column_into(name, 0..rows / 2, &mut written).unwrap();
    let rest = &mut written[count - usize::from(name == Column::Pointer)..];
    assert_eq!(table.column_into(name, rows / 2..rows, rest), Ok(rest.len()));
    assert_eq!(written, values, "{name:?}");
    values
}

fn add_strided_cells(table: &Table, rows: &mut [Row]) {
    let [first, extent, origin] = OF_STRIDED.map(|name| column(table, name, rows.len(), 1));
    for (r, row) in rows.iter_mut().enumerate() {
        for i in 0..extent[r] {
            let local = vec![first[r] + i * table.strides()[0]];
            add_cell(table, row, origin[r] + i, &[origin[r] + i], local);
        }
    }
}

fn add_entries(table: &Table, rows: &mut [Row]) {
    let pointer = column(table, Column::Pointer, rows.len() + 1, 1);
    let (entries, shape) = (pointer[rows.len()] as usize, table.request_shape());
    assert!(pointer[0] == 0 && entries as i64 <= volume(shape));
    let (lanes, axes) = (table.storage_axes().len(), shape.len());
    let index = column(table, Column::Index, entries, lanes);
    let local = column(table, Column::Local, entries, lanes);
    let positions = column(table, Column::Positions, entries, 1);
    let coordinates = column(table, Column::BlockCoordinates, entries, axes);
    for (row, ends) in rows.iter_mut().zip(pointer.windows(2)) {
        for e in ends[0] as usize..ends[1] as usize {
            assert_eq!(coordinates[e * axes..][..axes], unravel(shape, positions[e]));
            let lanes = e * lanes..(e + 1) * lanes;
            add_cell(table, row, positions[e], &index[lanes.clone()], local[lanes].to_vec());
        }
    }
}

fn add_cell(table: &Table, row: &mut Row, position: i64, index: &[i64], local: Vec<i64>) {
    for (lane, chunk) in row.chunk.iter().enumerate() {
        assert!((0..chunk.data).contains(&local[lane]), "{local:?} lies in {chunk:?}");
        let steps = i128::from(table.strides()[lane]) * i128::from(index[lane]);
        // A subdivision's offset may have wrapped around.
        assert_eq!(table.offsets()[lane], (i128::from(chunk.start + local[lane]) - steps) as i64);
    }
    row.cells.push((position as usize, local));
}

//! A table's columns, each built when it is first borrowed and kept from then on.

use std::ops::Range;

use ndarray::ArrayView2;

use super::row::TableRow;
use crate::check::{self, MAX_RANK};
use crate::error::{Error, Result, error};
use crate::grid::AxisChunk;
use crate::kernel::arch::vectorized;
use crate::kernel::divide::Unravel;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::{self, write};
use crate::partition::tables::cells::unit;
use crate::partition::tables::coverage::Coverage;
use crate::partition::tables::entries::Entries;
use crate::partition::tables::index::Form;
use crate::partition::tables::listed::Listed;
use crate::partition::tables::table::{Body, Table};

/// A column of a [`Table`] that has `k` storage axes and `m` request axes.
///
/// A strided row's cells are at the request positions `Origin .. Origin + Extent`, and the i-th is
/// at `LocalStart + i * stride` in the chunk. Any other row lists its cells as entries.
///
/// ```
/// use zarrplan::{Column, Grid, Partition, ndarray::array};
///
/// let partition = Partition::from_slice(&Grid::regular(&[20], &[10])?, &[5], &[4], Some(&[3]))?;
/// let table = &partition.tables()[0];
/// assert_eq!(table.column(Column::LocalStart)?, array![[5], [1]]);
/// assert_eq!(table.column(Column::Origin)?, array![[0], [2]]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Column {
    /// Every table, rows x k: the chunk's number.
    Chunk,
    /// Every table, rows x k: the chunk's first coordinate.
    ChunkStart,
    /// Every table, rows x k: the chunk's extent, clipped to the array.
    ChunkExtent,
    /// Every table, rows x k: the chunk's extent as stored.
    CodecExtent,
    /// Strided, rows x 1: the first cell's coordinate in the chunk.
    LocalStart,
    /// Strided, rows x 1: the number of cells.
    Extent,
    /// Strided, rows x 1: the first cell's request position.
    Origin,
    /// Indexed and joint, (rows + 1) x 1: row `r` owns the entries `pointer[r] .. pointer[r + 1]`.
    Pointer,
    /// Indexed and joint, entries x k: the index arrays' values, with negatives resolved.
    Index,
    /// Indexed and joint, entries x k: the coordinates in the chunk.
    Local,
    /// Indexed and joint, entries x 1: request positions, flat in C order over the `m` axes.
    Positions,
    /// Indexed and joint, entries x m: those positions on each axis.
    BlockCoordinates,
}

impl Column {
    /// Whether this is a fact of the chunk alone, whatever is selected from it.
    #[inline]
    pub(crate) fn is_of_chunk(self) -> bool {
        matches!(self, Self::Chunk | Self::ChunkStart | Self::ChunkExtent | Self::CodecExtent)
    }

    #[inline]
    pub(crate) fn is_strided(self) -> bool {
        matches!(self, Self::LocalStart | Self::Extent | Self::Origin)
    }

    /// The value of a column that [is of the chunk](Self::is_of_chunk).
    #[inline(always)]
    pub(crate) fn of_chunk(self, chunk: AxisChunk) -> i64 {
        match self {
            Self::ChunkStart => chunk.start,
            Self::ChunkExtent => chunk.data_size,
            Self::CodecExtent => chunk.codec_size,
            _ => chunk.number,
        }
    }
}

/// A column's values in C order.
pub(crate) struct Matrix<'a> {
    pub values: &'a [i64],
    pub length: usize,
    pub width: usize,
}

impl Table {
    /// Borrows a column. One that this kind of table lacks is `InvalidArgument`, and one of more
    /// than 2^32 - 1 rows or entries is `Limit`.
    pub fn column(&self, column: Column) -> Result<ArrayView2<'_, i64>> {
        let Matrix { values, length, width } = self.matrix(column)?;
        Ok(ArrayView2::from_shape((length, width), values).expect("built to this shape"))
    }

    /// Writes the part of a column that belongs to some of the table's rows into the start of `out`,
    /// without allocating. Returns the number of values; for `Pointer`, one more than of rows. A slice
    /// that is too short for them is `InvalidArgument`. Only the entries of broadcast index arrays
    /// have to be listed first.
    ///
    /// ```
    /// use zarrplan::{Column, Grid, Mode, Partition, Transform};
    ///
    /// let view = Transform::from_shape(&[30])?.select_text("[25, 4, 21]", Mode::NUMPY)?;
    /// let partition = Partition::new(&view, &Grid::regular(&[30], &[10])?)?;
    /// let mut local = [0; 8];
    /// let count = partition.tables()[0].column_into(Column::Local, 1..2, &mut local)?;
    /// assert_eq!(local[..count], [5, 1]);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn column_into(&self, column: Column, rows: Range<i64>, out: &mut [i64]) -> Result<usize> {
        let (width, count) = (self.width(column)?, length(&rows));
        check::batch("row", rows.start, count, 0..self.row_count())?;
        let rows = rows.start..rows.start + count as i64;
        let table = if column.is_of_chunk() { self } else { self.unfactored()? };
        let out = room_for(table.length(column, rows.clone()).saturating_mul(width), out)?;
        if !out.is_empty() {
            table.write(column, rows, out);
        }
        Ok(out.len())
    }

    /// Whether each row selects every data cell of its chunk, on the table's axes, exactly once.
    pub fn full(&self) -> Result<&[bool]> {
        let rows = check::entries(&[self.row_count()])?;
        let build = || {
            let mut full = memory::reserve(rows)?;
            for part in self.unfactored()?.parts(0..self.row_count()) {
                full.push(part.coverage()? == Coverage::Full);
            }
            Ok(full)
        };
        Ok(self.cache.get_or_init(Box::default).full.get_or_build(rows, build)?)
    }

    pub(crate) fn matrix(&self, column: Column) -> Result<Matrix<'_>> {
        let width = self.width(column)?;
        check::entries(&[self.row_count()])?;
        if !column.is_of_chunk() && matches!(self.body, Body::Product(_)) {
            return self.unfactored()?.matrix(column);
        }
        let is_positions = column == Column::BlockCoordinates && width == 1;
        let column = if is_positions { Column::Positions } else { column };
        let values = match (&self.body, column) {
            (Body::Index(table), Column::Chunk) if table.form.diagonal().is_none() => &table.chunks,
            // The pointer of spans needs no entries, of which there may be too many.
            (Body::Index(table), Column::Pointer) if !matches!(table.form, Form::Spans(_)) => {
                &table.listed()?.pointer
            }
            (Body::Index(table), Column::Positions | Column::Local) => {
                self.of_entries(column, table.listed()?)?
            }
            _ => self.written(column, width)?,
        };
        Ok(Matrix { values, length: values.len() / width, width })
    }

    pub(crate) fn lacks(&self, column: Column) -> Error {
        let kind = format!("{:?}", self.kind()).to_lowercase();
        error!(InvalidArgument, "the column {column:?} does not exist in a table that is {kind}")
    }

    fn width(&self, column: Column) -> Result<usize> {
        if !column.is_of_chunk() && column.is_strided() != matches!(self.body, Body::Strided(_)) {
            return Err(self.lacks(column));
        }
        Ok(match column {
            Column::Pointer | Column::Positions => 1,
            Column::BlockCoordinates => self.request_axes().len(),
            _ => self.storage_axes().len(),
        })
    }

    /// The length of these rows' part of a column, saturated.
    fn length(&self, column: Column, rows: Range<i64>) -> usize {
        let cells = match &self.body {
            _ if column.is_of_chunk() || column.is_strided() => return length(&rows),
            _ if column == Column::Pointer => return length(&rows) + 1,
            Body::Index(table) if rows == (0..self.row_count()) => table.cell_count(),
            _ => self.parts(rows).map(TableRow::count).sum(),
        };
        cells.try_into().unwrap_or(usize::MAX)
    }

    fn parts(&self, rows: Range<i64>) -> impl Iterator<Item = TableRow<'_>> {
        rows.map(|row| TableRow { table: self, row })
    }

    fn cached(
        &self,
        column: Column,
        length: usize,
        build: impl FnOnce() -> Result<LongVec<i64>>,
    ) -> Result<&LongVec<i64>> {
        self.cache.get_or_init(Box::default).integers[column as usize].get_or_build(length, build)
    }

    fn written(&self, column: Column, width: usize) -> Result<&LongVec<i64>> {
        if let Body::Index(table) = &self.body
            && !column.is_of_chunk()
            && column != Column::Pointer
        {
            check::entries(&[table.cell_count()])?;
        }
        let length = self.length(column, 0..self.row_count());
        self.cached(column, length, || {
            let mut values = LongVec::filled(length.saturating_mul(width), 0)?;
            self.write(column, 0..self.row_count(), &mut values);
            Ok(values)
        })
    }

    /// The two columns that hosts borrow most need no walk over the rows.
    fn of_entries<'a>(&'a self, column: Column, listed: &'a Listed) -> Result<&'a LongVec<i64>> {
        let (Listed { entries, arena, .. }, length) = (listed, listed.entries.length());
        match (column, entries) {
            (Column::Local, Entries::Plain { locals, .. }) => Ok(locals),
            (Column::Local, Entries::Packed { words, fields }) => {
                self.cached(column, length, || {
                    let mut locals = arena.take(length.saturating_mul(fields.len()))?;
                    vectorized(
                        #[inline(always)]
                        || {
                            write::interleave(&mut locals, words, fields, |word, _, field| {
                                field.unpack(*word)
                            })
                        },
                    );
                    Ok(locals)
                })
            }
            (Column::Local, Entries::Sorted(list)) => self.cached(column, length, || {
                let mut locals = arena.take(length)?;
                vectorized(
                    #[inline(always)]
                    || write::append(&mut locals, list.values().iter().map(list.local())),
                );
                Ok(locals)
            }),
            (_, Entries::Plain { positions, .. }) if !positions.is_empty() => Ok(positions),
            _ => self.cached(column, length, || {
                let mut positions = arena.take(length)?;
                vectorized(
                    #[inline(always)]
                    || entries.append_positions(0..length, &mut positions),
                );
                Ok(positions)
            }),
        }
    }

    /// One value of a column that has a row for each of the table's.
    #[inline(always)]
    pub(crate) fn value(&self, column: Column, row: i64, lane: usize) -> i64 {
        match column {
            Column::Chunk => self.chunk_number(row, lane),
            _ => self.derived_value(column, row, lane),
        }
    }

    fn derived_value(&self, column: Column, row: i64, lane: usize) -> i64 {
        let chunk = self.chunk(row, lane);
        match (&self.body, column) {
            (Body::Strided(table), Column::LocalStart) => table.cells_in(chunk).first_cell,
            (Body::Strided(table), Column::Extent) => table.cells_in(chunk).count,
            (Body::Strided(table), Column::Origin) => table.cells_in(chunk).first_position,
            _ => column.of_chunk(chunk),
        }
    }

    /// Fills `out`, which is as long as these rows' part of a column that the table has.
    fn write(&self, column: Column, rows: Range<i64>, out: &mut [i64]) {
        let lanes = self.storage_axes().len();
        match column {
            Column::Pointer => {
                out[0] = self.parts(0..rows.start).map(TableRow::count).sum();
                (1..)
                    .zip(self.parts(rows))
                    .for_each(|(i, part)| out[i] = out[i - 1] + part.count());
            }
            Column::Positions => self.write_entries(rows, &[0; MAX_RANK], out, 1, |_, _, p| p),
            Column::BlockCoordinates => {
                let width = self.request_axes().len();
                (0..width).for_each(|axis| {
                    self.write_along(axis, 0, rows.clone(), &mut out[axis..], width)
                });
            }
            Column::Local | Column::Index => {
                for (lane, axis) in self.storage_axes().enumerate() {
                    let (rows, out) = (rows.clone(), &mut out[lane..]);
                    match column {
                        Column::Local => {
                            self.write_entries(rows, &unit(axis), out, lanes, |_, local, _| local)
                        }
                        _ => self.write_indices(lane, axis, rows, out),
                    }
                }
            }
            _ => {
                for (row, values) in rows.zip(out.chunks_exact_mut(lanes)) {
                    (0..).zip(values).for_each(|(lane, out)| *out = self.value(column, row, lane));
                }
            }
        }
    }

    /// Works each index back from its coordinate.
    fn write_indices(&self, lane: usize, axis: usize, rows: Range<i64>, out: &mut [i64]) {
        let lanes = self.storage_axes().len();
        if let Body::Index(table) = &self.body
            && let Some(flat) = table.flat_lanes.iter().find(|flat| flat.lane == lane)
        {
            return self.write_along(flat.request_axis, flat.origin, rows, out, lanes);
        }
        let (offset, stride) = (self.header.exact_offset(lane), self.strides()[lane]);
        self.write_entries(rows, &unit(axis), out, lanes, |row, local, _| {
            let scaled = i128::from(self.chunk(row, lane).start + local) - offset;
            (if stride == 1 { scaled } else { scaled / i128::from(stride) }) as i64
        });
    }

    /// Writes each entry's position on one of the table's request axes, plus `origin`.
    fn write_along(
        &self,
        axis: usize,
        origin: i64,
        rows: Range<i64>,
        out: &mut [i64],
        width: usize,
    ) {
        let along = Unravel::new(self.request_shape(), axis);
        self.write_entries(rows, &[0; MAX_RANK], out, width, |_, _, flat| origin + along.of(flat));
    }

    /// Writes `value` of each entry's row, offset and position to every `width`-th place.
    fn write_entries(
        &self,
        rows: Range<i64>,
        strides: &[i64],
        out: &mut [i64],
        width: usize,
        value: impl Fn(i64, i64, i64) -> i64,
    ) {
        let mut places = out.iter_mut().step_by(width);
        for part in self.parts(rows) {
            part.for_each_block(strides, &mut |offsets, positions| {
                for ((&offset, &position), place) in
                    offsets.iter().zip(&*positions).zip(&mut places)
                {
                    *place = value(part.row, offset, position);
                }
            });
        }
    }
}

/// The number of rows in a range, saturated.
pub(crate) fn length(rows: &Range<i64>) -> usize {
    rows.end.saturating_sub(rows.start).max(0).try_into().unwrap_or(usize::MAX)
}

/// The first `count` values of a caller's slice.
pub(crate) fn room_for(count: usize, out: &mut [i64]) -> Result<&mut [i64]> {
    let room = out.len();
    out.get_mut(..count)
        .ok_or_else(|| error!(InvalidArgument, "the slice has room for {room} values, not {count}"))
}

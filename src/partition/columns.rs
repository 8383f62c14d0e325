//! A table's columns, each built when it is first borrowed and kept from then on.

use ndarray::ArrayView2;
use once_cell::race::OnceBox;

use super::entries::{Entries, Field, Locals};
use super::{Body, Coverage, IndexTable, Table};
use crate::check;
use crate::error::{Error, Result, error};
use crate::grid::AxisChunk;
use crate::kernel::cpu::vectorized;
use crate::kernel::divide::Unravel;
use crate::kernel::group::position;
use crate::kernel::{Dims, memory, write};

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
    pub(super) fn is_strided(self) -> bool {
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

#[derive(Debug, Default)]
pub(super) struct ColumnCache {
    integers: [OnceBox<Vec<i64>>; Column::BlockCoordinates as usize + 1],
    full: OnceBox<Vec<bool>>,
}

impl Table {
    /// Borrows a column. One that this kind of table lacks is `InvalidArgument`, and one of more
    /// than 2^32 - 1 rows is `Limit`.
    pub fn column(&self, column: Column) -> Result<ArrayView2<'_, i64>> {
        let (values, length, width) = self.flat_column(column)?;
        Ok(ArrayView2::from_shape((length, width), values).expect("built to this shape"))
    }

    /// Whether each row selects every data cell of its chunk, on the table's axes, exactly once.
    pub fn full(&self) -> Result<&[bool]> {
        let build = || {
            let rows = check::entries(&[self.row_count()])?;
            let coverage = self.coverage()?;
            write::collect((0..rows).map(|row| coverage.of(row as i64) == Coverage::Full))
                .map(Box::new)
        };
        Ok(self.cache.get_or_init(Box::default).full.get_or_try_init(build)?)
    }

    /// A column's values in C order, its length and its width.
    pub(crate) fn flat_column(&self, column: Column) -> Result<(&[i64], usize, usize)> {
        let rows = check::entries(&[self.row_count()]);
        let index = match &self.body {
            Body::Index(index) if !column.is_strided() => index,
            Body::Strided(_) if column.is_of_chunk() || column.is_strided() => {
                let rows = rows?;
                return Ok((self.cached(column, || self.by_row(column, rows))?, rows, 1));
            }
            _ => return Err(self.lacks(column)),
        };
        let (rows, entries) = (rows?, &index.rows.entries);
        let values = match (column, &entries.locals) {
            (Column::Chunk, _) => &index.rows.chunks,
            (Column::Pointer, _) => return Ok((&index.rows.pointer, rows + 1, 1)),
            (Column::Local, Locals::Listed(locals, _)) => locals,
            (Column::Local, Locals::Packed(fields)) => {
                self.cached(column, || unpack(&entries.words, fields))?
            }
            (Column::Index, _) => self.cached(column, || self.indices(index))?,
            (Column::Positions, _) => self.cached(column, || positions(entries))?,
            (Column::BlockCoordinates, _) => {
                self.cached(column, || self.block_coordinates(index))?
            }
            _ => self.cached(column, || self.by_row(column, rows))?,
        };
        let length = if column.is_of_chunk() { rows } else { entries.length() };
        Ok((values, length, values.len() / length))
    }

    pub(super) fn lacks(&self, column: Column) -> Error {
        let kind = format!("{:?}", self.kind()).to_lowercase();
        error!(InvalidArgument, "the column {column:?} does not exist in a table that is {kind}")
    }

    fn cached(&self, column: Column, build: impl Fn() -> Result<Vec<i64>>) -> Result<&[i64]> {
        let slot = &self.cache.get_or_init(Box::default).integers[column as usize];
        Ok(slot.get_or_try_init(|| build().map(Box::new))?)
    }

    /// One value of a column that has a row for each of the table's.
    #[inline(always)]
    pub(crate) fn value(&self, column: Column, row: i64, lane: usize) -> i64 {
        match (&self.body, column) {
            (Body::Strided(table), Column::Chunk) => table.chunk_number(row),
            (Body::Index(table), Column::Chunk) => table.chunk_number(row as usize, lane),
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

    fn by_row(&self, column: Column, rows: usize) -> Result<Vec<i64>> {
        let lanes = self.storage_axes().len();
        let mut values = memory::reserve(rows.saturating_mul(lanes))?;
        for row in 0..rows as i64 {
            (0..lanes).for_each(|lane| values.push(self.value(column, row, lane)));
        }
        Ok(values)
    }

    /// Works each index back from its coordinate.
    fn indices(&self, table: &IndexTable) -> Result<Vec<i64>> {
        let (entries, lanes) = (&table.rows.entries, table.lanes());
        let mut values = memory::filled(entries.length().saturating_mul(lanes), 0)?;
        let maps = self.offsets().iter().zip(self.strides()).enumerate();
        for (lane, (&offset, &stride)) in maps.filter(|(_, (_, stride))| **stride != 0) {
            for row in 0..table.row_count() {
                let range = table.entries_of(row);
                let base = i128::from(table.chunk(row, lane).start) - i128::from(offset);
                let places = values[range.start * lanes..range.end * lanes].chunks_exact_mut(lanes);
                entries.read_locals(lane, range.start, places, |place, local| {
                    let scaled = base + i128::from(local);
                    place[lane] =
                        (if stride == 1 { scaled } else { scaled / i128::from(stride) }) as i64;
                });
            }
        }
        // A stride of 0 loses the index, which for an affine map is the request coordinate.
        for diagonal in table.diagonals.iter().filter(|d| self.strides()[d.lane] == 0) {
            let along = Unravel::new(self.request_shape(), diagonal.request_lane);
            for (entry, place) in values.chunks_exact_mut(lanes).enumerate() {
                place[diagonal.lane] = diagonal.origin + along.of(entries.position(entry).into());
            }
        }
        Ok(values)
    }

    fn block_coordinates(&self, table: &IndexTable) -> Result<Vec<i64>> {
        let shape = self.request_shape();
        if shape.len() == 1 {
            return positions(&table.rows.entries);
        }
        let axes: Dims<_> = (0..shape.len()).map(|axis| Unravel::new(shape, axis)).collect();
        write::interleave(&positions(&table.rows.entries)?, &axes, |flat, _, along| along.of(*flat))
    }
}

fn positions(entries: &Entries) -> Result<Vec<i64>> {
    vectorized(
        #[inline(always)]
        || match entries.words.as_slice() {
            [] => write::collect((0..entries.length()).map(|entry| entry as i64)),
            words => write::collect(words.iter().map(|&word| position(word).into())),
        },
    )
}

fn unpack(words: &[u64], fields: &[Field]) -> Result<Vec<i64>> {
    vectorized(
        #[inline(always)]
        || write::interleave(words, fields, |word, _, field| field.unpack(*word)),
    )
}

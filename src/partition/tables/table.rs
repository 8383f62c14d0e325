//! A table: one group of storage axes, resolved.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::header::{Header, Lists};
use super::index::IndexTable;
use super::strided::StridedTable;
use crate::grid::{Axis, AxisChunk, Grid};
use crate::kernel::divide::take_digit;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::once::Once;
use crate::transform::Transform;

/// What a [`Table`] was made from, which decides the [`Column`](crate::Column)s that it has.
///
/// ```
/// use zarrplan::{Grid, Mode, Plan, TableKind, Transform};
///
/// let grid = Grid::regular(&[9, 9, 9], &[3, 3, 3])?;
/// let view = Transform::from_shape(&[9, 9, 9])?.select_text("[0, 8], ::2, [4, 1]", Mode::NUMPY)?;
/// let partition = Plan::new(&view, &grid)?.partition()?;
/// let kinds: Vec<_> = partition.tables().iter().map(|table| table.kind()).collect();
/// assert_eq!(kinds, [TableKind::Strided, TableKind::Joint]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TableKind {
    /// One constant or affine map. A row's cells are evenly spaced.
    Strided,
    /// One array map over one request axis. A row lists its cells.
    Indexed,
    /// Any other group, such as points, a mask of several axes or a diagonal. A row lists its cells.
    Joint,
}

/// The chunks that a request touches on one group of storage axes, a row for each, in ascending
/// order. A column is built when it is first borrowed.
///
/// ```
/// use zarrplan::{Column, Grid, Mode, Plan, Transform, ndarray::array};
///
/// let view = Transform::from_shape(&[30])?.select_text("[25, 4, 21]", Mode::NUMPY)?;
/// let partition = Plan::new(&view, &Grid::regular(&[30], &[10])?)?.partition()?;
/// let table = &partition.tables()[0];
/// assert_eq!(table.column(Column::Chunk)?, array![[0], [2]]);
/// assert_eq!(table.column(Column::Pointer)?, array![[0], [1], [3]]);
/// assert_eq!(table.column(Column::Local)?, array![[4], [5], [1]]);
/// assert_eq!(table.column(Column::Positions)?, array![[1], [0], [2]]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Debug)]
pub struct Table {
    pub(crate) header: Header,
    pub(crate) body: Body,
    pub(crate) cache: OnceBox<ColumnCache>,
}

#[derive(Debug)]
pub(crate) enum Body {
    Strided(StridedTable),
    Index(Arc<IndexTable>),
    Product(Arc<Product>),
}

/// A table of broadcast index arrays, which `product.rs` explains.
#[derive(Debug)]
pub(crate) struct Product {
    /// Each factor's storage axes follow those of the one before, so that rows ascend.
    pub factors: Arc<[Table]>,
    pub source: Source,
    pub listed: Once<Table>,
}

/// What the listed table is made from.
#[derive(Debug)]
pub(crate) enum Source {
    Request(Box<Transform>, Grid),
    Row { of: Arc<Product>, outer: Header, row: i64, axes: Vec<Axis> },
}

impl Product {
    pub fn row_count(&self) -> i64 {
        self.factors.iter().map(Table::row_count).product()
    }

    #[inline(never)]
    fn chunk(&self, row: i64, storage_axis: usize) -> AxisChunk {
        let chunk = |(factor, row): (&Table, i64)| {
            Some(factor.chunk(row, factor.storage_axes().position(|axis| axis == storage_axis)?))
        };
        table_rows(self.factors.iter().rev(), row).find_map(chunk).expect("a factor has the axis")
    }
}

/// The columns that have been borrowed.
#[derive(Debug, Default)]
pub(crate) struct ColumnCache {
    /// There is one for each variant of `Column`.
    pub integers: [Once<LongVec<i64>>; 12],
    pub full: Once<Vec<bool>>,
}

impl Table {
    #[inline(always)]
    pub(crate) fn new(header: Header, body: Body) -> Self {
        Self { header, body, cache: OnceBox::new() }
    }

    /// Strided, indexed or joint.
    pub fn kind(&self) -> TableKind {
        match self.body {
            Body::Strided(_) => TableKind::Strided,
            _ if self.header.group.is_joint() => TableKind::Joint,
            _ => TableKind::Indexed,
        }
    }

    /// The number of rows.
    #[inline]
    pub fn row_count(&self) -> i64 {
        match &self.body {
            Body::Strided(table) => table.row_count(),
            Body::Index(table) => table.row_count() as i64,
            Body::Product(table) => table.row_count(),
        }
    }

    /// The storage axes, ascending: one, unless the table is joint.
    #[inline]
    pub fn storage_axes(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        self.header.group.storage.iter()
    }

    /// The request axes, ascending: none for a constant, and one for any other that is not joint.
    #[inline]
    pub fn request_axes(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        self.header.group.request.iter()
    }

    /// The request's extents on those axes.
    pub fn request_shape(&self) -> &[i64] {
        self.header.lists().request_shape
    }

    /// On each storage axis, a coordinate is `offset + stride * index`. A strided table's index is
    /// the position on its request axis, and any other's is its [`Index`](crate::Column::Index).
    /// After subdividing, an offset that would not fit `i64` has wrapped around.
    pub fn offsets(&self) -> &[i64] {
        self.header.lists().offsets
    }

    /// See [`Table::offsets`].
    pub fn strides(&self) -> &[i64] {
        self.header.lists().strides
    }

    pub(crate) fn lists(&self) -> Lists<'_> {
        self.header.lists()
    }

    /// A row's chunk on the storage axis that is number `lane` of the table's.
    #[inline(always)]
    pub(crate) fn chunk(&self, row: i64, lane: usize) -> AxisChunk {
        match &self.body {
            Body::Strided(table) => table.chunk(row),
            Body::Index(table) => table.chunk(row as usize, lane),
            Body::Product(table) => table.chunk(row, self.lists().storage_axes[lane] as usize),
        }
    }

    /// The number of that chunk, which costs less to find.
    #[inline(always)]
    pub(crate) fn chunk_number(&self, row: i64, lane: usize) -> i64 {
        match &self.body {
            Body::Strided(table) => table.chunk_number(row),
            Body::Index(table) => table.chunk_number(row as usize, lane),
            Body::Product(_) => self.chunk(row, lane).number,
        }
    }

    /// The table's rows, if it is strided.
    #[inline(always)]
    pub(crate) fn as_strided(&self) -> Option<&StridedTable> {
        if let Body::Strided(table) = &self.body { Some(table) } else { None }
    }
}

/// The tables from the last to the first, with each product replaced by its factors.
#[inline(always)]
pub(crate) fn factors(mut tables: &[Table]) -> impl Iterator<Item = &Table> + Clone {
    let mut pending: &[Table] = &[];
    std::iter::from_fn(
        #[inline(always)]
        move || {
            if pending.is_empty() {
                let table = tables.split_off_last()?;
                let Body::Product(product) = &table.body else { return Some(table) };
                pending = &product.factors;
            }
            pending.split_off_last()
        },
    )
}

/// The row of each table that makes up row `number` of their product. They come fastest first.
#[inline(always)]
pub(crate) fn table_rows<'a>(
    tables: impl Iterator<Item = &'a Table> + Clone,
    number: i64,
) -> impl Iterator<Item = (&'a Table, i64)> + Clone {
    let mut rest = number;
    tables.map(
        #[inline(always)]
        move |table| (table, take_digit(&mut rest, table.row_count())),
    )
}

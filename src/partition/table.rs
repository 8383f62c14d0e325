//! A table: one group of storage axes, resolved.

use std::ops::Range;
use std::sync::Arc;

use once_cell::race::OnceBox;

use super::columns::ColumnCache;
use super::header::{Header, Lists};
use super::index::IndexTable;
use super::product::Product;
use super::strided::{Progression, StridedTable};
use crate::grid::AxisChunk;

/// What a [`Table`] was made from, which decides the [`Column`](super::Column)s that it has.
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
    pub(super) header: Header,
    pub(super) body: Body,
    pub(super) cache: OnceBox<ColumnCache>,
}

#[derive(Debug)]
pub(super) enum Body {
    Strided(StridedTable),
    Index(Arc<IndexTable>),
    Product(Arc<Product>),
}

impl Table {
    #[inline(always)]
    pub(super) fn new(header: Header, body: Body) -> Self {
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
    /// the position on its request axis, and any other's is its [`Index`](super::Column::Index).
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

    /// Rows of a strided table that have the same cells of whole chunks as its middle row has.
    pub(crate) fn periodic_rows(&self) -> Range<i64> {
        if let Body::Strided(table) = &self.body { table.periodic_rows() } else { 0..0 }
    }

    /// A row's chunk and its cells there, if the table is strided.
    #[inline(always)]
    pub(crate) fn even_row(&self, row: i64) -> Option<(AxisChunk, Progression)> {
        let Body::Strided(table) = &self.body else { return None };
        let chunk = table.chunk(row);
        Some((chunk, table.cells_in(chunk)))
    }
}

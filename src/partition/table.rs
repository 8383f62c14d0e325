//! A table: one group of storage axes, resolved.

use once_cell::race::OnceBox;
use smallvec::SmallVec;

use super::columns::ColumnCache;
use super::index::IndexTable;
use super::strided::{Progression, StridedTable};
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::transform::{AxisSet, Group, Map};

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
    pub(crate) header: Header,
    pub(crate) body: Body,
    pub(super) cache: OnceBox<ColumnCache>,
}

#[derive(Debug)]
pub(crate) enum Body {
    Strided(StridedTable),
    Index(Box<IndexTable>),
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
            Body::Index(_) if self.header.group.is_joint() => TableKind::Joint,
            Body::Index(_) => TableKind::Indexed,
        }
    }

    /// The number of rows.
    #[inline]
    pub fn row_count(&self) -> i64 {
        match &self.body {
            Body::Strided(table) => table.row_count(),
            Body::Index(table) => table.row_count() as i64,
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
        self.header.lists()[4]
    }

    /// On each storage axis, a coordinate is `offset + stride * index`. A strided table's index is
    /// the position on its request axis, and any other's is its [`Index`](super::Column::Index).
    pub fn offsets(&self) -> &[i64] {
        self.header.lists()[1]
    }

    /// See [`Table::offsets`].
    pub fn strides(&self) -> &[i64] {
        self.header.lists()[2]
    }

    /// A row's chunk on the storage axis that is number `lane` of the table's.
    #[inline(always)]
    pub(crate) fn chunk(&self, row: i64, lane: usize) -> AxisChunk {
        match &self.body {
            Body::Strided(table) => table.chunk(row),
            Body::Index(table) => table.chunk(row as usize, lane),
        }
    }
}

/// A table's axes and maps.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub group: Group,
    /// The [`Header::lists`] end to end, so that a table of one axis needs no allocation.
    values: SmallVec<[i64; 5]>,
}

impl Header {
    #[inline(always)]
    pub(super) fn strided(storage: usize, request: Option<usize>, cells: Progression) -> Self {
        let group =
            Group { storage: AxisSet::only(storage), request: request.into_iter().collect() };
        let axis = request.unwrap_or(0) as i64;
        let values = [storage as i64, cells.first_cell, cells.stride, axis, cells.count];
        Self { group, values: SmallVec::from_buf_and_len(values, 3 + 2 * request.iter().len()) }
    }

    pub(super) fn index(group: Group, maps: &[&Map], request_shape: &[i64]) -> Self {
        let mut values = SmallVec::with_capacity(3 * maps.len() + 2 * group.request.count());
        values.extend(group.storage.iter().map(|axis| axis as i64));
        values.extend(maps.iter().map(|map| map.offset_and_stride().0));
        values.extend(maps.iter().map(|map| map.offset_and_stride().1));
        values.extend(group.request.iter().map(|axis| axis as i64));
        values.extend(group.request.iter().map(|axis| request_shape[axis]));
        Self { group, values }
    }

    /// The storage axes, offsets, strides, request axes and request shape, as C takes them.
    pub fn lists(&self) -> [&[i64]; 5] {
        let (k, m) = (self.group.storage.count(), self.group.request.count());
        let mut rest = self.values.as_slice();
        [k, k, k, m, m].map(|length| rest.split_off(..length).unwrap_or_default())
    }

    /// The same maps, to coordinates that count from `start`, which has every storage axis.
    pub(super) fn counted_from(&self, start: &[i64]) -> Result<Self> {
        let mut header = self.clone();
        let offsets = &mut header.values[self.group.storage.count()..];
        for (offset, axis) in offsets.iter_mut().zip(self.group.storage.iter()) {
            *offset =
                crate::check::fits("the offset", i128::from(*offset) - i128::from(start[axis]))
                    .map_err(|error| error.on_axis(axis))?;
        }
        Ok(header)
    }
}

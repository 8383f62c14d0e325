//! Tables of index arrays that were broadcast, as `numpy.broadcast_arrays` gives them.
//!
//! Such arrays tie their axes together in name only. The table is seen as one, but its rows and cells
//! are the product of those of its *factors*, the tables of the arrays before broadcasting. Only its
//! columns of entries and its projections need the cells listed.

use std::sync::Arc;

use super::header::Header;
use super::row::parts_of;
use super::table::Body;
use super::{Table, resolve, subdivide};
use crate::check;
use crate::error::Result;
use crate::grid::{Axis, AxisChunk, Grid};
use crate::kernel::memory::once::Once;
use crate::kernel::{Dims, sort_axes};
use crate::transform::{Group, Map, Transform};

#[derive(Debug)]
pub(super) struct Product {
    /// Each has storage axes that follow those of the one before, so that rows ascend.
    pub factors: Arc<[Table]>,
    source: Source,
    listed: Once<Table>,
}

/// What the listed table is made from.
#[derive(Debug)]
enum Source {
    Request(Box<Transform>, Grid),
    Row { of: Arc<Product>, outer: Header, row: i64, axes: Vec<Axis> },
}

impl Product {
    /// `None` unless an array of the group was broadcast. Its coordinates lie on the grid.
    pub fn new(transform: &Transform, grid: &Grid, group: Group) -> Result<Option<Self>> {
        let is_broadcast = |map: &Map| matches!(map, Map::Array { array, .. } if array.compact().shape() != array.shape());
        if !group.storage.iter().any(|axis| is_broadcast(&transform.maps()[axis])) {
            return Ok(None);
        }
        check::entries(&group.request.keep(transform.domain().shape()))?;
        let compact = |map: &Map| match *map {
            Map::Array { ref array, offset, stride } => {
                Map::Array { array: array.compact().clone(), offset, stride }
            }
            _ => map.clone(),
        };
        let maps = transform.maps().iter().map(compact).collect();
        let compact = Transform::new(transform.domain().clone(), maps)?;
        let mut groups: Dims<Group> = compact.groups();
        groups.retain(|factor| group.storage.contains(factor.storage.first()));
        sort_axes(&mut groups, |factor| factor.storage.first());
        if !groups.iter().flat_map(|factor| factor.storage.iter()).is_sorted() {
            return Ok(None);
        }
        let factors = resolve::tables(&compact, grid, &groups)?;
        let source = Source::Request(Box::new(transform.clone()), grid.clone());
        Ok(Some(Self { factors, source, listed: Once::default() }))
    }

    /// Row `row` of `of`, which is the body of `table`, from its subdivided factors.
    pub fn subdivided(
        of: &Arc<Self>,
        table: &Table,
        row: i64,
        axes: &[Axis],
        factors: Arc<[Table]>,
    ) -> Self {
        let source =
            Source::Row { of: of.clone(), outer: table.header.clone(), row, axes: axes.to_vec() };
        Self { factors, source, listed: Once::default() }
    }

    pub fn row_count(&self) -> i64 {
        self.factors.iter().map(Table::row_count).product()
    }

    #[inline(never)]
    pub fn chunk(&self, row: i64, storage_axis: usize) -> AxisChunk {
        let mut found = None;
        for part in parts_of(&self.factors, row) {
            part.for_each_chunk(|axis, chunk| {
                found = found.or((axis == storage_axis).then_some(chunk))
            });
        }
        found.expect("a factor has the axis")
    }

    /// The same table, with its cells listed.
    pub fn listed(&self, header: &Header) -> Result<&Table> {
        let cells = check::entries(header.lists().request_shape)?;
        self.listed.get_or_build(cells, || {
            let body = match &self.source {
                Source::Request(transform, grid) => {
                    resolve::index_table(transform, grid, header.group)?
                }
                Source::Row { of, outer, row, axes } => {
                    let Body::Index(table) = &of.listed(outer)?.body else {
                        unreachable!("it is listed")
                    };
                    let axes = header.group.storage.iter().map(|axis| axes[axis].clone()).collect();
                    subdivide::regroup(table, *row as usize, axes)?
                }
            };
            Ok(Table::new(header.clone(), Body::Index(body)))
        })
    }
}

impl Table {
    /// The table itself, unless it is a product.
    #[inline]
    pub(super) fn unfactored(&self) -> Result<&Self> {
        if let Body::Product(product) = &self.body {
            product.listed(&self.header)
        } else {
            Ok(self)
        }
    }
}

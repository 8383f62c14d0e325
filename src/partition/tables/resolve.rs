//! The resolver: from a transform and a grid to a table for each group of axes.

use std::sync::Arc;

use smallvec::SmallVec;

use super::cut::Progression;
use super::form::index_table;
use super::header::Header;
use super::strided::StridedTable;
use super::table::{Body, Product, Source, Table};
use crate::check;
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::memory::once::Once;
use crate::kernel::{Dims, sort_axes};
use crate::transform::{Group, Map, Transform};

/// The table of each group of a request that has cells, all on the grid.
pub(crate) fn tables(transform: &Transform, grid: &Grid, groups: &[Group]) -> Result<Arc<[Table]>> {
    // What can fail comes first, so that the tables can be built straight into their one allocation.
    let mut bodies = SmallVec::<[Body; 2]>::new();
    for &group in groups.iter().rev().filter(|&&group| !is_strided(transform, group)) {
        bodies.push(match product_of(transform, grid, group)? {
            Some(product) => Body::Product(Arc::new(product)),
            None => Body::Index(index_table(transform, grid, group)?),
        });
    }
    let domain = transform.domain();
    let table = |&group: &Group| {
        if !is_strided(transform, group) {
            let body = bodies.pop().expect("one was made for each such group");
            return Table::new(Header::index(group, transform), body);
        }
        let (storage, axis) = (group.storage.first(), group.request.iter().next());
        let (offset, stride) = transform.maps()[storage].offset_and_stride();
        let (origin, count) = axis.map_or((0, 1), |a| (domain.origin()[a], domain.shape()[a]));
        let first_cell = offset.wrapping_add(stride.wrapping_mul(origin));
        strided_table(
            grid,
            storage,
            axis,
            Progression { first_cell, stride, first_position: 0, count },
        )
    };
    finish(groups.iter().map(table).collect(), grid)
}

fn is_strided(transform: &Transform, group: Group) -> bool {
    !group.is_joint() && !matches!(transform.maps()[group.storage.first()], Map::Array { .. })
}

#[inline(always)]
pub(crate) fn strided_table(
    grid: &Grid,
    storage: usize,
    request: Option<usize>,
    cells: Progression,
) -> Table {
    let header = Header::strided(storage, request, cells);
    Table::new(header, Body::Strided(StridedTable::new(&grid.axes()[storage], cells)))
}

/// Does the part of building strided tables that can fail. It is done last, in place, so that the
/// tables can be built straight into their one allocation.
#[inline(always)]
pub(crate) fn finish(mut tables: Arc<[Table]>, grid: &Grid) -> Result<Arc<[Table]>> {
    if !grid.is_regular() {
        for table in Arc::get_mut(&mut tables).into_iter().flatten() {
            if let Body::Strided(strided) = &mut table.body {
                strided.list_later_cuts()?;
            }
        }
    }
    Ok(tables)
}

/// The group's product, or `None` unless an array of the group was broadcast. Its coordinates lie on the grid.
fn product_of(transform: &Transform, grid: &Grid, group: Group) -> Result<Option<Product>> {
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
    let factors = tables(&compact, grid, &groups)?;
    let source = Source::Request(Box::new(transform.clone()), grid.clone());
    Ok(Some(Product { factors, source, listed: Once::default() }))
}

//! The resolver: from a transform and a grid to tables.

use std::sync::Arc;

use super::grouping::{self, Points};
use super::index::{Diagonal, IndexTable};
use super::strided::{Progression, StridedTable};
use super::table::{Body, Header, Table};
use super::{Partition, mask};
use crate::check;
use crate::error::Result;
use crate::grid::{Axis, Grid};
use crate::kernel::Dims;
use crate::select::{check_hyperslab_axis, check_hyperslab_ranks};
use crate::transform::{AxisSet, Domain, Group, Map, MapReader, Mask, Transform};

pub(super) fn partition(transform: &Transform, grid: &Grid) -> Result<Partition> {
    let domain = transform.domain();
    if domain.is_empty() {
        return Ok(Partition::new(Arc::default(), domain.clone(), grid.rank()));
    }
    let mut bounds = Dims::new();
    for (a, (map, axis)) in transform.maps().iter().zip(grid.axes()).enumerate() {
        bounds.push(map.bounds_within(domain, axis.coordinates()).map_err(|e| e.on_axis(a))?);
    }
    let groups = transform.groups();
    let mut tables = Vec::with_capacity(groups.len());
    for group in groups {
        let first = group.storage.first();
        tables.push(match transform.maps()[first] {
            Map::Constant(first_cell) => {
                let cells = Progression { first_cell, stride: 0, first_position: 0, count: 1 };
                strided_table(grid, first, None, cells)
            }
            Map::Affine { axis, offset, stride } if !group.is_joint() => {
                let first_cell = offset.wrapping_add(stride.wrapping_mul(domain.origin()[axis]));
                let count = domain.shape()[axis];
                let cells = Progression { first_cell, stride, first_position: 0, count };
                strided_table(grid, first, Some(axis), cells)
            }
            _ => index_table(transform, grid, group, &bounds)?,
        });
    }
    Ok(Partition::new(finish(tables.into(), grid)?, domain.clone(), grid.rank()))
}

impl Partition {
    /// The commonest request in one call: [`Transform::slice`] of the whole grid, partitioned.
    /// It skips the transform, and allocates once at the usual ranks.
    #[inline(always)]
    pub fn from_slice(
        grid: &Grid,
        start: &[i64],
        count: &[i64],
        step: Option<&[i64]>,
    ) -> Result<Self> {
        check_hyperslab_ranks(grid.rank(), start, count, step)?;
        let stride = |axis: usize| step.map_or(1, |step| step[axis]);
        for (a, axis) in grid.axes().iter().enumerate() {
            check_hyperslab_axis(a, start[a], count[a], stride(a), axis.coordinates())?;
        }
        let domain = Domain::from_checked_shape(count);
        let table = |a: usize| {
            let (first_cell, stride, count) = (start[a], stride(a), count[a]);
            let cells = Progression { first_cell, stride, first_position: 0, count };
            strided_table(grid, a, Some(a), cells)
        };
        let table_count = if count.contains(&0) { 0 } else { grid.rank() };
        let tables = finish((0..table_count).map(table).collect(), grid)?;
        Ok(Self::new(tables, domain, grid.rank()))
    }
}

#[inline(always)]
fn strided_table(grid: &Grid, storage: usize, request: Option<usize>, cells: Progression) -> Table {
    let header = Header::strided(storage, request, cells);
    Table::new(header, Body::Strided(StridedTable::new(&grid.axes()[storage], cells)))
}

/// Does the part of building strided tables that can fail. It is done last, in place, so that the
/// tables can be built straight into their one allocation.
#[inline(always)]
fn finish(mut tables: Arc<[Table]>, grid: &Grid) -> Result<Arc<[Table]>> {
    if !grid.is_regular() {
        for table in Arc::get_mut(&mut tables).into_iter().flatten() {
            if let Body::Strided(strided) = &mut table.body {
                strided.find_stretches()?;
            }
        }
    }
    Ok(tables)
}

fn index_table(
    transform: &Transform,
    grid: &Grid,
    group: Group,
    bounds: &[(i64, i64)],
) -> Result<Table> {
    let domain = transform.domain();
    let shape = group.request.keep(domain.shape());
    let length = check::entries(&shape)?;
    let maps: Dims<&Map> = group.storage.iter().map(|a| &transform.maps()[a]).collect();
    let axes: Vec<Axis> = group.storage.iter().map(|a| grid.axes()[a].clone()).collect();

    let from_mask = match whole_mask(&maps) {
        Some((mask, corner)) => mask::group(mask, &corner, &axes)?,
        None => None,
    };
    let rows = from_mask.map(Ok).unwrap_or_else(|| {
        let mut lanes = Vec::with_capacity(axes.len());
        for ((map, axis), a) in maps.iter().zip(&axes).zip(group.storage.iter()) {
            let distances = (bounds[a].0 - axis.origin(), bounds[a].1 - axis.origin());
            lanes.push((map.reader(domain, &shape, axis.origin()), distances));
        }
        grouping::group(&MapPoints { lanes, length }, &axes)
    })?;
    let diagonals = diagonals(&maps, group.request, domain);
    let header = Header::index(group, &maps, domain.shape());
    Ok(Table::new(header, Body::Index(Box::new(IndexTable::new(axes, rows, diagonals)))))
}

/// The mask, and the coordinates of its first cell, if the maps are just its axes in order.
fn whole_mask<'a>(maps: &[&'a Map]) -> Option<(&'a Mask, Dims<i64>)> {
    let Map::Array { array, .. } = maps[0] else { return None };
    let (mask, _) = array.mask().filter(|(mask, _)| mask.shape.len() == maps.len())?;
    let shape = array.shape();
    let corner = maps.iter().enumerate().map(|(lane, map)| match map {
        Map::Array { array, offset, stride: 1 } if array.shape() == shape => {
            let (other, axis) = array.mask()?;
            (Arc::ptr_eq(mask, other) && axis == lane).then_some(*offset)
        }
        _ => None,
    });
    Some((mask, corner.collect::<Option<_>>()?))
}

fn diagonals(maps: &[&Map], request: AxisSet, domain: &Domain) -> Vec<Diagonal> {
    let diagonal = |(lane, map): (usize, &&Map)| {
        let Map::Affine { axis, .. } = **map else { return None };
        let request_lane = request.iter().position(|other| other == axis)?;
        Some(Diagonal { lane, request_lane, origin: domain.origin()[axis] })
    };
    maps.iter().enumerate().filter_map(diagonal).collect()
}

/// The storage cells of a group, in the C order of its request axes.
struct MapPoints<'a> {
    lanes: Vec<(MapReader<'a>, (i64, i64))>,
    length: usize,
}

impl Points for MapPoints<'_> {
    fn length(&self) -> usize {
        self.length
    }

    fn bounds(&self, lane: usize) -> (i64, i64) {
        self.lanes[lane].1
    }

    fn read(&self, lane: usize, start: usize, out: &mut [i64]) {
        self.lanes[lane].0.read(start, out);
    }

    fn narrow(&self, lane: usize) -> Option<(&[u32], i64)> {
        self.lanes[lane].0.narrow()
    }

    fn gather(&self, lane: usize, points: &mut [i64]) {
        self.lanes[lane].0.gather(points);
    }
}

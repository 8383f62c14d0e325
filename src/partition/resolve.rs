//! The resolver: from a transform and a grid to tables.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Partition;
use super::grouping::{self, Points};
use super::header::Header;
use super::index::{Axes, FlatLane, Form, Grouped, IndexTable};
use super::mask::MaskRows;
use super::product::Product;
use super::sorted::SortedList;
use super::spans::{Piece, Spans};
use super::strided::{Progression, StridedTable};
use super::table::{Body, Table};
use crate::check;
use crate::error::Result;
use crate::grid::{Axis, Grid};
use crate::kernel::Dims;
use crate::select::{check_hyperslab_axis, check_hyperslab_ranks};
use crate::transform::{AxisSet, Distances, Domain, Group, Map, MapReader, Transform};

impl Partition {
    /// Resolves a request against a grid of the same storage rank.
    ///
    /// A coordinate outside the grid is `OutOfBounds`. A table of more than 2^32 - 1 entries is
    /// `Limit`; for ranges and diagonals, their pieces in each chunk are counted and not their cells.
    /// A diagonal over square chunks has no limit.
    pub fn new(transform: &Transform, grid: &Grid) -> Result<Self> {
        check::same_rank("the transform's storage", transform.storage_rank(), grid.rank())?;
        let domain = transform.domain();
        if domain.is_empty() {
            return Ok(Self::from_tables(Arc::default(), domain.clone(), grid.rank()));
        }
        for axis in 0..grid.rank() {
            bounds(transform, grid, axis)?;
        }
        let tables = tables(transform, grid, &transform.groups())?;
        Ok(Self::from_tables(tables, domain.clone(), grid.rank()))
    }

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
        Ok(Self::with_repeats(tables, domain, grid.rank(), AxisSet::default()))
    }
}

/// The least and the greatest coordinate on a storage axis, if they lie on the grid.
fn bounds(transform: &Transform, grid: &Grid, axis: usize) -> Result<(i64, i64)> {
    let valid = grid.axes()[axis].coordinates();
    transform.maps()[axis].bounds_within(transform.domain(), valid).map_err(|e| e.on_axis(axis))
}

/// The table of each group of a request that has cells, all on the grid.
pub(super) fn tables(transform: &Transform, grid: &Grid, groups: &[Group]) -> Result<Arc<[Table]>> {
    // What can fail comes first, so that the tables can be built straight into their one allocation.
    let mut bodies = SmallVec::<[Body; 2]>::new();
    for &group in groups.iter().rev().filter(|&&group| !is_strided(transform, group)) {
        bodies.push(match Product::new(transform, grid, group)? {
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

pub(super) fn index_table(
    transform: &Transform,
    grid: &Grid,
    group: Group,
) -> Result<Arc<IndexTable>> {
    let domain = transform.domain();
    let maps: Dims<&Map> = group.storage.iter().map(|a| &transform.maps()[a]).collect();
    let axes: Axes = group.storage.iter().map(|a| grid.axes()[a].clone()).collect();
    let grouped = if let Some(spans) = group_spans(&maps, &axes, domain, group.request)? {
        spans.into_form(Form::Spans)
    } else if let Some(mask) = MaskRows::group(&maps, &axes)? {
        mask.into_form(Form::Mask)
    } else {
        let shape = group.request.keep(domain.shape());
        let mut points = MapPoints { length: check::entries(&shape)?, lanes: SmallVec::new() };
        for ((map, axis), a) in maps.iter().zip(&axes).zip(group.storage.iter()) {
            let (lowest, highest) = bounds(transform, grid, a)?;
            let distances = (lowest - axis.origin(), highest - axis.origin());
            points.lanes.push((map.reader(domain, &shape, axis.origin()), distances));
        }
        let sorted = match (&maps[..], &axes[..]) {
            ([map], [axis]) => SortedList::group(map, axis, points.bounds(0).1)?,
            _ => None,
        };
        sorted.map_or_else(|| grouping::group(&points, &axes), Ok)?.into_form(Form::Listed)
    };
    Ok(Arc::new(IndexTable::new(axes, grouped, flat_lanes(&maps, group.request, domain))))
}

/// `None` unless the maps move along one request axis, and are all affine but for one of ranges.
fn group_spans(
    maps: &[&Map],
    axes: &[Axis],
    domain: &Domain,
    request: AxisSet,
) -> Result<Option<Grouped<Spans>>> {
    let mut arrays = maps.iter().filter(|map| matches!(map, Map::Array { .. }));
    let ranges = match (arrays.next().map(|map| map.ranges()), arrays.next()) {
        (None, _) => None,
        (Some(Some(ranges)), None) => Some(ranges),
        _ => return Ok(None),
    };
    if request.count() != 1 || maps.iter().any(|map| map.offset_and_stride().1 == 0) {
        return Ok(None);
    }
    let (origin, extent) = (domain.origin()[request.first()], domain.shape()[request.first()]);
    // A step that overflows is never taken, since every cell is on the grid.
    let step = |map: &&Map| {
        let inputs = map.ranges().map_or(1, |ranges| ranges.step());
        map.offset_and_stride().1.checked_mul(inputs).unwrap_or(1)
    };
    let range = |number: usize, cell: &mut [i64]| {
        let (first, piece) = ranges.map_or((0, Piece { position: 0, count: extent }), |ranges| {
            let range = ranges.get(number);
            (range.first, Piece { position: ranges.position(number), count: range.count })
        });
        for ((distance, map), axis) in cell.iter_mut().zip(maps).zip(axes) {
            let input = if let Map::Array { .. } = map { first } else { origin + piece.position };
            let (offset, stride) = map.offset_and_stride();
            *distance = offset.wrapping_add(stride.wrapping_mul(input)) - axis.origin();
        }
        piece
    };
    let count = ranges.map_or(1, |ranges| ranges.count());
    Spans::group(count, range, maps.iter().map(step).collect(), axes).map(Some)
}

fn flat_lanes(maps: &[&Map], request: AxisSet, domain: &Domain) -> Vec<FlatLane> {
    let flat = |(lane, map): (usize, &&Map)| {
        let Map::Affine { axis, stride: 0, .. } = **map else { return None };
        let request_axis = request.iter().position(|other| other == axis)?;
        Some(FlatLane { lane, request_axis, origin: domain.origin()[axis] })
    };
    maps.iter().enumerate().filter_map(flat).collect()
}

/// The storage cells of a group, in the C order of its request axes.
struct MapPoints<'a> {
    /// With the bounds of each.
    lanes: SmallVec<[(MapReader<'a>, (i64, i64)); 3]>,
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

    fn in_place(&self, lane: usize) -> Option<(Distances<'_>, i64)> {
        self.lanes[lane].0.distances()
    }

    fn gather(&self, lane: usize, points: &mut [i64]) {
        self.lanes[lane].0.gather(points);
    }
}

//! Building an indexed or joint table, in the form that suits its maps: spans, a mask or a list.

use std::sync::Arc;

use smallvec::SmallVec;

use super::cells::{Grouped, Piece};
use super::grouping::{self, Points};
use super::index::{Axes, FlatLane, Form, IndexTable};
use super::mask::MaskRows;
use super::sorted::SortedList;
use super::spans::Spans;
use crate::check;
use crate::error::Result;
use crate::grid::{Axis, Grid};
use crate::kernel::Dims;
use crate::transform::{AxisSet, Distances, Domain, Group, Map, MapReader, Transform};

/// The least and the greatest coordinate on a storage axis, if they lie on the grid.
pub(crate) fn bounds(transform: &Transform, grid: &Grid, axis: usize) -> Result<(i64, i64)> {
    let valid = grid.axes()[axis].coordinates();
    transform.maps()[axis].bounds_within(transform.domain(), valid).map_err(|e| e.on_axis(axis))
}

pub(crate) fn index_table(
    transform: &Transform,
    grid: &Grid,
    group: Group,
) -> Result<Arc<IndexTable>> {
    let domain = transform.domain();
    let maps: Dims<&Map> = group.storage.iter().map(|a| &transform.maps()[a]).collect();
    let axes: Axes = group.storage.iter().map(|a| grid.axes()[a].clone()).collect();
    let grouped = if let Some(spans) = group_spans(&maps, &axes, domain, group.request)? {
        spans.map(Form::Spans)
    } else if let Some(mask) = MaskRows::group(&maps, &axes)? {
        mask.map(Form::Mask)
    } else {
        let shape = group.request.keep(domain.shape());
        let mut points = MapPoints { length: check::entries(&shape)?, lanes: SmallVec::new() };
        for ((map, axis), a) in maps.iter().zip(&axes).zip(group.storage.iter()) {
            let (lowest, highest) = bounds(transform, grid, a)?;
            let distances = (lowest - axis.origin(), highest - axis.origin());
            points.lanes.push((map.reader(domain, &shape, axis.origin()), distances));
        }
        let sorted = match (&maps[..], &axes[..]) {
            ([map], [axis]) => SortedList::new(map, axis, points.bounds(0).1),
            _ => None,
        };
        match sorted {
            Some(list) => grouping::group_sorted(list, &axes[0])?.map(Form::Listed),
            None => grouping::group(&points, &axes)?.map(Form::Listed),
        }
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
    /// Each lane's reader, with its lowest and its highest value.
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

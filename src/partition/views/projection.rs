//! A row as a pair of transforms, as TensorStore and zarr-indexing give it.

use std::ops::ControlFlow;

use super::row::{Factor, TableRow};
use crate::check::MAX_RANK;
use crate::error::Result;
use crate::grid::ChunkSpec;
use crate::kernel::Dims;
use crate::partition::Partition;
use crate::partition::tables::cells::{Span, unit};
use crate::partition::tables::coverage::Coverage;
use crate::partition::tables::index::{Form, IndexTable};
use crate::partition::tables::table::table_rows;
use crate::transform::{Domain, Map, Ranges, Restriction, Transform, ValueRange};

/// One row of a partition, as two transforms over one domain of cells.
///
/// That domain is the one that [`Transform::intersect`] gives for the chunk: its origin is zero,
/// and it has the request's axes, except that those of a joint table become one.
///
/// ```
/// use zarrplan::{Grid, Partition};
///
/// let partition = Partition::from_slice(&Grid::regular(&[20], &[10])?, &[5], &[4], Some(&[3]))?;
/// let projection = partition.projection(1)?;
/// assert_eq!(projection.chunk.start(), [10]);
/// assert_eq!(projection.local.to_string(), "{[0, 2)} -> (1 + 3 * x0)");
/// assert_eq!(projection.request.to_string(), "{[0, 2)} -> (2 + 1 * x0)");
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Projection {
    /// The chunk and its box in storage.
    pub chunk: ChunkSpec,
    /// How much of the chunk is selected.
    pub coverage: Coverage,
    /// From the row's cells to coordinates in the chunk.
    pub local: Transform,
    /// From the row's cells to request coordinates.
    pub request: Transform,
}

impl Partition {
    /// The projection of a row, or `OutOfBounds`.
    #[inline(always)]
    pub fn projection(&self, row: i64) -> Result<Projection> {
        let row = self.row(row)?;
        let groups = self.tables.iter().map(|table| table.header.group.request);
        let mut cells = Restriction::new(self.domain.shape(), groups);
        let mut chunk = ChunkSpec::new(self.storage_rank);
        let mut maps: Dims<_> = (0..self.storage_rank).map(|_| Map::Constant(0)).collect();
        let mut coverage = Coverage::Full;
        for (table, row) in table_rows(self.tables.iter().rev(), row.number) {
            let (part, group) = (TableRow { table: table.unfactored()?, row }, table.header.group);
            match part.factor() {
                Factor::Strided(table) => {
                    let (storage, place) = (group.storage.first(), table.chunk(row));
                    let own = table.cells_in(place);
                    chunk.set(storage, place);
                    coverage = coverage.and(Coverage::of_strided(own, place));
                    let (offset, stride) = (own.first_cell, own.stride);
                    maps[storage] =
                        group.request.iter().next().map_or(Map::Constant(offset), |axis| {
                            cells.keep_range(axis, own.first_position, own.count);
                            Map::Affine { axis: cells.cell_axis(axis), offset, stride }
                        });
                }
                Factor::Index(table) => {
                    part.for_each_chunk(|axis, place| chunk.set(axis, place));
                    coverage = coverage.and(part.coverage()?);
                    match &table.form {
                        Form::Spans(spans) => project_spans(
                            part,
                            spans.span_count(row as usize),
                            &mut cells,
                            &mut maps,
                        )?,
                        _ => project_entries(part, table, &mut cells, &mut maps)?,
                    }
                }
            }
        }
        if row.repeats().next().is_some() {
            coverage = coverage.and(Coverage::Repeated);
        }
        let request = cells.finish(self.domain.origin());
        let local =
            Transform::from_normal_maps(Domain::from_checked_shape(request.domain().shape()), maps);
        Ok(Projection { chunk, coverage, local, request })
    }

    /// The projection of each row in turn. One fails only for want of memory.
    pub fn projections(&self) -> impl Iterator<Item = Result<Projection>> {
        (0..self.addressable_rows()).map(|row| self.projection(row))
    }
}

fn project_spans(
    part: TableRow,
    count: usize,
    cells: &mut Restriction,
    maps: &mut [Map],
) -> Result<()> {
    let ranges = |strides: &[i64], first: fn(&Span) -> (i64, i64)| {
        let mut ranges: Option<Result<Ranges>> = None;
        let _ = part.for_each_span(strides, 0, |span| {
            let (first, step) = first(&span);
            let all = ranges.take().unwrap_or_else(|| Ranges::with_capacity(step, count as i64));
            let range = ValueRange { first, count: span.count };
            ranges = Some(all.and_then(|mut all| all.push(range).map(|()| all)));
            ControlFlow::Continue(())
        });
        ranges.expect("a row has cells")
    };
    let axes = part.axes();
    let positions = ranges(&[0; MAX_RANK], |span| (span.position, 1))?;
    let mut shape: Dims<i64> = cells.list_shape(axes.request, 1);
    shape[cells.cell_axis(axes.request.first())] = positions.cells();
    cells.keep_ranges(axes.request.first(), positions);
    for axis in axes.storage.iter() {
        let locals = ranges(&unit(axis), |span| (span.offset, span.step))?;
        maps[axis] = Map::of_ranges(shape.clone(), locals);
    }
    Ok(())
}

fn project_entries(
    part: TableRow,
    table: &IndexTable,
    cells: &mut Restriction,
    maps: &mut [Map],
) -> Result<()> {
    let (row, axes) = (part.row as usize, part.axes());
    let entries = table.entries_of(row)?;
    let (entries, range) = entries.get();
    cells.keep_list(axes.request, range.len(), |i| entries.position(range.start + i) as u32)?;
    let shape = cells.list_shape(axes.request, range.len());
    for (lane, axis) in axes.storage.iter().enumerate() {
        maps[axis] = Map::listed(&shape, table.chunk(row, lane).data_size, |start, out| {
            let store = |out: &mut i64, local| *out = local;
            entries.read_locals(lane, range.start + start, out.iter_mut(), store);
        })?;
    }
    Ok(())
}

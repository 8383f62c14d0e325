//! A row as a pair of transforms, as TensorStore and zarr-indexing give it.

use super::{Body, Coverage, Partition};
use crate::error::Result;
use crate::grid::ChunkSpec;
use crate::transform::{Domain, Map, Restriction, Transform};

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
    #[inline]
    pub fn projection(&self, row: i64) -> Result<Projection> {
        let groups = self.tables.iter().map(|table| table.header.group.request);
        let mut cells = Restriction::new(self.domain.shape(), groups);
        let mut chunk = ChunkSpec::new(self.storage_rank);
        let mut maps: Vec<_> = (0..self.storage_rank).map(|_| Map::Constant(0)).collect();
        let mut coverage = self.unread_coverage();
        for (table, row) in self.table_rows(row)? {
            let group = table.header.group;
            match &table.body {
                Body::Strided(strided) => {
                    let (storage, place) = (group.storage.first(), strided.chunk(row));
                    chunk.set(storage, place);
                    let part = strided.cells_in(place);
                    coverage = coverage.and(Coverage::of_strided(part, place));
                    let (offset, stride) = (part.first_cell, part.stride);
                    maps[storage] =
                        table.request_axes().next().map_or(Map::Constant(offset), |axis| {
                            cells.keep_range(axis, part.first_position, part.count);
                            Map::Affine { axis: cells.cell_axis(axis), offset, stride }
                        });
                }
                Body::Index(index) => {
                    let (entries, range) = (&index.rows.entries, index.entries_of(row as usize));
                    coverage = coverage.and(table.coverage()?.of(row));
                    let position = |i: usize| entries.position(range.start + i);
                    cells.keep_list(group.request, range.len(), position)?;
                    let shape = cells.list_shape(group.request, range.len());
                    for (lane, storage) in table.storage_axes().enumerate() {
                        let place = index.chunk(row as usize, lane);
                        chunk.set(storage, place);
                        maps[storage] = Map::listed(&shape, place.data_size, |start, out| {
                            let store = |out: &mut i64, local| *out = local;
                            entries.read_locals(lane, range.start + start, out.iter_mut(), store);
                        })?;
                    }
                }
            }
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

//! Rows of a mask that stays a bitmap.
//!
//! Each axis of the mask runs along one storage axis, at any stride. So a chunk holds a box of the
//! mask, and the rows are the chunks whose box has a true cell.

use std::ops::Range;
use std::sync::Arc;

use super::cells::Grouped;
use super::cut::Progression;
use super::mask_box::{MOST_AXES, MaskAxis, MaskBox};
use super::strided::StridedTable;
use crate::error::Result;
use crate::grid::{Axis, AxisChunk};
use crate::kernel::divide::SMALL;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write;
use crate::kernel::{Dims, zeros};
use crate::transform::{Map, Mask};

#[derive(Debug)]
pub(crate) struct MaskRows {
    mask: Arc<Mask>,
    /// For each axis of the mask, its lane, and its cells there with their places in the mask.
    mask_axes: Vec<(usize, StridedTable)>,
    cell_count: i64,
}

impl MaskRows {
    /// Groups a mask by chunk. It is `None` unless the maps are the axes of one mask that lies on the
    /// grid, and also where listing the true cells is the better way.
    pub fn group(maps: &[&Map], axes: &[Axis]) -> Result<Option<Grouped<Self>>> {
        let Some((mask, mask_axes)) = mask_axes_of(maps, axes) else { return Ok(None) };
        Self::of_box(
            &MaskBox::new(mask, mask_axes.iter().copied()),
            mask.bitmap.count() as i64,
            axes,
        )
    }

    /// Groups a box with `cell_count` true cells, in the coordinates of `axes`. It is `None` where the
    /// chunks are too small for so sparse a mask.
    pub fn of_box(all: &MaskBox, cell_count: i64, axes: &[Axis]) -> Result<Option<Grouped<Self>>> {
        let mut mask_axes = Vec::with_capacity(axes.len());
        let mut rows = Dims::<Range<i64>>::from_elem(0..0, axes.len());
        let mut largest_box = 1;
        for &MaskAxis { lane, cells } in all.mask_axes() {
            let mut table = StridedTable::new(&axes[lane], cells);
            table.list_later_cuts()?;
            rows[lane] = 0..table.row_count();
            largest_box *= cells.count.min(axes[lane].edge_range().1);
            mask_axes.push((lane, table));
        }
        let chunk_count: i64 = rows.iter().map(|rows| rows.end).product();
        // Lines run on over the last axes while these are whole.
        let is_whole = |axis: &usize| mask_axes[*axis].1.row_count() == 1 && all.is_whole_on(*axis);
        let cut = (1..mask_axes.len()).rfind(|axis| !is_whole(axis)).unwrap_or(0);
        let outer: i64 = all.mask_axes()[..cut].iter().map(|along| along.cells.count).product();
        let line_count = outer * mask_axes[cut].1.row_count();
        // A listed cell costs about four lines, and starting a chunk about sixteen.
        if line_count + 16 * chunk_count > 4 * cell_count || largest_box >= SMALL {
            return Ok(None);
        }

        let this = Self { mask: all.mask().clone(), mask_axes, cell_count };
        let mut chunks = LongVec::with_capacity(chunk_count as usize * axes.len())?;
        let (mut row, mut numbers) = (zeros(axes.len()), zeros(axes.len()));
        loop {
            for (lane, table) in &this.mask_axes {
                numbers[*lane] = table.chunk_number(row[*lane]);
            }
            if this.row(|lane| axes[lane].known_chunk(numbers[lane])).has_true_cell() {
                write::append(&mut chunks, numbers.iter().copied());
            }
            if !advance(&mut row, &rows) {
                return Ok(Some(Grouped { chunks, cells: this }));
            }
        }
    }

    pub fn cell_count(&self) -> i64 {
        self.cell_count
    }

    /// The box in a chunk, which is given by lane.
    #[inline(always)]
    pub fn row(&self, chunk: impl Fn(usize) -> AxisChunk) -> MaskBox<'_> {
        let along = |&(lane, ref table): &(usize, StridedTable)| MaskAxis {
            lane,
            cells: table.cells_in(chunk(lane)),
        };
        MaskBox::new(&self.mask, self.mask_axes.iter().map(along))
    }
}

/// The mask that the maps read, and where each of its axes lies on the grid.
fn mask_axes_of<'a>(maps: &[&'a Map], axes: &[Axis]) -> Option<(&'a Arc<Mask>, Dims<MaskAxis>)> {
    let Map::Array { array: first, .. } = maps[0] else { return None };
    let (mask, _) = first.mask()?;
    if mask.shape.len() != maps.len() || maps.len() > MOST_AXES {
        return None;
    }
    let mut mask_axes = Dims::from_elem(None, maps.len());
    for (lane, (map, valid)) in maps.iter().zip(axes.iter().map(Axis::coordinates)).enumerate() {
        let &&Map::Array { ref array, offset: first_cell, stride } = map else { return None };
        let (_, axis) = array.mask().filter(|(other, _)| Arc::ptr_eq(mask, other))?;
        let count = mask.shape[axis];
        let last = first_cell.checked_add(stride.checked_mul(count - 1)?)?;
        let suits =
            array.shape() == first.shape() && valid.contains(&first_cell) && valid.contains(&last);
        let cells = Progression { first_cell, stride, first_position: 0, count };
        mask_axes[axis] = suits.then_some(MaskAxis { lane, cells });
    }
    Some((mask, mask_axes.into_iter().collect::<Option<_>>()?))
}

/// Steps to the next point of a box in C order, and says whether there is one.
fn advance(point: &mut [i64], ranges: &[Range<i64>]) -> bool {
    point.iter_mut().zip(ranges).rev().any(|(x, range)| {
        *x = if *x + 1 < range.end { *x + 1 } else { range.start };
        *x != range.start
    })
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::super::index::Form;
    use super::super::table::Body;
    use crate::{Grid, Mode, Partition, Selector, Transform};

    #[test]
    fn a_mask_stays_a_bitmap_unless_it_is_too_sparse_for_its_chunks() {
        let stays = |view: &str, rarity: usize| {
            let mask = Array2::from_shape_fn((60, 60), |(y, x)| (7 * y + x).is_multiple_of(rarity));
            let view = Transform::from_shape(&[60, 120]).unwrap().select_text(view, Mode::NUMPY);
            let picked = view.unwrap().select(&[Selector::array(&mask)], Mode::NUMPY).unwrap();
            let grid = Grid::regular(&[60, 120], &[20, 30]).unwrap();
            let partition = Partition::new(&picked, &grid).unwrap();
            let Body::Index(table) = &partition.tables()[0].body else { return false };
            matches!(table.form, Form::Mask(_))
        };
        assert!(stays(":, :60", 2) && stays("::-1, ::2", 5));
        assert!(!stays(":, :60", 400));
    }
}

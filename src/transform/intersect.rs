//! Restricting a transform to a box of storage.

use super::map::{affine, clip};
use super::{AxisSet, Domain, Group, IndexArray, Map, Ranges, Restriction, Transform, ValueRange};
use crate::check;
use crate::error::{Interval, Result};
use crate::kernel::{BLOCK, Dims, blocks, memory};

/// The cells of a request that lie in a box of storage.
///
/// Both transforms have one domain, whose origin is zero. It has the request's axes, except that
/// axes which index arrays tie together become one list of cells, in C order.
///
/// ```
/// use zarrplan::{Domain, Mode, Transform};
///
/// let view = Transform::from_shape(&[10])?.select_text("[9, 2, 5, 3]", Mode::NUMPY)?;
/// let part = view.intersect(&Domain::new(&[0], &[5])?)?.expect("two cells survive");
/// assert_eq!(part.transform.domain().shape(), [2]);
/// assert_eq!((part.transform.apply(&[1])?, part.positions.apply(&[1])?), (vec![3], vec![3]));
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Intersection {
    /// From the surviving cells to storage.
    pub transform: Transform,
    /// From the surviving cells to their distances from the request's origin.
    pub positions: Transform,
}

impl Transform {
    /// The part of the request that lies in `region` of storage, if any does.
    pub fn intersect(&self, region: &Domain) -> Result<Option<Intersection>> {
        check::same_rank("the box", region.rank(), self.storage_rank())?;
        if self.domain.is_empty() {
            return Ok(None);
        }
        let groups = self.groups();
        let mut cells = Restriction::new(self.domain.shape(), groups.iter().map(|g| g.request));
        for group in groups {
            let is_array = |&axis: &usize| matches!(self.maps[axis], Map::Array { .. });
            let arrays: AxisSet = group.storage.iter().filter(is_array).collect();
            let ranges =
                (arrays.count() == 1).then(|| self.maps[arrays.first()].ranges()).flatten();
            if arrays.count() > 0 && ranges.is_none() {
                let kept = self.surviving_cells(group, region)?;
                if kept.is_empty() {
                    return Ok(None);
                }
                cells.keep_list(group.request, kept.len(), |i| kept[i])?;
                continue;
            }
            let axis = group.request.iter().next();
            let mut kept = 0..axis.map_or(1, |axis| self.domain.shape()[axis]);
            for storage in group.storage.iter().filter(|axis| !is_array(axis)) {
                let map = &self.maps[storage];
                let (first, stride) =
                    (map.ends(&self.domain, IndexArray::bounds)[0], map.offset_and_stride().1);
                kept = clip(kept, first, stride.into(), region.coordinates(storage));
            }
            if kept.is_empty() {
                return Ok(None);
            }
            if let Some(ranges) = ranges {
                let (map, valid) = (&self.maps[arrays.first()], region.coordinates(arrays.first()));
                let kept = Self::surviving_ranges(map, ranges, kept, valid)?;
                if kept.count() == 0 {
                    return Ok(None);
                }
                cells.keep_ranges(group.request.first(), kept);
                continue;
            }
            axis.inspect(|&axis| cells.keep_range(axis, kept.start, kept.end - kept.start));
        }
        let zeros = Dims::from_elem(0, self.request_rank());
        let positions = cells.finish(&zeros);
        let transform = self.translate_domain_to(&zeros)?.compose(&positions)?;
        Ok(Some(Intersection { transform, positions }))
    }

    /// Those of `positions` that a map of ranges sends into `valid`.
    fn surviving_ranges(
        map: &Map,
        ranges: &Ranges,
        positions: Interval,
        valid: Interval,
    ) -> Result<Ranges> {
        let (offset, stride) = map.offset_and_stride();
        let (mut kept, step) = (Ranges::with_capacity(1, 0)?, affine(0, stride, ranges.step()));
        for (number, range) in ranges.iter().enumerate() {
            let start = ranges.position(number);
            let own = (positions.start - start).max(0)..(positions.end - start).min(range.count);
            if !own.is_empty() {
                let inside = clip(own, affine(offset, stride, range.first), step, valid.clone());
                let count = (inside.end - inside.start).max(0);
                kept.push(ValueRange { first: start + inside.start, count })?;
            }
        }
        Ok(kept)
    }

    /// The numbers, in C order over the group's request axes, of the cells that lie in `region`.
    fn surviving_cells(&self, group: Group, region: &Domain) -> Result<Vec<u32>> {
        let shape = group.request.keep(self.domain.shape());
        let length = check::entries(&shape)?;
        let reader = |axis: usize| self.maps[axis].reader(&self.domain, &shape, 0);
        let axes: Vec<_> =
            group.storage.iter().map(|a| (reader(a), region.coordinates(a))).collect();
        let (mut kept, mut coordinates) = (Vec::new(), [0; BLOCK]);
        for block in blocks(length) {
            let mut inside = [true; BLOCK];
            for (reader, valid) in &axes {
                reader.read(block.start, &mut coordinates[..block.len()]);
                inside.iter_mut().zip(&coordinates).for_each(|(ok, x)| *ok &= valid.contains(x));
            }
            memory::grow(&mut kept, block.len())?;
            kept.extend(block.zip(inside).filter(|(_, ok)| *ok).map(|(cell, _)| cell as u32));
        }
        Ok(kept)
    }
}

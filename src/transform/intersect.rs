//! Restricting a transform to a box of storage.

use super::{Domain, Group, IndexArray, Map, Restriction, Transform};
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
            if group.storage.iter().any(|axis| matches!(self.maps[axis], Map::Array { .. })) {
                let kept = self.surviving_cells(group, region)?;
                if kept.is_empty() {
                    return Ok(None);
                }
                cells.keep_list(group.request, kept.len(), |i| kept[i])?;
                continue;
            }
            let axis = group.request.iter().next();
            let mut kept = 0..axis.map_or(1, |axis| self.domain.shape()[axis]);
            for storage in group.storage.iter() {
                kept = self.clip(kept, &self.maps[storage], region.coordinates(storage));
            }
            if kept.is_empty() {
                return Ok(None);
            }
            axis.inspect(|&axis| cells.keep_range(axis, kept.start, kept.end - kept.start));
        }
        let zeros = Dims::from_elem(0, self.request_rank());
        let positions = cells.finish(&zeros);
        let transform = self.translate_domain_to(&zeros)?.compose(&positions)?;
        Ok(Some(Intersection { transform, positions }))
    }

    /// Those of `positions` that a constant or affine map sends into `valid`.
    fn clip(&self, positions: Interval, map: &Map, valid: Interval) -> Interval {
        let first = map.ends(&self.domain, IndexArray::bounds)[0];
        let (mut low, mut high) =
            (i128::from(valid.start) - first, i128::from(valid.end) - 1 - first);
        let stride = i128::from(map.offset_and_stride().1);
        if stride == 0 {
            return if low <= 0 && 0 <= high { positions } else { 0..0 };
        }
        if stride < 0 {
            (low, high) = (-high, -low);
        }
        let clamp = |p: i128| p.min(positions.end.into()).max(positions.start.into()) as i64;
        clamp(-(-low).div_euclid(stride.abs()))..clamp(high.div_euclid(stride.abs()) + 1)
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

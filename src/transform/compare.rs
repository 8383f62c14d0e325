//! Equality by meaning rather than by spelling.

use super::{Domain, Map, Transform};
use crate::kernel::{BLOCK, blocks, dims};

impl PartialEq for Transform {
    fn eq(&self, other: &Self) -> bool {
        let domain = &self.domain;
        let agree = |(a, b): (&Map, &Map)| agrees_along(a, b, domain) && agrees_along(b, a, domain);
        *domain == other.domain
            && self.storage_rank() == other.storage_rank()
            && (domain.is_empty() || self.maps.iter().zip(&other.maps).all(agree))
    }
}

impl Eq for Transform {}

/// Whether the maps agree along the axes that `map` varies over, with the others at their origin.
/// If that holds both ways round, neither varies along an axis of its own, so they agree everywhere.
fn agrees_along(map: &Map, other: &Map, domain: &Domain) -> bool {
    // Its ends fix a range, and the other way round covers the ends of the other map's ranges.
    if let Some(ranges) = map.ranges() {
        let (axis, mut point) = (map.request_axes().first(), dims(domain.origin()));
        let ends = |number: usize| [ranges.position(number), ranges.position(number + 1) - 1];
        return (0..ranges.count()).flat_map(ends).all(|position| {
            point[axis] = domain.origin()[axis] + position;
            map.at(domain, &point) == other.at(domain, &point)
        });
    }
    let mut shape = map.changing_axes().keep(domain.shape());
    // Two cells fix an affine map, and the other way round covers the rest of an array.
    if !matches!(map, Map::Array { .. }) {
        shape.iter_mut().for_each(|extent| *extent = (*extent).min(2));
    }
    let readers = [map, other].map(|map| map.reader(domain, &shape, 0));
    let (mut ours, mut theirs) = ([0; BLOCK], [0; BLOCK]);
    blocks(shape.iter().product::<i64>() as usize).all(|block| {
        readers[0].read(block.start, &mut ours[..block.len()]);
        readers[1].read(block.start, &mut theirs[..block.len()]);
        ours[..block.len()] == theirs[..block.len()]
    })
}

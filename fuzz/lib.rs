//! What the fuzz targets share: the oracle of the property tests, and its judgement of a transform.

#[path = "../tests/model/judge/mod.rs"]
pub mod judge;
#[path = "../tests/model/oracle/mod.rs"]
pub mod oracle;

use zarrplan::{Map, Transform};

use crate::oracle::grid::Axis;
use crate::oracle::volume;

/// Larger requests would slow the search more than they would help it.
pub const MOST_CELLS: i64 = 256;

/// A few bytes of ranges can stand for more cells than JSON holds, and more chunks than a table does.
pub fn has_long_ranges(transform: &Transform) -> bool {
    let is_long =
        |map: &Map| matches!(map, Map::Array { array, .. } if volume(array.shape()) > 1 << 16);
    transform.maps().iter().any(is_long)
}

/// Checks a transform's JSON and, if it is small, its partition on each grid.
pub fn check_transform(transform: &Transform, grids: &[Vec<Axis>]) {
    if has_long_ranges(transform) {
        return;
    }
    assert_eq!(&Transform::from_json(transform.to_json().unwrap()).unwrap(), transform);
    if volume(transform.domain().shape()) > MOST_CELLS {
        return;
    }
    let view = judge::view_of(transform);
    for axes in grids {
        if let Some((partition, rows)) = judge::partition::resolve(transform, &view, axes) {
            judge::partition::check_tables(&partition, &rows);
            judge::partition::check_projections(&partition, &rows);
        }
    }
}

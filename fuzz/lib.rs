//! What the fuzz targets share: the oracle of the property tests, and its judgement of a transform.

#[path = "../tests/model/judge/mod.rs"]
pub mod judge;
#[path = "../tests/model/oracle/mod.rs"]
pub mod oracle;

use zarrplan::Transform;

use crate::oracle::grid::Axis;
use crate::oracle::volume;

/// Larger requests would slow the search more than they would help it.
pub const MOST_CELLS: i64 = 256;

/// Checks a transform's JSON and, if it is small, its partition on each grid.
pub fn check_transform(transform: &Transform, grids: &[Vec<Axis>]) {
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

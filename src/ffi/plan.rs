//! Plans.

use super::grid::zarrplan_grid;
use super::guard::create;
use super::partition::zarrplan_partition;
use super::pointers::handle;
use super::status::{zarrplan_error, zarrplan_status};
use super::transform::zarrplan_transform;
use crate::Plan;

/// A transform and a grid, not yet resolved. The caller owns a plan until zarrplan_plan_free; any
/// threads may share it, and may race for its partition.
pub struct zarrplan_plan(Plan);

#[unsafe(no_mangle)]
pub extern "C" fn zarrplan_plan_free(plan: Option<Box<zarrplan_plan>>) {
    drop(plan);
}

/// Checks that the ranks agree and keeps both; resolves nothing yet. Unless you need that delay, use
/// zarrplan_partition_create.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_plan_create(
    transform: Option<&zarrplan_transform>,
    grid: Option<&zarrplan_grid>,
    out: *mut *mut zarrplan_plan,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || {
        Plan::new(&handle("transform", transform)?.0, &handle("grid", grid)?.0).map(zarrplan_plan)
    })
}

/// Resolves the plan on the first call; later calls return new handles to the same tables. A
/// coordinate outside the grid is OUT_OF_BOUNDS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn zarrplan_plan_partition(
    plan: Option<&zarrplan_plan>,
    out: *mut *mut zarrplan_partition,
    error: *mut zarrplan_error,
) -> zarrplan_status {
    create(out, error, || handle("plan", plan)?.0.partition().map(zarrplan_partition))
}

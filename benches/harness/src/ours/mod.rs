//! Our side: jobs that call the shared library, as a C host does.

mod api;
mod copying;
mod planner;
mod planning;
mod projections;
mod shards;
mod tables;

use anyhow::Result;

pub use self::api::Api;
use self::copying::{Copying, Direction, Memcpy};
use self::planner::Planner;
use self::planning::{Borrow, Rows};
use self::projections::Projections;
use self::shards::{FirstPartition, Subdivide};
use crate::input::{Input, Selection};
use crate::task::Ours;
use crate::worker::Job;

pub fn prepare(api: &'static Api, task: Ours, input: &Input) -> Result<Box<dyn Job>> {
    let planner = Planner::new(api, input)?;
    let c_order: Vec<i64> = (0..input.shape.len() as i64).collect();
    let copy = |planner, direction, order| -> Result<Box<dyn Job>> {
        Ok(Box::new(Copying::new(planner, input, direction, order)?))
    };
    Ok(match task {
        Ours::Plan if is_box(input)? => planning::walk(planner, input, Planner::partition)?,
        Ours::Plan => Box::new(Borrow(planner)),
        Ours::PlanSlice => planning::walk(planner, input, Planner::partition_from_slice)?,
        Ours::ReadRows => Box::new(Rows::of(planner.partition_from_slice()?, input)?),
        Ours::Partition => Box::new(FirstPartition(planner)),
        Ours::Subdivide => Box::new(Subdivide::new(&planner, input)?),
        Ours::Project => Box::new(Projections { planner, unpack: false }),
        Ours::ProjectAndUnpack => Box::new(Projections { planner, unpack: true }),
        Ours::Gather => copy(planner, Direction::Gather, c_order)?,
        Ours::GatherFortran => {
            copy(planner, Direction::Gather, c_order.into_iter().rev().collect())?
        }
        Ours::Scatter => copy(planner, Direction::Scatter, c_order)?,
        Ours::Fill => copy(planner, Direction::Fill, c_order)?,
        Ours::Memcpy => Box::new(Memcpy::new(input)?),
    })
}

/// Whether every table is strided. An index array of one element becomes a constant.
fn is_box(input: &Input) -> Result<bool> {
    Ok(match &input.selection {
        Selection::Slab { .. } => true,
        Selection::Points { files } | Selection::Outer { files } => {
            files[0].metadata()?.len() == size_of::<i64>() as u64
        }
        Selection::Mask { .. } => false,
    })
}

//! Our side: jobs that call the shared library, as a C host does.

mod api;
mod appending;
mod bare;
mod copying;
mod planner;
mod planning;
mod projections;
mod reading;
mod resident;
mod resizing;
mod selecting;
mod shards;
mod stores;
mod tables;
mod transfer;
mod writing;

use anyhow::Result;

pub use self::api::Api;
use self::appending::Append;
use self::bare::{MaskLoop, Memcpy};
use self::copying::{Copying, Direction};
use self::planner::Planner;
use self::planning::{Borrow, EachBox, Rows};
use self::projections::Projections;
use self::resident::Resident;
use self::resizing::Resize;
use self::shards::{FirstPartition, Subdivide};
use self::writing::Write;
use crate::chunks::Chunks;
use crate::input::{Input, Selection};
use crate::task::Ours;
use crate::worker::Job;

pub fn prepare(api: &'static Api, task: Ours, input: &Input) -> Result<Box<dyn Job>> {
    let planner = Planner::new(api, input)?;
    let c_order = || (0..input.shape.len() as i64).collect::<Vec<_>>();
    let copy = |planner, direction| Copying::new(planner, input, direction, c_order(), Chunks::new);
    Ok(match task {
        Ours::Plan if !is_box(input)? => Box::new(Borrow(planner)),
        Ours::Plan | Ours::PlanRows => planning::walk(planner, input, Planner::partition)?,
        Ours::PlanSlice => planning::walk(planner, input, Planner::partition_from_slice)?,
        Ours::PlanEach => Box::new(EachBox::new(planner, input)?),
        Ours::ReadRows => Box::new(Rows::of(planner.partition_from_slice()?, input)?),
        Ours::Partition => Box::new(FirstPartition(planner)),
        Ours::Subdivide => Box::new(Subdivide::new(planner, input, None)?),
        Ours::SubdivideAndBind => Box::new(Subdivide::new(planner, input, Some(input.item_size))?),
        Ours::Resize => Box::new(Resize { api, edges: input.edges[0].clone() }),
        Ours::Project => Box::new(Projections { planner, unpack: false }),
        Ours::ProjectAndUnpack => Box::new(Projections { planner, unpack: true }),
        Ours::Gather => Box::new(copy(planner, Direction::Gather)?),
        Ours::GatherFortran => {
            let order = c_order().into_iter().rev().collect();
            Box::new(Copying::new(planner, input, Direction::Gather, order, Chunks::new)?)
        }
        Ours::GatherCached => {
            Box::new(Copying::new(planner, input, Direction::Gather, c_order(), Chunks::alike)?)
        }
        Ours::Scatter => Box::new(copy(planner, Direction::Scatter)?),
        Ours::ScatterColumn => {
            Box::new(copy(planner, Direction::Scatter)?.broadcast(input.item_size))
        }
        Ours::ScatterScalar => Box::new(copy(planner, Direction::Scatter)?.broadcast(0)),
        Ours::Fill => Box::new(copy(planner, Direction::Fill)?),
        Ours::GatherAll => Box::new(Resident::new(api, input, false)?),
        Ours::ScatterAll => Box::new(Resident::new(api, input, true)?),
        Ours::Read => reading::job(api, input, false)?,
        Ours::ReadSwapped => reading::job(api, input, true)?,
        Ours::Write => Box::new(Write::new(api, input)?),
        Ours::Append => Box::new(Append::new(api, input)?),
        Ours::MaskLoop => Box::new(MaskLoop::new(input)?),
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
        _ => false,
    })
}

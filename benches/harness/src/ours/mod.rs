//! Our side: jobs that call the shared library, as a C host does.

mod api;
mod copying;
mod planner;
mod planning;
mod reading;
mod resizing;
mod selecting;
mod shards;
mod stores;
mod tables;
mod transfer;
mod writing;

use anyhow::Result;
use serde::Deserialize;

pub use self::api::Api;
use self::copying::{Copying, Direction};
use self::planner::Planner;
use self::planning::{Borrow, Rows};
use self::resizing::Resize;
use self::shards::Subdivide;
use self::writing::Write;
use crate::chunks::Chunks;
use crate::input::{Input, Selection};
use crate::worker::Job;

#[derive(Clone, Copy, Deserialize)]
pub enum Ours {
    /// Select, plan, partition and free. Boxes read CHUNK for every row; index selections borrow
    /// CHUNK, POINTER, POSITIONS and LOCAL.
    Plan,
    /// The same with CHUNK for every row and no columns, whatever the selection.
    PlanRows,
    /// `partition_from_slice`, CHUNK for every row, and free.
    PlanSlice,
    /// CHUNK for every row of a partition made beforehand.
    ReadRows,
    Subdivide,
    /// Grows an axis edge by edge, with `grid_resize`.
    Resize,
    Gather,
    GatherFortran,
    /// Every row from the same buffer, as from a decoder's.
    GatherCached,
    Scatter,
    /// Of a value for each position on the first axis.
    ScatterColumn,
    ScatterScalar,
    Fill,
    /// A whole transfer: select, create, every step with its key, and free.
    Read,
    /// The same from chunks in the other byte order.
    ReadSwapped,
    Write,
}

pub fn prepare(api: &'static Api, task: Ours, input: &Input) -> Result<Box<dyn Job>> {
    let planner = Planner::new(api, input)?;
    let c_order = || (0..input.shape.len() as i64).collect::<Vec<_>>();
    let copy = |planner, direction| Copying::new(planner, input, direction, c_order(), Chunks::new);
    Ok(match task {
        Ours::Plan if !matches!(input.selection, Selection::Slab { .. }) => {
            Box::new(Borrow(planner))
        }
        Ours::Plan | Ours::PlanRows => planning::walk(planner, input, Planner::partition)?,
        Ours::PlanSlice => planning::walk(planner, input, Planner::partition_from_slice)?,
        Ours::ReadRows => Box::new(Rows::of(planner.partition_from_slice()?, input)?),
        Ours::Subdivide => Box::new(Subdivide::new(planner, input)?),
        Ours::Resize => Box::new(Resize { api, edges: input.edges[0].clone() }),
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
        Ours::Read => reading::job(api, input, false)?,
        Ours::ReadSwapped => reading::job(api, input, true)?,
        Ours::Write => Box::new(Write::new(api, input)?),
    })
}

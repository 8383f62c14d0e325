//! Growing a varying axis, as a writer that appends a chunk at a time does.

use anyhow::{Result, ensure};

use super::api::{Api, COLUMN_CHUNK_EXTENT, Handle, call};
use crate::input::Input;
use crate::worker::Job;

pub struct Resize {
    pub api: &'static Api,
    pub edges: Vec<i64>,
}

impl Resize {
    fn grow(&self) -> Result<Handle> {
        let (api, mut extent) = (self.api, self.edges[0]);
        // SAFETY: every grid has one axis, and is alive when it is resized.
        unsafe {
            let mut grid = Handle::new(api.grid_free, |out, error| {
                (api.grid_create_from_edges)(1, &1, &extent, out, error)
            })?;
            for edge in &self.edges[1..] {
                extent += edge;
                grid = Handle::new(api.grid_free, |out, error| {
                    (api.grid_resize)(grid.raw, 1, &extent, out, error)
                })?;
            }
            Ok(grid)
        }
    }
}

impl Job for Resize {
    fn run(&mut self) -> Result<()> {
        self.grow().map(drop)
    }

    fn check(&mut self, _: &Input) -> Result<()> {
        let (grid, mut edges) = (self.grow()?, vec![0; self.edges.len()]);
        let (count, out) = (edges.len(), edges.as_mut_ptr());
        // SAFETY: `out` has room for `count` values.
        call(|error| unsafe {
            (self.api.grid_axis_chunks)(grid.raw, 0, COLUMN_CHUNK_EXTENT, 0, count, out, error)
        })?;
        ensure!(edges == self.edges, "the grown axis has other edges");
        Ok(())
    }
}

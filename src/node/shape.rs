//! Changing the shape that an array's metadata gives, for a resize or for an appender.

use bytes::Bytes;

use super::Node;
use super::consolidated::Copies;
use super::members::{Members, list, with_member};
use crate::call::Call;
use crate::check;
use crate::error::{Result, error};
use crate::grid::{Axis, Grid};
use crate::json::{self, Json};
use crate::store::{KeyLock, Store, key};
use crate::text::{self, joined};
use crate::zarr::Layout;

/// The name, inside an array, whose lock stands for a [`Claim`].
pub(super) const CLAIM: &str = "appender";

/// The sole right to change an array's shape, for as long as an appender lives.
pub(crate) struct Claim {
    _lock: KeyLock,
    text: Bytes,
    /// As it was stored when the claim was taken.
    pub layout: Layout,
}

impl Claim {
    /// It waits for a resize of the array at a normal path, and is `Exists` if there is an appender.
    pub fn take(store: &Store, path: &str, call: &Call) -> Result<Self> {
        store.check_writable()?;
        let mut node = Node::open_array(store, path, call)?;
        let _turn = node.lock(call)?;
        Ok(Self { _lock: claim(store, path)?, layout: node.layout()?, text: node.text })
    }

    /// The array's layout if it had the grid `grid`, which [`resized_grid`] gives. Nothing is stored.
    pub fn layout_with(&self, grid: &Grid) -> Result<Layout> {
        let text = json::parse_as_written(&self.text, "the metadata", |root| with_grid(root, grid));
        Layout::from_json(text?)
    }

    /// Stores the shape and the edges of `grid`, and keeps whatever else has changed meanwhile.
    pub fn store_grid(&self, store: &Store, path: &str, grid: &Grid, call: &Call) -> Result<()> {
        change(store, path, call, |node| Ok((node.read(|root| with_grid(root, grid))?, ())))
    }
}

/// Stores a new shape for the array at a normal path. Before that, `prepare` is given the stored layout
/// and the new one, while no one else can change the metadata.
pub(crate) fn resize<T>(
    store: &Store,
    path: &str,
    shape: &[i64],
    call: &Call,
    prepare: impl FnOnce(&Layout, &Layout) -> Result<T>,
) -> Result<T> {
    change(store, path, call, |node| {
        // A new appender would wait for the metadata's lock, so the claim need not be kept.
        claim(store, path)?;
        let old = node.layout()?;
        let grid = resized_grid(&old, shape)?;
        let text = node.read(|root| with_grid(root, &grid))?;
        let prepared = prepare(&old, &Layout::from_json(&text)?)?;
        Ok((text, prepared))
    })
}

/// The grid for another shape. A rectilinear axis that is too short gains an edge, of whole inner chunks
/// if there are shards.
pub(crate) fn resized_grid(layout: &Layout, shape: &[i64]) -> Result<Grid> {
    let grid = layout.grid();
    check::same_rank("the shape", shape.len(), grid.rank())?;
    Grid::build(grid.rank(), |a| {
        let (axis, extent) = (&grid.axes()[a], shape[a]);
        check::not_negative("extent", extent)?;
        match layout.levels().first().filter(|_| axis.fixed_size().is_none()) {
            Some(level) => {
                let covered = (extent as u64).next_multiple_of(level.inner_shape[a] as u64);
                axis.resize(check::fits("the extent", covered.into())?)?.with_extent(extent)
            }
            None => axis.resize(extent),
        }
    })
}

/// The lock that an appender holds. It is taken only under the lock of the array's document.
pub(super) fn claim(store: &Store, path: &str) -> Result<KeyLock> {
    let taken = || store.locate(path, error!(Exists, "an appender or a deletion is at work there"));
    store.try_lock(&key::join(path, CLAIM))?.ok_or_else(taken)
}

/// Replaces an array's document with the text that `edit` gives under its lock.
fn change<T>(
    store: &Store,
    path: &str,
    call: &Call,
    edit: impl FnOnce(&Node) -> Result<(String, T)>,
) -> Result<T> {
    store.check_writable()?;
    let mut node = Node::open_array(store, path, call)?;
    let copies = Copies::above(store, path, node.format(), call)?;
    let replacement = node.lock(call)?;
    let (text, result) = edit(&node)?;
    replacement.finish(Some(text.as_bytes()), call)?;
    copies.mend(call).map(|()| result)
}

/// A document with the shape of a grid, and with any edges that it has gained.
fn with_grid(root: Json, grid: &Grid) -> Result<String> {
    let mut members = Members::of(root)?;
    members.set("shape", list(&grid.shape())?)?;
    if grid.axes().iter().any(|axis| axis.fixed_size().is_none()) {
        let declared = root.members(["chunk_grid"])?.0[0].required()?;
        let configuration = declared.members(["configuration"])?.0[0].required()?;
        let stored = configuration.members(["chunk_shapes"])?.0[0].required()?.per_axis(Ok)?;
        let axes = stored.iter().zip(grid.axes()).map(|(stored, axis)| edges(*stored, axis));
        let axes = list(&axes.collect::<Result<Vec<_>>>()?)?;
        let configuration = with_member(configuration, "chunk_shapes", &axes)?;
        members.set("chunk_grid", with_member(declared, "configuration", &configuration)?)?;
    }
    members.text()
}

/// An axis of a rectilinear grid. It keeps its text unless it has gained edges.
fn edges(stored: Json, axis: &Axis) -> Result<String> {
    let count = |item: Json| match item.is_array() {
        true => item.tuple::<2>("an [edge, count] pair")?[1].integer(),
        false => Ok(1),
    };
    let sum = |sum: i64, item| count(item).map(|count| sum.saturating_add(count));
    if !stored.is_array() || stored.children().try_fold(0, sum)? == axis.cell_count() {
        return text::to_string(stored.text());
    }
    let runs = joined(axis.edge_runs(), |f, (edge, count)| match count {
        1 => write!(f, "{edge}"),
        _ => write!(f, "[{edge}, {count}]"),
    });
    text::to_string(format_args!("[{runs}]"))
}

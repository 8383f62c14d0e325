//! Chunk grids: one [`Axis`] per storage axis.
//!
//! A fixed axis takes constant memory, and a varying one memory in proportion to its changes of
//! edge. No operation costs more for a larger number of chunks, unless it lists them.

mod axis;
mod custom;
mod edges;
mod lookup;
mod spec;

use std::fmt;
use std::sync::Arc;

pub use axis::{Axis, AxisChunk};
pub use custom::AxisGrid;
pub use spec::{ChunkSpec, Chunks};

use crate::check;
use crate::error::{Result, error};
use crate::kernel::Dims;

/// How an array is cut into chunks. Cloning is cheap.
///
/// ```
/// use zarrplan::{Axis, Grid};
///
/// let regular = Grid::regular(&[100, 25], &[10, 10])?;
/// assert_eq!(regular.chunk_count()?, 30);
/// assert_eq!(regular.chunk_of(&[57, 24])?, [5, 2]);
///
/// let months = Grid::new([Axis::from_edges(&[31, 28, 31])?, Axis::fixed(10, 25)?])?;
/// assert_eq!(months.to_string(), "[90 in [31, 28, 31], 25 in 10]");
/// assert_eq!(months.chunk_shape(), None);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    axes: Arc<[Axis]>,
}

impl Grid {
    /// A grid of these axes, at most [`MAX_RANK`](crate::MAX_RANK).
    pub fn new(axes: impl IntoIterator<Item = Axis>) -> Result<Self> {
        let axes: Arc<[Axis]> = axes.into_iter().take(check::MAX_RANK + 1).collect();
        check::rank(axes.len())?;
        Ok(Self { axes })
    }

    /// A grid whose chunks all have `chunk_shape`. Errors as [`Axis::fixed`].
    pub fn regular(shape: &[i64], chunk_shape: &[i64]) -> Result<Self> {
        check::same_rank("the chunk shape", chunk_shape.len(), shape.len())?;
        Self::build(shape.len(), |axis| Axis::fixed(chunk_shape[axis], shape[axis]))
    }

    /// A grid from the data sizes of each axis's chunks, as Dask's `chunks` lists them. Each list
    /// must sum to its extent and stays a varying axis; `[0]` stands for an empty axis.
    pub fn from_dask_chunks(shape: &[i64], chunks: &[impl AsRef<[i64]>]) -> Result<Self> {
        check::same_rank("the list of chunks", chunks.len(), shape.len())?;
        Self::build(shape.len(), |axis| Axis::from_dask_chunks(chunks[axis].as_ref(), shape[axis]))
    }

    /// Makes each axis in turn, and names it in an error.
    pub(crate) fn build(rank: usize, mut make: impl FnMut(usize) -> Result<Axis>) -> Result<Self> {
        check::rank(rank)?;
        let axes = (0..rank).map(|axis| make(axis).map_err(|error| error.on_axis(axis)));
        Self::new(axes.collect::<Result<Dims<_>>>()?)
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    /// The axes, which answer every question about one axis.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The array's extent on each axis.
    pub fn shape(&self) -> Vec<i64> {
        self.axes.iter().map(Axis::extent).collect()
    }

    /// Whether every axis is fixed.
    pub fn is_regular(&self) -> bool {
        self.axes.iter().all(|axis| axis.fixed_size().is_some())
    }

    /// The shape of every chunk, if the grid is regular.
    pub fn chunk_shape(&self) -> Option<Vec<i64>> {
        self.axes.iter().map(Axis::fixed_size).collect()
    }

    /// The number of chunks that hold data: 1 at rank 0, and `Overflow` past `i64::MAX`.
    pub fn chunk_count(&self) -> Result<i64> {
        product(self.axes.iter().map(Axis::chunk_count))
            .ok_or_else(|| error!(Overflow, "the grid's number of chunks does not fit int64"))
    }

    /// The chunk that holds a point, or `OutOfBounds`.
    pub fn chunk_of(&self, point: &[i64]) -> Result<Vec<i64>> {
        check::same_rank("the point", point.len(), self.rank())?;
        let find = |a: usize| self.axes[a].chunk_of(point[a]).map_err(|error| error.on_axis(a));
        (0..self.rank()).map(find).collect()
    }

    /// Where a chunk lies, or `OutOfBounds` for one that holds no data.
    pub fn chunk_spec(&self, chunk: &[i64]) -> Result<ChunkSpec> {
        check::same_rank("the chunk", chunk.len(), self.rank())?;
        let mut spec = ChunkSpec::new(self.rank());
        for (a, (axis, &number)) in self.axes.iter().zip(chunk).enumerate() {
            check::within("chunk", number, axis.chunks()).map_err(|error| error.on_axis(a))?;
            spec.set(a, axis.known_chunk(number));
        }
        Ok(spec)
    }

    /// The chunks that hold data, in C order.
    pub fn chunks(&self) -> Chunks<'_> {
        Chunks::new(self, self.axes.iter().map(Axis::chunks).collect())
    }

    /// The chunks `first[a] .. first[a] + counts[a]` on each axis, clipped to the grid, in C order.
    pub fn chunks_in(&self, first: &[i64], counts: &[i64]) -> Result<Chunks<'_>> {
        check::same_rank("the box's first chunk", first.len(), self.rank())?;
        check::same_rank("the box's shape", counts.len(), self.rank())?;
        let clip = |a: usize| {
            check::not_negative("count", counts[a]).map_err(|error| error.on_axis(a))?;
            let all = self.axes[a].chunks();
            let clamp = |number: i64| number.clamp(all.start, all.end);
            Ok(clamp(first[a])..clamp(first[a].saturating_add(counts[a])))
        };
        Ok(Chunks::new(self, (0..self.rank()).map(clip).collect::<Result<_>>()?))
    }

    /// The same edges over a new shape: [`Axis::with_extent`] on each axis.
    pub fn with_shape(&self, shape: &[i64]) -> Result<Self> {
        check::same_rank("the shape", shape.len(), self.rank())?;
        Self::build(self.rank(), |axis| self.axes[axis].with_extent(shape[axis]))
    }

    /// The grid of a resized array: [`Axis::resize`] on each axis.
    pub fn resize(&self, shape: &[i64]) -> Result<Self> {
        check::same_rank("the shape", shape.len(), self.rank())?;
        Self::build(self.rank(), |axis| self.axes[axis].resize(shape[axis]))
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", crate::text::joined(self.axes.iter(), |f, axis| write!(f, "{axis}")))
    }
}

/// The product of counts, unless it overflows. A count of 0 makes it 0 whatever the others are.
#[inline]
pub(crate) fn product(counts: impl Iterator<Item = i64>) -> Option<i64> {
    counts.fold(1u64, |total, count| total.saturating_mul(count as u64)).try_into().ok()
}

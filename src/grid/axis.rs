//! One axis of a grid.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::edges::{self, EdgeList};
use crate::check;
use crate::error::{Result, error};
use crate::kernel::divide::{Divisor, divide_up};
use crate::text::joined;

/// How one axis of an array is cut into chunks: all of one size (fixed), or by a list of edges
/// (varying). The edges of a varying axis may reach past the array, so they can outnumber
/// the chunks that hold data. Cloning is cheap.
///
/// ```
/// use zarrplan::Axis;
///
/// let axis = Axis::varying(&[5, 2, 9], 6)?;
/// assert_eq!((axis.chunk_count(), axis.cell_count()), (2, 3));
/// assert_eq!(axis.chunk_of(5)?, 1);
/// assert_eq!(axis.data_sizes().collect::<Vec<_>>(), [5, 1]);
///
/// let grown_downwards = Axis::fixed(10, 50)?.starting_at(-20, -2)?;
/// assert_eq!(grown_downwards.chunks_of(&[-20, -1, 0])?, [-2, -1, 0]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub(super) origin: i64,
    pub(super) extent: i64,
    pub(super) first_chunk: i64,
    pub(super) edges: Edges,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Edges {
    Fixed(Divisor),
    /// Fixed at size 0, which only an empty axis can be.
    Zero,
    Varying(Arc<EdgeList>),
}

/// Where a chunk lies on one axis.
///
/// ```
/// let last = zarrplan::Axis::fixed(10, 25)?.chunk(2)?;
/// assert_eq!((last.start, last.data_size, last.codec_size), (20, 5, 10));
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AxisChunk {
    /// The chunk's number.
    pub number: i64,
    /// Its first coordinate.
    pub start: i64,
    /// Its size clipped to the array, which is 0 for an edge wholly past the end.
    pub data_size: i64,
    /// Its declared size, that of its decoded buffer.
    pub codec_size: i64,
}

impl AxisChunk {
    /// It holds a place in a list until the real chunk is known.
    pub(crate) const UNSET: Self = Self { number: 0, start: 0, data_size: 0, codec_size: 0 };
}

impl Axis {
    /// Chunks of one `size`, which must be positive unless `extent` is 0.
    pub fn fixed(size: i64, extent: i64) -> Result<Self> {
        check::not_negative("chunk size", size)?;
        let edges = if size == 0 { Edges::Zero } else { Edges::Fixed(Divisor::new(size)) };
        Self { origin: 0, extent, first_chunk: 0, edges }.validated()
    }

    /// Chunks with these edges, which must be positive and sum to at least `extent`. Equal edges,
    /// no more than the extent needs, give a fixed axis.
    pub fn varying(edges: &[i64], extent: i64) -> Result<Self> {
        Self::from_runs(edges.iter().map(|&edge| (edge, 1)), extent)
    }

    /// [`Axis::varying`] from `(edge, count)` pairs.
    pub fn from_runs(pairs: impl IntoIterator<Item = (i64, i64)>, extent: i64) -> Result<Self> {
        Self::simplest(edges::merge(pairs.into_iter())?, extent)
    }

    /// A varying axis whose extent is the sum of `edges`.
    pub fn from_edges(edges: &[i64]) -> Result<Self> {
        let list = EdgeList::new(edges::merge(edges.iter().map(|&edge| (edge, 1)))?)?;
        let extent = list.end();
        Self::with_list(list, extent)
    }

    pub(crate) fn from_dask_chunks(sizes: &[i64], extent: i64) -> Result<Self> {
        let axis = Self::from_edges(if sizes == [0] { &[] } else { sizes })?;
        if axis.extent != extent {
            let sum = axis.extent;
            return Err(error!(
                InvalidArgument,
                "the chunks sum to {sum}, not the extent {extent}"
            ));
        }
        Ok(axis)
    }

    /// An axis that stays varying even if its edges are equal.
    pub(crate) fn listed(pairs: impl Iterator<Item = (i64, i64)>, extent: i64) -> Result<Self> {
        Self::with_list(EdgeList::new(edges::merge(pairs)?)?, extent)
    }

    pub(super) fn simplest(merged: Vec<(i64, i64)>, extent: i64) -> Result<Self> {
        match merged[..] {
            [(edge, count)] if count == divide_up(extent.max(0), edge) => Self::fixed(edge, extent),
            _ => Self::with_list(EdgeList::new(merged)?, extent),
        }
    }

    fn with_list(list: EdgeList, extent: i64) -> Result<Self> {
        Self { origin: 0, extent, first_chunk: 0, edges: Edges::Varying(list.into()) }.validated()
    }

    fn validated(self) -> Result<Self> {
        let extent = self.extent;
        check::not_negative("extent", extent)?;
        let end = match &self.edges {
            Edges::Zero if extent > 0 => {
                return Err(error!(InvalidArgument, "chunk size 0 cannot cover extent {extent}"));
            }
            Edges::Varying(list) if list.end() < extent => {
                let sum = list.end();
                return Err(error!(InvalidArgument, "the edges sum to {sum}, short of {extent}"));
            }
            Edges::Varying(list) => list.end(),
            Edges::Zero | Edges::Fixed(_) => extent,
        };
        check::fits("the axis's end", i128::from(self.origin) + i128::from(end))?;
        let numbers_end = i128::from(self.first_chunk) + i128::from(self.cell_count());
        check::fits("the end of the chunk numbers", numbers_end)?;
        Ok(self)
    }

    /// The same chunks, with the first numbered `first_chunk` and starting at `origin`.
    pub fn starting_at(&self, origin: i64, first_chunk: i64) -> Result<Self> {
        Self { origin, first_chunk, ..self.clone() }.validated()
    }

    /// The same edges over a new extent, which they must cover.
    pub fn with_extent(&self, extent: i64) -> Result<Self> {
        Self { extent, ..self.clone() }.validated()
    }

    /// [`Axis::with_extent`], but a varying axis that is too short gains one edge for the rest.
    pub fn resize(&self, extent: i64) -> Result<Self> {
        match &self.edges {
            Edges::Varying(list) if list.end() < extent => {
                let edges = Edges::Varying(list.with_edge(extent - list.end())?.into());
                Self { extent, edges, ..*self }.validated()
            }
            _ => self.with_extent(extent),
        }
    }

    /// The first coordinate.
    pub fn origin(&self) -> i64 {
        self.origin
    }

    /// The number of coordinates.
    pub fn extent(&self) -> i64 {
        self.extent
    }

    /// The number of the first chunk.
    pub fn first_chunk(&self) -> i64 {
        self.first_chunk
    }

    /// The size of every chunk, if the axis is fixed.
    pub fn fixed_size(&self) -> Option<i64> {
        match &self.edges {
            Edges::Fixed(size) => Some(size.get()),
            Edges::Zero => Some(0),
            Edges::Varying(_) => None,
        }
    }

    /// The number of chunks that hold data.
    pub fn chunk_count(&self) -> i64 {
        if self.extent == 0 { 0 } else { self.split(self.extent - 1).0 + 1 }
    }

    /// The number of edges, with those wholly past the extent.
    pub fn cell_count(&self) -> i64 {
        match &self.edges {
            Edges::Varying(list) => list.chunk_count,
            Edges::Zero | Edges::Fixed(_) => self.chunk_count(),
        }
    }

    /// The size, clipped to the array, of each chunk that holds data.
    pub fn data_sizes(&self) -> impl Iterator<Item = i64> {
        self.chunks().map(|number| self.known_chunk(number).data_size)
    }

    /// The edges as `(edge, count)` pairs, the form that rectilinear metadata takes.
    pub fn edge_runs(&self) -> impl ExactSizeIterator<Item = (i64, i64)> + Clone {
        let count = self.list().map_or(usize::from(self.extent > 0), |list| list.pair_count());
        (0..count).map(|number| match self.list() {
            Some(list) => list.pair(number),
            None => (self.edge_range().0, self.chunk_count()),
        })
    }

    fn list(&self) -> Option<&EdgeList> {
        if let Edges::Varying(list) = &self.edges { Some(list) } else { None }
    }

    #[inline]
    pub(crate) fn coordinates(&self) -> Range<i64> {
        self.origin..self.origin + self.extent
    }

    /// The numbers of the chunks that hold data.
    pub(crate) fn chunks(&self) -> Range<i64> {
        self.first_chunk..self.first_chunk + self.chunk_count()
    }

    /// The numbers of all the chunks, with those wholly past the extent.
    pub(crate) fn edge_numbers(&self) -> Range<i64> {
        self.first_chunk..self.first_chunk + self.cell_count()
    }

    /// The smallest and the largest edge.
    #[inline]
    pub(crate) fn edge_range(&self) -> (i64, i64) {
        match &self.edges {
            Edges::Fixed(size) => (size.get(), size.get()),
            Edges::Zero => (0, 0),
            Edges::Varying(list) => (list.smallest_edge, list.largest_edge),
        }
    }

    /// The edge of the chunk that holds `coordinate`, and an end up to which that edge repeats.
    pub(crate) fn edge_at(&self, coordinate: i64) -> (i64, i64) {
        let whole = (self.edge_range().0, self.extent);
        let (edge, end) = self.list().map_or(whole, |list| list.edge_at(coordinate - self.origin));
        (edge, self.origin + end)
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in ", self.extent)?;
        let pairs = joined(self.edge_runs(), |f, (edge, count)| match count {
            1 => write!(f, "{edge}"),
            _ => write!(f, "[{edge}, {count}]"),
        });
        match self.fixed_size() {
            Some(size) => write!(f, "{size}")?,
            None => write!(f, "[{pairs}]")?,
        }
        if (self.origin, self.first_chunk) != (0, 0) {
            write!(f, " from {} as chunk {}", self.origin, self.first_chunk)?;
        }
        Ok(())
    }
}

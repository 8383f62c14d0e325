//! A caller's own axis grid, read once into an [`Axis`] so that nothing later rests on its answers.

use std::ops::Range;

use super::Axis;
use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory;

/// A rule that cuts an axis into chunks, for [`Axis::from_grid`].
///
/// ```
/// use zarrplan::{Axis, AxisGrid};
///
/// /// Chunk n holds the coordinates from 2^n up to 2^(n + 1).
/// struct Doubling;
///
/// impl AxisGrid for Doubling {
///     fn chunk_of(&self, coordinate: i64) -> i64 { coordinate.ilog2().into() }
///     fn chunk_start(&self, chunk: i64) -> i64 { 1 << chunk }
///     fn chunk_size(&self, chunk: i64) -> i64 { 1 << chunk }
/// }
///
/// let axis = Axis::from_grid(&Doubling, 2..30)?;
/// assert_eq!(axis.to_string(), "30 in [2, 4, 8, 16] from 2 as chunk 1");
/// # Ok::<(), zarrplan::Error>(())
/// ```
pub trait AxisGrid {
    /// The number of the chunk that holds `coordinate`.
    fn chunk_of(&self, coordinate: i64) -> i64;

    /// The first coordinate of a chunk.
    fn chunk_start(&self, chunk: i64) -> i64;

    /// The declared size of a chunk. The next chunk starts where this one ends.
    fn chunk_size(&self, chunk: i64) -> i64;

    /// The size of a chunk clipped to the array. Only the last chunk may be clipped.
    fn data_size(&self, chunk: i64) -> i64 {
        self.chunk_size(chunk)
    }
}

impl Axis {
    /// Reads the chunks of `grid` that hold `coordinates`. The axis has those chunks whole, so it
    /// may reach further at either end: clipping one would call it covered when it is not.
    ///
    /// A grid that contradicts itself is `InvalidArgument`, and more than 2^32 - 1 chunks `Limit`.
    pub fn from_grid(grid: &(impl AxisGrid + ?Sized), coordinates: Range<i64>) -> Result<Self> {
        if coordinates.is_empty() {
            return Self::from_edges(&[])?.starting_at(coordinates.start, 0);
        }
        let contradiction = |what: std::fmt::Arguments| {
            Err(error!(InvalidArgument, "the axis grid contradicts itself: {what}"))
        };
        let (low, high) = (coordinates.start, coordinates.end - 1);
        let (first, last) = (grid.chunk_of(low), grid.chunk_of(high));
        if first > last {
            return contradiction(format_args!(
                "{low} is in chunk {first}, {high} in chunk {last}"
            ));
        }
        check::entries(&[last.saturating_sub(first).saturating_add(1)])?;

        let origin = grid.chunk_start(first);
        let (mut end, mut pairs) = (origin, Vec::<(i64, i64)>::new());
        for chunk in first..=last {
            let (start, size) = (grid.chunk_start(chunk), grid.chunk_size(chunk));
            let data = grid.data_size(chunk);
            if start != end {
                return contradiction(format_args!("chunk {chunk} starts at {start}, not {end}"));
            }
            if data <= 0 || data > size || (data < size && chunk < last) {
                return contradiction(format_args!("chunk {chunk} has size {size}, data {data}"));
            }
            end = check::fits("the chunk's end", i128::from(start) + i128::from(data))?;
            let asked = [(first, low), (last, high)].into_iter().filter(|pair| pair.0 == chunk);
            for coordinate in asked.map(|pair| pair.1).chain([start, end - 1]) {
                let found = grid.chunk_of(coordinate);
                if found != chunk || !(start..end).contains(&coordinate) {
                    return contradiction(format_args!(
                        "{coordinate} is in chunk {found}, but chunk {chunk} is [{start}, {end})"
                    ));
                }
            }
            match pairs.last_mut() {
                Some((edge, count)) if *edge == size => *count += 1,
                _ => memory::push(&mut pairs, (size, 1))?,
            }
        }
        let extent = check::fits("the extent", i128::from(end) - i128::from(origin))?;
        Self::simplest(pairs, extent)?.starting_at(origin, first)
    }
}

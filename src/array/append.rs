//! Growing an array along one axis, a block at a time.
//!
//! A *layer* is the cells of one chunk along that axis, and of the whole array on the others. Blocks are
//! gathered in memory until they complete a layer, which is then written. With shards of 256 frames and
//! inner chunks of 32, for example, every 32nd frame adds a layer to the staged shards, and every 256th
//! stores those shards and then the new shape.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayView, AsArray, Dimension};

use super::stored::Stored;
use super::unfinished::Unfinished;
use super::{Array, Element};
use crate::call::Call;
use crate::check;
use crate::error::{Error, Result, error};
use crate::grid::{Axis, Grid, product};
use crate::kernel::{memory, zeros};
use crate::node::Claim;
use crate::transfer::{Recast, Request, Target};

/// Grows a stored array along one axis. It encodes each chunk once and writes each shard once, however small
/// the blocks are, and holds one layer of chunks in memory.
///
/// The shape is stored after the cells, whenever a layer of objects is complete and at each
/// [flush](Appender::flush). So a reader never sees cells that are not there, even after a kill. Dropping it
/// flushes, and drops any error.
///
/// ```
/// use zarrplan::{Array, Store, ndarray::array};
///
/// let store = Store::memory();
/// store.put(".zarray", r#"{"zarr_format": 2, "shape": [0, 2], "chunks": [100, 2], "order": "C",
///     "dtype": "<i4", "fill_value": 0}"#)?;
/// let mut appender = Array::open_in(&store, "")?.appender(0)?;
/// for step in 0..3 {
///     appender.write(&array![[step, -step]])?;
/// }
/// appender.flush()?;
/// assert_eq!(Array::open_in(&store, "")?.shape(), [3, 2]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
pub struct Appender {
    /// Its shape reaches at least to the end of the current layer, and is not stored.
    array: Array,
    axis: usize,
    /// The array's shape, with all that was appended.
    shape: Vec<i64>,
    /// The extents on the axis that the metadata has, and that has left the buffer.
    stored: i64,
    written: i64,
    /// The current layer in C order. It is empty until the first block.
    buffer: Vec<u8>,
    shards: Unfinished,
    /// Once the store has failed, it is unknown which staged cells are sound.
    failure: Option<Error>,
    process: u32,
    claim: Claim,
}

impl Array {
    /// An appender to the stored array, from the shape that is stored now. While it lives, a second one and a
    /// resize are `Exists`. It reports to this view's monitor.
    pub fn appender(&self, axis: usize) -> Result<Appender> {
        let (store, path) = (self.store(), self.path());
        let rank = self.layout().grid().rank() as i64;
        check::within("axis", axis as i128, 0..rank)?;
        self.stored.check_writable()?;
        self.stored.conversion(None)?;
        let claim = Claim::take(store, path, &self.call())?;
        store.clear_staged(path)?;
        let shape = claim.layout.grid().shape();
        // The array may have been made anew since this handle was opened.
        let array = Array::with_layout(store, path, &claim.layout, None)?
            .monitored_by(self.monitor.clone());
        let extent =
            *shape.get(axis).ok_or(Error::outside("axis", axis as i128, 0..shape.len() as i64))?;
        Ok(Appender {
            array,
            axis,
            shape,
            stored: extent,
            written: extent,
            buffer: Vec::new(),
            shards: Unfinished::staged(),
            failure: None,
            process: std::process::id(),
            claim,
        })
    }
}

impl Appender {
    /// The array's shape with all that was appended, whether or not it is stored yet.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// Appends a block, which has the array's shape on the other axes. Numbers are converted as
    /// [`Array::write`] converts them.
    ///
    /// If its shape or its values are refused, nothing is appended. If the store fails or the call is
    /// cancelled, the array keeps the shape that was last stored, and all later calls fail.
    pub fn write<'a, T: Element, D: Dimension>(
        &mut self,
        block: impl AsArray<'a, T, D>,
    ) -> Result<()> {
        let block: ArrayView<T, D> = block.into();
        let fits = |(axis, (&given, &own))| axis == self.axis || given as i64 == own;
        if block.ndim() != self.shape.len()
            || !block.shape().iter().zip(&self.shape).enumerate().all(fits)
        {
            let (given, own, axis) = (block.shape(), &self.shape, self.axis);
            return Err(self.array.stored.locate(error!(
                ShapeMismatch,
                "a block of shape {given:?} cannot be appended to {own:?} along axis {axis}"
            )));
        }
        let (count, mut copy) = (block.shape()[self.axis] as i64, Vec::new());
        if block.as_slice().is_none() {
            copy = memory::reserve(block.len())?;
            block.iter().for_each(|&cell| copy.push(cell));
        }
        self.write_bytes(
            count,
            Some(T::DATA_TYPE),
            bytemuck::cast_slice(block.as_slice().unwrap_or(&copy)),
        )
    }

    /// [`Appender::write`] for a block in C order, with `count` cells along the axis. `data_type` names its
    /// items as Zarr v3 does, and `None` means the array's own.
    pub fn write_bytes(&mut self, count: i64, data_type: Option<&str>, cells: &[u8]) -> Result<()> {
        self.check_usable()?;
        let stored = self.array.stored.clone();
        let block =
            Block::new(self, count, data_type, cells).map_err(|error| stored.locate(error))?;
        self.attempt(count as u64, |this, call| {
            let (start, end) = (this.shape[this.axis], this.shape[this.axis] + count);
            while this.shape[this.axis] < end {
                let (at, layer) = (this.shape[this.axis], this.layer()?);
                let taken = end.min(layer.end) - at;
                block.copy(at - start..at - start + taken, &mut this.buffer, &layer, at)?;
                this.shape[this.axis] += taken;
                if at + taken == layer.end {
                    this.write_layer(layer, call)?;
                }
                call.count(taken as u64);
            }
            Ok(())
        })
    }

    /// Stores all that was appended, and then the new shape. Appending can go on, but the chunks and shards
    /// that are not full are then written again.
    pub fn flush(&mut self) -> Result<()> {
        self.check_usable()?;
        self.attempt(1, |this, call| {
            if this.written < this.shape[this.axis] {
                let layer = this.layer()?;
                this.write_layer(layer, call)?;
            }
            this.store_shape(call)
        })
    }

    fn check_usable(&self) -> Result<()> {
        if self.process != std::process::id() {
            let refusal = error!(InvalidArgument, "an appender cannot be used after a fork");
            return Err(self.array.stored.locate(refusal));
        }
        self.failure.as_ref().map_or(Ok(()), |failure| {
            let kept = self.stored;
            Err(self.array.stored.locate(error!(
                Io,
                "the appender stopped at an extent of {kept}, so make a new one: {failure}"
            )))
        })
    }

    fn attempt(
        &mut self,
        total: u64,
        work: impl FnOnce(&mut Self, &Call) -> Result<()>,
    ) -> Result<()> {
        let call = &self.array.call();
        call.counting(total, || {
            work(self, call).inspect_err(|error| self.failure = Some(error.clone()))
        })
    }

    /// The level whose chunks make a layer. Shards that are made in memory are written whole.
    fn level(&self) -> usize {
        self.array.stored.streams_shards().into()
    }

    /// The layer that the buffer is for, once the layout reaches that far and the buffer has its size.
    fn layer(&mut self) -> Result<Range<i64>> {
        let (stored, at) = (&self.array.stored, self.written);
        let chunk_at = |stored: &Stored, level: usize| {
            let axis = &stored.layout.grid_at(level).axes()[self.axis];
            axis.chunk_of(at).map(|number| axis.known_chunk(number))
        };
        if !chunk_at(stored, 0).is_ok_and(|object| object.data_size == object.codec_size) {
            let layout = self.claim.layout_with(&self.grid(at + 1, true)?)?;
            self.array.stored = stored.reshaped(layout)?.into();
        }
        let chunk = chunk_at(&self.array.stored, self.level())?;
        let extents = (0..self.shape.len())
            .map(|a| if a == self.axis { chunk.codec_size } else { self.shape[a] });
        let cells =
            product(extents).and_then(|cells| usize::try_from(cells).ok()).unwrap_or(usize::MAX);
        let size = cells.saturating_mul(self.array.stored.options().item_size);
        if self.buffer.len() != size {
            self.buffer = Vec::new();
            self.buffer = memory::zeroed(size)?;
            memory::prefault(self.buffer.as_ptr(), size);
        }
        Ok(chunk.start..chunk.start + chunk.codec_size)
    }

    /// The grid for an extent on the axis, or with `is_rounded` for the end of the object there. A rectilinear
    /// axis that is too short repeats its last edge.
    fn grid(&self, extent: i64, is_rounded: bool) -> Result<Grid> {
        let layout = &self.array.stored.layout;
        let (mut axes, own) = (layout.grid().axes().to_vec(), &layout.grid().axes()[self.axis]);
        let mut grown = own.with_extent(extent).or_else(|_| {
            let least = layout.levels().first().map_or(1, |level| level.inner_shape[self.axis]);
            let edge = own.edge_runs().last().map_or(least, |(edge, _)| edge);
            Axis::listed(own.edge_runs().chain([(edge, 1)]), extent)
        })?;
        if is_rounded {
            let last = grown.known_chunk(grown.find(extent - 1));
            let end =
                check::fits("the extent", i128::from(last.start) + i128::from(last.codec_size))?;
            grown = grown.with_extent(end)?;
        }
        axes[self.axis] = grown;
        Grid::new(axes)
    }

    /// Writes what the buffer has of a layer.
    fn write_layer(&mut self, layer: Range<i64>, call: &Call) -> Result<()> {
        let (stored, axis, end) = (&self.array.stored, self.axis, self.shape[self.axis]);
        let (mut start, mut count, mut strides) =
            (zeros(self.shape.len()), self.shape.clone(), self.shape.clone());
        (start[axis], count[axis], strides[axis]) =
            (self.written, end - self.written, layer.end - layer.start);
        strides.iter_mut().rfold(stored.options().item_size as i64, |stride, extent| {
            stride * std::mem::replace(extent, stride)
        });
        let view = stored.layout.transform().slice(&start, &count, None)?;
        let offset = (self.written - layer.start) * strides[axis];
        let targets = [Target::new(&view).strides(&strides).at(offset as usize)];
        let parts = stored.plan_write(None, &targets, Request::of_slice(&self.buffer))?;
        // Chunks that hold earlier cells are changed under their locks, since others may write those cells.
        // That is so only at the start and after a flush, when nothing is staged.
        let staged = (self.written == layer.start).then_some(&self.shards);
        stored.write(parts, None, staged, &call.uncounted())?;
        self.written = end;
        let objects = &stored.layout.grid().axes()[axis];
        let object = objects.known_chunk(objects.find(end - 1));
        if end == object.start + object.codec_size { self.store_shape(call) } else { Ok(()) }
    }

    fn store_shape(&mut self, call: &Call) -> Result<()> {
        if self.stored < self.written {
            let (stored, call) = (&self.array.stored, &call.uncounted());
            self.shards.commit(stored, call)?;
            self.claim.store_grid(
                &stored.store,
                &stored.path,
                &self.grid(self.written, false)?,
                call,
            )?;
            self.stored = self.written;
        }
        Ok(())
    }
}

impl Drop for Appender {
    fn drop(&mut self) {
        // What a forked child has inherited is still its parent's.
        if self.process == std::process::id() {
            let _ = self.flush();
            let _ = self.array.store().clear_staged(self.array.path());
        }
    }
}

impl fmt::Debug for Appender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Appender")
            .field("store", self.array.store())
            .field("path", &self.array.path()))
        .field("shape", &self.shape)
        .finish_non_exhaustive()
    }
}

/// A block whose size and values were checked. It has a *row* for each cell of the axes before the appender's.
struct Block<'a> {
    cells: &'a [u8],
    count: usize,
    row_count: usize,
    /// The bytes for one cell of the axis in a row, as they are given and as they are stored.
    given_size: usize,
    stored_size: usize,
    conversion: Option<super::convert::Conversion>,
}

impl<'a> Block<'a> {
    fn new(to: &Appender, count: i64, data_type: Option<&str>, cells: &'a [u8]) -> Result<Self> {
        let (stored, shape, axis) = (&to.array.stored, &to.shape, to.axis);
        check::not_negative("the count", count)?;
        check::fits("the new extent", i128::from(shape[axis]) + i128::from(count))?;
        let times = |factors: &[i64]| {
            factors
                .iter()
                .fold(1usize, |all, &n| all.saturating_mul(n.try_into().unwrap_or(usize::MAX)))
        };
        let (row_count, after) = (times(&shape[..axis]), times(&shape[axis + 1..]));
        let (given_item, stored_item) =
            (stored.request_item_size(data_type)?, stored.options().item_size);
        let (given_size, stored_size) =
            (after.saturating_mul(given_item), after.saturating_mul(stored_item));
        let (needed, found) =
            (times(&[count]).saturating_mul(row_count).saturating_mul(given_size), cells.len());
        if needed != found {
            return Err(error!(
                ShapeMismatch,
                "a block with {count} cells on axis {axis} of {shape:?} takes {needed} bytes, but has {found}"
            ));
        }
        let conversion = stored.conversion(data_type)?.map(|conversion| conversion.unswapped());
        if let Some(conversion) = conversion.filter(Recast::may_refuse_to_store) {
            let mut scratch = [0; 4096];
            for items in cells.chunks(scratch.len() / stored_item * given_item) {
                conversion
                    .to_chunk(items, &mut scratch[..items.len() / given_item * stored_item])?;
            }
        }
        Ok(Self { cells, count: count as usize, row_count, given_size, stored_size, conversion })
    }

    /// Copies some of its cells along the axis into a layer's buffer, from the coordinate `at` on.
    fn copy(
        &self,
        taken: Range<i64>,
        buffer: &mut [u8],
        layer: &Range<i64>,
        at: i64,
    ) -> Result<()> {
        let (count, thickness) =
            ((taken.end - taken.start) as usize, (layer.end - layer.start) as usize);
        for row in (0..self.row_count).take_while(|_| self.given_size > 0) {
            let from = (row * self.count + taken.start as usize) * self.given_size;
            let to = (row * thickness + (at - layer.start) as usize) * self.stored_size;
            let given = &self.cells[from..][..count * self.given_size];
            let out = &mut buffer[to..][..count * self.stored_size];
            match &self.conversion {
                Some(conversion) => conversion.to_chunk(given, out)?,
                None => out.copy_from_slice(given),
            }
        }
        Ok(())
    }
}

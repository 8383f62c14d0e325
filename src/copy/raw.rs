//! The copier's raw entry points, and the safe ones over byte slices.

use super::nest::NO_CHUNK;
use super::nest::Operation::{self, Fill, Gather, Pad, Scatter};
use super::planes::CACHED;
use super::{Buffer, Bytes, Copier, pad};
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::kernel::PerAxis;
use crate::kernel::arch::prefetch_bytes;
use crate::partition::Row;

impl Copier {
    /// Copies a row's cells from its chunk into the request. Request strides that overlap are
    /// `InvalidArgument`.
    pub fn gather(&self, row: i64, chunk: &[u8], request: &mut [u8]) -> Result<()> {
        self.between_slices(Gather, row, chunk, request)
    }

    /// Copies a row's cells from the request into its chunk. Where a cell is named twice, the later
    /// request cell in C order wins.
    pub fn scatter(&self, row: i64, chunk: &mut [u8], request: &[u8]) -> Result<()> {
        self.between_slices(Scatter, row, request, chunk)
    }

    /// For a chunk that is not stored: writes the item `value` to the row's request cells.
    pub fn fill(&self, row: i64, value: &[u8], request: &mut [u8]) -> Result<()> {
        self.between_slices(Fill, row, value, request)
    }

    /// Writes the item `value` to the chunk's cells past the array's edge, which scatter leaves.
    pub fn pad(&self, row: i64, value: &[u8], chunk: &mut [u8]) -> Result<()> {
        self.between_slices(Pad, row, value, chunk)
    }

    fn between_slices(
        &self,
        op: Operation,
        row: i64,
        source: &[u8],
        target: &mut [u8],
    ) -> Result<()> {
        // SAFETY: both buffers are borrowed as the operation uses them.
        unsafe { self.copy(op, row, Buffer::source(source), Buffer::target(target)) }
    }

    /// Checks everything, and then moves the row's cells.
    ///
    /// # Safety
    /// `source` is readable and `target` writable. Meanwhile no other thread writes the row's cells
    /// in either, or reads them in `target`.
    #[inline(always)]
    pub(crate) unsafe fn copy(
        &self,
        op: Operation,
        row: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        // The start of a chunk arrives while its row is worked out. A small request may want little of
        // a large chunk, whose first line still brings its page entry.
        const HEAD: usize = 2048;
        if let Gather | Scatter = op {
            let chunk = if op == Gather { source } else { target };
            let is_wanted = chunk.size <= HEAD || self.request.size > CACHED;
            prefetch_bytes(chunk.start, if is_wanted { chunk.size.min(HEAD) } else { 64 });
        }
        let like = if let Some(usual) = &self.usual { usual.find(self, op, row) } else { None };
        let Some(like) = like else {
            // SAFETY: by the caller.
            return unsafe { self.work_out_and_copy(op, row, source, target) };
        };
        let (source, target) = self.trim(op, like.chunk_size, source, target)?;
        // SAFETY: as below.
        unsafe { like.copy(op, self.item_size, source, target) }
    }

    /// # Safety
    /// As for [`Self::copy`].
    #[inline(never)]
    unsafe fn work_out_and_copy(
        &self,
        op: Operation,
        row: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        let (row, mut strides) = (self.partition.row(row)?, PerAxis::new());
        let chunk_size = if op == Fill { 0 } else { self.chunk_strides(row, &mut strides)? };
        let (source, target) = self.trim(op, chunk_size, source, target)?;
        // SAFETY: by the caller. The buffers are apart, and a request that is written is writable.
        unsafe {
            if op == Pad {
                return self.pad_row(row, &strides, source, target);
            }
            let mut nest = self.nest(if op == Fill { NO_CHUNK } else { &strides });
            nest.add_row(row);
            nest.copy(op, self.bytes(op), source, target)
        }
    }

    /// # Safety
    /// As for [`pad`].
    #[inline(never)]
    unsafe fn pad_row(
        &self,
        row: Row,
        strides: &[i64],
        value: Buffer,
        chunk: Buffer,
    ) -> Result<()> {
        if self.clipped_chunks {
            return Ok(());
        }
        let unset = AxisChunk { number: 0, start: 0, data_size: 0, codec_size: 0 };
        let mut axes: PerAxis<_> = strides.iter().map(|_| unset).collect();
        row.for_each_chunk(|axis, chunk| axes[axis] = chunk);
        // SAFETY: by the caller.
        unsafe { pad(self.item_size, &axes, strides, Bytes::Plain, value, chunk) }
    }

    /// Checks that each buffer holds its whole shape under its strides, and that they do not
    /// overlap. Returns just that much of the source and of the target.
    #[inline(always)]
    fn trim(
        &self,
        op: Operation,
        chunk_size: usize,
        source: Buffer,
        target: Buffer,
    ) -> Result<(Buffer, Buffer)> {
        let source = match op {
            Gather => source.first("chunk buffer", chunk_size)?,
            Scatter => source.first("request buffer", self.request_size())?,
            Fill | Pad => source.first("value", self.item_size())?,
        };
        let target = match op {
            Scatter | Pad => target.first("chunk buffer", chunk_size)?,
            Gather | Fill => {
                self.request.check_writable()?;
                target.first("request buffer", self.request_size())?
            }
        };
        source.check_apart(target)?;
        Ok((source, target))
    }
}

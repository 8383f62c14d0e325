//! The copier's raw entry points, and the safe ones over byte slices.

use super::nest::Operation::{self, Fill, Gather, Pad, Scatter};
use super::nest::{NO_CHUNK, Offsets};
use super::{Buffer, Bytes, Copier, pad};
use crate::error::Result;
use crate::grid::AxisChunk;
use crate::kernel::PerAxis;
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
        number: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        if let Gather | Scatter = op {
            if op == Gather { source } else { target }.prefetch_start(self.request.size);
        }
        let (row, mut strides) = (self.partition.row(number)?, PerAxis::new());
        let as_box = self.as_box.as_ref().filter(|_| op != Pad);
        let interior = as_box
            .filter(|_| op != Fill)
            .and_then(|own| own.interiors[usize::from(op == Scatter)].as_ref()?.chunk(number));
        if let Some(chunk) = interior {
            let (source, target) =
                self.trim(op, chunk.interior.chunk_size as usize, source, target)?;
            // SAFETY: the row's cells are this thread's, and `trim` checked the buffers as it does below.
            return unsafe {
                chunk.copy(Offsets { chunk: 0, request: self.request.start }, source, target)
            };
        }
        let mut chunk_size = 0;
        if as_box.is_none() && op != Fill {
            chunk_size = self.chunk_strides(row, &mut strides)?;
        }
        let mut nest = self.nest(if op == Fill { NO_CHUNK } else { &strides });
        if let Some(own) = as_box {
            chunk_size = own.cells().add_row(number, &mut nest) as usize;
            if op == Fill {
                nest.stay_in_chunk();
            }
        } else if op != Pad {
            nest.add_row(row);
        }
        let (source, target) = self.trim(op, chunk_size, source, target)?;
        // SAFETY: the row's cells are this thread's. `trim` found the buffers apart, and that a request
        // which is written has bytes of its own for each cell.
        unsafe {
            match op {
                Pad if self.clipped_chunks => Ok(()),
                Pad => pad(self.item_size, &chunk_of(row, strides.len()), &strides, source, target),
                _ => nest.copy(op, Bytes::Plain, source, target),
            }
        }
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

#[inline(never)]
fn chunk_of(row: Row, rank: usize) -> PerAxis<AxisChunk> {
    let mut axes: PerAxis<_> = (0..rank).map(|_| AxisChunk::UNSET).collect();
    row.for_each_chunk(|axis, chunk| axes[axis] = chunk);
    axes
}

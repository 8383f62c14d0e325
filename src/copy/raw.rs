//! The copier's raw entry points, and the safe ones over byte slices.

use super::binding::Place;
use super::operation::Operation::{self, Fill, Gather, Pad, Scatter};
use super::{Copier, PerAxis};
use crate::error::{Result, error};
use crate::kernel::cpu::prefetch_bytes;
use crate::kernel::plane::{Cursor, copy_plane};

/// Memory by its lowest address. Only a copy's target is written through it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub start: *mut u8,
    pub size: usize,
}

impl Buffer {
    pub(super) fn source(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut(), size: bytes.len() }
    }

    pub(super) fn target(bytes: &mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), size: bytes.len() }
    }

    /// The first `size` bytes.
    #[inline]
    pub(super) fn first(self, what: &str, size: usize) -> Result<Self> {
        let found = self.size;
        if found < size {
            return Err(error!(InvalidArgument, "the {what} has {found} bytes, but needs {size}"));
        }
        Ok(Self { size, ..self })
    }
}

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
        // A small chunk arrives while its row is worked out.
        const HEAD: usize = 2048;
        if let Gather | Scatter = op {
            let chunk = if op == Gather { source } else { target };
            prefetch_bytes(chunk.start, chunk.size.min(HEAD));
        }
        let Some(known) = self.alike.as_ref().and_then(|alike| alike.find(op, row)) else {
            // SAFETY: by the caller.
            return unsafe { self.work_out_and_copy(op, row, source, target) };
        };
        let at = self.cursor(op, known.chunk_size, source, target)?;
        // SAFETY: the plane is the row's cells, and the buffers were checked.
        unsafe { copy_plane(at.moved(known.offsets), known.plane) };
        Ok(())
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
        let (mut place, mut strides) = (Place::default(), PerAxis::new());
        self.binding.locate(row, &mut place)?;
        let chunk_size = if op == Fill { 0 } else { self.chunk_strides(&place, &mut strides)? };
        let at = self.cursor(op, chunk_size, source, target)?;
        if !(op == Pad && self.clipped_chunks) {
            // SAFETY: the buffers were checked.
            unsafe { self.binding.copy(op, &place, &strides, at) };
        }
        Ok(())
    }

    /// Checks that each buffer holds its whole shape under its strides, and that they do not
    /// overlap. Returns the cursor that [`Binding::copy`](super::binding::Binding::copy) takes.
    #[inline(always)]
    fn cursor(
        &self,
        op: Operation,
        chunk_size: usize,
        source: Buffer,
        target: Buffer,
    ) -> Result<Cursor> {
        let source = match op {
            Gather => source.first("chunk buffer", chunk_size)?,
            Scatter => source.first("request buffer", self.request_size())?,
            Fill | Pad => source.first("value", self.binding.item_size as usize)?,
        };
        let target = match op {
            Scatter | Pad => target.first("chunk buffer", chunk_size)?,
            Gather | Fill => {
                self.check_writable()?;
                target.first("request buffer", self.request_size())?
            }
        };
        let (from, to) = (source.start.addr(), target.start.addr());
        if from.abs_diff(to) < if from < to { source.size } else { target.size } {
            return Err(error!(InvalidArgument, "the source and the target of a copy overlap"));
        }
        Ok(Cursor { source: source.start, target: target.start }.moved(match op {
            Gather | Fill => (0, self.request_start),
            Scatter => (self.request_start, 0),
            Pad => (0, 0),
        }))
    }
}

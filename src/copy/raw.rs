//! The copier's raw entry points, and the safe ones over byte slices.

use std::ptr::copy_nonoverlapping;

use super::binding::{Binding, Place};
use super::nest::{Direction, Loop, Nest};
use super::{Copier, PerAxis};
use crate::check::MAX_RANK;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    /// Chunk to request.
    Gather,
    /// Request to chunk.
    Scatter,
    /// Value to request.
    Fill,
    /// Value to chunk.
    Pad,
}

impl Copier {
    /// Copies a row's cells from its chunk into the request. Request strides that overlap are
    /// `InvalidArgument`.
    pub fn gather(&self, row: i64, chunk: &[u8], request: &mut [u8]) -> Result<()> {
        self.between_slices(Operation::Gather, row, chunk, request)
    }

    /// Copies a row's cells from the request into its chunk. Where a cell is named twice, the later
    /// request cell in C order wins.
    pub fn scatter(&self, row: i64, chunk: &mut [u8], request: &[u8]) -> Result<()> {
        self.between_slices(Operation::Scatter, row, request, chunk)
    }

    /// For a chunk that is not stored: writes the item `value` to the row's request cells.
    pub fn fill(&self, row: i64, value: &[u8], request: &mut [u8]) -> Result<()> {
        self.between_slices(Operation::Fill, row, value, request)
    }

    /// Writes the item `value` to the chunk's cells past the array's edge, which scatter leaves.
    pub fn pad(&self, row: i64, value: &[u8], chunk: &mut [u8]) -> Result<()> {
        self.between_slices(Operation::Pad, row, value, chunk)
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
    pub(crate) unsafe fn copy(
        &self,
        op: Operation,
        row: i64,
        source: Buffer,
        target: Buffer,
    ) -> Result<()> {
        use Operation::{Fill, Gather, Pad, Scatter};
        // A small chunk arrives while its row is worked out.
        const HEAD: usize = 2048;
        if let Gather | Scatter = op {
            let chunk = if op == Gather { source } else { target };
            prefetch_bytes(chunk.start, chunk.size.min(HEAD));
        }
        let (mut place, mut strides) = (Place::default(), PerAxis::new());
        self.binding.locate(row, &mut place)?;
        let chunk_size = if op == Fill { 0 } else { self.chunk_strides(&place, &mut strides)? };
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

        let at = Cursor { source: source.start, target: target.start };
        // SAFETY: each buffer holds its whole shape under its strides, and they do not overlap.
        unsafe {
            match op {
                Gather => self.binding.gather(&place, &strides, at.moved((0, self.request_start))),
                Scatter => {
                    self.binding.scatter(&place, &strides, at.moved((self.request_start, 0)))
                }
                Fill => self.binding.fill(&place, at.moved((0, self.request_start))),
                Pad if self.clipped_chunks => {}
                Pad => self.binding.pad(&place, &strides, at),
            }
        }
        Ok(())
    }
}

/// # Safety
/// For each of these, `at` holds the addresses of the chunk's first cell (or of the value) and of
/// request position zero. Under the strides, the cells that the call names are readable in the
/// source and writable in the target, where each has bytes of its own.
impl Binding {
    #[inline(always)]
    pub(super) unsafe fn gather(&self, place: &Place, chunk_strides: &[i64], at: Cursor) {
        let mut nest = Nest::default();
        self.add_loops(place, chunk_strides, &mut nest);
        // SAFETY: the loops name the row's cells.
        unsafe { self.run(&mut nest, Direction::ToRequest, false, at) }
    }

    pub(super) unsafe fn scatter(&self, place: &Place, chunk_strides: &[i64], at: Cursor) {
        let mut nest = Nest::default();
        self.add_loops(place, chunk_strides, &mut nest);
        nest.skip_overwritten();
        // SAFETY: the loops name the row's cells.
        unsafe { self.run(&mut nest, Direction::ToChunk, self.is_broadcast, at) }
    }

    pub(super) unsafe fn fill(&self, place: &Place, at: Cursor) {
        let mut nest = Nest::default();
        self.add_loops(place, &[0; MAX_RANK], &mut nest);
        // SAFETY: the loops name the row's request cells, and under strides of 0 the value.
        unsafe { self.run(&mut nest, Direction::ToRequest, true, at) }
    }

    /// The padding is a box for each clipped axis: past the edge there, and inside it on earlier axes.
    unsafe fn pad(&self, place: &Place, chunk_strides: &[i64], at: Cursor) {
        for clipped in
            (0..place.chunk.len()).filter(|&a| place.chunk[a].data_size < place.chunk[a].codec_size)
        {
            let mut nest = Nest::default();
            for (axis, (chunk, &stride)) in place.chunk.iter().zip(chunk_strides).enumerate() {
                let first = if axis == clipped { chunk.data_size } else { 0 };
                let end = if axis < clipped { chunk.data_size } else { chunk.codec_size };
                nest.shift((first * stride, 0));
                if end - first > 1 {
                    nest.add(Loop::even(end - first, stride, 0));
                }
            }
            // SAFETY: the loops name cells of the chunk's codec shape, and the value.
            unsafe { self.run(&mut nest, Direction::ToChunk, true, at) }
        }
    }

    /// `one_value` says that every source offset is 0.
    unsafe fn run(&self, nest: &mut Nest, direction: Direction, one_value: bool, mut at: Cursor) {
        const PATTERN: usize = 1024;
        let item = self.item_size;
        nest.arrange(direction);
        let width =
            (item * nest.fold(direction.orient((if one_value { 0 } else { item }, item)))) as usize;

        // A dense line of one value is copied from a pattern, as any other line would be.
        let mut pattern = std::mem::MaybeUninit::<[u8; PATTERN]>::uninit();
        let mut period = if one_value { item as usize } else { width };
        if period < width && 2 * period <= PATTERN {
            let (start, end) =
                (pattern.as_mut_ptr().cast::<u8>(), width.min(PATTERN / period * period));
            // SAFETY: the value has `period` bytes, and no copy passes `end`, which is in the pattern.
            unsafe {
                copy_nonoverlapping(at.source, start, period);
                while period < end {
                    copy_nonoverlapping(start, start.add(period), period.min(end - period));
                    period = end.min(2 * period);
                }
            }
            at.source = start;
        }
        nest.for_each_plane(direction, (width, period), |offsets, plane| {
            // SAFETY: the planes make up the loops' cells.
            unsafe { copy_plane(at.moved(offsets), plane) }
        });
    }
}

//! The *interior* of a box: its chunks that all have the same cells. Their loops and their kernel are chosen
//! once, and each of them then differs only by an offset in the request.
//!
//! Take `[5, 3:30]` in chunks of 8 x 8. It touches four chunks, and crosses the second and the third from edge
//! to edge. So those two are its interior, and the cells of the third lie 8 items further on in the request.

use std::ops::Range;

use super::bounds::{Bounds, Reach};
use super::nest::{NO_CHUNK, Nest, Offsets, Operation};
use super::planes::prefetch_for;
use super::{Buffer, Bytes, Hyperslab, Window};
use crate::error::Result;
use crate::kernel::copy::{Kernel, Planes};
use crate::kernel::divide::take_digit;
use crate::kernel::{Dims, shortcuts_are_on};

/// Fewer chunks do not repay the choosing.
const LEAST_CHUNKS: i64 = if cfg!(test) { 1 } else { 8 };

/// All that decides how cells are copied, besides where they lie.
#[derive(Clone, Copy)]
pub(crate) struct Movement {
    /// A gather or a scatter.
    pub op: Operation,
    pub bytes: Bytes,
    pub item_size: i64,
    pub request_size: usize,
    pub max_gap: i64,
}

#[derive(Debug)]
pub(crate) struct Interior {
    /// The axes on which the box touches several chunks, from the last to the first.
    axes: Dims<InteriorAxis>,
    op: Operation,
    /// The offsets of the first item in the first interior chunk.
    start: Offsets,
    planes: Planes<'static>,
    reach: Reach,
    kernel: Kernel,
    /// What [`Nest::direct_offset`] gives for the window of that chunk.
    direct_offset: Option<usize>,
    pub window: Window,
    pub chunk_size: i64,
    pub is_covered: bool,
}

#[derive(Debug)]
struct InteriorAxis {
    chunk_count: i64,
    /// Which of the touched chunks are interior.
    chunks: Range<i64>,
    /// The bytes in the request from one of them to the next.
    step: i64,
}

/// One chunk of an interior.
#[derive(Clone, Copy)]
pub(crate) struct InteriorChunk<'a> {
    pub interior: &'a Interior,
    /// The bytes in the request from the first interior chunk to this one.
    shift: i64,
}

impl Interior {
    /// It is `None` if the box has few such chunks, or if their cells take more than one call of a kernel.
    #[inline(always)]
    pub fn new(cells: Hyperslab, movement: Movement) -> Option<Box<Self>> {
        (cells.row_count()? >= LEAST_CHUNKS && shortcuts_are_on()).then_some(())?;
        Self::choose(cells, movement).map(Box::new)
    }

    #[inline(never)]
    fn choose(cells: Hyperslab, movement: Movement) -> Option<Self> {
        let Movement { op, bytes, item_size, request_size, max_gap } = movement;
        let (mut axes, mut count, mut first_row, mut rows) = (Dims::new(), 1, 0, 1);
        for own in cells.axes.iter().rev().filter(|own| own.cut.chunk_count > 1) {
            let ((chunks, step), chunk_count) = (own.interior()?, own.cut.chunk_count);
            count *= chunks.end - chunks.start;
            (first_row, rows) = (first_row + chunks.start * rows, rows * chunk_count);
            axes.push(InteriorAxis { chunk_count, chunks, step });
        }
        (count >= LEAST_CHUNKS).then_some(())?;
        let mut nest = Nest::new(item_size, NO_CHUNK, NO_CHUNK, Offsets::default());
        let chunk_size = cells.add_row(first_row, &mut nest);
        let window = nest.window(chunk_size, max_gap);
        let planes = nest.as_one_plane(op, bytes, prefetch_for(op, request_size))?;
        let start = std::mem::take(&mut nest.start);
        cells.add_row(first_row, &mut nest);
        nest.start.chunk -= window.bytes.start;
        Some(Self {
            axes,
            op,
            start,
            reach: Reach::of_planes(&planes),
            kernel: Kernel::new(&planes),
            planes,
            direct_offset: nest.direct_offset(window.bytes.end - window.bytes.start),
            window,
            chunk_size,
            is_covered: cells.covers(first_row),
        })
    }

    /// The chunk of one of the box's rows, if it is interior.
    #[inline(always)]
    pub fn chunk(&self, mut row: i64) -> Option<InteriorChunk<'_>> {
        let mut shift = 0;
        for InteriorAxis { chunk_count, chunks, step } in &self.axes {
            let nth = take_digit(&mut row, *chunk_count);
            chunks.contains(&nth).then_some(())?;
            shift += (nth - chunks.start) * step;
        }
        Some(InteriorChunk { interior: self, shift })
    }
}

impl InteriorChunk<'_> {
    /// Where the request holds just the bytes of its window, in the chunk's order.
    #[inline(always)]
    pub fn direct_offset(self) -> Option<usize> {
        Some((self.interior.direct_offset? as i64 + self.shift) as usize)
    }

    /// Moves the cells. `origin` is added to their offsets.
    ///
    /// # Safety
    /// The buffers and the chunk's cells are as [`Nest::copy`] requires.
    #[inline(always)]
    pub unsafe fn copy(self, origin: Offsets, source: Buffer, target: Buffer) -> Result<()> {
        let Interior { op, start, planes, reach, kernel, .. } = self.interior;
        let start = origin + *start + Offsets { chunk: 0, request: self.shift };
        let at = Bounds { source, target }.admit(op.orient(start), *reach)?;
        // SAFETY: the planes are the chunk's cells, which `admit` found inside the buffers, and the kernel
        // was chosen for them.
        unsafe { kernel.copy(at, planes) };
        Ok(())
    }
}

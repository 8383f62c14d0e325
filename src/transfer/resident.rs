//! Whole reads and writes in one call, for a host that has the decoded chunks in memory.

use std::ptr::null_mut;

use super::buffers::{copy_shares, is_all_fill, repeat};
use super::patches::Patching;
use super::plan::TransferPlan;
use super::target::TargetRules;
use super::touched::{Touched, chunk_number_strides};
use super::visit::Visit;
use super::{Destination, Options, Target};
use crate::check;
use crate::copy::{AddressBook, Buffer, Operation, PointCopy, RequestLayout};
use crate::error::{Result, error};
use crate::grid::Grid;
use crate::kernel::arch::prefetch_bytes;
use crate::kernel::memory::{self, write};
use crate::transform::Transform;
use crate::zarr::Layout;

/// A chunk of fill value is made only if it has at most so many bytes for each cell that is read.
const FILL_PER_CELL: usize = 64;
const REQUEST_AHEAD: usize = 32 << 10;
const LARGEST_SHARE: usize = 4096;

impl Layout {
    /// Reads targets from decoded chunks that are all in memory. Points are not grouped by chunk
    /// first, which makes unsorted ones about twice as fast as a chunk at a time.
    ///
    /// `chunks` has every innermost chunk of the array in C order, and `None` for one that is not
    /// stored. Where targets share bytes of the request, the later wins. After an error nothing has
    /// changed.
    ///
    /// ```
    /// use zarrplan::{Layout, Mode, transfer::Target};
    ///
    /// let layout = Layout::from_json(r#"{"zarr_format": 2, "shape": [6], "chunks": [2],
    ///     "order": "C", "dtype": "|u1", "fill_value": 45}"#)?;
    /// let view = layout.transform().select_text("[5, 2, 0]", Mode::NUMPY)?;
    /// let (chunks, mut result) = ([Some(&b"ab"[..]), None, Some(b"ef")], [0; 3]);
    /// layout.gather(&layout.options()?, &[Target::new(&view)], chunks, &mut result)?;
    /// assert_eq!(&result, b"f-a");
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn gather<'c>(
        &self,
        options: &Options,
        targets: &[Target],
        chunks: impl IntoIterator<Item = Option<&'c [u8]>>,
        request: &mut [u8],
    ) -> Result<()> {
        let chunks = buffers(chunks.into_iter().map(|chunk| chunk.map(Buffer::source)))?;
        let call =
            Resident::new(self, options, Operation::Gather, &chunks, Buffer::target(request))?;
        // SAFETY: the chunks are borrowed, and the request mutably.
        unsafe { call.copy(&mut targets.iter().copied().map(Ok)) }.map(drop)
    }

    /// The reverse of [`Layout::gather`], into chunks that are stored: to touch another is
    /// `InvalidArgument`. Gives the places in `chunks`, in ascending order, of those that were written
    /// to and now hold nothing but the fill value.
    pub fn scatter<'c>(
        &self,
        options: &Options,
        targets: &[Target],
        chunks: impl IntoIterator<Item = Option<&'c mut [u8]>>,
        request: &[u8],
    ) -> Result<Vec<usize>> {
        let chunks = buffers(chunks.into_iter().map(|chunk| chunk.map(Buffer::target)))?;
        let call =
            Resident::new(self, options, Operation::Scatter, &chunks, Buffer::source(request))?;
        // SAFETY: the request is borrowed, and the chunks mutably.
        unsafe { call.copy(&mut targets.iter().copied().map(Ok)) }
    }
}

fn buffers(chunks: impl Iterator<Item = Option<Buffer>>) -> Result<Vec<Buffer>> {
    let (mut buffers, absent) = (Vec::new(), Buffer { start: null_mut(), size: 0 });
    chunks.into_iter().try_for_each(|chunk| memory::push(&mut buffers, chunk.unwrap_or(absent)))?;
    Ok(buffers)
}

/// Successive rows mostly move through the request from its start, but in pieces too short for the
/// processor to foresee. So each fetches its share of what comes later.
#[inline(always)]
fn prefetch_share(request: Buffer, row: usize, row_count: usize) {
    let share = request.size / row_count;
    let first = row * share + REQUEST_AHEAD;
    if share <= LARGEST_SHARE && first < request.size {
        prefetch_bytes(request.start.wrapping_add(first), share);
    }
}

/// One gather or scatter.
pub(crate) struct Resident<'a> {
    plan: TransferPlan,
    grid: &'a Grid,
    /// A chunk that is not stored starts at null.
    chunks: &'a [Buffer],
    request: Buffer,
    /// It is made when a target first asks for it, and is then `Some(None)` if the chunks do not suit.
    book: Option<Option<AddressBook>>,
    /// What the book has for chunks that are not stored.
    fill_chunk: Vec<u8>,
}

/// A target that has passed every check.
// A call has few, so boxing a variant would only add an allocation.
#[allow(clippy::large_enum_variant)]
enum Checked<'t> {
    ByChunk(Touched),
    ByCell(PointCopy<'t>),
}

impl<'a> Resident<'a> {
    pub fn new(
        layout: &'a Layout,
        options: &Options,
        op: Operation,
        chunks: &'a [Buffer],
        request: Buffer,
    ) -> Result<Self> {
        let (plan, grid) =
            (TransferPlan::new(layout, options, op)?, layout.grid_at(layout.shard_levels()));
        let (found, needed) = (chunks.len(), grid.chunk_count()?);
        if found as u64 != needed as u64 {
            return Err(error!(
                InvalidArgument,
                "{found} chunks are given, but there are {needed}"
            ));
        }
        Ok(Self { plan, grid, chunks, request, book: None, fill_chunk: Vec::new() })
    }

    /// Checks everything, and then moves the cells. Gives the chunks that a scatter has emptied.
    ///
    /// # Safety
    /// The chunks and the request are readable, and writable where the operation writes. Meanwhile
    /// no other thread writes the targets' cells in either, or the chunks that a scatter touches.
    pub unsafe fn copy<'t>(
        mut self,
        targets: &mut dyn Iterator<Item = Result<Target<'t>>>,
    ) -> Result<Vec<usize>> {
        let (mut checked, mut rows) = (Vec::new(), Vec::new());
        for target in targets {
            if let Some(target) = self.check(target?, &mut rows)? {
                memory::push(&mut checked, target)?;
            }
        }
        let (is_scatter, mut book) =
            (self.plan.op == Operation::Scatter, self.book.take().flatten());
        if is_scatter && book.is_some() {
            memory::grow(&mut rows, self.chunks.len())?;
        }
        let mut chunks = rows.iter().map(|&number| self.chunks[number]);
        for (request, cells) in &checked {
            // SAFETY: the targets' cells are this thread's, and `check` found each chunk whole and
            // apart from the request.
            unsafe {
                match (cells, &mut book) {
                    (Checked::ByChunk(touched), _) => {
                        (0..touched.count()).zip(&mut chunks).try_for_each(|(row, chunk)| {
                            prefetch_share(*request, row as usize, touched.count() as usize);
                            self.copy_chunk(&Visit::new(&self.plan, touched, row), chunk)
                        })
                    }
                    (Checked::ByCell(cells), Some(book)) => cells.copy(book, *request),
                    (Checked::ByCell(_), None) => unreachable!("such a target made the book"),
                }?;
            }
        }
        if !is_scatter {
            return Ok(Vec::new());
        }
        rows.extend(book.iter().flat_map(AddressBook::written));
        rows.sort_unstable();
        rows.dedup();
        rows.retain(|&number| {
            let Buffer { start, size } = self.chunks[number];
            // SAFETY: the chunk is stored, since it was written, and no other thread writes it.
            is_all_fill(&self.plan, unsafe { std::slice::from_raw_parts(start, size) })
        });
        Ok(rows)
    }

    /// Gives a target's part of the request, unless it is empty. If it goes a chunk at a time, those
    /// are added to `rows`.
    fn check<'t>(
        &mut self,
        target: Target<'t>,
        rows: &mut Vec<usize>,
    ) -> Result<Option<(Buffer, Checked<'t>)>> {
        let (transform, grid, item_size) = (target.transform, self.grid, self.plan.item_size);
        check::same_rank("a target's storage", transform.storage_rank(), grid.rank())?;
        let layout = target.layout(item_size)?;
        if layout.size == 0 {
            return Ok(None);
        }
        if self.plan.op == Operation::Gather {
            layout.check_writable()?;
        }
        let request = self.request.first("request buffer", target.end(&layout)?)?;
        self.plan.request_size = self.plan.request_size.max(request.size);
        let request = Buffer {
            start: request.start.wrapping_add(request.size - layout.size),
            size: layout.size,
        };
        if let Some(cells) = self.points(transform, &layout)? {
            return Ok(Some((request, Checked::ByCell(cells))));
        }
        let mut touched = Touched::at_level(self.plan.layout.shard_levels());
        let rules = TargetRules {
            grid,
            order: Some(self.plan.layout.order()),
            item_size: item_size as i64,
            request_item_size: item_size,
            is_read: self.plan.op == Operation::Gather,
            patching: Patching::None,
            numbering: Default::default(),
        };
        touched.add_target(target, &rules)?;
        touched.complete(grid, Some(self.plan.largest_chunk), self.plan.movement())?;
        let strides = chunk_number_strides(grid).expect("the chunks were counted");
        memory::grow(rows, touched.count() as usize)?;
        for row in 0..touched.count() {
            let (visit, mut number) = (Visit::new(&self.plan, &touched, row), 0);
            visit.locate(|axis, chunk| number += chunk * strides[axis]);
            self.check_chunk(number as usize, visit.decoded_size() as usize)?;
            rows.push(number as usize);
        }
        Ok(Some((request, Checked::ByChunk(touched))))
    }

    #[inline(always)]
    fn check_chunk(&self, number: usize, size: usize) -> Result<()> {
        let chunk = self.chunks[number];
        match (chunk.start.is_null(), self.plan.op) {
            (true, Operation::Gather) => Ok(()),
            (true, _) => Err(error!(InvalidArgument, "chunk {number} is written, but not stored")),
            _ if chunk.size != size => {
                let found = chunk.size;
                Err(error!(InvalidArgument, "chunk {number} has {found} bytes, not {size}"))
            }
            _ => chunk.check_apart(self.request),
        }
    }

    /// It is `None` where a chunk at a time is the better way, or the way that names a fault.
    fn points<'t>(
        &mut self,
        transform: &'t Transform,
        layout: &RequestLayout,
    ) -> Result<Option<PointCopy<'t>>> {
        let Some(count) = PointCopy::count(transform, self.grid, self.chunks.len()) else {
            return Ok(None);
        };
        if self.book.is_none() {
            self.book = Some(self.address_book(count)?);
        }
        Ok(matches!(self.book, Some(Some(_))).then(|| PointCopy::new(transform, layout, count)))
    }

    fn address_book(&mut self, cell_count: usize) -> Result<Option<AddressBook>> {
        let (plan, size) = (&self.plan, self.plan.largest_chunk as usize);
        let needs_fill = self.chunks.iter().any(|chunk| chunk.start.is_null());
        if plan.swap_size > 0
            || plan.recast.is_some()
            || needs_fill && size / FILL_PER_CELL > cell_count
            || (0..self.chunks.len()).any(|number| self.check_chunk(number, size).is_err())
        {
            return Ok(None);
        }
        if needs_fill {
            self.fill_chunk = memory::reserve(size)?;
            repeat(plan, &mut self.fill_chunk.spare_capacity_mut()[..size]);
        }
        let fill = self.fill_chunk.as_mut_ptr();
        let address = |chunk: &Buffer| if chunk.start.is_null() { fill } else { chunk.start };
        let addresses = write::collect(self.chunks.iter().map(address))?;
        let is_scatter = self.plan.op == Operation::Scatter;
        AddressBook::new(
            self.grid,
            plan.layout.order(),
            plan.item_size,
            is_scatter,
            (addresses, size),
        )
    }

    /// # Safety
    /// The chunk was checked, and the buffers are as [`Self::copy`] requires.
    unsafe fn copy_chunk(&self, visit: &Visit, chunk: Buffer) -> Result<()> {
        // SAFETY: the side that is written is writable, and the visit's cells are this thread's.
        unsafe {
            match self.plan.op {
                Operation::Scatter => copy_shares(visit, 0, self.request, chunk),
                _ if chunk.start.is_null() => {
                    Destination::new(self.request, &self.plan)?.fill(visit)
                }
                _ => copy_shares(visit, 0, chunk, self.request),
            }
        }
    }
}

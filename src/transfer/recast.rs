//! Cells whose items change between chunk and request by more than a swap of equal groups of bytes.
//!
//! They move a run at a time. Items that do not lie side by side are packed into a block on the stack
//! first, so that a conversion only ever sees slices.

use std::fmt::Debug;

use super::plan::TransferPlan;
use crate::copy::{Buffer, Nest, Offsets, Operation, Run};
use crate::error::{Result, error};
use crate::zarr::SwappedFields;

/// The bytes of a block.
const BLOCK: usize = 1024;

/// Converts items between the form in a decoded chunk and that in the request. Both slices hold the
/// same number of items.
pub(crate) trait Recast: Debug + Send + Sync + std::panic::RefUnwindSafe {
    fn request_item_size(&self) -> usize;
    fn to_request(&self, stored: &[u8], out: &mut [u8]) -> Result<()>;
    fn to_chunk(&self, given: &[u8], out: &mut [u8]) -> Result<()>;

    /// Whether [`Self::to_chunk`] refuses some values, so that a write must try them all first.
    #[cfg(feature = "arrays")]
    fn may_refuse_to_store(&self) -> bool {
        false
    }
}

impl Recast for SwappedFields {
    fn request_item_size(&self) -> usize {
        self.item_size
    }

    fn to_request(&self, stored: &[u8], out: &mut [u8]) -> Result<()> {
        out.copy_from_slice(stored);
        self.swap(out);
        Ok(())
    }

    fn to_chunk(&self, given: &[u8], out: &mut [u8]) -> Result<()> {
        self.to_request(given, out)
    }
}

/// Evenly spaced items that were checked to lie in a buffer.
#[derive(Clone, Copy)]
struct Items {
    first: *mut u8,
    stride: isize,
    size: usize,
}

impl Items {
    fn new(buffer: Buffer, (offset, stride, size): (i64, i64, usize), count: i64) -> Result<Self> {
        let last = i128::from(offset) + i128::from(stride) * i128::from(count - 1);
        let valid = 0..=buffer.size as i128 - size as i128;
        if !valid.contains(&offset.into()) || !valid.contains(&last) {
            return Err(error!(Internal, "a run of {count} items would leave its buffer"));
        }
        Ok(Self {
            first: buffer.start.wrapping_add(offset as usize),
            stride: stride as isize,
            size,
        })
    }

    fn at(self, item: usize) -> *mut u8 {
        self.first.wrapping_offset(self.stride.wrapping_mul(item as isize))
    }

    fn are_adjacent(self, count: usize) -> bool {
        count == 1 || self.stride == self.size as isize
    }

    /// # Safety
    /// So many items of `self` are readable and of `target` writable, and the two do not overlap.
    unsafe fn copy_to(self, target: Self, count: usize) {
        // SAFETY: each of the items is readable in the source and writable in the target.
        let each =
            |size| (0..count).for_each(|i| unsafe { self.at(i).copy_to(target.at(i), size) });
        // A constant size makes each copy one load and one store.
        match self.size {
            1 => each(1),
            2 => each(2),
            4 => each(4),
            8 => each(8),
            size => each(size),
        }
    }
}

/// Gathers or scatters a nest through the plan's recast. Without a target, the values are only tried.
///
/// # Safety
/// The source is readable, and the target writable. They do not overlap, and no other thread writes the
/// nest's cells in either or reads them in the target.
pub(super) unsafe fn copy(
    plan: &TransferPlan,
    nest: &mut Nest,
    source: Buffer,
    target: Option<Buffer>,
) -> Result<()> {
    let Some(recast) = &plan.recast else { return Err(error!(Internal, "there is no recast")) };
    let (stored, given) = (plan.item_size, recast.request_item_size());
    // A line whose cells are side by side in both buffers moves as one item, so short lines share a block.
    let step = Offsets { chunk: stored as i64, request: given as i64 };
    let width = if target.is_some() { nest.take_line(step) as usize } else { 1 };
    let sizes = (width * stored, width * given);
    // SAFETY: each run names some of the nest's cells.
    nest.try_for_each_run(&mut |run| unsafe {
        copy_run(&**recast, plan.op, (run, sizes), source, target)
    })
}

/// [`copy`] for one run, whose items have these sizes in the chunk and in the request.
///
/// # Safety
/// The source is readable, the target writable, and the run's cells are this thread's alone.
unsafe fn copy_run(
    recast: &dyn Recast,
    op: Operation,
    (run, sizes): (Run, (usize, usize)),
    source: Buffer,
    target: Option<Buffer>,
) -> Result<()> {
    let chunk = (run.chunk_offset, run.chunk_stride, sizes.0);
    let request = (run.request_offset, run.request_stride, sizes.1);
    let (from, to) = if op == Operation::Scatter { (request, chunk) } else { (chunk, request) };
    let source = Items::new(source, from, run.count)?;
    let target = target.map(|target| Items::new(target, to, run.count)).transpose()?;
    let (count, most) = (run.count as usize, (BLOCK / from.2.max(to.2)).max(1));
    let (mut source_block, mut target_block) = (None, None);
    for done in (0..count).step_by(most) {
        let count = most.min(count - done);
        let packed = |block: &mut Option<[u8; BLOCK]>, size: usize| Items {
            first: block.get_or_insert_with(|| [0; BLOCK]).as_mut_ptr(),
            stride: size as isize,
            size,
        };
        let mut given = Items { first: source.at(done), ..source };
        let target = target.map(|target| Items { first: target.at(done), ..target });
        let direct = target.filter(|target| target.are_adjacent(count));
        assert!(direct.is_some() || count * to.2 <= BLOCK, "only numbers are tried");
        let out = direct.unwrap_or_else(|| packed(&mut target_block, to.2));
        // SAFETY: the run's items lie in their buffers and are this thread's. Several items fit a block,
        // and a single one is adjacent. Each slice is of adjacent items, and so holds no other bytes.
        unsafe {
            if !given.are_adjacent(count) {
                let block = packed(&mut source_block, from.2);
                std::mem::replace(&mut given, block).copy_to(block, count);
            }
            let given = std::slice::from_raw_parts(given.first, count * from.2);
            let bytes = std::slice::from_raw_parts_mut(out.first, count * to.2);
            match op {
                Operation::Scatter => recast.to_chunk(given, bytes)?,
                _ => recast.to_request(given, bytes)?,
            }
            target.filter(|_| direct.is_none()).inspect(|&target| out.copy_to(target, count));
        }
    }
    Ok(())
}

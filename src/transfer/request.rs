//! How the array layer starts a transfer: on a slice, an `ndarray` view or a C buffer, and perhaps with
//! items of another type there.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::{NoUninit, Pod};
use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::plan::TransferPlan;
use super::{Destination, Options, Origin, Parts, ReadNode, Recast, Steps, Target, WriteNode};
use super::{overlap, recast};
use crate::copy::{Buffer, Nest, Offsets, Operation};
use crate::error::{Result, error};
use crate::kernel::Dims;
use crate::kernel::walk::offset_range;
use crate::partition::Progression;
use crate::zarr::Layout;

/// The buffer that a write takes its cells from.
pub(crate) struct Request<'r> {
    buffer: Buffer,
    /// Only these cells of the buffer are borrowed, if it is a view's.
    view: Option<View>,
    borrow: PhantomData<&'r [u8]>,
}

/// The buffer that a read fills.
pub(crate) struct RequestMut<'r> {
    request: Request<'r>,
    /// Whether it is left to us to check that no two targets share a byte.
    may_overlap: bool,
}

struct View {
    shape: Dims<i64>,
    strides: Dims<i64>,
    offset: usize,
    item_size: usize,
}

impl<'r> Request<'r> {
    pub fn of_slice(bytes: &'r [u8]) -> Self {
        Self { buffer: Buffer::source(bytes), view: None, borrow: PhantomData }
    }

    /// It serves one target of the view's shape, whose offset and strides it sets.
    pub fn of_view<T: NoUninit, D: Dimension>(view: ArrayView<'r, T, D>) -> Self {
        Self::of_cells(view.as_ptr().cast_mut(), view.shape(), view.strides())
    }

    /// # Safety
    /// The targets' cells in the buffer are readable, and are not written, for `'r`.
    pub unsafe fn of_buffer(buffer: Buffer) -> Self {
        Self { buffer, view: None, borrow: PhantomData }
    }

    fn of_cells<T>(first: *mut T, shape: &[usize], strides: &[isize]) -> Self {
        let item_size = size_of::<T>();
        let shape: Dims<i64> = shape.iter().map(|&extent| extent as i64).collect();
        let stride = |(&stride, &extent)| if extent > 1 { stride * item_size as isize } else { 0 };
        let strides: Dims<i64> =
            strides.iter().zip(&shape).map(|axis| stride(axis) as i64).collect();
        let (offset, size) = match offset_range(&shape, &strides).filter(|_| !shape.contains(&0)) {
            Some((low, high)) => (-low as usize, (high - low) as usize + item_size),
            None => (0, 0),
        };
        let buffer = Buffer { start: first.cast::<u8>().wrapping_sub(offset), size };
        Self { buffer, view: Some(View { shape, strides, offset, item_size }), borrow: PhantomData }
    }

    /// The one target of a view, in its place.
    fn place<'a>(
        &'a self,
        targets: &[Target<'a>],
        plan: &TransferPlan,
    ) -> Result<Option<[Target<'a>; 1]>> {
        let Some(View { shape, strides, offset, item_size }) = &self.view else { return Ok(None) };
        let ([only], true) = (targets, *item_size == plan.request_item_size()) else {
            return Err(error!(Internal, "a view serves one target, with items of its own size"));
        };
        match only.transform.domain().shape() {
            needed if needed == &shape[..] => Ok(Some([only.at(*offset).strides(strides)])),
            needed => {
                Err(error!(ShapeMismatch, "the selection has the shape {needed:?}, not {shape:?}"))
            }
        }
    }
}

impl<'r> RequestMut<'r> {
    pub fn of_slice(bytes: &'r mut [u8]) -> Self {
        let request = Request { buffer: Buffer::target(bytes), view: None, borrow: PhantomData };
        Self { request, may_overlap: true }
    }

    /// It serves one target of the view's shape, whose offset and strides it sets.
    pub fn of_view<T: Pod, D: Dimension>(mut view: ArrayViewMut<'r, T, D>) -> Self {
        let request = Request::of_cells(view.as_mut_ptr(), view.shape(), view.strides());
        Self { request, may_overlap: false }
    }

    /// # Safety
    /// The targets' cells in the buffer are writable and share no byte, and nothing else uses them for `'r`.
    pub unsafe fn of_buffer(buffer: Buffer) -> Self {
        Self { request: Request { buffer, view: None, borrow: PhantomData }, may_overlap: false }
    }

    /// Its lowest address and its size.
    pub fn extent(&self) -> (*const u8, usize) {
        (self.request.buffer.start, self.request.buffer.size)
    }
}

/// All that a read or a write is planned from.
pub(crate) struct Transfer<'a> {
    pub layout: &'a Layout,
    pub options: Options<'a>,
    /// It also undoes the options' swap.
    pub recast: Option<Arc<dyn Recast>>,
    pub targets: &'a [Target<'a>],
}

impl Transfer<'_> {
    #[inline(always)]
    fn plan(&mut self, op: Operation) -> Result<TransferPlan> {
        let mut plan = TransferPlan::new(self.layout, &self.options, op)?;
        plan.recast = self.recast.take().or(plan.recast);
        Ok(plan)
    }

    /// The first steps of a read.
    pub fn read<'r>(mut self, into: RequestMut<'r>) -> Result<Steps<'r>> {
        let (plan, request) = (self.plan(Operation::Gather)?, &into.request);
        let placed = request.place(self.targets, &plan)?;
        let targets = placed.as_ref().map_or(self.targets, |placed| placed);
        let node = ReadNode::of_plan(plan, targets.iter().copied().map(Ok))?;
        if into.may_overlap {
            overlap::check_apart(targets, node.plan().request_item_size())?;
        }
        // SAFETY: the targets' cells are borrowed for as long as the steps live, and lie apart.
        let destination = unsafe { Destination::new(request.buffer, node.plan())? };
        Ok(Steps::first(node, destination))
    }

    /// The first parts of a write. A value that cannot be stored is refused here, before any is.
    pub fn write<'r>(mut self, from: Request<'r>) -> Result<Parts<'r>> {
        let plan = self.plan(Operation::Scatter)?;
        let placed = from.place(self.targets, &plan)?;
        let targets = placed.as_ref().map_or(self.targets, |placed| placed);
        let node = WriteNode::of_plan(plan, targets.iter().copied().map(Ok))?;
        // SAFETY: the targets' cells are borrowed for as long as the parts live.
        let origin = unsafe { Origin::new(from.buffer, node.plan())? };
        if node.plan().recast.as_ref().is_some_and(|recast| recast.may_refuse_to_store()) {
            targets.iter().try_for_each(|target| try_values(node.plan(), target, &from))?;
        }
        Ok(Parts::new(node, origin))
    }
}

/// Converts each cell of a valid target, and drops the results.
fn try_values(plan: &TransferPlan, target: &Target, request: &Request) -> Result<()> {
    let (layout, domain) = (target.layout(plan.request_item_size())?, target.transform.domain());
    if domain.is_empty() {
        return Ok(());
    }
    // There is no chunk, so the request stands in for it and sets the order of the loops.
    let start = Offsets { chunk: target.offset, request: target.offset };
    let mut nest = Nest::new(plan.item_size as i64, &layout.strides, &layout.strides, start);
    for (axis, &extent) in domain.shape().iter().enumerate() {
        let count = if layout.strides[axis] == 0 { 1 } else { extent };
        let cells = Progression { first_cell: 0, stride: 1, first_position: 0, count };
        nest.add_progression(axis, Some(axis), cells);
    }
    // SAFETY: the target's cells are borrowed, and nothing is written.
    unsafe { recast::copy(plan, &mut nest, request.buffer, None) }
}

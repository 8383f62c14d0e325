//! The four kinds of copy, each as the loops of one row.

use super::binding::{Binding, Place};
use super::nest::{Direction, Loop, Nest};
use crate::check::MAX_RANK;
use crate::kernel::plane::{Cursor, Plane, copy_plane};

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

impl Operation {
    #[inline(always)]
    pub(super) fn direction(self) -> Direction {
        match self {
            Self::Gather | Self::Fill => Direction::ToRequest,
            Self::Scatter | Self::Pad => Direction::ToChunk,
        }
    }
}

/// Takes arranged loops, with the width and period of their items.
type Visit<'a> = dyn FnMut(&mut Nest, (usize, usize)) + 'a;

impl Binding {
    /// A fill ignores `chunk_strides`.
    ///
    /// # Safety
    /// `at` holds the addresses of the chunk's first cell (or of the value) and of request position
    /// zero. Under the strides, the cells that the operation names are readable in the source and
    /// writable in the target, where each has bytes of its own.
    #[inline(always)]
    pub(super) unsafe fn copy(
        &self,
        op: Operation,
        place: &Place,
        chunk_strides: &[i64],
        at: Cursor,
    ) {
        self.for_each_nest(op, place, chunk_strides, &mut |nest, sizes| {
            // SAFETY: the planes make up those cells.
            let copy = |offsets, plane: &Plane| unsafe { copy_plane(at.moved(offsets), plane) };
            nest.for_each_plane(op.direction(), sizes, copy);
        });
    }

    /// The (source, target) offsets and the plane, if one plane of even steps is the whole row.
    pub(super) fn only_plane(
        &self,
        op: Operation,
        place: &Place,
        chunk_strides: &[i64],
    ) -> Option<((i64, i64), Plane<'static>)> {
        let mut only = None;
        self.for_each_nest(op, place, chunk_strides, &mut |nest, sizes| {
            only = nest.as_plane(op.direction(), sizes);
        });
        only
    }

    /// Padding is any number of nests, and each other operation one.
    fn for_each_nest(
        &self,
        op: Operation,
        place: &Place,
        chunk_strides: &[i64],
        visit: &mut Visit,
    ) {
        if op == Operation::Pad {
            return self.for_each_padding(place, chunk_strides, visit);
        }
        let (mut nest, is_fill) = (Nest::default(), op == Operation::Fill);
        // Under strides of 0, every cell of the chunk is the value.
        self.add_loops(place, if is_fill { &[0; MAX_RANK] } else { chunk_strides }, &mut nest);
        if op == Operation::Scatter {
            nest.skip_overwritten();
        }
        let one_value = is_fill || op == Operation::Scatter && self.is_broadcast;
        self.arrange(&mut nest, op.direction(), one_value, visit);
    }

    /// The padding is a box for each clipped axis: past the edge there, and inside it on earlier axes.
    fn for_each_padding(&self, place: &Place, chunk_strides: &[i64], visit: &mut Visit) {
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
            self.arrange(&mut nest, Direction::ToChunk, true, visit);
        }
    }

    /// `one_value` says that every source offset is 0.
    fn arrange(&self, nest: &mut Nest, direction: Direction, one_value: bool, visit: &mut Visit) {
        let item = self.item_size;
        nest.arrange(direction);
        let dense = direction.orient((if one_value { 0 } else { item }, item));
        let width = (item * nest.fold(dense)) as usize;
        visit(nest, (width, if one_value { item as usize } else { width }));
    }
}

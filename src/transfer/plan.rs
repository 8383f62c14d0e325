//! What reads and writes share: the array, its items, the targets and the objects that they touch.

use std::sync::Arc;

use smallvec::SmallVec;

use super::patches::Patching;
use super::recast::Recast;
use super::target::TargetRules;
use super::touched::Touched;
use super::visit::Visit;
use super::{Options, Target};
use crate::check;
use crate::copy::{Bytes, Movement, Operation, PerAxis};
use crate::error::{Error, Result, error};
use crate::kernel::memory::{self, write};
use crate::zarr::{Key, Layout, SwappedFields};

/// The largest item whose fill value needs no allocation.
const SMALL_ITEM: usize = 16;

#[derive(Debug)]
pub(crate) struct TransferPlan {
    pub(super) layout: Layout,
    /// A read gathers, and a write scatters.
    pub(super) op: Operation,
    pub(super) item_size: usize,
    pub(super) swap_size: usize,
    /// The fill value, as a request holds it.
    pub(super) fill: SmallVec<[u8; SMALL_ITEM]>,
    /// The fill value as a chunk holds it, if that differs.
    stored_fill: Option<Box<[u8]>>,
    /// A conversion of items, which takes the place of the swap.
    pub(super) recast: Option<Arc<dyn Recast>>,
    /// The bytes of the largest innermost chunk.
    pub(super) largest_chunk: i64,
    pub(super) max_gap: i64,
    pub(super) max_fetch: i64,
    pub(super) append: bool,
    pub(super) request_size: usize,
    /// The stored objects that the targets touch.
    pub(super) objects: Touched,
}

impl TransferPlan {
    /// A plan without targets.
    #[inline(always)]
    pub(super) fn new(layout: &Layout, options: &Options, op: Operation) -> Result<Self> {
        let cells = layout.check_transferable()?;
        options.check()?;
        let &Options { item_size, swap_size, max_gap, max_fetch, append, .. } = options;
        let size = cells.checked_mul(item_size as i64).filter(|&n| isize::try_from(n).is_ok());
        let largest_chunk =
            size.ok_or_else(|| error!(Overflow, "a chunk's size in bytes overflows"))?;
        let fill = fill_value(options)?;
        let fields = layout.swapped_fields().filter(|_| swap_size <= 1);
        let fields = fields.filter(|fields| fields.item_size == item_size);
        let is_swapped = swap_size > 1 || fields.is_some();
        Ok(Self {
            stored_fill: is_swapped.then(|| swapped(&fill, swap_size, fields)).transpose()?,
            recast: fields.map(|fields| fields.clone() as _),
            largest_chunk,
            fill,
            layout: layout.clone(),
            op,
            item_size,
            swap_size: if swap_size > 1 { swap_size } else { 0 },
            max_gap,
            max_fetch,
            append,
            request_size: 0,
            objects: Touched::default(),
        })
    }

    /// The fill value as a chunk holds it.
    #[inline(always)]
    pub(super) fn stored_fill(&self) -> &[u8] {
        self.stored_fill.as_deref().unwrap_or(&self.fill)
    }

    #[inline(always)]
    pub(super) fn request_item_size(&self) -> usize {
        self.recast.as_ref().map_or(self.item_size, |recast| recast.request_item_size())
    }

    #[inline(always)]
    pub(super) fn add_targets<'a>(
        &mut self,
        given: impl ExactSizeIterator<Item = Result<Target<'a>>>,
    ) -> Result<()> {
        let is_read = self.op == Operation::Gather;
        check::entries(&[given.len() as i64])?;
        let (grid, is_one_level) = (self.layout.grid(), self.layout.shard_levels() == 0);
        let rules = TargetRules {
            grid,
            order: is_one_level.then_some(self.layout.order()),
            item_size: self.item_size as i64,
            request_item_size: self.request_item_size(),
            is_read,
            patching: if is_read { Patching::for_read(self, given.len()) } else { Patching::None },
            numbering: Default::default(),
        };
        let boxes = if rules.patching == Patching::BoxesAndLists { 0 } else { grid.rank() };
        self.objects.reserve(given.len(), boxes)?;
        for target in given {
            self.request_size = self.request_size.max(self.objects.add_target(target?, &rules)?);
        }
        self.objects.complete(grid, is_one_level.then_some(self.largest_chunk), self.movement())
    }

    /// How a kernel is to copy the cells. It is `None` if they are recast.
    #[inline(always)]
    pub(super) fn movement(&self) -> Option<Movement> {
        let &Self { op, request_size, max_gap, .. } = self;
        let (bytes, item_size) = (self.bytes(), self.item_size as i64);
        self.recast.is_none().then_some(Movement { op, bytes, item_size, request_size, max_gap })
    }

    #[inline(always)]
    pub fn request_size(&self) -> usize {
        self.request_size
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> Bytes {
        if self.swap_size == 0 { Bytes::Plain } else { Bytes::Swapped(self.swap_size) }
    }

    /// Hands `take` the key of one of the touched objects.
    #[inline(always)]
    pub fn with_key<T>(&self, object: i64, take: impl FnOnce(ObjectKey) -> T) -> T {
        let (grid, mut numbers) = (self.layout.grid(), PerAxis::new());
        write::append(&mut numbers, (0..grid.rank()).map(|_| 0));
        let numbers = &mut numbers[..];
        Visit::new(self, &self.objects, object).locate(|a, number| numbers[a] = number);
        take(self.layout.key_of(numbers.iter().copied()))
    }
}

#[inline(always)]
fn fill_value(options: &Options) -> Result<SmallVec<[u8; SMALL_ITEM]>> {
    let mut value = match options.item_size {
        size @ ..=SMALL_ITEM => SmallVec::from_buf_and_len([0; SMALL_ITEM], size),
        size => SmallVec::from_vec(memory::filled(size, 0)?),
    };
    options.fill.inspect(|fill| value.copy_from_slice(fill));
    Ok(value)
}

/// An item with its fields swapped, or else its groups of `size` bytes.
#[inline(never)]
fn swapped(item: &[u8], size: usize, fields: Option<&Arc<SwappedFields>>) -> Result<Box<[u8]>> {
    let mut item = write::collect(item.iter().copied())?;
    match fields {
        Some(fields) => fields.swap(&mut item),
        None => item.chunks_exact_mut(size).for_each(<[u8]>::reverse),
    }
    Ok(item.into())
}

/// Names the object in an error that its bytes caused.
#[cold]
pub(super) fn blame(key: ObjectKey, error: Error) -> Error {
    let Error::Parse { message, .. } = error else { return error };
    error!(Parse, "{}: {message}", key.string())
}

pub(crate) type ObjectKey<'a> = Key<std::iter::Copied<std::slice::Iter<'a, i64>>>;

/// Checks the size of bytes that come from the store.
#[inline(always)]
pub(super) fn check_stored_size(what: &str, found: i64, needed: i64) -> Result<()> {
    if found == needed {
        return Ok(());
    }
    let fault = if found < needed { "truncated" } else { "too long" };
    Err(error!(Parse, "{what} is {fault}: it has {found} bytes, not {needed}"))
}

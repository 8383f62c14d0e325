//! What reads and writes share: the array, its items, the targets and the objects that they touch.

use std::sync::Arc;

use smallvec::SmallVec;

use super::recast::Recast;
use super::target::Targets;
use super::touched::{Member, Touched};
use super::{Options, Target};
use crate::check;
use crate::copy::{Bytes, PerAxis};
use crate::error::{Error, Result, error};
use crate::kernel::memory::{self, write};
use crate::zarr::{Key, Layout, SwappedFields};

/// The largest item whose fill value needs no allocation.
const SMALL_ITEM: usize = 16;

#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) layout: Layout,
    pub(super) item_size: usize,
    pub(super) swap_size: usize,
    /// As a request holds it.
    pub(super) fill: SmallVec<[u8; SMALL_ITEM]>,
    /// Where a chunk holds it otherwise.
    stored_fill: Option<Box<[u8]>>,
    /// It takes the place of the swap, if there is one.
    pub(super) recast: Option<Arc<dyn Recast>>,
    /// In bytes, of an innermost one.
    pub(super) largest_chunk: i64,
    pub(super) max_gap: i64,
    pub(super) max_fetch: i64,
    pub(super) append: bool,
    pub(super) request_size: usize,
    /// A read of patches has none. They are apart, so that it has less to move.
    added: Option<Box<(Targets, Touched)>>,
}

impl Plan {
    /// A plan without targets.
    #[inline(always)]
    pub(super) fn new(layout: &Layout, options: &Options) -> Result<Self> {
        let cells = layout.check_transferable()?;
        options.check()?;
        let &Options { item_size, swap_size, max_gap, max_fetch, append, .. } = options;
        let size = cells.checked_mul(item_size as i64).filter(|&n| isize::try_from(n).is_ok());
        let mut plan = Self {
            stored_fill: None,
            recast: None,
            largest_chunk: size
                .ok_or_else(|| error!(Overflow, "a chunk's size in bytes overflows"))?,
            fill: fill_value(options)?,
            layout: layout.clone(),
            item_size,
            swap_size: if swap_size > 1 { swap_size } else { 0 },
            max_gap,
            max_fetch,
            append,
            request_size: 0,
            added: None,
        };
        let fields = layout.swapped_fields().filter(|_| swap_size <= 1);
        let fields = fields.filter(|fields| fields.item_size == item_size);
        if plan.swap_size > 0 || fields.is_some() {
            plan.swap_fill(fields)?;
        }
        Ok(plan)
    }

    #[inline(never)]
    fn swap_fill(&mut self, fields: Option<&Arc<SwappedFields>>) -> Result<()> {
        let mut stored = write::collect(self.fill.iter().copied())?;
        match fields {
            Some(fields) => fields.swap(&mut stored),
            None => stored.chunks_exact_mut(self.swap_size).for_each(<[u8]>::reverse),
        }
        self.stored_fill = Some(stored.into());
        self.recast = fields.map(|fields| fields.clone() as _);
        Ok(())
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

    #[inline(never)]
    pub(super) fn add_targets<'a>(
        &mut self,
        given: impl ExactSizeIterator<Item = Result<Target<'a>>>,
        is_read: bool,
    ) -> Result<()> {
        let (grid, item_size) = (self.layout.grid(), self.request_item_size());
        check::entries(&[given.len() as i64])?;
        let (targets, objects) = &mut **self.added.insert(Box::default());
        targets.reserve(given.len(), grid.rank())?;
        objects.reserve(given.len())?;
        for target in given {
            let number = targets.placed.len();
            let partition = targets.add(target?, grid, item_size, is_read)?;
            if targets.placed.len() > number {
                objects.add(Member { target: number, partition });
            }
        }
        self.request_size = targets.request_size;
        objects.complete(grid, targets)
    }

    #[inline(always)]
    pub(super) fn targets(&self) -> &Targets {
        &self.added.as_ref().expect("the targets were added").0
    }

    /// The stored objects that the targets touch.
    #[inline(always)]
    pub(super) fn objects(&self) -> &Touched {
        &self.added.as_ref().expect("the targets were added").1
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
        let (row, numbers) = (self.objects().share(object, 0), &mut numbers[..]);
        self.objects().locate(row, grid, self.targets(), |a, number| numbers[a] = number);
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

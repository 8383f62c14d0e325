//! What reads and writes share: the array, its items, the targets and the objects that they touch.

use std::sync::Arc;

use smallvec::SmallVec;

use super::target::Targets;
use super::touched::{Member, Touched};
use super::{Options, Target};
use crate::check;
use crate::copy::{Bytes, PerAxis};
use crate::error::{Error, Result, error};
use crate::kernel::{memory, write};
use crate::zarr::{Key, Layout};

/// The largest item whose fill value needs no allocation.
const SMALL_ITEM: usize = 16;

#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) layout: Layout,
    pub(super) item_size: usize,
    pub(super) swap_size: usize,
    /// As a request holds it.
    pub(super) fill: SmallVec<[u8; SMALL_ITEM]>,
    pub(super) max_gap: i64,
    pub(super) max_fetch: i64,
    pub(super) append: bool,
    pub(super) targets: Targets,
    pub(super) objects: Touched,
}

impl Plan {
    /// Makes a plan in the shared value where it will stay, since it is costly to move.
    #[inline(always)]
    pub(super) fn create<'a, N>(
        layout: &Layout,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
        is_read: bool,
        (wrap, unwrap): (impl FnOnce(Self) -> N, impl FnOnce(&mut N) -> Option<&mut Self>),
    ) -> Result<Arc<N>> {
        let cells = layout.check_transferable()?;
        options.check()?;
        let &Options { item_size, swap_size, max_gap, max_fetch, append, .. } = options;
        if cells.checked_mul(item_size as i64).is_none_or(|size| isize::try_from(size).is_err()) {
            return Err(error!(Overflow, "a chunk's size in bytes overflows"));
        }
        let mut node = Arc::new(wrap(Self {
            layout: layout.clone(),
            item_size,
            swap_size: if swap_size > 1 { swap_size } else { 0 },
            fill: SmallVec::from_buf_and_len([0; SMALL_ITEM], item_size.min(SMALL_ITEM)),
            max_gap,
            max_fetch,
            append,
            targets: Targets::default(),
            objects: Touched::default(),
        }));
        let plan = Arc::get_mut(&mut node).and_then(unwrap).expect("it holds the new plan");
        plan.add_targets(targets, is_read)?;
        if item_size > SMALL_ITEM {
            plan.fill = SmallVec::from_vec(memory::filled(item_size, 0)?);
        }
        options.fill.inspect(|fill| plan.fill.copy_from_slice(fill));
        Ok(node)
    }

    #[inline(always)]
    fn add_targets<'a>(
        &mut self,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
        is_read: bool,
    ) -> Result<()> {
        let grid = self.layout.grid();
        check::entries(&[targets.len() as i64])?;
        self.targets.reserve(targets.len(), grid.rank())?;
        self.objects.reserve(targets.len())?;
        for target in targets {
            let first = self.targets.placed.len();
            let mut partition = self.targets.add(target?, grid, self.item_size, is_read)?;
            let added = first..self.targets.placed.len();
            self.objects.reserve(added.len())?;
            for target in added {
                self.objects.add(Member { target, partition: partition.take() });
            }
        }
        self.objects.complete(grid, &self.targets)
    }

    #[inline(always)]
    pub fn request_size(&self) -> usize {
        self.targets.request_size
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
        let (row, numbers) = (self.objects.share(object, 0), &mut numbers[..]);
        self.objects.locate(row, grid, &self.targets, |a, number| numbers[a] = number);
        take(self.layout.key_of(numbers.iter().copied()))
    }

    /// Names the object in an error that its bytes caused.
    #[cold]
    pub(super) fn blame(&self, object: i64, error: Error) -> Error {
        let Error::Parse { message, .. } = error else { return error };
        error!(Parse, "{}: {message}", self.with_key(object, |key| key.string()))
    }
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

//! What reads and writes share: the array, its items, the targets and the objects that they touch.

use smallvec::SmallVec;

use super::target::{Added, Targets};
use super::touched::{Member, Touched};
use super::visit::Visit;
use super::{Options, Target};
use crate::check;
use crate::copy::Bytes;
use crate::error::{Error, Result, error};
use crate::kernel::memory;
use crate::zarr::{Key, Layout};

#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) layout: Layout,
    pub(super) item_size: usize,
    pub(super) swap_size: usize,
    /// As a request holds it.
    pub(super) fill: SmallVec<[u8; 16]>,
    pub(super) max_gap: i64,
    pub(super) max_fetch: i64,
    pub(super) append: bool,
    pub(super) targets: Targets,
    pub(super) objects: Touched,
}

impl Plan {
    /// A plan without targets, to be completed in the place where it will stay.
    #[inline(always)]
    pub(super) fn new(layout: &Layout, options: &Options) -> Result<Self> {
        let cells = layout.check_transferable()?;
        options.check()?;
        let &Options { item_size, swap_size, max_gap, max_fetch, append, .. } = options;
        if cells.checked_mul(item_size as i64).is_none_or(|size| isize::try_from(size).is_err()) {
            return Err(error!(Overflow, "a chunk's size in bytes overflows"));
        }
        Ok(Self {
            layout: layout.clone(),
            item_size,
            swap_size: if swap_size > 1 { swap_size } else { 0 },
            fill: SmallVec::new(),
            max_gap,
            max_fetch,
            append,
            targets: Targets::default(),
            objects: Touched::default(),
        })
    }

    #[inline(always)]
    pub(super) fn complete<'a>(
        &mut self,
        options: &Options,
        targets: impl ExactSizeIterator<Item = Result<Target<'a>>>,
        is_read: bool,
    ) -> Result<()> {
        let grid = self.layout.grid();
        check::entries(&[targets.len() as i64])?;
        self.targets.reserve(targets.len(), grid.rank())?;
        self.objects.reserve(targets.len())?;
        for target in targets {
            let number = self.targets.placed.len();
            let partition = match self.targets.add(target?, grid, self.item_size, is_read)? {
                Added::Nothing => continue,
                Added::Box => None,
                Added::Other(partition) => Some(partition),
            };
            self.objects.add(Member { target: number, partition });
        }
        self.objects.complete(grid, &self.targets)?;
        memory::grow_small(&mut self.fill, self.item_size)?;
        match options.fill {
            Some(fill) => self.fill.extend_from_slice(fill),
            None => self.fill.resize(self.item_size, 0),
        }
        Ok(())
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
        let visit = Visit::new(self, &self.objects, object);
        take(self.layout.key_of(visit.numbers().iter().copied()))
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

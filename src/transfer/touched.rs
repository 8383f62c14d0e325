//! The chunks of one level that the targets touch, in the whole array or in one shard.
//!
//! Each target that has cells there is a *member*, whose rows are the chunks that it touches. With one
//! member, its rows are the list, and are found on demand. With more, every row is listed and sorted by
//! chunk. If member 0 touches the chunks 4 and 5, and member 1 the chunks 2 and 5, the list is 2, 4 and
//! 5, and the last has two shares: row 1 of member 0, and then row 1 of member 1.

use smallvec::SmallVec;

use super::ascending;
use super::plan::TransferPlan;
use crate::check;
use crate::copy::{BoxAxis, Hyperslab, Interior, Movement, Patch, PerAxis};
use crate::error::{Result, error};
use crate::grid::{Axis, AxisChunk, Grid};
use crate::kernel::divide::take_digit;
use crate::kernel::sort::radix::{Keyed, group_starts, sort_into_groups};
use crate::kernel::{Dims, memory, zeros};
use crate::partition::Partition;

#[derive(Debug)]
pub(super) enum Member {
    /// Its axes are in [`Touched::box_axes`], so that thousands of boxes are cheap.
    Box {
        first_axis: usize,
        offset: i64,
    },
    Tables(Box<Tables>),
    /// A small box's cells in one chunk, or an entry of a short list. Only a read of an array without
    /// shards has these. The chunk is numbered among all the array's, in C order.
    Patch {
        chunk: i64,
        patch: Patch,
    },
}

/// A target that is not a box, with the request's offset of position zero and its strides.
#[derive(Debug)]
pub(super) struct Tables {
    /// In a shard, its chunks count from the shard's first.
    pub partition: Partition,
    pub offset: i64,
    pub strides: Dims<i64>,
}

/// One target's cells in one chunk: a member, and one of its rows.
#[derive(Clone, Copy)]
pub(super) enum Share<'a> {
    Box(Hyperslab<'a>, i64),
    Tables(&'a Tables, i64),
    Patch { chunk: i64, patch: &'a Patch },
}

#[derive(Debug, Default)]
pub(super) struct Touched {
    pub level: usize,
    /// The bytes of each chunk, if they are innermost and have one shape.
    pub chunk_size: Option<i64>,
    pub members: SmallVec<[Member; 1]>,
    pub box_axes: SmallVec<[BoxAxis; 4]>,
    /// That of the only member, if it is a box among innermost chunks.
    pub interior: Option<Box<Interior>>,
    /// In a shard, the number that its first chunk on each axis has in the whole array.
    first_chunks: Box<[i64]>,
    count: i64,
    /// With several members, all their rows by chunk. Each word has the member in its high half, and
    /// the row in its low half.
    rows: Vec<Keyed>,
    /// Where each chunk's rows start, and then their end.
    starts: Vec<u32>,
    /// Whether the only member's rows are not in the order of their chunks, and must be.
    is_reordered: bool,
    are_patches: bool,
}

impl Touched {
    pub fn at_level(level: usize) -> Self {
        Self { level, ..Self::default() }
    }

    /// The members' cells in a shard, given as their shares of it, among the chunks of a deeper level.
    pub fn in_shard<'a>(
        shard: &[AxisChunk],
        shares: impl ExactSizeIterator<Item = Share<'a>>,
        plan: &TransferPlan,
        level: usize,
    ) -> Result<Self> {
        let (inner, is_innermost) =
            (plan.layout.grid_at(level), level == plan.layout.shard_levels());
        let axes = || shard.iter().copied().zip(inner.axes());
        let first_chunks = axes().map(|(shard, inner)| inner.find(shard.start)).collect();
        let mut this = Self { first_chunks, ..Self::at_level(level) };
        this.reserve(shares.len(), shard.len())?;
        for share in shares {
            this.members.push(match share {
                Share::Box(Hyperslab { axes: own, mut offset, .. }, _) => {
                    let first_axis = this.box_axes.len();
                    for (axis, (shard, inner)) in own.iter().zip(axes()) {
                        this.box_axes.push(axis.inside(shard, inner, &mut offset));
                    }
                    if is_innermost {
                        let (own, size) = (&mut this.box_axes[first_axis..], plan.item_size as i64);
                        BoxAxis::set_chunk_strides(own, inner.axes(), plan.layout.order(), size)
                            .expect("inner chunks have one shape, whose size the plan checked");
                    }
                    Member::Box { first_axis, offset }
                }
                Share::Patch { .. } => unreachable!("an array with shards has no patches"),
                Share::Tables(Tables { partition, offset, strides }, row) => {
                    let shape: Dims<i64> = axes().map(|(_, inner)| inner.edge_range().0).collect();
                    let (partition, strides) = (partition.subdivide(row, &shape)?, strides.clone());
                    Member::Tables(Box::new(Tables { partition, offset: *offset, strides }))
                }
            });
        }
        this.complete(inner, is_innermost.then_some(plan.largest_chunk), plan.movement())?;
        Ok(this)
    }

    #[inline(always)]
    pub fn reserve(&mut self, members: usize, rank: usize) -> Result<()> {
        memory::grow_small(&mut self.members, members)?;
        memory::grow_small(&mut self.box_axes, members.saturating_mul(rank))
    }

    /// Follows the last member. `grid` is this level's, and an innermost level has a `largest_chunk`.
    #[inline(always)]
    pub fn complete(
        &mut self,
        grid: &Grid,
        largest_chunk: Option<i64>,
        movement: Option<Movement>,
    ) -> Result<()> {
        self.chunk_size = largest_chunk.filter(|_| grid.is_regular());
        match &self.members[..] {
            [] => {}
            [only] => {
                let share = self.row(only, 0, grid.axes());
                let count = share.row_count()?;
                match (share, largest_chunk.and(movement)) {
                    (Share::Box(cells, _), Some(movement)) if count > 1 => {
                        self.interior = Interior::new(cells, movement)
                    }
                    (Share::Tables(own, _), _) => {
                        self.is_reordered = self.level == 0 && !ascending::holds_for(&own.partition)
                    }
                    _ => {}
                }
                self.count = count;
            }
            _ => self.list(grid)?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The number, in the whole array, of the first chunk on an axis.
    #[inline(always)]
    pub fn first_chunk(&self, axis: usize) -> i64 {
        self.first_chunks.get(axis).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn share_count(&self, chunk: i64) -> usize {
        match self.starts.get(chunk as usize..) {
            Some([start, end, ..]) => (end - start) as usize,
            _ => 1,
        }
    }

    /// One of the shares of a touched chunk. They are in the order of their targets.
    #[inline(always)]
    pub fn share<'a>(&'a self, chunk: i64, share: usize, grid: &'a [Axis]) -> Share<'a> {
        let (member, row) = match &self.members[..] {
            [only @ Member::Tables(own)] if self.is_reordered => {
                (only, ascending::row(&own.partition, chunk))
            }
            [only] => (only, chunk),
            _ => self.unpack(self.rows[self.starts[chunk as usize] as usize + share]),
        };
        self.row(member, row, grid)
    }

    /// The shares of a touched chunk, if there are several members and each is a patch.
    #[inline(always)]
    pub fn patches(&self, chunk: i64) -> Option<impl ExactSizeIterator<Item = &Patch>> {
        let &[start, end, ..] = self.starts.get(chunk as usize..).filter(|_| self.are_patches)?
        else {
            return None;
        };
        let members = self.members.as_slice();
        Some(self.rows[start as usize..end as usize].iter().map(|row| {
            match &members[(row.1 >> 32) as usize] {
                Member::Patch { patch, .. } => patch,
                _ => unreachable!("every member is a patch"),
            }
        }))
    }

    #[inline(always)]
    fn unpack(&self, (_, word): Keyed) -> (&Member, i64) {
        (&self.members[(word >> 32) as usize], i64::from(word as u32))
    }

    #[inline(always)]
    fn row<'a>(&'a self, member: &'a Member, row: i64, grid: &'a [Axis]) -> Share<'a> {
        match *member {
            Member::Box { first_axis, offset } => {
                let axes = &self.box_axes[first_axis..first_axis + grid.len()];
                Share::Box(Hyperslab { axes, grid, offset }, row)
            }
            Member::Tables(ref tables) => Share::Tables(tables, row),
            Member::Patch { chunk, ref patch } => Share::Patch { chunk, patch },
        }
    }

    /// Hands `put` each axis, in any order, with the number that a share's chunk has in the whole array.
    #[inline(always)]
    pub fn locate(&self, share: Share, grid: &[Axis], mut put: impl FnMut(usize, i64)) {
        match share {
            Share::Box(cells, row) => cells.for_each_chunk_number(row, put),
            Share::Patch { chunk: mut rest, .. } => {
                for (a, axis) in grid.iter().enumerate().rev() {
                    put(a, if a == 0 { rest } else { take_digit(&mut rest, axis.chunk_count()) });
                }
            }
            Share::Tables(tables, row) => {
                let row = tables.partition.row(row).expect("the row was counted");
                row.for_each_chunk_number(|a, number| put(a, self.first_chunk(a) + number));
            }
        }
    }

    fn list(&mut self, grid: &Grid) -> Result<()> {
        let (axes, strides) = (grid.axes(), chunk_number_strides(grid));
        self.are_patches = self.members.iter().all(|member| matches!(member, Member::Patch { .. }));
        let mut total = if self.are_patches { self.members.len() as i64 } else { 0 };
        for member in self.members.iter().take_while(|_| !self.are_patches) {
            total = total.saturating_add(self.row(member, 0, axes).row_count()?);
        }
        let mut rows = memory::reserve::<Keyed>(check::entries(&[total])?)?;
        for (number, member) in (0..).zip(&self.members) {
            if let Member::Patch { chunk, .. } = *member {
                rows.push((chunk, number << 32));
                continue;
            }
            for row in 0..self.row(member, 0, axes).row_count()? {
                let mut key = 0;
                if let Some(strides) = strides.as_deref() {
                    self.locate(self.row(member, row, axes), axes, |a, chunk| {
                        key += chunk * strides[a]
                    });
                }
                rows.push((key, number << 32 | row as u64));
            }
        }
        let numbers = |row: Keyed| {
            let (mut numbers, (member, row)) =
                (PerAxis::from_iter(axes.iter().map(|_| 0)), self.unpack(row));
            self.locate(self.row(member, row, axes), axes, |a, number| numbers[a] = number);
            numbers
        };
        let starts = match strides {
            Some(_) => sort_into_groups(&mut rows)?,
            None => {
                rows.sort_unstable_by_key(|&row| (numbers(row), row.1));
                group_starts(&rows, |a, b| numbers(*a) == numbers(*b))?
            }
        };
        (self.count, self.rows, self.starts) = (starts.len() as i64 - 1, rows, starts);
        Ok(())
    }
}

impl Share<'_> {
    /// The number of rows that its member has.
    #[inline(always)]
    fn row_count(self) -> Result<i64> {
        let too_many = || error!(Overflow, "the number of chunks does not fit int64");
        match self {
            Self::Box(cells, _) => cells.row_count().ok_or_else(too_many),
            Self::Tables(tables, _) => tables.partition.row_count(),
            Self::Patch { .. } => Ok(1),
        }
    }
}

/// What one chunk along each axis adds to a chunk's number in C order, if every such number fits.
pub(super) fn chunk_number_strides(grid: &Grid) -> Option<Dims<i64>> {
    let (mut strides, mut count) = (zeros(grid.rank()), 1i64);
    for (stride, axis) in strides.iter_mut().zip(grid.axes()).rev() {
        *stride = count;
        count = count.checked_mul(axis.chunk_count())?;
    }
    Some(strides)
}

//! The chunks of one level that the targets touch, in the whole array or in one shard.
//!
//! With one target they are the rows of its box or partition, found on demand. With more, every
//! row is listed and sorted by chunk, and the shares of a chunk stay in the order of their targets.

use smallvec::SmallVec;

use super::ascending;
use super::line::Line;
use super::target::Targets;
use crate::check;
use crate::copy::PerAxis;
use crate::error::{Result, error};
use crate::grid::{AxisChunk, Grid};
use crate::kernel::sort::radix::{Keyed, group_starts, sort_into_groups};
use crate::kernel::{Dims, memory, zeros};
use crate::partition::Partition;

/// A target that has cells in the array or shard.
#[derive(Debug)]
pub(super) struct Member {
    pub target: usize,
    /// `None` for a box. In a shard, its chunks count from the shard's first.
    pub partition: Option<Box<Partition>>,
}

#[derive(Debug, Default)]
pub(super) struct Touched {
    pub level: usize,
    /// By axis, the shard, numbered as its first inner chunk is. It is empty for the whole array.
    shard: Vec<AxisChunk>,
    members: SmallVec<[Member; 1]>,
    count: i64,
    /// With several members: each of their rows, as a member above a row of 32 bits each.
    rows: Vec<Keyed>,
    /// Where each chunk's rows start, and then their end.
    starts: Vec<u32>,
    /// Whether the only member's rows are not in the order of their chunks, and must be.
    is_reordered: bool,
}

impl Touched {
    pub fn in_shard(level: usize, shard: Vec<AxisChunk>) -> Self {
        Self { level, shard, ..Self::default() }
    }

    #[inline(always)]
    pub fn reserve(&mut self, members: usize) -> Result<()> {
        memory::grow_small(&mut self.members, members)
    }

    /// Room for it was reserved.
    #[inline(always)]
    pub fn add(&mut self, member: Member) {
        self.members.push(member);
    }

    /// Follows the last [`Self::add`]. `grid` is this level's.
    #[inline]
    pub fn complete(&mut self, grid: &Grid, targets: &Targets) -> Result<()> {
        match &self.members[..] {
            [] => {}
            [only] => {
                self.count = self.row_count(only, grid, targets)?;
                self.is_reordered = self.level == 0
                    && only.partition.as_ref().is_some_and(|rows| !ascending::holds_for(rows));
            }
            _ => self.list(grid, targets)?,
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
        self.shard.get(axis).map_or(0, |shard| shard.number)
    }

    /// The part of a box's line that lies here.
    #[inline(always)]
    fn clipped(&self, line: &Line, axis: usize, grid: &Grid) -> Line {
        match self.shard.get(axis) {
            Some(&shard) => line.inside(shard, &grid.axes()[axis]),
            None => *line,
        }
    }

    #[inline(always)]
    pub fn share_count(&self, chunk: i64) -> usize {
        match self.members.len() {
            1 => 1,
            _ => (self.starts[chunk as usize + 1] - self.starts[chunk as usize]) as usize,
        }
    }

    /// One of a chunk's members, and the chunk's row in it.
    #[inline(always)]
    pub fn share(&self, chunk: i64, share: usize) -> (&Member, i64) {
        match &self.members[..] {
            [only @ Member { partition: Some(partition), .. }] if self.is_reordered => {
                (only, ascending::row(partition, chunk))
            }
            [only] => (only, chunk),
            _ => self.unpack(self.rows[self.starts[chunk as usize] as usize + share]),
        }
    }

    #[inline(always)]
    fn unpack(&self, (_, word): Keyed) -> (&Member, i64) {
        (&self.members[(word >> 32) as usize], i64::from(word as u32))
    }

    /// Hands `put` each axis of a member's row, with its chunk's number in the whole array.
    #[inline(always)]
    pub fn locate(
        &self,
        (member, row): (&Member, i64),
        grid: &Grid,
        targets: &Targets,
        mut put: impl FnMut(usize, i64),
    ) {
        if let Some(partition) = &member.partition {
            let row = partition.row(row).expect("the row was counted");
            return row.for_each_chunk(|a, chunk| put(a, self.first_chunk(a) + chunk.number));
        }
        let (lines, mut rest) = (targets.lines(&targets.placed[member.target]), row);
        for a in (0..lines.len()).rev() {
            let line = self.clipped(&lines[a], a, grid);
            let (count, row) = (line.chunk_count, rest);
            rest = match count {
                1 => row,
                _ if row < count => 0,
                _ => row / count,
            };
            put(a, line.chunk_number(&grid.axes()[a], row - rest * count));
        }
    }

    #[inline(always)]
    fn row_count(&self, member: &Member, grid: &Grid, targets: &Targets) -> Result<i64> {
        if let Some(partition) = &member.partition {
            return partition.row_count();
        }
        let (lines, mut count) = (targets.lines(&targets.placed[member.target]), 1i64);
        for (a, line) in lines.iter().enumerate() {
            let along = self.clipped(line, a, grid).chunk_count;
            let too_many = || error!(Overflow, "the number of chunks does not fit int64");
            count = count.checked_mul(along).ok_or_else(too_many)?;
        }
        Ok(count)
    }

    fn list(&mut self, grid: &Grid, targets: &Targets) -> Result<()> {
        let mut total = 0i64;
        for member in &self.members {
            total = total.saturating_add(self.row_count(member, grid, targets)?);
        }
        let mut rows = memory::reserve::<Keyed>(check::entries(&[total])?)?;
        let numbers = |row: Keyed| {
            let mut numbers: PerAxis<i64> = grid.axes().iter().map(|_| 0).collect();
            self.locate(self.unpack(row), grid, targets, |a, number| numbers[a] = number);
            numbers
        };
        let weights = key_weights(grid);
        for (number, member) in (0..).zip(&self.members) {
            let start = rows.len();
            self.push_keys(member, grid, targets, weights.as_deref(), &mut rows)?;
            (number << 32..).zip(&mut rows[start..]).for_each(|(word, row)| row.1 = word);
        }
        let starts = match weights {
            Some(_) => sort_into_groups(&mut rows)?,
            None => {
                rows.sort_unstable_by_key(|&row| (numbers(row), row.1));
                group_starts(&rows, |a, b| numbers(*a) == numbers(*b))?
            }
        };
        (self.count, self.rows, self.starts) = (starts.len() as i64 - 1, rows, starts);
        Ok(())
    }

    /// Adds the key of each of a member's rows, or zeros if there are no `weights`.
    #[inline(always)]
    fn push_keys(
        &self,
        member: &Member,
        grid: &Grid,
        targets: &Targets,
        weights: Option<&[i64]>,
        rows: &mut Vec<Keyed>,
    ) -> Result<()> {
        let weight = |axis: usize| weights.map_or(0, |weights| weights[axis]);
        if let Some(partition) = &member.partition {
            for row in 0..partition.row_count()? {
                let mut key = 0;
                let add =
                    |a, chunk: AxisChunk| key += (self.first_chunk(a) + chunk.number) * weight(a);
                partition.row(row)?.for_each_chunk(add);
                rows.push((key, 0));
            }
            return Ok(());
        }
        let (start, lines) = (rows.len(), targets.lines(&targets.placed[member.target]));
        let (mut lowest, axes) = (0, grid.axes());
        rows.push((0, 0));
        for a in (0..lines.len()).rev() {
            let (line, faster) = (self.clipped(&lines[a], a, grid), start..rows.len());
            let first = line.chunk_number(&axes[a], 0);
            lowest += first * weight(a);
            for nth in 1..line.chunk_count {
                let term = (line.chunk_number(&axes[a], nth) - first) * weight(a);
                faster.clone().for_each(|earlier| rows.push((rows[earlier].0 + term, 0)));
            }
        }
        rows[start..].iter_mut().for_each(|row| row.0 += lowest);
        Ok(())
    }
}

/// What a chunk along each axis adds to its number in C order, if every such number fits.
fn key_weights(grid: &Grid) -> Option<Dims<i64>> {
    let (mut weights, mut count) = (zeros(grid.rank()), 1i64);
    for (weight, axis) in weights.iter_mut().zip(grid.axes()).rev() {
        *weight = count;
        count = count.checked_mul(axis.chunk_count())?;
    }
    Some(weights)
}

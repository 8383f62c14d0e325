//! Choosing the blocks of a copy from the two grids and the bound on memory.
//!
//! A copy takes one pass if there are blocks that fit in memory and cut no chunk of either array. Otherwise
//! it reads blocks of whole source chunks into a temporary file, and writes blocks of whole target chunks
//! from there. Maps of 1 x 360 x 720 become series of 365 x 30 x 30, for example, by way of blocks of
//! 24 x 360 x 720 and of 365 x 30 x 570.
//!
//! A target block is of whole objects where one fits. Otherwise it is of inner chunks of one shard, and the
//! shard's blocks are a *group* that is written together.

use std::ops::Range;

use super::blocks::{Division, Positions, combinations, select, unravel, widest};
use super::cuts::{Cuts, ViewAxis};
use crate::array::stored::Stored;
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::{Dims, memory};
use crate::transform::Transform;

/// A view of a stored array.
pub(super) struct View<'a> {
    pub stored: &'a Stored,
    pub transform: Transform,
}

impl<'a> View<'a> {
    fn shape(&self) -> &[i64] {
        self.transform.domain().shape()
    }

    /// The grids of a target's objects, and of the pieces that an object can be written in.
    fn target_grids(&self) -> [&'a Grid; 2] {
        [0, self.stored.streams_shards().into()].map(|level| self.stored.layout.grid_at(level))
    }

    /// An axis that is tied to others is left whole, since that keeps the later of two writes to a cell.
    fn target_cuts(&self, grid: &'a Grid) -> Result<Vec<Cuts<'a>>> {
        let cuts = |axis| match ViewAxis::new(&self.transform, axis) {
            Some(axis) => axis.cuts(grid, None),
            None => Ok(Cuts::Listed(Vec::new())),
        };
        (0..self.shape().len()).map(cuts).collect()
    }

    fn narrow(&mut self, axes: &[Positions]) -> Result<()> {
        select(&self.transform, axes.iter()).map(|narrowed| self.transform = narrowed)
    }
}

/// Puts both views in the order of the target's objects, and narrows them to those of one part. Returns
/// whether that part has any.
pub(super) fn take_part(
    source: &mut View,
    target: &mut View,
    part: u64,
    parts: u64,
) -> Result<bool> {
    let in_order = |axis: usize| {
        let along = ViewAxis::new(&target.transform, axis);
        let order = along.map(|along| along.order(&target.target_grids(), true)).transpose()?;
        Ok(order.flatten().map_or(Positions::Range(0..target.shape()[axis]), Positions::List))
    };
    let axes = (0..target.shape().len()).map(in_order).collect::<Result<Vec<_>>>()?;
    source.narrow(&axes).and_then(|()| target.narrow(&axes))?;

    // The objects are halved along the axis that has the most, and the parts likewise, until one is left.
    let cuts = target.target_cuts(target.target_grids()[0])?;
    let places = |axis: usize| std::iter::once(0).chain(cuts[axis].places(target.shape()[axis]));
    let mut objects: Vec<_> = (0..cuts.len()).map(|axis| 0..places(axis).count() - 1).collect();
    let mut sharing = 0..parts;
    while sharing.end - sharing.start > 1 {
        let Some(along) =
            objects.iter_mut().rev().max_by_key(|range| range.len()).filter(|r| r.len() > 1)
        else {
            break;
        };
        let (count, all) = (along.len() as u128, u128::from(sharing.end - sharing.start));
        let first_objects = (count * (all / 2) / all).max(1);
        let first_parts = (all * first_objects).div_ceil(count).min(all - 1);
        let (cut, middle) =
            (along.start + first_objects as usize, sharing.start + first_parts as u64);
        (*along, sharing) = match part < middle {
            true => (along.start..cut, sharing.start..middle),
            false => (cut..along.end, middle..sharing.end),
        };
    }
    let place =
        |axis: usize, object: usize| places(axis).nth(object).expect("the objects were counted");
    let own = |(axis, objects): (usize, &Range<usize>)| {
        place(axis, objects.start)..place(axis, objects.end)
    };
    let axes: Vec<_> = objects.iter().enumerate().map(own).map(Positions::Range).collect();
    source.narrow(&axes).and_then(|()| target.narrow(&axes))?;
    Ok(part == sharing.start)
}

pub(super) struct Plan {
    /// By axis. There are none if the target's blocks are read as they are, in one pass.
    pub source: Option<Vec<Division>>,
    pub target: Vec<Division>,
    /// By axis, the target blocks of each group. Without shards to write in pieces, a group is one block.
    groups: Vec<Vec<Range<usize>>>,
    pub has_unfinished_shards: bool,
}

/// The places at which each axis may be cut, given its number.
type Places<'a> = &'a dyn Fn(usize) -> Box<dyn Iterator<Item = i64> + 'a>;

impl Plan {
    /// Blocks have at most `most` cells, and no more than `enough` unless their chunks do. If they cannot, it
    /// gives the fewest cells that would do.
    pub fn new(
        source: &View,
        target: &View,
        most: u64,
        enough: u64,
    ) -> Result<std::result::Result<Self, u64>> {
        let (shape, layout) = (target.shape(), &source.stored.layout);
        // A shard with codecs after it is decoded whole.
        let level = (0..layout.shard_levels()).find(|&level| layout.has_codecs(level));
        let grid = layout.grid_at(level.unwrap_or(layout.shard_levels()));
        let (mut orders, mut chunks) = (Vec::new(), Vec::new());
        for along in (0..shape.len()).map(|axis| ViewAxis::new(&source.transform, axis)) {
            let order =
                along.as_ref().map(|along| along.order(&[grid], false)).transpose()?.flatten();
            chunks.push(
                along.map_or(Ok(Cuts::Anywhere), |along| along.cuts(grid, order.as_deref()))?,
            );
            orders.push(order);
        }
        let [objects, inner] = target.target_grids().map(|grid| target.target_cuts(grid));
        let (objects, inner) = (objects?, inner?);

        let cuts_no_chunk =
            |a: usize, place: i64| place == shape[a] || orders[a].is_none() && chunks[a].has(place);
        let of_source: Places = &|a| Box::new(chunks[a].places(shape[a]));
        let of_objects: Places = &|a| Box::new(objects[a].places(shape[a]));
        let of_inner: Places = &|a| Box::new(inner[a].places(shape[a]));
        let common_of_objects: Places =
            &|a| Box::new(of_objects(a).filter(move |&p| cuts_no_chunk(a, p)));
        let common_of_inner: Places =
            &|a| Box::new(of_inner(a).filter(move |&p| cuts_no_chunk(a, p)));
        let least = |places: Places| cell_count((0..shape.len()).map(|axis| widest(places(axis))));
        let objects_cut_no_chunk =
            || (0..shape.len()).all(|a| of_objects(a).all(|p| cuts_no_chunk(a, p)));

        let (reading, writing, in_pieces) = match () {
            () if least(common_of_objects) <= most => (None, common_of_objects, false),
            () if least(common_of_inner) <= most && objects_cut_no_chunk() => {
                (None, common_of_inner, true)
            }
            () if least(of_source).max(least(of_inner)) > most => {
                return Ok(Err(least(of_source).max(least(of_inner))));
            }
            () if least(of_objects) <= most => (Some(of_source), of_objects, false),
            () => (Some(of_source), of_inner, true),
        };
        let cells = most.min(enough);
        let ends_group = |a: usize, place: i64| !in_pieces || objects[a].has(place);
        let target = divide(shape.len(), writing, cells, &|a, p| in_pieces && ends_group(a, p))?;
        let source =
            reading.map(|places| divide(shape.len(), places, cells, &|_, _| false)).transpose()?;
        let mut groups = Vec::new();
        for (axis, division) in target.iter().enumerate() {
            let (mut along, mut start) = (Vec::new(), 0);
            for end in 1..=division.count() {
                if end == division.count() || ends_group(axis, division.range(end).start) {
                    memory::push(&mut along, std::mem::replace(&mut start, end)..end)?;
                }
            }
            groups.push(along);
        }
        let orders = orders.iter().cloned();
        let ordered = |axes: Vec<Division>| {
            axes.into_iter().zip(orders).map(|(d, o)| d.with_order(o)).collect()
        };
        Ok(Ok(Self {
            source: source.map(ordered),
            target,
            groups,
            has_unfinished_shards: in_pieces,
        }))
    }

    /// The cells of the largest block of either pass.
    pub fn largest_block(&self) -> u64 {
        let largest = |axes: &Vec<Division>| cell_count(axes.iter().map(Division::widest));
        largest(&self.target).max(self.source.as_ref().map_or(0, largest))
    }

    /// The source's blocks or the target's groups, whichever are more.
    pub fn most_tasks(&self) -> u64 {
        let blocks = self.source.iter().flatten().map(Division::count).product::<usize>();
        blocks.max(self.group_count()) as u64
    }

    pub fn group_count(&self) -> usize {
        self.groups.iter().map(Vec::len).product()
    }

    /// The blocks of a group, by their number on each axis.
    pub fn group(&self, number: usize) -> impl Iterator<Item = Dims<usize>> {
        let group = unravel(number, &Dims::from_iter(self.groups.iter().map(Vec::len)));
        combinations(group.iter().zip(&self.groups).map(|(&n, along)| along[n].clone()).collect())
    }
}

fn cell_count(extents: impl Iterator<Item = i64>) -> u64 {
    extents.fold(1, |count, extent| count.saturating_mul(extent as u64))
}

/// Starts from the smallest blocks, and widens them up to so many `cells`. The last axis comes first, so that
/// rows in memory and in the temporary file are long.
fn divide(
    rank: usize,
    places: Places,
    cells: u64,
    is_forced: &dyn Fn(usize, i64) -> bool,
) -> Result<Vec<Division>> {
    let (mut extents, mut divisions): (Vec<_>, _) =
        ((0..rank).map(|a| widest(places(a))).collect(), Vec::new());
    for axis in (0..rank).rev() {
        extents[axis] = 1;
        let most = (cells / cell_count(extents.iter().copied())).min(i64::MAX as u64) as i64;
        let division = Division::new(places(axis), most, |place| is_forced(axis, place))?;
        extents[axis] = division.widest();
        divisions.insert(0, division);
    }
    Ok(divisions)
}

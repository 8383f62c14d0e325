//! Grouping points by chunk, in time and memory linear in their number whatever the grid's size.
//!
//! A point's key is its chunk's number in C order within the points' bounding box. On a grid so
//! large that this overflows, the leading lanes make the key, and ties are settled by the next ones.
//!
//! In chunks of 10 x 10, the points (25, 3) and (31, 18) span 2 x 2 chunks, and have the keys 0 and 3.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::cells::Grouped;
use super::entries::{Entries, Field};
use super::listed::Listed;
use super::sorted::SortedList;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::arch::vectorized;
use crate::kernel::divide::{Divisor, SMALL};
use crate::kernel::memory::arena::Arena;
use crate::kernel::memory::long_vec::LongVec;
use crate::kernel::memory::write::{self, Room};
use crate::kernel::memory::{self};
use crate::kernel::sort::group::{Extra, Grouper, Groups, position};
use crate::kernel::sort::radix::Sorter;
use crate::kernel::{BLOCK, Dims, blocks};
use crate::transform::Distances;

/// Fewer than 2^32 points, at least one, as distances from the origin of each lane's axis.
pub(crate) trait Points {
    fn length(&self) -> usize;

    /// Inclusive bounds on a lane, which lie on its axis.
    fn bounds(&self, lane: usize) -> (i64, i64);

    /// Writes one lane of the points from `start` on.
    fn read(&self, lane: usize, start: usize, out: &mut [i64]);

    /// A whole lane in place, as distances and what to add to them, if it is stored like that.
    fn in_place(&self, _lane: usize) -> Option<(Distances<'_>, i64)> {
        None
    }

    /// Replaces the number of each point by its value on one lane.
    fn gather(&self, lane: usize, points: &mut [i64]);
}

/// The rows of `points`, whose numbers are the entries' positions.
pub(crate) fn group(points: &dyn Points, axes: &[Axis]) -> Result<Grouped<Listed>> {
    let lanes: Dims<Lane> =
        (0..axes.len()).map(|lane| Lane::new(points, lane, &axes[lane])).collect();
    let fields = Field::for_axes(axes);
    let (keyed, key_count) = leading_lanes(&lanes);
    let mut groups = vectorized(
        #[inline(always)]
        || group_by_key(points, &lanes, keyed, key_count, fields.as_deref()),
    )?;
    if groups.bare && lanes.len() == 1 && fields.is_some() {
        let (positions, locals) = (LongVec::default(), groups.words.into_signed());
        let entries = Entries::Plain { positions, locals, lanes: 1 };
        let Groups { keys, pointer, arena, .. } = groups;
        let (chunks, arena) = into_chunks(keys, &lanes, key_count, arena)?;
        return Ok(Grouped { chunks, cells: Listed { pointer, entries, arena } });
    }
    groups.add_positions();
    let Groups { keys, mut pointer, mut words, mut arena, .. } = groups;

    let chunks = if keyed == lanes.len() {
        let chunks;
        (chunks, arena) = into_chunks(keys, &lanes, key_count, arena)?;
        chunks
    } else {
        drop(keys);
        let mut rest = &lanes[keyed..];
        while let Some(next) =
            rest.split_off(..leading_lanes(rest).0).filter(|next| !next.is_empty())
        {
            pointer = settle_ties(points, next, pointer, &mut words)?;
        }
        let first_point = |row: usize| position(words[pointer[row] as usize]);
        let mut chunks = gather(points, lanes.len(), pointer.len() - 1, first_point)?;
        for rows in chunks.chunks_mut(BLOCK * axes.len()) {
            for (lane, axis) in axes.iter().enumerate() {
                let distances = rows.iter_mut().skip(lane).step_by(axes.len());
                distances.for_each(|x| *x = axis.first_chunk() + axis.split(*x).0);
            }
        }
        chunks
    };
    let entries = match fields {
        Some(fields) => Entries::Packed { words, fields: fields.as_slice().into() },
        None => {
            let mut locals = gather(points, lanes.len(), words.len(), |i| position(words[i]))?;
            localize(&mut locals, axes, &chunks, &pointer);
            // Without fields, each word is its position alone.
            Entries::Plain { positions: words.into_signed(), locals, lanes: lanes.len() }
        }
    };
    Ok(Grouped { chunks, cells: Listed { pointer, entries, arena } })
}

/// The rows of a sorted list, which stays as it is.
pub(crate) fn group_sorted(list: SortedList, axis: &Axis) -> Result<Grouped<Listed>> {
    let (mut chunks, mut pointer, mut done) = (LongVec::default(), LongVec::default(), 0);
    while done < list.values().len() {
        let (chunk, count) = list.chunk_at(done);
        chunks.push(axis.first_chunk() + chunk)?;
        pointer.push(done as i64)?;
        done += count;
    }
    pointer.push(done as i64)?;
    let arena = Arena::new(0, done.saturating_mul(2))?;
    Ok(Grouped { chunks, cells: Listed { pointer, entries: Entries::Sorted(list), arena } })
}

struct Lane<'a> {
    number: usize,
    axis: &'a Axis,
    highest: i64,
    /// The chunks that the points' bounds span, counted from the axis's first.
    chunks: Range<i64>,
    /// The usual lane is divided where it lies: see [`Points::in_place`] and [`Axis::small_size`].
    in_place: Option<((Distances<'a>, i64), Divisor)>,
}

impl<'a> Lane<'a> {
    fn new(points: &'a dyn Points, number: usize, axis: &'a Axis) -> Self {
        let (lowest, highest) = points.bounds(number);
        let chunks = axis.split(lowest).0..axis.split(highest).0 + 1;
        let in_place = points.in_place(number).zip(axis.small_size(highest));
        Self { number, axis, highest, chunks, in_place }
    }

    fn first_chunk(&self) -> i64 {
        self.axis.first_chunk() + self.chunks.start
    }

    fn span(&self) -> i64 {
        self.chunks.end - self.chunks.start
    }

    /// Hands `store` each point of a block: its place, its chunk among [`Self::chunks`], and its
    /// coordinate there.
    #[inline(always)]
    fn split<P>(
        &self,
        points: &dyn Points,
        block: Range<usize>,
        distances: &mut [i64],
        places: impl Iterator<Item = P>,
        store: impl Fn(P, i64, i64),
    ) {
        let first = self.chunks.start;
        if let Some(((values, bias), size)) = self.in_place {
            for (place, &value) in places.zip(values.block(block, &mut ArrayVec::new())) {
                let (chunk, local) = size.divide_small(bias.wrapping_add(value.into()));
                store(place, chunk - first, local);
            }
        } else {
            let distances = &mut distances[..block.len()];
            points.read(self.number, block.start, distances);
            let store = |place, chunk, local| store(place, chunk - first, local);
            self.axis.split_all(distances, self.highest, places, store);
        }
    }
}

/// How many of the first lanes fit one key, and the number of values that it can take.
fn leading_lanes(lanes: &[Lane]) -> (usize, i64) {
    let counts = lanes.iter().scan(1i64, |count, lane| {
        *count = count.checked_mul(lane.span())?;
        Some(*count)
    });
    counts.fold((0, 1), |(fitting, _), count| (fitting + 1, count))
}

#[inline(always)]
fn group_by_key(
    points: &dyn Points,
    lanes: &[Lane],
    keyed: usize,
    key_count: i64,
    fields: Option<&[Field]>,
) -> Result<Groups> {
    let mut grouper = Grouper::new(points.length(), key_count)?;
    let (mut distances, mut keys, mut payloads) =
        (ArrayVec::new(), ArrayVec::new(), ArrayVec::new());
    write::zeros_for(&mut keys, points.length());
    write::zeros_for(&mut payloads, points.length());
    if lanes.iter().any(|lane| lane.in_place.is_none()) {
        write::zeros_for(&mut distances, points.length());
    }
    for block in blocks(points.length()) {
        let distances = &mut distances[..];
        let (keys, payloads) = (&mut keys[..block.len()], &mut payloads[..block.len()]);
        for (i, lane) in lanes.iter().enumerate() {
            let (field, span) = (fields.map_or(Field::NONE, |fields| fields[i]), lane.span());
            let (block, narrow) = (block.clone(), |value: i64| i64::from(value as u32));
            let places = keys.iter_mut().zip(payloads.iter_mut());
            // The first two cases gain a fifth, as loops of their own.
            if i == 0 {
                lane.split(points, block, distances, places, |(key, payload), chunk, local| {
                    (*key, *payload) = (chunk, field.pack(local));
                });
            } else if key_count < SMALL && i < keyed {
                lane.split(points, block, distances, places, |(key, payload), chunk, local| {
                    (*key, *payload) =
                        (narrow(*key) * narrow(span) + chunk, *payload | field.pack(local));
                });
            } else {
                lane.split(points, block, distances, places, |(key, payload), chunk, local| {
                    *key = if i < keyed { *key * span + chunk } else { *key };
                    *payload |= field.pack(local);
                });
            }
        }
        grouper.push(keys, payloads)?;
    }
    // The extra words are for the columns of positions, of local coordinates and of chunks.
    grouper.finish(Extra { per_entry: 1 + lanes.len(), per_group: lanes.len() })
}

/// The rows' chunks, and the arena for the columns, to which keys with room to spare leave theirs.
fn into_chunks(
    mut keys: LongVec<i64>,
    lanes: &[Lane],
    key_count: i64,
    arena: Arena,
) -> Result<(LongVec<i64>, Arena)> {
    /// Wasting so few words is cheaper than another allocation.
    const LITTLE_ROOM: usize = 2048;
    if let [lane] = lanes
        && keys.room().len() <= keys.len().max(LITTLE_ROOM)
    {
        let first = lane.first_chunk();
        keys.iter_mut().for_each(|key| *key += first);
        return Ok((keys, arena));
    }
    let chunks = decode_keys(&keys, lanes, key_count, &arena)?;
    Ok((chunks, Arena::recycled(keys).unwrap_or(arena)))
}

/// The chunk numbers that each key stands for.
fn decode_keys(
    keys: &[i64],
    lanes: &[Lane],
    key_count: i64,
    arena: &Arena,
) -> Result<LongVec<i64>> {
    let digits: Dims<_> =
        lanes.iter().map(|lane| (lane.first_chunk(), Divisor::new(lane.span()))).collect();
    #[inline(always)]
    fn decode(
        mut chunks: LongVec<i64>,
        keys: &[i64],
        digits: &[(i64, Divisor)],
        divide: impl Fn(Divisor, i64) -> (i64, i64),
    ) -> Result<LongVec<i64>> {
        write::interleave(
            &mut chunks,
            keys,
            digits,
            #[inline(always)]
            |key, lane, (first, span)| {
                let digit;
                (*key, digit) = if lane == 0 { (0, *key) } else { divide(span, *key) };
                first + digit
            },
        );
        Ok(chunks)
    }
    let chunks = arena.take(keys.len().saturating_mul(digits.len()))?;
    if key_count >= SMALL {
        return decode(chunks, keys, &digits, Divisor::divide);
    }
    vectorized(
        #[inline(always)]
        || decode(chunks, keys, &digits, Divisor::divide_small),
    )
}

/// Splits each row by the chunks of further lanes, which fit one key. Returns the new pointer.
fn settle_ties(
    points: &dyn Points,
    lanes: &[Lane],
    pointer: LongVec<i64>,
    words: &mut [u64],
) -> Result<LongVec<i64>> {
    if pointer.len() > words.len() {
        return Ok(pointer);
    }
    let mut settled = LongVec::with_capacity(pointer.len())?;
    settled.push(0)?;
    let (mut sorter, mut items, mut distances) = (Sorter::default(), Vec::new(), [0; BLOCK]);
    for row in pointer.windows(2) {
        let words = &mut words[row[0] as usize..row[1] as usize];
        if words.len() == 1 {
            settled.push(row[1])?;
            continue;
        }
        items.clear();
        memory::grow(&mut items, words.len())?;
        items.extend(words.iter().map(|&word| (0, word)));
        for items in items.chunks_mut(BLOCK) {
            let distances = &mut distances[..items.len()];
            for lane in lanes {
                distances
                    .iter_mut()
                    .zip(&*items)
                    .for_each(|(d, item)| *d = position(item.1).into());
                points.gather(lane.number, distances);
                for (item, &distance) in items.iter_mut().zip(&*distances) {
                    item.0 =
                        item.0 * lane.span() + (lane.axis.split(distance).0 - lane.chunks.start);
                }
            }
        }
        sorter.sort(&mut items)?;
        words.iter_mut().zip(&items).for_each(|(word, item)| *word = item.1);
        let mut end = row[0];
        for same_chunk in items.chunk_by(|a, b| a.0 == b.0) {
            end += same_chunk.len() as i64;
            settled.push(end)?;
        }
    }
    Ok(settled)
}

/// Every lane of `count` points, whose numbers `point` gives.
fn gather(
    points: &dyn Points,
    lanes: usize,
    count: usize,
    point: impl Fn(usize) -> u32,
) -> Result<LongVec<i64>> {
    let mut results = LongVec::with_capacity(count.saturating_mul(lanes))?;
    let mut numbers = [0; BLOCK];
    for block in blocks(count) {
        numbers.iter_mut().zip(block.clone()).for_each(|(number, i)| *number = point(i).into());
        results.extend_with(block.len() * lanes, 0)?;
        for lane in 0..lanes {
            let mut values = numbers;
            points.gather(lane, &mut values[..block.len()]);
            let rows = results[block.start * lanes..].chunks_exact_mut(lanes);
            rows.zip(&values).for_each(|(row, &value)| row[lane] = value);
        }
    }
    Ok(results)
}

/// Turns each entry's distances from the origins into its coordinates in its row's chunk.
pub(crate) fn localize(distances: &mut [i64], axes: &[Axis], chunks: &[i64], pointer: &[i64]) {
    let lanes = axes.len();
    for (chunk, row) in chunks.chunks_exact(lanes).zip(pointer.windows(2)) {
        let entries = &mut distances[row[0] as usize * lanes..row[1] as usize * lanes];
        for (lane, axis) in axes.iter().enumerate() {
            let start = axis.known_chunk(chunk[lane]).start - axis.origin();
            entries.chunks_exact_mut(lanes).for_each(|entry| entry[lane] -= start);
        }
    }
}

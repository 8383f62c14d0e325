//! Grouping a mask's true cells by walking its bitmap one chunk at a time, which needs no sort.

use std::ops::Range;

use super::entries::{Entries, Field, Locals};
use super::index::Rows;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::bitmap::EMIT_SLACK;
use crate::kernel::cpu::vectorized;
use crate::kernel::{Dims, memory};
use crate::transform::Mask;

const LINES_AHEAD: usize = 8;

/// The rows of a mask whose first cell is at `corner`. `None` where listing its true cells is the
/// better way: chunks too small for so sparse a mask, or a mask that overhangs the grid.
pub(super) fn group(mask: &Mask, corner: &[i64], axes: &[Axis]) -> Result<Option<Rows>> {
    let mut chunks = Dims::<Range<i64>>::new();
    for ((axis, &first), &extent) in axes.iter().zip(corner).zip(&mask.shape) {
        let last = first.saturating_add(extent - 1);
        if !axis.coordinates().contains(&first) || !axis.coordinates().contains(&last) {
            return Ok(None);
        }
        chunks.push(axis.find(first)..axis.find(last) + 1);
    }
    let (count, last) = (mask.bitmap.count(), axes.len() - 1);
    let span = |range: &Range<i64>| range.end - range.start;
    let chunk_count: i64 = chunks.iter().map(span).product();
    let line_count = mask.shape[..last].iter().product::<i64>() * span(&chunks[last]);
    // A line costs about half of what a listed cell does, and starting a chunk about four lines.
    let worthwhile = line_count + 4 * chunk_count <= 2 * count as i64;
    let Some(fields) = Field::for_axes(axes).filter(|_| worthwhile) else { return Ok(None) };

    memory::announce(count, axes.len())?;
    let mut words = memory::reserve(count + EMIT_SLACK)?;
    let mut numbers = memory::reserve(chunk_count as usize * axes.len())?;
    let mut pointer = memory::reserve(chunk_count as usize + 1)?;
    pointer.push(0);
    let mut chunk: Dims<i64> = chunks.iter().map(|range| range.start).collect();
    loop {
        let (part, before) = (Part::new(mask, corner, axes, &chunk), words.len());
        vectorized(
            #[inline(always)]
            || part.emit(mask, &fields, &mut words),
        );
        if words.len() > before {
            numbers.extend_from_slice(&chunk);
            pointer.push(words.len() as i64);
        }
        if !advance(&mut chunk, &chunks) {
            break;
        }
    }
    let entries = Entries { words, locals: Locals::Packed(fields) };
    Ok(Some(Rows { chunks: numbers, pointer, entries }))
}

/// The box of a mask that lies in one chunk.
struct Part {
    positions: Dims<Range<i64>>,
    /// From a position in the mask to a coordinate in the chunk.
    to_local: Dims<i64>,
}

impl Part {
    fn new(mask: &Mask, corner: &[i64], axes: &[Axis], chunk: &[i64]) -> Self {
        let mut part = Self { positions: Dims::new(), to_local: Dims::new() };
        for (lane, axis) in axes.iter().enumerate() {
            let cell = axis.cell(chunk[lane]);
            let start = cell.start - corner[lane];
            part.positions.push(start.max(0)..(start + cell.data_size).min(mask.shape[lane]));
            part.to_local.push(-start);
        }
        part
    }

    /// Adds the entries of the true cells.
    #[inline(always)]
    fn emit(&self, mask: &Mask, fields: &[Field], out: &mut Vec<u64>) {
        let last = self.positions.len() - 1;
        let length = (self.positions[last].end - self.positions[last].start) as usize;
        // The lines of the last two axes are a loop of their own, since most of the work is there.
        let (outer, lines, next_base) = match last.checked_sub(1) {
            Some(lane) => (lane, self.positions[lane].clone().count(), fields[lane].pack(1)),
            None => (0, 1, 0),
        };
        let mut cell: Dims<i64> = self.positions.iter().map(|range| range.start).collect();
        loop {
            let (mut bit, mut base) = (0, 0);
            for (lane, &position) in cell.iter().enumerate() {
                bit = bit * mask.shape[lane] as usize + position as usize;
                base |= fields[lane].pack(position + self.to_local[lane]);
            }
            let next_bit = mask.shape[last] as usize;
            for _ in 0..lines {
                mask.bitmap.prefetch(bit + LINES_AHEAD * next_bit);
                mask.bitmap.emit(bit..bit + length, base, out);
                (bit, base) = (bit + next_bit, base.wrapping_add(next_base));
            }
            if !advance(&mut cell[..outer], &self.positions[..outer]) {
                return;
            }
        }
    }
}

/// Steps to the next point of a box in C order, and says whether there is one.
#[inline(always)]
fn advance(point: &mut [i64], ranges: &[Range<i64>]) -> bool {
    point.iter_mut().zip(ranges).rev().any(|(x, range)| {
        *x = if *x + 1 < range.end { *x + 1 } else { range.start };
        *x != range.start
    })
}

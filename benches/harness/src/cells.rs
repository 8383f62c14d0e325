//! What a selection means, cell by cell: the naive answers that every job is checked against.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::input::{Index, Input, Selection, read_array};

/// Coordinates that vary together, on the axes from `first_axis`. A request is the product of its
/// factors.
pub struct Factor {
    pub first_axis: usize,
    pub coordinates: Vec<Vec<i64>>,
}

impl Factor {
    pub fn cells(&self) -> usize {
        self.coordinates[0].len()
    }

    /// The axis and coordinate of each component of a cell.
    pub fn cell(&self, position: usize) -> impl Iterator<Item = (usize, i64)> {
        (self.first_axis..).zip(self.coordinates.iter().map(move |axis| axis[position]))
    }
}

impl Input {
    /// In the order of the request's axes.
    pub fn factors(&self) -> Result<Vec<Factor>> {
        let mut groups: Vec<Vec<Vec<i64>>> = Vec::new();
        let Some(key) = self.key() else {
            return Ok(vec![Factor { first_axis: 0, coordinates: self.cells_of_boxes()? }]);
        };
        let (outer, mut after_list) = (matches!(self.selection, Selection::Outer { .. }), false);
        for index in &key {
            let is_list = matches!(index, Index::List { .. });
            match groups.last_mut().filter(|_| is_list && after_list && !outer) {
                Some(points) => points.extend(coordinates(index)?),
                None => groups.push(coordinates(index)?),
            }
            after_list = is_list;
        }
        let mut axes = self.view.order.iter().map(|&axis| axis as usize).zip(&self.view.steps);
        let through_view = |group: Vec<Vec<i64>>| {
            let mut group: Vec<_> = group.into_iter().zip(&mut axes).collect();
            for (coordinates, (axis, step)) in &mut group {
                let start = if **step < 0 { self.shape[*axis] - 1 } else { 0 };
                coordinates.iter_mut().for_each(|at| *at = start + *at * **step);
            }
            group.sort_by_key(|(_, (axis, _))| *axis);
            let first_axis = group[0].1.0;
            Factor { first_axis, coordinates: group.into_iter().map(|(axis, _)| axis).collect() }
        };
        Ok(groups.into_iter().map(through_view).collect())
    }

    fn cells_of_boxes(&self) -> Result<Vec<Vec<i64>>> {
        let boxes = self.boxes()?;
        let cells =
            true_cells(&vec![1; boxes.count.iter().product::<i64>() as usize], &boxes.count);
        let axis = |(axis, inside): (usize, &Vec<i64>)| {
            let moved = boxes.starts.iter().flat_map(|at| inside.iter().map(move |i| at[axis] + i));
            moved.collect()
        };
        Ok(cells.iter().enumerate().map(axis).collect())
    }

    /// The coordinates of the touched chunks, in C order.
    pub fn touched_chunks(&self) -> Result<Vec<Vec<i64>>> {
        let mut rows = vec![Vec::new()];
        for chunks in self.chunks_by_factor()? {
            rows = rows
                .iter()
                .flat_map(|row| chunks.iter().map(move |chunk| [&row[..], chunk].concat()))
                .collect();
        }
        Ok(rows)
    }

    fn chunks_by_factor(&self) -> Result<Vec<Vec<Vec<i64>>>> {
        let (locate, rank) = (self.locator(), self.shape.len());
        let span = |axis, start, count| locate(axis, start).0..=locate(axis, start + count - 1).0;
        // A box can have too many cells to list.
        if let Selection::Slab { start, count, step } = &self.selection
            && step.iter().all(|&step| step == 1)
        {
            let axis = |a| span(a, start[a], count[a]).map(|chunk| vec![chunk]).collect();
            return Ok((0..rank).map(axis).collect());
        }
        let mut factors = self.factors()?;
        factors.sort_by_key(|factor| factor.first_axis);
        let chunks_of = |factor: &Factor| {
            let (mut chunks, mut chunk) = (BTreeSet::new(), Vec::new());
            for position in 0..factor.cells() {
                let next = || factor.cell(position).map(|(axis, at)| locate(axis, at).0);
                if !next().eq(chunk.iter().copied()) {
                    chunk.clear();
                    chunk.extend(next());
                    if !chunks.contains(&chunk) {
                        chunks.insert(chunk.clone());
                    }
                }
            }
            chunks.into_iter().collect()
        };
        Ok(factors.iter().map(chunks_of).collect())
    }
}

/// Where each request cell lies in some buffer: the sum of a share for each factor.
pub struct Offsets(Vec<Vec<usize>>);

impl Offsets {
    /// `share` maps an axis and a coordinate to their part of an offset.
    pub fn new(input: &Input, share: impl Fn(usize, i64) -> usize) -> Result<Self> {
        let shares = |factor: &Factor| {
            let sum = |position| factor.cell(position).map(|(axis, at)| share(axis, at)).sum();
            (0..factor.cells()).map(sum).collect()
        };
        Ok(Self(input.factors()?.iter().map(shares).collect()))
    }

    pub fn cells(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }

    /// Visits the offset of each request cell, in C order.
    pub fn visit(&self, mut visit: impl FnMut(usize)) {
        visit_from(&self.0, 0, &mut visit);
    }
}

fn visit_from(shares: &[Vec<usize>], offset: usize, visit: &mut impl FnMut(usize)) {
    match shares {
        [] => visit(offset),
        [last] => last.iter().for_each(|at| visit(offset + at)),
        [first, rest @ ..] => first.iter().for_each(|at| visit_from(rest, offset + at, visit)),
    }
}

/// By axis.
fn coordinates(index: &Index) -> Result<Vec<Vec<i64>>> {
    Ok(match *index {
        Index::At { at } => vec![vec![at]],
        Index::Slice { start, count, step } => vec![(0..count).map(|i| start + i * step).collect()],
        Index::List { ref file } => vec![read_array(file)?],
        Index::Mask { ref file, ref shape } => true_cells(&read_array(file)?, shape),
        Index::Ranges { ref file } => {
            let ranges: Vec<[i64; 2]> = read_array(file)?;
            vec![ranges.into_iter().flat_map(|[start, stop]| start..stop).collect()]
        }
    })
}

pub fn true_cells(mask: &[u8], shape: &[i64]) -> Vec<Vec<i64>> {
    let count = mask.iter().filter(|&&cell| cell != 0).count();
    let mut coordinates: Vec<_> = shape.iter().map(|_| Vec::with_capacity(count)).collect();
    for (mut flat, _) in (0..).zip(mask).filter(|(_, cell)| **cell != 0) {
        for (axis, extent) in coordinates.iter_mut().zip(shape).rev() {
            axis.push(flat % extent);
            flat /= extent;
        }
    }
    coordinates
}

//! An array and a selection as every worker receives them, and what they mean cell by cell.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytemuck::Pod;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub shape: Vec<i64>,
    /// Each axis's chunk size, or all of its edges.
    pub edges: Vec<Vec<i64>>,
    /// The shape of a shard, whose inner chunks are `edges`.
    pub shards: Option<Vec<i64>>,
    pub item_size: usize,
    pub selection: Selection,
}

/// Index arrays are files of native int64, one for each axis; a mask is a file of bytes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Selection {
    Slab { start: Vec<i64>, count: Vec<i64>, step: Vec<i64> },
    Points { files: Vec<PathBuf> },
    Outer { files: Vec<PathBuf> },
    Mask { file: PathBuf },
}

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
    /// The chunk shape of a regular grid.
    pub fn chunk_shape(&self) -> Option<Vec<i64>> {
        self.edges.iter().map(|edges| (edges.len() == 1).then(|| edges[0])).collect()
    }

    pub fn factors(&self) -> Result<Vec<Factor>> {
        let separate = |axes: Vec<Vec<i64>>| {
            let factor = |(first_axis, axis)| Factor { first_axis, coordinates: vec![axis] };
            axes.into_iter().enumerate().map(factor).collect()
        };
        let joint = |coordinates| vec![Factor { first_axis: 0, coordinates }];
        Ok(match &self.selection {
            Selection::Slab { start, count, step } => {
                let axis = |a: usize| (0..count[a]).map(|i| start[a] + i * step[a]).collect();
                separate((0..start.len()).map(axis).collect())
            }
            Selection::Points { files } => joint(read_arrays(files)?),
            Selection::Outer { files } => separate(read_arrays(files)?),
            Selection::Mask { file } => joint(true_cells(&read_array(file)?, &self.shape)),
        })
    }

    /// Maps an axis and a coordinate to the chunk and the coordinate inside it.
    pub fn locator(&self) -> impl Fn(usize, i64) -> (i64, i64) {
        let ends: Vec<_> = self.edges.iter().map(|edges| running_sums(edges)).collect();
        move |axis, coordinate| match self.edges[axis].as_slice() {
            [size] => (coordinate / size, coordinate % size),
            edges => {
                let chunk = ends[axis].partition_point(|&end| end <= coordinate);
                (chunk as i64, coordinate - (ends[axis][chunk] - edges[chunk]))
            }
        }
    }

    /// The coordinates of the touched chunks, in C order.
    pub fn touched_chunks(&self) -> Result<Vec<Vec<i64>>> {
        let locate = self.locator();
        let mut rows = vec![Vec::new()];
        for factor in self.factors()? {
            let chunk = |position| factor.cell(position).map(|(a, at)| locate(a, at).0).collect();
            let mut chunks: Vec<Vec<i64>> = (0..factor.cells()).map(chunk).collect();
            chunks.sort();
            chunks.dedup();
            rows = rows
                .iter()
                .flat_map(|row| chunks.iter().map(move |chunk| [&row[..], chunk].concat()))
                .collect();
        }
        Ok(rows)
    }
}

pub fn running_sums(edges: &[i64]) -> Vec<i64> {
    let add = |sum: &mut i64, edge| {
        *sum += edge;
        Some(*sum)
    };
    edges.iter().scan(0, add).collect()
}

fn true_cells(mask: &[u8], shape: &[i64]) -> Vec<Vec<i64>> {
    let mut coordinates = vec![Vec::new(); shape.len()];
    for (mut flat, _) in (0..).zip(mask).filter(|(_, cell)| **cell != 0) {
        for (axis, extent) in coordinates.iter_mut().zip(shape).rev() {
            axis.push(flat % extent);
            flat /= extent;
        }
    }
    coordinates
}

/// A buffer as NumPy makes one, so that native and Python workers pay alike for their pages: from
/// `malloc`, and advised to use huge pages from 4 MiB on.
pub fn buffer<T: Pod>(length: usize) -> Vec<T> {
    const PAGE: usize = 4096;
    let mut buffer = Vec::<T>::with_capacity(length);
    let size = length * size_of::<T>();
    if size >= 4 << 20 {
        let start = buffer.as_mut_ptr().cast::<u8>();
        let skip = start.align_offset(PAGE);
        // SAFETY: the range lies in the allocation, and the advice changes no contents.
        unsafe { libc::madvise(start.add(skip).cast(), size - skip, libc::MADV_HUGEPAGE) };
    }
    buffer.resize(length, T::zeroed());
    buffer
}

pub fn read_array<T: Pod>(path: &Path) -> Result<Vec<T>> {
    let mut file = File::open(path)?;
    let mut array = buffer(file.metadata()?.len() as usize / size_of::<T>());
    file.read_exact(bytemuck::cast_slice_mut(&mut array))?;
    Ok(array)
}

pub fn read_arrays(paths: &[PathBuf]) -> Result<Vec<Vec<i64>>> {
    paths.iter().map(|path| read_array(path)).collect()
}

//! An array and a selection as every worker receives them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bytemuck::Pod;
use serde::Deserialize;

pub use crate::cells::Factor;

#[derive(Clone, Deserialize)]
pub struct Input {
    pub shape: Vec<i64>,
    /// Each axis's chunk size, or all of its edges.
    pub edges: Vec<Vec<i64>>,
    /// The shape of a shard, whose inner chunks are `edges`.
    pub shards: Option<Vec<i64>>,
    pub item_size: usize,
    pub view: View,
    pub selection: Selection,
    pub spelling: Spelling,
    /// The directory of the array, if it is stored.
    pub files: Option<PathBuf>,
}

/// What the selection is made from: `array.transpose(order)[::steps[0], ::steps[1], ...]`.
#[derive(Clone, PartialEq, Deserialize)]
pub struct View {
    pub order: Vec<i64>,
    pub steps: Vec<i64>,
}

/// Index arrays are files of native int64, one for each axis; a mask is a file of bytes.
#[derive(Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Selection {
    Slab { start: Vec<i64>, count: Vec<i64>, step: Vec<i64> },
    Points { files: Vec<PathBuf> },
    Outer { files: Vec<PathBuf> },
    Mask { file: PathBuf },
    Key { key: Vec<Index> },
    // The request holds them one after another.
    Boxes { starts: Vec<Vec<i64>>, count: Vec<i64> },
    Blocks { count: i64, step: i64, block: i64 },
}

/// One item of a NumPy key.
#[derive(Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Index {
    At { at: i64 },
    Slice { start: i64, count: i64, step: i64 },
    List { file: PathBuf },
    Mask { file: PathBuf, shape: Vec<i64> },
    Ranges { file: PathBuf },
}

/// How the library is given the selection's arrays. The cells are the same.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Spelling {
    Plain,
    /// A mask in F order.
    Fortran,
    /// An outer selection as `np.ix_` gives it.
    Mesh,
    /// That, after `np.broadcast_arrays`.
    Broadcast,
}

/// A request as boxes of one shape, one after another.
pub struct Boxes {
    pub starts: Vec<Vec<i64>>,
    pub count: Vec<i64>,
    pub step: Vec<i64>,
}

impl Index {
    /// `::step`
    pub fn stepping(extent: i64, step: i64) -> Self {
        let start = if step < 0 { extent - 1 } else { 0 };
        Self::Slice { start, count: (extent - 1) / step.abs() + 1, step }
    }
}

impl View {
    pub fn whole(rank: usize) -> Self {
        Self { order: (0..rank as i64).collect(), steps: vec![1; rank] }
    }

    pub fn shape(&self, array: &[i64]) -> Vec<i64> {
        let extent = |(&axis, step): (&i64, &i64)| (array[axis as usize] - 1) / step.abs() + 1;
        self.order.iter().zip(&self.steps).map(extent).collect()
    }
}

impl Input {
    /// The chunk shape of a regular grid.
    pub fn chunk_shape(&self) -> Option<Vec<i64>> {
        self.edges.iter().map(|edges| (edges.len() == 1).then(|| edges[0])).collect()
    }

    /// The selection as a key, if it can be written as one.
    pub fn key(&self) -> Option<Vec<Index>> {
        Some(match &self.selection {
            Selection::Slab { start, count, step } => {
                let slice = |a| Index::Slice { start: start[a], count: count[a], step: step[a] };
                (0..start.len()).map(slice).collect()
            }
            Selection::Points { files } | Selection::Outer { files } => {
                files.iter().map(|file| Index::List { file: file.clone() }).collect()
            }
            Selection::Mask { file } => {
                vec![Index::Mask { file: file.clone(), shape: self.view.shape(&self.shape) }]
            }
            Selection::Key { key } => key.clone(),
            Selection::Boxes { .. } | Selection::Blocks { .. } => {
                return None;
            }
        })
    }

    pub fn boxes(&self) -> Result<Boxes> {
        let (starts, count) = match &self.selection {
            Selection::Slab { start, count, step } => {
                let (count, step) = (count.clone(), step.clone());
                return Ok(Boxes { starts: vec![start.clone()], count, step });
            }
            Selection::Boxes { starts, count } => (starts.clone(), count.clone()),
            &Selection::Blocks { count, step, block } => {
                ((0..count).map(|i| vec![i * step]).collect(), vec![block])
            }
            _ => {
                let key = self.key();
                let Some([Index::Ranges { file }]) = key.as_deref() else {
                    bail!("the selection is not made of boxes");
                };
                let ranges: Vec<[i64; 2]> = read_array(file)?;
                let starts = ranges.iter().map(|range| vec![range[0]]).collect();
                (starts, vec![ranges[0][1] - ranges[0][0]])
            }
        };
        Ok(Boxes { step: vec![1; count.len()], starts, count })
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
}

fn running_sums(edges: &[i64]) -> Vec<i64> {
    let add = |sum: &mut i64, edge| {
        *sum += edge;
        Some(*sum)
    };
    edges.iter().scan(0, add).collect()
}

/// The items between neighbours on each axis, in C order.
pub fn c_strides(shape: &[i64]) -> Vec<i64> {
    (1..=shape.len()).map(|after| shape[after..].iter().product()).collect()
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

//! Reads selections from an in-memory chunked array, through projections.
//!
//! A projection gives a row's cells as two transforms, which suits a host that has its own way to
//! apply one. To move the cells quickly, use `ArrayGather` or `Copier` instead.

use std::collections::HashMap;

use zarrplan::ndarray::{Array, ArrayD, Dimension, IxDyn, Slice, array, indices, s};
use zarrplan::{Axis, Grid, Mode, Plan, Result, Transform};

struct ChunkedArray {
    grid: Grid,
    chunks: HashMap<Vec<i64>, ArrayD<i32>>,
}

impl ChunkedArray {
    fn new(whole: &ArrayD<i32>, grid: Grid) -> Self {
        let chunks = grid.chunks().map(|spec| {
            let part = whole.slice_each_axis(|each| {
                let start = spec.start()[each.axis.index()] as usize;
                Slice::from(start..start + spec.data_shape()[each.axis.index()] as usize)
            });
            (spec.chunk().to_vec(), part.to_owned())
        });
        Self { chunks: chunks.collect(), grid }
    }

    fn read(&self, selection: &str, mode: Mode) -> Result<ArrayD<i32>> {
        let view = Transform::from_shape(&self.grid.shape())?.select_text(selection, mode)?;
        // A literal selection keeps its coordinates, but the result is indexed from zero.
        let view = view.translate_domain_to(&vec![0; view.request_rank()])?;
        let mut result = ArrayD::zeros(index(view.domain().shape()));
        for projection in Plan::new(&view, &self.grid)?.partition()?.projections() {
            let projection = projection?;
            let chunk = &self.chunks[projection.chunk.chunk()];
            for cell in indices(index(projection.local.domain().shape())) {
                let cell: Vec<i64> = cell.slice().iter().map(|&i| i as i64).collect();
                result[index(&projection.request.apply(&cell)?)] =
                    chunk[index(&projection.local.apply(&cell)?)];
            }
        }
        Ok(result)
    }
}

fn index(values: &[i64]) -> IxDyn {
    IxDyn(&values.iter().map(|&value| value as usize).collect::<Vec<_>>())
}

fn main() -> Result<()> {
    let whole = Array::from_shape_fn((7, 10), |(y, x)| (10 * y + x) as i32).into_dyn();
    let grid = Grid::new([Axis::varying(&[1, 4, 2], 7)?, Axis::fixed(4, 10)?])?;
    let chunked = ChunkedArray::new(&whole, grid);

    for (selection, mode, expected) in [
        ("1:6:2, ::-3", Mode::NUMPY, whole.slice(s![1..6;2, ..;-3]).to_owned().into_dyn()),
        ("[6, 0, 6], [9, 1]", Mode::OUTER, array![[69, 61], [9, 1], [69, 61]].into_dyn()),
        ("[6, 0, 3], [9, 1, -1]", Mode::NUMPY, array![69, 1, 39].into_dyn()),
        ("5, 3:6", Mode::NUMPY.literal(), array![53, 54, 55].into_dyn()),
    ] {
        let result = chunked.read(selection, mode)?;
        assert_eq!(result, expected);
        println!("[{selection}] =\n{result}");
    }
    Ok(())
}

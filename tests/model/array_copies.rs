//! Copies between `ndarray` views of any strides.

use std::fmt::Debug;

use fastrand::Rng;
use zarrplan::ndarray::{Array2, ArrayD, ArrayViewMutD, Axis, IxDyn, ShapeBuilder, Slice, s};
use zarrplan::{ArrayGather, ArrayScatter, Grid, Partition};

use crate::cases::{for_seeds, random_partition};
use crate::judge::build::extents;
use crate::judge::partition::in_order;
use crate::oracle::grid::Row;
use crate::oracle::random::Dice;
use crate::oracle::{unravel, volume};

/// A view with shuffled, reversed and stepped axes, and the cells around it as guards.
#[derive(Clone, Debug, PartialEq)]
struct Strided {
    all: ArrayD<u32>,
    steps: Vec<isize>,
    order: Vec<usize>,
}

impl Strided {
    fn new(rng: &mut Rng, shape: &[i64]) -> Option<Self> {
        let order = rng.permutation(shape.len());
        let steps = rng.several(shape.len(), |rng| rng.pick(&[1isize, 1, 1, -1, 2, -2]));
        let mut padded = vec![0; shape.len()];
        for (&extent, &axis) in shape.iter().zip(&order) {
            padded[axis] = extent.saturating_mul(steps[axis].abs() as i64).saturating_add(1);
        }
        let all = (volume(&padded) < 4000)
            .then(|| ArrayD::from_shape_simple_fn(extents(&padded), || rng.u32(..)));
        Some(Self { all: all?, steps, order })
    }

    fn view(&mut self) -> ArrayViewMutD<'_, u32> {
        let mut view = self.all.view_mut();
        for (axis, &step) in self.steps.iter().enumerate() {
            view.slice_axis_inplace(Axis(axis), Slice::new(1, None, step));
        }
        view.permuted_axes(IxDyn(&self.order))
    }
}

/// A chunk of either shape that a row accepts.
fn chunk_for(rng: &mut Rng, row: &Row) -> Option<Strided> {
    let clipped = rng.bool();
    Strided::new(rng, &row.each(|chunk| if clipped { chunk.data } else { chunk.codec }))
}

/// Each cell's index in the request and in the chunk.
fn indices(shape: &[i64], row: &Row) -> impl Iterator<Item = [IxDyn; 2]> {
    let pair = |(number, local): &(usize, Vec<i64>)| {
        [&unravel(shape, *number as i64), local].map(|index| IxDyn(&extents(index)))
    };
    row.cells.iter().map(pair)
}

#[test]
fn a_gather_writes_its_rows_cells_from_any_thread() {
    for_seeds(700, |rng| {
        let (partition, rows) = random_partition(rng)?;
        let shape = partition.domain().shape();
        let mut found = Strided::new(rng, shape)?;
        let (mut expected, mut chunks) = (found.clone(), Vec::new());
        let mut cells = expected.view();
        for (_, row) in in_order(&partition, &rows) {
            let mut chunk = chunk_for(rng, row).filter(|_| !rng.one_in(4));
            let stored = chunk.as_mut().map(Strided::view);
            for [at, local] in indices(shape, row) {
                cells[at] = stored.as_ref().map_or(7, |chunk| chunk[local]);
            }
            chunks.push(chunk);
        }
        let mut gather = ArrayGather::new(&partition, found.view()).unwrap();
        let mut work = Vec::from_iter(gather.rows().zip(chunks));
        let write = |rows: &mut [(zarrplan::RowCells<u32>, Option<Strided>)]| {
            for (row, chunk) in rows {
                match chunk {
                    Some(chunk) => row.gather(chunk.view().view()).unwrap(),
                    None => row.fill(7).unwrap(),
                }
            }
        };
        let (ours, theirs) = work.split_at_mut(rows.len() / 2);
        std::thread::scope(|scope| {
            if theirs.len() > 2 {
                drop(scope.spawn(|| write(theirs)))
            } else {
                write(theirs)
            }
            write(ours);
        });
        assert_eq!(found, expected);
        Some(())
    });
}

#[test]
fn a_scatter_writes_its_rows_cells_and_the_last_wins() {
    for_seeds(700, |rng| {
        let (partition, rows) = random_partition(rng)?;
        let shape = partition.domain().shape();
        let narrow = Vec::from_iter(shape.iter().map(|&extent| rng.pick(&[extent, extent, 1])));
        let mut values = Strided::new(rng, &narrow)?;
        let values = values.view();
        let request = values.broadcast(extents(shape)).unwrap();
        let scatter = ArrayScatter::new(&partition, request.view()).unwrap();
        for (number, row) in in_order(&partition, &rows) {
            let mut found = chunk_for(rng, row)?;
            let mut expected = found.clone();
            let mut cells = expected.view();
            indices(shape, row).for_each(|[at, local]| cells[local] = request[at]);
            scatter.scatter(number, found.view()).unwrap();
            assert_eq!(found, expected);
        }
        Some(())
    });
}

/// Moves 40 x 40 items through the layouts that numbers take through vector kernels.
fn check_items<T: Copy + PartialEq + Debug>(item: impl Fn(usize) -> T) {
    let grid = Grid::regular(&[40, 40], &[40, 40]).unwrap();
    let c_order = Array2::from_shape_fn((40, 40), |(y, x)| item(40 * y + x));
    for (chunk, step) in [(c_order.t(), 1), (c_order.view(), -1), (c_order.view(), 2)] {
        let expected = chunk.slice(s![.., ..;step]);
        let (start, count) = ([0, if step < 0 { 39 } else { 0 }], [40, expected.ncols() as i64]);
        let partition =
            Partition::from_slice(&grid, &start, &count, Some(&[1, step as i64])).unwrap();
        let mut request = Array2::from_elem(expected.dim(), item(1));
        ArrayGather::new(&partition, request.view_mut()).unwrap().row(0).gather(chunk).unwrap();
        assert_eq!(request, expected);

        let mut written = Array2::from_elem((40, 40).set_f(step == 1), item(1));
        ArrayScatter::new(&partition, request.view())
            .unwrap()
            .scatter(0, written.view_mut())
            .unwrap();
        assert_eq!(written.slice(s![.., ..;step]), expected);
    }
}

#[test]
fn items_may_have_padding_and_pointers() {
    let bytes = Vec::from_iter(0..=u8::MAX);
    check_items(|i| (i % 3 > 0).then_some(i as u32));
    check_items(|i| (i as u8, i as u16));
    check_items(|i| &bytes[i % 256]);
    check_items(|i| i as f32);
}

//! Decodes chunks on scoped threads, and gathers them all into one array.
//!
//! zarrplan starts no threads. It splits the result into rows, which share no cell, and the host
//! hands those out as it likes: here, from a queue.

use std::sync::Mutex;
use std::thread;

use zarrplan::ndarray::{Array2, s};
use zarrplan::{ArrayGather, ChunkSpec, Grid, Mode, Plan, Result, Transform};

const THREADS: usize = 4;
const FILL_VALUE: f64 = -1.0;
const ABSENT_CHUNK: [i64; 2] = [1, 2];

fn value(y: usize, x: usize) -> f64 {
    (1000 * y + x) as f64
}

/// Stands for fetching and decompressing a chunk, which is where a reader's time goes.
fn decode(spec: &ChunkSpec) -> Option<Array2<f64>> {
    let [top, left] = [0, 1].map(|axis| spec.start()[axis] as usize);
    let shape = [0, 1].map(|axis| spec.codec_shape()[axis] as usize);
    (spec.chunk() != ABSENT_CHUNK)
        .then(|| Array2::from_shape_fn(shape, |(y, x)| value(top + y, left + x)))
}

fn main() -> Result<()> {
    let grid = Grid::regular(&[500, 700], &[64, 100])?;
    let view = Transform::from_shape(&grid.shape())?.select_text("20:, ::-2", Mode::NUMPY)?;
    let partition = Plan::new(&view, &grid)?.partition()?;

    let mut result = Array2::zeros([0, 1].map(|axis| view.domain().shape()[axis] as usize));
    {
        let mut gather = ArrayGather::new(&partition, result.view_mut())?;
        let queue = Mutex::new(gather.rows());
        // A call of its own, so that the lock is released before the row is worked on.
        let next_row = || queue.lock().expect("no thread panics").next();
        let work = || -> Result<()> {
            while let Some(mut row) = next_row() {
                match decode(&partition.chunk_spec(row.row())?) {
                    Some(chunk) => row.gather(chunk.view())?,
                    None => row.fill(FILL_VALUE)?,
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers = [(); THREADS].map(|()| scope.spawn(work));
            workers.into_iter().try_for_each(|worker| worker.join().expect("no thread panics"))
        })?;
    }

    let mut whole = Array2::from_shape_fn((500, 700), |(y, x)| value(y, x));
    whole.slice_mut(s![64..128, 200..300]).fill(FILL_VALUE);
    assert_eq!(result, whole.slice(s![20.., ..;-2]));
    println!(
        "{THREADS} threads gathered {} chunks into {:?}",
        partition.row_count()?,
        result.dim()
    );
    Ok(())
}

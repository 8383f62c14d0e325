//! The copier over bytes. Whole buffers are compared, with guard bytes around them.

use fastrand::Rng;
use zarrplan::{Copier, CopyLayout, Grid, Partition, TableKind};

use crate::cases::{assert_refused, for_seeds, random_partition, scaled};
use crate::judge::partition::in_order;
use crate::oracle::grid::{Row, Rows};
use crate::oracle::memory::Memory;
use crate::oracle::random::Dice;
use crate::oracle::{Fault, positions};

const GUARD: usize = 70;

/// Random bytes at an address of any alignment.
#[derive(Clone, PartialEq)]
struct Guarded {
    all: Vec<u8>,
    inner: std::ops::Range<usize>,
}

impl Guarded {
    fn new(rng: &mut Rng, size: usize) -> Self {
        let (start, mut all) = (GUARD - rng.below(8), vec![0; size + 2 * GUARD]);
        rng.fill(&mut all);
        Self { all, inner: start..start + size }
    }

    fn bytes(&self) -> &[u8] {
        &self.all[self.inner.clone()]
    }

    fn changed(&self, change: impl FnOnce(&mut [u8])) -> Self {
        let mut copy = self.clone();
        change(&mut copy.all[self.inner.clone()]);
        copy
    }
}

fn copier(partition: &Partition, memory: &Memory) -> Copier {
    let layout = CopyLayout::default().chunk_order(&memory.chunk_order);
    let layout = layout.request_strides(&memory.request_strides);
    let layout = if memory.clipped { layout.clipped_chunks() } else { layout };
    let copier = Copier::new(partition, memory.item_size, layout).unwrap();
    assert_eq!(copier.request_size(), memory.request_size());
    copier
}

/// A random layout for a partition, unless its chunks are too large to hold.
fn random_memory(rng: &mut Rng, partition: &Partition, rows: &Rows) -> Option<Memory> {
    let memory = rng.memory(partition.domain().shape(), partition.storage_rank());
    rows.values().all(|row| memory.chunk_size(row) <= 1 << 22).then_some(memory)
}

/// Gathers, fills and scatters each row in a random layout.
pub fn check_copies(rng: &mut Rng, partition: &Partition, rows: &Rows) -> Option<()> {
    let memory = random_memory(rng, partition, rows)?;
    let copier = copier(partition, &memory);
    let (request, value) =
        (Guarded::new(rng, memory.request_size()), Guarded::new(rng, memory.item_size));
    let value = value.bytes();
    for (number, row) in in_order(partition, rows) {
        assert_eq!(copier.chunk_size(number), Ok(memory.chunk_size(row)));
        let (moves, chunk) = (memory.moves(row), Guarded::new(rng, memory.chunk_size(row)));

        let found = request.changed(|to| copier.gather(number, chunk.bytes(), to).unwrap());
        let expected = request.changed(|to| memory.gather(&moves, chunk.bytes(), to));
        assert!(found == expected, "gather of row {number} in {memory:?}");

        let found = chunk.changed(|to| copier.scatter(number, to, request.bytes()).unwrap());
        let expected = chunk.changed(|to| memory.scatter(&moves, to, request.bytes()));
        assert!(found == expected, "scatter of row {number} in {memory:?}");

        let from_value = Vec::from_iter(moves.iter().map(|&(_, to)| (0, to)));
        let found = request.changed(|to| copier.fill(number, value, to).unwrap());
        let expected = request.changed(|to| memory.gather(&from_value, value, to));
        assert!(found == expected, "fill of row {number} in {memory:?}");

        check_runs(&copier, number, &moves);
    }
    Some(())
}

/// The runs make the row's moves, and the last to name a chunk cell is the last in request order.
fn check_runs(copier: &Copier, number: i64, moves: &[(usize, usize)]) {
    let mut found = Vec::new();
    for run in copier.runs(number).unwrap() {
        assert!(run.count > 0);
        // A lone item looks contiguous, so that it takes a host's fastest path.
        let strides = [run.chunk_stride, run.request_stride];
        assert!(run.count > 1 || strides == [copier.item_size() as i64; 2], "{run:?}");
        found.extend((0..run.count).map(|i| {
            let chunk = run.chunk_offset + i * run.chunk_stride;
            (chunk as usize, (run.request_offset + i * run.request_stride) as usize)
        }));
    }
    let [found, expected] = [found, moves.to_vec()].map(|mut moves| {
        let winners = std::collections::BTreeMap::from_iter(moves.iter().copied());
        moves.sort();
        (moves, winners)
    });
    assert_eq!(found, expected);
}

#[test]
fn copies_move_their_rows_cells_and_nothing_else() {
    for_seeds(3500, |rng| {
        let (partition, rows) = random_partition(rng)?;
        check_copies(rng, &partition, &rows)
    });
}

/// Scatters each row from a request that has a stride of zero on one axis, or on all.
pub fn check_broadcast_scatters(rng: &mut Rng, partition: &Partition, rows: &Rows) -> Option<()> {
    let mut memory = random_memory(rng, partition, rows)?;
    let rank = memory.request_shape.len();
    let axis = rng.choice(0..rank)?;
    let axes = if rng.one_in(4) { 0..rank } else { axis..axis + 1 };
    memory.request_strides[axes.clone()].fill(0);
    let overlaps = memory.request_shape[axes].iter().any(|&extent| extent > 1);
    let (copier, request) = (copier(partition, &memory), Guarded::new(rng, memory.request_size()));
    for (number, row) in in_order(partition, rows) {
        let chunk = Guarded::new(rng, memory.chunk_size(row));
        let found = chunk.changed(|to| copier.scatter(number, to, request.bytes()).unwrap());
        let expected = chunk.changed(|to| memory.scatter(&memory.moves(row), to, request.bytes()));
        assert!(found == expected, "row {number} in {memory:?}");
        let gathered = copier.gather(number, chunk.bytes(), &mut request.bytes().to_vec());
        assert_eq!(gathered.is_err(), overlaps);
    }
    Some(())
}

#[test]
fn a_scatter_broadcasts_along_strides_of_zero() {
    for_seeds(1500, |rng| {
        let (partition, rows) = random_partition(rng)?;
        check_broadcast_scatters(rng, &partition, &rows)
    });
}

#[test]
fn padding_writes_just_the_cells_past_the_edge() {
    for_seeds(1000, |rng| {
        let (partition, rows) = random_partition(rng)?;
        let memory = random_memory(rng, &partition, &rows)?;
        let (number, row) = *in_order(&partition, &rows).last()?;
        let (shape, size) = (memory.chunk_shape(row), memory.chunk_size(row));
        let (chunk, value) = (Guarded::new(rng, size), Guarded::new(rng, memory.item_size));
        let past =
            positions(&shape).filter(|at| at.iter().zip(&row.chunk).any(|(x, c)| *x >= c.data));
        let moves = (size < 1 << 15).then(|| past.map(|at| (memory.chunk_offset(&shape, &at), 0)));
        let moves = Vec::from_iter(moves?);
        let found =
            chunk.changed(|to| copier(&partition, &memory).pad(number, value.bytes(), to).unwrap());
        assert!(found == chunk.changed(|to| memory.scatter(&moves, to, value.bytes())));
        Some(())
    });
}

/// Where the request holds the row's whole chunk buffer as it is.
fn direct_offset(memory: &Memory, row: &Row) -> Option<usize> {
    let moves = memory.moves(row);
    let offset = moves[0].1.checked_sub(moves[0].0)?;
    let whole = moves.len() * memory.item_size == memory.chunk_size(row);
    (whole && moves.iter().all(|&(chunk, request)| request == chunk + offset)).then_some(offset)
}

#[test]
fn a_direct_offset_is_exact_for_boxes_and_never_wrong() {
    let mut offsets = 0;
    for_seeds(3000, |rng| {
        let (partition, rows) = random_partition(rng)?;
        let memory = random_memory(rng, &partition, &rows)?;
        let strided = partition.tables().iter().all(|table| table.kind() == TableKind::Strided);
        let copier = copier(&partition, &memory);
        for (number, row) in in_order(&partition, &rows) {
            let found = copier.direct_offset(number).unwrap();
            if strided || found.is_some() {
                assert_eq!(found, direct_offset(&memory, row), "row {number} in {memory:?}");
            }
            if strided && found.is_some() {
                assert_eq!(copier.runs(number).unwrap().count(), 1);
                offsets += 1;
            }
        }
        Some(())
    });
    assert!(offsets > scaled(100));
}

#[test]
fn threads_gather_their_rows_into_one_buffer() {
    for_seeds(150, |rng| {
        let (partition, rows) = random_partition(rng)?;
        let memory = random_memory(rng, &partition, &rows)?;
        let (copier, rows) = (copier(&partition, &memory), in_order(&partition, &rows));
        let chunks =
            Vec::from_iter(rows.iter().map(|(_, row)| Guarded::new(rng, memory.chunk_size(row))));
        let request = Guarded::new(rng, memory.request_size());
        let found = request.changed(|to| {
            let halves: (Vec<_>, _) = copier.split(to).unwrap().partition(|row| row.row() % 2 == 0);
            std::thread::scope(|scope| {
                for half in <[_; 2]>::from(halves) {
                    scope.spawn(|| {
                        for mut row in half {
                            row.gather(chunks[row.row() as usize].bytes()).unwrap();
                        }
                    });
                }
            });
        });
        let expected = request.changed(|to| {
            for ((_, row), chunk) in rows.iter().zip(&chunks) {
                memory.gather(&memory.moves(row), chunk.bytes(), to);
            }
        });
        assert!(found == expected);
        Some(())
    });
}

#[test]
fn a_rows_bytes_are_subdivided_only_by_its_own_subdivision() {
    let outer =
        || Partition::from_slice(&Grid::regular(&[16], &[8]).unwrap(), &[15], &[16], Some(&[-1]));
    let (shards, twin) = (outer().unwrap(), outer().unwrap());
    let (copier, mut request) = (Copier::new(&shards, 1, CopyLayout::default()).unwrap(), [0; 16]);
    for mut shard in copier.split(&mut request).unwrap() {
        let number = shard.row();
        for other in [shards.subdivide(1 - number, &[4]), twin.subdivide(number, &[4]), outer()] {
            assert_refused(shard.subdivide(&other.unwrap()), Fault::InvalidArgument, "subdivision");
        }
        for mut half in shard.subdivide(&shards.subdivide(number, &[4]).unwrap()).unwrap().rows() {
            let (pairs, first) =
                (half.partition().subdivide(half.row(), &[2]), 8 * number + 4 * half.row());
            for mut pair in half.subdivide(&pairs.unwrap()).unwrap().rows() {
                let first = (first + 2 * pair.row()) as u8;
                pair.gather(&[first, first + 1]).unwrap();
            }
        }
    }
    assert_eq!(request, std::array::from_fn(|cell| 15 - cell as u8));
}

#[test]
fn a_refused_copy_moves_no_byte() {
    let grid = Grid::regular(&[4, 4], &[2, 2]).unwrap();
    let partition = Partition::from_slice(&grid, &[0, 0], &[3, 3], None).unwrap();
    let copier = Copier::new(&partition, 2, CopyLayout::default()).unwrap();
    let (mut chunk, mut request) = ([1; 8], [2; 18]);
    assert_refused(copier.gather(0, &chunk[..7], &mut request), Fault::InvalidArgument, "7");
    assert_refused(copier.gather(0, &chunk, &mut request[..17]), Fault::InvalidArgument, "17");
    assert_refused(copier.scatter(3, &mut chunk[..7], &request), Fault::InvalidArgument, "7");
    assert_refused(copier.fill(0, &[0], &mut request), Fault::InvalidArgument, "2");
    assert_refused(copier.gather(4, &chunk, &mut request), Fault::OutOfBounds, "row 4");
    assert_eq!((chunk, request), ([1; 8], [2; 18]));
}

#[test]
fn inner_rows_are_checked_like_any_other() {
    let grid = Grid::regular(&[10, 10], &[2, 2]).unwrap();
    let partition = Partition::from_slice(&grid, &[0, 0], &[10, 10], None).unwrap();
    let copier = Copier::new(&partition, 2, CopyLayout::default()).unwrap();
    let (mut chunk, mut request) = ([1; 8], [2; 200]);
    assert_refused(copier.gather(12, &chunk[..7], &mut request), Fault::InvalidArgument, "7");
    assert_refused(copier.gather(12, &chunk, &mut request[..199]), Fault::InvalidArgument, "199");
    assert_refused(copier.scatter(12, &mut chunk[..7], &request), Fault::InvalidArgument, "7");
    assert_refused(copier.fill(12, &[0], &mut request), Fault::InvalidArgument, "2");
    for row in [i64::MIN, -13, -1, 25, 37, i64::MAX] {
        assert_refused(copier.gather(row, &chunk, &mut request), Fault::OutOfBounds, "row");
        assert_refused(copier.scatter(row, &mut chunk, &request), Fault::OutOfBounds, "row");
    }
    assert_eq!((chunk, request), ([1; 8], [2; 200]));
}

#[test]
fn a_fill_needs_no_chunk_that_fits_in_memory() {
    let edge = 1 << 40;
    let grid = Grid::regular(&[5 * edge; 2], &[edge; 2]).unwrap();
    let partition = Partition::from_slice(&grid, &[0; 2], &[5; 2], Some(&[edge; 2])).unwrap();
    let (copier, mut request) =
        (Copier::new(&partition, 1, CopyLayout::default()).unwrap(), [0; 25]);
    for row in 0..25 {
        copier.fill(row, &[row as u8], &mut request).unwrap();
    }
    assert_eq!(request, std::array::from_fn(|cell| cell as u8));
}

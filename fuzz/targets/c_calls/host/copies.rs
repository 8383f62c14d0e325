//! The calls of a copier, between buffers of the exact size that the sanitizer guards.

use super::Input;
use super::abi::*;
use super::calls::*;
use super::partitions::{Partition, in_order};
use crate::oracle::grid::Row;
use crate::oracle::memory::Memory;
use crate::oracle::random::Dice;
use crate::oracle::{Fault, positions};

const LARGEST_BUFFER: usize = 1 << 14;

pub fn copy(dice: &mut Input, partition: &Partition) {
    let (raw, shape) = (partition.0.raw, &partition.1.shape);
    let rank = ask!(zarrplan_partition_storage_rank(raw));
    let memory = dice.memory(shape, rank);
    let order: Vec<i64> = memory.chunk_order.iter().map(|&axis| axis as i64).collect();
    let copier = create!(
        zarrplan_copier_free,
        zarrplan_copier_create(
            raw,
            memory.item_size,
            rank,
            at(&order),
            shape.len(),
            at(&memory.request_strides),
            memory.clipped.into()
        )
    );
    let copier = copier.unwrap();
    assert_eq!(ask!(zarrplan_copier_request_size(copier.raw)), memory.request_size());
    for (number, row) in in_order(partition) {
        if memory.chunk_size(row).max(memory.request_size()) <= LARGEST_BUFFER {
            copy_row(copier.raw, number, row, &memory);
            assert_eq!(
                moves_of_runs(copier.raw, number, 1 + dice.below(4)),
                sorted(memory.moves(row))
            );
        }
    }
}

fn copy_row(copier: Raw, number: i64, row: &Row, memory: &Memory) {
    let (chunk_size, size) = (memory.chunk_size(row), memory.request_size());
    assert_eq!(get!(zarrplan_copier_chunk_size(copier, number)), Ok(chunk_size));
    let mut random = fastrand::Rng::with_seed(0);
    let [chunk, request, value] = [chunk_size, size, memory.item_size].map(|size| {
        let mut bytes = vec![0; size];
        random.fill(&mut bytes);
        bytes
    });
    let moves = memory.moves(row);

    let (mut found, mut expected) = (request.clone(), request.clone());
    let mut gather = |size| {
        call!(zarrplan_copier_gather(
            copier,
            number,
            at(&chunk),
            chunk_size,
            found.as_mut_ptr(),
            size
        ))
    };
    assert_eq!((gather(size - 1), gather(size)), (Err(Fault::InvalidArgument), Ok(())));
    memory.gather(&moves, &chunk, &mut expected);
    assert!(found == expected, "gather of row {number} in {memory:?}");
    if let Ok(offset) =
        usize::try_from(get!(zarrplan_copier_direct_offset(copier, number)).unwrap())
    {
        assert!(found[offset..][..chunk_size] == chunk, "direct row {number} in {memory:?}");
    }

    call!(zarrplan_copier_fill(copier, number, at(&value), found.as_mut_ptr(), size)).unwrap();
    moves.iter().for_each(|&(_, to)| memory.gather(&[(0, to)], &value, &mut expected));
    assert!(found == expected, "fill of row {number} in {memory:?}");

    let (mut found, mut expected) = (chunk.clone(), chunk);
    let chunk = found.as_mut_ptr();
    call!(zarrplan_copier_scatter(copier, number, chunk, chunk_size, at(&request), size)).unwrap();
    call!(zarrplan_copier_pad(copier, number, at(&value), chunk, chunk_size)).unwrap();
    memory.scatter(&moves, &mut expected, &request);
    let shape = memory.chunk_shape(row);
    for local in positions(&shape) {
        if local.iter().zip(&row.chunk).any(|(&x, chunk)| x >= chunk.data) {
            memory.scatter(&[(memory.chunk_offset(&shape, &local), 0)], &mut expected, &value);
        }
    }
    assert!(found == expected, "scatter and pad of row {number} in {memory:?}");
}

fn moves_of_runs(copier: Raw, row: i64, capacity: usize) -> Vec<(usize, usize)> {
    let (mut runs, mut cursor, mut moves) = (vec![Run::default(); capacity], 0, Vec::new());
    loop {
        let count =
            get!(zarrplan_copier_runs(copier, row, &mut cursor, runs.as_mut_ptr(), capacity));
        let given = &runs[..count.unwrap()];
        if given.is_empty() {
            return sorted(moves);
        }
        for run in given {
            moves.extend((0..run.count).map(|i| {
                let in_chunk = run.chunk_offset + i * run.chunk_stride;
                (in_chunk as usize, (run.request_offset + i * run.request_stride) as usize)
            }));
        }
    }
}

fn sorted<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values
}

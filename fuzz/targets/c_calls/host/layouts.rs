//! The calls that ask about a layout, and those of its shards.

use std::ffi::CStr;

use super::Input;
use super::abi::*;
use super::array::{Array, Location, Store};
use super::calls::*;
use crate::oracle::Fault;
use crate::oracle::random::Dice;

fn name(extension: Extension) -> String {
    // SAFETY: the strings live as long as the layout.
    let [name, configuration] =
        [extension.name, extension.configuration].map(|text| unsafe { CStr::from_ptr(text) });
    assert_eq!(configuration, c"{}");
    name.to_str().unwrap().into()
}

pub fn inspect(dice: &mut Input, layout: Raw, array: &Array, store: &Store) {
    let (rank, levels) = (array.shape.len(), ask!(zarrplan_layout_shard_levels(layout)));
    assert_eq!(levels, array.shard_levels());
    let [order] = lists(rank, |[out]| call!(zarrplan_layout_chunk_order(layout, rank, out)));
    assert!(order.iter().map(|&axis| axis as usize).eq(array.order.iter().copied()));
    let data_type = get!(zarrplan_layout_data_type(layout)).map(name);
    assert_eq!(data_type, Ok(format!("uint{}", 8 * array.item_size)));
    for (number, level) in array.levels.iter().enumerate() {
        assert_eq!(ask!(zarrplan_layout_codec_count(layout, number)), usize::from(level.encoded));
        let codec = get!(zarrplan_layout_codec(layout, number, 0)).map(name);
        assert_eq!(codec, level.encoded.then(|| "gzip".into()).ok_or(Fault::OutOfBounds));
    }
    for (level, inner) in array.levels[1..].iter().enumerate() {
        let [shape] =
            lists(rank, |[out]| call!(zarrplan_layout_inner_chunk_shape(layout, level, rank, out)));
        assert_eq!(shape, inner.shape);
    }

    let cell: Vec<i64> = array.shape.iter().map(|&extent| dice.position(extent)).collect();
    let (mut chunk, mut slots) = (vec![0; rank], vec![0; levels]);
    let place = get!(zarrplan_layout_locate(
        layout,
        rank,
        at(&cell),
        chunk.as_mut_ptr(),
        levels,
        slots.as_mut_ptr()
    ));
    let key = text!(zarrplan_layout_chunk_key(layout, rank, at(&chunk)));
    assert_eq!(key, Array::key(&chunk));
    assert_eq!(Location { chunk, slots, place: place.unwrap() }, array.locate(&cell));

    if let Some(object) = store.get(&key).filter(|_| levels > 0) {
        let shard = shard_of(layout, array, &cell);
        inspect_index(dice, shard.raw, array, &array.recode(0, object));
    }
}

/// The outermost shard that holds a cell.
fn shard_of(layout: Raw, array: &Array, cell: &[i64]) -> Handle {
    let (rank, ones) = (cell.len(), vec![1; cell.len()]);
    let grid = create!(zarrplan_grid_free, zarrplan_layout_grid(layout)).unwrap();
    let partition = create!(
        zarrplan_partition_free,
        zarrplan_partition_from_slice(grid.raw, rank, at(cell), at(&ones), at(&ones))
    );
    let partition = partition.unwrap();
    let shard = create!(zarrplan_shard_free, zarrplan_shard_create(layout, 0, partition.raw, 0));
    let shard = shard.unwrap();
    let inner = create!(zarrplan_partition_free, zarrplan_shard_partition(shard.raw)).unwrap();
    assert_eq!(get!(zarrplan_partition_row_count(inner.raw)), Ok(1));
    assert_eq!(get!(zarrplan_shard_slots(shard.raw, 0, 1)), Ok(array.locate(cell).slots[0]));
    shard
}

fn inspect_index(dice: &mut Input, shard: Raw, array: &Array, bytes: &[u8]) {
    let (index, slots) = array.index(0, bytes);
    let (start, size, count, end) = (at(index), index.len(), slots.len(), bytes.len() as i64);
    let range = lists(1, |[n, o, s]| call!(zarrplan_shard_index_range(shard, n, o, s)));
    let offset = if array.levels[0].index_at_start { 0 } else { -(size as i64) };
    assert_eq!(range.concat(), [count as i64, offset, size as i64]);

    let [offsets, sizes] = lists(count, |[o, s]| {
        call!(zarrplan_shard_decode_index(shard, start, size, end, count, o, s))
    });
    assert!(offsets.iter().zip(&sizes).map(|(&o, &s)| [o, s]).eq(slots.iter().copied()));
    let slot = dice.below(count);
    let one = lists(1, |[o, s]| {
        call!(zarrplan_shard_decode_slot(shard, start, size, end, slot as i64, o, s))
    });
    assert_eq!(one.concat(), slots[slot]);
    let (offsets, sizes, mut encoded) = (at(&offsets), at(&sizes), vec![0; size]);
    call!(zarrplan_shard_encode_index(shard, count, offsets, sizes, encoded.as_mut_ptr(), size))
        .unwrap();
    assert_eq!(encoded, index);

    let (gap, most) = (dice.within(0..=16), dice.within(1..=200));
    let [read_of, starts, lengths] = lists(count, |[of, o, s]| {
        get!(zarrplan_ranges_coalesce(count, offsets, sizes, gap, most, of, o, s)).map(drop)
    });
    for (&[offset, size], read) in slots.iter().zip(read_of) {
        let read = usize::try_from(read).ok();
        assert_eq!(read.is_some(), offset >= 0);
        assert!(
            read.is_none_or(|r| starts[r] <= offset && offset + size <= starts[r] + lengths[r])
        );
    }
}

//! Shards: their slots under transposes and nesting, their indexes, and merged reads.

use zarrplan::{ByteRange, Layout, Partition, Result, Shard, coalesce_ranges};

use crate::cases::{assert_refused, for_seeds};
use crate::judge::partition::{check_tables, in_order};
use crate::oracle::Fault::*;
use crate::oracle::grid::Axis;
use crate::oracle::random::Dice;
use crate::oracle::view::Region;
use crate::oracle::{grid, ravel, volume};

fn layout(shape: &[i64], shard_shape: &[i64], codecs: &str) -> Result<Layout> {
    Layout::from_json(format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": {shape:?}, "codecs": [{codecs}],
        "chunk_key_encoding": "default",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": {shard_shape:?}}}}}}}"#
    ))
}

/// `index` is the text of the index codecs' list and of any members after it.
fn sharding(inner_shape: &[i64], codecs: &str, index: &str) -> String {
    format!(
        r#"{{"name": "sharding_indexed", "configuration":
        {{"chunk_shape": {inner_shape:?}, "codecs": [{codecs}], "index_codecs": {index}}}}}"#
    )
}

fn reorder<T: Copy>(values: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&axis| values[axis]).collect()
}

#[test]
fn slots_follow_the_transposes_before_each_level() {
    for_seeds(200, |rng| {
        let rank = rng.below(4);
        let shape = rng.several(rank, |rng| rng.within(1..=7));
        let outer = rng.several(rank, |rng| rng.pick(&[4, 6, 12]));
        let (mut order, mut levels) = (Vec::from_iter(0..rank), Vec::<(Vec<i64>, _)>::new());
        let mut codecs = String::from("REST");
        for _ in 0..2 {
            let step = rng.permutation(rank);
            order = reorder(&order, &step);
            let inner = rng.divisors(levels.last().map_or(&outer, |level| &level.0));
            let transpose =
                format!(r#"{{"name": "transpose", "configuration": {{"order": {step:?}}}}}"#);
            let shard = sharding(&reorder(&inner, &order), "REST", r#"["bytes"]"#);
            codecs = codecs.replace("REST", &format!("{transpose}, {shard}"));
            levels.push((inner, order.clone()));
        }
        let layout = layout(&shape, &outer, &codecs.replace("REST", r#""bytes""#)).unwrap();
        assert_eq!((layout.shard_levels(), layout.chunk_order()), (2, Ok(&order[..])));

        let axes = Vec::from_iter(outer.iter().zip(&shape).map(|(&size, &n)| Axis::fixed(size, n)));
        let mut rows = grid::rows(&axes, Region::at_zero(&shape).points().enumerate())?;
        let mut partition =
            Partition::from_slice(layout.grid(), &vec![0; rank], &shape, None).unwrap();
        for (level, (inner, order)) in levels.iter().enumerate() {
            let (number, row) = rng.choice(in_order(&partition, &rows))?;
            let shard = Shard::new(&layout, level, &partition, number).unwrap();
            let slots = Vec::from_iter(order.iter().map(|&a| row.chunk[a].codec / inner[a]));
            assert_eq!(shard.slot_count(), volume(&slots));
            (partition, rows) = (shard.partition().clone(), row.subdivided(inner));
            check_tables(&partition, &rows);
            for (number, row) in in_order(&partition, &rows) {
                let slot = ravel(&slots, &reorder(&row.each(|chunk| chunk.number), order));
                assert_eq!(shard.slot(number), Ok(slot as i64));
            }
        }
        Some(())
    });
}

/// The shard of two slots of an array of one cell.
fn two_slots(index: &str) -> Result<Shard> {
    let layout = layout(&[1], &[2], &sharding(&[1], r#""bytes""#, index))?;
    Shard::new(&layout, 0, &Partition::from_slice(layout.grid(), &[0], &[1], None)?, 0)
}

fn range(offset: i64, size: i64) -> Option<ByteRange> {
    Some(ByteRange { offset, size })
}

#[test]
fn an_index_has_the_bytes_that_its_codecs_say() {
    let (slots, numbers) = ([range(258, 0), None], [258, 0, u64::MAX, u64::MAX]);
    let mut little = numbers.map(u64::to_le_bytes).concat();
    little.extend(crc32c::crc32c(&little).to_le_bytes());
    let big =
        r#"[{"name": "bytes", "configuration": {"endian": "big"}}], "index_location": "start""#;
    for (index, offset, bytes) in
        [(r#"["bytes", "crc32c"]"#, -36, little), (big, 0, numbers.map(u64::to_be_bytes).concat())]
    {
        let shard = two_slots(index).unwrap();
        assert_eq!((shard.index_offset(), shard.index_size()), (offset, bytes.len() as i64));
        assert_eq!(shard.decode_index(&bytes, Some(300)).unwrap(), slots);
        assert_eq!(shard.encode_index(&slots).unwrap(), bytes);
    }
}

#[test]
fn a_damaged_index_is_refused() {
    let checked = two_slots(r#"["bytes", "crc32c"]"#).unwrap();
    let index = checked.encode_index(&[range(0, 9), range(9, 4)]).unwrap();
    for bit in 0..index.len() * 8 {
        let mut damaged = index.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert_refused(checked.decode_index(&damaged, None), Parse, "checksum");
    }
    assert_refused(checked.decode_index(&index[1..], None), Parse, "truncated");
    assert_refused(checked.decode_index(&index.repeat(2), None), Parse, "too long");
    assert_refused(checked.decode_index(&index, Some(12)), Parse, "slot 1");

    let plain = two_slots(r#"["bytes"]"#).unwrap();
    let decode = |slot: [u64; 2]| {
        plain.decode_index(&[0, 0, slot[0], slot[1]].map(u64::to_le_bytes).concat(), None)
    };
    assert_refused(decode([u64::MAX, 0]), Parse, "absent");
    assert_refused(decode([0, u64::MAX]), Parse, "absent");
    assert_refused(decode([1 << 62, 1 << 62]), Parse, "int64");
    assert_refused(plain.encode_index(&[None]), InvalidArgument, "2 slots");
    assert_refused(plain.encode_index(&[None, range(-1, 1)]), InvalidArgument, "slot 1");
}

#[test]
fn a_shard_that_cannot_be_addressed_is_refused() {
    assert_refused(two_slots(r#"["bytes", "gzip"]"#), Unsupported, "gzip");
    assert_refused(two_slots(r#"["crc32c"]"#), Parse, "bytes");
    assert_refused(two_slots(r#"["bytes"], "index_location": "middle""#), Parse, "middle");
    let codecs = sharding(&[2], r#""bytes""#, r#"["bytes"]"#);
    assert_refused(layout(&[9], &[3], &codecs), Parse, "does not divide");

    let [ours, other] = [4, 6].map(|size| layout(&[9], &[size], &codecs).unwrap());
    let partition = Partition::from_slice(ours.grid(), &[0], &[1], None).unwrap();
    assert_refused(Shard::new(&ours, 1, &partition, 0), OutOfBounds, "level 1");
    assert_refused(Shard::new(&other, 0, &partition, 0), InvalidArgument, "size 4");
}

#[test]
fn ranges_merge_up_to_the_gap_and_the_size() {
    let ranges = [range(14, 6), None, range(0, 10), range(2, 3)];
    let reads = |gap, size| {
        let merged = coalesce_ranges(&ranges, gap, size).unwrap();
        (Vec::from_iter(merged.reads.into_iter().map(Some)), merged.read_of)
    };
    assert_eq!(reads(4, 20), (vec![range(0, 20)], vec![Some(0), None, Some(0), Some(0)]));
    let apart = (vec![range(0, 10), range(14, 6)], vec![Some(1), None, Some(0), Some(0)]);
    assert_eq!([reads(3, 20), reads(4, 19)], [apart.clone(), apart]);
    assert_refused(coalesce_ranges(&ranges, -1, 0), InvalidArgument, "max_gap");
    assert_refused(coalesce_ranges(&[range(i64::MAX, 1)], 0, 0), Overflow, "range 0");
}

//! Any bytes as a shard's index, judged by a plain reading of the format. The first byte chooses
//! the index codecs and whether the checksums are repaired, and the second the shard's size.

#![no_main]

use zarrplan::{ByteRange, Error, Layout, Partition, Shard, coalesce_ranges};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [options, size, index @ ..] = input else { return };
    let (big_endian, checksums) = (options & 1 == 1, usize::from(options >> 1 & 3));
    let shard_size = size.checked_sub(1).map(|size| i64::from(size).pow(3));
    let slot_count = (index.len() / 16).max(1);
    let mut index = index.to_vec();
    if options & 8 == 0 {
        index.resize(16 * slot_count, 0);
        index = with_checksums(&index, checksums);
    }

    let shard = shard(slot_count, big_endian, checksums);
    let expected = index
        .get(..16 * slot_count)
        .filter(|body| with_checksums(body, checksums) == index)
        .and_then(|body| read_slots(body, big_endian, shard_size.unwrap_or(i64::MAX)));
    match (shard.decode_index(&index, shard_size), expected) {
        (Ok(slots), Some(expected)) => {
            assert_eq!(slots, expected);
            assert_eq!(shard.encode_index(&slots).unwrap(), index);
            check_reads(&slots, i64::from(options >> 4), shard_size.unwrap_or(i64::MAX) / 2);
        }
        (Err(Error::Parse { .. }), None) => {}
        disagreement => panic!("{disagreement:?}"),
    }
});

fn shard(slot_count: usize, big_endian: bool, checksums: usize) -> Shard {
    let endian = if big_endian { "big" } else { "little" };
    let checksums = r#", "crc32c""#.repeat(checksums);
    let layout = Layout::from_json(format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [1], "chunk_key_encoding": "default",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [{slot_count}]}}}},
        "codecs": [{{"name": "sharding_indexed", "configuration": {{
            "chunk_shape": [1], "codecs": ["bytes"], "index_codecs":
            [{{"name": "bytes", "configuration": {{"endian": "{endian}"}}}}{checksums}]}}}}]}}"#
    ))
    .unwrap();
    let partition = Partition::from_slice(layout.grid(), &[0], &[1], None).unwrap();
    Shard::new(&layout, 0, &partition, 0).unwrap()
}

fn with_checksums(body: &[u8], checksums: usize) -> Vec<u8> {
    let mut index = body.to_vec();
    for _ in 0..checksums {
        index.extend(crc32c::crc32c(&index).to_le_bytes());
    }
    index
}

fn read_slots(body: &[u8], big_endian: bool, end: i64) -> Option<Vec<Option<ByteRange>>> {
    let number = if big_endian { i64::from_be_bytes } else { i64::from_le_bytes };
    let numbers: Vec<i64> = body.as_chunks().0.iter().copied().map(number).collect();
    let slot = |pair: &[i64]| match *pair {
        [-1, -1] => Some(None),
        [offset, size] if offset >= 0 && (0..=end - offset).contains(&size) => {
            Some(Some(ByteRange { offset, size }))
        }
        _ => None,
    };
    numbers.chunks(2).map(slot).collect()
}

/// Each range lies in its read, and only a range that is too long makes a read too long.
fn check_reads(slots: &[Option<ByteRange>], max_gap: i64, max_size: i64) {
    let merged = coalesce_ranges(slots, max_gap, max_size).unwrap();
    for (slot, read) in slots.iter().zip(&merged.read_of) {
        assert_eq!(slot.is_some(), read.is_some());
        if let Some((slot, read)) = slot.zip(read.map(|read| merged.reads[read])) {
            assert!(read.offset <= slot.offset);
            assert!(slot.offset + slot.size <= read.offset + read.size);
        }
    }
    assert!(merged.reads.iter().all(|read| read.size <= max_size || slots.contains(&Some(*read))));
}

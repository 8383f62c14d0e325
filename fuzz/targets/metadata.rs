//! Any bytes as array metadata. A layout that is accepted must address the array's last cell.

#![no_main]

use zarrplan::{Error, Grid, Layout, Partition, Shard};

const BOM: &[u8] = "\u{feff}".as_bytes();

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let outcome = Layout::from_json(text);
    if !text.starts_with(BOM) {
        let marked = Layout::from_json([BOM, text].concat());
        assert_eq!(outcome.as_ref().map(Layout::grid), marked.as_ref().map(Layout::grid));
    }
    match outcome {
        Ok(layout) => address_last_cell(&layout),
        Err(Error::Parse { .. } | Error::Unsupported { .. }) => {}
        Err(Error::Limit { .. } | Error::Overflow { .. }) => {}
        Err(error) => panic!("not a refusal of metadata: {error:?}"),
    }
});

fn address_last_cell(layout: &Layout) {
    let grid: &Grid = layout.grid();
    let last: Vec<i64> = grid.shape().iter().map(|extent| extent - 1).collect();
    if last.contains(&-1) {
        assert_eq!(grid.chunk_count(), Ok(0));
        return;
    }
    let mut partition = Partition::from_slice(grid, &last, &vec![1; last.len()], None).unwrap();
    let chunk = partition.chunk_spec(0).unwrap();
    assert_eq!(chunk, grid.chunk_spec(&grid.chunk_of(&last).unwrap()).unwrap());
    let key = layout.chunk_key(chunk.chunk()).unwrap();
    let numbers: Vec<i64> = key.split(['.', '/']).filter_map(|part| part.parse().ok()).collect();
    assert!(numbers == chunk.chunk() || (last.is_empty() && key == "0"), "{key}");

    let Ok(order) = layout.chunk_order() else { return };
    assert!(order.len() == last.len() && (0..last.len()).all(|axis| order.contains(&axis)));
    for level in 0..layout.shard_levels() {
        let shard = match Shard::new(layout, level, &partition, 0) {
            Err(Error::Overflow { .. }) => return,
            shard => shard.unwrap(),
        };
        assert!((0..shard.slot_count()).contains(&shard.slot(0).unwrap()));
        partition = shard.partition().clone();
        let inner = partition.chunk_spec(0).unwrap();
        assert_eq!(inner.codec_shape(), layout.inner_chunk_shape(level).unwrap());
    }
}

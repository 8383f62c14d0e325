//! Any bytes as a transform's JSON. One that is accepted must be written back and partitioned.

#![no_main]

use zarrplan::Transform;
use zarrplan_fuzz::check_transform;
use zarrplan_fuzz::oracle::grid::Axis;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Ok(transform) = Transform::from_json(text) else { return };
    let centred = Axis { origin: i64::MIN / 2, first_chunk: -7, ..Axis::fixed(3, i64::MAX) };
    let axes = [centred, Axis::fixed(1 << 40, i64::MAX)];
    check_transform(&transform, &axes.map(|axis| vec![axis; transform.storage_rank()]));
});

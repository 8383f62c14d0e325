//! Growing an array a block at a time.

use zarrplan::ndarray::{Axis, Slice, arr0, array};
use zarrplan::{Array, Error, Store};

use crate::fixture::*;

fn stored(store: &Store) -> zarrplan::ndarray::ArrayD<i32> {
    Array::open_in(store, "").unwrap().read().unwrap()
}

#[test]
fn a_reader_always_sees_a_true_beginning_of_any_stream() {
    for mut rng in cases(60) {
        let directory = tempfile::tempdir().unwrap();
        let store = any_store(&mut rng, directory.path());
        let mut shape: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.i64(1..6)).collect();
        let axis = rng.usize(..shape.len());
        shape[axis] = 30;
        let all = counting(&shape);
        let cut = |start: usize, end: usize| all.slice_axis(Axis(axis), Slice::from(start..end));
        let mut extent = rng.choice([0, 4]).unwrap();
        shape[axis] = extent as i64;
        let (array, _) = any_array(&mut rng, &store, "", &shape);
        array.write(cut(0, extent)).unwrap();
        for end in [17, 30] {
            let mut appender = array.appender(axis).unwrap();
            while extent < end {
                let next = end.min(extent + rng.usize(0..7));
                appender
                    .write(&cut(std::mem::replace(&mut extent, next), next).mapv(f64::from))
                    .unwrap();
                let is_flushed = rng.usize(..4) == 0;
                is_flushed.then(|| appender.flush().unwrap());
                let seen = stored(&store);
                assert_eq!(
                    seen,
                    cut(0, if is_flushed { extent } else { seen.shape()[axis].min(extent) })
                );
            }
        }
        assert_eq!(stored(&store), all);
        assert!(!has_temporary_files(directory.path()));
    }
}

#[test]
fn a_stream_of_frames_writes_each_shard_once() {
    let spy = Spy::new(true);
    let array = put_integers(&spy.store(), "", &[0, 4], &[8, 2], &sharding(&[2, 2], BYTES, "end"));
    let mut appender = array.appender(0).unwrap();
    for (number, frame) in counting(&[19, 4]).axis_chunks_iter(Axis(0), 1).enumerate() {
        appender.write(frame).unwrap();
        assert_eq!(
            Array::open_in(array.store(), "").unwrap().shape()[0] as usize,
            (number + 1) / 8 * 8
        );
    }
    drop(appender);
    assert_eq!(spy.objects_asked("put"), ["c/0/0", "c/0/1", "c/1/0", "c/1/1", "c/2/0", "c/2/1"]);
    assert_eq!(stored(array.store()), counting(&[19, 4]));
}

#[test]
fn a_write_to_a_shard_that_is_staged_is_not_lost() {
    let directory = tempfile::tempdir().unwrap();
    let store = folder(directory.path());
    let array = put_integers(&store, "", &[3], &[8], &sharding(&[2], BYTES, "start"));
    let mut appender = array.appender(0).unwrap();
    appender.write(&[3, 4, 5]).unwrap();
    array.write(&[0, 1, 2]).unwrap();
    assert!(matches!(array.appender(0), Err(Error::Exists { .. })));
    assert!(matches!(array.resize(&[9]), Err(Error::Exists { .. })));
    assert_eq!(store.keys("").unwrap(), ["c/0", "zarr.json"]);
    drop(appender);
    assert_eq!(stored(&store), counting(&[6]));
}

#[test]
fn a_block_that_is_refused_appends_nothing() {
    let store = Store::memory();
    let array = put_integers(&store, "", &[0, 1], &[1, 1], BYTES);
    assert!(matches!(array.appender(2), Err(Error::OutOfBounds { .. })));
    let mut appender = array.appender(0).unwrap();
    assert!(matches!(appender.write(&array![[1.0], [2.5]]), Err(Error::Overflow { .. })));
    assert!(matches!(appender.write(&array![[1, 2]]), Err(Error::ShapeMismatch { .. })));
    assert!(matches!(appender.write(&arr0(1)), Err(Error::ShapeMismatch { .. })));
    assert!(matches!(appender.write_bytes(1, None, &[0; 8]), Err(Error::ShapeMismatch { .. })));
    appender.write(&array![[7]]).unwrap();
    assert_eq!(stored(&store), array![[7]].into_dyn());
}

#[test]
fn a_rectilinear_axis_repeats_its_last_edge() {
    let store = Store::memory();
    let document = format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [0], "data_type": "int32", "fill_value": -1,
        "chunk_grid": {{"name": "rectilinear", "configuration": {{"kind": "inline", "chunk_shapes": [[1, 3]]}}}},
        "chunk_key_encoding": {{"name": "default"}}, "codecs": [{BYTES}]}}"#
    );
    store.put("zarr.json", document).unwrap();
    let mut appender = Array::open_in(&store, "").unwrap().appender(0).unwrap();
    (0..9).for_each(|value| appender.write(&[value]).unwrap());
    drop(appender);
    let layout = Array::open_in(&store, "").unwrap().layout().clone();
    assert_eq!(layout.grid().axes()[0].edge_runs().collect::<Vec<_>>(), [(1, 1), (3, 3)]);
    assert_eq!(stored(&store), counting(&[9]));
}

//! Reads and writes of any selection, format and store, against a model.

use zarrplan::ndarray::{Array1, ArrayD, array, s};
use zarrplan::transfer::{Options, Target};
use zarrplan::{Array, Error, Store};

use crate::fixture::*;

#[test]
fn any_selection_of_any_format_reads_what_was_written() {
    for mut rng in cases(120) {
        let directory = tempfile::tempdir().unwrap();
        let store = any_store(&mut rng, directory.path());
        let shape: Vec<_> = (0..rng.usize(0..4)).map(|_| rng.i64(1..12)).collect();
        let (array, mut model) = any_array(&mut rng, &store, "a/b", &shape);
        for _ in 0..4 {
            let (view, is_fill) = (any_view(&mut rng, &array), rng.usize(..4) == 0);
            let value = || if is_fill { FILL } else { rng.i32(..) };
            let values = ArrayD::from_shape_simple_fn(sizes(view.shape()), value);
            view.write(&values).unwrap();
            scatter(&mut model, &view, &values);
            let view = any_view(&mut rng, &array);
            // The third read of a part of a chunk is from the cache.
            assert!(
                (0..3).all(|_| view.read::<i32>().unwrap() == gathered(&model, &view)),
                "{view:?}"
            );
        }
        assert_eq!(array.read::<i32>().unwrap(), model);
        array.write(&ArrayD::from_elem(model.shape(), FILL)).unwrap();
        assert_eq!(store.keys("").unwrap(), ["a/b/zarr.json"]);
        assert!(!has_temporary_files(directory.path()));
    }
}

#[test]
fn a_part_of_a_large_chunk_equals_the_same_cells_of_a_whole_read() {
    let shape = [12, 40, 50];
    for mut rng in cases(24) {
        let compressor = match rng.choice(["zstd", "lz4", "zlib", ""]).unwrap() {
            "" => ZSTD.into(),
            name => {
                let shuffle = rng.choice(["noshuffle", "shuffle", "bitshuffle"]).unwrap();
                blosc(name, shuffle, rng.choice([0, 256, 1000, 20_000]).unwrap())
            }
        };
        let (codecs, is_sharded) = (format!("{BYTES}, {compressor}"), rng.bool());
        let codecs = if is_sharded { sharding(&[6, 40, 50], &codecs, "end") } else { codecs };
        let store = with(&Spy::new(true).store(), |settings| settings.cache_size = 0);
        let (array, model) = (put_integers(&store, "", &shape, &shape, &codecs), counting(&shape));
        array.write(&model).unwrap();
        for _ in 0..6 {
            let view = any_view(&mut rng, &array).select_text("...").unwrap();
            let view = if view.shape().len() == 3 { any_view(&mut rng, &view) } else { view };
            assert_eq!(view.read::<i32>().unwrap(), gathered(&model, &view), "{codecs} {view:?}");
        }
    }
}

#[test]
fn a_write_to_part_of_a_blosc_chunk_stores_what_a_whole_write_would() {
    let shape = [12, 40, 50];
    for mut rng in cases(16) {
        let shuffle = rng.choice(["noshuffle", "shuffle", "bitshuffle"]).unwrap();
        let compressor = rng.choice(["lz4", "zlib"]).unwrap();
        let codecs = format!("{BYTES}, {}", blosc(compressor, shuffle, rng.usize(128..30_000)));
        let store = Store::memory();
        let [array, whole] =
            ["a", "b"].map(|path| put_integers(&store, path, &shape, &shape, &codecs));
        let mut model = ArrayD::from_elem(sizes(&shape), FILL);
        for round in 0..8 {
            // Noise in all cells does not compress, and fill values at last leave nothing to store.
            let view = match round {
                5 => array.select_text("1:").unwrap(),
                6 => array.select_text(":11").unwrap(),
                7 => array.select_text("11").unwrap(),
                _ => any_view(&mut rng, &array),
            };
            let value = || if round > 5 { FILL } else { rng.i32(..) };
            let values = ArrayD::from_shape_simple_fn(sizes(view.shape()), value);
            view.write(&values).unwrap();
            scatter(&mut model, &view, &values);
            whole.write(&model).unwrap();
            let [patched, expected] = ["a/c/0/0/0", "b/c/0/0/0"].map(|key| store.get(key).unwrap());
            assert!(patched == expected, "{codecs} {view:?}");
            assert_eq!(patched.is_none(), round == 7);
        }
    }
}

#[test]
fn views_of_any_strides_are_read_into_and_written_from() {
    let array = put_integers(&Store::memory(), "", &[2, 3], &[2, 2], BYTES);
    array.write(array![[1, 4], [2, 5], [3, 6]].t()).unwrap();
    let mut out = ArrayD::<i32>::zeros(vec![3, 6]);
    array.read_into(out.slice_mut(s![..2;-1, ..;2])).unwrap();
    assert_eq!(out, array![[4, 0, 5, 0, 6, 0], [1, 0, 2, 0, 3, 0], [0, 0, 0, 0, 0, 0]].into_dyn());
    array.write(array![7, 8, 9].broadcast((2, 3)).unwrap()).unwrap();
    assert_eq!(array.read::<i32>().unwrap(), array![[7, 8, 9], [7, 8, 9]].into_dyn());
    assert!(matches!(array.read_into(out.view_mut()), Err(Error::ShapeMismatch { .. })));
    assert!(matches!(array.write(&array![[1, 2, 3]]), Err(Error::ShapeMismatch { .. })));
}

#[test]
fn a_batch_asks_for_each_object_once_and_its_targets_must_lie_apart() {
    let spy = Spy::new(true);
    let array =
        put_array(&spy.store(), "", ("uint8", "0"), [&[8], &[4]], &format!("{BYTES}, {ZSTD}"));
    let views = ["1:6", "3:8"].map(|text| array.select_text(text).unwrap());
    let targets = [Target::new(views[0].transform()), Target::new(views[1].transform()).at(5)];
    array.write_targets(None, &targets, b"abcdeVWXYZ").unwrap();
    assert_eq!(spy.objects_asked("put"), ["c/0", "c/1"]);
    let mut cells = [0; 10];
    array.read_targets(None, &targets, &mut cells).unwrap();
    assert_eq!(
        (&cells, spy.objects_asked("get")),
        (b"abVWXVWXYZ", vec!["c/0".into(), "c/1".into()])
    );
    let overlapping = array.read_targets(None, &[targets[0], targets[1].at(4)], &mut cells);
    assert!(matches!(overlapping, Err(Error::InvalidArgument { .. })));
}

#[test]
fn jobs_do_a_write_and_a_read_in_any_order() {
    let array = put_array(&Store::memory(), "", ("uint8", "0"), [&[6], &[2]], BYTES);
    let (targets, mut cells) = ([Target::new(array.transform())], [0; 6]);
    let jobs: Vec<_> = array.write_jobs(None, &targets, b"abcdef").unwrap().collect();
    assert_eq!((jobs.len(), array.store().keys("c").unwrap().len()), (3, 0));
    jobs.into_iter().rev().for_each(|job| job.run().unwrap());
    std::thread::scope(|scope| {
        for job in array.read_jobs(None, &targets, &mut cells).unwrap().skip(1) {
            scope.spawn(|| job.run().unwrap());
        }
    });
    assert_eq!(&cells, b"\0\0cdef");
}

#[test]
fn a_handle_from_before_an_append_keeps_what_was_appended() {
    for codecs in [
        BYTES.into(),
        sharding(&[2], BYTES, "end"),
        sharding(&[4], &sharding(&[2], BYTES, "end"), "end"),
    ] {
        let store = Store::memory();
        let old = put_integers(&store, "", &[5], &[8], &codecs);
        let grown = put_integers(&store, "", &[8], &[8], &codecs);
        grown.write(&counting(&[8])).unwrap();
        old.write(&Array1::from_elem(5, FILL)).unwrap();
        assert_eq!(grown.read::<i32>().unwrap(), array![-1, -1, -1, -1, -1, 5, 6, 7].into_dyn());
    }
}

#[test]
fn chunks_of_the_fill_value_are_kept_if_it_is_null_or_that_is_asked_for() {
    let (store, zeros) = (Store::memory(), array![0u8, 0]);
    let document = r#"{"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "|u1", "order": "C",
        "fill_value": null}"#;
    store.put("null/.zarray", document).unwrap();
    Array::open_in(&store, "null").unwrap().write(&zeros).unwrap();
    let keeping = with(&store, |settings| settings.store_fill = true);
    put_array(&keeping, "kept", ("uint8", "0"), [&[2], &[2]], BYTES).write(&zeros).unwrap();
    assert_eq!(store.keys("").unwrap(), ["kept/c/0", "kept/zarr.json", "null/.zarray", "null/0"]);
}

#[test]
fn a_rewritten_shard_has_no_dead_bytes_unless_it_is_to_grow() {
    let (store, size) = (Store::memory(), |store: &Store| store.get("c/0").unwrap().unwrap().len());
    let array = put_integers(&store, "", &[8], &[8], &sharding(&[2], BYTES, "end"));
    array.write(&counting(&[8])).unwrap();
    array.select_text("3").unwrap().write(&zarrplan::ndarray::arr0(9)).unwrap();
    assert_eq!(size(&store), 32 + 68);
    let mut options: Options = array.layout().options().unwrap();
    options.append = true;
    let growing = Array::with_layout(&store, "", array.layout(), Some(&options)).unwrap();
    growing.select_text("4").unwrap().write(&zarrplan::ndarray::arr0(8)).unwrap();
    assert_eq!(size(&store), 32 + 68 + 8 + 68);
    assert_eq!(array.read::<i32>().unwrap(), array![0, 1, 2, 9, 8, 5, 6, 7].into_dyn());
}

#[test]
fn slots_that_share_bytes_go_on_sharing_them() {
    let store = Store::memory();
    let codecs = sharding(&[1], BYTES, "end").replace(r#", {"name": "crc32c"}"#, "");
    let array = put_integers(&store, "", &[100], &[100], &codecs);
    let index = [0u64, 4].repeat(100).into_iter().flat_map(u64::to_le_bytes);
    store.put("c/0", 7i32.to_le_bytes().into_iter().chain(index).collect::<Vec<_>>()).unwrap();
    array.select_text("1:2").unwrap().write(&array![8]).unwrap();
    assert_eq!(store.get("c/0").unwrap().unwrap().len(), 8 + 1600);
    assert_eq!(array.select_text(":3").unwrap().read::<i32>().unwrap(), array![7, 8, 7].into_dyn());
}

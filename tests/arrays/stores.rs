//! One suite that every kind of store passes.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::thread;

use zarrplan::ndarray::{Array2, arr0, s};
use zarrplan::store::{Backend, Piece, Profile, Settings};
use zarrplan::transfer::FetchRange::{self, Range, Suffix, Whole};
use zarrplan::{Array, Call, Error, Result, Store};

use crate::zips::{Method, zip};

const ODD_KEY: &str = "sea level/höhe #1 + 100%25 & more";

pub fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

pub fn cells() -> Array2<i32> {
    Array2::from_shape_fn((20, 30), |(row, column)| (100 * row + column) as i32)
}

/// Stores [`cells`] in shards of 16 by 16, with chunks of 4 by 4 and a fill value of -1.
pub fn sharded(store: &Store, path: &str) -> Array {
    let bytes = r#"{"name": "bytes", "configuration": {"endian": "little"}}"#;
    let metadata = format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [20, 30], "data_type": "int32",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [16, 16]}}}},
        "chunk_key_encoding": "default", "fill_value": -1, "codecs": [{{"name": "sharding_indexed",
        "configuration": {{"chunk_shape": [4, 4], "codecs": [{bytes}],
        "index_codecs": [{bytes}, "crc32c"]}}}}]}}"#
    );
    store.put(&format!("{path}/zarr.json"), metadata).unwrap();
    let array = Array::open_in(store, path).unwrap();
    array.write(&cells()).unwrap();
    array
}

fn filled(store: Store) -> Store {
    for (key, size) in [("empty", 0), ("one", 1), ("one.more/large", 300_000), (ODD_KEY, 26)] {
        store.put(key, noise(size)).unwrap();
    }
    sharded(&store, "array");
    store.delete("array/c/1/1").unwrap();
    store
}

fn part_of<'o>(object: &'o [u8], range: &FetchRange) -> &'o [u8] {
    let within = |offset: u64| object.len().min(offset as usize);
    match range {
        Whole => object,
        Range(range) => &object[within(range.start)..within(range.end)],
        Suffix(size) => &object[object.len() - within(*size)..],
    }
}

pub fn check_ranges(store: &Store, key: &str, object: &[u8]) {
    let size = object.len() as u64;
    let ranges =
        [0..1, 3..9, 5..5, 0..size, size / 2..size + 9, size..size + 1, size + 5..size + 9];
    let suffixes = [5, 0, 1, size, size + 1].map(Suffix);
    for range in suffixes.into_iter().chain(ranges.map(Range)).chain([Whole]) {
        let (bytes, found_size) = store.get_range(key, range.clone()).unwrap().unwrap();
        assert!(bytes == part_of(object, &range), "{range:?} of {key}");
        assert!(found_size.is_none_or(|found| found == size), "{range:?} of {key}");
    }
}

/// What holds for any store that has the objects of [`filled`].
fn check_reading(store: &Store) {
    for (key, size) in [("empty", 0), ("/one", 1), ("one.more//large", 300_000), (ODD_KEY, 26)] {
        check_ranges(store, key, &noise(size));
    }
    for range in [Whole, Range(1..2), Suffix(1)] {
        for key in ["absent", "on", "one/zarr.json", "array/c/1/1"] {
            assert_eq!(store.get_range(key, range.clone()), Ok(None), "{key}");
        }
    }
    assert!(matches!(store.get("../one"), Err(Error::InvalidArgument { .. })));
    assert_eq!(store.with_monitor(|_, _| ControlFlow::Break(())).get("one"), Err(Error::Cancelled));
    let mut settings = Settings::default();
    settings.max_buffer = 1000;
    let limited = store.with_settings(settings).get_range("one.more/large", Range(0..1001));
    assert!(matches!(limited, Err(Error::Limit { .. })));
    let to_the_end = store.get_range("one", Range(0..i64::MAX as u64)).unwrap();
    assert_eq!(to_the_end.map(|(bytes, _)| bytes), store.get("one").unwrap());
    let missing = Array::open_in(store, "absent").unwrap_err();
    assert!(matches!(missing, Error::NotFound { .. }), "{missing}");
    assert!(missing.to_string().contains(store.location()), "{missing}");

    let (array, mut expected) = (Array::open_in(store, "array").unwrap(), cells());
    expected.slice_mut(s![16.., 16..]).fill(-1);
    let read = |text| array.select_text(text).unwrap().read::<i32>().unwrap();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                assert_eq!(read("5, 17"), arr0(517).into_dyn());
                assert_eq!(read("::-7, 3::5"), expected.slice(s![..;-7, 3..;5]).into_dyn());
                assert_eq!(read("..."), expected.view().into_dyn());
            });
        }
    });
}

fn check_listing(store: &Store) {
    let array = ["array/c/0/0", "array/c/0/1", "array/c/1/0", "array/zarr.json"];
    let others = ["empty", "one", "one.more/large", ODD_KEY];
    assert_eq!(store.keys("").unwrap(), [array, others].concat());
    assert_eq!(store.keys("/array/c/").unwrap(), array[..3]);
    for path in ["arr", "one", "absent/inside"] {
        assert_eq!(store.keys(path), Ok(vec![]), "{path}");
    }
}

fn check_writing(store: &Store) {
    store.put("one", "longer").unwrap();
    assert_eq!(store.get("one").unwrap().unwrap(), b"longer");
    for _ in 0..2 {
        store.delete("one").unwrap();
        assert_eq!(store.get("one"), Ok(None));
    }
    // Each thread reads back its own cells of one chunk, while the others rewrite the shard.
    let array = Array::open_in(store, "array").unwrap();
    thread::scope(|scope| {
        for row in 0..4 {
            let array = &array;
            scope.spawn(move || {
                for column in 0..4 {
                    let cell = array.select_text(&format!("{row}, {column}")).unwrap();
                    cell.write(&arr0(7)).unwrap();
                    assert_eq!(cell.read::<i32>().unwrap()[[]], 7);
                }
            });
        }
    });
    assert!(
        array.select_text(":4, :4").unwrap().read::<i32>().unwrap().iter().all(|&cell| cell == 7)
    );
    array.write(&Array2::from_elem((20, 30), -1)).unwrap();
    assert_eq!(store.keys("array").unwrap(), ["array/zarr.json"]);
}

fn check_writable(store: Store) {
    let store = filled(store);
    check_reading(&store);
    check_listing(&store);
    check_writing(&store);
}

fn check_read_only(store: &Store) {
    check_reading(store);
    let write = Array::open_in(store, "array").unwrap().write(&cells());
    for refusal in [store.put("one", "x"), store.delete("one"), store.delete("absent"), write] {
        assert!(matches!(refusal, Err(Error::Unsupported { .. })), "{refusal:?}");
    }
}

#[test]
fn a_folder() {
    let folder = tempfile::tempdir().unwrap();
    check_writable(Store::open(folder.path().join("new")).unwrap());
}

#[test]
fn memory() {
    check_writable(Store::memory());
}

#[test]
fn a_zip_file() {
    let source = filled(Store::memory());
    let keys = source.keys("").unwrap();
    let entries: Vec<_> = keys.iter().map(|key| (key, source.get(key).unwrap().unwrap())).collect();
    for method in [Method::STORE, Method::DEFLATE] {
        let file = zip(&entries, method);
        let store = Store::open(&file).unwrap();
        check_read_only(&store);
        check_listing(&store);
    }
}

#[cfg(feature = "http")]
#[test]
fn a_web_server() {
    let server = crate::server::Server::of_store(&filled(Store::memory()));
    check_read_only(&server.store());
    assert!(matches!(server.store().keys(""), Err(Error::Unsupported { .. })));
}

struct Own {
    objects: Mutex<BTreeMap<String, Vec<u8>>>,
    has_versions: bool,
    has_ranges: bool,
    has_sizes: bool,
}

impl Backend for Own {
    fn location(&self) -> &str {
        "our own"
    }

    fn get(&self, key: &str, range: FetchRange, _: &Call) -> Result<Option<Piece>> {
        let Some(object) = self.objects.lock().unwrap().get(key).cloned() else { return Ok(None) };
        let (version, size) = (rawzip::crc32(&object).to_le_bytes(), object.len() as u64);
        let piece = match self.has_ranges {
            true => Piece::range(part_of(&object, &range).to_vec(), self.has_sizes.then_some(size)),
            false => Piece::whole(object),
        };
        Ok(Some(if self.has_versions { piece.with_version(version) } else { piece }))
    }

    fn put(&self, key: &str, bytes: Vec<u8>, _: &Call) -> Result<()> {
        self.objects.lock().unwrap().insert(key.into(), bytes);
        Ok(())
    }

    fn delete(&self, key: &str, _: &Call) -> Result<()> {
        self.objects.lock().unwrap().remove(key);
        Ok(())
    }

    fn list(&self, prefix: &str, _: &Call) -> Result<Option<Vec<String>>> {
        let objects = self.objects.lock().unwrap();
        Ok(Some(objects.keys().filter(|key| key.starts_with(prefix)).cloned().collect()))
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::default();
        (profile.is_writable, profile.has_versions) = (true, self.has_versions);
        profile
    }
}

#[test]
fn a_backend_of_the_users_own() {
    for has_versions in [false, true] {
        for (has_ranges, has_sizes) in [(false, true), (true, false), (true, true)] {
            println!("versions: {has_versions}, ranges: {has_ranges}, sizes: {has_sizes}");
            let objects = Mutex::default();
            check_writable(Store::new(Own { objects, has_versions, has_ranges, has_sizes }));
        }
    }
}

//! What the cache spares, and that it never gives stale cells.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zarrplan::codec::{Codec, Context};
use zarrplan::ndarray::{Array1, arr0};
use zarrplan::{Array, Result, Store};

use crate::fixture::*;

#[derive(Clone, Default)]
struct Counted(Arc<AtomicUsize>);

impl Codec for Counted {
    fn decode(&self, encoded: &[u8], _: &Context) -> Result<Vec<u8>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(encoded.to_vec())
    }

    fn encode(&self, decoded: &[u8], _: &Context) -> Result<Vec<u8>> {
        Ok(decoded.to_vec())
    }
}

/// One shard of four chunks of 1,000 bytes, and a way to take the number of decodes since the last time.
fn counted(store: &Store) -> (Array, impl Fn() -> usize + use<>) {
    let (codec, codecs) = (Counted::default(), format!(r#"{BYTES}, {{"name": "counted"}}"#));
    let store = store.with_codec("counted", codec.clone());
    let array = put_integers(&store, "", &[1000], &[1000], &sharding(&[250], &codecs, "end"));
    array.write(&counting(&[1000])).unwrap();
    (array, move || codec.0.swap(0, Ordering::Relaxed))
}

fn cell(array: &Array, at: i32) -> i32 {
    array.select_text(&at.to_string()).unwrap().read::<i32>().unwrap()[[]]
}

#[test]
fn a_loop_over_a_chunk_decodes_it_twice_and_then_only_checks_its_version() {
    let spy = Spy::new(true);
    let (array, decodes) = counted(&spy.store());
    assert!((0..250).all(|at| cell(&array, at) == at));
    assert_eq!(decodes(), 2);
    spy.requests();
    assert_eq!((cell(&array, 9), spy.requests()), (9, vec![("get", "c/0".into(), 1)]));
}

#[test]
fn a_pass_over_whole_chunks_leaves_nothing_in_the_cache() {
    let (array, decodes) = counted(&Store::memory());
    (0..3).for_each(|_| assert_eq!(array.read::<i32>().unwrap(), counting(&[1000])));
    assert_eq!(decodes(), 12);
}

#[test]
fn the_least_recently_used_chunk_goes_first() {
    let (array, decodes) = counted(&with(&Store::memory(), |settings| settings.cache_size = 3500));
    [0, 0, 250, 250, 0, 500, 500].into_iter().for_each(|at| assert_eq!(cell(&array, at), at));
    assert_eq!(decodes(), 6);
    assert_eq!(([0, 500].map(|at| cell(&array, at)), decodes()), ([0, 500], 0));
    assert_eq!((cell(&array, 250), decodes()), (250, 1));
}

#[test]
fn another_handles_write_is_seen_at_once() {
    let spy = Spy::new(true);
    let ((reader, _), (writer, _)) = (counted(&spy.store()), counted(&spy.store()));
    for value in 1..4 {
        writer.select_text("5").unwrap().write(&arr0(-9 * value)).unwrap();
        assert_eq!(
            [5, 5, 5, 600].map(|at| cell(&reader, at)),
            [-9 * value, -9 * value, -9 * value, 600]
        );
    }
    writer.store().delete("c/0").unwrap();
    assert_eq!(cell(&reader, 5), FILL);
}

#[test]
fn a_store_without_versions_is_cached_only_if_it_is_unchanging() {
    let spy = Spy::new(false);
    let (array, decodes) = counted(&spy.store());
    (0..5).for_each(|at| assert_eq!(cell(&array, at), at));
    assert_eq!(decodes(), 5);
    let (array, decodes) = counted(&with(&spy.store(), |settings| settings.unchanging = true));
    (0..5).for_each(|at| assert_eq!(cell(&array, at), at));
    spy.requests();
    assert_eq!((cell(&array, 7), decodes(), spy.requests()), (7, 2, vec![]));
    array.select_text(":9").unwrap().write(&Array1::from_elem(9, 3)).unwrap();
    assert_eq!(cell(&array, 7), 3);
}

#[test]
fn a_file_is_cached_once_it_has_settled_and_a_change_in_place_is_seen() {
    let directory = tempfile::tempdir().unwrap();
    let ((array, decodes), path) =
        (counted(&folder(directory.path())), directory.path().join("c/0"));
    let mut settled = (0..100).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        ([0, 1, 2, 3].map(|at| cell(&array, at)), decodes())
    });
    assert!(settled.any(|outcome| outcome == ([0, 1, 2, 3], 0)));
    let mut bytes = std::fs::read(&path).unwrap();
    for value in 1..20 {
        bytes[0] = value;
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!([0, 0, 0].map(|at| cell(&array, at)), [i32::from(value); 3]);
    }
}

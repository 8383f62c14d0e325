//! Stores that fail, objects that change during a read, and damage.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zarrplan::ndarray::{Array1, arr0};
use zarrplan::{Array, CopyOptions, Error, NewArray, Result, Store};

use crate::fixture::*;

fn shards(store: &Store, path: &str) -> Array {
    let codecs = sharding(&[4], &format!("{BYTES}, {ZSTD}"), "end");
    let array = put_integers(store, path, &[30], &[16], &codecs);
    array.write(&counting(&[30])).unwrap();
    array
}

/// Fails the first request of `work`, then the second, and so on. `check` follows each failure.
fn fail_each_request(work: impl Fn(&Array) -> Result<()>, check: impl Fn(&Array)) {
    for failing in 0.. {
        let (spy, count) = (Spy::new(failing % 2 == 0), Arc::new(AtomicUsize::new(0)));
        let (array, counter) = (shards(&spy.store(), "a"), count.clone());
        spy.before_each(move |_, _, _| match counter.fetch_add(1, Ordering::Relaxed) == failing {
            true => Err(Error::io("the wire is cut")),
            false => Ok(()),
        });
        let outcome = work(&array);
        if count.load(Ordering::Relaxed) <= failing {
            assert!(failing > 0);
            return outcome.unwrap();
        }
        let Err(Error::Io { message, .. }) = outcome else {
            panic!("request {failing}: {outcome:?}")
        };
        assert!(
            message.starts_with("the spy") && message.ends_with("the wire is cut"),
            "{message}"
        );
        check(&array);
    }
}

#[test]
fn each_request_of_a_read_can_fail() {
    let read = |array: &Array| {
        Array::open_in(array.store(), "a")?.select_text("1::9")?.read::<i32>().map(drop)
    };
    fail_each_request(read, |array| read(array).unwrap());
}

#[test]
fn a_write_that_fails_leaves_each_object_old_or_new_and_holds_no_lock() {
    let write = |array: &Array| array.select_text("14:")?.write(&Array1::from_elem(16, FILL));
    fail_each_request(write, |array| {
        let cells = array.read::<i32>().unwrap().into_raw_vec_and_offset().0;
        assert!(cells[..14].iter().copied().eq(0..14));
        for object in [14..16, 16..30] {
            let cells = &cells[object.clone()];
            assert!(
                cells.iter().all(|&cell| cell == FILL)
                    || cells.iter().map(|&c| c as usize).eq(object)
            );
        }
        write(array).unwrap();
    });
}

#[test]
fn a_copy_that_fails_can_be_run_again() {
    let copy = |array: &Array| {
        let target =
            match Array::create(array.store(), "b", &NewArray::new("int32", &[30]).chunks(&[7])) {
                Err(Error::Exists { .. }) => Array::open_in(array.store(), "b"),
                target => target,
            };
        array.copy_to(&target?, &CopyOptions::default())
    };
    fail_each_request(copy, |array| {
        copy(array).unwrap();
        assert_eq!(
            Array::open_in(array.store(), "b").unwrap().read::<i32>().unwrap(),
            counting(&[30])
        );
    });
}

#[test]
fn an_append_that_fails_leaves_a_true_beginning() {
    let append = |array: &Array| {
        let mut appender = array.appender(0)?;
        (appender.shape()[0] as i32..55).try_for_each(|value| appender.write(&[value]))?;
        appender.flush()
    };
    fail_each_request(append, |array| {
        let read = || Array::open_in(array.store(), "a").unwrap().read::<i32>().unwrap();
        assert_eq!(read(), counting(&[read().len() as i64]));
        append(array).unwrap();
        assert_eq!(read(), counting(&[55]));
    });
}

#[test]
fn a_shard_that_changes_between_all_requests_is_still_read_in_one_version() {
    for has_versions in [true, false] {
        let spy = Spy::new(has_versions);
        let (array, turn) = (shards(&spy.store(), ""), AtomicUsize::new(0));
        let first = shards(&spy.store(), "").select_text(":4").unwrap();
        // The first inner chunk comes and goes, which moves the others. The change's own requests pass.
        let is_changing = AtomicUsize::new(0);
        spy.before_each(move |_, _, _| {
            if is_changing.swap(1, Ordering::Relaxed) == 0 {
                let value = [FILL, 77][turn.fetch_add(1, Ordering::Relaxed) % 2];
                first.write(&Array1::from_elem(4, value))?;
                is_changing.store(0, Ordering::Relaxed);
            }
            Ok(())
        });
        assert_eq!(array.select_text("9").unwrap().read::<i32>().unwrap(), arr0(9).into_dyn());
        spy.before_each(|_, _, _| Ok(()));
    }
}

#[test]
fn damage_names_the_location_and_the_key_once_and_is_not_written_over() {
    let directory = tempfile::tempdir().unwrap();
    let store = folder(directory.path());
    let (array, good) = (shards(&store, "a"), store.get("a/c/0").unwrap().unwrap());
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    for (bytes, cause) in [
        (good[..20].to_vec(), "truncated"),
        (flipped(good.len() - 9), "crc32c"),
        (flipped(0), "zstd"),
    ] {
        store.put("a/c/0", &bytes).unwrap();
        let cell = array.select_text("1").unwrap();
        for outcome in
            [cell.read::<i32>().map(drop), array.read::<i32>().map(drop), cell.write(&arr0(5))]
        {
            let Err(Error::Parse { message, .. }) = outcome else { panic!("{outcome:?}") };
            assert!(message.starts_with(&format!("{}/a/c/0: ", store.location())), "{message}");
            assert!(message.contains(cause) && message.matches("c/0").count() == 1, "{message}");
        }
        assert_eq!(store.get("a/c/0").unwrap().unwrap(), bytes);
    }
    assert!(!has_temporary_files(directory.path()));
}

#[test]
fn a_chunk_or_an_index_past_the_limit_is_refused() {
    let store = with(&Store::memory(), |settings| settings.max_buffer = 1000);
    for codecs in [format!("{BYTES}, {ZSTD}"), sharding(&[1], BYTES, "end")] {
        let cell = put_integers(&store, "", &[251], &[251], &codecs).select_text("0").unwrap();
        assert!(matches!(cell.write(&arr0(1)), Err(Error::Limit { limit: 1000, .. })));
    }
    assert_eq!(store.keys("").unwrap(), ["zarr.json"]);
}

#[cfg(unix)]
#[test]
fn what_a_killed_writer_left_is_not_listed_and_is_cleared_by_the_next() {
    use std::os::unix::fs::PermissionsExt;

    let directory = tempfile::tempdir().unwrap();
    let (store, object) = (folder(directory.path()), directory.path().join("c/0"));
    let array = shards(&store, "");
    std::fs::write(directory.path().join("c/.zarrplan-lock.0"), [7; 999]).unwrap();
    std::fs::set_permissions(&object, PermissionsExt::from_mode(0o440)).unwrap();
    assert_eq!(store.keys("c").unwrap(), ["c/0", "c/1"]);
    array.select_text("0").unwrap().write(&arr0(0)).unwrap();
    assert_eq!(array.read::<i32>().unwrap(), counting(&[30]));
    assert_eq!(object.metadata().unwrap().permissions().mode() & 0o777, 0o440);
    assert!(!has_temporary_files(directory.path()));
}

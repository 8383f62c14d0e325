//! Any bytes as a zip file. Each key that it lists is there, and its ranges are parts of its whole.

#![no_main]

use std::{env, fs, process};

use zarrplan::transfer::FetchRange::{Range, Suffix};
use zarrplan::{Error, Store, store::Settings};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = env::temp_dir().join(format!("zarrplan-fuzz-{}.zip", process::id()));
    fs::write(&path, input).unwrap();
    let store = Store::open(&path);
    fs::remove_file(&path).unwrap();
    match store {
        Ok(store) => check(&store),
        Err(Error::Parse { .. } | Error::InvalidArgument { .. }) => {}
        Err(error) => panic!("{error}"),
    }
});

fn check(store: &Store) {
    let mut settings = Settings::default();
    settings.max_buffer = 1 << 20;
    let store = store.with_settings(settings);
    for key in store.keys("").unwrap() {
        let [start, end] = [Range(0..3), Suffix(3)].map(|range| store.get_range(&key, range));
        match store.get(&key) {
            Ok(whole) => {
                let whole = whole.expect("a listed key is there");
                let (size, count) = (Some(whole.len() as u64), whole.len().min(3));
                assert_eq!(start, Ok(Some((whole[..count].into(), size))));
                assert_eq!(end, Ok(Some((whole[whole.len() - count..].into(), size))));
            }
            Err(Error::Parse { .. } | Error::Unsupported { .. } | Error::Limit { .. }) => {}
            Err(error) => panic!("{error}"),
        }
    }
}

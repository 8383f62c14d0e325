//! The committed header is the one that build.rs generates.

#![cfg(feature = "capi")]

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/zarrplan.h"));
const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/zarrplan.h");

#[test]
fn the_committed_header_is_current() {
    if std::env::var_os("ZARRPLAN_UPDATE_HEADER").is_some() {
        std::fs::write(COMMITTED, GENERATED).unwrap();
    }
    let committed = std::fs::read_to_string(COMMITTED).unwrap();
    assert!(
        committed.lines().eq(GENERATED.lines()),
        "include/zarrplan.h is stale: run `make header`"
    );
}

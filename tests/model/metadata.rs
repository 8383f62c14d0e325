//! Layouts from metadata: its spellings, and what is refused.

use zarrplan::{Grid, Layout, Result};

use crate::cases::assert_refused;
use crate::oracle::Fault::*;

const V2: &str = r#"{
    "zarr_format": 2, "shape": [4, 72], "chunks": [2, 3], "order": "C", "fill_value": 0
}"#;

const V3: &str = r#"{
    "zarr_format": 3, "node_type": "array", "shape": [4, 72], "fill_value": 0,
    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 3]}},
    "chunk_key_encoding": {"name": "default"},
    "codecs": [{"name": "bytes"}]
}"#;

const REGULAR: &str = r#""regular", "configuration": {"chunk_shape": [2, 3]}"#;
const BYTES: &str = r#"{"name": "bytes"}"#;

fn edited(document: &str, from: &str, to: &str) -> Result<Layout> {
    assert!(document.contains(from), "{from}");
    Layout::from_json(document.replace(from, to))
}

fn rectilinear(kind: &str, axes: &str) -> Result<Layout> {
    let configuration = format!(r#"{{"kind": "{kind}", "chunk_shapes": {axes}}}"#);
    edited(V3, REGULAR, &format!(r#""rectilinear", "configuration": {configuration}"#))
}

#[test]
fn metadata_reads_the_same_however_it_is_saved() {
    let fill = r#""fill_value": 0"#;
    for (document, key) in [(V2, "1.23"), (V3, "c/1/23")] {
        for (from, to) in [
            ("{\n", "\u{feff}{\n"),
            ("\n", "\r\n"),
            (" ", ""),
            ("72", "7.2e1"),
            (r#""shape""#, r#""sh\u0061pe""#),
            (fill, r#""fill_value": NaN"#),
            (fill, r#""fill_value": [-Infinity, Infinity]"#),
            (fill, r#""attributes": {"shape": [1], "note": "NaN \" ] \\", "big": 1e999}"#),
            (fill, r#""storage_transformers": [], "dimension_names": null"#),
            (fill, r#""history": {"must_understand": false, "steps": []}"#),
        ] {
            let layout = edited(document, from, to).unwrap();
            assert_eq!(layout.grid(), &Grid::regular(&[4, 72], &[2, 3]).unwrap(), "{to}");
            assert_eq!(layout.chunk_key(&[1, 23]).unwrap(), key);
            assert_eq!((layout.chunk_order(), layout.shard_levels()), (Ok(&[0, 1][..]), 0));
        }
    }
}

#[test]
fn keys_follow_their_encoding() {
    for (encoding, key, at_rank_0) in [
        (r#""default""#, "c/1/23", "c"),
        (r#"{"name": "default", "configuration": {"separator": "."}}"#, "c.1.23", "c"),
        (r#"{"name": "v2", "configuration": {}}"#, "1.23", "0"),
        (r#"{"name": "v2", "configuration": {"separator": "/"}}"#, "1/23", "0"),
    ] {
        let document = V3.replace(r#"{"name": "default"}"#, encoding);
        assert_eq!(Layout::from_json(&document).unwrap().chunk_key(&[1, 23]).unwrap(), key);
        let scalar = edited(&document.replace("[4, 72]", "[]"), "[2, 3]", "[]").unwrap();
        assert_eq!(scalar.chunk_key(&[]).unwrap(), at_rank_0);
    }
    let nested = edited(V2, r#""C""#, r#""F", "dimension_separator": "/""#).unwrap();
    assert_eq!(nested.chunk_key(&[1, 23]).unwrap(), "1/23");
    assert_eq!(nested.chunk_order().unwrap(), [1, 0]);
    assert_refused(nested.chunk_key(&[1, 24]), OutOfBounds, "axis 1: chunk 24");
}

#[test]
fn an_edge_list_stays_a_list() {
    let layout = rectilinear("inline", "[[2, 2], [[30, 2], 12, 9]]").unwrap();
    assert_eq!(layout.grid().to_string(), "[4 in [[2, 2]], 72 in [[30, 2], 12, 9]]");
    assert_eq!(layout.chunk_key(&[0, 3]).unwrap(), "c/0/3");
    assert!(rectilinear("inline", "[2, 3]").unwrap().grid().is_regular());

    assert_refused(rectilinear("inline", "[2, [70]]"), Parse, "axis 1: the edges sum to 70");
    assert_refused(rectilinear("inline", "[2, [[72, 1, 1]]]"), Parse, "[edge, count]");
    assert_refused(rectilinear("inline", "[2, [[72, 0]]]"), Parse, "0 times");
    assert_refused(rectilinear("inline", "[2]"), Parse, "rank 1");
    assert_refused(rectilinear("linked", "[2, 3]"), Unsupported, "linked");
}

#[test]
fn bad_metadata_is_refused_by_name() {
    let transpose = r#"{"name": "transpose", "configuration": {"order": [0, 0]}}"#;
    for (document, from, to, fault, words) in [
        (V2, "}", "", Parse, "not valid JSON"),
        (V2, "}", "} 1", Parse, "not valid JSON"),
        (V2, "zarr_format", "format", Parse, "zarr_format"),
        (V2, "chunks", "blocks", Parse, "chunks"),
        (V2, r#"": 2"#, r#"": 4"#, Unsupported, "zarr_format 4"),
        (V2, "72", "-72", Parse, "axis 1: extent -72"),
        (V2, "72", "7.25", Parse, "7.25"),
        (V2, "72", "NaN", Parse, "shape"),
        (V2, "[2, 3]", "[2]", Parse, "rank 1"),
        (V2, "[2, 3]", "[0, 3]", Parse, "size 0"),
        (V2, r#""C""#, r#""K""#, Parse, "order"),
        (V2, r#""C""#, r#""C", "dimension_separator": "-""#, Parse, "dimension_separator"),
        (V2, "72", &["1"; 64].join(","), Limit, "64"),
        (V2, ": 0", &format!(": {}{}", "[".repeat(128), "]".repeat(128)), Limit, "128"),
        (V3, "array", "group", Parse, "group"),
        (V3, "codecs", "filters", Unsupported, "filters"),
        (V3, ": 0", r#": 0, "origin": [2]"#, Unsupported, "origin"),
        (V3, ": 0", r#": 0, "origin": {"must_understand": true}"#, Unsupported, "origin"),
        (V3, r#""default""#, r#""v2", "configuration": {"seperator": "/"}"#, Unsupported, "seper"),
        (V3, "[2, 3]", r#"[2, 3], "offset": [1, 1]"#, Unsupported, "offset"),
        (V3, r#""bytes""#, r#""bytes", "configuration": {"order": "F"}"#, Unsupported, "order"),
        (V3, "regular", "hexagonal", Unsupported, "hexagonal"),
        (V3, "default", "hashed", Unsupported, "hashed"),
        (V3, ": 0", r#": 0, "storage_transformers": ["manifest"]"#, Unsupported, "manifest"),
        (V3, BYTES, transpose, Parse, "[0, 0]"),
        (V3, BYTES, &format!("{BYTES}, {transpose}"), Parse, "follows bytes"),
    ] {
        assert_refused(edited(document, from, to), fault, words);
    }
}

#[test]
fn a_reshaping_codec_leaves_the_grid_and_keys_usable() {
    // What follows it may have another rank.
    let transpose = r#"{"name": "transpose", "configuration": {"order": [2, 0, 1]}}"#;
    for codecs in [r#""reshape", "bytes", "zstd""#, &format!(r#""reshape", {transpose}, "bytes""#)]
    {
        let layout = edited(V3, BYTES, codecs).unwrap();
        assert_eq!(layout.chunk_key(&[1, 23]).unwrap(), "c/1/23");
        assert_refused(layout.chunk_order(), Unsupported, "reshape");
    }
}

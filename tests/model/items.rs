//! Data types and the host's codecs, as metadata spells them, and where one cell is stored.

use zarrplan::{Layout, Result};

use crate::cases::assert_refused;
use crate::oracle::Fault::*;

fn v3(data_type: &str, fill: &str, codecs: &str) -> Layout {
    Layout::from_json(format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [8, 12], "chunk_key_encoding": "v2",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [4, 6]}}}},
        "data_type": {data_type}, "fill_value": {fill}, "codecs": [{codecs}]}}"#
    ))
    .unwrap()
}

fn sharding(shape: &str, codecs: &str) -> String {
    let options =
        format!(r#""chunk_shape": {shape}, "codecs": [{codecs}], "index_codecs": ["bytes"]"#);
    format!(r#"{{"name": "sharding_indexed", "configuration": {{{options}}}}}"#)
}

fn codec_names(codecs: &str) -> Result<Vec<String>> {
    let layout = v3(r#""int32""#, "0", codecs);
    let names = |level| Ok(layout.codecs(level)?.map(|c| c.name()).collect::<Vec<_>>().join(" "));
    (0..=layout.shard_levels()).map(names).collect()
}

const TRANSPOSE: &str = r#"{"name": "transpose", "configuration": {"order": [1, 0]}}"#;

#[test]
fn codecs_are_listed_by_level() {
    let inner = sharding("[1, 1]", r#""bytes", "gzip""#);
    let nested = sharding("[2, 3]", &format!(r#"{inner}, "zstd", "crc32c""#));
    assert_eq!(codec_names(&nested).unwrap(), ["", "zstd crc32c", "gzip"]);
    assert_eq!(codec_names(&format!(r#"{TRANSPOSE}, "endian""#)).unwrap(), [""]);
    assert_eq!(codec_names(r#""delta", "bytes", "zstd""#).unwrap(), ["delta bytes zstd"]);

    assert_refused(codec_names(r#""gzip", "bytes""#), Parse, "gzip");
    assert_refused(codec_names(&format!(r#""zstd", {inner}"#)), Parse, "zstd");
    assert_refused(codec_names(&format!(r#""delta", {inner}"#)), Unsupported, "delta");
    assert_refused(codec_names(&format!(r#""delta", {TRANSPOSE}, "bytes""#)), Unsupported, "delta");
    assert_eq!(v3("7", "{}", r#""gzip", "bytes""#).chunk_order().unwrap(), [0, 1]);
}

#[test]
fn a_cell_is_located_through_transposes_and_shards() {
    let inner = sharding("[1, 2]", r#""bytes""#);
    let layout = v3(r#""int32""#, "0", &format!("{TRANSPOSE}, {}", sharding("[3, 2]", &inner)));
    for (y, x) in (0..8).flat_map(|y| (0..12).map(move |x| (y, x))) {
        let cell = [y, x];
        let location = layout.locate(&cell).unwrap();
        assert_eq!(location.write_key(&mut [0; 3]).unwrap(), format!("{}.{}", y / 4, x / 6));
        assert_eq!(location.slots().collect::<Vec<_>>(), [x % 6 / 3 * 2 + y % 4 / 2, x % 3]);
        assert_eq!(location.place(), y % 2);
    }
    assert_refused(layout.locate(&[0, 12]), OutOfBounds, "axis 1");
    assert_refused(layout.locate(&[0]), ShapeMismatch, "rank 1");
    assert_refused(layout.write_chunk_key(&[1, 1], &mut [0; 2]), InvalidArgument, "needs 3");
}

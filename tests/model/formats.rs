//! Stored transforms: the documents of `tests/formats`, and those that must be refused.

use std::fs;
use std::path::Path;

use zarrplan::Transform;

use crate::cases::assert_refused;
use crate::judge::view_of;
use crate::oracle::Fault::*;
use crate::oracle::view::View;

fn meaning(transform: &Transform) -> String {
    let (View { domain, cells }, rank) = (view_of(transform), transform.storage_rank());
    let cells: String = cells.iter().map(|cell| format!("{cell:?}\n")).collect();
    format!("origin {:?}\nshape {:?}\nstorage rank {rank}\n{cells}", domain.origin, domain.shape)
}

#[test]
fn every_stored_document_keeps_its_meaning() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/transform-v1");
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    assert!(paths.len() >= 19);
    for path in paths {
        let (name, text) = (path.file_name().unwrap(), fs::read_to_string(&path).unwrap());
        let transform = Transform::from_json(&text).unwrap_or_else(|e| panic!("{name:?}: {e}"));
        let expected = fs::read_to_string(path.with_extension("meaning")).unwrap();
        assert_eq!(meaning(&transform), expected, "{name:?}");
        if name.to_string_lossy().starts_with("written-") {
            assert_eq!(transform.to_json().unwrap(), text.trim_end());
        }
    }
}

#[test]
fn a_bad_document_is_refused_with_its_reason() {
    for (json, fault, words) in [
        ("", Parse, "invalid_json"),
        ("[]", Parse, "invalid_json"),
        (r#"{"kind": "point"}"#, Parse, "coords"),
        (r#"{"kind": "point", "coords": [9223372036854775808]}"#, Parse, "64-bit"),
        (r#"{"kind": "sphere"}"#, Parse, "unknown_kind"),
        (r#"{"kind": "box", "shape": [1], "size": 1}"#, Parse, "unknown_field"),
        (r#"{"input_shape": [1], "input_exclusive_max": [1]}"#, Parse, "multiple_upper_bounds"),
        (r#"{"kind": "box", "shape": [-1]}"#, Parse, "bounds_out_of_order"),
        (r#"{"kind": "slice", "start": [3], "stop": [1]}"#, Parse, "bounds_out_of_order"),
        (r#"{"kind": "slice", "start": [0], "stop": [1], "step": [0]}"#, Parse, "step_zero"),
        (r#"{"kind": "points", "coords": [[1], [1, 2]]}"#, Parse, "rank_mismatch"),
        (r#"{"input_rank": 1}"#, Unsupported, "unbounded"),
        (r#"{"input_rank": 65}"#, Limit, "64"),
        (r#"{"kind": "box", "inclusive_max": [9223372036854775807]}"#, Overflow, "int64"),
    ] {
        assert_refused(Transform::from_json(json), fault, words);
    }
}

#[test]
fn a_bad_output_map_is_refused() {
    for (map, fault, words) in [
        (r#""input_dimension": 0, "index_array": [1, 2]"#, Parse, "output_map_conflict"),
        (r#""input_dimension": 1"#, ShapeMismatch, "axis 1"),
        (r#""index_array": [1, 2, 3]"#, ShapeMismatch, "[3]"),
        (r#""index_array": [1, [2]]"#, ShapeMismatch, "rectangular"),
        (r#""index_array": [1, 7], "index_array_bounds": [0, 6]"#, OutOfBounds, "7"),
        (r#""input_dimension": 0, "offset": 9223372036854775807"#, Overflow, "int64"),
    ] {
        let json = format!(r#"{{"input_shape": [2], "output": [{{{map}}}]}}"#);
        assert_refused(Transform::from_json(json), fault, words);
    }
}

#[test]
fn a_number_is_an_integer_only_if_it_is_exactly_one() {
    let read = |number| Transform::from_json(format!(r#"{{"output": [{{"offset": {number}}}]}}"#));
    for (number, value) in
        [("10.0", 10), ("1e+05", 100000), ("-1.25E2", -125), ("1200e-2", 12), ("-0.0e-9", 0)]
    {
        assert_eq!(read(number).unwrap().apply(&[]), Ok(vec![value]));
    }
    for number in ["1.5", "15e-1", "1e-400", "1.00000000000000000001", "4503599627370497.5", "1e17"]
    {
        assert_refused(read(number), Parse, "integer");
    }
}

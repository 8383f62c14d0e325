//! Groups, attributes, consolidated metadata, and making, resizing and deleting.

use std::thread;

use serde_json::Value;
use zarrplan::ndarray::{ArrayD, IxDyn, Slice, array};
use zarrplan::{Array, Error, Format, NewArray, Result, Store};

use crate::fixture;
use crate::mortal::Mortal;

const FORMATS: [Format; 2] = [Format::V2, Format::V3];

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, kind: &str, word: &str) {
    let error = outcome.unwrap_err();
    assert!(
        format!("{error:?}").starts_with(kind) && error.to_string().contains(word),
        "{error:?}"
    );
}

fn folder() -> (tempfile::TempDir, Store) {
    let root = tempfile::tempdir().unwrap();
    let store = fixture::folder(&root.path().join("store"));
    (root, store)
}

fn text(store: &Store, key: &str) -> String {
    String::from_utf8(store.get(key).unwrap().unwrap()).unwrap()
}

fn contents(store: &Store) -> Vec<(Option<Vec<u8>>, String)> {
    store.keys("").unwrap().into_iter().map(|key| (store.get(&key).unwrap(), key)).collect()
}

/// Makes an array of 1, 2, 3 and 4 in two chunks.
fn counts(store: &Store, path: &str) -> Array {
    let array = Array::create(store, path, &NewArray::new("int32", &[4]).chunks(&[2])).unwrap();
    array.write(&array![1, 2, 3, 4]).unwrap();
    array
}

/// Makes an empty group that keeps consolidated metadata.
fn consolidating(store: &Store, path: &str, format: Format) {
    store.create_group(path, Some(format)).unwrap();
    let (name, copy) = match format {
        Format::V2 => (".zmetadata", r#"{"metadata": {".zgroup": {"zarr_format": 2}}}"#),
        _ => (
            "zarr.json",
            r#"{"zarr_format": 3, "node_type": "group", "attributes": {}, "consolidated_metadata":
            {"kind": "inline", "must_understand": false, "metadata": {}}}"#,
        ),
    };
    store.put(&format!("{path}/{name}"), copy).unwrap();
}

#[track_caller]
fn check_consolidated(store: &Store, group: &str, format: Format) {
    let json = |key: &str| serde_json::from_str::<Value>(&text(store, key)).unwrap();
    let mut expected = serde_json::Map::new();
    for key in store.keys(group).unwrap() {
        let entry = key[group.len()..].trim_start_matches('/');
        if let Some(node) = entry.strip_suffix("/zarr.json") {
            let mut document = json(&key);
            document.as_object_mut().unwrap().remove("consolidated_metadata");
            expected.insert(node.into(), document);
        } else if [".zarray", ".zgroup", ".zattrs"].iter().any(|name| key.ends_with(name)) {
            expected.insert(entry.into(), json(&key));
        }
    }
    let copy = match format {
        Format::V2 => json(&format!("{group}/.zmetadata")),
        _ => json(&format!("{group}/zarr.json"))["consolidated_metadata"].take(),
    };
    assert_eq!(copy["metadata"], Value::Object(expected));
}

#[test]
fn opening_fetches_only_the_document() {
    for (format, count) in [(Format::V3, 1), (Format::V2, 2)] {
        let backend = Mortal::default();
        backend.store().create_group("", Some(format)).unwrap();
        counts(&backend.store(), "a/b");
        backend.state().fetch_count = 0;
        Array::open_in(&backend.store(), "a/b").unwrap();
        assert_eq!(backend.state().fetch_count, count);
    }
}

#[test]
fn a_wrong_path_is_told_what_there_is() {
    for format in FORMATS {
        let store = Store::memory();
        refused(Array::open_in(&store, ""), "NotFound", "create it");
        store.create_group("obs/empty", Some(format)).unwrap();
        counts(&store, "obs/temperature");
        refused(
            Array::open_in(&store, "obs"),
            "InvalidArgument",
            r#"members: "temperature", "empty""#,
        );
        refused(Array::open_in(&store, "obs/empty"), "InvalidArgument", "is empty");
        refused(Array::open_in(&store, "obs/Temprature"), "NotFound", "mean \"temperature\"?");
        refused(store.attributes("obs/wind", ""), "NotFound", r#"open "temperature", "empty""#);
        let (inside, outside) = ("obs/temperature/temperature", "../obs");
        refused(Array::open_in(&store, inside), "NotFound", r#"whose path is "obs/temperature""#);
        refused(Array::open_in(&store, outside), "InvalidArgument", store.location());
        refused(store.list("obs/temperature"), "InvalidArgument", "an array");
        refused(store.list("wind"), "NotFound", "wind");
    }
}

#[test]
fn only_nodes_are_listed() {
    let store = Store::memory();
    for name in ["é", "b", "B", "a b", "a"] {
        counts(&store, name);
    }
    store.create_group("z", None).unwrap();
    store.put("photos/cat.png", "").unwrap();
    let children = store.list("/").unwrap();
    assert_eq!(children.arrays, ["B", "a", "a b", "b", "é"]);
    assert_eq!(children.groups, ["z"]);
    store.delete("zarr.json").unwrap();
    assert_eq!(store.list("").unwrap(), children);
}

#[test]
fn attributes_are_found_by_pointer() {
    let store = Store::memory();
    store.put(".zgroup", "{}").unwrap();
    assert_eq!(store.attributes("", "").unwrap(), "{}");
    let stored = r#"{"a/b~": [NaN, {"": "-Infinity"}], "twice": 1, "twice": 2, "t": "\u00e9\n"}"#;
    store.put(".zattrs", format!("\u{feff}{stored}\r\n")).unwrap();
    assert_eq!(store.attributes("", "").unwrap(), stored);
    assert_eq!(store.attributes("", "/a~1b~0/0").unwrap(), "NaN");
    assert!(store.attribute_number("", "/a~1b~0/0").unwrap().is_nan());
    assert_eq!(store.attribute_number("", "/a~1b~0/1/").unwrap(), f64::NEG_INFINITY);
    assert_eq!(store.attribute_number("", "/twice").unwrap(), 2.0);
    assert_eq!(store.attribute_text("", "/t").unwrap(), "é\n");
    for pointer in ["/a", "/a~1b~0/2", "/a~1b~0/00", "/a~1b~0/-", "/t/0", "/"] {
        refused(store.attributes("", pointer), "NotFound", pointer);
    }
    refused(store.attributes("", "t"), "InvalidArgument", "a / before each name");
    refused(store.attributes("", "/~"), "InvalidArgument", "~0");
    refused(store.attribute_number("", "/t"), "InvalidArgument", "not a number");
    refused(store.attribute_text("", "/twice"), "InvalidArgument", "not a string");
}

#[test]
fn a_change_keeps_the_rest_as_it_was_written() {
    let store = Store::memory();
    let before = r#"{ "x": {"must_understand": false, "big": 123456789012345678901234567890},
        "zarr_format":3, "node_type":"array", "shape":[4], "data_type":"float32", "fill_value":NaN,
        "attributes": {"z": 1.10, "gone": 0, "a": [-Infinity, "\u00e9"], "n": 1},
        "chunk_grid":{"name":"regular","configuration":{"chunk_shape":[2]}},
        "chunk_key_encoding":"default" }"#;
    store.put("zarr.json", before).unwrap();
    store.update_attributes("", r#"{"new": 0, "\u006e": 2, "new": 18446744073709551615}"#).unwrap();
    store.delete_attribute("", "gone").unwrap();
    store.set_attribute_text("", "\", \"", "\\\0").unwrap();
    Array::open_in(&store, "").unwrap().resize(&[9]).unwrap();
    let added = r#""n": 2, "new": 18446744073709551615, "\", \"": "\\\u0000""#;
    let after =
        before.replace("[4]", "[9]").replace(r#" "gone": 0,"#, "").replace(r#""n": 1"#, added);
    assert_eq!(text(&store, "zarr.json"), after);

    refused(store.delete_attribute("", "gone"), "NotFound", "gone");
    refused(store.update_attributes("", "[1]"), "Parse", "an object");
    refused(store.update_attributes("", r#"{"x": [NaN]}"#), "Parse", "TensorStore");
    let deep = format!(r#"{{"x": {}{}}}"#, "[".repeat(126), "]".repeat(126));
    refused(store.update_attributes("", &deep), "Limit", "nesting");
    assert_eq!(text(&store, "zarr.json"), after);
}

#[test]
fn consolidated_metadata_follows_every_change() {
    for format in FORMATS {
        let backend = Mortal::default();
        let store = backend.store();
        consolidating(&store, "", format);
        consolidating(&store, "inner", format);
        let named = NewArray::new("string", &[2]).dimension_names(&["x"]);
        let changes: [&dyn Fn() -> Result<()>; 8] = [
            &|| Array::create(&store, "inner/new/deep/names", &named).map(drop),
            &|| counts(&store, "inner/a").resize(&[1]).map(drop),
            &|| counts(&store, "inner/ab").resize(&[9]).map(drop),
            &|| store.update_attributes("inner", r#"{"a": 1, "b": 2}"#),
            &|| store.set_attribute_text("inner/a", "units", "mm"),
            &|| store.set_attribute_text("", "title", "all"),
            &|| store.delete_attribute("inner", "a"),
            &|| store.delete_node("inner/a"),
        ];
        for change in changes {
            change().unwrap();
            check_consolidated(&store, "", format);
            check_consolidated(&store, "inner", format);
        }
        let list = || ["", "inner", "inner/new", "inner/new/deep"].map(|path| store.list(path));
        let listed = list();
        backend.state().cannot_list = true;
        assert_eq!(list(), listed);
        refused(store.delete_node("inner"), "Unsupported", "cannot list");
        backend.state().cannot_list = false;
        refused(store.delete_node("inner/new/none"), "NotFound", "none");
        store.keys("inner/ab").unwrap().iter().for_each(|key| store.delete(key).unwrap());
        store.delete_node("inner/ab").unwrap();
        check_consolidated(&store, "", format);
        store.delete_node("inner").unwrap();
        check_consolidated(&store, "", format);
        assert!(store.keys("inner").unwrap().is_empty());
    }
}

#[test]
fn damaged_consolidated_metadata_stops_a_change() {
    let store = Store::memory();
    store.create_group("a", Some(Format::V2)).unwrap();
    store.put(".zmetadata", "{\"metadata\": ").unwrap();
    let before = contents(&store);
    refused(store.set_attribute_text("a", "b", "c"), "Parse", ".zmetadata");
    refused(store.create_group("a/b/c", None), "Parse", ".zmetadata");
    refused(store.delete_node("a"), "Parse", ".zmetadata");
    assert_eq!(contents(&store), before);
}

#[test]
fn threads_lose_no_change() {
    for format in FORMATS {
        let (_root, folder) = folder();
        for store in [&folder, &Mortal::default().store()] {
            consolidating(store, "", format);
            let shared = counts(store, "shared");
            let work = |number: usize| {
                let made = store.create_group("one/for/all", None);
                for i in 0..4 {
                    let name = format!("{number} {i}");
                    counts(store, &format!("new/{name}"));
                    store.set_attribute_text("shared", &name, "").unwrap();
                    store.set_attribute_text("", &name, "").unwrap();
                    shared.resize(&[3 + i]).unwrap();
                }
                made.inspect_err(|error| assert!(matches!(error, Error::Exists { .. }))).is_ok()
            };
            let makers = thread::scope(|scope| {
                [0, 1, 2].map(|n| scope.spawn(move || work(n))).map(|done| done.join().unwrap())
            });
            assert_eq!(makers.iter().filter(|&&made| made).count(), 1);
            for path in ["", "shared"] {
                assert_eq!(store.attributes(path, "").unwrap().matches(':').count(), 12);
            }
            check_consolidated(store, "", format);
        }
    }
}

#[test]
fn a_refused_creation_changes_nothing() {
    let store = Store::memory();
    store.create_group("old", Some(Format::V2)).unwrap();
    for path in ["old/array", "loose/array", "orphan"] {
        counts(&store, path);
    }
    for key in [".zgroup", "loose/.zgroup", "orphan/.zarray"] {
        store.delete(key).unwrap();
    }
    store.put("orphan/c/0", "").unwrap();
    let (before, new) = (contents(&store), NewArray::new("uint8", &[4]));
    let create = |path, new: NewArray| Array::create(&store, path, &new);
    for (path, kind, word) in [
        ("old", "Exists", "a group"),
        ("old/array", "Exists", "an array"),
        ("loose", "Exists", "\"array\""),
        ("orphan", "Exists", "\"c/0\""),
        ("old/array/a/b", "InvalidArgument", "cannot hold \"a/b\""),
        ("a/zarr.json/b", "InvalidArgument", "kept for metadata"),
        ("a\\b", "InvalidArgument", "\\"),
    ] {
        refused(create(path, new.clone()), kind, word);
    }
    refused(store.create_group("old/a/b", Some(Format::V3)), "InvalidArgument", "v2 group");
    refused(create("old/a/b", new.clone().shards(&[4])), "InvalidArgument", "shards");
    for (new, kind, word) in [
        (new.clone().fill_value("256"), "Parse", "256"),
        (new.clone().fill_value("0, \"shape\": [9]"), "Parse", "fill_value"),
        (new.clone().chunks(&[3]).shards(&[4]), "Parse", "divide"),
        (new.clone().chunks(&[2, 2]), "ShapeMismatch", "rank"),
        (new.clone().chunks(&[1 << 40]), "Limit", "MAX_BUFFER"),
        (new.clone().dimension_names(&["x", "y"]), "Parse", "dimension_names"),
        (new.clone().codecs(r#"["rot13"]"#), "Unsupported", "rot13"),
        (NewArray::new("double", &[4]), "Unsupported", "float64"),
        (NewArray::new("uint8", &[-4]), "InvalidArgument", "negative"),
    ] {
        refused(create("a/b", new), kind, word);
    }
    assert_eq!(contents(&store), before);
}

#[test]
fn dimension_names_are_kept_in_both_formats() {
    for format in FORMATS {
        let store = Store::memory();
        store.create_group("", Some(format)).unwrap();
        let new = NewArray::new("bool", &[1, 2]).dimension_names(&["", "\"x\""]);
        let array = Array::create(&store, "a", &new.attributes(r#"{"n": 1}"#)).unwrap();
        assert_eq!(array.select_text("0").unwrap().dimension_names().unwrap(), ["", "\"x\""]);
        assert_eq!(store.attribute_number("a", "/n").unwrap(), 1.0);
        assert_eq!(counts(&store, "b").dimension_names().unwrap(), [""]);
    }
}

#[test]
fn resizing_agrees_with_a_model() {
    let mut rng = fastrand::Rng::with_seed(24);
    for _ in 0..60 {
        let (backend, rank, is_text) = (Mortal::default(), rng.usize(1..4), rng.bool());
        backend.state().cannot_list = rng.bool();
        let mut draw = |most: i64| (0..rank).map(|_| rng.i64(0..=most)).collect::<Vec<_>>();
        let (chunks, shapes): (Vec<_>, _) =
            (draw(2).iter().map(|n| n + 1).collect(), [draw(7), draw(7), draw(7), vec![7; rank]]);
        let data_type = if is_text { "string" } else { "int16" };
        let mut new = NewArray::new(data_type, &shapes[0]).chunks(&chunks);
        new = new.fill_value(if is_text { "\"-1\"" } else { "-1" });
        match rng.u8(..3) {
            0 => backend.store().create_group("", Some(Format::V2)).unwrap(),
            1 => new = new.shards(&chunks.iter().map(|n| 2 * n).collect::<Vec<_>>()),
            _ => {}
        }
        let dims = |shape: &[i64]| IxDyn(&shape.iter().map(|&n| n as usize).collect::<Vec<_>>());
        let words = |cells: &ArrayD<i16>| cells.iter().map(i16::to_string).collect::<Vec<_>>();
        let mut array = Array::create(&backend.store(), "a", &new).unwrap();
        let mut model = ArrayD::from_shape_simple_fn(dims(&shapes[0]), || rng.i16(1..99));
        if is_text { array.write_strings(&words(&model)) } else { array.write(&model) }.unwrap();
        for shape in &shapes[1..] {
            let common = |axis: zarrplan::ndarray::AxisDescription| {
                Slice::from(..shape[axis.axis.0].min(array.shape()[axis.axis.0]) as usize)
            };
            let old = std::mem::replace(&mut model, ArrayD::from_elem(dims(shape), -1));
            model.slice_each_axis_mut(common).assign(&old.slice_each_axis(common));
            array = array.resize(shape).unwrap();
            match is_text {
                true => assert_eq!(array.read_strings().unwrap(), words(&model)),
                false => assert_eq!(array.read::<i16>().unwrap(), model),
            }
        }
        array.resize(&vec![0; rank]).unwrap();
        assert!(backend.state().objects.keys().all(|key| key.contains('z')));
    }
}

#[test]
fn shrinking_a_sparse_array_costs_only_what_is_stored() {
    let (store, far) = (Store::memory(), 1 << 40);
    let array = Array::create(&store, "", &NewArray::new("uint8", &[far, far]).chunks(&[2, 2]));
    let corners = format!("[0, 0, 1, {0}], [0, 1, 0, {0}]", far - 1);
    let array = array.unwrap();
    array.select_text(&corners).unwrap().write(&array![1u8, 2, 3, 4]).unwrap();
    store.put("c/9/notes", "not a chunk").unwrap();
    let array = array.resize(&[1, far - 1]).unwrap().resize(&[far, far]).unwrap();
    let cells = array.select_text(&corners).unwrap().read::<u8>().unwrap();
    assert_eq!(cells, array![1, 2, 0, 0].into_dyn());
    assert_eq!(store.keys("c").unwrap(), ["c/0/0", "c/9/notes"]);
}

#[test]
fn a_rectilinear_axis_gains_an_edge() {
    let shards = r#"[{"name": "sharding_indexed", "configuration": {"chunk_shape": [2, 2]}}]"#;
    for (codecs, edges) in
        [("null", "[[[2, 2], 4, 3], [2, 2]]"), (shards, "[[[2, 2], [4, 2]], [2, 2]]")]
    {
        let (store, grid) =
            (Store::memory(), r#""kind": "inline", "chunk_shapes": [[2, 2, 4], [2, 2]]"#);
        let json = format!(
            r#"{{"zarr_format": 3, "shape": [7, 4], "data_type": "int8", "codecs": {codecs},
            "chunk_grid": {{"name": "rectilinear", "configuration": {{{grid}}}}}}}"#
        );
        let array = Array::create_from_json(&store, "", json).unwrap().resize(&[11, 3]).unwrap();
        assert!(text(&store, "zarr.json").contains(edges), "{}", text(&store, "zarr.json"));
        array.select_text("10").unwrap().write(&array![1i8, 2, 3]).unwrap();
        assert_eq!(Array::open_in(&store, "").unwrap().read::<i8>().unwrap().sum(), 6);
    }
}

#[test]
fn a_killed_resize_leaves_no_cells_outside_the_shape() {
    let backend = Mortal::default();
    consolidating(&backend.store(), "", Format::V3);
    counts(&backend.store(), "a");
    let shrink = |store: &Store| Array::open_in(store, "a")?.resize(&[1]).map(drop);
    backend.kill_everywhere(shrink, |store| {
        let array = Array::open_in(store, "a").unwrap();
        let cells = array.resize(&[4]).unwrap().read::<i32>().unwrap();
        assert!(
            cells[0] == 1 && cells.iter().skip(array.shape()[0] as usize).all(|&cell| cell == 0)
        );
        check_consolidated(store, "", Format::V3);
    });
}

#[test]
fn a_killed_deletion_leaves_whole_arrays_or_none() {
    for format in FORMATS {
        let backend = Mortal::default();
        consolidating(&backend.store(), "", format);
        counts(&backend.store(), "group/a");
        let check = |store: &Store| {
            if let Ok(array) = Array::open_in(store, "group/a") {
                assert_eq!(array.read::<i32>().unwrap().sum(), 10);
            }
            refused(Array::create(store, "group/a", &NewArray::new("int32", &[4])), "Exists", "");
            store.delete_node("group").unwrap();
            assert!(store.keys("group").unwrap().is_empty());
            check_consolidated(store, "", format);
        };
        backend.kill_everywhere(|store| store.delete_node("group"), check);
    }
}

#[test]
fn only_a_node_is_deleted() {
    let (root, store) = folder();
    for path in ["a/b/c", "a/d", "ab"] {
        counts(&store, path);
    }
    store.put("photos/cat.png", "").unwrap();
    store.put("a/d/zarr.json", "damaged").unwrap();
    for path in ["photos", "photos/cat.png", "ab/c", "nothing/at/all"] {
        refused(store.delete_node(path), "NotFound", path);
    }
    store.delete_node("a").unwrap();
    assert_eq!(std::fs::read_dir(root.path().join("store")).unwrap().count(), 3);
    assert_eq!(
        store.keys("").unwrap(),
        ["ab/c/0", "ab/c/1", "ab/zarr.json", "photos/cat.png", "zarr.json"]
    );
}

#[test]
fn an_appender_keeps_its_array_from_being_deleted() {
    let (_root, folder) = folder();
    for store in [&folder, &Store::memory()] {
        let appender = counts(store, "group/a").appender(0).unwrap();
        let before = contents(store);
        for path in ["", "group", "group/a"] {
            refused(store.delete_node(path), "Exists", "group/a");
        }
        assert_eq!(contents(store), before);
        drop(appender);
        store.delete_node("").unwrap();
        assert!(store.keys("").unwrap().is_empty());
    }
}

#[test]
fn a_deleted_array_leaves_nothing_in_the_cache() {
    let (_root, store) = folder();
    let store = fixture::with(&store, |settings| settings.unchanging = true);
    let first = counts(&store, "a").select_text("0").unwrap();
    assert_eq!([(); 3].map(|()| first.read::<i32>().unwrap().sum()), [1; 3]);
    store.delete_node("a").unwrap();
    assert_eq!(first.read::<i32>().unwrap().sum(), 0);
}

#[cfg(unix)]
#[test]
fn deleting_follows_no_link() {
    let ((root, store), (other_root, other)) = (folder(), folder());
    counts(&other, "kept");
    store.create_group("group", None).unwrap();
    for link in ["link", "group/link"] {
        let places = (other_root.path().join("store"), root.path().join("store").join(link));
        std::os::unix::fs::symlink(places.0, places.1).unwrap();
    }
    let before = contents(&other);
    assert_eq!(store.list("link").unwrap().arrays, ["kept"]);
    refused(store.delete_node("link/kept"), "InvalidArgument", "out of the store");
    store.delete_node("link").unwrap();
    store.delete_node("group").unwrap();
    assert_eq!(store.keys("").unwrap(), ["zarr.json"]);
    assert_eq!(contents(&other), before);
}

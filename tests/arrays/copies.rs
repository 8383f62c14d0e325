//! Copying one view into another under a bound on memory.

use std::ops::ControlFlow;

use zarrplan::ndarray::{ArrayD, array};
use zarrplan::{Array, CopyOptions, Error, Mode, Result, Store};

use crate::fixture::*;
use crate::types::{VLEN, put_strings};

fn copy(source: &Array, target: &Array, memory: u64, (part, parts): (u64, u64)) -> Result<()> {
    let mut options = CopyOptions::default();
    (options.memory, options.part, options.parts) = (memory, part, parts);
    source.copy_to(target, &options)
}

/// The least memory that a copy says it needs.
fn least(source: &Array, target: &Array) -> u64 {
    let message = copy(source, target, 0, (0, 1)).unwrap_err().to_string();
    message.rsplit_once("at least ").expect(&message).1.parse().unwrap()
}

#[test]
fn any_view_is_copied_into_any_other_in_little_memory_and_in_parts() {
    for mut rng in cases(150) {
        let directory = tempfile::tempdir().unwrap();
        let shape: Vec<_> = (0..rng.usize(0..4)).map(|_| rng.i64(1..14)).collect();
        let (whole, _) = any_array(&mut rng, &Store::memory(), "from", &shape);
        whole
            .select_text("...")
            .unwrap()
            .write(&counting(&shape).mapv(|n| if n % 50 < 30 { n } else { FILL }))
            .unwrap();
        let source = any_view(&mut rng, &whole);
        let room: Vec<_> = source.shape().iter().rev().map(|extent| 2 * extent + 1).collect();
        let store = any_store(&mut rng, directory.path());
        let (target, _) = any_array(&mut rng, &store, "to", &room);
        let mut model = counting(&room) + 5000;
        target.write(&model).unwrap();
        // The target is transposed, and its lists may name a cell twice.
        let selector = |&extent: &i64| match rng.usize(..4) {
            0 => format!("{:?}", (0..extent).map(|_| rng.i64(0..=2 * extent)).collect::<Vec<_>>()),
            1 => "-2::-2".into(),
            _ => format!("1:{}", extent + 1),
        };
        let text = source.shape().iter().map(selector).collect::<Vec<_>>().join(", ");
        let reversed =
            target.transform().permute(&(0..room.len()).rev().collect::<Vec<_>>()).unwrap();
        let view =
            target.with_transform(reversed.select_text(&text, Mode::OUTER).unwrap()).unwrap();
        let (memory, parts) =
            (least(&source, &view) * rng.choice([1, 1, 3, 1000]).unwrap(), rng.u64(1..5));
        (0..parts).rev().for_each(|part| copy(&source, &view, memory, (part, parts)).unwrap());
        scatter(&mut model, &view, &source.read().unwrap());
        assert_eq!(target.read::<i32>().unwrap(), model, "{source:?} {view:?} {memory}");
        assert!(!has_temporary_files(directory.path()));
    }
}

#[test]
fn each_source_chunk_is_fetched_once_and_each_target_object_is_written_once() {
    let shuffled = format!("{:?}", (0..12).map(|row| row * 5 % 12).collect::<Vec<_>>());
    let crc32c = format!(r#"{BYTES}, {{"name": "crc32c"}}"#);
    let targets = [
        ([12, 2], crc32c.clone()),
        ([12, 4], sharding(&[3, 2], BYTES, "end")),
        ([4, 8], sharding(&[2, 8], BYTES, "start")),
    ];
    for (selection, (chunks, codecs)) in
        ["", "::-1", &shuffled].iter().flat_map(|s| targets.iter().map(move |t| (s, t)))
    {
        let (from, to) = (Spy::new(true), Spy::new(true));
        let whole = put_integers(&from.store(), "", &[12, 8], &[2, 8], &crc32c);
        whole.write(&counting(&[12, 8])).unwrap();
        let (source, target) = (
            whole.select_text(selection).unwrap(),
            put_integers(&to.store(), "", &[12, 8], chunks, codecs),
        );
        let memory = least(&source, &target);
        assert!(matches!(
            copy(&source, &target, memory - 1, (0, 1)),
            Err(Error::InvalidArgument { .. })
        ));
        from.requests();
        copy(&source, &target, memory, (0, 1)).unwrap();
        assert_eq!(from.objects_asked("get"), whole.store().keys("c").unwrap());
        assert_eq!(to.objects_asked("put"), target.store().keys("c").unwrap());
        assert_eq!(target.read::<i32>().unwrap(), source.read::<i32>().unwrap());
        for parts in [2, 3, 7] {
            (0..parts).for_each(|part| copy(&source, &target, memory, (part, parts)).unwrap());
            assert_eq!(to.objects_asked("put"), target.store().keys("c").unwrap());
        }
    }
}

#[test]
fn several_blocks_at_once_give_the_same_cells_and_the_first_error() {
    let directory = tempfile::tempdir().unwrap();
    let (store, shape) = (with(&folder(directory.path()), |s| s.threads = 2), [600, 1000]);
    let source = put_integers(&store, "rows", &shape, &[20, 1000], BYTES);
    source.write(&counting(&shape)).unwrap();
    let targets = [
        ([40, 1000], BYTES.into()),
        ([600, 50], BYTES.into()),
        ([600, 500], sharding(&[600, 50], BYTES, "end")),
    ];
    let targets = targets.iter().enumerate().map(|(number, (chunks, codecs))| {
        put_integers(&store, &number.to_string(), &shape, chunks, codecs)
    });
    for target in targets.clone() {
        copy(&source, &target, 1_200_000, (0, 1)).unwrap();
        assert!(target.read::<i32>().unwrap() == counting(&shape));
    }
    store.put("rows/c/17/0", "short").unwrap();
    for target in targets {
        let error = copy(&source, &target, 1_200_000, (0, 1)).unwrap_err();
        assert!(matches!(error, Error::Parse { .. }) && error.to_string().contains("rows/c/17/0"));
    }
    assert!(!has_temporary_files(directory.path()));
}

#[test]
fn strings_and_numbers_of_another_type_go_through_the_temporary_file() {
    let store = Store::memory();
    let source = put_strings(&store, "rows", &[6, 6], &[1, 6], VLEN);
    let target = put_strings(&store, "columns", &[6, 6], &[6, 2], &sharding(&[6, 1], VLEN, "end"));
    let words: Vec<_> = (0..36).map(|length| "é".repeat(length)).collect();
    source.write_strings(&words).unwrap();
    copy(&source, &target, least(&source, &target), (0, 1)).unwrap();
    assert_eq!(target.read_strings().unwrap(), words);

    let numbers = put_integers(&store, "numbers", &[6, 6], &[1, 6], BYTES);
    let bytes = put_array(&store, "bytes", ("uint8", "0"), [&[6, 6], &[6, 1]], BYTES);
    assert!(matches!(copy(&numbers, &bytes, 6, (0, 1)), Err(Error::Overflow { .. })));
    numbers.write(&counting(&[6, 6])).unwrap();
    copy(&numbers, &bytes, 6, (0, 1)).unwrap();
    assert_eq!(bytes.read::<i32>().unwrap(), counting(&[6, 6]));
    assert!(matches!(copy(&numbers, &target, 1 << 20, (0, 1)), Err(Error::InvalidArgument { .. })));
}

#[test]
fn times_are_copied_only_to_the_same_unit() {
    let store = Store::memory();
    let times = |path: &str, dtype: &str| {
        let rest = r#""shape": [1], "chunks": [1], "order": "C", "fill_value": 0"#;
        store
            .put(
                &format!("{path}/.zarray"),
                format!(r#"{{"zarr_format": 2, "dtype": "{dtype}", {rest}}}"#),
            )
            .unwrap();
        Array::open_in(&store, path).unwrap()
    };
    let (source, same) = (times("a", "<M8[s]"), times("b", ">M8[s]"));
    source.write(&[7i64]).unwrap();
    copy(&source, &same, 99, (0, 1)).unwrap();
    assert_eq!(same.read::<i64>().unwrap(), array![7].into_dyn());
    assert!(
        copy(&source, &times("c", "<M8[ms]"), 99, (0, 1))
            .unwrap_err()
            .to_string()
            .contains("M8[ms]")
    );
}

#[test]
fn a_copy_into_itself_of_another_shape_or_that_is_cancelled_stores_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let store = folder(directory.path());
    let (source, target) = (
        put_integers(&store, "a", &[4], &[2], BYTES),
        put_integers(&store, "b", &[4], &[2], BYTES),
    );
    source.write(&counting(&[4])).unwrap();
    let itself = Array::open(directory.path().join("b/../a")).unwrap();
    assert!(matches!(copy(&source, &itself, 99, (0, 1)), Err(Error::InvalidArgument { .. })));
    assert!(matches!(copy(&source, &target, 99, (2, 2)), Err(Error::InvalidArgument { .. })));
    assert!(matches!(
        copy(&source.select_text("1:").unwrap(), &target, 99, (0, 1)),
        Err(Error::ShapeMismatch { .. })
    ));
    let outside = source.with_transform(source.transform().translate(&[1]).unwrap()).unwrap();
    assert!(matches!(copy(&outside, &target, 99, (0, 1)), Err(Error::OutOfBounds { .. })));
    assert_eq!(
        copy(&source.with_monitor(|_, _| ControlFlow::Break(())), &target, 99, (0, 1)),
        Err(Error::Cancelled)
    );
    assert_eq!(target.read::<i32>().unwrap(), ArrayD::from_elem(vec![4], FILL));
}

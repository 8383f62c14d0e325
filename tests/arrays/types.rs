//! Reading and writing as another type, and strings.

use std::fmt::Debug;

use half::{bf16, f16};
use num_complex::Complex;
use zarrplan::ndarray::{Array1, ArrayD, array};
use zarrplan::{Array, Element, Error, Store};

use crate::fixture::*;

fn holding<T: Element>(values: &[T]) -> Array {
    let (length, codecs) = ([values.len() as i64], BYTES.replace("little", "big"));
    let fill = if T::DATA_TYPE == "bool" { "false" } else { "0" };
    let array = put_array(&Store::memory(), "", (T::DATA_TYPE, fill), [&length, &[2]], &codecs);
    array.write(values).unwrap();
    array
}

/// Reads and writes one value across two types. `None` stands for `Overflow`.
fn converts<A: Element + Debug, B: Element + Debug + PartialEq + Default>(
    value: A,
    expected: Option<B>,
) {
    let (source, target) = (holding(&[value]), holding(&[B::default()]));
    let written = target.write(&[value]).and_then(|()| target.read::<B>());
    for outcome in [source.read::<B>(), written] {
        match outcome {
            Ok(cells) => assert_eq!(Some(cells[0]), expected, "{value:?}"),
            Err(error) => {
                assert!(expected.is_none() && matches!(error, Error::Overflow { .. }), "{error}")
            }
        }
    }
}

#[test]
fn an_integer_takes_only_what_it_holds_exactly() {
    converts(255i16, Some(255u8));
    converts(256i16, None::<u8>);
    converts(-1i8, None::<u64>);
    converts(u64::MAX, None::<i64>);
    converts(1.0f32, Some(true));
    converts(2u8, None::<bool>);
    converts(true, Some(1.0f64));
    converts(-0.0f64, Some(0u8));
    converts(2.5f32, None::<i32>);
    converts(f32::NAN, None::<i32>);
    converts(2f32.powi(31), None::<i32>);
    converts(-(2f64.powi(63)), Some(i64::MIN));
    converts(2f64.powi(63), None::<i64>);
}

#[test]
fn a_float_takes_the_nearest_value_unless_that_is_infinite() {
    converts((1i64 << 53) + 1, Some(2f64.powi(53)));
    converts(65519u16, Some(f16::MAX));
    converts(65520u16, None::<f16>);
    converts(1e39f64, None::<f32>);
    converts(f64::NEG_INFINITY, Some(f16::NEG_INFINITY));
    // Each lies just above a tie, which rounding to `f32` first would lose.
    converts(1.0 + 2f64.powi(-11) + 2f64.powi(-40), Some(f16::from_bits(0x3c01)));
    converts((1u64 << 40) + (1 << 32) + 1, Some(bf16::from_f32(2f32.powi(40) + 2f32.powi(33))));
    converts(Complex::new(0.1f64, -2.0), Some(Complex::new(0.1f32, -2.0)));
}

#[test]
fn only_the_selected_cells_must_fit_and_a_refused_write_stores_nothing() {
    let array = holding(&[1i16, 300, 3, 4]);
    assert_eq!(array.select_text("::2").unwrap().read::<u8>().unwrap(), array![1, 3].into_dyn());
    assert!(
        array.read::<u8>().unwrap_err().to_string().contains("the value 300 does not fit uint8")
    );
    assert!(matches!(array.write(&[0, 0, 0, 1 << 20]), Err(Error::Overflow { .. })));
    assert_eq!(array.read::<i16>().unwrap(), array![1, 300, 3, 4].into_dyn());
    let message = array.read::<Complex<f32>>().unwrap_err().to_string();
    assert!(message.contains("int16") && message.contains("complex64"), "{message}");
    let message = array.read_targets(Some("double"), &[], &mut []).unwrap_err().to_string();
    assert!(message.contains("double") && message.contains("such as \"float64\""), "{message}");
}

#[test]
fn any_selection_converts() {
    for mut rng in cases(30) {
        let shape = [rng.i64(1..9), rng.choice([3, 700]).unwrap()];
        let (array, mut model) = any_array(&mut rng, &Store::memory(), "", &shape);
        let view = any_view(&mut rng, &array);
        let values = ArrayD::from_shape_simple_fn(sizes(view.shape()), || rng.i16(..));
        view.write(&values).unwrap();
        scatter(&mut model, &view, &values.mapv(i32::from));
        let view = any_view(&mut rng, &array);
        assert_eq!(view.read::<f64>().unwrap(), gathered(&model, &view).mapv(f64::from));
    }
}

#[test]
fn any_stored_byte_but_zero_is_true() {
    let array = holding(&[true, true]);
    array.store().put("c/0", [0, 7]).unwrap();
    assert_eq!(array.read::<bool>().unwrap(), array![false, true].into_dyn());
}

pub fn put_strings(
    store: &Store,
    path: &str,
    shape: &[i64],
    chunks: &[i64],
    codecs: &str,
) -> Array {
    put_array(store, path, ("string", "\"none\""), [shape, chunks], codecs)
}

pub const VLEN: &str = r#"{"name": "vlen-utf8"}"#;

#[test]
fn any_selection_of_strings_reads_what_was_written() {
    for mut rng in cases(40) {
        let directory = tempfile::tempdir().unwrap();
        let shape: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.i64(1..12)).collect();
        let (store, (chunks, codecs)) =
            (any_store(&mut rng, directory.path()), any_format(&mut rng, shape.len(), VLEN));
        let array = put_strings(&store, "", &shape, &chunks, &codecs);
        let mut model = ArrayD::from_elem(sizes(&shape), "none");
        for _ in 0..3 {
            let view = any_view(&mut rng, &array);
            let word = || rng.choice(["", "none", "Zürich", "a\0b", "🙂"]).unwrap();
            let values = ArrayD::from_shape_simple_fn(sizes(view.shape()), word);
            view.write_strings(values.as_slice().unwrap()).unwrap();
            scatter(&mut model, &view, &values);
            let view = any_view(&mut rng, &array);
            (0..3).for_each(|_| {
                assert_eq!(
                    view.read_strings().unwrap(),
                    gathered(&model, &view).as_slice().unwrap()
                )
            });
        }
        array.write_strings(&vec!["none"; model.len()]).unwrap();
        assert_eq!(store.keys("").unwrap(), ["zarr.json"]);
    }
}

#[test]
fn strings_are_packed_as_numcodecs_packs_them_and_damage_is_refused() {
    let array = put_strings(&Store::memory(), "", &[2], &[2], VLEN);
    array.write_strings(&["é", ""]).unwrap();
    let good = b"\x02\0\0\0\x02\0\0\0\xc3\xa9\0\0\0\0";
    assert_eq!(array.store().get("c/0").unwrap().unwrap(), good);
    assert!(matches!(
        array.write_strings(&[&b"\xff"[..], b""]),
        Err(Error::InvalidArgument { .. })
    ));
    assert!(matches!(array.write_strings(&["one"]), Err(Error::ShapeMismatch { .. })));
    assert!(array.read::<u8>().unwrap_err().to_string().contains("read_strings"));
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    for bytes in [good[..13].to_vec(), changed(0, 3), changed(7, 0xff), changed(9, b'(')] {
        array.store().put("c/0", bytes).unwrap();
        assert!(matches!(array.read_strings(), Err(Error::Parse { .. })));
    }
}

#[test]
fn strings_of_fixed_length_are_padded_and_must_fit() {
    for (dtype, too_long, stored) in
        [(">U2", "abc", &b"\0\0\0\xe9\0\0\0\0"[..]), ("|S2", "éa", "é".as_bytes())]
    {
        let (store, rest) =
            (Store::memory(), r#""shape": [1], "chunks": [1], "order": "C", "fill_value": null"#);
        store
            .put(".zarray", format!(r#"{{"zarr_format": 2, "dtype": "{dtype}", {rest}}}"#))
            .unwrap();
        let array = Array::open_in(&store, "").unwrap();
        array.write_strings(&["é"]).unwrap();
        assert!(matches!(array.write_strings(&[too_long]), Err(Error::Overflow { .. })));
        assert_eq!(
            (array.read_strings().unwrap(), &store.get("0").unwrap().unwrap()[..]),
            (vec!["é".into()], stored)
        );
    }
    assert!(
        holding(&Array1::<i8>::zeros(1).to_vec())
            .read_strings()
            .unwrap_err()
            .to_string()
            .contains("int8")
    );
}

//! Selections, as selectors and as text.

use zarrplan::ndarray::{Array2, array, s};
use zarrplan::{Error, IndexElement, Mode, Selector, Transform};

use crate::cases::{Case, assert_refused, for_seeds};
use crate::judge::{build, view_of};
use crate::oracle::Fault::*;
use crate::oracle::random::Dice;
use crate::oracle::select::spell;

fn array_of(shape: &[i64]) -> Transform {
    Transform::from_shape(shape).unwrap()
}

#[test]
fn chains_of_selections_name_the_oracles_cells() {
    for_seeds(8000, |rng| {
        let case = Case::random(rng)?;
        assert_eq!(view_of(&case.transform), case.view);
        Some(())
    });
}

#[test]
fn text_means_what_its_selectors_do() {
    for_seeds(2000, |rng| {
        let (Case { transform, view, .. }, mode) = (Case::random(rng)?, rng.mode());
        let items = rng.selection(&view.domain, mode);
        let (text, mode) = (spell(&items)?, build::mode(mode));
        let expected = transform.select(&build::selectors(&items), mode);
        assert_eq!(transform.select_text(&text, mode), expected, "{text}");
        Some(())
    });
}

#[test]
fn shapes_are_numpys() {
    for (text, shape) in [
        ("", &[5, 6, 7][..]),
        ("-1, ::-4", &[2, 7]),
        (":, 0, [1, 2]", &[5, 2]),
        ("0, :, [1, 2]", &[2, 6]),
        (":, [1, 2], ..., [3, 4]", &[2, 5]),
        (":, [1, 2], None, 3", &[2, 5, 1]),
        ("None, [[0], [1]], [1, 2, 3]", &[1, 2, 3, 7]),
        ("[True, False, True, True, False], 99:", &[3, 0, 7]),
        ("[], [99]", &[0, 7]),
        ("..., [[], []]", &[5, 6, 2, 0]),
    ] {
        let view = array_of(&[5, 6, 7]).select_text(text, Mode::NUMPY).unwrap();
        assert_eq!(view.domain().shape(), shape, "{text}");
    }
}

#[test]
fn text_reads_the_same_however_it_is_spaced() {
    let select = |text| array_of(&[9, 9, 9]).select_text(text, Mode::NUMPY).unwrap();
    for text in [
        "1:,[2,3],::-1,",
        "\u{feff} 1 : : ,\t[ +2 , 3 , ] , : : -1\r\n",
        "1:None:None, [2, 3], None:None:-1",
        "-8:9223372036854775807, [-7, 3], :-9223372036854775808:-1",
    ] {
        assert_eq!(select(text), select("1:, [2, 3], ::-1"), "{text}");
    }
}

#[test]
fn malformed_text_is_refused() {
    let select = |text: &str| array_of(&[9, 9]).select_text(text, Mode::NUMPY);
    for text in [
        ",",
        "1,,2",
        "1 2",
        "1.5",
        "a",
        "-",
        "1:2:3:4",
        "..",
        "....",
        "True",
        "[",
        "[1",
        "[1]]",
        "[,]",
        "[1 2]",
        "[1, True]",
        "[True, 1]",
        "[[1], 2]",
        "[1, [2]]",
        "[[1], [2, 3]]",
        "[[], [1]]",
        "[None]",
        "[1:2, 3]",
        "[3, 1:2]",
        "[1:5:2]",
        "[[1:2]]",
        "[1:2",
        "é",
        "1\0",
    ] {
        assert_refused(select(text), Parse, "expected");
    }
    assert_refused(select("0, 1;"), Parse, "at byte 4");
    assert_refused(select("9223372036854775808"), Overflow, "9223372036854775808");
    assert_refused(select("[-9223372036854775809]"), Overflow, "-9223372036854775809");
    assert_refused(select(&"?".repeat((16 << 20) + 1)), Limit, "16777216");
    assert_refused(select(&"[".repeat(129)), Limit, "128");
    assert_refused(select(&"None,".repeat(63)), Limit, "64");
    assert_eq!(select(&"None,".repeat(62)).unwrap().request_rank(), 64);
}

#[test]
fn every_integer_type_and_layout_indexes_alike() {
    fn check<T: IndexElement + From<bool> + std::ops::Add<Output = T>>() {
        let number = |n: usize| (0..n).fold(T::from(false), |sum, _| sum + T::from(true));
        let values = Array2::from_shape_fn((30, 40), |(i, j)| (7 * i + j) % 101);
        let (narrow, wide) = (values.mapv(number), values.mapv(|n| n as i64));
        for part in [s![.., ..], s![..;-1, 1..;3], s![4..5, ..;-1]] {
            let (narrow, wide) = (narrow.slice(part), wide.slice(part));
            for (narrow, wide) in [(narrow, wide), (narrow.t(), wide.t())] {
                let view = array_of(&[101]).select(&[Selector::array(narrow)], Mode::NUMPY);
                assert_eq!(
                    view_of(&view.unwrap()).cells.concat(),
                    Vec::from_iter(wide.iter().copied())
                );
            }
        }
    }
    let signed = [check::<i8>, check::<i16>, check::<i32>, check::<i64>];
    let unsigned = [check::<u8>, check::<u16>, check::<u32>, check::<u64>];
    signed.iter().chain(&unsigned).for_each(|check| check());
}

#[test]
fn a_mask_of_any_layout_is_read_in_c_order() {
    let mask = Array2::from_shape_fn((70, 9), |(i, j)| (i * j) % 3 == 1);
    for mask in [mask.t(), mask.slice(s![..;-1, ..;2])] {
        let shape = [mask.nrows() as i64, mask.ncols() as i64];
        let view = array_of(&shape).select(&[Selector::array(mask)], Mode::NUMPY).unwrap();
        let set = mask.indexed_iter().filter(|(_, set)| **set);
        let expected: Vec<_> = set.map(|((i, j), _)| vec![i as i64, j as i64]).collect();
        assert_eq!(view_of(&view).cells, expected);
    }
}

#[test]
fn an_unsigned_index_is_checked_before_it_is_narrowed() {
    let error = array_of(&[9]).select(&[Selector::array(&[1, u64::MAX])], Mode::NUMPY).unwrap_err();
    assert!(matches!(error, Error::OutOfBounds { value, .. } if value == u64::MAX.into()));
}

#[test]
fn a_lone_point_is_checked_as_indices_are() {
    let (none, point) = ([0i64; 0], array![1, 9]);
    let key = [Selector::array(&none), Selector::points(&point)];
    assert_refused(array_of(&[4, 4, 4]).select(&key, Mode::NUMPY), OutOfBounds, "axis 2: index 9");
}

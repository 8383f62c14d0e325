//! Any text as a selection, after a byte that chooses the mode and the array. One that is accepted
//! must lie in the array and be partitioned.

#![no_main]

use zarrplan::{Mode, Plan, Transform};
use zarrplan_fuzz::judge::{build, fault};
use zarrplan_fuzz::oracle::grid::Axis;
use zarrplan_fuzz::oracle::view::Region;
use zarrplan_fuzz::{check_transform, has_long_ranges};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&options, text)) = input.split_first() else { return };
    let Ok(text) = str::from_utf8(text) else { return };
    let mode = [Mode::NUMPY, Mode::OUTER, Mode::VECTORIZED][usize::from(options & 3) % 3];
    let mode = if options & 4 == 0 { mode } else { mode.literal() };
    let last = match options >> 3 & 3 {
        0 => Axis::fixed(2, 4),
        1 => Axis { origin: -2, ..Axis::fixed(4, 5) },
        2 => Axis::fixed(1 << 33, i64::MAX),
        _ => Axis { origin: i64::MIN, ..Axis::fixed(7, i64::MAX) },
    };
    let axes = vec![Axis::fixed(3, 4), Axis::fixed(2, 3), last];
    let array = Transform::identity(build::domain(&Region::of_grid(&axes)));

    let outcome = array.select_text(text, mode);
    let spaced = array.select_text(&format!("{}\r\n", text.replace(',', " ,\t")), mode);
    assert_eq!(outcome.as_ref().map_err(fault), spaced.as_ref().map_err(fault));
    if let Ok(view) = outcome {
        let (bounds, whole) = (view.bounding_box().unwrap(), array.domain());
        if !view.domain().is_empty() {
            assert!(array.compose(&Transform::identity(bounds)).is_ok(), "not within {whole}");
        }
        if !has_long_ranges(&view) {
            Plan::new(&view, &build::grid(&axes)).unwrap().partition().unwrap();
        }
        check_transform(&view, &[axes]);
    }
});

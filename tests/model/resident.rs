//! Gathers and scatters of chunks that are all in memory.

use std::collections::BTreeSet;

use fastrand::Rng;
use zarrplan::ndarray::{Array2, ArrayD};
use zarrplan::transfer::Target;
use zarrplan::{Layout, Mode, Selector, Transform};

use crate::cases::{Case, assert_refused, for_seeds};
use crate::judge::request::Request;
use crate::judge::view_of;
use crate::oracle::Fault::*;
use crate::oracle::grid::Axis;
use crate::oracle::random::Dice;
use crate::oracle::ravel;
use crate::oracle::store::Format;

/// Reads the selections and then writes them, with some chunks of the fill value left out.
fn check(format: &Format, transforms: Vec<Transform>, rng: &mut Rng) -> Option<()> {
    let (layout, shape) = (Layout::from_json(format.json()).unwrap(), format.shape());
    let (options, mut request) = (layout.options().unwrap(), Request::default());
    for transform in transforms {
        let view = view_of(&transform);
        // A transform that was built from maps may leave the array.
        view.rows(&format.axes)?;
        request.add(transform, &view, format.fill.len(), rng);
    }
    let (mut values, has_gaps) = (format.values(rng), rng.one_in(3));
    let (cells, decoded): (Vec<_>, Vec<_>) = format.decoded_chunks(&values).into_iter().unzip();
    let is_fill =
        |chunk: usize, values: &[Vec<u8>]| cells[chunk].iter().all(|&c| values[c] == format.fill);
    let stored = |(chunk, bytes)| (!(has_gaps && is_fill(chunk, &values))).then_some(bytes);
    let mut chunks: Vec<Option<Vec<u8>>> = decoded.into_iter().enumerate().map(stored).collect();

    let (targets, mut buffer) = (request.targets(), vec![0xa5; request.size]);
    layout.gather(&options, &targets, chunks.iter().map(Option::as_deref), &mut buffer).unwrap();
    assert!(buffer == request.read(&shape, &values, 0xa5), "the gathered cells");

    rng.fill(&mut buffer);
    if rng.one_in(2) {
        let size = format.fill.len();
        request.cells().for_each(|&(_, at)| buffer[at..][..size].copy_from_slice(&format.fill));
    }
    let named: BTreeSet<usize> = request.cells().map(|(cell, _)| ravel(&shape, cell)).collect();
    let mut touched = (0..chunks.len()).filter(|&c| cells[c].iter().any(|c| named.contains(c)));
    let before = chunks.clone();
    let outcome =
        layout.scatter(&options, &targets, chunks.iter_mut().map(Option::as_deref_mut), &buffer);
    if touched.clone().any(|chunk| before[chunk].is_none()) {
        assert_refused(outcome, InvalidArgument, "not stored");
        assert!(chunks == before, "a refused scatter changes nothing");
        return Some(());
    }
    request.write(&shape, &mut values, &buffer);
    let emptied: Vec<_> = touched.by_ref().filter(|&chunk| is_fill(chunk, &values)).collect();
    assert_eq!(outcome, Ok(emptied));
    let after = before.iter().zip(format.decoded_chunks(&values));
    assert!(after.map(|(old, (_, new))| old.as_ref().map(|_| new)).eq(chunks), "the chunks");
    Some(())
}

#[test]
fn any_selections_of_any_array() {
    for_seeds(600, |rng| {
        let (format, count) = (Format::random(rng), rng.pick(&[1, 1, 2, 4]));
        let cases =
            (0..count).map(|_| Some(Case::over(rng, format.axes.clone(), false)?.transform));
        check(&format, cases.collect::<Option<_>>()?, rng)
    });
}

#[test]
fn many_points_and_masks_of_any_density() {
    for_seeds(150, |rng| {
        let shape = rng.pick(&[&[3000][..], &[20, 150], &[6, 7, 70], &[9, 130, 3], &[2, 9, 270]]);
        let edge = |&extent: &i64| Axis::fixed(rng.pick(&[1, 5, 8, 32, extent]), extent);
        let axes = shape.iter().map(edge).collect();
        // Points in the other byte order go a chunk at a time.
        let format =
            if rng.one_in(2) { Format::native(axes, rng) } else { Format::plain(axes, rng) };
        let whole = Transform::from_shape(shape).unwrap();
        let count = rng.pick(&[1, 1, 2]);
        let transforms = rng.several(count, |rng| {
            let mut key =
                rng.several(shape.len(), |rng| rng.pick(&[":", ":", ":", "::-1", "1:", "::2"]));
            if shape.len() > 1 && rng.one_in(5) {
                key[0] = "1";
            }
            let view = whole.select_text(&key.join(", "), Mode::NUMPY).unwrap();
            let extents = Vec::from_iter(view.domain().shape().iter().map(|&n| n as usize));
            if rng.one_in(3) {
                let dims = rng.pick(&[[1, 1100], [30, 9]]);
                let list = |&extent| Array2::from_shape_simple_fn(dims, || rng.usize(..extent));
                let lists: Vec<_> = extents.iter().map(list).collect();
                return view
                    .select(&Vec::from_iter(lists.iter().map(Selector::array)), Mode::NUMPY)
                    .unwrap();
            }
            // The true cells may all lie in the first few chunks.
            let (density, rows) = (rng.pick(&[0.02, 0.1, 0.5, 1.0]), rng.usize(1..=2 * extents[0]));
            let mask = ArrayD::from_shape_fn(extents, |at| at[0] < rows && rng.f64() < density);
            view.select(&[Selector::array(&mask)], Mode::NUMPY).unwrap()
        });
        check(&format, transforms, rng)
    });
}

fn bytes(shape: [i64; 2], chunks: [i64; 2]) -> Layout {
    Layout::from_json(format!(
        r#"{{"zarr_format": 2, "shape": {shape:?}, "chunks": {chunks:?}, "order": "C", "dtype": "|u1"}}"#
    ))
    .unwrap()
}

#[test]
fn long_lists_of_short_integers_are_checked_and_read() {
    let (layout, mut rng) = (bytes([300, 251], [100, 251]), Rng::with_seed(1));
    let cells = Vec::from_iter((0..300 * 251).map(|_| rng.u8(..)));
    let [ys, mut xs] = [300, 251].map(|end| Vec::from_iter((0..140_000).map(|_| rng.u16(..end))));
    let select = |xs: &[u16]| {
        layout.transform().select(&[Selector::array(&ys), Selector::array(xs)], Mode::NUMPY)
    };
    let (points, mut found) = (select(&xs).unwrap(), vec![0; ys.len()]);
    let chunks = cells.chunks(100 * 251).map(Some);
    layout.gather(&layout.options().unwrap(), &[Target::new(&points)], chunks, &mut found).unwrap();
    assert!(
        ys.iter().zip(&xs).map(|(&y, &x)| cells[usize::from(y) * 251 + usize::from(x)]).eq(found)
    );
    xs[139_999] = 251;
    assert_refused(select(&xs), OutOfBounds, "251");
}

#[test]
fn a_fault_anywhere_leaves_every_buffer_as_it_was() {
    let (layout, list) = (bytes([2, 40], [1, 40]), Vec::from_iter((0..40).map(|i| i * 7 % 40)));
    let options = layout.options().unwrap();
    let row = |shape: &[i64], row| {
        let key = [Selector::index(row), Selector::array(&list)];
        Transform::from_shape(shape).unwrap().select(&key, Mode::NUMPY).unwrap()
    };
    let (first, second, outside) = (row(&[2, 40], 0), row(&[2, 40], 1), row(&[3, 40], 2));
    let refuse = |last: Target, sizes: &[usize], kind, words| {
        let (targets, mut request) = ([Target::new(&first), last], [1; 80]);
        let mut chunks = Vec::from_iter(sizes.iter().map(|&size| vec![2; size]));
        let given = chunks.iter().map(|chunk| Some(&chunk[..]));
        assert_refused(layout.gather(&options, &targets, given, &mut request), kind, words);
        let given = chunks.iter_mut().map(|chunk| Some(&mut chunk[..]));
        assert_refused(layout.scatter(&options, &targets, given, &request), kind, words);
        assert!(request == [1; 80] && chunks.concat().iter().all(|&byte| byte == 2));
    };
    let valid = Target::new(&second).at(40);
    refuse(valid, &[40], InvalidArgument, "1 chunks are given, but there are 2");
    refuse(valid, &[40, 39], InvalidArgument, "chunk 1 has 39 bytes, not 40");
    refuse(valid, &[40, 41], InvalidArgument, "chunk 1 has 41 bytes, not 40");
    refuse(valid.at(41), &[40, 40], InvalidArgument, "needs 81");
    refuse(valid.strides(&[-1]).at(38), &[40, 40], InvalidArgument, "at least 39");
    refuse(Target::new(&outside), &[40, 40], OutOfBounds, "axis 0");

    // A chunk that is not touched may have any size, and one value can be written to many cells.
    let (mut chunk, scalar) = ([0; 40], [Target::new(&first).strides(&[0])]);
    let emptied = layout.scatter(&options, &scalar, [Some(&mut chunk[..]), Some(&mut [])], b"x");
    assert_eq!((emptied, chunk), (Ok(vec![]), [b'x'; 40]));
    let gathered = layout.gather(&options, &scalar, [None, None], &mut [0]);
    assert_refused(gathered, InvalidArgument, "overlap");
}

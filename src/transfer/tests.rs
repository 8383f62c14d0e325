//! Each shortcut against the general path, which resolves every target into tables and arranges every
//! nest. The shortcuts are boxes and their interiors, patches, steps without jobs, planes that need no
//! arranging, and points that are copied in the request's order.

use fastrand::Rng;

use super::{Read, Step, Target, Write};
use crate::kernel::SHORTCUTS;
use crate::{Copier, CopyLayout, Layout, Mode, Partition, Selector, Transform};

const SHAPE: [i64; 3] = [7, 9, 12];

fn random_view(rng: &mut Rng, layout: &Layout) -> Transform {
    let count = rng.choice([2, 9, 400]).unwrap();
    let lists = SHAPE.map(|extent| Vec::from_iter((0..count).map(|_| rng.i64(0..extent))));
    let are_points = rng.u8(..3) == 0;
    let key = lists.iter().zip(SHAPE).map(|(list, extent)| match rng.u8(..4) {
        0 => Selector::index(rng.i64(0..extent)),
        _ if are_points => Selector::array(list),
        _ => {
            Selector::slice(rng.i64(0..extent), None, rng.choice([1, 1, 1, 2, 5, -1, -3]).unwrap())
        }
    });
    layout.transform().select(&Vec::from_iter(key), Mode::NUMPY).unwrap()
}

/// Everything that a read, a write, a copier and the calls for chunks in memory give.
fn outcomes(layout: &Layout, view: &Transform, target_count: usize, stored: &[u8]) -> Vec<String> {
    let size = 2 * view.domain().shape().iter().product::<i64>() as usize;
    let targets = Vec::from_iter((0..target_count).map(|i| Target::new(view).at(i * size)));
    let options = layout.options().unwrap();
    let (read, mut seen) = (Read::new(layout, &targets).unwrap(), Vec::new());
    let mut request = vec![0; read.request_size()];
    for step in read.start(&mut request).unwrap() {
        let Step::Fetch(fetch) = step.unwrap() else { unreachable!("there are no codecs") };
        let range = fetch.range_in(stored.len() as u64).unwrap();
        seen.push(format!("{} {range:?}", fetch.key()));
        let bytes = &stored[range.start as usize..range.end as usize];
        let next = if fetch.key().ends_with('1') { fetch.absent() } else { fetch.finish(bytes) };
        assert_eq!(next.unwrap().count(), 0);
    }
    for part in Write::new(layout, &targets).unwrap().start(&request).unwrap().map(Result::unwrap) {
        seen.push(format!("{:?}", part.new_chunk(part.needs_old().then(|| stored.to_vec()))));
    }
    let partition = Partition::new(view, layout.grid()).unwrap();
    let order = CopyLayout::default().chunk_order(layout.chunk_order().unwrap());
    let (copier, mut copied) = (Copier::new(&partition, 2, order).unwrap(), request.clone());
    for row in 0..partition.row_count().unwrap() {
        let mut chunk = stored.to_vec();
        copier.scatter(row, &mut chunk, &request).unwrap();
        copier.gather(row, stored, &mut copied).unwrap();
        seen.push(format!("{chunk:?}"));
    }
    let mut chunks = vec![stored.to_vec(); layout.grid().chunk_count().unwrap() as usize];
    let mut gathered = request.clone();
    layout.gather(&options, &targets, chunks.iter().map(|c| Some(&c[..])), &mut gathered).unwrap();
    layout
        .scatter(&options, &targets, chunks.iter_mut().map(|c| Some(&mut c[..])), &request)
        .unwrap();
    seen.push(format!("{request:?} {copied:?} {gathered:?} {chunks:?}"));
    seen
}

#[test]
fn every_shortcut_agrees_with_the_general_path() {
    let mut rng = Rng::with_seed(11);
    for _ in 0..300 {
        let chunks = SHAPE.map(|extent| rng.i64(2..=extent));
        let (order, dtype) = (rng.choice(["C", "F"]).unwrap(), rng.choice(["<u2", ">u2"]).unwrap());
        let layout = Layout::from_json(format!(
            r#"{{"zarr_format": 2, "shape": {SHAPE:?}, "chunks": {chunks:?}, "order": "{order}",
                "dtype": "{dtype}", "fill_value": 258}}"#
        ))
        .unwrap();
        let stored = Vec::from_iter((0..2 * chunks.iter().product::<i64>()).map(|_| rng.u8(..)));
        let (view, target_count) = (random_view(&mut rng, &layout), rng.usize(1..=2));
        let [general, fast] = [false, true].map(|is_on| {
            SHORTCUTS.set(is_on);
            outcomes(&layout, &view, target_count, &stored)
        });
        assert!(general == fast, "{view} in chunks of {chunks:?}");
    }
}

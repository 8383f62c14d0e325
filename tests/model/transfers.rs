//! Whole reads and writes of random stores: their results, and what they fetch and decode.

use std::collections::BTreeSet;

use fastrand::Rng;
use zarrplan::transfer::{Options, Read, Step, Target, Write};
use zarrplan::{Layout, Mode, Selector, Transform};

use crate::cases::{Case, for_seeds, scaled};
use crate::judge::host::Host;
use crate::judge::request::Request;
use crate::judge::{build, fault, view_of};
use crate::oracle::grid::{self, Axis, Coverage};
use crate::oracle::random::Dice;
use crate::oracle::store::{Files, Format, Values, key};
use crate::oracle::{Dense, Fault, positions, ravel};

struct Setting {
    format: Format,
    layout: Layout,
    values: Values,
    files: Files,
    request: Request,
}

impl Setting {
    fn random(rng: &mut Rng) -> Option<Self> {
        let (format, mut request) = (Format::random(rng), Request::default());
        let layout = Layout::from_json(format.json()).unwrap();
        for _ in 0..rng.pick(&[1, 1, 2, 4]) {
            let transform = match rng.below(3) {
                0 => random_box(rng, &layout),
                _ => Case::over(rng, format.axes.clone(), false)?.transform,
            };
            let view = view_of(&transform);
            // A transform that was built from maps may leave the array.
            view.rows(&format.axes)?;
            request.add(transform, &view, format.fill.len(), rng);
        }
        let values = format.values(rng);
        Some(Self { files: format.save(&values, rng), format, layout, values, request })
    }

    fn options(&self, rng: &mut Rng) -> Options<'_> {
        let mut options = self.layout.options().unwrap();
        options.max_gap = rng.pick(&[0, 0, 5, 30, i64::MAX]);
        options.max_fetch = rng.pick(&[0, 20, 100, i64::MAX, i64::MAX]);
        options.append = rng.one_in(3);
        options
    }

    fn chunks(&self, level: usize, cells: impl Iterator<Item = Vec<i64>>) -> BTreeSet<Vec<i64>> {
        grid::rows(&self.format.axes_at(level), cells.enumerate()).unwrap().into_keys().collect()
    }

    fn touched(&self, level: usize) -> BTreeSet<Vec<i64>> {
        self.chunks(level, self.request.cells().map(|(cell, _)| cell.clone()))
    }

    fn stored(&self, level: usize) -> BTreeSet<Vec<i64>> {
        let shape = self.format.shape();
        self.chunks(
            level,
            positions(&shape).filter(|x| self.values[ravel(&shape, x)] != self.format.fill),
        )
    }

    /// The touched chunks that no one target covers.
    fn partly_written(&self, level: usize) -> BTreeSet<Vec<i64>> {
        let mut chunks = self.touched(level);
        for placed in &self.request.placed {
            let cells = placed.cells.iter().map(|(cell, _)| cell.clone()).enumerate();
            let rows = grid::rows(&self.format.axes_at(level), cells).unwrap();
            chunks.retain(|chunk| {
                rows.get(chunk).is_none_or(|row| row.coverage() == Coverage::Partial)
            });
        }
        chunks
    }

    fn check_decodes(&self, host: &Host, needed: impl Fn(usize) -> BTreeSet<Vec<i64>>) {
        for (number, level) in self.format.levels.iter().enumerate() {
            let count = needed(number).intersection(&self.stored(number)).count();
            let found = host.decodes.iter().filter(|&&level| level == number).count();
            assert_eq!(found, if level.is_packed { count } else { 0 }, "decodes at level {number}");
        }
    }

    fn keys(&self) -> Vec<String> {
        self.touched(0).iter().map(|chunk| key(chunk)).collect()
    }
}

fn random_box(rng: &mut Rng, layout: &Layout) -> Transform {
    let (mut start, mut count) = (Vec::new(), Vec::new());
    for extent in layout.grid().shape() {
        let first = if rng.one_in(2) { 0 } else { rng.within(0..=extent - 1) };
        start.push(first);
        count.push(if rng.one_in(2) { extent - first } else { rng.within(1..=extent - first) });
    }
    layout.transform().slice(&start, &count, None).unwrap()
}

#[test]
fn a_read_gives_each_cell_and_visits_each_chunk_once() {
    for_seeds(1500, |rng| {
        let setting = Setting::random(rng)?;
        let Setting { format, layout, request, .. } = &setting;
        let options = setting.options(rng);
        let read = Read::with_options(layout, &options, &request.targets()).unwrap();
        let end = request.cells().map(|(_, offset)| offset + format.fill.len()).max();
        assert_eq!(read.request_size(), end.unwrap_or(0));

        let (mut host, mut buffer) = (Host::new(setting.files.clone()), vec![0xa5; request.size]);
        let first_keys = read.start(&mut buffer).unwrap().map(|step| match step.unwrap() {
            Step::Fetch(fetch) => fetch.key(),
            Step::Decode(_) => panic!("a read starts with fetches"),
        });
        assert_eq!(first_keys.collect::<Vec<_>>(), setting.keys());
        host.read(&read, &mut buffer, rng).unwrap();
        assert_eq!(buffer, request.read(&format.shape(), &setting.values, 0xa5));
        setting.check_decodes(&host, |level| setting.touched(level));
        Some(())
    });
}

/// With one target, the fetches of an uncompressed chunk are the wanted bytes of its slabs, merged.
#[test]
fn an_uncompressed_chunk_is_fetched_in_few_and_tight_windows() {
    for_seeds(1500, |rng| {
        let shape = [rng.within(2..=12), rng.within(1..=6)];
        let layout = format!(
            r#"{{"zarr_format": 2, "shape": {shape:?}, "chunks": {shape:?}, "order": "C"}}"#
        );
        let layout = Layout::from_json(layout).unwrap();
        let case = Case::over(rng, shape.map(|extent| Axis::fixed(extent, extent)).into(), false)?;
        case.view.rows(&case.axes)?;
        let (mut request, mut options) = (Request::default(), Options::new(1));
        request.add(case.transform, &case.view, 1, rng);
        (options.max_gap, options.max_fetch) = (rng.within(0..=9), rng.pick(&[1, 7, 16, 99, 99]));

        let wanted: BTreeSet<i64> =
            request.cells().map(|(cell, _)| ravel(&shape, cell) as i64).collect();
        let mut windows: Vec<(i64, i64)> = Vec::new();
        for &byte in &wanted {
            match windows.last_mut() {
                Some((_, end))
                    if byte - *end <= options.max_gap
                        || (*end - 1) / shape[1] == byte / shape[1] =>
                {
                    *end = byte + 1
                }
                _ => windows.push((byte, byte + 1)),
            }
        }
        let read = Read::with_options(&layout, &options, &request.targets()).unwrap();
        let mut host = Host::new([("0.0".into(), vec![0; (shape[0] * shape[1]) as usize])].into());
        host.read(&read, &mut vec![0; request.size], rng).unwrap();
        let mut found: Vec<i64> = host.fetches.iter().map(|&(_, size)| size as i64).collect();
        let mut sizes: Vec<i64> = windows.iter().map(|(start, end)| end - start).collect();
        assert!(found.iter().all(|&size| size <= options.max_fetch.max(shape[1])), "{found:?}");
        assert!(found.iter().sum::<i64>() <= sizes.iter().sum(), "{found:?}, not {sizes:?}");
        if sizes.iter().all(|&size| size <= options.max_fetch) {
            found.sort_unstable();
            sizes.sort_unstable();
            assert_eq!(found, sizes);
        }
        Some(())
    });
}

#[test]
fn small_reads_of_a_plain_array_fetch_each_chunks_wanted_bytes_once() {
    for_seeds(1200, |rng| {
        let (rank, mut request) = (rng.pick(&[1, 1, 2, 3, 3, 4, 5]), Request::default());
        let longest = [0, 300, 24, 10, 6, 4][rank];
        let axis = |rng: &mut Rng| Axis::fixed(rng.within(1..=longest), rng.within(1..=longest));
        let axes = rng.several(rank, axis);
        let format = Format::plain(axes, rng);
        let layout = Layout::from_json(format.json()).unwrap();
        for _ in 0..rng.pick(&[1, 1, 2, 5, 40]) {
            let text = small_selection(rng, &format.shape());
            let transform = layout.transform().select_text(&text, Mode::NUMPY).unwrap();
            let view = view_of(&transform);
            request.add(transform, &view, format.fill.len(), rng);
        }
        let values = format.values(rng);
        let setting = Setting { files: format.save(&values, rng), format, layout, values, request };
        let Setting { format, layout, request, .. } = &setting;

        let read = Read::new(layout, &request.targets()).unwrap();
        let (mut buffer, size) = (vec![0xa5; request.size], format.fill.len() as u64);
        let cells = Vec::from_iter(request.cells().map(|(cell, _)| cell.clone()));
        let rows = grid::rows(&format.axes, cells.iter().cloned().enumerate())?;
        let chunk_size = rows.values().next()?.each(|chunk| chunk.codec).iter().product::<i64>();
        let hull = |(chunk, row): (&Vec<i64>, &grid::Row)| {
            let places =
                row.cells.iter().map(|at| layout.locate(&cells[at.0]).unwrap().place() as u64);
            (key(chunk), places.clone().min().unwrap() * size..(places.max().unwrap() + 1) * size)
        };
        let found = read.start(&mut buffer).unwrap().map(|step| match step.unwrap() {
            Step::Fetch(fetch) => (fetch.key(), fetch.range_in(chunk_size as u64 * size).unwrap()),
            Step::Decode(_) => panic!("there are no codecs"),
        });
        assert_eq!(Vec::from_iter(found), Vec::from_iter(rows.iter().map(hull)));
        Host::new(setting.files.clone()).read(&read, &mut buffer, rng).unwrap();
        assert_eq!(buffer, request.read(&format.shape(), &setting.values, 0xa5));
        Some(())
    });
}

/// A box, or else points or ranges with some other cells.
fn small_selection(rng: &mut Rng, shape: &[i64]) -> String {
    let (kind, count, listed) = (rng.below(4), rng.pick(&[2, 3, 9, 40]), rng.below(shape.len()));
    let range = |rng: &mut Rng, extent: i64| {
        let start = rng.within(0..=extent - 1);
        format!("{start}:{}", start + rng.within(1..=6))
    };
    let list = |entries: Vec<String>| format!("[{}]", entries.join(", "));
    let selector = |(axis, &extent): (usize, &i64)| match (kind, rng.below(5)) {
        (0, choice) if axis == listed || choice > 1 => {
            list(rng.several(count, |rng| rng.within(0..=extent - 1).to_string()))
        }
        (1, _) if axis == listed => list(rng.several(count, |rng| range(rng, extent))),
        (0 | 1, 1..) | (_, 4) => rng.within(0..=extent - 1).to_string(),
        (_, 1) => format!("{}::{}", rng.within(0..=extent - 1), rng.pick(&[1, 2, 7, -1, -3])),
        _ => range(rng, extent),
    };
    Vec::from_iter(shape.iter().enumerate().map(selector)).join(", ")
}

/// Masks this large stay bitmaps, in which lines of several words start at any bit.
#[test]
fn a_mask_is_fetched_from_its_first_cell_to_its_last() {
    for_seeds(60, |rng| {
        let (shape, order) = ([rng.within(8..=12), rng.within(100..=200)], rng.pick(&["C", "F"]));
        let chunks = [rng.within(4..=12), rng.pick(&[shape[1], 70, 33])];
        let fields = format!(r#""shape": {shape:?}, "chunks": {chunks:?}, "order": "{order}""#);
        let layout = Layout::from_json(format!(r#"{{"zarr_format": 2, {fields}}}"#)).unwrap();
        let (rarity, flips) = (rng.pick(&[2, 9, 30]), rng.pick(&["", "", "::-1", ":, ::-1"]));
        let mask = Dense::generate(&shape, || rng.one_in(rarity));
        let view = layout.transform().select_text(flips, Mode::NUMPY).unwrap();
        let view = view.select(&[Selector::array(build::array(&mask))], Mode::NUMPY).unwrap();
        let axes = [0, 1].map(|axis| Axis::fixed(chunks[axis], shape[axis]));
        let strides = if order == "C" { [chunks[1], 1] } else { [1, chunks[0]] };
        let hull = |row: &grid::Row| {
            let places = row.cells.iter().map(|(_, at)| at[0] * strides[0] + at[1] * strides[1]);
            places.clone().min().unwrap() as u64..places.max().unwrap() as u64 + 1
        };
        let read = Read::with_options(&layout, &Options::new(1), &[Target::new(&view)]).unwrap();
        let mut buffer = vec![0; read.request_size()];
        let found = read.start(&mut buffer).unwrap().map(|step| match step.unwrap() {
            Step::Fetch(fetch) => fetch.range_in((chunks[0] * chunks[1]) as u64).unwrap(),
            Step::Decode(_) => panic!("there are no codecs"),
        });
        let rows = view_of(&view).rows(&axes).unwrap();
        assert_eq!(found.collect::<Vec<_>>(), rows.values().map(hull).collect::<Vec<_>>());
        Some(())
    });
}

#[test]
fn a_write_changes_its_cells_and_reads_only_what_it_must() {
    for_seeds(1000, |rng| {
        let setting = Setting::random(rng)?;
        let Setting { format, layout, request, .. } = &setting;
        let mut buffer = rng.several(request.size, |rng| rng.u8(..));
        if rng.one_in(4) {
            buffer =
                request.read(&format.shape(), &vec![format.fill.clone(); setting.values.len()], 0);
        }
        let write = Write::with_options(layout, &setting.options(rng), &request.targets()).unwrap();
        let (mut host, mut values) = (Host::new(setting.files.clone()), setting.values.clone());
        host.write(&write, &buffer).unwrap();
        request.write(&format.shape(), &mut values, &buffer);
        assert_eq!(format.load(&host.files), values);
        assert!(host.files.keys().eq(format.save(&values, rng).keys()), "what is all fill value");
        assert_eq!(host.puts, setting.keys());
        let fetched = host.fetches.iter().map(|(key, _)| key.clone());
        assert!(fetched.eq(setting.partly_written(0).iter().map(|chunk| key(chunk))));
        setting.check_decodes(&host, |level| setting.partly_written(level));
        Some(())
    });
}

#[test]
fn damage_is_refused_with_its_key_or_stays_in_the_targets() {
    let mut refusals = 0;
    for_seeds(800, |rng| {
        let setting = Setting::random(rng)?;
        let (options, targets) = (setting.options(rng), setting.request.targets());
        let mut host = Host::new(setting.files.clone());
        let key = rng.choice(setting.keys())?;
        let object = host.files.get_mut(&key)?;
        let at = rng.below(object.len());
        match rng.below(3) {
            0 => object.truncate(at),
            1 => object.insert(at, 0),
            _ => object[at..].iter_mut().take(8).for_each(|byte| *byte = rng.pick(&[0, 1, 255])),
        }
        let mut buffer = vec![0xa5; setting.request.size];
        let read = host.read(
            &Read::with_options(&setting.layout, &options, &targets).unwrap(),
            &mut buffer,
            rng,
        );
        let write =
            host.write(&Write::with_options(&setting.layout, &options, &targets).unwrap(), &buffer);
        for error in [read, write].into_iter().filter_map(Result::err) {
            assert!(
                fault(&error) == Fault::Parse && error.to_string().starts_with(&format!("{key}: ")),
                "{error}"
            );
            refusals += 1;
        }
        for (_, offset) in setting.request.cells() {
            buffer[*offset..][..options.item_size].fill(0xa5);
        }
        assert!(buffer.iter().all(|&byte| byte == 0xa5));
        Some(())
    });
    assert!(refusals > scaled(100), "{refusals}");
}

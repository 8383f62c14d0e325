//! Transfers by example: what they cost, what they refuse, and how their steps travel.

use fastrand::Rng;
use zarrplan::transfer::{Fetch, FetchRange, Options, Read, Segment, Step, Steps, Target, Write};
use zarrplan::{ByteRange, Layout, Mode, Transform};

use crate::cases::{assert_refused, for_seeds, scaled};
use crate::judge::host::Host;
use crate::oracle::Fault::*;
use crate::oracle::random::Dice;

/// An array of bytes whose fill value is `-`.
fn array(shape: &[i64], chunks: &[i64], codecs: &str) -> Layout {
    Layout::from_json(format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": {shape:?}, "chunk_key_encoding": "v2",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": {chunks:?}}}}},
        "data_type": "uint8", "fill_value": 45, "codecs": [{codecs}]}}"#
    ))
    .unwrap()
}

/// One shard of four inner chunks of two bytes, with an index of 64 bytes.
fn shard(location: &str, codecs: &str) -> Layout {
    let options = format!(
        r#""codecs": [{codecs}], "index_codecs": ["bytes"], "index_location": "{location}""#
    );
    array(
        &[8],
        &[8],
        &format!(
            r#"{{"name": "sharding_indexed", "configuration": {{"chunk_shape": [2], {options}}}}}"#
        ),
    )
}

fn index(slots: [[i64; 2]; 4]) -> Vec<u8> {
    slots.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn view(layout: &Layout, text: &str) -> Transform {
    layout.transform().select_text(text, Mode::NUMPY).unwrap()
}

fn read_of(layout: &Layout, text: &str) -> Read {
    Read::new(layout, &[Target::new(&view(layout, text))]).unwrap()
}

fn fetch(mut steps: Steps<'_>, nth: usize) -> Fetch<'_> {
    match steps.nth(nth).unwrap().unwrap() {
        Step::Fetch(fetch) => fetch,
        step => panic!("{step:?}"),
    }
}

#[test]
fn a_shard_is_fetched_whole_only_if_all_of_it_is_wanted_and_fits() {
    let (layout, mut buffer) = (shard("end", r#""bytes""#), [0; 8]);
    let mut range = |texts: &[&str], max_fetch| {
        let (views, mut options) = (texts.iter().map(|text| view(&layout, text)), Options::new(1));
        let views: Vec<_> = views.collect();
        let targets: Vec<_> =
            views.iter().zip([0, 4]).map(|(view, at)| Target::new(view).at(at)).collect();
        options.max_fetch = max_fetch;
        fetch(
            Read::with_options(&layout, &options, &targets).unwrap().start(&mut buffer).unwrap(),
            0,
        )
        .range()
    };
    for whole in [&["::2"][..], &["[7, 0, 3, 4]"], &[":3", "5:"]] {
        assert_eq!((range(whole, 8), range(whole, 7)), (FetchRange::Whole, FetchRange::Suffix(64)));
    }
    for partial in [&[":6"][..], &["[7, 0, 1, 4]"], &[":3", "3:6"]] {
        assert_eq!(range(partial, 8), FetchRange::Suffix(64));
    }
}

#[test]
fn an_index_that_points_at_itself_or_past_the_end_is_refused() {
    let (absent, mut buffer) = ([-1, -1], [0; 8]);
    let (first, last) = (shard("start", r#""bytes""#), shard("end", r#""bytes", "pack""#));
    let mut start = |layout, text, bytes: Vec<u8>, object_size| {
        let next = fetch(read_of(layout, text).start(&mut buffer).unwrap(), 0).finish(bytes)?;
        fetch(next, 0).range_in(object_size)
    };
    let one = |slot| index([slot, absent, absent, absent]);
    assert_eq!(start(&first, "1", one([64, 2]), 66), Ok(65..66));
    assert_refused(start(&first, "1", one([63, 2]), 66), Parse, "0: slot 0");
    assert_refused(start(&first, "1", one([64, 3]), 67), Parse, "too long");
    assert_refused(start(&first, "1", one([64, 2]), 65), Parse, "truncated");
    assert_eq!(start(&last, "1", one([0, 3]), 67), Ok(0..3));
    assert_refused(start(&last, "1", one([0, 3]), 66), Parse, "index itself");
    assert_refused(start(&last, "1", one([0, 1 << 60]), 66), Parse, "truncated");
    assert_refused(start(&last, "1", one([0, 0]), 66), Parse, "no bytes");
    assert_refused(
        start(&last, ":", [vec![0; 2], one([0, 3])].concat(), 66),
        Parse,
        "index itself",
    );
    assert_refused(start(&last, ":", vec![0; 63], 63), Parse, "truncated");
    assert_eq!(buffer, [0; 8], "a refused step fills nothing");
}

#[test]
fn a_shard_is_laid_out_without_gaps_unless_it_is_appended_to() {
    let old = |offset, size| Segment::Old(ByteRange { offset, size });
    let assemble = |location, base: i64, append| {
        let (layout, mut options) = (shard(location, r#""bytes""#), Options::new(1));
        options.append = append;
        let write = Write::with_options(&layout, &options, &[Target::new(&view(&layout, "5"))]);
        let part = write.unwrap().start(b"x").unwrap().next().unwrap().unwrap();
        let slots = index([3, 5, 7, 0].map(|offset| [base + offset, 2]));
        let shard = part.open_index(Some((&slots, 73))).unwrap();
        assert_refused(shard.assemble([]), InvalidArgument, "1 changed parts");
        assert_refused(part.new_chunk(None), InvalidArgument, "is a shard");
        let new = shard.assemble([Some(2)]).unwrap();
        (new.segments, new.index)
    };
    let (part, slots) = (Segment::Part(0), |offsets: [i64; 4]| index(offsets.map(|at| [at, 2])));
    assert_eq!(
        assemble("end", 0, false),
        (vec![old(3, 4), part, old(0, 2), Segment::Index], slots([0, 2, 4, 6]))
    );
    assert_eq!(
        assemble("end", 0, true),
        (vec![old(0, 73), part, Segment::Index], slots([3, 5, 73, 0]))
    );
    assert_eq!(
        assemble("start", 64, true),
        (vec![Segment::Index, old(64, 9), part], slots([67, 69, 73, 64]))
    );
}

#[test]
fn an_append_adds_an_inner_shard_without_its_dead_bytes() {
    let sharding = |size, codecs: &str| {
        let options = format!(r#""chunk_shape": [{size}], "index_codecs": ["bytes"]"#);
        format!(
            r#"{{"name": "sharding_indexed", "configuration": {{{options}, "codecs": [{codecs}]}}}}"#
        )
    };
    let layout = array(&[8], &[8], &sharding(4, &sharding(2, r#""bytes""#)));
    let (mut host, mut options, mut buffer) = (Host::default(), Options::new(1), [0; 8]);
    options.append = true;
    let write = |text| Write::with_options(&layout, &options, &[Target::new(&view(&layout, text))]);
    host.write(&write(":").unwrap(), b"abcdefgh").unwrap();
    for letter in [b"X", b"Y", b"Z"] {
        let old = host.files["0"].clone();
        host.write(&write("1").unwrap(), letter).unwrap();
        // It gains the inner shard's four cells and two indexes of two slots.
        assert_eq!(host.files["0"].strip_prefix(&old[..]).map(<[u8]>::len), Some(4 + 32 + 32));
    }
    host.read(&read_of(&layout, ":"), &mut buffer, &mut Rng::with_seed(0)).unwrap();
    assert_eq!(&buffer, b"aZcdefgh");
}

#[test]
fn old_entries_that_share_bytes_go_on_sharing_them() {
    const BODIES: &[u8] = b"abcdefghijkl";
    for_seeds(400, |rng| {
        let (location, base) = rng.pick(&[("end", 0), ("start", 64)]);
        let (layout, changed) = (shard(location, r#""bytes", "pack""#), rng.below(4));
        let ranges = [(); 4].map(|()| rng.below(8)).map(|start| start..start + rng.below(6));
        let entries = index(ranges.clone().map(|at| [base + at.start as i64, at.len() as i64]));
        let old = if base == 0 { [BODIES, &entries] } else { [&entries, BODIES] }.concat();

        let write = Write::new(&layout, &[Target::new(&view(&layout, &(2 * changed).to_string()))]);
        let part = write.unwrap().start(b"x").unwrap().next().unwrap().unwrap();
        let new = part.open(Some(&old)).unwrap().join(&old, &[Some(b"NEW")]).unwrap().unwrap();

        let entries = if base == 0 { &new[new.len() - 64..] } else { &new[..64] };
        let number = |n: usize| u64::from_le_bytes(entries.as_chunks().0[n]) as usize;
        for (slot, range) in ranges.iter().enumerate() {
            let expected = if slot == changed { b"NEW" } else { &BODIES[range.clone()] };
            assert_eq!(&new[number(2 * slot)..][..number(2 * slot + 1)], expected);
        }
        let is_live = |byte: &usize| (0..4).any(|s| s != changed && ranges[s].contains(byte));
        assert_eq!(new.len(), (0..BODIES.len()).filter(is_live).count() + 3 + 64);
        Some(())
    });
}

#[test]
fn the_targets_of_a_read_may_interleave_but_not_overlap() {
    let layout = array(&[9, 70], &[4, 4], r#""bytes""#);
    let mut refusals = 0;
    for_seeds(400, |rng| {
        let (mut taken, mut is_apart) = ([false; 2000], true);
        let tiles = rng.several(3, |rng| {
            let (shape, step) = ([rng.within(1..=3), rng.within(1..=70)], rng.pick(&[1, 1, 2]));
            let (offset, strides) = (600 + rng.within(0..=400), [rng.pick(&[300, -300]), step]);
            for (y, x) in (0..shape[0]).flat_map(|y| (0..shape[1]).map(move |x| (y, x))) {
                is_apart &= !std::mem::replace(
                    &mut taken[(offset + y * strides[0] + x * step) as usize],
                    true,
                );
            }
            (Transform::from_shape(&shape).unwrap(), offset as usize, strides)
        });
        let targets: Vec<_> = tiles
            .iter()
            .map(|(view, at, strides)| Target::new(view).at(*at).strides(strides))
            .collect();
        assert_eq!(Read::new(&layout, &targets).is_ok(), is_apart);
        assert!(Write::new(&layout, &targets).is_ok());
        refusals += u64::from(!is_apart);
        Some(())
    });
    assert!((scaled(50)..scaled(350)).contains(&refusals), "{refusals}");
}

#[test]
fn bad_targets_and_options_are_refused_at_creation() {
    let layout = array(&[4, 6], &[2, 2], r#""bytes""#);
    let (whole, shape) =
        (layout.transform(), |shape: &[i64]| Transform::from_shape(shape).unwrap());
    let read = |target: Target| Read::new(&layout, &[target]);
    assert_refused(read(Target::new(&shape(&[4, 7]))), OutOfBounds, "axis 1");
    assert_refused(read(Target::new(&shape(&[4]))), ShapeMismatch, "rank 1");
    assert_refused(read(Target::new(&whole).strides(&[6])), ShapeMismatch, "rank 1");
    assert_refused(read(Target::new(&whole).strides(&[5, 1])), InvalidArgument, "overlap");
    assert_refused(
        read(Target::new(&whole).strides(&[-6, 1]).at(17)),
        InvalidArgument,
        "at least 18",
    );
    assert_refused(read(Target::new(&whole).at(usize::MAX)), Overflow, "size");
    assert_refused(
        read(Target::new(&whole)).unwrap().start(&mut [0; 23]),
        InvalidArgument,
        "needs 24",
    );
    assert_eq!(Read::new(&layout, &[]).unwrap().start(&mut []).unwrap().count(), 0);

    let with = |change: fn(&mut Options)| {
        let mut options = Options::new(4);
        change(&mut options);
        Write::with_options(&layout, &options, &[])
    };
    assert_refused(with(|options| options.item_size = 0), InvalidArgument, "item size");
    assert_refused(with(|options| options.item_size = (1 << 30) + 1), Limit, "item");
    assert_refused(with(|options| options.swap_size = 3), InvalidArgument, "swap size 3");
    assert_refused(with(|options| options.fill = Some(b"abc")), InvalidArgument, "3 bytes");
    assert_refused(with(|options| options.max_gap = -1), InvalidArgument, "max_gap");
    assert_refused(with(|options| options.max_fetch = -1), InvalidArgument, "max_fetch");
    assert_refused(
        Read::new(&array(&[4, 4], &[1 << 32, 1 << 32], r#""bytes""#), &[]),
        Overflow,
        "chunk",
    );
}

#[test]
fn an_absent_chunk_is_filled_with_items_of_any_size() {
    let (layout, letters) = (array(&[2], &[2], r#""bytes""#), Vec::from_iter(b'a'..=b'z'));
    for size in 1..=letters.len() {
        let (mut options, mut buffer) = (Options::new(size), vec![0; 2 * size]);
        options.fill = Some(&letters[..size]);
        let read = Read::with_options(&layout, &options, &[Target::new(&layout.transform())]);
        Host::default().read(&read.unwrap(), &mut buffer, &mut Rng::with_seed(0)).unwrap();
        assert_eq!(buffer, letters[..size].repeat(2));
    }
}

#[test]
fn a_write_knows_how_many_parts_are_left() {
    let layout = array(&[6], &[2], r#""bytes""#);
    let write = Write::new(&layout, &[Target::new(&layout.transform())]).unwrap();
    let mut parts = write.start(b"abcdef").unwrap();
    for left in (0..=3).rev() {
        assert_eq!(parts.size_hint(), (left, Some(left)));
        assert_eq!(parts.next().is_some(), left > 0);
    }
}

#[test]
fn vast_arrays_cost_only_what_is_touched() {
    let layout = array(&[1_000_000_000; 2], &[10, 10], r#""bytes""#);
    let whole = layout.transform();
    let scalar = Target::new(&whole).strides(&[0, 0]);
    let write = Write::new(&layout, &[scalar]).unwrap();
    assert_eq!(write.object_count(), 10i64.pow(16));
    assert_eq!(write.start(b"x").unwrap().nth(300_000_007).unwrap().unwrap().key(), "3.7");
    assert_refused(Write::new(&layout, &[scalar, scalar]), Limit, "entries");

    // Its chunks cannot be numbered in 64 bits.
    let layout = array(&[1 << 40; 3], &[2; 3], r#""bytes""#);
    let views = ["-1, 0, 0", "[2, 0], 9, [5, 4]", "3, 8, 3:5"].map(|text| view(&layout, text));
    let targets: Vec<_> = views.iter().map(Target::new).collect();
    let keys = Write::new(&layout, &targets)
        .unwrap()
        .start(b"xy")
        .unwrap()
        .map(|part| part.unwrap().key());
    assert_eq!(keys.collect::<Vec<_>>(), ["0.4.2", "1.4.1", "1.4.2", "549755813887.0.0"]);

    let layout = array(&[1 << 30], &[1 << 30], r#""bytes""#);
    let mut buffer = [0; 2];
    let first = fetch(read_of(&layout, "[-1, 7]").start(&mut buffer).unwrap(), 0);
    assert_eq!(first.range(), FetchRange::Range(7..8));
    let second = fetch(first.finish(b"a").unwrap(), 0);
    assert_eq!(second.range(), FetchRange::Range((1 << 30) - 1..1 << 30));
    assert_refused(second.absent(), Parse, "0: the object is gone");
}

#[test]
fn objects_ascend_when_points_lie_round_a_slice() {
    let layout = array(&[4, 4, 4], &[2, 2, 2], r#""bytes""#);
    let points = view(&layout, "[3, 0, 3], :, [3, 2, 0]");
    let mut host = Host::default();
    host.write(&Write::new(&layout, &[Target::new(&points)]).unwrap(), b"abcdefghijkl").unwrap();
    assert_eq!(host.puts, ["0.0.1", "0.1.1", "1.0.0", "1.0.1", "1.1.0", "1.1.1"]);
    let mut buffer = [0; 4];
    host.read(&read_of(&layout, "3, 1:3, ::3"), &mut buffer, &mut Rng::with_seed(0)).unwrap();
    assert_eq!(&buffer, b"jbkc");
}

#[test]
fn steps_that_own_their_buffer_go_to_any_thread() {
    let layout = array(&[6], &[2], r#""bytes", "pack""#);
    let (steps, loan) = read_of(&layout, "").start_owned(vec![0; 6]).unwrap();
    let loan = loan.into_buffer().expect_err("the steps hold it");
    let threads = steps.map(|step| {
        std::thread::spawn(move || {
            let Ok(Step::Fetch(fetch)) = step else { panic!("{step:?}") };
            let key = fetch.key();
            let Some(Ok(Step::Decode(mut decode))) = fetch.finish(key).unwrap().next() else {
                panic!()
            };
            let (bytes, place) = decode.direct().unwrap();
            place.fill(bytes[0]);
            assert_eq!(decode.finish_direct().unwrap().count(), 0);
        })
    });
    threads.collect::<Vec<_>>().into_iter().for_each(|thread| thread.join().unwrap());
    assert_eq!(loan.into_buffer().unwrap(), b"001122");
}

#[test]
fn no_chunk_is_all_fill_where_the_fill_value_is_null() {
    for (fill, is_dropped) in [("0", true), ("null", false)] {
        let layout = Layout::from_json(format!(
            r#"{{"zarr_format": 2, "shape": [2], "chunks": [2], "order": "C", "dtype": "|u1",
            "fill_value": {fill}}}"#
        ))
        .unwrap();
        let (all, options) = (layout.transform(), layout.options().unwrap());
        let targets = [Target::new(&all)];
        let part = Write::new(&layout, &targets).unwrap().start(&[0, 0]).unwrap().next().unwrap();
        assert_eq!(part.unwrap().new_chunk(None), Ok((!is_dropped).then(|| vec![0, 0])));
        let emptied = layout.scatter(&options, &targets, [Some(&mut [1, 1][..])], &[0, 0]);
        assert_eq!(emptied.unwrap().len(), usize::from(is_dropped));
    }
}

#[test]
fn a_record_in_the_other_byte_order_is_swapped_by_its_fields() {
    let endian = if cfg!(target_endian = "big") { "little" } else { "big" };
    let layout = Layout::from_json(format!(
        r#"{{"zarr_format": 3, "node_type": "array", "shape": [2], "chunk_key_encoding": "v2",
        "chunk_grid": {{"name": "regular", "configuration": {{"chunk_shape": [2]}}}},
        "data_type": {{"name": "struct", "configuration": {{"fields": [
            {{"name": "a", "data_type": "uint16"}}, {{"name": "b", "data_type": "uint32"}},
            {{"name": "c", "data_type": "uint16"}}]}}}},
        "fill_value": {{"a": 0, "b": 0, "c": 0}},
        "codecs": [{{"name": "bytes", "configuration": {{"endian": "{endian}"}}}}]}}"#
    ))
    .unwrap();
    let (stored, options) = (*b"abcdefghABCDEFGH", layout.options().unwrap());
    // The longer selection has enough points for them to be copied in the request's order.
    for (text, times) in [("::-1".into(), 1), (format!("{:?}", [1, 0].repeat(20)), 20)] {
        let (view, expected) = (view(&layout, &text), b"BAFEDCHGbafedchg".repeat(times));
        let (targets, mut request) = ([Target::new(&view)], vec![0; expected.len()]);
        let read = Read::new(&layout, &targets).unwrap();
        assert_eq!(fetch(read.start(&mut request).unwrap(), 0).finish(stored).unwrap().count(), 0);
        assert_eq!(request, expected);
        let part = Write::new(&layout, &targets).unwrap().start(&expected).unwrap().next().unwrap();
        assert_eq!(part.unwrap().new_chunk(None), Ok(Some(stored.into())));

        let (mut request, mut chunk) = (vec![0; expected.len()], [0; 16]);
        layout.gather(&options, &targets, [Some(&stored[..])], &mut request).unwrap();
        layout.scatter(&options, &targets, [Some(&mut chunk[..])], &expected).unwrap();
        assert_eq!((request, chunk), (expected, stored));
    }
}

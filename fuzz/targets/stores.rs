//! Reads and writes of a store that the input describes and then damages. An undamaged store gives
//! the oracle's values. Damage is `Parse` with the key, or else changes only the targets' cells.

#![no_main]

use fastrand::Rng;
use zarrplan::transfer::{Read, Write};
use zarrplan::{Error, Layout};
use zarrplan_fuzz::MOST_CELLS;
use zarrplan_fuzz::judge::build;
use zarrplan_fuzz::judge::host::Host;
use zarrplan_fuzz::judge::request::Request;
use zarrplan_fuzz::oracle::random::Dice;
use zarrplan_fuzz::oracle::select::{Outcome, select};
use zarrplan_fuzz::oracle::store::{Files, Format};
use zarrplan_fuzz::oracle::view::Region;

struct Seeded(Rng);

impl Dice for Seeded {
    fn roll(&mut self, highest: u64) -> u64 {
        self.0.u64(..=highest)
    }
}

// Four bytes choose the store and two the request. Each five after them are one change.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [a, b, c, d, e, f, changes @ ..] = input else { return };
    let dice = &mut Seeded(Rng::with_seed(u32::from_le_bytes([*a, *b, *c, *d]).into()));
    let format = Format::random(dice);
    let (layout, mut values) = (Layout::from_json(format.json()).unwrap(), format.values(dice));
    let saved = format.save(&values, dice);
    let mut host = Host::new(saved.clone());
    changes.as_chunks().0.iter().for_each(|change| damage(&mut host.files, change));
    let is_intact = host.files == saved;
    let damaged = host.files.iter().filter(|(key, bytes)| saved[*key] != **bytes);
    let damaged: Vec<String> = damaged.map(|(key, _)| format!("{key}: ")).collect();
    let check = |outcome: Result<(), Error>| match outcome {
        Ok(()) => {}
        Err(Error::Parse { message, .. }) if damaged.iter().any(|key| message.starts_with(key)) => {
        }
        Err(error) => panic!("{error:?}"),
    };

    let dice = &mut Seeded(Rng::with_seed(u16::from_le_bytes([*e, *f]).into()));
    let (whole, mut request) = (Region::of_grid(&format.axes), Request::default());
    for _ in 0..dice.within(1..=3) {
        let mode = dice.mode();
        let items = if dice.one_in(4) { Vec::new() } else { dice.selection(&whole, mode) };
        if let Outcome::Selected(view) = select(&whole, &items, mode, MOST_CELLS)
            && let Ok(transform) =
                layout.transform().select(&build::selectors(&items), build::mode(mode))
        {
            request.add(transform, &view, format.fill.len(), dice);
        }
    }
    let mut options = layout.options().unwrap();
    (options.max_gap, options.max_fetch) =
        (dice.pick(&[0, 9, i64::MAX]), dice.pick(&[0, 64, i64::MAX]));
    options.append = dice.one_in(3);

    let (targets, mut buffer) = (request.targets(), vec![0xa5; request.size]);
    check(host.read(&Read::with_options(&layout, &options, &targets).unwrap(), &mut buffer, dice));
    assert!(!is_intact || buffer == request.read(&whole.shape, &values, 0xa5));
    for (_, offset) in request.cells() {
        buffer[*offset..][..options.item_size].fill(0xa5);
    }
    assert!(buffer.iter().all(|&byte| byte == 0xa5));

    dice.0.fill(&mut buffer);
    check(host.write(&Write::with_options(&layout, &options, &targets).unwrap(), &buffer));
    request.write(&whole.shape, &mut values, &buffer);
    assert!(!is_intact || format.load(&host.files) == values);
});

/// Places count from either end of an object, since that is where indexes lie.
fn damage(files: &mut Files, &[object, kind, low, high, value]: &[u8; 5]) {
    let number = usize::from(object) % files.len().max(1);
    let Some(bytes) = files.values_mut().nth(number).filter(|bytes| !bytes.is_empty()) else {
        return;
    };
    let distance = usize::from(u16::from_le_bytes([low, high])) % bytes.len();
    let at = if kind & 1 == 0 { distance } else { bytes.len() - 1 - distance };
    match kind >> 1 & 7 {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(..at)),
        2 => bytes.insert(at, value),
        3 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = value),
        _ => bytes[at] = value,
    }
}

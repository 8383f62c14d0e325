//! Seeded cases, each a transform and a grid beside the oracle's values for them.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;
use zarrplan::{Partition, Result, Transform};

use crate::judge::{self, build, fault};
use crate::oracle::Fault;
use crate::oracle::grid::{Axis, Rows};
use crate::oracle::random::Dice;
use crate::oracle::select::{self, Item, Mode, Outcome};
use crate::oracle::view::{Region, View};

pub const MOST_CELLS: i64 = 400;

impl Dice for Rng {
    fn roll(&mut self, highest: u64) -> u64 {
        self.u64(..=highest)
    }
}

/// A number of cases, or a share of it under an emulator.
pub fn scaled(count: u64) -> u64 {
    if cfg!(cross) { count.div_ceil(25) } else { count }
}

/// Runs `property` on `count` seeds. It may skip a case with `None`, but not most of them.
pub fn for_seeds(count: u64, mut property: impl FnMut(&mut Rng) -> Option<()>) {
    let count = scaled(count);
    let first = std::env::var("ZARRPLAN_SEED").map_or(0, |seed| seed.parse().unwrap());
    let tested = (first..first + count).filter_map(|seed| {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| property(&mut Rng::with_seed(seed))));
        outcome.unwrap_or_else(|_| panic!("fails with ZARRPLAN_SEED={seed}"))
    });
    let tested = tested.count() as u64;
    assert!(tested * 4 >= count, "only {tested} of {count} cases were tested");
}

/// Checks the kind of an error, and that its message has `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: Fault, words: &str) {
    let error = result.expect_err(words);
    assert!(fault(&error) == kind && error.to_string().contains(words), "{error:?}, not {words}");
}

/// The result, unless it overflows and `extreme` numbers excuse that.
#[track_caller]
pub fn unless_overflow<T>(result: Result<T>, extreme: bool) -> Option<T> {
    match result {
        Err(error) if extreme && fault(&error) == Fault::Overflow => None,
        result => Some(result.unwrap()),
    }
}

pub struct Case {
    pub axes: Vec<Axis>,
    pub transform: Transform,
    pub view: View,
}

impl Case {
    /// A chain of selections and hand-built transforms. One grid in four is vast.
    pub fn random(rng: &mut Rng) -> Option<Self> {
        let vast = rng.one_in(4);
        let axes = rng.grid(vast);
        Self::over(rng, axes, vast)
    }

    pub fn over(rng: &mut Rng, axes: Vec<Axis>, vast: bool) -> Option<Self> {
        let whole = Region::of_grid(&axes);
        let identity = Transform::identity(build::domain(&whole));
        let (transform, view) = (0..4).find_map(|_| narrow(rng, &identity, &whole, vast))?;
        let mut case = Self { axes, transform, view };
        for _ in 0..rng.pick(&[0, 0, 1, 2]) {
            let extreme = vast || case.view.is_extreme();
            if let Some((transform, inner)) =
                narrow(rng, &case.transform, &case.view.domain, extreme)
            {
                (case.transform, case.view) = (transform, case.view.compose(&inner));
            }
        }
        Some(case)
    }

    /// A selection of any size that is known to be valid.
    pub fn selected(axes: Vec<Axis>, items: &[Item], mode: Mode) -> Self {
        let whole = Region::of_grid(&axes);
        let Outcome::Selected(view) = select::select(&whole, items, mode, i64::MAX) else {
            panic!("the oracle refuses the selection");
        };
        let identity = Transform::identity(build::domain(&whole));
        let transform = identity.select(&build::selectors(items), build::mode(mode)).unwrap();
        Self { axes, transform, view }
    }

    pub fn resolve(&self) -> (Partition, Rows) {
        judge::partition::resolve(&self.transform, &self.view, &self.axes).unwrap()
    }
}

/// A random case's partition, which is sometimes a subdivision of one of its rows.
pub fn random_partition(rng: &mut Rng) -> Option<(Partition, Rows)> {
    let (partition, rows) = Case::random(rng)?.resolve();
    if rng.one_in(4) { subdivision(rng, &partition, &rows) } else { Some((partition, rows)) }
}

pub fn subdivision(rng: &mut Rng, partition: &Partition, rows: &Rows) -> Option<(Partition, Rows)> {
    let (number, row) = rng.choice(judge::partition::in_order(partition, rows))?;
    let shape = rng.divisors(&row.each(|chunk| chunk.codec));
    let inner = partition.subdivide(number, &shape).unwrap();
    Some((inner, row.subdivided(&shape)))
}

/// Selects from a transform or composes it. The view is of coordinates in its domain.
fn narrow(
    rng: &mut Rng,
    outer: &Transform,
    domain: &Region,
    extreme: bool,
) -> Option<(Transform, View)> {
    if rng.one_in(4) {
        let (inner, maps) = rng.maps_into(domain);
        let composed = outer.compose(&build::transform(&inner, &maps).unwrap());
        return Some((
            unless_overflow(composed, extreme)?,
            View::from_maps(&inner, &maps).unwrap(),
        ));
    }
    let mode = rng.mode();
    let items = rng.selection(domain, mode);
    let result = outer.select(&build::selectors(&items), build::mode(mode));
    match select::select(domain, &items, mode, MOST_CELLS) {
        Outcome::Selected(view) => Some((unless_overflow(result, extreme)?, view)),
        Outcome::Refused(faults) => {
            let named = result.as_ref().is_err_and(|error| faults.contains(&fault(error)));
            assert!(named, "{items:?} of {domain:?} in {mode:?} gives {result:?}, not {faults:?}");
            None
        }
        Outcome::TooLargeToList => None,
    }
}

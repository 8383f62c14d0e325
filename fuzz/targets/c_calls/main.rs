//! Bytes as a sequence of C calls. Each handle is paired with the oracle's value for it, every
//! answer is compared, and handles are freed in any order while those made from them live on.

#![no_main]

mod abi;
mod partitions;
mod transforms;

use zarrplan_fuzz::oracle::grid::{Axis, Edges, Rows};
use zarrplan_fuzz::oracle::random::Dice;
use zarrplan_fuzz::oracle::view::{Region, View};

use crate::abi::*;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut dice, mut host) = (Input(input), Host::default());
    for _ in 0..32 {
        if dice.0.is_empty() {
            break;
        }
        host.step(&mut dice);
    }
});

/// Reads each choice from as few bytes as hold it, and zeros once they run out.
struct Input<'a>(&'a [u8]);

impl Dice for Input<'_> {
    fn roll(&mut self, highest: u64) -> u64 {
        let width = (64 - highest.leading_zeros() as usize).div_ceil(8).min(self.0.len());
        let bytes = self.0.split_off(..width).unwrap();
        let number = bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        (number % (u128::from(highest) + 1)) as u64
    }
}

/// The handles that the caller holds.
#[derive(Default)]
struct Host {
    grids: Vec<(Handle, Vec<Axis>)>,
    transforms: Vec<(Handle, View)>,
    plans: Vec<(Handle, Region, Option<Rows>)>,
    partitions: Vec<(Handle, Region, Rows)>,
}

/// One of the values, most often the newest.
fn any<'a, T>(dice: &mut Input, values: &'a [T]) -> Option<&'a T> {
    let newest = values.last()?;
    Some(if dice.one_in(3) { &values[dice.below(values.len())] } else { newest })
}

fn free_any<T>(dice: &mut Input, values: &mut Vec<T>) {
    if !values.is_empty() {
        values.remove(dice.below(values.len()));
    }
}

impl Host {
    fn step(&mut self, dice: &mut Input) {
        if self.grids.is_empty() {
            return self.grids.push(create_grid(dice));
        }
        match dice.below(16) {
            0 => self.grids.push(create_grid(dice)),
            1..=3 => self.transforms.extend(transforms::start(dice, &self.grids)),
            4..=7 => self.transforms.extend(transforms::derive(dice, &self.transforms)),
            8 | 9 => self.plans.extend(partitions::plan(dice, &self.transforms, &self.grids)),
            10 | 11 => self.partitions.extend(partitions::resolve(dice, &self.plans)),
            12 => self.partitions.extend(partitions::subdivide(dice, &self.partitions)),
            13 | 14 => drop(any(dice, &self.partitions).map(|p| partitions::copy(dice, p))),
            _ => match dice.below(4) {
                0 => free_any(dice, &mut self.grids),
                1 => free_any(dice, &mut self.transforms),
                2 => free_any(dice, &mut self.plans),
                _ => free_any(dice, &mut self.partitions),
            },
        }
    }
}

fn create_grid(dice: &mut Input) -> (Handle, Vec<Axis>) {
    let vast = dice.one_in(4);
    let axes = dice.grid(vast);
    let (mut counts, mut edges, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
    for axis in &axes {
        let runs: Vec<(i64, i64)> = match axis.edges {
            Edges::Fixed(_) if axis.extent == 0 => Vec::new(),
            Edges::Fixed(size) => vec![(size, (axis.extent - 1) / size + 1)],
            Edges::Listed(ref edges) => edges.iter().map(|&edge| (edge, 1)).collect(),
        };
        counts.push(runs.len());
        edges.extend(runs.iter().map(|run| run.0));
        repeats.extend(runs.iter().map(|run| run.1));
    }
    let (Region { origin, shape }, rank) = (Region::of_grid(&axes), axes.len());
    let first: Vec<i64> = axes.iter().map(|axis| axis.first_chunk).collect();
    let at_zero = create!(
        zarrplan_grid_free,
        zarrplan_grid_create_rectilinear(rank, at(&shape), at(&counts), at(&edges), at(&repeats))
    );
    let at_zero = at_zero.unwrap();
    let grid = create!(
        zarrplan_grid_free,
        zarrplan_grid_with_origin(at_zero.raw, rank, at(&origin), at(&first))
    );
    (grid.unwrap(), axes)
}

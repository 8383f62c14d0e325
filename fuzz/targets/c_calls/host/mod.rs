//! A host that makes the C calls which its input spells. Each handle is paired with the oracle's
//! value for it, every answer is compared, and handles are freed in any order while those made from
//! them live on.

mod abi;
mod algebra;
mod array;
pub mod calls;
mod copies;
mod grids;
mod layouts;
mod partitions;
mod selections;
mod tables;
mod transfers;
mod transforms;

use std::ffi::CStr;

use self::abi::*;
use self::calls::*;
use crate::oracle::grid::{Axis, Rows};
use crate::oracle::random::Dice;
use crate::oracle::view::{Region, View};

/// Larger requests would slow the search more than they would help it.
const MOST_CELLS: i64 = 256;

pub fn run(input: &[u8]) {
    let (mut dice, mut host) = (Input(input), Host::default());
    for _ in 0..32 {
        if dice.0.is_empty() {
            break;
        }
        host.step(&mut dice);
    }
}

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
            return self.grids.push(grids::create(dice));
        }
        match dice.below(22) {
            0 => self.grids.push(grids::create(dice)),
            1..=3 => self.transforms.extend(transforms::start(dice, &self.grids)),
            4..=7 => self.transforms.extend(transforms::derive(dice, &self.transforms)),
            8 | 9 => self.plans.extend(partitions::plan(dice, &self.transforms, &self.grids)),
            10 | 11 => self.partitions.extend(partitions::resolve(dice, &self.plans)),
            12 => self.partitions.extend(partitions::subdivide(dice, &self.partitions)),
            13 | 14 => drop(any(dice, &self.partitions).map(|p| copies::copy(dice, p))),
            15 => self.partitions.extend(partitions::direct(dice, &self.transforms, &self.grids)),
            16 => drop(any(dice, &self.transforms).map(|t| algebra::inspect(dice, t))),
            17 => drop(any(dice, &self.partitions).map(tables::inspect)),
            18 => drop(any(dice, &self.grids).map(|grid| grids::inspect(dice, grid))),
            19 => transfers::use_an_array(dice),
            20 => check_names(dice.within(-1..=14) as i32),
            _ => match dice.below(4) {
                0 => free_any(dice, &mut self.grids),
                1 => free_any(dice, &mut self.transforms),
                2 => free_any(dice, &mut self.plans),
                _ => free_any(dice, &mut self.partitions),
            },
        }
    }
}

fn check_names(status: i32) {
    let [version, name] = [ask!(zarrplan_version()), ask!(zarrplan_status_name(status))]
        // SAFETY: both are strings in static storage.
        .map(|text| unsafe { CStr::from_ptr(text) }.to_str().unwrap());
    assert_eq!((version.split('.').count(), name == "UNKNOWN"), (3, !(0..=13).contains(&status)));
}

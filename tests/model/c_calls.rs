//! The host of the C-call fuzzer, on random bytes.

#[path = "../../fuzz/targets/c_calls/host/mod.rs"]
mod host;

use std::collections::BTreeSet;

use crate::cases::for_seeds;

fn run(rng: &mut fastrand::Rng) -> Option<()> {
    host::run(&Vec::from_iter((0..2000).map(|_| rng.u8(..))));
    Some(())
}

/// The calls on stores and arrays are left to c_tests/misuse.c, which spoils each of their arguments.
#[test]
fn the_fuzzer_reaches_every_function_of_transfers_and_the_planner() {
    let header = include_str!("../../include/zarrplan.h");
    let (before, rest) = header.split_once("// ==== Stores ").unwrap();
    let (_, after) = rest.split_once("// ==== Array metadata ").unwrap();
    let lines = before.lines().chain(after.lines());
    let code = lines.filter(|line| !line.trim_start().starts_with("//"));
    let names = code.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let exported: BTreeSet<_> = names.filter(|name| name.starts_with("zarrplan_")).collect();

    for_seeds(200, run);
    let mut rng = fastrand::Rng::with_seed(u64::MAX);
    for _ in 0..200 {
        if host::calls::REACHED.with_borrow(|reached| *reached == exported) {
            return;
        }
        run(&mut rng);
    }
    let reached = host::calls::REACHED.take();
    panic!("no call succeeded of {:?}", Vec::from_iter(exported.symmetric_difference(&reached)));
}

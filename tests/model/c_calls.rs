//! The host of the C-call fuzzer, on random bytes.

#[path = "../../fuzz/targets/c_calls/host/mod.rs"]
mod host;

use std::collections::BTreeSet;

use crate::cases::for_seeds;

fn run(rng: &mut fastrand::Rng) -> Option<()> {
    host::run(&Vec::from_iter((0..2000).map(|_| rng.u8(..))));
    Some(())
}

#[test]
fn the_fuzzer_reaches_every_exported_function() {
    let header = include_str!("../../include/zarrplan.h");
    let code = header.lines().filter(|line| !line.trim_start().starts_with("//"));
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

//! The catalogue as Criterion benchmarks, named `workload/run`. Each is checked, and then timed
//! inside its worker, peers included. Start it with `benches/run --criterion`.

use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use zarrplan_bench::catalogue::groups;
use zarrplan_bench::session::Session;
use zarrplan_bench::workload::Measure;

fn catalogue(criterion: &mut Criterion) {
    let programs = Path::new(env!("CARGO_BIN_EXE_ours")).with_file_name("");
    for workload in groups().iter().flat_map(|group| &group.workloads) {
        let mut session = Session::new(&programs, 1, None);
        let mut group = criterion.benchmark_group(&workload.name);
        group.sampling_mode(SamplingMode::Flat);
        for run in workload.runs(Measure::is_of_time) {
            // Prepared on first use, so that a run that is filtered out costs nothing.
            let mut prepared = None;
            group.bench_function(&run.label, |bencher| {
                let run = *prepared.get_or_insert_with(|| {
                    session.prepare(run).expect("no answer").expect("refused")
                });
                bencher
                    .iter_custom(|iterations| session.time(run, iterations, 1).expect("no time"));
            });
        }
        group.finish();
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = catalogue
}
criterion_main!(benches);

//! Measures the chosen workloads and prints the table. `benches/run` builds and starts it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use zarrplan_bench::catalogue::{Group, groups};
use zarrplan_bench::measure::{Settings, measure};
use zarrplan_bench::report::{Report, describe};
use zarrplan_bench::results::Results;
use zarrplan_bench::session::{Session, root};
use zarrplan_bench::task::Task;
use zarrplan_bench::workload::Workload;

/// Times zarrplan beside its peers.
#[derive(Parser)]
#[command(bin_name = "benches/run")]
struct Options {
    /// Workloads or groups to run; a final * matches any ending [default: all]
    workloads: Vec<String>,
    /// List the groups and workloads
    #[arg(long)]
    list: bool,
    /// Time only the library, and no peer
    #[arg(long)]
    ours: bool,
    /// Time the library beside another build of it, and no peer
    #[arg(long, value_name = "LIBRARY")]
    baseline: Option<PathBuf>,
    /// The time that the runs of one workload share
    #[arg(long, default_value_t = 0.5)]
    seconds: f64,
    /// The seed of the indices, masks and edges
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Also write the tables to a Markdown file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Time nothing, and write the latest results into docs/performance.md and its chart
    #[arg(long, exclusive = true)]
    publish: bool,
    /// Name the native peers that the run would need, for `benches/run` to build
    #[arg(long, hide = true)]
    peers: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let duration = Duration::try_from_secs_f64(options.seconds).context("--seconds")?;
    let settings = Settings { ours_only: options.ours, duration };
    let mut groups = chosen(&options.workloads)?;
    if options.baseline.is_some() {
        groups = against_baseline(groups);
    }
    if options.list {
        list(&groups);
        return Ok(());
    }
    if options.publish {
        return publish(&groups);
    }
    if options.peers {
        println!("{}", peers(&groups, &settings));
        return Ok(());
    }
    let results = run(&groups, &options, &settings)?;
    let tables = Report::new(&groups, &results).markdown();
    print!("{tables}");
    if let Some(path) = &options.markdown {
        fs::write(path, tables).with_context(|| path.display().to_string())?;
    }
    if !options.ours && options.baseline.is_none() {
        keep(results)?;
    }
    Ok(())
}

fn saved_results() -> PathBuf {
    root().join("build/benches/results.json")
}

/// Replaces what earlier runs on this CPU have saved for the same workloads.
fn keep(mut results: Results) -> Result<()> {
    let path = saved_results();
    if let Ok(mut earlier) = Results::load(&path)
        && earlier.cpu == results.cpu
    {
        earlier.workloads.append(&mut results.workloads);
        results = earlier;
    }
    results.save(&path)
}

fn publish(groups: &[Group]) -> Result<()> {
    let results = Results::load(&saved_results()).context("run `make bench` first")?;
    let names = groups.iter().flat_map(|group| &group.workloads).map(|workload| &*workload.name);
    let missing: Vec<_> = names.filter(|&name| !results.workloads.contains_key(name)).collect();
    ensure!(missing.is_empty(), "first run: benches/run {}", missing.join(" "));

    let (report, path) = (Report::new(groups, &results), root().join("docs/performance.md"));
    let output = |file: &str| fs::read_to_string(saved_results().with_file_name(file)).ok();
    let (page, chart) = (report.page(&fs::read_to_string(&path)?, output)?, report.chart()?);
    fs::write(path.with_extension("svg"), chart)?;
    Ok(fs::write(path, page)?)
}

fn against_baseline(mut groups: Vec<Group>) -> Vec<Group> {
    for group in &mut groups {
        group.mean = None;
        group.workloads = group.workloads.iter().map(Workload::against_baseline).collect();
        group.workloads.retain(|workload| !workload.claims.is_empty());
    }
    groups.retain(|group| !group.workloads.is_empty());
    groups
}

fn peers(groups: &[Group], settings: &Settings) -> String {
    let runs = groups.iter().flat_map(|group| &group.workloads).flat_map(|w| w.runs(|_| true));
    let peer = |task| match task {
        Task::Zarrs(_) => Some("zarrs"),
        Task::Hdf5(_) => Some("hdf5"),
        _ => None,
    };
    let tasks = runs.map(|run| run.task).filter(|&task| settings.includes(task));
    Vec::from_iter(tasks.filter_map(peer).collect::<BTreeSet<_>>()).join(" ")
}

fn chosen(patterns: &[String]) -> Result<Vec<Group>> {
    let mut groups = groups();
    if patterns.is_empty() {
        return Ok(groups);
    }
    let matches = |pattern: &str, names: [&str; 2]| match pattern.strip_suffix('*') {
        Some(prefix) => names[1].starts_with(prefix),
        None => names.contains(&pattern),
    };
    for pattern in patterns {
        let holds =
            |group: &Group| group.workloads.iter().any(|w| matches(pattern, [group.name, &w.name]));
        ensure!(groups.iter().any(holds), "no workload or group is named {pattern}: see --list");
    }
    for group in &mut groups {
        group.workloads.retain(|w| patterns.iter().any(|p| matches(p, [group.name, &w.name])));
    }
    groups.retain(|group| !group.workloads.is_empty());
    Ok(groups)
}

fn list(groups: &[Group]) {
    for group in groups {
        println!("{}", group.name);
        for workload in &group.workloads {
            println!("  {:20} {}", workload.name, describe(workload));
        }
    }
}

fn run(groups: &[Group], options: &Options, settings: &Settings) -> Result<Results> {
    let programs = env::current_exe()?.with_file_name("");
    let found = |path: &PathBuf| fs::canonicalize(path).with_context(|| path.display().to_string());
    let baseline = options.baseline.as_ref().map(found).transpose()?;
    let workloads: Vec<_> = groups.iter().flat_map(|group| &group.workloads).collect();
    let (start, total, mut results) = (Instant::now(), workloads.len(), Results::new()?);
    for (number, workload) in (1..).zip(workloads) {
        eprintln!("[{number}/{total}, {} s] {}", start.elapsed().as_secs(), workload.name);
        let mut session = Session::new(&programs, options.seed, baseline.clone());
        let readings = measure(workload, &mut session, settings).context(workload.name.clone())?;
        results.workloads.insert(workload.name.clone(), readings);
    }
    Ok(results)
}

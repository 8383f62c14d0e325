//! Measures the chosen workloads and prints the table. `benches/run` builds and starts it.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use zarrplan_bench::catalogue::{Group, groups};
use zarrplan_bench::measure::{Settings, measure};
use zarrplan_bench::report::{Report, Section, describe};
use zarrplan_bench::session::{Session, root};

/// Times zarrplan beside its peers. `benches/run --criterion [ARGUMENT]...` uses Criterion instead.
#[derive(Parser)]
#[command(bin_name = "benches/run")]
struct Options {
    /// Workloads or groups to run; a final * matches any ending [default: all]
    workloads: Vec<String>,
    /// List the groups and workloads
    #[arg(long)]
    list: bool,
    /// Time only the library and memcpy
    #[arg(long)]
    ours: bool,
    /// The time that the runs of one workload share
    #[arg(long, default_value_t = 0.8)]
    seconds: f64,
    /// The seed of the indices, masks and edges
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Also write the tables to a Markdown file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Where to draw the chart [default: docs/performance.svg, on a full run]
    #[arg(long, value_name = "FILE", conflicts_with = "ours")]
    chart: Option<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let groups = chosen(&options.workloads)?;
    if options.list {
        list(&groups);
        return Ok(());
    }
    let report = run(&groups, &options)?;
    print!("{}", report.markdown());
    if let Some(path) = &options.markdown {
        fs::write(path, report.markdown()).with_context(|| path.display().to_string())?;
    }
    let full = options.workloads.is_empty() && !options.ours;
    if let Some(path) = options.chart.or_else(|| full.then(|| root().join("docs/performance.svg")))
    {
        fs::write(&path, report.chart()).with_context(|| path.display().to_string())?;
    }
    Ok(())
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

fn run<'a>(groups: &'a [Group], options: &Options) -> Result<Report<'a>> {
    let duration = Duration::try_from_secs_f64(options.seconds).context("--seconds")?;
    let settings = Settings { ours_only: options.ours, duration };
    let programs = env::current_exe()?.with_file_name("");
    let total: usize = groups.iter().map(|group| group.workloads.len()).sum();
    let (start, mut number) = (Instant::now(), 0);
    let mut report = Report::new()?;
    for group in groups {
        let mut results = Vec::new();
        for workload in &group.workloads {
            number += 1;
            eprintln!("[{number}/{total}, {} s] {}", start.elapsed().as_secs(), workload.name);
            let mut session = Session::new(&programs, options.seed);
            let findings =
                measure(workload, &mut session, &settings).context(workload.name.clone())?;
            results.push((workload, findings));
        }
        report.sections.push(Section { group, results });
    }
    Ok(report)
}

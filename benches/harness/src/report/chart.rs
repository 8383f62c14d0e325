//! A bar for each charted workload: its speed over the fastest peer's, on a logarithmic axis.

use super::Report;
use super::words::{describe, figure, time};
use crate::measure::Finding;
use crate::workload::{Target, Workload};

const WIDTH: f64 = 1020.0;
const TOP: f64 = 64.0;
const ROW: f64 = 24.0;
const BARS_LEFT: f64 = 345.0;
const BARS_WIDTH: f64 = 350.0;
const STYLE: &str = "text{font:13px sans-serif;fill:#1f2328}.bold{font-weight:bold}\
    .note{fill:#59636e}.tick{fill:#59636e;text-anchor:middle}.grid{stroke:#d1d9e0}\
    .met{fill:#54aeff}.missed{fill:#fb8f44}.target{stroke:#1f2328;stroke-width:2}";

/// From the ratio `lowest` at the left to `highest` at the right.
struct Axis {
    lowest: f64,
    highest: f64,
}

impl Axis {
    fn x(&self, ratio: f64) -> f64 {
        BARS_LEFT + BARS_WIDTH * (ratio / self.lowest).log(self.highest / self.lowest)
    }
}

pub fn chart(report: &Report) -> String {
    let sections: Vec<_> = report.sections.iter().filter(|section| section.group.charted).collect();
    let results = || sections.iter().flat_map(|section| &section.results);
    let ratios = || results().filter_map(|(_, findings)| findings[0].value);
    let axis =
        Axis { lowest: ratios().fold(1.0, f64::min), highest: ratios().fold(20.0, f64::max) };
    let bottom = TOP + ROW * (sections.len() + results().count()) as f64;

    let title = "How many times as fast as the fastest peer";
    let method = format!(
        "One thread, {}. Logarithmic axis; a black mark is the target.",
        report.cpu.replace('&', "&amp;").replace('<', "&lt;")
    );
    let mut body = text(12.0, 24.0, "bold", title) + &text(12.0, 44.0, "note", &method);
    for tick in [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0] {
        if tick <= axis.highest {
            body += &upright(axis.x(tick), TOP + ROW, bottom, "grid");
            body += &text(axis.x(tick), bottom + 16.0, "tick", &format!("{tick}x"));
        }
    }
    let mut top = TOP;
    for section in &sections {
        body += &text(12.0, top + 17.0, "bold", section.group.title);
        top += ROW;
        for (workload, findings) in &section.results {
            body += &bar(workload, &findings[0], &axis, top).unwrap_or_default();
            top += ROW;
        }
    }
    let height = bottom + 28.0;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" \
         width=\"{WIDTH}\" role=\"img\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}

fn bar(workload: &Workload, finding: &Finding, axis: &Axis, top: f64) -> Option<String> {
    let (ratio, (peer, peer_time)) = (finding.value?, *finding.others.first()?);
    let (one, end) = (axis.x(1.0), axis.x(ratio));
    let class = if finding.is_met()? { "met" } else { "missed" };
    let mut svg = format!(
        "<rect x=\"{:.1}\" y=\"{}\" width=\"{:.1}\" height=\"16\" class=\"{class}\"/>\n",
        one.min(end),
        top + 4.0,
        (end - one).abs()
    );
    if let Some(Target::AtLeast(target)) = finding.claim.target {
        svg += &upright(axis.x(target), top + 2.0, top + ROW - 2.0, "target");
    }
    let (baseline, right) = (top + 17.0, BARS_LEFT + BARS_WIDTH);
    let times = format!("{} vs {peer} {}", time(finding.time?), time(peer_time));
    svg += &text(12.0, baseline, "", &workload.name);
    svg += &text(62.0, baseline, "note", &describe(workload));
    svg += &text(right + 8.0, baseline, "bold", &format!("{}x", figure(ratio)));
    svg += &text(right + 58.0, baseline, "note", &times);
    Some(svg)
}

fn text(x: f64, y: f64, class: &str, content: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y}\" class=\"{class}\">{content}</text>\n")
}

fn upright(x: f64, top: f64, bottom: f64, class: &str) -> String {
    format!("<path d=\"M{x:.1} {top}V{bottom}\" class=\"{class}\"/>\n")
}

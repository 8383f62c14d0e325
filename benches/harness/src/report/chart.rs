//! A row for each family and a dot for each workload: its speed over its fastest peer's, on a
//! logarithmic axis.

use super::Family;
use super::words::figure;

const WIDTH: f64 = 900.0;
const TOP: f64 = 60.0;
const ROW: f64 = 46.0;
const DOTS_LEFT: f64 = 300.0;
const DOTS_WIDTH: f64 = 540.0;
const STYLE: &str = "text{font:13px sans-serif;fill:#1f2328}.bold{font-weight:bold}\
    .note{fill:#59636e}.tick{fill:#59636e;text-anchor:middle}.before{text-anchor:end}\
    .grid{stroke:#d1d9e0}.even{stroke:#1f2328}circle{fill-opacity:.65}\
    .faster{fill:#0969da}.slower{fill:#e16f24}";

pub fn chart(cpu: &str, families: &[Family]) -> String {
    let ratios = || families.iter().flat_map(|family| &family.speedups).map(|speedup| speedup.1);
    let (lowest, highest) = (ratios().fold(0.5, f64::min), ratios().fold(20.0, f64::max));
    let x = |ratio: f64| DOTS_LEFT + DOTS_WIDTH * (ratio / lowest).log(highest / lowest);
    let bottom = TOP + ROW * families.len() as f64;

    let title = "How many times as fast as the fastest peer";
    let method = format!("A dot for each workload. One thread, {}.", escaped(cpu));
    let mut body = text(12.0, 24.0, "bold", title) + &text(12.0, 44.0, "note", &method);
    for tick in [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0] {
        if (lowest..=highest).contains(&tick) {
            let class = if tick == 1.0 { "even" } else { "grid" };
            body += &format!("<path d=\"M{:.1} {TOP}V{bottom}\" class=\"{class}\"/>\n", x(tick));
            body += &text(x(tick), bottom + 16.0, "tick", &format!("{tick}x"));
        }
    }
    for (row, family) in families.iter().enumerate() {
        let middle = TOP + ROW * (row as f64 + 0.5);
        body += &text(12.0, middle - 3.0, "bold", family.title);
        body += &text(12.0, middle + 13.0, "note", family.peer);
        for (number, &(name, ratio)) in family.speedups.iter().enumerate() {
            // Staggered, so that close figures do not hide each other.
            let y = middle + [0.0, -9.0, 9.0][number % 3];
            let class = if ratio < 1.0 { "slower" } else { "faster" };
            body += &format!(
                "<circle cx=\"{:.1}\" cy=\"{y}\" r=\"4.5\" class=\"{class}\"><title>{name}</title></circle>\n",
                x(ratio)
            );
        }
        let (worst, best) = (family.worst().1, family.best().1);
        body += &text(x(worst) - 10.0, middle + 4.0, "before", &format!("{}x", figure(worst)));
        body += &text(x(best) + 10.0, middle + 4.0, "note", &format!("{}x", figure(best)));
    }
    let height = bottom + 28.0;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" \
         width=\"{WIDTH}\" role=\"img\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

fn text(x: f64, y: f64, class: &str, content: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y}\" class=\"{class}\">{content}</text>\n")
}

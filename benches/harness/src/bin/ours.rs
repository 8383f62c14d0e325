//! The worker that times the library.

use zarrplan_bench::ours::{Api, prepare};
use zarrplan_bench::worker::serve;

fn main() -> anyhow::Result<()> {
    let api = Api::load()?;
    serve(|task, input| prepare(api, task, input))
}

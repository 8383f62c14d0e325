//! Whole reads and writes. A transfer says which keys and byte ranges to fetch, what to decode and
//! how a changed shard is put together, and moves the cells. The host only gets, puts and runs codecs.
//!
//! ```
//! use zarrplan::transfer::{Read, Step, Target};
//! use zarrplan::{Layout, Mode};
//!
//! let layout = Layout::from_json(r#"{"zarr_format": 2, "shape": [2, 6], "chunks": [2, 3],
//!     "dtype": "|u1", "order": "F", "fill_value": 45}"#)?;
//! let get = |key: &str| (key == "0.0").then_some(b"agbhci");
//!
//! let view = layout.transform().select_text("::-1, [2, 5, 0]", Mode::NUMPY)?;
//! let read = Read::new(&layout, &[Target::new(&view)])?;
//! let mut result = vec![0; read.request_size()];
//! let mut steps: Vec<_> = read.start(&mut result)?.collect();
//! while let Some(step) = steps.pop() {
//!     steps.extend(match step? {
//!         Step::Fetch(fetch) => match get(&fetch.key()) {
//!             Some(object) => {
//!                 let range = fetch.range_in(object.len() as u64)?;
//!                 fetch.finish(&object[range.start as usize..range.end as usize])?
//!             }
//!             None => fetch.absent()?,
//!         },
//!         Step::Decode(_) => unreachable!("this array has no codecs"),
//!     });
//! }
//! drop(steps);
//! assert_eq!(result, b"i-gc-a");
//! # Ok::<(), zarrplan::Error>(())
//! ```
//!
//! Creating a transfer checks all that can be checked. With one target it costs what that target's
//! partition does, which for a box is O(rank). With several, it lists and sorts their chunks.

// Here a chunk is of any level, so it may be a shard. `Touched` lists the chunks that the targets
// touch in the array or in one shard, a `Visit` is one of them, and a `Share` is one target's cells
// in it.

mod ascending;
#[allow(unsafe_code)]
mod buffers;
mod options;
mod overlap;
mod patches;
mod plan;
mod read;
#[allow(unsafe_code)]
mod recast;
#[cfg(feature = "arrays")]
#[allow(unsafe_code)]
mod request;
#[allow(unsafe_code)]
mod resident;
mod target;
#[cfg(test)]
mod tests;
mod touched;
mod visit;
#[cfg(feature = "arrays")]
mod wanted;
mod write;

pub(crate) use buffers::{ChunkBuffer, Destination, Origin};
pub use options::Options;
pub use read::{Decode, Fetch, FetchRange, Loan, Read, Step, Steps};
pub(crate) use read::{Given, ReadNode, StepKind};
#[cfg(feature = "arrays")]
pub(crate) use recast::Recast;
#[cfg(feature = "arrays")]
pub(crate) use request::{Request, RequestMut, Transfer};
pub(crate) use resident::Resident;
pub use target::Target;
#[cfg(feature = "arrays")]
pub(crate) use wanted::Wanted;
pub use write::{Assembly, OpenShard, Part, Parts, Segment, Write};
pub(crate) use write::{Content, WriteNode};

//! Reading: a tree of steps, each a fetch or a decode that the host does.

mod exchange;
mod fetches;
mod jobs;
#[cfg(feature = "arrays")]
#[allow(unsafe_code)]
mod lazy;
mod node;
#[allow(unsafe_code)]
mod run;
#[allow(unsafe_code)]
mod step;
mod unpack;

use std::sync::Arc;

pub(crate) use exchange::{Given, StepKind};
pub(crate) use node::ReadNode;
pub use run::{Loan, Steps};
pub use step::{Decode, Fetch, FetchRange, Step};

use super::{Options, Target, overlap};
use crate::error::Result;
use crate::zarr::Layout;

/// A plan to read any number of targets into one buffer, which visits each object once and decodes
/// each chunk once. It can be [started](Read::start) again and again. Cloning is cheap.
///
/// The [module](super) has an example.
#[derive(Clone, Debug)]
pub struct Read(Arc<ReadNode>);

impl Read {
    /// A read with the layout's own [options](Layout::options).
    ///
    /// A cell outside the array is `OutOfBounds`. Targets that share a byte of the buffer, or reach
    /// below its start, are `InvalidArgument`.
    pub fn new(layout: &Layout, targets: &[Target]) -> Result<Self> {
        Self::with_options(layout, &layout.options()?, targets)
    }

    /// [`Read::new`] with other options.
    pub fn with_options(layout: &Layout, options: &Options, targets: &[Target]) -> Result<Self> {
        let node = ReadNode::new(layout, options, targets.iter().copied().map(Ok))?;
        overlap::check_apart(targets, options.item_size)?;
        Ok(Self(node))
    }

    /// The bytes that the request buffer needs.
    pub fn request_size(&self) -> usize {
        self.0.plan().request_size()
    }

    /// The number of stored objects that are touched, which is that of the first steps.
    pub fn object_count(&self) -> i64 {
        self.0.step_count()
    }
}

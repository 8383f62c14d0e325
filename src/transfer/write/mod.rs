//! Writing: the parts that change, from the stored objects down to the innermost chunks.

mod assemble;
mod node;
mod part;
mod shard;

use std::sync::Arc;

pub(crate) use node::{Content, WriteNode};
pub use part::{Part, Parts};
pub use shard::{Assembly, OpenShard, Segment};

use super::{Options, Origin, Target};
use crate::error::Result;
use crate::zarr::Layout;

/// A plan to write any number of targets from one buffer, which changes each object once. Where
/// targets name one cell, the later wins. Cloning is cheap.
///
/// ```
/// use zarrplan::transfer::{Target, Write};
/// use zarrplan::{Layout, Mode};
///
/// let layout = Layout::from_json(r#"{"zarr_format": 2, "shape": [7], "chunks": [4],
///     "dtype": "|u1", "order": "C", "fill_value": 45}"#)?;
/// let mut store = std::collections::HashMap::from([("0".to_string(), b"abcd".to_vec())]);
///
/// let view = layout.transform().select_text("2:", Mode::NUMPY)?;
/// for part in Write::new(&layout, &[Target::new(&view)])?.start(b"VWXYZ")? {
///     let part = part?;
///     let old = part.needs_old().then(|| store.get(&part.key()).cloned()).flatten();
///     match part.new_chunk(old)? {
///         Some(chunk) => store.insert(part.key(), chunk),
///         None => store.remove(&part.key()),
///     };
/// }
/// assert_eq!([&store["0"], &store["1"]], [b"abVW", b"XYZ-"]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Write(Arc<WriteNode>);

impl Write {
    /// A write with the layout's own [options](Layout::options).
    ///
    /// A cell outside the array is `OutOfBounds`, and a target that reaches below the buffer's start
    /// is `InvalidArgument`.
    pub fn new(layout: &Layout, targets: &[Target]) -> Result<Self> {
        Self::with_options(layout, &layout.options()?, targets)
    }

    /// [`Write::new`] with other options.
    pub fn with_options(layout: &Layout, options: &Options, targets: &[Target]) -> Result<Self> {
        WriteNode::new(layout, options, targets.iter().copied().map(Ok)).map(Self)
    }

    /// The bytes that the request buffer needs.
    pub fn request_size(&self) -> usize {
        self.0.plan().request_size()
    }

    /// The number of stored objects that are changed.
    pub fn object_count(&self) -> i64 {
        self.0.part_count()
    }

    /// A part for each of those objects, in ascending order of chunk. A buffer shorter than
    /// [`Write::request_size`] is `InvalidArgument`.
    pub fn start<'r>(&self, request: &'r [u8]) -> Result<Parts<'r>> {
        Ok(Parts::new(self.0.clone(), Origin::of_slice(request, self.0.plan())?))
    }
}

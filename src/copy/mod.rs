//! Moving cells between decoded chunks and the request buffer, a chunk at a time.
//!
//! A chunk's cells become a [`Nest`] of loops, each with a count and a step on both sides. A box gives
//! its loops by arithmetic (`hyperslab.rs`). Any other row has a loop for each of its tables, and one for
//! each request axis that no table reads. The loops are ordered and merged to suit the two layouts, and
//! the innermost go to a kernel (`planes.rs`), once their offsets are checked against both buffers
//! (`bounds.rs`). A nest lives on the stack, so nothing is allocated for a row.
//!
//! The rows of a partition hold different request cells. So, given request strides that do not
//! overlap, threads can gather different rows into one buffer; no `&mut` to it is ever formed here.

mod array;
mod bounds;
mod buffer;
mod copier;
mod hyperslab;
mod interior;
mod layout;
mod nest;
mod pad;
mod patch;
mod planes;
mod points;
mod raw;
mod runs;
mod split;
mod window;

pub use array::{ArrayGather, ArrayScatter, RowCells};
pub(crate) use buffer::Buffer;
pub use copier::{Copier, CopyLayout};
pub(crate) use hyperslab::{BoxAxis, Hyperslab};
pub(crate) use interior::{Interior, InteriorChunk, Movement};
pub(crate) use layout::{RequestLayout, chunk_strides};
pub(crate) use nest::{NO_CHUNK, Nest, Offsets, Operation};
pub(crate) use pad::pad;
pub(crate) use patch::Patch;
pub(crate) use points::{AddressBook, PointCopy};
pub use runs::Run;
pub use split::{InnerRows, RowBytes};
pub(crate) use window::{Extents, Spread, Window};

pub(crate) use crate::kernel::PerAxis;
pub(crate) use crate::kernel::copy::Bytes;

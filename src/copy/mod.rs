//! Moving cells between decoded chunks and the request buffer, a row at a time.
//!
//! A row becomes a nest of loops: one for each table, and one for each request axis that no table
//! reads. The loops are ordered and merged to suit the two layouts, and the innermost two go to a
//! kernel. Rows that are alike share that work. Nothing is allocated for a row.
//!
//! The rows of a partition hold different request cells. So, given request strides that do not
//! overlap, threads can gather different rows into one buffer; no `&mut` to it is ever formed here.

mod alike;
mod array;
mod binding;
mod copier;
mod nest;
mod operation;
mod planes;
mod raw;
mod runs;
mod split;

pub use array::{ArrayGather, ArrayScatter};
pub use copier::{Copier, CopyLayout};
pub(crate) use operation::Operation;
pub(crate) use raw::Buffer;
pub use runs::Run;
pub use split::{RowBytes, RowCells};

use crate::check::MAX_RANK;

/// One value per axis, never on the heap.
type PerAxis<T> = smallvec::SmallVec<[T; MAX_RANK]>;

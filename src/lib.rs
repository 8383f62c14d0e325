//! Reads and writes of Zarr and other chunked arrays, without the I/O. Storage, compression and
//! scheduling are left to the caller.
//!
//! Most callers read a [`Layout`] from the metadata, select from its [`Transform`], and hand that to
//! the [`transfer`] module, which has an example. It says what to fetch and decode, and moves the cells.
//!
//! Underneath, a [`Partition`] says which chunks of a [`Grid`] a selection touches, which cells of
//! each, and where they land in the result. A [`Copier`] moves them, and a [`Shard`] looks inside one.
//!
//! The *request* is the result of a selection, and *storage* is the chunked array. A *position* is a
//! request cell's distance from the request's origin. A *row* is one touched chunk.
//!
//! ```
//! use zarrplan::{Copier, CopyLayout, Layout, Mode, Partition};
//!
//! let layout = Layout::from_json(r#"{"zarr_format": 2, "shape": [2, 6], "chunks": [2, 3], "order": "C"}"#)?;
//! let fetch = |key: &str| if key == "0.0" { b"abcghi" } else { b"defjkl" };
//!
//! let view = layout.transform().select_text("::-1, [5, 0]", Mode::NUMPY)?;
//! let partition = Partition::new(&view, layout.grid())?;
//! let copier = Copier::new(&partition, 1, CopyLayout::default().chunk_order(layout.chunk_order()?))?;
//! let mut result = vec![0; copier.request_size()];
//! for row in 0..partition.row_count()? {
//!     let key = layout.chunk_key(partition.chunk_spec(row)?.chunk())?;
//!     copier.gather(row, fetch(&key), &mut result)?;
//! }
//! assert_eq!(result, b"lgfa");
//! # Ok::<(), zarrplan::Error>(())
//! ```
//!
//! Bad input is an [`Error`], never a panic, and so is a failed allocation whose size follows the
//! input. The default feature `capi` adds the C interface of `include/zarrplan.h`.

// Some entry points serve only the C interface.
#![cfg_attr(not(feature = "capi"), allow(dead_code, unused_imports))]
#![deny(unsafe_code)]

#[cfg(feature = "arrays")]
mod array;
#[cfg(feature = "arrays")]
mod call;
mod check;
#[cfg(feature = "arrays")]
pub mod codec;
#[allow(unsafe_code)]
mod copy;
mod error;
#[cfg(feature = "capi")]
#[allow(unsafe_code)]
mod ffi;
mod grid;
mod json;
#[allow(unsafe_code)]
mod kernel;
mod ndsel;
#[cfg(feature = "arrays")]
mod node;
mod partition;
mod select;
#[cfg(feature = "arrays")]
pub mod store;
mod text;
pub mod transfer;
mod transform;
mod zarr;

/// The version of `ndarray` that this crate's signatures use.
pub use ndarray;

#[cfg(feature = "arrays")]
pub use array::{Appender, Array, CopyOptions, Element, Job, Jobs};
#[cfg(feature = "arrays")]
pub use call::Call;
pub use check::MAX_RANK;
pub use copy::{ArrayGather, ArrayScatter, Copier, CopyLayout, InnerRows, RowBytes, RowCells, Run};
pub use error::{Error, Result};
pub use grid::{Axis, AxisChunk, AxisGrid, ChunkSpec, Chunks, Grid};
pub use kernel::view::IndexElement;
#[cfg(feature = "arrays")]
pub use node::{Children, Format, NewArray};
pub use partition::{
    AxisSelection, Column, Coverage, Partition, Plan, Projection, Selections, Table, TableKind,
};
pub use select::{Mode, Selector};
#[cfg(feature = "arrays")]
pub use store::Store;
pub use transform::{Domain, IndexArray, Intersection, Map, Transform};
pub use zarr::{ByteRange, Extension, Layout, Location, Reads, Shard, coalesce_ranges};

//! Reads and writes Zarr v2 and v3 arrays, or only plans the work. There are three layers, so use the
//! first that suits you.
//!
//! # Arrays
//!
//! An [`Array`] does everything: storage, codecs, threads and the cache. [`Array::open`] takes a folder, a
//! zip file or a URL, and a [`Store`] also has groups and attributes.
//!
//! ```
//! # #[cfg(feature = "arrays")] {
//! use zarrplan::{Array, NewArray, Store, ndarray::array};
//!
//! let store = Store::memory();
//! Array::create(&store, "rain", &NewArray::new("int16", &[2, 3]))?.write(&array![[1, 2, 3], [4, 5, 6]])?;
//!
//! let cells = Array::open_in(&store, "rain")?.select_text("::-1, 2")?.read::<f32>()?;
//! assert_eq!(cells, array![6.0, 3.0].into_dyn());
//! # }
//! # Ok::<(), zarrplan::Error>(())
//! ```
//!
//! You can implement a [`store::Backend`] or a [`codec::Codec`] of your own.
//!
//! # Transfers
//!
//! A program with its own storage and codecs reads a [`Layout`] from the metadata, selects from its
//! [`Transform`], and hands that to the [`transfer`] module, which has an example. A transfer says what to
//! fetch and decode, and moves the cells. It does no I/O and starts no threads.
//!
//! # The planner
//!
//! A [`Partition`] says which chunks of a [`Grid`] a selection touches, which cells of each, and where they
//! land in the result. It has a *row* for each of those chunks, and a [`Copier`] moves a row's cells.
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
//! The *request* is the result of a selection, and *storage* is the chunked array. A *position* is a
//! request cell's distance from the request's origin.
//!
//! [`Shard`], [`RowBytes`] and [`InnerRows`] are **low-level**: they are the route through shards by hand.
//! Arrays and transfers take that route for you.
//!
//! # Errors and features
//!
//! Bad input is an [`Error`], never a panic, and so is a failed allocation whose size follows the input.
//!
//! All three features are on by default. `arrays` is the first layer, without which the crate needs no C
//! compiler. `http` adds URLs to it, and `capi` is the C interface of `include/zarrplan.h`.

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

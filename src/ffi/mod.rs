//! The C boundary: a file per handle. Each function converts, calls, and converts back.
//!
//! The doc comments here are the header's prose. Every unsafe operation rests on the same reason,
//! so it is given once: the caller keeps the conventions that `cbindgen.toml` puts at the top of
//! the header. A call that returns a status runs inside [`guard::guard`]. Most pointers are opened
//! through [`pointers`]; index arrays through [`index_array`], reads and writes through [`shared`],
//! and data buffers where they are used. Any other call takes its handle as an `Option`.
//!
//! `tools/header` puts each file's declarations into a section of the header.

#![allow(non_camel_case_types, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
#![allow(clippy::too_many_arguments)]

mod algebra;
mod copier;
mod grid;
mod grid_queries;
mod guard;
mod index_array;
mod layout;
mod partition;
mod plan;
mod pointers;
mod projection;
mod read;
mod resident;
mod select;
mod shard;
mod shared;
mod status;
mod transfer;
mod transform;
mod write;

#[cfg(feature = "arrays")]
mod array;
#[cfg(feature = "arrays")]
mod bulk;
#[cfg(feature = "arrays")]
mod cells;
#[cfg(feature = "arrays")]
mod host_codec;
#[cfg(feature = "arrays")]
mod host_store;
#[cfg(feature = "arrays")]
mod jobs;
#[cfg(feature = "arrays")]
mod node;
#[cfg(feature = "arrays")]
mod reply;
#[cfg(feature = "arrays")]
mod store;
#[cfg(feature = "arrays")]
mod strings;

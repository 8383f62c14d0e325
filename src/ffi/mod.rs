//! The C boundary: a file per handle. Each function converts, calls, and converts back.
//!
//! The doc comments here are the header's prose. Every unsafe operation rests on the same reason,
//! so it is given once: the caller keeps the conventions that `cbindgen.toml` puts at the top of
//! the header. Pointers are only ever opened through [`pointers`], inside [`guard::guard`].

#![allow(non_camel_case_types, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
#![allow(clippy::too_many_arguments)]

mod status;

mod guard;

mod pointers;

mod grid;

mod grid_queries;

mod index_array;
mod layout;

mod transform;

mod select;

mod algebra;

mod plan;

mod partition;

mod projection;

mod copier;

mod shard;

mod shared;

mod transfer;

mod read;

mod write;

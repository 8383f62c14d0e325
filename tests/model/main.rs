//! The public Rust API against a cell-by-cell oracle, and by example.
//!
//! Random cases are seeded, and a failure prints its seed. `ZARRPLAN_SEED=n` moves to other cases.

mod cases;
mod judge;
mod oracle;

mod algebra;
mod array_copies;
mod byte_copies;
#[cfg(feature = "capi")]
mod c_calls;
mod formats;
mod grids;
mod items;
mod large;
mod metadata;
mod numpy_keys;
mod partitions;
mod ranges;
mod refusals;
mod resident;
mod selections;
mod shards;
mod stored_arrays;
mod transfer_cases;
mod transfers;

//! What the native workers on uncompressed chunks share: their inputs, their protocol, and the naive
//! answers that they are checked against. [`ours`] has the library's side.

pub mod cells;
pub mod chunks;
pub mod files;
pub mod input;
pub mod ours;
pub mod worker;

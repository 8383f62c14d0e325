//! Masks, held as one bit for each cell.

pub mod bitmap;
mod pack;

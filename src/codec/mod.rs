//! Codecs turn a chunk's cells into stored bytes and back.
//!
//! The usual compressors, checksums and filters are built in. For any other, implement [`Codec`].

mod blosc;
mod builtin;
mod bz2;
mod chain;
mod checksum;
mod deflate;
mod encoded;
mod filters;
mod host;
mod items;
mod lz4;
mod lzma;
mod options;
mod stage;
mod streaming;
#[cfg(test)]
mod tests;
mod zstd;

pub(crate) use builtin::{Kind, complete_configuration, kind};
pub(crate) use chain::{Chain, Scratch};
pub(crate) use encoded::Encoded;
pub use host::{Codec, Context};
pub(crate) use host::{HostCodec, HostCodecs};
pub(crate) use items::Items;
pub(crate) use stage::Partial;

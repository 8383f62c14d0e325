//! Codecs turn a chunk's cells into stored bytes and back.
//!
//! The usual compressors, checksums and filters are built in. For any other, implement [`Codec`].

mod builtin;
mod chain;
mod checksum;
mod deflate;
mod encoded;
mod host;
mod items;
mod options;
mod stage;
mod zstd;

pub(crate) use builtin::{Kind, complete_configuration, kind};
pub(crate) use chain::{Chain, Scratch};
pub(crate) use encoded::Encoded;
pub use host::{Codec, Context};
pub(crate) use host::{HostCodec, HostCodecs};
pub(crate) use stage::Partial;

//! Running the compressors whose crates offer readers and writers.

use std::io::{self, ErrorKind, Read, Write};

use super::stage::{Decoded, Fault, append, truncated};
use crate::error::{Error, error};

/// Reads to the end, where the checksum is.
pub(super) fn read_all(mut decoder: impl Read, out: &mut [u8]) -> Decoded {
    let mut size = 0;
    while size < out.len() {
        match decoder.read(&mut out[size..]).map_err(failure)? {
            0 => return Ok(size),
            more => size += more,
        }
    }
    if decoder.read(&mut [0]).map_err(failure)? == 0 { Ok(size) } else { Err(Fault::NoRoom) }
}

/// A vector as a writer that fails, and does not abort, when memory runs out.
pub(super) struct Sink<'a>(pub &'a mut Vec<u8>);

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        append(self.0, bytes).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn failure(cause: io::Error) -> Error {
    match cause.downcast() {
        Ok(own) => own,
        Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => truncated(),
        Err(cause) => error!(Parse, "{cause}"),
    }
}

//! `shuffle` stores the first byte of every item, then the second, and so on. HDF5 leaves bytes after
//! the last whole item where they are. We read those but do not write them, since numcodecs refuses them.

use crate::codec::items::Items;
use crate::codec::options::{Dialect, Options, integer};
use crate::codec::stage::{Contexts, Decoded, Stage, at_least, room};
use crate::error::Result;
use crate::kernel::planes;

/// The size of an item.
struct Shuffle(usize);

pub(in crate::codec) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let width = match options.get("elementsize")? {
        Some(width) => integer(width, 0..=i32::MAX)? as usize,
        None if options.dialect == Dialect::V2 && !options.is_new => 4,
        None => items.size,
    };
    options.set(Some(width));
    Ok(Box::new(Shuffle(width.max(1))))
}

impl Stage for Shuffle {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        let count = encoded.len() / self.0;
        let (items, rest) = room(out, encoded.len())?.split_at_mut(count * self.0);
        planes::join_bytes(&|k| &encoded[k * count..], self.0, items);
        rest.copy_from_slice(&encoded[items.len()..]);
        Ok(encoded.len())
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let count = super::count(decoded, self.0)?;
        planes::split_bytes(decoded, self.0, at_least(out, decoded.len())?, count);
        Ok(())
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some(decoded_size)
    }

    fn likely_size(&self, encoded: &[u8]) -> usize {
        encoded.len()
    }
}

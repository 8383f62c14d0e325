//! The codec `bytes`, where it follows a filter. Otherwise a transfer sees to the byte order.

use crate::codec::items::Items;
use crate::codec::options::{Options, one_of};
use crate::codec::stage::{Contexts, Decoded, Stage, append, copy};
use crate::error::{Result, error};

/// Reverses each group of so many bytes.
struct Reverse(usize);

pub(in crate::codec) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    let order = options.get("endian")?.map_or(Ok(0), |order| one_of(order, &["little", "big"]))?;
    if (order == 1) == cfg!(target_endian = "big") {
        return Ok(Box::new(Reverse(1)));
    }
    let unknown = || error!(Unsupported, "records cannot change their byte order after a filter");
    Ok(Box::new(Reverse(items.group_size.ok_or_else(unknown)?)))
}

impl Reverse {
    fn apply(&self, bytes: &mut [u8]) {
        if self.0 > 1 {
            bytes.chunks_exact_mut(self.0).for_each(<[u8]>::reverse);
        }
    }
}

impl Stage for Reverse {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        copy(encoded, out).inspect(|&size| self.apply(&mut out[..size]))
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        append(out, decoded).map(|()| self.apply(out))
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some(decoded_size)
    }

    fn decodes_as_is(&self) -> bool {
        self.0 <= 1
    }
}

//! `packbits` stores the number of unused bits in one byte, and then eight booleans to a byte, with
//! the first in the highest bit.

use crate::codec::items::Items;
use crate::codec::options::{Dialect, Options};
use crate::codec::stage::{Contexts, Decoded, Stage, at_least, damaged, room, truncated};
use crate::error::{Result, error};

struct PackBits;

pub(in crate::codec) fn make(options: &mut Options, items: &mut Items) -> Result<Box<dyn Stage>> {
    if options.dialect == Dialect::V3 {
        return Err(error!(
            Unsupported,
            "only numcodecs.packbits is built in, which is another format"
        ));
    }
    if items.number.is_some_and(|number| !number.is_bool()) || items.size != 1 {
        options.refuse_encoding(error!(Parse, "it only takes booleans"));
    }
    *items = Items::BYTES;
    Ok(Box::new(PackBits))
}

impl Stage for PackBits {
    fn decode(&self, encoded: &[u8], out: &mut [u8], _: &mut Contexts) -> Decoded {
        let (&unused, packed) = encoded.split_first().ok_or_else(truncated)?;
        let size = packed.len().saturating_mul(8).checked_sub(unused.into()).filter(|_| unused < 8);
        let out = room(out, size.ok_or_else(damaged)?)?;
        for (flags, byte) in out.chunks_mut(8).zip(packed) {
            flags.iter_mut().enumerate().for_each(|(i, flag)| *flag = byte >> (7 - i) & 1);
        }
        Ok(out.len())
    }

    fn encode(&self, decoded: &[u8], out: &mut Vec<u8>, _: &mut Contexts) -> Result<()> {
        let out = at_least(out, 1 + decoded.len().div_ceil(8))?;
        out[0] = (decoded.len().wrapping_neg() % 8) as u8;
        for (byte, flags) in out[1..].iter_mut().zip(decoded.chunks(8)) {
            *byte = flags.iter().enumerate().map(|(i, &flag)| u8::from(flag != 0) << (7 - i)).sum();
        }
        Ok(())
    }

    fn encoded_size(&self, decoded_size: usize) -> Option<usize> {
        Some(1 + decoded_size.div_ceil(8))
    }
}

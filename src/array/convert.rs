//! Reading and writing numbers as another type than the array's: which pairs there are, and their byte
//! order and errors. The arithmetic is in [`super::number`].

use std::sync::Arc;

use super::number::Number;
use crate::error::{Result, error};
use crate::kernel::copy::swap_in_place;
use crate::transfer::{Options, Recast};

/// The bytes of stored numbers whose order is reversed at a time.
const SWAPPED: usize = 512;

#[derive(Clone, Copy, Debug)]
pub(super) struct Conversion {
    stored: Number,
    request: Number,
    /// An item has two numbers if it is complex, and otherwise one.
    numbers: usize,
    is_swapped: bool,
}

impl Conversion {
    /// From an array of the type `own` to a request of the type `given`, or `None` if their bytes are the same.
    pub fn new(own: &str, options: &Options, given: &str) -> Result<Option<Self>> {
        // A stored bool may be any byte, which a Rust or C bool may not.
        let is_time = |name| time_code(name).is_some();
        if own == given && own != "bool"
            || is_time(own)
                && (given == "int64" || !given.contains('[') && time_code(given) == time_code(own))
            || own == "int64" && is_time(given)
        {
            return Ok(None);
        }
        match (parts(own), parts(given)) {
            (Some((stored, numbers)), Some((request, as_many)))
                if numbers == as_many && options.item_size == numbers * stored.size() =>
            {
                Ok(Some(Self { stored, request, numbers, is_swapped: options.swap_size > 1 }))
            }
            _ => Err(error!(
                InvalidArgument,
                "the array holds {own}, which cannot be converted to or from {given}: use its own type"
            )),
        }
    }

    pub fn shared(self) -> Arc<dyn Recast> {
        Arc::new(self)
    }

    pub fn item_size(&self) -> usize {
        self.numbers * self.request.size()
    }
}

/// The type of the numbers in an item, and how many it has.
fn parts(name: &str) -> Option<(Number, usize)> {
    let (part, numbers) = match name {
        "complex64" => ("float32", 2),
        "complex128" => ("float64", 2),
        _ => name.strip_prefix("complex_").map_or((name, 1), |part| (part, 2)),
    };
    Some((Number::named(part)?, numbers))
}

/// NumPy's letter for a datetime or a timedelta, from its name in either format.
fn time_code(name: &str) -> Option<char> {
    match name {
        "numpy.datetime64" => Some('M'),
        "numpy.timedelta64" => Some('m'),
        _ => name.strip_prefix(['<', '>'])?.chars().next().filter(|code| matches!(code, 'M' | 'm')),
    }
}

impl Recast for Conversion {
    fn request_item_size(&self) -> usize {
        self.item_size()
    }

    fn to_request(&self, stored: &[u8], out: &mut [u8]) -> Result<()> {
        let (from, to) = (self.stored, self.request);
        if !self.is_swapped {
            return from.convert(stored, to, out);
        }
        let outs = out.chunks_mut(SWAPPED / from.size() * to.size());
        stored.chunks(SWAPPED).zip(outs).try_for_each(|(stored, out)| {
            let native = &mut [0; SWAPPED][..stored.len()];
            native.copy_from_slice(stored);
            swap_in_place(native, from.size());
            from.convert(native, to, out)
        })
    }

    fn to_chunk(&self, given: &[u8], out: &mut [u8]) -> Result<()> {
        self.request.convert(given, self.stored, out)?;
        if self.is_swapped {
            swap_in_place(out, self.stored.size());
        }
        Ok(())
    }

    fn may_refuse_to_store(&self) -> bool {
        !self.stored.takes_all_of(self.request)
    }
}

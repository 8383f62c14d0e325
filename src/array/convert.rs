//! Reading and writing numbers as another type than the array's: which pairs there are, and their byte
//! order and errors. The arithmetic is in [`super::number`].

use std::sync::Arc;

use super::number::Number;
use super::stored::Stored;
use crate::error::{Result, error};
use crate::json::{self, Json};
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
            // C's "double" and NumPy's "<f8" are likely slips.
            (Some((_, 1)), None) => Err(error!(
                InvalidArgument,
                "the array holds {own}, which cannot be converted to or from {given}: \
                 give a type of number by its Zarr name, such as \"float64\" or \"int32\""
            )),
            _ => Err(error!(
                InvalidArgument,
                "the array holds {own}, which cannot be converted to or from {given}: use its own type"
            )),
        }
    }

    /// The same, for stored items that are in the machine's byte order.
    pub fn unswapped(self) -> Self {
        Self { is_swapped: false, ..self }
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

/// Whether two arrays' items mean the same, although their formats or byte orders may differ.
pub(super) fn is_same_type(a: &Stored, b: &Stored) -> Result<bool> {
    Ok(a.options().item_size == b.options().item_size && describe(a)? == describe(b)?)
}

/// A data type with its configuration. A time is spelled as NumPy spells it, such as `M8[10s]`.
fn describe(array: &Stored) -> Result<String> {
    let name = array.data_type.as_str();
    let configuration = array.layout.data_type().map_or("{}", |own| own.configuration());
    match time_code(name) {
        Some(code) if name.starts_with("numpy.") => {
            json::parse(configuration.as_bytes(), "data_type", |configuration| {
                let ([unit, scale], _) = configuration.members(["unit", "scale_factor"])?;
                let unit = unit.required()?.name()?;
                Ok(match scale.optional().map_or(Ok(1), Json::integer)? {
                    1 => format!("{code}8[{unit}]"),
                    scale => format!("{code}8[{scale}{unit}]"),
                })
            })
        }
        Some(_) => Ok(name[1..].into()),
        None => Ok([name, configuration].concat().split_whitespace().collect()),
    }
}

/// Names both types if the one cannot be copied to the other by converting its numbers.
pub(super) fn check_convertible(from: &Stored, to: &Stored) -> Result<()> {
    if time_code(&from.data_type).and(time_code(&to.data_type)).is_some()
        || from.data_type == to.data_type
    {
        let (from, to) = (describe(from)?, describe(to)?);
        return Err(error!(InvalidArgument, "{from} cannot be converted to {to}"));
    }
    from.request_item_size(Some(&to.data_type)).map(drop)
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
